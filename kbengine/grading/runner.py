"""One file, alone in the sandbox, with what the goals file sets up."""

from __future__ import annotations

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
from kbengine.syntax.terms import Term


class Runner:
    """Each goal starts from the clauses as they were loaded.

    ``bans`` is a declaration of ``prolog/sandbox/bans.pl``, under which goals run.
    """

    def __init__(
        self, program: Program, goal_file: GoalFile, runtime: Runtime, bans: Term | None = None
    ) -> None:
        given = goal_file.given
        self.program = self.guarded = program.without(given.predicates).followed_by(given)
        self.runtime, self._goal_file = runtime, goal_file
        if bans:
            declarations = [*self.program.declarations, (bans, 0)]
            self.guarded = replace(self.program, declarations=declarations)
        runtime.session.check(Unit.of(self.program), runtime.time_limit)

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
        return Standalone(self.guarded)

    @cached_property
    def _engine(self) -> tuple[Snapshot, State]:
        version, goal_file = Version.of(self.program), self._goal_file
        own = {
            n: Layer(version, checked({"predicate": str(p)})) for n, p in goal_file.theories.items()
        }
        snapshot = Snapshot(goal_file.layers | own, Version.of(self.guarded), self.runtime)
        return snapshot, goal_file.state.of(snapshot.knowledge_bases)
