from hypothesis import given
from hypothesis import strategies as st

from kbengine.geometry.side import MISSING, NUMBERS, TEXTS, Edge, Side
from kbengine.geometry.values import Column, by_value

VALUES = [step / 2 for step in range(-1, 8)] + ["a", "b", "c", None]
cuts = st.tuples(st.sampled_from([0.0, 1.0, 2.0, 3.0]), st.sampled_from(Edge))
sides = st.recursive(
    st.builds(Side.between, cuts, cuts)
    | st.builds(Side.of, st.lists(st.sampled_from([1.0, 2.0, "a", "b"])))
    | st.sampled_from([MISSING, NUMBERS, TEXTS]),
    lambda inner: st.builds(Side.__or__, inner, inner) | st.builds(Side.__invert__, inner),
    max_leaves=4,
)


def members(side):
    return {value for value in VALUES if value in side}


@given(sides, sides)
def test_sides_behave_as_sets(one, other):
    assert members(one & other) == members(one) & members(other)
    assert members(one | other) == members(one) | members(other)
    assert members(one - other) == members(one) - members(other)
    assert members(~one) == set(VALUES) - members(one)
    assert (one == other) == (members(one) == members(other))


@given(sides)
def test_a_column_is_tested_as_its_cells_are(side):
    assert side.holds(Column.of(VALUES)).tolist() == [value in side for value in VALUES]


def test_spellings_of_a_value_are_one():
    assert {by_value(each) for each in (1, 1.0, "1", "+1.0", "1e0")} == {1.0}
    assert by_value("TRUE") == "true"
    assert by_value("9007199254740993") != by_value("9007199254740992")
