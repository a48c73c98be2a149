import pandas as pd
import pytest

from kbengine import DataError, OptionError, read_table

EXPECTED = {"x": [1.5, None], "kind": ["café", "tea"], "ok": ["true", "false"]}
FRAME = pd.DataFrame({**EXPECTED, "ok": [True, False]})
RECORDS, LINES = FRAME.to_json(orient="records"), FRAME.to_json(orient="records", lines=True)
LAYOUTS = {
    **{orient: FRAME.to_json(orient=orient, indent=1) for orient in ("records", "columns", "index", "split")},
    "table": FRAME.to_json(orient="table", index=False),
    "lines": LINES,
    "lines from Windows": LINES.replace("\n", "\r\n\r\n").encode("utf-16"),
    "wrapped": f'{{"count": 2, "results": {RECORDS}}}',
    "lists": '{"x": [1.5, null], "kind": ["café", "tea"], "ok": [true, false]}',
    "keys left out": '[{"x": 1.5, "kind": "café", "ok": true}, {"ok": false, "kind": "tea"}]',
}  # fmt: skip


def contents(table):
    return {name: table.column(name).cells() for name in table.columns}


@pytest.mark.parametrize("text", LAYOUTS.values(), ids=LAYOUTS)
def test_each_layout_gives_the_same_rows(write, text):
    assert contents(read_table(write("data", text))) == EXPECTED


def test_one_record_with_parts(write):
    table = read_table(write("data", '{"id": 9007199254740993, "user": {"age": 3}, "tags": ["a"]}'))
    assert contents(table) == {"id": ["9007199254740993"], "user.age": [3], "tags": ['["a"]']}


def test_columns_name_the_cells_of_lists_only(write):
    for text in ("[[1, 2], [3, 4]]", "[1, 2]\n[3, 4]\n"):
        assert contents(read_table(write("data", text), columns=["a", "b"])) == {
            "a": [1, 3],
            "b": [2, 4],
        }
    with pytest.raises(OptionError, match="Drop `columns`"):
        read_table(write("data", RECORDS), columns=["a", "b", "c"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"x": 1}\n{"x": }\n', "data:2:7: is not valid JSON"),
        ("[{'x': 1}]", "data:1:3: is not valid JSON"),
        ('// note\n[{"x": 1}]', "data:1:1: is not valid JSON"),
        ("[]", "is empty"),
        ('[{"x": 1}, 2]', "row 2 is not a JSON object"),
        ("[[1, 2]]", "`columns`"),
        ('[{"x": 1, "x": 2}]', "two values for x"),
        ('{"a": [{"x": 1}], "b": [{"x": 2}]}', "several lists of rows: a, b"),
        ('{"ann": {"x": 1}, "bo": {"x": 2}}', "could be its rows or its columns"),
        ('{"x": [1], "y": [1, 2]}', "differ in length"),
        pytest.param("[" * 1_000_000, "nested too deeply", id="deep"),
    ],
)
def test_what_is_no_table_is_refused(write, text, message):
    with pytest.raises(DataError, match=message):
        read_table(write("data", text))


def test_a_cell_is_found_by_its_line(write):
    assert (
        read_table(write("data", '{"x": 1}\n\n{"x": "a"}\n')).error(1, "x", "").location.line == 3
    )


def test_a_header_in_brackets_is_not_json(write):
    assert read_table(write("data", "[id],{n}\n1,2\n")).columns == ("[id]", "{n}")
