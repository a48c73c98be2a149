"""A date in any usual spelling gives the clean result, or an error that names the cause."""

import pytest

from kbengine import DataError, Engine, KBEngineError, RulesError, loads, score
from kbengine.program import dates

LATE = "f(Day, late) :- Day @> '2024-03-01'.\nf(_, ok)."


@pytest.mark.parametrize(
    ("text", "time"),
    [
        *((text, "") for text in ["15/04/2024", "4/15/2024", "15.04.2024", "15-4-2024", "2024/04/15", "2024.4.15", "15-Apr-2024", "15APR2024", "2024-Apr-15"]),
        *((text, "") for text in ("15. 4. 2024", "April 15, 2024", "Apr. 15th 2024", "15th of April, 2024", "Monday, 15 April 2024", "15/04/2024 00:00")),
        ("15/04/2024 9:05", " 09:05:00"),
        ("4/15/2024 12:05:01 AM", " 00:05:01"),
        ("April 15, 2024 at 3:05 pm", " 15:05:00"),
        ("Mon, 15 Apr 2024 10:00:00 GMT", " 10:00:00+00:00"),
    ],
)  # fmt: skip
def test_spellings(text, time):
    rules = loads(f"f(Day, hit) :- Day == '2024-04-15{time}'.")
    assert rules.predict({"day": [text]}).tolist() == ["hit"]
    assert rules.explain({"day": text}).outcome == "hit"
    assert (
        loads(f"f(Day, hit) :- Day == '{text}'.").explain({"day": f"2024-04-15{time}"}).outcome
        == "hit"
    )


@pytest.mark.parametrize(
    "text", ["1.2.3", "10.0.0.1", "12-34-5678", "3/4", "May", "May 2024", "15/04-2024"]
)
def test_other_texts_are_no_dates(text):
    assert not dates.is_date(text)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["01/01/2024", "02/04/2024"], "'02/04/2024' is 2024-04-02 if the day comes first, and 2024-02-04 if the month does.*`dates="),
        (["15/04/2024", "04/16/2024"], "'04/16/2024' cannot be read day-first"),
        (["15/04/2024", "31/02/2024"], "'31/02/2024' is not a valid date"),
        (["15/04/2024", "15-Apr-24"], "'15-Apr-24' has no four-digit year"),
        (["15/04/2024", "15 avril 2024"], "'15 avril 2024' is not read as a date"),
        (["15/04/2024", "45397"], "45397 is not read as a date"),
    ],
)  # fmt: skip
def test_an_unclear_cell_is_named(write, cells, message):
    with pytest.raises(DataError, match=f"d.csv:3: row 2, column day: {message}"):
        loads(LATE).predict(write("d.csv", "day,n\n" + "".join(f"{c},1\n" for c in cells)))


@pytest.mark.parametrize(("order", "outcome"), [("day-first", "late"), ("month-first", "ok")])
def test_the_option_settles_it(cli, write, order, outcome):
    done = cli(
        "predict",
        write("r.pl", LATE),
        "--data",
        write("d.csv", "day\n02/04/2024\n"),
        "--dates",
        order,
    )
    assert done.out.splitlines()[1].split(",")[1] == outcome


def test_an_instance_alone_is_ambiguous_but_a_row_is_not(cli, write):
    with pytest.raises(DataError, match="if the day comes first"):
        loads(LATE).explain({"day": "02/04/2024"})
    path = write("d.csv", "day\n02/04/2024\n15/04/2024\n")
    assert (
        cli("explain", write("r.pl", LATE), "--data", path, "--row", 1, "--json").json["outcome"]
        == "late"
    )
    with Engine() as engine:
        engine.loads(LATE, name="r")
        engine.attach(path)
        assert engine.query("instance(1, _I, _), predict(r, _I, X)").solutions[0]["X"] == "late"


def test_what_no_rule_takes_for_a_date_is_left_alone():
    rows = {"born": ["02/04/2024"] * 2, "sort code": ["10-11-12", "20-11-12"]}
    rules = loads(
        "f(Born, SortCode, a) :- SortCode == '10-11-12'.\nf(_, _, b).\nprinted('02/04/2024').",
        predicate="f/3",
    )
    assert rules.predict(rows).tolist() == ["a", "b"]


@pytest.mark.parametrize(
    "rules",
    [
        "f(Day, a) :- Day == '02/04/2024'.\nf(_, b).",
        "f('02/04/2024', a).\nf(Day, b).",
        "f(Day, a) :- shut(Day).\nf(_, b).\nshut(D) :- D = '02/04/2024'.",
        "f(P, a) :- day(P, D), D == '02/04/2024'.\nf(_, b).",
    ],
)
def test_a_text_feature_keeps_its_spelling(rules):
    declared = loads(f"{rules}\nfeature(day, text).")
    assert declared.predict({"day": ["02/04/2024", "2/4/2024"]}).tolist() == ["a", "b"]


def test_the_dates_of_the_rules_settle_each_other():
    rules = loads(
        "f(Day, Code, q2) :- start(S), Day @>= S, Day @=< '30/06/2024', Code \\== x.\nf(_, _, no).\nstart('01/04/2024').\nfeature(code, text)."
    )
    assert rules.predict({"day": ["2024-02-01", "May 1, 2024"], "code": ["x", "y"]}).tolist() == [
        "no",
        "q2",
    ]
    assert rules.explain({"day": "2024-02-01", "code": "y"}).outcome == "no"


@pytest.mark.parametrize(
    ("date", "message"),
    [
        ("'01/03/2024'", "is 2024-03-01 if the day comes first"),
        ("'15/03/24'", "has no four-digit year"),
        ("2024-03-01", "unless it is quoted"),
        ("15/03/2024", "unless it is quoted"),
    ],
)
def test_an_unclear_date_in_a_rule_is_named(date, message):
    with pytest.raises(RulesError, match=f":2: .*{message}"):
        loads(f"f(Day, a) :- Day == x.\nf(Day, late) :- Day @> {date}.").predict(
            {"day": ["2024-04-15"]}
        )


def test_domains_labels_and_regions_are_spelt_alike():
    rules = loads(
        "f(Day, '30/04/2024') :- Day == '15/04/2024'.\nf(_, none).\nfeature(day, one_of(['15/04/2024', '01/05/2024']))."
    )
    rows = {"day": ["15/04/2024", "01/05/2024"], "due": ["30 April 2024", "none"]}
    assert score(rules, rows, target="due").accuracy == 1
    assert {"day": "15.04.2024"} in rules.explain({"day": "15/04/2024"}).region


@pytest.mark.parametrize("date", ["15/03/2024", "2024-03-15", "15.03.2024", "'2024-03-15'"])
def test_plain_text_cannot_order_dates(date):
    with pytest.raises(KBEngineError, match="only Prolog rules can order dates"):
        loads(f"late if Day > {date}").predict({"day": ["2024-04-15"]})
