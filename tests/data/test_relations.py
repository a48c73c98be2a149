"""Records as facts: names, cells, and each kind of source."""

import datetime
import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter

from kbengine.data.relations import read_relations, split_name
from kbengine.errors import DataError, KBEngineWarning, LimitError, OptionError
from kbengine.syntax.writer import write_term

STORED = Path(__file__).parents[1] / "stored"


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(name, content):
    Path(name).write_text(content if isinstance(content, str) else json.dumps(content))
    return name


def database(script, name="shop.db"):
    with closing(sqlite3.connect(name)) as connection:
        connection.executescript(script)
    return name


def facts(given, **options):
    return [
        write_term(fact).replace(", ", ",")
        for each in read_relations(given, **options)
        for fact in each
    ]


def column(heading, cells, **options):
    text = f"row,{heading}\n" + "".join(f'r,"{cell}"\n' for cell in cells)
    [relation] = read_relations(saved("t.csv", text), **options)
    return relation.columns[1]


@pytest.mark.parametrize(
    ("heading", "cells", "terms"),
    [
        ("x", ["250.5", "3", "", "-4", "2.0", "NA"], [250.5, 3, "null", -4, 2.0, "NA"]),
        ("x", ["007", "1e5", "NA", "3.10", "12", "-0"], ["007", "1e5", "NA", "3.10", 12, "-0"]),
        ("x", ["1e5", "2e3"], ["1e5", "2e3"]),
        ("x", ["+4930123456", "+15551234"], ["+4930123456", "+15551234"]),
        ("x", ["555 123 456", "192.168.100.200"], ["555 123 456", "192.168.100.200"]),
        ("x", ["9007199254740993", "1" * 30, ""], [9007199254740993, int("1" * 30), "null"]),
        ("x", ["1" * 2001, "1." + "1" * 30], ["1" * 2001, "1." + "1" * 30]),
        ("x", ["0.30000000000000004", "0.10000000000000001"], [0.1 + 0.2, 0.1]),
        ("version", ["3.10", "3.20"], ["3.10", "3.20"]),
        ("price", ["19.90", "3.10", "4", "NA", ""], [19.9, 3.1, 4, "NA", "null"]),
        ("x", ["1.5e-07", "+2", ".5", "−3"], [1.5e-07, 2, 0.5, -3]),
        ("x", ["1,234.5", "2,000"], [1234.5, 2000]),
        ("x", ["TRUE", "False", ""], ["true", "false", "null"]),
        ("x", ["True", "Blue", " a b "], ["True", "Blue", "a b"]),
        ("x", ["02/04/2024", "15/04/2024", "soon"], ["2024-04-02", "2024-04-15", "soon"]),
        ("x", ["2024-01-02T10:30"], ["2024-01-02 10:30:00"]),
        ("x", ["10-11-12", "inf", "O'Co). halt"], ["10-11-12", "inf", "O'Co). halt"]),
        ("x", ["", ""], ["null", "null"]),
    ],
)
def test_spelling_decides_in_a_text_file(heading, cells, terms):
    assert repr(column(heading, cells)) == repr(terms)


def test_a_last_zero_is_never_dropped_silently_from_what_may_be_a_code():
    with pytest.warns(KBEngineWarning, match="3.10 is kept as text"):
        assert column("x", ["3.1", "3.10"]) == [3.1, "3.10"]
    with pytest.warns(KBEngineWarning, match="3.10 is read as a number"):
        assert column("x", ["250.5", "3.10"]) == [250.5, 3.1]
    assert column("x", ["3.1", "3.10"], decimal=".") == [3.1, 3.1]


def test_what_has_two_readings_is_asked():
    with pytest.raises(DataError, match=r"t.csv:3: row 2, column x: '02/04/2024' is 2024-04-02"):
        column("x", ["", "02/04/2024"])
    assert column("x", ["02/04/2024"], dates="month-first") == ["2024-02-04"]
    with pytest.raises(DataError, match="thousands mark"):
        facts(saved("t.csv", "a;b\nx;1.234\n"))
    assert facts(["t.csv", saved("u.json", [{"a": 1}])], decimal=",") == ["t(x,1234)", "u(1)"]
    assert facts(saved("t.csv", "a;b\nx;2,5\ny;3\n")) == ["t(x,2.5)", "t(y,3)"]


def test_what_is_no_number_in_the_files_notation_stays_text():
    assert column("x", ["2,5", "1.50", "1.0e999"], decimal=".") == ["2,5", 1.5, "1.0e999"]
    assert facts(saved("t.csv", "a;b\n2,5;1.234\n3;few\n")) == ["t(2.5,'1.234')", "t(3,few)"]


def test_a_key_that_the_first_record_leaves_out_keeps_its_place():
    rows = [{"b": 2}, {"a": 3, "b": 4}]
    assert facts(saved("t.json", rows)) == facts({"t": rows}) == ["t(null,2)", "t(3,4)"]


def test_json_keeps_its_types():
    rows = [{"a": "42", "b": [1, 2.0, None], "c": {"k": {"On": True}}}, {"a": " NA", "b": ""}]
    assert facts(saved("t.json", rows)) == [
        "t('42',[1,2.0,null],[k = ['On' = true]])",
        "t(' NA','',null)",
    ]
    assert facts(saved("t.jsonl", {"a": 1, "b": [{"c": 2}]})) == ["t(1,[[c = 2]])"]


@pytest.mark.parametrize("heading", ["customer", "CustomerID"])
@pytest.mark.parametrize("ids", [["007", "42"], ["42", "43"], [42, 43], ["1" * 25, "3.10"]])
def test_ids_join_between_files(heading, ids):
    order = saved("order.csv", f"{heading},count\n" + "".join(f"{each},7\n" for each in ids))
    customers = saved("customers.json", [{"id": each} for each in ids])
    orders, known = read_relations([order, customers])
    assert orders.columns == [ids, [7, 7]]
    assert known.columns == [ids]


def test_ids_join_by_a_shared_code_or_else_a_warning_says_that_they_will_not():
    known = saved("customer.json", [{"id": "007"}, {"id": "42"}])
    assert facts([saved("a.csv", "buyer,n\n007,x\n42,y\n"), known])[1] == "a('42',y)"
    with pytest.warns(KBEngineWarning, match="call the column customer_id"):
        assert facts([saved("a.csv", "buyer,n\n42,y\n"), known])[0] == "a(42,y)"


COLUMNS = {
    "n": [1, None],
    "x": [250.5, 3],
    "text": ["007", None],
    "flag": [True, None],
    "day": [datetime.datetime(2024, 1, 2), None],
    "items": [[1, 2], []],
}
FACTS = ["t(1,250.5,'007',true,'2024-01-02',[1,2])", "t(null,3,null,null,null,[])"]


def test_tables_in_memory_and_parquet_agree():
    frame = pl.DataFrame(COLUMNS, strict=False)
    frame.write_parquet("t.parquet")
    for table in (COLUMNS, frame, frame.lazy(), frame.to_dicts()[:1], pd.DataFrame(COLUMNS)):
        assert facts({"t": table}) == FACTS[: len(table) if isinstance(table, list) else 2]
    assert facts("t.parquet") == FACTS
    assert facts({"t": pd.DataFrame(COLUMNS).set_index("n")}) == FACTS
    days = np.array(["2024-01-02", "NaT"], "datetime64[ns]")
    assert facts({"t": {"a": days, "b": np.array([1, np.nan])}}) == [
        "t('2024-01-02',1)",
        "t(null,null)",
    ]


def test_a_workbook_has_a_relation_for_each_sheet():
    def save(sheets):
        with xlsxwriter.Workbook("shop.xlsx", {"default_date_format": "yyyy-mm-dd"}) as book:
            for name, (header, row) in sheets.items():
                sheet = book.add_worksheet(name)
                sheet.write_row(0, 0, header)
                sheet.write_row(1, 0, row)

    cells = ["42", 3, 0.1 + 0.7, True, datetime.date(2024, 1, 2), None]
    sheets = {"Order Items": (["id", "n", "x", "ok", "day", "gap"], cells)}
    save(sheets)
    row = "('42',3,0.7999999999999999,true,'2024-01-02',null)"
    assert facts("shop.xlsx") == [f"shop{row}"]
    save(sheets | {"stock": (["name"], ["Nail"])})
    assert facts("shop.xlsx") == [f"order_items{row}", "stock('Nail')"]
    assert facts("s=shop.xlsx", sheet="stock") == ["s('Nail')"]


def test_arff():
    text = "@relation r\n@attribute a numeric\n@attribute b {x,NA}\n@data\n1.50,NA\n?,x\n"
    assert facts(saved("t.arff", text)) == ["t(1.5,'NA')", "t(null,x)"]


@pytest.mark.parametrize("journal", ["DELETE", "WAL"])
def test_a_database_is_only_read(journal):
    name = database(
        f'''PRAGMA journal_mode = {journal};
        CREATE TABLE item(id INTEGER PRIMARY KEY AUTOINCREMENT, code TEXT, ok BOOLEAN, raw BLOB);
        INSERT INTO item VALUES (1, '007', 1, x'00ff'), (2, NULL, 0, 2.0);
        CREATE TABLE "Odd ""One"""("a""b");''',
        "a?b#%.db",
    )
    before = Path(name).read_bytes()
    assert facts(name) == ["item(1,'007',true,'00ff')", "item(2,null,false,2.0)"]
    assert [str(r.predicate) for r in read_relations(f"s={name}")] == ["s_item/4", "s_odd_one/1"]
    assert {file.name: file.read_bytes() for file in Path().iterdir()} == {name: before}


def test_a_database_in_use_gives_what_is_committed():
    with closing(sqlite3.connect("shop.db")) as writer:
        writer.executescript(
            "PRAGMA journal_mode = WAL; CREATE TABLE t(a); INSERT INTO t VALUES (1)"
        )
        writer.execute("INSERT INTO t VALUES (2)")
        assert facts("shop.db") == ["t(1)"]


def test_no_sql_of_a_database_runs():
    name = database(
        """CREATE TABLE t(a, b AS (a + 1)); INSERT INTO t VALUES (1);
        CREATE VIEW endless AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n)
            SELECT count(*) FROM n;
        CREATE TRIGGER wipe AFTER INSERT ON t BEGIN DELETE FROM t; END;
        CREATE VIRTUAL TABLE words USING fts5(text);"""
    )
    with pytest.warns(KBEngineWarning, match=r"skipped endless, words, t\.b"):
        assert facts(name) == ["t(1)"]
    database(
        """PRAGMA writable_schema = ON;
        UPDATE sqlite_master SET type = 'table', rootpage = 2 WHERE name = 'endless'"""
    )
    with pytest.raises(DataError, match="cannot be read as a database"):
        facts(name)


def test_a_store_and_a_damaged_database_are_refused():
    store = next(f for f in sorted(STORED.iterdir()) if f.read_bytes().startswith(b"SQLite"))
    with pytest.raises(DataError, match="is a kbengine store"):
        facts(shutil.copy(store, "kept.db"))
    Path("cut.db").write_bytes(Path(database("CREATE TABLE t(a)")).read_bytes()[:200])
    with pytest.raises(DataError, match=r"cut\.db: cannot be read as a database"):
        facts("cut.db")


@pytest.mark.parametrize(
    ("file", "name"),
    [
        ("Order Items.csv", "order_items"),
        ("OrderItems.csv", "order_items"),
        ("orderItems.csv", "orderItems"),
        ("Städte-2024.csv", "städte_2024"),
        ("year=2024.csv", "year_2024"),
    ],
)
def test_a_relation_is_named_after_its_file(file, name):
    assert [each.name for each in read_relations(saved(file, "a,b\nx,1\n"))] == [name]


def test_a_name_is_split_from_its_path(tmp_path):
    assert split_name("sale=a=b.csv") == ("sale", "a=b.csv")
    assert split_name("data/a=b.csv") == (None, "data/a=b.csv")
    Path("in").mkdir()
    saved("in/a=b.csv", "")
    assert split_name("a=b.csv", tmp_path / "in") == (None, "a=b.csv")


def test_files_share_a_name_only_when_told_to():
    saved("t.csv", "a,b\nx,1\n")
    saved("t.json", [{"b": 2, "a": "y"}])
    assert facts(["s=t.csv", "s=t.json"]) == ["s(x,1)", "s(y,2)"]
    with pytest.raises(DataError, match=r"t\.json: would be called t, as t\.csv is.*NAME=FILE"):
        facts(["t.csv", "t.json"])
    with pytest.raises(DataError, match="whose columns are a, b"):
        facts(["s=t.csv", {"s": [{"a": 1, "c": 2}]}])


def test_bad_input_is_located():
    endless = []
    endless.append(endless)
    for given, error, words in [
        (saved("member.csv", "a,b\nx,1\n"), DataError, "member/2, which is built .*NAME=FILE"),
        (saved("t.jsonl", '{"a": 1}\n{"a": ["\\ud800"]}'), DataError, "t.jsonl:2: row 2, column a"),
        ("absent.csv", DataError, "absent.csv: cannot be read"),
        ({"t": []}, DataError, "t: has no columns"),
        ({"t": [{"a": object()}]}, DataError, "t: a: .* cannot be part of a fact"),
        ({"t": [{"a": endless}]}, LimitError, "100 levels"),
        ({"t": [{"a": 10**2000}]}, LimitError, "2,000 digits"),
        ({":-": [{"a": 1}]}, OptionError, "cannot be a predicate's name"),
        (pd.DataFrame({"a": [1]}), OptionError, "tables by name"),
    ]:
        with pytest.raises(error, match=words):
            facts(given)


def test_limits(budget):
    budget(sizes={"cells of records": 3, "bytes in a file of records": 20})
    for given, words in [
        (saved("t.csv", "a,b\nx,1\ny,2\n"), "3 cells"),
        (database("CREATE TABLE t(a, b); INSERT INTO t VALUES (1, 2), (3, 4)"), "3 cells"),
        (saved("u.csv", "a\n" + "x" * 20), "20 bytes"),
    ]:
        with pytest.raises(LimitError, match=words):
            facts(given)
