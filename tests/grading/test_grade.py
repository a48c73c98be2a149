import csv
import io
from pathlib import Path
from xml.etree import ElementTree

import pytest

import kbengine
from kbengine import KBEngineError

REFERENCE = "likes(ann, tea). likes(ann, _).\nlikes(bo, jam).\nhas(X) :- likes(X, _)."
BANDS = "band(Mark, Late, a) :- Mark >= 70, Late < 3, !.\nband(Mark, _, b) :- Mark >= 50, !.\nband(_, _, 0)."


@pytest.mark.parametrize(
    ("submission", "reason"),
    [
        ("likes(bo, jam). likes(ann, Any). likes(ann, tea). likes(bo, jam).", ""),
        ("likes(ann, tea). likes(bo, jam).", "1 missing answer (A = ann)"),
        ("likes(ann, tea). likes(ann, _). likes(bo, 'Jam').", "1 extra answer (A = bo, B = 'Jam')"),
        ("likes(A, B) :- likes(A, B).", "likes(_, _) keeps calling itself, on line 1"),
        ("likes(A, B) :- repeat, write(flood), fail.", "Stopped"),
        ("likes(ann, N) :- between(1, inf, N).", "more than 1,003 answers"),
        ("likes(_, _) :- halt.", "forbids halt/0"),
        (f"{REFERENCE}\n:- initialization((has(X), print(X), halt)).", ""),
        (":- halt.", "likes/2 is not defined"),
        ("\nlikes(_, _) :- 1 <= 2.", "mine.pl:2"),
        (":- include(reference).", "likes/2 is not defined"),
        ("likes(A, B) :- ask(reference, likes(A, B)).", "ask/2 is not defined"),
        ("atom(1).", "mine.pl:1"),
        ("", "likes/2 is not defined"),
    ],
)
def test_each_fails_for_its_own_reason(graded, submission, reason):
    found = graded(REFERENCE, submission, "likes(A, B).", time_limit=0.5)
    assert (found.passed, reason in found.reason()) == (not reason, True), found


def test_order_and_duplicates_count_only_if_asked(graded):
    files = "n(1). n(2).", "n(2). n(1).", "?- n(X)."
    assert [graded(*files, **{name: True}).passed for name in ("ordered", "duplicates")] == [
        False,
        True,
    ]
    files = "n(1). n(2).", "n(1). n(1). n(2).", "n(X)."
    assert [graded(*files, **{name: True}).passed for name in ("ordered", "duplicates")] == [
        True,
        False,
    ]
    assert not graded("n(1).", "n(1.0).", "n(X).").passed


def test_a_mistake_says_why(graded):
    [found] = graded(
        "big(X) :- member(X, [5, 9]), X > 5.",
        "big(X) :- member(X, [5, 9]), X < 9.",
        "% Look up.\nbig(X).",
    ).mistakes
    assert (found.expected, found.came, found.hint) == (("X = 9",), ("X = 5",), "Look up.")
    assert ["9 < 9 fails" in found.why[0], "5 < 9" in found.why[1]] == [True, True]


def test_each_goal_starts_afresh_and_given_clauses_win(graded, write):
    write("given.pl", "ok(X) :- X > 0.")
    counter = "n(0). next(M) :- retract(n(N)), M is N + 1, assertz(n(M))."
    goals = ":- include(given).\nnext(N).\nnext(N), ok(N)."
    assert graded(counter, "next(1).", goals).passed
    assert graded(counter, "next(0). ok(_).", goals).mistakes[1].came == ()


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("band(Mark, Late, a) :- Mark >= 70, Late < 3", "band(Late, Mark, a) :- 3 > Mark, \\+ Late < 70", ""),
        ("Mark, Late, a", "Late, Mark, a", "once(band("),
        (">= 50", "> 50", "once(band(50, "),
        (", a)", ", 'A')", "Outcome = 'A'"),
        (", a)", ', "a")', 'Outcome = "a"'),
        ("_, 0)", "_, 0.0)", "Outcome = 0.0"),
        ("Late < 3", "Late <= 2", "mine.pl:1"),
        ("band(", "grade(", "does not define band/3"),
        ("band(Mark, _, b) :- Mark >= 50", "feature(mark, real(60, 99)).\nband(Mark, _, b) :- Mark >= 55", "once(band("),
        ("Mark >= 50", "atom_length(Mark, _), Mark >= 50", "cannot be proved"),
    ],
)  # fmt: skip
def test_a_theory_needs_no_goals(graded, old, new, reason):
    found = graded(BANDS, BANDS.replace(old, new))
    assert (found.passed, reason in found.reason()) == (not reason, True), found


@pytest.mark.parametrize(
    ("reference", "right", "wrong"),
    [
        ("hot(T) :- T > 30. cold(T) :- T < 5.", "cold(X) :- 5 > X. hot(X) :- X > 30.", "hot(T) :- T > 30. cold(T) :- T =< 5."),
        ("say(T) :- T > 3 -> write(hot) ; write(mild).", "say(X) :- X =< 3 -> write(mild) ; write(hot).", "say(T) :- T > 3 -> write('Hot') ; write(mild)."),
        ("can(ann, read). can(ann, write).", "can(ann, write). can(ann, read).", "can(ann, read)."),
        ("f(P, ok) :- pay(P, X), X > 3.\nf(_, no).", "f(Id, ok) :- pay(Id, N), 3 < N, !.\nf(_, no).", "f(P, ok) :- pay(P, X), X > 4.\nf(_, no)."),
    ],
)  # fmt: skip
def test_other_shapes_need_none(graded, reference, right, wrong):
    assert graded(reference, right).reason() == ""
    assert not graded(reference, wrong).passed


@pytest.mark.parametrize(
    ("reference", "goals", "message"),
    [
        ("len([], 0). len([_|T], N) :- len(T, M), N is M + 1.", None, "`goals`"),
        ("n(1).", "n(_).\nm(X).", r"goals\.pl:2: the reference does not finish.*m/1"),
        ("n(1).", "% nothing", "no goal"),
        ("n(1).", "a :- b.", r"goals\.pl:1: this is no goal"),
        ("n(1).", ":- load('../other').\nn(_).", "outside the folder"),
        ("n(1).", ":- dynamic a/0.\nn(_).", "can have the directives"),
    ],
)
def test_the_instructors_own_mistakes_stop_the_grading(graded, reference, goals, message):
    with pytest.raises(KBEngineError, match=message):
        graded(reference, "n(1).", goals)


def test_a_class_in_every_form(cli, write):
    for name, text in {
        "ref": "n(1).",
        "goals": "n(X).",
        "=cmd/hw": "n(1).",
        "bo/hw": "n('\\e<').",
        ".x/hw": "",
    }.items():
        write(f"class/{name}.pl", text)
    words = ["grade", "class/ref.pl", "class", "absent.pl", "--goals", "class/goals.pl"]
    run = cli(*words, "--json")
    assert (run.status, [(s["name"], s["passed"]) for s in run.json["submissions"]]) == (
        1,
        [("=cmd", True), ("bo", False), ("absent", False)],
    )
    assert "1 of 3 submissions passed." in cli(*words).out
    assert list(csv.reader(io.StringIO(cli(*words, "--to", "csv").out)))[1][:3] == [
        "'=cmd",
        "true",
        "1",
    ]
    cli(*words, "-o", "marks.xml")
    assert [
        [part.tag for part in case] for case in ElementTree.parse("marks.xml").iter("testcase")
    ] == [[], ["failure"], ["error"]]
    assert cli(*words, "-o", "class/bo/hw.pl").status == 2
    assert Path("class/bo/hw.pl").read_text().startswith("n(")


def test_a_file_that_a_folder_leaves_out_is_named(write):
    reference, goals = write("reference.pl", REFERENCE), write("goals.pl", "has(X).")
    write("class/one.pl", REFERENCE), write("class/two.txt", REFERENCE), write("class/.hidden", "")
    with pytest.warns(kbengine.KBEngineWarning, match=r"endings: two\.txt\. Give"):
        assert [each.name for each in kbengine.grade(reference, "class", goals)] == ["one"]
    assert [each.passed for each in kbengine.grade(reference, "class/two.txt", goals)] == [True]
