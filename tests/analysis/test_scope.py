"""Just outside what translation models, a verdict is unknown or says what it covers."""

import pytest

from kbengine import KBEngineWarning, RulesError, check, diff, loads, merge, simplify

LENGTH = "len([], 0).\nlen([_|T], N) :- len(T, M), N is M + 1.\n"
FLAG = """\
:- dynamic wet/0.
note(Rain) :- ( Rain > 4 -> assertz(wet) ; true ).
go(Rain, cycle) :- note(Rain), Rain < 1.
go(_, bus) :- wet.
go(_, walk).
"""
DOORS = """\
opens(Person, Door) :- holds(Person, Key), fits(Key, Door).
holds(kim, brass).
holds(lee, iron).
fits(brass, front).
fits(iron, shed).
"""


@pytest.mark.parametrize(
    ("text", "changed", "reason"),
    [
        (LENGTH, LENGTH.replace("0", "1"), "a list or another structure"),
        ("area(square(2), 4).", "area(square(2), 5).", "a list or another structure"),
        (FLAG, FLAG.replace("bus", "tram"), "asserts or retracts"),
        (
            "f(W, a) :- atom_length(W, N), N < 3.\nf(_, b).",
            "f(W, a) :- atom_length(W, N), N < 30.\nf(_, b).",
            "atom_length/2",
        ),
    ],
    ids=["recursion", "compound", "assert", "built-in"],
)
def test_nothing_is_proved_and_no_gate_opens(cli, write, text, changed, reason):
    found = check(loads(text))
    assert (found.exact, found.dead_rules, found.has_defects) == (False, (), False)
    assert reason in " ".join(found.notes)
    assert diff(loads(text), loads(changed)).equivalent is not True
    assert cli("check", write("r.pl", text)).status == 1
    assert cli("diff", "r.pl", write("s.pl", changed)).status == 1
    with pytest.raises(RulesError, match="and simplify needs"):
        simplify(loads(text))


@pytest.mark.parametrize(
    ("text", "status", "said"),
    [
        ("heavy(Mass) :- Mass > 5.\nfast(Speed) :- Speed > 9.", 2, "may not be classes"),
        ("twice(X, Y) :- Y is 2 * X.\nhalf(X, Y) :- Y is X / 2.", 2, "--predicate"),
        ("heavy(Mass) :- Mass > 5.\nlight(Mass) :- Mass =< 5.", 0, "are read as classes"),
    ],
)
def test_separate_jobs_are_not_taken_for_classes(cli, write, text, status, said):
    run = cli("check", write("r.pl", text))
    assert run.status == status
    assert said in run.out + run.err


def test_a_verdict_on_a_relation_says_what_it_leaves_out():
    found, checked = diff(loads(DOORS), loads(DOORS + "fits(brass, shed).")), check(loads(DOORS))
    with pytest.warns(KBEngineWarning) as warned:
        simplify(loads("feature(holds, one_of([brass, iron])).\n" + DOORS))
    assert found.covers.startswith("Prolog's first answer")
    for notes in (found.notes, checked.notes, [str(each.message) for each in warned]):
        for part in ("holds/2 are set aside", "later facts of fits/2", "diff_answers"):
            assert part in " ".join(notes)


def formula(expression, domain):
    return loads(f"feature(x, {domain}).\nf(X, Y) :- Y is {expression}.")


@pytest.mark.parametrize(
    ("one", "other", "domain", "share", "exact"),
    [
        ("3 * X", "X + 2", "integer(0, 4)", 0.8, False),
        ("3 * X", "X + 2", "real(0, 4)", 1, True),
        ("X + 1", "X + 2", "integer(0, 4)", 1, True),
        ("X / 10", "X * 0.1", "integer(1, 4)", 0.25, False),
    ],
)
def test_formulas_that_agree_in_part(one, other, domain, share, exact):
    found = diff(formula(one, domain), formula(other, domain))
    assert (found.equivalent, found.exact) == (False, exact)
    assert found.disagreement_volume == pytest.approx(share, abs=0.01)


@pytest.mark.parametrize(
    ("expressions", "vote", "answers"),
    [
        (["3 * X", "X + 2"], "unanimity", None),
        (["3 * X", "X + 2"], "majority", None),
        (["3 * X", "X + 2", "X + 20"], "majority", None),
        (["3 * X", "X + 2"], "priority", [3, 6]),
        (["X + 2", "3 * X", "3 * X"], "majority", [3, 6]),
        (["3 * X", "X + 2", "X + 20"], "unanimity", [None, None]),
        (["X + 1", "X + 2"], "majority", [None, None]),
    ],
)
def test_a_vote_that_hangs_on_where_formulas_cross_is_refused(expressions, vote, answers):
    voters = [formula(expression, "real(0, 4)") for expression in expressions]
    if answers is None:
        with pytest.raises(RulesError, match="may agree on some instances and not on others"):
            merge(voters, vote=vote)
    else:
        assert merge(voters, vote=vote).predict({"x": [1, 2]}).tolist() == answers
