"""Which predicates of the goals are the student's, and which are the instructor's."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace

from kbengine.program import flow
from kbengine.program.modules import with_own_names
from kbengine.program.program import Clause, Program
from kbengine.syntax.built_ins import built_in
from kbengine.syntax.reader import Sentence
from kbengine.syntax.terms import Indicator, Term, arguments, indicator, is_a, make, subterms

_SUFFIX = "student"


class Ownership:
    """What the reference defines is the student's to write. All else is the instructor's.

    ``setting`` has the instructor's clauses, of which those that are ``shared`` are for the
    submission to call.
    """

    def __init__(
        self,
        reference: Program,
        setting: Program,
        shared: Iterable[Indicator],
        goals: Sequence[Term],
        *,
        has_engine: bool,
    ) -> None:
        self._reference, self._setting, self._has_engine = reference, setting, has_engine
        self._whole = reference.followed_by(setting)
        self._private = setting.predicates.keys() - {*shared}
        parts = subterms((*goals, *(clause.body for clause in setting.clauses)))
        self._mentioned = set(filter(None, map(indicator, parts)))
        self._called = [self._called_by(goal) for goal in goals]
        self.graded = set[Indicator]().union(*self._called)
        on_their_own = [each for each in self._called if all(map(self._has_namesake, each))]
        self._helpers = {
            callee
            for clause in reference.rules
            for callee in flow.callees(reference, clause)
            if callee != clause.predicate
        }.difference(*on_their_own)

    def lacking(self, submission: Program, place: int) -> list[Indicator]:
        """What the goal at this place grades, and a library would answer for the submission.

        That leaves out a helper of the reference, such as member/2, that no goal tests on its own.
        """
        wanted = filter(self._has_namesake, self._called[place] - self._helpers)
        return sorted({*wanted} - submission.predicates.keys() - submission.dynamic)

    def kept_apart(self, submission: Program) -> Program:
        """With other names for its predicates that the goals would take for the instructor's."""
        defined = {*submission.predicates, *submission.dynamic, *flow.changed(submission)}
        if clashes := {each for each in defined if self._is_instructors(each)}:
            submission = renamed(submission, clashes, _SUFFIX)
        return replace(submission, declarations=[*self._imports(), *submission.declarations])

    def _called_by(self, goal: Term) -> set[Indicator]:
        """The reference's predicates that it calls, itself or through the instructor's clauses."""
        found: set[Indicator] = set()
        pending = [Clause("goal", goal, 0)]
        while pending:
            clause = pending.pop()
            written = (indicator(part) for part in subterms(clause.body))  # it may be called later
            named = (each for each in written if each and each in self._whole.predicates)
            new = {*flow.callees(self._whole, clause), *named} - found
            pending += self._setting.clauses_of(new & self._setting.predicates.keys())
            found |= new
        return found - self._setting.predicates.keys()

    def _has_namesake(self, predicate: Indicator) -> bool:
        return built_in(predicate, self._whole.operators.libraries) is not None

    def _is_instructors(self, predicate: Indicator) -> bool:
        if predicate in self._reference.predicates or predicate in self._reference.dynamic:
            return False
        is_named = any(
            Indicator(predicate.name, n) in self._mentioned for n in range(predicate.arity + 1)
        )
        if predicate in self._setting.predicates:
            return predicate in self._private
        return is_named and (self._has_namesake(predicate) or self._has_engine)

    def _imports(self) -> Iterable[tuple[Term, int]]:
        """The reference's imports of libraries that the goals themselves need."""
        for declaration, _ in self._reference.declarations:
            alone = replace(self._reference, declarations=[(declaration, 0)])
            if is_a(declaration, "use_module", 1) and any(
                built_in(each, alone.operators.libraries) and not built_in(each)
                for each in self._mentioned
            ):
                yield declaration, 0


def renamed(program: Program, predicates: Iterable[Indicator], owner: str) -> Program:
    """With ``name@owner`` for each of these predicates."""
    declared = [Sentence(make(":-", term), line, "") for term, line in program.declarations]
    written = [Sentence(each.term, each.line, each.text) for each in program.clauses]
    sentences = with_own_names([*declared, *written], predicates, owner, program.source)
    return replace(
        program,
        declarations=[(arguments(term)[0], line) for term, line, _ in sentences[: len(declared)]],
        clauses=[Clause.of(*each) for each in sentences[len(declared) :]],
    )
