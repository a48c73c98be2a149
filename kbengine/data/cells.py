"""Turns Python values and series into columns."""

from __future__ import annotations

import math
import numbers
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
    return None if text in MISSING_MARKS else text


def from_values(values: Iterable[object]) -> Column:
    return Column.of(map(as_cell, values))


def from_array(array: NDArray[Any]) -> Column:
    if array.dtype.kind == "f":
        return Column(array.astype(float, copy=False))
    if array.dtype.kind in "iu" and np.abs(array).max(initial=0) <= LARGEST_EXACT_INTEGER:
        return Column(array.astype(float))
    if array.dtype.kind == "b":
        return Column.from_codes(array.astype(np.intp), ["false", "true"])
    return from_values(array.tolist())


def from_series(series: pl.Series) -> Column:
    """A Polars series. Text that spells a number is that number."""
    import polars as pl

    is_number = series.dtype.is_numeric() or series.dtype == pl.String
    if is_number:
        numbers = series.cast(pl.Float64, strict=False)
        is_exact = series.dtype.is_float() or not (numbers.abs() >= LARGEST_EXACT_INTEGER).any()
        if is_exact and numbers.null_count() == series.null_count():
            return Column(numbers.to_numpy())
    texts = series.cast(pl.String).fill_null("")
    distinct = texts.unique(maintain_order=True)
    codes = texts.cast(pl.Enum(distinct)).to_physical().to_numpy().astype(np.intp)
    return Column.from_codes(codes, [as_cell(text) for text in distinct])
