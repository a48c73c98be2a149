"""Ensembles as theories, against their own libraries."""

import json
import pickle
import re
from functools import cache

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn import ensemble, linear_model, preprocessing
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

import kbengine

pytestmark = pytest.mark.filterwarnings(
    "ignore:X does not have valid feature names", "ignore:Found unknown categories"
)

NUMBERS = ["age", "pay", "debt"]
SMALL = {"n_estimators": 12, "max_depth": 4, "random_state": 0}
XGB = {**SMALL, "n_jobs": 1}
LGBM = {**SMALL, "n_jobs": 1, "verbose": -1, "learning_rate": 0.5}
HIST = {"max_iter": 12, "max_depth": 4, "learning_rate": 0.5}


@cache
def people(seed=0, gaps=True):
    random = np.random.default_rng(seed)
    rows = pd.DataFrame(
        {
            "age": random.integers(18, 80, 400).astype(float),
            "pay": random.normal(40, 15, 400).round(1),
            "debt": random.exponential(8, 400).round(1) * (random.random(400) < 0.6),
            "town": pd.Series(random.choice(["Ely", "Bath", "St Ives", "York"], 400), dtype=object),
            "grade": random.choice([0, 3, 7, 40], 400),
        }
    )
    worth = (
        rows.pay / 15
        - rows.debt / 6
        - (rows.debt == 0)
        + 2 * (rows.town == "Bath")
        + (rows.grade == 7) * 2
    )
    if gaps:
        rows = rows.assign(
            pay=rows.pay.mask(random.random(400) < 0.15),
            town=rows.town.mask(random.random(400) < 0.1),
        )
        worth += 2 * rows.pay.isna() - 2 * rows.town.isna()
    three = np.digitize(worth, worth.quantile([0.33, 0.66]))
    return rows, {
        "two": (worth > worth.median()).astype(int),
        "three": three,
        "words": np.array(["low", "mid", "high"])[three],
        "amount": np.exp(worth / 3),
    }


def on_the_edges(theory, rows):
    """The rows again, with numbers on each side of every threshold, and as near to it as floats go."""
    random, rows = np.random.default_rng(1), rows.copy()
    for name in NUMBERS:
        found = re.findall(
            rf"\b{name} [<>=]+ (-?\d+(?:\.\d+)?(?:e[-+]?\d+)?)",
            kbengine.dumps(theory),
            re.IGNORECASE,
        )
        if cuts := [*map(float, found)]:
            near = np.concatenate([cuts, np.nextafter(cuts, np.inf), np.nextafter(cuts, -np.inf)])
            rows[name] = np.where(
                random.random(len(rows)) < 0.6, random.choice(near, len(rows)), rows[name]
            )
    return rows


def assert_predicts_alike(theory, predict, rows):
    rows = pd.concat([rows, on_the_edges(theory, rows)], ignore_index=True)
    wanted = predict(rows)
    for engine in ("auto", "prolog"):
        said = theory.predict(rows, engine=engine).tolist()
        assert said == (
            pytest.approx(wanted, rel=1e-5, abs=1e-5)
            if wanted.dtype.kind == "f"
            else wanted.tolist()
        )
    assert len(set(wanted.tolist())) > 1


@pytest.mark.parametrize(
    ("model", "target", "gaps"),
    [
        (ensemble.RandomForestClassifier(**SMALL), "two", True),
        (ensemble.RandomForestClassifier(**SMALL), "words", True),
        (ensemble.RandomForestRegressor(**SMALL), "amount", True),
        (ensemble.ExtraTreesClassifier(**SMALL), "three", False),
        (ensemble.GradientBoostingClassifier(**SMALL), "two", False),
        (ensemble.GradientBoostingClassifier(**SMALL, loss="exponential"), "two", False),
        (ensemble.GradientBoostingClassifier(**SMALL), "words", False),
        (ensemble.GradientBoostingRegressor(**SMALL, loss="huber"), "amount", False),
        (ensemble.AdaBoostClassifier(n_estimators=4), "two", False),
        (ensemble.AdaBoostClassifier(n_estimators=4), "words", False),
        (ensemble.HistGradientBoostingClassifier(**HIST), "two", True),
        (ensemble.HistGradientBoostingClassifier(**HIST), "words", True),
        (ensemble.HistGradientBoostingRegressor(**HIST, loss="poisson"), "amount", True),
        (xgboost.XGBClassifier(**XGB), "two", True),
        (xgboost.XGBClassifier(**XGB), "three", True),
        (xgboost.XGBClassifier(**XGB, objective="binary:hinge"), "two", True),
        (xgboost.XGBClassifier(**XGB, booster="dart", rate_drop=0.5), "two", True),
        (xgboost.XGBClassifier(**XGB, tree_method="exact", gamma=8), "two", True),
        (xgboost.XGBRFClassifier(**XGB), "two", True),
        (xgboost.XGBRegressor(**XGB), "amount", True),
        (xgboost.XGBRegressor(**XGB, objective="reg:gamma"), "amount", True),
        (xgboost.XGBRegressor(**XGB, objective="reg:logistic"), "two", True),
        (lightgbm.LGBMClassifier(**LGBM), "two", True),
        (lightgbm.LGBMClassifier(**LGBM), "words", True),
        (lightgbm.LGBMClassifier(**LGBM, objective="multiclassova"), "three", True),
        (lightgbm.LGBMRegressor(**LGBM), "amount", True),
        (lightgbm.LGBMRegressor(**LGBM, zero_as_missing=True), "amount", True),
        (lightgbm.LGBMRegressor(**LGBM, use_missing=False), "amount", True),
        (lightgbm.LGBMRegressor(**LGBM, objective="tweedie"), "amount", True),
        (lightgbm.LGBMRegressor(**LGBM, objective="cross_entropy"), "two", True),
        (lightgbm.LGBMRegressor(**LGBM, boosting_type="rf", subsample=0.5, subsample_freq=1), "amount", True),
    ],
    ids=lambda each: type(each).__name__ if hasattr(each, "fit") else str(each),
)  # fmt: skip
@pytest.mark.sampled(3)
def test_a_fitted_ensemble_predicts_as_its_library_does(model, target, gaps):
    rows, labels = people(0, gaps)
    model.fit(rows[NUMBERS], labels[target])
    fresh = people(1, gaps)[0][NUMBERS].copy()
    if gaps:
        fresh.loc[::9, "debt"] = np.nan  # never missing in training
    assert_predicts_alike(kbengine.from_sklearn(model), model.predict, fresh)


def as_categories(rows):
    kinds = {
        "town": pd.CategoricalDtype(["Bath", "Ely", "St Ives", "York"]),
        "grade": pd.CategoricalDtype([0, 3, 7, 40]),
    }
    return rows.astype(kinds)


@pytest.mark.parametrize(
    "model",
    [
        xgboost.XGBRegressor(**XGB, enable_categorical=True),
        xgboost.XGBRegressor(**XGB, enable_categorical=True, max_cat_to_onehot=1),
        lightgbm.LGBMRegressor(**LGBM),
        ensemble.HistGradientBoostingRegressor(**HIST),
    ],
)  # fmt: skip
def test_categorical_splits_are_on_the_categories_own_names(model):
    rows, labels = people()
    theory = kbengine.from_sklearn(model.fit(as_categories(rows), labels["amount"]))
    assert "Town" in kbengine.dumps(theory).partition(":-")[2]
    assert_predicts_alike(theory, lambda r: model.predict(as_categories(r)), people(1)[0])


def test_lightgbm_cuts_the_fraction_off_a_numbered_category():
    rows, labels = people()
    rows = rows[[*NUMBERS, "grade"]]
    model = lightgbm.LGBMRegressor(**LGBM).fit(
        rows, labels["amount"] + 9 * (rows.grade % 40 == 0), categorical_feature=["grade"]
    )
    odd = rows.assign(grade=np.resize([-1, -0.5, 0, 0.9, 3, 7.5, 8, 40, 99, np.nan], len(rows)))
    assert_predicts_alike(kbengine.from_sklearn(model), model.predict, odd)


def one_hot(**options):
    return preprocessing.OneHotEncoder(handle_unknown="ignore", **options)


@pytest.mark.parametrize(
    ("numbers", "words", "model"),
    [
        (make_pipeline(SimpleImputer(), preprocessing.StandardScaler()), one_hot(), ensemble.GradientBoostingRegressor(**SMALL)),
        (make_pipeline(preprocessing.MinMaxScaler(), SimpleImputer(add_indicator=True)), one_hot(drop="first"), ensemble.RandomForestRegressor(**SMALL)),
        (preprocessing.RobustScaler(), make_pipeline(SimpleImputer(strategy="most_frequent"), one_hot(sparse_output=False)), xgboost.XGBRegressor(**XGB)),
        (preprocessing.MaxAbsScaler(), make_pipeline(one_hot(sparse_output=False), preprocessing.StandardScaler()), lightgbm.LGBMRegressor(**LGBM)),
        ("passthrough", preprocessing.OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1), ensemble.HistGradientBoostingRegressor(**HIST)),
        (SimpleImputer(strategy="median"), make_pipeline(SimpleImputer(strategy="constant", fill_value="none"), one_hot()), DecisionTreeClassifier(max_depth=4)),
    ],
)  # fmt: skip
@pytest.mark.sampled(2)
def test_a_pipeline_is_read_in_the_original_units(numbers, words, model):
    rows, labels = people()
    steps = make_column_transformer(
        (words, ["town"]), (numbers, slice("age", "debt")), (one_hot(sparse_output=False), [4])
    )
    pipeline = make_pipeline(steps, model).fit(
        rows, labels["words" if hasattr(model, "predict_proba") else "amount"]
    )
    theory, fresh = kbengine.from_sklearn(pipeline), people(1)[0].copy()
    fresh.loc[::11, "town"] = "Hull"
    assert theory.features == tuple(rows.columns)
    assert_predicts_alike(theory, pipeline.predict, fresh)


@pytest.mark.parametrize(
    "steps", [[], ["passthrough"], [preprocessing.StandardScaler()], [SimpleImputer(), preprocessing.MinMaxScaler()]]
)  # fmt: skip
def test_one_tree_scores_the_same_alone_and_in_a_pipeline(steps):
    rows, labels = people(0, False)
    tree, rows = DecisionTreeClassifier(max_depth=3, random_state=0), rows[NUMBERS]
    alone = kbengine.from_sklearn(tree.fit(rows, labels["words"]))
    pipeline = make_pipeline(*steps, tree).fit(rows, labels["words"])
    piped = kbengine.from_sklearn(pipeline)
    assert [rule.outcome for rule in piped.rules] == [rule.outcome for rule in alone.rules]
    assert piped.fires(rows).tolist() == alone.fires(rows).tolist()
    scores = [
        kbengine.score(each, rows.assign(y=labels["words"]), target="y", readability="conditions").wind
        for each in (alone, piped, pipeline)
    ]  # fmt: skip
    assert scores == [scores[0]] * 3
    if steps in ([], ["passthrough"]):
        assert kbengine.dumps(piped) == kbengine.dumps(alone)


@pytest.mark.parametrize("library", ["xgboost", "lightgbm"])
def test_a_file_predicts_up_to_the_best_round(library, write):
    (rows, labels), (later, checks) = people(), people(1)
    held = [(later[NUMBERS], checks["two"])]
    many = {"n_estimators": 30, "learning_rate": 1.5}
    if library == "xgboost":
        model = xgboost.XGBClassifier(**XGB | many, early_stopping_rounds=3)
        model.fit(rows[NUMBERS], labels["two"], eval_set=held, verbose=False).save_model(
            path := "m.json"
        )
        assert model.best_iteration + 1 < model.get_booster().num_boosted_rounds()
    else:
        model = lightgbm.LGBMClassifier(**LGBM | many, early_stopping_rounds=3)
        model.fit(rows[NUMBERS], labels["two"], eval_set=held).booster_.save_model(path := "m.txt")
    for theory in (kbengine.load(path), kbengine.from_sklearn(model)):
        assert_predicts_alike(theory, model.predict, later[NUMBERS])
    named = kbengine.load(path, classes=["yes", "no"]).predict(later)
    assert (named == "yes").tolist() == (model.predict(later[NUMBERS]) == 1).tolist()


def test_a_files_classes_are_named_by_their_codes(write):
    rows, labels = people()
    model = xgboost.XGBClassifier(**XGB).fit(rows[NUMBERS], labels["three"])
    model.save_model("m.json")
    named = kbengine.load("m.json", classes=["2=c", "0=a", "1=b"]).predict(rows)
    assert named.tolist() == ["abc"[code] for code in model.predict(rows[NUMBERS])]
    for unclear in (["a", "b"], ["a", "b", "c"], ["0=a", "1=b"], ["0=a", "1=b", "3=c"]):
        with pytest.raises(kbengine.RulesError, match="it has 3 classes"):
            kbengine.load("m.json", classes=unclear)
    with pytest.raises(kbengine.DataError, match=r"`classes=.'0=NAME'"):
        kbengine.score("m.json", rows.assign(y=named), target="y")


@pytest.mark.parametrize(
    ("model", "named"),
    [
        (linear_model.RANSACRegressor(), "RANSACRegressor"),
        (ensemble.AdaBoostRegressor(n_estimators=2), "AdaBoostRegressor"),
        (ensemble.BaggingRegressor(n_estimators=2), "BaggingRegressor"),
        (ensemble.GradientBoostingRegressor(**SMALL, init=linear_model.Ridge()), "Ridge"),
        (ensemble.AdaBoostClassifier(linear_model.LogisticRegression(), n_estimators=2), "LogisticRegression"),
        (make_pipeline(PCA(), ensemble.RandomForestRegressor(**SMALL)), "PCA"),
        (make_pipeline(preprocessing.MinMaxScaler(clip=True), ensemble.RandomForestRegressor(**SMALL)), "clip"),
        (make_pipeline(one_hot(min_frequency=5), ensemble.RandomForestRegressor(**SMALL)), "infrequent"),
        (make_pipeline(one_hot(), xgboost.XGBRegressor(**XGB)), "sparse"),
        (xgboost.XGBRegressor(booster="gblinear", n_estimators=2), "gblinear"),
        (xgboost.XGBRegressor(**XGB, missing=0), "missing=0"),
        (xgboost.XGBRegressor(**XGB, objective="binary:logistic"), "gives classes"),
        (xgboost.XGBRegressor(**XGB, objective="rank:pairwise"), "rank:pairwise"),
        (lightgbm.LGBMRegressor(**LGBM, linear_tree=True), "linear_tree"),
        (lightgbm.LGBMRegressor(**LGBM, reg_sqrt=True), "sqrt"),
    ],
)  # fmt: skip
def test_what_is_not_supported_is_refused_by_name(model, named):
    rows, labels = people(0, False)
    with pytest.raises(kbengine.OptionError, match=named):
        kbengine.from_sklearn(model.fit(rows[NUMBERS], labels["two"]))


def test_a_model_that_is_not_fitted_is_refused():
    for model in (
        ensemble.RandomForestClassifier(),
        xgboost.XGBClassifier(),
        lightgbm.LGBMClassifier(),
    ):
        with pytest.raises(kbengine.OptionError, match="not fitted"):
            kbengine.from_sklearn(model)


def test_damaged_files_and_pickles_are_refused(write, cli):
    rows, labels = people()
    boosted = xgboost.XGBClassifier(**XGB).fit(rows[NUMBERS], labels["two"])
    raw = boosted.get_booster().save_raw("json").decode()
    looped = json.loads(raw)
    looped["learner"]["gradient_booster"]["model"]["trees"][0]["left_children"][1] = 0
    text = (
        lightgbm.LGBMClassifier(**LGBM).fit(rows[NUMBERS], labels["two"]).booster_.model_to_string()
    )
    damaged = [
        raw[:500],
        re.sub(r'"default_left":\[.*?\],', "", raw),
        json.dumps(looped),
        text[:900],
        text.replace("split_feature=", "split_feature=9"),
    ]
    for content in damaged:
        run = cli("convert", write("model", content))
        assert (run.status, "is not a complete" in run.err) == (2, True), run.err
    run = cli("convert", write("model.pkl", pickle.dumps(boosted)))
    assert (run.status, "pickle" in run.err) == (2, True)


@cache
def boosted():
    rows, labels = people()
    model = xgboost.XGBClassifier(**XGB, monotone_constraints=(0, 1, 0)).fit(
        rows[NUMBERS], labels["two"]
    )
    return model, kbengine.from_sklearn(model), rows[NUMBERS]


def test_its_size_is_its_leaves_and_it_explains_by_the_leaves_that_it_reaches():
    model, theory, rows = boosted()
    for each in (theory, kbengine.loads(kbengine.dumps(theory))):
        assert each.size == "".join(model.get_booster().get_dump()).count("leaf=")
        near = pd.concat([rows[:1]] * 300, ignore_index=True) + np.random.default_rng(0).normal(
            0, 3, (300, 3)
        )
        region = each.explain(rows.iloc[0].to_dict()).region
        inside = np.array([row in region for row in near.to_dict("records")])
        assert (inside == (model.apply(near) == model.apply(rows[:1])).all(axis=1)).all()
        assert 0 < sum(inside) < 300


def test_it_is_compared_by_boxes_between_its_leaves_and_its_classes():
    model, theory, rows = boosted()
    leaves, classes = (
        (np.unique(each, axis=0, return_counts=True)[1] ** 2).sum() / len(rows) ** 2
        for each in (model.apply(rows), model.predict(rows))
    )
    found = kbengine.compare(theory, kbengine.loads("1 otherwise"), rows, subset="all")
    assert 5 * leaves < found.sensitive_overlapping < classes


def test_trees_of_any_size_are_found_on_many_rows():
    (rows, labels), fresh = people(), people(1)[0][NUMBERS]
    sizes = [2, 9, 33, 64, 65, 200]
    forest = ensemble.RandomForestRegressor(1, warm_start=True, random_state=0)
    for count, leaves in enumerate(sizes, 1):
        forest.set_params(n_estimators=count, max_leaf_nodes=leaves).fit(
            rows[NUMBERS], labels["amount"]
        )
    many = pd.concat([fresh] * 100)
    assert (kbengine.from_sklearn(forest).predict(many) == forest.predict(many)).all()


def test_the_library_bears_out_what_is_proved_and_found():
    model, theory, rows = boosted()

    def says(*instances):
        return model.predict(pd.DataFrame(instances, dtype=float)[NUMBERS]).tolist()

    rising, falling = kbengine.verify(
        theory, ["rises(pay, [0, 1])", "rises(debt, [0, 1])"]
    ).properties
    assert (rising.holds, falling.holds, says(*falling.witnesses)) == (True, False, [1, 0])
    for instance in rows.dropna()[:3].to_dict("records"):
        wanted = 1 - says(instance)[0]
        assert says(instance | dict(kbengine.why_not(theory, instance, wanted, rows).changes)) == [
            wanted
        ]


def test_a_few_features_force_its_answer_in_the_library_too():
    model, theory, rows = boosted()
    rows, sizes = rows.dropna(), []
    for instance in rows[:4].to_dict("records"):
        found = kbengine.explain_minimal(theory, instance, rows)
        held = rows.assign(**{name: instance[name] for name in found.sufficient})
        assert set(model.predict(held)) == {found.outcome}
        sizes.append(len(found.sufficient))
    assert min(sizes) < len(NUMBERS)


def test_an_engine_keeps_an_ensemble_as_it_was(write):
    model, theory, rows = boosted()
    model.save_model("model.json")
    with kbengine.Engine(store="store.db") as engine:
        engine.load("model.json")
    with kbengine.Engine(store="store.db") as engine:
        kept = engine.knowledge_bases["model"]
        assert (kept.size, kept.predict(rows).tolist()) == (
            theory.size,
            model.predict(rows).tolist(),
        )
