"""Every goal that runs can raise. Plain SWI-Prolog is the judge."""

import itertools
import random

import pytest

from kbengine import RulesError, check, diff, dumps, loads, merge, simplify, verify
from kbengine.geometry.matching import holds
from kbengine.geometry.values import Rows
from kbengine.knowledge import evaluator
from kbengine.knowledge.knowledge_base import inside
from tests.agreement import in_plain_prolog

DOMAIN = "".join(f"feature({name}, integer(-1, 2)).\n" for name in "abc")
ROWS = list(itertools.product(range(-1, 3), repeat=3))
FORGETFUL = [
    "f(D, P, K) :- ( D / P > 0.4 -> _ = 2 ; _ = 0 ), ( D > 9 -> K = no ; K = yes ).",
    "f(D, P, no) :- D / P > 0.4, D > 50, D < 5.\nf(_, _, yes).",
    "f(D, P, no) :- _ is D / P, D > 9.\nf(_, _, yes).",
    "f(D, P, no) :- D / P > 1, fail.\nf(_, _, yes).",
    "f(D, P, no) :- ( D > -1 ; D / P > 1 ), D > 9, D < 5.\nf(_, _, yes).",
    "ratio(D, P, R) :- R is D / P.\nf(D, P, no) :- ratio(D, P, _), D > 9.\nf(_, _, yes).",
]


def goal(rng, depth=2):
    x, y, n = *rng.sample("ABC", 2), rng.randint(0, 1)
    if not depth or rng.random() < 0.3:
        plain = [f"{x} > {n}", f"{x} < {n}", f"{x} =\\= 0", "true", "fail"]
        return rng.choice([*plain, *plain[:3], f"{x} / {y} > {n}", f"_ is sqrt({x})"])
    one, two, three = (goal(rng, depth - 1) for _ in range(3))
    p = f"P{rng.randrange(10**6)}"
    return rng.choice(
        [
            f"( {one}, {two} )",
            f"( {one} ; {two} )",
            f"( {one} -> {two} ; {three} )",
            f"\\+ {one}",
            f"once({one})",
            f"( findall(x, {one}, {p}), {p} \\== [] )",
            f"( ( {one} -> {p} = 1 ; {p} = 2 ), {x} / {p} < 1 )",
            f"( include([_]>>({one}), [1], {p}), {p} == [] )",
            "h(A, B, C, _)",
            f"( h(A, B, C, {p}), {p} > {x} )",
        ][: 10 if depth == 2 else 8]
    )


def program(rng):
    def body(depth):
        return ", ".join(rng.choice([goal(rng, depth)] * 5 + ["!"]) for _ in range(2))

    helper = "".join(f"h(A, B, C, {n}) :- {body(1)}.\n" for n in rng.choices([0, 1], k=2))
    rules = [f"f(A, B, C, {outcome}) :- {body(2)}.\n" for outcome in rng.choices("xy", k=3)]
    return DOMAIN + helper, [*rules, "f(A, B, C, x) :- A + B + C > -9.\n"]


def theory(preamble, rules):
    return loads(preamble + "".join(rules), predicate="f/4", features=["a", "b", "c"])


@pytest.mark.parametrize("seed", range(20))
def test_errors_are_where_prolog_has_them(seed):
    preamble, rules = program(random.Random(seed))
    said = in_plain_prolog(preamble + "".join(rules), ROWS)
    decisions = inside(theory(preamble, rules)).evaluator().decisions
    assert not decisions.obstacles
    raised = holds(decisions.raising, Rows.of([list(map(float, row)) for row in ROWS]))
    assert raised.tolist() == [each == "error" for each in said]


@pytest.mark.filterwarnings("ignore:.*sampled from the domain")
@pytest.mark.parametrize("seed", range(20, 26))
def test_no_verb_hides_or_adds_an_error(seed):
    preamble, rules = program(random.Random(seed))
    whole, said = theory(preamble, rules), in_plain_prolog(preamble + "".join(rules), ROWS)
    if verify(whole, "answers(true)").holds:
        assert {"error", "none"}.isdisjoint(said)
    found = check(whole)
    for rule in (*found.dead_rules, *found.redundant_rules):
        if "!" not in rules[rule - 1]:
            rest = "".join(rules[: rule - 1] + rules[rule:])
            assert in_plain_prolog(preamble + rest, ROWS) == said
    if diff(whole, theory(preamble, rules[1:])).equivalent:
        assert in_plain_prolog(preamble + "".join(rules[1:]), ROWS) == said
    assert in_plain_prolog(dumps(simplify(whole)), ROWS) == said


@pytest.mark.parametrize("text", FORGETFUL)
@pytest.mark.sampled(2)
def test_a_goal_that_decides_nothing_still_raises(text):
    rules, rows = loads(text), [(1, 0), (1, 1), (20, 1)]
    for engine in ("auto", "numpy", "prolog"):
        with pytest.raises(RulesError, match="row 301"):
            rules.predict({"d": [1] * 999, "p": [1] * 300 + [0] + [1] * 698}, engine=engine)
    assert verify(rules, "answers(true)").holds is None
    assert verify(rules, "never(yes, true)").holds is False
    found = check(rules)
    assert (found.dead_rules, found.redundant_rules, found.exact) == ((), (), False)
    as_text = loads(dumps(rules, "text"), format="text")
    for written in (simplify(rules), merge([rules, rules])):
        assert in_plain_prolog(dumps(written), rows) == in_plain_prolog(text, rows)
    assert diff(rules, as_text).equivalent


def test_theories_differ_if_only_one_raises():
    assert (
        diff(loads(FORGETFUL[1]), loads("f(D, _, no) :- D > 5, D < 5.\nf(_, _, yes).")).equivalent
        is None
    )


def test_a_rule_is_dead_if_its_error_is_not_its_own():
    arms = "f(W, H, K) :- B is W / H, ( B > 5 -> K = a ; B > 9 -> K = b ; K = c )."
    clauses = "f(W, H, a) :- W / H > 5.\nf(W, H, b) :- W / H > 9.\nf(_, _, c)."
    assert check(loads(arms)).dead_rules == check(loads(clauses)).dead_rules == (2,)


def test_a_guard_holds_though_a_square_may_underflow():
    rules = loads("f(W, H, over) :- H > 0, W / (H / 100) ** 2 >= 25.\nf(_, _, fine).")
    assert verify(rules, "answers(true)").holds


def test_a_row_raises_without_prolog(monkeypatch):
    monkeypatch.setattr(evaluator, "can_confirm", lambda: False)
    with pytest.raises(RulesError, match="row 2"):
        loads(FORGETFUL[1]).predict({"d": [1, 1], "p": [1, 0]})
