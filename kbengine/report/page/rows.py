"""What the page says of the rows themselves, beyond what the other verbs report."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from kbengine.geometry.values import Cell, Integers
from kbengine.study.predictors import TheoryPredictor
from kbengine.study.study import Study

_WORST_OF_A_RULE, _MOST_VALUES = 20, 40_000


@dataclass(frozen=True)
class Miss:
    row: int
    values: Mapping[str, Cell]
    label: Cell
    answer: Cell


@dataclass(frozen=True)
class Misses:
    """The labelled rows that one rule answers wrongly. For quantities, the worst come first."""

    count: int
    mean_error: float | None
    shown: tuple[Miss, ...]


def misses(study: Study, theory: TheoryPredictor) -> list[Misses]:
    """For each rule. Empty without labels, and for a grade of risk."""
    if (labels := study.labels) is None or theory in study.labelling.scores:
        return []
    answers, fired, rules = theory.answers, theory.firings.fired, len(theory.theory.rules)
    errors = np.abs(answers.numbers - labels.numbers) if study.is_regression else None
    judged = np.flatnonzero(~(answers.is_missing() | labels.is_missing()))
    worst = np.zeros(len(judged)) if errors is None else -errors[judged]
    judged = judged[np.lexsort((worst, fired[judged]))]
    places = list(study.space.places(theory.evaluator).values())
    counts = np.bincount(fired[judged[~study.right[theory][judged]]], minlength=1)
    most = _fair_share(counts, _MOST_VALUES // (len(places) + 1))
    most = most if study.has_accuracy else min(most, _WORST_OF_A_RULE)

    def miss(row: int) -> Miss:
        values = {study.space.names[p]: study.dataset.rows.columns[p].cell(row) for p in places}
        return Miss(
            int(study.dataset.row_numbers[row]), values, labels.cell(row), answers.cell(row)
        )

    def of(rows: Integers) -> Misses:
        wrong = rows[~study.right[theory][rows]]
        error = float(errors[rows].mean()) if errors is not None and len(rows) else None
        return Misses(len(wrong), error, tuple(map(miss, wrong[:most].tolist())))

    starts = np.searchsorted(fired[judged], np.arange(1, rules + 1))
    return [of(rows) for rows in np.split(judged, starts)[1:]]


def _fair_share(counts: Integers, room: int) -> int:
    """The most of each count that can be shown within the room for all of them. At least 1."""
    shares = range(1, int(counts.max()) + 1)
    return max(bisect_right(shares, room, key=lambda most: int(counts.clip(0, most).sum())), 1)
