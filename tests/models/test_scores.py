"""Scores by class and their noise, against scikit-learn and SciPy."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics
from sklearn.naive_bayes import GaussianNB

import kbengine
from kbengine.metrics import noise

BANDS = kbengine.loads("Low if x < 30\nMid if x < 80\nHigh otherwise", name="bands")


def noisy(seed, rows=600):
    random = np.random.default_rng(seed)
    x = random.uniform(0, 100, rows)
    return pd.DataFrame(
        {
            "x": x,
            "y": np.array(["low", "mid", "high"])[
                np.digitize(x + random.normal(0, 12, rows), [30, 80])
            ],
        }
    )


def test_classes_confusion_and_baseline_are_scikit_learns():
    rows = noisy(0)
    said = [answer.lower() for answer in BANDS.predict(rows)]
    found = kbengine.score(BANDS, rows, target="y", loss="balanced")
    precision, recall, _, support = metrics.precision_recall_fscore_support(rows.y, said)
    assert [c.label for c in found.classes] == ["high", "low", "mid"]
    assert np.array([[c.precision, c.recall, c.rows] for c in found.classes]) == pytest.approx(
        np.column_stack([precision, recall, support])
    )
    assert [cell.rows for cell in found.confusion] == [
        n for n in metrics.confusion_matrix(rows.y, said).ravel() if n
    ]
    assert found.predictive_loss == pytest.approx(1 - metrics.balanced_accuracy_score(rows.y, said))
    assert (found.majority_class, found.baseline) == ("mid", (rows.y == "mid").mean())
    right = int((rows.y == said).sum())
    assert found.accuracy_interval == pytest.approx(
        tuple(stats.binomtest(right, len(rows)).proportion_ci(method="wilson"))
    )


def test_the_balanced_loss_sees_through_always_no_and_through_abstaining():
    rows = {"x": range(100), "y": ["no"] * 97 + ["yes"] * 3}
    theories = [
        kbengine.loads(text, name=name)
        for name, text in {
            "never": "no otherwise",
            "shy": "no if x < 97",
            "real": "yes if x > 94\nno otherwise",
        }.items()
    ]
    ranking = kbengine.rank(theories, rows, target="y", loss="balanced")
    never, shy, _ = ranking.knowledge_bases
    assert (never.predictive_loss, shy.predictive_loss, ranking.best["wind"]) == (0.5, 0.5, "real")
    assert (never.classes[1].precision, shy.classes[1].recall) == (None, 0)
    assert shy.confusion[-1].to_dict() == {"label": "yes", "answer": None, "rows": 3}


@pytest.mark.parametrize(
    ("wins", "losses"), [(0, 0), (1, 0), (5, 5), (9, 0), (17, 44), (500_400, 499_000), (3000, 10)]
)
def test_the_sign_test_is_scipys(wins, losses):
    wanted = stats.binomtest(wins, wins + losses).pvalue if wins + losses else 1
    assert noise.sign_test(wins, losses) == pytest.approx(wanted, rel=1e-7)
    assert noise.lower_tail(wins, losses) == pytest.approx(
        stats.binom.cdf(wins, wins + losses, 0.5)
    )


def test_a_lead_is_clear_only_beyond_noise():
    def lead(cuts, seed):
        theories = [
            kbengine.loads(f"low if x < {cut}\nmid if x < 80\nhigh otherwise", name=f"t{n}")
            for n, cut in enumerate(cuts)
        ]
        return kbengine.rank(theories, noisy(seed), target="y", engine="numpy").lead["wind"]

    assert lead([30, 30], 0) == "tied"
    assert {lead([30, 55], seed) for seed in range(5)} == {"clear"}
    equally_good = [lead([26, 34], seed) for seed in range(40)]
    assert equally_good.count("clear") <= 5 < equally_good.count("within noise")


def test_the_interval_of_an_error_holds_the_true_one():
    theory, hits = kbengine.loads("f(X, Y) :- Y is 2 * X."), 0
    for seed in range(40):
        x, error = np.random.default_rng(seed).normal(size=(2, 400))
        low, high = kbengine.score(
            theory, {"x": x, "y": 2 * x + error}, target="y", loss="mse", engine="numpy"
        ).loss_interval
        hits += low < 1 < high < low + 0.5
    assert hits >= 35


def test_opaque_models_are_scored_on_rows_and_win_nothing():
    rows = noisy(1)
    model = GaussianNB().fit(rows[["x"]], rows.y)
    rows["said"] = model.predict(rows[["x"]])
    ranking = kbengine.rank(
        [model, "column:said", lambda frame: frame["said"], BANDS], rows, target="y"
    )
    *opaque, _ = ranking.knowledge_bases
    assert {(s.accuracy, s.size, s.wind) for s in opaque} == {
        (model.score(rows[["x"]], rows.y), None, None)
    }
    assert set(ranking.best.values()) == {"bands"}
    with pytest.raises(kbengine.OptionError, match="`data`"):
        kbengine.score(model)
    with pytest.raises(kbengine.DataError, match="2 answers for 600 rows"):
        kbengine.score(lambda frame: ["low", "mid"], rows, target="y")


def test_results_print_as_short_text():
    rows = noisy(2)
    ranking = kbengine.rank(
        [BANDS, kbengine.loads(kbengine.dumps(BANDS), name="twin")], rows, target="y"
    )
    assert "bands is tied with twin" in str(ranking)
    assert "Always predicting mid" in str(ranking.knowledge_bases[0])
    for result in (
        ranking,
        kbengine.check(BANDS, rows, target="y"),
        kbengine.compare(BANDS, BANDS, rows, target="y"),
    ):
        assert len(repr(result)) < 500
        assert str(result).count("\n") < 25
