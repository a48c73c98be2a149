"""A table of any origin, as named columns that are converted only when they are needed."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from kbengine.errors import DataError, Location, listing, suggestion
from kbengine.geometry.values import Column
from kbengine.theory import names

MISSING_MARKS = frozenset({"", "?", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "null", "NULL"})


class Table:
    """Rows of data, ready for any function that takes ``data``."""

    def __init__(
        self,
        source: str,
        columns: Sequence[str],
        length: int,
        load: Callable[[int], Column],
        line_of: Callable[[int], int] = lambda row: 0,
    ) -> None:
        """``load`` converts the column at a position; ``line_of`` finds a row in its file."""
        self.source = source
        self.columns = tuple(columns)
        self._length, self._load, self._line_of = length, load, line_of
        self.rows_before = 0
        """How many rows of its file come before it, if it is one chunk."""
        self._loaded: dict[int, Column] = {}

    @staticmethod
    def joined(source: str, parts: Sequence[Table]) -> Table:
        """Tables with the same columns, one after another."""
        columns = parts[0].columns

        def load(position: int) -> Column:
            return Column.joined([part._load(position) for part in parts])

        return parts[0] if len(parts) == 1 else Table(source, columns, sum(map(len, parts)), load)

    def __len__(self) -> int:
        return self._length

    def __repr__(self) -> str:
        return f"<Table {self.source}: {len(self)} rows of {listing(self.columns)}>"

    def column(self, name: str) -> Column:
        if self.columns.count(name) > 1:
            raise DataError(f"two columns are called {name}. Rename one.", Location(self.source))
        position = self.columns.index(name)
        if position not in self._loaded:
            self._loaded[position] = self._load(position)
        return self._loaded[position]

    def row(self, row: int) -> dict[str, object]:
        """One row, counted from 0."""
        unique = [name for name in self.columns if self.columns.count(name) == 1]
        return {name: self.column(name).cell(row) for name in unique}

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
