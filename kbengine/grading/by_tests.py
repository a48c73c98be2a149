"""Grades by a plunit suite, which runs once for each submission, in its own order."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from weakref import WeakKeyDictionary

from kbengine.errors import Line, RulesError, collected_warnings
from kbengine.files import read_text
from kbengine.grading.effort import Allowance
from kbengine.grading.goal_file import Exercise
from kbengine.grading.results import Mistake
from kbengine.grading.runner import Runner
from kbengine.options import Options
from kbengine.program import flow
from kbengine.program.consulting import consult
from kbengine.program.modules import Redefined
from kbengine.program.running import Loading
from kbengine.runtime.failures import BannedError
from kbengine.runtime.runtime import Runtime
from kbengine.syntax.terms import make
from kbengine.testing import running
from kbengine.testing.results import Outcome
from kbengine.testing.suite import Suite, Test, read_suite


class ReferenceSuite:
    """The tests that the reference passes. Raises if it fails one."""

    def __init__(self, reference: Runner, path: Path, options: Options) -> None:
        self.suite = _read(reference, path)
        callable_ = reference.program.followed_by(self.suite.helpers)
        self.shared = flow.reachable(callable_, reference.program.clauses)
        """Those that it defines are data for the program, in place of a submission's own."""
        self.shared &= self.suite.helpers.predicates.keys()
        run = partial(self._run, reference)
        self._private = self.suite.helpers.predicates.keys() - self.shared
        """They may hold the answers, so only those that the reference reaches are allowed."""
        first = run(reference.runtime)
        while (
            reached := {e.predicate for e in first.errors if isinstance(e, BannedError)}
            & self._private
        ):
            self._private -= reached
            first = run(reference.runtime)
        for outcome in (each for each in first.outcomes if each.is_bad):
            at = reference.program.at(Line(outcome.line, outcome.file))
            raise RulesError(f"the reference fails {outcome.name}: {outcome.message}", at)
        self._allowance, _ = Allowance.measured(
            run, lambda each: each.errors, reference.runtime, options["inferences"]
        )
        self._runs: WeakKeyDictionary[Runner, running.Runner] = WeakKeyDictionary()
        tests = (test for unit in self.suite.units for test in unit.tests)
        self._tests = [test for test in tests if _has_passed(first.outcomes_of(test))]
        self._at = reference.program.at

    def exercises(self, like: Exercise) -> Iterator[tuple[Exercise, ReferenceTest]]:
        for test in self._tests:
            goal = make(",", make(",", test.settings.setup, test.settings.forall), test.body)
            goal = make(",", goal, make("call", test.expects))
            exercise = replace(like, goal=goal, text=test.title, location=self._at(test.line))
            yield exercise, ReferenceTest(self, test)

    def outcomes(self, runner: Runner, test: Test) -> Sequence[Outcome]:
        if runner not in self._runs:
            self._runs[runner] = self._allowance.within(partial(self._run, runner), runner)
        return self._runs[runner].outcomes_of(test)

    def _run(self, runner: Runner, runtime: Runtime) -> running.Runner:
        run = running.Runner(
            self.suite, runner.guarded(sorted(self._private)).without(self.shared), runtime
        )
        with collected_warnings():
            run.run()
        return run


@dataclass(frozen=True)
class ReferenceTest:
    suite: ReferenceSuite
    test: Test

    def mistake_in(self, runner: Runner) -> Mistake | None:
        if _has_passed(outcomes := self.suite.outcomes(runner, self.test)):
            return None
        first = next((each for each in outcomes if each.is_bad), outcomes[0])
        instance = first.name if first.test and first.name != self.test.title else None
        mistake = Mistake(self.test.title, first.message, instance=instance)
        return mistake.explained([first.why] if first.why else [])


def _has_passed(outcomes: Sequence[Outcome]) -> bool:
    statuses = {each.status for each in outcomes}
    return "passed" in statuses and not any(each.is_bad for each in outcomes)


def _read(reference: Runner, path: Path) -> Suite:
    """As ``swipl REFERENCE SUITE`` loads it. Its clauses outside a unit are helpers too."""
    own, runtime = reference.program, reference.runtime
    try:
        whole = consult(
            read_text(own.source, RulesError),
            own.source,
            path=Path(own.source),
            followed_by=[path],
            holds=runtime.holds,
            loading=Loading(runtime.run),
        )
    except Redefined as error:
        problem = f"the reference defines this too. If {path.name} loads a solution, remove that."
        raise RulesError(problem, error.location) from None
    theirs = {each.resolve() for each in (Path(own.source), *own.files)}

    def is_of_suite(line: int) -> bool:
        return Path(whole.at(line).source).resolve() not in theirs

    suite = read_suite(whole, runtime.run)
    outside = replace(
        suite.helpers,
        clauses=[clause for clause in whole.clauses if is_of_suite(clause.line)],
        declarations=[each for each in whole.declarations if is_of_suite(each[1])],
        files=whole.files,
    )
    units = [unit for unit in suite.units if is_of_suite(unit.line)]
    return Suite(units, outside.followed_by(suite.helpers))
