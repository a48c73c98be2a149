"""Each class's recall, and how far an edit may lower it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kbengine.errors import OptionError
from kbengine.faces import option
from kbengine.geometry.values import Cell, Column, Floats, Integers, Mask
from kbengine.knowledge.results import Result
from kbengine.metrics import noise, stakes
from kbengine.metrics.minimums import check, of_class
from kbengine.study.labelling import costs_of
from kbengine.study.performance import in_order
from kbengine.study.study import Study

_MOST_LOST = 0.05
"""Of a rare class's right answers. On few rows, even a large loss would pass for noise."""


def floors_in(minimums: Mapping[str, float]) -> dict[str, float]:
    """By class, from minimums that are named ``recall(CLASS)``."""
    floors = {}
    for name, least in minimums.items():
        if not ((parts := of_class(name)) and parts[0] == "recall"):
            raise OptionError(f"a minimum here is on recall(CLASS), not on {name}.")
        floors[parts[1]] = least
    check(minimums, ())
    return floors


def _odds(rows: Mask) -> float:
    """Against a row's being one of them."""
    return float((~rows).sum() / max(rows.sum(), 1))


def _falls(old: Mask, new: Mask) -> bool:
    """Whether fewer rows are right by more than a standard error, and by the sign test too."""
    gained, lost = int((new > old).sum()), int((new < old).sum())
    if lost <= gained or (lost - gained) ** 2 <= len(old) * old.var():
        return False
    return noise.lower_tail(gained, lost) <= noise.LEVEL


@dataclass(frozen=True)
class RecallChange(Result):
    label: Cell
    against: str
    """The column in which it is a class."""
    rare: bool
    rows: int
    before: float
    after: float
    held_out_rows: int
    held_out_before: float | None
    held_out_after: float | None


@dataclass(frozen=True, eq=False)
class LabelRows:
    """Those of one class in one column."""

    label: Cell
    against: str
    rows: Mask
    is_rare: bool
    floor: float | None

    def recall(self, right: Mask, among: slice = slice(None)) -> float | None:
        own = right[among][self.rows[among]]
        return float(own.mean()) if len(own) else None


class Recalls:
    """Answers are those on the searched rows, followed by those on the held-out rows."""

    def __init__(
        self, study: Study, searched: Integers, held_out: Integers, floors: Mapping[str, float]
    ) -> None:
        rows, labelling = np.concatenate([searched, held_out]), study.labelling
        self._study, self._searched = study, slice(len(searched))
        self._held_out, self._floors = slice(len(searched), None), floors
        self._fitted = labelling.predictions or study.target
        if study.is_regression and floors:
            name = option("minimums")
            raise OptionError(f"{name} is for classification, but this task is regression.")
        columns = {} if study.is_regression else labelling.columns
        self._columns = {name: column[rows] for name, column in columns.items()}
        self._classes = [each for name in self._columns for each in self._classes_in(name)]
        labels = [each.label for each in self._classes]
        self.costs = costs_of(
            study.options["cost"], labels, study.equality, is_regression=study.is_regression
        )

    def _classes_in(self, name: str) -> Iterator[LabelRows]:
        study, key = self._study, self._study.equality.key
        codes, keys = study.equality.classes(self._columns[name])
        rows = {study.labelling.spelt(each): codes == n for n, each in enumerate(keys)}
        rare = stakes.rare_classes({label: int(own.sum()) for label, own in rows.items()})
        stated = self._floors if name == (study.target or self._fitted) else {}
        floors = {stakes.label_named("minimums", c, rows, key): x for c, x in stated.items()}
        for label in sorted(rows, key=in_order):
            yield LabelRows(label, name, rows[label], label in rare, floors.get(label))

    @cached_property
    def _kept(self) -> list[LabelRows]:
        """Those to which the defaults apply."""
        key = self._study.equality.key
        stated = {key(each.label) for each in self._classes if each.floor is not None}
        return [c for c in self._classes if not (self.costs or key(c.label) in stated)]

    def cautious_costs(self, answers: Column, *, adds_tests: bool) -> dict[Cell, float]:
        """Those at which an edit must also be borne out, since few rows with no case prove little.

        The rows that it takes from a rare class's outcome must hold the class less often than all
        that get this outcome. New tests can be fitted round the cases that there are, so with those
        the odds must be under half of the whole table's or, given a floor, twice the outcome's.
        """
        costs, key = {}, self._study.equality.key
        codes, keys = self._study.equality.classes(answers)
        for own in self._classes:
            if own.is_rare and own.against == self._fitted and key(own.label) in keys:
                given = own.rows[codes == keys.index(key(own.label))]
                if own in self._kept:
                    costs[own.label] = 2 * _odds(own.rows) if adds_tests else _odds(given)
                elif adds_tests and not self.costs:
                    costs[own.label] = _odds(given) / 2
        return {label: max(cost, 1.0) for label, cost in costs.items()}

    @property
    def has_floors(self) -> bool:
        return bool(self._floors)

    def _right(self, answers: Column, among: slice = slice(None)) -> dict[str, Mask]:
        alike = self._study.equality.alike
        return {name: alike(answers, column[among]) for name, column in self._columns.items()}

    def changes(self, before: Column, after: Column) -> list[RecallChange]:
        old, new = self._right(before), self._right(after)
        return [self._change(c, old[c.against], new[c.against]) for c in self._classes]

    def _change(self, own: LabelRows, old: Mask, new: Mask) -> RecallChange:
        held = self._held_out
        return RecallChange(
            label=own.label,
            against=own.against,
            rare=own.is_rare,
            rows=int(own.rows.sum()),
            before=own.recall(old) or 0.0,
            after=own.recall(new) or 0.0,
            held_out_rows=int(own.rows[held].sum()),
            held_out_before=own.recall(old, held),
            held_out_after=own.recall(new, held),
        )

    def shortfalls(self, answers: Column) -> dict[Cell, float]:
        """The floors that are not reached."""
        right = self._right(answers)
        return {
            c.label: c.floor
            for c in self._classes
            if c.floor and (c.recall(right[c.against]) or 0) < c.floor
        }

    def harm(self, before: Column, after: Column) -> RecallChange | None:
        """Of a class that loses more than it may."""
        old, new = self._right(before), self._right(after)
        each = ((own, old[own.against], new[own.against]) for own in self._classes)
        return next((self._change(*one) for one in each if self._is_harmed(*one)), None)

    def _is_harmed(self, own: LabelRows, old: Mask, new: Mask) -> bool:
        parts = (slice(None), self._held_out)
        if own.floor is not None:
            recalls = ((own.recall(old, part) or 0, own.recall(new, part) or 0) for part in parts)
            return any(after < min(before, own.floor) for before, after in recalls)
        if own not in self._kept:
            return False
        whole, held_out = ((old[part][own.rows[part]], new[part][own.rows[part]]) for part in parts)
        if held_out[0].any() and not held_out[1].any():
            return True
        is_large = 0 < whole[0].sum() - whole[1].sum() >= _MOST_LOST * whole[0].sum()
        return own.is_rare and bool(is_large or _falls(*whole) or _falls(*held_out))

    def bonus(self, now: Column, pressure: float) -> Callable[[Column], Floats]:
        """What steers a search on the searched rows away from edits that would be refused.

        A row of a class with a floor is worth the ``pressure`` more. One of a rare class that is
        right ``now`` is worth more than all the others.
        """
        right, count = self._right(now, self._searched), len(now)
        worth = {name: np.zeros(count) for name in right}
        for own in self._classes:
            rows = own.rows[self._searched]
            if own.floor is not None:
                worth[own.against][rows] = pressure
            elif own.is_rare and own in self._kept:
                worth[own.against][rows & right[own.against]] = count

        def bonus(answers: Column) -> Floats:
            earned = (worth[name] * r for name, r in self._right(answers, self._searched).items())
            return sum(earned, np.zeros(count))

        return bonus
