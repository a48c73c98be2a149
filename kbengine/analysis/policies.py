"""A goal in one policy or two, ready for a trial, and what the gate's ruling on it shows."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

from kbengine.analysis.trial import Run, Trial, Witness
from kbengine.errors import RulesError, listing
from kbengine.knowledge.loaded import LoadedProgram
from kbengine.knowledge.solution import Solution, instance_of, shown_variables
from kbengine.knowledge.why import Why, explained, why_question
from kbengine.program.policy import Policy, check_chosen
from kbengine.program.program import Clause
from kbengine.program.relation import Relation
from kbengine.reasoning.relations.claims import Subject
from kbengine.runtime.query import Assumed
from kbengine.runtime.runtime import Runtime
from kbengine.syntax.terms import Indicator, Term, arguments, indicator, make, variables
from kbengine.syntax.writer import write_term


def policies(
    programs: Sequence[LoadedProgram], chosen: Collection[Indicator], records: Sequence[Relation]
) -> list[Policy]:
    """Records are samples of an open predicate or, if others are chosen, a fixed table."""
    given = {relation.predicate for relation in records}
    fixed = [
        Clause.of(f) for each in records if chosen and each.predicate not in chosen for f in each
    ]
    wholes = (
        replace(p, clauses=[*p.clauses, *fixed]) if fixed else p
        for p in (each.program for each in programs)
    )
    found = [Policy(whole, chosen, given) for whole in wholes]
    check_chosen(set(chosen) - given, (policy.graph for policy in found))
    return found


def subjects(
    programs: Sequence[LoadedProgram],
    goals: Sequence[Term],
    chosen: Collection[Indicator],
    records: Sequence[Relation],
) -> list[Subject]:
    found = []
    for loaded, policy, goal in zip(
        programs, policies(programs, chosen, records), goals, strict=True
    ):
        policy.graph.check_goal(goal, loaded.name, [each.predicate for each in records])
        found.append(Subject(policy, goal, shown_variables(goal)))
    return found


def trial_of(
    subjects: Sequence[Subject], loaded: LoadedProgram, *, allows_errors: bool = True
) -> Trial:
    """Only a time limit that was given shortens it."""
    seconds = loaded.options.get("time_limit")
    return Trial(subjects, loaded.runtime, seconds, allows_errors=allows_errors)


def scope(subjects: Sequence[Subject]) -> dict[str, Any]:
    """What a verdict on them covers, and what it assumes."""
    names = sorted({predicate for each in subjects for predicate in each.open})
    assumed = (line for each in subjects for line in each.policy.assumptions(each.open))
    return {"covers": any_facts(names), "assumes": tuple(dict.fromkeys(assumed))}


def any_facts(predicates: Sequence[Indicator]) -> str:
    facts = f"any facts of {listing(predicates)}" if predicates else "the facts in the files"
    return f"{facts}, wherever compared values are numbers and the goal terminates"


def written(facts: Sequence[Term], policy: Policy) -> tuple[str, ...]:
    return tuple(write_term(fact, policy.program.operators) for fact in facts)


def solution(subject: Subject, answer: Term) -> Solution:
    names = (variable.name for variable in variables(subject.wanted))
    values = zip(names, arguments(answer), strict=True)
    return Solution(values, operators=subject.policy.whole.operators)


def why_on(
    subject: Subject, witness: Witness, run: Run, answer: Term | None, runtime: Runtime
) -> str:
    """Why the run has the answer, or lacks it; or else its error.

    Under a cut or an unbound negation, the goal's instance may hold although it is no answer.
    """
    policy, goal = subject.policy, subject.goal
    assumed = Assumed(None, tuple(fact for fact in witness.facts if indicator(fact) in policy.open))

    def proof(asked: Term) -> Why:
        question = replace(why_question(asked, None), assuming=assumed)
        return explained(runtime.first(policy.program, question))

    try:
        if run.failure:
            return proof(make("forall", goal, "true")).proof.text
        if answer is not None:
            found = proof(instance_of(goal, solution(subject, answer)))
            if bool(found) == (answer in run.answers.values()):
                return found.proof.text
        return proof(goal).proof.text
    except RulesError as error:
        return f"error: {error}"
