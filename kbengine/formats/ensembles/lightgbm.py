"""LightGBM's text model."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import cast

import numpy as np

from kbengine.formats.ensembles import columns
from kbengine.formats.ensembles.additive import (
    Additive,
    Member,
    Node,
    NoTheory,
    UnsupportedModel,
    gathered,
    numbered_fork,
    require_known,
)
from kbengine.formats.ensembles.links import EXP, IDENTITY, LOGISTIC, Link, logistic_of
from kbengine.formats.tree import Leaf, numbered
from kbengine.geometry.side import NOTHING, Edge, Side
from kbengine.translation.arithmetic import threshold

_LINKS: dict[str, Link] = {
    **dict.fromkeys(("regression", "regression_l1", "huber", "fair", "quantile"), IDENTITY),
    **dict.fromkeys(("mape", "binary", "multiclass", "multiclassova"), IDENTITY),
    **dict.fromkeys(("poisson", "gamma", "tweedie"), EXP),
    "cross_entropy": LOGISTIC,
}
_ZERO = Side.closed(-float(np.float32(1e-35)), float(np.float32(1e-35)))
"""What LightGBM takes for 0."""
_IS_CATEGORICAL, _DEFAULT_IS_LEFT, _ZERO_IS_MISSING, _HAS_MISSING = 1, 2, 4, 8
"""The bits of a split's ``decision_type``."""
_DECISION_TYPES = range(_HAS_MISSING + _ZERO_IS_MISSING)
_VERSIONS = ("v2", "v3", "v4")
_HEADER_KEYS = (
    "average_output feature_infos feature_names label_index max_feature_idx monotone_constraints "
    "num_class num_tree_per_iteration objective tree tree_sizes version"
)
_TREE_KEYS = (
    "cat_boundaries cat_threshold decision_type internal_count internal_value internal_weight "
    "is_linear leaf_count leaf_value leaf_weight left_child num_cat num_leaves right_child "
    "shrinkage split_feature split_gain threshold"
)


def from_text(text: str) -> Additive:
    body, end, rest = text.partition("\nend of trees")
    if not end:
        raise ValueError("it is cut short")
    header, *blocks = map(_fields, re.split(r"\nTree=\d+", body))
    if header["version"] not in _VERSIONS:
        raise UnsupportedModel(f"the version {header['version']}")
    require_known(header, _HEADER_KEYS, "the header")
    objective, *settings = header.get("objective", "custom").split()
    if objective not in _LINKS or "sqrt" in settings:
        raise UnsupportedModel(f"the objective {header.get('objective', 'custom')}")
    require_known((each.partition(":")[0] for each in settings), "num_class sigmoid", "objective")
    if "tree_sizes" in header and len(header["tree_sizes"].split()) != len(blocks):
        raise ValueError("it lacks some trees")
    scores, spelt = int(header["num_tree_per_iteration"]), header["feature_names"].split(" ")
    if len(spelt) != int(header["max_feature_idx"]) + 1:
        raise ValueError("it does not have one name for each feature")
    is_unnamed = spelt == [f"Column_{place}" for place in range(len(spelt))]
    ensemble = Additive(
        range(len(spelt)) if is_unnamed else spelt,
        gathered(_tree(block, number % scores) for number, block in enumerate(blocks)),
        [0.0] * scores,
        classes=range(max(scores, 2)) if objective == "binary" or scores > 1 else (),
        divisor=len(blocks) // scores if "average_output" in header else 1,
        links=[] if scores > 1 else [_link(objective, settings)],
    )
    return columns.with_codes(ensemble, _pandas_categories(rest, header["feature_infos"].split()))


def _link(objective: str, settings: Sequence[str]) -> Link:
    if objective != "binary":
        return _LINKS[objective]
    given = dict(each.split(":") for each in settings)
    return logistic_of(float(given.get("sigmoid", 1)))


def _fields(block: str) -> dict[str, str]:
    lines = (line.strip(" \t").partition("=") for line in block.split("\n"))
    return {key: value for key, _, value in lines if key}


def _pandas_categories(rest: str, seen: Sequence[str]) -> dict[int, Sequence[object]]:
    """The file lists the categories of a frame's columns in order, but not which those are.

    LightGBM saw such a column as its codes, and ``seen`` has what it saw of each. If that leaves
    a choice, they are the ``categorical_feature``, as by default, unless others fit as well.
    """
    stored = re.search(r"^pandas_categorical:(.*)", rest, re.MULTILINE)
    if not stored or not (lists := json.loads(stored[1])):
        return {}
    highest, every = [*map(_highest_code, seen)], range(len(seen))

    def placed(wanted: Sequence[Sequence[object]], places: Iterable[int]) -> list[int | None]:
        free = iter(places)
        return [next((place for place in free if highest[place] < len(c)), None) for c in wanted]

    places = placed(lists, every)
    if places != placed(lists[::-1], reversed(every))[::-1]:
        found = re.search(r"^\[categorical_feature: ([\d,]+)\]", rest, re.MULTILINE)
        declared = sorted(map(int, found[1].split(","))) if found else []
        places = placed(lists, declared) if len(declared) == len(lists) else [None]
        # In the wrong column, texts would fit no rows and codes would mean the same.
        counts = {len(c) for c in lists if c != [*range(len(c))] and not isinstance(c[0], str)}
        if any(highest[p] + 1 in counts for p in every if seen[p].startswith("[0:")):
            places = [None]
    if None in places:
        raise NoTheory(
            "LightGBM does not record which columns were pandas categories, and here that is not "
            "clear. Train it on their codes, or on unordered categories of text."
        )
    return dict(zip(cast("list[int]", places), lists, strict=True))


def _highest_code(seen: str) -> float:
    """From ``[0:2]``, ``-1:0:2:1`` or ``none``. Infinite if the values were not codes."""
    values = [float(value) for value in seen.strip("[]").split(":") if value != "none"]
    least = 0 if seen.startswith("[") else -1  # which stands for the missing category
    are_codes = all(value.is_integer() and value >= least for value in values)
    return max(values, default=-1) if are_codes else math.inf


def _tree(block: Mapping[str, str], score: int) -> Member:
    if block.get("is_linear", "0") != "0":
        raise UnsupportedModel("a linear tree (linear_tree)")
    require_known(block, _TREE_KEYS, "a tree")
    values, limits = ([*map(float, block[key].split())] for key in ("leaf_value", "threshold"))
    keys = "split_feature decision_type left_child right_child cat_boundaries cat_threshold"
    features, kinds, lefts, rights, starts, words = (
        [*map(int, block.get(key, "").split())] for key in keys.split()
    )
    if len(values) != int(block["num_leaves"]):
        raise ValueError("a tree lacks some leaves")

    def node(number: int) -> Node:
        if number < 0 or len(values) == 1:
            return Leaf([values[~number]])
        kind, limit = kinds[number], limits[number]
        if kind not in _DECISION_TYPES:
            raise UnsupportedModel(f"the decision_type {kind}")
        if features[number] < 0 or math.isnan(limit):
            raise ValueError(f"node {number} is not a split")
        if kind & _IS_CATEGORICAL:
            side, takes_missing = _codes(words[starts[int(limit)] : starts[int(limit) + 1]]), False
        else:
            default = bool(kind & _DEFAULT_IS_LEFT)
            takes_zero = default if kind & _ZERO_IS_MISSING else limit >= 0
            side = threshold("=<", limit) | _ZERO if takes_zero else threshold("=<", limit) - _ZERO
            takes_missing = default if kind & _HAS_MISSING else takes_zero
        return numbered_fork(features[number], side, takes_missing, lefts[number], rights[number])

    return Member(numbered(node), [score])


def _codes(words: Sequence[int]) -> Side:
    """The numbers that are in a set of bits, once their fractions are cut off."""
    side = NOTHING
    for code in columns.bits_in(words):
        start = (float(code), Edge.BEFORE) if code else (-1.0, Edge.AFTER)
        side |= Side.between(start, (code + 1.0, Edge.BEFORE))
    return side
