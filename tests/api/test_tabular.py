import pytest

import kbengine

ODD = kbengine.loads("f(X, '<b>') :- X > 1.", name="a|b_<i>")
PLAIN = kbengine.loads("f(X, '<b>') :- X > 2.\nf(_, low).", name="plain")
ROWS = {"x": [1, 2, 3], "c": ["low", "low", "<b>"]}


@pytest.mark.parametrize(
    ("result", "column", "values"),
    [
        (
            lambda: kbengine.compare_all([ODD, PLAIN], ROWS, target="c"),
            "second",
            ["plain", "a|b_<i>"],
        ),
        (lambda: kbengine.rank([ODD, PLAIN], ROWS, target="c"), "accuracy", [0.5, 1]),
        (lambda: kbengine.diff(ODD, PLAIN), "second", ["low", "low"]),
        (lambda: kbengine.diff(ODD, ODD), "equivalent", [True]),
        (lambda: kbengine.check(ODD, ROWS, target="c"), "finding", ["gap"]),
        (lambda: kbengine.why_not(PLAIN, {"x": 3}, "low"), "new X", [2]),
        (lambda: PLAIN.explain({"x": 3}), "goal", ["X > 2"]),
        (lambda: PLAIN, "outcome", ["<b>", "low"]),
    ],
)
def test_results_are_tables(result, column, values):
    found = result()
    assert found.to_pandas()[column].tolist() == found.to_polars()[column].to_list() == values
    page = found._repr_html_()
    assert page.startswith("<table>")
    assert "<b>" not in page
    assert "<i>" not in page


@pytest.mark.parametrize("command", ["compare", "score"])
def test_markdown_and_latex(cli, write, command):
    rules = [write(name, "f(X, a) :- X > 0.") for name in ("one_|.pl", "two.pl")]
    words = command, *rules, "--data", write("d.csv", "x,c\n1,a\n2,a\n"), "--target", "c", "--table"
    assert "\n| one\\_\\| " in cli(*words, "markdown").out
    latex = cli(*words, "latex").out
    assert latex.startswith("\\begin{tabular}")
    assert "one\\_" in latex
    assert "\n% 2 rows." in latex
