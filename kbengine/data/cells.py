"""Turns Python values and series into columns."""

from __future__ import annotations

import math
import numbers
import unicodedata
from collections.abc import Iterable
from decimal import Decimal
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from kbengine.data.table import MISSING_MARKS
from kbengine.geometry.values import LARGEST_EXACT_INTEGER, Cell, Column

if TYPE_CHECKING:
    import polars as pl


def as_cell(value: object) -> Cell:
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if isinstance(value, int | np.integer):
        return int(value)
    if isinstance(value, float | numbers.Real | Decimal):
        return None if math.isnan(value) else float(value)
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return None
    text = (value.decode(errors="replace") if isinstance(value, bytes) else str(value)).strip()
    return None if text in MISSING_MARKS else unicodedata.normalize("NFC", text)


def from_values(values: Iterable[object]) -> Column:
    return Column.of(map(as_cell, values))


def from_array(array: NDArray[Any]) -> Column:
    if np.ma.is_masked(array):
        return from_values(array.tolist())
    array = np.asarray(array)
    if array.dtype.kind == "f":
        return Column(array.astype(float, copy=False))
    if array.dtype.kind in "iu" and np.abs(array).max(initial=0) <= LARGEST_EXACT_INTEGER:
        return Column(array.astype(float))
    if array.dtype.kind in "mM":
        return from_values(np.where(np.isnat(array), "", array.astype(str)))
    if array.dtype.kind == "b":
        return Column.from_codes(array.astype(np.intp), ["false", "true"])
    return from_values(array.tolist())


def from_series(series: pl.Series) -> Column:
    """A Polars series. Text that spells a number is that number."""
    import polars as pl

    if series.dtype.is_nested() or series.dtype in (pl.Object, pl.Binary, pl.Duration):
        return from_values(series.to_list())
    if series.dtype.is_numeric() or series.dtype == pl.String:
        if (numbers := as_numbers(series)) is not None:
            return Column(numbers.to_numpy())
    texts = series.cast(pl.String).fill_null("")
    distinct = texts.unique(maintain_order=True)
    codes = texts.cast(pl.Enum(distinct)).to_physical().to_numpy().astype(np.intp)
    return Column.from_codes(codes, [as_cell(text) for text in distinct])


def as_numbers(series: pl.Series) -> pl.Series | None:
    """A series as floats, if every cell is missing or a number that a float holds."""
    import polars as pl

    numbers = series.cast(pl.Float64, strict=False)
    if series.dtype == pl.String and numbers.null_count() > series.null_count():
        series = trimmed(series)
        numbers = series.cast(pl.Float64, strict=False)
    is_exact = series.dtype.is_float() or not (numbers.abs() >= LARGEST_EXACT_INTEGER).any()
    return numbers if is_exact and numbers.null_count() == series.null_count() else None


def trimmed(texts: pl.Series) -> pl.Series:
    """Texts without their padding, and null where they mark a missing value."""
    import polars as pl

    texts = texts.str.strip_chars()
    return pl.select(pl.when(~texts.is_in(list(MISSING_MARKS))).then(texts)).to_series()
