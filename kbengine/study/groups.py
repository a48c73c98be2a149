"""The rows by the values of one column, and tests of whether a figure differs between them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Generic, TypeVar

import numpy as np

from kbengine.errors import OptionError
from kbengine.faces import option
from kbengine.geometry.values import Cell, Integers, plain
from kbengine.knowledge.results import Result
from kbengine.layout import Table
from kbengine.metrics import noise, significance
from kbengine.metrics.noise import Estimate
from kbengine.study.performance import in_order
from kbengine.study.spellings import stated_words, warn_of_joined
from kbengine.study.study import Study
from kbengine.translation.outcomes import Equality

T = TypeVar("T", bound=Any)

_MOST_GROUPS = 500
_FEWEST_ROWS = 20
"""For an estimate to be taken as normal."""


def grouping_column(study: Study) -> str | None:
    if (name := study.options["by"]) is None:
        return None
    if study.dataset.table is None:
        raise OptionError(f"{option('by')} needs {option('data')}.")
    return study.dataset.table.find(name)


def _by_case(study: Study, column: str) -> Equality:
    return Equality.among([stated_words(study.space, column)])


def _require_few(groups: int) -> None:
    if groups > _MOST_GROUPS:
        raise OptionError(
            f"{option('by')} takes a column of at most {_MOST_GROUPS} values. Group a numeric "
            "column into bands first."
        )


@dataclass(frozen=True)
class Grouped(Generic[T]):
    """A tally of all the rows, and one of each group. Those of separate rows add up."""

    whole: T
    parts: Mapping[Hashable, T] = field(default_factory=dict)
    """By the key that all spellings of a group have."""
    spellings: Counter[tuple[Hashable, Cell]] = field(default_factory=Counter)
    """Rows by key and spelling."""

    @staticmethod
    def of(study: Study, tally: Callable[[Integers], T]) -> Grouped[T]:
        whole = tally(np.arange(len(study.dataset.rows)))
        if (name := grouping_column(study)) is None:
            return Grouped(whole)
        codes, values = study.dataset.column(name).factorize()
        key, cells = _by_case(study, name).key, [None, *map(plain, values)]
        keys = [key(cell) if isinstance(cell, str) else cell for cell in cells]
        _require_few(len(set(keys)) - 1)
        counts = np.bincount(codes + 1, minlength=len(cells))
        spellings = +Counter(dict(zip(zip(keys, cells, strict=True), counts.tolist(), strict=True)))
        places = {own: place for place, own in enumerate(dict.fromkeys(keys))}
        groups = np.array([places[own] for own in keys], dtype=np.uint16)[codes + 1]
        ends = np.bincount(groups, minlength=len(places)).cumsum()
        parts = zip(places, np.split(groups.argsort(kind="stable"), ends[:-1]), strict=True)
        return Grouped(whole, {own: tally(rows) for own, rows in parts if len(rows)}, spellings)

    def __add__(self, other: Grouped[T]) -> Grouped[T]:
        parts = dict(self.parts)
        for key, tally in other.parts.items():
            parts[key] = parts[key] + tally if key in parts else tally
        _require_few(len(parts) - (None in parts))
        return Grouped(self.whole + other.whole, parts, self.spellings + other.spellings)

    @cached_property
    def groups(self) -> dict[Cell, T]:
        """Sorted, each under its commonest spelling. The rows with no value are last."""
        names = dict(sorted(self.spellings, key=lambda s: (self.spellings[s], in_order(s[1]))))
        order = sorted(self.parts, key=lambda key: in_order(names[key]))
        return {names[key]: self.parts[key] for key in order}

    def warn_of_spellings(self, study: Study) -> None:
        if name := grouping_column(study):
            warn_of_joined(name, (cell for _, cell in self.spellings), _by_case(study, name))


@dataclass(frozen=True)
class GroupTest(Result):
    """Whether a figure differs between the groups. Rows with no group take no part."""

    figure: str
    groups: int
    """How many had the rows to take part. With fewer than two there is no test."""
    method: str | None = None
    p_value: float | None = None


def shares_differ(figure: str, shares: Mapping[Cell, tuple[int, int]], seed: int) -> GroupTest:
    """Each group's share is given as hits and trials."""
    known = [share for group, share in shares.items() if group is not None and share[1]]
    return GroupTest(
        figure, len(known), *significance.equal_shares(known, seed) if known[1:] else ()
    )


def estimates_differ(figure: str, given: Mapping[Cell, tuple[Estimate | None, int]]) -> GroupTest:
    """Each group's estimate comes with the number of rows that limits it."""
    known = [
        (each.value, each.variance)
        for group, (each, rows) in given.items()
        if group is not None and each and each.variance and rows >= _FEWEST_ROWS
    ]
    return GroupTest(figure, len(known), *significance.equal_estimates(known) if known[1:] else ())


def named(group: Cell) -> str:
    return "(no value)" if group is None else str(group)


def tests_table(
    by: str | None, tests: Iterable[tuple[Sequence[str], GroupTest]]
) -> Iterator[Table]:
    """Each test comes with the names of what it is about."""
    rows = [
        [" and ".join(names) or None, t.figure, noise.verdict(t.p_value), t.method, t.groups]
        for names, t in tests
    ]
    if rows:
        yield Table(["name", "figure", f"difference by {by}", "test", "groups"], rows, 4).filled()
