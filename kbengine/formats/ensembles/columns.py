"""What a model's column is made from, so that its terms can be put in the original units."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, reduce
from itertools import compress
from typing import Any, Literal, NamedTuple, cast

import numpy as np

from kbengine.data.cells import as_cell
from kbengine.formats.ensembles.additive import (
    Additive,
    Categories,
    Member,
    Slope,
    UnsupportedModel,
)
from kbengine.formats.tree import Leaf, Split, Tree, Within
from kbengine.geometry.condition import FUNCTIONS
from kbengine.geometry.side import (
    ANYTHING,
    BOTTOM,
    MISSING,
    NOTHING,
    NUMBERS,
    PRESENT,
    TOP,
    Side,
    first_after,
    last_before,
)
from kbengine.geometry.values import Value, by_value
from kbengine.program.names import Feature
from kbengine.syntax.terms import Term, make
from kbengine.translation import arithmetic

FLOAT64: np.dtype[Any] = np.dtype(np.float64)


def value_of(category: object) -> Value | None:
    return None if (cell := as_cell(category)) is None else by_value(cell)


def values_of(categories: Iterable[object]) -> list[Value | None]:
    """Refuses categories that the model tells apart, and a table's reader would not."""
    found: dict[Value | None, object] = {}
    for category in categories:
        if (value := value_of(category)) in found:
            raise UnsupportedModel(f"telling the category {category!r} from {found[value]!r}")
        if value is None and isinstance(category, str):
            raise UnsupportedModel(f"the category {category!r}, which is read as a missing value,")
        found[value] = category
    return list(found)


def bits_in(words: Sequence[int]) -> list[int]:
    """The members of a set that is kept in words of 32 bits."""
    return [n for n in range(32 * len(words)) if words[n // 32] >> n % 32 & 1]


class _Step(NamedTuple):
    """Arithmetic in place on a NumPy array, which rounds the result to its own type."""

    operator: str
    number: float
    kind: np.dtype[Any]

    def __call__(self, value: float) -> float:
        with np.errstate(all="ignore"):
            exact = FUNCTIONS[self.operator, 2](self.kind.type(value), self.number)
            return float(self.kind.type(exact))


@dataclass(frozen=True, eq=False)
class Derived:
    """A function of one feature: a formula, or else a table. None is the missing value."""

    feature: int
    formula: Term | None
    table: Mapping[Value, Value | None]
    other: Value | None = None
    """For a value that is not in the table."""
    missing: Value | None = None
    """What a missing value has become."""
    kind: np.dtype[Any] = FLOAT64
    """The type in which a pipeline holds it."""
    steps: tuple[_Step, ...] = ()
    """The formula again, with the type of each step. Steps in float32 must keep the order."""
    categories: Categories | None = None
    """The feature's, if it has been looked up."""

    @staticmethod
    def raw(feature: int, kind: np.dtype[Any] = FLOAT64) -> Derived:
        return Derived(feature, arithmetic.input_term(feature), {}, kind=kind)

    @property
    def is_raw(self) -> bool:
        """Whether a value that is present is still as it was."""
        return self.formula == arithmetic.input_term(self.feature)

    def then(self, operator: str, number: float) -> Derived:
        """After one step of arithmetic."""
        step = _Step(operator, number, self.kind)

        def moved(value: Value | None) -> Value | None:
            return None if value is None else step(cast(float, value))

        formula = None if self.formula is None else make(operator, self.formula, float(number))
        table = {key: moved(value) for key, value in self.table.items()}
        other, missing, steps = moved(self.other), moved(self.missing), (*self.steps, step)
        return replace(
            self, formula=formula, table=table, other=other, missing=missing, steps=steps
        )

    def filled(self, filling: Value | None) -> Derived:
        def full(value: Value | None) -> Value | None:
            return filling if value is None else value

        table = {key: full(value) for key, value in self.table.items()}
        return replace(self, table=table, other=full(self.other), missing=full(self.missing))

    def coded(self, codes: Mapping[Value | None, Value | None], other: Value | None) -> Derived:
        """With each value looked up. A formula must be raw, unless only None has a code."""
        table: dict[Value, Value | None] = {k: c for k, c in codes.items() if k is not None}
        rest, missing = other, codes.get(self.missing, other)
        if self.formula is None:
            table = {key: codes.get(value, other) for key, value in self.table.items()}
            rest = codes.get(self.other, other)
        return Derived(self.feature, None, table, rest, missing, categories=self.categories)

    def among(self, categories: Categories) -> Derived:
        """With those as its feature's categories, if it still has the feature's own values."""
        return replace(self, categories=categories) if self.is_raw else self

    def source_of(self, side: Side) -> Side:
        """The feature's values that end in the side."""
        found = MISSING if self.missing in side else NOTHING
        if self.formula is None:
            found |= Side.of(key for key, value in self.table.items() if value in side)
            return found | (PRESENT - Side.of(self.table) if self.other in side else NOTHING)
        if self.is_raw:
            return found | (side & PRESENT)
        for start, end in side.intervals():
            part = NUMBERS
            if start != BOTTOM:
                part &= self._solved(">=", first_after(start))
            if end != TOP:
                part &= self._solved("=<", last_before(end))
            found |= part
        return found

    def unscaled(self, slope: Slope) -> tuple[Slope, float]:
        """A linear term of this formula, as one of its feature and a constant."""
        factor, offset = 1.0, 0.0
        for operator, number, _ in self.steps:
            function = FUNCTIONS[operator, 2]
            offset = function(offset, float(number))
            factor = factor if operator in "+-" else function(factor, float(number))

        def source(value: float) -> float:
            return (value - offset) / factor

        filling = slope.filling if self.missing is None else self.missing
        if isinstance(filling, str):
            raise UnsupportedModel(f"the imputed value {filling!r} in a linear term")
        low, high = sorted(map(source, (slope.low, slope.high)))
        filling, centre = None if filling is None else source(filling), source(slope.centre)
        own = Slope(self.feature, slope.weight * factor, slope.score, low, high, filling, centre)
        return own, slope.weight * offset

    def _solved(self, relation: Literal[">=", "=<"], bound: float) -> Side:
        if all(step.kind == FLOAT64 for step in self.steps):
            return arithmetic.solve(relation, cast("Term", self.formula), bound)

        def made(value: float) -> float:
            return reduce(lambda value, step: step(value), self.steps, value)

        if relation == ">=":
            return Side.between(arithmetic.turning(lambda value: made(value) >= bound), TOP)
        return Side.between(BOTTOM, arithmetic.turning(lambda value: made(value) > bound))


def with_codes(model: Additive, categories: Mapping[int, Sequence[object]]) -> Additive:
    """For a booster, which sees a listed category as its position, and any other as missing."""
    made = [Derived.raw(place) for place in range(len(model.features))]
    for place, listed in categories.items():
        column, values = made[place].among(Categories(listed, True)), enumerate(values_of(listed))
        made[place] = column.coded(
            {value: float(n) for n, value in values if value is not None}, None
        )
    return over(model, model.features, made)


def over(
    model: Additive, features: Sequence[str | int | Feature], columns: Sequence[Derived]
) -> Additive:
    """The same model, over the features that their columns are made from."""

    @cache
    def moved(test: Within) -> Within:
        column = columns[test.feature]
        return Within(column.feature, column.source_of(test.side))

    is_number = [
        c.formula is not None and n not in model.categorical for n, c in enumerate(columns)
    ]
    numbers = {column.feature for column in compress(columns, is_number)}
    listed = (
        c.among(model.categories[n]) if n in model.categories else c for n, c in enumerate(columns)
    )
    model, admitted = model.retested(moved), dict[int, Side]()
    bases, slopes, looked_up = [*model.bases], [], dict[int, list[Slope]]()
    for feature, side in (moved(Within(*each)) for each in model.admitted.items()):
        admitted[feature] = admitted.get(feature, ANYTHING) & side
    for slope in model.slopes:
        if (column := columns[slope.feature]).formula is None:
            looked_up.setdefault(column.feature, []).append(slope)
        else:
            own, constant = column.unscaled(slope)
            slopes.append(own)
            bases[slope.score] += constant
    trees = [*model.trees]
    for feature, together in looked_up.items():
        member, side = _points(feature, together, columns)
        trees.append(member)
        admitted[feature] = admitted.get(feature, ANYTHING) & side
    return replace(
        model,
        features=features,
        trees=trees,
        bases=bases,
        slopes=slopes,
        admitted={feature: side for feature, side in admitted.items() if side != ANYTHING},
        categorical={*range(len(features))} - numbers,
        categories={column.feature: column.categories for column in listed if column.categories},
    )


def _points(
    feature: int, slopes: Sequence[Slope], columns: Sequence[Derived]
) -> tuple[Member, Side]:
    """The linear terms of a feature's tables as one tree, and the values for which all have one."""
    scores = sorted({slope.score for slope in slopes})
    pairs = [(slope, columns[slope.feature]) for slope in slopes]

    def total(coded: Iterable[Value | None]) -> list[float]:
        sums = dict.fromkeys(scores, 0.0)
        for slope, code in zip(slopes, coded, strict=True):
            sums[slope.score] += math.nan if isinstance(code, str) else slope.at(code)
        return [*sums.values()]

    keys = dict.fromkeys(key for _, column in pairs for key in column.table)
    arms = [(Side.of([key]), total(c.table.get(key, c.other) for _, c in pairs)) for key in keys]
    arms.append((PRESENT - Side.of(keys), total(column.other for _, column in pairs)))
    arms.append((MISSING, total(column.missing for _, column in pairs)))
    groups: dict[tuple[float, ...], Side] = {}
    for side, numbers in arms:
        if not any(map(math.isnan, numbers)):
            groups[*numbers,] = groups.get((*numbers,), NOTHING) | side
    branches: list[tuple[Within, Tree[Sequence[float], Within]]] = [
        (Within(feature, side), Leaf(numbers))
        for numbers, side in sorted(groups.items(), key=lambda group: group[1].missing)
    ]
    admitted = reduce(Side.__or__, groups.values(), NOTHING)
    tree = Split(branches) if branches else Leaf[Sequence[float]]([0.0] * len(scores))
    return Member(tree, scores), admitted
