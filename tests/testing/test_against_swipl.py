"""Each suite is run by SWI-Prolog's own plunit too, which must pass and fail the same tests."""

import json
import subprocess
from collections import Counter
from pathlib import Path

import pytest

import kbengine

pytestmark = pytest.mark.filterwarnings("ignore::kbengine.KBEngineWarning")

ORACLE = """
    ( exists_file('main.plt') -> consult('main.plt') ; true ),
    set_test_options([cleanup(false)]), ignore(run_tests),
    forall(( member(Kind, [passed, failed]), current_predicate(Kind, plunit:Head), plunit:Head ),
           ( arg(1, Head, Unit), arg(3, Head, Line),
             format('~N["~w", "~w", ~w]~n', [Kind, Unit, Line]) ))
"""


def unit(body: str, name: str = "u", options: str = "[]") -> str:
    return f":- begin_tests({name}, {options}).\n{body}\n:- end_tests({name}).\n"


STOCK = ":- dynamic stock/1.\nstock(nail).\nhas(X) :- stock(X).\nadd(X) :- assertz(stock(X)).\n"
SHAPES = """:- module(shapes, [area/2, op(700, xfx, by)]).
area(A by B, C) :- product(A, B, C).
product(A, B, C) :- C is A * B.
"""

SUITES: dict[str, str | dict[str, str]] = {
    "backtrackable globals": ":- nb_setval(k, 0).\n"
    + unit("""
test(a, X == 1) :- b_setval(k, 1), b_getval(k, X).
test(b, X == 1) :- nb_getval(k, X).
test(c) :- nb_setval(k, 2).
test(d, X == 2) :- nb_getval(k, X).
"""),
    "expectations": "two(1). two(2).\n"
    + unit("""
test(a) :- two(1).
test(b) :- two(3).
test(c, true) :- two(_).
test(d, X == 1) :- two(X).
test(e, X == 2) :- two(X).
test(f, [true(X =:= 1.0)]) :- two(X).
test(g, X = f(_)) :- X = f(1).
test(h, X =@= f(_)) :- X = f(1).
test(i, true(X > a)) :- two(X).
test(j, fail) :- two(3).
test(k, fail) :- two(1).
test(l, fail) :- _ is foo + 1.
test(m, nondet) :- two(_), !, two(2).
test(n, true((X > 0, X < 2))) :- two(X).
test("o", X == "s") :- X = "s".
test(a) :- X = f(X), cyclic_term(X).
test(p, X == a) :- X = f(X).
test(q, X == a) :- dif(X, b).
"""),
    "answers": "two(2). two(1). two(2).\n"
    + unit("""
test(a, all(X == [2, 1, 2])) :- two(X).
test(b, all(X == [1, 2, 2])) :- two(X).
test(c, set(X == [2, 1])) :- two(X).
test(d, set(X == [1])) :- two(X).
test(e, all(X =:= [2.0, 1.0, 2.0])) :- two(X).
test(f, all(X-Y = [1-_])) :- two(X), X < 2, Y = a.
test(g, all(X =@= [f(_)])) :- X = f(_).
test(h, all(X == [])) :- two(X), X > 5.
test(i, all(X == [2])) :- two(X), !.
test(j, all(X == [2])) :- two(X), X > a.
test(k, set(X == [1, 2, 3])) :- two(X).
"""),
    "exceptions": unit("""
test(a, throws(oops)) :- throw(oops).
test(b, throws(oops)) :- throw(other).
test(c, throws(oops)) :- true.
test(d, throws(oops)) :- fail.
test(e, exception(f(_))) :- throw(f(1)).
test(f, throws(f(1))) :- throw(f(_)).
test(g, error(evaluation_error(zero_divisor))) :- _ is 1 / 0.
test(h, error(instantiation_error, _)) :- atom_length(_, _).
test(i, error(existence_error(procedure, _))) :- absent(1).
test(j) :- absent(1).
test(j, error(existence_error(procedure, _:absent/1))) :- absent(1).
test(k, error(type_error(_, _))) :- must_be(integer, a).
test(l) :- throw(oops).
"""),
    "assertions": "safe(X) :- assertion(X > 0).\n"
    + unit("""
test(a) :- assertion(1 < 2).
test(b) :- assertion(2 < 1).
test(c) :- catch(assertion(fail), _, true).
test(d, error(assertion_failed(_))) :- safe(0).
test(e, fail) :- safe(0), fail.
test(f) :- \\+ \\+ safe(0).
test(g) :- safe(1).
test(h) :- safe(a).
"""),
    "forall": unit("""
case(1, 2). case(2, 4).
test(a, [forall(case(X, Y)), true(Z == Y)]) :- Z is X * 2.
case(3, 7).
test(b, forall(fail)) :- fail.
test(d, [forall(member(X, [1, 2])), setup(Y is X + 1), fail]) :- Y == 2.
test(e, [forall(member(_, [1, 2])), blocked(no)]) :- fail.
"""),
    "not_counted": unit("""
test(a, blocked(why)) :- fail.
test(b, fixme(soon)) :- fail.
test(c, fixme(soon)) :- true.
test(d, condition(fail)) :- fail.
test(e, condition(true)) :- fail.
test(f, setup(fail)) :- true.
test(g, setup(throw(x))) :- true.
test(h, cleanup(fail)) :- true.
test(i, unheard_of) :- true.
test(j, [fail, throws(x)]) :- fail.
test(k).
test(l, condition(throw(x))) :- true.
test(m, [forall(member(X, [1, 2, 3])), condition(X > 1)]) :- X < 3.
""")
    + unit("test(a) :- fail.", "v", "[blocked(why)]")
    + unit("test(a) :- fail.", "w", "[condition(fail)]")
    + unit("test(a) :- fail.", "x", "[setup(fail)]"),
    "fixtures": unit(
        """
:- dynamic seen/1.
:- assertz(seen(loaded)).
test(a, all(X == [loaded, unit])) :- seen(X).
test(b, [setup(assertz(seen(b), R)), cleanup(erase(R))]) :- seen(b).
test(c, fail) :- seen(b).
test(d, cleanup(retract(seen(d)))) :- assertz(seen(d)), fail.
test(e, fail) :- seen(d).
test(f) :- assertz(seen(f)), throw(x).
test(g) :- retract(seen(f)).
test(h, X == 7) :- nb_getval(count, X), flag(n, _, 3).
test(i, X == 3) :- flag(n, X, X).
""",
        options="[setup((assertz(seen(unit)), nb_setval(count, 7), K = 1)), cleanup(flag(n, _, K))]",
    )
    + unit("test(a, X == 1) :- flag(n, X, X).", "v"),
    "local_names": "who(program).\nask_who(X) :- who(X).\nneeds(X) :- given(X).\n"
    + unit("who(u).\ngiven(1).\ntest(a) :- who(u), ask_who(program).\ntest(b) :- needs(1).")
    + unit("who(v).\ntest(a) :- maplist(who, [v]).\ntest(b) :- given(1).", "v")
    + unit("test(a) :- who(program).\ntest(b) :- plunit_u:who(u).", "w")
    + "later(1).\ntest(outside) :- fail.\n"
    + unit("append(_, _, mine).\ntest(a) :- later(1), append(_, _, X), X == mine.", "x")
    + unit("test(a, X == [1]) :- append([], [1], X).", "y"),
    "changing_the_programs_facts": STOCK
    + unit("test(a) :- assertz(stock(saw)), has(saw).\ntest(b) :- stock(saw).", "own")
    + unit("test(a, setup(retractall(stock(_)))) :- add(axe), stock(axe).", "emptied")
    + unit("test(a) :- stock(nail).\ntest(b) :- assertz(stock(saw)), has(saw).", "called")
    + unit("test(a) :- assertz(user:stock(peg)), has(peg), user:retract(stock(peg)).", "named")
    + unit("test(a) :- findall(X, stock(X), _), assertz(stock(pin)), has(pin).", "meta")
    + unit("test(a) :- findall(X, (stock(X), true), _), assertz(stock(pot)), has(pot).", "both")
    + unit("test(a, condition(stock(_))) :- assertz(stock(pan)), has(pan).", "condition")
    + unit("wipe :- retractall(stock(_)).\ntest(a) :- stock(_), wipe, \\+ has(_).", "helper")
    + unit("test(a, error(permission_error(_, _, _))) :- assertz(user:has(x)).", "static"),
    "syntax_of_a_unit": unit("""
:- use_module(library(clpfd)).
:- use_module(library(lists)).
:- op(700, xfx, likes).
ann likes tea.
greeting --> [hi].
test(a, X == 3) :- X #= 1 + 2, three(X).
test(b, X == tea) :- ann likes X.
test(c) :- phrase(greeting, [hi]).
:- if(fail).
test(d) :- fail.
:- else.
test(d) :- writeln(hello), format(user_error, "x~n", []).
:- endif.
""")
    + "three(3).\n",
    "nested": unit("shared(1).\n" + unit("test(a) :- shared(1).", "v") + "test(a) :- shared(2)."),
    "inside_a_module": SHAPES + unit("test(a) :- product(2, 3, 6).\ntest(b) :- area(1 by 2, 3)."),
    "using_a_module": {
        "main.pl": ":- use_module(library(plunit)).\n:- use_module(shapes).\n"
        + unit("""
test(a) :- area(2 by 3, 6).
test(b) :- product(2, 3, 6).
test(c) :- shapes:product(2, 3, 6).
"""),
        "shapes.pl": SHAPES,
    },
    "loading_inside_a_unit": {
        "main.pl": unit(
            ":- use_module(shapes).\n:- consult(stock).\n"
            "test(a) :- area(2 by 3, 6).\ntest(b) :- assertz(stock(saw)), has(saw)."
        )
        + unit("test(a) :- has(nail).", "v"),
        "shapes.pl": SHAPES,
        "stock.pl": STOCK,
    },
    "private_namesakes": {
        "main.pl": ":- use_module(shapes).\n:- use_module(other).\n"
        + unit("test(a) :- other:product(_, _, X), X == none, shapes:product(1, 2, 2)."),
        "shapes.pl": SHAPES + unit("test(a) :- product(2, 3, 6).", "v"),
        "other.pl": ":- module(other, []).\nproduct(_, _, none).\n",
    },
    "plt_beside": {
        "main.pl": SHAPES,
        "main.plt": unit("test(a) :- area(2 by 3, 6).\ntest(b) :- area(2 by 3, 7)."),
    },
    "plt_that_loads": {
        "main.pl": SHAPES,
        "main.plt": unit(":- use_module(main).\ntest(a) :- area(2 by 3, 6)."),
    },
    "starting_itself": ":- initialization(run_tests).\n"
    + unit("test(a) :- true.\ntest(b) :- fail."),
}


def in_swipl(file: Path) -> Counter[tuple[str, str, int]]:
    command = ["swipl", "-f", "none", "-g", ORACLE, "-t", "halt", file.name]
    done = subprocess.run(
        command, cwd=file.parent, input="", capture_output=True, text=True, timeout=60
    )
    return Counter(tuple(json.loads(line)) for line in done.stdout.splitlines() if line[:2] == '["')


@pytest.mark.parametrize("trust", [False, True], ids=["sandboxed", "trusted"])
@pytest.mark.parametrize("name", SUITES)
@pytest.mark.sampled(3)
def test_the_same_tests_pass_and_fail(name: str, trust: bool, tmp_path: Path) -> None:
    if name == "not_counted" and b"version 9.0." not in subprocess.check_output(
        ["swipl", "--version"]
    ):
        pytest.skip("later releases of plunit treat conditions otherwise")
    given = SUITES[name]
    for file, text in ({"main.pl": given} if isinstance(given, str) else given).items():
        (tmp_path / file).write_text(text)
    expected = in_swipl(tmp_path / "main.pl")
    found = kbengine.test(tmp_path / "main.pl", trust=trust)
    counted = [each for each in found.tests if each.status in ("passed", "failed")]
    assert expected
    assert Counter((each.status, each.unit, each.line) for each in counted) == expected
    assert found.passed + found.failed == expected.total()
