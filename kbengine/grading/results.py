"""What grading gives."""

from __future__ import annotations

import math
import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby

from kbengine.errors import KBEngineError, counted
from kbengine.knowledge.folding import within_lines
from kbengine.knowledge.proof import Proof
from kbengine.knowledge.results import Result
from kbengine.knowledge.tabular import Record
from kbengine.layout import Block, Table

_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
"""What XML cannot hold, and what a terminal would obey."""
_DIGITS = 9
_MOST_LINES = 25


def printable(text: str) -> str:
    return _UNPRINTABLE.sub("\N{REPLACEMENT CHARACTER}", text)


@dataclass(frozen=True)
class Question(Result):
    """A goal or a test, and what it is worth. A hidden one is named only by its number."""

    goal: str
    part: str | None
    points: float
    hidden: bool


@dataclass(frozen=True)
class Mistake(Result):
    """A goal on which a submission fails. Long lists of answers end in ``...``."""

    goal: str
    problem: str
    expected: tuple[str, ...] = ()
    came: tuple[str, ...] | None = None
    """None if the search gave no result."""
    missing: tuple[str, ...] = ()
    extra: tuple[str, ...] = ()
    why: tuple[str, ...] = ()
    """Why the first missing answer fails, and why the first extra one holds."""
    hint: str | None = None
    """The comment above the goal."""
    number: int = 0
    """The goal's place among the goals, from 1."""
    instance: str | None = None
    """For a goal with generated inputs, the smallest that was found to fail."""
    remarks: tuple[str, ...] = ()
    stopped: bool = False
    """Whether an error or a limit ended the search."""
    _is_goal: bool = field(default=True, repr=False)
    _proofs: tuple[Proof, ...] = field(default=(), repr=False, compare=False)

    def explained(self, proofs: Sequence[Proof]) -> Mistake:
        why = tuple(within_lines(proof, _MOST_LINES) for proof in proofs)
        return replace(self, why=why, _proofs=tuple(proofs))

    def proofs(self) -> tuple[Proof, ...]:
        """Those whose text is in ``why``, with the deep steps that a long one lacks there."""
        return self._proofs

    def heading(self) -> str:
        return f"?- {self.goal}." if self._is_goal else self.goal

    def feedback(self) -> str:
        lines = [f"It fails for {self.instance}."] if self.instance else []
        lines += [self.problem, *self.remarks, *(f"why: {tree}" for tree in self.why)]
        return "\n".join([*lines, f"hint: {self.hint}"] if self.hint else lines)

    def words(self) -> list[str]:
        return [f"{self.heading()}\n{textwrap.indent(self.feedback(), '  ')}"]


@dataclass(frozen=True)
class PartScore(Result):
    name: str
    score: float
    max_score: float


@dataclass(frozen=True)
class Grade(Result):
    name: str
    passed: bool
    right: int
    """How many of the goals it gets right."""
    problem: str | None
    """Why it could not be run at all."""
    mistakes: tuple[Mistake, ...]
    notes: tuple[str, ...]
    """The warnings of loading it."""
    score: float
    max_score: float
    parts: tuple[PartScore, ...]
    errors: tuple[str, ...]
    """The errors of loading it. Each left a clause out."""

    @staticmethod
    def of(
        name: str,
        questions: Sequence[Question],
        *,
        errors: Sequence[KBEngineError],
        notes: Sequence[str],
        mistakes: Sequence[Mistake] = (),
        problem: str | None = None,
    ) -> Grade:
        wrong = {mistake.number for mistake in mistakes}
        right = [] if problem else [q for n, q in enumerate(questions, 1) if n not in wrong]

        def points(among: Sequence[Question], part: str | None = None) -> float:
            return round(math.fsum(q.points for q in among if part in (None, q.part)), _DIGITS)

        names = dict.fromkeys(each.part for each in questions if each.part is not None)
        in_order = sorted(
            errors, key=lambda e: (e.location.source, e.location.line) if e.location else ("", 0)
        )
        return Grade(
            name,
            len(right) == len(questions),
            len(right),
            problem,
            tuple(mistakes),
            tuple(notes),
            points(right),
            points(questions),
            tuple(PartScore(part, points(right, part), points(questions, part)) for part in names),
            tuple(dict.fromkeys(map(str, in_order))),
        )

    def loading(self) -> list[str]:
        """All that there is to say of how it loaded."""
        return [*filter(None, [self.problem]), *(f"error: {e}" for e in self.errors), *self.noted()]

    def details(self) -> str:
        """Goals in a row that have the same feedback share it."""
        parts = self.loading()
        for feedback, alike in groupby(self.mistakes, Mistake.feedback):
            parts += [*(each.heading() for each in alike), textwrap.indent(feedback, "  ")]
        return f"{self.name}\n" + textwrap.indent("\n".join(parts), "  ") if parts else ""

    def reason(self) -> str:
        """One line on why it fails, or nothing."""
        first = [*self.errors, *(f"{each.goal}: {each.problem}" for each in self.mistakes)]
        return "" if self.passed else " ".join((self.problem or first[0]).split())


@dataclass(frozen=True)
class Grades(Result):
    """True if every submission passes."""

    submissions: tuple[Grade, ...]
    goals: tuple[str, ...]
    questions: tuple[Question, ...]
    """One for each of the goals."""

    def __bool__(self) -> bool:
        return all(each.passed for each in self.submissions)

    def __iter__(self) -> Iterator[Grade]:
        return iter(self.submissions)

    def summary(self) -> list[str]:
        passed = sum(each.passed for each in self.submissions)
        return [f"{passed} of {counted(len(self.submissions), 'submission')} passed."]

    def words(self) -> list[Block]:
        width = 4 if any(each.part is not None for each in self.questions) else 3
        rows = [
            (
                each.name,
                "pass" if each.passed else "FAIL",
                f"{each.right} of {len(self.goals)}",
                f"{round(each.score, 2):g} of {round(each.max_score, 2):g}",
            )[:width]
            for each in self
        ]
        table = Table(("name", "result", "right", "score")[:width], rows, names=width)
        return [*(each.details() for each in self), table, *self.summary()]

    def __str__(self) -> str:
        return printable(self.rendered())

    def _records(self) -> list[Record]:
        return [self.row(each) for each in self]

    def row(self, grade: Grade) -> Record:
        row: Record = {"name": grade.name, "passed": grade.passed, "right": grade.right}
        row |= {"goals": len(self.goals), "reason": grade.reason()}
        row |= {"score": grade.score, "max_score": grade.max_score}
        return row | {f"part {each.name}": each.score for each in grade.parts}
