"""A slice through the feature space: one or two features vary, and the others are fixed."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from kbengine.errors import OptionError, listing
from kbengine.geometry.axis import Axis, Kind, Ruler, rulers_for
from kbengine.geometry.condition import Condition
from kbengine.geometry.side import Side
from kbengine.geometry.values import Column, Floats, Mask, Rows
from kbengine.program.names import Feature
from kbengine.reasoning.back_ends import reasoner_for
from kbengine.report.plots import canvas, shapes
from kbengine.report.plots.scales import BlankScale, CategoryScale, NumberScale, Scale
from kbengine.study.study import Study

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_PROBES = 400
_RESOLUTION = 160


class Plane:
    """Every cell of the mesh is one instance, so any rule that can be run can be drawn."""

    def __init__(self, study: Study, drawn: Sequence[int], fixed: Mapping[int, Column]) -> None:
        self._study, self._drawn = study, drawn
        axes = [_holding(axis, fixed.get(place)) for place, axis in enumerate(study.known_axes)]
        rulers = rulers_for(axes, _conditions(study))
        self._point = [fixed.get(p) or _typical(study, rulers[p], p) for p in range(len(axes))]
        self._is_sampled = any(
            p.decisions.obstacles or p.decisions.comparisons or p.has_formula
            for p in study.predictors
        )
        scales = [self._scale(rulers[place], fixed.get(place)) for place in drawn]
        self.x, self.y = (*scales, BlankScale())[:2]
        self._shape = len(self.x.values), len(self.y.values)
        strips = np.indices(self._shape).reshape(2, -1)
        columns = [column[np.zeros_like(strips[0])] for column in self._point]
        for place, scale, chosen in zip(drawn, scales, strips, strict=False):
            columns[place] = scale.values[chosen]
        self.mesh = Rows(tuple(columns), strips.shape[1])

    def _scale(self, ruler: Ruler, seen: Column | None) -> Scale:
        if not ruler.is_numeric:
            return CategoryScale(ruler)
        resolution = _RESOLUTION if self._is_sampled else 0
        return NumberScale(ruler, resolution, seen.numbers if seen else np.empty(0))

    @property
    def is_line(self) -> bool:
        return len(self._drawn) == 1

    @property
    def is_slice(self) -> bool:
        return len(self._drawn) < len(self._point)

    @property
    def fixed(self) -> dict[int, Column]:
        return {place: value for place, value in enumerate(self._point) if place not in self._drawn}

    def positions(self, rows: Rows) -> tuple[Floats, Floats]:
        first, last = rows.columns[self._drawn[0]], rows.columns[self._drawn[-1]]
        return self.x.positions(first), self.y.positions(last)

    def setting(self, place: int) -> str:
        """A feature with the value that it is fixed at."""
        name, value = self._study.space.names[place], self._point[place].cell(0)
        sides = (name, "?" if value is None else value)
        return " = ".join(canvas.shortened(side, canvas.LONG_NAME) for side in sides)

    def notes(self) -> list[str]:
        """What a reader must know, not to be misled."""
        notes = [f"Slice at {listing(map(self.setting, self.fixed))}."] if self.fixed else []
        return notes + ["Some borders are sampled, so they are approximate."] * self._is_sampled

    def frame(self, ax: Axes | None) -> Axes:
        ax = canvas.axes_or_new(ax, 8.2, (3.4 if self.is_line else 5.6) + len(self._point) / 25)
        ax.set(xlim=self.x.edges[[0, -1]], ylim=self.y.edges[[0, -1]])
        ax.grid(False)
        self.x.mark(ax.xaxis)
        self.y.mark(ax.yaxis)
        return ax

    def shade(self, ax: Axes, cells: Mask, name: str, **style: Any) -> list[canvas.LegendEntry]:
        """Draws some rows of the mesh. Gives their line of the legend, if there are any."""
        if not cells.any():
            return []
        edges = self.x.edges, self.y.edges
        return [(shapes.draw_cells(ax, *edges, cells.reshape(self._shape), name, **style), name)]


def places_of(study: Study, names: Collection[str]) -> list[int]:
    features, places = study.space.names, []
    for name in names:
        if len(found := Feature.called(name).candidates(features)) != 1:
            raise OptionError(f"{name} is not one of the tested features: {listing(features)}.")
        if (place := features.index(found[0])) in places:
            raise OptionError(f"{found[0]} is given twice.")
        places.append(place)
    return places


def named_axes(study: Study, axes: Collection[str]) -> list[int]:
    if not 1 <= len(axes) <= 2:
        raise OptionError(f"a picture has one or two axes, not {len(axes)}.")
    return places_of(study, axes)


def checked_value(study: Study, place: int, value: object, source: str) -> Column:
    return Rows.of([[study.space.features[place].value(value, source)]]).columns[0]


def _conditions(study: Study) -> list[Condition]:
    return [condition for each in study.predictors for condition in each.decisions.conditions()]


def probes(study: Study) -> Rows:
    """Some rows of the data or, without any, points from all over the domain."""
    if not study.has_rows:
        return scattered(study, _PROBES)
    rows = study.dataset.rows
    return rows[np.random.default_rng(0).integers(len(rows), size=_PROBES)]


def scattered(study: Study, count: int) -> Rows:
    domain = reasoner_for(study.known_axes, _conditions(study)).whole
    return domain.sample(count, np.random.default_rng(0))


def leading_axes(
    free: Sequence[int], base: Rows, donors: Rows, changed: Callable[[Rows, Rows], Mask]
) -> list[int]:
    """The two features that most often change a reading of ``base``, when taken from ``donors``."""
    if not free:
        raise OptionError("there is no feature to draw: each is fixed, or no rule tests any.")
    if len(free) <= 2:
        return list(free)

    def changes(place: int) -> int:
        return int(changed(base, base.with_column(place, donors.columns[place])).sum())

    return sorted(sorted(free, key=changes, reverse=True)[:2])


def _holding(axis: Axis, value: Column | None) -> Axis:
    """The axis, stretched to take in a value beyond the data's."""
    if value is None or not axis.bounded or not (found := value.factorize()[1]):
        return axis
    values = axis.values | Side.of(found)
    if axis.kind is not Kind.CATEGORY:
        values = Side.between(values.cuts[0], values.cuts[-1])
    return replace(axis, values=values)


def _typical(study: Study, ruler: Ruler, place: int) -> Column:
    """The data's median or mode; without data, a value in the middle of the domain."""
    if study.has_rows:
        codes, values = study.dataset.rows.columns[place].factorize()
        if values:
            codes = np.sort(codes[codes >= 0])
            middle = codes[len(codes) // 2] if ruler.is_numeric else np.bincount(codes).argmax()
            return Column.of([values[middle]])
    is_central = ruler.is_numeric and not ruler.axis.bounded
    return Column.of([ruler.example(1 << len(ruler.cells) // 2 if is_central else ruler.present)])
