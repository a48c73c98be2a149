"""Keeps a submission from the predicates that the assignment forbids."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from kbengine.program.program import Program
from kbengine.syntax.terms import Indicator, make

_TRACER = Indicator("ports", 1)
"""It runs goals as the instructor."""


def under_bans(program: Program, given: Program, banned: Sequence[Indicator]) -> Program:
    """With the declaration for ``prolog/sandbox/bans.pl``.

    The ``given`` clauses in it may call anything, and the others may call their own namesakes.
    """
    if not banned:
        return program
    own = program.without(given.predicates)
    spared = {*own.predicates, *own.dynamic} - {*given.predicates, *given.dynamic}
    bans = (
        make("-", make("/", *p), "foreign" if p in spared else "any") for p in [*banned, _TRACER]
    )
    sources = sorted({own.at(clause.line).source for clause in own.clauses})
    declared = make("$kb_bans", tuple(bans), tuple(sources)), 0
    return replace(program, declarations=[*program.declarations, declared])
