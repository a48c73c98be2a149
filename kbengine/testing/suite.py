"""A program's plunit tests as values, with their options checked."""

from __future__ import annotations

from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from kbengine.errors import Line, Location, OptionError, RulesError, listing, suggestion, warn
from kbengine.program import goals, units
from kbengine.program.annotations import WrittenTests
from kbengine.program.building import build_program, standardised
from kbengine.program.program import Program
from kbengine.program.running import Loading, Run
from kbengine.syntax.reader import Sentence
from kbengine.syntax.terms import Compound, String, Term, Var, arguments, indicator, is_a, make
from kbengine.syntax.writer import write_term

_COMPARISONS = {("==", 2), ("=", 2), ("=@=", 2), ("=:=", 2)}
_SUCCESS = make("true", "true")
_GOALS = ("condition", "setup", "cleanup", "forall")


@dataclass(frozen=True)
class Settings:
    """What a unit or a test says besides what it expects. The names are plunit's."""

    condition: Term = "true"
    setup: Term = "true"
    cleanup: Term = "true"
    forall: Term = "true"
    blocked: Term | None = None
    fixme: Term | None = None
    nondet: bool = False
    timeout: float = 0
    occurs_check: str | None = None


@dataclass(frozen=True)
class Test:
    unit: str
    name: Term
    line: int
    body: Term = "true"
    expects: Term = _SUCCESS
    """``true(Check)``, ``fail``, ``throws(Ball)``, ``all(Comparison)`` or ``set(Comparison)``."""
    settings: Settings = Settings()
    problem: str = ""
    """Why it cannot be run."""

    @property
    def title(self) -> str:
        return f"{self.unit}:{as_text(self.name)}"


@dataclass(frozen=True)
class Unit:
    name: str
    line: int
    settings: Settings
    tests: Sequence[Test]


@dataclass(frozen=True)
class Suite:
    """Its lines are counted as in the program that it was read from."""

    units: Sequence[Unit]
    helpers: Program
    """The other clauses of the units, which go after those of the program."""

    def only(self, wanted: Term) -> Suite:
        """As ``run_tests/1`` chooses: ``Unit``, ``Unit:Test``, ``Unit:Tests``, or a list."""
        chosen = [*self._chosen(wanted)]
        if not any(unit.tests for unit in chosen):
            raise OptionError(f"{write_term(wanted)} names no test.")
        return replace(self, units=chosen)

    def without(self, tests: Container[Test]) -> Suite:
        units = [replace(u, tests=[t for t in u.tests if t not in tests]) for u in self.units]
        return replace(self, units=units)

    def _chosen(self, wanted: Term) -> Iterator[Unit]:
        known = {unit.name: unit for unit in self.units}
        for each in wanted if isinstance(wanted, tuple) else (wanted,):
            name, chosen = each.args if is_a(each, ":", 2) else (each, Var("_"))
            if not isinstance(name, str) or name not in known:
                hint = suggestion(str(name), known) or f" The units are {listing(known)}."
                raise OptionError(f"there is no unit of tests named {write_term(name)}.{hint}")
            unit, names = known[name], chosen if isinstance(chosen, tuple) else (chosen,)
            tests = [test for test in unit.tests if isinstance(chosen, Var) or test.name in names]
            yield replace(unit, tests=tests)


def as_text(term: Term) -> str:
    if isinstance(term, String):
        return term.text
    return term if isinstance(term, str) else write_term(term)


def read_suite(program: Program, run: Run) -> Suite:
    """``run`` runs the directives of the units, which see the whole program."""
    marks: list[Sentence] = []
    helpers = Program(program.source, ())
    for written in program.annotated(WrittenTests):
        if written.problem:
            raise RulesError(*written.problem)
        for warning in written.warnings:
            warn(warning)
        others: list[Sentence] = []
        for each in written.sentences:
            if written.source != program.source and not isinstance(each.line, Line):
                each = each._replace(line=Line(each.line, written.source))
            kind, _ = indicator(each.term) or ("", 0)
            (marks if kind in (units.UNIT, units.TEST) else others).append(each)
        helpers = helpers.followed_by(_helpers(others, program.followed_by(helpers), run))
    whole = program.followed_by(helpers)
    found: dict[str, Unit] = {}
    tests: dict[str, list[Test]] = {}
    for term, line, _ in marks:
        match term:
            case Compound(units.UNIT, (str(unit), tuple(options))):
                settings = _settings(options, whole, line, is_unit=True)
                found[unit] = Unit(unit, line, settings, tests.setdefault(unit, []))
            case Compound(units.TEST, (str(unit), name, tuple(options), *body)) if unit in found:
                test = _test(Test(unit, name, line), options, body, whole)
                tests[unit].append(_within(found[unit].settings, test))
    if not any(tests.values()):
        raise RulesError(
            "there is no test to run. Write each as test(Name) :- Goal, between "
            ":- begin_tests(Unit) and :- end_tests(Unit).",
            program.at(0),
        )
    return Suite([*found.values()], helpers)


def _helpers(sentences: Sequence[Sentence], program: Program, run: Run) -> Program:
    under = [term for term, _ in program.declarations]
    helpers = build_program(sentences, program.source, under, loading=Loading(run, lambda: program))
    for predicate, (first, *_) in helpers.predicates.items():
        if predicate in program.predicates and predicate not in program.dynamic:
            if predicate not in program.declared("discontiguous"):
                problem = f"{predicate} is defined in the program and in its tests. Rename one."
                raise RulesError(problem, program.at(first.line))
    return helpers


def _within(unit: Settings, test: Test) -> Test:
    own = test.settings
    timeout, occurs_check = own.timeout or unit.timeout, own.occurs_check or unit.occurs_check
    return replace(test, settings=replace(own, timeout=timeout, occurs_check=occurs_check))


def _test(test: Test, options: Sequence[Term], body: Sequence[Term], program: Program) -> Test:
    expected = [found for option in options if (found := _expectation(option))]
    try:
        if not body:
            raise RulesError("the test has no body. Write test(Name) :- Goal.")
        others = [option for option in options if not _expectation(option)]
        settings = _settings(others, program, test.line, is_unit=False)
        expects = _one(expected, program)
    except RulesError as error:
        return replace(test, problem=error.message)
    return replace(test, body=_standard(body[0], program), expects=expects, settings=settings)


def _expectation(option: Term) -> Term | None:
    match option:
        case "fail" | Compound("true" | "throws" | "all" | "set", (_,)):
            return option
        case Compound("exception", (ball,)):
            return make("throws", ball)
        case Compound("error", (formal,)):
            return make("throws", make("error", formal, Var("_", -1)))
        case Compound("error", (_, _)):
            return make("throws", option)
    return make("true", option) if option == "true" or indicator(option) in _COMPARISONS else None


def _one(expected: Sequence[Term], program: Program) -> Term:
    if all(is_a(each, "true", 1) for each in expected):
        checks = [_standard(arguments(each)[0], program) for each in expected]
        return make("true", goals.conjunction(checks))
    if len(expected) > 1:
        raise RulesError(f"a test cannot expect all of {listing(map(write_term, expected))}.")
    match expected[0]:
        case Compound("all" | "set" as name, (given,)) if indicator(given) not in _COMPARISONS:
            raise RulesError(f"{name}/1 takes a comparison, as in {name}(X == [1, 2]).")
    return expected[0]


def _settings(options: Sequence[Term], program: Program, line: int, *, is_unit: bool) -> Settings:
    """Of an option that is given twice, the first counts."""
    found, location = Settings(), program.at(line)
    for option in reversed(options):
        changes = _setting(option, program, location)
        if changes is None or (is_unit and changes.keys() & {"forall", "fixme", "nondet"}):
            what = "unit" if is_unit else "test"
            is_check = goals.is_test(option) and not is_unit
            hint = f" Write true({write_term(option)})." if is_check else ""
            raise RulesError(f"{write_term(option)} is not an option of a {what}.{hint}", location)
        found = replace(found, **changes)
    return found


def _setting(option: Term, program: Program, location: Location) -> Mapping[str, Any] | None:
    match option:
        case "nondet":
            return {"nondet": True}
        case Compound(name, (goal,)) if name in _GOALS and indicator(goal):
            return {name: _standard(goal, program)}
        case (
            Compound("blocked" | "fixme" as name, (value,))
            | Compound("timeout" as name, (int() | float() as value,))
            | Compound("occurs_check" as name, ("true" | "false" | "error" as value,))
        ):
            return {name: value}
        case Compound("sto", ("finite_trees",)):
            warn("as in SWI-Prolog 9.0, sto/1 has no effect. Write occurs_check(true).", location)
            return {}
        case Compound("sto", ("rational_trees",)) | Compound("concurrent", ("true" | "false",)):
            return {}
    return None


def _standard(goal: Term, program: Program) -> Term:
    return standardised(goal, program.predicates, [], program.operators)
