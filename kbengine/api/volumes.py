"""Volume ratios between regions: exact where possible, and otherwise by seeded sampling."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from kbengine.api.contenders import Contender
from kbengine.geometry.axis import Axis
from kbengine.geometry.grid import Cube, Grid, OverBudget
from kbengine.geometry.values import Floats, Integers, Mask, Rows
from kbengine.geometry.volume import Volume
from kbengine.metrics.counting import rows_in_both
from kbengine.theory.regions import RegionMode, Regions
from kbengine.theory.translation import DecisionList

BATCHES = 8
_POINTS = 160_000
_POINTS_IN_PROLOG = 40_000
_FEWEST_POINTS = 50 * BATCHES


@dataclass(frozen=True, eq=False)
class Shares:
    """For pairs of regions, the share of each that lies in the other; NaN for 0/0.

    Row 0 holds the best values. If any was sampled, there is one more row for each batch of
    points, computed without that batch, from which a figure's standard error follows.
    """

    first_within: Floats
    second_within: Floats

    @property
    def exact(self) -> bool:
        return len(self.first_within) == 1


def standard_error(without_each_batch: Sequence[float]) -> float:
    """The jackknife estimate."""
    return float(np.std(without_each_batch) * np.sqrt(BATCHES - 1))


class Volumes:
    def __init__(self, axes: Sequence[Axis], contenders: Sequence[Contender], seed: int) -> None:
        self.grid = Grid(axes, (c for each in contenders for c in each.decisions.conditions()))
        self._seed = seed
        self.regions = cache(self._regions)
        self._volume = cache(self._region_volume)
        self._common: dict[tuple[object, ...], Volume] = {}

    def _regions(self, contender: Contender) -> Regions:
        return Regions(self.grid, contender.decisions)

    def _cubes(self, contender: Contender, rule: int, mode: RegionMode) -> list[Cube] | None:
        return self.regions(contender).of(rule, contender.mode(mode))

    def _region_volume(self, contender: Contender, rule: int, mode: RegionMode) -> Volume:
        return self.grid.volume(self._cubes(contender, rule, mode) or ())

    def shares(
        self,
        first: Contender,
        second: Contender,
        pairs: tuple[Integers, Integers],
        mode: RegionMode,
    ) -> Shares:
        within = np.full((2, 1, len(pairs[0])), np.nan)
        if not self.grid.bounded:
            return Shares(*within)
        self.grid.refill()
        unknown = []
        for position, (one, other) in enumerate(zip(*(p.tolist() for p in pairs), strict=True)):
            if one and other:
                if exact := self._exact_shares(first, one, second, other, mode):
                    within[:, 0, position] = exact
                else:
                    unknown.append(position)
        if unknown:
            within = within.repeat(1 + BATCHES, axis=1)
            ones, others = pairs[0][unknown], pairs[1][unknown]
            within[0][:, unknown] = self._sampled_shares(first, ones, second, others, mode)
            within[1][:, unknown] = self._sampled_shares(second, others, first, ones, mode)
        return Shares(*within)

    def _exact_shares(
        self, first: Contender, one: int, second: Contender, other: int, mode: RegionMode
    ) -> tuple[float, float] | None:
        key = first, one, second, other, mode
        if (common := self._common.get(key)) is None:
            try:
                ones, others = self._cubes(first, one, mode), self._cubes(second, other, mode)
                if ones is None or others is None:
                    return None
                fewer, more = sorted((ones, others), key=len)
                parts = [part for cube in fewer for part in self.grid.clip(more, cube)]
                self.grid.spend(10 * max(len(parts) - 1, 0) - 1)
            except OverBudget:
                return None
            common = self.grid.volume(parts)
            self._common[key] = self._common[second, other, first, one, mode] = common
        volumes = self._volume(first, one, mode), self._volume(second, other, mode)
        return common.within(volumes[0]), common.within(volumes[1])

    def _sampled_shares(
        self,
        owner: Contender,
        rules: Integers,
        other: Contender,
        others: Integers,
        mode: RegionMode,
    ) -> Floats:
        """Draws points in the bounding box of each rule, so that small and flat ones get some."""
        hull_of = {r: self.grid.hull(owner.decisions.stated[r]) for r in np.unique(rules).tolist()}
        hulls = [hull for hull in dict.fromkeys(hull_of.values()) if not self.grid.is_empty(hull)]
        count = points_for(owner.decisions, other.decisions) // max(len(hulls), 1)
        count = max(_FEWEST_POINTS, count // BATCHES * BATCHES)
        inside, common = np.zeros((2, BATCHES, len(rules)))
        random = np.random.default_rng(self._seed)
        for hull in hulls:
            points = self.grid.sample(hull, count, random)
            mine, theirs = owner.membership_of(points, mode), other.membership_of(points, mode)
            pairs = np.flatnonzero(np.isin(rules, [r for r, h in hull_of.items() if h == hull]))
            for batch in range(BATCHES):
                kept = np.arange(count) % BATCHES == batch
                own = mine.restricted(kept).only(set(rules[pairs].tolist()))
                inside[batch, pairs] = own.counts()[rules[pairs]]
                both = rows_in_both(own, theirs.restricted(kept))
                common[batch, pairs] = both.at(rules[pairs], others[pairs])
        with np.errstate(invalid="ignore"):
            ratios: Floats = _all_and_all_but_one(common) / _all_and_all_but_one(inside)
        return ratios

    def coverage(self, contender: Contender) -> tuple[float | None, float | None]:
        """The share of the domain that gets an answer, and its standard error if it was sampled."""
        if not self.grid.bounded:
            return None, None
        self.grid.refill()
        try:
            if (cubes := self.regions(contender).answered()) is not None:
                return float(self.grid.volume(cubes)), None
        except OverBudget:
            pass
        count = points_for(contender.decisions)
        return sampled_share(
            self.grid, lambda rows: contender.verdicts_on(rows).answering() > 0, count, self._seed
        )


def points_for(*decisions: DecisionList) -> int:
    return _POINTS_IN_PROLOG if any(each.obstacles for each in decisions) else _POINTS


def sampled_share(
    grid: Grid, holds: Callable[[Rows], Mask], count: int, seed: int
) -> tuple[float, float]:
    """The share of a bounded grid in which something holds, and its standard error."""
    share = float(np.mean(holds(grid.sample(grid.whole, count, np.random.default_rng(seed)))))
    return share, float(np.sqrt(share * (1 - share) / count))


def _all_and_all_but_one(by_batch: Floats) -> Floats:
    total = by_batch.sum(axis=0, keepdims=True)
    return np.concatenate([total, total - by_batch])
