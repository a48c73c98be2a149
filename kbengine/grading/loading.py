"""Makes one program of a student's files."""

from __future__ import annotations

from collections.abc import Generator, Sequence
from pathlib import Path

from kbengine import limits
from kbengine.errors import KBEngineError, RulesError, listing
from kbengine.files import read_text
from kbengine.grading.bans import under_rules
from kbengine.grading.goal_file import GoalFile
from kbengine.grading.ownership import Ownership, renamed
from kbengine.grading.recovery import Texts, despite_errors
from kbengine.grading.runner import Runner
from kbengine.grading.submissions import ENDINGS, Submission
from kbengine.program.consulting import consult
from kbengine.program.program import Program
from kbengine.program.running import Effect, Loading, Step
from kbengine.program.style import Style
from kbengine.runtime.runtime import Runtime


def loaded(
    submission: Submission,
    goal_file: GoalFile,
    ownership: Ownership,
    runtime: Runtime,
    errors: list[KBEngineError],
) -> Runner:
    """It can load its own files and no others, so it cannot include the reference."""
    if not submission.files:
        raise RulesError(f"It has no file that ends in {listing(ENDINGS)}.")

    def load(texts: Texts) -> Runner:
        program = consulted(submission.roots[0], goal_file, runtime, texts)
        for root in submission.roots[1:]:  # each keeps the helpers that it has of its own
            more = consulted(root, goal_file, runtime, texts, program)
            clashes = more.predicates.keys() & program.predicates.keys() - program.dynamic
            more = renamed(more, clashes - more.declared("discontiguous"), root.stem)
            program = program.followed_by(more)
        return Runner(ownership.kept_apart(program), goal_file, runtime, goal_file.forbidden)

    texts = {file.resolve(): read_text(file, RulesError) for file in submission.files}
    return despite_errors(load, texts, errors)


def consulted(
    path: Path,
    goal_file: GoalFile,
    runtime: Runtime,
    texts: Texts | None = None,
    after: Program | None = None,
) -> Program:
    """It is read, and its directives run, as if ``after`` had been loaded.

    Only a submission has ``texts``, and its directives are under the assignment's rules.
    """
    given = goal_file.given
    beneath = given if after is None else after.without(given.predicates).followed_by(given)
    banned = () if texts is None else goal_file.forbidden
    runaways = limits.RUNAWAYS if texts is None else limits.RUNAWAYS_IN_SUBMISSION

    def run(program: Program, steps: Sequence[Step]) -> Generator[Effect, None, None]:
        return runtime.run(under_rules(program, goal_file, banned), steps)

    return consult(
        read_text(path, RulesError) if texts is None else texts[path.resolve()],
        str(path),
        path=path,
        texts=texts,
        under=[term for term, _ in beneath.declarations],
        holds=runtime.holds,
        loading=Loading(run, lambda: beneath, given.predicates, runaways),
        style=Style.PROGRAM if goal_file.exercises else Style.THEORY,
        is_strict=True,
    )
