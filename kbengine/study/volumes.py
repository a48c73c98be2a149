"""Volumes and their ratios: exact where possible, and otherwise by seeded sampling."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from kbengine import budgets, deadline
from kbengine.errors import warn
from kbengine.geometry.axis import Axis
from kbengine.geometry.condition import hull
from kbengine.geometry.values import Floats, Integers, Mask, Rows
from kbengine.metrics.counting import rows_in_both
from kbengine.options import RegionMode
from kbengine.reasoning import sets
from kbengine.reasoning.back_ends import reasoner_for
from kbengine.reasoning.reasoner import Part, Reasoner
from kbengine.runtime.failures import RowError
from kbengine.study.predictors import Predictor, TheoryPredictor
from kbengine.translation.decisions import DecisionList

BATCHES = 8
_FEWEST_POINTS = 50 * BATCHES


@dataclass(frozen=True, eq=False)
class OverlapShares:
    """For pairs of regions, the share of each that lies in the other; NaN for 0/0.

    Row 0 holds the best values. If any was sampled, there is one more row for each batch of
    points, computed without that batch, from which a figure's standard error follows.
    """

    first_within: Floats
    second_within: Floats
    exact: bool
    """If not, they were sampled or, where that could not be done, are NaN."""


class Share(NamedTuple):
    """A share of the domain, with its standard error if it was sampled."""

    value: float | None
    error: float | None = None
    exact: bool = True


def estimate(
    reasoner: Reasoner,
    holds: Callable[[Rows], Mask],
    predictors: Sequence[Predictor],
    seed: int = 0,
) -> Share:
    """The share of the domain in which something about the predictors' answers holds."""
    if not reasoner.bounded:
        return Share(None, exact=False)
    count = _points_for(predictors)
    try:
        share = float(np.mean(holds(reasoner.whole.sample(count, np.random.default_rng(seed)))))
    except RowError as error:
        _warn_of_points(error, "its volumes are unknown")
        return Share(None, exact=False)
    return Share(share, float(np.sqrt(share * (1 - share) / count)), exact=False)


def coverage(
    reasoner: Reasoner, predictor: Predictor, decisions: DecisionList, seed: int = 0
) -> Share:
    """The share of the domain that gets an answer. It is None unless the domain is bounded."""
    if not reasoner.bounded:
        return Share(None)
    reasoner.renew()
    if (volume := reasoner.volume(sets.answered(decisions))) is not None:
        return Share(float(volume))
    deadline.current().check()
    if isinstance(predictor, TheoryPredictor) and predictor.evaluator.forest:
        reasoner.renew()
        if reasoner.is_empty(~sets.answered(decisions)):
            return Share(1.0)
    return estimate(
        reasoner, lambda rows: predictor.firings_on(rows).answering() > 0, [predictor], seed
    )


class Volumes:
    def __init__(self, axes: Sequence[Axis], predictors: Sequence[Predictor], seed: int) -> None:
        conditions = (c for each in predictors for c in each.decisions.conditions())
        self._reasoner, self._seed = reasoner_for(axes, conditions), seed
        self._region = cache(sets.region)

    def coverage(self, predictor: Predictor) -> Share:
        self._reasoner.renew(deadline.current())
        return coverage(self._reasoner, predictor, predictor.decisions, self._seed)

    def shares(
        self,
        first: Predictor,
        second: Predictor,
        pairs: tuple[Integers, Integers],
        mode: RegionMode,
    ) -> OverlapShares:
        within = np.full((2, 1, len(pairs[0])), np.nan)
        if not self._reasoner.bounded:
            return OverlapShares(within[0], within[1], exact=False)
        self._reasoner.renew(deadline.current())
        answered = np.flatnonzero((pairs[0] > 0) & (pairs[1] > 0))
        firsts, ones = self._regions(first, pairs[0][answered], mode)
        seconds, others = self._regions(second, pairs[1][answered], mode)
        known, open_pairs = self._reasoner.shares(firsts, seconds, np.column_stack([ones, others]))
        within[:, 0, answered] = known
        deadline.current().check()
        if len(unknown := answered[list(open_pairs)]):
            sampled = within.repeat(1 + BATCHES, axis=1)
            ones, others = pairs[0][unknown], pairs[1][unknown]
            try:
                sampled[0][:, unknown] = self._sampled_shares(first, ones, second, others, mode)
                sampled[1][:, unknown] = self._sampled_shares(second, others, first, ones, mode)
                within = sampled
            except RowError as error:
                _warn_of_points(error, "row counts are used instead of its volumes")
        return OverlapShares(within[0], within[1], exact=not len(unknown))

    def _regions(
        self, predictor: Predictor, rules: Integers, mode: RegionMode
    ) -> tuple[list[sets.Instances], Integers]:
        """The regions of the distinct rules, and each rule's position among them."""
        occurs, mode = np.bincount(rules) > 0, predictor.mode(mode)
        distinct = np.flatnonzero(occurs).tolist()
        regions = [self._region(predictor.decisions, rule, mode) for rule in distinct]
        return regions, (np.cumsum(occurs) - 1)[rules]

    def _sampled_shares(
        self,
        owner: Predictor,
        rules: Integers,
        other: Predictor,
        others: Integers,
        mode: RegionMode,
    ) -> Floats:
        """Draws points in the bounding box of each rule, so that small and flat ones get some."""
        self._reasoner.renew()
        sharing: dict[object, tuple[Part, list[int]]] = {}
        for rule in np.unique(rules).tolist():
            found = self._reasoner.witness(sets.where(hull(owner.decisions.stated[rule])))
            if block := self._reasoner.whole if found is None else found:
                key = frozenset(block.condition.sides.items())
                sharing.setdefault(key, (block, []))[1].append(rule)
        hulls = list(sharing.values())
        budget = _points_for([owner, other])
        count = max(_FEWEST_POINTS, budget // max(len(hulls), 1) // BATCHES * BATCHES)
        inside, common = np.zeros((2, BATCHES, len(rules)))
        random, together = np.random.default_rng(self._seed), budgets.current().points // count or 1
        for start in range(0, len(hulls), together):
            deadline.current().check()
            group = hulls[start : start + together]
            points = Rows.joined([block.sample(count, random) for block, _ in group])
            drawn = {
                rule: range(n * count, (n + 1) * count)
                for n, (_, own) in enumerate(group)
                for rule in own
            }
            mine = owner.membership_of(points, mode).among(drawn)
            theirs = other.membership_of(points, mode)
            for batch in range(BATCHES):
                kept = np.arange(len(points)) % BATCHES == batch
                own = mine.restricted(kept)
                inside[batch] += own.counts()[rules]
                common[batch] += rows_in_both(own, theirs.restricted(kept)).at(rules, others)
        with np.errstate(invalid="ignore"):
            ratios: Floats = _all_and_all_but_one(common) / _all_and_all_but_one(inside)
        return ratios


def _points_for(predictors: Sequence[Predictor]) -> int:
    needs_prolog = any(each.decisions.obstacles for each in predictors)
    return budgets.current().points_in_prolog if needs_prolog else budgets.current().points


def _warn_of_points(error: RowError, result: str) -> None:
    warn(
        f"{error.message} This happened on an instance sampled from the domain, so {result}. "
        "Declare the values that the features can take, as in feature(x, integer(0, 9)).",
        error.location,
    )


def _all_and_all_but_one(by_batch: Floats) -> Floats:
    total = by_batch.sum(axis=0, keepdims=True)
    return np.concatenate([total, total - by_batch])
