"""Answers single instances, and works out the regions that explain them."""

from __future__ import annotations

import threading
from collections.abc import Mapping, Sequence
from functools import partial

from kbengine import deadline
from kbengine.data.binding import INSTANCE
from kbengine.data.cells import as_cell
from kbengine.data.frames import as_table
from kbengine.data.positions import require_settled
from kbengine.errors import RulesError, assignments
from kbengine.geometry.axis import Axis
from kbengine.geometry.condition import all_of, renumbered
from kbengine.geometry.forest import Forest
from kbengine.geometry.values import Cell, Column, Rows, by_value, plain
from kbengine.knowledge.evaluator import Evaluator
from kbengine.knowledge.region import NamedBoxes, Region
from kbengine.knowledge.space import FeatureSpace
from kbengine.options import RegionMode
from kbengine.reasoning import sets
from kbengine.reasoning.back_ends import reasoner_for
from kbengine.reasoning.reasoner import Reasoner
from kbengine.runtime.failures import RowError
from kbengine.syntax.terms import Term, Var
from kbengine.translation.decisions import DecisionList
from kbengine.translation.outcomes import Equality, Outcome


class InstanceReader:
    """Explains single instances that have a given set of names, or none in particular."""

    def __init__(
        self, evaluator: Evaluator, names: Sequence[str] | None, domain: Sequence[Axis]
    ) -> None:
        self.evaluator = evaluator
        self.space = FeatureSpace([evaluator], domain, names, INSTANCE)
        self._lock = threading.Lock()
        self._known: tuple[DecisionList, DecisionList, Reasoner] | None = None
        self._regions: dict[tuple[int, RegionMode], Region | None] = {}

    def cells(self, instance: Mapping[str, object]) -> list[Cell]:
        """The instance's checked values, in the theory's order."""
        theory = self.evaluator.theory
        if any(feature.position is not None for feature in theory.features):
            row = as_table([instance])
            row.source = INSTANCE
            require_settled(theory, self.evaluator.decisions.constants, row)
        cells: list[Cell] = [None] * len(theory.features)
        for number, place in self.space.places(self.evaluator).items():
            feature = self.space.features[place]
            value = feature.value(instance[feature.name], INSTANCE)
            cells[number] = None if value is None else plain(value)
        return cells

    def decide(self, cells: Sequence[Cell]) -> tuple[int, Outcome]:
        try:
            return self.evaluator.decide(cells)
        except RowError as error:
            places, names = self.space.places(self.evaluator), self.space.names
            values = assignments({names[place]: cells[n] for n, place in places.items()})
            raise RulesError(f"{error.message} That is where {values}.", error.location) from None

    def other_goal(self, instance: Mapping[str, object]) -> Term | None:
        """The goal that is asked, if the instance gives the outcome's argument another value."""
        theory = self.evaluator.theory
        given = [as_cell(instance[name]) for name in theory.outcome_named(list(instance))]
        if not given or given[0] is None:
            return None
        cells = self.cells(instance)
        if Equality().same(given[0], self.decide(cells)[1]):
            return None
        spelt = self.evaluator.for_prolog(cells)
        inputs = [Var("_", place) if c is None else c for place, c in enumerate(spelt)]
        return theory.reading.goal(inputs, plain(by_value(given[0])))

    def region(self, rule: int, mode: RegionMode) -> Region | None:
        """None if it is not a union of boxes, or has too many to work out."""
        with deadline.holding(self._lock):
            decisions, reasoner = self._reasoning()
            if (rule, mode) not in self._regions:
                reasoner.renew(deadline.current())
                found = reasoner.boxes(sets.region(decisions, rule, mode))
                deadline.current().check()
                named = partial(NamedBoxes.of, found.sure, reasoner.axes, self.space.texts)
                self._regions[rule, mode] = None if found.unsure else Region(named())
            return self._regions[rule, mode]

    def leaf_box(self, forest: Forest, cells: Sequence[Cell]) -> Region:
        """Where all the trees reach the leaves that they do on the instance."""
        row = Rows(tuple(Column.of([cell]) for cell in cells), 1)
        leaves = all_of(tree.arms[leaf][0] for tree, [leaf] in forest.leaves(row))
        boxes = renumbered([leaves], self.space.places(self.evaluator))
        axes = [feature.likely_axis() for feature in self.space.features]
        found = reasoner_for(axes, boxes, missing=True).boxes(sets.where(boxes[0]))
        return Region(NamedBoxes.of(found.sure, axes, self.space.texts))

    def _reasoning(self) -> tuple[DecisionList, Reasoner]:
        """Made anew if Prolog has overruled the regions since."""
        if self._known is None or self._known[0] is not self.evaluator.decisions:
            decisions = self.space.decisions(self.evaluator)
            axes = [feature.likely_axis() for feature in self.space.features]
            reasoner = reasoner_for(axes, decisions.conditions(), missing=True)
            self._known, self._regions = (self.evaluator.decisions, decisions, reasoner), {}
        return self._known[1:]
