"""XGBoost's JSON model."""

from __future__ import annotations

import json
import math
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import islice, pairwise
from typing import Any

import numpy as np

from kbengine.formats.ensembles import columns
from kbengine.formats.ensembles.additive import (
    Additive,
    Member,
    Node,
    UnsupportedModel,
    gathered,
    numbered_fork,
    require_known,
)
from kbengine.formats.ensembles.links import EXP, IDENTITY, LOGISTIC, Link
from kbengine.formats.fitted_trees import at_most_as_float32, class_called
from kbengine.formats.tree import Leaf, numbered
from kbengine.geometry.side import NUMBERS, Side
from kbengine.geometry.values import Cell

_PLAIN = "squarederror linear squaredlogerror pseudohubererror absoluteerror quantileerror"
_LINKS: dict[str, Link] = {
    **dict.fromkeys((f"reg:{loss}" for loss in _PLAIN.split()), IDENTITY),
    **dict.fromkeys(("count:poisson", "reg:gamma", "reg:tweedie"), EXP),
    **dict.fromkeys(("reg:logistic", "binary:logistic"), LOGISTIC),
    **dict.fromkeys(("binary:hinge", "multi:softmax", "multi:softprob"), IDENTITY),
}
_KEYS = {
    "the model": "learner version",
    "learner": "attributes feature_names feature_types gradient_booster learner_model_param "
    "objective",
    "learner_model_param": "base_score boost_from_average num_class num_feature num_target",
    "objective": "name poisson_regression_param pseduo_huber_param pseudo_huber_param "
    "quantile_loss_param reg_loss_param softmax_multiclass_param tweedie_regression_param",
    "poisson_regression_param": "max_delta_step",
    "pseduo_huber_param": "huber_slope",
    "pseudo_huber_param": "huber_slope",
    "quantile_loss_param": "quantile_alpha",
    "reg_loss_param": "scale_pos_weight",
    "softmax_multiclass_param": "num_class",
    "tweedie_regression_param": "tweedie_variance_power",
    "gradient_booster": "gbtree model name weight_drop",
    "gbtree": "model name",
    "model": "cats gbtree_model_param iteration_indptr tree_info trees weight_drop",
    "gbtree_model_param": "num_parallel_tree num_trees size_leaf_vector",
    "cats": "enc feature_segments sorted_idx",
    "enc": "offsets type values",
    "trees": "base_weights categories categories_nodes categories_segments categories_sizes "
    "default_left id left_children loss_changes parents right_children "
    "split_conditions split_indices split_type sum_hessian tree_param",
    "tree_param": "num_deleted num_feature num_nodes size_leaf_vector",
}
"""What each object may hold, in any version from 1.0. Users add their own ``attributes``."""
_NUMERIC_TYPES, _CATEGORY_TYPE = ("float", "i", "int", "q"), "c"
_NUMERIC_SPLIT, _CATEGORY_SPLIT = 0, 1
_CATEGORY_NUMBERS = dict(enumerate(["f4", "f8", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8"], 7))
_NO_CATEGORIES = "a categorical feature whose categories the model does not store"


def from_json(text: str, is_estimator: bool | None = None) -> Additive:
    """An estimator predicts up to its best round, and a booster with all of them."""
    learner = (whole := json.loads(text))["learner"]
    shape, booster = learner["learner_model_param"], learner["gradient_booster"]
    objective, attributes = learner["objective"]["name"], learner.get("attributes", {})
    if booster["name"] not in ("gbtree", "dart"):
        raise UnsupportedModel(f"the booster {booster['name']}")
    if objective not in _LINKS:
        raise UnsupportedModel(f"the objective {objective}")
    if int(shape.get("num_target", 1)) > 1:
        raise UnsupportedModel("a model with several targets")
    model, scores = booster.get("gbtree", booster)["model"], max(int(shape["num_class"]), 1)
    if any(int(tree["tree_param"].get("size_leaf_vector", 1)) > 1 for tree in model["trees"]):
        raise UnsupportedModel("a tree with several outputs (multi_output_tree)")
    _require_known_keys(whole, "the model")
    estimator = json.loads(attributes.get("scikit_learn", "{}"))
    require_usual_missing(estimator.get("missing"))
    is_regressor = (
        "regressor" in estimator.get("_estimator_type", estimator.get("type", "")).lower()
    )
    if is_regressor and objective.startswith(("binary:hinge", "multi:")):
        raise UnsupportedModel(f"a regressor with the objective {objective}")
    classes: Sequence[Cell] = ()
    if objective.startswith(("binary:", "multi:")) and not is_regressor:
        classes = range(max(scores, 2))
        classes = [
            *map(class_called, _equally_long(estimator.get("classes_", classes), classes)[0])
        ]

    names = learner.get("feature_names") or range(int(shape["num_feature"]))
    types = learner.get("feature_types") or ["float"] * len(names)
    _equally_long(names, types, range(int(shape["num_feature"])))
    count = int(model["gbtree_model_param"]["num_trees"])
    weights = booster.get("weight_drop") or model.get("weight_drop") or [1] * len(model["trees"])
    parts = _equally_long(model["trees"], model["tree_info"], weights, range(count))[:-1]
    if "best_iteration" in attributes and (estimator if is_estimator is None else is_estimator):
        count = (int(attributes["best_iteration"]) + 1) * _round_size(model, attributes, scores)
    bases = np.broadcast_to(json.loads(shape["base_score"]), scores).tolist()
    ensemble = Additive(
        names,
        gathered(islice(map(partial(_tree, types), *parts), count)),
        [_unlinked(_LINKS[objective], base) for base in bases],
        classes,
        links=[] if classes and objective != "binary:logistic" else [_LINKS[objective]],
    )
    stored = model.get("cats", {}).get("enc", ())
    categories = {}
    for place, kind in enumerate(types):
        if kind == _CATEGORY_TYPE:
            categories[place] = _categories(stored, place)
        elif kind not in _NUMERIC_TYPES:
            raise UnsupportedModel(f"the feature type {kind}")
    return columns.with_codes(ensemble, categories)


def require_usual_missing(missing: object) -> None:
    if columns.value_of(missing) is not None:
        raise UnsupportedModel(f"XGBoost with missing={missing}")


def _require_known_keys(part: Any, name: str) -> None:
    for each in part if isinstance(part, list) else [part]:
        require_known(each, _KEYS[name], name)
        for inner in _KEYS.keys() & each.keys():
            _require_known_keys(each[inner], inner)


def _round_size(model: Any, attributes: Mapping[str, str], scores: int) -> int:
    """How many trees one round adds. Before 1.6 a file does not state a forest's size."""
    if parallel := model["gbtree_model_param"].get("num_parallel_tree"):
        return scores * int(parallel)
    if scores > 1:
        return scores * int(model["tree_info"].index(1))
    return int(attributes["best_ntree_limit"]) // (int(attributes["best_iteration"]) + 1)


def _equally_long(*lists: Sequence[Any]) -> Sequence[Sequence[Any]]:
    if len(set(map(len, lists))) > 1:
        raise ValueError("its lists differ in length")
    return lists


def _unlinked(link: Link, base: float) -> float:
    return base if link == IDENTITY else math.log(base if link == EXP else base / (1 - base))


def _categories(stored: Sequence[Any], place: int) -> Sequence[object]:
    if place >= len(stored) or not (values := stored[place]["values"]):
        raise UnsupportedModel(_NO_CATEGORIES)
    if "offsets" not in stored[place]:
        if (kind := stored[place]["type"]) not in _CATEGORY_NUMBERS:
            raise UnsupportedModel(f"the category type {kind}")
        return list(np.array(values, _CATEGORY_NUMBERS[kind]))
    if min(values) < 0 or max(values) > 127:  # it counts letters but stores bytes, and loses some
        raise UnsupportedModel("an XGBoost category with a letter beyond ASCII")
    return [bytes(values[a:b]).decode() for a, b in pairwise(stored[place]["offsets"])]


def _tree(types: Sequence[str], tree: Any, score: int, weight: float) -> Member:
    keys = ("categories_nodes", "categories_segments", "categories_sizes")
    sets = {
        node: tree["categories"][start : start + size]
        for node, start, size in zip(*(tree.get(key, ()) for key in keys), strict=True)
    }

    def node(number: int) -> Node:
        value, left = tree["split_conditions"][number], tree["left_children"][number]
        if left < 0:
            return Leaf([value * weight])
        feature, right = tree["split_indices"][number], tree["right_children"][number]
        kind = tree["split_type"][number] if "split_type" in tree else _NUMERIC_SPLIT
        if kind not in (_NUMERIC_SPLIT, _CATEGORY_SPLIT):
            raise UnsupportedModel(f"the split_type {kind}")
        if min(feature, right) < 0 or (kind == _NUMERIC_SPLIT and math.isnan(value)):
            raise ValueError(f"node {number} is not a split")
        if kind == _NUMERIC_SPLIT:
            side = at_most_as_float32(float(np.nextafter(np.float32(value), np.float32(-np.inf))))
        elif types[feature] == _CATEGORY_TYPE:
            side = NUMBERS - Side.of(map(float, sets[number]))
        else:
            raise UnsupportedModel(_NO_CATEGORIES)
        return numbered_fork(feature, side, tree["default_left"][number], left, right)

    return Member(numbered(node), [score])
