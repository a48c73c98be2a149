"""What SWI-Prolog defines, from the table that ``prolog/sandbox/built_ins.pl`` has it print.

A row is one of these, with tabs between the columns:

- ``predicate LIBRARY NAME ARITY GOALS ID``. LIBRARY is ``system``, ``autoload``, or the one to
  import. GOALS holds ``PLACE+ADDED`` for each goal among the arguments. ID is ``no_id`` or ``-``.
- ``operator LIBRARY NAME TYPE PRIORITY``.
- ``idle_flag PREFIX``, for the flags that change no answer.

The table has the rows of every supported release. ``python tests/built_ins.py`` adds another's.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from kbengine.resources import resource
from kbengine.syntax.terms import Compound, Indicator

TABLE = resource("prolog/sandbox/built_ins.tsv")


class BuiltIn(NamedTuple):
    goals: dict[int, int]
    """The places, from 0, where it takes a goal, each with the number of arguments that it adds."""
    fails_on_ids: bool
    """Whether, in the sandbox, ``name(Id)`` or ``name(Id, Value)`` holds for no atom or number."""


def built_in(called: Indicator | None, libraries: Iterable[str] = ()) -> BuiltIn | None:
    """What a program that has imported these libraries, and does not define it, would call."""
    if called is None or not (homes := _predicates().get(called)):
        return None
    for library in (*libraries, "system", "autoload"):
        if library in homes:
            return _described(*homes[library])
    return None


def homes_of(called: Indicator) -> list[str]:
    """The libraries that define it, among them ``system`` and ``autoload``."""
    return [*_predicates().get(called, ())]


def exported_operators(library: str) -> list[Compound]:
    rows = (row for row in _rows("operator") if row[0] == library)
    return [Compound("op", (int(priority), kind, name)) for _, name, kind, priority in rows]


def idle_flag_prefixes() -> tuple[str, ...]:
    return tuple(prefix for (prefix,) in _rows("idle_flag"))


@cache
def _described(goals: str, id_: str) -> BuiltIn:
    pairs = (each.split("+") for each in goals.split() if each != "-")
    return BuiltIn({int(place): int(added) for place, added in pairs}, id_ == "no_id")


@cache
def _predicates() -> dict[tuple[str, int], dict[str, list[str]]]:
    found: dict[tuple[str, int], dict[str, list[str]]] = {}
    for library, name, arity, *rest in _rows("predicate"):
        found.setdefault((name, int(arity)), {})[library] = rest
    return found


@cache
def _rows(kind: str) -> list[list[str]]:
    lines = TABLE.read_text(encoding="utf-8").splitlines()
    return [line.split("\t")[1:] for line in lines if line.startswith(kind)]
