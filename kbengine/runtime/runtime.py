"""Where a program's Prolog runs, and under which limits."""

from __future__ import annotations

from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace

from kbengine import deadline
from kbengine.errors import KBEngineError, LimitError, SandboxError
from kbengine.options import OPTIONS
from kbengine.program.program import Clause, Program
from kbengine.program.relation import Relation
from kbengine.program.running import Batch, Effect, Static, Step, as_written
from kbengine.program.versions import Added, Change, Declared, Removed, Touched
from kbengine.runtime import failures
from kbengine.runtime.query import Found, Question
from kbengine.runtime.session import Session, shared_session
from kbengine.runtime.unit import Unit
from kbengine.runtime.world import Amendment, Standalone, World
from kbengine.syntax.terms import Compound, Term, Var, make
from kbengine.syntax.writer import write_term

_GRACE = 2.0
"""Seconds in which a directive that has passed its time limit can report what it changed."""


@dataclass(frozen=True)
class Runtime:
    time_limit: float = OPTIONS["time_limit"].default
    memory_limit: int = OPTIONS["memory_limit"].default
    trust: bool = False
    own_session: Session | None = None
    seed: int | None = None
    inferences: int | None = None
    """These two, as in a ``Question``, make a search end in the same way on any machine."""

    @property
    def session(self) -> Session:
        return self.own_session or shared_session(self.memory_limit)

    def solve(
        self, question: Question, world: World, output: Callable[[str], object] | None = None
    ) -> Generator[Found, None, None]:
        bounded = replace(question, seed=self.seed, inferences=self.inferences)
        return self.session.solve(bounded, world, self.time_limit, output)

    def decision(self, program: Program) -> Unit:
        return replace(Unit.of(program), trusted=self.trust, decision=True)

    def holds(self, program: Program, goal: Term) -> bool:
        """Whether the goal has a solution in the program alone."""
        return self.first(program, Question(goal, ())) is not None

    def play(self, program: Program, scripts: Term) -> Term:
        """The transcripts. It is always in the sandbox, since nobody asked for these goals."""
        wanted = Var("Transcripts")
        question = Question(scripts, (wanted,), transcripts=wanted)
        found = replace(self, trust=False).first(program, question)
        assert found is not None
        return found.values[0]

    def run(self, program: Program, steps: Sequence[Step]) -> Generator[Effect, None, None]:
        """The effect of each step of loading. It is always in the sandbox, as ``play`` is."""
        world, ending = _Recording(program), Var("Ending", -1)
        script = make("load", float(self.time_limit), tuple(map(_step_term, steps)))
        question = Question(script, (ending,), transcripts=ending, seed=self.seed)
        with closing(self.session.solve(question, world, self.time_limit + _GRACE)) as found:
            for step in steps:
                due = deadline.Deadline(self.time_limit)
                try:
                    [ended] = next(found).values
                except LimitError:
                    due.check()
                    raise
                yield world.effect(step, Effect(ended == "true", self._stopped_by(ended)))

    def _stopped_by(self, ending: Term) -> KBEngineError | None:
        match ending:
            case Compound("kb_error", (problem, place)):
                location = failures.located(place, "")
                match problem:
                    case Compound("limit", ("time", _)):
                        return failures.late_error(self.time_limit, ending, None)
                    case Compound("forbidden", (called,)):
                        return SandboxError(f"It may not call {write_term(called)}.", location)
                return failures.fault_error(ending, self.memory_limit, None)
        return None

    def first(
        self, program: Program, question: Question, records: Sequence[Relation] = ()
    ) -> Found | None:
        world = Standalone(program, trusted=self.trust, records=records)
        with closing(self.solve(question, world)) as found:
            return next(found, None)


def _step_term(step: Step) -> Term:
    """For ``prolog/worker/directives.pl``."""
    match step:
        case Batch(clauses, new):
            return make("clauses", tuple(make("/", *p) for p in new), (*(c.term for c in clauses),))
        case Static(predicates):
            return make("static", tuple(make("/", *p) for p in predicates))
    return make("run", step.body)


class _Recording(Standalone):
    def __init__(self, program: Program) -> None:
        super().__init__(program)
        ids = self.view(None).layers[0].ids
        self._clauses = dict(zip(ids, program.clauses, strict=True))
        self._changes: list[Change] = []

    def amend(self, amendment: Amendment) -> None:
        self._changes += amendment.changes

    def effect(self, step: Step, effect: Effect) -> Effect:
        """Fills in the changes that a directive has just made."""
        changes, self._changes = self._changes, []
        if isinstance(step, Batch):
            ids = (change.id for change in changes if isinstance(change, Added))
            self._clauses.update(zip(ids, step.clauses, strict=True))
        if not isinstance(step, Clause):
            return effect
        for change in changes:
            match change:
                case Added(number, clause, is_first):
                    self._clauses[number] = as_written(step, clause.term)
                    (effect.first if is_first else effect.last).append(self._clauses[number])
                case Removed(number):
                    effect.removed.append(self._clauses.pop(number))
                case Declared(declaration):
                    effect.declared.append(declaration)
                case Touched(predicate):
                    effect.touched.append(predicate)
        return effect
