"""Draws rows as dots. Rows in one place share a dot, with a ring for each class."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from kbengine.geometry.values import Column, Floats, Rows
from kbengine.report.canvas import INK, MUTED, Entry
from kbengine.report.outcomes import Key
from kbengine.report.plane import Plane

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes

_MOST_PLACES = 1500
_LATTICE = 40
_SMALLEST, _ONE_ROW, _LARGEST = 20.0, 45.0, 640.0
"""Areas, in square points."""


def draw_rows(
    ax: Axes, plane: Plane, rows: Rows, labels: Column | None, key: Key
) -> tuple[list[Entry], list[str]]:
    """Gives the lines for the legend, and the notes for the title."""
    x, y = plane.positions(rows)
    classes = np.full(len(rows), -1) if labels is None else key.numbers(labels)
    placed = np.isfinite(x) & np.isfinite(y)
    notes = ["Dots show all rows, not only those in the slice."] * plane.is_slice
    if left_out := int((~placed).sum()):
        notes.append(f"Not drawn, for a missing value: {_rows(left_out)} of {len(rows):,}.")
    if not placed.any():
        return [], notes
    x, y, classes = x[placed], y[placed], classes[placed]
    present = np.unique(classes)
    if plane.is_line:
        y = np.linspace(1, -1, len(present) + 2)[1 + np.searchsorted(present, classes)]
    largest = _LARGEST
    if len(np.unique(x + 1j * y)) > _MOST_PLACES:
        x, y, largest = _snapped(x), _snapped(y), _LARGEST / 8
        notes.append("Rows that lie close together share a dot.")
    x, y, classes, counts = _rings(x, y, classes)
    most = int(counts.max())
    areas = _SMALLEST + (counts - 1) * min(_ONE_ROW, (largest - _SMALLEST) / most)
    colours = [*key.colours, MUTED]
    fills = [colours[number] for number in classes.astype(int)]
    ax.scatter(x, y, areas, fills, edgecolors=INK, linewidths=0.35, zorder=5, label="rows")
    entries: list[Entry] = [(None, "Rows" if most == 1 else f"Rows (1 to {most:,} a dot)")]
    names = [*key.names, "no label"]
    return entries + [(_dot(colours[number]), names[number]) for number in present], notes


def _rings(x: Floats, y: Floats, classes: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """Discs from the largest down. Each counts its own rows and those of the discs upon it."""
    discs, counts = np.unique(np.column_stack([x, y, classes]), axis=0, return_counts=True)
    totals: dict[tuple[float, ...], int] = {}
    for disc in np.argsort(counts, kind="stable"):
        place = tuple(discs[disc, :2])
        counts[disc] = totals[place] = totals.get(place, 0) + counts[disc]
    order = np.argsort(-counts, kind="stable")
    return discs[order, 0], discs[order, 1], discs[order, 2], counts[order].astype(float)


def _snapped(positions: Floats) -> Floats:
    if len(np.unique(positions)) <= _LATTICE:
        return positions
    low, step = positions.min(), np.ptp(positions) / _LATTICE
    return np.asarray(low + np.round((positions - low) / step) * step)


def _dot(colour: str) -> Artist:
    from matplotlib.lines import Line2D

    return Line2D([], [], linestyle="", marker="o", markersize=7, color=colour, mec=INK, mew=0.35)


def _rows(count: int) -> str:
    return "1 row" if count == 1 else f"{count:,} rows"
