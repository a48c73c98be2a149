"""Where the regions are wrong, Prolog has the last word. A fault is planted in the translation."""

import pytest

from kbengine import KBEngineWarning, RulesError, check, diff, loads, score, why_not
from kbengine.translation import arithmetic

DOMAIN = "feature(x, real(0, 10)).\n"
STEP = DOMAIN + "f(X, low) :- X < 3.\nf(_, high)."
ROWS = {"x": [1, 4, 9], "y": ["low", "high", "high"]}


@pytest.fixture(autouse=True)
def misread(monkeypatch, budget):
    """The regions take each threshold at 3 for one at 6."""
    threshold = arithmetic.threshold
    monkeypatch.setattr(arithmetic, "threshold", lambda r, n: threshold(r, 6 if n == 3 else n))
    budget(points_in_prolog=2000)


def overruled(where):
    return pytest.warns(KBEngineWarning, match=f"the rules and Prolog disagree on {where}")


def test_on_rows_it_is_said_once_and_holds_from_then_on():
    theory = loads(STEP)
    assert theory.predict(ROWS, engine="numpy").tolist() == ["low", "low", "high"]
    with overruled("row 2"):
        assert theory.predict(ROWS).tolist() == ROWS["y"]
    assert theory.predict({"x": [5]}).tolist() == ["high"]
    assert not check(theory).exact
    with pytest.raises(RulesError, match="gives different answers in Prolog"):
        theory.predict(ROWS, engine="numpy")


def test_volumes_are_then_sampled_in_prolog():
    with overruled("row 2"):
        found = score(loads(DOMAIN + "f(X, low) :- X < 3."), ROWS, target="y")
    assert (found.accuracy, found.coverage, found.exact) == (1, 1 / 3, False)
    assert found.volume_coverage == pytest.approx(0.3, abs=4 * found.standard_error)


@pytest.mark.parametrize(
    "rules",
    [
        "f(X, low) :- X < 4.\nf(X, high) :- X >= 3.",
        "f(X, low) :- X > 4, X < 3.\nf(X, high) :- X < 5.\nf(_, low).",
    ],
    ids=["gap", "conflict"],
)
def test_check_withdraws_what_prolog_does_not_confirm(rules):
    with overruled("(a witness|the instance X)"):
        found = check(loads(DOMAIN + rules))
    assert (found.gaps, found.conflicts, found.dead_rules, found.exact) == ((), (), (), False)
    assert "is not fully understood" in found.notes[0]


def test_diff_withdraws_a_false_disagreement():
    with overruled("a witness"):
        found = diff(loads(STEP), loads(STEP.replace("X < 3", "X * 2 < 6")))
    assert (found.equivalent, found.regions, found.witness) == (None, (), None)


def test_why_not_withdraws_a_false_change():
    with overruled("the instance X"):
        found = why_not(loads(STEP), {"x": 9}, "low")
    assert (found.changes, found.exact) == (None, False)
