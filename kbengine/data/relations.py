"""Records as facts: a relation for each file, table, sheet or frame."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import TypeAlias, Unpack

from kbengine import collector, limits
from kbengine.data import fields
from kbengine.data.fields import Field, plain_name
from kbengine.data.frames import Data, as_table
from kbengine.data.marks import MARK_WORDS
from kbengine.data.readers.json_rows import keys_of
from kbengine.data.readers.numerals import Written
from kbengine.data.reading import read_records, warn_of_empty_rows
from kbengine.data.table import Table
from kbengine.errors import DataError, KBEngineError, Location, OptionError, listing
from kbengine.faces import option
from kbengine.files import PathLike
from kbengine.options import TableOptions
from kbengine.program.relation import Relation
from kbengine.syntax.built_ins import built_in
from kbengine.syntax.terms import Indicator, Term

_Source: TypeAlias = PathLike | Mapping[str, Data]
Facts: TypeAlias = _Source | Sequence[_Source]
"""A path, a text ``NAME=PATH``, a mapping from names to paths or tables, or a list of those."""

_NAME = re.compile(r"[^\W\d]\w*")
_NUMBER = re.compile(fields.NUMBER)
_RENAME = "Give it another name, as NAME=FILE."


@dataclass(frozen=True)
class _Named:
    name: str
    table: Table
    is_chosen: bool
    """Whether the user gave the name."""

    @property
    def fields(self) -> list[Field]:
        return [Field(self.table, position) for position in range(len(self.table.columns))]


def split_name(text: str, folder: PathLike = "") -> tuple[str | None, str]:
    """The name, if any, and the path in ``NAME=PATH``. A file in ``folder`` may be called all that.

    ``read_relations`` splits neither a ``Path`` nor a value of a mapping.
    """
    name, _, path = text.partition("=")
    is_named = path and _NAME.fullmatch(name) and not os.path.lexists(Path(folder, text))
    return (name, path) if is_named else (None, text)


@collector.paused()
def read_relations(facts: Facts, **options: Unpack[TableOptions]) -> list[Relation]:
    """Each has a name of its own. Records that are to join should be read in one call."""
    groups: dict[str, list[_Named]] = {}
    cells = 0
    for name, source in _sources(facts):
        for named in _tables(name, source, options):
            table = named.table
            cells += len(table) * len(table.columns)
            limits.RECORD_CELLS.check(cells, Location(table.source))
            _check(named, groups.get(named.name, ()))
            groups.setdefault(named.name, []).append(named)
    columns = _columns([*chain(*groups.values())])
    return [_relation(group, columns) for group in groups.values()]


def _sources(facts: object) -> Iterator[tuple[str | None, Data]]:
    for each in facts if isinstance(facts, list | tuple) else [facts]:
        if isinstance(each, str | os.PathLike):
            yield split_name(each) if isinstance(each, str) else (None, each)
        elif isinstance(each, Mapping):
            for name, source in each.items():
                if not (isinstance(name, str) and _NAME.fullmatch(name)):
                    raise OptionError(
                        f"{name!r} cannot be a predicate's name. Use a word, such as orders."
                    )
                yield name, source
        else:
            raise OptionError(
                f"{option('facts')} takes paths, or tables by name, as in {{'order': table}}, "
                f"and not a {type(each).__name__} alone."
            )


def _tables(name: str | None, source: Data, options: TableOptions) -> Iterator[_Named]:
    if isinstance(source, str | os.PathLike):
        tables = read_records(Path(source), **options)
    else:
        tables = {"": _in_memory(str(name), source, options.get("columns"))}
    for own, table in tables.items():
        table.dates = options.get("dates") or table.dates
        warn_of_empty_rows(table.empty_rows, table.source)
        own = own if _NAME.fullmatch(own) and own[0].islower() else plain_name(own)
        if name and len(tables) == 1:
            yield _Named(name, table, is_chosen=True)
        else:
            yield _Named(f"{name}_{own}" if name else own, table, is_chosen=False)


def _in_memory(name: str, data: Data, columns: Sequence[str] | None) -> Table:
    if any(getattr(getattr(data, "index", None), "names", ())):  # pandas keeps such columns apart
        data = data.reset_index([n for n in data.index.names if n and n not in data])
    if isinstance(data, list | tuple) and all(isinstance(row, Mapping) for row in data):
        data = {key: [row.get(key) for row in data] for key in keys_of(data)}
    try:
        table = as_table(data, columns)
    except KBEngineError as problem:
        raise type(problem)(problem.message, Location(name)) from None
    if table is not data:
        table.source = name
    return table


def _check(named: _Named, namesakes: Sequence[_Named]) -> None:
    table, place = named.table, Location(named.table.source)
    if not table.columns:
        raise DataError("has no columns, so its facts would have no arguments.", place)
    if not named.name:
        raise DataError(
            f"has no letters in its name, so no predicate can be named after it. {_RENAME}", place
        )
    if built_in(predicate := Indicator(named.name, len(table.columns))):
        raise DataError(f"would be {predicate}, which is built into Prolog. {_RENAME}", place)
    for first in namesakes[:1]:
        if not (named.is_chosen and first.is_chosen):
            problem = f"would be called {named.name}, as {first.table.source} is. {_RENAME}"
            raise DataError(problem, place)
        if sorted(table.columns) != sorted(first.table.columns):
            raise DataError(
                f"cannot add to {named.name}, whose columns are {listing(first.table.columns)}. "
                + _RENAME,
                place,
            )


def _relation(group: list[_Named], columns: Mapping[Field, list[Term]]) -> Relation:
    """Later tables add their rows to the first one's columns, by name."""
    by_name = (sorted(named.fields, key=lambda field: field.name) for named in group)
    for first, *others in zip(*by_name, strict=True):
        columns[first].extend(chain.from_iterable(columns[other] for other in others))
    return Relation(group[0].name, [columns[field] for field in group[0].fields])


def _columns(tables: list[_Named]) -> dict[Field, list[Term]]:
    """Those with types come first, since they tell which digits in the others are text."""
    found: dict[Field, list[Term]] = {}
    untyped: dict[Field, Written] = {}
    topics = {field: _topic(named.name, field) for named in tables for field in named.fields}
    for field in topics:
        if isinstance(stored := field.table.stored(field.position), Written):
            untyped[field] = stored
        else:
            found[field] = fields.from_values(stored, field)
    known = list(found) if untyped else []
    for field in known:  # it grows, since what refers to text is text
        texts = {term for term in found[field] if isinstance(term, str)} - MARK_WORDS
        if digits := list(filter(_NUMBER.match, texts)):
            codes = list(texts.difference(digits))
            for other, written in list(untyped.items()):
                cells = written.texts.str.strip_chars()
                is_held = cells.is_in(digits)
                if is_held.any() and (topics[field] == topics[other] or cells.is_in(codes).any()):
                    found[other] = fields.from_written(untyped.pop(other), other, is_text=True)
                    known.append(other)
                elif field.is_named_as_code and is_held.any() and is_held.all():
                    other.warn(
                        f"its numbers will not match the same digits in {field.table.source}, "
                        f"which are text. If they should, call the column {topics[field]}_id."
                    )
    for field, written in untyped.items():
        found[field] = fields.from_written(written, field, is_text=False)
    return found


def _topic(relation: str, field: Field) -> str:
    """What a column identifies: ``customer`` for ``customer_id``, and for ``id`` in customers."""
    name = plain_name(field.name)
    return (plain_name(relation) if name == "id" else name.removesuffix("_id")).removesuffix("s")
