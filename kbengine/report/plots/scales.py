"""Lays one feature along a side of a picture, in strips that the rules treat alike."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from kbengine.geometry.axis import Kind, Ruler
from kbengine.geometry.side import BOTTOM, TOP
from kbengine.geometry.values import Column, Floats, plain
from kbengine.report.plots.canvas import LONG_NAME, is_narrow, literal, shortened, wrapped

if TYPE_CHECKING:
    from matplotlib.axis import Axis

_MARGIN = 0.05
_FLAT_WIDTH = 0.016
_MOST_TICKS = 25
_LEVEL_LETTERS = 44


class Scale(ABC):
    edges: Floats
    values: Column
    """For each strip between two edges, a value that stands for it."""

    @abstractmethod
    def positions(self, column: Column) -> Floats:
        """NaN for a value that has no place."""

    @abstractmethod
    def mark(self, axis: Axis) -> None:
        """Sets the name and the ticks."""


class BlankScale(Scale):
    """The other side of a picture of one feature."""

    def __init__(self) -> None:
        self.edges, self.values = np.array([-1.0, 1.0]), Column.absent(1)

    def positions(self, column: Column) -> Floats:
        return np.zeros(len(column))

    def mark(self, axis: Axis) -> None:
        axis.set_ticks([])


class CategoryScale(Scale):
    def __init__(self, ruler: Ruler) -> None:
        self._name = ruler.axis.name
        values = [value for cell in ruler.cells for value in cell.points() or ()]
        self._labels = [shortened(plain(value), LONG_NAME) for value in values]
        if others := [n for n, cell in enumerate(ruler.cells) if cell.points() is None]:
            other = ruler.example(1 << others[-1])
            assert other is not None
            values.append(other)
            self._labels.append("(any other)")
        self._places = {value: float(place) for place, value in enumerate(values)}
        self.edges, self.values = np.arange(-0.5, len(values), dtype=float), Column.of(values)

    def positions(self, column: Column) -> Floats:
        codes, values = column.factorize()
        return np.array([self._places.get(value, np.nan) for value in values] + [np.nan])[codes]

    def mark(self, axis: Axis) -> None:
        """A few long names are wrapped, and many are shortened. Along the bottom they may turn."""
        _name(axis, self._name)
        is_lower, has_width = axis is axis.axes.xaxis, not is_narrow(axis.axes)
        step = math.ceil(len(self._labels) / (_MOST_TICKS if has_width else _MOST_TICKS // 2))
        names = self._labels[::step]
        lines = min((16 if has_width or not is_lower else 8) // len(names), 4)
        shown = [_tick(name, 22 if has_width or is_lower else 16, lines) for name in names]
        axis.set_ticks(range(0, len(self._labels), step), shown, fontsize=9)
        longest = max(len(line) for each in shown for line in each.split("\n"))
        if is_lower and len(shown) * longest > (_LEVEL_LETTERS if has_width else 20):
            for text in axis.get_ticklabels():
                text.set(rotation=90, rotation_mode="anchor", ha="right", va="center")


class NumberScale(Scale):
    """``resolution`` is about how many strips to make where rules vary within the ruler's cells."""

    def __init__(self, ruler: Ruler, resolution: int, seen: Floats) -> None:
        self._name, self._is_whole = ruler.axis.name, ruler.axis.kind is Kind.INTEGER
        low, high = _window(ruler, seen)
        extent = (high - low) or 1.0
        strips: list[tuple[float, float, float]] = []
        for number, cell in enumerate(ruler.cells):
            [(start, end)] = cell.intervals()
            first = low if start == BOTTOM else start[0]
            last = high if end == TOP else end[0]
            if self._is_whole:
                first = math.ceil(first) + (math.ceil(first) not in cell) - 0.5
                last = math.floor(last) - (math.floor(last) not in cell) + 0.5
            count = math.ceil(resolution * (last - first) / extent)
            if count <= 1:
                example = ruler.example(1 << number)
                assert isinstance(example, float)
                strips.append((first, last, example))
                continue
            cuts = np.linspace(first, last, count + 1)
            if self._is_whole:
                cuts = np.unique(np.round(cuts + 0.5) - 0.5)
            strips += [(a, b, self._middle(a, b)) for a, b in pairwise(cuts.tolist())]
        self.values = Column(np.array([value for _, _, value in strips]))
        edges = np.array([strips[0][0], *(end for _, end, _ in strips)])
        margin = 0.0 if self._is_whole and extent < 10 else _MARGIN * extent
        self.edges = _widened(edges, _FLAT_WIDTH * extent, margin)

    def _middle(self, start: float, end: float) -> float:
        middle = start / 2 + end / 2
        return float(math.floor(middle)) if self._is_whole else middle

    def positions(self, column: Column) -> Floats:
        return column.numbers

    def mark(self, axis: Axis) -> None:
        from matplotlib.ticker import MaxNLocator

        _name(axis, self._name)
        is_large = 1e4 <= np.abs(self.edges).max() < 1e15
        most = (2 if is_narrow(axis.axes) else 4) if is_large and axis is axis.axes.xaxis else None
        locator = MaxNLocator(
            most or "auto",
            steps=[1, 2, 5, 10],
            integer=self._is_whole,
            min_n_ticks=2 if most else 1,
        )
        axis.set_major_locator(locator)
        if is_large:
            axis.set_major_formatter("{x:,.15g}")


def _name(axis: Axis, name: str) -> None:
    axis.set_label_text(
        literal(wrapped(shortened(name, LONG_NAME), 24 if is_narrow(axis.axes) else 48))
    )


def _tick(name: str, width: int, lines: int) -> str:
    """Within so many lines, by the loss of its middle if need be."""
    texts = (wrapped(shortened(name, most), width) for most in range(LONG_NAME, width, -2))
    return literal(next((t for t in texts if t.count("\n") < lines), shortened(name, width)))


def _window(ruler: Ruler, seen: Floats) -> tuple[float, float]:
    """The domain or, on an endless side, a little more than the thresholds and the values seen."""
    cuts = [cut for cell in ruler.cells for cut in cell.cuts]
    known = [cut[0] for cut in cuts if cut not in (BOTTOM, TOP)] + seen[~np.isnan(seen)].tolist()
    low, high = min(known, default=0.0), max(known, default=0.0)
    reach = (high - low) / 3 or abs(high) / 2 or 10.0
    if ruler.axis.kind is Kind.INTEGER:
        reach = math.ceil(reach)
    return low - reach * (cuts[0] == BOTTOM), high + reach * (cuts[-1] == TOP)


def _widened(edges: Floats, width: float, margin: float) -> Floats:
    """Gives each flat strip a width, at its neighbours' cost, and the outer strips a margin."""
    room = np.minimum(np.diff(edges) / 3, width / 2)
    widened = edges.copy()
    for flat in np.flatnonzero(room == 0):
        widened[flat] -= room[flat - 1] if flat else 0
        widened[flat + 1] += room[flat + 1] if flat + 1 < len(room) else 0
    widened[[0, -1]] += -margin, margin
    return widened
