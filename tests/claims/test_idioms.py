"""Everyday ways of writing rules, on which a reading could go wrong. The rules are synthetic."""

import pandas as pd
import pytest

import kbengine
from kbengine import DataError, RulesError, check, diff, dumps, loads, simplify

LARGE = "large(P, X) :- payment(P, X), X > 100.\n"
TRADE = "f(Id, y) :- buy(Id, Price, _), Price > 5.\nf(Id, z) :- sell(Id, Price, _), Price > 9.\n"
HOLIDAY = "open('2024/01/07', no).\nopen(_, 'Jan 9, 2024').\n"
SHELL = """:- dynamic said/2.
wear(shorts) :- ask(heat, H), H > 25, ask(sky, clear).
wear(coat) :- heat(Degrees), Degrees < 5.
wear(jumper).
heat(H) :- ask(heat, H).
ask(A, V) :- said(A, X), !, V = X.
ask(A, V) :- write(A), read(X), assertz(said(A, X)), V = X.
"""


@pytest.mark.parametrize(
    "body",
    [
        "aggregate_all(count, (payment(P, X), X > 100), N), N >= 2",
        "findall(X, large(P, X), Xs), length(Xs, N), N >= 2",
        "payment(P, Y), Y > 100, \\+ forall(payment(P, X), X > 100)",
    ],
)
def test_a_number_whose_values_the_rules_go_through_may_have_several(body):
    rules = loads(f"f(P, y) :- {body}.\nf(_, n).\n{LARGE * ('large' in body)}")
    found = check(rules)
    assert (found.dead_rules, found.exact) == ((), False)
    assert "payment may hold several values" in found.notes[0]
    assert check(rules, domain={"payment": (0, 500)}).dead_rules == (1,)


def test_a_count_of_criteria_takes_one_value_of_each():
    body = "aggregate_all(count, (age(P, A), A > 60 ; pulse(P, B), B > 90), N), N >= 2"
    assert check(loads(f"f(P, y) :- {body}.\nf(_, n).")).exact


def test_two_records_share_a_field_only_if_the_user_says_so():
    found = check(loads(TRADE))
    assert found.dead_rules == ()
    assert "buy/3, sell/3 each have a field Price" in found.notes[0]
    assert check(loads(TRADE), {"Price": [1, 20]}).dead_rules == (2,)
    assert check(loads("feature(price, real(0, 20)).\n" + TRADE)).dead_rules == (2,)
    assert diff(loads(TRADE), loads(TRADE), {"Price": [1, 20]})


@pytest.mark.parametrize("record", ["car(Id, Km, Age)", "van(Id, Age, Km)"])
def test_a_field_that_is_read_from_another_place_is_not_called_the_same(record):
    text = "f(Id, y) :- {}, Age > 5, Km > 9.\nf(_, n)."
    old, new = loads(text.format("car(Id, Age, Km)")), loads(text.format(record))
    assert diff(old, new).equivalent is None
    assert diff(old, new, {"Age": [1], "Km": [1]})


def test_arguments_in_another_order_get_a_note():
    old, new = (loads(f"f({head}, y) :- Age > 5, Pay < 3.") for head in ("Age, Pay", "Pay, Age"))
    assert "Age, Pay in different argument positions" in " ".join(diff(old, new).notes)
    assert "different places" not in " ".join(diff(old, old).notes)


def test_dates_are_written_back_as_they_were_spelt():
    for text in (dumps(simplify(loads(HOLIDAY))), dumps(loads(HOLIDAY))):
        assert "'2024/01/07'" in text
        assert "'Jan 9, 2024'" in text


def test_two_spellings_of_a_date_are_not_called_the_same():
    assert diff(loads(HOLIDAY), loads(HOLIDAY))
    assert (
        diff(loads(HOLIDAY), loads(HOLIDAY.replace("2024/01/07", "2024-01-07"))).equivalent is None
    )
    found = check(loads("open('2024-01-07', half).\n" + HOLIDAY))
    assert found.dead_rules == ()
    assert "Use one spelling" in found.notes[0]


@pytest.mark.parametrize(("old", "new"), [("tea, 3", "tea, 7"), ("cheap", '"cheap"')])
def test_peers_that_prolog_tells_apart_are_not_said_to_have_no_conflict(old, new):
    text = "price(tea, 3).\nf(Item, dear) :- price(Item, P), P > 5.\nf(_, cheap)."
    with kbengine.Engine() as engine:
        engine.loads(text, name="a")
        engine.loads(text.replace(old, new), name="b")
        with pytest.raises(RulesError, match="a, b cannot be compared"):
            engine.query("conflicts(a, b, _, _, _)")


def test_an_answer_is_not_settled_while_an_unknown_feature_may_raise():
    rules = loads("f(Debt, Pay, high) :- Debt / Pay > 1, Debt > 0.\nf(_, _, low).")
    found = kbengine.explain_partial(rules, {"Debt": 0})
    assert not found
    assert "may be undefined" in found.notes[-1]
    assert kbengine.explain_partial(rules, {"Debt": 0}, domain={"Pay": (1, 9)}).outcome == "low"


def test_a_bool_column_is_not_a_number_to_one_theory_and_a_word_to_another():
    rows, text = pd.DataFrame({"Smoker": [True, False]}), "f(Smoker, y) :- Smoker {}.\nf(_, n)."
    with pytest.raises(DataError, match="Test for 1"):
        diff(loads(text.format("> 0.5")), loads(text.format("== true")), rows)
    assert diff(loads(text.format("> 0.5")), loads(text.format("== 1")), rows)


def test_a_shell_may_ask_for_a_value():
    rows = {"heat": [30, 30, 2], "sky": ["clear", "grey", "grey"]}
    assert loads(SHELL).predict(rows).tolist() == ["shorts", "jumper", "coat"]
    assert kbengine.verify(loads(SHELL), "always(coat, heat < 0)")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("V = X.", "V == X."),
        ("V = X.", "( number(X) -> V is 2 * X ; V = X )."),
        ("assertz(said(A, X)), ", ""),
        ("said(A, X), !", "said(_, X), !"),
    ],
)
def test_a_question_that_does_not_keep_to_its_own_reply_is_refused(old, new):
    with pytest.raises(RulesError, match="cannot be used as a feature"):
        loads(SHELL.replace(old, new)).predict({"heat": [30], "sky": ["clear"]})


def test_an_outcome_that_is_left_unbound_may_be_in_another_place():
    text = "risk(high, P) :- age(P, A), A > 60.\nrisk(low, _)."
    with pytest.raises(RulesError, match="If another argument is the outcome"):
        loads(text).predict({"age": [70]})
    assert loads(text, outcome=1).predict({"age": [70, 30]}).tolist() == ["high", "low"]
