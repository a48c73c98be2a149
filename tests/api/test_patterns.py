import numpy as np
import pandas as pd
import pytest

from kbengine import diff, extras, loads

SCORE = "let Score = (2 if age >= 70) + (1 if ward = icu) + (1 if pulse > 100)\n"
GUIDE = f"{SCORE}admit if Score >= 3\nhome otherwise"


@pytest.fixture
def rows():
    random = np.random.default_rng(0)
    ages, pulses = random.integers(20, 100, 900), random.integers(50, 150, 900)
    rows = pd.DataFrame({"age": ages, "pulse": pulses, "ward": random.choice(["icu", "day"], 900)})
    return rows.assign(model=loads(GUIDE).predict(rows))


def test_a_planted_difference_is_found_with_its_counts(rows):
    planted = (rows["age"] <= 40) & (rows["ward"] == "day")
    rows.loc[planted & (rows.index % 10 > 0), "model"] = "admit"
    rows.loc[5, "pulse"] = None
    hits = int((rows["model"] != loads(GUIDE).predict(rows))[planted].sum())
    found = diff(loads(GUIDE), "column:model", rows)
    [pattern] = found.patterns
    assert (pattern.where, pattern.first, pattern.second) == (
        "age <= 40 and ward = day",
        "home",
        "admit",
    )
    assert (pattern.rows, pattern.differing_rows, found.described_rows) == (
        planted.sum(),
        hits,
        hits,
    )
    assert pattern.fit == hits / planted.sum()
    assert [row in pattern.region for row in rows.to_dict("records")] == planted.tolist()
    assert f"on {hits} of the {planted.sum()} rows where age <= 40" in " ".join(found.summary())
    assert "learnt, not proved" in str(found)
    assert found.to_dict()["patterns"][0]["where"] == pattern.where


def test_a_region_that_is_no_box_is_described_by_features(rows):
    rows, ratio = rows.drop(columns="model"), loads("admit if age / pulse > 1\nhome otherwise")
    found = diff(loads(GUIDE), ratio, rows)
    said = rows.assign(first=loads(GUIDE).predict(rows), second=ratio.predict(rows))
    described = set()
    for each in found.patterns:
        inside = said[[row in each.region for row in rows.to_dict("records")]]
        hits = inside[(inside["first"] == each.first) & (inside["second"] == each.second)]
        assert (each.rows, each.differing_rows) == (len(inside), len(hits))
        assert each.where.count(" and ") < 4
        described.update(hits.index)
    assert found.described_rows == len(described) > 0.8 * found.differing_rows


@pytest.mark.parametrize("seed", range(10))
def test_rows_that_differ_at_random_have_no_pattern(rows, seed):
    rows.loc[np.random.default_rng(seed).random(len(rows)) < 0.2, "model"] = "unsure"
    found = diff(loads(GUIDE), "column:model", rows)
    assert (found.patterns, found.described_rows) == ((), 0)
    assert "No short rule" in str(found)


def test_quantities_are_higher_or_lower(rows):
    price = loads("f(Age, Y) :- Y is 100000.5 * Age.", name="price")
    rows["model"] = 100000.5 * rows["age"] + np.where(rows["age"] > 60, 2e7, -2e7)
    found = diff(price, "column:model", rows)
    said = {(each.where, each.first, each.fit) for each in found.patterns}
    assert said == {("age >= 61", "lower", 1), ("age <= 60", "higher", 1)}
    assert "The mean difference is 20,000,000," in str(found)


def test_a_few_boxes_need_no_pattern(rows):
    one, other = (loads(f"admit if age > {n}\nhome otherwise") for n in (50, 70))
    assert diff(one, other, rows[["age"]]).described_rows is None


def test_without_scikit_learn_a_note_says_what_to_install(rows, monkeypatch):
    monkeypatch.setattr(extras, "is_installed", lambda _: False)
    found = diff(loads(GUIDE), "column:model", rows.assign(model="home"))
    assert found.patterns == ()
    assert "pip install" in found.notes[-1]
