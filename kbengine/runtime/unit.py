"""What the runtime is given: clauses, and the cells of a table."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from kbengine.program.program import Program
from kbengine.syntax.terms import Term

NEEDS_DYNAMIC = "$kb_needs_dynamic"
"""Declares that, as in SWI-Prolog, a clause may change only dynamic predicates and new ones, and
that only an incremental table sees such a change."""

MISSING = "$kb_missing"
"""The atom that stands for a missing value in Prolog."""


@dataclass(frozen=True, eq=False)
class Unit:
    """The clauses of one module.

    A unit is loaded, whole or not at all, when it is first used, and is dropped from the worker
    once it has been garbage collected.
    """

    source: str
    """The file name that errors give."""
    clauses: Sequence[tuple[Term, int]]
    """Each clause or grammar rule, with its line."""
    declarations: Sequence[tuple[Term, int]] = ()
    """``dynamic``, ``discontiguous``, ``table``, ``op`` and ``use_module``, with their lines."""
    trusted: bool = False
    """Lifts the sandbox."""
    decision: bool = False
    """Has the clauses rewritten for decisions; see ``prolog/deciding/rewrite.pl``."""
    calls_engine: bool = False
    """Lets the clauses call the exports of ``prolog/library/kbengine.pl``."""
    ids: Sequence[int] = ()
    """One for each clause, where they may change."""

    @staticmethod
    def of(program: Program, *, trusted: bool = False) -> Unit:
        clauses = [(clause.term, clause.line) for clause in program.clauses]
        return Unit(program.source, clauses, program.declarations, trusted)
