"""Scores and bands against a yes/no label, held against scikit-learn, SciPy and pandas."""

from contextlib import nullcontext

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special, stats
from sklearn import metrics
from sklearn.calibration import calibration_curve
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier

import kbengine
from kbengine import DataError, KBEngineWarning, OptionError

POINTS = kbengine.loads("let P = (2 if age >= 65) + (1 if load > 6)\nP otherwise", name="points")
EVENT = {"target": "y", "positive": "ill", "engine": "numpy"}


@pytest.fixture
def rows():
    random, n = np.random.default_rng(1), 600
    rows = pd.DataFrame({"age": random.uniform(20, 90, n), "load": random.normal(5, 2, n)})
    rows["p"] = special.expit(0.05 * rows.age + 0.3 * rows.load - 5.5)
    rows["event"] = (random.random(n) < rows.p) * 1
    rows["y"], rows["site"] = np.where(rows.event, "ill", "well"), random.choice(["b", "a"], n)
    return rows.assign(points=2 * (rows.age >= 65) + (rows.load > 6))


def banded(low, middle, high):
    return kbengine.loads(
        f"{middle} if age > 45 and age < 70\n{high} if age >= 70\n{low} otherwise"
    )


def delong(event, *scores):
    """The AUCs and their covariance, from every pair of an event and another row."""
    wins = np.array([(np.sign(np.subtract.outer(s[event], s[~event])) + 1) / 2 for s in scores])
    covariance = (
        np.cov(wins.mean(axis=2)) / event.sum() + np.cov(wins.mean(axis=1)) / (~event).sum()
    )
    return wins.mean(axis=(1, 2)), covariance


def test_bands_and_cut_offs(rows):
    found = kbengine.score(POINTS, rows, **EVENT)
    counts = rows.groupby("points").event.agg(["size", "sum"])
    assert [(b.outcome, b.rows, b.events) for b in found.bands] == [*counts.itertuples(name=None)]
    top = found.bands[-1]
    wilson = stats.binomtest(top.events, top.rows).proportion_ci(method="wilson")
    assert (top.rate, *top.rate_interval) == pytest.approx((top.events / top.rows, *wilson))
    assert found.auc == pytest.approx(metrics.roc_auc_score(rows.event, rows.points))
    assert (found.accuracy, found.wind, found.classes, found.calibration) == (None, None, (), None)
    assert [c.outcome for c in found.cut_offs] == [0, 1, 2, 3]
    for c in found.cut_offs[1:]:
        precision, recall, _, _ = metrics.precision_recall_fscore_support(
            rows.event, rows.points >= c.outcome
        )
        assert (c.npv, c.ppv, c.specificity, c.sensitivity) == pytest.approx((*precision, *recall))


def test_points_are_not_taken_for_labels_that_are_0_and_1(rows):
    wanted = kbengine.score(POINTS, rows, **EVENT)
    table = kbengine.loads(
        "3 if age >= 65 and load > 6\n2 if age >= 65\n1 if load > 6\n0 otherwise"
    )
    renamed = {"positive": "ill", "labels": {0: "well", 1: "ill"}}
    for model in (POINTS, table, "column:points"):
        for options in ({"positive": 1}, renamed):
            found = kbengine.score(model, rows, target="event", **options)
            assert (found.bands, found.accuracy) == (wanted.bands, None)
    truths = kbengine.score(POINTS, rows.assign(y=rows.event == 1), target="y", positive=True)
    assert truths.bands == wanted.bands


def test_delongs_interval_and_paired_test(rows):
    found = kbengine.rank([POINTS, "column:p", POINTS], rows, **EVENT)
    aucs, covariance = delong(rows.event.to_numpy() == 1, rows.points.to_numpy(), rows.p.to_numpy())
    interval = stats.norm.interval(0.95, aucs[0], covariance[0, 0] ** 0.5)
    assert found.knowledge_bases[0].auc_interval == pytest.approx(interval)
    gap, error = aucs[0] - aucs[1], np.sqrt([1, -1] @ covariance @ [1, -1])
    test, same, _ = found.auc_tests
    assert test.p_value == pytest.approx(2 * stats.norm.sf(abs(gap) / error))
    assert test.difference_interval == pytest.approx(stats.norm.interval(0.95, gap, error))
    assert (same.difference, same.p_value) == (0, 1)
    assert (found.best["auc"], found.lead["auc"], found.best["wind"]) == ("p", "clear", None)


def test_a_probability_gets_deciles_and_calibration(rows):
    found = kbengine.score("column:p", rows, **EVENT)
    rates, means = calibration_curve(rows.event, rows.p, n_bins=10, strategy="quantile")
    assert [b.rate for b in found.bands] == pytest.approx(rates)
    assert [b.predicted for b in found.bands] == pytest.approx(means)
    assert found.auc == pytest.approx(metrics.roc_auc_score(rows.event, rows.p))
    fit, logits = found.calibration, special.logit(rows.p)
    model = LogisticRegression(C=1e12, tol=1e-10).fit(logits.to_frame(), rows.event)
    shift = optimize.brentq(lambda a: (special.expit(a + logits) - rows.event).sum(), -5, 5)
    brier = metrics.brier_score_loss(rows.event, rows.p)
    assert (fit.slope, fit.intercept, fit.brier) == pytest.approx(
        (model.coef_[0, 0], shift, brier), rel=1e-4
    )
    assert (fit.observed, fit.expected) == pytest.approx((rows.event.sum(), rows.p.sum()))


@pytest.mark.parametrize("p", [[0.1, 0.2, 0.8, 0.9], [0.3] * 4, [0, 0.5, 0.5, 1]])
def test_no_slope_where_none_fits(p):
    found = kbengine.score("column:p", {"p": p, "y": [0, 0, 1, 1]}, target="y", positive=1)
    assert found.calibration.slope is None
    assert found.calibration.intercept is not None


def test_chosen_cut_offs_and_the_cheapest(rows):
    found = kbengine.score("column:p", rows, bands=[0.1, "0.3"], cost={"ill": 4}, **EVENT)
    assert [b.rows for b in found.bands] == np.bincount(np.digitize(rows.p, [0.1, 0.3])).tolist()

    def cost(cut_off):
        return np.where(rows.event, 4 * (rows.p < cut_off), rows.p >= cut_off).sum()

    assert {0.1, 0.3} < {c.outcome for c in found.cut_offs}
    assert [c.cost for c in found.cut_offs] == [cost(c.outcome) for c in found.cut_offs]
    assert min(c.cost for c in found.cut_offs) == min(map(cost, rows.p))


@pytest.mark.parametrize(
    "names", [("low", "medium", "high"), ("Very low risk", "Moderate", "HIGH_RISK"), ("green", "amber", "red")]
)  # fmt: skip
def test_usual_names_have_their_order_whatever_the_labels_say(rows, names):
    wanted = metrics.roc_auc_score(rows.event, np.digitize(rows.age, [45, 70]))
    for positive, auc in (("ill", wanted), ("well", 1 - wanted)):
        found = kbengine.score(banded(*names), rows, target="y", positive=positive)
        assert (tuple(b.outcome for b in found.bands), found.auc) == (names, pytest.approx(auc))
    assert "the rarer is well" in str(found)


def test_other_names_need_their_order_stated(rows):
    names = ["home", "watch", "admit"]
    with pytest.warns(KBEngineWarning, match="order of watch, admit, home is not known"):
        found = kbengine.score(banded(*names), rows, **EVENT)
    assert (found.auc, found.cut_offs, len(found.bands)) == (None, (), 3)
    found = kbengine.score(banded(*names), rows, bands=names, **EVENT)
    assert found.auc == kbengine.score(banded(0, 1, 2), rows, **EVENT).auc


@pytest.mark.parametrize(
    ("rules", "is_ordered"),
    [
        ("admit if P >= 3\nwatch if P >= 1\nhome otherwise", True),
        ("watch if P >= 1 and P <= 2\nhome if P < 1\nadmit otherwise", True),
        ("home if P = 0\nwatch if P = 1 or P = 2\nadmit otherwise", True),
        ("admit if P / 2 > 1.2\nwatch if not P / 2 < 0.2\nhome otherwise", True),
        ("admit if P = 0 or P = 3\nwatch if P = 1\nhome otherwise", False),
        ("admit if P >= 3 or load > 9\nwatch if P >= 1\nhome otherwise", False),
    ],
)
def test_bands_of_one_sum_rise_with_it(rows, rules, is_ordered):
    theory = kbengine.loads(f"let P = (2 if age >= 65) + (1 if load > 6)\n{rules}")
    with nullcontext() if is_ordered else pytest.warns(KBEngineWarning, match="is not known"):
        found = kbengine.score(theory, rows, **EVENT)
    wanted = metrics.roc_auc_score(rows.event, np.digitize(rows.points, [1, 3]))
    assert found.auc == (pytest.approx(wanted) if is_ordered else None)


def test_a_classifier_keeps_its_scores_and_has_one_cut_off(rows):
    rule = kbengine.loads("well if age < 70\nill otherwise")
    plain = kbengine.score(rule, rows, target="y")
    for positive, recall in (("ill", plain.classes[0].recall), ("well", plain.classes[1].recall)):
        found = kbengine.score(rule, rows, target="y", positive=positive)
        assert found.auc == pytest.approx(
            metrics.balanced_accuracy_score(rows.event, rows.age >= 70)
        )
        assert [(c.outcome, c.sensitivity) for c in found.cut_offs] == [(positive, recall)]
        assert (found.wind, found.classes) == (plain.wind, plain.classes)


def test_abstentions_and_missing_labels(rows):
    rows.loc[:49, "y"] = None
    rows["shy"] = rows.p.where(((rows.p > 0.4) & (rows.event == 1)) | (rows.p < 0.03))
    ranking = kbengine.rank(["column:shy", "column:p"], rows, **EVENT)
    (shy, whole), labelled = ranking.knowledge_bases, rows[50:]
    answered = labelled.dropna()
    assert shy.auc == pytest.approx(metrics.roc_auc_score(answered.event, answered.p))
    assert (shy.unanswered.rows, ranking.auc_tests[0].rows) == (550 - len(answered), len(answered))
    assert shy.cut_offs[0].sensitivity == answered.event.sum() / labelled.event.sum()
    assert (shy.auc > whole.auc, ranking.best["auc"]) == (True, "p")


@pytest.mark.parametrize(
    "model", [LogisticRegression(), DecisionTreeClassifier(max_depth=3), LinearSVC()]
)
def test_a_fitted_model_is_judged_by_its_own_score(rows, model):
    x = rows[["age", "load"]]
    model.fit(x, rows.y)
    scores = (
        model.predict_proba(x)[:, 0]
        if hasattr(model, "predict_proba")
        else -model.decision_function(x)
    )
    found = kbengine.score(model, rows, target="y", positive="ill")
    assert found.auc == pytest.approx(metrics.roc_auc_score(rows.event, scores))
    assert found.accuracy == model.score(x, rows.y)
    with pytest.raises(OptionError, match=r"classes of .* are ill, well"):
        kbengine.score(model, rows, target="event", positive=1)


def test_groups_and_folds_have_an_auc(rows):
    found = kbengine.score(POINTS, rows, by="site", folds=3, **EVENT)
    parts = [delong(g.event.to_numpy() == 1, g.points.to_numpy()) for _, g in rows.groupby("site")]
    [(a,), one], [(b,), other] = parts
    assert [g.auc for g in found.groups] == pytest.approx([a, b])
    [test] = found.group_tests
    error = np.sqrt(one / (a - a * a) ** 2 + other / (b - b * b) ** 2)
    gap = abs(special.logit(a) - special.logit(b))
    assert test.p_value == pytest.approx(2 * stats.norm.sf(gap / error))
    assert found.folds["auc"].mean == pytest.approx(found.auc, abs=0.01)
    assert "difference by site" in str(found)


def test_a_long_file_gives_the_results_of_memory(rows, tmp_path, budget):
    rows.loc[:20, "y"] = rows.loc[90:99, "site"] = None
    rows.sort_values(["site", "y", "age"]).to_csv(path := tmp_path / "rows.csv", index=False)
    theories = [
        POINTS,
        banded("low", "mid", "high"),
        kbengine.loads("f(Age, P) :- P is Age / 100."),
    ]
    options = {"by": "site", "cost": {"ill": 3}, **EVENT}
    whole = kbengine.rank(theories, path, **options)
    budget(chunk_bytes=9000)
    chunked = kbengine.rank(theories, path, **options)
    assert chunked.knowledge_bases == whole.knowledge_bases
    assert [t.p_value for t in chunked.auc_tests] == pytest.approx(
        [t.p_value for t in whole.auc_tests]
    )


@pytest.mark.parametrize(
    ("model", "options", "error", "message"),
    [
        (POINTS, {"positive": "il"}, OptionError, "names il, which is not a label. Did you mean ill"),
        (POINTS, {"positive": None}, DataError, "If the outcomes are risk levels, use score with `positive`"),
        (POINTS, {"target": "age"}, OptionError, "needs class labels"),
        (POINTS, {"loss": "mae"}, OptionError, "needs class labels"),
        (POINTS, {"bands": [2, 1]}, OptionError, "from lowest to highest"),
        (POINTS, {"bands": ["low"]}, OptionError, "names low, which no knowledge base gives"),
        (POINTS, {"minimums": {"recall(ill)": 0.5}}, OptionError, "gives no classes"),
        (banded("low", "mid", "high"), {"bands": [1]}, OptionError, "need a score that is a number"),
        (banded("low", "mid", "high"), {"bands": ["low", "high"]}, OptionError, "leaves out mid"),
        (banded("low", 1, 2), {}, DataError, r"both numbers and words \(low\)"),
    ],
)  # fmt: skip
def test_what_is_refused(rows, model, options, error, message):
    with pytest.raises(error, match=message):
        kbengine.score(model, rows, **EVENT | options)


def test_the_curves_are_the_figures(rows):
    ranking = kbengine.rank([POINTS, "column:p"], rows, **EVENT)
    for line, name in zip(kbengine.plot_roc(ranking).lines, ("points", "p"), strict=False):
        false, true, _ = metrics.roc_curve(rows.event, rows[name], drop_intermediate=False)
        assert line.get_xydata() == pytest.approx(np.column_stack([false, true]))
    with pytest.warns(KBEngineWarning, match="probability: points"):
        line, _ = kbengine.plot_calibration(ranking).lines
    assert line.get_xydata().tolist() == [
        [b.predicted, b.rate] for b in ranking.knowledge_bases[1].bands
    ]
    with pytest.raises(OptionError, match="nothing to draw"):
        kbengine.plot_calibration(ranking.knowledge_bases[0])


@pytest.mark.parametrize("picture", ["roc", "calibration"])
def test_the_command_draws_a_curve_for_each_group(rows, cli, tmp_path, picture):
    rows.to_csv(data := tmp_path / "rows.csv", index=False)
    flags = "--data", data, "--target", "y", "--by", "site", "-o", tmp_path / "a.svg"
    assert "--positive" in cli("plot", picture, "column:p", *flags).err
    cli("plot", picture, "column:p", "--positive", "ill", *flags)
    assert "p, site b" in (tmp_path / "a.svg").read_text("utf-8")


def test_a_model_that_gives_classes_says_what_its_auc_is(rows, tmp_path):
    features = rows[["age", "load"]]
    XGBClassifier(n_estimators=5).fit(features, rows["y"] == "ill").save_model(tmp_path / "m.json")
    by_class = kbengine.score(kbengine.load(tmp_path / "m.json"), rows, **EVENT)
    assert "that of one cut-off. To judge its probabilities, pass `outcome=" in str(by_class)
    by_chance = kbengine.load(tmp_path / "m.json", outcome="probability")
    assert "cut-off" not in str(kbengine.score(by_chance, rows, **EVENT))
