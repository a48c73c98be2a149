"""Who may be best, costs, minimums and groups, against scikit-learn and SciPy."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics

import kbengine
from kbengine import OptionError
from kbengine.study.scores import may_be_best

TEXTS = {
    "nobody": "home otherwise",
    "guide": "scan if pain > 4\nhome otherwise",
    "narrow": "scan if pain > 8\nhome otherwise",
    "everybody": "scan otherwise",
}
NOBODY, GUIDE, NARROW, EVERYBODY = (kbengine.loads(text, name=n) for n, text in TEXTS.items())
Y = {"target": "y", "engine": "numpy"}


@pytest.fixture
def rows():
    random, n = np.random.default_rng(0), 900
    rows = pd.DataFrame({"pain": random.uniform(0, 10, n), "site": random.choice([10, 9, 2], n)})
    is_ill = (rows.pain > np.where(rows.site == 2, 3, 4)) & (random.random(n) < 0.15)
    return rows.assign(y=np.where(is_ill, "scan", "home"))


def test_one_that_never_finds_a_class_is_not_the_best(rows):
    found = kbengine.rank([NOBODY, EVERYBODY, GUIDE], rows, **Y)
    nobody, _, guide = found.knowledge_bases
    assert (nobody.wind > guide.wind, nobody.never_found) == (True, ("scan",))
    assert ({*found.best.values()}, {*found.lead.values()}) == ({"guide"}, {"clear"})
    assert may_be_best(found.knowledge_bases) == [False, False, True]
    assert "Ranked last for a recall of 0 on some class: nobody, everybody." in str(found)


def test_unless_all_are_so(rows):
    assert kbengine.rank([EVERYBODY, NOBODY, "column:y"], rows, **Y).best["wind"] == "nobody"


def test_a_class_that_none_finds_excuses_no_other(rows):
    rows.loc[0, "y"] = "other"
    assert kbengine.rank([NOBODY, GUIDE], rows, **Y).best["wind"] == "guide"


def test_the_report_crowns_the_same(rows, tmp_path):
    report = kbengine.write_report([NOBODY, GUIDE], rows, tmp_path / "a.html", **Y)
    assert "guide ranks first" in report.summary()[0]
    assert "most accurate" not in report.summary()[0]
    assert "nobody never correctly predicts scan" in report.summary()[0]


@pytest.mark.parametrize(("cost", "best"), [(1, "nobody"), (30, "guide")])
def test_costs_are_sample_weights_and_replace_that_rule(rows, cost, best):
    found = kbengine.rank([NOBODY, GUIDE], rows, cost={"Scan": cost}, **Y)
    guide, weights = found.knowledge_bases[1], np.where(rows.y == "scan", cost, 1)
    lost = metrics.zero_one_loss(rows.y, GUIDE.predict(rows), sample_weight=weights)
    assert (guide.predictive_loss, guide.cost) == pytest.approx((lost, lost * weights.sum()))
    assert found.best["wind"] == best
    diff = kbengine.diff(NOBODY, GUIDE, rows, cost={"scan": cost}, **Y)
    assert [diff.first_cost, diff.second_cost] == [each.cost for each in found.knowledge_bases]
    assert (diff.cost_p_value == pytest.approx(diff.p_value, abs=1e-25)) == (cost == 1)


def test_an_abstention_costs_a_miss(rows):
    shy = kbengine.score(kbengine.loads("home if pain < 3"), rows, cost={"scan": 5}, **Y)
    assert shy.cost == np.where(rows.y == "scan", 5, 1)[rows.pain >= 3].sum()


def test_minimums(rows):
    def best(minimums):
        return kbengine.rank([NOBODY, NARROW, GUIDE], rows, minimums=minimums, **Y).best["wind"]

    assert (best({}), best({"recall(scan)": 0.8}), best({"recall(scan)": 0})) == (
        "narrow",
        "guide",
        "nobody",
    )
    assert best({"precision(scan)": 0.9}) is None
    wanted = {"recall(scan)": 0.8, "precision('home')": 0.5}
    assert kbengine.score(NARROW, rows, minimums=wanted, **Y).shortfalls == {"recall(scan)": 0.8}
    assert kbengine.compare(NARROW, GUIDE, rows, **Y).shortfalls(wanted) == {"recall(scan)": 0.8}
    assert kbengine.compare(GUIDE, NARROW, rows, **Y).shortfalls(wanted) == {}


@pytest.mark.parametrize("command", ["score", "compare"])
def test_the_commands_take_labels_with_signs(cli, write, command):
    write("a.pl", "f(X, '>=50-K') :- X > 2.\nf(_, low).")
    write("d.csv", "x,y\n1,low\n2,>=50-K\n3,>=50-K\n")
    words = command, "a.pl", "a.pl", "--data", "d.csv", "--target", "y"
    assert [cli(*words, "--min", f"recall(>=50-K)={x}").status for x in (0.5, 0.6)] == [0, 1]
    costs = json.loads(cli("diff", *words[1:], "--cost", ">=50-K=7", "--json").out)
    assert costs["first_cost"] == 7


def test_diff_tests_each_class_apart(rows):
    found = kbengine.diff(NARROW, GUIDE, rows, **Y)
    for each, (label, part) in zip(found.by_classes, rows.groupby("y"), strict=True):
        first, second = (theory.predict(part) == label for theory in (NARROW, GUIDE))
        test = stats.binomtest((first & ~second).sum(), (first != second).sum())
        assert (each.label, each.first_recall, each.second_recall) == (
            label,
            first.mean(),
            second.mean(),
        )
        assert each.p_value == pytest.approx(test.pvalue, abs=0, rel=1e-6)
        assert f"The recall of {label} is" in str(found)


@pytest.mark.parametrize(
    ("verb", "theories", "keys"),
    [
        (kbengine.score, [GUIDE], ["accuracy", "accuracy_interval", "wind", "classes", "baseline"]),
        (kbengine.diff, [NARROW, GUIDE], ["differing_rows", "first_right", "p_value", "by_classes"]),
        (kbengine.compare, [NARROW, GUIDE], ["agreement", "retained", "sensitive_overlapping"]),
    ],
)  # fmt: skip
def test_a_group_has_the_figures_of_its_rows_alone(rows, verb, theories, keys):
    rows.loc[:29, "site"] = None
    found = verb(*theories, rows, by="Site", **Y)
    assert [each.group for each in found.groups] == [2, 9, 10, None]
    for group, (_, part) in zip(found.groups, rows.groupby("site", dropna=False), strict=True):
        alone = verb(*theories, part, **Y)
        assert all(getattr(group, key) == getattr(alone, key) for key in ["rows", *keys])
    assert {test.groups for test in found.group_tests} <= {2, 3}
    assert "difference by site" in str(found)


def test_the_tests_between_groups(rows):
    def chi_squared(hits, among=slice(None)):
        return pytest.approx(
            stats.chi2_contingency(pd.crosstab(rows.site[among], hits[among])).pvalue
        )

    def tests(verb, *theories):
        return {t.figure: t.p_value for t in verb(*theories, rows, by="site", **Y).group_tests}

    right, alike = GUIDE.predict(rows) == rows.y, GUIDE.predict(rows) == NARROW.predict(rows)
    scored = tests(kbengine.score, GUIDE)
    assert scored["accuracy"] == chi_squared(right)
    assert scored["recall(home)"] == chi_squared(right, rows.y == "home")
    assert tests(kbengine.compare, NARROW, GUIDE)["agreement"] == chi_squared(alike)
    assert tests(kbengine.diff, NARROW, GUIDE)["differing_rows"] == chi_squared(alike)


def test_a_gain_in_one_group_alone_shows(rows):
    local = kbengine.loads("scan if pain > 4 and site = 9\nhome otherwise")
    found = kbengine.diff(local, NOBODY, rows, by="site", **Y)
    assert {t.figure: t.p_value for t in found.group_tests}["advantage(scan)"] < 0.001


def test_errors_of_quantities_by_group():
    x, noise = np.random.default_rng(0).normal(size=(2, 800))
    rows = {"x": x, "y": x + noise * np.repeat([1, 1.15], 400), "g": np.repeat(["a", "b"], 400)}
    [test] = kbengine.score("column:x", rows, by="g", target="y").group_tests
    wanted = stats.ttest_ind(*np.abs(rows["y"] - x).reshape(2, -1), equal_var=False).pvalue
    assert (test.figure, test.p_value) == ("mae", pytest.approx(wanted, abs=0.001))


def test_groups_of_a_long_file_add_up(rows, tmp_path, budget):
    rows.sort_values(["site", "y"], ascending=False).to_csv(path := tmp_path / "d.csv", index=False)

    def results():
        scored = kbengine.score(GUIDE, path, by="site", cost={"scan": 9}, **Y)
        pair = kbengine.compare(NARROW, GUIDE, path, by="site", **Y)
        return scored, pair, pair.figure("recall(scan)")

    whole = results()
    budget(chunk_bytes=4000)
    assert results() == whole


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"by": "pain"}, "at most 500 values"),
        ({"cost": {"scam": 2}}, "Did you mean scan"),
        ({"cost": {"scan": 2}, "loss": "f1"}, "not both"),
        ({"minimums": {"recall(scam)": 0.5}}, "Did you mean scan"),
        ({"minimums": {"recall": 0.5}}, r"recall\(CLASS\)"),
        ({"minimums": {"recall(scan)": 95}}, "from 0 to 1"),
    ],
)
def test_what_score_refuses(rows, options, message):
    with pytest.raises(OptionError, match=message):
        kbengine.score(GUIDE, rows, **Y | options)


@pytest.mark.parametrize("options", [{"by": "site"}, {"cost": {"scan": 2}}])
def test_diff_needs_rows_for_groups_and_costs(options):
    with pytest.raises(OptionError, match="needs"):
        kbengine.diff(GUIDE, NARROW, **options)


@pytest.mark.parametrize("verb", ["score", "diff", "compare"])
@pytest.mark.parametrize("column", ["sex", "y"])
def test_groups_and_labels_typed_in_mixed_case_give_the_clean_figures(
    rows, verb, column, tmp_path, budget
):
    def figures(table):
        table.to_csv(path := tmp_path / "d.csv", index=False)
        theories = [GUIDE] if verb == "score" else [GUIDE, NARROW]
        return getattr(kbengine, verb)(*theories, path, by="sex", **Y).to_dict()

    budget(chunk_bytes=4000)
    clean = rows.assign(sex=np.where(rows.site == 2, "f", "m"))
    typed = clean[column].mask(clean.index < 300, " " + clean[column].str.upper())
    with pytest.warns(kbengine.KBEngineWarning, match=f"{column} has both .* count as one"):
        found = figures(clean.assign(**{column: typed}))
    assert found == figures(clean)


@pytest.mark.parametrize(
    "text", ["scan if gene = 'AA'\nhome if gene = 'Aa'\nhome otherwise", TEXTS["guide"]]
)
def test_groups_stay_apart_if_the_rules_or_the_domain_tell_them_apart(text):
    genes = ["AA", "Aa", "B"]
    rows = {"pain": [1, 9, 1], "y": ["home", "scan", "home"], "gene": genes}
    domain = {} if "gene" in text else {"domain": {"gene": genes}}
    found = kbengine.score(kbengine.loads(text), rows, by="gene", **Y, **domain)
    assert [each.group for each in found.groups] == genes


def test_two_theories_of_one_name_are_told_apart(rows):
    one, other = (kbengine.loads(TEXTS[each], name="tree") for each in ("guide", "narrow"))
    found = kbengine.diff(one, other, rows, **Y)
    assert (found.first, found.second, other.name) == ("tree", "tree_2", "tree")
