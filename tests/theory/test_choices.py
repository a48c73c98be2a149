"""Where two readings are possible kbengine asks, and the user's word is then enough."""

import pandas as pd
import polars as pl
import pytest
from agreement import agreed

import kbengine
from kbengine import DataError, OptionError, RulesError, diff, dumps, loads

WINDS = {"Wind": [9, 2]}
SAILING = "sail(Wind, stay, 0.8) :- Wind > 6.\nsail(Wind, go, 0.6) :- Wind =< 6.\n"
FLAT = "stay if Wind > 6\ngo otherwise\n"


@pytest.mark.parametrize(
    "text",
    [
        "cold(T, Coat) :- Coat == thick ; \\+ T < 5.\nhot(T, Coat) :- Coat == none ; \\+ T > 25.",
        "cold(T, Coat) :- ( T < 5 -> Coat == thick ; true ).\nhot(T, Coat) :- \\+ (T > 25, Coat == thick).",
        "rule1(T) :- T < 5.\nrule2(T) :- T > 25.",
        "cold(Degrees) :- Degrees < 5.\nlate(Hour) :- Hour > 22.",
    ],
)
def test_a_name_is_no_prediction_where_it_may_be_something_else(text):
    with pytest.raises(RulesError, match=r"may not be classes.*`predicate"):
        loads(text)


def test_named_features_say_that_they_are_classes():
    rules = loads("c1(T) :- T < 5.\nc2(T) :- T >= 5.", features=["T"])
    assert rules.predict({"T": [1, 9]}).tolist() == ["c1", "c2"]


@pytest.mark.parametrize(
    ("text", "predicate"),
    [
        (
            "sail(Wind) :- ( Wind > 6 -> write(stay) ; write(go) ).\nboth(A, B) :- sail(A), sail(B), B = Oops.",
            "sail/1",
        ),
        (
            "sail :- read(Wind), ( Wind > 6 -> write(stay) ; write(go) ).\nmenu :- sail, menu.",
            "sail/0",
        ),
    ],
)
def test_what_the_chosen_predicate_never_calls_does_not_matter(text, predicate):
    assert loads(text, predicate=predicate).predict(WINDS).tolist() == ["stay", "go"]


@pytest.mark.parametrize(
    "text", [SAILING, "sail(Wind, Force, go) :- Force is Wind / 3, Force < 2."]
)
def test_several_results_are_asked_about(text):
    with pytest.raises(RulesError, match=r"arguments 2, 3\. Give `outcome`"):
        loads(text)


@pytest.mark.parametrize(
    ("text", "options", "answers"),
    [
        (SAILING, {"outcome": 2}, ["stay", "go"]),
        (SAILING, {"outcome": "3"}, [0.8, 0.6]),
        (
            SAILING + "sail(Wind, Plan) :- sail(Wind, Plan, _).",
            {"outcome": 2, "predicate": "sail/3"},
            ["stay", "go"],
        ),
        ("sail(stay, Wind) :- Wind > 6, !.\nsail(go, _).", {"outcome": 1}, ["stay", "go"]),
        (
            "sail(stay, Day) :- wind(Day, W), W > 6.",
            {"outcome": 1, "otherwise": "go"},
            ["stay", "go"],
        ),
        (
            "sail(stay, 6) :- !.\nsail(P, Wind) :- Wind > 6, W is Wind - 1, sail(P, W).",
            {"outcome": 1, "otherwise": "go"},
            ["stay", "go"],
        ),
        (
            "sail(Wind, P, C) :- ( Wind > 6 -> P = stay, C = 1 ; P = go, C = 2 ).",
            {"outcome": 2},
            ["stay", "go"],
        ),
        (
            "sail(9, stay, 0.8).\nsail(2, go, 0.6).",
            {"outcome": 2, "features": ["Wind"]},
            ["stay", "go"],
        ),
    ],
)
def test_the_outcome_is_the_chosen_argument(text, options, answers):
    rules = loads(text, **options)
    assert rules.predict(WINDS).tolist() == answers
    written = loads(dumps(rules, data=WINDS), features=options.get("features"))
    assert written.predict(WINDS).tolist() == answers


def test_a_consultation_with_certainties():
    text = "fault(belt, 0.9) :- heard(squeal).\nfault(pump, 0.5) :- heard(hum)."
    rows = {"squeal": ["yes", "no"], "hum": ["yes", "yes"]}
    assert loads(text, outcome=1).predict(rows).tolist() == ["belt", "pump"]
    with pytest.raises(DataError, match="give its number to `outcome`"):
        loads(text).predict(rows)


def test_a_constant_that_is_named_as_a_feature_is_one():
    rules = loads("fee(Age, member, 5) :- Age > 9.\nfee(_, guest, 8).", features=["Age", "Kind"])
    assert rules.predict({"Age": [20, 20], "Kind": ["guest", "member"]}).tolist() == [8, 5]


def test_the_chosen_argument_is_kept(cli, write, tmp_path):
    path = write("sail.pl", SAILING)
    first = loads("sail(stay, Wind) :- Wind > 6, !.\nsail(go, _).", outcome=1)
    assert diff(first, loads(FLAT)).equivalent is True
    assert diff(loads(SAILING, outcome=2), loads(FLAT)).equivalent is True
    assert (
        "sail(9, stay, _)"
        in cli("explain", path, "Wind=9", "--outcome", "2", "--proof", "text").out
    )
    with kbengine.Engine(store=tmp_path / "kept.db") as engine:
        engine.load(path, outcome=2)
    with kbengine.Engine(store=tmp_path / "kept.db") as engine:
        [found] = engine.query("predict(sail, [wind=9], Plan), ask(sail, sail(9, _, Sure))")
        assert (found["Plan"], found["Sure"]) == ("stay", 0.8)
    with pytest.raises(OptionError, match="not an argument of sail/3"):
        loads(SAILING, outcome=4)


PACKING = "bag(Items, big) :- member(tent, Items), !.\nbag(Items, none) :- Items == [], !.\nbag(_, small).\n"
ITEMS = [["map", "tent"], [], ["tent peg"]]


@pytest.mark.parametrize(
    "rows",
    [
        {"Items": ITEMS},
        pd.DataFrame({"Items": ITEMS}),
        pl.DataFrame({"Items": ITEMS}),
        {"Items": [set(each) for each in ITEMS]},
        {"Items": ["[Map, tent]", "[ ]", '["tent peg"]']},
    ],
)
def test_a_list_reaches_the_rules_as_a_list(rows):
    assert loads(PACKING).predict(rows).tolist() == ["big", "none", "small"]


@pytest.mark.parametrize(
    "text",
    [
        "bag([], none).\nbag([_], small).\nbag([_, _|_], big).\nfeature_names([items]).",
        "bag(Items, B) :- size(Items, N), nth0(N, [none, small, big], B).\nsize([], 0).\nsize([_|T], N) :- size(T, M), N is M + 1.",
        "bag(Id, B) :- items(Id, L), length(L, N), nth0(N, [none, small, big], B).",
    ],
)
def test_each_way_of_taking_a_list(text):
    assert loads(text).predict({"Items": ITEMS}).tolist() == ["big", "none", "small"]


def test_a_list_in_one_instance(cli, write):
    assert loads(PACKING).explain({"Items": ["tent"]}).outcome == "big"
    assert (
        "member(tent, [map, tent])"
        in cli("explain", write("bag.pl", PACKING), "Items=[map,tent]", "--proof", "text").out
    )
    with kbengine.Engine() as engine:
        engine.loads(PACKING, name="bag")
        [found] = engine.query("predict(bag, [items=[tent]], Bag)")
    assert found["Bag"] == "big"


@pytest.mark.parametrize("cell", ["tent", "map;tent", "[tent peg]", 3])
def test_what_is_no_list_is_refused(cell):
    with pytest.raises(DataError, match="take it as a list"):
        loads(PACKING).predict({"Items": [cell]})
    with pytest.raises(DataError, match="take it as a list"):
        loads(PACKING).explain({"Items": cell})


def test_a_category_in_brackets_stays_a_word():
    assert agreed("f(Band, low) :- member(Band, ['[0,9]']).", {"Band": ["[0,9]"]}) == ["low"]


def test_a_recursion_on_a_feature_is_left_to_prolog():
    rules = loads(
        "f(N, even) :- even(N), !.\nf(_, odd).\neven(0).\neven(N) :- N > 1, M is N - 2, even(M)."
    )
    assert rules.predict({"N": [300, 301]}).tolist() == ["even", "odd"]
    with pytest.raises(RulesError, match="recurses through even/1"):
        rules.predict({"N": [2]}, engine="numpy")


def test_constants_before_the_outcome_are_dropped_only_if_no_column_can_hold_them():
    risk = "risk(Age, smoker, high) :- Age > 50.\nrisk(_, never, low)."
    row = {"Age": [60], "habit": ["never"]}
    with pytest.raises(DataError, match="`features"):
        loads(risk, outcome=3).predict(row)
    assert loads(risk, outcome=3, features=["Age", "habit"]).predict(row)[0] == "low"
    assert loads(SAILING, outcome=3).predict({"Wind": [9]}).dtype == float
