import pytest

import kbengine
from kbengine import KBEngineWarning

ACCESS = r"""can(User, Action) :- role(User, Role), grants(Role, Action), \+ suspended(User).
role(ann, admin). role(bo, clerk). role(cy, admin).
grants(admin, delete). grants(clerk, read).
suspended(User) :- strikes(User, N), N >= 3.
strikes(cy, 4). strikes(ann, 1).
"""


@pytest.mark.parametrize(
    ("goal", "holds", "cause"),
    [
        ("can(ann, delete)", True, "1 >= 3 fails"),
        ("can(bo, delete)", False, "grants(clerk, delete) fails   [no clause matches]"),
        ("can(cy, delete)", False, "strikes(cy, 4)   [line 5]"),
        ("can(di, _)", False, "role(di, _) fails"),
        ("forall(role(U, _), can(U, _))", False, "suspended(cy)"),
    ],
)
def test_it_goes_down_to_the_cause(engine, write, goal, holds, cause):
    engine.loads(ACCESS, name="access")
    found = engine.why(goal)
    assert (found.holds, found.to_dict()["proof"]["holds"]) == (holds, holds)
    assert cause in str(found)
    assert kbengine.why(write("access.pl", ACCESS), goal).proof.text == found.proof.text
    assert engine.query(f"why(({goal}))").output == f"{found}\n"


def test_it_changes_nothing_and_prints_nothing(engine):
    engine.loads("n(0). step :- retract(n(0)), writeln(gone), n(1).", name="kb")
    assert not engine.why("step")
    assert engine.query("why(kb, step, _), n(X)").to_dict()["solutions"] == [{"X": 0}]


@pytest.mark.parametrize("goal", ["down(100000)", "down(100000), fail", "wide", "path(1, 0)"])
def test_it_is_bounded(engine, goal):
    program = """down(0). down(N) :- N > 0, M is N - 1, down(M).
    wide :- between(1, 300, A), between(1, 300, B), A + B < 0.
    :- table path/2.
    path(X, Y) :- between(1, 40, X), between(1, 40, Y).
    path(X, Y) :- path(X, Z), path(Z, Y)."""
    engine.loads(program, name="kb")
    assert 0 < len(engine.why(goal, time_limit=60).proof.text) < 200_000


TRICKY = r"""
:- dynamic c/1, seen/1.
:- table reach/1.
c(0). c(10).
bump :- member(_, [a, b, c]), retract(c(N)), M is N + 1, assertz(c(M)), fail.
bump.
count(N) :- bump, c(N).
drain(L) :- findall(X, (retract(c(X)), retractall(c(_))), L).
reach(X) :- seen(X).
visit(X) :- assertz(seen(1)), reach(X).
tick(N) :- catch(nb_getval(n, M), _, M = 0), N is M + 1, nb_setval(n, N).
run(G) :- G.
run(_) :- c(10).
late(X) :- G = (member(X, [1, 2]), !), G, X > 1.
late(3).
either(A, B) :- A ; B.
both(A, B) :- A, B.
both(_, fail).
first(X) :- member(X, [1, 2, 3]), X > 1, !.
soft(X) :- ( member(X, [1, 2]) *-> X > 1 ; X = none ).
down(0) => true.
down(N), N > 0 => M is N - 1, down(M).
"""
GOALS = """count(X); count(3); count(1); count(0); drain(X); visit(X); reach(X); tick(X); late(X); first(X)
first(3); soft(X); down(2); !; fail; (true -> fail); (fail *-> true); (member(X, [1, 2]), !, X > 1)
(Y = !, member(X, [1, 2]), Y, X > 1); retract(c(X)); (dif(X, 0), c(X)); flag(f, X, X + 1)"""
CONTEXTS = ["{}", "run({})", "either({}, true)", "both({}, fail)", "\\+ {}", "forall({}, c(0))"]


@pytest.mark.parametrize("context", CONTEXTS)
def test_it_agrees_with_query(engine, context):
    for goal in map(context.format, GOALS.replace("\n", "; ").split("; ")):
        engine.loads(TRICKY, name="kb")
        found, solution = engine.why(goal), next(iter(engine.query(goal, limit=1)), None)
        assert found.holds is (solution is not None), goal
        assert found.to_dict()["proof"]["basis"] != "unexplained", goal
        if solution and context == "{}" and goal.endswith("(X)") and goal != "drain(X)":
            assert found.proof.text.startswith(goal.replace("X", str(solution["X"]))), goal


def test_it_says_when_no_tree_agrees():
    rules = kbengine.loads("now(T) :- statistics(inferences, T).\nn(0).\nf :- retract(n(0)), n(0).")
    found = kbengine.why(rules, "now(T)")
    assert (found.holds, found.to_dict()["proof"]["basis"]) == (True, "unexplained")
    assert "n(0) fails   [seen when it ran; the steps could not be reconstructed]" in str(
        kbengine.why(rules, "f")
    )


def test_chance_falls_the_same_way_in_the_tree():
    rules = kbengine.loads("toss(X) :- random_between(1, 1000000, X).")
    assert kbengine.why(rules, "toss(X)").to_dict()["proof"]["basis"] == "rule"


def test_a_subtraction_is_shown_as_written():
    rules = kbengine.loads("f(N, D) :- M is N - 1, K is M + D, K > 0.")
    assert str(kbengine.why(rules, "f(5, -2)")).splitlines()[1:3] == ["  4 is 5-1", "  2 is 4+ -2"]


def test_undefined_is_neither(engine):
    engine.loads(":- table p/0.\np :- tnot(p).", name="kb")
    assert engine.why("p").holds is None


def test_explain_shows_computed_values():
    rules = kbengine.loads("""
    band(Mass, Height, Band) :- member(Extra, [0, 5]), Index is Mass / Height + Extra, of(Index, Band).
    of(Index, _) :- Index < 12, !, fail.
    of(Index, high) :- Half is Index / 2, Half > 1.
    """)
    conditions = rules.explain({"Mass": 20, "Height": 2}).conditions
    assert conditions[0].values == {"Extra": 5}
    assert conditions[-1].values == {"Half": 7.5}


def test_explain_ignores_no_argument(cli, write):
    path = write("access.pl", ACCESS)
    run = cli("explain", path, "User=bo", "Action=delete")
    assert (run.status, run.out.splitlines()[0]) == (1, "can(bo, delete) fails   [line 1]")
    assert "by rule" in cli("explain", path, "User=bo", "Action=read").out
    assert "Actoin is not a feature" in cli("explain", path, "User=bo", "Actoin=read").err
    with pytest.warns(KBEngineWarning, match=r"ask why can\(bo, delete\)"):
        kbengine.load(path).explain({"User": "bo", "Action": "delete"})


def test_a_theory_can_call_what_its_facts_name():
    text = "f(X, Y) :- rule(X, G, Y), G.\nrule(X, big(X), a). rule(_, true, b).\nbig(X) :- X > 3."
    assert list(kbengine.loads(text, predicate="f/2").predict({"X": [5, 1]})) == ["a", "b"]


@pytest.mark.filterwarnings("ignore::kbengine.KBEngineWarning")
@pytest.mark.parametrize(
    "changing",
    [
        ":- initialization(go).\ngo :- retract(lim(9)), assertz(lim(3)).\nlim(9).",
        "f(_, c) :- retractall(lim(_)), assertz(lim(3)), fail.\nlim(9).",
    ],
)
def test_no_witness_rests_on_a_fact_that_is_changed(changing):
    one = kbengine.loads(f"{changing}\nf(X, a) :- lim(L), X > L.\nf(_, b).", predicate="f/2")
    assert kbengine.diff(one, kbengine.loads("f(X, a) :- X > 3. f(_, b).")).equivalent is None


@pytest.mark.parametrize(
    "counting",
    [
        "catch(nb_getval(n, M), _, M = 0), Y is M + X, nb_setval(n, Y)",
        "assertz(n(0)), retract(n(M)), Y is M + X",
    ],
)
def test_what_a_row_remembers_is_its_own(counting):
    assert list(kbengine.loads(f"f(X, Y) :- {counting}.").predict({"X": [1, 1]})) == [1, 1]
