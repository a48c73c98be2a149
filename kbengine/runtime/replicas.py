"""The worker's copies of the knowledge bases. Python holds the clauses, and keeps these in step.

A replica moves from one view to another by taking changes back and making others. So a what-if, a
layer, or a call that has to start again costs its own size, not that of what it lies on.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, groupby
from typing import NamedTuple

from kbengine.program import footprints
from kbengine.program.layers import Layers, contents, with_clauses
from kbengine.program.program import Clause
from kbengine.program.versions import (
    Added,
    Change,
    Declared,
    Imported,
    Outline,
    Removed,
    Touched,
    Version,
    netted,
    predicate_of,
)
from kbengine.runtime.unit import NEEDS_DYNAMIC, Unit
from kbengine.runtime.wire import encode_columns, numbered_clause
from kbengine.syntax.terms import Compound, Indicator, Term, indicator, make, subterms
from kbengine.syntax.writer import write_canonical

_FEW = 1000
_SMALL_SHARE = 0.05
"""A replica takes back a few clauses, or this share of what stays. For more, a copy is made."""
_CELLS_AT_ONCE = 60_000
_REVERSIBLE = {("dynamic", 1), ("discontiguous", 1)}
_NOTHING = Outline(frozenset(), (), ())


@dataclass(frozen=True)
class View:
    """A knowledge base as a query sees it. With no name, it is the program that goals run in."""

    name: str | None
    layers: Layers
    trusted: bool = False
    calls_engine: bool = False
    is_committed: bool = True
    """If not, what it has removed may have to come back."""

    @property
    def powers(self) -> tuple[bool, bool]:
        return self.trusted, self.calls_engine

    @property
    def outlines(self) -> tuple[Outline, ...]:
        return tuple(layer.outline for layer in self.layers)

    @property
    def declarations(self) -> list[Term]:
        return [term for outline in self.outlines for term in outline.declarations]

    @property
    def predicates(self) -> set[Indicator]:
        return {predicate for outline in self.outlines for predicate in outline.predicates}

    @property
    def defined(self) -> set[Indicator]:
        """All that a new replica of it would define."""
        if NEEDS_DYNAMIC in self.declarations:
            return self.predicates
        return self.predicates.union(*(outline.implied for outline in self.outlines))


class Route(NamedTuple):
    back: list[Change]
    onwards: list[tuple[Version, list[Change]]]
    """For each layer that changes."""


class Replica:
    """A unit, and the view that it now holds. One query at a time may use it.

    Orders are the text of lists for ``amend_unit/3`` in ``prolog/worker/amending.pl``.
    """

    def __init__(self, view: View) -> None:
        self.view, self._source = view, view.layers[0].origin.source
        self.module = ""
        self.is_spoilt = False
        """Whether it is no longer known what it holds."""
        self.is_in_doubt = False
        """Whether a query may have left changes in it that were never reported."""
        self._outlines: tuple[Outline, ...] = ()
        self._tables: dict[Indicator, list[Indicator] | None] = {}
        self._hidden: list[int] = []
        """What goals have removed for good, once that is committed."""
        held = contents(view.layers, self._source)
        imports = (each for each in held.entries.values() if isinstance(each, Imported))
        self.in_bulk = {each.relation.predicate for each in imports}
        """The predicates that the unit leaves empty, for ``definitions``."""
        clauses = dict(
            (held.only(lambda p: p not in self.in_bulk) if self.in_bulk else held).clauses()
        )
        program = with_clauses(view.layers, self._source, [*clauses.values()])
        self._bare_tables = program.declared("table") - view.predicates
        """SWI-Prolog stops tabling a predicate that is called while it is not defined."""
        unit = Unit.of(program)
        self.unit = replace(
            unit, trusted=view.trusted, calls_engine=view.calls_engine, ids=[*clauses]
        )

    def holds(self, wanted: View) -> bool:
        is_same = self.view.layers == wanted.layers and self._suits(wanted)
        return is_same and not self.is_in_doubt and not (self._hidden and wanted.is_committed)

    def _suits(self, wanted: View) -> bool:
        is_untabled = self._bare_tables and not self._bare_tables.isdisjoint(wanted.predicates)
        return self.view.powers == wanted.powers and not is_untabled

    def route(self, wanted: View) -> Route | None:
        """None if a new replica is the only way, or the better one."""
        old, new = self.view.layers, wanted.layers
        if not self._suits(wanted):
            return None
        back: list[Change] = []
        onwards: list[tuple[Version, list[Change]]] = []
        for depth, (before, after) in enumerate(zip(old, new, strict=False), 1):
            if before.key != after.key or (route := before.route(after)) is None:
                break
            back += route[0]
            onwards.append((after, route[1]))
            added = {predicate_of(c) for c in route[1] if isinstance(c, Added | Imported)}
            if any(not added.isdisjoint(above.outline.predicates) for above in old[depth:]):
                break  # its clauses go before theirs
        kept = len(onwards)
        most = max(_FEW, _SMALL_SHARE * sum(layer.size for layer in new[:kept]))
        if not kept or sum(layer.size for layer in old[kept:]) > most:
            return None
        back += (change for layer in old[kept:] for change in self._whole(layer))
        onwards += ((layer, self._whole(layer)) for layer in new[kept:])
        made = (change for _, changes in onwards for change in changes)
        if not _declare_only(back, _REVERSIBLE) or not _declare_only(
            made, {*_REVERSIBLE, ("op", 3)}
        ):
            return None
        return Route(back, onwards)

    def _whole(self, layer: Version) -> list[Change]:
        origin = layer.origin.seen_from(self._source)
        declared = (Declared(declaration) for declaration, _ in origin.declarations)
        return [*declared, *map(Added, layer.ids, origin.clauses), *layer.net()]

    def orders(self, route: Route, wanted: View) -> tuple[Iterable[str], set[Indicator]]:
        """What takes it along the route, and the predicates that must then be defined anew."""
        onwards = [(layer, netted(changes)) for layer, changes in route.onwards]
        added = {change.id for change in route.back if isinstance(change, Added)}
        # What was added and then removed may only be hidden, so it has to be erased all the same.
        back = [c for c in route.back if not (isinstance(c, Removed) and c.id in added)]
        lost = {c.relation.predicate for c in back if isinstance(c, Imported)}
        if any(isinstance(c, Removed) and c.clause is None for c in back):
            lost |= wanted.predicates
        orders: list[Term | Imported] = [order for c in back if (order := _undoing(c))]
        touched = chain(back, *(changes for _, changes in onwards))
        settled = {change.id for change in touched if isinstance(change, Added | Removed)}
        self._hidden = [number for number in self._hidden if number not in settled]
        if wanted.is_committed:
            orders += (make("erase", number) for number in self._hidden)
            self._hidden = []
        for layer, changes in onwards:
            orders += filter(None, (self._doing(c, layer, wanted) for c in changes))
        gone: set[Indicator] = set()
        if self.view.outlines != wanted.outlines:
            had, has = self.view.predicates, wanted.predicates
            if gone := (had | _NOTHING.after(back).implied) - has:
                gone -= wanted.defined
            orders += (make("declare", make("dynamic", make("/", *p))) for p in sorted(has - had))
        orders += (make("undefine", make("/", *predicate)) for predicate in sorted(gone))
        orders += self._settings(wanted)
        return _texts(orders) if orders or not self.is_in_doubt else ["[]"], lost

    def _doing(self, change: Change, layer: Version, wanted: View) -> Term | Imported | None:
        match change:
            case Added(number, clause, is_first):
                return _adding(number, clause, "first" if is_first else "last")
            case Removed(number):
                if _is_final(number, layer, wanted):
                    if wanted.is_committed:
                        return make("erase", number)
                    self._hidden.append(number)
                return make("hide", number)
            case Declared(declaration):
                return make("declare", declaration)
        return change if isinstance(change, Imported) else None

    def _settings(self, wanted: View) -> Iterator[Term]:
        """The orders that follow from the view's rules, if those are new to the worker."""
        if self._outlines == wanted.outlines:
            return
        if self._outlines or len(wanted.layers) > 1:
            yield make("top", wanted.layers[-1].origin.source)
        self._outlines, tables = wanted.outlines, footprints.lasting_tables(wanted.outlines)
        # More than clauses may bear on their answers, or else nothing is to refresh them.
        if tables and (wanted.trusted or wanted.calls_engine or _go_stale(wanted.declarations)):
            tables = dict.fromkeys(tables)
        if tables != self._tables:
            self._tables = tables
            yield make("tables", tuple(_table(*each) for each in tables.items()))

    def definitions(self, predicates: Collection[Indicator], wanted: View) -> Iterator[str]:
        """The orders that give these predicates their clauses anew, if the view has them."""
        predicates = wanted.defined.intersection(predicates) if predicates else ()
        orders: list[Term | Imported] = [make("clear", make("/", *each)) for each in predicates]
        if predicates:
            entries, removed = contents(wanted.layers, self._source).only(predicates.__contains__)
            for number, entry in entries.items():
                if isinstance(entry, Clause):
                    orders.append(_adding(number, entry, "last"))
                else:
                    orders += [entry, *(make("erase", n) for n in removed if n in entry.rows)]
        return _texts([*orders, *self._settings(wanted)])

    def take(self, changes: Sequence[Change]) -> Version:
        """Follows what a goal has done to it, and gives its new top layer."""
        *below, top = self.view.layers
        if not changes:
            return top
        self.view = replace(self.view, layers=(*below, top.changed(changes)), is_committed=False)
        removed = (change.id for change in changes if isinstance(change, Removed))
        self._hidden += (number for number in removed if _is_final(number, top, self.view))
        return self.view.layers[-1]


def _go_stale(declarations: Sequence[Term]) -> bool:
    """Whether tables keep their answers through a goal's changes, as in SWI-Prolog."""
    return NEEDS_DYNAMIC in declarations and "incremental" not in subterms(tuple(declarations))


def _is_final(number: int, layer: Version, view: View) -> bool:
    """Whether the clause that a layer removes is its own. A wrong guess costs only time."""
    if layer is view.layers[0] or len(view.layers) == 1 or number in layer.ids:
        return True
    return layer.size > _FEW or _was_added(number, layer)


def _was_added(number: int, layer: Version) -> bool:
    version: Version | None = layer
    while version:
        if any(isinstance(c, Added) and c.id == number for c in version.summary or version.changes):
            return True
        version = version.previous if version.summary is None else None
    return False


def _declare_only(changes: Iterable[Change], allowed: Collection[tuple[str, int]]) -> bool:
    return all(indicator(c.declaration) in allowed for c in changes if isinstance(c, Declared))


def _undoing(change: Change) -> Term | None:
    match change:
        case Added(number):
            return make("erase", number)
        case Removed(number, Clause() as clause):
            return make("restore", number, make("/", *clause.predicate))
    return None


def _adding(number: int, clause: Clause, end: str) -> Term:
    return make(end, numbered_clause(clause.term, clause.line, number))


def _table(predicate: Indicator, needs: Iterable[Indicator] | None) -> Term:
    depends: Term = "fleeting" if needs is None else tuple(make("/", *each) for each in needs)
    return make("-", make("/", *predicate), depends)


def _texts(orders: Iterable[Term | Imported]) -> Iterator[str]:
    for is_bulk, run in groupby(orders, lambda order: isinstance(order, Imported)):
        if is_bulk:
            yield from (text for each in run if isinstance(each, Imported) for text in _rows(each))
        else:
            yield write_canonical(tuple(each for each in run if not isinstance(each, Imported)))


def _rows(records: Imported) -> Iterator[str]:
    name, columns = write_canonical(records.relation.name), records.relation.columns
    size = max(_CELLS_AT_ONCE // len(columns), 1)
    for start in range(0, len(records.relation), size):
        rows = encode_columns(column[start : start + size] for column in columns)
        yield f"[records({name},{records.id + start},{rows})]"


def reported(change: Term) -> Change:
    """A change as ``take_changes/2`` gives it."""
    match change:
        case Compound("first" | "last" as end, (int(number), term)):
            return Added(number, Clause.of(term), end == "first")
        case Compound("remove", (int(number), term)):
            return Removed(number, Clause.of(term))
        case Compound("touch", (Compound("/", (str(name), int(arity))),)):
            return Touched(Indicator(name, arity))
        case Compound("declare", (declaration,)):
            return Declared(declaration)
    raise AssertionError(change)
