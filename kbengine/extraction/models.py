"""The black boxes that can be trained on the spot."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from kbengine.errors import OptionError, check_choice
from kbengine.extraction.examples import AnswerEncoder, Examples, Predict
from kbengine.geometry.values import Column, Floats, Value
from kbengine.options import OPTIONS

_NEIGHBOURS = 15


def trained(
    name: str,
    examples: Examples,
    labels: Column,
    is_regression: bool,
    seed: int,
    costs: Mapping[Value, float],
) -> Predict:
    """With ``costs``, it gives the class that it would cost most to miss, not the likeliest."""
    from sklearn.impute import SimpleImputer
    from sklearn.pipeline import make_pipeline

    answers = AnswerEncoder(is_regression)
    numbers = answers.numbers(labels, len(examples.matrix))
    if len(answers.classes) == 1:
        raise OptionError(f"the training rows have one class only, {answers.classes[0]}.")
    model = _model(name, is_regression, len(numbers), seed)
    imputer = SimpleImputer(strategy="median", add_indicator=True, keep_empty_features=True)
    model = make_pipeline(imputer, model)
    model.fit(examples.encoded(examples.matrix)[0], numbers)

    def predict(matrix: Floats) -> Column:
        encoded = examples.encoded(matrix)[0]
        if costs:
            stakes = model.predict_proba(encoded) * [costs[label] for label in answers.classes]
            return Column.from_codes(stakes.argmax(axis=1), answers.classes)
        predicted = model.predict(encoded)
        if is_regression:
            return Column(predicted)
        return Column.from_codes(predicted.astype(int), answers.classes)

    return predict


def _model(name: str, is_regression: bool, rows: int, seed: int) -> Any:
    from sklearn import compose, ensemble, naive_bayes, neighbors, neural_network
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    check_choice("the model", name, OPTIONS["model"].choices)
    kind = "Regressor" if is_regression else "Classifier"
    if name == "nb":
        if is_regression:
            raise OptionError("naive Bayes is for classification, but this task is regression.")
        return naive_bayes.GaussianNB()
    if name in ("gb", "rf"):
        family = "GradientBoosting" if name == "gb" else "RandomForest"
        return getattr(ensemble, family + kind)(random_state=seed)
    if name == "knn":
        learner = getattr(neighbors, "KNeighbors" + kind)(min(_NEIGHBOURS, rows))
    else:
        learner = getattr(neural_network, "MLP" + kind)(max_iter=2000, random_state=seed)
    scaled = make_pipeline(StandardScaler(), learner)
    if is_regression:
        return compose.TransformedTargetRegressor(scaled, transformer=StandardScaler())
    return scaled
