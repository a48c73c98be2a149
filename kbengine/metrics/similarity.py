"""The four similarity metrics, from a tally of rows and the ratios of volumes."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import NamedTuple

import numpy as np

from kbengine.geometry.values import Floats, Integers, Mask
from kbengine.metrics.counting import Membership, PairCounts, rows_in_both, rows_in_some
from kbengine.metrics.minimums import check
from kbengine.options import Count, Subset

METRICS = (
    "perfect_overlapping",
    "sensitive_overlapping",
    "perfect_fragmentation",
    "sensitive_fragmentation",
)
FIGURES = (*METRICS, "agreement", "retained")


class RowAgreement(NamedTuple):
    """For each row, how two theories' answers stand to each other and to the label."""

    alike: Mask
    first_right: Mask
    second_right: Mask

    def subset(self, name: Subset) -> Mask:
        match name:
            case "congruence":
                return self.alike
            case "backward-compatible":
                return self.second_right
            case "backward-compatible-congruence":
                return self.first_right & self.second_right
        return np.ones_like(self.alike)


@dataclass(frozen=True, eq=False)
class Tally:
    """All that the metrics need to know of some rows. Tallies of separate rows add up."""

    rows: int
    alike: int
    second_right: int
    both_right: int
    fired: PairCounts
    """The subset's rows."""
    in_first: Integers
    in_second: Integers
    in_both: PairCounts

    @staticmethod
    def of(
        first: Membership,
        second: Membership,
        judged: RowAgreement,
        subset: Subset,
        count: Count,
        explained: Mask | None = None,
    ) -> Tally:
        """If only some rows are ``explained``, each by a region of its own, it adds to no other."""
        chosen = judged.subset(subset) if explained is None else judged.subset(subset) & explained
        counted = first.restricted(chosen), second.restricted(chosen)
        fired = PairCounts.of(*counted)
        if count == "all":
            shown = np.ones_like(chosen) if explained is None else explained
            counted = first.restricted(shown), second.restricted(shown)
        sums = (judged.alike, judged.second_right, judged.first_right & judged.second_right)
        alike, second_right, both_right = (int(np.count_nonzero(mask)) for mask in sums)
        in_each = counted[0].counts(), counted[1].counts()
        if explained is None:
            in_both = rows_in_both(*counted)
        else:
            in_both = replace(fired, counts=rows_in_some(*counted, *fired.pairs()))
        return Tally(len(chosen), alike, second_right, both_right, fired, *in_each, in_both)

    def __add__(self, other: Tally) -> Tally:
        return Tally(*(getattr(self, f.name) + getattr(other, f.name) for f in fields(self)))

    @property
    def subset_rows(self) -> int:
        return int(self.fired.counts.sum())


def overlap(first_within: Floats, second_within: Floats) -> Floats:
    """|A ∩ B| / |A ∪ B|, from |A ∩ B| / |A| and |A ∩ B| / |B|. NaN only if both are 0/0."""
    product = first_within * second_within
    with np.errstate(invalid="ignore"):
        ratio = np.where(product > 0, product / (first_within + second_within - product), 0.0)
    ratio = np.minimum(ratio, np.nan_to_num(np.minimum(first_within, second_within)))
    return np.where(np.isnan(first_within) & np.isnan(second_within), np.nan, ratio)


def pair_ratios(tally: Tally, first_within: Floats, second_within: Floats) -> dict[str, Floats]:
    """Each metric's ratio for each fired pair of rules.

    The two arrays give, for those pairs, the share of each region's volume that lies in the other.
    A pair whose volume ratio is 0/0 takes its ratio of rows, and one with an abstention scores 0.
    """
    first, second = tally.fired.pairs()
    answered = (first > 0) & (second > 0)
    both, in_first = tally.in_both.at(first, second), tally.in_first[first]
    by_rows = both / (in_first + tally.in_second[second] - both), both / in_first
    by_volume = overlap(first_within, second_within), first_within
    perfect = [np.where(np.isnan(v), r, v) for v, r in zip(by_volume, by_rows, strict=True)]
    ratios = perfect[0], by_rows[0], perfect[1], by_rows[1]
    return {name: np.where(answered, r, 0.0) for name, r in zip(METRICS, ratios, strict=True)}


def figures(tally: Tally, ratios: Mapping[str, Floats]) -> dict[str, float | None]:
    def share(part: float, whole: int) -> float | None:
        return min(1.0, part / whole) if whole else None

    means = {
        name: share(float(r @ tally.fired.counts), tally.subset_rows) for name, r in ratios.items()
    }
    return {
        **means,
        "agreement": share(tally.alike, tally.rows),
        "retained": share(tally.both_right, tally.second_right),
    }


def demands(minimums: Mapping[str, float]) -> dict[str, float]:
    """A gate on a metric also demands that much agreement, unless agreement has its own gate."""
    check(minimums, FIGURES)
    implied = [least for figure, least in minimums.items() if figure in METRICS]
    return {**({"agreement": max(implied)} if implied else {}), **minimums}
