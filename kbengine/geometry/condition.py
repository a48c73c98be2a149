"""Conditions: boxes joined by and, or and not.

A condition shares its parts and is never multiplied out, so its size stays that of the clauses
it came from. Features are known by number. Build conditions with ``&``, ``|`` and ``~``.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import reduce

from kbengine.geometry.side import ANYTHING, Side


class Condition:
    __slots__ = ()

    sides: Mapping[int, Side]
    """A box that holds the whole condition. A feature that it leaves out is free."""

    @property
    def parts(self) -> tuple[Condition, ...]:
        return ()

    def __and__(self, other: Condition) -> Condition:
        if self is NEVER or other is ALWAYS or other is self:
            return self
        if other is NEVER or self is ALWAYS:
            return other
        sides = dict(self.sides)
        for feature, side in other.sides.items():
            common = sides[feature] = sides[feature] & side if feature in sides else side
            if not common:
                return NEVER
        if isinstance(self, Box) and isinstance(other, Box):
            return Box(sides)
        return Both(sides, self, other)

    def __or__(self, other: Condition) -> Condition:
        if self is ALWAYS or other is NEVER or other is self:
            return self
        if other is ALWAYS or self is NEVER:
            return other
        sides = {f: side | other.sides[f] for f, side in self.sides.items() if f in other.sides}
        if _is_one_test(self) and _is_one_test(other) and sides:
            return box(sides)
        return Either(sides, self, other)

    def __invert__(self) -> Condition:
        if self is ALWAYS or self is NEVER:
            return NEVER if self is ALWAYS else ALWAYS
        if isinstance(self, Not):
            return self.negated
        if _is_one_test(self):
            return box({feature: ~side for feature, side in self.sides.items()})
        return Not({}, self)


@dataclass(frozen=True, slots=True, eq=False)
class Box(Condition):
    sides: Mapping[int, Side]


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class _Pair(Condition):
    sides: Mapping[int, Side]
    first: Condition
    second: Condition

    @property
    def parts(self) -> tuple[Condition, ...]:
        return self.first, self.second


class Both(_Pair):
    __slots__ = ()


class Either(_Pair):
    __slots__ = ()


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Not(Condition):
    sides: Mapping[int, Side]
    negated: Condition

    @property
    def parts(self) -> tuple[Condition, ...]:
        return (self.negated,)


ALWAYS: Condition = Box({})
NEVER: Condition = Not({}, ALWAYS)


def _is_one_test(condition: Condition) -> bool:
    return isinstance(condition, Box) and len(condition.sides) == 1


def box(sides: Mapping[int, Side]) -> Condition:
    if not all(sides.values()):
        return NEVER
    bounded = {feature: side for feature, side in sides.items() if side != ANYTHING}
    return Box(bounded) if bounded else ALWAYS


def all_of(conditions: Iterable[Condition]) -> Condition:
    return reduce(Condition.__and__, conditions, ALWAYS)


def any_of(conditions: Iterable[Condition]) -> Condition:
    return reduce(Condition.__or__, conditions, NEVER)


def hull(condition: Condition) -> Condition:
    """A box that holds the condition."""
    return NEVER if condition is NEVER else box(condition.sides)


def walk(condition: Condition, seen: set[Condition]) -> Iterator[Condition]:
    """The condition and its parts, each after its own parts, less those in the growing ``seen``."""
    pending = [condition]
    while pending:
        node = pending[-1]
        if unseen := [part for part in node.parts if part not in seen]:
            pending += unseen
        elif pending.pop() not in seen:
            seen.add(node)
            yield node


def nodes(conditions: Iterable[Condition]) -> Iterator[Condition]:
    """Every distinct part of the conditions, each after its own parts."""
    seen: set[Condition] = set()
    for condition in conditions:
        yield from walk(condition, seen)


def renumbered(conditions: list[Condition], number: Mapping[int, int]) -> list[Condition]:
    """The same conditions with feature ``f`` called ``number[f]``."""
    copy = {ALWAYS: ALWAYS, NEVER: NEVER}
    for node in nodes(conditions):
        if node not in copy:
            sides = {number[f]: side for f, side in node.sides.items()}
            copy[node] = type(node)(sides, *(copy[part] for part in node.parts))  # type: ignore[call-arg]
    return [copy[condition] for condition in conditions]
