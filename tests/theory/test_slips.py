"""Singleton variables, split predicates and near names."""

import pytest

import kbengine
from kbengine.errors import RulesError, collected_warnings
from kbengine.knowledge.parsing import parse
from kbengine.options import DEFAULTS
from kbengine.program import slips
from kbengine.program.consulting import consult
from kbengine.resources import resource
from kbengine.syntax.reader import read_term


def said_by(check, *args, **keywords):
    with collected_warnings() as said:
        check(*args, **keywords)
    return said


def loading(text, **keywords):
    return said_by(parse, text, "k.pl", None, DEFAULTS, **keywords)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("p(a).\ntwo(X, Z) :- p(X, Mid), p(Mdi, Z).", ["k.pl:2: singleton variables Mid, Mdi."]),
        ("reason(AB12CD, health).", ["k.pl:1: singleton variable AB12CD."]),
        (":- assertz(reason(AB12CD, health)).", ["k.pl:1: singleton variable AB12CD."]),
        ("p(_, _Any, __any, _12, _low).", ["k.pl:1: singleton variable _low."]),
        ("g(X) --> [a].", ["k.pl:1: singleton variable X."]),
        ("may(User, Doc, read) :- admin(User).", ["k.pl:1: singleton variable Doc."]),
        ("f(Age, Pay, high) :- Age > 3.\nf(Age, Pay, low).", []),
        ("f(Age, Pay, high) :- Agee > 3.", ["k.pl:1: singleton variables Age, Pay, Agee."]),
        ("f(Age, Risk) :- Age > 3.", ["k.pl:1: singleton variable Risk."]),
        (
            ":- style_check(-singleton).\np(X).\n:- style_check(+singleton).\np(Y).",
            ["k.pl:4: singleton variable Y."],
        ),
        (
            "p(1).\nq(1).\np(2).\nq(2) :- true.\np(3).",
            ["k.pl:3: the clauses of p/1 are not", "k.pl:4: the clauses of q/1 are not"],
        ),
        ("g --> [].\np.\ng(_, _).", ["k.pl:3: the clauses of g/2 are not"]),
        ("p(1).\n:- dynamic q/1.\np(2).", []),
        (":- discontiguous p/1, r/1.\np(1).\nq(1).\np(2).", []),
        (":- style_check(-discontiguous).\np(1).\nq(1).\np(2).", []),
    ],
)
def test_a_file_is_warned_of(text, expected):
    said = loading(text)
    assert [each[: len(start)] for each, start in zip(said, expected, strict=True)] == expected


def test_a_theory_names_features_that_a_rule_does_not_test():
    text = "f(Age, Pay, high) :- old(Age).\nf(Age, Pay, low).\nold(Age) :- Age > 60."
    assert len(loading(text)) == 2
    assert not loading(text, must_decide=True)


def test_long_lists_are_cut_short():
    said = loading("p(X).\n" * 100)
    assert said[5:] == [
        "k.pl:6: 95 more warnings about singleton variables are not shown. The first is here."
    ]


def test_a_style_check_lasts_to_the_end_of_its_file(write):
    write("a.pl", ":- style_check(-singleton).\na(X).")
    with kbengine.Engine() as engine:
        said = said_by(engine.load, write("k.pl", "p(1).\n:- [a].\np(Y)."))
    assert [each[:29] for each in said] == ["k.pl:3: singleton variable Y."]


def test_the_examples_load_without_a_warning():
    files = [path for path in resource("examples").rglob("*.pl") if "goals" not in path.name]
    assert files
    said = [w for f in files for w in said_by(parse, f.read_text(), str(f), None, DEFAULTS, path=f)]
    assert not said


def added(text, *parameters):
    return said_by(slips.check_clauses, consult(text, "added").clauses, "added", parameters)


@pytest.mark.parametrize("name", ["AB12CD", "Ann", "X", "_12AB", "_id"])
def test_a_fact_with_a_singleton_is_refused(name):
    with pytest.raises(RulesError, match=f"^added:2: {name} is a variable.* write '{name}' or"):
        added(f"p(a).\nreason([{name}], health).")
    assert not added(f"reason({name}, health).", name)


def test_other_clauses_may_be_added():
    assert not added("same(X, X). any(_, _Thing). p('AB12'). q(X) :- p(X).")
    assert added("may(User, Doc) :- admin(User).")[0].startswith("added:1: Doc occurs only once")


@pytest.mark.parametrize(
    "goal",
    [
        "assertz(reason(AB12CD, health))",
        "p(X), add(kb, reason(AB12CD, X))",
        "forall(p(X), ask(kb, asserta(reason(AB12CD, X), _)))",
        "snapshot(retractall(reason(AB12CD, _)))",
        "retract(kb, reason(AB12CD, health))",
    ],
)
def test_the_same_slip_in_a_goal_is_refused(goal):
    with pytest.raises(RulesError, match="AB12CD is a variable"):
        slips.check_goal(read_term(goal))
    assert not said_by(slips.check_goal, read_term(goal), {"AB12CD"})


@pytest.mark.parametrize(
    "goal",
    [
        "p(Id), assertz(reason(Id, health))",
        "assertz(p(a), Reference)",
        "assertz((p(X) :- q))",
        "retract(reason(Which, health))",
        "retractall(seen(X))",
        "T = assertz(p(X))",
        "add(one, f(Sum))",
    ],
)
def test_other_goals_pass(goal):
    assert not said_by(slips.check_goal, read_term(goal), own={("add", 2)} if "Sum" in goal else ())


def test_retracting_refuses_an_id_and_warns_of_a_word():
    for name in ("AB12CD", "R204", "XKQZPL", "_12AB"):
        with pytest.raises(RulesError, match=f"{name} is a variable, so this removes"):
            slips.check_pattern(read_term(f"reason({name}, health)"))
    assert "write 'Ann'" in said_by(slips.check_pattern, read_term("reason(Ann, _)"))[0]
    for text in ("reason(X, Y1)", "reason(Who, _)", "p(_) :- Body", "Anything"):
        assert not said_by(slips.check_pattern, read_term(text), {"Who"})


@pytest.mark.parametrize(
    ("text", "near"),
    [
        ("reasons(r1, health).", "reason/2"),
        ("raeson(r1, health).", "reason/2"),
        ("unflagged(ann).", None),
        ("reason(r1).", "reason/2"),
        ("flaged(ann).", "flagged/1"),
        ("isVip(ann).", "is_vip/1"),
        ("reason(r1, health).", None),
        ("flagged(ann).", None),
        ("checked(ann, 1).", None),
        ("weather(sunny).", None),
        ("day2(a).", None),
        ("members(a, b).", None),
        ("may(R, now) :- may(R).", None),
        ("reasons(a, b). why(X) :- reasons(X, _).", None),
    ],
)
def test_a_predicate_that_nothing_calls_is_held_against_the_known(text, near):
    policy = consult(
        ":- dynamic reason/2, is_vip/1. day1(a). checked(a)."
        " may(R) :- reason(R, health), \\+ flagged(R), member(R, [a]), maplist(checked(R), [1]).",
        "policy",
    )
    defined, clauses = {*policy.predicates, *policy.dynamic}, consult(text, "added").clauses
    said = said_by(slips.warn_of_near_names, clauses, "added", defined, policy.rules)
    expected = f"added:1: nothing calls {clauses[0].predicate}. Did you mean {near}?"
    assert said == [expected] * bool(near)


def test_adding_to_a_known_predicate_looks_at_no_rule():
    rules = iter(consult("q :- p(_).", "policy").clauses)
    slips.warn_of_near_names(consult("p(1).", "added").clauses, "added", {("p", 1)}, rules)
    assert list(rules)
