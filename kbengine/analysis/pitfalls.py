"""Keeps a theory's errors in the rules that are written from it.

Conditions forget a goal that decides nothing, though Prolog runs it, and it may raise.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple, assert_never

from kbengine.errors import Location, RulesError
from kbengine.geometry.condition import (
    LOGARITHMS,
    NEVER,
    Apply,
    Both,
    Box,
    Compare,
    Condition,
    Either,
    Not,
    Quantity,
    all_of,
    any_of,
    box,
    chained,
    compared,
    nodes,
    pitfalls,
    undefined,
)
from kbengine.reasoning.reasoner import Reasoner
from kbengine.reasoning.sets import where
from kbengine.translation.decisions import DecisionList, Error
from kbengine.translation.flat import FlatRule
from kbengine.translation.outcomes import Formula, quantity_of


class _Raises(NamedTuple):
    """Where a goal raises."""

    first: Condition
    """Before its first solution."""
    ever: Condition
    """If it is backtracked into until it fails."""


def raised_when_written(decisions: DecisionList) -> Condition:
    """Where the cases raise, once each is written as a clause. Goals run from the left."""
    if not any(pitfalls(*decisions.quantities())):
        return NEVER
    raises: dict[Condition, _Raises] = {}
    for node in nodes(
        c for case in decisions.cases for c in (case.condition, *_arms(decisions, case.rule))
    ):
        match node:
            case Box() | Not() | Compare():
                own = undefined(node.left, node.right) if isinstance(node, Compare) else NEVER
                own = any_of(raises[part].first for part in node.parts) | own
                raises[node] = _Raises(own, own)
            case Both():
                one, other = raises[node.first], raises[node.second]
                first = one.first | node.first & (other.first | ~node.second & one.ever)
                raises[node] = _Raises(first, one.ever | node.first & other.ever)
            case Either():
                one, other = raises[node.first], raises[node.second]
                raises[node] = _Raises(one.first | ~node.first & other.first, one.ever | other.ever)
            case _:
                assert_never(node)
    found = NEVER
    for condition, rule, _ in reversed(decisions.cases):
        answering = any_of(raises[arm].first for arm in _arms(decisions, rule))
        answering |= undefined(quantity_of(decisions.outcomes[rule]) or 0)
        found = raises[condition].first | condition & answering | ~condition & found
    return found


def _arms(decisions: DecisionList, rule: int) -> list[Condition]:
    return outcome.conditions() if isinstance(outcome := decisions.outcomes[rule], Formula) else []


def are_alike(reasoner: Reasoner, one: Condition, other: Condition) -> bool:
    return one is other or bool(reasoner.is_empty(where(one & ~other | other & ~one)))


def with_errors(
    reasoner: Reasoner, theories: Sequence[DecisionList], rules: Sequence[FlatRule], place: Location
) -> list[FlatRule]:
    """The rules, made to raise just where a theory does. Arithmetic that they lack comes first."""

    def raised(rules: Sequence[FlatRule]) -> Condition:
        return raised_when_written(DecisionList.of([(r.condition, r.outcome) for r in rules]))

    reasoner.renew()
    errors, kept = [error for each in theories for error in each.errors], raised(rules)
    lost = (e for e in errors if not reasoner.implies(where(e.condition), where(kept)))
    found = [*map(_rule_for, lost), *rules]
    if not are_alike(reasoner, raised(found), any_of(each.raising for each in theories)):
        raise RulesError(
            "the arithmetic may be undefined, and the new rules might not raise the same errors. "
            "Guard each division, root and logarithm, or declare a domain that rules this out.",
            place,
        )
    return found


def _rule_for(error: Error) -> FlatRule:
    """One that does the arithmetic just where it has no result."""
    test = compared(">", error.quantity, 0)
    before = (
        box({f: side for f, side in each.sides.items() if side != test.sides.get(f)})
        if isinstance(each, Box)
        else each
        for each in chained(error.condition, Both)
    )
    return FlatRule(all_of(before) & test, None)


def underflowing(quantities: Sequence[Quantity]) -> Condition:
    """Where a divisor is zero only because it is too small for a float, as with 1e-200 squared."""
    divisors = (part for relation, part in pitfalls(*quantities) if relation == "=:=")
    products = (each for each in divisors if _factors(each) != [each])
    return any_of(
        compared("=:=", each, 0) & ~any_of(compared("=:=", factor, 0) for factor in _factors(each))
        for each in products
    )


def _factors(quantity: Quantity) -> list[Quantity]:
    """In exact arithmetic it is zero just if one of these is."""
    if not isinstance(quantity, Apply) or quantity.function in ("+", "min", "max", *LOGARITHMS):
        return [quantity]
    if quantity.function == "exp":
        return []
    operands = quantity.operands if quantity.function == "*" else quantity.operands[:1]
    return [factor for operand in operands for factor in _factors(operand)]
