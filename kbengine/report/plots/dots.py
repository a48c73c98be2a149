"""Draws rows as dots. Rows in one place share a dot, with a ring for each class."""

from __future__ import annotations

from collections import Counter, defaultdict
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from kbengine.errors import counted
from kbengine.geometry.values import Column, Floats, Integers, Mask, Rows
from kbengine.report.plots.canvas import INK, MUTED, LegendEntry
from kbengine.report.plots.outcomes import ColourKey
from kbengine.report.plots.plane import Plane

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes

_MOST_PLACES, _MOST_RINGS = 1500, 100
_LATTICE = 40
_RING = "#b2182b"
_SMALLEST, _ONE_ROW, _LARGEST = 24.0, 45.0, 640.0
"""Areas, in square points."""


class _Disc(NamedTuple):
    x: float
    y: float
    class_number: int
    rows: int
    """In the whole dot."""
    share: float
    """Of the dot's area."""


def draw_rows(
    ax: Axes,
    plane: Plane,
    rows: Rows,
    labels: Column | None,
    key: ColourKey,
    differing: Mask | None = None,
) -> tuple[list[LegendEntry], list[str]]:
    """Rings each dot that holds a differing row. Gives the legend's lines, and the notes."""
    x, y = plane.positions(rows)
    classes = np.full(len(rows), -1) if labels is None else key.numbers(labels)
    placed = np.isfinite(x) & np.isfinite(y)
    notes = ["Dots show all rows, not only those in the slice."] * plane.is_slice
    if left_out := int((~placed).sum()):
        notes.append(
            f"Not drawn, for a missing value: {counted(left_out, 'row')} of {len(rows):,}."
        )
    if not placed.any():
        return [], notes
    x, y, classes = x[placed], y[placed], classes[placed]
    present = np.unique(classes)
    if plane.is_line:
        y = np.linspace(1, -1, len(present) + 2)[1 + np.searchsorted(present, classes)]
    smallest, largest = _SMALLEST, _LARGEST
    if len(np.unique(x + 1j * y)) > _MOST_PLACES:
        x, y = _snapped(x), _snapped(y)
        smallest, largest = smallest / 4, largest / 14
        notes.append("Rows that lie close together share a dot.")
    ringed = () if differing is None else (x + 1j * y)[differing[placed]]
    x, y, numbers, counts, shares = np.array(_discs(x, y, classes)).T
    most = int(counts.max())
    areas = shares * (smallest + (counts - 1) * min(_ONE_ROW, (largest - smallest) / most))
    colours = [*key.colours, MUTED]
    fills = [colours[number] for number in numbers.astype(int)]
    rims = [0.4 if share == 1 else 0.0 for share in shares]
    ax.scatter(x, y, areas, fills, edgecolors=INK, linewidths=rims, zorder=5, label="rows")
    entries: list[LegendEntry] = [(None, "Rows" if most == 1 else f"Rows (up to {most:,} a dot)")]
    names = [*key.names, "no label"]
    entries += [(_dot(colours[number]), names[number]) for number in present]
    if differing is not None and (chosen := np.isin(x + 1j * y, ringed) & (shares == 1)).any():
        words = f"{key.disagreement} ({counted(int(differing.sum()), 'row')})"
        entries.append((_ring(ax, x[chosen], y[chosen], areas[chosen]), words))
    return entries, notes


def _ring(ax: Axes, x: Floats, y: Floats, areas: Floats) -> Artist:
    """Each lies just outside the dot that has this area."""
    is_crowded = len(areas) > _MOST_RINGS
    gap, width = (1.2, 0.7) if is_crowded else (3.5, 1.3)
    style: dict[str, Any] = {"facecolors": "none", "edgecolors": _RING, "zorder": 6, "lw": width}
    ax.scatter(x, y, (areas**0.5 + gap) ** 2, label="differing rows", **style)
    return _dot("none", mec=_RING, mew=1.3)


def _discs(x: Floats, y: Floats, classes: Integers) -> list[_Disc]:
    """From the bottom up. Each covers the rarer classes' share too, since their discs lie on it."""
    found, counts = np.unique(np.column_stack([x, y, classes]), axis=0, return_counts=True)
    places: dict[tuple[float, float], Counter[int]] = defaultdict(Counter)
    for (across, up, number), count in zip(found.tolist(), counts.tolist(), strict=True):
        places[across, up][int(number)] = count
    discs = []
    for place, tally in sorted(places.items(), key=lambda item: -item[1].total()):
        rows = left = tally.total()
        for number, count in tally.most_common():
            discs.append(_Disc(*place, number, rows, left / rows))
            left -= count
    return discs


def _snapped(positions: Floats) -> Floats:
    if len(np.unique(positions)) <= _LATTICE:
        return positions
    low, step = positions.min(), np.ptp(positions) / _LATTICE
    return np.asarray(low + np.round((positions - low) / step) * step)


def _dot(colour: str, mec: str = INK, mew: float = 0.35) -> Artist:
    from matplotlib.lines import Line2D

    return Line2D([], [], linestyle="", marker="o", markersize=7, color=colour, mec=mec, mew=mew)
