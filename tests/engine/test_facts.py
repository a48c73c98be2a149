"""One set of facts that every question sees, for one caller and for several."""

import random
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import kbengine
from kbengine import KBEngineError, LimitError, OptionError

POLICY = """
decide(Who, Sum, deny) :- flagged(Who), Sum > 0, !.
decide(_, Sum, refund) :- Sum < 100.
flagged(zed).
"""


def values(engine, goal, *more):
    return [solution["X"] for solution in engine.query(goal, *more)]


@pytest.mark.parametrize(
    "flag",
    [
        lambda engine: engine.add("policy", "flagged(W).", {"W": "ann"}),
        lambda engine: engine.query("assertz(flagged(ann))"),
        lambda engine: engine.query("ask(policy, assertz(flagged(ann)))"),
        lambda engine: engine.query("add(policy, flagged(W))", {"W": "ann"}),
    ],
)
def test_every_question_sees_a_new_fact(engine, flag):
    before = engine.loads(POLICY, name="policy")
    flag(engine)
    with pytest.raises(LimitError):
        engine.query("repeat, catch(sleep(9), _, true), fail", time_limit=0.05)
    after = engine.knowledge_bases["policy"]
    assert values(engine, "decide(ann, 5, X)") == ["deny"]
    assert values(engine, "predict(policy, [who=ann, sum=5], X)") == ["deny"]
    assert after.explain({"Who": "ann", "Sum": 5}).outcome == "deny"
    assert engine.why("decide(ann, 5, deny)")
    assert kbengine.diff(before, after).witness["Who"] == "ann"
    assert engine.retract("policy", "flagged(W)", {"W": "ann"}) == 1
    assert values(engine, "decide(ann, 5, X)") == ["refund"]


def test_a_parameter_is_never_a_clause(engine):
    engine.loads("", name="notes")
    engine.add("notes", "note(N).", {"N": "a). evil(b"})
    assert values(engine, "note(X)") == ["a). evil(b"]
    with pytest.raises(OptionError, match="cannot be a goal"):
        engine.add("notes", "p :- G.", {"G": "true"})


def test_a_killed_call_changes_nothing_since_its_last_answer(engine):
    engine.loads("n(0).", name="kb")
    goal = "assertz(n(1)) ; assertz(n(2)), repeat, fail"
    with pytest.raises(LimitError):
        engine.query(goal, time_limit=0.3)
    assert values(engine, "n(X)") == [0, 1]


def test_a_layer_keeps_its_facts_apart(engine):
    engine.loads(POLICY, name="policy")
    engine.loads("flagged(ann).", name="one", on=["policy"])
    engine.query("layer(two, [policy]), retract(two, flagged(zed))")
    engine.add("policy", "flagged(bo).")
    flagged = {
        name: values(engine, f"ask({name}, flagged(X))") for name in ("policy", "one", "two")
    }
    assert flagged == {"policy": ["zed", "bo"], "one": ["zed", "bo", "ann"], "two": ["bo"]}
    with pytest.raises(OptionError, match="policy is a base of"):
        engine.unload("policy")
    with pytest.raises(OptionError, match="say which of one, two"):
        engine.why("flagged(ann)")


def test_random_changes_match_a_list(engine):
    """Long enough for the history to be netted, by every way of changing."""
    rng, facts = random.Random(0), []
    engine.loads(":- dynamic n/1.", name="kb")
    for _ in range(120):
        n = rng.randrange(8)
        match rng.randrange(5):
            case 0:
                engine.add("kb", f"n({n}).", first=True)
                facts.insert(0, n)
            case 1:
                engine.query(f"forall(between(1, 60, _), assertz(n({n})))")
                facts += [n] * 60
            case 2:
                assert engine.retract("kb", f"n({n})") == facts.count(n)
                facts = [each for each in facts if each != n]
            case 3 if n in facts:
                engine.query(f"once(retract(n({n})))")
                facts.remove(n)
        assert values(engine, "findall(_N, n(_N), X)") == [tuple(facts)]
    engine.close()
    assert values(engine, "findall(_N, n(_N), X)") == [tuple(facts)]


def test_callers_lose_no_update(engine):
    engine.loads("count(0).", name="kb")
    goal = "once(retract(count(N))), M is N + 1, assertz(count(M))"
    with ThreadPoolExecutor(3) as pool:
        assert all(pool.map(engine.query, [goal] * 30))
    assert values(engine, "count(X)") == [30]


def test_a_conflict_after_an_answer_is_an_error(engine):
    engine.loads("token(a).", name="kb")
    late = engine.solutions("token(X) ; retract(token(X))")
    next(late)
    engine.retract("kb", "token(a)")
    with pytest.raises(KBEngineError, match="another caller changed data that this goal had read"):
        next(late)


def test_a_runaway_query_neither_stalls_nor_kills_another(engine):
    engine.loads("n(1). n(2).", name="kb")
    waiting, is_looping = engine.solutions("n(X)"), threading.Event()
    next(waiting)
    with ThreadPoolExecutor(1) as pool:
        goal = "sleep(0.03), writeln(go) ; repeat, sleep(0.01), fail"
        runaway = pool.submit(engine.query, goal, on_print=lambda _: is_looping.set(), time_limit=4)
        is_looping.wait(30)
        assert values(engine, "n(X)") == [1, 2]
        assert not runaway.done()
        assert isinstance(runaway.exception(), LimitError)
    assert next(waiting) == {"X": 2}
