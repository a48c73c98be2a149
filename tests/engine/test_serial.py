"""Concurrent calls have the effect of some order of them."""

import asyncio
import multiprocessing
import random
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import cache

import psutil
import pytest

from kbengine import Engine, KBEngineError, LimitError
from kbengine.program.footprints import footprint
from kbengine.program.program import Clause
from kbengine.resources import resource
from kbengine.syntax.reader import read_program
from kbengine.syntax.terms import Var, indicator, make

SHOP = r"""
:- dynamic booked/2, count/1.
count(0).
pause :- sleep(0.003).
do(book(S, W), R) :- ( booked(S, _) -> R = taken ; pause, assertz(booked(S, W)), R = booked ).
do(cancel(S), R) :- ( retract(booked(S, W)) -> pause, R = W ; R = nobody ).
do(limited(S, W), R) :- aggregate_all(count, booked(_, _), N), pause,
    ( N < 2, \+ booked(S, _) -> assertz(booked(S, W)), R = booked ; R = full ).
do(bump, N) :- once(retract(count(N))), pause, M is N + 1, assertz(count(M)).
do(visit, N) :- flag(visits, N, N + 1), pause.
do(order, Id) :- gensym(order, Id), pause.
do(look, L) :- findall([S, W], booked(S, W), L).
"""
START = ((), 0, 0, 0)


def after(state, kind, seat, who):
    """The shop, one call at a time: its result and its next state."""
    booked, count, visits, orders = state
    holder = dict(booked).get(seat)
    match kind:
        case "book" if holder:
            return "taken", state
        case "limited" if holder or len(booked) > 1:
            return "full", state
        case "book" | "limited":
            return "booked", ((*booked, (seat, who)), count, visits, orders)
        case "cancel":
            return holder or "nobody", (tuple(b for b in booked if b[0] != seat), *state[1:])
        case "bump":
            return count, (booked, count + 1, visits, orders)
        case "visit":
            return visits, (booked, count, visits + 1, orders)
        case "order":
            return f"order{orders + 1}", (booked, count, visits, orders + 1)
    return booked, state


def has_serial_order(histories, last):
    @cache
    def goes_on(places, state):
        if places == tuple(map(len, histories)):
            return state[0] == last
        for caller, place in enumerate(places):
            if place < len(histories[caller]):
                call, seen = histories[caller][place]
                result, following = after(state, *call)
                moved = (*places[:caller], place + 1, *places[caller + 1 :])
                if result == seen and goes_on(moved, following):
                    return True
        return False

    return goes_on((0,) * len(histories), START)


def calls(engine, seed):
    rng, history = random.Random(seed), []
    for number in range(12):
        kind = rng.choice(["book", "book", "cancel", "limited", "bump", "visit", "order", "look"])
        seat, who = rng.randrange(3), f"u{seed}_{number}"
        term = {"book": "book(S, W)", "limited": "limited(S, W)", "cancel": "cancel(S)"}
        goal = f"do({term.get(kind, kind)}, R), print(R), _ = S-W"
        printed = []
        if number % 3:
            [found] = engine.query(goal, {"S": seat, "W": who}, on_print=printed.append)
        else:
            [found] = engine.solutions(goal, {"S": seat, "W": who}, on_print=printed.append)
        assert "".join(printed) == found.write(found["R"]).replace(" ", "")
        history.append(((kind, seat, who), found["R"]))
    return history


def in_threads(engine, seeds):
    with ThreadPoolExecutor(len(seeds)) as pool:
        return list(pool.map(lambda seed: calls(engine, seed), seeds))


def in_a_process(store, seeds, start):
    with Engine(store=store) as engine:
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(engine.query, ["do(look, _), sleep(0.3)"] * 2))
        start.wait(60)
        return in_threads(engine, seeds)


def warm(engine, count):
    with ThreadPoolExecutor(count) as pool:
        list(pool.map(engine.query, ["do(look, _), sleep(0.3)"] * count))


def test_the_judge_of_orders_can_say_no():
    twice = [[(("book", 1, "a"), "booked")], [(("book", 1, "b"), "booked")]]
    assert not has_serial_order(twice, ((1, "a"), (1, "b")))


@pytest.mark.parametrize("seed", range(6))
def test_threads_have_a_serial_order(engine, seed):
    engine.loads(SHOP, name="shop")
    warm(engine, 3)
    histories = in_threads(engine, range(10 * seed, 10 * seed + 4))
    assert has_serial_order(histories, engine.query("do(look, L)").solutions[0]["L"])


@pytest.mark.parametrize("seed", [0, pytest.param(1, marks=pytest.mark.long)])
def test_processes_have_a_serial_order(tmp_path, seed):
    store, spawn = tmp_path / "shop.db", multiprocessing.get_context("spawn")
    with Engine(store=store) as engine, spawn.Manager() as manager:
        engine.loads(SHOP, name="shop")
        with ProcessPoolExecutor(2, spawn) as pool:
            start, first = manager.Barrier(2), 100 * seed
            jobs = [
                pool.submit(in_a_process, store, [first + n, first + n + 1], start) for n in (0, 2)
            ]
            histories = [history for job in jobs for history in job.result()]
        assert has_serial_order(histories, engine.query("do(look, L)").solutions[0]["L"])


def meanwhile(engine, goal, other):
    """Runs the other call while the goal waits between its test and its change."""
    engine.query("true")
    with ThreadPoolExecutor(1) as pool:
        slow = pool.submit(engine.query, goal)
        time.sleep(0.15)
        other()
        return slow.result()


@pytest.mark.parametrize(
    "test",
    [
        "\\+ seat(1)",
        "G = seat(1), \\+ G",
        "findall(_S, seat(_S), [])",
        "\\+ clause(seat(_), true)",
        "\\+ maplist([_S]>>seat(_S), [1])",
        "\\+ phrase(taken, [1])",
        "predicate_property(seat(_), number_of_clauses(0))",
        'kb_text(shop, _T), \\+ sub_string(_T, _, _, _, "seat(1)")',
    ],
)
def test_any_way_of_reading_counts(engine, test):
    engine.loads(":- dynamic seat/1.\ntaken --> [S], {seat(S)}.", name="shop")
    goal = f"{test}, sleep(0.3), assertz(mine(1))"
    engine.query(f"\\+ \\+ ({test})")
    assert not meanwhile(engine, goal, lambda: engine.add("shop", "seat(1)."))
    assert "mine/1" not in engine.predicates["shop"] or not engine.query("mine(_)")


def test_a_walk_through_solutions_may_change_other_facts(engine):
    engine.loads("todo(a). todo(b). todo(c).", name="kb")
    for solution in engine.solutions("retract(todo(X))"):
        engine.add("kb", "done(X).", solution)
    assert [each["X"] for each in engine.query("done(X) ; todo(X)")] == ["a", "b", "c"]


def test_a_writer_that_loops_stalls_no_other(engine):
    engine.loads(":- dynamic n/1.", name="kb")
    with ThreadPoolExecutor(1) as pool:
        looping = pool.submit(engine.query, "assertz(n(1)), repeat, sleep(0.1), fail", time_limit=3)
        time.sleep(0.1)
        assert engine.query("assertz(n(2)), findall(_N, n(_N), [2])")
        assert not looping.done()


def pid(engine, more="true"):
    return engine.query(f"current_prolog_flag(pid, P), {more}").solutions[0]["P"]


@pytest.mark.parametrize("loop", ["repeat", "sleep(60)", "repeat, catch(sleep(9), _, true)"])
def test_a_time_out_leaves_the_worker_as_it_was(engine, loop):
    engine.loads("n(1). n(2). n(3).", name="kb")
    before = pid(engine)
    with pytest.raises(LimitError, match="time limit"):
        engine.query(f"retract(n(2)), assertz(n(4)), {loop}, fail", time_limit=0.1)
    assert pid(engine, "findall(_N, n(_N), [1, 2, 3])") == before


def test_past_the_most_workers_callers_wait_their_turn():
    with Engine(workers=2, time_limit=0.5) as engine, ThreadPoolExecutor(6) as pool:
        assert len(set(pool.map(lambda _: pid(engine, "sleep(0.25)"), range(6)))) == 2


def test_nobody_waits_for_a_query_that_is_left_open():
    with Engine(workers=1) as engine:
        waiting = engine.solutions("member(X, [1, 2])")
        next(waiting)
        with pytest.raises(LimitError, match="time limit"):
            engine.query("repeat, fail", time_limit=0.1)
        assert next(waiting) == {"X": 2}


def test_idle_workers_end(engine, budget):
    budget(idle_seconds=0.1)
    waiting = engine.solutions("between(1, 2, _), current_prolog_flag(pid, P)")
    first, second = next(waiting)["P"], pid(engine)
    waiting.close()
    psutil.Process(second).wait(30) if psutil.pid_exists(second) else None
    assert first != second
    assert pid(engine) == first


def test_every_call_has_an_async_form(write):
    calls = [n for n, f in vars(Engine).items() if callable(f) and n[0] != "_"]
    plain = {name for name in calls if name[1:] not in calls}
    assert {f"a{name}" for name in plain} == set(calls) - plain

    async def work():
        async with Engine() as engine:
            await engine.aload(write("kb.pl", "n(1)."))
            await engine.aadd("kb", "n(2). n(3).")
            assert await engine.aretract("kb", "n(1)") == 1
            assert await engine.awhy("n(2)")
            looping = asyncio.ensure_future(engine.aquery("assertz(n(9)) ; repeat, fail"))
            await asyncio.sleep(0.2)
            looping.cancel()
            await asyncio.wait([looping])
            return [each["X"] async for each in engine.asolutions("n(X)")]

    assert asyncio.run(work()) == [2, 3]


def test_a_footprint_knows_each_built_in_that_has_a_memory():
    """Or a goal that calls a new one would be taken to read and change nothing."""
    files = (resource(f"prolog/sandbox/{name}.pl") for name in ("database", "memory", "reflection"))
    heads = [
        Clause.of(each.term).head for file in files for each in read_program(file.read_text(), "")
    ]
    goals = [head.args[0] for head in heads if indicator(head) in {("perform", 2), ("memory", 2)}]
    assert len(goals) > 30
    found = {p: footprint(make(p.name, *[Var("_")] * p.arity), []) for p in map(indicator, goals)}
    assert {p.name for p, each in found.items() if not (each.may_write or each.is_passing)} == {
        "current_arithmetic_function",
        "current_prolog_flag",
        "exists_source",
        "frozen",
        "get_attr",
        "get_attrs",
    }


def test_a_later_solution_does_not_overwrite_what_it_has_not_seen(engine):
    for name in "ab":
        engine.loads(SHOP, name=name)
    walk = engine.solutions("member(KB, [a, a, b]), ask(KB, do(bump, N))")
    next(walk)
    engine.query("ask(b, do(bump, 0))")
    next(walk)
    with pytest.raises(KBEngineError, match="another caller"):
        next(walk)
    assert engine.query("ask(b, count(N))").solutions == ({"N": 1},)


def test_async_calls_do_not_wait_for_the_threads_of_the_loop(engine):
    async def work():
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(1))
        looping = asyncio.ensure_future(engine.aquery("repeat, sleep(0.1), fail"))
        await asyncio.sleep(0.1)
        assert await engine.aquery("true")
        assert not looping.done()
        looping.cancel()
        await asyncio.wait([looping])

    asyncio.run(work())
