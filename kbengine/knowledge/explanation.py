"""Why a theory answers one instance as it does."""

from __future__ import annotations

import math
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from kbengine import layout
from kbengine.errors import LimitError, assignments, warn
from kbengine.faces import option, pointer, verb
from kbengine.formats.builder import ANSWERS
from kbengine.geometry.values import Cell
from kbengine.knowledge.evaluator import Evaluator
from kbengine.knowledge.instances import InstanceReader
from kbengine.knowledge.proof import Proof, prove
from kbengine.knowledge.region import Region, boxes_of
from kbengine.knowledge.results import Worded
from kbengine.knowledge.tabular import Record
from kbengine.knowledge.totals import Total, totals
from kbengine.layout import figure, section
from kbengine.options import RegionMode
from kbengine.program import flow, goals
from kbengine.program.program import Clause
from kbengine.syntax.terms import Compound, Term, Var, indicator, variables
from kbengine.syntax.writer import write_term
from kbengine.theory.numbering import Rule, original_name
from kbengine.translation.outcomes import Outcome

_LONGEST_VALUE, _MOST_POINTS = 200, 40


@dataclass(frozen=True)
class Premise:
    """A goal of the rule that fired, with the value of each feature and variable in it."""

    goal: str
    values: Mapping[str, Cell]


@dataclass(frozen=True)
class Explanation(Worded):
    """The rule that fires on an instance. If none does, every field is None."""

    outcome: Outcome
    rule: int | None
    line: int | None
    clause: str | None
    """As written in the source."""
    _reader: InstanceReader = field(repr=False, compare=False)
    _cells: Sequence[Cell] = field(repr=False)
    _mode: RegionMode = field(repr=False)

    @cached_property
    def table_row(self) -> int | None:
        """The rule's row, if it is from a decision table."""
        rules = self._reader.evaluator.theory.rules
        return rules[self.rule - 1].table_row if self.rule else None

    @cached_property
    def assumes(self) -> tuple[str, ...]:
        """How the rules were read."""
        return self._reader.evaluator.theory.reading.sentences()

    @cached_property
    def conditions(self) -> tuple[Premise, ...]:
        """The goals on the way to the outcome, all of which hold."""
        if self.rule is None:
            return ()
        evaluator = self._reader.evaluator
        rule = evaluator.theory.rules[self.rule - 1]
        steps = (goal for goal in rule.trail.goals() if goal not in ("!", "true"))
        shown, computed = [goal for goal in steps if not _only_gives_outcome(goal, rule)], {}
        if evaluator.forest:  # the proof has each tree's share
            shown = [*filter(lambda goal: all(map(goals.is_comparison, goals.calls(goal))), shown)]
        if any(v not in rule.inputs and v.name[0] != "_" for v in variables(tuple(shown))):
            with suppress(LimitError):  # following a long search is far slower than running it
                computed = self._proved[1]
        return tuple(condition_of(evaluator, rule, goal, self._cells, computed) for goal in shown)

    @cached_property
    def region(self) -> Region | None:
        """The region that explains the instance; None where that is not a union of boxes."""
        if self.rule is None:
            return None
        if forest := self._reader.evaluator.forest:
            return self._reader.leaf_box(forest, self._cells)
        return self._reader.region(self.rule, self._mode)

    @cached_property
    def totals(self) -> tuple[Total, ...]:
        """The points that were added up on the way to the outcome."""
        return tuple(totals(self._reader.evaluator, self._cells, self.rule or 0))

    @cached_property
    def proof(self) -> Proof | None:
        """The rule followed through its helpers and its negations. Prolog runs it again."""
        return None if self.rule is None else self._proved[0]

    @cached_property
    def _proved(self) -> tuple[Proof, dict[Var, Term]]:
        return prove(self._reader.evaluator, self._cells, self.rule or 0)

    def summary(self) -> list[str]:
        if self.rule is None:
            advice = f"To see what fails, use {verb('why_not')}."
            return [f"No rule fires, so there is no answer. {advice}"]
        theory = self._reader.evaluator.theory
        is_added = theory.reading.otherwise is not None and self.rule == len(theory.rules)
        place = (
            option("otherwise") if is_added and not self.line else theory.written.at(self.line or 0)
        )
        answer = "No answer" if self.outcome is None else self.outcome
        return [f"{answer}, by {layout.rule(self.rule, self.table_row)} ({place})"]

    def answer(self) -> Iterator[str]:
        """The words on the rule that fires, without its proof and its region."""
        yield from self.summary()
        yield section("Clause", (self.clause or "").splitlines(), rest := verb("to_dict"))
        yield section("Conditions", aligned(self.conditions), rest)
        for total in self.totals if self.rule else ():
            lines = [f"{figure(points):>6}  {reason}" for reason, points in total.points]
            title = f"Points: {total.name} = {figure(total.total)}"
            yield section(title, lines or ["none"], rest, max(_MOST_POINTS // len(self.totals), 3))

    def words(self) -> Iterator[str]:
        yield from self.answer()
        if self.proof and _says_more_than_premises(self.proof):
            yield section("Proof", self.proof.text.splitlines(), verb("proof"))
        if self.rule:
            unknown = ["too complex to list as ranges of the features"]
            boxes = unknown if self.region is None else boxes_of(self.region).lines()
            yield section(f"Region ({self._mode})", boxes, verb("to_dict"))

    def _records(self) -> list[Record]:
        fired = {"outcome": self.outcome, "rule": self.rule, "line": self.line}
        records = [{**fired, "goal": each.goal, **each.values} for each in self.conditions]
        return records or [fired]

    def to_dict(self) -> dict[str, Any]:
        return {
            "outcome": self.outcome,
            "rule": self.rule,
            "line": self.line,
            "table_row": self.table_row,
            "clause": self.clause,
            "conditions": [{"goal": c.goal, "values": dict(c.values)} for c in self.conditions],
            "totals": [each.to_dict() for each in self.totals],
            "region": None if self.region is None else self.region.to_list(),
            "proof": None if self.proof is None else self.proof.to_dict(),
            "assumes": list(self.assumes),
        }


def explained(
    reader: InstanceReader, instance: Mapping[str, object], mode: RegionMode
) -> Explanation:
    cells = reader.cells(instance)
    number, outcome = reader.decide(cells)
    if not number:
        return Explanation(None, None, None, None, reader, cells, mode)
    rule = reader.evaluator.theory.rules[number - 1]
    if goal := reader.other_goal(instance):
        warn(
            f"this explains the first answer, {outcome}, and not the outcome that was given."
            + pointer(f"For that, ask why {write_term(goal)}.", "why")
        )
    return Explanation(outcome, number, rule.line or None, rule.clause.shown, reader, cells, mode)


def aligned(premises: Sequence[Premise]) -> list[str]:
    """A line for each, with its values beside it."""
    width = min(50, max((len(each.goal) for each in premises), default=0))
    return [f"{each.goal:{width}}   {assignments(each.values)}".rstrip() for each in premises]


def _says_more_than_premises(proof: Proof) -> bool:
    """Whether it goes through a helper or a negation."""
    return any(
        step.get("line") or (step.get("steps") and step["goal"].partition("(")[0] not in ANSWERS)
        for step in proof.to_dict()["steps"]
    )


def condition_of(
    evaluator: Evaluator,
    rule: Rule,
    goal: Term,
    cells: Sequence[Cell],
    computed: Mapping[Var, Term] | None = None,
) -> Premise:
    features, read = evaluator.theory.features, _features_read(evaluator, rule, goal)
    values = {features[number].name: cells[number] for number in read}
    for variable in variables(goal):
        value = (computed or {}).get(variable, variable)
        if variable not in rule.inputs and variable.name[0] != "_" and not isinstance(value, Var):
            values.setdefault(variable.name, _cell(value))
    return Premise(goal_text(goal), values)


def _cell(value: Term) -> Cell:
    if isinstance(value, str | int) or (isinstance(value, float) and math.isfinite(value)):
        return None if value == "?" else value
    return textwrap.shorten(write_term(value), _LONGEST_VALUE, placeholder=" ...")


def goal_text(goal: Term) -> str:
    return write_term(goals.map_goals(goal, _as_written))


def _as_written(goal: Term) -> Term:
    return Compound(original_name(goal.name), goal.args) if isinstance(goal, Compound) else goal


def _only_gives_outcome(goal: Term, rule: Rule) -> bool:
    is_binding = isinstance(goal, Compound) and goal.name == "=" and rule.outcome in goal.args
    return is_binding and rule.inputs.keys().isdisjoint(variables(goal))


def _features_read(evaluator: Evaluator, rule: Rule, goal: Term) -> list[int]:
    """The features whose values a goal names or, given an id, looks up."""
    found = {rule.inputs[variable] for variable in variables(goal) if variable in rule.inputs}
    if -1 in found:
        theory = evaluator.theory
        reached = flow.reachable(theory.rewritten, [Clause("goal", goal, 0)])
        reached.update(filter(None, map(indicator, goals.calls(goal))))
        found |= {number for number, lookup in enumerate(theory.shape.lookups) if lookup in reached}
    return sorted(found & evaluator.decisions.usage.keys())
