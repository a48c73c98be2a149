"""Two predictors held against each other on the rows: in all, by outcome, and by rule."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from kbengine.errors import OptionError
from kbengine.faces import option
from kbengine.geometry.values import Cell, Column, Floats, Integers, Mask
from kbengine.knowledge.results import Result
from kbengine.metrics import noise, significance
from kbengine.metrics.noise import Estimate
from kbengine.study import groups
from kbengine.study.groups import GroupTest
from kbengine.study.performance import in_order
from kbengine.study.study import Study
from kbengine.translation.outcomes import Outcome


@dataclass(frozen=True, kw_only=True)
class Contrast(Result):
    """What some rows say of the two. A figure is None without the rows or labels that it needs."""

    first_right: int | None = None
    second_right: int | None = None
    mean_difference: float | None = None
    """For quantities, of the distance between the two answers."""
    largest_difference: float | None = None
    first_error: float | None = None
    """For quantities, the mean absolute error where both answer."""
    second_error: float | None = None
    model_with_first: int | None = None
    """The rows on which a model agrees with the first alone or, for quantities, is nearer to it."""
    model_with_second: int | None = None
    model_side: Literal["first", "second", "neither"] | None = None
    """The one that has more of those."""


@dataclass(frozen=True, kw_only=True)
class OutcomePair(Contrast):
    """The rows on which the two give these classes. None is an abstention."""

    first: Outcome
    second: Outcome
    rows: int


@dataclass(frozen=True)
class ClassContrast(Result):
    """The rows with one label. Of two classes, the recalls are sensitivity and specificity."""

    label: Cell
    rows: int
    first_recall: float
    second_recall: float
    only_first_right: int
    only_second_right: int
    p_value: float
    """By the exact two-sided McNemar test."""


@dataclass(frozen=True, kw_only=True)
class PairedContrast(Contrast):
    rows: int | None = None
    differing_rows: int | None = None
    only_first_right: int | None = None
    """For quantities with no tolerance, the rows on which the first is nearer to the label."""
    only_second_right: int | None = None
    p_value: float | None = None
    """Of those two counts, by the exact two-sided McNemar test."""
    by_classes: tuple[ClassContrast, ...] = ()
    first_cost: float | None = None
    """Of all its misses, if costs were given."""
    second_cost: float | None = None
    cost_p_value: float | None = None
    """By the same test, with each row weighted by its cost."""


@dataclass(frozen=True, kw_only=True)
class _Group(Result):
    group: Cell


@dataclass(frozen=True, kw_only=True)
class GroupContrast(PairedContrast, _Group):
    """The rows that have one value of a column, or None for no value."""


@dataclass(frozen=True, kw_only=True)
class OverallContrast(PairedContrast):
    """Over all the rows, complete or not."""

    by_outcomes: tuple[OutcomePair, ...] = ()
    """The differing rows, from the commonest pair. Quantities have none."""
    lost_rows: tuple[int, ...] | None = None
    """With labels, the rows, from 1, that the second gets right and the first does not."""
    by: str | None = None
    groups: tuple[GroupContrast, ...] = ()
    group_tests: tuple[GroupTest, ...] = ()


class Contraster:
    def __init__(self, study: Study) -> None:
        self._study, (first, second) = study, study.predictors
        self._answers = first.answers, second.answers
        self._differs = study.equality.differing(*self._answers)
        self.differing = np.flatnonzero(self._differs)
        grouped = groups.Grouped.of(study, lambda rows: rows)
        grouped.warn_of_spellings(study)
        self._groups, self._costs = grouped.groups, None
        if study.options["cost"] and not study.target:
            raise OptionError(f"{option('cost')} needs labels. Name them with {option('target')}.")
        if study.target:
            self._costs = study.labelling.costs(study.options["cost"], study.target)
        columns = study.labelling.columns
        self._better = self._favoured(study.labels)
        self._sided = self._favoured(columns.get(study.labelling.predictions or ""))

    def _favoured(self, standard: Column | None) -> tuple[Mask, Mask] | None:
        if standard is None:
            return None
        first, second = (self._study.merit(answers, standard) for answers in self._answers)
        return first > second, second > first

    def totals(self) -> dict[str, Any]:
        """The fields of ``OverallContrast``."""
        study = self._study
        if not study.has_rows:
            return {}
        found = self._paired(np.arange(len(study.dataset.rows)))
        if self._better:
            first, second = study.right.values()
            found["lost_rows"] = tuple(study.dataset.row_numbers[second & ~first].tolist())
        parts = [GroupContrast(group=g, **self._paired(rows)) for g, rows in self._groups.items()]
        return found | {
            "by_outcomes": () if study.is_regression else tuple(self._by_outcomes()),
            "by": groups.grouping_column(study),
            "groups": tuple(parts),
            "group_tests": tuple(self._group_tests(parts)) if parts else (),
        }

    def _paired(self, rows: Integers) -> dict[str, Any]:
        """The fields of a ``PairedContrast``."""
        found = self.among(rows)
        found |= {"rows": len(rows), "differing_rows": int(self._differs[rows].sum())}
        if not self._better:
            return found
        wins, losses = (int(mask[rows].sum()) for mask in self._better)
        found |= {"only_first_right": wins, "only_second_right": losses}
        found["p_value"] = noise.sign_test(wins, losses)
        found["by_classes"] = classes = () if self._study.is_regression else self._by_classes(rows)
        if self._costs:
            weighed = [(self._costs[self._study.labelling.key(c.label)], c) for c in classes]
            for side in ("first", "second"):
                misses = (
                    w * round(c.rows * (1 - getattr(c, f"{side}_recall"))) for w, c in weighed
                )
                found[f"{side}_cost"] = math.fsum(misses)
            signs = [(w, c.only_first_right, c.only_second_right) for w, c in weighed]
            found["cost_p_value"] = significance.weighted_sign_test(signs)
        return found

    def _by_classes(self, rows: Integers) -> tuple[ClassContrast, ...]:
        study, spelt = self._study, self._study.labelling.spelt
        assert study.labels is not None
        codes, keys = study.equality.classes(study.labels[rows])
        first, second = (study.right[each][rows] for each in study.predictors)
        chosen = (codes >= 0, first, second, first & ~second, second & ~first)
        counts = (np.bincount(codes[mask], minlength=len(keys)).tolist() for mask in chosen)
        found = (
            ClassContrast(
                spelt(key), n, one / n, other / n, wins, losses, noise.sign_test(wins, losses)
            )
            for key, n, one, other, wins, losses in zip(keys, *counts, strict=True)
        )
        return tuple(sorted(found, key=lambda each: in_order(each.label)))

    def _group_tests(self, parts: Sequence[GroupContrast]) -> Iterator[GroupTest]:
        """Whether the two differ as often in each group, and the first leads by as much."""
        study = self._study

        def advantage(part: PairedContrast | ClassContrast, rows: int) -> tuple[Estimate, int]:
            wins, losses = part.only_first_right or 0, part.only_second_right or 0
            return significance.paired_difference(wins, losses, rows), rows

        shares = {part.group: (part.differing_rows or 0, part.rows or 0) for part in parts}
        yield groups.shares_differ("differing_rows", shares, study.options["seed"])
        if study.labels is not None:
            known = ~study.labels.is_missing()
            leads = {p.group: advantage(p, int(known[self._groups[p.group]].sum())) for p in parts}
            yield groups.estimates_differ("advantage", leads)
        for label in sorted({c.label for part in parts for c in part.by_classes}, key=in_order):
            own = ((p.group, c) for p in parts for c in p.by_classes if c.label == label)
            leads = {group: advantage(c, c.rows) for group, c in own}
            yield groups.estimates_differ(f"advantage({label})", leads)

    def _by_outcomes(self) -> Iterator[OutcomePair]:
        first, second = (self._study.equality.classes(answers)[0] for answers in self._answers)
        for rows in self.grouped(first, second):
            one, other = (answers.cell(rows[0]) for answers in self._answers)
            yield OutcomePair(first=one, second=other, rows=len(rows), **self.among(rows))

    def grouped(self, first: Integers, second: Integers) -> list[Integers]:
        """The differing rows, by two keys that each row has. The largest group is first."""
        rows = self.differing[np.lexsort((second[self.differing], first[self.differing]))]
        starts = np.flatnonzero(np.diff(first[rows]) | np.diff(second[rows])) + 1
        return sorted(np.split(rows, starts), key=len, reverse=True) if len(rows) else []

    def among(self, rows: Integers | Sequence[int]) -> dict[str, Any]:
        """The fields of a ``Contrast``."""
        study, rows, found = self._study, np.asarray(rows, dtype=np.intp), dict[str, Any]()
        if study.target:
            right = [int(study.right[each][rows].sum()) for each in study.predictors]
            found |= {"first_right": right[0], "second_right": right[1]}
        if study.is_regression:
            first, second = (answers.numbers[rows] for answers in self._answers)
            found["mean_difference"] = _mean(gaps := np.abs(first - second))
            found["largest_difference"] = max(gaps[~np.isnan(gaps)].tolist(), default=None)
            if study.labels is not None:
                labels = np.where(np.isnan(gaps), np.nan, study.labels.numbers[rows])
                errors = [_mean(np.abs(answers - labels)) for answers in (first, second)]
                found |= {"first_error": errors[0], "second_error": errors[1]}
        if self._sided:
            one, other = (int(mask[rows].sum()) for mask in self._sided)
            side = "first" if one > other else "second" if other > one else "neither"
            found |= {"model_with_first": one, "model_with_second": other}
            found["model_side"] = side if len(rows) else None
        return found


def _mean(values: Floats) -> float | None:
    return float(known.mean()) if len(known := values[~np.isnan(values)]) else None
