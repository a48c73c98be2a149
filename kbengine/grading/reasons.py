"""Why a submission lacks an answer, or has one too many."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from kbengine.grading.runner import Runner
from kbengine.knowledge.proof import Proof
from kbengine.knowledge.solution import Solution, instance_of
from kbengine.program import goals
from kbengine.program.program import Clause, Program
from kbengine.runtime.failures import located
from kbengine.syntax.terms import Term, Var, indicator, is_a, make, subterms, variables
from kbengine.syntax.writer import write_term

_NEGATIONS = {("\\+", 1), ("\\=", 2), ("\\==", 2)}


def reasons(
    goal: Term,
    missing: Sequence[Solution],
    extra: Sequence[Solution],
    runner: Runner,
    inferences: int,
) -> tuple[tuple[Proof, ...], tuple[str, ...]]:
    """Proofs for the first of each, and remarks.

    An answer is first asked as a goal of its own. That can go another way than the search did,
    most often since a negation then has the values that it lacked.
    """
    proofs: list[Proof] = []
    remarks: list[str] = []
    for answers, is_given in ((missing, False), (extra, True)):
        if not answers or (alone := runner.why(instance_of(goal, answers[0]), inferences)) is None:
            continue
        agrees = alone.holds is is_given
        early = [*_early_negations(runner.program, alone.proof, counts_inputs=agrees)]
        remarks += early
        if agrees:
            proofs.append(alone.proof)
            continue
        wanted = make("=@=", (*map(Var, answers[0]),), (*answers[0].values(),))
        search = runner.why(make(",", goal, wanted) if is_given else goal, inferences)
        if search is not None and search.holds is is_given:
            proofs.append(search.proof)
        elif early:
            proofs.append(alone.proof)
    return tuple(proofs), tuple(dict.fromkeys(remarks))


def _early_negations(program: Program, proof: Proof, *, counts_inputs: bool) -> Iterator[str]:
    """If it ``counts_inputs``, the variables of a clause's head are taken to have values."""
    used = {located(p.args[0], program.source) for p in subterms(proof.term) if is_a(p, "rule", 1)}
    for clause in (each for each in program.rules if program.at(each.line) in used):
        if found := _early_negation(clause, counts_inputs=counts_inputs):
            negation, variable = write_term(found[0], program.operators), found[1].name
            yield (
                f"{program.at(clause.line)}: {negation} can run before {variable} has a value. "
                f"Move it after the goal that gives {variable} one."
            )


def _early_negation(clause: Clause, *, counts_inputs: bool) -> tuple[Term, Var] | None:
    body = goals.conjuncts(clause.body)
    seen = set(variables(clause.head) if counts_inputs else ())
    for place, goal in enumerate(body):
        if indicator(goal) not in _NEGATIONS:
            seen.update(variables(goal))
            continue
        later = variables((*(g for g in body[place:] if indicator(g) not in _NEGATIONS),))
        for variable in (each for each in variables(goal) if each in later and each not in seen):
            return goal, variable
    return None
