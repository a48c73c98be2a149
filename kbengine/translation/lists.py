"""Lists whose items are there only under conditions, as ``findall/3`` and ``include/3`` make them.

Such a list can be counted and added up. Goals that take closures are spelt out as plain ones.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import reduce
from typing import TypeAlias

from kbengine.geometry.condition import ALWAYS, NEVER, Condition
from kbengine.program import goals
from kbengine.syntax.terms import Compound, Term, Var, arguments, indicator, is_a, make
from kbengine.translation import arithmetic
from kbengine.translation.arithmetic import SOME, NotBoxes
from kbengine.translation.points import Points

Items: TypeAlias = Sequence[tuple[Condition, Term]]


class Lists:
    """``SOME(N, Items)`` holds each of the items under its condition in the Nth row of guards."""

    def __init__(self, points: Points) -> None:
        self._points, self._guards = points, list[list[Condition]]()

    def of(self, items: Items) -> Term:
        items = [item for item in items if item[0] is not NEVER]
        terms = tuple(term for _, term in items)
        if all(guard is ALWAYS for guard, _ in items):
            return terms
        self._guards.append([guard for guard, _ in items])
        return Compound(SOME, (len(self._guards) - 1, terms))

    def items(self, term: Term) -> Items:
        match term:
            case tuple():
                return [(ALWAYS, item) for item in term]
            case Compound(name, (int(row), tuple(terms))) if name == SOME:
                return list(zip(self._guards[row], terms, strict=True))
        raise NotBoxes("iterates over something that is not a proper list")

    def total(self, items: Items) -> Term:
        """The expression that adds them up, in order."""
        terms = []
        for guard, item in items:
            if guard is not ALWAYS:
                item = self._points.chosen([(guard, item), (~guard, 0)], ALWAYS) or ()
            if not (isinstance(item, int | float) or arithmetic.is_unknown(item)):
                raise NotBoxes("adds up a list whose items are not the points of a score")
            terms.append(item)
        return reduce(lambda total, term: make("+", total, term), terms) if terms else 0


def called(closure: Term, extra: Sequence[Term], renamed: Callable[[Term], Term]) -> Term:
    """The goal that ``call/N`` runs. A lambda is copied first, as ``library(yall)`` does."""
    if is_a(closure, ">>", 2) and isinstance(closure.args[0], tuple):
        parameters, body = arguments(renamed(closure))
        if len(arguments(parameters)) == len(extra):
            passed = (make("=", *pair) for pair in zip(arguments(parameters), extra, strict=True))
            return goals.conjunction([*passed, make("call", body)])
    elif (name := indicator(closure)) and not name.name.startswith(goals.RESERVED):
        return make(name.name, *arguments(closure), *extra)
    raise NotBoxes("calls a goal that is built at run time")


def unrolled(goal: Compound, fresh: Callable[[], Var]) -> Term:
    """``maplist/N`` or ``foldl/N`` on lists of a known length, as a call for each place in them."""
    closure, *lists = goal.args
    lists, ends = (lists[:-2], lists[-2:]) if goal.name == "foldl" else (lists, [])
    lengths = [len(each) for each in lists if isinstance(each, tuple)]
    if not lengths:
        raise NotBoxes(f"calls {indicator(goal)} on something that is not a proper list")
    rows = [[fresh() for _ in lists] for _ in range(lengths[0])]
    steps = [make("=", each, tuple(row[n] for row in rows)) for n, each in enumerate(lists)]
    totals = [*ends[:1], *(fresh() for _ in rows if ends)]
    steps += (make("call", closure, *row, *totals[n : n + 2]) for n, row in enumerate(rows))
    return goals.conjunction([*steps, *(make("=", totals[-1], end) for end in ends[1:])])
