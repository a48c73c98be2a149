"""Where a variable goes: the goals that it reaches, through helpers too."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from kbengine.program import goals
from kbengine.program.program import Clause, Program
from kbengine.program.versions import is_hidden
from kbengine.syntax.built_ins import BuiltIn, built_in
from kbengine.syntax.terms import (
    Compound,
    Indicator,
    Term,
    Var,
    arguments,
    indicator,
    is_a,
    subterms,
)

_CHANGES = {"assert", "asserta", "assertz", "retract", "retractall", "abolish", "erase"}
_ORDERINGS = {("@<", 2), ("@>", 2), ("@=<", 2), ("@>=", 2), ("compare", 3)}

Start = tuple[Clause, Var]
Use = tuple[Term, Var]
"""A goal, and the name that the variable has there."""


def mentions(term: Term, variable: Var) -> bool:
    return any(isinstance(part, Var) and part == variable for part in subterms(term))


def uses(program: Program, starts: Iterable[Start]) -> Iterator[Use]:
    """The goals that get the variables, in order, other than calls that just pass them on.

    A constant that a helper's head matches them against shows as a goal ``Variable = constant``.
    """
    visited: set[tuple[Indicator, int]] = set()
    pending = [(goal, variable) for clause, variable in starts for goal in _goals(clause)][::-1]
    while pending:
        goal, variable = pending.pop()
        if not mentions(goal, variable):
            continue
        called = indicator(goal)
        places = [i for i, argument in enumerate(arguments(goal)) if argument == variable]
        if not places or called not in program.predicates or program.is_table(called):
            yield goal, variable
            continue
        reached: list[Use] = []
        for place in places:
            if (called, place) not in visited:
                visited.add((called, place))
                for clause in program.predicates[called]:
                    reached += _received(clause, place, variable)
        pending += reversed(reached)


def _goals(clause: Clause) -> Sequence[Term]:
    """Its calls, and then an ``is/2`` for each result that ``aggregate_all/3`` gives."""
    totals = (goal for goal in goals.conjuncts(clause.body) if is_a(goal, "aggregate_all", 3))
    return [*clause.calls, *(Compound("is", (goal.args[2], 0)) for goal in totals)]


def _received(clause: Clause, place: int, variable: Var) -> list[Use]:
    head = arguments(clause.head)
    parameter = head[place]
    if not isinstance(parameter, Var):
        return [(Compound("=", (variable, parameter)), variable)]
    if any(mentions(other, parameter) for i, other in enumerate(head) if i != place):
        return [(Compound("=", (variable, Var("_"))), variable)]
    return [(goal, parameter) for goal in _goals(clause)]


def is_arithmetic(use: Use) -> bool:
    """Whether the goal needs the variable to be a number already."""
    goal, variable = use
    if is_a(goal, "is", 2):
        return mentions(goal.args[1], variable)
    return goals.is_comparison(goal) or is_a(goal, "between", 3)


def is_ordering(goal: Term) -> bool:
    """Whether it compares terms by their standard order, as dates are compared."""
    return indicator(goal) in _ORDERINGS


def callees(program: Program, clause: Clause) -> Iterator[Indicator]:
    """The program's own predicates that a clause calls, directly or as closures."""
    for goal in clause.calls:
        if (called := indicator(goal)) in program.predicates:
            yield called
        elif given := closures(program, goal):
            names = {named.name for part in subterms(given) if (named := indicator(part))}
            yield from (predicate for predicate in program.predicates if predicate.name in names)


def reachable(program: Program, clauses: Iterable[Clause]) -> set[Indicator]:
    """The program's predicates that running the clauses can call."""
    found: set[Indicator] = set()
    pending = list(clauses)
    while pending:
        for called in callees(program, pending.pop()):
            if called not in found:
                found.add(called)
                pending += program.predicates[called]
    return found


def names_used(program: Program, callers: Iterable[Clause]) -> set[str]:
    """Every name that running the clauses comes upon, since a goal might take any as a closure.

    A goal that is built at run time may call anything, other than drivers such as main/0. Flags
    and records always count.
    """
    by_name: dict[str, list[Clause]] = {}
    for clause in program.clauses:
        by_name.setdefault(clause.predicate.name, []).append(clause)
    found, pending, is_open = set[str](), list(callers), False
    while pending:
        calls = pending.pop().calls
        parts = (part for goal in calls if not goals.is_test(goal) for part in subterms(goal))
        met = {named.name for part in parts if (named := indicator(part))}
        if not is_open and (is_open := any(is_built_at_run_time(program, g) for g in calls)):
            met |= {p.name for p in (*program.predicates, *program.dynamic) if p.arity}
        pending += (clause for name in met - found for clause in by_name.get(name, ()))
        found |= met
    return found | {predicate.name for predicate in program.predicates if is_hidden(predicate)}


def with_callers(program: Program, predicates: Iterable[Indicator]) -> set[Indicator]:
    """The predicates, and all those that can come to call one of them."""
    found, callers = set(predicates), dict[Indicator, set[Indicator]]()
    for clause in program.clauses if found else ():
        for callee in callees(program, clause):
            callers.setdefault(callee, set()).add(clause.predicate)
    pending = list(found)
    while pending:
        pending += (new := callers.get(pending.pop(), set()) - found)
        found |= new
    return found


def changed(program: Program, bodies: Iterable[Term] | None = None) -> set[Indicator]:
    """The predicates that these goals may assert or retract; by default, all of the program's."""
    if bodies is None:
        bodies = [*(c.body for c in program.clauses), *(goal for goal, _ in program.skipped)]
    found: set[Indicator] = set()
    for part in subterms(tuple(body for body in bodies if body != "true")):
        if (called := indicator(part)) and called.name in _CHANGES:
            target = next(iter(arguments(part)), Var("_"))
            target = target.args[0] if is_a(target, ":-", 2) else target
            if called.name in ("abolish", "erase") or is_a(target, ":", 2):
                target = Var("_")
            named = indicator(target)
            found |= {named} if named else {*program.predicates, *program.dynamic}
    return found


def built_in_of(program: Program, goal: Term) -> BuiltIn | None:
    """What the goal calls, if that is SWI-Prolog's and not the program's own."""
    called = indicator(goal)
    found = None if called in program.predicates else built_in(called, program.operators.libraries)
    return None if found is None or called in program.dynamic else found


def is_undefined(program: Program, goal: Term) -> bool:
    """Whether the goal calls something for which neither the program nor SWI-Prolog has clauses."""
    called = indicator(goal)
    if called is None or called in program.predicates or called.name in ("call", ":"):
        return False
    return built_in_of(program, goal) is None


def is_built_at_run_time(program: Program, goal: Term) -> bool:
    """Whether the text does not say which predicate it calls."""
    if indicator(goal) in (None, ("clause", 2)):
        return True
    return any(isinstance(closure, Var) for closure in closures(program, goal))


def closures(program: Program, goal: Term) -> tuple[Term, ...]:
    """The arguments that a built-in calls."""
    called = indicator(goal)
    places = goals.goal_arguments(called, program.operators.libraries)
    if not places or called in program.predicates or called in program.dynamic:
        return ()
    return tuple(arguments(goal)[place] for place in places)
