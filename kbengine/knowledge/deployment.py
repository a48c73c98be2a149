"""A fitted model of two classes, asked at a cut-off or for its probability."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from kbengine.errors import OptionError
from kbengine.faces import option
from kbengine.formats.ensembles.additive import Deployment
from kbengine.options import Options, checked
from kbengine.program.annotations import Deployed
from kbengine.program.program import Program


def deployment_in(options: Options) -> Deployment:
    return Deployment(options["threshold"], options["outcome"])


def require_cut_off(read: Iterable[Program], options: Options) -> None:
    """A threshold that applied to nothing would leave the user with figures for another cut-off."""
    if (wanted := options["threshold"]) is not None:
        if not any(Deployed(wanted) in each.annotations for each in read):
            raise OptionError(
                f"{option('threshold')} applies only when a two-class model is loaded, and none "
                "is loaded here. It cannot change the cut-off of rules, or of a model that is "
                "already loaded."
            )


def past_reading(options: Options) -> Options:
    """For the rest of a call, once its models have been read."""
    return checked({name: value for name, value in options.items() if name != "threshold"})


class DeployedModel:
    """It predicts by the model's ``predict_proba``, and is otherwise the model."""

    def __init__(self, model: Any, deployment: Deployment) -> None:
        deployment.require_one_reading()
        if len(getattr(model, "classes_", ())) != 2:
            name = type(model).__name__
            raise OptionError(f"{deployment.option} needs two classes, which this {name} lacks.")
        self._model, self._threshold = model, deployment.threshold
        self.feature_names_in_ = getattr(model, "feature_names_in_", ())

    def predict(self, rows: Any) -> Any:
        chances = np.asarray(self._model.predict_proba(rows))[:, 1]
        if self._threshold is None:
            return chances
        return np.asarray(self._model.classes_)[(chances >= self._threshold).astype(int)]
