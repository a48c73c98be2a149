"""Runs the tests of a suite in order. ``prolog/sandbox/testing.pl`` judges each.

Each is a query of its own, so one that loops or is refused takes no other with it.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import closing
from copy import copy
from dataclasses import replace
from functools import partial
from itertools import count

from kbengine import deadline
from kbengine.errors import KBEngineError, LimitError, RulesError, SandboxError, warn
from kbengine.knowledge.proof import Proof, read_proof
from kbengine.program.program import Program
from kbengine.program.relation import Relation
from kbengine.program.versions import FLAGS, Version, is_hidden
from kbengine.runtime import failures
from kbengine.runtime.query import Question
from kbengine.runtime.runtime import Runtime
from kbengine.runtime.wire import line_term
from kbengine.runtime.world import Amendment, Standalone
from kbengine.syntax.terms import Compound, Term, Var, arguments, is_a, make, variables
from kbengine.syntax.writer import write_term
from kbengine.testing.results import Outcome, Status, SuiteResult
from kbengine.testing.suite import Suite, Test, Unit, as_text

_EVENT = Var("Event", -1)
_MOST_PROOFS = 10
"""For the failures of one ``forall``."""
_STOPS = (LimitError, RulesError, SandboxError)


class _Lasting(Standalone):
    """Each query sees what those before it have changed."""

    def amend(self, amendment: Amendment) -> None:
        self._view = replace(self._view, layers=(amendment.after,))

    def sandboxed(self) -> _Lasting:
        """As it is now, whatever later queries do."""
        other = copy(self)
        other._view = replace(self._view, trusted=False)  # noqa: SLF001
        return other


class Runner:
    """One run of a suite on a program. Nothing that the tests change outlasts it."""

    def __init__(
        self,
        suite: Suite,
        program: Program,
        runtime: Runtime,
        records: Sequence[Relation] = (),
        *,
        explains: bool = True,
    ) -> None:
        self._suite, self._runtime, self._explains = suite, runtime, explains
        # With flags among its clauses, a trusted program too keeps its global variables there.
        memory = Program(program.source, (), [(make("dynamic", make("/", *FLAGS)), 0)])
        self._program = whole = program.followed_by(suite.helpers).followed_by(memory)
        written = {clause.predicate for clause in whole.clauses if clause.line} - whole.dynamic
        self._static = tuple(make("/", *each) for each in written if not is_hidden(each))
        self._world = _Lasting(whole, trusted=runtime.trust, records=records)
        self._printed: list[str] = []
        self.stopped: list[Test] = []
        """The tests that met a limit or the sandbox, and so lost what they had changed."""
        self.errors: list[KBEngineError] = []
        """What stopped them."""
        self.outcomes: list[Outcome] = []
        self._by_test: dict[int, list[Outcome]] = {}

    @property
    def version(self) -> Version:
        """The program, with what the tests have changed so far."""
        return self._world.view(None).layers[0]

    def run(self) -> SuiteResult:
        for unit in self._suite.units:
            self.outcomes += (own := [*self._unit(unit)])
            for test in unit.tests:
                self._by_test.setdefault(id(test), own)
        return SuiteResult.of(self.outcomes)

    def outcomes_of(self, test: Test) -> Sequence[Outcome]:
        """After the run. They are its unit's, if that could not be entered."""
        return self._by_test[id(test)]

    def _unit(self, unit: Unit) -> Iterator[Outcome]:
        settings, at = unit.settings, self._program.at(unit.line)
        whole = partial(Outcome, unit.name, "", at.source, int(at.line))
        if settings.blocked is not None:
            yield whole("skipped", f"the unit is blocked: {as_text(settings.blocked)}")
            return
        step = make("enter", settings.condition, settings.setup, settings.cleanup)
        [event] = self._events(step, unit.line, self._world)
        if not is_a(event, "ready", 1):
            yield whole(
                "skipped" if event == "unmet" else "error", self._worded(event, unit.line)[1]
            )
            return
        for test in unit.tests:
            self._by_test[id(test)] = self._test(test)
            yield from self._by_test[id(test)]
        [event] = self._events(make("leave", event.args[0]), unit.line, self._world)
        self._warn_of(event, unit.line)

    def _test(self, test: Test) -> list[Outcome]:
        at, name = self._program.at(test.line), as_text(test.name)

        def outcome(status: Status, message: str, label: str = "") -> Outcome:
            printed, self._printed[:] = "".join(self._printed), []
            if test.settings.fixme is not None and status in ("passed", "failed"):
                verdict = "it passes now" if status == "passed" else "it still fails"
                status, message = "fixme", f"{as_text(test.settings.fixme)} ({verdict})"
            called = f"{name} ({label})" if label else name
            return Outcome(test.unit, called, at.source, int(at.line), status, message, printed)

        if test.problem:
            return [outcome("error", test.problem)]
        before, found = self._world.sandboxed(), []
        unexplained: dict[int, Term] = {}
        self._printed.clear()
        for event in self._events(_step(test, "judge"), test.line, self._world):
            match event:
                case Compound("case", (values, verdict, cleanup, _)):
                    self._warn_of(cleanup, test.line)
                    label = _assignments(_named(test.settings.forall), values)
                    found.append(outcome(*self._verdict(test, verdict), label))
                    if found[-1].status == "failed" and not is_a(verdict, "raised", 1):
                        unexplained[len(found) - 1] = verdict
                case _:
                    self.stopped += [test] if is_a(event, "stopped", 1) else []
                    found.append(outcome(*self._worded(event, test.line)))
        for place, proof in self._proofs(test, before, unexplained):
            found[place] = replace(found[place], why=proof)
        return found or [outcome("skipped", "its forall/1 has no solution.")]

    def _proofs(
        self, test: Test, before: _Lasting, verdicts: dict[int, Term]
    ) -> Iterator[tuple[int, Proof]]:
        """The test runs again for these, so that explaining it cannot change its verdict."""
        if not (self._explains and verdicts):
            return
        last = [*verdicts][:_MOST_PROOFS][-1]
        for place, event in enumerate(
            self._events(_step(test, "explain"), test.line, before, last)
        ):
            match event:
                case Compound("case", (_, verdict, _, Compound() as proof)):
                    if verdict == verdicts.get(place):
                        yield place, read_proof(proof)

    def _events(
        self, step: Term, line: int, world: _Lasting, last: int | None = None
    ) -> Iterator[Term]:
        """They share one time limit. What stops the query is a last event, ``stopped(Message)``."""
        goal = make("test", make("at", line_term(line), self._static), step)
        question = Question(goal, (_EVENT,), transcripts=_EVENT)
        due = deadline.Deadline(self._runtime.time_limit)
        with closing(self._runtime.solve(question, world, self._printed.append)) as solutions:
            for _ in count() if last is None else range(last + 1):
                try:
                    with deadline.enforced(due):
                        found = next(solutions, None)
                except _STOPS as error:
                    deadline.current().check(self._program.at(line))
                    self.errors.append(error)
                    yield make("stopped", self._placed(error, line))
                    return
                if found is None:
                    return
                yield found.values[0]

    def _verdict(self, test: Test, verdict: Term) -> tuple[Status, str]:
        expected = [*map(write_term, arguments(test.expects)), ""][0]
        match verdict:
            case "choice_point" if not test.settings.nondet:
                return "passed", "it leaves a choice point. Add a cut, or the option nondet."
            case "passed" | "choice_point":
                return "passed", ""
            case "blocked":
                return "blocked", as_text(test.settings.blocked or "")
            case "fails":
                return "failed", "the goal fails."
            case "succeeds" if test.expects == "fail":
                return "failed", "the goal succeeds, and should fail."
            case "succeeds":
                return "failed", f"the goal succeeds, and should throw {expected}."
            case Compound("wrong", (values,)):
                got = _assignments(_checked(test), values)
                return "failed", f"expected {expected}" + (f", but got {got}." if got else ".")
            case Compound("answers", (got, wanted)):
                return "failed", f"expected the answers {as_text(wanted)}, but got {as_text(got)}."
            case Compound("threw", (ball,)):
                return "failed", f"expected it to throw {expected}, but got {as_text(ball)}."
            case Compound("assertion", (goal,)):
                return "failed", f"the assertion {as_text(goal)} fails."
            case "late":
                return "failed", f"it ran past its timeout of {test.settings.timeout:g} s."
        return self._worded(verdict, test.line)

    def _worded(self, event: Term, line: int) -> tuple[Status, str]:
        """What is worded alike for a unit and for a test."""
        match event:
            case "unmet":
                return "skipped", "its condition does not hold."
            case Compound("broken", (str(part), "fails")):
                return "error", f"its {part} fails."
            case Compound("broken", (str(part), cause)):
                return "error", f"its {part} stopped. {self._worded(cause, line)[1]}"
            case Compound("raised", (Compound() as fault,)):
                error = failures.fault_error(fault, self._runtime.memory_limit, None)
                return "failed", self._placed(error, line)
        return "failed", as_text(arguments(event)[0])

    def _warn_of(self, cleanup: Term, line: int) -> None:
        if cleanup != "done":
            warn(self._worded(cleanup, line)[1], self._program.at(line))

    def _placed(self, error: KBEngineError, line: int) -> str:
        at = error.location
        return str(error) if at and at.line and at != self._program.at(line) else error.message


def _step(test: Test, purpose: str) -> Term:
    given = test.settings
    limits = given.timeout, given.occurs_check or "as_is"
    trial = make("trial", test.body, test.expects, _checked(test), *limits)
    case = make("case", given.condition, given.setup, trial, given.cleanup)
    cases = given.forall, _named(given.forall), case if given.blocked is None else "blocked"
    return make("each", purpose, *cases)


def _named(term: Term) -> tuple[Var, ...]:
    return tuple(each for each in variables(term) if each.name != "_")


def _checked(test: Test) -> tuple[Var, ...]:
    """The variables whose values a wrong answer shows."""
    given = _named(test.settings.forall)
    return tuple(each for each in _named(test.expects) if each not in given)


def _assignments(names: Sequence[Var], values: Term) -> str:
    pairs = zip(names, map(as_text, arguments(values)), strict=True)
    return ", ".join(f"{name.name} = {value}" for name, value in pairs if value != "_")
