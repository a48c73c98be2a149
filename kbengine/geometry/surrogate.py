"""Few boxes that sum up which points have which class: a pruned tree's leaves, widened.

A point is a cell of each feature, and a box is a mask of each feature's cells.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from kbengine import deadline
from kbengine.geometry.axis import Ruler
from kbengine.geometry.values import Floats, Integers, Mask

_PRICE = 20
"""Of a leaf, in the points that it must put right."""
_LENIENCE, _MOST_ALLOWED = 3, 0.4
"""A box may take in so many times the share of exceptions that its class's leaves have."""


class Described(NamedTuple):
    sides: list[Mask]
    points: Mask
    """Those in the box that have its commonest class."""
    worth: float
    """By how many exceptions it stays under its allowance."""


@dataclass(eq=False)
class _Node:
    sides: list[Mask]
    points: Integers
    usual: int
    """The commonest class."""
    exceptions: int
    cost: int
    """The exceptions and the price of the best leaves for its points."""
    halves: list[_Node] = field(default_factory=list)


class Surrogate:
    def __init__(self, rulers: Sequence[Ruler], cells: Integers, classes: Integers) -> None:
        """``cells`` has a line for each feature, and a column for each point."""
        self._rulers, self._cells = rulers, cells.astype(np.min_scalar_type(cells.max(initial=0)))
        self._classes = classes.astype(np.min_scalar_type(classes.max()))
        counts = np.arange(len(classes) + 1)
        self._gains = np.diff(counts * np.log(counts.clip(1)))
        """What one more point adds to n log n."""

    def boxes(self) -> list[Described]:
        """From the worthiest. Noisy classes allow more exceptions, and clean ones none."""
        leaves = self._leaves()
        usual = [leaf.usual for leaf in leaves]
        exceptions = np.bincount(usual, [leaf.exceptions for leaf in leaves])
        sizes = np.bincount(usual, [len(leaf.points) for leaf in leaves])
        shares = exceptions.clip(0.1) / sizes.clip(1)  # above 0, so that size always counts
        allowed = np.minimum(_LENIENCE * shares, _MOST_ALLOWED)
        found = (self._widened(leaf, allowed[leaf.usual]) for leaf in leaves)
        return sorted(found, key=lambda each: -each.worth)

    def _node(self, sides: list[Mask], points: Integers) -> _Node:
        counts = np.bincount(self._classes[points])
        exceptions = len(points) - int(counts.max())
        return _Node(sides, points, int(counts.argmax()), exceptions, exceptions + _PRICE)

    def _leaves(self) -> list[_Node]:
        """It is grown before it is pruned, since a cut may pay only through later ones."""
        whole = [np.ones(len(ruler.cells), dtype=bool) for ruler in self._rulers]
        nodes = [self._node(whole, np.arange(len(self._classes)))]
        for node in nodes:
            deadline.current().check()
            node.halves = self._halves(node) if node.exceptions > _PRICE else []
            nodes += node.halves
        for node in reversed(nodes):
            if node.halves and (cost := sum(half.cost for half in node.halves)) < node.cost:
                node.cost = cost
            else:
                node.halves = []
        kept = nodes[:1]
        for node in kept:
            kept += node.halves
        return [node for node in kept if not node.halves]

    def _halves(self, node: _Node) -> list[_Node]:
        """By the cut that leaves the least entropy; none if the points are all alike."""
        cells = self._cells[:, node.points]
        order = cells.argsort(axis=1, kind="stable")
        ranked, classes = np.take_along_axis(cells, order, 1), self._classes[node.points][order]
        if not (is_gap := ranked[:, :-1] < ranked[:, 1:]).any():
            return []
        entropy = self._entropies(classes)[:, :-1] + self._entropies(classes[:, ::-1])[:, -2::-1]
        feature, at = divmod(int(np.where(is_gap, entropy, np.inf).argmin()), is_gap.shape[1])
        is_low = np.arange(len(node.sides[feature])) <= ranked[feature, at : at + 2].mean()
        return [
            self._node(
                [own & half if f == feature else own for f, own in enumerate(node.sides)],
                node.points[half[cells[feature]]],
            )
            for half in (is_low, ~is_low)
        ]

    def _entropies(self, classes: Integers) -> Floats:
        """Of the first 1, 2, ... classes on each line, times their number."""
        by_class, gains = classes.argsort(axis=1, kind="stable"), np.empty(classes.shape)
        each = np.concatenate([self._gains[:count] for count in np.bincount(classes[0])])
        np.put_along_axis(gains, by_class, each[None], 1)
        return np.cumsum(self._gains[: classes.shape[1]] - gains, axis=1)

    def _widened(self, leaf: _Node, allowed: float) -> Described:
        """Each side in turn moves out to where the box is worth most."""
        deadline.current().check()
        is_usual, sides = self._classes == leaf.usual, [*leaf.sides]
        worth = allowed - ~is_usual
        fails = {f: ~side[self._cells[f]] for f, side in enumerate(sides) if not side.all()}
        failures = sum(fails.values(), np.zeros(len(worth), dtype=np.intp))
        for f, own in fails.items():
            beside = own & (failures == 1)
            gains = np.bincount(self._cells[f, beside], worth[beside], len(sides[f]))
            sides[f] = _extended(sides[f], gains.astype(float), self._rulers[f].ordered)
            failures -= own & sides[f][self._cells[f]]
        return Described(sides, is_usual & (failures == 0), float(worth[failures == 0].sum()))


def _extended(side: Mask, gains: Floats, ordered: int) -> Mask:
    """The first cells are ``ordered``, so they stay one run. Any other is taken by itself."""
    wider = side | (gains >= 0)
    wider[:ordered] = False
    if len(run := np.flatnonzero(side[:ordered])):
        below, above = gains[: run[0]][::-1], gains[run[-1] + 1 : ordered]
        wider[run[0] - _reach(below) : run[-1] + 1 + _reach(above)] = True
    return wider


def _reach(gains: Floats) -> int:
    """The most cells that gain as much as any number of them does."""
    return len(gains) - int(np.append(0, gains.cumsum())[::-1].argmax())
