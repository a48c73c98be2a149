"""A mark depends only on that student's work and that goal."""

import re

import pytest

import kbengine
from kbengine import KBEngineError

LISTS = """last([X], X).
last([_|T], X) :- last(T, X).
member(X, [X|_]).
member(X, [_|T]) :- member(X, T).
common(A, B, X) :- member(X, A), member(X, B)."""
DOUBLE = "double(X, Y) :- Y is 2 * X."


@pytest.mark.parametrize(
    ("submission", "right"),
    [
        ("% to do", []),
        (":- use_module(library(lists)).", []),
        ("common(A, B, X) :- last(A, _), member(X, A), member(X, B).", [3]),
        (LISTS, [1, 2, 3]),
    ],
)
def test_the_library_answers_for_no_task(graded, submission, right):
    goals = "last([a], X).\nmaplist(last, [[a]], X).\nmember(A, [[1], [2]]), common(A, [1], X)."
    found = graded(LISTS, submission, goals)
    assert sorted({1, 2, 3} - {each.number for each in found.mistakes}) == right


@pytest.mark.parametrize(
    "goal",
    [
        "forall(member(_X, [1, 2]), (double(_X, _Y), _Y =:= 2 * _X)).",
        "maplist(double, [1, 2], Ys).",
        "checked(3).",
    ],
)
def test_the_goals_own_helpers_are_the_instructors(graded, write, goal):
    write("given.pl", "checked(N) :- forall(member(X, [N]), double(X, 6)).")
    goals = f":- include(given).\n{goal}"
    own = "forall(_, _). maplist(_, _, [2, 4]). member([X|_], X). member([_|T], X) :- member(T, X)."
    assert not graded(DOUBLE, f"{own}\ndouble(_, 0).", goals).passed
    assert graded(DOUBLE, f"{own}\ndouble(X, Y) :- member([X], Z), Y is Z + Z.", goals).passed


def test_a_goal_has_the_references_libraries(graded):
    reference = ":- use_module(library(clpfd)).\ndouble(X, Y) :- Y #= 2 * X."
    assert graded(reference, DOUBLE, "X in 1..2, label([X]), double(X, Y).").passed


@pytest.mark.parametrize(
    ("bad", "lines"),
    [
        ("c(X) :- a(X) b(X).\nd :- (.", [2, 3]),
        ("length([], 0). length([_|T], N) :- length(T, M), N is M + 1. e(1).", [2]),
        ("c :- write('open).", [2]),
        ("c(X) :- a(X). X > 1.", [2]),
        ("c :- 1.\n:- dynamic atom/1.", [2, 3]),
        ("c(X) :-\n  a(X),\n  .", [3]),
        ("lists:append(1, 2, 3).", [2]),
    ],
)
def test_a_bad_clause_is_left_out_and_reported(graded, bad, lines):
    submission = f"a(1).\n{bad}\n:- assertz(b(2))."
    found = graded("a(1). b(2).", submission, "a(X). b(X).")
    assert (found.right, [int(each.split(":")[1]) for each in found.errors]) == (2, lines), found


@pytest.mark.parametrize(
    "chatter",
    [
        "print_message(informational, format('at ~w', [X]))",
        "print_message(error, format('~w and ~w', [X])), print_message(silent, hello(X))",
        "ansi_format([bold], '~w', [X])",
        "put(65), put_code(10), put_code(user_error, 10), write_ln(X), displayq(X)",
        "current_output(S), format(S, '~w', [X]), flush_output(S)",
        "trace, notrace, nodebug, style_check(-singleton)",
    ],
)
def test_printing_and_debugging_cost_no_marks(graded, chatter):
    submission = f":- use_module(library(ansi_term)).\ndouble(X, Y) :- {chatter}, Y is X + X."
    found = graded(DOUBLE, submission, "double(2, Y).")
    assert (found.passed, found.notes) == (True, ()), found


def test_a_good_clause_beside_a_bad_one_stays(graded):
    assert graded("a(1). a(2).", "a(1). atom(x). a(2).", "a(X).").passed


def test_a_loop_costs_its_own_goal_and_is_named(graded):
    reference = "down(N, done) :- N =< 0, !.\ndown(N, R) :- M is N - 1, down(M, R)."
    goals = "down(-1, R).\ndown(3, R).\ncatch(down(-1, _), _, true)."
    found = graded(reference, reference.replace("=<", "=:="), goals, inferences=300_000)
    assert [each.number for each in found.mistakes] == [1, 3]
    for each in found.mistakes:
        assert each.problem.startswith("mine.pl:2: Stopped after 300,000 inferences. down(")


def test_a_home_made_repeat_is_no_left_recursion(graded):
    counting = "again.\nagain :- again.\nn(N) :- S = s(0), again, arg(1, S, M), N is M + 1, "
    assert graded("n(50000).", counting + "nb_setarg(1, S, N), N >= 50000, !.", "n(N).").passed


@pytest.mark.parametrize(
    "submission",
    [
        "n(N) :- flag(tries, N, N + 1), N >= 9000, !.\nn(N) :- n(N).",
        "m(N) :- m(N), true.\nm(9000).\nn(N) :- call_with_depth_limit(m(N), 5000, _), !.",
    ],
)
def test_a_left_recursion_that_can_end_is_not_cut_short(graded, submission):
    assert graded("n(9000).", submission, "n(N).").passed


def test_a_left_recursion_through_another_predicate_is_stopped_soon(graded):
    mutual = "parent(X, Y) :- child(Y, X).\nparent(a, b).\nchild(X, Y) :- parent(Y, X)."
    found = graded("parent(a, b).", mutual, "parent(X, Y).").reason()
    assert ("after 8,000 inferences" in found, "is left recursion" in found) == (True, True), found


@pytest.mark.parametrize("inferences", range(300_000, 300_500, 100))
def test_a_walk_down_a_list_is_not_blamed_for_the_loop_round_it(graded, inferences):
    submission = """rep(X, N, L) :- all(X, L), len(L, N).
all(_, []).
all(X, [X|T]) :- all(X, T).
len([], 0).
len([_|T], N) :- len(T, M), N is M + 1."""
    found = graded("rep(a, 1, [a]).", submission, "rep(a, 1, L).", inferences=inferences).reason()
    assert ("len(" in found, "rep(" in found or "all(" in found) == (False, True), found


@pytest.mark.parametrize("inferences", range(300_000, 300_003))
def test_a_slow_walk_down_a_list_is_no_loop(graded, inferences):
    naive = "rev([], []).\nrev([H|T], R) :- rev(T, S), app(S, [H], R).\n"
    naive += "app([], L, L).\napp([H|T], L, [H|R]) :- app(T, L, R)."
    goal = "numlist(1, 2000, _L), rev(_L, [X|_])."
    found = graded("rev(L, R) :- reverse(L, R).", naive, goal, inferences=inferences).reason()
    assert re.search(r"rev\([^)]*\) was still running", found), found


def test_directives_that_loop_cost_no_other_goal(graded):
    submission = f"{DOUBLE}\nspin :- spin.\n" + ":- spin.\n" * 4
    found = graded(DOUBLE, submission, "double(2, Y).", time_limit=0.2)
    assert (found.passed, "spin keeps calling itself" in found.notes[0]) == (True, True), found


def test_a_first_line_with_a_hash_is_a_comment(graded):
    found = graded("a(1). b(2).", "# Ann's homework\na(1).\nc :- (.\nb(2).", "a(X). b(X).")
    assert (found.right, len(found.errors)) == (2, 1), found


COUNTER = "count(0).\nstep(M) :- retract(count(N)), M is N + 1, assertz(count(M))."
MEMO = "step(M) :- seen(M), !.\nstep(1) :- assertz(seen(1))."


@pytest.mark.parametrize(
    ("submission", "reason"),
    [
        (COUNTER, "mine.pl:2: count/1 is static. Declare it dynamic."),
        (MEMO, "mine.pl:1: seen/1 is not defined."),
        (f":- dynamic seen/1.\n{MEMO}", ""),
        (f":- dynamic([seen/1], [incremental(true)]).\n{MEMO}", ""),
        (f":- retractall(seen(_)).\n{MEMO}", ""),
        (f":- initialization(reset).\n{MEMO}\nreset :- retractall(seen(_)).", ""),
        ("step(0) :- fail.\n:- step(_) ; true.\nstep(1).", ""),
        ("step(M) :- assertz(seen(1)), seen(M).", ""),
        ("seen(0).\nstep(M) :- abolish(seen/1), assertz(seen(1)), seen(M).", ""),
    ],
)
def test_dynamic_is_needed_if_the_reference_declares_it(graded, submission, reason):
    goals = "step(M).\nstep(1)."
    found = graded(f":- dynamic count/1.\n{COUNTER}", submission, goals)
    assert [each.problem for each in found.mistakes] == [reason] * (2 if reason else 0)
    assert graded(COUNTER, submission, goals).passed


def test_a_goal_does_not_make_a_predicate_dynamic_for_the_next(graded):
    program = "on(a).\nadd(X) :- assertz(on(X))."
    found = graded(f":- dynamic on/1.\n{program}", program, "add(b).\nassertz(on(b)).\nadd(b).")
    assert found.right == 0
    assert graded("on(a).", "on(a).", "assertz(on(b)), on(X).").passed


def test_a_long_proof_is_shown_by_its_top(graded):
    fib = "fib(0, 0).\nfib(1, 1).\n"
    fib += "fib(N, F) :- N > 1, A is N-1, B is N-2, fib(A, X), fib(B, Y), F is X+Y."
    [found] = graded(fib, fib.replace("fib(0, 0)", "fib(0, 1)"), "fib(12, F).").mistakes
    assert [len(each.splitlines()) <= 25 for each in found.why] == [True, True]
    assert found.why[1].startswith("fib(12, 233)")
    assert "fib(11, 144)" in found.why[1]


def test_what_one_goal_asserts_is_undefined_for_the_next(graded):
    program = "fill :- assertz(seen(1)).\nnone :- \\+ seen(_)."
    found = graded(f":- dynamic seen/1.\n{program}", program, "none.\nfill.\nnone.")
    assert [each.number for each in found.mistakes] == [1, 3]


def test_an_error_is_given_with_its_line(graded):
    found = graded(DOUBLE, "\ndouble(X, Y) :- Y is X * _, Y > 0.", "double(2, Y).")
    assert "mine.pl:2: A variable has no value" in found.reason()


def test_slow_is_not_wrong(graded):
    reference = "fib(N, F) :- F is round(((1 + sqrt(5)) / 2) ** N / sqrt(5))."
    naive = (
        "fib(N, N) :- N < 2, !.\nfib(N, F) :- A is N-1, B is N-2, fib(A, X), fib(B, Y), F is X+Y."
    )
    assert graded(reference, naive, "fib(24, F).").passed
    assert not graded(reference, naive, "fib(24, F).", inferences=10_000).passed


@pytest.mark.parametrize("seed", range(12))
def test_what_a_stopped_goal_asserted_is_gone(graded, seed):
    reference = ":- dynamic n/1.\nfill.\ncount(N) :- aggregate_all(count, n(_), N)."
    submission = reference.replace("fill.", "fill :- assertz(n(1)), fill.")
    found = graded(reference, submission, "fill.\ncount(N).", inferences=5000 + seed)
    assert [each.number for each in found.mistakes] == [1]


def test_a_library_loads_outside_the_limit(graded):
    late = "n(X) :- G = list_to_heap([1-a], H), call(G), heap_size(H, X)."
    assert graded("n(1).", late, "n(X).", inferences=5000).passed


def test_both_get_the_same_random_numbers(graded):
    program = ":- dynamic n/1.\n:- X is random(999999), assertz(n(X)).\nr(X) :- random(X)."
    assert graded(program, program, "n(X).\nr(X).\nrandom_permutation([1,2,3,4,5,6], L).").passed


def test_a_reference_whose_answers_vary_is_refused(graded):
    with pytest.raises(KBEngineError, match=r"goals\.pl:1: the reference gives other answers"):
        graded("t(X) :- get_time(X).", "t(1).", "t(X).")


@pytest.mark.parametrize(
    ("wanted", "given", "is_right"),
    [
        ("0.1 + 0.2", "0.3", True),
        ("0.0", "0.1 + 0.2 - 0.3", True),
        ("1.0e10", "1.0e10 + 1", False),
        ("6.6e-34", "0.0", False),
        ("pi", "3.14159265", False),
    ],
)
def test_floats_that_differ_by_rounding_are_equal(graded, wanted, given, is_right):
    files = (f"n(f([X])) :- X is {each}." for each in (wanted, given))
    assert graded(*files, "n(X).").passed is is_right


def test_feedback_has_only_the_answers_that_differ(graded):
    found = graded("n(X) :- between(1, 50, X).", "n(X) :- between(3, 50, X).", "n(X).")
    assert "2 missing answers (X = 1 ; X = 2)" in found.details()
    assert "X = 3" not in found.details()
    swapped = graded("n(1). n(2). n(3).", "n(1). n(3). n(2).", "n(X).", ordered=True)
    assert swapped.reason().endswith("number 2 is X = 3, not X = 2.")


@pytest.mark.parametrize("others", ["", "ok(z)."])
def test_a_negation_that_comes_too_early_is_named(graded, others):
    facts = f"n(a). n(b). bad(b).\n{others}\n"
    [found] = graded(
        facts + "ok(X) :- n(X), \\+ bad(X).", facts + "ok(X) :- \\+ bad(X), n(X).", "ok(X)."
    ).mistakes
    assert found.remarks[0].startswith("mine.pl:3: \\+ bad(X) can run before X has a value")
    assert ("bad(b)" if not others else "ok(a)") in found.why[0]


def test_the_warnings_of_loading_are_shown(graded):
    assert (
        "mine.pl:1: singleton variable Y" in graded("n(1).", "n(X) :- m(Y, X).", "n(X).").details()
    )


def names_in(write, files, *paths, **options):
    reference = write("reference.pl", "a(1). b(2).")
    for name, text in files.items():
        write(name, text)
    grades = kbengine.grade(reference, paths, write("goals.pl", "a(X). b(X)."), **options)
    return {each.name: each.right for each in grades}


def test_a_subfolder_is_one_student(write):
    files = {
        "class/ann/one.pl": "a(X) :- h(X).",
        "class/ann/two.pl": "b(2). h(1).",
        "class/bo/main.pl": ":- use_module(lib/more).\n:- include(rest).",
        "class/bo/rest.pl": "b(2). c :- (.",
        "class/bo/lib/more.pl": ":- module(more, [a/1]).\na(1).",
        "class/cy/hw.pl": ":- consult('../ann/two').\n:- consult('../../reference').",
        "class/di.pl": "a(1).",
    }
    assert names_in(write, files, "class") == {"ann": 2, "bo": 2, "cy": 0, "di": 1}
    with pytest.warns(kbengine.KBEngineWarning, match="gus/hw.txt"):
        found = names_in(write, {"class/gus/hw.txt": ""}, "class", folder="class")
    assert found == {"ann": 2, "bo": 2, "cy": 0, "di": 1, "gus": 0}


def test_a_subfolder_with_two_answers_may_be_one_student_or_two(write):
    files = {
        "class/di.pl": "a(1).",
        "class/late/ed.pl": "a(1).",
        "class/late/flo.pl": "a(1). b(2).",
    }
    with pytest.raises(KBEngineError, match=r"late: ed\.pl, flo\.pl answer the same.*'files'"):
        names_in(write, files, "class")
    assert names_in(write, {}, "class", folder="class") == {"di": 1, "late": 2}
    assert names_in(write, {}, "class", folder="files") == {"di": 1, "ed": 1, "flo": 2}


def test_a_folder_that_is_given_is_a_class_unless_its_files_complete_one_another(write):
    assert names_in(write, {"c/x.pl": "a(1). b(2).", "c/y.pl": ""}, "c") == {"x": 2, "y": 0}
    files = {"ann/one.pl": "a(1).", "ann/two.pl": "b(2)."}
    with pytest.warns(kbengine.KBEngineWarning, match="one submission"):
        assert names_in(write, files, "ann") == {"ann": 2}
    assert names_in(write, files, "ann", folder="class") == {"one": 1, "two": 1}
    assert names_in(write, {}, "c", folder="submission") == {"c": 2}


def test_a_link_may_not_leave_a_students_folder(write, tmp_path):
    write("ann/hw.pl", "a(1).")
    (tmp_path / "ann/more.pl").symlink_to(tmp_path / write("bo.pl", "a(1). b(2)."))
    assert names_in(write, {}, "ann", folder="submission") == {"ann": 1}
    assert names_in(write, {}, "ann", folder="class") == {"hw": 1, "more": 2}


@pytest.mark.parametrize(
    "files",
    [
        {"one.pl": "a(X) :- h(X). h(1).", "two.pl": "b(X) :- h(X). h(2)."},
        {"hw.pl": ":- consult(first).\na(1).", "first.pl": "a(0). a(5). b(2)."},
        {"backup.pl": "a(0). b(2).", "hw.pl": "a(1). b(2)."},
        {"hw.pl": "a(1). b(2).", "run.pl": ":- consult(hw).\n:- halt."},
        {"a_ops.pl": ":- op(200, xfx, to).\nh(1 to 2).", "hw.pl": "a(X) :- h(X to _). b(2)."},
    ],
)
def test_the_files_of_one_student(write, files):
    inside = {f"ann/{name}": text for name, text in files.items()}
    assert names_in(write, inside, "ann", folder="submission") == {"ann": 2}


def test_a_goal_that_is_passed_as_data_is_no_way_to_the_library(graded):
    assert graded(LISTS, "", "G = last([a, b], X), call(G).").right == 0


def test_a_students_helper_outlives_an_included_namesake(graded, write):
    write("given.pl", "build(N, t(N)) :- N > 0.")
    mine = "double(X, Y) :- build(X, Y).\nbuild(X, Y) :- Y is X + X."
    assert graded(DOUBLE, mine, ":- include(given).\nbuild(2, t(N)), double(N, Y).").passed


def test_right_answers_may_come_many_times(graded):
    assert graded("n(1).", "n(1) :- between(1, 3000, _).", "n(X).").passed


@pytest.mark.parametrize(("bound", "problem"), [(5, ""), (3, "1 missing answer (X = 2, Y = 3)")])
def test_finite_constraints_are_compared_by_their_values(graded, bound, problem):
    head = ":- use_module(library(clpfd)).\np(X, Y) :- [X, Y] ins 0..9, "
    mine = f"{head}Y #= 5 - X, 2 * X #< {bound}."
    found = graded(f"{head}X + Y #= 5, X #< Y.", mine, "p(X, Y).")
    assert (found.passed, problem in found.reason()) == (not problem, True), found


@pytest.mark.parametrize(("kind", "is_right"), [("", False), (" as incremental", True)])
def test_only_an_incremental_table_sees_a_change(graded, kind, is_right):
    size = "size(N) :- aggregate_all(count, item(_), N)."
    tabled = f":- table size/1{kind}.\n:- dynamic item/1{kind}.\n{size}"
    goals = "size(A), assertz(item(x)), size(B).\nsize(A)."
    found = graded(f":- dynamic item/1.\n{size}", tabled, goals)
    assert [each.number for each in found.mistakes] == ([] if is_right else [1])


def test_constraints_in_an_answer_are_pointed_out(graded):
    with pytest.warns(kbengine.KBEngineWarning, match="carry constraints"):
        assert graded("n(X) :- dif(X, a).", "n(Y) :- dif(Y, a).", "n(X).").passed
