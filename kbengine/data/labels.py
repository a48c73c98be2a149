"""Finds the column of labels, and decides when a label and an outcome are the same."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence

import numpy as np

from kbengine.data.table import Table
from kbengine.errors import OptionError, listing, warn
from kbengine.geometry.values import Cell, Column, Floats, Value, by_value, plain
from kbengine.theory import names

USUAL_NAMES = {"class", "label", "target", "outcome"}
_MOST_NUMERIC_CLASSES = 20


def guess_target(
    table: Table, taken: Collection[str], outcomes: set[Value], predicates: Iterable[str]
) -> str | None:
    """The column of labels, if its name or its values make that plain."""
    free = [name for name in table.columns if name not in taken and table.columns.count(name) == 1]
    usual = USUAL_NAMES | {names.key(predicate) for predicate in predicates}
    by_name = [name for name in free if names.key(name) in usual]
    words = {outcome.casefold() for outcome in outcomes if isinstance(outcome, str)}

    def fits(name: str) -> bool:
        labels = {text.casefold() for text in table.column(name).texts}
        return bool(labels) and (labels <= words or words <= labels)

    # Any yes/no column would fit such outcomes, so only its name can tell.
    telling = words - {"yes", "no", "true", "false"}
    by_values = [name for name in free if fits(name)] if telling else []
    for choice in ([name for name in by_name if name in by_values], by_values, by_name):
        if len(choice) == 1:
            return choice[0]
    return None


def renamed(column: Column, new_names: Mapping[Cell, Cell] | None) -> Column:
    """The labels with ``--labels`` applied."""
    if not new_names:
        return column
    codes, values = column.factorize()
    wanted = {by_value(old): new for old, new in new_names.items() if old is not None}
    return Column.from_codes(codes, [*(wanted.get(value, value) for value in values), None])


def check_renaming(labels: Sequence[Value], new_names: Mapping[Cell, Cell]) -> None:
    if unknown := [old for old in new_names if old is None or by_value(old) not in labels]:
        problem = f"--labels renames {listing(unknown)}, "
        problem += f"but the labels are {listing(map(plain, labels))}."
        if len(unknown) == len(new_names):
            raise OptionError(problem)
        warn(problem)


def looks_like_regression(outcomes: Collection[Value], labels: Column | None) -> bool:
    """Whether numeric outcomes are quantities. A few whole numbers are taken for class codes."""
    if any(isinstance(value, str) for value in outcomes):
        return False
    values = list(outcomes)
    if labels is not None and labels.codes is None:
        values += np.unique(labels.numbers[~np.isnan(labels.numbers)]).tolist()
    is_whole = all(isinstance(plain(value), int) for value in values)
    return not is_whole or len(set(values)) > _MOST_NUMERIC_CLASSES


class Classes:
    """Numbers the classes. Case is ignored, unless one source tells names apart by it."""

    def __init__(self, sources: Iterable[Collection[Value]]) -> None:
        self._cased: set[Value] = set()
        self._codes: dict[Value, int] = {}
        for values in sources:
            folded = Counter(value.casefold() for value in values if isinstance(value, str))
            self._cased.update(word for word, spellings in folded.items() if spellings > 1)

    def code(self, value: Value) -> int:
        if isinstance(value, str) and value.casefold() not in self._cased:
            value = value.casefold()
        return self._codes.setdefault(value, len(self._codes))

    def names(self) -> list[Value]:
        """What each number stands for."""
        return list(self._codes)

    def coded(self, column: Column) -> Floats:
        positions, values = column.factorize()
        return self.codes([*values, None])[positions]

    def codes(self, values: Sequence[Value | None]) -> Floats:
        """As floats, with NaN for None, so that classes and quantities compare in the same way."""
        return np.array([np.nan if v is None else self.code(v) for v in values], dtype=float)
