"""Keeps a submission from calling what the assignment forbids, and from changing what is static."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from kbengine.errors import RulesError
from kbengine.grading.goal_file import GoalFile
from kbengine.program import flow
from kbengine.program.program import Clause, Program
from kbengine.runtime.failures import BannedError, banned_error
from kbengine.runtime.unit import NEEDS_DYNAMIC
from kbengine.syntax.terms import Indicator, Term, indicator, make, subterms

_UNFIXING = {"abolish", "dynamic"}
_TRACER = Indicator("ports", 1)
"""It runs goals as the instructor."""
_RUN_ELSEWHERE = [
    Indicator(name, arity)
    for name, arities in {
        "add": [2],
        "ask": [2],
        "assuming": [2],
        "diff": [4, 5],
        "load_kb": [2, 3],
        "needs": [3, 4],
        "verify": [3, 4],
        "why": [1, 3],
    }.items()
    for arity in arities
]
"""The engine's predicates that run Prolog in another knowledge base, where no ban holds."""


def under_rules(program: Program, goal_file: GoalFile, banned: Sequence[Indicator]) -> Program:
    """With the declarations for both. A file that can lift what is static may change anything."""
    if goal_file.needs_dynamic and _UNFIXING.isdisjoint(names_in(program)):
        program = replace(program, declarations=[*program.declarations, (NEEDS_DYNAMIC, 0)])
    return _under_bans(program, goal_file, banned)


def declares_changes(program: Program, goals: Iterable[Term]) -> bool:
    """Whether all that it and the goals assert and retract is ``dynamic``."""
    return flow.changed(program) | flow.changed(program, goals) <= program.dynamic


def names_in(program: Program) -> set[str]:
    """All those in its rules' bodies."""
    parts = subterms(tuple(clause.body for clause in program.rules))
    return {each.name for each in map(indicator, parts) if each}


def _under_bans(program: Program, goal_file: GoalFile, banned: Sequence[Indicator]) -> Program:
    """With the declaration for ``prolog/sandbox/bans.pl``.

    The included clauses in it may call anything, and the others may call their own namesakes.
    """
    if not banned:
        return program
    own, spared = program.without(goal_file.given.predicates), _own(program, goal_file)
    escapes = [_TRACER, *(_RUN_ELSEWHERE if goal_file.needs_engine and goal_file.forbidden else ())]
    defined = {*program.predicates, *program.dynamic}
    kinds = {p: "foreign" if p in defined else "any" for p in escapes}
    kinds |= {p: "foreign" if p in spared else "any" for p in banned}
    bans = tuple(make("-", make("/", *p), kind) for p, kind in kinds.items())
    sources = tuple(sorted({own.at(clause.line).source for clause in own.clauses}))
    declared = make("$kb_bans", bans, sources), 0
    return replace(program, declarations=[*program.declarations, declared])


def check_enforceable(reference: Program, goal_file: GoalFile) -> None:
    """Raises if a copy of the reference would be refused for a way round the bans."""
    if not (goal_file.needs_engine and goal_file.forbidden):
        return
    escapes = {*_RUN_ELSEWHERE} - reference.predicates.keys()
    for clause in reference.without(goal_file.given.predicates).clauses:
        for called in _named_in(reference, clause, escapes):
            raise RulesError(
                f"a forbidden predicate can be reached through {called}, so submissions may not "
                "call that. Call it from an included predicate, or forbid nothing.",
                reference.at(clause.line),
            )


def broken_by_theories(
    program: Program, goal_file: GoalFile, theories: Iterable[Indicator]
) -> BannedError | None:
    """A theory is analysed and not only run, so its clauses may not even hold a forbidden call."""
    if not (banned := {*goal_file.forbidden} - _own(program, goal_file)):
        return None
    own = program.without(goal_file.given.predicates)
    decisions = own.predicates.keys() & theories
    for clause in own.clauses_of(decisions | flow.reachable(own, own.clauses_of(decisions))):
        for called in _named_in(own, clause, banned):
            return banned_error(called, own.at(clause.line))
    return None


def _own(program: Program, goal_file: GoalFile) -> set[Indicator]:
    given = goal_file.given
    return {*program.predicates, *program.dynamic} - {*given.predicates, *given.dynamic}


def _named_in(program: Program, clause: Clause, among: set[Indicator]) -> Iterator[Indicator]:
    """Those that its body holds as goals or as closures."""
    written = {*map(indicator, subterms(clause.body))}
    closures = subterms(tuple(flow.closures(program, goal) for goal in clause.calls))
    names = {each.name for each in map(indicator, closures) if each}
    return (each for each in sorted(among) if each in written or each.name in names)
