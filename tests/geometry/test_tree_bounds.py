"""Bounds on trees within boxes, against every point of each box."""

from itertools import product

import numpy as np
import pytest

from kbengine.geometry.axis import Axis, Kind, rulers_for
from kbengine.geometry.condition import ALWAYS, NEVER, Pick, box
from kbengine.geometry.matching import Evaluation
from kbengine.geometry.side import Side
from kbengine.geometry.tree_bounds import TreeBounds
from kbengine.geometry.values import Rows

AXES = [
    Axis("x", Kind.INTEGER, Side.closed(0, 9)),
    Axis("y", Kind.INTEGER, Side.closed(0, 9)),
    Axis("colour", Kind.CATEGORY, Side.of("abcd")),
]


def tree(leaves, random):
    arms = [ALWAYS]
    while len(arms) < leaves:
        feature, at = random.integers(3), random.integers(len(arms))
        side = Side.of(random.choice([*"abcd"], 2).tolist())
        test = box({feature: side if feature == 2 else Side.closed(0, float(random.integers(9)))})
        if NEVER not in (halves := [arms[at] & test, arms[at] & ~test]):
            arms[at : at + 1] = halves
    return Pick(tuple((arm, random.normal()) for arm in arms))


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("sizes", [(1, 5, 64), (3, 65, 150)])
def test_bounds_are_the_extremes_within_each_box(sizes, seed):
    random = np.random.default_rng(seed)
    trees = [tree(leaves, random) for leaves in sizes]
    rulers = rulers_for(AXES, [arm for each in trees for arm, _ in each.arms], missing=True)
    counts = [len(ruler.cells) for ruler in rulers]
    cells = np.array(list(product(*map(range, counts))))
    points = [[r.example(1 << c) for r, c in zip(rulers, at, strict=True)] for at in cells.tolist()]
    evaluation = Evaluation(Rows.of(points))
    amounts = np.column_stack([evaluation.amount(each) for each in trees])
    first, last = np.sort(random.integers(counts, size=(2, 50, 3)), axis=0)
    bounds = TreeBounds(rulers, trees)
    reached = bounds.reached(first, last)
    least, greatest = bounds.points[bounds.lowest(reached)], bounds.points[bounds.highest(reached)]
    for n in range(50):
        inside = amounts[((first[n] <= cells) & (cells <= last[n])).all(axis=1)]
        assert (least[n] == inside.min(axis=0)).all()
        assert (greatest[n] == inside.max(axis=0)).all()
