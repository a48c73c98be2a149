"""A decision list: conditions, of which the first that holds wins."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from kbengine.errors import Location, RulesError
from kbengine.geometry.condition import (
    ALWAYS,
    NEVER,
    Apply,
    Both,
    Box,
    Compare,
    Condition,
    Not,
    Quantity,
    Renumbering,
    any_of,
    chained,
    comparisons,
    subterms,
    terms_of,
    undefined,
)
from kbengine.geometry.index import Index
from kbengine.geometry.matching import evaluations
from kbengine.geometry.side import MISSING, PRESENT
from kbengine.geometry.sums import balance_of
from kbengine.geometry.values import Integers, Rows, Value
from kbengine.options import RegionMode
from kbengine.syntax.terms import Term
from kbengine.translation import arithmetic
from kbengine.translation.built_ins import Usage
from kbengine.translation.outcomes import UNKNOWN, Apart, Equality, Formula, Outcome, quantity_of


class Case(NamedTuple):
    condition: Condition
    rule: int
    """0 where a cut leaves no answer."""
    certain: bool = True
    """If not, the condition only bounds the rows on which a clause may answer, or may cut."""


class Error(NamedTuple):
    """Where Prolog raises before any rule fires: it divides by zero, or there is no real root."""

    condition: Condition
    quantity: Quantity
    line: int
    rules: Sequence[int]
    """Those that it may be a part of."""


class Obstacle(NamedTuple):
    """Why only Prolog can say what a clause does or, without a line, what a program does."""

    location: Location
    reason: str
    is_of_clause: bool = True

    def __str__(self) -> str:
        verdict = "cannot be analysed" if self.is_of_clause else "is not fully understood"
        return f"{self.location} {verdict}: it {self.reason}"

    def refusal(self, job: str) -> RulesError:
        """The error for a job that cannot be done by asking Prolog."""
        subject = "this clause" if self.is_of_clause else "the program"
        problem = f"{subject} {self.reason}, and {job} needs rules that can be analysed."
        return RulesError(problem, self.location)


@dataclass(frozen=True, eq=False)
class DecisionList:
    cases: Sequence[Case]
    stated: Sequence[Condition]
    """By rule number, with NEVER at 0: where the rule's own conditions hold, or a bound on it."""
    outcomes: Sequence[Outcome | Formula]
    """By rule number, with None at 0."""
    usage: Mapping[int, Usage] = field(default_factory=dict)
    """The features that are tested."""
    obstacles: Mapping[int, Obstacle] = field(default_factory=dict)
    """By the number of each rule that has one; 0 stands for clauses with no rule."""
    origin: DecisionList | None = None
    """The list that this one renumbers, whose index may already be built."""
    errors: Sequence[Error] = ()
    """In order. Where there is one, the cases mean nothing."""
    risks: Sequence[Quantity] = ()
    """The arithmetic that would raise for some numbers, if nothing guarded it."""
    unmatched: Sequence[Term] = ()
    """Constants that met another spelling of their value, which they do not match."""
    doubts: Sequence[str] = ()
    """Sentences on constants that Prolog tells apart, and the cases do not."""

    @staticmethod
    def of(rules: Sequence[tuple[Condition, Outcome | Formula]]) -> DecisionList:
        """A case for each rule."""
        cases = [Case(condition, number) for number, (condition, _) in enumerate(rules, 1)]
        return DecisionList(cases, [NEVER, *(c for c, _ in rules)], [None, *(o for _, o in rules)])

    @property
    def size(self) -> int:
        return len(self.stated) - 1

    def require_boxes(self, job: str) -> None:
        for obstacle in self.obstacles.values():
            raise obstacle.refusal(job)

    @cached_property
    def constants(self) -> list[Value]:
        """The distinct outcomes that are not computed."""
        given = (o for o in self.outcomes if o is not None and not isinstance(o, Formula))
        return list(dict.fromkeys(map(self.apart.value, given)))

    @cached_property
    def apart(self) -> Apart:
        return (
            Apart.of(self.outcomes) if any(isinstance(o, str) for o in self.outcomes) else Apart()
        )

    @cached_property
    def twice_typed(self) -> set[float]:
        """The numbers that one rule gives as an integer, and another as a float."""
        floats = {each for each in self.outcomes if isinstance(each, float)}
        return floats.intersection(each for each in self.outcomes if isinstance(each, int))

    @cached_property
    def positions(self) -> Mapping[int, Sequence[int]]:
        """Where the cases of each rule are, for the rules that have any."""
        found: dict[int, list[int]] = {}
        for position, case in enumerate(self.cases):
            found.setdefault(case.rule, []).append(position)
        return found

    @cached_property
    def representatives(self) -> list[int]:
        """For each rule number, and for 0, the first that is known to give the same outcome."""
        key, first = Equality.among([self.constants]).key, dict[Hashable, int]()
        return [
            rule
            if outcome == UNKNOWN
            else first.setdefault((key(outcome), self.type_of(outcome)), rule)
            for rule, outcome in enumerate(self.outcomes)
        ]

    def type_of(self, outcome: Outcome | Formula) -> type | None:
        """Where that alone tells it from the outcome of another rule."""
        return type(outcome) if self.twice_typed and outcome in self.twice_typed else None

    def groups(self, mode: RegionMode) -> Sequence[int]:
        """A group for each rule number, and for 0, which stands for no rule.

        This defines the three modes: a rule's region is the part of its stated region in which the
        rule that fires is of its own group.
        """
        if mode == "sound":
            return self.representatives
        return range(self.size + 1) if mode == "exclusive" else [0] * (self.size + 1)

    def fired(self, rows: Rows) -> Integers:
        """The rule that fires on each row, or 0. Every case must be certain."""
        rule_of_case = np.array([*(case.rule for case in self.cases), 0], dtype=np.intp)
        return self._case_index.first(rows, rule_of_case)

    @cached_property
    def _case_index(self) -> Index:
        return Index([case.condition for case in self.cases])

    @cached_property
    def _stated_index(self) -> tuple[list[int], Index]:
        rules = [rule for rule, condition in enumerate(self.stated) if condition is not NEVER]
        return rules, self._case_index if self._is_plain else Index([self.stated[r] for r in rules])

    def stating(self, rows: Rows) -> Iterator[tuple[int, Integers]]:
        """Rule numbers, each with rows on which its own conditions hold."""
        rules, index = self._stated_index
        return ((rules[position], held) for position, held in index.every(rows))

    @cached_property
    def _is_plain(self) -> bool:
        """Whether the cases are just the rules as they are stated."""
        stated = [Case(c, rule) for rule, c in enumerate(self.stated) if c is not NEVER]
        return stated == list(self.cases)

    @property
    def is_disjoint(self) -> bool:
        """Whether it is known that no two rules overlap, so that all region modes are one."""
        if self.origin is not None:
            return self.origin.is_disjoint
        return not self.obstacles and self._is_plain and self._case_index.is_disjoint

    def conditions(self) -> list[Condition]:
        scores = (
            c for each in self.outcomes if isinstance(each, Formula) for c in each.conditions()
        )
        errors = [*(error.condition for error in self.errors), *map(undefined, self.risks)]
        return [*(case.condition for case in self.cases), *self.stated, *scores, *errors]

    @cached_property
    def raising(self) -> Condition:
        return any_of(error.condition for error in self.errors)

    @cached_property
    def comparisons(self) -> list[Compare]:
        """The tests that are not boxes."""
        return comparisons(self.conditions())

    def quantities(self) -> list[Quantity]:
        """All that is compared, or computed as an outcome."""
        computed = (quantity_of(each) or 0 for each in self.outcomes if isinstance(each, Formula))
        return [*computed, *(side for test in self.comparisons for side in (test.left, test.right))]

    @cached_property
    def terms(self) -> list[Quantity]:
        """Of its scores, which are the sums that it compares, and the points that it gives."""
        given = (o.score for o in self.outcomes if isinstance(o, Formula) and o.score)
        sides = (side for test in self.comparisons for side in (test.left, test.right))
        sums = (terms_of(part) for part in dict.fromkeys(subterms(*given, *sides)))
        varying = ([term for term in each if not isinstance(term, int | float)] for each in sums)
        terms = (term for each in varying if len(each) > 1 for term in each)
        return [*{_shape(term): term for term in terms}.values()]

    @property
    def uncertain(self) -> list[Condition]:
        """Where only Prolog can tell whether a clause answers."""
        return [case.condition for case in self.cases if not case.certain]

    @property
    def is_sure_if_complete(self) -> bool:
        """Whether Prolog is plainly needed only where a value is missing, as to fill it in."""
        return all(any(map(_lacks_a_value, chained(each, Both))) for each in self.uncertain)

    @property
    def has_scores(self) -> bool:
        return any(isinstance(each, Formula) and each.score for each in self.outcomes)

    def delicate(self, rows: Rows) -> Integers:
        """The rows on which only Prolog can be trusted with the arithmetic."""
        tests = [(test.left, test.right) for test in self.comparisons if balance_of(test) is None]
        tests += ((risk, math.inf) for risk in self.risks)
        if not tests:
            return np.empty(0, dtype=np.intp)
        found = (
            np.any([block.is_delicate(*sides) for sides in tests], axis=0)
            for block in evaluations(self.comparisons, rows)
        )
        return np.flatnonzero(np.concatenate(list(found)))

    def renumbered(self, number: Mapping[int, int], by: Renumbering | None = None) -> DecisionList:
        """The same list with feature ``f`` called ``number[f]``, sharing the copies of ``by``."""
        if all(old == new for old, new in number.items()):
            return self
        copy = by or Renumbering(number)

        def moved(outcome: Outcome | Formula) -> Outcome | Formula:
            if not isinstance(outcome, Formula):
                return outcome
            expression = outcome.expression and arithmetic.renumbered(outcome.expression, number)
            return Formula(expression, outcome.score and copy.quantity(outcome.score))

        errors = [
            e._replace(condition=copy.condition(e.condition), quantity=copy.quantity(e.quantity))
            for e in self.errors
        ]
        return replace(
            self,
            cases=[case._replace(condition=copy.condition(case.condition)) for case in self.cases],
            stated=list(map(copy.condition, self.stated)),
            outcomes=list(map(moved, self.outcomes)),
            usage={number[feature]: use for feature, use in self.usage.items()},
            origin=self,
            errors=errors,
            risks=list(map(copy.quantity, self.risks)),
        )

    def with_condition(self, rule: int, condition: Condition) -> DecisionList:
        """For a list made by ``of``: the same, with another condition for one rule."""
        cases, stated = list(self.cases), list(self.stated)
        cases[rule - 1], stated[rule] = Case(condition, rule), condition
        return DecisionList(cases, stated, self.outcomes)

    def disowned(self, obstacle: Obstacle) -> DecisionList:
        """The list with nothing certain in it, so that Prolog is asked for everything."""
        rules = range(1, self.size + 1)
        return replace(
            self,
            cases=[Case(ALWAYS, rule, certain=False) for rule in rules],
            stated=[NEVER, *(ALWAYS for _ in rules)],
            obstacles=dict.fromkeys(rules, obstacle),
            origin=None,
            errors=(),
        )


def _shape(quantity: Quantity) -> object:
    """Equal for the copies of a term that each branch of a rule has."""
    if isinstance(quantity, Apply):
        return quantity.function, *map(_shape, quantity.operands)
    return quantity


def _lacks_a_value(test: Condition) -> bool:
    if isinstance(test, Not) and isinstance(test.negated, Box):
        return all(side == PRESENT for side in test.negated.sides.values())
    return MISSING in test.sides.values()
