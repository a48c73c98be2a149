"""A feature's domain, and its division into the cells that a set of tests can tell apart."""

from __future__ import annotations

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum
from fractions import Fraction
from functools import cached_property
from itertools import pairwise

import numpy as np

from kbengine.geometry.condition import Box, Condition, nodes
from kbengine.geometry.side import (
    BOTTOM,
    MISSING,
    NOTHING,
    PRESENT,
    TOP,
    Cut,
    Edge,
    Side,
    first_after,
    last_before,
)
from kbengine.geometry.values import Column, Floats, Integers, Value, by_spelling
from kbengine.geometry.volume import Volume


class Kind(Enum):
    REAL = "real"
    INTEGER = "integer"
    CATEGORY = "one_of"


@dataclass(frozen=True)
class Axis:
    """The values that a feature can take. An integer axis takes the whole ones among them."""

    name: str
    kind: Kind
    values: Side

    @property
    def bounded(self) -> bool:
        """Whether it has a size, so that volumes have a meaning."""
        endless = self.values.other_texts or not {BOTTOM, TOP}.isdisjoint(self.values.cuts)
        return bool(self.values) and not endless

    def admits(self, value: Value | None) -> bool:
        is_whole = not isinstance(value, float) or value.is_integer()
        return value in self.values and (is_whole or self.kind is not Kind.INTEGER)


class Ruler:
    """An axis cut into cells, none of them empty. A set of cells is a bit mask.

    Number cells come first, in ascending order; then one for each named text, one for all other
    texts and one for the missing value, where the axis has them.
    """

    def __init__(self, axis: Axis, sides: Iterable[Side], missing: bool) -> None:
        self.axis, self.is_numeric = axis, axis.kind is not Kind.CATEGORY
        cuts, texts = set(axis.values.cuts), set(axis.values.texts)
        for side in sides:
            cuts.update(side.cuts)
            texts.update(side.texts)
        self._spans = [span for span in pairwise(sorted(cuts)) if self._is_inhabited(*span)]
        self._starts = [start for start, _ in self._spans]
        self.cells = [Side(span) for span in self._spans]
        self.cells += [Side.of([text]) for text in sorted(texts) if text in axis.values]
        if axis.values.other_texts:
            self.cells.append(Side(texts=frozenset(texts), other_texts=True))
        self.present = (1 << len(self.cells)) - 1
        if missing:
            self.cells.append(MISSING)
        self.full = (1 << len(self.cells)) - 1
        self._counted = axis.kind is not Kind.REAL or axis.values.points() is not None
        self._shares: dict[int, Volume] = {}
        self._cell_of: dict[Value | None, int] = {}

    def extent(self, mask: int) -> tuple[float, float]:
        """The least and the greatest number in the cells, which must hold one."""
        stretches = self._stretches(mask)
        return self._limits(stretches[0][0], stretches[-1][1])

    def _is_inhabited(self, start: Cut, end: Cut) -> bool:
        low, high = self._limits(start, end)
        return low <= high and first_after(start) in self.axis.values

    def _limits(self, start: Cut, end: Cut) -> tuple[float, float]:
        """The smallest and largest value of the axis's kind between two cuts."""
        low, high = first_after(start), last_before(end)
        if self.axis.kind is Kind.INTEGER and low <= high:
            return float(math.ceil(low)), float(math.floor(high))
        return low, high

    def mask(self, side: Side) -> int:
        """The cells in a side, which must be made of whole cells."""
        bits = 0
        for start, end in side.intervals():
            bits |= (1 << bisect_left(self._starts, end)) - (1 << bisect_left(self._starts, start))
        for position in range(len(self._spans), len(self.cells)):
            cell = self.cells[position]
            if cell.missing:
                bits |= side.missing << position
            elif cell.other_texts:
                bits |= side.other_texts << position
            else:
                bits |= (next(iter(cell.texts)) in side) << position
        return bits

    def cell_of(self, value: Value | None) -> int:
        """The mask of the cell that holds a value; 0 if none does."""
        likely: Sequence[int] = range(len(self._spans), len(self.cells))
        if isinstance(value, float):
            end = bisect_right(self._starts, (value, Edge.BEFORE))
            likely = range(end)[-1:]
        return next((1 << cell for cell in likely if value in self.cells[cell]), 0)

    @property
    def ordered(self) -> int:
        """How many of the cells, from the first, are stretches of a number line."""
        return len(self._spans) if self.is_numeric else 0

    def cells_of(self, column: Column) -> Integers:
        """Each value's cell, by position. A value that has none gets a neighbour."""
        starts = [first_after(start) for start in self._starts[1:]]
        found = np.searchsorted(starts, column.numbers, "right")
        for cell in range(len(self._spans), len(self.cells)):
            found[self.cells[cell].holds(column)] = cell
        return found

    def side(self, mask: int) -> Side:
        """A plain side with just these cells. It runs on where the axis has no values."""
        present = mask & self.present
        if present and present == self.present:
            side = PRESENT
        elif not self.is_numeric:
            side = self._categories(present)
        else:
            cuts = [cut for run in self._runs(mask) for cut in self._open_ended(*run)]
            side = Side(tuple(cuts))
        return side | MISSING if mask > self.present else side

    def _categories(self, mask: int) -> Side:
        """A list of the values or, among endlessly many, of those that are left out."""
        side = NOTHING
        for position in positions(mask):
            side |= self.cells[position]
        left_out = (self.axis.values - side).points()
        return (
            side if side.points() is not None or left_out is None else PRESENT - Side.of(left_out)
        )

    def _open_ended(self, first: int, last: int) -> tuple[Cut, Cut]:
        start = self._spans[first][0] if first else BOTTOM
        return start, self._spans[last][1] if last + 1 < len(self._spans) else TOP

    def _runs(self, mask: int) -> Iterator[tuple[int, int]]:
        """The first and last cell of each stretch of number cells."""
        mask &= (1 << len(self._spans)) - 1
        edges = positions(mask ^ (mask << 1))
        return ((first, next(edges) - 1) for first in edges)

    def _stretches(self, mask: int) -> list[tuple[Cut, Cut]]:
        return [(self._spans[first][0], self._spans[last][1]) for first, last in self._runs(mask)]

    def share(self, mask: int) -> Volume:
        """The cells' share of a bounded axis."""
        if mask not in self._shares:
            size = self._size(mask)
            if size or self._counted:
                self._shares[mask] = Volume.share(size, self._size(self.present))
            else:
                self._shares[mask] = Volume.share((mask & self.present).bit_count(), 1, flatness=1)
        return self._shares[mask]

    def _size(self, mask: int) -> float:
        """A count of values or, on a real axis, a length (halved, so that it cannot overflow)."""
        stretches = self._stretches(mask)
        if self.axis.kind is Kind.INTEGER:
            return sum(high - low + 1 for low, high in (self._limits(*s) for s in stretches))
        if self._counted:
            return (mask & self.present).bit_count()
        return math.fsum(end[0] / 2 - start[0] / 2 for start, end in stretches)

    @cached_property
    def limits(self) -> Floats:
        """Where each cell of a bounded axis starts and ends, in the units of its size."""
        if not self._counted:
            return np.array([[start[0] / 2, end[0] / 2] for start, end in self._spans]).T
        sizes = np.array([self._size(1 << cell) for cell in positions(self.present)], dtype=float)
        return np.array([np.cumsum(sizes) - sizes, np.cumsum(sizes)])

    def sample(self, mask: int, count: int, random: np.random.Generator) -> Column:
        """Values drawn from the cells: uniformly, if the axis is bounded."""
        if not self.is_numeric:
            values = [self.example(1 << cell) for cell in positions(mask & self.present)]
            return Column.from_codes(random.integers(len(values), size=count), values, by_spelling)
        runs = list(self._runs(mask))
        if not self.axis.bounded:
            runs = [(cell, cell) for cell in positions(mask & self.present)]
        sizes = [
            self._size((2 << last) - (1 << first)) if self.axis.bounded else 1
            for first, last in runs
        ]
        chances = np.array(sizes) / sum(sizes) if any(sizes) else None
        drawn = random.choice(len(runs), count, p=chances) if len(runs) > 1 else 0
        along = random.random(count)
        low, high = np.array([self._finite_limits(*run) for run in runs])[drawn].T
        if self.axis.kind is Kind.INTEGER:
            return Column(np.minimum(low + np.floor(along * (high - low + 1)), high))
        return Column(np.clip(low * (1 - along) + high * along, low, high))

    def _finite_limits(self, first: int, last: int) -> tuple[float, float]:
        """An endless stretch is cut off at a distance that suits the size of its one end."""
        start, end = self._spans[first][0], self._spans[last][1]
        low, high = self._limits(start, end)
        anchor = 0.0 if (start, end) == (BOTTOM, TOP) else high if start == BOTTOM else low
        reach = 100 + min(abs(anchor), 1e300)
        return anchor - reach if start == BOTTOM else low, anchor + reach if end == TOP else high

    def nearest(self, mask: int, value: Value | None) -> Value | None:
        """The value if it is in the cells; else the closest to a number, or an example."""
        if value not in self._cell_of:
            self._cell_of[value] = self.cell_of(value)
        if mask & self._cell_of[value]:
            return value
        if not (self.is_numeric and isinstance(value, float) and mask & self.present):
            return self.example(mask)
        stretches = (self._limits(*each) for each in self._stretches(mask))
        ends = [min(max(value, low), high) for low, high in stretches]
        return min(ends, key=lambda end: abs(end - value))

    def example(self, mask: int) -> Value | None:
        """A value in the cells: a round one, and the missing value only if there is no other."""
        if self.is_numeric and (stretches := self._stretches(mask)):
            return _round_number(*self._limits(*stretches[0]))
        cells = [self.cells[position] for position in positions(mask)]
        cell = next((cell for cell in cells if cell.points()), cells[-1])
        if cell.missing and len(cells) > 1:
            cell = cells[-2]
        if cell.other_texts:
            return next(t for n in range(len(cell.texts) + 1) if (t := "other" + "_" * n) in cell)
        if cell.cuts:
            return _round_number(*self._limits(*cell.cuts))
        return next(iter(cell.texts), None)


def rulers_for(
    axes: Sequence[Axis], conditions: Iterable[Condition], *, missing: bool = False
) -> list[Ruler]:
    """The axes, cut finely enough to hold the conditions exactly."""
    sides: list[set[Side]] = [set() for _ in axes]
    for node in nodes(conditions):
        if isinstance(node, Box):
            for feature, side in node.sides.items():
                sides[feature].add(side)
    return [Ruler(*pair, missing) for pair in zip(axes, sides, strict=True)]


def positions(mask: int) -> Iterator[int]:
    """Of the bits that are set."""
    while mask:
        lowest = mask & -mask
        yield lowest.bit_length() - 1
        mask ^= lowest


def _round_number(low: float, high: float) -> float:
    """A number with few digits from low to high, near the middle or near the one finite end."""
    endless_low, endless_high = low == first_after(BOTTOM), high == last_before(TOP)
    if endless_low or endless_high:
        middle = 0.0 if endless_low and endless_high else high - 0.5 if endless_low else low + 0.5
    else:
        middle = float((Fraction(low) + Fraction(high)) / 2)
    rounded = (round(middle, digits) + 0.0 for digits in range(18))
    return next((number for number in rounded if low <= number <= high), middle)
