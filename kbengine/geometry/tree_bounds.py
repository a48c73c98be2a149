"""Bounds on each of many trees, within each of many boxes at once.

Boxes are two arrays with a line for each box and a column for each feature: the first and the last
of a run of the ruler's cells.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kbengine.geometry.axis import Ruler
from kbengine.geometry.bit_tables import WORD, Runs, bit_lengths, cells_in, lowest_bits, packed
from kbengine.geometry.bitmap import Words
from kbengine.geometry.condition import Pick
from kbengine.geometry.side import ANYTHING
from kbengine.geometry.values import Integers, Mask


class TreeBounds:
    """Of picks whose arms are boxes. Leaves are numbered tree by tree, each by rising points."""

    def __init__(self, rulers: Sequence[Ruler], trees: Sequence[Pick]) -> None:
        words = np.array([_words(tree) for tree in trees])
        self._firsts, self._words = np.cumsum(words) - words, int(words.sum())
        self._orders = [np.argsort([n for _, n in tree.arms], kind="stable") for tree in trees]
        self._places = np.concatenate(
            [
                WORD * at + np.arange(len(o))
                for at, o in zip(self._firsts, self._orders, strict=True)
            ]
        )
        leaves = [t.arms[n][0] for t, o in zip(trees, self._orders, strict=True) for n in o]
        self.points = self.by_leaf([[n for _, n in tree.arms] for tree in trees])
        self.ends = np.zeros((2, WORD * self._words, len(rulers)), dtype=np.int32)
        """For each leaf and feature, the first and the last cell, of numbers if it has any."""
        lines = []
        for feature, ruler in enumerate(rulers):
            cells = cells_in(ruler, [leaf.sides.get(feature, ANYTHING) for leaf in leaves])
            admits = np.zeros((len(ruler.cells), WORD * self._words), dtype=bool)
            admits[:, self._places] = cells.T
            lines.append(packed(admits))
            numbers = cells[:, : sum(bool(cell.cuts) for cell in ruler.cells) or None]
            last = numbers.shape[1] - 1 - numbers[:, ::-1].argmax(axis=1)
            self.ends[:, self._places, feature] = numbers.argmax(axis=1), last
        self._runs = Runs(lines, np.bitwise_or)
        last = np.array([[len(ruler.cells) - 1 for ruler in rulers]])
        self.whole = np.zeros_like(last), last
        """The one box that has every cell."""

    @staticmethod
    def bytes_for(rulers: Sequence[Ruler], trees: Sequence[Pick]) -> int:
        """The size of the tables, which grows with the thresholds times the leaves."""
        cells = [len(ruler.cells) for ruler in rulers]
        return 8 * sum(map(_words, trees)) * sum(cells) * max(cells).bit_length()

    def by_leaf(self, numbers: Sequence[Sequence[float]]) -> NDArray[Any]:
        """A number for each arm of each tree, to be looked up by leaf."""
        own = np.concatenate([np.array(n)[o] for n, o in zip(numbers, self._orders, strict=True)])
        found = np.zeros(WORD * self._words, dtype=own.dtype)
        found[self._places] = own
        return found

    def reached(self, first: Integers, last: Integers) -> Words:
        """For each box, a bit for each leaf that meets it."""
        table, found = self._runs.table, np.full((len(first), self._words), ~np.uint64(0))
        for one, other in zip(*(each.T for each in self._runs.places(first, last)), strict=True):
            bits = table.take(one, axis=0)
            if (one != other).any():
                bits |= table.take(other, axis=0)
            found &= bits
        return found

    def lowest(self, reached: Words) -> Integers:
        """For each box and tree, the leaf with the fewest points."""
        found = lowest_bits(reached) + WORD * np.arange(self._words)
        return self._by_tree(found, reached, np.minimum, WORD * self._words)

    def highest(self, reached: Words) -> Integers:
        found = bit_lengths(reached) + (WORD * np.arange(self._words) - 1)
        return self._by_tree(found, reached, np.maximum, 0)

    def _by_tree(self, found: Integers, reached: Words, best: np.ufunc, worst: int) -> Integers:
        if len(self._firsts) == self._words:
            return found
        return np.asarray(best.reduceat(np.where(reached, found, worst), self._firsts, axis=1))

    def admits(self, leaves: Integers, cells: Integers) -> Mask:
        """For each leaf and feature, whether the leaf has the cell on the same line."""
        words = self._runs.table[self._runs.places(cells, cells)[0], leaves[:, None] // WORD]
        return np.asarray(words >> (leaves[:, None] % WORD).astype(np.uint64) & 1, dtype=bool)


def _words(tree: Pick) -> int:
    return -(-len(tree.arms) // WORD)
