import math

import pytest

from kbengine import (
    KBEngineWarning,
    OptionError,
    RulesError,
    check,
    diff,
    loads,
    merge,
    simplify,
    verify,
    why_not,
)

BANDS = "f(Wind, calm) :- Wind =< 6.\nf(Wind, breezy) :- Wind >= 7.\n"
RATIO = "f(A, _, x) :- A > 9.\nf(A, B, y) :- A > 0, A < 9 * sin(B).\nf(A, _, z) :- A > 10.\nf(A, _, z) :- A > 5."


def test_the_one_gap_in_gridex12(wbc):
    found = check(wbc / "gridex12.pl")
    assert [str(gap.region) for gap in found.gaps] == ["BN > 6.1, BN =< 7.4, CT > 2.8, CT =< 4.6"]
    assert (found.conflicts, found.dead_rules, found.volume_coverage) == ((), (), None)
    assert "`domain`" in found.notes[0]


def test_bands_leave_a_gap_over_the_reals_only():
    assert [gap.witness for gap in check(loads(BANDS)).gaps] == [{"Wind": 6.5}]
    assert not check(loads(BANDS + "feature(wind, integer).")).has_defects


def test_an_exception_and_a_catch_all_are_no_conflict():
    assert not check(loads("f(X, a) :- X > 8.\nf(X, b) :- X > 5.\nf(_, c).")).has_defects
    crossing = check(loads("f(X, _, a) :- X > 8.\nf(_, Y, b) :- Y > 5.\nf(_, _, c)."))
    assert [conflict.rules for conflict in crossing.conflicts] == [(1, 2)]


@pytest.mark.parametrize(
    ("first", "holds"),
    [
        ("x > 7 or y > 7", lambda x, y, _: x > 7 or y > 7),
        (
            "at least 2 of (x > 7, x > 6, y > 7, y > 8)",
            lambda x, y, _: x > 7 or y > 8 or (x > 6 and y > 7),
        ),
        ("x * y > 40", lambda x, y, _: x * y > 40),
    ],
)
def test_a_conflict_is_the_whole_overlap(first, holds):
    rows = [{"x": x, "y": y, "z": z} for x in range(10) for y in range(10) for z in range(3)]
    [conflict] = check(loads(f"a if {first}\nb if z > 1"), rows, domain="data").conflicts
    inside = [row for row in rows if holds(*row.values()) and row["z"] > 1]
    assert conflict.rows == len(inside)
    if "*" not in first:
        assert [row for row in rows if row in conflict.region] == inside
        assert conflict.volume == pytest.approx(len(inside) / len(rows))


def test_a_category_that_no_rule_names_is_a_gap():
    [gap] = check(loads("f(Zone, a) :- member(Zone, [north, other]).")).gaps
    assert gap.witness["Zone"] not in ("north", "other")


def test_a_rule_that_is_not_boxes_gives_unknown_and_no_false_proof():
    found = check(loads(RATIO))
    assert (found.exact, found.dead_rules, found.unknown_rules) == (False, (3,), (2, 4))
    assert [str(gap.region) for gap in found.gaps] == ["A =< 0"]
    assert diff(loads(RATIO), loads(RATIO)).equivalent is None
    other = loads(RATIO.replace("9 * sin(B)", "3 + sin(B)"))
    witness = diff(loads(RATIO), other).witness
    assert loads(RATIO).explain(witness).outcome != other.explain(witness).outcome
    assert not why_not(loads(RATIO), {"a": 1, "b": 0}, "x").exact
    with pytest.raises(RulesError, match=r"rules:2: .* and simplify needs"):
        simplify(loads(RATIO))


def test_past_the_budget_the_answer_is_labelled_an_estimate(wbc, budget):
    budget(proving=0)
    options = {"data": wbc / "data.csv", "target": "class"}
    checked = check(loads("f(BN, _, benign) :- BN > 5.5.\nf(_, CT, b) :- CT > 5.5."), **options)
    assert not checked.exact
    assert checked.volume_coverage == pytest.approx(0.75, abs=4 * checked.standard_error)
    differing = diff(wbc / "gridex6.pl", wbc / "duch.pl", **options)
    assert (differing.exact, differing.equivalent) == (False, False)
    assert differing.disagreement_volume == pytest.approx(0.1204, abs=4 * differing.standard_error)


def test_formulas_disagree_only_with_a_witness():
    double = loads("f(X, Y) :- Y is 2 * X.")
    assert diff(double, double).equivalent
    assert diff(double, loads("f(X, Y) :- Y is X + X.")).equivalent is None
    [region] = diff(double, loads("f(X, Y) :- Y is 3 * X.")).regions
    assert region.witness["X"] != 0


def test_diff_tells_of_rows_that_differ_only_by_a_missing_value():
    strict, loose = (
        loads("f(X, a) :- X > 1.\nf(X, b) :- X =< 1."),
        loads("f(X, a) :- X > 1.\nf(_, b)."),
    )
    found = diff(strict, loose, {"x": [0, 2, None]})
    assert found.equivalent
    assert found.notes == ("They differ on 1 of the rows with a missing value.",)


def test_two_names_for_one_feature_are_pointed_out():
    with pytest.warns(KBEngineWarning, match="M and Moisture are treated as different features"):
        diff(loads("f(M, a) :- M < 30."), loads("f(Moisture, a) :- Moisture < 30."))


def test_simplify_merges_neighbours_and_holds_beyond_the_data():
    text = "f(X, a) :- X > 0, X =< 1.\nf(X, a) :- X > 1, X =< 2.\nf(X, b) :- X > 50."
    simpler = simplify(loads(text), {"x": [0, 2]})
    assert [rule.clause for rule in simpler.rules] == [
        "f(X, a) :- X > 0, X =< 2.",
        "f(X, b) :- X > 50.",
    ]


def test_a_weighted_vote_follows_the_better_theory():
    good, bad = loads("f(X, a) :- X < 2.\nf(_, b)."), loads("f(X, b) :- X < 2.\nf(_, a).")
    rows = {"x": [1, 3], "c": ["a", "b"]}
    assert diff(merge([bad, bad, good], rows, vote="weighted", target="c"), good).equivalent
    assert diff(merge([bad, bad, good]), bad).equivalent


def test_why_not_names_what_fails_and_what_comes_first():
    theory = loads("band(a, 8).\nband(b, 5).\ng(Score, G) :- band(G, Least), Score > Least.")
    [refusal] = why_not(theory, {"score": 9}, "b").refusals
    assert (refusal.failed, refusal.preceded_by) == ((), 1)
    found = why_not(theory, {"score": 1}, "A")
    assert [condition.goal for condition in found.refusals[0].failed] == ["Score > 8"]
    assert found.changes == {"Score": math.nextafter(8, 9)}
    with pytest.raises(OptionError, match="The outcomes are a, b"):
        why_not(theory, {"score": 1}, "c")


def test_the_commands_and_their_exit_statuses(cli, write, wbc):
    dead = cli("check", write("r.pl", "f(_, a).\nf(X, b) :- X > 1."))
    assert (dead.status, dead.out.splitlines()[0]) == (1, "r.pl:2: dead: rule 2 can never fire")
    assert cli("simplify", wbc / "gridex12.pl", "-o", "simple.pl").status == 0
    assert cli("diff", "simple.pl", wbc / "gridex12.pl").status == 0
    assert (
        cli("merge", "simple.pl", wbc / "duch.pl", "--vote", "priority", "-o", "both.json").status
        == 0
    )
    assert cli("check", "both.json", "--json").json["gaps"] == []
    differing = cli("diff", "both.json", "simple.pl")
    assert (differing.status, loads(differing.out).size) == (1, 1)


def test_a_cut_that_fails_hides_the_default():
    found = check(loads("f(X, _) :- X > 5, !, fail. f(X, a) :- X > 2.", otherwise="z"))
    assert ([gap.where for gap in found.gaps], found.exact) == (["X > 5"], True)


def test_the_nearest_change_past_an_open_end_is_worded_by_that_end():
    found = why_not(loads("f(X, a) :- X > 2.5. f(_, b)."), {"x": 1.5}, "a")
    assert found.changes == {"X": math.nextafter(2.5, 3)}
    assert "X just above 2.5" in str(found)


@pytest.mark.parametrize(
    ("text", "dead"),
    [
        ("high if x > 5\nlow if x <= 5\nunsure if x is missing", ()),
        ("unsure if x is missing or y is missing\nhigh if x > y\nlow otherwise", ()),
        ("unsure if x is missing\nlow if x is missing\nhigh otherwise", (2,)),
        ("high if not x > 5 and not x < 10\nlow otherwise", (1,)),
    ],
)
def test_a_working_rule_that_asks_for_a_missing_value_is_not_dead(text, dead):
    found = check(loads(text))
    assert (found.dead_rules, bool(found)) == (dead, not dead)


@pytest.mark.parametrize(
    ("stated", "sentence"),
    [
        ("answers(true)", "There must always be an answer."),
        ("answers(\\+ wind > 6)", "There must always be an answer when Wind <= 6."),
        ("always(calm, (wind > 1, wind =< 2))", "The answer must always be calm when Wind > 1 and Wind <= 2."),
        ("never(calm, (wind < 1 ; wind * wind > 90))", "The answer must never be calm when Wind < 1 or Wind * Wind > 90."),
        ("ignores(wind)", "Changing only Wind must never change the answer."),
        ("rises(wind, [calm, breezy])", "Raising only Wind must never lower the answer (from low to high: calm, breezy)."),
    ],
)  # fmt: skip
def test_a_property_is_said_in_a_sentence(stated, sentence):
    found = verify(loads(BANDS), stated)
    assert found.properties[0].sentence == sentence
    assert sentence in str(found)
    assert (f"Refuted: {sentence}" in found.summary()) != found.holds
