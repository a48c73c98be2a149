"""A limit's message names the call that repeats itself."""

import pytest

import kbengine
from kbengine import LimitError

LOOPS = """on(a, b).
above(X, Z) :- above(X, Y), on(Y, Z).
above(X, Y) :- on(X, Y).
down(0, done) :- !.
down(N, R) :- M is N - 1, down(M, R).
up(N) :- down(500, _), M is N + 1, up(M).
ping(X) :- pong(X). pong(X) :- ping(X).
spin :- repeat, on(_, _), fail.
sum([], 0).
sum([H|T], S) :- sum(T, R), S is H + R.
fact(0, 1).
fact(N, F) :- N < -9, N > 9, fact(0, F), on(_, _).
fact(N, F) :- M is N - 1, fact(M, G), F is N * G.
from(N, N).
from(N, X) :- M is N + 1, from(M, X).
list(L) :- length(L, _).
walk(T) :- maplist(walk, [T]).
"""


def stopped(goal, **limits):
    with kbengine.Engine(**limits) as engine:
        engine.loads(LOOPS, name="k")
        with pytest.raises(LimitError) as caught:
            list(engine.solutions(goal))
    return caught.value


@pytest.mark.parametrize(
    ("goal", "line", "words"),
    [
        ("down(-1, R)", 5, ", _) keeps calling itself, on line 5. Does each call"),
        ("up(0)", 6, ") keeps calling itself, on line 6."),
        ("ping(1)", 7, "ng(1) keeps calling itself through p"),
        ("sum([1], _), spin", 8, "spin was still running"),
        ("from(0, X), X < 0", 15, "from("),
        ("on(a, _), list(L), L == no", 16, "list(_) was still running"),
        ("walk(a)", 17, "walk(_) keeps calling itself, on line 17."),
    ],
)
def test_at_the_time_limit(goal, line, words):
    error = stopped(goal, time_limit=0.2)
    assert (error.location.line, words in error.message) == (line, True), error


def test_at_the_memory_limit():
    error = stopped("above(a, z)", memory_limit=16)
    assert error.location.line == 2
    assert "above(a, _) keeps calling itself, on line 2. This is left recursion" in error.message
    assert "on line 13. Does each call" in stopped("fact(-1, _)", memory_limit=16).message


@pytest.mark.parametrize("loop", ["repeat", "between(1, inf, _)", "member(_, _)"])
def test_a_goal_that_is_no_rule_blames_none(loop):
    error = stopped(f"sum([1, 2], _), {loop}, fail", time_limit=0.2)
    assert (error.location, "sum" in error.message) == (None, False)


def test_in_a_prediction_and_in_a_directive(write):
    rules = kbengine.loads("f(X, a) :- w(X), X > 1.\nf(_, b).\nw(X) :- Y is X + 1, w(Y).")
    with pytest.raises(LimitError, match="w/1 keeps calling itself, on line 3"):
        rules.predict([{"x": 1}], time_limit=0.2)
    named = pytest.warns(kbengine.KBEngineWarning, match=r"w\(1\) keeps calling itself")
    with kbengine.Engine(time_limit=0.2) as engine, named:
        engine.load(write("k.pl", "w(X) :- w(X).\n:- w(1)."))
