"""The smallest change to an instance that gives it another outcome."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from typing import NamedTuple

from kbengine.analysis.cover import Cover
from kbengine.geometry.grid import Cube, OverBudget
from kbengine.geometry.partition import pieces
from kbengine.geometry.side import MISSING, Side
from kbengine.geometry.values import Value


class Nearest(NamedTuple):
    values: list[Value | None] | None
    distance: float
    exact: bool
    """Whether it is proved that nothing is nearer."""


def side_of(value: Value | None) -> Side:
    return MISSING if value is None else Side.of([value])


def nearest(
    cover: Cover,
    rules: Collection[int],
    start: Sequence[Value | None],
    ranges: Sequence[float],
    fixed: Collection[int],
) -> Nearest:
    """The nearest point at which one of the rules fires. The grid must have a cell for ``start``.

    Distance is the sum of each number's change over its range, plus 1 for each category that
    changes and for each missing value that is filled in.
    """
    grid = cover.grid
    own = [ruler.mask(side_of(value)) for ruler, value in zip(grid.rulers, start, strict=True)]
    window = grid.cube(
        own[f] if f in fixed else ruler.present | own[f] for f, ruler in enumerate(grid.rulers)
    )

    def closest(cube: Cube) -> tuple[float, list[Value | None]]:
        distance, values = 0.0, list(start)
        for feature, (ruler, value) in enumerate(zip(grid.rulers, start, strict=True)):
            if not (mask := grid.mask(cube, feature)) & own[feature]:
                values[feature] = new = ruler.nearest(mask, value)
                if ruler.is_numeric and isinstance(value, float) and isinstance(new, float):
                    distance += abs(new - value) / ranges[feature]
                else:
                    distance += 1
        return distance, values

    targets = [
        (closest(entry.cube & window)[0], position, entry)
        for position, entry in cover.meeting(window)
        if entry.rule in rules or not entry.certain
    ]
    best: tuple[float, list[Value | None] | None] = math.inf, None
    doubt = math.inf
    try:
        for bound, position, entry in sorted(targets):
            if bound >= best[0]:
                break
            if not entry.certain:
                doubt = min(doubt, bound)
                continue
            part = entry.cube & window
            earlier = [
                (e.cube, e.certain and e.rule in rules) for _, e in cover.meeting(part, position)
            ]
            found = (closest(cube) for cube, fires in pieces(grid, part, earlier, True) if fires)
            best = min([best, *found], key=lambda each: each[0])
    except OverBudget:
        doubt = 0.0
    return Nearest(best[1], best[0], exact=doubt >= best[0])
