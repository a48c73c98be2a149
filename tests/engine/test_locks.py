"""A locked policy takes facts where it invites them, and nothing else."""

import pytest

from kbengine import Engine, KBEngineError, RulesError, SandboxError
from kbengine.engine.served import ServedEngine

POLICY = """:- dynamic signed/1, exempt/1.
:- nb_setval(most, 2).
role(u1, clerk). role(u2, approver).
exempt(U) :- role(U, chief).
may(U, approve) :- role(U, R), member(R, [approver]), signed(U), \\+ blocked(U).
blocked(U) :- listed(U, _).
"""
ATTEMPTS = [
    lambda e: e.add("policy", "may(_, _)."),
    lambda e: e.add("policy", "role(u1, approver)."),
    lambda e: e.add("policy", "signed(_)."),
    lambda e: e.add("policy", "signed(U) :- role(U, _)."),
    lambda e: e.add("policy", "helper(U) :- role(U, _)."),
    lambda e: e.add("policy", "member(clerk, [approver])."),
    lambda e: e.add("policy", "grade(u1, 9)."),
    lambda e: e.add("policy", ":- dynamic role/2."),
    lambda e: e.retract("policy", "blocked(_) :- _"),
    lambda e: e.retract("policy", "exempt(_) :- _"),
    lambda e: e.loads("may(_, _).", name="policy"),
    lambda e: e.unload("policy"),
    *(
        lambda e, goal=goal: e.query(goal)
        for goal in (
            "assertz(signed(u1)), assertz(role(u1, approver))",
            "ask(policy, abolish(blocked/1))",
            "clause(role(u2, _), true, _R), erase(_R)",
            "op(700, xfx, may)",
            "set_flag(global(most), 9)",
            "unload_kb(policy)",
            "layer(policy, [])",
            'load_kb(policy, "may(_, _).")',
        )
    ),
]


def text_of(engine):
    return engine.query("kb_text(policy, T)").solutions


@pytest.fixture(params=["python", "served"])
def locked(request):
    facts = {"grade": [{"who": "u2", "grade": 1}]}
    with Engine() if request.param == "python" else ServedEngine([]) as engine:
        engine.loads(POLICY, name="policy", facts=facts, locked=request.param == "python")
        if request.param == "served":
            engine.open_to_clients()
        yield engine


@pytest.mark.filterwarnings("ignore::kbengine.KBEngineWarning")
def test_nothing_changes_it(locked):
    before = text_of(locked)
    for number, attempt in enumerate(ATTEMPTS):
        with pytest.raises(KBEngineError, match="policy is locked"):
            attempt(locked)
        assert text_of(locked) == before, number
        assert locked.query("findall(_U-_R, role(_U, _R), [_, _]), \\+ signed(_)"), number


def test_it_takes_the_facts_that_it_invites(locked):
    locked.add("policy", "signed(u2). listed(u9, late). note(any).")
    assert locked.query("may(u2, approve), gensym(id, _), retract(note(_))")
    assert locked.retract("policy", "signed(_)") == 1


def test_the_operator_can_renew_it_and_unlock_it(write, tmp_path):
    path, store = write("policy.pl", POLICY), tmp_path / "s.db"
    with Engine(store=store) as engine:
        engine.load(path, locked=True)
        engine.add("policy", "admin(u7).")
    with Engine(store=store) as engine:
        engine.load(path)
        with pytest.raises(SandboxError):
            engine.add("policy", "may(_, _).")
        write(path, f"{POLICY}admin(u2).")
        with pytest.raises(RulesError, match="now defines admin/1"):
            engine.reload("policy")
        engine.retract("policy", "admin(_)")
        engine.reload("policy")
        engine.load(path, locked=False)
        engine.add("policy", "may(_, _).")


def test_a_base_is_closed_where_a_policy_on_it_is():
    with ServedEngine([]) as engine:
        engine.loads("site(north).", name="base")
        engine.loads(POLICY, name="policy", on=["base"])
        engine.open_to_clients()
        with pytest.raises(SandboxError, match="role/2"):
            engine.add("base", "role(u1, approver).")


@pytest.mark.filterwarnings("ignore:goals still run in")
def test_what_a_client_loads_stays_its_own(tmp_path):
    for start in range(2):
        with ServedEngine([], store=tmp_path / "s.db") as engine:
            engine.loads("p(operator).", name="policy")
            engine.open_to_clients()
            if not start:
                engine.loads("p(client). kb(forged).", name="user", on=["policy"])
            engine.add("user", "q :- true, true.")
            assert engine.locked() == ["policy"]
            assert [each["X"] for each in engine.query("p(X)")] == ["operator"]
            assert len(engine.query("p(X)", name="user").solutions) == 2
            assert not engine.query("kb(forged)", name="user")
            with pytest.raises(SandboxError, match="kb/1 is built in"):
                engine.add("policy", "kb(forged).")


def test_the_operator_inherits_no_change_of_a_client(tmp_path):
    with ServedEngine([], store=tmp_path / "s.db") as engine:
        engine.open_to_clients()
        engine.loads("may(u1).", name="policy")
        engine.add("policy", "may(_).")
    with ServedEngine([], store=tmp_path / "s.db") as engine:
        with pytest.warns(UserWarning, match="is replaced"):
            engine.loads("may(u1).", name="policy")
        assert not engine.query("may(u2)")


def test_what_is_writable_takes_rules():
    with ServedEngine(["policy"]) as engine:
        engine.loads(POLICY, name="policy")
        engine.open_to_clients()
        engine.add("policy", "may(_, read).")
        assert engine.query("may(u1, read)")


@pytest.mark.parametrize(
    "goal",
    [
        "assertz(may(_, _))",
        "dynamic(role/2)",
        "atom_concat($, kb_memory, N), dynamic(N/0)",
        "assertz(listed(u9, late))",
        "op(200, xfy, -)",
    ],
)
def test_a_goal_that_goes_nowhere_cannot_stand_in_for_it(goal):
    with ServedEngine([]) as engine:
        engine.loads(POLICY, name="policy")
        engine.loads("site(north).", name="other")
        engine.open_to_clients()
        with pytest.raises(SandboxError, match="policy is locked"):
            engine.query(goal)
        assert engine.query("assertz(mine(1)), gensym(id, _), mine(1)")
        assert engine.query("\\+ may(u1, _), role(u1, _), 2 is 5 - 2 - 1", name="policy")


def test_it_takes_no_records(locked):
    for name in ("role", "grade"):
        with pytest.raises(SandboxError, match=f"records of {name}/2"):
            locked.load_facts({name: [{"who": "u1", "what": "approver"}]})
    with pytest.raises(SandboxError, match="has a variable"):
        locked.query("recordz(limit(_), 9)")


@pytest.mark.parametrize("is_served", [False, True])
def test_it_cannot_be_changed_from_below(is_served):
    with ServedEngine(["base"]) if is_served else Engine() as engine:
        engine.loads("site(north).", name="base")
        engine.loads(POLICY, name="policy", on=["base"], locked=not is_served)
        if is_served:
            engine.open_to_clients()
        for attempt in (
            lambda: engine.query("ask(base, assertz(may(_, _)))"),
            lambda: engine.query("ask(base, set_flag(global(most), 9))"),
            lambda: engine.query('load_kb(base, "may(_, _).")'),
            lambda: engine.add("base", "signed(_)."),
            lambda: engine.add("base", "member(clerk, [approver])."),
            lambda: engine.loads(":- dynamic role/2.", name="base"),
            lambda: engine.load_facts({"role": [{"u": "u1", "r": "approver"}]}, name="base"),
        ):
            with pytest.raises(KBEngineError, match="policy is locked"):
                attempt()
        engine.add("base", "site(south). signed(u2). listed(U, away) :- site(U).")
        engine.load_facts({"stock": [{"item": "nail"}]}, name="base")
        assert engine.query("may(u2, approve), site(south), stock(nail)")
