"""A worker's copy follows layers, what-ifs and errors, and answers as a new worker would."""

import random

import pytest

from kbengine import Engine, KBEngineError, LimitError, RulesError
from kbengine.runtime.replicas import Replica

BASE = """:- dynamic e/2, m/1.
:- table path/2.
path(X, Y) :- e(X, Y).
path(X, Z) :- path(X, Y), e(Y, Z).
e(0, 1). e(1, 2). e(1, 2). e(3, 0).
m(0). m(X) :- e(X, 2). m(3).
"""
LOOK = (
    "findall(_X-_Y, e(_X, _Y), E), findall(_X, m(_X), M), findall(_X-_Y, r(_X, _Y), R), "
    "findall(_X-_Y, path(_X, _Y), _P), sort(_P, P), catch(findall(_X, n(_X), N), _, N = none)"
)


def fact(rng, blank=False):
    a, b = (("_" if blank and rng.random() < 0.4 else rng.randrange(4)) for _ in range(2))
    return rng.choice([f"e({a}, {b})", f"e({a}, {b})", f"m({a})", f"r({a}, {b})", f"n({a})"])


def change(rng):
    how = rng.choice(["assertz({})", "asserta({})", "ignore(retract({}))", "retractall({})"])
    return how.format(fact(rng, blank="retract" in how))


@pytest.mark.filterwarnings("ignore::kbengine.KBEngineWarning")
@pytest.mark.parametrize("seed", range(27))
def test_it_answers_as_a_new_copy_does(engine, seed):
    rng, bases = random.Random(seed), {"a": ["base"], "b": ["base"], "c": ["a"]}
    rows = {"r": {"x": [0, 1, 1, 2, 3], "y": [1, 2, 2, 0, 3]}}
    engine.loads(BASE, name="base", facts=rows)
    for name, on in bases.items():
        engine.loads(f"{fact(rng)}.", name=name, on=on)
    with Engine() as fresh:
        for step in range(60):
            name = rng.choice(["base", *bases])
            goal = ", ".join(change(rng) for _ in range(rng.randint(1, 3)))
            match rng.randrange(8):
                case 0:
                    engine.add(name, f"{fact(rng)}.", first=rng.random() < 0.5)
                case 1:
                    with pytest.raises(RulesError):
                        engine.query(f"{goal}, {LOOK}, throw(no)", name=name)
                case 2:
                    engine.why(f"{goal}, path(0, 3)", name=name)
                case 3:
                    assuming = [fact(rng), f"\\+ e({rng.randrange(4)}, _)", "\\+ r(1, _)"]
                    engine.query(LOOK, name=name, assuming=assuming)
                case 4:
                    engine.query(f"snapshot(({goal}, \\+ \\+ ({LOOK})))", name=name)
                case 5 if name in "bc":
                    engine.query(f"layer({name}, {bases[name]})")
                case _:
                    engine.query(f"ask({name}, ({goal})), ask(c, \\+ \\+ ({LOOK}))")
            name = rng.choice(["base", *bases])
            [text] = engine.query("kb_text(KB, T)", {"KB": name})
            fresh.loads(text["T"].text, name="copy")
            if "n/1" in engine.predicates[name]:
                fresh.query("dynamic(n/1)")
            assert engine.query(LOOK, name=name).solutions == fresh.query(LOOK).solutions, step


@pytest.fixture
def sent(monkeypatch):
    """The names of the views that were loaded whole, or had a predicate defined anew."""
    found, definitions = [], Replica.definitions

    def noting(replica, predicates, view):
        is_new = not hasattr(replica, "was_seen")
        replica.was_seen = True
        found.extend([view.name] if view.name and (is_new or predicates) else [])
        return definitions(replica, predicates, view)

    monkeypatch.setattr(Replica, "definitions", noting)
    return found


def test_a_layer_and_a_what_if_load_nothing_again(engine, sent):
    engine.loads("".join(f"n({n}).\n" for n in range(3000)), name="base")
    count = "aggregate_all(count, n(_), C)"
    assert engine.query(count).solutions == ({"C": 3000},)
    for n in range(3):
        engine.loads("n(x).", name=f"case{n}", on=["base"])
        assert engine.retract(f"case{n}", f"n({n})") == 1
        engine.add("base", "n(y).")
        assert engine.query(count, name=f"case{n}").solutions == ({"C": 3001 + n},)
        assert not engine.query("n(7)", name="base", assuming=["\\+ n(7)"])
        with pytest.raises(RulesError):
            engine.query("retract(n(9)), throw(no)", name="base")
    assert [each["X"] for each in engine.query("n(X)", name="base", limit=12)] == [*range(12)]
    assert sent == ["base"]


def test_taking_every_fact_in_turn_can_be_undone(engine):
    engine.loads("".join(f"n({n}).\n" for n in range(2500)), name="kb")
    with pytest.raises(RulesError):
        engine.query("repeat, \\+ retract(n(_)), !, \\+ n(_), throw(no)")
    assert engine.query("findall(_N, n(_N), L)").solutions == ({"L": tuple(range(2500))},)


def test_a_dropped_layer_leaves_no_way_round_the_sandbox(engine, tmp_path):
    engine.loads(f"go :- shell('touch {tmp_path}/x').", name="base")
    engine.loads("shell(_).", name="top", on=["base"])
    assert engine.query("go")
    with pytest.raises(KBEngineError, match="forbids shell/1"):
        engine.query("go", name="base")


def test_lines_do_not_depend_on_what_ran_before(engine, write):
    engine.load(write("base.pl", "p :- q.\n:- dynamic q/0."))
    engine.load(write("top.pl", "\nq :- true, true."), on=["base"])
    first = engine.why("p").proof.text
    assert "[line 1]" in engine.why("p", name="base").proof.text
    assert engine.why("p").proof.text == first
    assert "line 1 of" in first
    assert "[line 2]" in first


def test_a_what_if_changes_nothing(tmp_path):
    policy = "returned(o1, 12). blocked(o1).\nrefund(O) :- returned(O, D), D =< 30, \\+ blocked(O)."
    with Engine(store=tmp_path / "s.db") as engine:
        engine.loads(policy, name="shop")
        found = engine.query(
            "refund(O), assertz(paid(O))", {"N": "o 2"}, assuming=["returned(N, 3)"]
        )
        assert found.solutions == ({"O": "o 2"},)
        assert engine.why("refund(o1)", assuming="\\+ blocked(_).")
        assert engine.query("assuming([\\+ blocked(o1)], refund(O)), \\+ refund(O)")
        assert not engine.query("refund(_)")
        assert "paid/1" not in engine.predicates["shop"]
        with pytest.raises(RulesError, match="follows from a rule"):
            engine.query("true", assuming=["\\+ blocked(o1)", "\\+ refund(o1)"])
        with pytest.raises(RulesError, match="AB12"):
            engine.query("true", assuming=["blocked(AB12)"])


GRAPH = """:- table path/2, far(_, max), noisy/1, seen/1.
path(X, Y) :- edge(X, Y).
path(X, Z) :- path(X, Y), edge(Y, Z).
far(X, N) :- path(X, N), integer(N).
noisy(T) :- get_time(T).
seen(X) :- nb_current(v, X).
""" + "".join(f"edge({n}, {n + 1}).\n" for n in range(60))


def test_a_table_lasts_until_what_it_depends_on_changes(engine):
    def cost(goal="once(path(_, _))"):
        counting = f"statistics(inferences, _A), {goal}, statistics(inferences, _B), N is _B - _A"
        return engine.query(counting).solutions[0]["N"]

    engine.loads(GRAPH, name="g")
    first = cost()
    engine.add("g", "other(1).")
    with pytest.raises(RulesError):
        engine.query("throw(no)")
    assert cost() < first / 20
    assert engine.query("far(0, N)").solutions == ({"N": 60},)
    assert engine.query("assertz(edge(60, 99)), far(0, N)").solutions == ({"N": 99},)
    assert engine.query("far(0, N)", assuming=["\\+ edge(5, _)"]).solutions == ({"N": 5},)
    assert engine.query("far(0, N)").solutions == ({"N": 99},)


def test_a_table_of_passing_things_does_not_last(engine):
    engine.loads(GRAPH, name="g")
    assert engine.query("noisy(T)") != engine.query("noisy(T)")
    assert engine.query("nb_setval(v, 1), seen(1)")
    assert engine.query("b_setval(w, 1)")
    assert not engine.query("seen(_) ; nb_current(v, _) ; nb_current(w, _)")


def test_running_out_of_memory_leaves_the_facts():
    with Engine(memory_limit=16) as engine:
        engine.loads("n(1). p(X) :- p(f(X)), p(X).", name="kb")
        with pytest.raises(LimitError):
            engine.query("retract(n(1)), p(a)")
        assert engine.query("n(1)")


def test_a_layer_leaves_no_predicate_behind(engine):
    engine.loads("n(1).", name="base")
    engine.loads("s(X) :- n(X).", name="top", on=["base"])
    engine.loads("", name="case", on=["top"])
    assert engine.retract("case", "s(_) :- _") == 1
    engine.loads("", name="top", on=["base"])
    assert engine.query("n(1)", name="case")
    with pytest.raises(RulesError, match="s/1 is not defined"):
        engine.query("s(_)", name="base")


def test_a_knowledge_base_can_be_used_where_the_worker_cannot_ask_for_it(engine):
    engine.loads("n(1).", name="kb")
    assert engine.query('with_output_to(string(_S), (gensym(a, _A), print(_A))), _S == "a1"')
    assert engine.query("setup_call_cleanup(true, true, gensym(a, _)), gensym(a, a3)")
    engine.loads("n(2).", name="other")
    assert engine.query("snapshot((add(kb, n(3)), ask(kb, n(3)), ask(other, n(2))))")
    assert not engine.query("ask(kb, n(3))")
    with pytest.raises(RulesError, match=r"cannot be asked inside .*snapshot/1"):
        engine.query("snapshot(catch(kb(_), _, fail))")


@pytest.mark.parametrize("text", ["visit(X) :- assertz(seen(X)).", ":- discontiguous seen/1."])
def test_a_predicate_with_no_clause_is_defined_whatever_ran_before(engine, text):
    engine.loads("n(1).", name="base")
    engine.loads(text, name="top", on=["base"])
    assert engine.query("seen(a)", assuming=["seen(a)"])
    assert not engine.query("seen(a)")
    engine.loads("", name="case", on=["top"], facts={"seen": [{"who": "a"}]})
    assert engine.query("seen(a)")
    assert not engine.query("seen(a)", name="top")
    with pytest.raises(RulesError, match="seen/1 is not defined"):
        engine.query("seen(a)", name="base")


def test_a_table_with_no_clause_stays_a_table(engine):
    engine.loads(":- table seen/1.", name="kb")
    assert engine.query("seen(a)", assuming=["seen(a)"])
    with pytest.raises(RulesError):
        engine.query("assertz(seen(a)), throw(no)")
    assert engine.query("ask(kb, catch(seen(_), _, true))")
    engine.add("kb", "seen(a). seen(a).")
    assert len(engine.query("seen(X)").solutions) == 1


def test_what_is_assumed_away_may_not_follow_from_what_is_assumed():
    with Engine() as engine:
        engine.loads(
            ":- dynamic tier/2, gold/1.\ntier(X, top) :- gold(X).\ntier(a, low).", name="k"
        )
        assert engine.query("tier(a, mid)", assuming=["\\+ tier(a, _)", "tier(a, mid)"])
        with pytest.raises(RulesError, match="follows from a rule"):
            engine.query("tier(a, T)", assuming=["\\+ tier(a, top)", "gold(a)"])
