"""Parquet files, read a column at a time."""

from __future__ import annotations

import io
from collections.abc import Iterator
from contextlib import contextmanager

from kbengine.data import cells
from kbengine.data.table import Table
from kbengine.errors import DataError, Location
from kbengine.geometry.values import Column


def recognises(raw: bytes) -> bool:
    """A CSV file may begin with the same four letters, but holds no NUL."""
    return raw.startswith(b"PAR1") and b"\0" in raw


def read(raw: bytes, source: str) -> Table:
    import polars as pl

    with _reporting_damage(source):
        frame = pl.scan_parquet(io.BytesIO(raw))
        names = frame.collect_schema().names()
        length = frame.select(pl.len()).collect().item()

    def load(position: int) -> Column:
        with _reporting_damage(source):
            series = frame.select(pl.nth(position)).collect().to_series()
        return cells.from_series(series)

    return Table(source, names, length, load)


@contextmanager
def _reporting_damage(source: str) -> Iterator[None]:
    from polars.exceptions import PanicException, PolarsError

    try:
        yield
    except (PolarsError, PanicException, OSError) as problem:
        reason = str(problem).partition("\n")[0]
        raise DataError(f"is a damaged Parquet file: {reason}.", Location(source)) from None
