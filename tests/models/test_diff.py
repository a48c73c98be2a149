"""The totals of a diff and its roll-up, against counting by hand."""

from collections import Counter
from functools import cache

import numpy as np
import pandas as pd
import pytest
import xgboost
from scipy import stats
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

import kbengine

GUIDE = kbengine.loads("no if debt > 7\nyes if pay > 40\nno if pay <= 30", name="guide")
OTHER = kbengine.loads("yes if pay > 55\nyes if debt < 3\nno otherwise", name="other")


@cache
def loans(gaps=True):
    random = np.random.default_rng(0)
    rows = pd.DataFrame(
        {
            "pay": random.uniform(0, 100, 500).round(),
            "debt": random.uniform(0, 10, 500).round(1),
            "age": random.uniform(20, 70, 500).round(),
        }
    )
    rows["y"] = np.where(rows.pay - 5 * rows.debt + random.normal(0, 12, 500) > 25, "yes", "no")
    return rows.assign(pay=rows.pay.mask(rows.index % 17 == 0)) if gaps else rows


def test_the_totals_count_every_row_and_test_who_is_right():
    rows = loans()
    one, other = GUIDE.predict(rows), OTHER.predict(rows)
    found, differ, y = (
        kbengine.diff(GUIDE, OTHER, rows, target="y"),
        one != other,
        rows.y.to_numpy(),
    )
    wins, losses = int(((one == y) & differ).sum()), int(((other == y) & differ).sum())
    assert (found.differing_rows, found.only_first_right, found.only_second_right) == (
        differ.sum(),
        wins,
        losses,
    )
    assert found.p_value == pytest.approx(stats.binomtest(wins, wins + losses).pvalue)
    assert {(p.first, p.second): p.rows for p in found.by_outcomes} == Counter(
        zip(one[differ], other[differ], strict=True)
    )
    fired = Counter(zip(GUIDE.fires(rows)[differ], OTHER.fires(rows)[differ], strict=True))
    assert {(c.first_rule or 0, c.second_rule): c.rows for c in found.by_rules if c.rows} == fired
    assert sum(c.volume or 0 for c in found.by_rules) == pytest.approx(found.disagreement_volume)


def test_rules_are_rolled_up_without_data(write):
    domain = write("domain.pl", "feature(pay, real(0, 100)). feature(debt, real(0, 10)).")
    found = kbengine.diff(GUIDE, OTHER, domain=domain)
    assert found.differing_rows is None
    volumes = {(c.first_rule, c.second_rule): c.volume for c in found.by_rules}
    assert volumes == pytest.approx(
        {(1, 1): 0.135, (2, 3): 0.06, (3, 2): 0.09, (None, 2): 0.03, (None, 3): 0.04}
    )


def test_a_scorecard_against_a_tree_is_a_few_lines_and_says_what_it_leaves_out():
    rows = loans(False)
    items = (
        [f"(1 if pay > {n})" for n in (20, 40, 60, 80)]
        + [f"(1 if debt < {n})" for n in (2, 4, 6, 8)]
        + [f"(1 if age > {n})" for n in (30, 45, 60)]
    )
    card = kbengine.loads(
        f"let points = {' + '.join(items)}\nyes if points >= 6\nno otherwise", name="card"
    )
    tree = kbengine.from_sklearn(
        DecisionTreeClassifier(max_leaf_nodes=8, random_state=0).fit(rows.drop(columns="y"), rows.y)
    )
    found = kbengine.diff(card, tree, rows, target="y")
    assert len(found.by_rules) <= 8
    assert sum(c.rows for c in found.by_rules) == found.differing_rows
    assert str(found).count("\n") < 62
    few = kbengine.diff(card, tree, rows, target="y", limit=2)
    assert f"with {few.differing_rows - sum(c.rows for c in few.by_rules)} rows" in str(few)
    rest = few.differing_rows - sum(region.rows for region in few.regions)
    assert f"{rest} of the {few.differing_rows} differing rows" in str(few)


def test_quantities_have_their_differences_and_errors():
    steps, flat = (
        kbengine.loads("f(X, 1.5) :- X < 2. f(X, 4.5) :- X < 4. f(_, 9.5)."),
        kbengine.loads("f(_X, 4.5)."),
    )
    found = kbengine.diff(steps, flat, {"x": [0, 1, 3, 5], "y": [1, 4, 4.5, 9]}, target="y")
    assert (found.mean_difference, found.largest_difference) == (11 / 4, 5)
    assert (found.first_error, found.second_error) == (3.5 / 4, 8.5 / 4)
    assert (found.only_first_right, found.only_second_right, found.by_outcomes) == (2, 1, ())
    assert [(r.rows, r.mean_difference, r.first_error, r.second_error) for r in found.regions] == [
        (2, 3, 1.5, 2),
        (1, 5, 0.5, 4.5),
    ]


def test_an_opaque_model_is_judged_on_rows_and_never_proved_equivalent():
    rows = loans(False)
    model = LogisticRegression(max_iter=500).fit(rows[["debt", "pay"]], rows.y)
    said = model.predict(rows[["debt", "pay"]])
    for opaque in (model, "column:said"):
        found = kbengine.diff(GUIDE, opaque, rows.assign(said=said), target="y")
        assert (found.differing_rows, found.equivalent, found.exact) == (
            (GUIDE.predict(rows) != said).sum(),
            False,
            False,
        )
        assert sum(c.rows for c in found.by_rules) == found.differing_rows
    assert kbengine.diff(OTHER, OTHER.predict, rows, target="y").equivalent is None


def test_each_region_says_which_side_the_model_takes():
    rows = loans(False)
    rows = rows.assign(said=np.where(rows.debt > 7, GUIDE.predict(rows), OTHER.predict(rows)))
    for third in ({"predictions": "said"}, {"model": lambda frame: frame["said"]}):
        found = kbengine.diff(GUIDE, OTHER, rows, target="y", **third)
        assert all(
            r.model_side == ("first" if r.witness["debt"] > 7 else "second")
            for r in found.regions
            if r.rows
        )
        assert found.model_with_first + found.model_with_second == found.differing_rows


def test_a_fitted_ensemble_is_a_theory_whose_classes_are_renamed_with_the_labels():
    rows = loans().assign(y=lambda r: (r.y == "yes").astype(int))
    model = xgboost.XGBClassifier(n_estimators=10, max_depth=3, n_jobs=1).fit(
        rows.drop(columns="y").to_numpy(), rows.y
    )
    found = kbengine.diff(GUIDE, model, rows, target="y", labels={0: "no", 1: "yes"})
    said = np.array(["no", "yes"])[model.predict(rows.drop(columns="y").to_numpy())]
    assert found.differing_rows == (GUIDE.predict(rows) != said).sum()
    for region in found.regions:
        at = [[region.witness[name] for name in ("pay", "debt", "age")]]
        assert ["no", "yes"][model.predict(np.array(at))[0]] == region.second != region.first


def test_the_commands_take_a_column_and_print_tables(write, cli):
    write("rows.csv", loans().assign(said=OTHER.predict(loans())).to_csv(index=False))
    kbengine.save(GUIDE, "guide.pl")
    kbengine.save(OTHER, "other.pl")
    rows = "--data", "rows.csv", "--target", "y"
    text = cli("diff", "guide.pl", "other.pl", *rows).out
    assert text.startswith("% guide and other differ on")
    assert kbengine.loads(text).size
    assert "| rule 1: no" in cli("diff", "guide.pl", "other.pl", *rows, "--table", "markdown").out
    page = cli("report", "guide.pl", "column:said", *rows, "-o", "page.html", "--json").json
    assert (
        page["diffs"][0]["differing_rows"]
        == cli("diff", "guide.pl", "other.pl", *rows, "--json").json["differing_rows"]
    )
    assert [s["size"] for s in page["ranking"]["knowledge_bases"]] == [3, None]
