import io
import os
import pty
import re
import select
import subprocess
import sys
import time

import pytest

import kbengine
from kbengine.cli.consoles import History, split_goals, vocabulary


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


def test_an_interview_asks_only_what_still_matters(repl, write):
    rules = write("loan.txt", "no if Age < 18\nno if Debt > 5 and Pay < 2\nyes otherwise")
    asked = repl("interview(loan, [age=30]).\nlots\n0\nX = 1.\n", "--kb", rules)
    assert re.findall(r"^(\w+)\? ", asked.out, re.M) == ["Debt", "Debt"]
    assert "'lots' is not a number" in asked.err
    assert ("The outcome is yes" in asked.out, asked.out.endswith("X = 1.\n")) == (True, True)
    passed = repl("interview(loan).\n\n\n\n", "--kb", rules)
    assert "Still possible: no, yes." in passed.out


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


def test_typed_clauses_replace_those_of_their_predicates(repl, write):
    write("facts.pl", "n(1). n(2).")
    write("rules.pl", "big(X) :- n(X), X > 1.")
    typed = "[facts, rules].\nbig(X).\n[user].\nn(5).\nn(0).\nend_of_file.\nbig(X).\nlisting(n/1).\nask(facts, n(X)).\n"
    printed = repl(typed).out.split("true.\n")
    assert printed[1:] == [
        "X = 2.\n",
        "X = 5.\n:- dynamic n/1.\n\nn(5).\nn(0).\n\n",
        "X = 1 ;\nX = 2.\n",
    ]


def test_what_is_typed_first_is_seen_by_what_comes_later(repl, write):
    write("rules.pl", "big(X) :- n(X).")
    typed = "assertz(n(1)). use_module(library(clpfd)).\n[user].\nnext([A|_], B) :- B #= A + 1.\nend_of_file.\n"
    run = repl(typed + "[rules].\nbig(X), next([X], Y).\nlisting(next).")
    assert (run.err, "X = 1, Y = 2.\n" in run.out, "next([A|_], B) :-\n" in run.out) == (
        "",
        True,
        True,
    )


def test_of_two_files_with_one_predicate_the_later_answers(repl, write):
    run = repl("n(X).", "--kb", write("old.pl", "n(1)."), "--kb", write("new.pl", "n(2)."))
    assert (run.out, "Use ask(old, Goal)" in run.err) == ("X = 2.\n", True)


def test_the_ports_are_those_that_swipl_shows(repl, write):
    path = write("kb.pl", "p(X) :- q(X), \\+ r(X), !.\np(z).\nq(a). q(b). q(c).\nr(a).")
    words = ["swipl", "-g", "leash(-all), trace, p(_), notrace", "-t", "halt", path]
    creeps = "c\n" * 9  # SWI-Prolog 10.1 stops at one port all the same
    plain = subprocess.run(words, input=creeps, capture_output=True, text=True, check=True).stderr
    traced = repl("trace.\np(X).\nnotrace.\np(X).", "--kb", path).out

    def ports(text):
        return re.findall(r"(Call|Exit|Redo|Fail): \(\d+\) ([pqr]\([a-z_])", text)

    assert ports(traced) == [port for port in ports(plain) if port != ("Redo", "p(b")]
    assert traced.endswith("   Exit: (1) p(b)\nX = b.\ntrue.\nX = b.\n")


@pytest.mark.parametrize(
    ("goal", "answer"),
    [
        ("findall(X, q(X, _), L)", "L = [b, a]"),
        ("setof(X, Y^q(X, Y), L)", "L = [a, b]"),
        ("bagof(X, q(X, Y), L), Y = 2", "Y = 2, L = [a]"),
        ("aggregate_all(count, q(_, _), N)", "N = 2"),
        ("catch((q(a, Y), throw(Y)), N, true)", "N = 2"),
    ],
)
def test_a_trace_follows_the_goal_that_a_built_in_runs(repl, write, goal, answer):
    out = repl(f"trace, {goal}.", "--kb", write("kb.pl", "q(b, 1). q(a, 2).")).out
    assert ("Exit: (2) q(a, 2)" in out, answer in out) == (True, True), out


def test_a_trace_is_bounded_and_sandboxed(repl):
    run = repl("trace, between(1, 9000, X), X > 8999.\ntrace, G = shell(ls), G.")
    assert ("stops after 1,000 ports" in run.out, "X = 9000." in run.out) == (True, True)
    assert "forbids shell/1" in run.err


def test_time_reports_each_answer(repl):
    assert re.fullmatch(
        r"(% \d+ inferences, [\d.]+ CPU\n){2}X = 1 ;\nX = 2.\n",
        repl("time(member(X, [1, 2])).").out,
    )


def test_only_a_top_level_reads(repl, cli):
    typed = "read(X), read_line_to_string(user_input, Y).\nf(a,\n b).\nany text\nread(X).\n"
    assert repl(typed).out == 'X = f(a, b), Y = "any text".\nX = end_of_file.\n'
    assert "forbids read/1" in cli("query", "read(X)").err


@pytest.mark.parametrize(
    "goal", ["X = 1", "p([a])", "assertz(q), retractall(q)", "G = p([]), G", "format('~w', a)", "time(p([]))", "ask(kb, p([]))", "ports(p([a]))", "nb_setval(a, 1)"]
)  # fmt: skip
@pytest.mark.parametrize("flag", ["", ":- set_prolog_flag(occurs_check, true).\n"])
@pytest.mark.sampled(3)
def test_a_deterministic_goal_is_known_to_be_done(goal, flag):
    with kbengine.Engine() as engine:
        engine.loads(flag + "p([]). p([_|T]) :- p(T).", name="kb")
        assert next(engine.solutions(goal)).is_last


@pytest.mark.parametrize(
    ("topic", "said"),
    [
        ("kbengine", "similarity/4,5"),
        ("why/1", "why(?Goal)"),
        ("append/3", "append(?List1, ?List2"),
        ("atom_length", "atom_length/2 is built in"),
        ("pet", "pet/1 is defined at pets.pl:2"),
        ("pest", "no help on pest"),
    ],
)
def test_help_on_a_topic(repl, write, topic, said):
    assert said in repl(f"help({topic}).", "--kb", write("pets.pl", "\npet(cat).")).out


def test_help_is_short_and_gives_way_to_the_programs_own(repl, write):
    printed = repl("help.").out
    assert ("listing(Name)" in printed, "similarity" in printed) == (True, False)
    game = write("game.pl", "help :- writeln(walk).\nhelp(X) :- writeln(X).")
    assert repl("help. help(run).", "--kb", game).out == "walk\ntrue.\nrun\ntrue.\n"


def test_a_flag_that_is_typed_holds_for_later_goals(repl):
    typed = 'set_prolog_flag(double_quotes, chars). X = "ab". read(X).\n"c".\n'
    assert repl(typed).out == "true.\nX = [a, b].\nX = [c].\n"


def test_predicates_knowledge_bases_and_features_are_completed(wbc):
    with kbengine.Engine() as engine:
        engine.load(wbc / "duch.pl")
        engine.loads("parent(ann, bob).", name="My family")
        assert {"why_not", "duch", "'My family'", "bn", "halt"} <= set(vocabulary(engine))


def test_an_unwritable_history_is_no_error(write, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / write("a_file", "")))
    History().store_string("true.")
    assert list(History().load_history_strings()) == []


@pytest.fixture
def exchange(tmp_path):
    """Presses keys in a terminal, and gives what the screen gains until it has the expected."""
    ours, theirs = pty.openpty()
    child = subprocess.Popen(
        [sys.executable, "-m", "kbengine", "repl", "--time-limit", "2"],
        stdin=theirs,
        stdout=theirs,
        stderr=theirs,
        cwd=tmp_path,
        env=os.environ | {"XDG_STATE_HOME": str(tmp_path), "PROMPT_TOOLKIT_NO_CPR": "1"},
    )

    def exchange(keys, expected):
        os.write(ours, keys)
        screen = b""
        while expected not in screen:
            assert select.select([ours], [], [], 20)[0], screen
            screen += os.read(ours, 4096)
        return screen

    try:
        exchange(b"", b"?-")
        yield exchange
        exchange(b"halt.\r", b"halt")
        assert child.wait(20) == 0
    finally:
        child.kill()
        os.close(ours)
        os.close(theirs)


def test_in_a_terminal(exchange, tmp_path):
    exchange(b"member(X,\r[1, 2, 3]).\r", b"X = 1")
    exchange(b";", b"X = 2")
    exchange(b"\r", b"?-")
    exchange(b"write('Age? '), read(A), B is A + 1.\r", b"\x1b[?2004lAge? ")
    exchange(b"41.\r", b"A = 41, B = 42.")
    exchange(b"[user].\r", b"|: ")
    exchange(b"n(7).\r\x04", b"true.")
    exchange(b"n(N).\r", b"N = 7.")
    assert "member(X," in (tmp_path / "kbengine/history").read_text()


def test_a_trace_stops_at_each_port(exchange, write):
    def step(keys):
        return re.findall(r"\w+: \(\d\) .*(?= \? )", exchange(keys, b" ? ").decode())

    path = write("kb.pl", "p :- q, s(1), write(hi), s(2).\nq :- r.\nr.\ns(_).")
    exchange(f"['{path}']. trace.\r".encode(), b"true.")
    assert step(b"p.\r") == ["Call: (1) p"]
    time.sleep(2.1)  # past the time limit
    assert b"creep: go to" in exchange(b"h", b" ? ")
    assert [step(key) for key in (b"\r", b"s", b" ")] == [
        ["Call: (2) q"],
        ["Exit: (2) q"],
        ["Call: (2) s(1)"],
    ]
    exchange(b"a", b"Aborted.")
    exchange(b"notrace. spy(s/1).\r", b"true.")
    assert [step(b"p.\r"), step(b"l")] == [["Call: (2) s(1)"], ["Exit: (2) s(1)"]]
    exchange(b"l", b"hi\r\n   Call: (2) s(2) ? ")
    assert b"Exit" not in exchange(b"n", b"true.")


def test_piped_input_is_traced_from_a_spy_point(repl, write):
    path = write("kb.pl", "p :- q, r.\nq.\nr.")
    run = repl("spy(r).\np.\nnospy(r).\np.\nspy(1).", "--kb", path)
    assert run.out == "true.\n   Call: (2) r\n   Exit: (2) r\n   Exit: (1) p\n" + "true.\n" * 3
    assert "1 is not a predicate" in run.err
