from types import SimpleNamespace

import numpy as np
import pandas as pd
import polars as pl
import pytest

import kbengine
from kbengine import DataError, KBEngineWarning, OptionError, Region, compare, loads
from kbengine.metrics.similarity import METRICS

SQUARE = "feature(x, real(0, 1)). feature(y, real(0, 1)).\n"
HALVES = loads(SQUARE + "f(X, _Y, a) :- X =< 0.5.\nf(_, _, b).", name="halves")
ROWS = {"x": [0.1, 0.4, 0.9, 0.6], "y": [0.3, 0.2, 0.1, 0.8]}


def test_the_published_pair(wbc):
    found = compare(
        wbc / "gridex6.pl", wbc / "duch.pl", wbc / "data.csv", target="class", missing="drop"
    )
    assert (found.rows, found.subset_rows, found.missing_rows) == (683, 638, 16)
    assert found.perfect_overlapping == pytest.approx(0.389478686)
    assert found.sensitive_fragmentation == pytest.approx(0.989505247)


def test_the_breakdown_accounts_for_all_that_is_lost(wbc):
    found = compare(wbc / "gridex12.pl", wbc / "hayashi.pl", wbc / "data.csv", target="class")
    metrics = [getattr(found, metric) for metric in METRICS]
    assert sum(pair.rows for pair in found.breakdown) == found.subset_rows
    assert sum(pair.lost for pair in found.breakdown) == pytest.approx(1 - np.mean(metrics))
    assert found.breakdown[0].lost == max(pair.lost for pair in found.breakdown)


def test_a_gate_on_a_metric_also_demands_agreement():
    swapped = loads(SQUARE + "f(X, b) :- X =< 0.5.\nf(_, a).")
    found = compare(swapped, HALVES, ROWS, subset="all")
    assert found.perfect_overlapping == 1
    assert found.shortfalls({"perfect_overlapping": 0.9}) == {"agreement": 0.9}
    assert found.shortfalls({"perfect_overlapping": 0.9, "agreement": 0}) == {}


def test_an_empty_subset_has_no_metrics():
    with pytest.warns(KBEngineWarning, match="no row is in the subset"):
        found = compare(loads("f(X, c) :- X > 0."), HALVES, ROWS)
    assert (found.perfect_overlapping, found.agreement) == (None, 0)
    assert found.shortfalls({"perfect_overlapping": 0})


def test_a_rule_that_is_not_boxes_has_sampled_volumes_and_exact_counts():
    diagonal = loads(SQUARE + "f(X, Y, a) :- X < Y.\nf(_, _, b).")
    found = compare(diagonal, HALVES, ROWS)
    assert not found.exact
    assert 0 < found.standard_error < 0.01
    assert found.perfect_fragmentation == pytest.approx(0.75, abs=4 * found.standard_error)
    assert found.perfect_overlapping == pytest.approx(0.6, abs=4 * found.standard_error)
    assert compare(diagonal, HALVES, ROWS, count="all").sensitive_overlapping == pytest.approx(
        1 / 3
    )
    assert found == compare(diagonal, HALVES, ROWS)


def test_volumes_do_not_underflow_at_a_thousand_features():
    names = [f"F{n}x" for n in range(1000)]

    def theory(first_bound):
        tests = [f"{name} < {0.01 if n else first_bound}" for n, name in enumerate(names)]
        return loads(f"f({', '.join(names)}, a) :- {', '.join(tests)}.")

    found = compare(theory(0.1), theory(0.4), {name: [0, 0.5, 1] for name in names})
    assert found.perfect_overlapping == pytest.approx(0.25)


class Threshold:
    name = "threshold"

    def __init__(self, low_region="x =< 0.25"):
        self.low_region = low_region

    def explain(self, instance):
        if instance["x"] <= 0.25:
            return SimpleNamespace(outcome="a", region=Region.parse(self.low_region))
        return SimpleNamespace(outcome="b", region=Region.parse("X > 0.25"))


def test_any_local_explainer_can_be_compared():
    twin = loads(SQUARE + "f(X, a) :- X =< 0.25.\nf(X, b) :- X > 0.25.", name="threshold")
    assert compare(Threshold(), HALVES, ROWS) == compare(twin, HALVES, ROWS)


def test_an_explainer_must_keep_the_row_in_its_region():
    with pytest.raises(DataError, match="row 1 by a region that does not contain it"):
        compare(Threshold("x < 0"), HALVES, ROWS)


@pytest.mark.parametrize(
    "frame", [pd.DataFrame, pl.DataFrame, lambda rows: pl.DataFrame(rows).lazy()]
)
def test_frames_give_the_same_as_columns(frame):
    assert HALVES.predict(frame(ROWS)).tolist() == ["a", "a", "b", "b"]


def test_an_array_needs_names():
    array = np.array(list(ROWS.values())).T
    assert HALVES.fires(array, columns=["x", "y"]).tolist() == [1, 1, 2, 2]
    with pytest.raises(OptionError, match="columns="):
        HALVES.predict(array)


def test_numeric_outcomes_are_equal_within_the_tolerance():
    line, step = loads("f(X, Y) :- Y is 2 * X."), loads("f(X, 0.5) :- X < 0.5.\nf(_, 1.5).")
    rows = {"x": ROWS["x"]}
    with pytest.warns(KBEngineWarning, match="`tolerance`"):
        exact = compare(line, step, rows)
    assert (exact.subset, exact.agreement) == ("all", 0)
    assert compare(line, step, rows, tolerance=0.31).subset_rows == 4


def test_folds_give_a_mean_and_a_deviation(wbc):
    files = wbc / "gridex6.pl", wbc / "duch.pl", wbc / "data.csv"
    found = compare(*files, target="class", folds=10, repeats=3)
    assert found.folds["agreement"].mean == pytest.approx(found.agreement, abs=1e-3)
    assert 0 < found.folds["sensitive_overlapping"].deviation < 0.1


def test_no_rows_is_an_error():
    with pytest.raises(DataError, match="no rows"):
        compare(HALVES, HALVES, {"x": [], "y": []})


def test_a_misspelt_keyword_is_refused():
    with pytest.raises(TypeError, match="Did you mean target"):
        kbengine.compare(HALVES, HALVES, ROWS, traget="y")
