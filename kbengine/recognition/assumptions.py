"""What a reading takes a program to mean, where the clauses do not say so themselves.

Each assumption words itself. A ``Doubt`` is one that the user never declared, so that no proof may
rest on it.
"""

from __future__ import annotations

from dataclasses import dataclass

from kbengine.errors import listing
from kbengine.faces import advice, offers, option
from kbengine.syntax.terms import Indicator


class Assumption:
    pass


@dataclass(frozen=True)
class Classes(Assumption):
    predicates: tuple[Indicator, ...]

    def __str__(self) -> str:
        return (
            f"{listing(self.predicates)} are read as classes, and the first that holds is the "
            f"answer.{advice(' If they are unrelated, choose one with {}.', 'predicate')}"
        )


@dataclass(frozen=True)
class Samples(Assumption):
    predicates: tuple[Indicator, ...]
    unconfirmed: tuple[Indicator, ...]
    """Those that are neither dynamic nor a column, and so might be tables of knowledge."""

    def __str__(self) -> str:
        return (
            f"the facts of {listing(self.predicates)} are set aside as sample data, and treated "
            "as features that can have any value."
        )


@dataclass(frozen=True)
class OneValue(Assumption):
    """Of lookups that are columns, are declared as features, or are compared as numbers."""

    lookups: tuple[str, ...]

    def __str__(self) -> str:
        return f"each case has one value of {listing(self.lookups)}."


@dataclass(frozen=True)
class Findings(Assumption):
    lookup: Indicator

    def __str__(self) -> str:
        return (
            f"{self.lookup} may hold several values for one case, so each is a yes/no feature. "
            f"{_if_single(self.lookup.name)}"
        )


@dataclass(frozen=True)
class Ranges(Assumption):
    def __str__(self) -> str:
        return "between/3 tests a closed range, so it accepts fractions too."


@dataclass(frozen=True)
class Doubt(Assumption):
    line: int


@dataclass(frozen=True)
class Open(Doubt):
    predicate: Indicator

    def __str__(self) -> str:
        return (
            f"{self.predicate} is dynamic, so it may gain any facts, but only its current facts "
            "were tried. If it never changes, do not declare it dynamic."
        )


@dataclass(frozen=True)
class SeveralValues(Doubt):
    """Of a lookup whose values the rules pass round, so that they cannot be findings."""

    name: str

    def __str__(self) -> str:
        return (
            f"{self.name} may hold several values for one case, and only one at a time was tried. "
            f"{_if_single(self.name)}"
        )


@dataclass(frozen=True)
class MaybeSamples(Doubt):
    """Of facts that are read as a table of knowledge, but would do as sample records too."""

    predicate: Indicator
    key: str

    def __str__(self) -> str:
        return (
            f"the facts of {self.predicate} could be a complete table or only samples. If they "
            f"are samples, declare it dynamic. If not, declare {self.key} with feature/2."
            + advice(" Giving {} with matching columns also resolves this.", "data")
        )


@dataclass(frozen=True)
class SharedField(Doubt):
    name: str
    records: tuple[Indicator, ...]

    def __str__(self) -> str:
        return (
            f"{listing(self.records)} each have a field {self.name}, and only equal values were "
            "tried. If they may differ, give them different names. If not, "
            f"{_to_declare(self.name)}."
        )


def _if_single(name: str) -> str:
    return f"If it has only one value, {_to_declare(name)}."


def _to_declare(name: str) -> str:
    by_rows = f", or give {option('data')} with a column {name}" * offers("data")
    return f"declare it with feature/2{by_rows}"
