import pytest

from kbengine import OptionError
from kbengine.metrics.stakes import rare_classes
from kbengine.study.labelling import costs_of
from kbengine.translation.outcomes import Equality


def test_a_class_is_rare_under_a_fifth():
    assert rare_classes({"a": 61, "b": 20, "c": 19, "d": 0}) == ["c"]


def test_costs_go_to_the_labels_that_they_match():
    rows = {"Scan": 3, "home": 97}
    assert costs_of({"scan": 30}, rows, Equality(), is_regression=False) == {"Scan": 30, "home": 1}
    with pytest.raises(OptionError, match=r"names hme, which is not a label\. Did you mean home"):
        costs_of({"hme": 2}, rows, Equality(), is_regression=False)
