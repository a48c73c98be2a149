import subprocess
import sys
from dataclasses import replace
from itertools import combinations, permutations
from pathlib import Path

import matplotlib
import numpy as np
import pytest
from matplotlib.figure import Figure

import kbengine
from kbengine import loads
from kbengine.report.plots.canvas import rendered

WBC = Path(__file__).parents[2] / "examples" / "wbc"
GRIDEX, DUCH, DATA = WBC / "gridex6.pl", WBC / "duch.pl", WBC / "data.csv"
ALWAYS = "p(_, _, no)."


def area(ax, name):
    """Of the shapes with this name. Holes run the other way round, so they count against it."""
    paths = [patch.get_path() for patch in ax.patches if patch.get_label() == name]
    rings = [ring.T for path in paths for ring in path.to_polygons()]
    return sum(x[:-1] @ y[1:] - x[1:] @ y[:-1] for x, y in rings) / 2


def names_at(ax, *point):
    return [patch.get_label() for patch in ax.patches if patch.get_path().contains_point(point)]


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def notes(ax):
    return " ".join(text.get_text() for text in ax.texts)


def assert_apart(ax, texts):
    ax.figure.draw_without_rendering()
    boxes = [text.get_window_extent() for text in texts]
    assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))
    assert all(
        ax.figure.bbox.padded(1).contains(*corner) for box in boxes for corner in box.corners()
    )


def test_theories_show_both_answers_and_where_they_differ():
    ax = kbengine.plot_theories(GRIDEX, DUCH, DATA, target="class")
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("BN", "CT")
    assert names_at(ax, 2, 2) == ["benign", "benign"]
    assert names_at(ax, 5, 5) == ["benign", "malignant", "they disagree"]
    assert [bool(patch.get_hatch()) for patch in ax.patches] == [False, False, True, True, False]
    assert "16 rows of 699" in notes(ax)
    dots, _rings = ax.collections
    assert tuple(dots.get_offsets()[dots.get_sizes().argmax()]) == (1, 1)
    assert len(np.unique(dots.get_facecolors(), axis=0)) == 2
    assert_apart(ax, ax.get_legend().get_texts())


def test_the_features_that_matter_are_drawn_and_the_slice_is_stated():
    first = loads("p(A, _, _, yes) :- A > 99.\np(_, B, C, yes) :- B > 1, C > 1.\np(_, _, _, no).")
    second = loads("p(_, _, _, no).")
    data = {"A": [1, 2, 9], "B": [0, 2, 3], "C": [3, 2, 0]}
    ax = kbengine.plot_theories(first, second, data)
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("B", "C")
    assert "Slice at A = 2." in notes(ax)
    ax = kbengine.plot_theories(first, second, data, axes=["c"], at={"a": 100})
    assert "Slice at A = 100, B = " in notes(ax)
    assert names_at(ax, 0.5, 0) == ["no", "yes", "they disagree"]


def test_categories_and_gaps_without_data():
    ax = kbengine.plot_theories(loads("p(Zone, _, yes) :- Zone = north."), loads(ALWAYS))
    assert [text.get_text() for text in ax.get_xticklabels()] == ["north", "(any other)"]
    assert names_at(ax, 1, 0) == ["no", "no answer", "they disagree"]


@pytest.mark.parametrize("test", ["X =< 1", "X =:= 5", "X >= 9"])
def test_a_flat_region_can_be_seen(test):
    first = loads(f"p(X, _, yes) :- {test}.\n{ALWAYS}")
    ax = kbengine.plot_theories(first, loads(ALWAYS), {"X": [1, 9]})
    assert "they disagree" in names_at(ax, int(test[-1]), 0)
    assert 0 < area(ax, "they disagree") < 1


@pytest.mark.parametrize("domain", ["integer(1, 6)", "integer"])
def test_an_integer_has_a_strip_of_its_own(domain):
    first = loads(f"feature(x, {domain}).\np(X, _, yes) :- X > 2, X < 4.5.\n{ALWAYS}")
    assert area(kbengine.plot_theories(first, loads(ALWAYS)), "they disagree") == 2 * 2


@pytest.mark.parametrize("column", [[3, 3], [None, None]])
def test_a_column_without_a_range(column):
    first = loads(f"p(X, Y, yes) :- X > 1, Y > 1.\n{ALWAYS}")
    ax = kbengine.plot_theories(first, loads(ALWAYS), {"X": column, "Y": [0, 4]})
    assert area(ax, "they disagree") > 0


def test_a_rule_that_is_not_a_box_is_sampled():
    ring = loads(f"p(X, Y, yes) :- R is X * X + Y * Y, R > 1, R < 4.\n{ALWAYS}")
    ax = kbengine.plot_theories(ring, loads(ALWAYS), {"X": [-3, 3], "Y": [-3, 3]})
    assert area(ax, "they disagree") == pytest.approx(3 * np.pi, rel=0.02)
    assert "sampled" in notes(ax)


def test_quantities_differ_beyond_the_tolerance():
    line, level = loads("p(X, Y) :- Y is 2 * X."), loads("p(_, 10.5).")
    ax = kbengine.plot_theories(line, level, {"X": [0, 10]}, tolerance=2)
    assert "they differ by over 2" in names_at(ax, 4, 0)
    assert "they differ by over 2" not in names_at(ax, 5, 0)


@pytest.mark.parametrize(
    ("keywords", "problem"),
    [
        ({"axes": ["size"]}, "not one of the tested features"),
        ({"axes": ["BN", "bn"]}, "twice"),
        ({"axes": []}, "one or two"),
        ({"axes": ["BN"], "at": {"BN": 1}}, "both an axis and fixed"),
        ({"at": {"BN": 1, "CT": 1}}, "no feature to draw"),
        ({"at": {"BN": "big"}}, "big"),
    ],
)
def test_a_bad_slice_is_refused(keywords, problem):
    with pytest.raises(kbengine.KBEngineError, match=problem):
        kbengine.plot_theories(GRIDEX, DUCH, **keywords)


def test_names_stay_text():
    ax = kbengine.plot_theories(
        loads(r"p(X, _, '$\\oops$') :- X > 1.", name="_mine"), loads(ALWAYS)
    )
    assert "_mine" in legend(ax)
    assert rb"\oops" in rendered(ax, "svg")


def test_instance_shows_two_explanations_and_their_intersection():
    ax = kbengine.plot_instance(GRIDEX, DUCH, {"bn": 5, "ct": 3}, DATA, target="class")
    assert names_at(ax, 2, 2) == [
        "duch, rule 3: benign",
        "gridex6, rule 4: benign",
        "their intersection",
    ]
    assert names_at(ax, 6, 2) == ["gridex6, rule 4: benign"]
    assert ax.lines[0].get_xydata().tolist() == [[5, 3]]


@pytest.mark.parametrize(("region", "reaches"), [("stated", True), ("sound", False)])
def test_instance_follows_the_kind_of_region(region, reaches):
    theory = loads(f"p(X, _, yes) :- X > 5.\n{ALWAYS}")
    ax = kbengine.plot_instance(theory, theory, {"X": -20}, {"X": [0, 9]}, region=region)
    assert "their intersection" in names_at(ax, -20, 0)
    assert ("their intersection" in names_at(ax, 7, 0)) == reaches


def test_instance_with_a_missing_value_and_no_rule():
    ax = kbengine.plot_instance(GRIDEX, DUCH, {"BN": None, "CT": 9})
    assert "gridex6: no rule fires." in notes(ax)
    assert list(ax.lines[0].get_ydata()) == [9, 9]


def test_similarity_puts_references_in_columns():
    comparisons = kbengine.compare_all([GRIDEX, DUCH], DATA, target="class")
    cells = kbengine.plot_similarity(comparisons, "retained").collections[0].get_array()
    assert cells.tolist() == [[None, comparisons[0].retained], [comparisons[1].retained, None]]


def test_fifty_theories_stay_readable():
    one = kbengine.compare(GRIDEX, DUCH, DATA, target="class")
    names = [f"a theory with a long name, number {n}" for n in range(50)]
    ax = kbengine.plot_similarity(
        [replace(one, first=a, second=b) for a, b in permutations(names, 2)]
    )
    assert_apart(ax, [*ax.get_xticklabels(), *ax.get_yticklabels()])


def test_quality_stars_each_winner():
    ranking = kbengine.rank([GRIDEX, DUCH], DATA, target="class")
    ax = kbengine.plot_quality(ranking)
    assert ["★" in text.get_text() for text in ax.texts] == [False, True] * 3
    worse, better = ranking.knowledge_bases
    assert ax.patches[0].get_width() / ax.patches[1].get_width() == pytest.approx(
        worse.wind / better.wind
    )
    assert_apart(ax, [*ax.texts, *ax.get_xticklabels()])


def test_wind_draws_on_given_axes_and_changes_no_setting():
    before, ax = matplotlib.rcParams.copy(), Figure().add_subplot()
    assert kbengine.plot_wind(("high", 0, 1), ax=ax) is ax
    assert [line.get_ydata()[-1] for line in ax.lines] == pytest.approx(np.exp([-9, 0, -8]))
    assert dict.__eq__(matplotlib.rcParams, before)


@pytest.mark.parametrize(
    ("words", "ending", "start"),
    [
        (["theories", GRIDEX, DUCH, "--at", "CT=3"], "png", b"\x89PNG"),
        (["instance", GRIDEX, DUCH, "BN=2", "--row", "1"], "svg", b"<?xml"),
        (["similarity", GRIDEX, DUCH, "--metric", "agreement"], "pdf", b"%PDF"),
        (["quality", GRIDEX, DUCH, "--wind", "3,1,1"], "svg", b"<?xml"),
    ],
)
def test_the_command_writes_a_file(cli, tmp_path, words, ending, start):
    path = tmp_path / f"picture.{ending}"
    assert cli("plot", *words, "--data", DATA, "-o", path, "--json").json["output"] == str(path)
    assert path.read_bytes().startswith(start)


@pytest.mark.parametrize(
    ("words", "problem"),
    [
        (["wind", "-o", "a.gif"], ".png"),
        (["wind", "--axes", "A", "-o", "a.png"], "takes no --axes"),
        (["theories", DUCH, "-o", "a.png"], "two knowledge bases"),
        (["instance", GRIDEX, DUCH, "BN=1", "-o", "a.png"], "one value for CT"),
        (["quality", "-o", "a.png"], "at least one"),
    ],
)
def test_the_command_refuses_bad_input(cli, tmp_path, monkeypatch, words, problem):
    monkeypatch.chdir(tmp_path)
    assert problem in cli("plot", *words).err
    assert not list(tmp_path.iterdir())


def test_help_imports_nothing_heavy():
    script = "import sys, kbengine.cli.commands.plot; sys.exit(bool({'numpy', 'matplotlib'} & {*sys.modules}))"
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_dot_is_shared_among_its_classes_by_their_counts():
    data = {"X": [1] * 4, "y": ["no", "no", "no", "yes"]}
    theory = loads(f"p(X, _, yes) :- X > 5.\n{ALWAYS}")
    other = loads("p(X, Z, no) :- X < 5, Z > 0.")
    ax = kbengine.plot_theories(theory, other, data | {"Z": [1] * 4}, target="y")
    whole, core = ax.collections[0].get_sizes()
    assert core / whole == pytest.approx(1 / 4)


def test_instance_of_quantities_without_labels():
    line, level = loads("p(X, Y) :- Y is X / 3.", name="line"), loads("p(_, 0.5).")
    assert "line, rule 1: 0.3333" in legend(
        kbengine.plot_instance(line, level, {"X": 1}, {"X": [0, 9]})
    )


def test_the_slice_goes_through_the_disagreement():
    """At the medians of C and D, and on the axes that the answers depend on most, there is none."""
    usual = "f(A, B, _, _, yes) :- A > 5, B > 5.\nf(_, _, _, _, no)."
    other = kbengine.loads(f"f(A, _, C, D, yes) :- A < 2, C > 8, D > 8.\n{usual}", name="other")
    rows = dict(zip("ABCD", np.random.default_rng(0).uniform(0, 10, (4, 3000)), strict=True))
    differing = int(((rows["A"] < 2) & (rows["C"] > 8) & (rows["D"] > 8)).sum())
    ax = kbengine.plot_theories(other, kbengine.loads(usual), rows)
    assert "they disagree" in [patch.get_label() for patch in ax.patches]
    [rings] = [each for each in ax.collections if each.get_label() == "differing rows"]
    assert differing / 2 < len(rings.get_offsets()) <= differing  # some rows share a dot
    assert f"This slice does not explain 0 of the {differing} rows" in ax.texts[0].get_text()


@pytest.mark.parametrize("count", [400, 3000])
def test_every_ring_is_on_a_dot(count):
    rows = dict(zip("XY", np.random.default_rng(0).uniform(0, 10, (2, count)), strict=True))
    one, other = (loads(f"p(X, Y, yes) :- X > {n}, Y > 0.\n{ALWAYS}") for n in (3, 7))
    ax = kbengine.plot_theories(one, other, rows)
    dots, rings = ({*map(tuple, each.get_offsets().tolist())} for each in ax.collections)
    differing = {(x, y) for x, y in zip(*rows.values(), strict=True) if 3 < x <= 7}
    assert len(rings) > 100
    assert rings == differing if count == 400 else rings <= dots
    assert f"they disagree ({len(differing):,} rows)" in legend(ax)


def test_the_legend_says_which_differences_of_quantities_it_counts():
    one, other = (loads(f"p(X, Y) :- Y is {slope} * X.") for slope in (100000.5, 150000.5))
    ax = kbengine.plot_theories(one, other, {"X": [*range(1, 21)]})
    assert " ".join(legend(ax)[-1].split()) == "they differ by over 250,000 (15 rows)"
    assert "They differ on 20 rows; only the larger" in notes(ax)
