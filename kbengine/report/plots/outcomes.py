"""Gives outcomes their colours and hatches: one for each class, or for each band of a quantity."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from itertools import pairwise

import numpy as np

from kbengine.data.labels import is_regression
from kbengine.geometry.values import Column, Integers, Value, plain
from kbengine.report.plots import canvas
from kbengine.study.study import Study
from kbengine.translation.outcomes import Equality

_CLASS_HATCHES = ("//", "\\\\", "||", "--", "xx", "++", "oo", "**")
_BAND_HATCHES = ("-", "/", "//", "///", "xx", "xxx", "xxxx", "xxxxx")


class ColourKey(ABC):
    names: Sequence[str]
    colours: Sequence[str]
    hatches: Sequence[str]
    strength: float
    """Of the colours, where they fill a region."""
    disagreement: str
    equality: Equality

    @abstractmethod
    def numbers(self, column: Column) -> Integers:
        """Each value's position in ``names``; -1 for a missing one."""


class ClassKey(ColourKey):
    """Classes beyond the palette share its last colour."""

    colours, hatches, strength = canvas.PALETTE, _CLASS_HATCHES, 0.35
    disagreement = "they disagree"

    def __init__(self, sources: Sequence[Sequence[Value]], equality: Equality) -> None:
        names: dict[Hashable, str] = {}
        for values in sources:
            for value in sorted(values, key=lambda value: (isinstance(value, str), value)):
                names.setdefault(
                    equality.key(value), canvas.shortened(plain(value), canvas.LONG_NAME)
                )
        self.equality, self._numbers = equality, {key: n for n, key in enumerate(names)}
        self.names = list(names.values())
        if len(names) > (most := len(self.colours)):
            self.names = [*self.names[: most - 1], f"{len(names) - most + 1} other outcomes"]

    def numbers(self, column: Column) -> Integers:
        positions, keys = self.equality.classes(column)
        last = len(self.names) - 1
        return np.array([*(min(self._numbers.get(key, last), last) for key in keys), -1])[positions]


class BandKey(ColourKey):
    """Quantities are hardly ever equal, so without a tolerance they may be half a band apart."""

    hatches, strength = _BAND_HATCHES, 0.45

    def __init__(self, columns: Sequence[Column], tolerance: float | None) -> None:
        from matplotlib import colormaps
        from matplotlib.colors import to_hex
        from matplotlib.ticker import MaxNLocator

        numbers = np.concatenate([column.numbers for column in columns])
        numbers = numbers[np.isfinite(numbers)]
        low, high = (numbers.min(), numbers.max()) if len(numbers) else (0.0, 1.0)
        locator = MaxNLocator(6, steps=[1, 2, 2.5, 5, 10])
        self._edges = np.asarray(locator.tick_values(low, high if high > low else low + 1))
        self.names = [f"{start:,.12g} to {end:,.12g}" for start, end in pairwise(self._edges)]
        shades = np.linspace(1, 0, len(self.names)).tolist()
        self.colours = [to_hex(colormaps["viridis"](shade)) for shade in shades]
        tolerance = (self._edges[1] - self._edges[0]) / 2 if tolerance is None else tolerance
        self.equality = Equality(tolerance)
        self.disagreement = f"they differ by over {tolerance:,.12g}"

    def numbers(self, column: Column) -> Integers:
        bands = np.searchsorted(self._edges[1:-1], column.numbers, "right")
        return np.where(np.isnan(column.numbers), -1, bands)


def key_for(study: Study, columns: Sequence[Column]) -> ColourKey:
    """A key to the values in the columns. The reference's classes keep their colours throughout."""
    stated = [each.decisions.constants for each in reversed(study.predictors)]
    sources = [*stated, *(column.distinct() for column in columns)]
    # With no rows, only the picture shows what Prolog computes.
    values = {value for source in sources for value in source}
    if study.is_regression or (not study.has_rows and is_regression(study.options, values)):
        return BandKey(columns, study.options["tolerance"])
    return ClassKey(sources, study.equality)
