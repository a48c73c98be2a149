"""Rows as an extractor sees them: a matrix, with categories as their numbers."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from kbengine.data.domains import Expectation
from kbengine.data.table import Table
from kbengine.errors import DataError, Location
from kbengine.faces import option
from kbengine.geometry.values import Column, Floats, Integers, Mask, Value
from kbengine.program.names import Feature
from kbengine.translation.built_ins import Usage

Predict: TypeAlias = Callable[[Floats], Column]
"""A black box: one answer for each row of a matrix."""

MOST_CATEGORIES = 200


@dataclass(frozen=True, eq=False)
class Examples:
    features: Sequence[Feature]
    matrix: Floats
    """NaN is a missing value."""
    categories: Mapping[int, Sequence[Value]]
    """For each categorical feature, what its numbers stand for."""

    @staticmethod
    def of(table: Table, names: Sequence[str]) -> Examples:
        if not names or not len(table):
            raise DataError(
                "extraction needs at least one row and one feature.", Location(table.source)
            )
        matrix, categories = np.empty((len(table), len(names))), {}
        for place, name in enumerate(names):
            # Expecting a number makes a stray word an error, and leaves real categories alone.
            column = table.column(name)
            if not np.isnan(column.numbers).all():
                column = Expectation(name, Usage(constants={0.0})).checked(table)
            if column.codes is None:
                matrix[:, place] = column.numbers
                continue
            codes, categories[place] = column.factorize()
            matrix[:, place] = np.where(codes < 0, np.nan, codes)
            if len(categories[place]) > MOST_CATEGORIES:
                raise DataError(
                    f"{name} has over {MOST_CATEGORIES} categories. Choose features with "
                    f"{option('use')}.",
                    Location(table.source),
                )
        return Examples([Feature.called(name) for name in names], matrix, categories)

    @property
    def has_gaps(self) -> Mask:
        """By feature, whether some row lacks it."""
        return np.asarray(np.isnan(self.matrix).any(axis=0))

    def only(self, places: Sequence[int]) -> Examples:
        """With just these features, in this order."""
        kept = {
            new: self.categories[old] for new, old in enumerate(places) if old in self.categories
        }
        return Examples([self.features[place] for place in places], self.matrix[:, places], kept)

    def standardised(self, matrix: Floats) -> Floats:
        """Encoded, in the rows' deviations from their means. A missing value is at the mean."""
        own, given = (np.ma.masked_invalid(self.encoded(m)[0]) for m in (self.matrix, matrix))
        return np.asarray(((given - own.mean(axis=0)) / own.std(axis=0)).filled(0.0))

    def take(self, rows: Integers) -> Examples:
        return replace(self, matrix=self.matrix[rows])

    def encoded(self, matrix: Floats) -> tuple[Floats, list[tuple[int, int | None]]]:
        """With a 0/1 column for each category; and each column's feature and category."""
        sources: list[tuple[int, int | None]] = [
            (place, code)
            for place in range(len(self.features))
            for code in (range(len(self.categories[place])) if place in self.categories else [None])
        ]
        if not self.categories:
            return matrix, sources
        columns = [matrix[:, p] if code is None else matrix[:, p] == code for p, code in sources]
        return np.column_stack(columns).astype(float), sources


class AnswerEncoder:
    """A black box's answers as numbers: quantities as they are, and classes by their position."""

    def __init__(self, is_regression: bool) -> None:
        self.is_regression = is_regression
        self.classes: list[Value] = []

    def numbers(self, column: Column, rows: int) -> Floats:
        if len(column) != rows or column.is_missing().any() or np.isinf(column.numbers).any():
            raise DataError(f"the black box must give one answer for each of the {rows} rows.")
        if self.is_regression:
            if column.codes is not None:
                raise DataError(
                    f"regression needs numbers, but the black box says {column.texts[0]!r}."
                )
            return column.numbers
        codes, values = column.factorize()
        self.classes += [value for value in values if value not in self.classes]
        return np.array([self.classes.index(value) for value in values], dtype=float)[codes]
