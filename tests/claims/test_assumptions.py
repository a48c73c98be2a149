"""A proof rests only on what the user declared. The rules are synthetic."""

import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier

import kbengine
from kbengine import OptionError, RulesError, check, diff, dumps, loads, simplify, verify, why_not

LENIENT = "lend(P, yes) :- card(P, adult).\nlend(_, no).\n"
CAREFUL = "lend(P, yes) :- card(P, adult), \\+ card(P, barred).\nlend(_, no).\n"
PASSED_ROUND = "lend(P, yes) :- card(P, C), C == adult.\nlend(_, no).\n"
LATE = """:- dynamic overdue/2.
limit(book, 3).
renew(Reader, Kind, no) :- overdue(Reader, Days), limit(Kind, Most), Days > Most.
renew(_, _, yes).
"""
PIER = "berth(Length, Flag, outer) :- Length > 200 ; Flag == hazard.\nberth(_, _, inner).\n"
SHIPS = {"Length": [40, 120, 90], "Flag": ["cargo", "ferry", "cargo"]}


def test_each_value_of_a_lookup_is_a_finding_unless_it_is_declared_to_hold_one():
    careful, lenient = loads(CAREFUL), loads(LENIENT)
    assert diff(careful, lenient).witness == {"adult": "yes", "barred": "yes"}
    assert check(careful).redundant_conditions == ()
    with pytest.warns(kbengine.KBEngineWarning, match="several values"):
        assert "Barred" in dumps(simplify(careful))
    assert "\\+ card(P, barred)" in dumps(careful)
    assert diff(careful, lenient, {"card": ["adult", "child"]})
    assert diff(careful, lenient, domain={"card": ["adult", "barred"]})
    assert diff(*(loads("feature(card, text).\n" + text) for text in (CAREFUL, LENIENT)))
    assert kbengine.explain_partial(careful, {"card": "adult"}).outcome == "yes"


def test_a_lookup_whose_values_are_passed_round_may_hold_several():
    for other, is_same in (LENIENT, True), (CAREFUL, False), (PASSED_ROUND, True):
        assert diff(loads(PASSED_ROUND), loads(other)).equivalent is is_same
    assert "card may hold several values" in check(loads(PASSED_ROUND)).notes[0]
    assert diff(loads(PASSED_ROUND), loads(LENIENT), {"card": ["adult"]})
    assert diff(loads(PASSED_ROUND), loads(LENIENT.replace("adult", "child"))).equivalent is False


@pytest.mark.filterwarnings("ignore:.*treated as different features")
def test_findings_are_one_only_if_they_are_the_same_fact():
    for other in (LENIENT.replace("card", "badge"), LENIENT.replace("adult", "'Adult'")):
        assert diff(loads(LENIENT), loads(other)).equivalent is False
    both = "lend(P, yes) :- card(P, adult), (age(P, adult) ; \\+ age(P, adult)).\nlend(_, no)."
    assert diff(loads(LENIENT), loads(both))
    assert diff(loads(both), loads(LENIENT))


def test_a_lookup_meets_an_argument_of_the_same_name():
    assert diff(loads(CAREFUL), loads("lend(Card, yes) :- Card == adult.\nlend(_, no)."))


def test_a_number_is_taken_to_be_one_value_and_the_verdict_says_so():
    found = check(loads("f(P, a) :- age(P, A), A > 9, age(P, B), B < 5.\nf(_, b)."))
    assert found.dead_rules == (1,)
    assert found.assumes == (
        "rules: the decision predicate is f/2, and the outcome is its last argument.",
        "rules: the features are age from age(Case, Value).",
        "rules: each case has one value of age.",
    )


def test_a_predicate_whose_facts_come_later_may_hold_any(cli, write):
    rules = loads(LATE)
    assert len(verify(rules, "never(no, true)").properties[0].facts) == 1
    assert diff(rules, loads("renew(_Reader, _Kind, yes).")).equivalent is False
    assert (check(rules).dead_rules, check(rules).exact) == ((), False)
    assert not kbengine.explain_partial(rules, {"Reader": "kim", "Kind": "book"})
    assert not why_not(rules, {"Reader": "kim", "Kind": "book"}, "no").exact
    assert "overdue(Reader" in dumps(rules)
    for job in (simplify, lambda rules: dumps(rules, "text")):
        with pytest.raises(RulesError, match=r"rules:1: .*overdue/2 is dynamic"):
            job(rules)
    assert verify(loads(LATE + "overdue(kim, 9)."), "never(no, true)").holds is False
    assert verify(loads(LATE.replace(":- dynamic overdue/2", "overdue(kim, 1)")), "never(no, true)")
    assert "overdue/2 is dynamic" in cli("check", write("r.pl", LATE), "--reading").out


def test_a_predicate_stays_open_once_an_engine_has_added_to_it():
    with kbengine.Engine() as engine:
        engine.loads(LATE.replace(":- dynamic overdue/2.", ""), name="desk")
        engine.add("desk", "overdue(kim, 1).")
        assert list(engine.query("verify(desk, never(no, true), refuted([_, given(_)]))"))


def test_facts_that_may_be_samples_or_knowledge_are_asked_about():
    text = """crate(c1, 2, 4).
        ship(Crate, air) :- crate(Crate, Kg, _), Kg < 5.
        ship(Crate, sea) :- crate(Crate, Kg, _), Kg >= 5."""
    assert check(loads(text)).dead_rules == ()
    assert "could be a complete table or only samples" in check(loads(text)).notes[0]
    assert check(loads("feature(crate, one_of([c1])).\n" + text)).dead_rules == (2,)
    assert check(loads(":- dynamic crate/3.\n" + text))
    toll = "toll(Road, due) :- bridge(Road).\ntoll(_, free).\n"
    assert diff(loads("bridge(a1).\n" + toll), loads("bridge(a2).\n" + toll)).equivalent is None
    assert diff(*(loads(f":- dynamic bridge/1.\nbridge(a{n}).\n{toll}") for n in (1, 2)))


@pytest.mark.parametrize(("old", "new"), [("hazard", '"hazard"'), ("outer", "'Outer'")])
def test_constants_that_prolog_tells_apart_are_not_called_the_same(old, new):
    found = diff(loads(PIER), loads(PIER.replace(old, new)))
    assert found.equivalent is None
    assert f"as {new} and as {old}, and Prolog tells those apart" in found.notes[-1]
    assert diff(loads(PIER), loads(PIER.replace(old, new)), {"Length": [1], "Flag": ["hazard"]})


@pytest.mark.filterwarnings("ignore:.*hazard")
def test_rows_do_not_narrow_a_proof_unless_they_are_declared_to():
    pier, inner = loads(PIER), loads("berth(_Length, _Flag, inner).")
    found = diff(pier, inner, SHIPS)
    assert (found.equivalent, found.differing_rows, found.disagreement_volume) == (False, 0, 0)
    assert [(r.beyond_rows, r.volume) for r in found.regions] == [(True, 0), (True, 0)]
    assert "`domain='data'`" in found.notes[-1]
    assert check(pier, SHIPS).dead_rules == ()
    assert verify(pier, "ignores(flag)", SHIPS).holds is False
    assert not kbengine.explain_partial(pier, {"Length": 50}, SHIPS)
    assert diff(pier, inner, SHIPS, domain="data").covers.endswith("range of the data")
    assert check(pier, SHIPS, domain="data").dead_rules == (1,)
    assert verify(pier, ["ignores(flag)", "never(outer, true)"], SHIPS, domain="data")
    assert "feature('Length', integer(40, 120))." in dumps(simplify(pier, SHIPS, domain="data"))
    with pytest.raises(OptionError, match="needs `data`"):
        check(pier, domain="data")


def test_a_finding_is_measured_among_the_rows_and_stated_for_the_whole_domain():
    band = loads("f(X, a) :- X > -50, X < 4.\nf(_, b).")
    [region] = diff(band, loads("f(_X, b)."), {"X": [0, 2, 10]}).regions
    assert (str(region.region), region.volume, region.rows) == ("X > -50, X < 4", 0.4, 2)
    assert (region.witness, region.beyond_rows) == ({"X": 2}, False)


def test_whole_numbers_leave_a_gap_only_beyond_the_rows():
    bands, rows = loads("f(N, low) :- N =< 6.\nf(N, high) :- N >= 7."), {"N": [1, 6, 7, 11]}
    [gap] = check(bands, rows).gaps
    assert (gap.witness, gap.volume, gap.beyond_rows) == ({"N": 6.5}, 0.1, True)
    assert check(bands, rows, domain="data")
    assert why_not(bands, {"N": 3}, "high", rows).changes == {"N": 7}
    assert why_not(loads("f(N, a) :- N > 2.\nf(_, b)."), {"N": 1}, "a", rows).changes == {"N": 3}
    narrow = loads("f(N, a) :- N > 2.2, N < 2.4.\nf(_, b).")
    assert why_not(narrow, {"N": 1}, "a", rows).changes["N"] == pytest.approx(2.2)
    ratio = loads("f(A, B, a) :- A / (B + 1) > 2.5.\nf(_, _, b).")
    [[witness]] = (
        p.witnesses for p in verify(ratio, "never(a, b > 0)", {"A": [0, 9], "B": [0, 4]}).properties
    )
    assert {type(value) for value in witness.values()} == {int}


@pytest.mark.parametrize(
    ("given", "gaps"),
    [(range(10), 0), ("integer", 0), ((0, 9), 1), ((0, 6), 0), ([1, 8], 0)],
)
def test_a_domain_as_a_mapping(given, gaps):
    found = check(loads("f(N, low) :- N =< 6.\nf(N, high) :- N >= 7."), domain={"n": given})
    assert len(found.gaps) == gaps


def test_a_domain_that_is_none_is_refused():
    with pytest.raises(OptionError, match="the domain of n must be a pair"):
        check(loads("f(N, low) :- N =< 6."), domain={"n": 7})


@pytest.mark.parametrize("kind", [bool, int, float])
def test_a_tree_with_a_guidelines_truth_table_is_that_guideline(kind):
    rows = pd.DataFrame({"wet": [0, 0, 1, 1], "icy": [0, 1, 0, 1]}).astype(kind)
    guide = loads("slow if wet and icy\ngo otherwise")
    tree = kbengine.from_sklearn(DecisionTreeClassifier().fit(rows, guide.predict(rows)))
    assert diff(tree, guide, rows)
    assert diff(tree, loads("slow if wet\ngo otherwise"), rows).disagreement_volume == 0.25


def test_a_column_of_0_and_1_is_measured_as_two_points_and_only_a_bool_is_proved_so():
    half, one = loads("f(X, a) :- X > 0.5.\nf(_, b)."), loads("f(X, a) :- X >= 1.\nf(_, b).")
    found = diff(half, one, {"X": [0, 1]})
    assert (found.equivalent, found.disagreement_volume) == (False, 0)
    assert diff(half, one, {"X": [False, True]})
    assert check(loads("a if wet\nb if wet = no"))


@pytest.mark.parametrize(
    ("stated", "message"),
    [
        ("never(outter, true)", "no rule gives outter. Did you mean outer"),
        (
            "never(outer, (flag == hazzard, length < 9))",
            "hazzard is not a known value of flag. Did you mean hazard",
        ),
        ("never(outer, (flag == ferry, length < 9))", "ferry is not a known value of Flag"),
        ("never(outer, flag == length)", "length is a feature"),
        ("rises(length, [inner, outr])", "no rule gives outr"),
    ],
)
def test_a_slip_in_a_property_is_an_error(stated, message):
    with pytest.raises(RulesError, match=f"(?i){message}"):
        verify(loads(PIER), stated)


def test_an_order_vouches_for_an_outcome_that_no_rule_gives():
    rules = loads("f(X, low) :- X < 3.\nf(_, high).")
    assert verify(rules, ["never(top, true)", "rises(x, [low, high, top])"])
    assert verify(loads("f(X, low) :- X < 3."), ["rises(x, [low, high, top])"])
    with pytest.raises(RulesError, match="no rule gives tip"):
        verify(rules, ["never(tip, true)", "rises(x, [low, high, top])"])


@pytest.mark.filterwarnings("ignore:.*hazard")
def test_a_category_is_known_from_the_rows_or_the_domain():
    stated = "never(outer, (flag == ferry, length < 9))"
    assert verify(loads(PIER), stated, SHIPS)
    assert verify(loads(PIER), stated, domain={"flag": ["ferry", "hazard"]})


@pytest.mark.parametrize(
    ("text", "goal", "message"),
    [
        (LATE, "conflicts(a, b, _, _, _)", "overdue/2 is dynamic"),
        (LATE, "already_has(b, a, _)", "overdue/2 is dynamic"),
        (
            "may(X) :- old(X).\nold(1).\nhas(X, Y) :- Y is X.",
            "agrees(a, b, _, _)",
            "cannot be compared",
        ),
        (
            "may(X) :- old(X).\nold(1).\nhas(X, Y) :- Y is X.",
            "conflicts(_, _, _, _, _)",
            "cannot be compared",
        ),
        (
            "may(X) :- old(X).\nold(1).\nhas(X, Y) :- Y is X.",
            "peers(a, agreement, _)",
            "cannot be compared",
        ),
        ("f(X, Y) :- Y is X * N.", "conflicts(a, b, _, _, _)", "depends on the instance"),
    ],
)
def test_an_agent_is_never_told_no_where_there_is_no_telling(text, goal, message):
    with kbengine.Engine() as engine:
        for name, number in (("a", "2"), ("b", "3")):
            engine.loads(text.replace("* N", f"* {number}"), name=name)
        with pytest.raises(RulesError, match=message):
            list(engine.query(goal))


def test_a_base_of_facts_is_no_peer():
    with kbengine.Engine() as engine:
        for name, text in {
            "a": PIER,
            "b": PIER,
            "kin": "up(a, b).\nover(X, Z) :- up(X, Z) ; up(X, Y), over(Y, Z).",
        }.items():
            engine.loads(text, name=name)
        assert list(engine.query("conflicts(a, _, _, _, _)")) == []
