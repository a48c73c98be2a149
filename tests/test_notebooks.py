"""The notebooks run on a real kernel."""

from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

import kbengine

FOLDER = Path(__file__).resolve().parent.parent / "examples" / "notebooks"
SHOWN = {
    "student": [
        "<td>programming",
        "<summary>before(learning, algebra)",
        "Exit: (1)",
        "in 1..2",
        ">fail</text>",
    ],
    "agent": ["<td>order7", "<summary>refund(order7) fails", "3 is at least 2", ">false</pre>"],
    "comparison": ["<td>gridex6", "<summary>wbc(", "<td>accuracy"],
}


def outputs(book, **options):
    NotebookClient(book, timeout=120, resources={"metadata": {"path": FOLDER}}, **options).execute()
    return [each for cell in book.cells for each in cell.get("outputs", ())]


def shown(output):
    data = output.get("data", {})
    return output.get("text") or data.get("text/html") or data.get("image/svg+xml", "")


@pytest.mark.parametrize("path", sorted(FOLDER.glob("*.ipynb")), ids=lambda path: path.stem)
@pytest.mark.sampled(3)
def test_a_notebook(path):
    found = outputs(nbformat.read(path, 4))
    assert [each for each in found if each.get("name") == "stderr"] == []
    assert [part for part in SHOWN[path.stem] if part not in "".join(map(shown, found))] == []


def test_cells_can_be_run_again_and_mistakes_are_brief():
    cells = [
        "%load_ext kbengine",
        "%%prolog\nn(1). % ?- not a goal.\nm('?- nor this. ').",
        "%%prolog\nn(2).\n?- n(X), write('<b>').",
        "%%prolog\n?- n(_).\nn(3) :- .",
        "%%prolog\n?- shell(ls).",
        "found = %prolog n(X)\nprint(found)",
    ]
    book = nbformat.v4.new_notebook(cells=[*map(nbformat.v4.new_code_cell, cells)])
    text = "".join(map(shown, outputs(book, allow_errors=True)))
    assert [part in text for part in ("<b><table>", "clauses:2:", "forbids shell/1")] == [True] * 3
    assert (text.endswith("X = 2\n"), "Traceback" in text) == (True, False)


@pytest.mark.parametrize(
    "text", ["", "a. b(1). c(1, 2).", "len([], 0). len([_|T], N) :- len(T, M), N is M + 1.", "p(X) => X = '<i>'."]
)  # fmt: skip
def test_any_program_displays(text):
    with kbengine.Engine() as engine:
        page = engine.loads(text, name="any")._repr_html_()
        page += engine.why("X = '<i>'")._repr_html_() + engine.query("write('<i>')")._repr_html_()
    assert "<i>" not in page
    assert ("<table>" in page) == bool(text)
