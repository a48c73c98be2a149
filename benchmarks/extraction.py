"""What extraction costs beyond the model's own predictions."""

from __future__ import annotations

import time
from collections.abc import Iterator

import numpy as np
from measuring import Figure, against, seconds
from sklearn.ensemble import GradientBoostingClassifier
from workloads import rows

import kbengine


def figures() -> Iterator[Figure]:
    sample = rows(2000, features=4)
    labels = np.sin(9 * sample[:, 0]) > np.cos(7 * sample[:, 1])
    model, in_model = GradientBoostingClassifier(random_state=0).fit(sample, labels), []

    def predict(matrix: np.ndarray) -> np.ndarray:
        start = time.perf_counter()
        answers = model.predict(matrix)
        in_model.append(time.perf_counter() - start)
        return answers

    extractor = kbengine.GridEx(
        predict, slices={"feature_0": 10, "feature_1": 10}, min_examples=250
    )
    extractor.fit(sample)
    in_model.clear()
    beyond = seconds(lambda: extractor.fit(sample)) - sum(in_model)
    work = "GridEx beyond the model, 100 cells of 250 examples, 2,000 rows"
    yield against(work, beyond, "the model", sum(in_model), "≤ 0.2 s")
