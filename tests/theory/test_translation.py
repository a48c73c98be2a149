"""Each kind of clause, run by both engines."""

import math

import pytest
from agreement import agreed, in_plain_prolog

from kbengine import DataError, KBEngineWarning, RulesError, loads


@pytest.mark.parametrize(
    ("test", "root"),
    [
        ("0.1 * X =< 1.7", 17),
        ("X =< 1.7 / 0.1", 17),
        ("X * 9 / 5 + 32 > 100", 68 * 5 / 9),
        ("Y is 3 - X, Y >= 0.1", 2.9),
        ("3 * X > 2 * X + 0.7", 0.7),
        ("X - 0.1 * X =:= 9", 10),
        ("abs(X - 0.3) < 0.1", 0.4),
        ("max(X, 1) / 3 >= 0.7", 2.1),
        ("X + 1 =< 2", 1),
    ],
)
def test_a_boundary_is_where_prolog_puts_it(test, root):
    values = [float(root)]
    for _ in range(40):
        values = [
            math.nextafter(values[0], -math.inf),
            *values,
            math.nextafter(values[-1], math.inf),
        ]
    outcomes = agreed(f"f(X, yes) :- {test}.", {"x": [*values, -1e9, 1e9, None]})
    assert set(outcomes[:-3]) == {"yes", None}


@pytest.mark.parametrize(
    ("body", "holds"),
    [
        ("X = 1", [1, 0, 0, 0]),
        ("X == '1'", [1, 0, 0, 0]),
        ("X \\= 1.0", [0, 1, 1, 0]),
        ("\\+ X = 1", [0, 1, 1, 1]),
        ("X =\\= 1", [0, 1, 1, 0]),
        ("between(1, 2, X)", [1, 1, 0, 0]),
        ("X in [1, 3]", [0, 1, 1, 0]),
        ("X not_in [1, 2]", [1, 0, 1, 0]),
        ("memberchk(X, [1, 3.0])", [1, 0, 1, 0]),
        ("Y is X * 2, \\+ Y > 2", [1, 0, 0, 1]),
        ("3 is X * 2", [0, 1, 0, 0]),
        ("forall(member(L, [0, 1]), X > L)", [0, 1, 1, 0]),
        ("nonvar(X)", [1, 1, 1, 0]),
    ],
)
def test_numbers_match_by_value_and_tests_fail_on_missing(body, holds):
    outcomes = agreed(f"f(X, yes) :- {body}.", {"x": [1, 1.5, 3, None]}, ends="upper")
    assert [outcome == "yes" for outcome in outcomes] == holds


@pytest.mark.parametrize(
    "body",
    [
        "X > 2 ** 1, K = a",
        "X > 2.0 ** 0.5, K = a",
        "X < pi, K = a",
        "7 - 2 * X >= 3, K = a",
        "between(2, 3, N), X =:= N, K = a",
        "var(K), X > 1, K = a",
        "Y is X * 2, number(Y), \\+ atom(Y), Y > 4, K = a",
        "atom(a), atomic(1), \\+ number(a), \\+ nonvar(K), X > 1, K = a",
        "once((X > 2, K = a ; X > 1, K = b))",
    ],
)
def test_rarer_goals_mean_what_they_do_in_plain_prolog(body):
    text, values = f"f(X, K) :- {body}.", [1, 2, 3, 4]
    expected = in_plain_prolog(text, [[value] for value in values])
    assert [outcome or "none" for outcome in agreed(text, {"x": values}, outcome=2)] == expected


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("X > 2 ** -1", "raises an integer to a negative power"),
        ("X > sqrt(-1)", "does arithmetic whose result is undefined"),
        ("X / 0 > 1", "divides by zero"),
        ("X - X > 1", "does arithmetic in which the feature cancels out"),
        ("X = Y", "relates features to each other"),
        ("X > 1, Z = g(Z)", "builds a cyclic term"),
        ("between(1, 100000, N), X > N", "counts through a range that is long"),
        ("aggregate_all(max(V), member(V, [X, Y]), M), M > 1", "uses an aggregate other"),
    ],
)
def test_what_translation_cannot_say_is_an_obstacle(body, reason):
    with pytest.raises(RulesError, match=f"rules:1: this clause {reason}"):
        loads(f"f(X, Y, a) :- {body}.").predict({"x": [1], "y": [1]}, engine="numpy")


def test_a_class_that_cuts_and_is_left_to_prolog_still_reads_its_features():
    text = "even(X, _) :- X mod 2 =:= 0, !.\nbig(_, Y) :- Y > 5."
    rules = loads(text, features=["x", "y"])
    assert rules.predict({"x": [2, 1, 1], "y": [9, 9, 0]}).tolist() == ["even", "big", None]


def test_a_linear_outcome_needs_its_features():
    text = "f(X, Z, Y) :- X > 0, Y is 1.5 - 2 * Z.\nf(_, _, 0)."
    assert agreed(text, {"x": [1, 1, 0], "z": [2, None, 2]}) == [-2.5, 0, 0]


def test_a_clause_that_is_not_boxes_is_named_and_left_to_prolog():
    knowledge_base = loads("f(A, B, x) :- A > 5.\nf(A, B, y) :-\n  A > 0,\n  A < 40 * floor(B).")
    rows = {"a": [6, 1, 1, 1], "b": [0, 1, 0, None]}
    assert knowledge_base.predict(rows).tolist() == ["x", "y", None, None]
    assert knowledge_base.explain({"a": 1, "b": 1}).region is None
    assert str(knowledge_base.explain({"a": 6, "b": 1}).region) == "a > 5"
    with pytest.raises(RulesError, match="rules:4: this clause does arithmetic with floor/1"):
        knowledge_base.predict(rows, engine="numpy")
    with pytest.raises(DataError, match="'e' is not a number"):
        knowledge_base.predict({"a": [1, 1], "b": [1, "e"]})


def test_an_untested_feature_needs_no_column():
    assert agreed("f(X, Other, a) :- X > 1, any(Other).\nany(_).", {"x": [2]}) == ["a"]


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("f(Petal_width, a) :- Petal_width > 1.", {"petal width": [2]}),
        ("f(X1, a) :- X1 > 1.", {"x": [0], "x1": [2]}),
        ("f(Bmi17, a) :- Bmi17 > 1.\nf(Bmi18, b) :- Bmi18 > 0.", {"bmi": [2]}),
        ("f(X1, a) :- X1 > 1.\nf(X12, b) :- X12 > 0.", {"x1": [2], "x12": [1]}),
        ("f(Age, a) :- Age > 1.", {"age": [0], "Age": [2]}),
        ("f(Heat, a) :- Heat > 1.\nf(H, b) :- H > 0.", {"heat": [2]}),
    ],
)
def test_features_bind_by_name(text, columns):
    assert agreed(text, columns) == ["a"]


@pytest.mark.parametrize(
    ("text", "columns", "message"),
    [
        ("f(Sped, a) :- Sped > 1.", ["speed"], "Did you mean speed"),
        ("f(Ab, a) :- Ab > 1.", ["a b", "a_b"], "matches both"),
        ("f(X12, a) :- X12 > 1.", ["x1", "x2"], "has no X12"),
        ("f(X1, X2, a) :- X1 > 1, X2 > 1.", ["x"], "both match x"),
        ("f(sunny, a).", ["outlook"], "`features`"),
    ],
)
def test_a_position_is_never_guessed(text, columns, message):
    with pytest.raises(DataError, match=message):
        loads(text).predict(dict.fromkeys(columns, (1,)))


def test_features_can_be_named_by_position():
    assert agreed("f(sunny, a).", {"sky": ["sunny", "wet"]}, features=["sky"]) == ["a", None]


def test_a_row_outside_the_declared_domain_is_an_error():
    knowledge_base = loads("feature(n, integer(1, 6)).\nf(N, a) :- N > 2.")
    for value in (7, 2.5):
        with pytest.raises(DataError, match=r"row 2, column n: .* outside the declared domain"):
            knowledge_base.predict({"n": [1, value]})
        with pytest.raises(DataError, match="outside the declared domain"):
            knowledge_base.explain({"n": value})


def test_an_undefined_call_is_reported_before_the_doubt_that_it_causes():
    with pytest.raises(RulesError, match=r"rules:2: hevy/1 is not defined. Did you mean heavy/1"):
        loads("heavy(M) :- M > 5.\nf(M, a) :- M > 0, hevy(M).")


def test_a_doubt_is_settled_by_naming_the_predicate():
    text = "f(X, a) :- X > 1.\ng(X, b) :- X > 1."
    with pytest.raises(RulesError, match="f/2, g/2 with `predicate"):
        loads(text)
    assert agreed(text, {"x": [2]}, predicate="g/2") == ["b"]


def test_a_directive_that_halts_stops_with_a_warning():
    with pytest.warns(KBEngineWarning, match="rules:1: the directive halt"):
        assert agreed(":- halt(3).\nf(X, a) :- X > 1.", {"x": [2]}) == ["a"]
