"""Revision keeps what matters more than accuracy, unless the user states another trade."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import recall_score

import kbengine
from kbengine.geometry.values import Column
from kbengine.metrics.trades import chance_of_trade
from kbengine.revision.repeats import originals

SCREEN = "scan if x >= 20\nhome otherwise\n"


def patients(seed=0, rows=3000):
    """Nobody under 50 needs a scan, 4% do up to 80, and 30% from there."""
    random = np.random.default_rng(seed)
    x = random.integers(0, 100, rows)
    risk = np.select([x >= 80, x >= 50], [0.3, 0.04], 0)
    return pd.DataFrame({"x": x, "y": np.where(random.random(rows) < risk, "scan", "home")})


def revised(text, rows, **options):
    return kbengine.revise(kbengine.loads(text, data=rows), rows, target="y", **options)


def recall(theory, rows, label="scan"):
    return recall_score(rows.y, theory.predict(rows), labels=[label], average="macro")


@pytest.mark.parametrize("seed", range(8))
def test_a_screening_rule_gains_specificity_and_keeps_its_recall(seed):
    found = revised(SCREEN, rows := patients(seed))
    home, scan = found.classes
    assert (scan.label, scan.rare, scan.before, home.rare) == ("scan", True, 1, False)
    assert scan.after == pytest.approx(recall(found.knowledge_base, rows))
    assert home.after == pytest.approx(recall(found.knowledge_base, rows, "home"))
    assert (1 - scan.after) * scan.rows < 4.5
    assert home.after > home.before + 0.25
    assert found.refused.recall.after < 0.95
    assert "lowers the recall of scan" in str(found)


def test_no_exception_is_fitted_round_the_rare_cases():
    rows = patients().assign(noise=np.random.default_rng(1).integers(0, 100, 3000))
    assert [edit.kind for edit in revised(SCREEN, rows).edits] == ["move a threshold"]


def test_few_rows_move_a_threshold_but_add_no_test():
    x, z = np.random.default_rng(0).integers(0, 100, (2, 400))
    lax = "scan if x >= 80\nhome otherwise\n"
    moved = revised(lax, pd.DataFrame({"x": x, "y": np.where(x >= 93, "scan", "home")}))
    assert [edit.kind for edit in moved.edits] == ["move a threshold"]
    rows = pd.DataFrame({"x": x, "z": z, "y": np.where((x >= 80) & (z > 50), "scan", "home")})
    found = revised(lax, rows)
    assert (found.edits, found.refused.lowers) == ((), False)
    assert "too few held-out rows to show" in str(found)


def test_small_losses_do_not_add_up():
    random = np.random.default_rng(0)
    kind = np.repeat([*"abcdefgh"], 200)
    needs = (np.arange(1600) % 200 < 3) & (kind < "g") | (kind == "g") & (np.arange(1600) % 4 > 0)
    rows = pd.DataFrame({"kind": kind, "y": np.where(needs, "scan", "home")}).sample(
        frac=1, random_state=random
    )
    text = "".join(f"scan if kind = {each}\n" for each in "abcdefg") + "home otherwise\n"
    found = revised(text, rows)
    assert [edit.kind for edit in found.edits] == ["drop a rule"]


def test_fitting_a_model_keeps_the_recall_of_the_labels():
    rows = patients().assign(model=lambda rows: np.where(rows.x >= 75, "scan", "home"))
    assert recall(revised(SCREEN, rows, predictions="model").knowledge_base, rows) > 0.97


def test_costs_replace_the_default():
    rows = patients()
    found = revised(SCREEN, rows, cost={"scan": 8})
    assert found.knowledge_base.predict({"x": [65, 85]}).tolist() == ["home", "scan"]
    home, scan = found.classes
    missed = [(1 - c.held_out_after) * c.held_out_rows for c in (home, scan)]
    assert found.loss_after == pytest.approx((missed[0] + 8 * missed[1]) / found.held_out_rows)
    assert (found.loss, found.edits[0].cost) == ("mean cost", {"scan": 8})
    assert recall(revised(SCREEN, rows, cost={"scan": 1}).knowledge_base, rows) < 0.2


@pytest.mark.parametrize("start", [20, 92])
def test_a_floor_is_spent_down_to_or_reached(start):
    rows, floor = patients(), {"recall(scan)": 0.7}
    found = revised(SCREEN.replace("20", str(start)), rows, minimums=floor, edits=2)
    assert 0.7 <= recall(found.knowledge_base, rows) < 0.95
    assert not found.shortfalls


def test_the_command_line_states_floors_and_refuses_bad_ones(write, cli):
    write("rows.csv", patients(rows=200).replace("scan", "x-ray").to_csv(index=False))
    write("rule.txt", "'x-ray' if x >= 90\nhome otherwise\n")
    words = "revise", "rule.txt", "--data", "rows.csv", "--target", "y"
    run = cli(
        *words,
        "--lock",
        "1,2",
        "--use",
        "x",
        "--min",
        "recall(x-ray)=1",
        "--min",
        "recall(home)=1",
        "--json",
    )
    assert (run.status, "recall(x-ray)" in run.json["shortfalls"]) == (1, True)
    for more, said in [
        (["--min", "recall(hom)=0.9"], "Did you mean home"),
        (["--min", "accuracy=0.9"], "recall(CLASS)"),
        (["--min", "recall(home)=90"], "from 0 to 1"),
        (["--cost", "hom=3"], "Did you mean home"),
    ]:
        run = cli(*words, *more)
        assert (run.status, said in run.err) == (2, True), run.err


def test_quantities_have_no_costs():
    with pytest.raises(kbengine.OptionError, match="is for classification"):
        revised("f(X, 9.5) :- X > 2.\nf(_, 1.5).", {"x": [1, 3], "y": [1.2, 9.1]}, cost={1.2: 2})


@pytest.mark.parametrize(
    ("text", "default"),
    [
        ("ill if x >= 50 and z >= 50\n", "well otherwise\n"),
        ("R1: IF x >= 50 AND z >= 50 THEN y = ill\n", "ELSE y = well\n"),
        ("y(X, Z, ill) :- X >= 50, Z >= 50, !.\n", "y(_, _, well).\n"),
        ("y(P, ill) :- x(P, X), X >= 50, z(P, Z), Z >= 50.\n", "y(_, well).\n"),
    ],
)
def test_rows_that_no_rule_answers_get_a_default(text, default):
    random = np.random.default_rng(0)
    x, z = random.integers(0, 100, (2, 400))
    y = np.where(random.random(400) < np.where((x >= 50) & (z >= 50), 0.8, 0.25), "ill", "well")
    found = revised(text, {"x": x, "z": z, "y": y})
    assert (found.text, found.edits[0].kind) == (text + default, "add a default")


def test_a_rule_that_an_edit_leaves_dead_is_named():
    x = np.arange(1000) % 100
    rows = {"x": x, "y": np.where(x > 30, "high", "low")}
    found = revised("high if x > 70\nhigh if x > 50 and x < 55\nlow otherwise\n", rows, lock=[2])
    assert [(each.rule, each.line, each.proved) for each in found.dead_rules] == [(2, 2, True)]
    assert "Rule 2, on line 2, is dead" in str(found)
    assert not revised("high if x > 30\nhigh if x < -5\nlow otherwise\n", rows).dead_rules


@pytest.mark.parametrize("seed", range(10))
def test_copies_of_rows_bear_no_edit_out(seed):
    random = np.random.default_rng(seed)
    once = pd.DataFrame(random.integers(0, 100, (120, 3)), columns=[*"xzw"])
    once["y"] = np.where((once.x >= 50) != (random.random(120) < 0.25), "ill", "well")
    rows = pd.concat([once] * 10).assign(id=range(1200))
    found = revised("ill if x >= 50\nwell otherwise\n", rows)
    assert (found.edits, found.held_out_rows) == ((), 600)
    assert found.repeated_rows == pytest.approx(1080, abs=15)


def test_rows_that_are_alike_by_chance_are_no_copies():
    answers = np.random.default_rng(0).integers(0, 2, (6, 3000))
    found = originals([Column(each.astype(float)) for each in answers], Column(answers[0] * 1.0))
    assert found.tolist() == list(range(3000))


@pytest.mark.parametrize(
    ("won", "lost", "prize", "stake"), [(9, 2, 1, 1), (900, 20, 1, 20), (6, 30, 20, 1)]
)
def test_one_kind_of_change_has_a_binomial_test(won, lost, prize, stake):
    gains, risks = (np.repeat(each, [won, lost]) for each in ([prize, -stake], [stake, prize]))
    expected = stats.binomtest(won, won + lost, stake / (prize + stake), alternative="greater")
    assert chance_of_trade(gains * 1.0, risks * 1.0) == pytest.approx(expected.pvalue)


def test_several_kinds_of_change_are_tested_as_by_listing_every_case():
    gains = np.array([1, 1, 1, -5, 5, 2.5, -1, 2.5, 5])
    risks = np.array([5, 5, 1, 1, 1, 1, 2.5, 5, 2.5])
    prizes, stakes = np.where(gains > 0, gains, risks), np.where(gains > 0, risks, -gains)
    chance = sum(
        (np.where(won, stakes, prizes) / (prizes + stakes)).prod()
        for won in product([True, False], repeat=len(gains))
        if np.where(won, prizes, -stakes).sum() >= gains.sum()
    )
    assert chance_of_trade(gains, risks) == pytest.approx(chance)
