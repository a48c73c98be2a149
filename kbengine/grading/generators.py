"""The inputs of ``for_all/2``: drawing them at random, and making them smaller."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from random import Random
from typing import Protocol

from kbengine.errors import Location, RulesError
from kbengine.syntax.terms import Compound, Term, arguments, indicator, subterms, with_arguments
from kbengine.syntax.writer import write_term

_NAMES = {("between", 2), ("one_of", 1), ("list", 1), ("list", 3)}
_USUAL_LENGTH, _LONGEST = 8, 1000
_KINDS = (
    "Write between(Low, High), one_of(Items), list(Generator), list(Generator, Shortest, Longest) "
    f"of at most {_LONGEST:,}, or a term with these in it."
)


class Generator(Protocol):
    def draw(self, random: Random, scale: float) -> Term:
        """Lists are longer as the scale goes from 0 to 1."""

    def smaller(self, value: Term) -> Iterator[Term]:
        """Other values that it could have drawn, the boldest step first."""


def generator(written: Term, location: Location) -> Generator:
    match written:
        case Compound("between", (int(low), int(high))) if low <= high:
            return _Between(low, high)
        case Compound("one_of", (tuple(items),)) if items:
            return _OneOf(items)
        case Compound("list", (item,)):
            return _List(generator(item, location), 0, _USUAL_LENGTH)
        case Compound("list", (item, int(low), int(high))) if 0 <= low <= high <= _LONGEST:
            return _List(generator(item, location), low, high)
    if indicator(written) in _NAMES or not _generates(written):
        raise RulesError(f"{write_term(written)} is no generator. {_KINDS}", location)
    parts = (generator(a, location) if _generates(a) else _OneOf((a,)) for a in arguments(written))
    return _Structure(written, tuple(parts))


def _generates(term: Term) -> bool:
    return any(indicator(part) in _NAMES for part in subterms(term))


@dataclass(frozen=True)
class _Between:
    low: int
    high: int

    def draw(self, random: Random, scale: float) -> Term:
        """The ends come more often than chance would have them."""
        inner = random.randint(self.low, self.high)
        return random.choices([self.low, self.high, inner], [1, 1, 18])[0]

    def smaller(self, value: Term) -> Iterator[Term]:
        assert isinstance(value, int)
        step = value - min(max(0, self.low), self.high)
        while step:
            yield value - step
            step = step // 2 if step > 0 else -(-step // 2)


@dataclass(frozen=True)
class _OneOf:
    items: Sequence[Term]

    def draw(self, random: Random, scale: float) -> Term:
        return random.choice(self.items)

    def smaller(self, value: Term) -> Iterator[Term]:
        return iter(self.items[: self.items.index(value)])


@dataclass(frozen=True)
class _List:
    item: Generator
    shortest: int
    longest: int

    def draw(self, random: Random, scale: float) -> Term:
        most = self.shortest + round(scale * (self.longest - self.shortest))
        length = random.randint(self.shortest, most)
        return tuple(self.item.draw(random, scale) for _ in range(length))

    def smaller(self, value: Term) -> Iterator[Term]:
        items = arguments(value)
        cut = len(items) - self.shortest
        while cut:
            starts = range(0, len(items) - cut + 1, cut)
            yield from (items[:start] + items[start + cut :] for start in starts)
            cut //= 2
        for each in dict.fromkeys(item for item in items if items.count(item) > 1):
            for less in self.item.smaller(each):  # a fault may need these to stay equal
                yield tuple(less if item == each else item for item in items)
        yield from _one_smaller([self.item] * len(items), items)


@dataclass(frozen=True)
class _Structure:
    shape: Term
    parts: Sequence[Generator]

    def draw(self, random: Random, scale: float) -> Term:
        return with_arguments(self.shape, [part.draw(random, scale) for part in self.parts])

    def smaller(self, value: Term) -> Iterator[Term]:
        return (with_arguments(value, less) for less in _one_smaller(self.parts, arguments(value)))


def _one_smaller(parts: Sequence[Generator], values: Sequence[Term]) -> Iterator[tuple[Term, ...]]:
    for place, part in enumerate(parts):
        for less in part.smaller(values[place]):
            yield (*values[:place], less, *values[place + 1 :])
