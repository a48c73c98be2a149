"""What ``prolog/library/agents.pl`` must know, lest "no" should stand for "cannot tell"."""

from __future__ import annotations

from itertools import chain
from operator import methodcaller

from kbengine.analysis.distinctions import distinctions
from kbengine.analysis.gate import proved
from kbengine.engine.state import State
from kbengine.errors import RulesError, listing
from kbengine.faces import advice
from kbengine.knowledge.answer_sets import answer_set
from kbengine.knowledge.loaded import LoadedProgram
from kbengine.knowledge.solution import instance_of
from kbengine.program import goals
from kbengine.program.policy import Policy
from kbengine.program.program import Program
from kbengine.runtime.world import Standalone
from kbengine.study.study import Study
from kbengine.syntax.terms import Indicator, Term, Var, indicator, make, with_numbered_variables
from kbengine.syntax.writer import write_term


def on_peers(state: State, first: Term, second: Term) -> Term:
    """Each two different theories that the names, or variables, can stand for.

    A program that is no theory is passed over only if it was not named, and has rules for none of
    the other's predicates.
    """
    ones, others = (
        list(state.knowledge_bases) if isinstance(n, Var) else [n] for n in (first, second)
    )
    theories, pairs = state.theories(), []
    for pair in ((one, other) for one in ones for other in others if one != other):
        are_alike = bool(_ruled(state.loaded(pair[0])) & _ruled(state.loaded(pair[1])))
        for name in (name for name in pair if name not in theories):
            if are_alike or name in (first, second):
                raise RulesError(
                    f"{name} does not map features to an outcome, so {pair[0]} and {pair[1]} "
                    "cannot be compared. Compare the answers of a goal, as in "
                    f"answers(Goal){advice(', or choose its predicate with {}', 'predicate')}."
                )
        pairs += [make("-", *pair)] if all(name in theories for name in pair) else []
    return tuple(pairs)


def on_answer_sets(state: State, first: Term, second: Term, goal: Term, shared: Term) -> Term:
    """Each two policies that the names, or variables, can stand for, and the answers of each.

    A variable stands for those that define some predicate of the goal.
    """
    goal, called = with_numbered_variables(goal), set(map(indicator, goals.calls(goal)))
    facts = None if shared == () else state.loaded(shared).program
    wanted = called - set(facts.predicates if facts else ())
    able = [
        n
        for n in state.knowledge_bases
        if n != shared and wanted & state.loaded(n).program.predicates.keys()
    ]
    if not able:
        raise RulesError(f"no knowledge base has rules for {write_term(goal)}.")
    ones, others = (able if isinstance(name, Var) else [name] for name in (first, second))
    pairs = [(one, other) for one in ones for other in others if one != other]
    sets = (make("-", name, _answers(state.loaded(name), goal, facts)) for name in {*chain(*pairs)})
    return make("-", tuple(make("-", *pair) for pair in pairs), tuple(sets))


def _answers(loaded: LoadedProgram, goal: Term, facts: Program | None) -> Term:
    """The shared facts take the place of its own of the same predicates."""
    policy = Policy(loaded.program, facts.predicates if facts else ())
    program = policy.program.followed_by(facts) if facts and facts.clauses else policy.declared
    world = Standalone(program, trusted=loaded.runtime.trust)
    found = answer_set(world, goal, program.operators, loaded.runtime)
    if found.stopped_by:
        raise RulesError(f"the answers of {loaded.name} are unknown. {found.stopped_by}")
    return tuple(instance_of(goal, answer) for answer in found.answers.values())


def _ruled(loaded: LoadedProgram) -> set[Indicator]:
    return {clause.predicate for clause in loaded.program.clauses if clause.body != "true"}


def on_sure_regions(state: State, *names: Term) -> Term:
    """Raises unless the regions of these theories can be relied on, and laid over each other."""

    study = Study.build([*map(state.loaded, names)], state.table, state.options, labels=False)
    proved(study, methodcaller("require", "comparing regions"))
    for sentence in distinctions(study, loosely=True) if len(names) == 2 else ():
        raise RulesError(f"{listing(names)} cannot be compared. {sentence}")
    for name, theory in zip(names, study.theories, strict=True):
        if theory.theory.features != state.reader(name).evaluator.theory.features:
            raise RulesError(
                f"{name} has a yes/no feature for each value, where the other theory has a single "
                f"feature. Declare that feature with feature/2{advice(', or give {}', 'data')}."
            )
    return "true"
