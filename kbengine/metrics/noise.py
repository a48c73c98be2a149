"""How far a figure, or a difference, may be put down to the rows that happened to be drawn."""

from __future__ import annotations

import math
from collections.abc import Sequence
from statistics import NormalDist
from typing import NamedTuple, TypeAlias

import numpy as np

from kbengine.geometry.values import Integers

Interval: TypeAlias = tuple[float, float]

LEVEL = 0.05
"""The chance that an interval misses, or that noise is called a difference."""
BATCHES = 20
_NORMAL = NormalDist().inv_cdf(1 - LEVEL / 2)
_STUDENT = 2.093
"""The same quantile of Student's t, with one degree of freedom fewer than there are batches."""


class Estimate(NamedTuple):
    value: float
    variance: float | None


def wilson(hits: int, trials: int) -> Interval | None:
    """The interval of a share."""
    if not trials:
        return None

    def low(count: int) -> float:
        reach = _NORMAL * math.sqrt(count * (trials - count) / trials + _NORMAL**2 / 4)
        return (count + _NORMAL**2 / 2 - reach) / (trials + _NORMAL**2) if count else 0.0

    return low(hits), 1 - low(trials - hits)


def normal(
    estimate: float, variance: float | None, within: Interval = (-math.inf, math.inf)
) -> Interval | None:
    """None if the variance is 0, which says only that the rows are too few to show it."""
    if not variance:
        return None
    reach = _NORMAL * math.sqrt(variance)
    return max(estimate - reach, within[0]), min(estimate + reach, within[1])


def verdict(p_value: float | None) -> str:
    """What a difference is, in words."""
    if p_value is None:
        return "not tested (too few rows)"
    chance = "< 0.001" if p_value < 0.001 else f"= {p_value:.2g}"
    return f"{'more than' if p_value <= LEVEL else 'within'} noise (p {chance})"


def lower_tail(heads: int, tails: int) -> float:
    """The chance that a fair coin gives no more heads in as many throws."""
    if heads > tails:
        return 1 - lower_tail(tails - 1, heads + 1) if tails else 1.0
    ways = math.lgamma(heads + tails + 1) - math.lgamma(heads + 1) - math.lgamma(tails + 1)
    ratios = np.arange(heads, 0, -1) / np.arange(tails + 1, tails + heads + 1)
    return math.exp(ways - (heads + tails) * math.log(2)) * float(1 + ratios.cumprod().sum())


def sign_test(wins: int, losses: int) -> float:
    """Exact and two-sided. On the rows that only one of two gets right, it is McNemar's test."""
    is_even = abs(wins - losses) <= 1
    return 1.0 if is_even else 2 * lower_tail(min(wins, losses), max(wins, losses))


def batches_of(row_numbers: Integers) -> list[Integers]:
    """The positions in each batch. Numbers are scrambled, so that no cycle in the rows shows."""
    mixed = row_numbers.astype(np.uint64)
    for _ in range(2):
        mixed *= np.uint64(0x9E3779B97F4A7C15)
        mixed ^= mixed >> np.uint64(32)
    batch = (mixed % np.uint64(BATCHES)).astype(np.uint8)
    ends = np.bincount(batch, minlength=BATCHES).cumsum()
    return np.split(np.argsort(batch, kind="stable"), ends[:-1])


def standard_error(without_each_batch: Sequence[float]) -> float:
    """The jackknife estimate."""
    return float(np.std(without_each_batch) * np.sqrt(len(without_each_batch) - 1))


def margin(without_each_batch: Sequence[float | None]) -> float:
    """Half the width of a figure's interval. It is infinite if one batch alone gives the figure."""
    known = [value for value in without_each_batch if value is not None and math.isfinite(value)]
    return _STUDENT * standard_error(known) if len(known) == BATCHES else math.inf
