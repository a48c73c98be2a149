"""Counts the rows that lie in two regions at once, for all pairs of regions, in linear time."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from kbengine.geometry.values import Integers, Mask

_DENSEST = 1 << 22


@dataclass(frozen=True, eq=False)
class Membership:
    """Which of one theory's regions hold each row. Regions are numbered as their rules, from 1."""

    size: int
    fired: Integers
    """The rule that answers the row, whose region always holds it; 0 for an abstention."""
    others: Mapping[int, Integers]
    """For each rule that has any, the other rows in its region."""

    def restricted(self, kept: Mask) -> Membership:
        return self if kept.all() else self.at(np.flatnonzero(kept))

    def at(self, rows: Integers) -> Membership:
        """Of the rows at these positions, which ascend."""
        if len(rows) == len(self.fired):
            return self
        others = {}
        if self.others:
            position = np.full(len(self.fired), -1)
            position[rows] = np.arange(len(rows))
            others = {rule: (new := position[old])[new >= 0] for rule, old in self.others.items()}
        return Membership(self.size, self.fired[rows], others)

    def among(self, ranges: Mapping[int, range]) -> Membership:
        """With just these rules, each holding only the rows in its own range."""
        fired, others = np.zeros_like(self.fired), {}
        for rule, rows in ranges.items():
            fired[rows.start + np.flatnonzero(self.fired[rows.start : rows.stop] == rule)] = rule
            if (held := self.others.get(rule)) is not None:
                others[rule] = held[(held >= rows.start) & (held < rows.stop)]
        return Membership(self.size, fired, others)

    def of(self, rule: int) -> Mask:
        """The rows in one rule's region. Where nothing answers, nothing is explained."""
        inside = (self.fired == rule) & (rule > 0)
        inside[self.others.get(rule, [])] = True
        return np.asarray(inside)

    def counts(self) -> Integers:
        """By rule number, the rows in its region."""
        counts = np.bincount(self.fired, minlength=self.size + 1)
        for rule, rows in self.others.items():
            counts[rule] += len(rows)
        return counts


@dataclass(frozen=True, eq=False)
class PairCounts:
    """A sparse table of counts by (first rule, second rule)."""

    width: int
    keys: Integers
    """``first * width + second``, ascending."""
    counts: Integers

    @staticmethod
    def of(first: Membership, second: Membership) -> PairCounts:
        """Rows by the pair of rules that fire."""
        return PairCounts.among(first.fired, second.fired, first.size + 1, second.size + 1)

    @staticmethod
    def among(first: Integers, second: Integers, height: int, width: int) -> PairCounts:
        """Rows by two numbers, which are below the height and the width."""
        keys = first * width + second
        if height * width > _DENSEST:
            return PairCounts(width, *np.unique(keys, return_counts=True))
        dense = np.bincount(keys)
        return PairCounts(width, keys := np.flatnonzero(dense), dense[keys])

    def plus(self, keys: Integers, counts: Integers) -> PairCounts:
        merged, position = np.unique(np.concatenate([self.keys, keys]), return_inverse=True)
        totals = np.zeros(len(merged), dtype=np.intp)
        np.add.at(totals, position, np.concatenate([self.counts, counts]))
        return PairCounts(self.width, merged, totals)

    def __add__(self, other: PairCounts) -> PairCounts:
        return self.plus(other.keys, other.counts)

    def pairs(self) -> tuple[Integers, Integers]:
        return np.divmod(self.keys, self.width)

    def at(self, first: Integers, second: Integers) -> Integers:
        wanted = first * self.width + second
        position = np.searchsorted(self.keys, wanted)
        keys, counts = np.append(self.keys, -1), np.append(self.counts, 0)
        return np.where(keys[position] == wanted, counts[position], 0)


def rows_in_both(first: Membership, second: Membership) -> PairCounts:
    """A row is in a region because its rule fired or for another reason: four cases to add up."""
    both = PairCounts.of(first, second)
    width = both.width
    keys, counts = [], []
    for rule, rows in first.others.items():
        found = np.bincount(second.fired[rows])
        keys.append(rule * width + np.flatnonzero(found))
        counts.append(found[found > 0])
    for rule, rows in second.others.items():
        found = np.bincount(first.fired[rows])
        keys.append(np.flatnonzero(found) * width + rule)
        counts.append(found[found > 0])
    if first.others and second.others:
        seconds, second_bits = np.array(list(second.others)), _bit_sets(second)
        for rule, bits in zip(first.others, _bit_sets(first), strict=True):
            found = np.bitwise_count(second_bits & bits).sum(axis=1, dtype=np.intp)
            keys.append(rule * width + seconds[found > 0])
            counts.append(found[found > 0])
    return both.plus(np.concatenate(keys), np.concatenate(counts)) if keys else both


def rows_in_some(
    first: Membership, second: Membership, ones: Integers, others: Integers
) -> Integers:
    """``rows_in_both`` for just these pairs, where there are too many regions to count them all."""
    own, theirs = _whole_sets(first), _whole_sets(second)
    step = _DENSEST // own.shape[1] + 1
    blocks = (slice(start, start + step) for start in range(0, len(ones) or 1, step))
    common = (np.bitwise_count(own[ones[each]] & theirs[others[each]]) for each in blocks)
    return np.concatenate([each.sum(axis=1, dtype=np.intp) for each in common])


def _whole_sets(membership: Membership) -> np.ndarray[tuple[int, ...], np.dtype[np.uint64]]:
    """By rule number."""
    rows = np.arange(len(membership.fired))
    sets = np.zeros((membership.size + 1, len(rows) // 64 * 8 + 8), dtype=np.uint8)
    np.bitwise_or.at(sets, (membership.fired, rows // 8), (128 >> rows % 8).astype(np.uint8))
    words = sets.view(np.uint64)
    if membership.others:
        more = _bit_sets(membership)
        words[[*membership.others], : more.shape[1]] |= more
    return words


def _bit_sets(membership: Membership) -> np.ndarray[tuple[int, ...], np.dtype[np.uint64]]:
    words = -(-len(membership.fired) // 64)
    sets = np.empty((len(membership.others), words), dtype=np.uint64)
    for position, rows in enumerate(membership.others.values()):
        mask = np.zeros(words * 64, dtype=bool)
        mask[rows] = True
        sets[position] = np.packbits(mask).view(np.uint64)
    return sets
