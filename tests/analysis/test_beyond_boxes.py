"""What small random scores do not reach: long sums, rounding, division by zero, and bad properties."""

import math
import subprocess
import sys

import pytest

from kbengine import (
    DataError,
    RulesError,
    check,
    compare,
    diff,
    explain_minimal,
    explain_partial,
    loads,
    merge,
    simplify,
    verify,
    why_not,
)

NAMES = [f"q{a}{b}" for a in "abcdef" for b in "wxyz"]
DOMAIN = "".join(f"feature({name}, integer(0, 1)).\n" for name in NAMES)
BMI = (
    "feature(w, real(30, 200)).\nfeature(h, real(1.4, 2.1)).\n"
    "high if W / H^2 >= 30\nusual otherwise"
)
LOAN = "no if Age < 18\nno if Debt > 5 and Zone = east\nyes otherwise"


def at_least(count, names=NAMES):
    tests = ", ".join(f"{name} > 0" for name in names)
    return loads(f"{DOMAIN}yes if at least {count} of ({tests})\nno otherwise")


def verdicts(theory, *properties):
    return [each.holds for each in verify(theory, properties).properties]


def test_a_long_count():
    assert diff(at_least(12), at_least(12, NAMES[::-1])).equivalent
    found = diff(at_least(12), at_least(13))
    assert (found.exact, found.regions[0].region) == (True, None)
    assert found.regions[0].where == "where rule 1 of rules and rule 2 of rules_2 fire"
    assert found.disagreement_volume == pytest.approx(math.comb(24, 12) / 2**24)
    assert verdicts(at_least(12), "rises(qaw, [no, yes])", "ignores(qaw)") == [True, False]
    assert why_not(at_least(12), dict.fromkeys(NAMES, 0), "yes").distance == 12
    assert len(explain_minimal(at_least(12), dict.fromkeys(NAMES, 1)).sufficient) == 12


@pytest.mark.parametrize(
    "item",
    [
        "points({X}, {P})",
        "labelled({X}, _, {P})",
        "once(({X} > 0, {P} = 1 ; {P} = 0))",
        "memberchk({X}-{P}, [0-0, 1-1])",
        "( points({X}, {P}) -> true ; {P} = 0 )",
    ],
)
def test_looked_up_points_are_not_multiplied_out(item):
    names = [name.title() for name in NAMES]
    items = ", ".join(item.format(X=name, P=f"P{name}") for name in names)
    head, total = f"f({', '.join(names)}, ", " + ".join(f"P{name}" for name in names)
    tables = "points(0, 0).\npoints(1, 1).\nlabelled(0, low, 0).\nlabelled(1, high, 1).\n"
    text = f"{DOMAIN}{tables}{head}yes) :- {items}, {total} >= 12.\n{head}no)."
    assert diff(loads(text, predicate="f/25"), at_least(12)).equivalent


def test_the_similarity_of_long_counts_is_exact():
    rows = [dict.fromkeys(NAMES, 1)]
    found = compare(at_least(12), at_least(13), rows, region="exclusive")
    above = [sum(math.comb(24, n) for n in range(least, 25)) for least in (13, 12)]
    assert (found.exact, found.perfect_fragmentation) == (True, pytest.approx(above[0] / above[1]))


def test_the_order_of_a_sum_of_floats_counts():
    def adding(order):
        points = {"a": 0.1, "b": 0.2, "c": 0.3} | dict.fromkeys(NAMES[:12], 1)
        terms = " + ".join(f"({points[name]} if {name} > 0)" for name in [*order, *NAMES[:12]])
        return loads(f"let S = {terms}\nyes if S > 0.6\nno otherwise")

    found = diff(adding("abc"), adding("cba"))
    assert {name for name, value in found.witness.items() if value > 0} == set("abc")
    assert diff(adding("abc"), adding("abc")).equivalent


@pytest.mark.parametrize(
    "text",
    [
        "f(A, B, S) :- ( A > 1 -> P = 1 ; P = 0 ), ( B > 1 -> Q = 2 ; Q = 0 ), S is P + Q.",
        "p(A, _, 1) :- A > 1.\np(_, B, 2) :- B > 1.\nf(A, B, S) :- aggregate_all(sum(P), p(A, B, P), S).",
    ],
)
def test_a_score_as_the_outcome(text):
    score = loads(text)
    assert (score.size, score.predict({"a": [2, 2], "b": [2, None]}).tolist()) == (3, [3, 1])
    assert verdicts(score, "rises(a)", "falls(b)", "never(3, a < 1)") == [True, False, True]
    assert explain_partial(score, {"a": 2}).possible == (1, 3)
    assert diff(score, loads(text.replace("B > 1", "B >= 1"))).witness["B"] == 1


@pytest.mark.parametrize(
    "body",
    [
        "findall(x, (A > 1 ; B > 1), L), length(L, 2)",
        "findall(x, member(A, [2, 2.0]), L), length(L, 2)",
        "findall(V, member(V, [A, B]), L), sum_list(L, S), \\+ S > 2",
        "exclude(<(1), [A, B], L), L \\= []",
        "findall(x, (A > 1, ! ; B > 1), L), L = [_]",
        "( A > 1 -> P = 1, T = a ; P = 0, T = b ), ( B > 1 -> Q = 1 ; Q = 0 ), P + Q > 0, T == b",
        "( A > 1, P = 1 ; A > 0, P = 2 ), ( B > 1 -> Q = 1 ; Q = 0 ), P + Q =:= 3",
    ],
)
def test_each_solution_counts_as_it_does_in_prolog(body):
    theory = loads(f"f(A, B, x) :- {body}.\nf(_, _, y).")
    rows = [{"a": a, "b": b} for a in (0, 2, None) for b in (0, 2, None)]
    assert theory.fires(rows).tolist() == theory.fires(rows, engine="prolog").tolist()
    assert set(theory.fires(rows)) == {1, 2}


@pytest.mark.parametrize(
    "body", ["aggregate_all(count, (A > 1 ; B > 1), 2.0)", "sum_list([A, B], 4.0)"]
)
def test_a_total_is_matched_by_type_as_in_prolog(body):
    theory = loads(f"f(A, B, x) :- {body}.\nf(_, _, y).")
    assert theory.predict([{"a": 2, "b": 2}]).tolist() == ["y"]
    assert verdicts(theory, "never(x, true)") == [None]


def test_why_not_blames_no_goal_that_holds():
    theory = loads("f(A, x) :- atom_length(A, N), N > 5.\nf(_, y).")
    [refusal] = why_not(theory, {"a": "abc"}, "x").refusals
    assert [each.goal for each in refusal.failed] == ["atom_length(A, N), N > 5"]


def test_a_ratio():
    theory = loads(BMI)
    found = verify(
        theory, ["falls(h, [usual, high])", "always(high, w > 133)", "never(high, w < 60)"]
    )
    assert [each.holds for each in found.properties] == [True, True, False]
    assert why_not(theory, {"w": 70, "h": 2}, "high", fixed=["h"]).changes == {"W": 120}
    other = diff(theory, loads(BMI.replace(">= 30", ">= 31")))
    assert (other.equivalent, other.exact, other.standard_error > 0) == (False, False, True)


def test_division_by_zero_is_no_answer_and_no_proof():
    bare = loads("f(D, A, bad) :- R is D / A, A > 0, R > 1.\nf(_, _, good).")
    guarded = loads("f(D, A, bad) :- A > -1, A =\\= 0, D / A > 1.\nf(_, _, good).")
    with pytest.raises(RulesError, match="row 2"):
        bare.predict({"d": [1, 1], "a": [1, 0]}, engine="numpy")
    assert (check(bare).exact, verdicts(bare, "answers(true)")) == (False, [None])
    assert (check(guarded).exact, verdicts(guarded, "answers(true)")) == (True, [True])
    assert not check(guarded).redundant_conditions
    unguarded = loads("f(D, A, bad) :- A > -1, D / A > 1.\nf(_, _, good).")
    assert (diff(guarded, unguarded).equivalent, diff(bare, bare).equivalent) == (None, True)
    for rewritten in (simplify(guarded), merge([guarded, guarded])):
        assert rewritten.predict({"d": [1], "a": [0]}, engine="prolog").tolist() == ["good"]


def test_what_is_not_understood_is_refuted_or_unknown():
    theory = loads("feature(x, integer(0, 99)).\nf(X, odd) :- X mod 2 =:= 1.\nf(_, even).")
    assert verdicts(theory, "ignores(x)", "never(odd, x > 5)", "never(odd, x =:= 4)") == [
        False,
        False,
        None,
    ]
    assert not explain_partial(theory, {}).exact


def test_an_empty_claim_is_pointed_out():
    found = verify(loads(LOAN), ["always(no, (age > 2, age < 1))"])
    assert found.properties[0].notes == ("No instance meets its condition.",)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("ignore(age)", "Did you mean ignores"),
        ("ignores(aeg)", "aeg is not a feature"),
        ("never(yes, age < 1, debt > 2)", "Put several tests in brackets"),
        ("never(Yes, age < 1)", "Yes is a variable"),
        ("never(yes, sin(age) < 1)", "sin/1"),
        ("rises(age, [no, grant])", "no rule gives grant. The rules give no, yes"),
        ("rises(age)", "is no number. After the feature, list"),
        ("rises(age, [no, yes, no])", "listed twice"),
        ("rises(zone, [no, yes])", "Zone is not a number"),
    ],
)
def test_a_bad_property_is_refused_with_its_line(text, message, tmp_path):
    (file := tmp_path / "wanted.pl").write_text(f"answers(true).\n{text}.\n")
    with pytest.raises(RulesError, match=f"wanted.pl:2: .*{message}"):
        verify(loads(LOAN), file)


def test_an_order_that_leaves_out_an_outcome_is_refused():
    rules = loads("f(Age, low) :- Age < 1, !.\nf(Age, mid) :- Age < 2, !.\nf(_, high).")
    with pytest.raises(RulesError, match="can give mid, which is not in your list"):
        verify(rules, ["rises(age, [low, high])"])


def test_verify_is_a_gate(cli, write):
    words = ["verify", write("loan.txt", LOAN), "--property", "never(yes, age < 18)"]
    assert cli(*words).status == 0
    run = cli(*words, "--properties", write("more.pl", "ignores(zone)."), "--json")
    assert (run.status, [each["holds"] for each in run.json["properties"]]) == (1, [True, False])


def test_unknown_is_not_missing():
    theory = loads(LOAN)
    assert explain_partial(theory, {"age": 30}).possible == ("no", "yes")
    assert explain_partial(theory, {"age": 30, "debt": None}).outcome == "yes"
    assert explain_minimal(theory, {"age": 30, "debt": None, "zone": "east"}).sufficient == (
        "Age",
        "Debt",
    )
    with pytest.raises(DataError, match=r"dept is not a feature\. Did you mean Debt"):
        explain_partial(theory, {"dept": 1})


def test_no_solver_is_imported_for_a_few_boxes():
    script = (
        f"import kbengine, sys; kbengine.check(kbengine.loads({LOAN!r})); "
        "sys.exit(not {'z3', 'ortools'}.isdisjoint(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
