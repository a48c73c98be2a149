"""Parts, hidden goals, forbidden predicates, generated goals and plunit suites."""

import json
from pathlib import Path
from random import Random

import pytest

import kbengine
from kbengine import KBEngineError
from kbengine.errors import Location
from kbengine.grading.generators import generator
from kbengine.syntax.reader import read_term

REVERSE = "rev(L, R) :- rev(L, [], R).\nrev([], R, R).\nrev([H|T], A, R) :- rev(T, [H|A], R).\n"
GOALS = """rev([a], R).
:- part(short, 1).
rev([], R). rev([b], R). rev([b, c], R).
:- part('long lists', 6, hidden).
% Think of the quince.
rev([quince, fig], R).
"""
SUITE = """:- consult(reference).
sample([a, b]).
:- begin_tests(rev).
twice(L, R) :- rev(L, M), rev(M, R).
test(empty, R == []) :- rev([], R).
test(two, R == [b, a]) :- sample(L), rev(L, R).
test(each, [forall(member(L, [[1], [1, 2]])), R == L]) :- twice(L, R).
test(later, blocked(not_yet)) :- fail.
:- end_tests(rev).
"""


def test_a_part_shares_its_points(graded):
    found = graded(REVERSE, "rev(L, L).", GOALS)
    assert (found.score, found.max_score) == (pytest.approx(1 + 2 / 3), 8)
    assert [(each.name, each.max_score) for each in found.parts] == [
        ("short", 1),
        ("long lists", 6),
    ]


@pytest.mark.parametrize("form", ["table", "csv", "json", "junit", "gradescope"])
@pytest.mark.parametrize(
    "clause", ["rev(L, L) :- print(L).", "rev(L, _) :- throw(L).", "rev(L, R) :- rev(L, R)."]
)
@pytest.mark.sampled(2)
def test_a_hidden_goal_is_in_no_report(cli, write, form, clause):
    files = write("ref.pl", REVERSE), write("mine.pl", clause), "--goals", write("goals.pl", GOALS)
    run = cli("grade", *map(str, files), "--to", form)
    assert (run.status, "quince" in run.out + run.err) == (1, False)
    if form != "csv":
        assert "quince" in cli("grade", *map(str, files), "--to", form, "--show-hidden").out


def test_gradescope(cli, write):
    write("ref.pl", REVERSE), write("goals.pl", GOALS), write("work/a.pl", "rev(L, L).\n<b>.")
    cli(
        "grade", "ref.pl", "work", "--goals", "goals.pl", "--to", "gradescope", "-o", "results.json"
    )
    page = json.loads(Path("results.json").read_text())
    assert (page["output_format"], "a.pl:2" in page["output"]) == ("text", True)
    assert page["score"] == pytest.approx(sum(each["score"] for each in page["tests"]))
    assert page["tests"][-1] == {
        "name": "long lists: hidden goal 5",
        "score": 0,
        "max_score": 6,
        "status": "failed",
        "output": "Wrong.",
        "visibility": "hidden",
    }
    assert cli("grade", "ref.pl", "work", "ref.pl", "--to", "gradescope").status == 2


@pytest.mark.parametrize(
    ("body", "name"),
    [
        ("reverse(L, R)", "reverse/2"),
        ("lists:reverse(L, R)", "reverse/2"),
        ("atom_concat(rev, erse, N), G =.. [N, L, R], G", "reverse/2"),
        ("maplist(reverse, [L], [R])", "reverse/2"),
        ("assertz((r(A, B) :- reverse(A, B))), r(L, R)", "reverse/2"),
        ("catch(reverse(L, R), _, rev(L, [], R))", "reverse/2"),
        ("backwards(L, R).\n:- use_module(library(lists), [reverse/2 as backwards])", "reverse/2"),
        ("ports(maplist(reverse, [L], [R]))", "ports/1"),
        ("oracle(L, R)", "oracle/2"),
        ("rev(L, [], R), !", "!/0"),
        ("( rev(L, [], R) -> true ; fail )", "->/2"),
    ],
)
def test_a_forbidden_predicate_however_it_is_reached(graded, write, body, name):
    write("given.pl", "oracle(L, R) :- reverse(L, R), !.")
    goals = ":- include(given).\n:- forbid([reverse/2, oracle/2, (!)/0, (->)/2]).\n"
    goals += "reverse([a, b], L), oracle(L, _), rev(L, R), !."
    assert graded(REVERSE, REVERSE, goals).passed
    found = graded(REVERSE, REVERSE.replace("rev(L, [], R)", body), goals)
    assert f"The assignment forbids {name}" in found.reason()


@pytest.mark.parametrize(
    "files",
    [
        {"a.pl": ":- reverse([a, b], R), assertz(rev([a, b], R))."},
        {"a.pl": ":- initialization((oracle([a, b], R), assertz(rev([a, b], R))))."},
        {"a.pl": ":- dynamic oracle/2.\n:- oracle([a, b], R), assertz(rev([a, b], R))."},
        {"a.pl": ":- true.\nfill :- reverse([a, b], R), assertz(rev([a, b], R)).\n:- fill."},
        {"a.pl": "r(R) :- reverse([a, b], R).", "b.pl": ":- r(R), assertz(rev([a, b], R))."},
        {
            "a.pl": ":- consult(b).\n:- r(R), nb_setval(r, R).\nrev(_, R) :- nb_getval(r, R).",
            "b.pl": "r(R) :- reverse([a, b], R).",
        },
    ],
)
def test_directives_are_under_the_bans(write, files):
    write("given.pl", "oracle(L, R) :- reverse(L, R).")
    for name, text in files.items():
        write(f"ann/{name}", text)

    def graded(bans):
        goals = write("goals.pl", f":- include(given).\n{bans}\nrev([a, b], R).")
        [found] = kbengine.grade(write("reference.pl", REVERSE), "ann", goals, folder="submission")
        return found

    assert graded("").passed
    found = graded(":- forbid([reverse/2, oracle/2]).")
    assert (found.passed, "The assignment forbids" in found.details()) == (False, True)


def test_a_directive_may_use_what_is_not_forbidden_to_it(graded, write):
    write("given.pl", "sample(L) :- reverse([b, a], L).")
    goals = ":- include(given).\n:- forbid([reverse/2, retractall/1, asserta/1]).\nrev([a, b], R)."
    own = ":- true.\nreverse(_, [b, a]).\n:- sample(L), reverse(L, R), assertz(rev([a, b], R))."
    assert graded(REVERSE, own.replace("reverse", "back"), goals).passed
    assert graded(REVERSE, own, goals).passed


@pytest.mark.parametrize(
    ("body", "name"),
    [
        ("ask(k, reverse(L, R))", "ask/2"),
        ("kbengine:ask(k, reverse(L, R))", "ask/2"),
        ("assuming([], reverse(L, R))", "assuming/2"),
        ("why(k, reverse(L, R), _)", "why/3"),
    ],
)
def test_the_engine_is_no_way_round_a_ban(graded, write, body, name):
    write("k.pl", "k(1).")
    write("given.pl", "known(X) :- ask(k, k(X)).")
    goals = (
        ":- load(k).\n:- include(given).\n:- forbid([reverse/2]).\nask(k, k(X)), rev([a, X], R)."
    )
    around = REVERSE.replace("rev(L, [], R)", body)
    assert f"The assignment forbids {name}" in graded(REVERSE, around, goals).reason()
    helped = REVERSE.replace("rev(L, [], R)", "known(_), kb(k), rev(L, [], R)")
    assert graded(helped, helped, goals).passed
    with pytest.raises(KBEngineError, match=rf"reference\.pl:1: .* reached through {name}"):
        graded(around, REVERSE, goals)


@pytest.mark.parametrize(
    "goal",
    [
        "predict(mine, [x=9], Size).",
        "equivalent(size/2).",
        "theory(KB), predict(KB, [x=9], Size).",
        ":- include(given).\nsays(9, Size).",
    ],
)
def test_a_theory_is_under_the_bans(graded, write, goal):
    write("given.pl", "says(X, Size) :- predict(mine, [x=X], Size).")
    reference = "size(X, big) :- X > 5.\nsize(X, small) :- X =< 5."
    goals = f":- theory(mine, size/2).\n:- forbid([(\\+)/1]).\n{goal}"
    assert graded(reference, f"{reference}\nunused :- \\+ size(1, big).", goals).passed
    negated = reference.replace("X =< 5", "low(X)") + "\nlow(X) :- \\+ X > 5."
    assert "mine.pl:3: The assignment forbids \\+/1" in graded(reference, negated, goals).reason()


def test_a_forbidden_name_may_be_defined(graded):
    goals, own = ":- forbid([reverse/2]).\nrev([a, b], R).", "rev(L, R) :- reverse(L, R).\n"
    assert graded(REVERSE, own + "reverse([a, b], [b, a]).", goals).passed
    assert not graded(REVERSE, own + "reverse(L, R) :- lists:reverse(L, R).", goals).passed


@pytest.mark.parametrize(
    ("goals", "message"),
    [
        (":- forbid([reverse/3]).", "reverse/3 is no built-in"),
        (":- part(a, 1).\n:- part(b, 1).", "the part a has no goal"),
        (":- part(a, -1).", "0 points or more"),
        (":- part(a, 1, secret).", "can have the directives"),
        ("for_all([L = lists(1)], rev(L, R)).", r"lists\(1\) is no generator"),
        ("for_all([K = between(1, 2)], rev(L, R)).", "variables of the goal"),
        ("for_all([L = between(1, 2)], nothing(L)).", "nothing/1 is not defined"),
    ],
)
def test_mistakes_in_the_goals(graded, goals, message):
    with pytest.raises(KBEngineError, match=rf"(?s)goals\.pl:1.*{message}"):
        graded(REVERSE, REVERSE, f"{goals}\nrev([], R).")


@pytest.mark.parametrize(
    ("submission", "smallest"),
    [
        (REVERSE, None),
        ("rev([], []). rev([X], [X]). rev([X, Y], [Y, X]).", "rev([0, 0, 0], R)"),
        ("rev(L, R) :- list_to_set(L, S), reverse(S, R).", "rev([0, 0], R)"),
        ("rev(L, R) :- exclude(<(4), L, S), reverse(S, R).", "rev([5], R)"),
    ],
)
def test_generated_goals_give_the_smallest_failing_input(graded, submission, smallest):
    found = graded(REVERSE, submission, "for_all([L = list(between(0, 9))], rev(L, R)).")
    assert [each.instance for each in found.mistakes] == [smallest] * bool(smallest)


def test_inputs_that_the_reference_refuses_are_left_out(graded):
    goals = "for_all([A = between(0, 3), B = between(0, 3)], ratio(A, B, R))."
    submission = "ratio(_, 0, 0) :- !.\nratio(A, B, R) :- R is A / B."
    assert graded("ratio(A, B, R) :- R is A / B.", submission, goals).passed


@pytest.mark.parametrize("seed", range(20))
def test_what_is_smaller_could_have_been_drawn(seed):
    made = generator(read_term("list(p(between(-9, -2), one_of([a, b]), k), 1, 4)"), Location("t"))
    drawn = made.draw(Random(seed), 1)
    for value in made.smaller(drawn):
        assert value != drawn
        assert 1 <= len(value) <= len(drawn)
        assert all(-9 <= p.args[0] <= -2 and p.args[1:] in (("a", "k"), ("b", "k")) for p in value)


@pytest.mark.parametrize(
    ("submission", "wrong"),
    [
        (REVERSE + "sample(x). twice(_, no). member(_, _) :- fail.", []),
        ("rev(L, L).", ["rev:two"]),
        ("rev([], []).\nrev([H|T], R) :- rev([H|T], R).", ["rev:two", "rev:each"]),
        ("", ["rev:empty", "rev:two", "rev:each"]),
    ],
)
def test_a_plunit_suite_gives_a_point_a_test(graded, submission, wrong):
    found = graded(REVERSE, submission, SUITE)
    assert ([each.goal for each in found.mistakes], found.max_score) == (wrong, 3), found


def test_a_suite_can_be_a_hidden_part_with_bans(graded, write):
    write("suite.plt", SUITE)
    goals = ":- forbid([reverse/2]).\n:- part(all, 6, hidden).\n:- tests(suite)."
    found = graded(REVERSE, "rev([], []) :- !.\nrev(L, R) :- reverse(L, R).", goals)
    assert (found.score, "rev:" in str(found.to_dict())) == (2, False)


def test_a_suite_that_the_reference_fails_is_refused(graded):
    with pytest.raises(KBEngineError, match=r"goals\.pl:6: the reference fails rev:two"):
        graded("rev(L, L).", REVERSE, SUITE)


TABLE = """:- begin_tests(t).
case([1, 2], [2, 1]).
same(X, X).
test(rev, [forall(case(L, R)), Got == R]) :- rev(L, Got).
test(map, R == [a]) :- map(same, [a], R).
:- end_tests(t).
"""
MAP = "map(G, L, R) :- maplist(G, L, R).\n"


@pytest.mark.parametrize(
    "body",
    [
        "case(L, R)",
        "current_predicate(N/2), N \\== rev, N \\== same, call(N, L, R), !",
        "clause(case(L, R), true)",
        "atom_concat(ca, se, N), G =.. [N, L, R], retract(G)",
        "with_output_to(string(S), listing), atom_concat(ca, se, N), sub_atom(S, _, _, _, N), reverse(L, R)",
    ],
)
def test_a_suites_table_of_answers_is_out_of_reach(graded, body):
    found = graded(REVERSE + MAP, f"{MAP}rev(L, R) :- {body}.", TABLE)
    assert [each.goal for each in found.mistakes] == ["t:rev"]


def test_a_suite_that_loads_another_solution_is_told_so(graded, write):
    write("homework.pl", "rev(_, _).")
    with pytest.raises(KBEngineError, match="loads a solution, remove that"):
        graded(REVERSE, REVERSE, SUITE.replace("reference", "homework"))


@pytest.mark.parametrize("name", ["ann.txt", "ann", "ann.pl"])
def test_grades_are_never_written_over_a_submission(cli, write, name):
    reference, work = write("reference.pl", "p(1)."), write(name, "p(2).")
    run = cli("grade", reference, work, "--goals", write("goals.pl", "p(X)."), "-o", work)
    assert "is also an input" in run.err
    assert Path(work).read_text() == "p(2)."
