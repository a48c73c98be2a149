"""What a library writes today, wrote once or may write next is read rightly, or refused."""

import json
import pickle
import re
from functools import cache

import lightgbm
import numpy as np
import pandas as pd
import polars as pl
import pytest
import xgboost
from sklearn import ensemble, preprocessing
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import kbengine
from kbengine.formats import fitted_trees
from kbengine.formats.ensembles import lightgbm as lightgbm_reader
from kbengine.formats.ensembles import pipelines
from kbengine.formats.ensembles import xgboost as xgboost_reader
from kbengine.formats.ensembles.additive import Additive
from kbengine.formats.tree import fork
from kbengine.geometry.side import MISSING
from kbengine.translation.arithmetic import threshold

XGB = {"n_estimators": 4, "max_depth": 3, "n_jobs": 1, "random_state": 0}
LGBM = {"n_estimators": 4, "learning_rate": 1, "n_jobs": 1, "verbose": -1, "min_data_per_group": 5}


@cache
def readings():
    random = np.random.default_rng(0)
    rows = pd.DataFrame(random.normal(50, 10, (300, 2)).round(1), columns=["heat", "load"])
    amount = rows.heat - rows.load + random.normal(0, 5, 300)
    return rows.assign(load=rows.load.mask(amount > 20)), amount


def saved(model):
    model.save_model("saved.json")
    with open("saved.json") as file:  # noqa: PTH123
        return json.load(file)


def trees_in(whole):
    booster = whole["learner"]["gradient_booster"]
    return booster.get("gbtree", booster)["model"]


def predicted(text, rows):
    return kbengine.loads(text).predict(rows).astype(float)


@pytest.mark.parametrize("limit", [-np.inf, np.inf])
@pytest.mark.parametrize("missing_goes_left", [0, 1])
def test_xgboost_may_split_at_an_infinity(limit, missing_goes_left, write):
    rows, amount = readings()
    whole = saved(xgboost.XGBRegressor(**XGB).fit(rows, amount))
    for tree in trees_in(whole)["trees"]:
        tree["split_indices"][0], tree["split_conditions"][0] = 1, limit
        tree["default_left"][0] = missing_goes_left
    wanted = xgboost.Booster(model_file=write("m.json", json.dumps(whole))).inplace_predict(rows)
    assert predicted(json.dumps(whole), rows) == pytest.approx(wanted, abs=1e-4)


def test_darts_weights_are_found_in_both_layouts(write):
    rows, amount = readings()
    model = xgboost.XGBRegressor(**XGB, booster="dart", rate_drop=0.9).fit(rows, amount)
    whole = saved(model)
    trees, learner = trees_in(whole), whole["learner"]
    weights = trees.pop("weight_drop", None) or learner["gradient_booster"]["weight_drop"]
    assert min(weights) < 1
    for learner["gradient_booster"] in (
        {"name": "dart", "gbtree": {"name": "gbtree", "model": trees}, "weight_drop": weights},
        {"name": "gbtree", "model": trees | {"weight_drop": weights}},
    ):
        assert predicted(json.dumps(whole), rows) == pytest.approx(model.predict(rows), abs=1e-4)


def as_in_1_5(whole, **estimator):
    """It stated a best round always, and a forest's size never."""
    trees, attributes = trees_in(whole), whole["learner"]["attributes"]
    size = trees["gbtree_model_param"].pop("num_parallel_tree")
    del trees["iteration_indptr"]
    estimator |= json.loads(attributes["scikit_learn"])
    attributes.update(best_iteration="0", best_ntree_limit=size, scikit_learn=json.dumps(estimator))
    return json.dumps(whole)


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_an_old_forest_has_all_its_trees_and_its_own_labels(write):
    rows, amount = readings()
    model = xgboost.XGBRFRegressor(**XGB).fit(rows, amount)
    assert predicted(as_in_1_5(saved(model)), rows) == pytest.approx(model.predict(rows), abs=1e-4)
    with pytest.raises(kbengine.RulesError, match="missing=-1"):
        kbengine.loads(as_in_1_5(saved(model), missing=-1))
    model = xgboost.XGBRFClassifier(**XGB).fit(rows, np.digitize(amount, [-5, 5]))
    theory = kbengine.loads(as_in_1_5(saved(model), classes_=["a", "b", "c"]))
    assert theory.predict(rows).tolist() == ["abc"[code] for code in model.predict(rows)]


def objects_in(part):
    if isinstance(part, dict):
        yield part
        for key, inner in part.items():
            yield from objects_in(inner) if key != "attributes" else ()
    elif isinstance(part, list) and part:
        yield from objects_in(part[-1])


def test_a_new_key_anywhere_in_xgboosts_model_is_refused_by_name(write):
    rows, amount = readings()
    rows = rows.assign(site=pd.Categorical(np.where(amount > 0, "east", "west")))
    whole = saved(xgboost.XGBRegressor(**XGB, enable_categorical=True).fit(rows, amount))
    whole["learner"]["attributes"]["owner"] = "anyone"
    parts = list(objects_in(whole))
    assert len(parts) > 10
    for part in parts:
        part["tilt"] = 1
        with pytest.raises(kbengine.RulesError, match="the key tilt in"):
            kbengine.loads(json.dumps(whole), format="xgboost")
        del part["tilt"]
    assert kbengine.loads(json.dumps(whole)).size
    trees_in(whole)["trees"][0]["split_type"][0] = 2
    with pytest.raises(kbengine.RulesError, match="split_type 2"):
        kbengine.loads(json.dumps(whole))


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ("label_index=", "tilt=1\nlabel_index=", "tilt in the header"),
        ("shrinkage=", "tilt=1\nshrinkage=", "tilt in a tree"),
        ("objective=regression", "objective=regression tilt:2", "tilt in objective"),
        (r"decision_type=\d+", "decision_type=18", "decision_type 18"),
        (r"version=v\d", "version=v9", "version v9"),
    ],
)
def test_what_is_new_in_lightgbms_model_is_refused_by_name(old, new, named):
    text = lightgbm.LGBMRegressor(**LGBM).fit(*readings()).booster_.model_to_string()
    with pytest.raises(kbengine.RulesError, match=named):
        kbengine.loads(re.sub(old, new, text, count=1))


def test_what_is_new_in_scikit_learn_is_refused_by_name():
    class StandardScaler(preprocessing.StandardScaler):
        __module__ = preprocessing.StandardScaler.__module__

        def __init__(self, winsorise=False):
            super().__init__()
            self.winsorise = winsorise

    tree = DecisionTreeRegressor(max_depth=2)
    assert kbengine.from_sklearn(make_pipeline(StandardScaler(), tree).fit(*readings())).size == 4
    changed = make_pipeline(StandardScaler(winsorise=True), tree).fit(*readings())
    with pytest.raises(kbengine.OptionError, match="winsorise in StandardScaler"):
        kbengine.from_sklearn(changed)
    tree.tree_ = WithSlopes(tree.tree_)
    with pytest.raises(kbengine.OptionError, match="slope in a node"):
        kbengine.from_sklearn(tree)


class WithSlopes:
    """A fitted tree whose nodes have a field that scikit-learn's lack."""

    def __init__(self, tree):
        self.tree = tree

    def __getattr__(self, name):
        return getattr(self.tree, name)

    def __getstate__(self):
        return {"nodes": np.zeros(1, [("threshold", float), ("slope", float)])}


def test_dumps_and_binary_files_say_which_call_saves_a_model(write, cli):
    booster = xgboost.XGBRegressor(**XGB).fit(*readings()).get_booster()
    light = lightgbm.LGBMRegressor(**LGBM).fit(*readings()).booster_
    booster.dump_model("dump.txt")
    booster.dump_model("dump.json", dump_format="json")
    others = [
        bytes(booster.save_raw("ubj")),
        b"binf\0\0\0?\x03\0\0\0\0\0\0\0",
        booster.save_config(),
        booster.trees_to_dataframe().to_csv(),
        *(booster.get_dump(dump_format=kind)[0] for kind in ("text", "json")),
        *(json.dumps(booster.get_dump(dump_format=kind)) for kind in ("text", "json")),
        json.dumps(light.dump_model()),
        json.dumps(light.dump_model(), indent=2, sort_keys=True),
        light.trees_to_dataframe().to_csv(index=False),
    ]
    for path in ("dump.txt", "dump.json", *(write(f"m{n}", c) for n, c in enumerate(others))):
        run = cli("convert", path)
        assert (run.status, "save_model(" in run.err, "whole" in run.err) == (2, True, False), path


@pytest.mark.parametrize("name", ["oil\u00a0heat", "oil\u3000heat", "heat\u00a0", "oil heat"])
def test_lightgbm_parts_names_at_plain_spaces_only(name, write):
    rows, amount = readings()
    for rows in (rows := rows.rename(columns={"heat": name}), rows[["load", name]]):  # noqa: B020
        model = lightgbm.LGBMRegressor(**LGBM).fit(rows, amount)
        theory = kbengine.load(write("m.txt", model.booster_.model_to_string().encode()))
        assert theory.predict(rows).tolist() == pytest.approx(model.predict(rows))


@pytest.mark.parametrize(
    ("zones", "sizes", "ordered", "declared", "is_clear"),
    [
        (4, [10, 20, 30], True, ["zone"], True),
        (4, [10, 20, 30], False, ["zone"], True),
        (4, [10, 20, 30], False, ["zone", "size"], True),
        (4, ["s", "m", "l"], True, "auto", True),
        (2, [10, 20, 30], False, "auto", True),
        (3, ["s", "m", "l"], False, "auto", True),
        (3, [10, 20, 30], True, ["zone"], False),
        (3, ["s", "m", "l"], True, "auto", False),
    ],
)
def test_lightgbms_pandas_categories_go_to_their_own_columns(
    zones, sizes, ordered, declared, is_clear
):
    codes = pd.DataFrame(
        [(z, s) for z in range(zones) for s in range(3)] * 20, columns=["zone", "size"]
    )
    rows = codes.assign(size=pd.Categorical.from_codes(codes["size"], sizes, ordered=ordered))
    model = lightgbm.LGBMRegressor(**LGBM).fit(
        rows, 5 * (codes.zone == 1) + codes["size"], categorical_feature=declared
    )
    if is_clear:
        assert predicted(model.booster_.model_to_string(), rows) == pytest.approx(
            model.predict(rows)
        )
    else:
        with pytest.raises(kbengine.OptionError, match="which columns were pandas categories"):
            kbengine.from_sklearn(model)  # fmt: skip


def without_rounding(limit):
    return threshold("=<", limit)


def with_gaps_swapped(feature, side, left, right):
    return fork(feature, side - MISSING if side.missing else side | MISSING, left, right)


def with_bases_shifted(names, trees, bases, *rest, **named):
    return Additive(names, trees, [base + 0.5 for base in bases], *rest, **named)


def with_gaps_astray(feature, side, takes_missing, left, right):
    return fork(feature, side if takes_missing else side | MISSING, left, right)


@pytest.mark.parametrize("has_classes", [False, True])
@pytest.mark.parametrize(
    ("models", "module", "name", "fault"),
    [
        ([DecisionTreeRegressor(max_depth=3), DecisionTreeClassifier(max_depth=3)], fitted_trees, "at_most_as_float32", without_rounding),
        ([ensemble.RandomForestRegressor(5, max_depth=3, random_state=0), ensemble.RandomForestClassifier(5, max_depth=3, random_state=0)], fitted_trees, "fork", with_gaps_swapped),
        ([xgboost.XGBRegressor(**XGB), xgboost.XGBClassifier(**XGB)], xgboost_reader, "at_most_as_float32", without_rounding),
        ([xgboost.XGBRegressor(**XGB), xgboost.XGBClassifier(**XGB)], xgboost_reader, "Additive", with_bases_shifted),
        ([lightgbm.LGBMRegressor(**LGBM), lightgbm.LGBMClassifier(**LGBM)], lightgbm_reader, "threshold", lambda _, limit: threshold("<", limit)),
        ([lightgbm.LGBMRegressor(**LGBM), lightgbm.LGBMClassifier(**LGBM)], lightgbm_reader, "numbered_fork", with_gaps_astray),
    ],
)  # fmt: skip
@pytest.mark.sampled(3)
def test_a_planted_misreading_is_caught(models, module, name, fault, has_classes, monkeypatch):
    rows, amount = readings()
    model = models[has_classes].fit(rows, (amount > 0) * 1 if has_classes else amount)
    booster = (
        model.get_booster() if hasattr(model, "get_booster") else getattr(model, "booster_", model)
    )
    assert kbengine.from_sklearn(model).size == kbengine.from_sklearn(booster).size
    monkeypatch.setattr(module, name, fault)
    for each in (model, booster):
        with pytest.raises(kbengine.OptionError, match=r"misreads this \w+: where heat = "):
            kbengine.from_sklearn(each)  # fmt: skip


def test_gaps_are_tried_in_the_features_that_a_pipeline_fills(monkeypatch):
    steps = make_column_transformer((SimpleImputer(), ["load"]), remainder="passthrough")
    model = make_pipeline(steps, ensemble.GradientBoostingRegressor(n_estimators=4))
    assert kbengine.from_sklearn(model.fit(*readings())).size
    monkeypatch.setattr(pipelines, "values_of", lambda fillings: [0.0])
    with pytest.raises(kbengine.OptionError, match=r"load = \?"):
        kbengine.from_sklearn(model)


@pytest.mark.parametrize("values", [np.array([3, 200], "u1"), [True, False], ["St Ives", "Ely"]])
def test_categories_are_tried_in_the_type_that_was_fitted(values):
    """A warning that the theory was not checked would fail this."""
    rows, amount = readings()
    rows = rows.assign(site=pd.Categorical.from_codes((amount > 0) * 1, values))
    steps = make_column_transformer(
        (preprocessing.OneHotEncoder(), ["site"]), remainder="passthrough"
    )
    models = [
        lightgbm.LGBMRegressor(**LGBM),
        make_pipeline(steps, DecisionTreeRegressor(max_depth=2)),
    ]
    if values[0] is not True:
        models.append(xgboost.XGBRegressor(**XGB, enable_categorical=True))
    for model in models:
        theory = kbengine.from_sklearn(model.fit(rows, amount))
        assert theory.predict(rows).tolist() == pytest.approx(model.predict(rows), abs=1e-4)


def test_an_imputer_that_leaves_none_unfilled_is_refused():
    rows = pd.DataFrame({"site": pd.Series(["a", "a", "b", None], dtype=object)})
    steps = SimpleImputer(strategy="constant", fill_value="c"), preprocessing.OrdinalEncoder()
    with pytest.raises(kbengine.OptionError, match="None as a category"):
        kbengine.from_sklearn(
            make_pipeline(*steps, DecisionTreeRegressor()).fit(rows, [1, 1, 2, 3])
        )


class Cautious(DecisionTreeClassifier):
    def predict(self, X):
        return self.predict_proba(X)[:, 1] > 0.95


def test_a_model_that_is_not_its_trees_is_judged_on_rows():
    rows, amount = readings()
    model = Cautious(max_depth=2).fit(rows, amount > 0)
    with pytest.warns(kbengine.KBEngineWarning, match="only on the rows, since kbengine misreads"):
        found = kbengine.diff(model, "column:said", rows.assign(said=model.predict(rows)))
    assert found.differing_rows == 0


@pytest.mark.parametrize(
    ("steps", "types"),
    [
        ([preprocessing.StandardScaler()], "f4 f4"),
        ([preprocessing.MinMaxScaler()], "f4 f4"),
        ([preprocessing.RobustScaler(), preprocessing.MaxAbsScaler()], "f4 f4"),
        ([SimpleImputer(), preprocessing.StandardScaler()], "i1 f4"),
        ([preprocessing.StandardScaler()], "f8 f4"),
        ([make_column_transformer((preprocessing.StandardScaler(), [0]), (preprocessing.StandardScaler(), [1]))], "f8 f4"),
    ],
)  # fmt: skip
@pytest.mark.sampled(3)
def test_a_pipeline_scales_in_the_type_of_its_columns(steps, types):
    (rows, amount), types = readings(), dict(zip(["heat", "load"], types.split(), strict=True))
    model = make_pipeline(*steps, DecisionTreeRegressor(max_leaf_nodes=60, random_state=0))
    theory = kbengine.from_sklearn(model.fit(rows.astype(types), amount))
    wide = pd.DataFrame(
        np.random.default_rng(1).integers(700, 1300, (3000, 2)) / 20, columns=[*types]
    )
    narrow = wide.astype(types)
    theory = pickle.loads(pickle.dumps(theory))
    for each in (wide, narrow):
        assert theory.predict(each).tolist() == model.predict(each).tolist()
    is_single = "f8" not in types.values() or hasattr(steps[0], "transformers_")
    assert (model.predict(narrow) != model.predict(narrow.astype(float))).any() == is_single
    said = narrow.assign(said=model.predict(narrow))
    assert kbengine.score(theory, said, target="said", loss="mae").predictive_loss == 0
    assert kbengine.score(model, said, target="said", loss="mae").predictive_loss == 0
    columns = {name: narrow[name].to_numpy() for name in narrow}
    for each in (columns, pl.DataFrame(columns)):
        assert theory.predict(each).tolist() == said.said.tolist()  # fmt: skip
