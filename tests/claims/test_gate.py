"""The gate attacks every proof. Each test plants a fault in one stage, which the gate must catch."""

import warnings

import pytest

import kbengine
from kbengine import RulesError, check, diff, dumps, loads, merge, simplify, verify
from kbengine.analysis import gate, rewriting
from kbengine.formats.writers import plain_text
from kbengine.program import goals
from kbengine.reasoning.solver import Solver
from kbengine.recognition import idioms
from kbengine.translation import arithmetic

STRICT = "f(X, a) :- X > 3.\nf(_, b)."
LOOSE = "f(X, a) :- X >= 3.\nf(_, b)."
GAP = "f(X, a) :- X > 3.\nf(X, b) :- X < 3."
ALIVE = "f(X, a) :- X > 3.\nf(X, c) :- X >= 3.\nf(_, b)."


def in_prolog(goal):
    with kbengine.Engine() as engine:
        engine.loads(STRICT, name="strict")
        engine.loads(LOOSE, name="loose")
        return bool(list(engine.query(goal)))


FALSE_CLAIMS = {
    "diff": lambda: diff(loads(STRICT), loads(LOOSE)),
    "no gap": lambda: check(loads(GAP)),
    "dead": lambda: check(loads(ALIVE)).dead_rules,
    "always": lambda: verify(loads(STRICT), "always(a, x >= 3)"),
    "never": lambda: verify(loads(STRICT), "never(b, x >= 3)"),
    "ignores": lambda: verify(loads("f(X, a) :- X > 3 ; X < 3.\nf(_, b)."), "ignores(x)"),
    "partial": lambda: kbengine.explain_partial(loads(GAP.replace("b", "a")), {}),
    "minimal": lambda: (
        kbengine.explain_minimal(loads(GAP.replace("b", "a")), {"x": 5}).sufficient == ()
    ),
    "why not": lambda: (
        (found := kbengine.why_not(loads(ALIVE), {"x": 0}, "c")).exact and found.changes is None
    ),
    "simplify": lambda: simplify(loads(ALIVE)).size == 2,
    "merge": lambda: merge([loads(STRICT), loads(LOOSE)], vote="unanimity").predict({"x": [3]})[0],
    "equivalent/3": lambda: in_prolog("equivalent(strict, loose, true)"),
    "conflicts/5": lambda: in_prolog("\\+ conflicts(strict, loose, _, _, _)"),
}


def is_claimed(claim):
    with warnings.catch_warnings(action="ignore"):
        try:
            return bool(claim())
        except RulesError:
            return False


@pytest.fixture
def open_end_closed(monkeypatch):
    """The translation takes > for >=."""
    threshold = arithmetic.threshold
    monkeypatch.setattr(arithmetic, "threshold", lambda r, n: threshold(">=" if r == ">" else r, n))


@pytest.mark.parametrize("claim", FALSE_CLAIMS.values(), ids=FALSE_CLAIMS)
def test_a_wrong_translation_is_caught_and_only_by_the_attack(claim, open_end_closed, monkeypatch):
    assert not is_claimed(claim)
    monkeypatch.setattr(gate, "can_confirm", lambda: False)
    assert is_claimed(claim)


def test_the_instance_that_exposes_it_becomes_the_witness(open_end_closed):
    with pytest.warns(kbengine.KBEngineWarning, match="disagree on the instance X = 3"):
        found = diff(loads(STRICT), loads(LOOSE))
    assert (found.equivalent, found.witness) == (False, {"X": 3})


def test_a_wrong_rewrite_is_caught_though_both_engines_share_it(monkeypatch):
    def without_negations(clause, *_):
        kept = [g for g in goals.conjuncts(clause.body) if getattr(g, "name", "") != "\\+"]
        return type(clause)(clause.head, goals.conjunction(kept), clause.line)

    monkeypatch.setattr(idioms, "with_tests_spelt_out", without_negations)
    old = loads("go(U, yes) :- paid(U), \\+ barred(U).\ngo(_, no).")
    found = diff(old, loads("go(U, yes) :- paid(U).\ngo(_, no)."))
    assert found.equivalent is None
    assert "gives a different answer in Prolog" in found.notes[0]


@pytest.mark.parametrize("rows", [None, {"X": [1, 2.5, 3, 7]}], ids=["probes", "rows"])
def test_a_counterexample_wins_over_a_solver_that_finds_none(monkeypatch, rows):
    monkeypatch.setattr(Solver, "witness", lambda *_: False)
    monkeypatch.setattr(Solver, "is_empty", lambda *_: True)
    monkeypatch.setattr(Solver, "overlay", lambda *_: {})
    assert diff(loads(STRICT), loads(LOOSE), rows).witness == {"X": 3}
    [broken] = verify(loads(STRICT), "always(a, x >= 3)", rows).properties
    assert (broken.holds, broken.witnesses, broken.outcomes) == (False, ({"X": 3},), ("b",))
    assert verify(loads(STRICT), "falls(x, [b, a])", rows).holds is False
    assert check(loads(STRICT), rows).dead_rules == ()


def test_new_rules_are_held_against_the_old(monkeypatch):
    monkeypatch.setattr(rewriting, "simplified", lambda _, rules: rules[1:])
    with pytest.raises(RulesError, match=r"same answers as the original\. They differ"):
        simplify(loads(STRICT))
    with pytest.raises(RulesError, match="They differ"):
        merge([loads(STRICT), loads(LOOSE)])
    write = plain_text.write
    monkeypatch.setattr(plain_text, "write", lambda rules: write(rules).replace(">", ">="))
    with pytest.raises(RulesError, match="They differ where X = 3"):
        dumps(loads(STRICT), "text")


def test_a_result_is_true_only_if_it_is_proved():
    strict = loads(STRICT)
    opaque = loads("f(X, a) :- truncate(X) mod 2 =:= 0.\nf(_, b).")
    assert [bool(diff(strict, each)) for each in (strict, loads(LOOSE))] == [True, False]
    assert (diff(opaque, opaque).equivalent, bool(diff(opaque, opaque))) == (None, False)
    found = verify(strict, ["answers(true)", "never(a, true)"])
    assert (bool(found), [bool(each) for each in found.properties]) == (False, [True, False])
    assert [bool(check(each)) for each in (strict, loads(GAP), opaque)] == [True, False, False]
    assert [bool(kbengine.explain_partial(strict, known)) for known in ({"x": 1}, {})] == [
        True,
        False,
    ]
    assert kbengine.diff_answers(strict, strict, "f(4, K)")
    assert not kbengine.diff_answers(strict, loads(LOOSE), "f(3, K)")
