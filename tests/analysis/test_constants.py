"""Two constants that Prolog tells apart stay apart, and are written back as they were."""

import random

import pytest

from kbengine import RulesError, check, diff, dumps, loads, merge, score, simplify, verify
from tests.agreement import agreed, in_plain_prolog

SPELLINGS = [
    ["'3.1'", "'3.10'", '"3.10"', "3.1"],
    ["1", "1.0", "'1'", "'01'"],
    ["sun", '"sun"'],
    ["true", "'TRUE'"],
]
STRUCTURES = ["tablets(2)", "tablets(2.0)", "'tablets(2)'", "[ask, doctor]", "[]", "a-b"]
ROWS = [(each, n) for alike in SPELLINGS for each in alike for n in (0, 5, 9)]
VERSIONS = "f(V, ended) :- V == '3.1'.\nf(V, current) :- V == '3.10'.\nf(_, unknown).\n"
CODES = "f(S, '250.10') :- S > 300.\nf(_, '250.1').\n"


def rules(rng):
    tested, given = rng.choice(SPELLINGS), rng.choice([*SPELLINGS, STRUCTURES])
    tested = [*rng.sample(tested, rng.choice([1, 1, 2])), "other"]

    def clause():
        test = rng.choice(["X == {}", "X = {}", "X \\== {}", "memberchk(X, [{}, more])"])
        return f"f(X, N, {rng.choice(given)}) :- {test.format(rng.choice(tested))}, N > {rng.choice([1, 6])}.\n"

    return [*(clause() for _ in range(3)), f"f(X, N, {rng.choice(given)}) :- X \\== no, N < 7.\n"]


@pytest.mark.parametrize("seed", range(16))
def test_what_is_written_answers_as_what_was_read(seed):
    clauses = rules(random.Random(seed))
    theory, said = loads("".join(clauses)), in_plain_prolog("".join(clauses), ROWS)
    found = check(theory)
    for rule in (*found.dead_rules, *found.redundant_rules):
        assert in_plain_prolog("".join(clauses[: rule - 1] + clauses[rule:]), ROWS) == said
    written = [dumps(theory, data={"x": ["other"], "n": [0]})]
    try:
        written += map(dumps, (simplify(theory), merge([theory, theory])))
    except RulesError as refusal:
        assert "Prolog tells them apart" in str(refusal)  # noqa: PT017
    for text in written:
        assert in_plain_prolog(text, ROWS) == said


@pytest.mark.parametrize("seed", range(10))
def test_a_constant_matches_a_constant_only_as_in_prolog(seed):
    rng = random.Random(seed)
    one, other, tested = rng.choices(rng.choice([*SPELLINGS, ["1", "1.0"]]), k=3)
    test = rng.choice([f"K == {other}", f"K \\= {other}", f"memberchk(K, [{other}])", "known(K)"])
    text = (
        f"known({other}).\nkind({one}).\nf(_, N, a) :- N > 1, kind(K), {test}.\n"
        f"f(X, _, b) :- X == {tested}.\nf(_, _, c).\n"
    )
    said = in_plain_prolog(text, [(tested, 0), (tested, 5), (77, 5)])
    cell = tested.strip("'\"")
    assert agreed(text, {"x": [cell, cell, "77"], "n": [0, 5, 5]}, predicate="f/3") == said


@pytest.mark.parametrize("domain", ["", "feature(v, one_of(['3.1', '3.10', '4.0'])).\n"])
def test_numerals_that_differ_only_in_spelling_are_text(domain):
    theory = loads(domain + VERSIONS)
    assert agreed(domain + VERSIONS, {"v": ["3.1", "3.10"]}) == ["ended", "current"]
    assert verify(theory, "never(current, true)").properties[0].witnesses == ({"V": "3.10"},)
    assert not check(theory).dead_rules
    for to in ("text", "json"):
        assert diff(theory, loads(dumps(theory, to))).equivalent


def test_so_they_are_in_a_clause_that_is_not_understood():
    theory = loads("f(V, N, a) :- N mod 2 =:= 0, V == '3.10'.\nf('3.1', _, b).")
    assert theory.predict({"v": ["3.1", "3.10"], "n": [2, 2]}).tolist() == ["b", "a"]


def test_outcomes_that_differ_only_in_spelling_are_two():
    theory = loads(CODES)
    claims = ["always('250.10', s > 300)", "always('250.10', true)", "ignores(s)"]
    assert [each.holds for each in verify(theory, claims).properties] == [True, False, False]
    assert diff(theory, loads(CODES.replace("300", "301"))).equivalent is False
    rows = {"s": [400, 100, 400, 100], "code": ["250.10", "250.1", "250.1", "250.1"]}
    assert score(theory, rows, target="code").accuracy == 0.75
    for to in ("text", "json"):
        assert loads(dumps(theory, to)).predict({"s": [400]}).tolist() == ["250.10"]


@pytest.mark.parametrize(
    "text",
    [
        'f(X, a) :- X == sun.\nf(X, b) :- X == "sun".',
        "f(X, a) :- X == 1.\nf(X, b) :- X == 1.0.",
        "f(X, b) :- ( X > 1 -> P = 0.5 ; P = 0 ), ( X > 2 -> Q = 0.5 ; Q = 0 ), S is P + Q, \\+ S = 1, X > 2.",
    ],
)
def test_what_no_cell_can_show_is_not_proved(text):
    assert verify(loads(text), "never(b, true)").holds is None
    assert not check(loads(text)).dead_rules


@pytest.mark.parametrize(
    "text",
    [
        "f(A, tablets(2)) :- A > 1.",
        'f(A, sun) :- A > 1.\nf(_, "sun").',
        "f(X, a) :- X == 1.\nf(X, b) :- X == '1'.",
    ],
)
def test_a_notation_refuses_what_it_cannot_say(text):
    for to in ("text", "json"):
        with pytest.raises(RulesError, match="written only as Prolog"):
            dumps(loads(text), to)


def test_a_vote_does_not_join_two_spellings():
    with pytest.raises(RulesError, match="Prolog tells those apart"):
        merge([loads(f"f(V, a) :- V == '{each}'.\nf(_, b).") for each in ("3.1", "3.10")])
