"""A table of any origin, as named columns that are converted only when they are needed."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from functools import cached_property
from typing import Any, Protocol, TypeAlias, TypeVar

import numpy as np

from kbengine.data.marks import as_written, cell_of, with_words
from kbengine.data.readers.numerals import Written
from kbengine.errors import DataError, Location, listing, suggestion
from kbengine.geometry.values import Column, Integers, Normaliser, by_value
from kbengine.program import names
from kbengine.program.dates import Order

_KEPT_FOR_A_ROW = 1000
_NARROW_TYPES = ("float16", "float32", "int8", "int16", "uint8", "uint16")

T = TypeVar("T")
Stored: TypeAlias = Written | Iterable[object]
"""A column as its source holds it: the texts of a file that has no types, or else values."""


class Search(Protocol):
    def __call__(self, look: Callable[..., T | None], *args: Hashable) -> T | None:
        """The first answer of ``look(chunk, *args)`` that is not None."""


class Table:
    """Rows of data, ready for any function that takes ``data``."""

    def __init__(
        self,
        source: str,
        columns: Sequence[str],
        length: int,
        convert: Callable[[int, Normaliser], Column],
        line_of: Callable[[int], int] = lambda row: 0,
        type_of: Callable[[int], object] = lambda position: None,
        stored: Callable[[int], Stored] | None = None,
    ) -> None:
        """``convert`` gives the column at a position, and ``type_of`` its type in a frame.

        ``line_of`` finds a row in its file, and ``stored`` gives a column unconverted.
        """
        self._type_of, self._stored = type_of, stored
        self.source = source
        self.columns = tuple(columns)
        self._length, self._convert, self._line_of = length, convert, line_of
        self.rows_before = 0
        """How many rows of its file come before it, if it is one chunk."""
        self.search_file: Search | None = None
        """If it is one chunk, what looks through them all."""
        self.is_apart = False
        """Whether it is a chunk that cannot see the others, as on a cluster."""
        self.dates: Order | None = None
        """Whether the day or the month comes first, if the user has said."""
        self.empty_rows = 0
        """How many were skipped."""
        self._loaded: dict[tuple[int, Normaliser], Column] = {}

    @staticmethod
    def joined(source: str, parts: Sequence[Table]) -> Table:
        """Tables with the same columns, one after another."""

        def convert(position: int, normalise: Normaliser) -> Column:
            return Column.joined([part.convert(position, normalise) for part in parts])

        if len(parts) == 1:
            return parts[0]
        whole = Table(source, parts[0].columns, sum(map(len, parts)), convert)
        whole.dates = parts[0].dates
        return whole

    def take(self, rows: Integers) -> Table:
        """The rows at these positions. An error still names a row as this table does."""
        return _View(self, rows, self.columns, lambda *wanted: self._kept(*wanted)[rows])

    def with_column(self, name: str, column: Column) -> Table:
        """With a column in place of the one of that name, or else after the last."""
        if len(column) != len(self):
            raise ValueError(f"{len(column)} cells for {len(self)} rows.")
        columns = self.columns if name in self.columns else (*self.columns, name)

        def convert(position: int, normalise: Normaliser) -> Column:
            return column if columns[position] == name else self._kept(position, normalise)

        return _View(self, range(len(self)), columns, convert)

    def without(self, *names: str) -> Table:
        kept = [position for position, name in enumerate(self.columns) if name not in names]
        columns = tuple(self.columns[position] for position in kept)
        return _View(self, range(len(self)), columns, lambda n, how: self._kept(kept[n], how))

    def __len__(self) -> int:
        return self._length

    def __repr__(self) -> str:
        return f"<Table {self.source}: {len(self)} rows of {listing(self.columns)}>"

    def column(
        self, name: str, normalise: Normaliser = by_value, words: Collection[str] = ()
    ) -> Column:
        """Of the marks of a missing value, ``words`` are those that are values here."""
        position = self._position(name)
        column = self._kept(position, normalise)
        return with_words(column, self._kept(position, as_written), words) if words else column

    def number_type(self, name: str) -> np.dtype[Any]:
        """The type of a frame's column, if NumPy would join it with float32 as float32."""
        kind = str(self._type_of(self._position(name))).lower()
        return np.dtype(kind if kind in _NARROW_TYPES else float)

    def search(self, look: Callable[..., T | None], *args: Hashable) -> T | None:
        """What ``look(table, *args)`` finds in all the rows, though this may be a chunk of them."""
        return self.search_file(look, *args) if self.search_file else look(self, *args)

    def convert(self, position: int, normalise: Normaliser) -> Column:
        """A column that the table does not keep, if it has not kept it already."""
        kept = self._loaded.get((position, normalise))
        return self._convert(position, normalise) if kept is None else kept

    def stored(self, position: int) -> Stored:
        if self._stored:
            return self._stored(position)
        return map(self.convert(position, as_written).cell, range(len(self)))

    def _kept(self, position: int, normalise: Normaliser) -> Column:
        self._loaded[position, normalise] = self.convert(position, normalise)
        return self._loaded[position, normalise]

    @cached_property
    def _positions(self) -> dict[str, list[int]]:
        found: dict[str, list[int]] = {}
        for position, name in enumerate(self.columns):
            found.setdefault(name, []).append(position)
        return found

    def _position(self, name: str) -> int:
        if len(self._positions[name]) > 1:
            raise DataError(f"two columns are called {name}. Rename one.", Location(self.source))
        return self._positions[name][0]

    def row(self, row: int, normalise: Normaliser = by_value) -> dict[str, object]:
        """One row, counted from 0."""
        load = self._kept if len(self.columns) <= _KEPT_FOR_A_ROW else self.convert
        named = self._positions.items()
        return {
            name: cell_of(load(at, normalise), row) for name, (at, *twins) in named if not twins
        }

    def find(self, name: str) -> str:
        """The column that a user means by a name."""
        found = names.Feature.called(name).candidates(self.columns)
        if len(found) == 1:
            return found[0]
        hint = suggestion(name, self.columns) or f" The columns are {listing(self.columns)}."
        problem = f"{name} could be {' or '.join(found)}." if found else f"no column {name}.{hint}"
        raise DataError(problem, Location(self.source))

    def error(self, row: int, column: str, problem: str) -> DataError:
        """An error about one cell. ``row`` counts from 0."""
        place = f"row {self.rows_before + row + 1}, column {column}"
        place = place if self.rows_before + self._length > 1 else column
        return DataError(f"{place}: {problem}", Location(self.source, self._line_of(row)))


class _View(Table):
    """Rows of another table, which locates their errors."""

    def __init__(
        self,
        whole: Table,
        rows: Integers | range,
        columns: Sequence[str],
        convert: Callable[[int, Normaliser], Column],
    ) -> None:
        super().__init__(whole.source, columns, len(rows), convert)
        self._whole, self._rows, self.rows_before = whole, rows, whole.rows_before
        self.search_file, self.dates = whole.search_file, whole.dates
        self.is_apart = whole.is_apart

    def number_type(self, name: str) -> np.dtype[Any]:
        return self._whole.number_type(name) if name in self._whole.columns else np.dtype(float)

    def error(self, row: int, column: str, problem: str) -> DataError:
        return self._whole.error(int(self._rows[row]), column, problem)
