"""Explains a row of a score or an ensemble by a box in which its outcome prevails.

A rule of theirs holds a whole class. A box in which the outcome never changes is no better: for a
hundred deep trees, even the largest holds little more than the row.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from kbengine.geometry.axis import Axis, Ruler, rulers_for
from kbengine.geometry.bitmap import BitmapIndex
from kbengine.geometry.condition import ALWAYS, Condition, any_of, box, inputs_in
from kbengine.geometry.matching import holds
from kbengine.geometry.side import TOP, Edge, Side
from kbengine.geometry.surrogate import Surrogate
from kbengine.geometry.values import Column, Integers, Mask, Rows
from kbengine.knowledge.dataset import Dataset
from kbengine.knowledge.firings import Firings
from kbengine.study.predictors import Predictor, TheoryPredictor
from kbengine.translation.decisions import DecisionList
from kbengine.translation.outcomes import UNKNOWN

MOST_EXPLAINED = 10_000
"""Counting the rows in each row's own region takes the square of their number."""
_POINTS, _MOST_VALUES = 50_000, 1_000_000
"""With many features there are fewer points, to save time."""
_MARKS = 256
_MOST_BANDS, _QUANTILES = 50, 10


class LocalBoxes(Predictor):
    """A score or an ensemble, with a rule for each box by which it explains some rows."""

    def __init__(
        self,
        theory: TheoryPredictor,
        dataset: Dataset,
        axes: Sequence[Axis],
        seed: int,
        tolerance: float,
    ) -> None:
        count, random = len(dataset.rows), np.random.default_rng(seed)
        self._at = np.sort(random.choice(count, min(count, MOST_EXPLAINED), replace=False))
        rows, answers = dataset.rows[self._at], theory.answers[self._at]
        features = sorted(theory.decisions.usage, key=lambda feature: axes[feature].name)
        more = _answerable(theory.decisions, _shuffled(rows, features, random))
        points = Rows.joined([rows, more])
        answers = Column.joined([answers, theory.answers_in(theory.firings_on(more))])
        rulers = _rulers(theory.decisions, axes, rows)
        fired, self.explained = np.zeros(count, dtype=np.intp), np.zeros(count, dtype=bool)
        boxes, fired[self._at] = _explaining(
            {f: rulers[f] for f in features}, points, _classes(answers, tolerance), len(rows)
        )
        decisions = DecisionList.of([(each, UNKNOWN) for each in boxes])
        self._index, self.explained[self._at] = BitmapIndex(boxes), True
        super().__init__(theory.name, dataset, decisions, replace(theory.firings, fired=fired))
        self.answers = theory.answers

    def firings_on(self, rows: Rows) -> Firings:
        fired = self._index.first(rows) + 1
        return Firings(fired, [None, 0], np.sign(fired))

    def _stating(self, rows: Rows) -> Iterable[tuple[int, Integers]]:
        at = self._at if rows is self._dataset.rows else np.arange(len(rows))
        return ((place + 1, at[held]) for place, held in self._index.every(rows[at]))


def _shuffled(rows: Rows, features: Sequence[int], random: np.random.Generator) -> Rows:
    """Points that take each value from another row, whatever the order of the rows."""
    count = max(min(_POINTS, _MOST_VALUES // len(features)) - len(rows), 0)
    found = rows[np.zeros(count, dtype=np.intp)]
    for feature in features:
        order = rows.columns[feature].factorize()[0].argsort()
        found = found.with_column(feature, rows.columns[feature][random.choice(order, count)])
    return found


def _answerable(decisions: DecisionList, points: Rows) -> Rows:
    """A point that no row is like must not raise an error."""
    is_unsafe = holds(any_of([decisions.raising, *decisions.uncertain]), points)
    is_unsafe[decisions.delicate(points)] = True
    return points[np.flatnonzero(~is_unsafe)]


def _rulers(decisions: DecisionList, axes: Sequence[Axis], rows: Rows) -> list[Ruler]:
    """Arithmetic has no thresholds, so a feature in it is also cut at some of its values."""
    seen = {f: rows.columns[f].distinct() for f in inputs_in(*decisions.quantities())}
    marks = (
        box({f: Side.between((value, Edge.BEFORE), TOP)})
        for f, values in seen.items()
        for value in values[:: len(values) // _MARKS + 1]
        if isinstance(value, float)
    )
    return rulers_for(axes, [*decisions.conditions(), *marks], missing=True)


def _classes(answers: Column, tolerance: float) -> Integers:
    """From 1, with 0 for an abstention. Numbers go into bands."""
    codes, values = answers.factorize()
    numbers = np.array([value for value in values if isinstance(value, float)])
    starts = [0]
    while starts[-1] < len(numbers) and len(starts) <= _MOST_BANDS:
        starts.append(int(numbers.searchsorted(numbers[starts[-1]] + tolerance, "right")))
    if starts[-1] < len(numbers):
        ranked = np.sort(codes[~np.isnan(answers.numbers)])
        starts = ranked[np.arange(_QUANTILES) * len(ranked) // _QUANTILES].tolist()
    return np.unique([*starts, *range(len(numbers), len(values))]).searchsorted(codes, "right")


def _explaining(
    rulers: dict[int, Ruler], points: Rows, classes: Integers, count: int
) -> tuple[list[Condition], Integers]:
    """Boxes, and the number of the one for each of the first points, or 0 if it has no answer.

    That is the worthiest box of its own class. An exception has only its own cells.
    """
    cells = np.array([ruler.cells_of(points.columns[f]) for f, ruler in rulers.items()])
    numbers: dict[tuple[int, ...], int] = {}
    fired, is_waiting = np.zeros(count, dtype=np.intp), classes[:count] > 0
    for found in Surrogate([*rulers.values()], cells, classes).boxes():
        if (is_taken := is_waiting & found.points[:count]).any():
            fired[is_taken] = numbers.setdefault(tuple(map(_bits, found.sides)), len(numbers) + 1)
            is_waiting &= ~is_taken
    for row in np.flatnonzero(is_waiting):
        masks = tuple(1 << cell for cell in cells[:, row].tolist())
        fired[row] = numbers.setdefault(masks, len(numbers) + 1)
    side = cache(lambda feature, mask: rulers[feature].side(mask))
    every = (zip(rulers, masks, strict=True) for masks in numbers)
    return [box({f: side(f, mask) for f, mask in each}) for each in every] or [ALWAYS], fired


def _bits(mask: Mask) -> int:
    return int.from_bytes(np.packbits(mask, bitorder="little").tobytes(), "little")
