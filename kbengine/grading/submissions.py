"""Which files make up each student's work."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

from kbengine.errors import KBEngineError, Location, OptionError, RulesError, listing, warn
from kbengine.faces import advice, option
from kbengine.files import read_text
from kbengine.program import directives
from kbengine.program.program import Clause
from kbengine.syntax.declarations import directive_goals, path_text
from kbengine.syntax.operators import Operators
from kbengine.syntax.reader import Reader
from kbengine.syntax.terms import Indicator, arguments, indicator

ENDINGS = (".pl", ".pro", ".prolog")
_MOST_RIVALS = 10


@dataclass(frozen=True)
class Submission:
    path: Path
    """The file or folder that names it."""
    files: Sequence[Path]
    roots: Sequence[Path]
    """Those of the files that no other loads. Of a graded predicate, the first has the clauses."""
    rivals: Sequence[Path] = ()
    """The roots that answer the same question as another."""

    def readings(self) -> list[Submission]:
        """One with each of the rivals first."""
        orders = ([first, *(r for r in self.roots if r != first)] for first in self.rivals)
        return [replace(self, roots=order) for order in orders][:_MOST_RIVALS] or [self]


class _Outline(NamedTuple):
    defines: set[Indicator | None]
    calls: set[Indicator | None]
    loads: set[str]
    """The stems of other files."""


class Finder:
    """``graded`` has the predicates of the task, and ``own`` the instructor's files."""

    def __init__(self, graded: Collection[Indicator], own: Sequence[Path]) -> None:
        self._graded, self._own = {*graded}, {each.resolve() for each in own}
        self._outline = cache(_outline)

    def submissions(self, path: Path, reading: str | None) -> list[Submission]:
        """``reading`` says whether a folder is a ``class``, a ``submission`` or ``files``."""
        if not path.is_dir():
            return [Submission(path, [path], [path])]
        every = [each for each in files_in(path) if each.resolve() not in self._own]
        files = [each for each in every if each.suffix.lower() in ENDINGS]
        if reading == "submission":
            return [self._whole(path, files)]
        at = Location(str(path))
        if files and (others := [each.relative_to(path) for each in sorted({*every} - {*files})]):
            warn(f"not graded, by their endings: {listing(others)}. Give one by name.", at)
        if reading == "class" and files:
            students = _by_top(path, every).items()
            found = [(top, [f for f in own if f in files]) for top, own in students]
            return [self._whole(top, own) for top, own in found if own or top.is_dir()]
        if not files:
            raise OptionError(f"it holds no file that ends in {', '.join(ENDINGS)}.", at)
        if reading == "files":
            return [Submission(file, [file], [file]) for file in files]
        if self._are_parts(path, files):
            other = advice(" If it is a class, pass {}.", "folder", "class")
            warn(f"its files are parts of one program, so it is one submission.{other}", at)
            return [self._whole(path, files)]
        return [self._one_student(top, own) for top, own in _by_top(path, files).items()]

    def _one_student(self, path: Path, files: Sequence[Path]) -> Submission:
        """Files that answer the same question may be a student's drafts, or several students'."""
        if not (whole := self._whole(path, files)).rivals:
            return whole
        raise OptionError(
            f"{listing(each.relative_to(path) for each in whole.rivals)} answer the same question. "
            f"If each subfolder is one student's, pass {option('folder', 'class')}. "
            f"If each file is, pass {option('folder', 'files')}.",
            Location(str(path)),
        )

    def _compete(self, files: Sequence[Path]) -> bool:
        answered: Counter[Indicator | None] = Counter()
        for file in files if len(files) > 1 else ():
            answered.update(self._outline(file).defines & self._graded)
            if max(answered.values(), default=0) > 1:
                return True
        return False

    def _are_parts(self, folder: Path, files: Sequence[Path]) -> bool:
        """Whether each file has its share in one answer, which no two students' files would."""
        if len(files) < 2 or all(each.parent != folder for each in files) or self._compete(files):
            return False
        outlines = {file: self._outline(file) for file in files}

        def has_share(file: Path) -> bool:
            own, others = outlines[file], [o for f, o in outlines.items() if f != file]
            is_used = any(own.defines & o.calls - o.defines or file.stem in o.loads for o in others)
            return is_used or bool(own.defines & self._graded) or len(own.loads) > 1

        return all(map(has_share, files))

    def _whole(self, path: Path, files: Sequence[Path]) -> Submission:
        """A link in a student's folder may not lead out of it."""
        files = [f for f in files if f == path or f.resolve().is_relative_to(path.resolve())]
        several = files if len(files) > 1 else ()
        loaded = {stem for file in several for stem in self._outline(file).loads - {file.stem}}
        roots = [each for each in files if each.stem not in loaded] or files[:1]
        answers = {root: self._outline(root).defines & self._graded for root in roots if several}
        counts = Counter(predicate for own in answers.values() for predicate in own)
        rivals = [root for root, own in answers.items() if any(counts[p] > 1 for p in own)]
        return Submission(path, files, roots, rivals)


def _by_top(folder: Path, files: Sequence[Path]) -> dict[Path, list[Path]]:
    """By the file or subfolder directly in the folder."""
    inside: dict[Path, list[Path]] = {}
    for file in files:
        inside.setdefault(folder / file.relative_to(folder).parts[0], []).append(file)
    return inside


def files_in(folder: Path) -> list[Path]:
    """Those in it or below it that are not hidden."""
    return [
        file
        for file in sorted(folder.rglob("*"))
        if not file.is_dir()
        if not any(part.startswith((".", "__MACOSX")) for part in file.relative_to(folder).parts)
    ]


def _outline(file: Path) -> _Outline:
    """As far as it can be read."""
    found = _Outline(set(), set(), set())
    with suppress(KBEngineError):
        reader = Reader(read_text(file, RulesError), str(file), Operators())
        reader.is_skipping = True
        for term, _, _ in reader:
            if not directive_goals(term):
                clause = Clause.of(term)
                found.defines.add(indicator(clause.head))
                found.calls.update(map(indicator, clause.calls))
                continue
            for goal in directives.parts(arguments(term)[0]):
                reader.obey(goal)
                if directives.loads_a_file(goal):
                    found.loads.add(Path(path_text(arguments(goal)[0]) or "").stem)
    return found
