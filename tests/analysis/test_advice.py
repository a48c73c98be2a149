"""Why-not with directions, alternatives and the rows' range, against trying every instance."""

from functools import cache
from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from xgboost import XGBClassifier

import kbengine
from kbengine.errors import OptionError
from kbengine.reasoning import libraries

NAMES = ["a", "b", "c", "d"]
GRID = pd.DataFrame(list(product(range(7), repeat=4)), columns=NAMES)
RULES = """
feature(bmi, integer(15, 50)).
feature(sugar, integer(60, 200)).
low if bmi > 35
low if sugar <= 120
low if bmi < 30 and diet = strict
high otherwise
"""
PATIENT = {"bmi": 34, "sugar": 150, "diet": "none"}


@cache
def fitted(kind):
    """A theory, and its model's answers on the grid. An even forest has tied votes."""
    rows = GRID.sample(500, random_state=0)
    score = rows.a - rows.b + (rows.c - 3) * (rows.d - 2) / 2
    score += np.random.default_rng(0).normal(0, 1, len(rows))
    labels = np.digitize(score, [-2, 2] if kind == "classes" else [2])
    model = XGBClassifier(n_estimators=10, max_depth=4, n_jobs=1)
    if kind == "forest":
        model = RandomForestClassifier(4, random_state=0)
    return kbengine.from_sklearn(model.fit(rows, labels)), model.predict(GRID)


@pytest.fixture
def no_solver(monkeypatch, back_end):
    if back_end == "cubes":
        monkeypatch.setattr(
            libraries, "by_cp_sat", lambda *_, **__: pytest.fail("a solver was asked")
        )


def check_advice(theory, answers, random):
    row = random.integers(len(GRID))
    start, wanted = GRID.iloc[row], int(answers[row] == 0)
    up, down = random.choice(NAMES, 2, replace=False).tolist()
    found = kbengine.why_not(
        theory, start.to_dict(), wanted, GRID, only_up=[up], only_down=[down], alternatives=3
    )
    moves = (GRID - start)[answers == wanted]
    moves = moves[(moves[up] >= 0) & (moves[down] <= 0)]
    assert found.exact
    assert found.distance == (
        pytest.approx(moves.abs().sum(axis=1).min() / 6) if len(moves) else None
    )
    for each in found.alternatives:
        own = np.array([each.changes.get(name, start[name]) - start[name] for name in NAMES])
        best = min(zip((moves != 0).sum(axis=1), moves.abs().sum(axis=1), strict=True))
        assert each.exact
        assert (moves == own).all(axis=1).any()
        assert (len(each.changes), each.distance * 6) == pytest.approx(best)
        moves = moves[(moves[list(each.changes)] == 0).any(axis=1)]
    assert len(found.alternatives) == 3 or moves.empty


@pytest.mark.parametrize("seed", range(25))
@pytest.mark.parametrize("kind", ["boosted", "classes", "forest"])
@pytest.mark.usefixtures("no_solver")
def test_advice_on_trees_is_the_best_of_all(kind, seed):
    check_advice(*fitted(kind), np.random.default_rng(seed))


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize(
    "text",
    [
        "1 if a > 4 and b < 2\n1 if c > 5\n1 if d < 1 and a < 2 and c < 3\n0 otherwise",
        pytest.param("1 if a + 2 * b - c > 9 + d\n0 otherwise", marks=pytest.mark.long),
    ],
)
def test_advice_on_rules_is_the_best_of_all(text, seed):
    theory = kbengine.loads(text)
    check_advice(theory, np.asarray(theory.predict(GRID)), np.random.default_rng(seed))


@pytest.mark.parametrize("seed", range(15))
@pytest.mark.parametrize("kind", ["boosted", "classes", "forest"])
@pytest.mark.usefixtures("no_solver")
def test_no_feature_that_forces_the_answer_of_trees_can_be_dropped(kind, seed):
    theory, answers = fitted(kind)
    start = GRID.iloc[row := np.random.default_rng(seed).integers(len(GRID))]
    found = kbengine.explain_minimal(theory, start.to_dict())

    def forces(names):
        return (answers[(GRID[names] == start[names]).all(axis=1)] == answers[row]).all()

    assert found.exact
    assert forces(list(found.sufficient))
    assert not any(forces([n for n in found.sufficient if n != out]) for out in found.sufficient)


def test_alternatives_with_arithmetic():
    theory = kbengine.loads("grant if debt / income < 0.25\nrefuse otherwise")
    rows = pd.DataFrame({"debt": [0, 40], "income": [10, 100]})
    found = kbengine.why_not(theory, {"debt": 20, "income": 40}, "grant", rows, alternatives=3)
    assert [each.changes for each in found.alternatives] == [{"debt": 9}, {"income": 81}]


@pytest.mark.parametrize(("no", "yes"), [("no", "yes"), (0, 1), (False, True)])
def test_yes_is_above_no(no, yes):
    theory, rows = kbengine.loads("high if smoker\nlow otherwise"), {"smoker": [no, yes]}
    assert kbengine.why_not(theory, {"smoker": yes}, "low", rows, only_down=["smoker"])
    assert not kbengine.why_not(theory, {"smoker": yes}, "low", rows, only_up=["smoker"])
    assert kbengine.why_not(theory, {"smoker": no}, "high", only_up=["smoker"])
    assert not kbengine.why_not(theory, {"smoker": no}, "high", only_down=["smoker"])


def test_a_missing_value_is_filled_in_unless_it_has_a_direction():
    theory, start = kbengine.loads(RULES), PATIENT | {"sugar": None}
    found = kbengine.why_not(theory, start, "low", fixed=["bmi"])
    assert list(found.changes) == ["sugar"]
    found = kbengine.why_not(theory, start, "low", fixed=["bmi"], only_down=["sugar"])
    assert (found.changes, found.exact) == (None, True)


@pytest.mark.parametrize(
    ("bmi", "sugar", "diet", "expected"),
    [
        ([20, 40], [100, 190], ["none", "none"], [{"bmi": 36}, {"sugar": 120}]),
        ([20, 35], [100, 110], ["none", "none"], [{"sugar": 110}]),
        ([20, 35], [130, 190], ["none", "strict"], [{"bmi": 29, "diet": "strict"}]),
        ([20, 35], [130, 190], ["none", "none"], []),
    ],
)
def test_no_new_value_is_beyond_the_rows(bmi, sugar, diet, expected):
    rows = pd.DataFrame({"bmi": bmi, "sugar": sugar, "diet": diet})
    found = kbengine.why_not(kbengine.loads(RULES), PATIENT, "low", rows, alternatives=5)
    assert [each.changes for each in found.alternatives] == expected
    assert (found.changes, found.exact) == (next(iter(expected), None), True)
    assert ("No change within the range of the data gives low." in str(found)) == (not expected)


def test_the_command_lists_alternatives(cli, write):
    words = ["explain", write("r.txt", RULES), "bmi=34", "sugar=150", "diet=none"]
    run = cli(*words, "--why-not", "low", "--only-down", "bmi,sugar", "--alternatives", "3")
    assert "Alternative 2, at distance 1.14\n  bmi = 29\n  diet = strict" in run.out
    assert "bmi = 36" not in run.out
    assert "There is no further alternative." in run.err
    assert "--only-up needs --why-not." in cli(*words, "--only-up", "bmi").err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"only_up": ["sugr"]}, "only_up.* names sugr, which is not a feature. Did you mean sugar"),
        ({"only_down": ["diet"]}, "only_down.* names diet, whose values have no order"),
        ({"only_up": ["bmi"], "only_down": ["BMI"]}, "both .* name bmi"),
        ({"alternatives": 0}, "must be at least 1"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(OptionError, match=message):
        kbengine.why_not(kbengine.loads(RULES), PATIENT, "low", **options)
