"""Grades ``for_all(Inputs, Goal)`` on generated inputs, and finds a smallest one that fails."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from random import Random

from kbengine.errors import LimitError, RulesError
from kbengine.grading.by_answers import ReferenceAnswers
from kbengine.grading.generators import generator
from kbengine.grading.goal_file import Exercise
from kbengine.grading.results import Mistake
from kbengine.grading.runner import Runner
from kbengine.options import Options
from kbengine.syntax.terms import Term, Var, arguments, is_a, substitute, subterms, variables
from kbengine.syntax.writer import write_canonical, write_term

_DRAWS = 50
_TRIES, _COST_OF_A_STOP = 400, 20
"""At making an input smaller. One that ends in an error or at a limit counts as many."""


class ReferenceExamples:
    """Inputs on which the reference raises an error are left out."""

    def __init__(self, reference: Runner, exercise: Exercise, options: Options) -> None:
        self._reference, self._exercise, self._options = reference, exercise, options
        inputs, self._goal = arguments(exercise.goal)
        pairs = [arguments(each) for each in arguments(inputs) if is_a(each, "=", 2)]
        self._names = [name for name, _ in pairs if isinstance(name, Var)]
        is_whole = isinstance(inputs, tuple) and 0 < len(inputs) == len({*self._names})
        if not is_whole or not {*self._names} <= {*variables(self._goal)}:
            problem = (
                "write for_all([Variable = Generator, ...], Goal), with variables of the goal."
            )
            raise RulesError(problem, exercise.location)
        for _, written in pairs:
            generator(written, exercise.location)
        self._generator = generator(tuple(written for _, written in pairs), exercise.location)
        self._known: dict[str, ReferenceAnswers | RulesError] = {}
        random = Random(f"{options['seed']} {exercise.text}")
        drawn = (self._generator.draw(random, n / (_DRAWS - 1)) for n in range(_DRAWS))
        distinct = {write_canonical(each): each for each in drawn}.values()
        self._inputs = sorted(distinct, key=lambda each: sum(1 for _ in subterms(each)))
        found = [self._answers(each) for each in self._inputs]
        if isinstance(found[0], RulesError) and all(isinstance(e, RulesError) for e in found):
            raise found[0]

    def mistake_in(self, runner: Runner) -> Mistake | None:
        failing = next((each for each in self._inputs if self._tried(each, runner)), None)
        if failing is None:
            return None
        *_, smallest = self._shrinking(failing, runner)
        if (mistake := self._tried(smallest, runner, explains=True)) is None:
            return Mistake(self._exercise.text, "Its answers change from one run to the next.")
        return replace(mistake, goal=self._exercise.text, instance=mistake.goal)

    def _shrinking(self, failing: Term, runner: Runner) -> Iterator[Term]:
        """Ever smaller inputs that fail."""
        yield failing
        left, candidates = _TRIES, self._generator.smaller(failing)
        while left > 0 and (candidate := next(candidates, None)) is not None:
            try:
                mistake = self._tried(candidate, runner)
            except LimitError:  # of the reference
                return
            left -= _COST_OF_A_STOP if mistake and mistake.stopped else 1
            if mistake:
                yield candidate
                candidates = self._generator.smaller(candidate)

    def _tried(self, values: Term, runner: Runner, *, explains: bool = False) -> Mistake | None:
        expected = self._answers(values)
        if isinstance(expected, RulesError):
            return None
        return expected.mistake_in(runner, explains=explains)

    def _answers(self, values: Term) -> ReferenceAnswers | RulesError:
        if (key := write_canonical(values)) not in self._known:
            given = dict(zip(self._names, arguments(values), strict=True))
            goal = substitute(self._goal, lambda variable: given.get(variable, variable))
            text = write_term(goal, self._reference.program.operators)
            one = replace(self._exercise, goal=goal, text=text)
            try:
                self._known[key] = ReferenceAnswers(self._reference, one, self._options)
            except RulesError as error:
                self._known[key] = error
            except LimitError as error:
                raise LimitError(f"for {text}, {error.message}", error.location) from None
        return self._known[key]
