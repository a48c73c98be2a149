"""Grades one goal by its answers."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import replace
from functools import partial
from itertools import islice

from kbengine.errors import RulesError, counted, warn
from kbengine.grading.effort import Allowance
from kbengine.grading.goal_file import Exercise
from kbengine.grading.reasons import reasons
from kbengine.grading.results import Mistake
from kbengine.grading.runner import Runner
from kbengine.knowledge.answer_sets import AnswerSet
from kbengine.knowledge.solution import Solution, shown_variables
from kbengine.options import Options
from kbengine.program.goals import conjunction
from kbengine.syntax.terms import Term, Var, arguments, fold, make, subterms, with_arguments

_SURPLUS = 1000
"""How many more answers than the reference a submission may give, before it is stopped."""
_REPEATS = 20_000
"""The same, if they only repeat right answers."""
_MOST_LABELLED = 10_000
_ROUNDING = 1e-12
_MOST_SHOWN, _LONGEST = 10, 300


class ReferenceAnswers:
    """What the reference answers to one goal. Raises if it has no definite answers."""

    def __init__(self, reference: Runner, exercise: Exercise, options: Options) -> None:
        self._exercise, self._options, self._goal = exercise, options, exercise.goal
        found = reference.answers(self._goal, reference.runtime)
        if _has_constraints(found) and not found.stopped_by:
            labelled = _labelled(self._goal)
            values = reference.answers(labelled, reference.runtime, _MOST_LABELLED)
            if not (values.stopped_by or _has_constraints(values)):
                self._goal, found = labelled, values
        run = partial(reference.answers, self._goal)
        if error := found.stopped_by:
            advice = "A goal can use once/1, limit/2 or catch/3."
            problem = f"the reference does not finish this goal. {error} {advice}"
            raise type(error)(problem, exercise.location)
        self._allowance, again = Allowance.measured(
            run, lambda each: [each.stopped_by], reference.runtime, options["inferences"]
        )
        if not again.stopped_by and again.keys != found.keys:
            problem = "the reference gives other answers each time. Start with _ what may vary."
            raise RulesError(problem, exercise.location)
        if _has_constraints(found):
            problem = "its answers carry constraints, which must match as they are written."
            warn(f"{problem} To accept equivalent ones, label the variables.", exercise.location)
        self._floats = _distinct(_floats_in(found))
        self._expected = self._rounded(found)

    def mistake_in(self, runner: Runner, *, explains: bool = True) -> Mistake | None:
        goal, expected = self._exercise.goal, self._expected
        came = self._answers_of(runner, _SURPLUS)
        if self._may_only_repeat(came):
            came = self._answers_of(runner, _REPEATS)
        missing, extra = expected.without(came), came.without(expected)
        if not (problem := _problem(expected, came, missing, extra, self._options)):
            return None
        listed = [_shown(each.answers[key] for key in each.keys) for each in (expected, came)]
        mistake = Mistake(
            self._exercise.text,
            problem,
            listed[0],
            None if came.stopped_by and not came.keys else listed[1],
            _shown(missing),
            _shown(extra),
            stopped=came.stopped_by is not None,
        )
        if not explains or came.stopped_by:
            return mistake
        proofs, remarks = reasons(goal, missing, extra, runner, self._allowance.most)
        return replace(mistake, remarks=remarks).explained(proofs)

    def _answers_of(self, runner: Runner, surplus: int) -> AnswerSet:
        run = partial(runner.answers, self._goal, most=len(self._expected.keys) + surplus)
        return self._rounded(self._allowance.within(run, runner))

    def _may_only_repeat(self, came: AnswerSet) -> bool:
        """Whether it was stopped for giving too many answers, although none of them is wrong."""
        is_flood = came.stopped_by is not None and bool(came.keys)
        return is_flood and not (self._options["duplicates"] or came.without(self._expected))

    def _rounded(self, found: AnswerSet) -> AnswerSet:
        """With the reference's float in place of each that differs from it only by rounding."""

        def snapped(term: Term, args: list[Term]) -> Term:
            if isinstance(term, float) and math.isfinite(term):
                at = bisect_left(self._floats, term)
                near = self._floats[max(at - 1, 0) : at + 1]
                return next((each for each in near if _agree(each, term)), term)
            return with_arguments(term, args) if arguments(term) else term

        if not self._floats:
            return found
        answers = {key: copy(answer) for key, answer in found.answers.items()}
        for answer in answers.values():
            answer.update({name: fold(value, snapped) for name, value in answer.items()})
        return AnswerSet.of([answers[key] for key in found.keys], found.stopped_by)


def _has_constraints(found: AnswerSet) -> bool:
    return any(answer.constraints for answer in found.answers.values())


def _labelled(goal: Term) -> Term:
    """With each value that clpfd leaves open, so that equivalent constraints give equal answers."""
    open_ = Var("_Open", -1)
    label = make(":", "clpfd", make("label", open_))
    return conjunction([goal, make("term_variables", (*shown_variables(goal),), open_), label])


def _floats_in(found: AnswerSet) -> Iterable[float]:
    parts = (part for answer in found.answers.values() for part in subterms((*answer.values(),)))
    return (part for part in parts if isinstance(part, float) and math.isfinite(part))


def _distinct(floats: Iterable[float]) -> list[float]:
    kept: list[float] = []
    for each in sorted(floats):
        if not kept or not math.isclose(kept[-1], each, rel_tol=_ROUNDING):
            kept.append(each)
    return kept


def _agree(wanted: float, found: float) -> bool:
    """Zero has no digits to agree with, so it takes what is tiny."""
    return math.isclose(wanted, found, rel_tol=_ROUNDING, abs_tol=_ROUNDING * (wanted == 0))


def _problem(
    expected: AnswerSet,
    came: AnswerSet,
    missing: Sequence[Solution],
    extra: Sequence[Solution],
    options: Options,
) -> str | None:
    if came.stopped_by:
        return str(came.stopped_by) + " The same ones come again and again." * bool(
            came.keys and not extra
        )
    if missing or extra:
        kinds = {"missing answer": missing, "extra answer": extra}
        parts = [
            f"{counted(len(own), kind)} ({' ; '.join(_shown(own))})"
            for kind, own in kinds.items()
            if own
        ]
        return f"It has {' and '.join(parts)}."
    if options["duplicates"]:
        wanted, counts = Counter(expected.keys), Counter(came.keys)
        for key in (key for key in wanted if wanted[key] != counts[key]):
            [answer] = _shown([expected.answers[key]])
            return f"It gives {answer} {counted(counts[key], 'time')}, not {wanted[key]}."
    if options["ordered"]:
        orders = (e.keys if options["duplicates"] else e.answers for e in (expected, came))
        for place, keys in enumerate(zip(*orders, strict=True), 1):
            if keys[0] != keys[1]:
                right, wrong = _shown(expected.answers[key] for key in keys)
                return f"The answers come in another order: number {place} is {wrong}, not {right}."
    return None


def _shown(answers: Iterable[Solution]) -> tuple[str, ...]:
    first = [str(answer) for answer in islice(answers, _MOST_SHOWN + 1)]
    cut = (text if len(text) <= _LONGEST else f"{text[:_LONGEST]}..." for text in first)
    return (*islice(cut, _MOST_SHOWN), *["..."] * (len(first) > _MOST_SHOWN))
