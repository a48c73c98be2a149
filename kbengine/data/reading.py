"""Reads a table from a file."""

from __future__ import annotations

from collections.abc import Sequence

from kbengine.data import cells
from kbengine.data.table import Table
from kbengine.errors import DataError, Location
from kbengine.files import PathLike, read_text


def read_table(path: PathLike, *, columns: Sequence[str] | None = None) -> Table:
    """A CSV file. ``columns`` names its columns if it has no header."""
    import polars as pl

    try:
        frame = pl.read_csv(
            read_text(path, DataError).encode(), has_header=False, infer_schema=False
        )
    except pl.exceptions.PolarsError as problem:
        reason = str(problem).splitlines()[0]
        raise DataError(f"is not a CSV table: {reason}.", Location(str(path))) from None
    first_line = 1 if columns else 2
    names = columns or [name or "" for name in frame.row(0)]
    body = frame[first_line - 1 :]
    return Table(
        str(path),
        names,
        len(body),
        lambda position: cells.from_series(body.to_series(position)),
        lambda row: first_line + row,
    )
