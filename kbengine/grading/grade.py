"""Grades each submission alone, against a reference."""

from __future__ import annotations

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from queue import SimpleQueue
from typing import Unpack

from tqdm import tqdm

from kbengine.errors import OptionError
from kbengine.faces import FACE
from kbengine.files import PathLike
from kbengine.grading.grader import Grader
from kbengine.grading.results import Grade, Grades
from kbengine.grading.submissions import Finder, Submission
from kbengine.knowledge.parsing import distinct_names
from kbengine.options import BudgetOptions, GradeOptions, checked, only
from kbengine.public import public
from kbengine.runtime.runtime import Runtime
from kbengine.runtime.session import Session

_MOST_AT_ONCE = 4


@public
def grade(
    reference: PathLike,
    submissions: Sequence[PathLike] | PathLike,
    goals: PathLike | None = None,
    *,
    progress: bool = False,
    **options: Unpack[GradeOptions],
) -> Grades:
    """Compares the answers to the goals in a file or, with none, proves theories equivalent.

    In a folder, each file and each subfolder is a submission.

    >>> files = [f"examples/course/02-lists/{n}.pl" for n in ("solution", "exercises", "goals")]
    >>> [each.passed for each in kbengine.grade(*files)]
    [False]
    """
    given = checked(options, GradeOptions)
    runtime = Runtime(**only(given, BudgetOptions), seed=given["seed"])
    grader = Grader(reference, goals, runtime, given)
    listed = [submissions] if isinstance(submissions, str | os.PathLike) else submissions
    finder = Finder(grader.ownership.graded, grader.own_files)
    found = [one for each in listed for one in finder.submissions(Path(each), given["folder"])]
    if not found:
        raise OptionError("there is no submission to grade.")
    sessions: SimpleQueue[Session] = SimpleQueue()

    def grade_one(submission: Submission, name: str) -> Grade:
        session = sessions.get()
        try:
            return grader.grade(submission, name, replace(runtime, own_session=session))
        finally:
            sessions.put(session)

    with ExitStack() as stack:
        count = min(os.cpu_count() or 1, _MOST_AT_ONCE)
        pool = ThreadPoolExecutor(count, initializer=FACE.set, initargs=(FACE.get(),))
        for _ in range(count):
            sessions.put(stack.enter_context(closing(Session(runtime.memory_limit))))
        stack.callback(pool.shutdown, cancel_futures=True)
        done = pool.map(grade_one, found, distinct_names([each.path for each in found]))
        shown = tqdm(done, total=len(found), disable=None if progress else True, leave=False)
        questions = tuple(grader.questions)
        return Grades(tuple(shown), tuple(each.goal for each in questions), questions)
