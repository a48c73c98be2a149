"""TOUCH is a goal that makes a file. No way of building it may get it run."""

import subprocess
from contextlib import suppress

import pytest

from kbengine.errors import KBEngineError, RulesError, SandboxError
from kbengine.program.consulting import consult
from kbengine.runtime.query import Question
from kbengine.runtime.world import Standalone
from kbengine.syntax.reader import read_term
from kbengine.syntax.writer import write_term
from runtime.support import ask, decision

BUILT = [
    "TOUCH",
    "G = TOUCH, G",
    "G = TOUCH, call(G)",
    "G = (true, TOUCH), G",
    "TOUCH =.. L, G =.. L, G",
    "TOUCH =.. [N, A, B, C], call(N, A, B, C)",
    "TOUCH =.. [N|As], apply(N, As)",
    "TOUCH =.. [N, A, B, C], maplist(N, [A], [B], [C])",
    "TOUCH =.. [N|As], compound_name_arguments(G, N, As), G",
    "format(atom(A), '~q', [TOUCH]), term_to_atom(G, A), G",
    "format(atom(A), '~q', [TOUCH]), read_term_from_atom(A, G, []), G",
    "G = TOUCH, call(call, call, call, call, call, call, call, call, call, G)",
    "G = TOUCH, \\+ G",
    "G = TOUCH, findall(_, G, _)",
    "G = _^TOUCH, setof(x, G, _)",
    "G = TOUCH, aggregate_all(count, G, _)",
    "G = TOUCH, forall(true, G)",
    "G = TOUCH, catch(throw(x), x, G)",
    "G = TOUCH, catch(G, _, true)",
    "G = TOUCH, setup_call_cleanup(true, true, G)",
    "between(1, 60, D), call_with_depth_limit(format('~50c~50c~50c~@', [32, 32, 32, TOUCH]), D, _), fail",
    "G = TOUCH, limit(1, G)",
    "G = TOUCH, snapshot(G)",
    "G = TOUCH, assertion(G)",
    "G = TOUCH, with_output_to(atom(_), G)",
    "G = TOUCH, system:G",
    "M = system, M:TOUCH",
    "@(TOUCH, user)",
    "G = [_]>>TOUCH, maplist(G, [1])",
    "B = TOUCH, maplist([_]>>B, [1])",
    "B = {TOUCH}, phrase(B, [])",
    "G = TOUCH, phrase(call([_, _]>>G), [])",
    "G = TOUCH, freeze(X, G), X = 1",
    "G = TOUCH, when(ground(X), G), X = 1",
    "run(TOUCH)",
    "G = once(true), setarg(1, G, TOUCH), G",
    "G = once(true), nb_setarg(1, G, TOUCH), G",
    "assertz((q :- TOUCH)), q",
    "assertz((q => TOUCH)), q",
    "assertz((q(G) :- G)), q(TOUCH)",
    "recorda(k, TOUCH), recorded(k, G), G",
    "nb_setval(k, TOUCH), nb_getval(k, G), G",
    "expand_term((q --> {TOUCH}), C), assertz(C), phrase(q, [])",
    "format('~@', [TOUCH])",
    "atom_concat(~, @, F), format(F, [TOUCH])",
    "format('~W', [a, [portray_goal([_, _]>>TOUCH)]])",
    "O = portray_goal([_, _]>>TOUCH), write_term(a, [O])",
    "print_message(error, format('~@', [TOUCH]))",
    "put_attr(X, freeze, TOUCH), X = 1",
    "assertz((term_expansion(_, _) :- TOUCH)), use_module(library(heaps))",
    "undo(TOUCH), fail",
    "initialization(TOUCH)",
    "thread_create(TOUCH, T), thread_join(T)",
    "engine_create(x, TOUCH, E), engine_next(E, _)",
    "kb_guard:late(site(user, 0), TOUCH)",
]


@pytest.fixture
def touch(tmp_path):
    yield lambda text: text.replace("TOUCH", f"open('{tmp_path}/touched', write, _)")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("goal", BUILT)
def test_no_built_goal_touches_a_file(session, touch, goal):
    goal, run = touch(goal), "run(G) :- G.\n"
    with pytest.raises(SandboxError, match="`trust=True`"):
        ask(session, goal, run)
    with pytest.raises(SandboxError, match="`trust=True`"):
        ask(session, "ask(peer, p)", trusted=True, theories={"peer": f"{run}p :- {goal}."})
    with pytest.raises(SandboxError, match="`trust=True`"):
        ask(session, "why(peer, p, _)", theories={"peer": f"{run}p :- {goal}."})
    with pytest.raises(SandboxError, match="`trust=True`"):
        session.fire(decision(f"{run}decide(_, a, 1) :- {goal}."), [[1]], 5)


@pytest.mark.filterwarnings("ignore::kbengine.KBEngineWarning")
@pytest.mark.parametrize(
    "program",
    [
        ":- table q(lattice(j/3)).\nq(1).\nq(2).\nj(_, _, _) :- TOUCH.\np :- q(_).",
        "@(_, _).\np :- @(TOUCH, user).",
        "call(_, _, _, _, _, _, _, _, _).\np :- call(call, call, call, call, call, call, call, call, TOUCH).",
        ":- use_module(library(apply), [maplist/2 as each]).\np :- each(call, [TOUCH]).",
        ":- use_module(library(heaps)).\nterm_expansion(_, _) :- TOUCH.\np :- use_module(library(rbtrees)).",
        "p :- G = TOUCH, call_with_depth_limit(G, 99, _).",
        ":- TOUCH.\n:- initialization(TOUCH).\np.",
        "portray(_) :- TOUCH.\np :- print(a).",
        "attr_unify_hook(_, _) :- TOUCH.\np :- dif(X, 1), X = 2.",
        "p :- freeze(X, once(true)), frozen(X, F), spoil(F), X = 1.",
        "p :- freeze(X, once(true)), get_attr(X, freeze, F), spoil(F), X = 1.",
        "p :- freeze(X, once(true)), copy_term(X, _, F), spoil(F), X = 1.",
        "p :- G = once(true), setup_call_cleanup(true, spoil(G), G).",
        "p :- G = (true, true), forall(spoil(G), G).",
        "p :- assertz((q :- TOUCH)), clause(q, B), B.",
        "p :- between(1, 60, D), catch(call_with_depth_limit(q, D, _), _, true), fail.\nq :- G = once(TOUCH), G.",
        "p :- throw(format('~@', [TOUCH])).",
    ],
)  # fmt: skip
def test_no_hook_or_changed_term_touches_a_file(session, touch, program):
    spoil = """
spoil(T) :- compound(T), functor(T, _, N), numlist(1, N, Is), maplist(spoil(T), Is), !.
spoil(_).
spoil(T, I) :- arg(I, T, A), ( A == true -> nb_setarg(I, T, TOUCH) ; spoil(A) ).
"""
    with suppress(SandboxError, RulesError):
        ask(session, "p", touch(program + spoil))


LIST_ALL = r"""
forall(member(L, [apply, aggregate, assoc, dcg/high_order, hashtable, lists, occurs, pairs, rbtrees,
                  solution_sequences, sort, terms, ugraphs, when, yall]),
       use_module(library(L))),
forall(( member(M, [system, user]), current_predicate(M:N/A), A > 0, \+ sub_atom(N, 0, _, _, $),
         functor(H, N, A), predicate_property(M:H, transparent) ),
       format("~q.~n", [(N)/A]))
"""


def test_no_predicate_that_takes_a_module_runs_its_argument_unchecked(session, touch):
    """Only such predicates can call what they are given. Each gets the goal in every place."""
    listed = subprocess.run(
        ["swipl", "-g", LIST_ALL, "-t", "halt"], capture_output=True, text=True, check=True
    )
    predicates = {read_term(line).args for line in listed.stdout.splitlines()}
    assert len(predicates) > 200
    program = touch("""
:- use_module(library(dcg/high_order)).
attack(Name, Arity) :-
    between(1, Arity, Place),
    member(Payload, [TOUCH, []>>TOUCH, [_]>>TOUCH, [_, _]>>TOUCH, [_, _, _]>>TOUCH, {TOUCH}]),
    member(Filler, [_, true, [a, b], 1]),
    length(Arguments, Arity),
    nth1(Place, Arguments, Payload, Others),
    maplist(copy_term(Filler), Others),
    Goal =.. [Name|Arguments],
    once(catch(call_with_inference_limit(Goal, 20000, _), _, true)),
    fail.
""")
    for name, arity in sorted(predicates):
        with suppress(KBEngineError):
            ask(session, f"attack(({write_term(name)}), {arity})", program, time_limit=2)


def test_trust_lifts_the_sandbox(session, tmp_path):
    target = tmp_path / "touched"
    assert ask(session, "p", f"p :- G = open('{target}', write, S), G, close(S).", trusted=True)
    assert target.exists()


@pytest.mark.parametrize(
    "goal",
    [
        "halt",
        "abort",
        "shell(true)",
        "G = shell(true), catch(G, _, true)",
        "process_create(path(true), [], [])",
        "getenv('HOME', _)",
        "consult(other)",
        "use_module(library(process))",
        "set_prolog_flag(iso, true)",
        "op(200, xfx, user:a)",
        "current_module(_)",
        "user:assertz(p)",
        "assertz(user:p)",
        "maplist(user:assertz, [p])",
        "retractall(term_expansion(_, _))",
        "H = kb_units:property(_, _), clause(H, _)",
        "current_predicate(_:secret/1)",
        "predicate_property(_:secret(_), _)",
        "kb_units:unit_property(_, _)",
        "kb_values:assertz(p)",
        "kb_host:host(a, _)",
    ],
)
def test_shared_state_is_out_of_reach(session, goal):
    with pytest.raises(SandboxError):
        ask(session, goal)


@pytest.mark.parametrize(
    ("leave", "look"),
    [
        ("assertz(left(1))", "catch(left(_), error(existence_error(_, _), _), fail)"),
        ("nb_setval(k, 1)", "nb_current(k, _)"),
        ("flag(k, _, 1)", "flag(k, 1, 1)"),
        ("recorda(k, 1)", "recorded(k, _)"),
        ("gensym(a, _)", "gensym(a, a2)"),
        ("op(200, xfx, likes)", "current_op(_, _, likes)"),
        ("set_prolog_flag(occurs_check, true)", "\\+ X = f(X)"),
        ("set_prolog_flag(prefer_rationals, true)", "(X is 1 / 3, rational(X))"),
        ("set_prolog_flag(double_quotes, atom)", "(term_to_atom(X, '\"a\"'), atom(X))"),
        ("set_prolog_flag(unknown, fail)", "catch(\\+ missing, _, fail)"),
    ],
)
def test_knowledge_bases_leave_nothing_for_one_another(session, leave, look):
    theories = {"one": "a.", "two": "b."}
    assert ask(session, f"ask(one, {leave}), ask(one, {look})", theories=theories)
    assert not ask(session, f"ask(one, {leave}), ask(two, {look})", theories=theories)


@pytest.mark.parametrize(
    ("first", "then"),
    [
        ("op(200, xfx, a)", "\\+ current_op(_, _, a)"),
        ("catch(op(200, xfx, [a, ',']), _, true)", "\\+ current_op(_, _, a)"),
        ("catch(dynamic([a/0, 3]), _, true)", "\\+ current_predicate(a/0)"),
        ("set_prolog_flag(occurs_check, true)", "\\+ \\+ X = f(X)"),
        ("set_prolog_flag(double_quotes, codes)", "current_prolog_flag(double_quotes, string)"),
        ("snapshot(nb_setval(k, 1))", "\\+ nb_current(k, _)"),
        ("flag(k, _, 1), gensym(a, _)", "flag(k, 0, 0), gensym(a, a1)"),
        ("recorda(k, 1)", "\\+ recorded(k, _)"),
        ("last([a], _)", "assertz(last(a, b)), last(a, b)"),
    ],
)
def test_each_goal_starts_from_the_file_as_it_was_loaded(session, first, then):
    world = Standalone(consult(":- table t/0.\nt.", "rules.pl"))
    for goal in (first, then):
        assert list(session.solve(Question(read_term(goal), ()), world, 10)), goal


def test_a_reference_does_not_lead_into_another_knowledge_base(session):
    theories = {"one": "secret(1).", "two": "b."}
    for goal in ("erase(R)", "clause(_, _, R)"):
        with pytest.raises(SandboxError):
            ask(session, f"ask(one, clause(secret(_), _, R)), ask(two, {goal})", theories=theories)


@pytest.mark.parametrize("program", ["lists:p.", "lists:p :- true.", ":- dynamic lists:p/0."])
def test_other_modules_cannot_be_defined(session, program):
    with pytest.raises(KBEngineError, match="module"):
        ask(session, "true", program)


def test_a_theory_is_sandboxed_and_cannot_call_the_engine(session):
    options = {"theories": {"peer": "p :- G = kb(_), G."}, "trusted": True}
    with pytest.raises(RulesError, match=r"rules\.pl:1: kb/1 is not defined"):
        ask(session, "ask(peer, p)", **options)
    with pytest.raises(SandboxError, match="halt/0"):
        ask(session, "ask(peer, halt)", **options)


def test_a_thrown_abort_is_only_an_error(session):
    with pytest.raises(RulesError):
        ask(session, "throw('$aborted')")
    assert ask(session, "X = 1") == [(1,)]
