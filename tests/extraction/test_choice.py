"""What ``tune`` chooses and shows, and what extracted theories are called."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import balanced_accuracy_score
from xgboost import XGBClassifier

import kbengine
from kbengine.options import checked
from kbengine.study import choice
from kbengine.study.study import Study

RANDOM = np.random.default_rng(0)
ROWS = pd.DataFrame(RANDOM.integers(0, 100, (1500, 3)), columns=[*"abc"])
STEPS = ROWS.assign(said=np.where((ROWS.a > 50) | (ROWS.b > 85) | (ROWS.c > 90), "yes", "no"))
RARE = ROWS.assign(y=np.where(RANDOM.random(1500) < (ROWS.a > 70) * 0.25, "scan", "home"))


def tuned(rows, **options):
    return kbengine.tune(rows, methods=["cart"], **options)


def test_the_default_is_the_smallest_theory_that_is_about_as_faithful_as_any():
    found = tuned(STEPS, predictions="said")
    assert (found.by, found.winner.knowledge_base.size, found.test.fidelity) == ("fidelity", 4, 1)
    trade = [found.candidates[place] for place in found.trade]
    assert [each.validation.size for each in trade] == [2, 3, 4]
    assert trade[0].agreement < trade[1].agreement < trade[2].agreement
    assert all(each.validation.name in str(found) for each in trade)
    assert tuned(STEPS, predictions="said", by="wind").winner.knowledge_base.size == 2
    assert tuned(STEPS, predictions="said", minimums={"fidelity": 0.92}).test.size == 3


def test_fidelity_is_balanced_where_the_black_box_has_a_rare_class():
    rules = kbengine.loads("scan if a > 80\nhome otherwise")
    study = Study.of([rules], RARE, checked({"predictions": "y"}), labels=False)
    lost, balanced = choice.disagreement(study, study.theories[0].answers)
    assert balanced
    assert 1 - lost.mean() == pytest.approx(balanced_accuracy_score(RARE.y, rules.predict(RARE)))


@pytest.mark.parametrize("by", [None, "wind", "qs"])
def test_a_theory_that_gives_a_class_but_never_finds_it_does_not_win(by):
    says = (ROWS.b > 90) & (ROWS.a < 70) | (ROWS.a > 93) & (ROWS.c > 50)
    rows = RARE.assign(said=np.where(says, "scan", "home"))
    found = tuned(rows, target="y", predictions="said", by=by)
    recalls = [
        each.validation.classes[1].recall for each in found.candidates if not each.shortfalls
    ]
    assert recalls[0] > 0 == recalls[-1]


def test_if_none_finds_a_class_the_winner_is_said_not_to():
    found = tuned(RARE.assign(said="home"), target="y", predictions="said")
    assert "never correctly predicts scan" in str(found)


def test_costs_move_the_cut_off_of_a_model_that_is_trained_here():
    found = tuned(RARE, target="y", model="nb", cost={"scan": 20})
    home, scan = found.winner.validation.classes
    assert scan.recall > 0.9
    missed = (1 - home.recall) * home.rows + 20 * (1 - scan.recall) * scan.rows
    assert found.winner.mean_cost == pytest.approx(missed / found.winner.validation.rows)


def test_costs_weigh_the_classes_of_any_other_black_box():
    assert tuned(RARE, predictions="y", cost={"scan": 20}).test.classes[1].recall > 0.9
    with pytest.raises(kbengine.OptionError, match="not both"):
        tuned(RARE, predictions="y", cost={"scan": 20}, by="wind")


def test_only_the_same_rules_get_the_same_name():
    def name(said):
        found = kbengine.extract("cart", ROWS.assign(said=said), {"leaves": 2}, predictions="said")
        return found.knowledge_base.name

    assert name(ROWS.a > 50) == name(ROWS.a > 50) != name(ROWS.a > 60)
    assert name(ROWS.a > 50).startswith("cart2_")


def test_a_floor_on_a_recall_bars_the_candidates_below_it():
    options = {"target": "y", "cost": {"scan": 20}, "model": "nb"}
    found = tuned(RARE, minimums={"recall(scan)": 0.9}, **options)
    assert found.winner.validation.classes[1].recall >= 0.9
    plain = tuned(RARE, target="y", model="nb", minimums={"recall(scan)": 0.9})
    assert (plain.winner, "recall(scan)" in plain.candidates[0].shortfalls) == (None, True)
    with pytest.raises(kbengine.OptionError, match="not a label"):
        tuned(RARE, minimums={"recall(scna)": 0.9}, **options)


def test_a_model_is_imitated_at_its_cut_off(tmp_path):
    model = XGBClassifier(n_estimators=10, max_depth=1, n_jobs=1).fit(ROWS, RARE.y == "scan")
    model.save_model(path := tmp_path / "model.json")
    flagged = model.predict_proba(ROWS)[:, 1] >= 0.15
    assert flagged.any() > model.predict(ROWS).any()
    for given in (model, path):
        rules = tuned(ROWS, model=given, threshold=0.15).winner.knowledge_base
        assert (rules.predict(ROWS).astype(int) == flagged).mean() > 0.98
    with pytest.raises(kbengine.OptionError, match="the cost of each error"):
        tuned(RARE, target="y", threshold=0.15)


def test_a_cost_may_name_a_boolean_label():
    rows, options = RARE.assign(y=RARE.y == "scan"), {"target": "y", "cost": {True: 20}}
    assert tuned(rows, model="nb", **options).by == "cost"
    rules = kbengine.loads("true if a > 20\nfalse otherwise")
    assert kbengine.revise(rules, rows, **options).loss == "mean cost"
