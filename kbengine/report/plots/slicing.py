"""Chooses the slice through many features that shows most of two theories' disagreement."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from kbengine.errors import counted
from kbengine.geometry.values import Column, Mask, Rows
from kbengine.report.plots import outcomes
from kbengine.report.plots import plane as planes
from kbengine.study.study import Study
from kbengine.translation.outcomes import Equality

_MOST_POINTS, _MOST_ANCHORS = 400, 40


def differing(study: Study, equality: Equality, rows: Rows) -> Mask:
    return equality.differing(*(firings.column() for firings in study.firings_on(rows)))


def moved(rows: Rows, point: Mapping[int, Column]) -> Rows:
    """The rows, with some features at the point's values."""
    first = np.zeros(len(rows), dtype=np.intp)
    columns = (point[p][first] if p in point else c for p, c in enumerate(rows.columns))
    return Rows(tuple(columns), len(rows))


def chosen(
    study: Study, drawn: Sequence[int] | None, fixed: Mapping[int, Column]
) -> tuple[Sequence[int], Mapping[int, Column]]:
    """The axes, and the values of the other features. Those that are given stay as they are."""
    probes = planes.probes(study)
    answers = [firings.column() for firings in study.firings_on(probes)]
    equality = outcomes.key_for(study, answers).equality
    free = [place for place in range(len(study.axes)) if place not in fixed]
    points = _disputed(study, equality, fixed)

    def settles(_: Rows, after: Rows) -> Mask:
        return ~differing(study, equality, after)

    def changes(before: Rows, after: Rows) -> Mask:
        pairs = zip(study.firings_on(before), study.firings_on(after), strict=True)
        return np.array([equality.differing(old.column(), new.column()) for old, new in pairs])

    if not len(points):
        return drawn or planes.leading_axes(free, probes, probes[::-1], changes), fixed
    repeated = points[np.arange(len(probes)) % len(points)]
    drawn = drawn or planes.leading_axes(free, repeated, probes, settles)
    anchors = [
        {place: points.columns[place][np.array([n])] for place in free if place not in drawn}
        for n in range(min(len(points), _MOST_ANCHORS))
    ]
    best = max(anchors, key=lambda anchor: _on_slice(study, equality, points, anchor).sum())
    return drawn, {**fixed, **best}


def _on_slice(study: Study, equality: Equality, rows: Rows, point: Mapping[int, Column]) -> Mask:
    """The differing rows that, moved to the point, still differ, and by the same two rules."""
    before, after = study.firings_on(rows), study.firings_on(moved(rows, point))
    first, second = (old.fired == new.fired for old, new in zip(before, after, strict=True))
    return np.asarray(first & second & equality.differing(*(each.column() for each in after)))


def _disputed(study: Study, equality: Equality, fixed: Mapping[int, Column]) -> Rows:
    """Complete instances on which they differ: rows if any do, else points of the domain."""
    for source in (study.dataset.rows, planes.scattered(study, 10 * _MOST_POINTS)):
        rows = moved(source[np.flatnonzero(~source.is_incomplete())], fixed)
        if len(found := np.flatnonzero(differing(study, equality, rows))):
            break
    return rows[np.random.default_rng(0).permutation(found)[:_MOST_POINTS]]


def off_the_slice(study: Study, equality: Equality, point: Mapping[int, Column]) -> list[str]:
    """A note on how much of the disagreement the slice does not show."""
    rows = study.dataset.rows
    rows = rows[np.flatnonzero(differing(study, equality, rows))]
    of_rows, points = len(rows), rows if len(rows) else _disputed(study, equality, {})
    if not point or not len(points):
        return []
    off = int((~_on_slice(study, equality, points, point)).sum())
    if of_rows:
        by = f" by over {equality.tolerance:,.12g}" if equality.tolerance else ""
        differ = f"{counted(of_rows, 'row')} on which they differ{by}"
        return [f"This slice does not explain {off:,} of the {differ}."]
    return [f"This slice does not explain about {off / len(points):.0%} of the disagreement."]
