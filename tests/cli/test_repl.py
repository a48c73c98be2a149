import io
import os
import pty
import select
import subprocess
import sys

import pytest

import kbengine
from kbengine.cli.top_level import History, split_goals, vocabulary


class Typist(io.StringIO):
    """Standard input that takes each piece of text only when it is needed."""

    def __init__(self, pieces):
        super().__init__()
        self._pieces = pieces

    def __iter__(self):
        return (line for piece in self._pieces for line in piece.splitlines(keepends=True))


@pytest.fixture
def repl(cli, monkeypatch):
    def run(typed, *words):
        monkeypatch.setattr(sys, "stdin", Typist([typed] if isinstance(typed, str) else typed))
        return cli("repl", *words)

    return run


@pytest.mark.parametrize(
    ("text", "goals", "rest"),
    [
        ("a. b.\n", ["a.", "b."], ""),
        ("a,\n", [], "a,\n"),
        ("X = 'a. b', Y = 1.5, Z =.. [f]", [], "X = 'a. b', Y = 1.5, Z =.. [f]"),
        ("a. % no more.\n", ["a."], ""),
        ("a % not yet.\n", [], "a % not yet.\n"),
        ("X = 'unclosed.\n", ["X = 'unclosed."], ""),
    ],
)
def test_goals_end_at_a_full_stop(text, goals, rest):
    assert split_goals(text) == (goals, rest)


def test_piped_goals_show_every_answer(repl):
    run = repl("member(X,\n  [1, 2]).\n;\nfail. repeat.\nwrite(hi).\nhalt.\ntrue.\n")
    assert (run.status, run.err) == (0, "")
    assert run.out == "X = 1 ;\nX = 2.\nfalse.\ntrue.\nhi\ntrue.\n"


def test_endless_answers_stop_at_the_limit(repl):
    run = repl("between(1, inf, X).", "--limit", 2)
    assert run.out == "X = 1 ;\nX = 2.\n"
    assert "Stopped at 2 solutions" in run.err


def test_an_error_is_one_message_and_the_loop_goes_on(repl):
    run = repl("X is 1 / 0.\n[absent].\n[f(x)].\nX = 1")
    assert (run.status, run.out, len(run.err.splitlines())) == (0, "X = 1.\n", 3)


def test_a_file_is_loaded_and_made_again(repl, write):
    def typed():
        write("rules/family.pl", "parent(ann, bob).")
        yield "[rules/family]. ask(family, parent(ann, X)).\n"
        write("rules/family.pl", "parent(ann, cy).")
        yield "make. ask(family, parent(ann, X)).\n"

    assert repl(typed()).out == "% Loaded family.\ntrue.\nX = bob.\ntrue.\nX = cy.\n"


def test_make_reads_the_program_again_and_keeps_rules_from_text(repl, write):
    def typed():
        yield 'load_kb(peer, "p(X, a) :- X > 1.").\n'
        write("policy.pl", "wanted(new).")
        yield "make. wanted(X), kb(KB).\n"

    run = repl(typed(), "--program", write("policy.pl", "wanted(old)."))
    assert (run.out, run.err) == ("true.\ntrue.\nX = new, KB = peer.\n", "")


def test_help_lists_the_predicates(repl):
    assert "similarity/4" in repl("help.").out


def test_predicates_knowledge_bases_and_features_are_completed(wbc):
    with kbengine.Engine() as engine:
        engine.load(wbc / "duch.pl")
        engine.loads("parent(ann, bob).", name="My family")
        assert {"why_not", "duch", "'My family'", "bn", "halt"} <= set(vocabulary(engine))


def test_an_unwritable_history_is_no_error(write, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / write("a_file", "")))
    History().store_string("true.")
    assert list(History().load_history_strings()) == []


def test_in_a_terminal(tmp_path):
    ours, theirs = pty.openpty()
    child = subprocess.Popen(
        [sys.executable, "-m", "kbengine", "repl"],
        stdin=theirs,
        stdout=theirs,
        stderr=theirs,
        env=os.environ | {"XDG_STATE_HOME": str(tmp_path), "PROMPT_TOOLKIT_NO_CPR": "1"},
    )

    def exchange(keys, expected):
        os.write(ours, keys)
        screen = b""
        while expected not in screen:
            assert select.select([ours], [], [], 20)[0], screen
            screen += os.read(ours, 4096)

    try:
        exchange(b"", b"?-")
        exchange(b"member(X,\r[1, 2, 3]).\r", b"X = 1")
        exchange(b";", b"X = 2")
        exchange(b"\r", b"?-")
        os.write(ours, b"\x04")
        assert child.wait(20) == 0
    finally:
        child.kill()
        os.close(ours)
        os.close(theirs)
    assert "member(X," in (tmp_path / "kbengine/history").read_text()
