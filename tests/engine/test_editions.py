"""What was added and retracted, when the file is loaded again."""

import pytest

from kbengine import Engine


def test_an_added_predicate_stays_defined_without_clauses(engine, write):
    engine.load(write("kb.pl", "ok(X) :- \\+ flagged(X)."))
    engine.add("kb", "flagged(ann).")
    engine.retract("kb", "flagged(ann)")
    write("kb.pl", "ok(X) :- atom(X), \\+ flagged(X).")
    engine.reload("kb")
    assert engine.query("ok(ann)")


@pytest.mark.parametrize("way", ["round", "link", "moved"])
def test_changes_outlast_another_path_to_the_file(tmp_path, write, way):
    path, other = write("kb.pl", "n(1). n(2)."), tmp_path / "other"
    other.mkdir()
    with Engine(store=tmp_path / "s.db") as engine:
        engine.load(path)
        engine.query("retract(n(1)), assertz(n(3))")
    if way == "moved":
        (tmp_path / "kb.pl").rename(other / "kb.pl")
    else:
        write("kb.pl", "n(1). n(2). edited.")
        (other / "kb.pl").symlink_to(tmp_path / "kb.pl")
    with Engine(store=tmp_path / "s.db") as engine:
        engine.load(other / ("../kb.pl" if way == "round" else "kb.pl"))
        assert [each["X"] for each in engine.query("n(X)")] == [2, 3]


def test_what_a_locked_file_comes_to_fix_is_as_the_file_has_it(engine, write):
    engine.load(write("kb.pl", ":- dynamic banned/1.\nbanned(ann)."), locked=True)
    engine.query("set_flag(most, 9), set_flag(visits, 4), retract(banned(ann))")
    write("kb.pl", ":- set_flag(most, 2).\nbanned(ann).")
    with pytest.warns(UserWarning, match=r"now locks .* banned\(ann\).* the setting most"):
        engine.reload("kb")
    assert engine.query("get_flag(most, 2), get_flag(visits, 4), banned(ann)")
