"""Directives that run as a file loads, held against SWI-Prolog."""

import subprocess
from pathlib import Path

import pytest

import kbengine
from kbengine.errors import LimitError, RulesError, collected_warnings
from kbengine.formats.writers import prolog
from kbengine.knowledge.parsing import parse
from kbengine.options import DEFAULTS, checked
from kbengine.program.consulting import consult
from kbengine.program.running import Loading
from kbengine.runtime.runtime import Runtime
from kbengine.syntax.writer import write_term

ALL = "findall(_X, catch(t(_X), error(_E, _), functor(_E, _X, _)), _L), format(atom(A), '~k', [_L])"

PROGRAMS = {
    "in order": ":- dynamic t/1. :- initialization(assertz(t(4))). t(1). :- assertz(t(2)). t(3). :- asserta(t(0)), asserta(t(-1)).",
    "only earlier clauses": "p(1). :- forall(p(X), assertz(t(X))). p(2). :- forall(p(X), assertz(t(X))). p(3).",
    "too early": ":- dynamic t/1. :- go. go :- assertz(t(1)). t(2).",
    "shared variables": ":- X = 1, assertz(t(X)), dynamic(q/1), Y is X + 1, assertz(t(Y)).",
    "a failure-driven loop": ":- member(X, [1, 2]), assertz(t(X)), dynamic(q/1), fail. :- assertz(t(3)).",
    "once": ":- member(X, [1, 2]), assertz(t(X)).",
    "an error": ":- assertz(t(1)), atom_length(_, _), assertz(t(2)). ?- assertz(t(3)), throw(error(x, _)).",
    "retracting": ":- dynamic t/1. t(1). t(2). :- retract(t(1)). t(1). :- assertz(t(5)). :- retract(t(5)). t(6). :- retract(t(6)).",
    "all retracted": ":- assertz(p(1)). :- retractall(p(_)). t(X) :- p(X) ; X = none.",
    "static": "t(1). :- assertz(p(1)), assertz(t(2)), assertz(p(2)). :- retract(t(1)). t(X) :- p(X). :- catch(retractall(t(_)), _, assertz(p(3))).",
    "static, later": ":- true. t(1). :- assertz(t(2)). :- retract(t(1)).",
    "redefined": ":- assertz(t(1)). t(2). :- forall(t(X), assertz(p(X))). t(p(X)) :- p(X).",
    "redefined at the end": ":- assertz(t(1)). t(2).",
    "declared by a goal": ":- forall(member(P, [t/1]), dynamic(P)). t(1). :- assertz(t(2)). t(3).",
    "a rule": ":- assertz((t(X) :- member(X, [1, 2]), !)). :- B = (X = 3), assertz((t(X) :- B)).",
    "flags": ":- flag(n, _, 5). :- flag(n, N, N + 1). t(X) :- flag(n, X, X).",
    "records": ":- recordz(k, 1), recorda(k, 0). :- recordz(k, 2). :- recorded(k, 1, R), erase(R). t(X) :- recorded(k, X).",
    "globals": ":- nb_setval(n, 1), nb_setval(m, f(a)), nb_setval(o, 1). :- nb_getval(n, N), M is N + 1, nb_setval(n, M), nb_delete(o). t(X) :- member(K, [n, m, o]), nb_current(K, X).",
    "printing": ":- initialization(main). main :- writeln(hello), format(user_error, 'x', []), assertz(t(1)).",
    "when": ":- initialization(assertz(t(4)), program). :- initialization(assertz(t(2)), after_load). :- initialization(assertz(t(1)), now). :- assertz(t(a)), initialization(assertz(t(3))). :- fail, initialization(assertz(t(no))).",
    "a condition": ":- assertz(on), flag(n, N, N + 1). :- if(on). t(1). :- endif. :- retract(on). :- if(on). t(2). :- endif. t(X) :- flag(n, X, X).",
    "operators": ":- forall(member(O, [likes]), op(700, xfx, O)). t(a likes b).",
    "a library": ":- catch(use_module(library(clpfd)), _, true). :- X #= 1 + 2, assertz(t(X)).",
    "a grammar": ":- true. g --> [a], g. g --> []. s(1) => true. :- phrase(g, [a]), s(1), assertz(t(1)).",
    "a table": ":- table p/1. :- true. p(X) :- p(X). p(1). :- forall(p(X), assertz(t(X))).",
    "a library's name": "go :- include(a, b, X), assertz(t(X)). :- true. include(a, b, mine). :- go.",
    "many clauses": ":- flag(n, _, 1). "
    + "p(1). " * 300
    + ":- aggregate_all(count, p(_), N), flag(n, M, M), assertz(t(N - M)). p(2).",
    "files": ":- dynamic t/1. :- initialization(assertz(t(last))). :- assertz(t(0)), consult(a), assertz(t(2)). :- include(b). :- assertz(t(3)). :- fail, consult(c).",
    "modules": ":- assertz(own(1)). :- if(own(1)). :- use_module(m). :- endif. t(X) :- own(X) ; m(X).",
}
OTHERS = {
    "a": ":- initialization(assertz(t(1))). :- assertz(t(a)).",
    "b": ":- initialization(assertz(t(b))).",
    "c": ":- assertz(t(c)).",
    "m": ":- module(m, [m/1]). :- initialization(assertz(own(2))). m(X) :- own(X).",
}


def in_swipl(file):
    goal = f"{ALL}, nl, write(A)"
    command = ["swipl", "-f", "none", "-q", "-g", goal, "-t", "halt", file]
    done = subprocess.run(command, input="", capture_output=True, text=True, timeout=60)
    return done.stdout.rpartition("\n")[2]


@pytest.fixture(scope="module")
def engine():
    with kbengine.Engine() as made:
        yield made


def read(text, **options):
    with collected_warnings() as said:
        return parse(text, "k.pl", None, checked(options)), said


def facts(program):
    return [write_term(clause.term) for clause in program.clauses if clause.body == "true"]


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_file_answers_as_in_swipl_and_so_does_its_text(name, write, engine):
    for other, text in {"main": PROGRAMS[name], **OTHERS}.items():
        write(f"{other}.pl", text)
    with collected_warnings():
        engine.load("main.pl")
        program = parse(PROGRAMS[name], "main.pl", None, DEFAULTS, path=Path("main.pl"))
    answers = engine.query(f"ask(main, ({ALL}))")
    assert answers.solutions[0]["A"] == in_swipl("main.pl") != "[]"
    assert answers.solutions[0]["A"] == in_swipl(write("flat.pl", prolog.write(program)))


@pytest.mark.parametrize(
    ("goal", "words", "is_doubt"),
    [
        ("read(_)", "stopped. It may not call read/1", True),
        ("halt", "stopped. It may not call halt/0", True),
        ("open(made, write, _)", "It may not call open/3", True),
        ("fail", "failed.", False),
        ("oops", "stopped at k.pl:3. Division by zero", True),
        ("absent", "absent/0 is not defined", True),
        ("retract((oops :- _))", "oops/0 is static. Declare it dynamic", True),
        ("repeat, fail", "time limit of 0.2 s", True),
    ],
)
def test_a_directive_stops_with_a_warning_and_loading_goes_on(goal, words, is_doubt, write):
    text = f"\n\noops :- X is 1 / 0, X > 0.\n:- assertz(p(1)), {goal}, assertz(p(2)).\n:- assertz(p(3))."
    program, [said] = read(text, time_limit=0.2, trust=True)
    assert said.startswith("k.pl:4: the directive assertz(p(1))")
    assert words in said
    assert facts(program) == ["p(1)", "p(3)"]
    assert [clause.line for clause in program.clauses] == [3, 4, 5]
    assert [line for _, line in program.skipped] == [4] * is_doubt
    assert not Path("made").exists()


def test_a_directive_that_has_to_be_killed_costs_only_its_own_changes():
    endless = "spin :- catch((repeat, fail), _, spin).\n"
    text = (
        f"{endless}:- assertz(p(1)), nb_setval(n, 3).\n:- spin.\n:- nb_getval(n, N), assertz(p(N))."
    )
    program, [said] = read(text, time_limit=0.1)
    assert said.startswith("k.pl:3: the directive spin stopped. Stopped at the time limit of 0.1 s")
    assert [fact for fact in facts(program) if fact[0] == "p"] == ["p(1)", "p(3)"]


def test_many_runaways_are_refused():
    with pytest.raises(LimitError, match=r"k.pl:3: .* 2 directives that run out of time or memory"):
        read(":- repeat, fail.\n" * 100, time_limit=0.05)


def test_many_warnings_are_cut_short():
    _, said = read(":- fail.\n" * 50)
    assert said[5:] == [
        "k.pl:6: 45 more warnings about directives are not shown. The first is here."
    ]


def test_each_directive_is_sent_once_and_only_directives_need_prolog():
    sent = []

    def run(program, steps):
        sent.append(len(program.clauses) + len(steps))
        return Runtime().run(program, steps)

    quiet = ":- dynamic p/1.\n:- initialization(main, main).\nmain :- assertz(p(0)).\n"
    assert not facts(consult(quiet, "k.pl", loading=Loading(run)))
    assert not sent
    text = "".join(f":- assertz(p({n})).\n" for n in range(300))
    assert len(consult(text, "k.pl", loading=Loading(run)).clauses) == 300
    assert sent == [301]


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("term_expansion(a, b).", "term_expansion/2"),
        ("user:goal_expansion(A, B) :- A = B.", "goal_expansion/2"),
        ("system:term_expansion(a, _, b, _).", "term_expansion/4"),
        (":- assertz((user:term_expansion(a, b) :- true)).", "term_expansion/2"),
        (":- use_module([library(lists), library(chr)]).\n:- chr_constraint n/1.", "chr"),
        (":- use_module(library(record)).\n:- record point(x).", "record"),
        (":- expects_dialect(sicstus).", "expects_dialect/1"),
        (":- arithmetic_function(twice/1).", "arithmetic_function/1"),
    ],
)
def test_what_rewrites_clauses_is_refused_by_name(text, name):
    with pytest.raises(RulesError, match=rf"^k.pl:2: .*{name}\)? is not supported"):
        read("a.\n" + text)


@pytest.mark.parametrize(
    ("setting", "getting"),
    [
        ("assertz(most(30))", "most(M)"),
        ("flag(most, _, 30)", "flag(most, M, M)"),
        ("recordz(most, 30)", "recorded(most, M)"),
        ("nb_setval(most, 30)", "nb_getval(most, M)"),
    ],
)
@pytest.mark.parametrize("trust", [False, True])
def test_a_theory_sees_what_was_set(setting, getting, trust):
    rules = kbengine.loads(f":- {setting}.\nf(X, hot) :- {getting}, X > M.", trust=trust)
    assert list(rules.predict({"x": [31, 30]})) == ["hot", None]


@pytest.mark.parametrize(
    ("main", "is_proved"),
    [("f(40, K), writeln(K)", True), ("read(X), f(X, _)", True), ("consult(more)", False)],
)
def test_only_an_unfinished_directive_that_sets_up_is_a_doubt(main, is_proved):
    rule = "f(X, hot) :- X > 30.\n"
    with collected_warnings():
        script = kbengine.loads(f"{rule}:- initialization(main).\nmain :- {main}.", predicate="f/2")
        assert kbengine.diff(script, kbengine.loads(rule)).equivalent is (is_proved or None)


def test_a_store_does_not_run_them_again(write):
    text = ":- random_between(1, 1000000000, N), assertz(drawn(N)), recordz(k, N)."
    with kbengine.Engine(store="s.db") as first:
        first.loads(text, name="k")
        [drawn] = first.query("drawn(N), recorded(k, N, _R), erase(_R)").solutions
    with kbengine.Engine(store="s.db") as second:
        assert second.query("drawn(N), \\+ recorded(k, _)").solutions == (drawn,)


def test_directives_see_what_lies_beneath_and_leave_it_alone():
    base, _ = read(":- dynamic staff/1.\nstaff(ann).")
    text = ":- forall(staff(X), assertz(user(X))).\n:- retract(staff(ann))."
    with collected_warnings() as said:
        layer = parse(text, "top.pl", None, DEFAULTS, beneath=lambda: base)
    assert facts(layer) == ["user(ann)"]
    assert [each[:9] for each in said if "staff/1 that are in a base layer" in each] == [
        "top.pl:2:"
    ]


def test_added_text_runs_nothing(engine):
    engine.loads(":- dynamic p/1.", name="added")
    with collected_warnings() as said:
        engine.add("added", ":- assertz(p(1)). p(2).")
    assert "only declarations run here" in said[0]
    assert engine.query("ask(added, p(X))").solutions == ({"X": 2},)


def test_a_file_that_prolog_cannot_load_skips_its_directives():
    program, [said] = read("length(a, 1).\n:- assertz(p(1)).")
    assert said.startswith("k.pl:2: skipped the directive assertz(p(1)); k.pl:1: length/2")
    assert facts(program) == ["length(a, 1)"]


def test_grading_runs_directives_on_the_given_clauses(write):
    table = ":- initialization(main).\nmain :- forall(n(X), (Y is 2 * X, assertz(twice(Y))))"
    write("given.pl", "n(1). n(2).")
    goals = write("goals.pl", ":- include(given).\ntwice(X).")
    submissions = [
        write("plain.pl", "twice(2). twice(4)."),
        write("script.pl", f"n(7).\n{table}, writeln(done), halt."),
        write("wrong.pl", "twice(2).\n:- initialization(main).\nmain :- read(_)."),
    ]
    graded = kbengine.grade(write("reference.pl", f"{table}."), submissions, goals=goals)
    assert [each.passed for each in graded.submissions] == [True, True, False]
