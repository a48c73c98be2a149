import pytest
import xlsxwriter

import kbengine
from kbengine import KBEngineWarning, RulesError, diff, dumps, loads

CLEAN = 'age,zone,fare\n<=8,-,free\n18-65,"north, south",full\n>8.5,-,half\n'
MEANT = "free if age <= 8\nfull if 18 <= age <= 65 and zone in {north, south}\nhalf if age > 8.5"
ROWS = {
    "age": [8, 18, 65, 65.5, 30, 8.2, None],
    "zone": ["east", "north", "south", "south", None, "north", "north"],
}
FARES = ["free", "full", "full", "half", "half", None, None]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "Fares;;\n\nAGE ; Zone ; Fare\n ≤ 8 ; Any ; free\n;;\n18 – 65;north, south;full\n>8,5;*;half\n",
        "sep=|\nRule|age|zone|fare|Notes\nR1|up to 8||free|if a child\nR2|[18..65]|north or south|full|\nR3|over 8.5||half|\n",
        "\tConditions\t\tActions\n#\tage\tzone\tfare\n1\t=<8\t–\tfree\n2\t>=18 and <=65\t{north, south}\tfull\n3\t(8.5, inf)\t-\thalf\nSource: the tariff\n",
        "# Fares\n\nWhat to charge if asked.\n\n| **age** | zone | fare |\n|:--|--:|---|\n| `<=8` | \\- | free |\n| 18 to 65 | north, south | full |\n| &gt;8.5 | - | half |\n\nChildren go free.\n",
        "output: fare,if: age,if: zone\nfree,<=8,-\nfull,18..65,north; south\nhalf,>8.5,-\n",
    ],
)
def test_each_spelling_is_the_same_theory(text):
    rules = loads(text)
    assert rules.predict(ROWS).tolist() == FARES
    assert diff(rules, loads(MEANT)).equivalent
    assert [rule.table_row for rule in rules.rules] == [1, 2, 3]


def test_a_workbook_with_merged_cells_and_notes(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        book.add_worksheet("About").write("A1", "Our tariff")
        sheet = book.add_worksheet("Rules")
        sheet.write("B1", "Rates")
        sheet.write_row("B3", ["zone", "member", "rate"])
        sheet.merge_range("B4:B5", "north")
        sheet.write_row("C4", [True, 0.123456789012])
        sheet.write_row("C5", [False, 2])
    rules = kbengine.load(tmp_path / "t.xlsx")
    found = rules.predict({"zone": ["north", "north", "south"], "member": ["yes", "0", "no"]})
    assert found[:2].tolist() == [0.123456789012, 2]
    assert rules.fires({"zone": ["south"], "member": ["no"]}) == [0]
    assert [rule.line for rule in rules.rules] == [4, 5]


def in_markdown(*cells):
    return "| x | y |\n|---|---|\n" + "".join(f"| {cell} | hit |\n" for cell in cells)


@pytest.mark.parametrize(
    ("cell", "inside", "outside"),
    [
        ("-5--1", [-5, -1], [0, None]),
        ("65+", [65], [64]),
        ("<1,000", [999], [1000]),
        ("1,2", [1, 2], [1.2]),
        ("<0, 3, [5, 6)", [-1, 3, 5], [0, 6]),
        ("not(1, 2)", [3], [1, None]),
        ("!= a", ["b"], ["a", None]),
        ("a, null", ["a", None], ["b"]),
        ('"<=50K", "a, b"', ["<=50K", "a, b"], ["a"]),
        ("07, 08", ["07"], ["7"]),
    ],
)
def test_cells(cell, inside, outside):
    found = loads(in_markdown(cell)).fires({"x": inside + outside}).tolist()
    assert found == [1] * len(inside) + [0] * len(outside)


def test_the_data_tell_a_category_from_a_range():
    rows = {"x": ["30-39", "40-49", "Not known"]}
    assert loads(in_markdown("30-39", "not known"), data=rows).fires(rows).tolist() == [1, 0, 2]


@pytest.mark.parametrize(
    ("text", "message", "line"),
    [
        (in_markdown(">=18, <65"), "every number", 3),
        (in_markdown("<5", "5 kg"), "is not a number", 4),
        (in_markdown(">= 5kg"), "not a test", 3),
        (in_markdown("5-Jan"), "is a date", 3),
        (in_markdown("65-18"), "no number", 3),
        (in_markdown("1,000"), "a number or a list", 3),
        (in_markdown("a") + "\n" + in_markdown("b"), "second table", 6),
        ("x;y\n<1,500;a\n>2;b\n", "decimal mark or a thousands", 2),
        ("x;y\n<8.5;2,5\n>9;1.200\n", "decimal mark or a thousands", 3),
        ("x\ty\n<8.5\t2,5\n>9\t1.200\n", "decimal mark or a thousands", 3),
        ("x,y\n<1,a\n>2,\n>3,c\n", "is empty", 3),
        ("x,y\n<1,a\np,q,b\n>3,c\n>4,d\n", "expected 2 cells", 3),
        ("y,x\na,<1\nb,>2\n", "Choose with `outcome`", 1),
        ("U,x,y\n1,<3,a\n2,>2,b\n", "UNIQUE forbids", 3),
        ("Hit policy: rule order\nx,y\n<3,a\n>2,b\n", "hit policy RULE", 2),
        ("x,y\n1.5,a\n2.5,b\n", "looks like data", 0),
    ],
)
def test_what_is_unclear_is_refused_with_its_line(text, message, line):
    with pytest.raises(RulesError, match=message) as refusal:
        loads(text)
    assert refusal.value.location.line == line


@pytest.mark.parametrize(
    ("cells", "message"), [(("North", "north"), "read as North"), (("-", ""), "empty cell")]
)
def test_a_doubt_is_a_warning(cells, message):
    with pytest.warns(KBEngineWarning, match=message):
        loads(in_markdown(*cells))


def test_the_outcome_and_the_hit_policy_can_be_named():
    text = "C+,age,smoker,points,fee\n1,>60,-,2,10\n2,-,yes,1,5\n"
    rows = {"age": [70, 70, 20], "smoker": [1, 0, 1]}
    assert loads(text, outcome="points").predict(rows).tolist() == [3, 2, 1]


@pytest.mark.parametrize(
    "text",
    [
        MEANT,
        "'=a, b' if not (age > 20 or zone is missing)\nabstain if age > 60\n'2 * 3' otherwise",
        "y = -1.5 + 2 * age if zone != north\n-7 otherwise",
        "let s = (2 if age > 20) + (1 if zone = north)\ns if at least 1 of (age > 60, zone = north)",
    ],
)
def test_the_csv_of_rules_reads_back(text):
    written = loads(text)
    read = loads(dumps(written, "csv", ROWS))
    assert list(map(str, read.predict(ROWS))) == list(map(str, written.predict(ROWS)))
    assert diff(read, written).equivalent


def test_the_spellings_of_yes_are_not_listed_in_each_test(cli, write):
    table = write("t.md", "| Member | Fee |\n|-|-|\n| yes | 0 |\n| - | 5 |\n")
    shown = cli("explain", table, "member=Y").out
    assert "is_yes(Member)" in shown
    assert "member == yes" in shown
    assert "YES" not in shown + cli("explain", table, "member=no").out
    written = loads(cli("simplify", table).out)
    assert written.predict({"member": ["Y", "no", 1]}).tolist() == [0, 5, 0]


@pytest.mark.parametrize(
    ("cells", "dead"),
    [
        (["null", "<5", ">=5"], ()),
        (["<5", ">=5", "missing"], ()),
        (["-", "null"], (2,)),
        (["<5", ">=5", "-"], (3,)),
    ],
)
def test_a_row_that_asks_for_a_missing_value_is_dead_only_if_it_never_fires(cells, dead):
    found = kbengine.check(loads(in_markdown(*cells)))
    assert (found.dead_rules, found.has_defects) == (dead, bool(dead))
