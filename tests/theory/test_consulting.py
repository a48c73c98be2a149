"""Directives, conditional compilation and programs of several files, held against SWI-Prolog."""

import pickle
import subprocess
import warnings
from pathlib import Path

import pytest

import kbengine
from kbengine import limits
from kbengine.errors import (
    KBEngineWarning,
    LimitError,
    Location,
    OptionError,
    RulesError,
    SandboxError,
)
from kbengine.formats.writers import prolog
from kbengine.knowledge.parsing import parse
from kbengine.options import DEFAULTS
from kbengine.program.building import standardised
from kbengine.program.consulting import consult
from kbengine.recognition.recognise import recognise
from kbengine.syntax.reader import read_term
from kbengine.syntax.writer import write_term
from kbengine.theory import scope
from kbengine.theory.theory import build_theory
from kbengine.translation.translate import translate

RULE = "f(X, hot) :- X > 30.\n"


@pytest.fixture
def read(write):
    """Writes ``kb/main.pl`` and the files beside it, and reads the program."""

    def read_files(main, others=None):
        for name, text in {"main": main, **(others or {})}.items():
            write(f"kb/{name}.pl", text)
        return parse(main, "kb/main.pl", None, DEFAULTS, path=Path("kb/main.pl"))

    return read_files


def answers(file):
    goal = "forall(catch(t(X), error(E, _), functor(E, X, _)), (write_canonical(X), nl))"
    command = ["swipl", "-f", "none", "-q", "-g", goal, "-t", "halt", file]
    return subprocess.run(command, input="", capture_output=True, text=True, timeout=60)


def module(name, exports, text):
    return f":- module({name}, [{exports}]).\n{text}\n"


PROGRAMS = {
    "clpfd": (
        ":- use_module(library(clpfd)). t(X) :- X in 1..5, X #> 3, not(X #= 0), label([X]).",
        {},
    ),
    "clpr": (":- ensure_loaded(library(clpr)). t(C) :- {50 = 2 * C + 30}.", {}),
    "libraries in a list": (
        ":- use_module([library(clpb), library(lists)]). t(X) :- sat(~X # 0).",
        {},
    ),
    "operators that change": (
        ":- op(200, xfy, of). t(a of b). t(of - of). :- op(0, xfy, of), op(700, xfx, +), op(9, yf, cm). t(+(1, 2) * 3 cm). t(of).",
        {},
    ),
    "operators that lean opposite ways": (
        ":- op(500, xfy, r), op(500, fy, p), op(500, yf, s). t((1 r 2) + 3). t((p 1) + 2). t((p 1) s). t((1 r 2) s). t(1 r (2 + 3)). t(p (1 s)).",
        {},
    ),
    "quotes": (
        't("a"). :- set_prolog_flag(double_quotes, codes). t("b"). :- set_prolog_flag(double_quotes, atom). t("c"). t(`d`). :- set_prolog_flag(back_quotes, chars). t(`e`).',
        {},
    ),
    "a grammar rule named as a test is": ("number(1) --> [a]. t(X) :- phrase(number(X), [a]).", {}),
    "only single-sided rules": ("t(X) => ( true -> X=1 ; X=2 ).\nu(X)\n => X=a.\n", {}),
    "quotes in a grammar": (
        ':- set_prolog_flag(double_quotes, chars). g --> "ab". t(L) :- phrase(g, L).',
        {},
    ),
    "run-time flags": (
        ":- set_prolog_flag(occurs_check, true), set_prolog_flag(prefer_rationals, true). t(X) :- X is 1 / 3. t(cyclic) :- X = f(X).",
        {},
    ),
    "single-sided rules": (
        ":- op(700, xfx, <=). s(X, S), X <= 0 => S = low. s(f(_), S) => S = f. s(X, S), not(X > 5) => S = mid. <=(X, Y) :- number(X), X =< Y. t(S) :- member(X, [0, f(1), 3, 9]), s(X, S).",
        {},
    ),
    "idle directives": (
        ":- meta_predicate m(0). :- public m/1. :- det(m/1). :- multifile none/1. :- thread_local seen/1. :- set_prolog_flag(optimise, true). :- autoload(library(lists), [last/2]). m(G) :- G. t(X) :- none(X) ; seen(X) ; m(last([1], X)).",
        {},
    ),
    "tests": (
        ":- use_module(library(plunit)). t(1). :- begin_tests(a). t(2). test(x) :- t(_). :- end_tests(a). t(3).",
        {},
    ),
    "end of file": ("t(1). end_of_file. t(2). no Prolog (", {}),
    "branches": (
        ":- if(fail). t(1). :- if(true). t(2). :- else. t(3). :- endif. :- elif(true). t(4). :- if(false). t(5). :- else. t(6). :- endif. :- elif(true). t(7). :- else. t(8). :- endif.",
        {},
    ),
    "conditions": (
        ":- discontiguous level/1, t/1. level(2). :- if((level(N), N > 2)). t(1). :- elif(level(2)). t(2). level(3). :- endif. :- if(level(3)). t(3). :- endif.",
        {},
    ),
    "a branch not taken": (
        ":- if(false). :- op(0, yfx, +). :- set_prolog_flag(double_quotes, codes). :- consult('/x'). t(a b). t(]. t(’). t(_{a: 1}). :- endif. t(\"a\" + b).",
        {},
    ),
    "ways to load": (
        ":- [a, 'sub/b.pl']. :- ensure_loaded(a), consult(a). t(X) :- a(X) ; b(X) ; c(X).",
        {"a": "a(1).", "sub/b": ":- consult(c), ensure_loaded('../a'). b(2).", "sub/c": "c(3)."},
    ),
    "includes": ("t(1). :- include(sub/a). t(3). :- include(sub/a).", {"sub/a": "t(2)."}),
    "a cycle": (":- ensure_loaded(a). t(X) :- a(X).", {"a": ":- ensure_loaded(main). a(1)."}),
    "multifile": (":- multifile t/1. t(1). :- consult(a). t(3).", {"a": ":- multifile t/1. t(2)."}),
    "how far syntax reaches": (
        ':- op(200, xfx, u). :- set_prolog_flag(double_quotes, codes). :- use_module(m), consult(a). t(X) :- m(X) ; a(X) ; X = ("c" e 1) - own.',
        {
            "a": 'a("a"). :- set_prolog_flag(double_quotes, atom).',
            "m": module(
                "m",
                "m/1, op(200, xfx, e)",
                ':- op(700, fx, own). m(own "m" u 1). :- set_prolog_flag(double_quotes, chars).',
            ),
        },
    ),
    "qualifiers": (
        module(
            "main",
            "t/1",
            ":- use_module(m). :- dynamic user:u/1. user:u(1). t(X) :- user:u(X) ; m:hidden(X) ; call(main:own, X). own(user:bob).",
        ),
        {"m": module("m", "", "hidden(2).")},
    ),
    "private predicates": (
        ":- use_module(a), use_module(b). h(0). t(X) :- h(X) ; a(X) ; b(X) ; a:h(X).",
        {
            "a": module(
                "a", "a/1", "h(1). a(X) :- findall(Y, h(Y), X) ; length(X, 1), maplist(h, X)."
            ),
            "b": module("b", "b/1", ":- dynamic h/1. b(X) :- assertz(h(2)), retract(h(X))."),
        },
    ),
    "private grammars": (
        ":- use_module(a). g --> [m]. t(L) :- phrase(g, L) ; a(L).",
        {"a": module("a", "a/1", "g --> [a], {true}. top --> g, g. a(L) :- phrase((top, g), L).")},
    ),
    "private state": (
        ":- use_module(a), use_module(b). t(X) :- a(_), b(X).",
        {
            n: module(n, f"{n}/1", f"{n}(L) :- assertz(seen({n})), findall(X, seen(X), L).")
            for n in "ab"
        },
    ),
    "a private namesake of a library's": (
        ":- use_module(a). t(X) :- a(X) ; last([1, 2], X).",
        {"a": module("a", "a/1", "last(_, mine). a(X) :- last([1], X).")},
    ),
    "import lists": (
        ":- use_module(a, [p/1, q/1 as r]), use_module(b, except([p/1])). t(X) :- p(X) ; q(X) ; r(X).",
        {n: module(n, "p/1, q/1", f"p({n}1). q({n}2).") for n in "ab"},
    ),
    "re-exports": (
        ":- use_module(a). t(X) :- p(X) ; X = (1 to 2).",
        {
            "a": module("a", "", ":- reexport(b)."),
            "b": module("b", "p/1, op(700, xfx, to)", ":- use_module(c). p(X) :- q(X)."),
            "c": module("c", "q/1", ":- use_module(b). q(1 to 1)."),
        },
    ),
    "a condition in a module": (
        ":- use_module(a). on :- fail. t(X) :- a(X).",
        {"a": module("a", "a/1", "on. :- if(on). a(1). :- else. a(2). :- endif.")},
    ),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", PROGRAMS)
def test_what_is_read_answers_as_the_files_do(name, read, write):
    text = prolog.write(read(*PROGRAMS[name]))
    original, flat = answers("kb/main.pl"), answers(write("flat.pl", text))
    assert original.stdout
    assert "error" not in original.stderr.lower()
    assert (flat.stdout, flat.stderr) == (original.stdout, "")
    assert prolog.write(consult(text, "flat.pl")) == text


@pytest.mark.parametrize(
    ("main", "others", "place", "cause"),
    [
        ("a.\n:- if(true).\n:- if(true).\n:- endif.", {}, "main.pl:2", "no :- endif"),
        ("a.\n:- endif.", {}, "main.pl:2", "no :- if"),
        (":- if(true).\n:- else.\n:- elif(true).\n:- endif.", {}, "main.pl:3", "after an :- else"),
        (":- if(true).\n:- include(a).", {"a": "a.\n:- endif."}, "a.pl:2", "no :- if"),
        (":- op(500, xfy, r).\nt(1 r 2 + 3).", {}, "main.pl:2:9", "9 and 10 read differently"),
        (":- op(500, fy, p), op(500, yf, s).\nt(p 1 s).", {}, "main.pl:2:7", "Add brackets"),
        (":- [a].", {"a": "a(1).\na(1 b)."}, "a.pl:2:4", "comma"),
        (":- [a].", {"a": "a(1).\n\nX > 1."}, "a.pl:3", "head of a clause"),
        ("p(1).\n:- [a].", {"a": "\np(2)."}, "a.pl:2", "p/1 already has clauses in kb/main.pl"),
        (":- [a].", {"a": "\n:- [main]."}, "a.pl:2", "loop forever"),
        ("\n:- include(main).", {}, "main.pl:2", "loop forever"),
        (":- [a, m].", {"a": "a.", "m": module("m", "", ":- [a].")}, "m.pl:2", "already part of"),
        (":- [a, b].", dict.fromkeys("ab", module("m", "", "")), "b.pl:1", "already the module m"),
        (
            ":- [m]. h(1).",
            {"m": module("m", "m/1", "h(2).\nm(X) :- G =.. [h, X], G.")},
            "m.pl:3",
            "which h is meant",
        ),
        (
            ":- [m]. last(_, 1).",
            {"m": module("m", "m/1", ":- use_module(library(lists)).\nm(X) :- last([2], X).")},
            "m.pl:3",
            "come from a library",
        ),
        ("lists:last(_, 1).", {}, "main.pl:1", "another module"),
        ("a.\nbig(X), X => 5.", {}, "main.pl:2", "Write >="),
        ("a(X) =>\n( X => 5 -> b ; c ).", {}, "main.pl:2", "Write >="),
        ("f(1).\nf('$kb_row').", {}, "main.pl:2", "reserved"),
    ],
)
def test_mistakes_are_located(main, others, place, cause, read):
    with pytest.raises(RulesError, match=cause) as caught:
        read(main, others)
    assert str(caught.value.location) == f"kb/{place}"


@pytest.mark.parametrize(
    "name",
    [
        "'../there'",
        "'../absent'",
        "link",
        "dangling",
        "up/there",
        "'sub/../../there'",
        "'ROOT/there.pl'",
        "'../kb2/there'",
    ],
)
def test_files_outside_the_folder_are_out_of_reach(name, read, write, tmp_path):
    write("there.pl", "secret."), write("kb2/there.pl", "secret."), write("kb/sub/a.pl", "")
    Path("kb/link.pl").symlink_to("../there.pl")
    Path("kb/dangling.pl").symlink_to("../absent.pl")
    Path("kb/up").symlink_to("..")
    with pytest.raises(SandboxError, match=r"^kb/main.pl:2: .* is outside the program's folder"):
        read(f"a.\n:- include({name.replace('ROOT', str(tmp_path))}).")


def test_text_reaches_no_file(write):
    write("a.pl", "f(_, cold).")
    with pytest.warns(KBEngineWarning, match=r"rules:1: skipped the directive consult\(a\)"):
        assert kbengine.loads(":- [a].\n" + RULE).size == 1


def test_limits_hold_for_all_files_together(read, budget):
    budget(sizes={limits.FILE_SIZE.unit: 150})
    big = {"a": "%" * 80}
    read(":- include(a).", big)
    with pytest.raises(LimitError, match="150 bytes"):
        read(":- include(a), include(a).", big)
    budget(sizes={limits.FILES.unit: 2})
    with pytest.raises(LimitError, match="2 files"):
        read(":- include(a), include(a).", {"a": ""})


def test_clauses_know_their_files(read):
    program = read(":- [sub/a].\nm(1).", {"sub/a": ":- dynamic a/1.\na(1).\na(X) :-\n  m(X)."})
    program = pickle.loads(pickle.dumps(program))
    lines = [
        program.declarations[0][1],
        *(c.line for c in program.clauses),
        program.clauses[1].body.line,
    ]
    assert [str(program.at(line)) for line in lines] == [
        "kb/sub/a.pl:1",
        "kb/sub/a.pl:2",
        "kb/sub/a.pl:3",
        "kb/main.pl:2",
        "kb/sub/a.pl:4",
    ]
    assert program.files == (Path("kb/sub/a.pl").resolve(),)


def test_a_theory_of_several_files_predicts_and_keeps_its_files(write, cli):
    main, other = (
        write("main.pl", ":- [a].\nf(X, hot) :- most(M), X > M."),
        write("a.pl", "most(30)."),
    )
    assert list(kbengine.load(main).predict({"x": [31, 30]}, engine="prolog")) == ["hot", None]
    for source in (main, kbengine.load(main)):
        with pytest.raises(OptionError, match="also an input"):
            kbengine.save(source, other)
    assert "also an input" in cli("simplify", main, "-o", other).err
    assert Path(other).read_text() == "most(30)."


def test_a_constraint_is_no_column():
    rules = kbengine.loads(
        ":- use_module(library(clpfd)). f(X, a) :- X #> 5. f(X, b) :- X in 1..2."
    )
    assert rules.features == ("X",)
    assert list(rules.predict({"x": [6, 1, 3]})) == ["a", "b", None]


def test_a_condition_runs_in_the_sandbox(read):
    with pytest.raises(SandboxError) as caught:
        read("a.\n:- if(open(made, write, _)).\n:- endif.")
    assert caught.value.location == Location("kb/main.pl", 2)
    assert not Path("made").exists()


@pytest.mark.parametrize(
    ("text", "warning", "doubt"),
    [
        (":- use_module(absent).", "there is no such file", "all of use_module(absent)"),
        (":- if(1 > a). :- endif.", "treated as false", "all of if(1 > a)"),
        (":- set_prolog_flag(iso, true).", "not supported", "all of set_prolog_flag"),
        (
            ":- set_prolog_flag(double_quotes, words).",
            "not supported",
            "all of set_prolog_flag",
        ),
        (":- set_prolog_flag(unknown, fail).", "", "sets the flag unknown"),
        (":- set_prolog_flag(occurs_check, false), set_prolog_flag(double_quotes, codes).", "", ""),
    ],
)
def test_what_is_not_followed_is_a_doubt(text, warning, doubt, read):
    with warnings.catch_warnings(record=True, action="always") as said:
        theory = build_theory(recognise(read(RULE + text), predicate="f/2"))
    assert [warning in str(each.message) for each in said] == [True] * bool(warning)
    assert [(at.line, doubt in why) for at, why in scope.doubts(theory)] == [(2, True)] * bool(
        doubt
    )


def test_rules_under_a_flag_for_arithmetic_are_left_to_prolog(read):
    assert not translate(build_theory(recognise(read(RULE)))).obstacles
    assert translate(
        build_theory(recognise(read(":- set_prolog_flag(prefer_rationals, true).\n" + RULE)))
    ).obstacles


@pytest.mark.parametrize("meaning", ["codes", "chars"])
def test_a_printed_outcome_is_text_whatever_quotes_mean(meaning, read):
    program = read(
        f':- set_prolog_flag(double_quotes, {meaning}).\nf(X) :- X > 1, format("too hot~n").'
    )
    assert [rule.outcome for rule in build_theory(recognise(program)).rules] == ["too hot"]


@pytest.mark.parametrize(
    "text",
    [
        "f(X, K), X > 1 => K = a.",
        "big(X) => X > 1. f(X, a) :- big(X).",
        "g(b, K) => K = a. f(X, K) :- X > 1, g(c, K).",
        "f(X) => X > 1, write(a).",
    ],
)
def test_a_decision_cannot_rest_on_single_sided_rules(text):
    with pytest.raises(RulesError, match="rules:1: a decision predicate cannot use rules with =>"):
        kbengine.loads(text)


def test_goals_and_more_clauses_are_read_as_the_program_left_off(read):
    program = read(
        module(
            "main",
            "op(700, xfx, likes)",
            ":- use_module(library(clpfd)), set_prolog_flag(double_quotes, chars).",
        )
    )
    goal = read_term('X in [1, 2], X likes "a"', operators=program.operators)
    assert (
        write_term(standardised(goal, (), [], program.operators)) == "in(X, [1, 2]), likes(X, [a])"
    )
    more = consult(
        'p(X) :- X in 1..2, a likes "b".', "more", under=[t for t, _ in program.declarations]
    )
    assert write_term(more.clauses[0].body) == "in(X, ..(1, 2)), likes(a, [b])"
    assert not more.declarations
