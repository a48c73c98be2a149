"""Refuses a clause that would not come back as it is, to a new worker or from a store."""

from __future__ import annotations

import re
from collections.abc import Iterable

from kbengine import limits
from kbengine.errors import Location, RulesError
from kbengine.program.program import Program
from kbengine.program.versions import Added, Change, Declared, Touched
from kbengine.runtime.wire import Blob
from kbengine.syntax.terms import Compound, Term, arguments

_SURROGATE = re.compile("[\ud800-\udfff]")


def check_changes(changes: Iterable[Change]) -> None:
    for change in changes:
        match change:
            case Added(clause=clause):
                _check(clause.term, None)
            case Declared(declaration):
                _check(declaration, None)
            case Touched(predicate):
                _check(predicate.name, None)


def check_program(program: Program) -> None:
    """Plain text has passed the reader's limits, and cannot spell a surrogate."""
    for clause in program.clauses:
        if not (clause.text and clause.text.isascii()) or "\\" in clause.text:
            _check(clause.term, program.at(clause.line))


def _check(term: Term, location: Location | None) -> None:
    level, depth = [term], 0
    while level:
        for part in level:
            text = part.name if isinstance(part, Compound) else getattr(part, "text", part)
            if isinstance(text, Blob):
                what = "a dict" if isinstance(part, Compound) else f"the handle {text}"
                raise RulesError(f"a clause cannot store {what}. Use plain terms.", location)
            if isinstance(text, str) and (found := _SURROGATE.search(text)):
                problem = (
                    f"U+{ord(found[0]):X} is an unpaired Unicode surrogate, which a clause cannot "
                    "store."
                )
                raise RulesError(problem, location)
        level, depth = [inner for part in level for inner in arguments(part)], depth + 1
        limits.NESTING.check(depth - 1, location)
