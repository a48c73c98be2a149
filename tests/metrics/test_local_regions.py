"""Scores and ensembles explain a row by a box round it, in which its outcome prevails."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from xgboost import XGBClassifier

import kbengine
from kbengine import compare, loads
from kbengine.geometry.matching import holds
from kbengine.metrics.similarity import METRICS
from kbengine.options import checked
from kbengine.study import local_boxes
from kbengine.study.study import Study

SCORES = [
    "high if at least 2 of (a > 5, b > 5, zone = north, n >= 3)\nlow otherwise",
    "let S = (2 if a > 7 else 1 if a > 3) + (1 if b > 5 or zone = east) + (1 if n < 2)\nS otherwise",
    "let S = 0.7 * a - 0.4 * b + (2 if zone = north) + (1 if n > 3)\nnone if n = 0\nhigh if S > 1\nlow otherwise",
    "high if a / (b - 5) + abs(n - 2) ^ 2 - ln(a) > 2\nlow if a + b < 9",
]


def table(count, seed=0):
    random = np.random.default_rng(seed)
    numbers = {
        "a": random.uniform(0.1, 10, count),
        "b": random.uniform(0, 10, count),
        "n": random.integers(0, 6, count),
    }
    return pd.DataFrame(numbers | {"zone": random.choice(["north", "south", "east"], count)})


def models():
    rows = table(400).drop(columns="zone")
    classes = np.digitize(rows.a + rows.b * (rows.n > 2), [5, 10])
    yield XGBClassifier(n_estimators=8, max_depth=3, n_jobs=1).fit(rows, classes)
    yield RandomForestClassifier(3, random_state=0).fit(rows, (rows.a * 40 % 7 > 3) * 1)


@pytest.mark.parametrize("number", range(len(SCORES) + 2))
def test_each_row_lies_in_its_box_among_rows_like_it(number):
    theory = (
        loads(SCORES[number])
        if number < len(SCORES)
        else kbengine.from_sklearn([*models()][number - len(SCORES)])
    )
    rows = table(3000, seed=1).mask(np.random.default_rng(2).random((3000, 4)) < 0.02)
    study = Study.of([theory], rows, checked({"engine": "numpy"}))
    [whole], [local] = study.predictors, study.explaining("sound").predictors
    answers, dense = np.array(whole.answers.cells(), dtype=object), study.dataset.rows
    assert ((local.firings.fired > 0) == (whole.firings.answering() > 0)).all()
    sizes, alike = [], []
    for rule, box in enumerate(local.decisions.stated[1:], 1):
        inside, own = holds(box, dense), local.firings.fired == rule
        assert inside[own].all()
        [outcome] = set(answers[own])
        sizes.append(own.sum())
        alike.append(np.mean(answers[inside] == outcome))
    assert max(sizes) > 100
    least = [1, 1, 0.9, 0.9, 0.9, 0.6][number]  # points have no exceptions, and noise has many
    assert np.average(alike, weights=sizes) >= least


def test_a_model_of_noisy_labels_is_as_near_to_a_guideline_as_what_it_learnt():
    random = np.random.default_rng(0)
    rows = pd.DataFrame(random.normal(size=(4000, 5)).round(2), columns=list("abcde"))
    guideline = loads("1 if a > 0.5\n0 if a <= 0.5 and b <= 0.3\n0 if a <= -0.3\n1 if b > 0.3")
    found, is_flipped = [], random.random(len(rows)) < 0.1
    for a, b in ((rows.a, rows.b), (rows.a - 0.5, rows.b - 0.5), (rows.c, rows.d)):
        labels = ((a > 0.5) | (a > -0.3) & (b > 0.3)) ^ is_flipped
        model = kbengine.from_sklearn(XGBClassifier(n_jobs=1).fit(rows, labels * 1))
        found.append(compare(model, guideline, rows))
    for metric in METRICS:
        learnt, shifted, unrelated = (getattr(each, metric) for each in found)
        assert learnt > 0.9 > shifted > unrelated > 0.05
    backwards = compare(model, guideline, rows[::-1])
    assert backwards.perfect_overlapping == pytest.approx(found[-1].perfect_overlapping)


def test_a_cut_that_pays_only_with_the_next_is_found():
    parity = loads("let S = (1 if a > 5) + (1 if b > 5)\nodd if S = 1\neven otherwise")
    listed = loads(
        "odd if a > 5 and b <= 5\nodd if a <= 5 and b > 5\n"
        "even if a > 5 and b > 5\neven if a <= 5 and b <= 5"
    )
    assert compare(parity, listed, table(50)).perfect_overlapping == 1


def test_points_that_no_row_is_like_raise_no_error():
    ratio = loads("high if a + 1 / (n - m) > 5\nlow otherwise")
    rows = table(200).assign(m=lambda each: each.n + 1)
    assert compare(ratio, ratio, rows).sensitive_overlapping == 1


def test_a_score_that_answers_no_row_is_like_nothing():
    silent = loads("high if a + b > 100")
    assert compare(silent, loads(SCORES[0]), table(20), subset="all").perfect_overlapping == 0


def test_a_quantity_is_explained_by_its_band():
    rows, steps = table(1000), loads("let S = (1 if a > 5) + (0.1 if b > 5)\nS otherwise")
    halves = loads("1 if a > 5\n0 otherwise")
    assert compare(steps, halves, rows, tolerance=0.2).perfect_overlapping == 1
    assert compare(steps, halves, rows, tolerance=0.05).perfect_overlapping < 0.6


def test_a_count_is_explained_by_the_tests_that_suffice():
    rows = pd.DataFrame(np.random.default_rng(0).uniform(0, 10, (2000, 4)), columns=list("abcd"))
    one, other = (
        loads(f"high if at least 2 of (a > 5, b > 5, {x} > 5)\nlow otherwise") for x in "cd"
    )
    listed = loads("high if a > 5 and b > 5\nhigh if a > 5 and c > 5\nhigh if b > 5 and c > 5")
    assert 0.3 < compare(one, other, rows).sensitive_overlapping < 0.7
    assert compare(one, other, rows, region="exclusive").sensitive_overlapping == 1
    assert compare(one, one, rows).perfect_overlapping == 1
    assert compare(one, listed, rows, region="sound").perfect_overlapping > 0.8


def test_many_rows_are_explained_by_a_sample(monkeypatch):
    pair, rows = [loads(SCORES[0]), loads(SCORES[2])], table(4000)
    whole = compare(*pair, rows)
    monkeypatch.setattr(local_boxes, "MOST_EXPLAINED", 1500)
    part = compare(*pair, rows)
    assert (whole.explained_rows, part.explained_rows, part.exact) == (4000, 1500, False)
    assert part.agreement == whole.agreement
    assert part.sensitive_overlapping == pytest.approx(whole.sensitive_overlapping, abs=0.05)


def test_size_counts_the_terms_of_a_score():
    branching = "f(A, B, N, high) :- ( N > 1 -> C = 2 ; C = 3 ), 2 * A - B > C."
    texts = SCORES[0], SCORES[2], "high if a / b > 2", branching
    assert [loads(text).size for text in texts] == [6, 7, 1, 3]


def test_a_logistic_model_with_an_imputer_explains_its_incomplete_rows_too():
    rows = table(600).drop(columns="zone")
    labels, rows = (rows.a + rows.b > 10) * 1, rows.assign(a=rows.a.mask(rows.index < 60))
    model = make_pipeline(SimpleImputer(), LogisticRegression()).fit(rows, labels)
    theory, near = kbengine.from_sklearn(model), loads("1 if a + 1.6 * b > 13\n0 otherwise")
    found = compare(theory, near, rows)
    assert found.explained_rows == 600
    assert 0.2 < found.sensitive_overlapping < 0.9
    assert compare(theory, theory, rows).perfect_overlapping == 1
    assert kbengine.check(theory)
    assert kbengine.check(theory, rows)


def test_size_counts_the_linear_terms_beside_a_table_of_points():
    rows = table(300)
    coder = make_column_transformer((OneHotEncoder(), ["zone"]), remainder="passthrough")
    model = make_pipeline(coder, LogisticRegression()).fit(rows, (rows.a > rows.b) * 1)
    assert kbengine.from_sklearn(model).size == 4 + 3
