"""What the reference expects of every submission."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import replace
from functools import partial, reduce
from pathlib import Path
from typing import Protocol

from kbengine.errors import KBEngineError, RulesError, SetupError, collected_warnings, listing, warn
from kbengine.files import PathLike
from kbengine.grading.bans import broken_by_theories, check_enforceable, declares_changes
from kbengine.grading.by_answers import ReferenceAnswers
from kbengine.grading.by_examples import ReferenceExamples
from kbengine.grading.by_proof import ReferenceTheory, implied_exercises
from kbengine.grading.by_tests import ReferenceSuite
from kbengine.grading.goal_file import Exercise, GoalFile, read_goal_file
from kbengine.grading.loading import consulted, loaded
from kbengine.grading.ownership import Ownership
from kbengine.grading.results import Grade, Mistake, Question
from kbengine.grading.runner import Runner
from kbengine.grading.submissions import Submission
from kbengine.options import Options
from kbengine.program import flow
from kbengine.program.program import Program
from kbengine.runtime.runtime import Runtime
from kbengine.syntax.terms import Indicator, is_a


class Check(Protocol):
    def mistake_in(self, runner: Runner) -> Mistake | None: ...


class Grader:
    def __init__(
        self, reference: PathLike, goals: PathLike | None, runtime: Runtime, options: Options
    ) -> None:
        path, self._goal_file, self._options = Path(reference), GoalFile(), options
        with collected_warnings() as notes:
            program = consulted(path, self._goal_file, runtime)
        if goals is not None:
            self._goal_file = read_goal_file(goals, [t for t, _ in program.declarations], runtime)
        if self._goal_file.given.clauses:  # which its directives must see
            program, notes = consulted(path, self._goal_file, runtime), []
        for note in notes:
            warn(note)
        self._reference = Runner(program, self._goal_file, runtime)
        whole = self._reference.program
        asked = [exercise.goal for exercise in self._goal_file.exercises]
        self._goal_file.needs_dynamic = declares_changes(whole, asked)
        check_enforceable(whole, self._goal_file)
        self._suites: list[ReferenceSuite] = []
        written = self._goal_file.exercises or implied_exercises(self._reference)
        self._checks = [pair for exercise in written for pair in self._checks_of(exercise)]
        self._theories = [self._goal_file.theories_in(exercise) for exercise, _ in self._checks]
        self.questions = [*self._questions()]
        given = self._goal_file.given
        setting = reduce(Program.followed_by, (s.suite.helpers for s in self._suites), given)
        self.ownership = Ownership(
            program.without(given.predicates),
            setting,
            [*_shared(program, given), *(each for suite in self._suites for each in suite.shared)],
            [exercise.called for exercise, _ in self._checks],
            has_engine=self._goal_file.needs_engine,
        )
        self.own_files = [path, *program.files, *self._goal_file.files, *setting.files]

    def _checks_of(self, exercise: Exercise) -> Iterator[tuple[Exercise, Check]]:
        if exercise.suite:
            self._suites.append(ReferenceSuite(self._reference, exercise.suite, self._options))
            yield from self._suites[-1].exercises(exercise)
        elif exercise.theory:
            yield exercise, ReferenceTheory(self._reference, exercise, exercise.theory)
        elif is_a(exercise.goal, "for_all", 2):
            yield exercise, ReferenceExamples(self._reference, exercise, self._options)
        else:
            yield exercise, ReferenceAnswers(self._reference, exercise, self._options)

    def _questions(self) -> Iterator[Question]:
        """A part's goals share its points. Any other goal is worth one."""
        counts = Counter(exercise.part for exercise, _ in self._checks)
        for empty in (each for each in self._goal_file.parts if not counts[each]):
            raise RulesError(f"the part {empty.name} has no goal.", empty.location)
        if not counts:
            raise RulesError("no test of it runs.", self._goal_file.exercises[0].location)
        for number, (exercise, _) in enumerate(self._checks, 1):
            if (part := exercise.part) is None:
                yield Question(exercise.text, None, 1, hidden=False)
            else:
                text = f"hidden goal {number}" if self._is_withheld(exercise) else exercise.text
                yield Question(text, part.name, part.points / counts[part], part.is_hidden)

    def _is_withheld(self, exercise: Exercise) -> bool:
        return bool(exercise.part and exercise.part.is_hidden) and not self._options["show_hidden"]

    def grade(self, submission: Submission, name: str, runtime: Runtime) -> Grade:
        """Of files that answer the same question, the one that earns most counts."""
        graded = [(self._graded(each, name, runtime), each) for each in submission.readings()]
        best, reading = max(graded, key=lambda pair: (pair[0].score, pair[0].right))
        if not submission.rivals:
            return best
        note = f"{listing(submission.rivals)} overlap, and {reading.roots[0]} earns the most."
        return replace(best, notes=(note, *best.notes))

    def _graded(self, submission: Submission, name: str, runtime: Runtime) -> Grade:
        errors: list[KBEngineError] = []
        made = partial(Grade.of, name, self.questions, errors=errors)
        with collected_warnings() as notes:
            try:
                runner = loaded(submission, self._goal_file, self.ownership, runtime, errors)
            except SetupError:
                raise
            except KBEngineError as error:
                return made(problem=str(error), notes=notes)
            return made(mistakes=[*self._mistakes(runner)], notes=notes)

    def _mistakes(self, runner: Runner) -> Iterator[Mistake]:
        """Of a hidden goal, nothing gets out but that it is wrong."""
        for place, (exercise, check) in enumerate(self._checks):
            is_withheld = self._is_withheld(exercise)
            with collected_warnings() if is_withheld else nullcontext():
                problem = self._refusal(runner.program, place)
                mistake = Mistake(exercise.text, problem) if problem else check.mistake_in(runner)
            if mistake and is_withheld:
                yield Mistake(
                    self.questions[place].goal, "Wrong.", number=place + 1, _is_goal=False
                )
            elif mistake:
                yield replace(
                    mistake, hint=exercise.hint, number=place + 1, _is_goal=not exercise.suite
                )

    def _refusal(self, submission: Program, place: int) -> str | None:
        """Why the goal at this place is wrong, whatever the submission would answer."""
        if lacking := self.ownership.lacking(submission, place):
            return f"It does not define {listing(lacking)}."
        theories = self._theories[place]
        broken = theories and broken_by_theories(submission, self._goal_file, theories)
        return str(broken) if broken else None


def _shared(reference: Program, given: Program) -> Iterator[Indicator]:
    """The included facts, and the rules that the reference uses. Others only serve the goals."""
    used = {*reference.predicates, *flow.reachable(reference.followed_by(given), reference.clauses)}
    for predicate, clauses in given.predicates.items():
        if predicate in used or all(clause.body == "true" for clause in clauses):
            yield predicate
