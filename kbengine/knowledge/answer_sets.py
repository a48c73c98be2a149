"""All the answers of a goal in one program, to be compared with those in another."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass

from kbengine import deadline
from kbengine.errors import KBEngineError, LimitError, SetupError
from kbengine.knowledge.solution import Solution, SolutionForm, shown_variables
from kbengine.runtime.query import Question
from kbengine.runtime.runtime import Runtime
from kbengine.runtime.world import World
from kbengine.syntax.operators import Operators
from kbengine.syntax.terms import Term, Var, substitute, variables
from kbengine.syntax.writer import write_canonical

MOST_ANSWERS = 100_000


@dataclass(frozen=True)
class AnswerSet:
    keys: Sequence[Hashable]
    """One for each answer, in order. They are equal if the answers are, up to variable names."""
    answers: Mapping[Hashable, Solution]
    stopped_by: KBEngineError | None = None

    @staticmethod
    def of(found: Sequence[Solution], stopped_by: KBEngineError | None) -> AnswerSet:
        keys = [_key(answer) for answer in found]
        return AnswerSet(keys, dict(zip(keys, found, strict=True)), stopped_by)

    def without(self, other: AnswerSet) -> list[Solution]:
        """The answers that the other is known to lack."""
        own = () if other.stopped_by else self.answers.items()
        return [answer for key, answer in own if key not in other.answers]


def answer_set(
    world: World, goal: Term, operators: Operators, runtime: Runtime, most: int = MOST_ANSWERS
) -> AnswerSet:
    """The whole search has the time limit."""
    question = Question(goal, shown_variables(goal), most=most + 1)
    try:
        every = runtime.solve(question, world)
        with deadline.enforced(deadline.Deadline(runtime.time_limit)), closing(every):
            found = [*map(_renamed, map(SolutionForm(question.wanted, operators).of, every))]
    except SetupError:
        raise
    except KBEngineError as error:
        return AnswerSet((), {}, error)
    flood = LimitError(f"There are more than {most:,} answers.") if len(found) > most else None
    return AnswerSet.of(found, flood)


def _renamed(answer: Solution) -> Solution:
    """With its variables numbered in the order in which they stand."""
    own = variables((*answer.values(), *answer.constraints))
    names: dict[Var, Term] = {variable: Var(f"_G{place}") for place, variable in enumerate(own)}
    if names:
        answer.update({name: substitute(term, names.__getitem__) for name, term in answer.items()})
        answer.constraints = tuple(substitute(c, names.__getitem__) for c in answer.constraints)
    return answer


def _key(answer: Solution) -> Hashable:
    constraints = frozenset(map(write_canonical, answer.constraints))
    return write_canonical(tuple(answer.values())), constraints, answer.undefined
