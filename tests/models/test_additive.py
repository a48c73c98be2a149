"""Linear and other additive models, cut-offs and wrappers, each against its own library."""

import json
import pickle
import warnings
from functools import cache
from importlib import import_module
from importlib.metadata import version

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn import ensemble, linear_model, preprocessing, svm
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_selection import SelectKBest
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import (
    FixedThresholdClassifier,
    GridSearchCV,
    RandomizedSearchCV,
    TunedThresholdClassifierCV,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

import kbengine
from kbengine.formats.ensembles import linear
from kbengine.knowledge.knowledge_base import inside
from kbengine.program.tree_clauses import tree_in

NUMBERS = ["age", "load", "rest"]


@cache
def patients(seed=0, count=300):
    random = np.random.default_rng(seed)
    rows = pd.DataFrame(
        {
            "age": random.integers(20, 90, count),
            "load": random.normal(5, 2, count),
            "rest": random.uniform(0, 9, count).round(1),
            "ward": random.choice(["east", "north", "St Ives"], count),
        }
    )
    amount = 0.05 * rows.age + 0.4 * rows.load - 0.3 * rows.rest + (rows.ward == "east") - 4
    return rows, (amount + random.normal(0, 0.8, count)).to_numpy()


def answers(kind):
    amount = patients()[1]
    three = np.array(["low", "mid", "top"])[np.digitize(amount, [-1, 0.5])]
    return {0: np.exp(amount / 4), 2: np.where(amount > 0, "sick", "fit"), 3: three}[kind]


def fitted(model, kind=2, rows=None):
    with warnings.catch_warnings(action="ignore"):
        return model.fit(patients()[0][NUMBERS] if rows is None else rows, answers(kind))


def both_samples(columns=NUMBERS):
    """Those that were fitted lie on thresholds and ties."""
    return pd.concat([patients()[0], patients(1)[0]], ignore_index=True)[columns]


def with_gaps(rows):
    return rows.mask(np.random.default_rng(3).random(rows.shape) < 0.15)


def assert_same(model, rows=None, theory=None, **options):
    rows, theory = both_samples() if rows is None else rows, theory or kbengine.from_sklearn(model)
    said = np.ravel(model.predict(rows)).tolist()
    expected = pytest.approx(said, rel=1e-6) if isinstance(said[0], float) else said
    assert theory.predict(rows, **options).tolist() == expected


def assert_same_at_cut_offs(model, rows=None, read=None):
    rows = both_samples() if rows is None else rows
    read = read or (lambda **options: kbengine.from_sklearn(model, **options))
    chances = model.predict_proba(rows)[:, 1]
    assert read(outcome="probability").predict(rows).tolist() == pytest.approx(chances, abs=1e-6)
    for bound in (0.3, 0.6):
        expected = np.asarray(model.classes_)[(chances >= bound) * 1]
        assert read(threshold=bound).predict(rows).tolist() == expected.tolist()


def scaled(model):
    return make_pipeline(preprocessing.StandardScaler(), model)


def forest():
    return ensemble.RandomForestClassifier(10, max_depth=6, random_state=0)


def boosted(**settings):
    return ensemble.GradientBoostingClassifier(n_estimators=8, max_depth=2, **settings)


@pytest.mark.parametrize("name", linear.NAMES.split())
@pytest.mark.sampled(8)
def test_a_linear_model_predicts_as_it_does(name):
    homes = [each for each in (linear_model, svm) if hasattr(each, name)]
    if not homes and name.startswith("Passive"):
        pytest.skip("scikit-learn has dropped it")
    with warnings.catch_warnings(action="ignore"):
        model = getattr(homes[0], name)() if homes else LinearDiscriminantAnalysis()
    is_classifier = model.__sklearn_tags__().estimator_type == "classifier"
    for kind in (2, 3) if is_classifier else (0,):
        assert_same(fitted(scaled(model), kind))


@pytest.mark.parametrize("kind", [0, 2, 3])
@pytest.mark.parametrize("encoder", [preprocessing.OneHotEncoder(drop="first"), preprocessing.OrdinalEncoder()])  # fmt: skip
@pytest.mark.sampled(3)
def test_a_pipeline_fills_scales_and_encodes(kind, encoder):
    numbers = make_pipeline(SimpleImputer(add_indicator=True), preprocessing.MinMaxScaler())
    words = make_pipeline(SimpleImputer(strategy="most_frequent"), encoder)
    steps = make_column_transformer((numbers, NUMBERS), (words, ["ward"]))
    last = LogisticRegression() if kind else linear_model.Ridge()
    model = fitted(make_pipeline(steps, last), kind, with_gaps(patients()[0]))
    assert_same(model, with_gaps(both_samples([*NUMBERS, "ward"])))
    if kind == 2:
        claims = ["rises(age, [fit, sick])", "rises(rest, [fit, sick])"]
        found = kbengine.verify(kbengine.from_sklearn(model), claims)
        assert [each.holds for each in found.properties] == [True, False]


def test_a_linear_model_gives_no_answer_where_it_would_raise():
    steps = make_column_transformer(
        (preprocessing.OrdinalEncoder(), ["ward"]), remainder="passthrough"
    )
    theory = kbengine.from_sklearn(fitted(scaled_after(steps), 2, patients()[0]))
    rows = {"age": [80, None, 80], "load": [9] * 3, "rest": [0] * 3, "ward": ["east", "east", "x"]}
    for engine in ("numpy", "prolog"):
        assert theory.predict(rows, engine=engine).tolist() == ["sick", None, None]


def scaled_after(steps):
    return make_pipeline(steps, scaled(LogisticRegression()))


def test_a_feature_that_is_not_selected_is_ignored():
    model = fitted(make_pipeline(SelectKBest(k=2), LogisticRegression()))
    assert_same(model)
    found = kbengine.verify(kbengine.from_sklearn(model), [f"ignores({n})" for n in NUMBERS])
    assert [each.holds for each in found.properties] == (~model[0].get_support()).tolist()


def test_a_coefficient_that_is_slightly_wrong_is_caught(monkeypatch):
    model, slope = fitted(scaled(LogisticRegression())), linear.Slope
    monkeypatch.setattr(linear, "Slope", lambda f, w, s: slope(f, w * (1.001 if f else 1), s))
    with pytest.raises(kbengine.OptionError, match="misreads this Pipeline"):
        kbengine.from_sklearn(model)


@pytest.mark.parametrize(
    "model",
    [
        scaled(LogisticRegression()),
        scaled(linear_model.SGDClassifier("modified_huber", alpha=1, random_state=0)),
        DecisionTreeClassifier(max_depth=3),
        forest(),
        boosted(),
        boosted(loss="exponential"),
        ensemble.AdaBoostClassifier(n_estimators=6),
        ensemble.HistGradientBoostingClassifier(max_iter=6, max_depth=2),
        lightgbm.LGBMClassifier(n_estimators=6, max_depth=2, sigmoid=2, n_jobs=1, verbose=-1),
    ],
    ids=lambda model: type(model).__name__,
)
@pytest.mark.sampled(3)
def test_a_model_is_read_at_a_cut_off_or_as_a_probability(model):
    assert_same_at_cut_offs(fitted(model))


@pytest.mark.parametrize(
    "model",
    [
        FixedThresholdClassifier(forest(), threshold=0.3, pos_label="fit"),
        FixedThresholdClassifier(boosted(), threshold=0.2, pos_label="fit"),
        FixedThresholdClassifier(scaled(svm.LinearSVC()), threshold=-0.4),
        FixedThresholdClassifier(ensemble.AdaBoostClassifier(n_estimators=5), threshold=0.3, pos_label="fit", response_method="decision_function"),
        FixedThresholdClassifier(DecisionTreeClassifier(max_depth=3)),
        TunedThresholdClassifierCV(boosted(), cv=2),
        scaled(GridSearchCV(LogisticRegression(), {"C": [0.01, 1]}, cv=2)),
        RandomizedSearchCV(scaled(LogisticRegression()), {"logisticregression__C": [0.1, 1]}, n_iter=2, cv=2),
        CalibratedClassifierCV(scaled(svm.LinearSVC()), cv=2),
        CalibratedClassifierCV(forest(), cv=2, method="isotonic"),
        CalibratedClassifierCV(forest(), cv=2),
        CalibratedClassifierCV(boosted(), cv=2, method="temperature"),
        CalibratedClassifierCV(boosted(), cv=2, method="isotonic", ensemble=False),
        CalibratedClassifierCV(DecisionTreeClassifier(max_depth=3), cv=2, ensemble=False),
        FixedThresholdClassifier(CalibratedClassifierCV(boosted(), cv=2), threshold=0.2),
    ],
    ids=lambda model: type(model).__name__,
)  # fmt: skip
@pytest.mark.sampled(5)
def test_a_wrapped_model_predicts_as_it_does(model):
    assert_same(fitted(model))
    if hasattr(model, "predict_proba"):
        assert_same_at_cut_offs(model)


def test_a_monotone_link_leaves_proofs_on_the_score():
    frozen = FrozenEstimator(fitted(scaled(LogisticRegression())))
    calibrated = fitted(CalibratedClassifierCV(frozen, method="isotonic"))
    for model in (calibrated, FixedThresholdClassifier(frozen, threshold=0.1)):
        assert_same(model, engine="numpy")
        found = kbengine.verify(kbengine.from_sklearn(model), ["rises(load, [fit, sick])"])
        assert found.properties[0].holds is True


def test_a_mean_of_calibrated_probabilities_is_proved_to_rise():
    model = fitted(CalibratedClassifierCV(scaled(svm.LinearSVC()), cv=2, method="isotonic"))
    theory = kbengine.from_sklearn(model, outcome="probability")
    found = kbengine.verify(theory, ["rises(age)", "falls(rest)", "falls(age)", "ignores(rest)"])
    assert [each.holds for each in found.properties] == [True, True, False, False]


@pytest.mark.parametrize(
    ("model", "kind", "options", "message"),
    [
        (LogisticRegression(), 3, {"threshold": 0.2}, "this one has 3 classes"),
        (linear_model.Ridge(), 0, {"outcome": "probability"}, "this one is a regression model"),
        (svm.LinearSVC(), 2, {"threshold": 0.2}, "this one gives no probability"),
        (LogisticRegression(), 2, {"threshold": 20}, "between 0 and 1"),
        (LogisticRegression(), 2, {"outcome": "risk"}, "probability"),
        (LogisticRegression(), 2, {"threshold": 0.2, "outcome": "probability"}, "not both"),
        (CalibratedClassifierCV(svm.LinearSVC(), cv=2), 3, {}, "other than two classes"),
        (GridSearchCV(LogisticRegression(), {"C": [1]}, cv=2, refit=False), 2, {}, "predict method|not refitted"),
        (make_pipeline(preprocessing.PolynomialFeatures(), linear_model.Ridge()), 0, {}, "the step PolynomialFeatures"),
    ],
)  # fmt: skip
def test_what_cannot_be_read_is_refused_by_name(model, kind, options, message):
    with pytest.raises(kbengine.OptionError, match=message):
        kbengine.from_sklearn(fitted(model, kind), **options)


def test_a_threshold_reaches_every_model_of_a_call(tmp_path, write, cli):
    rows = patients()[0][NUMBERS]
    booster = xgboost.XGBClassifier(n_estimators=5, max_depth=2, n_jobs=1)
    booster.fit(rows, answers(2) == "sick").save_model(path := tmp_path / "model.json")
    assert_same_at_cut_offs(booster, read=lambda **options: kbengine.load(path, **options))
    never = write("never.pl", "f(Age, 0) :- Age > 0.")
    bayes = GaussianNB().fit(rows, (answers(2) == "sick") * 1)
    for given, model in ((path, booster), (booster, booster), (bayes, bayes)):
        alarms = (model.predict_proba(rows)[:, 1] >= 0.2).sum()
        assert kbengine.diff(never, given, rows, threshold=0.2).differing_rows == alarms
        found = kbengine.diff(never, "column:one", rows.assign(one=1), model=given, threshold=0.2)
        assert json.loads(json.dumps(found.to_dict()))["model_with_second"] == alarms
    rows.to_csv(data := tmp_path / "rows.csv", index=False)
    said = cli("diff", never, path, "--data", data, "--threshold", "0.2", "--json")
    assert (
        json.loads(said.out)["differing_rows"] == (booster.predict_proba(rows)[:, 1] >= 0.2).sum()
    )
    for unused in (never, kbengine.load(path)):
        with pytest.raises(kbengine.OptionError, match="none is loaded here"):
            kbengine.verify(unused, ["ignores(age)"], threshold=0.2)


def test_trees_are_translated_without_their_prolog_and_as_it_would_be():
    rows = with_gaps(patients()[0])
    steps = make_column_transformer(
        (preprocessing.OneHotEncoder(), ["ward"]), remainder="passthrough"
    )
    model = fitted(make_pipeline(steps, forest()), 3, rows)
    theory = kbengine.from_sklearn(model)
    assert_same(model, rows, theory)
    helpers = [clause for clause in inside(theory).program.clauses if tree_in(clause)]
    assert theory.size == sum(tree.get_n_leaves() for tree in model[-1].estimators_)
    assert len(helpers) == 10
    assert not any("body" in vars(clause) for clause in helpers)
    assert_same(model, rows, pickle.loads(pickle.dumps(theory)), engine="prolog")
    theory = kbengine.from_sklearn(fitted(model, 2, rows), threshold=0.4)
    saved = kbengine.loads(kbengine.dumps(theory))
    direct, unfolded = (inside(each).evaluator().decisions for each in (theory, saved))
    assert direct.usage == unfolded.usage
    assert leaves_of(direct) == leaves_of(unfolded)


def leaves_of(decisions):
    picks = dict.fromkeys(pick for test in decisions.comparisons for pick in test.picks)
    return [[(dict(arm.sides), points) for arm, points in pick.arms] for pick in picks]


def library(name):
    with warnings.catch_warnings(action="ignore"):
        return import_module(name)


@pytest.mark.long
@pytest.mark.skipif(
    version("imodels").startswith("3.0.") and "penalty" not in LogisticRegression().get_params(),
    reason="imodels 3.0 cannot be imported with scikit-learn 1.10",
)
@pytest.mark.parametrize(
    ("name", "kind", "settings"),
    [
        ("FIGSClassifier", 2, {}),
        ("FIGSClassifier", 3, {}),
        ("FIGSRegressor", 0, {}),
        ("FIGSClassifierCV", 2, {"n_rules_list": [6], "n_trees_list": [3]}),
        ("RuleFitClassifier", 2, {"n_estimators": 6, "alpha": 1, "max_rules": None, "random_state": 0}),
        ("RuleFitRegressor", 0, {"n_estimators": 6, "random_state": 0}),
        ("RuleFitRegressor", 0, {"n_estimators": 6, "random_state": 0, "lin_standardise": False}),
        ("RuleFitRegressor", 0, {"n_estimators": 6, "random_state": 0, "include_linear": False}),
        ("SkopeRulesClassifier", 2, {"n_estimators": 3, "random_state": 0}),
        ("SkopeRulesClassifier", 2, {"n_estimators": 1, "precision_min": 1, "recall_min": 1}),
        ("HSTreeClassifier", 2, {"reg_param": 30}),
        ("HSTreeClassifier", 2, {"estimator_": forest(), "reg_param": 30}),
        ("HSTreeClassifierCV", 3, {}),
        ("HSTreeRegressor", 0, {"reg_param": 30}),
    ],
)  # fmt: skip
def test_a_model_of_imodels_predicts_as_it_does(name, kind, settings):
    model = fitted(getattr(library("imodels"), name)(**settings), kind)
    assert_same(model, engine="numpy")
    assert_same(model, engine="prolog")
    if kind == 2:
        assert_same_at_cut_offs(model)


@pytest.mark.parametrize("kind", [2, 0, 3])
@pytest.mark.sampled(3)
def test_an_ebm_predicts_as_it_does(kind):
    glassbox = library("interpret.glassbox")
    make = glassbox.ExplainableBoostingClassifier if kind else glassbox.ExplainableBoostingRegressor
    pairs = [("age", "load"), ("ward", "rest")]
    bins = {"max_bins": 16, "max_interaction_bins": 6}
    model = make(outer_bags=1, max_rounds=15, n_jobs=1, interactions=pairs, **bins)
    rows = with_gaps(both_samples([*NUMBERS, "ward"]))
    model = fitted(model, kind, rows[:300])
    rows.loc[::7, "ward"] = "unheard of"
    for engine in ("numpy", "prolog"):
        assert_same(model, rows, engine=engine)
    if kind == 2:
        assert_same_at_cut_offs(model, rows)


def catboost_model(kind, **settings):
    catboost = library("catboost")
    make = catboost.CatBoostClassifier if kind else catboost.CatBoostRegressor
    usual = {"iterations": 6, "depth": 3, "verbose": 0, "thread_count": 1}
    return make(**usual, allow_writing_files=False, **settings)


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        (2, {}),
        (2, {"nan_mode": "Max", "grow_policy": "Lossguide"}),
        (3, {}),
        (3, {"grow_policy": "Depthwise"}),
        (0, {}),
        (0, {"loss_function": "Poisson"}),
        (0, {"loss_function": "Tweedie:variance_power=1.5"}),
    ],
)
@pytest.mark.sampled(4)
def test_catboost_and_its_file_predict_as_it_does(kind, settings, tmp_path):
    rows = with_gaps(both_samples())
    model = fitted(catboost_model(kind, **settings), kind, rows[:300].fillna({"load": 5}))
    if kind == 2:
        model.set_probability_threshold(0.4)
    model.save_model(str(path := tmp_path / "model.json"), format="json")
    assert_same(model, rows)
    assert_same(model, rows, kbengine.load(path))
    if kind == 2:
        assert_same_at_cut_offs(model, rows, lambda **options: kbengine.load(path, **options))


def test_catboost_with_categories_or_a_damaged_file_is_refused(tmp_path):
    model = fitted(catboost_model(2, cat_features=["ward"]), 2, patients()[0])
    model.save_model(str(path := tmp_path / "model.json"), format="json")
    with pytest.raises(kbengine.RulesError, match="CatBoost with categorical_features"):
        kbengine.load(path)
    with pytest.raises(kbengine.OptionError, match="CatBoost with categorical"):
        kbengine.from_sklearn(model)
    with pytest.raises(kbengine.RulesError, match="not a complete CatBoost model"):
        kbengine.loads(path.read_text()[:500])
