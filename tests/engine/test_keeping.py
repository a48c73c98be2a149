"""Nothing that was acknowledged is lost or undone."""

import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest

import kbengine
from kbengine import Engine, KBEngineError, KBEngineWarning

STORED = Path(__file__).parents[1] / "stored"


def x(engine, goal, **more):
    return [each["X"] for each in engine.query(goal, **more)]


def nested(depth):
    return f"numlist(1, {depth}, _L), foldl([_N, _X, c(_N, _X)]>>true, _L, nil, _T)"


def refusal_of_a_surrogate():
    """SWI-Prolog 10.1 makes none."""
    words = ["swipl", "-f", "none", "-g", "atom_codes(_, [0xD83D])", "-t", "halt"]
    makes_one = subprocess.run(words, capture_output=True, check=False).returncode == 0
    return "unpaired Unicode surrogate" if makes_one else "Expected character code"


SURROGATE = refusal_of_a_surrogate()


@pytest.mark.parametrize(
    ("goal", "message"),
    [
        ("atom_codes(_T, [0xD83D])", SURROGATE),
        ("string_codes(_S, [0xDC00]), _T = f([_S])", SURROGATE),
        (nested(30_000), "levels of nesting"),
        ("dict_pairs(_T, tag, [a-1])", "a dict"),
        ("assertz(u(1), _T)", "the handle"),
    ],
)
def test_what_cannot_be_kept_is_refused(tmp_path, goal, message):
    with Engine(store=tmp_path / "s.db") as engine:
        engine.loads("t(1).", name="kb")
        with pytest.raises(KBEngineError, match=message):
            engine.query(f"{goal}, assertz(t(_T))")
        with pytest.raises(KBEngineError, match="unpaired Unicode surrogate"):
            engine.add("kb", "t(T).", {"T": "\ud83d"})
        assert x(engine, "t(X)") == [1]
        engine.close()
        assert x(engine, "t(X)") == [1]


def test_a_term_at_the_limit_comes_back(tmp_path):
    with Engine(store=tmp_path / "s.db") as engine:
        engine.loads("", name="kb")
        engine.query(f"{nested(19_990)}, assertz(t(_T))")
    with Engine(store=tmp_path / "s.db") as engine:
        assert x(engine, "t(c(X, _))") == [19_990]


def test_a_retraction_outlasts_any_edit(write, tmp_path):
    path, store = write("k.pl", "may(U) :- staff(U).\nstaff(u1). staff(u2)."), tmp_path / "s.db"

    def after(text):
        write(path, text)
        with Engine(store=store) as engine:
            engine.load(path)
            return x(engine, "staff(X)"), x(engine, "staff(X)", name="case"), x(engine, "may(X)")

    with Engine(store=store) as engine:
        engine.load(path)
        engine.query("retract((may(_) :- staff(_))), retract(staff(u2))")
        engine.query("layer(case, [k]), retract(case, staff(u1))")
        engine.query("layer(user, [k])")
    assert after("may(Who) :- staff(Who).\nstaff(u1). staff(u2).") == (["u1"], [], [])
    assert after(":- dynamic may/1, staff/1.") == ([], [], [])
    with pytest.warns(KBEngineWarning, match="is in the file again, and stays retracted"):
        assert after("may(V) :- staff(V).\nstaff(u2). staff(u1). staff(u3).") == (
            ["u1", "u3"],
            ["u3"],
            [],
        )


@pytest.mark.parametrize(
    ("change", "edited", "message"),
    [
        ("retract(n(0)), assertz(n(5))", "n(1).", r"n\(0\)\. was retracted.*now has n\(1\)"),
        ("assertz(n(5))", "n(0). n(5).", r"now in the file too: n\(5\)"),
        ("assertz(m(5))", "n(0). m(1).", "now defines m/1"),
    ],
)
def test_a_collision_is_said(engine, write, change, edited, message):
    engine.load(path := write("k.pl", "n(0)."))
    engine.query(change)
    write(path, edited)
    with pytest.warns(KBEngineWarning, match=message):
        engine.reload("k")
    assert 5 in x(engine, "n(X) ; catch(m(X), _, fail)")
    engine.reload("k", keep_changes=False)
    assert len(x(engine, "n(X) ; catch(m(X), _, fail)")) == edited.count(".")


def test_records_are_facts_like_any_other(write, tmp_path):
    orders = write("order.csv", "id,sum\nZ7G,250.5\nA1B,3\nQ2,\n")
    with Engine(store=tmp_path / "s.db") as engine:
        engine.loads("big(Id) :- order(Id, Sum), Sum \\== null, Sum > 100.", name="k", facts=orders)
        engine.load_facts({"tag": pd.DataFrame({"id": ["O'Co). halt"], "tags": [[1, "a"]]})})
        assert engine.why("big('Z7G')")
        assert engine.retract("k", "order('A1B', _)") == 1
        engine.add("k", "order(new, 101).")
    write(orders, "id,sum\nA1B,3\nQ2,200\n")
    with Engine(store=tmp_path / "s.db") as engine:
        assert x(engine, "order(X, _)") == ["Z7G", "Q2", "new"]
        assert x(engine, "tag(Id, Tags), X = [Id|Tags]") == [("O'Co). halt", 1, "a")]
        engine.load_facts(orders)
        assert x(engine, "order(X, _)") == x(engine, "big(X)") == ["Q2", "new"]


def test_records_on_the_command_line_and_in_the_verbs(cli, write):
    rules, orders = write("k.pl", "big(I) :- order(I, S), S > 9."), write("o.csv", "id,sum\na,10\n")
    facts = "--facts", f"order={orders}"
    assert cli("query", "big(I)", "--kb", rules, *facts, "--assuming", "order(b, 11)").out == (
        "I = a\nI = b\n"
    )
    assert cli("query", "o(I, _)", "--facts", orders).out == "I = a\n"
    assert not kbengine.why(rules, "big(a)", facts={"order": orders}, assuming=["\\+ order(a, _)"])
    other = write("other.pl", "big(I) :- order(I, S), S > 10.")
    assert "I = a" in cli("diff", rules, other, "--goal", "big(I)", *facts).out


def test_format_1_takes_changes_and_becomes_format_2(tmp_path):
    def format_of(path):
        with closing(sqlite3.connect(path)) as connection:
            return connection.execute("PRAGMA user_version").fetchone()[0]

    copy = shutil.copy(STORED / "store-1.db", tmp_path)
    with Engine(store=copy) as engine:
        before = x(engine, "denied(X)", name="case")
        assert format_of(copy) == 1
        engine.load_facts({"flagged": {"who": ["cy"]}}, name="case")
    with Engine(store=copy) as engine:
        assert x(engine, "denied(X)", name="case") == [*before, "cy"]
    assert format_of(copy) == 2


def test_format_2_opens(tmp_path):
    with Engine(store=shutil.copy(STORED / "store-2.db", tmp_path)) as engine:
        assert x(engine, "order(X, _, _)") == ["a", "c", "d"]
        assert x(engine, "order(c, Sum, Tags), X = [Sum|Tags]") == [(2**70, "é", 1.5)]
        assert x(engine, "ask(peer, p(X))") == [1]
        with pytest.raises(KBEngineError, match="locked"):
            engine.add("policy", "big(z).")


def test_an_added_text_has_no_script_line():
    with Engine() as engine:
        engine.loads("p(1).", name="kb")
        engine.add("kb", "#(a).")
        assert x(engine, "#(X)") == ["a"]
        with pytest.raises(KBEngineError):
            engine.add("kb", "# p(2).")
