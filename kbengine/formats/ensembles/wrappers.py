"""scikit-learn's wrappers round a model: searches, cut-offs and calibration."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from kbengine.errors import OptionError
from kbengine.formats.ensembles.additive import Additive, Member, UnsupportedModel, gathered
from kbengine.formats.ensembles.links import (
    IDENTITY,
    Interpolated,
    Link,
    Logit,
    Scaled,
    logistic_of,
)
from kbengine.formats.ensembles.pipelines import kind_of, release, scales
from kbengine.geometry.side import ANYTHING, Side
from kbengine.translation.arithmetic import threshold

_HOLDERS = {
    **dict.fromkeys(("GridSearchCV", "RandomizedSearchCV"), "best_estimator_"),
    **dict.fromkeys(("HalvingGridSearchCV", "HalvingRandomSearchCV"), "best_estimator_"),
    **dict.fromkeys(("FixedThresholdClassifier", "TunedThresholdClassifierCV"), "estimator_"),
    "FrozenEstimator": "estimator",
    "CalibratedClassifierCV": "calibrated_classifiers_",
}
_ABOVE_HALF = threshold(">", 0.5)


def is_wrapper(model: Any) -> bool:
    return kind_of(model) in _HOLDERS


def _inner(model: Any) -> list[Any]:
    kind = kind_of(model)
    if kind == "FixedThresholdClassifier":  # which need not be fitted, if its estimator is
        return [getattr(model, "estimator_", model.estimator)]
    if (held := getattr(model, _HOLDERS[kind], None)) is None:
        lacks = "fitted" if getattr(model, "refit", True) else "refitted on all its rows"
        raise OptionError(f"this {kind} is not {lacks}.")
    return [each.estimator for each in held] if kind == "CalibratedClassifierCV" else [held]


def has_scaler(model: Any) -> bool:
    """At any depth."""
    if kind_of(model) == "Pipeline":
        return scales(model) or has_scaler(model.steps[-1][1])
    return is_wrapper(model) and any(map(has_scaler, _inner(model)))


def unwrapped(model: Any, read: Callable[[Any], Additive]) -> Additive:
    """``read`` reads a model that it wraps."""
    kind, inner = kind_of(model), _inner(model)
    found = [*map(read, inner)]
    if kind == "CalibratedClassifierCV":
        _require_two_classes(found, kind)
        return _mean([*map(_calibrated, model.calibrated_classifiers_, found)])
    if "Threshold" in kind:
        _require_two_classes(found, kind)
        return _thresholded(model, inner[0], found[0])
    return found[0]


def _require_two_classes(models: Sequence[Additive], kind: str) -> None:
    if any(len(each.classes) != 2 for each in models):
        raise UnsupportedModel(f"{kind} with other than two classes")


def _require_response(model: Additive, estimator: Any, *, by_margin: bool) -> None:
    if (model.score_count > 1) if by_margin else not model.links:
        response = "decision function" if by_margin else "probability"
        raise UnsupportedModel(f"the {response} of this {type(estimator).__name__}")


def _thresholded(wrapper: Any, estimator: Any, model: Additive) -> Additive:
    by_margin = wrapper.response_method == "decision_function" or (
        wrapper.response_method == "auto" and not hasattr(estimator, "predict_proba")
    )
    _require_response(model, estimator, by_margin=by_margin)
    if kind_of(wrapper) == "FixedThresholdClassifier":
        bound, label = wrapper.threshold, wrapper.pos_label
        bound = bound if bound != "auto" else 0.0 if by_margin else 0.5
    else:
        bound, label = wrapper.best_threshold_, wrapper._curve_scorer._get_pos_label()  # noqa: SLF001
    positive = 1 if label is None else list(estimator.classes_).index(label)
    return model.cut_at(float(bound), positive, by_margin=by_margin)


def _calibrated(fold: Any, model: Additive) -> Additive:
    """With the link to its calibrated probability."""
    # From 1.10, scikit-learn prefers probabilities, and fits a smooth curve to their logits.
    is_newer = release() >= (1, 10)
    [curve], by_margin = fold.calibrators, hasattr(fold.estimator, "decision_function")
    by_margin &= not (is_newer and hasattr(fold.estimator, "predict_proba"))
    logit: Link = (Logit(),) * (is_newer and not by_margin)
    _require_response(model, fold.estimator, by_margin=by_margin)
    if model.links[1:]:
        raise UnsupportedModel("calibrating a mean of calibrated models")
    model, last = model.unranked(), IDENTITY
    if fold.method == "sigmoid":
        last = logit + logistic_of(-float(curve.a_), -float(curve.b_))
    elif fold.method == "isotonic":
        last = (Interpolated(curve.X_thresholds_.tolist(), curve.y_thresholds_.tolist()),)
    elif fold.method == "temperature" and (by_margin or logit):
        last = logit + logistic_of((2 if by_margin else 1) * float(curve.beta_))
    else:
        raise UnsupportedModel(f"calibrating {type(fold.estimator).__name__} by {fold.method}")
    return replace(model, links=[(model.margin if by_margin else model.links[0]) + last])


def _mean(folds: Sequence[Additive]) -> Additive:
    """Of models with one score each. The second class wins where it is the likelier."""
    if len(folds) == 1:
        return folds[0].cut_at(0.5, positive=0)
    links: list[Link] = [(Scaled(1 / f.divisor),) * (f.divisor != 1) + f.links[0] for f in folds]
    admitted: dict[int, Side] = {}
    for feature, side in (each for fold in folds for each in fold.admitted.items()):
        admitted[feature] = admitted.get(feature, ANYTHING) & side
    features = range(len(folds[0].features))
    return Additive(
        folds[0].features,
        gathered(Member(tree, [n]) for n, fold in enumerate(folds) for tree, _ in fold.trees),
        [fold.bases[0] for fold in folds],
        folds[0].classes,
        slopes=[s._replace(score=n) for n, fold in enumerate(folds) for s in fold.slopes],
        links=links,
        second=_ABOVE_HALF,
        categorical={n for n in features if all(n in fold.categorical for fold in folds)},
        admitted=admitted,
        categories={n: own for fold in folds for n, own in fold.categories.items()},
    )
