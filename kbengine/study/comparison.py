"""What ``compare`` finds, and its words."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, cast

import numpy as np

from kbengine import layout
from kbengine.geometry.values import Cell, Floats
from kbengine.knowledge.results import Result, Worded
from kbengine.knowledge.tabular import Record
from kbengine.layout import Block, Table, headings
from kbengine.metrics import similarity
from kbengine.metrics.counting import PairCounts
from kbengine.metrics.folds import Spread
from kbengine.metrics.minimums import missed
from kbengine.metrics.similarity import FIGURES, METRICS
from kbengine.options import Count, RegionMode, Subset
from kbengine.study.groups import GroupTest, named, tests_table
from kbengine.study.performance import ClassScore, class_figure
from kbengine.translation.outcomes import Equality

WORST = 5
"""How many pairs of rules are shown."""


@dataclass(frozen=True)
class RulePair(Result):
    """The rows of the subset on which two given rules fire. None is an abstention."""

    first_rule: int | None
    second_rule: int | None
    rows: int
    perfect_overlapping: float
    sensitive_overlapping: float
    perfect_fragmentation: float
    sensitive_fragmentation: float
    lost: float
    """How much these rows take from the four metrics, on average."""


@dataclass(frozen=True)
class GroupComparison(Result):
    """The figures on the rows that have one value of a column, or None for no value."""

    group: Cell
    rows: int
    subset_rows: int
    agreement: float
    retained: float | None
    perfect_overlapping: float | None
    sensitive_overlapping: float | None
    perfect_fragmentation: float | None
    sensitive_fragmentation: float | None


@dataclass(frozen=True)
class Comparison(Result):
    """The first theory against the second, which is the reference."""

    first: str
    second: str
    subset: Subset
    rows: int
    subset_rows: int
    agreement: float
    retained: float | None
    perfect_overlapping: float | None
    sensitive_overlapping: float | None
    perfect_fragmentation: float | None
    sensitive_fragmentation: float | None
    exact: bool
    standard_error: float | None
    """If volumes were sampled: the larger of the two perfect metrics' standard errors."""
    region: RegionMode
    explained_rows: int | None
    """With a score or an ensemble, how many rows were each given a box."""
    count: Count
    target: str | None
    missing_rows: int
    unlabelled_rows: int | None
    folds: Mapping[str, Spread] | None
    by: str | None
    groups: tuple[GroupComparison, ...]
    group_tests: tuple[GroupTest, ...]
    _equality: Equality = field(repr=False, compare=False)
    _dropped: bool = field(repr=False, compare=False)
    _fired: PairCounts = field(repr=False, compare=False)
    _ratios: Mapping[str, Floats] = field(repr=False, compare=False)
    _classes: Callable[[], tuple[ClassScore, ...]] = field(repr=False, compare=False)
    """The first's, which only a minimum on a class needs."""

    @cached_property
    def breakdown(self) -> tuple[RulePair, ...]:
        """Every pair of rules that fire together, from the one that loses most similarity."""
        return self.worst(None)

    def worst(self, most: int | None) -> tuple[RulePair, ...]:
        """The first of ``breakdown``, without the work of listing the others."""
        ratios = np.array([self._ratios[metric] for metric in METRICS])
        lost = (1 - ratios.mean(axis=0)) * self._fired.counts / max(self.subset_rows, 1)
        columns = (*self._fired.pairs(), self._fired.counts, *ratios, lost)
        order = np.argsort(-lost, kind="stable")[:most]
        return tuple(
            RulePair(first or None, second or None, *rest)
            for first, second, *rest in zip(*(c[order].tolist() for c in columns), strict=True)
        )

    def shortfalls(self, minimums: Mapping[str, float]) -> dict[str, float]:
        """The minimums that are not met; a figure with no value meets none.

        A minimum on a metric demands as much agreement too, unless agreement has its own.
        """
        return missed(similarity.demands(minimums), self.figure)

    def figure(self, name: str) -> float | None:
        """As a minimum names it. ``recall(CLASS)`` and ``precision(CLASS)`` are the first's."""
        if name in FIGURES:
            return cast("float | None", getattr(self, name))
        return class_figure(name, self._classes(), self._equality.key)[1]

    def summary(self) -> Iterator[str]:
        about = layout.about_rows(self.rows, self.missing_rows, self.unlabelled_rows, self._dropped)
        regions = "fitted" if self.explained_rows else self.region
        yield f"{about} Subset: {self.subset}. Regions: {regions}."

    def words(self) -> Iterator[Block]:
        return Comparisons([self]).words()


class Comparisons(tuple[Comparison, ...], Worded):
    """A comparison for every ordered pair. The first pair is the one that is broken down."""

    def summary(self) -> Iterator[str]:
        yield from self[0].summary()
        if explained := max(pair.explained_rows or 0 for pair in self):
            some = f"each of {explained:,} rows" if explained < self[0].rows else "each row"
            yield (
                f"For a points score or an ensemble, a box is fitted around {some} and used as "
                "its rule. Unlike a sound region, it may hold points with another outcome."
            )
        if errors := [pair.standard_error for pair in self if pair.standard_error is not None]:
            yield f"Volumes were sampled; the standard error is at most {max(errors):.2g}."

    def words(self, breakdown: int = WORST) -> Iterator[Block]:
        columns = ["first", "second", "subset_rows", *FIGURES]
        yield Table(headings(columns), [[getattr(p, c) for c in columns] for p in self], names=2)
        yield "\n".join(self.summary())
        if (first := self[0]).groups:
            columns = ["rows", "subset_rows", *FIGURES]
            cells = [
                [p.first, p.second, named(g.group), *(getattr(g, c) for c in columns)]
                for p in self
                for g in p.groups
            ]
            yield Table(["first", "second", str(first.by), *headings(columns)], cells, names=3)
            tests = (([p.first, p.second], test) for p in self for test in p.group_tests)
            yield from tests_table(first.by, tests)
        if rows := [[p.first, p.second, *map(p.folds.get, FIGURES)] for p in self if p.folds]:
            yield "Mean and standard deviation over the folds"
            yield Table(headings(["first", "second", *FIGURES]), rows, names=2)
        if worst := [rules for rules in self[0].worst(breakdown) if rules.lost > 0]:
            columns = ["first_rule", "second_rule", "rows", *METRICS, "lost"]
            yield (
                f"Pairs of rules that most lower the similarity of {self[0].first} to "
                f"{self[0].second}"
            )
            yield Table(headings(columns), [[getattr(r, c) for c in columns] for r in worst], 0)

    def to_dict(self, minimums: Mapping[str, float] = {}, breakdown: int = WORST) -> dict[str, Any]:
        """What the command prints with ``--json``."""
        pairs = [
            pair.to_dict() | {"breakdown": [rules.to_dict() for rules in pair.worst(breakdown)]}
            for pair in self
        ]
        return {"pairs": pairs, "shortfalls": self[0].shortfalls(minimums)}

    def _records(self) -> list[Record]:
        return [pair.record() for pair in self]
