"""Short rules that describe the rows on which two predictors differ.

They are learnt one at a time, by sequential covering: each is the best leaf of a small tree, grown
on the rows that no earlier one has taken, less the tests that it does not need. None is proved.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from kbengine import extras
from kbengine.analysis.wording import boxes_in_words
from kbengine.extraction.cart import cart_rules
from kbengine.extraction.examples import MOST_CATEGORIES, AnswerEncoder, Examples
from kbengine.geometry.axis import Kind
from kbengine.geometry.condition import Condition, all_of, box
from kbengine.geometry.matching import holds
from kbengine.geometry.side import BOTTOM, MISSING, TOP, Edge, Side
from kbengine.geometry.values import Floats, Integers, Mask
from kbengine.knowledge.region import NamedBoxes, Region
from kbengine.program.names import Feature
from kbengine.study.contrast import Contrast, Contraster
from kbengine.study.study import Study
from kbengine.translation.outcomes import Outcome

_MOST_PATTERNS, _MOST_TESTS, _LEAVES = 5, 4, 16
_FEWEST_ROWS, _LEAST_FIT, _LEAST_EVIDENCE = 5, 0.25, 15.0
"""A search through rows that differ at random seldom finds so much evidence."""
_MOST_CELLS = 200_000
"""A tree is grown on a sample of about twice so many. Counts are of all the rows."""


@dataclass(frozen=True, kw_only=True)
class Pattern(Contrast):
    """Where the two often give these outcomes. A quantity is "higher", "lower" or "a number"."""

    where: str
    region: Region
    first: Outcome
    second: Outcome
    rows: int
    """That meet it."""
    differing_rows: int
    """Those of them that get these outcomes. The figures of the ``Contrast`` are of these."""
    fit: float
    """The second count as a share of the first."""


class _Kind(NamedTuple):
    """The rows that differ in one way."""

    first: Outcome
    second: Outcome
    rows: Mask


class _Candidate(NamedTuple):
    merit: float
    condition: Condition
    inside: Mask


def described(
    study: Study, contraster: Contraster, boxed: Sequence[int], notes: list[str]
) -> dict[str, Any]:
    """The fields of a ``Diff``, given the rows in each of its regions that is a box.

    Nothing is learnt if the largest few of those hold most of the differing rows. It may add to
    the ``notes``.
    """
    rows = len(contraster.differing)
    is_needed = rows >= _FEWEST_ROWS and 2 * sum(sorted(boxed)[-_MOST_PATTERNS:]) <= rows
    if not (is_needed and study.space.features):
        return {}
    if not extras.is_installed("extract"):
        notes.append('To describe the rows that differ, run: pip install ".[extract]"')
        return {}
    return _Learner(study, contraster).learnt()


class _Learner:
    def __init__(self, study: Study, contraster: Contraster) -> None:
        self._study, self._contraster, self._rows = study, contraster, study.dataset.rows
        matrix, categories = np.zeros((len(self._rows), len(self._rows.columns))), {}
        for place, column in enumerate(self._rows.columns):
            if column.codes is None:
                matrix[:, place] = column.numbers
            elif len((found := column.factorize())[1]) <= MOST_CATEGORIES:
                codes, categories[place] = found
                matrix[:, place] = np.where(codes < 0, np.nan, codes)
        self._examples = Examples([*map(Feature.called, study.space.names)], matrix, categories)

    def learnt(self) -> dict[str, Any]:
        """The patterns, from the one with most rows, and how many differing rows they describe."""
        kinds, patterns = list(self._kinds()), list[Pattern]()
        free = [np.ones(len(self._rows), dtype=bool) for _ in kinds]
        best = {n: self._best(kind, free[n]) for n, kind in enumerate(kinds)}
        while len(patterns) < _MOST_PATTERNS and (found := {n: c for n, c in best.items() if c}):
            n = max(found, key=lambda n: found[n].merit)
            patterns.append(self._pattern(kinds[n], found[n]))
            free[n] &= ~found[n].inside
            best[n] = self._best(kinds[n], free[n])
        taken = (kind.rows & ~left for kind, left in zip(kinds, free, strict=True))
        return {
            "patterns": tuple(sorted(patterns, key=lambda each: -each.differing_rows)),
            "described_rows": sum(int(rows.sum()) for rows in taken),
        }

    def _kinds(self) -> Iterator[_Kind]:
        study, (one, other) = self._study, (each.answers for each in self._study.predictors)
        sides = one, other
        if study.is_regression:
            keys = [
                np.select([a.is_missing(), b.is_missing(), a.numbers > b.numbers], [0, 1, 2], 3)
                for a, b in (sides, sides[::-1])
            ]
        else:
            keys = [study.equality.classes(each)[0] for each in sides]
        for rows in self._contraster.grouped(*keys)[: 2 * _MOST_PATTERNS]:
            first, second = (
                (None, "a number", "higher", "lower")[key[rows[0]]]
                if study.is_regression
                else side.cell(rows[0])
                for side, key in zip(sides, keys, strict=True)
            )
            yield _Kind(first, second, np.bincount(rows, minlength=len(self._rows)) > 0)

    def _best(self, kind: _Kind, free: Mask) -> _Candidate | None:
        """The shortened leaf that does best on the rows that are still free."""
        if (kind.rows & free).sum() < _FEWEST_ROWS:
            return None
        (drawn, weights), usual = self._sample(kind.rows, free), float(kind.rows.mean())
        rows, is_hit = self._rows[drawn], kind.rows[drawn]
        leaves = cart_rules(
            self._examples.take(drawn),
            AnswerEncoder(is_regression=True),
            is_hit.astype(float),
            most_leaves=_LEAVES,
            depth=None,
            seed=0,
            weights=weights,
        )

        def merit(condition: Condition) -> float:
            inside = holds(condition, rows)
            return _evidence(weights[inside & is_hit].sum(), weights[inside].sum(), usual)

        best = max((_shortened(leaf.condition, merit) for leaf in leaves), key=merit)
        condition = box({f: self._tidied(f, side) for f, side in best.sides.items()})
        inside = holds(condition, self._rows)
        hits, count = (int((inside & free & each).sum()) for each in (kind.rows, free))
        evidence = _evidence(hits, count, usual)
        if hits < _FEWEST_ROWS or evidence < _LEAST_EVIDENCE:
            return None
        # A loose fit may only mark where one side gives its answer, and differs no more than usual.
        differing, whole = self._contraster.differing, len(self._rows)
        excess = _evidence(inside[differing].sum(), inside.sum(), len(differing) / whole)
        is_telling = 2 * hits > count or excess >= _LEAST_EVIDENCE
        return _Candidate(evidence, condition, inside) if is_telling else None

    def _sample(self, is_hit: Mask, free: Mask) -> tuple[Integers, Floats]:
        """Hits and other rows are drawn apart, each with a weight for the rows it stands for."""
        width = len(self._rows.columns) + sum(map(len, self._examples.categories.values()))
        most, random = max(_MOST_CELLS // width, 500), np.random.default_rng(0)
        groups = [np.flatnonzero(free & side) for side in (is_hit, ~is_hit)]
        weights = [np.full(min(len(each), most), max(len(each) / most, 1.0)) for each in groups]
        drawn = [random.permutation(each)[:most] for each in groups]
        return np.concatenate(drawn), np.concatenate(weights)

    def _tidied(self, feature: int, side: Side) -> Side:
        """The same rows, by whole bounds, or by the categories that are left if those are fewer."""
        if every := self._examples.categories.get(feature):
            left = [each for each in every if each in side]
            return Side.of(left) | side & MISSING if 2 * len(left) <= len(every) else side
        if self._study.typical_axes[feature].kind is not Kind.INTEGER or not side.cuts:
            return side
        start, end = side.cuts
        start = start if start == BOTTOM else (np.floor(start[0]).item() + 1, Edge.BEFORE)
        end = end if end == TOP else (np.floor(end[0]).item(), Edge.AFTER)
        return Side.between(start, end) | side & MISSING

    def _pattern(self, kind: _Kind, found: _Candidate) -> Pattern:
        study, hits = self._study, np.flatnonzero(found.inside & kind.rows)
        boxes = NamedBoxes.named([found.condition.sides], study.known_axes, study.space.texts)
        return Pattern(
            where=boxes_in_words(boxes)[0],
            region=Region(boxes),
            first=kind.first,
            second=kind.second,
            rows=(rows := int(found.inside.sum())),
            differing_rows=len(hits),
            fit=len(hits) / rows,
            **self._contraster.among(hits),
        )


def _evidence(hits: float, rows: float, usual: float) -> float:
    """The log-likelihood ratio of a rule's own share of hits to the usual one. 0 for a poor fit."""
    if not hits or (fit := hits / rows) <= max(usual, _LEAST_FIT):
        return 0.0
    misses = (rows - hits) * math.log((1 - fit) / (1 - usual)) if fit < 1 else 0.0
    return hits * math.log(fit / usual) + misses


def _tests(leaf: Condition) -> Iterator[Condition]:
    """Each end of an interval is one."""
    for feature, side in leaf.sides.items():
        if len(side.cuts) == 2 and not ({BOTTOM, TOP} & {*side.cuts} or side.points()):
            halves = Side.between(side.cuts[0], TOP), Side.between(BOTTOM, side.cuts[1])
            yield from (box({feature: half | side & MISSING}) for half in halves)
        else:
            yield box({feature: side})


def _shortened(leaf: Condition, merit: Callable[[Condition], float]) -> Condition:
    """Drops the test that matters least, while there are too many or that loses little."""
    tests = list(_tests(leaf))
    while len(tests) > 1 and (whole := merit(all_of(tests))):
        shorter = max(combinations(tests, len(tests) - 1), key=lambda kept: merit(all_of(kept)))
        if len(tests) <= _MOST_TESTS and merit(all_of(shorter)) < 0.95 * whole:
            break
        tests = list(shorter)
    return all_of(tests)
