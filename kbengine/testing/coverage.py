"""Finds the clauses that no test reaches, by running the tests on a copy that notes each."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from kbengine.errors import collected_warnings
from kbengine.program.program import Clause, Program
from kbengine.program.relation import Relation
from kbengine.program.versions import Added, is_hidden
from kbengine.runtime.runtime import Runtime
from kbengine.syntax.terms import arguments, is_a, make
from kbengine.testing.results import SuiteResult, Unreached
from kbengine.testing.running import Runner
from kbengine.testing.suite import Suite

_REACHED = "reached by a test"
_DIFFERS = (
    "a test was stopped, or behaved differently while coverage was measured. It may have reached "
    "some of the listed clauses."
)


def run_with_coverage(
    suite: Suite, program: Program, runtime: Runtime, records: Sequence[Relation]
) -> SuiteResult:
    """The copy is in the sandbox, so that what a trusted test does outside is done once."""
    first = Runner(suite, program, runtime, records)
    result = first.run()
    counted = {n: c for n, c in enumerate(program.clauses) if _counts(c, program)}
    noting = replace(
        program,
        clauses=[_noting(c, n) if n in counted else c for n, c in enumerate(program.clauses)],
        declarations=[*program.declarations, (make("dynamic", make("/", _REACHED, 1)), 0)],
    )
    sandboxed = replace(runtime, trust=False)
    second = Runner(suite.without(first.stopped), noting, sandboxed, records, explains=False)
    with collected_warnings():
        again = second.run()
    added = (change.clause.head for change in second.version.net() if isinstance(change, Added))
    reached = {head.args[0] for head in added if is_a(head, _REACHED, 1)}
    places = ((program.at(c.line), c) for n, c in counted.items() if n not in reached)
    unreached = tuple(Unreached(at.source, int(at.line), c.shown) for at, c in places)
    is_alike = [each.status for each in again.tests] == [each.status for each in result.tests]
    is_sure = not unreached or (is_alike and not second.stopped)
    return replace(result, unreached=unreached, notes=() if is_sure else (_DIFFERS,))


def _counts(clause: Clause, program: Program) -> bool:
    """Dynamic facts are data, and what a ``.plt`` file defines serves its tests."""
    is_data = clause.term is clause.head and clause.predicate in program.dynamic
    is_for_tests = program.at(clause.line).source.endswith(".plt")
    return bool(clause.line) and not (is_data or is_for_tests or is_hidden(clause.predicate))


def _noting(clause: Clause, number: int) -> Clause:
    fact = make(_REACHED, number)
    note = make(";", make("->", fact, "true"), make("assertz", fact))
    if clause.whole is None:
        return replace(clause, body=make(",", note, clause.body))
    left, body = arguments(clause.whole)
    neck, first = ("=>", note) if clause.is_single_sided else ("-->", make("{}", note))
    return Clause.of(make(neck, left, make(",", first, body)), clause.line, clause.text)
