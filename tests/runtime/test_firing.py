import math

import pytest

from kbengine.errors import LimitError, RulesError, SandboxError
from kbengine.geometry.values import Cell
from kbengine.runtime.session import Session, Unit
from kbengine.syntax.terms import Compound, Term, Var, make
from runtime.support import decision

GRADES = """
decide(row(X), high, R) :- X > 5, !, rule(R, 1).
decide(row(X), middle, R) :- X > 2, rule(R, 2).
decide(row(X), O, R) :- ( X >= 3, rule(R, 3), O = a ; X >= 0, rule(R, 4), O = b ).
"""


def test_the_first_solution_fires(session: Session) -> None:
    rows = [[6], [2.5], [0], [-1], [None], [math.inf]]
    assert session.fire(decision(GRADES), rows, 5) == (
        [1, 2, 4, 0, 0, 1],
        ["high", "middle", "b", None, None, "high"],
    )


def test_holding_runs_each_clause_alone(session: Session) -> None:
    rows: list[list[Cell]] = [[6], [1], [None], ["text"]]
    assert session.holding(decision(GRADES), rows, 5) == [[1, 2, 3, 4], [4], [], []]


def test_holding_needs_one_solution_of_a_single_rule(session: Session) -> None:
    assert session.holding(decision("decide(_, a, R) :- repeat, rule(R, 1)."), [[]], 5) == [[1]]


def test_no_rows_no_features_and_no_rules(session: Session) -> None:
    assert session.fire(decision(GRADES), [], 5) == ([], [])
    assert session.fire(decision("decide(row(), a, 1)."), [[], []], 5) == ([1, 1], ["a", "a"])
    assert session.fire(decision(""), [[1]], 5) == ([0], [None])
    assert session.holding(decision(""), [[1]], 5) == [[]]


@pytest.mark.parametrize(
    "cells",
    [[1e-07, 1e22, -0.1, 2**70, -3, 5e-324], ["null", "it's", 'a"\\\n', "é😀", "", "[]", 1e-07]],
)
def test_cells_come_back_unchanged(session: Session, cells: list[Cell]) -> None:
    echo = decision("decide(row(X), X, 1).")
    assert session.fire(echo, [[cell] for cell in cells], 5)[1] == cells


def test_a_missing_outcome_is_skipped(session: Session) -> None:
    rules = decision("decide(row(X), Y, 1) :- Y is 2 * X.\ndecide(_, default, 2).")
    assert session.fire(rules, [[2], [None]], 5) == ([1, 2], [4, "default"])


COUNTER = """
:- dynamic count/1.
count(0).
next(N) :- retract(count(M)), N is M + 1, assertz(count(N)).
decide(_, first, 1) :- next(1).
decide(_, first, 2) :- next(1).
decide(_, later, 3).
"""


@pytest.mark.parametrize("trusted", [False, True])
def test_each_row_and_each_lone_clause_starts_from_the_same_state(
    session: Session, trusted: bool
) -> None:
    rules = decision(COUNTER, trusted=trusted)
    assert session.fire(rules, [[1], [2]], 5)[1] == ["first", "first"]
    assert session.holding(rules, [[1], [2]], 5) == [[1, 2, 3]] * 2


def test_a_table_does_not_remember_what_another_row_asserted(session: Session) -> None:
    text = ":- table t/1.\nt(X) :- seen(X).\ndecide(row(X), Y, 1) :- assertz(seen(X)), t(Y)."
    assert session.fire(decision(":- dynamic seen/1.\n" + text), [[1], [2]], 5)[1] == [1, 2]


@pytest.mark.parametrize(
    "body",
    [
        "G =.. [atom_length, X, N], G",
        "atom_concat(atom_, length, P), maplist(P, [X], [N])",
        "forall(member(G, [atom_length(X, _)]), G), N = 2",
        "assertz((size(A, B) :- atom_length(A, B))), size(X, N)",
        "G = {atom_length(X, N)}, phrase(G, [])",
        "atom_concat(assert, z, P), call(P, seen(X)), findall(Y, seen(Y), [Z]), atom_length(Z, N)",
    ],
)
def test_a_goal_built_at_run_time_is_guarded(session: Session, body: str) -> None:
    rules = decision(f"decide(row(X), N, 1) :- {body}.", trusted=True)
    assert session.fire(rules, [["ab"], [None], ["cd"]], 5)[1] == [2, None, 2]


@pytest.mark.parametrize(
    "goal",
    [
        "run(halt)",
        "maplist(run, [halt])",
        "maplist(shell, [true])",
        "phrase({halt}, [])",
        "setof(X, Y^shell(X, Y), _)",
        "kb_rewrite:late(user, halt)",
        "kb_rewrite:late(_, halt)",
        "kb_rewrite:move(user, halt)",
        "kb_rewrite:unmatched(user, halt)",
        "X = halt, run(X)",
    ],
)
def test_the_rewrite_hides_no_goal_from_the_sandbox(session: Session, goal: str) -> None:
    with pytest.raises(SandboxError):
        session.fire(decision(f"decide(_, a, 1) :- {goal}.\nrun(G) :- G."), [[1]], 5)


def test_a_missing_value_passes_through_the_control_of_any_library(session: Session) -> None:
    text = "decide(row(X), a, 1) :- call_with_time_limit(5, \\+ atom_length(X, 1))."
    assert session.fire(decision(text, trusted=True), [[1], [None]], 5)[1] == [None, "a"]


def test_an_error_shows_a_missing_value_as_users_write_it(session: Session) -> None:
    with pytest.raises(RulesError, match=r"exception bad\(\?\)"):
        session.fire(decision("decide(row(X), a, 1) :- throw(bad(X))."), [[None]], 5)


def test_the_limit_is_for_a_row_and_not_for_the_table(session: Session) -> None:
    slow = decision("decide(row(X), X, 1) :- ( X >= 2000 -> sleep(0.05) ; true ).")
    assert session.fire(slow, [[n] for n in range(2012)], 0.4)[1] == list(range(2012))


def test_an_endless_rule_is_stopped(session: Session) -> None:
    with pytest.raises(LimitError, match=r"rules\.pl:2: .*time limit.*`time_limit`"):
        session.fire(decision("decide(_, a, 1) :- p.\np :- p."), [[1]], 0.2)
    assert session.fire(decision(GRADES), [[6]], 5) == ([1], ["high"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("decide(row(X), a, 1) :- p(X).\np(X) :- 1 / X > 0.", r":2: Division by zero"),
        ("\ndecide(_, a, 1) :- _ > 1.", ":2: A variable has no value"),
        ("\ndecide(row(X), a, 1) :- X > foo.", ":2: Arithmetic needs a number, but got foo"),
        ("decide(_, a, 1) :- p.\np :- sum_list([a], _).", ":2: Arithmetic needs"),
        ("decide(_, a, 1) :- fail.\ndecide(_, f(_), R) :- rule(R, 2).", r":2: .*outcome.*f\(_\)"),
        ("\ndecide(_, a, 1) :- hihg(1).\nhigh(1).", r":2: hihg/1 is not defined.*high/1\?"),
        ("\ndecide(_, a, 1) :- throw(oops).", ":2: Nothing caught the exception oops"),
        ("decide(_, X, 1) :- X = f(X).", "cyclic"),
    ],
)
@pytest.mark.parametrize("trusted", [False, True])
def test_errors_are_located(session: Session, text: str, message: str, trusted: bool) -> None:
    with pytest.raises(RulesError, match=message):
        session.fire(decision(text, trusted=trusted), [[0]], 5)


def test_check_names_the_forbidden_call(session: Session) -> None:
    rules = decision("decide(_, a, 1) :- p(_).\np(F) :- once(open(F, read, _)).")
    with pytest.raises(SandboxError, match=r"rules\.pl:2: .*open/3.*`trust=True`"):
        session.check(rules, 5)


@pytest.mark.long
def test_a_clause_with_thousands_of_branches(session: Session) -> None:
    x, outcome, rule = Var("X"), Var("Outcome"), Var("Rule")
    body: Term = "fail"
    for n in range(5000, 0, -1):
        then = make(",", make("$kb_rule", rule, n), make("=", outcome, n))
        body = make(";", make("->", make("=<", x, n), then), body)
    head = make("$kb_decide", Compound("$kb_row", (x,)), outcome, rule)
    deep = Unit("deep.pl", [(make(":-", head, body), 1)], decision=True)
    assert session.fire(deep, [[4999.5], [None]], 5) == ([5000, 0], [5000, None])
    assert session.holding(deep, [[7]], 5) == [[7]]
