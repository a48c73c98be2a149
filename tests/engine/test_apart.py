"""What one knowledge base, or one caller, does has no effect on another."""

import pytest

from kbengine import Engine, RulesError

CALC = "calc(Text, V) :- term_to_atom(T, Text), V is T.\nknows(two).\nsame(X, X)."
ODD = """:- op(200, xfy, +), op(700, xfx, likes), set_prolog_flag(occurs_check, true).
go :- op(700, xfx, *).
ann likes bo."""


def x(engine, goal, **more):
    return [each["X"] for each in engine.query(goal, **more)]


def test_operators_stay_home(engine):
    engine.loads(CALC, name="one")
    engine.loads(ODD, name="two")
    assert x(engine, "ask(one, (knows(two), X is 1+2*3))") == [7]
    assert x(engine, "ask(two, Y is 1+2*3), ask(one, X is 1+2*3), Y == 9") == [7]
    assert x(engine, "ask(two, ann likes X)") == ["bo"]
    for before in ("ask(two, true)", "ask(two, snapshot(go))", "why(two, go, _)"):
        assert x(engine, f"{before}, ask(one, calc('1+2*3', X))") == [7]
        assert x(engine, "ask(one, calc('1+2*3', X))") == [7]
    engine.why("go", name="two")
    assert x(engine, "ask(two, current_op(X, _, *))") == [400]
    assert x(engine, "ask(one, \\+ \\+ same(_Y, f(_Y))), X = 1", name="two") == [1]


def test_a_query_that_waits_keeps_its_operators_to_itself():
    with Engine(workers=1) as engine:
        engine.loads(CALC, name="one")
        engine.loads(ODD, name="two")
        waiting = engine.solutions("member(_, [1, 2]), term_to_atom(ann likes bo, X)", name="two")
        first = next(waiting)
        assert x(engine, "calc('1+2*3', X)", name="one") == [7]
        assert next(waiting) == first == {"X": "ann likes bo"}


def test_a_goals_own_operator_is_in_force_at_once(engine):
    engine.loads("a.", name="one")
    assert engine.query("op(700, xfx, likes), writeq(likes(a, b))").output == "a likes b"


def test_a_library_is_whole_however_it_was_first_needed():
    with Engine(workers=1) as engine:
        engine.loads(":- dynamic p/0.\nq :- p.", name="one")
        engine.loads(":- op(700, xfx, -).\n:- dynamic p/0.\nq :- p.", name="two")
        engine.query("snapshot(use_module(library(clpfd)))", name="two")
        engine.query("call_with_inference_limit(use_module(library(clpb)), 9000, _)", name="two")
        assert x(engine, "needs(two, q, X)", name="two") == [("p",)]
        assert x(engine, "use_module(library(clpfd)), #=(X, 1 + 2)", name="one") == [3]
        assert x(engine, "use_module(library(clpb)), sat(X)", name="one") == [1]


def test_a_query_that_is_given_up_leaves_no_operator(engine):
    engine.loads(CALC, name="one")
    engine.loads("go :- call_cleanup(member(_, [1, 2]), op(700, xfx, *)).", name="two")
    with pytest.raises(RulesError):
        engine.query("ask(two, go), ask(two, call_cleanup(_ is foo, op(700, xfx, *)))")
    assert x(engine, "ask(one, calc('1+2*3', X))") == [7]


def test_each_query_prints_from_the_first_column(engine):
    engine.query("write(unfinished)")
    assert engine.query('format("~N~w~t~6|x", [a])').output == "a     x"


def test_the_users_predicate_comes_before_the_engines(engine):
    engine.loads("merge([], L, L).\nmerge([H|T], L, [H|R]) :- merge(T, L, R).\nkb(own).", name="ms")
    assert x(engine, "merge([1], [2], X)") == [(1, 2)]
    assert x(engine, "kb(X) ; kbengine:kb(X)") == ["own", "ms"]
    assert x(engine, "ask(ms, kb(X))") == ["own"]


def test_a_peer_takes_no_name_and_no_goal(engine):
    engine.query(
        "load_kb(peer, Text)", {"Text": "f(X, a) :- X > 1, kb(forged). kb(forged). p(peer)."}
    )
    assert x(engine, "kb(X)") == ["peer"]
    engine.loads("p(own).", name="own")
    engine.query("load_kb(user, Text)", {"Text": "p(peer)."})
    assert x(engine, "p(X)") == ["own"]


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("may(U, A) :- role(U, R), grants(R, A, _), \\+ overdue(U, _, _).", "loaded"),
        ("anc(X, Y) :- parent(X, Y).\nanc(X, Z) :- parent(X, Y), anc(Y, Z).", "loaded"),
        ("role(ann, clerk). role(bo, chief).", "loaded"),
        ("may(U) :- role(U, _), shell(ls).", "refused"),
        ("f(Height, tall) :- Height > 2.", "refused"),
        ("", "refused"),
    ],
)
def test_a_peer_can_send_a_policy_or_facts(engine, text, status):
    engine.attach({"x": [1, 2]})
    [found] = engine.query("load_kb(peer, Text, _S), functor(_S, X, _)", {"Text": text})
    assert found["X"] == status


def test_an_id_without_quotes_is_refused_everywhere(engine):
    engine.loads(":- dynamic reason/2.\nmay_cancel(R) :- reason(R, health).", name="p")
    for attempt in (
        lambda: engine.add("p", "reason(AB12CD, health)."),
        lambda: engine.query("assertz(reason(AB12CD, health))"),
        lambda: engine.retract("p", "reason(AB12CD, _)"),
    ):
        with pytest.raises(RulesError, match="'AB12CD'"):
            attempt()
    with pytest.warns(UserWarning, match="Did you mean reason/2"):
        engine.add("p", "raeson(r1, health).")
    assert not engine.query("may_cancel(_)")


def test_what_was_asserted_outside_hides_no_predicate(engine):
    engine.query("assertz(n(1))")
    engine.loads("n(2).", name="kb")
    assert engine.query("assertz(n(3)), findall(_X, n(_X), L)").solutions == ({"L": (2, 3)},)
