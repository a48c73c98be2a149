import pickle
import runpy

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone, is_classifier
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import kbengine
from kbengine import Cart, GridEx, GridREx, OptionError, RuleEstimator, diff, dumps, loads
from kbengine.resources import resource

RANDOM = np.random.default_rng(0)
SQUARE = pd.DataFrame(
    np.vstack([[0, 0], [6, 6], RANDOM.uniform(0, 6, (900, 2))]), columns=["x", "y"]
)
WBC = pd.read_csv(resource("examples/wbc/data.csv")).dropna()
ROWS, LABELS = WBC.drop(columns="class"), WBC["class"]


def thresholds(theory, feature):
    sides = (
        box.get(feature)
        for row in ROWS.to_dict("records")
        for box in theory.explain(row).region.to_list()
    )
    ends = {i[end] for side in sides if side for i in side["intervals"] for end in ("low", "high")}
    return sorted(round(end, 1) for end in ends - {None})


@pytest.mark.parametrize(
    ("slices", "bn", "ct"),
    [
        ((3, 2), [4, 7], [5.5]),
        ((3, 3), [4, 7], [4, 7]),
        ((7, 5), [2.3, 3.6, 4.9, 6.1, 7.4, 8.7], [2.8, 4.6, 6.4, 8.2]),
    ],
)
def test_gridex_cuts_at_the_published_thresholds(slices, bn, ct):
    extractor = GridEx(slices=dict(zip(("BN", "CT"), slices, strict=True)), merge=False)
    theory = extractor.fit(ROWS, LABELS).knowledge_base_
    assert (thresholds(theory, "BN"), thresholds(theory, "CT")) == (bn, ct)


def checkerboard(frame):
    return np.where((frame["x"] > 3) == (frame["y"] > 3), "black", "white")


@pytest.mark.parametrize("parameters", [{"slices": 2}, {"slices": 6}, {"slices": 2, "depth": 3}])
def test_gridex_recovers_a_checkerboard_exactly(parameters):
    truth = loads("black if x <= 3 and y <= 3\nblack if x > 3 and y > 3\nwhite otherwise")
    theory = GridEx(checkerboard, **parameters).fit(SQUARE).knowledge_base_
    assert theory.size == 4
    assert diff(theory, truth).equivalent


def test_only_diverse_cells_are_cut_again_with_one_call_for_each_depth():
    calls = []

    def corner(frame):
        calls.append(len(frame))
        return (frame["x"] > 4.5) & (frame["y"] > 4.5)

    extractor = GridEx(corner, slices=2, depth=2, min_examples=400, merge=False).fit(SQUARE)
    assert (extractor.knowledge_base_.size, len(calls)) == (7, 3)
    assert extractor.score(SQUARE, corner(SQUARE)) == 1


def test_thirty_features_visit_only_the_cells_with_rows():
    rows = RANDOM.random((60, 30))
    extractor = GridEx(lambda matrix: matrix[:, 0] > 0.5, slices=2, min_examples=1).fit(rows)
    assert extractor.knowledge_base_.size == 60
    assert extractor.predict(RANDOM.random((1, 30))).tolist() == [None]


def test_gridrex_finds_the_lines_and_gridex_their_means():
    def roof(frame):
        return np.where(frame["x"] <= 3, 2 * frame["x"] + 1, 10 - frame["x"] + 0.5 * frame["y"])

    lines = GridREx(roof, slices=6, threshold=1e-6).fit(SQUARE)
    assert [rule.clause.split(" is ")[1] for rule in lines.knowledge_base_.rules] == [
        "1.0 + 2.0 * X.",
        "10.0 - 1.0 * X + 0.5 * Y.",
    ]
    assert 0.8 < GridEx(roof, slices=6).fit(SQUARE).score(SQUARE, roof(SQUARE)) < 0.99


@pytest.mark.parametrize("extractor", [GridEx(slices=2), Cart(leaves=4)])
def test_a_pipeline_over_categories_is_mimicked_and_saved_exactly(extractor):
    frame = SQUARE.assign(
        zone=pd.Categorical(RANDOM.choice(["north", "far east", "south"], 902)), wet=SQUARE["y"] > 3
    )
    labels = ((frame["zone"] == "far east") & frame["wet"]).astype(int)
    encoder = make_column_transformer((OneHotEncoder(), ["zone", "wet"]))
    fitted = (
        clone(extractor)
        .set_params(model=make_pipeline(encoder, LogisticRegression(C=100)))
        .fit(frame, labels)
    )
    assert fitted.predict(frame).tolist() == labels.tolist()
    assert loads(dumps(fitted.knowledge_base_)).predict(frame).tolist() == labels.tolist()


def test_estimator_conventions():
    extractor = Cart(LogisticRegression(max_iter=500), leaves=3)
    assert is_classifier(extractor)
    assert cross_val_score(extractor, ROWS, LABELS, cv=3, scoring="f1_macro").min() > 0.85
    best = (
        GridSearchCV(extractor, {"leaves": [2, 6]}, cv=2)
        .fit(ROWS.to_numpy(), LABELS)
        .best_estimator_
    )
    assert (
        pickle.loads(pickle.dumps(best)).predict(ROWS.to_numpy()).tolist()
        == best.predict(ROWS.to_numpy()).tolist()
    )


def test_a_knowledge_base_stands_as_an_estimator(wbc):
    estimator = RuleEstimator(kbengine.load(wbc / "duch.pl"))
    assert cross_val_score(estimator, ROWS, LABELS, cv=3).mean() == pytest.approx(0.947, abs=0.002)


def test_what_cannot_be_done_is_refused_clearly(wbc):
    with pytest.raises(OptionError, match="Did you mean NN or BN"):
        GridEx(slices="BNN=3").fit(ROWS, LABELS)
    with pytest.raises(OptionError, match="`labels` renames 2, but the labels are"):
        kbengine.extract("cart", WBC, target="class", labels={2: "benign"})
    with pytest.raises(OptionError, match="GridREx is for regression"):
        kbengine.extract("gridrex", WBC, target="class", model="nb")


@pytest.mark.parametrize("model", ["gb", "rf", "knn", "nb", "mlp"])
def test_extract_writes_the_rules_that_it_reports_on(cli, write, wbc, model):
    data = "--data", wbc / "data.csv", "--target", "class", "--missing", "drop", "--use", "BN,CT"
    found = cli(
        "extract", "cart", *data, "--model", model, "--leaves", 3, "-o", "out.pl", "--json"
    ).json
    assert (found["training_rows"], found["held_out"]["rows"]) == (512, 171)
    assert found["held_out"]["fidelity"] > 0.9
    assert kbengine.load("out.pl").size == found["held_out"]["size"] == 3


def test_predictions_from_elsewhere_need_no_labels():
    found = kbengine.extract(
        "gridex", SQUARE.assign(said=checkerboard(SQUARE)), {"slices": 2}, predictions="said"
    )
    assert found.held_out.fidelity > 0.97
    assert found.held_out.accuracy is None


def test_tune_ranks_gates_and_reports_on_untouched_rows(wbc):
    options = {"target": "class", "model": "nb", "methods": ["cart"]}
    free = kbengine.tune(WBC, by="wind", **options)
    winds = [candidate.validation.wind for candidate in free.candidates]
    assert winds == sorted(winds, reverse=True)
    assert free.winner.pareto
    front = [(c.validation.size, c.validation.predictive_loss) for c in free.candidates if c.pareto]
    assert [loss for _, loss in sorted(front)] == sorted({loss for _, loss in front}, reverse=True)
    assert len(front) < len(free.candidates)
    assert free.test.rows + free.winner.validation.rows == round(0.4 * 683)
    assert (
        kbengine.tune(WBC, wind=(10, 0, 0), **options).winner.validation.size
        > free.winner.validation.size
    )
    gated = kbengine.tune(
        WBC, reference=wbc / "duch.pl", minimums={"perfect_overlapping": 0.99}, **options
    )
    assert (gated.winner, gated.test) == (None, None)


def test_the_coverage_floor_keeps_out_a_theory_that_answers_little():
    rows = pd.DataFrame(RANDOM.random((60, 3)), columns=list("abc")).assign(
        said=RANDOM.choice(["p", "q"], 60)
    )
    found = kbengine.tune(rows, predictions="said", by="qs", methods=["gridex"])
    assert any(candidate.shortfalls == {"coverage": 0.8} for candidate in found.candidates)
    assert found.winner.validation.coverage >= 0.8


def test_readability_can_count_conditions(wbc):
    scored = kbengine.score(wbc / "hayashi.pl", WBC, target="class", readability="conditions")
    assert (scored.size, scored.readability_loss) == (4, 8)
    assert scored.qs == pytest.approx(scored.predictive_loss * 8)


@pytest.mark.parametrize(
    ("name", "line"), [("similarity", "(0.48)"), ("quality", "published winner")]
)
def test_the_experiments_run(capsys, monkeypatch, name, line):
    monkeypatch.setattr("sys.argv", [name, "1"])
    runpy.run_path(str(resource(f"examples/experiments/{name}.py")), run_name="__main__")
    assert line in capsys.readouterr().out


def test_rules_may_test_other_features_than_the_model_takes():
    x = np.arange(200) % 20
    rows = pd.DataFrame({"x": x, "z": 2.0 * x, "y": np.where(x > 9, "high", "low")})
    model = LogisticRegression().fit(rows[["z"]], rows["y"])
    found = kbengine.extract("cart", rows, {"leaves": 2}, model=model, target="y", use=["x"])
    assert found.knowledge_base.features == ("x",)
    assert found.knowledge_base.predict({"x": [2, 17]}).tolist() == ["low", "high"]
