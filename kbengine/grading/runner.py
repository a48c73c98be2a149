"""One file, alone in the sandbox, with what the goals file sets up."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from functools import cached_property

from kbengine.engine.snapshot import Layer, Snapshot
from kbengine.engine.state import State
from kbengine.engine.transaction import Transaction
from kbengine.errors import KBEngineError
from kbengine.grading.bans import names_in, under_rules
from kbengine.grading.goal_file import GoalFile
from kbengine.knowledge.answer_sets import MOST_ANSWERS, AnswerSet, answer_set
from kbengine.knowledge.why import Why, explained, why_question
from kbengine.options import checked
from kbengine.program.program import Program
from kbengine.program.versions import Version
from kbengine.runtime.runtime import Runtime
from kbengine.runtime.unit import Unit
from kbengine.runtime.world import Standalone, World
from kbengine.syntax.terms import Indicator, Term

_STATEFUL = re.compile(
    r"assert|retract|erase|record|n?b_|(set_|get_)?flag$|gensym|setarg|random|maybe|get_time"
    r"|statistics|call_with_|call_nth|limit$|offset$|findnsols|catch"
)
"""How the names begin of the built-ins that remember, draw at random, or cut a search short."""


class Runner:
    """Each goal starts from the clauses as they were loaded."""

    def __init__(
        self,
        program: Program,
        goal_file: GoalFile,
        runtime: Runtime,
        forbidden: Sequence[Indicator] = (),
    ) -> None:
        self.program = program.without(goal_file.given.predicates).followed_by(goal_file.given)
        self.runtime, self._goal_file, self._forbidden = runtime, goal_file, forbidden
        runtime.session.check(Unit.of(self.program), runtime.time_limit)

    def guarded(self, also: Iterable[Indicator] = ()) -> Program:
        return under_rules(self.program, self._goal_file, [*self._forbidden, *also])

    @cached_property
    def is_stateless(self) -> bool:
        """Whether a call that repeats itself must go the same way each time."""
        return not any(map(_STATEFUL.match, names_in(self.program)))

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
