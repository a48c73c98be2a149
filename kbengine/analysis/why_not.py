"""Finds what keeps each rule from firing, and the nearest change that gives an outcome."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any
from weakref import WeakKeyDictionary

from kbengine import layout
from kbengine.analysis.advice import Adviser
from kbengine.analysis.gate import Gate
from kbengine.faces import option, verb
from kbengine.geometry.condition import Condition
from kbengine.geometry.matching import masks
from kbengine.geometry.values import Cell, Point, Rows
from kbengine.knowledge.evaluator import Evaluator
from kbengine.knowledge.explanation import Premise, aligned, condition_of
from kbengine.knowledge.results import Result
from kbengine.knowledge.tabular import Record, flat
from kbengine.layout import section
from kbengine.program import goals
from kbengine.study.instance import value_of
from kbengine.theory.theory import Theory
from kbengine.translation.outcomes import Outcome
from kbengine.translation.steps import RuleStep, Stepper

_STEPS: WeakKeyDictionary[Evaluator, dict[int, list[RuleStep]]] = WeakKeyDictionary()
"""By rule. For an ensemble, they take longer to translate than a change takes to find."""


@dataclass(frozen=True)
class Refusal(Result):
    """Why one rule with the wanted outcome does not fire."""

    rule: int
    line: int | None
    failed: tuple[Premise, ...]
    preceded_by: int | None
    """The rule that comes first, if this one's own conditions hold."""


@dataclass(frozen=True)
class Alternative(Result):
    """New values of a few features that give the wanted outcome."""

    changes: Mapping[str, Cell]
    distance: float
    exact: bool
    """Whether it is proved that no later one could change fewer features, or as few by less."""


@dataclass(frozen=True, kw_only=True)
class WhyNot(Result):
    wanted: Outcome
    outcome: Outcome
    rule: int | None
    refusals: tuple[Refusal, ...]
    changes: Mapping[str, Cell] | None
    """The nearest new values that give the wanted outcome; None if none was found."""
    distance: float | None
    exact: bool
    """Whether it is proved that nothing nearer exists or, with no changes, that none will do."""
    alternatives: tuple[Alternative, ...] = ()
    """Those with the fewest changes first. None changes every feature that another does."""
    notes: tuple[str, ...] = ()
    assumes: tuple[str, ...]
    """How the rules were read."""
    _theory: Theory = field(repr=False, compare=False)
    _has_rows: bool = field(default=False, repr=False, compare=False)

    def __bool__(self) -> bool:
        """Whether a change is known that gives the outcome."""
        return self.changes is not None

    def summary(self) -> list[str]:
        answer = "There is no answer" if self.outcome is None else f"The outcome is {self.outcome}"
        said = answer + (f", by {self._named(self.rule)}." if self.rule else ".")
        change = "change within the range of the data" if self._has_rows else "change"
        if self.changes is None:
            none = f"No {change}" if self.exact else f"No {change} was found that"
            return [said, f"{none} gives {self.wanted}."]
        title = f"{'The nearest' if self.exact else 'A'} change that gives {self.wanted}"
        others = (
            _changes(f"Alternative {number}", each.changes, each.distance)
            for number, each in enumerate(self.alternatives, 1)
        )
        return [said, _changes(title, self.changes, self.distance or 0.0), *others]

    def words(self) -> list[str]:
        answer, *changes = self.summary()
        return [answer, *map(self._refused, self.refusals), *changes]

    def _named(self, rule: int) -> str:
        return layout.rule(rule, self._theory.rules[rule - 1].table_row)

    def _refused(self, refusal: Refusal) -> str:
        place = self._theory.written.at(refusal.line or 0)
        rule = f"{self._named(refusal.rule).capitalize()} ({place})"
        if refusal.failed:
            return section(f"{rule} fails on", aligned(refusal.failed), verb("to_dict"))
        first = self._named(refusal.preceded_by) if refusal.preceded_by else "an earlier cut"
        return f"{rule} holds, but {first} comes first."

    def _records(self) -> list[Record]:
        changes = {f"new {name}": value for name, value in (self.changes or {}).items()}
        return [flat(self.to_dict() | {"changes": {}}) | changes]


def _changes(title: str, changes: Mapping[str, Cell], distance: float) -> str:
    lines = [_change(name, value) for name, value in changes.items()]
    return section(f"{title}, at distance {distance:.3g}", lines, verb("to_dict"))


def _change(name: str, value: Cell) -> str:
    """The first float past an open end is easier to read as that end."""
    for word, way in ("above", -math.inf), ("below", math.inf):
        if isinstance(value, float):
            if len(repr(end := math.nextafter(value, way))) + 2 < len(repr(value)):
                return f"{name} just {word} {end:.15g}"
    return f"{name} = {value}"


def refusals_of(
    evaluator: Evaluator, rules: Sequence[int], cells: Sequence[Cell], fired: int
) -> tuple[Refusal, ...]:
    row = Rows.of([list(map(value_of, cells))])
    stated = {rule for rule, held in evaluator.stating(row) if len(held)}
    stepper, translated, found = Stepper(evaluator.theory), _STEPS.setdefault(evaluator, {}), []
    for number in rules:
        rule = evaluator.theory.rules[number - 1]
        if number not in stated and number not in translated:
            translated[number] = stepper.steps(rule)
        steps = [] if number in stated else translated[number]
        known = [(step.goal, step.condition) for step in steps if step.condition is not None]
        holds = masks([condition for _, condition in known], row)
        failed = [goal for (goal, _), held in zip(known, holds, strict=True) if not held[0]]
        if not failed and (others := [step.goal for step in steps if step.condition is None]):
            failed = [goals.conjunction(others)]  # Prolog says only that they fail together
        conditions = tuple(condition_of(evaluator, rule, goal, cells) for goal in failed)
        found.append(
            Refusal(number, rule.line or None, conditions, None if failed else fired or None)
        )
    return tuple(found)


def advised(
    gate: Gate, wanted: str | float, start: Point, window: Condition, most: int
) -> dict[str, Any]:
    """The fields of ``WhyNot`` that tell of changes, with up to ``most`` alternatives."""
    adviser = Adviser(gate, wanted, start, window)

    def changes(point: Point) -> dict[str, Cell]:
        after = zip(gate.study.space.instance(point).items(), point, start, strict=True)
        return {name: cell for (name, cell), new, old in after if new != old}

    values, distance, exact = adviser.nearest
    others = list(islice(adviser.alternatives(), most))
    listed = [Alternative(changes(o.values), o.distance, o.exact) for o in others if o.values]
    notes = adviser.notes()
    if values is None and gate.study.has_rows:
        notes += (
            f"To try values that no row has, give {option('domain')} and leave out the data.",
        )
    if values is not None and len(listed) < most:
        verdict = "There is no further" if others[-1].exact else "The search found no further"
        notes += (f"{verdict} alternative.",)
    return {
        "changes": None if values is None else changes(values),
        "distance": None if values is None else distance,
        "exact": exact,
        "alternatives": tuple(listed),
        "notes": notes,
        "_has_rows": gate.study.has_rows,
    }
