"""JSON and JSON Lines: records, and the other layouts in which data frames are saved."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

from kbengine import collector
from kbengine.data import cells
from kbengine.data.table import Table
from kbengine.errors import DataError, Location, OptionError, listing
from kbengine.faces import option
from kbengine.geometry.values import Column, Normaliser

_START = re.compile(
    r"""(?: \s*+ (?: // | ``` ) .*+ )*+                         # no JSON, which an error will say
        \s*+ (?: \[ \s*+ [{\[]                                  # a list of rows
              | \[ (?: [-\d"] [^\n\]]*+ | \s*+ ) \] \s*+ (?: \[ | \Z )  # a list on each line
              | \{ \s*+ (?: \} | ["'] [^\n:]*+ : )              # an object
    )""",
    re.VERBOSE,
)
_VALUE = re.compile(r"\S")
_LINES = (".jsonl", ".ndjson")
_FIX = 'Save the rows as a list of objects, such as [{"age": 30}, {"age": 41}].'


class _Refusal(Exception):
    """Valid JSON that is no table."""


class _Document(NamedTuple):
    line: int
    value: Any


def recognises(text: str) -> bool:
    return _START.match(text) is not None


@collector.paused()
def read(text: str, source: str, columns: Sequence[str] | None, *, is_flat: bool = True) -> Table:
    """``columns`` names the cells of rows that are lists. Unless ``is_flat``, cells may nest."""
    try:
        documents = list(_documents(text))
        rows = [value for _, value in documents]
        is_line = not is_flat and source.lower().endswith(_LINES) and _all_are(dict, rows)
        rows = _rows(rows[0]) if len(rows) == 1 and not is_line else rows
        records = [_record(row, n, columns) for n, row in enumerate(rows, 1)]
        records = [*map(_flat, records)] if is_flat else records
    except json.JSONDecodeError as problem:
        place = Location(source, problem.lineno, problem.colno)
        raise DataError(f"is not valid JSON: {problem.msg}.", place) from None
    except _Refusal as refusal:
        raise DataError(str(refusal), Location(source)) from None
    except (RecursionError, ValueError):
        problem_found = "is JSON that is nested too deeply, or has too long a number."
        raise DataError(problem_found, Location(source)) from None
    if columns and rows and isinstance(rows[0], dict):
        raise OptionError(f"names its own columns. Drop {option('columns')}.", Location(source))
    names = list(dict.fromkeys(chain(*records)) if is_flat else keys_of(records))
    if not names:
        raise DataError("is empty.", Location(source))
    lines = [line for line, _ in documents] if len(documents) > 1 else None

    def stored(position: int) -> list[object]:
        return [record.get(names[position]) for record in records]

    def convert(position: int, normalise: Normaliser) -> Column:
        return cells.from_values(stored(position), normalise)

    def line_of(row: int) -> int:
        return lines[row] if lines else 0

    headings = [" ".join(name.split()) for name in names]
    return Table(source, headings, len(records), convert, line_of, stored=stored)


def keys_of(records: Sequence[Mapping[str, Any]]) -> list[str]:
    """In the order of the fullest record, so that a key which the first leaves out stays put."""
    fullest = max(records, key=len) if records else {}
    return list(dict.fromkeys(chain(fullest, *records)))


def _documents(text: str) -> Iterator[_Document]:
    """The one value of a JSON file, or each of a file of JSON Lines."""
    decoder, line, start, end = json.JSONDecoder(object_pairs_hook=_object), 1, 0, 0
    while found := _VALUE.search(text, end):
        line, start = line + text.count("\n", start, found.start()), found.start()
        value, end = decoder.raw_decode(text, start)
        yield _Document(line, value)


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(held := dict(pairs)) < len(pairs):
        [(name, _)] = Counter(name for name, _ in pairs).most_common(1)
        raise _Refusal(f"an object has two values for {name}. Remove one.")
    return held


def _rows(value: Any) -> list[Any]:
    if isinstance(value, list):
        return value if not value or isinstance(value[0], dict | list) else [value]
    match value:
        case {"columns": list(names), "data": list(rows)} if _all_are(list, rows):
            return [_record(row, n, [*map(str, names)]) for n, row in enumerate(rows, 1)]
    tables = [
        name for name, held in value.items() if isinstance(held, list) and _all_are(dict, held)
    ]
    if len(tables) > 1:
        raise _Refusal(f"holds several lists of rows: {listing(tables)}. Keep one.")
    if tables:
        return list(value[tables[0]])
    if _all_are(list, parts := list(value.values())):
        if len(lengths := set(map(len, parts))) > 1:
            raise _Refusal(f"the columns differ in length: {sorted(lengths)}. {_FIX}")
        return [dict(zip(value, row, strict=True)) for row in zip(*parts, strict=True)]
    return _indexed(value) if _all_are(dict, parts) else [value]


def _indexed(value: dict[str, dict[str, Any]]) -> list[Any]:
    """Objects in an object, as pandas writes by default. One level counts the rows."""
    inner = dict.fromkeys(key for part in value.values() for key in part)
    by_row, by_column = (all(map(str.isdecimal, keys)) for keys in (value, inner))
    if by_row == by_column:
        raise _Refusal(f"{listing(value, 3)} could be its rows or its columns. {_FIX}")
    if by_row:
        return list(value.values())
    return [{name: part.get(key) for name, part in value.items()} for key in inner]


def _all_are(kind: type, values: list[Any]) -> bool:
    return bool(values) and all(isinstance(value, kind) for value in values)


def _record(row: Any, number: int, columns: Sequence[str] | None) -> dict[str, Any]:
    if isinstance(row, dict):
        return row
    if not isinstance(row, list):
        raise _Refusal(f"row {number} is not a JSON object. {_FIX}")
    if not columns:
        raise _Refusal(
            f"row {number} is a list, so it names no columns. Name them with {option('columns')}."
        )
    if len(row) != len(columns):
        raise _Refusal(f"row {number} has {len(row)} values for {len(columns)} columns.")
    return _object(list(zip(columns, row, strict=True)))


def _flat(record: dict[str, Any]) -> dict[str, Any]:
    """An object in a record gives a column for each of its keys. A list is its JSON text."""
    if not any(isinstance(value, dict | list) for value in record.values()):
        return record
    pairs: list[tuple[str, Any]] = []
    for name, value in record.items():
        if isinstance(value, dict):
            pairs += ((f"{name}.{key}", inner) for key, inner in _flat(value).items())
        else:
            is_list = isinstance(value, list)
            pairs.append((name, json.dumps(value, ensure_ascii=False) if is_list else value))
    return _object(pairs)
