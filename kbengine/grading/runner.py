"""One file, alone in the sandbox, with what the goals file sets up."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from functools import cached_property

from kbengine.engine.snapshot import Layer, Snapshot
from kbengine.engine.state import State
from kbengine.engine.transaction import Transaction
from kbengine.errors import KBEngineError
from kbengine.grading.goal_file import GoalFile
from kbengine.knowledge.answer_sets import MOST_ANSWERS, AnswerSet, answer_set
from kbengine.knowledge.why import Why, explained, why_question
from kbengine.options import checked
from kbengine.program.program import Program
from kbengine.program.versions import Version
from kbengine.runtime.runtime import Runtime
from kbengine.runtime.unit import Unit
from kbengine.runtime.world import Standalone, World
from kbengine.syntax.terms import Indicator, Term, make


class Runner:
    """Each goal starts from the clauses as they were loaded."""

    def __init__(
        self,
        program: Program,
        goal_file: GoalFile,
        runtime: Runtime,
        forbidden: Sequence[Indicator] = (),
    ) -> None:
        self._own = program.without(goal_file.given.predicates)
        self.program = self._own.followed_by(goal_file.given)
        self.runtime, self._goal_file, self._forbidden = runtime, goal_file, forbidden
        runtime.session.check(Unit.of(self.program), runtime.time_limit)

    def guarded(self, also: Iterable[Indicator] = ()) -> Program:
        """Under the bans of ``prolog/sandbox/bans.pl``, which spare its own predicates."""
        if not (banned := [*self._forbidden, *also]):
            return self.program
        banned.append(Indicator("ports", 1))  # the tracer runs goals as the instructor
        own = self._own
        bans = (
            make("-", make("/", *p), "foreign" if p in own.predicates else "any") for p in banned
        )
        sources = sorted({own.at(clause.line).source for clause in own.clauses})
        declared = make("$kb_bans", tuple(bans), tuple(sources)), 0
        return replace(self.program, declarations=[*self.program.declarations, declared])

    def answers(self, goal: Term, runtime: Runtime, most: int = MOST_ANSWERS) -> AnswerSet:
        return answer_set(self._world(), goal, self.program.operators, runtime, most)

    def why(self, goal: Term, inferences: int) -> Why | None:
        """None where the search for it raises an error, or passes a limit."""
        runtime = replace(self.runtime, inferences=inferences)
        found = runtime.solve(why_question(goal, None), self._world())
        with suppress(KBEngineError), closing(found):
            return explained(next(found))
        return None

    def _world(self) -> World:
        if not self._goal_file.needs_engine:
            return self._standalone
        snapshot, state = self._engine
        return Transaction(snapshot, lambda latest: state.of(latest.knowledge_bases))

    @cached_property
    def _standalone(self) -> Standalone:
        return Standalone(self.guarded())

    @cached_property
    def _engine(self) -> tuple[Snapshot, State]:
        version, goal_file = Version.of(self.program), self._goal_file
        own = {
            n: Layer(version, checked({"predicate": str(p)})) for n, p in goal_file.theories.items()
        }
        snapshot = Snapshot(goal_file.layers | own, Version.of(self.guarded()), self.runtime)
        return snapshot, goal_file.state.of(snapshot.knowledge_bases)
