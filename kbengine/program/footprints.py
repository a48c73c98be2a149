"""What running a goal may depend on, found without running it. It errs only towards too much."""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

from kbengine.program import goals
from kbengine.program.program import Clause, Program
from kbengine.program.versions import FLAGS, RECORDED, Added, Change, Outline, Removed, predicate_of
from kbengine.syntax.built_ins import built_in
from kbengine.syntax.declarations import operators_after
from kbengine.syntax.terms import (
    Compound,
    Indicator,
    Term,
    Var,
    arguments,
    indicator,
    is_a,
    make,
    substitute,
    subterms,
)

Pattern: TypeAlias = tuple[str | int | None, ...]
"""The arguments of a call: an atom, an integer, or None for anything."""

_ANY = Var("_")
_MOST_PATTERNS = 8
"""Of one predicate. Past that, any call of it counts."""

# The built-ins that read or change clauses: those of prolog/sandbox/{database,memory,reflection}.pl
_ADDING = {"assert", "asserta", "assertz"}
_REMOVING = {"retract", "retractall"}
_MEMORY = {
    **dict.fromkeys(("flag", "get_flag", "set_flag", "gensym", "reset_gensym"), FLAGS),
    **dict.fromkeys(("recorda", "recordz", "recorded"), RECORDED),
}
_OPAQUE = {"abolish", "erase", "dynamic", "op", "use_module", "ensure_loaded", "apply", "listing"}
_OPAQUE |= {"current_predicate", "predicate_property", "current_op", "set_prolog_flag"}
_PASSING = {"get_time", "statistics", "cputime", "realtime", "date", "maybe", "read"}
_PASSING |= {"read_line_to_string", "read_line_to_codes", "b_setval", "nb_setval"}
_PASSING |= {"b_getval", "nb_getval", "nb_current", "nb_delete"}
_GRAMMAR_CONTROL = {(",", 2), (";", 2), ("|", 2), ("->", 2), ("*->", 2), ("\\+", 1)}


@dataclass
class Footprint:
    calls: dict[Indicator, set[Pattern]] = field(default_factory=dict)
    is_open: bool = False
    """Whether it may call, or change, anything at all."""
    changes_clauses: bool = False
    is_passing: bool = False
    """Whether it may ask the clock, chance, a person or a global variable."""

    @property
    def may_write(self) -> bool:
        return self.is_open or self.changes_clauses

    def sees(self, change: Change) -> bool:
        """Whether the goal might have gone another way after this change."""
        if self.is_open or (predicate := predicate_of(change)) is None:
            return True
        clause = change.clause if isinstance(change, Added | Removed) else None
        changed = _pattern(clause.head) if clause else (None,) * predicate.arity
        return any(
            all(a is None or b is None or a == b for a, b in zip(called, changed, strict=True))
            for called in self.calls.get(predicate, ())
        )


def footprint(
    goal: Term, outlines: Sequence[Outline], engine: Container[Indicator] = ()
) -> Footprint:
    """Namesakes in different ``outlines`` count as one. ``engine`` has the engine's predicates."""
    found, pending = Footprint(), [_after_bindings(goal)]
    declarations = [term for outline in outlines for term in outline.declarations]
    libraries = operators_after(declarations).libraries
    while pending and not found.is_open:
        goal = pending.pop()
        if (called := indicator(goal)) is None:
            found.is_open = isinstance(goal, Var)
        elif inner := goals.inner_goals(goal) or _qualified(goal):
            pending += inner
        else:
            rules = [rule for each in outlines for rule in each.rules_of.get(called, ())]
            is_new = called not in found.calls
            if (pattern := _noted(found, called, _pattern(goal))) is not None:
                pending += (_body(rule, pattern) for rule in rules)
            pending += _aggregators(declarations, called) if rules and is_new else ()
            if called in engine:
                pending.append(_of_the_engine(goal))
            elif built_in(called, libraries) or called.name in ("call", "ports"):
                pending += _of_a_built_in(found, goal, called, libraries)
    return found


def lasting_tables(outlines: Sequence[Outline]) -> dict[Indicator, list[Indicator] | None]:
    """Each tabled predicate, with all that its answers depend on; None if they may not be kept."""
    declarations = [(term, 0) for outline in outlines for term in outline.declarations]
    heads = Program("", (), declarations).declared("table")
    found = {p: footprint(make(p.name, *[_ANY] * p.arity), outlines) for p in sorted(heads)}
    return {p: None if f.may_write or f.is_passing else [*f.calls] for p, f in found.items()}


def _after_bindings(goal: Term) -> Term:
    """Parameters are bound by unifications in front of the goal."""
    given: dict[Var, Term] = {}
    while is_a(goal, ",", 2) and is_a(first := goal.args[0], "=", 2):
        if isinstance(variable := first.args[0], Var) and isinstance(first.args[1], str | int):
            given[variable] = first.args[1]
        goal = goal.args[1]
    return substitute(goal, lambda v: given.get(v, v)) if given else goal


def _qualified(goal: Term) -> Sequence[Term]:
    return goal.args[1:] if is_a(goal, ":", 2) else ()


def _pattern(goal: Term) -> Pattern:
    return tuple(each if isinstance(each, str | int) else None for each in arguments(goal))


def _noted(found: Footprint, called: Indicator, pattern: Pattern) -> Pattern | None:
    """The pattern whose rules are still to be followed, if any."""
    known, general = found.calls.setdefault(called, set()), (None,) * called.arity
    if pattern in known or general in known:
        return None
    pattern = pattern if len(known) < _MOST_PATTERNS else general
    known.add(pattern)
    return pattern


def _body(rule: Clause, pattern: Pattern) -> Term:
    pairs = zip(arguments(rule.head), pattern, strict=True)
    given = {v: value for v, value in pairs if isinstance(v, Var) and value is not None}
    return substitute(rule.body, lambda v: given.get(v, v)) if given else rule.body


def _aggregators(declarations: Iterable[Term], called: Indicator) -> Iterator[Term]:
    """What tabling calls to combine the answers of a predicate."""
    tables = (part for each in declarations if is_a(each, "table", 1) for part in subterms(each))
    for mode in (m for head in tables if indicator(head) == called for m in arguments(head)):
        if is_a(mode, "lattice", 1) or is_a(mode, "po", 1):
            named = mode.args[0].args[0] if is_a(mode.args[0], "/", 2) else mode.args[0]
            name, _ = indicator(named) or ("", 0)
            yield make(name, *[_ANY] * (3 if mode.name == "lattice" else 2))


def _of_the_engine(goal: Term) -> Term:
    match goal:
        case Compound("ask" | "why", (_, inner, *_)) | Compound("why", (inner,)):
            return inner
        case Compound("add" | "retract" as name, (_, clause)):
            return make("assertz" if name == "add" else name, clause)
    return _ANY


def _of_a_built_in(
    found: Footprint, goal: Term, called: Indicator, libraries: Iterable[str]
) -> Iterator[Term]:
    """Goals that depend on as much as it does."""
    name, args = called.name, arguments(goal)
    found.changes_clauses |= name in _ADDING or name in _REMOVING or name in _MEMORY
    evaluated = subterms(goal) if name == "is" or goals.is_comparison(goal) else [goal]
    names = (each.name for each in filter(None, map(indicator, evaluated)))
    found.is_passing |= any(each in _PASSING or each.startswith("random") for each in names)
    if name in _ADDING:
        yield _ANY if isinstance(args[0], Var) else Clause.of(args[0]).body
    elif name in _REMOVING or name == "clause":
        yield Clause.of(args[0]).head
    elif name in _MEMORY:
        yield make(_MEMORY[name].name, _ANY, _ANY)
    elif name in _OPAQUE:
        yield _ANY
    elif name == "ports":
        yield from args
    elif name == ">>":
        yield from (_extended(args[1], count) for count in range(called.arity - 1))
    elif name == "phrase":
        yield from _nonterminals(args[0])
    else:
        places = goals.goal_arguments(called, libraries)
        yield from (_extended(args[place], count) for place, count in places.items())


def _extended(closure: Term, count: int) -> Term:
    if is_a(closure, ":", 2):
        return _extended(closure.args[1], count)
    called = indicator(closure)
    return make(called.name, *arguments(closure), *[_ANY] * count) if called else closure


def _nonterminals(body: Term) -> Iterator[Term]:
    pending = [body]
    while pending:
        if indicator(part := pending.pop()) in _GRAMMAR_CONTROL:
            pending += arguments(part)
        else:
            yield part.args[0] if is_a(part, "{}", 1) else _extended(part, 2)
