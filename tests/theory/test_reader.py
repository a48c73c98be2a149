"""The reader: what it accepts, what it says about mistakes, and that SWI-Prolog agrees."""

import contextlib
import math
import re
import subprocess
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kbengine.errors import Location, RulesError
from kbengine.program.consulting import consult
from kbengine.syntax import facts, tokens
from kbengine.syntax.declarations import operators_after
from kbengine.syntax.lexemes import parse_number, unescape
from kbengine.syntax.operators import Operator
from kbengine.syntax.reader import read_program, read_term
from kbengine.syntax.terms import Compound, String, Var, flatten, subterms
from kbengine.syntax.writer import write_canonical, write_term

STANDARD = r"""
a :- b, c ; d -> e ; \+ f
X is 1 - 2 - 3 * 4 ** 5 + 2 ^ 3 ^ 4 mod 5
f(-1, - 1, -(1), -(-1), - - 1, 1 - 1, 1 -1, 1 - -1, -1 ^ 2, - 1 ^ 2, -a, -(a, b), -((a, b)))
f(+, -, [-], - = +, \+ (a, b), \+(a, b), \+ - 1, - (1) + 2, 1-(2), a=(b, c))
f(a :- b, c)
:- dynamic mod/2, b/2
(a | b ; c), [a, b|T], [a|[b]], '[|]'(a, []), '[]', [ ], {}, { }, {a, b}, {}(a), f()
f(not, in, not_in, <=, not - 1, not -1, not = in, - in, \+ not, not(a, b), not mod(2), [not|in])
f(_, _, _A, _A, A)
'it''s', 'a\'b', "say ""x"" \"y\"", `ab`, '', "", '% /* . '
'\a\b\e\f\n\r\s\t\v\0\\101\\x41\\u00e9\U0001F600\\\`', 'a\c   b'
0'a, 0' , 0''', 0'\n, 0'\\, 0'\x41\, 0'(, 0'%, 0'", 0'.
0xFF, 0o17, 0b101, 36'Zz, 1_000_000, 1 000 000, 123456789012345678901234567890
1e-5, 1.0e10, 1E5, 1.5e+3, -0.0, 1.0Inf, -1.0Inf, 1.5NaN, 1r3, -2r4, 4r2, inf, nan
été(Été, 温度, größe, तापमान, ≤)
a /* b. */ + /**/ c
a /* b /* c. /* d */ */ e */ + /* f/*/g */ /*/ */ /***/ h
2.5Inf, 0'a + 0.5, "a" - `b`, 1.0e+10 - 1.0E-10
X =.. [f|Y], !
""".strip().splitlines()

COMPARE_PAIRS = """
    set_stream(user_input, encoding(utf8)), repeat, read(A),
    ( A == end_of_file -> ! ; read(B), ( A =@= B -> true ; print(A - B), nl ), fail )
"""


def test_swi_prolog_reads_the_same_terms():
    pairs = "".join(f"{text} .\n{write_canonical(read_term(text))} .\n" for text in STANDARD)
    swipl = subprocess.run(
        ["swipl", "-f", "none", "-g", COMPARE_PAIRS, "-t", "halt"],
        input=pairs.encode(),
        capture_output=True,
        timeout=60,
    )
    assert (swipl.returncode, swipl.stdout, swipl.stderr) == (0, b"", b"")


@pytest.mark.parametrize(
    ("text", "term"),
    [
        ("[]", ()),
        ("'[]'.", "[]"),
        ("[1|[2.5]] % done", (1, 2.5)),
        ('"a"', String("a")),
        ("`ab`", (97, 98)),
        ("f(_, X, _)", Compound("f", (Var("_", 1), Var("X"), Var("_", 2)))),
    ],
)
def test_terms_are_python_values(text, term):
    assert read_term(text) == term


@pytest.mark.parametrize(
    ("loose", "standard"),
    [
        ("N=<-1.5", "N =< -1.5"),
        ("X>-2, X=-1, X= -1, X<-Y, X>-inf", "X > -2, X = -1, X = -1, X < -Y, X > -inf"),
        ("a '=' b", "a = b"),
        ("tnot p, X is 7 tdiv 2", "tnot(p), X is tdiv(7, 2)"),
        ("a /* b /* c */ + d", "a + d"),
        ("X<=-1", "<=(X, -1)"),
        ("a, not b(X), not X > 1, not (c, d)", "a, not(b(X)), not(X > 1), not((c, d))"),
        ("X in [1, 2], Y not_in [3, 4]", "in(X, [1, 2]), not_in(Y, [3, 4])"),
    ],
)
def test_loose_syntax_is_tolerated(loose, standard):
    assert read_term(loose) == read_term(standard)


def test_back_quotes_can_name_variables():
    [sentence] = read_program("p(`Petal width (cm)`).", "t", backquoted_variables=True)
    assert sentence.term == Compound("p", (Var("Petal width (cm)"),))


def test_sentences_and_compounds_know_their_lines():
    text = "#!/usr/bin/env swipl\r\na. % one\r\nb :-\r\n  c(1),\r\n  X\r\n  > 2.% two"
    fact, rule = read_program(text, "t")
    assert (fact.line, fact.text) == (2, "a.")
    assert (rule.line, rule.text) == (3, "b :-\r\n  c(1),\r\n  X\r\n  > 2.")
    lines = {part.name: part.line for part in subterms(rule.term) if isinstance(part, Compound)}
    assert lines == {":-": 3, ",": 4, "c": 4, ">": 5}


@pytest.mark.parametrize(
    ("directive", "text", "written"),
    [
        ("op(700, xfx, likes)", "a likes b", "likes(a, b)"),
        ("op(200, xfy, [of, at]), op(9, fy, my)", "a of b at my c", "of(a, at(b, my(c)))"),
        ("module(m, [p/1, op(200, yf, cm)])", "1 cm cm + 2", "cm(cm(1)) + 2"),
        ("op(200, xf, user:(-))", "f(a -, a - b)", "f(-a, a - b)"),
        ("op(200, xfx, in)", "a in b + c", "in(a, b) + c"),
    ],
)
def test_declared_operators_apply_to_what_follows(directive, text, written):
    source = f":- {directive}.\n{text}."
    _, sentence = read_program(source, "t")
    operators = consult(source, "t").operators
    assert write_term(sentence.term) == written
    assert read_term(text, operators=operators) == sentence.term


def test_declarations_do_not_outlive_their_program():
    read_program(":- op(0, xfx, =).", "t")
    assert read_term("a = b") == Compound("=", ("a", "b"))


@pytest.mark.parametrize(
    ("text", "line", "column", "cause"),
    [
        ("a.\nb :- c(1,\n  2.\nd.", 2, 7, "( is not closed"),
        ("a([1, 2).", 1, 3, "[ is not closed before the )"),
        ("a(1)).", 1, 5, "closes nothing"),
        ("a(1)\nb(2).", 1, 5, "full stop is missing"),
        ("a.\nb :- c % end\n", 2, 7, "no full stop"),
        ("a :-\n  b\n  c.", 2, 4, "comma"),
        ("a(1 2).", 1, 4, "comma"),
        ("a :- b,\nc :- d.", 2, 3, "only one :-"),
        ("a :- b, .", 1, 7, "missing after"),
        ("a(, b).", 1, 3, "missing before"),
        ("a('b).", 1, 3, "quote is not closed"),
        ("a('b).\nc('d').", 1, 3, "quote is not closed"),
        ("a. /* b.", 1, 4, "comment is not closed"),
        ("a(‘b’).", 1, 3, "curly quote"),
        ("a :- X => 1.", 1, 8, "Write >="),
        ("a :- b, X => 1, c.", 1, 11, "Write >="),
        ("a :- X != 1.", 1, 8, "=\\="),
        ("a :- 1 < X < 2.", 1, 12, "cannot be chained"),
        ("a<-b.", 1, 2, ":-"),
        ("a :- X #= 1.", 1, 8, "clpfd"),
        ("a :- X ~> 1.", 1, 8, "op/3"),
        ("a.b.", 1, 2, "space"),
        ("a(1).\nb(X) :- X = _{k: 1}.", 2, 14, "dicts"),
        ("a(1). b(D, D.key).", 1, 13, "dicts"),
        ("a(1).\n\nb([1,\n 2).", 3, 3, "before the ) on line 4"),
        ("a (b).", 1, 2, "Remove the space"),
        ("Tall(b).", 1, 1, "lowercase letter"),
        ("a([b|c, d]).", 1, 5, "one tail"),
        ("a('\\q').", 1, 3, "not an escape"),
        ("a(1e999).", 1, 3, "too large"),
        ("a(1r0).", 1, 3, "zero"),
        ("a(2'12).", 1, 3, "base 2"),
        ("a(\0).", 1, 3, "U+0000"),
        (":- op(1300, xfx, a).", 1, 1, "priority"),
        (":- op(700, xxx, a).", 1, 1, "type"),
    ],
)
def test_mistakes_are_located_and_named(text, line, column, cause):
    with pytest.raises(RulesError) as caught:
        read_program(text, "t.pl")
    assert caught.value.location == Location("t.pl", line, column)
    assert cause in caught.value.message.splitlines()[0]


def test_a_long_line_is_clipped_around_the_caret():
    with pytest.raises(RulesError) as caught:
        read_term("a, " * 500 + "X != 1" + ", b" * 500)
    _, excerpt, caret = caught.value.message.splitlines()
    assert len(excerpt) < 120
    assert excerpt[caret.index("^") :].startswith("!=")


@pytest.mark.parametrize("text", ["", "% nothing", ".", "a. b."])
def test_a_goal_is_exactly_one_term(text):
    with pytest.raises(RulesError):
        read_term(text)


def swipl(goal):
    command = ["swipl", "-f", "none", "-q", "-g", goal, "-t", "halt"]
    return subprocess.run(command, capture_output=True, text=True, timeout=60, check=True).stdout


IMPORTS = [
    f"library({name})"
    for name in (
        *["bounds", "clpb", "clpfd", "coinduction", "record", "tables", "xpath"],
        "clpr",
        "clpq",
        "dcg/basics",
        "dcg/high_order",
        "yall",
        "clp/clpfd",
    )
]
IMPORTS += [
    f"library(clpfd), {wanted}"
    for wanted in (
        "[(#=)/2]",
        "[op(_, _, #=), op(700, xfx, in)]",
        "[op(700, _, _)]",
        "except([op(_, _, in), sum/3])",
    )
]


@pytest.mark.parametrize("goal", ["true", *(f"use_module({each})" for each in IMPORTS)])
def test_the_operators_are_those_of_swi_prolog(goal):
    # The dot is an operator only for dicts, and ==> only in newer releases.
    listed = swipl(
        f"{goal}, forall((current_op(P, T, N), \\+ atom_codes(N, [46]), N \\== (==>)), format('~w ~w ~w~n', [P, T, N]))"
    )
    theirs = {
        Operator.of(int(p), kind, name) for p, kind, name in map(str.split, listed.splitlines())
    }
    ours = operators_after([read_term(goal)])
    assert {*ours.prefix.values(), *ours.infix.values(), *ours.postfix.values()} == theirs


CONSTANTS = [
    "a",
    "aB_1",
    "dynamic",
    "is",
    "e",
    "0",
    "-0",
    "007",
    "-12",
    "3.5",
    "-0.0",
    "0.10",
    "9" * 18,
    "''",
    "'Ann Lee'",
    "'a, b). %'",
    "'[]'",
    "'1'",
    "'é\t'",
]
ODD = [
    "X",
    "_",
    "1e3",
    "1.0Inf",
    "1r2",
    "0'a",
    "0x1F",
    "1 000",
    "1_0",
    "- 1",
    "9" * 400 + ".0",
    "'it''s'",
    "'a\\n'",
    '"s"',
    "[]",
    "g(1)",
    "1.",
    "é",
    "a b",
    "",
]
flat_facts = st.builds(
    "{}{}({}){}".format,
    st.sampled_from(["", "\n", " % a(1).\n", "/* a(1). */", "\n\n\t"]),
    st.sampled_from(["f", "f", "table", "mod"]),
    st.builds(
        str.join,
        st.sampled_from([",", ", ", ", ", ",\n"]),
        st.lists(st.sampled_from(CONSTANTS * 8 + ODD), min_size=1, max_size=3),
    ),
    st.sampled_from([".\n", ".\n", ". ", ".% x\n", ".", " :- a.\n"]),
)


@settings(max_examples=500)
@given(
    st.sampled_from(["", ":- op(0, fy, -), op(200, xf, e), op(700, fx, a).\n"]),
    st.lists(flat_facts, max_size=4),
)
def test_flat_facts_read_as_they_do_in_full(declarations, sentences):
    def read():
        try:
            found = read_program(declarations + "".join(sentences), "t")
        except RulesError as error:
            return str(error)
        return [(repr(sentence), sentence.term.line) for sentence in found]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(facts, "FACT", re.compile("(?!)"))
        in_full = read()
    assert read() == in_full


def test_flat_facts_need_no_parser(monkeypatch):
    monkeypatch.delattr(tokens, "clauses")
    assert len(read_program(" ".join(f"f({each}, 1)." for each in CONSTANTS), "t")) == len(
        CONSTANTS
    )


FRAGMENTS = [
    *"()[]{},|.'\"`\\%-_ \n\0é’",
    ". ",
    "/*",
    "*/",
    "0'",
    "1",
    "a",
    "X",
    ":-",
    "=<-",
    "not",
]


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from(FRAGMENTS), max_size=10).map("".join) | st.text())
def test_any_text_is_read_or_refused(text):
    with contextlib.suppress(RulesError):
        read_program(text, "t")
    with contextlib.suppress(RulesError):
        read_term(text)


@pytest.mark.parametrize(
    ("branch", "closer", "operator"),
    [("X < 1 -> a ; ", "", ";"), ("(X < 1 -> a ; ", ")", ";"), ("a;(", ")", ";"), ("a, ", "", ",")],
)
def test_long_chains_need_no_recursion(branch, closer, operator):
    assert len(flatten(read_term(branch * 5000 + "z" + closer * 5000), operator)) == 5001


def test_a_long_list():
    assert read_term(str(list(range(100_000)))) == tuple(range(100_000))


@pytest.mark.parametrize(
    ("text", "number"),
    [("-7", -7), ("+7", 7), ("-1r3", Fraction(-1, 3)), ("-1.0Inf", -math.inf), ("1e3", 1000.0)],
)
def test_parse_number(text, number):
    assert repr(parse_number(text)) == repr(number)


def test_unescape():
    assert unescape("a''b\"\"\\x41\\\\\nc", "'") == 'a\'b""Ac'
