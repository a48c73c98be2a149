"""What is studied: a theory, or any other local explainer, together with its answers."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Protocol, runtime_checkable

import numpy as np

from kbengine.data.cells import as_cell
from kbengine.data.table import Table
from kbengine.errors import DataError
from kbengine.geometry.condition import ALWAYS
from kbengine.geometry.values import Cell, Column, Integers, Mask, Rows
from kbengine.knowledge.dataset import Dataset
from kbengine.knowledge.evaluator import Evaluator
from kbengine.knowledge.firings import Firings
from kbengine.knowledge.loaded import LoadedProgram
from kbengine.knowledge.region import NamedBoxes, Region, boxes_of, column_for
from kbengine.metrics.counting import Membership
from kbengine.options import Options, RegionMode
from kbengine.program.names import Feature
from kbengine.study.opaque import OpaqueModel
from kbengine.translation.decisions import DecisionList
from kbengine.translation.outcomes import UNKNOWN, Formula, Outcome


class LocalExplanation(Protocol):
    @property
    def outcome(self) -> Outcome:
        """None for an abstention."""

    @property
    def region(self) -> Region | None:
        """A region that holds the instance. Only an abstention may have none."""


@runtime_checkable
class Explainer(Protocol):
    """Anything that gives a prediction and a region for an instance can be compared."""

    @property
    def name(self) -> str: ...

    def explain(self, instance: Mapping[str, Cell], /) -> LocalExplanation: ...


class Predictor:
    """Unless it is a theory, its regions are taken as stated, and it answers only the dataset."""

    column: str | None = None
    """The column that holds its answers, if one does."""
    explained: Mask | None = None
    """The rows that have a region, if each row's is its own."""

    def __init__(
        self, name: str, dataset: Dataset, decisions: DecisionList, firings: Firings
    ) -> None:
        """``decisions`` are over the dataset's features, and ``firings`` on its rows."""
        self.name, self.decisions, self.firings = name, decisions, firings
        self._dataset, self.apart = dataset, dataset.apart
        self._memberships: dict[RegionMode, Membership] = {}

    @property
    def has_formula(self) -> bool:
        return any(isinstance(o, Formula) and o != UNKNOWN for o in self.decisions.outcomes)

    @cached_property
    def answers(self) -> Column:
        """On the dataset's rows, with a missing value for an abstention."""
        return self.answers_in(self.firings)

    def answers_in(self, firings: Firings) -> Column:
        column = firings.column(self.apart.value)
        return column.rounded() if self.has_formula else column

    def mode(self, asked: RegionMode) -> RegionMode:
        return "stated"

    def firings_on(self, rows: Rows) -> Firings:
        return Firings.of_none(len(rows))

    def _stating(self, rows: Rows) -> Iterable[tuple[int, Integers]]:
        """Rules, each with rows that it holds. None need be given if no two rules overlap."""
        return self.decisions.stating(rows)

    def membership(self, mode: RegionMode) -> Membership:
        """Which regions hold each of the dataset's rows."""
        if mode not in self._memberships:
            self._memberships[mode] = self._membership(self._dataset.rows, self.firings, mode)
        return self._memberships[mode]

    def membership_of(self, rows: Rows, mode: RegionMode) -> Membership:
        return self._membership(rows, self.firings_on(rows), mode)

    def _membership(self, rows: Rows, firings: Firings, mode: RegionMode) -> Membership:
        mode, fired = self.mode(mode), firings.fired
        group = np.array(self.decisions.groups(mode))
        others: dict[int, list[Integers]] = {}
        for rule, held in () if mode == "exclusive" else self._stating(rows):
            there = fired[held]
            if len(held := held[(there != rule) & (group[there] == group[rule])]):
                others.setdefault(rule, []).append(held)
        joined = {rule: np.concatenate(parts) for rule, parts in others.items()}
        return Membership(self.decisions.size, firings.answering(), joined)


class TheoryPredictor(Predictor):
    def __init__(self, loaded: LoadedProgram, evaluator: Evaluator, dataset: Dataset) -> None:
        firings = dataset.firings(evaluator)  # first, since Prolog may overrule the regions
        super().__init__(loaded.name, dataset, dataset.space.decisions(evaluator), firings)
        self.loaded, self.evaluator, self.theory = loaded, evaluator, evaluator.theory

    def mode(self, asked: RegionMode) -> RegionMode:
        return asked

    def own_rows(self, rows: Rows) -> Rows:
        return self._dataset.space.own_rows(self.evaluator, rows)

    def firings_on(self, rows: Rows) -> Firings:
        return self.evaluator.quick_firings(self.own_rows(rows))

    def _stating(self, rows: Rows) -> Iterable[tuple[int, Integers]]:
        return () if self.decisions.is_disjoint else self.evaluator.stating(self.own_rows(rows))


class OpaquePredictor(Predictor):
    """One rule, whose outcome is known only on the rows."""

    def __init__(self, model: OpaqueModel, dataset: Dataset, options: Options) -> None:
        assert dataset.table is not None
        answers = dataset.kept(model.answers(dataset.table, options))
        fired = (~answers.is_missing()).astype(np.intp)
        picks = np.zeros_like(fired) if answers.codes is None else answers.codes + 1
        firings = Firings(fired, [None, *answers.texts], picks, answers.numbers)
        super().__init__(model.name, dataset, DecisionList.of([(ALWAYS, UNKNOWN)]), firings)
        self.column = model.column(dataset.table)


class LocalRules:
    """What an explainer says of every row. Each distinct explanation counts as a rule."""

    def __init__(self, explainer: Explainer, table: Table, hidden: str | None) -> None:
        self.name = explainer.name
        shown = [name for name in table.columns if name != hidden]
        self.rules: dict[tuple[Outcome, NamedBoxes], int] = {}
        fired = []
        for row, cells in enumerate(Rows(tuple(map(table.column, shown)), len(table)).cells()):
            said = explainer.explain(dict(zip(shown, cells, strict=True)))
            if (outcome := as_cell(said.outcome)) is None:
                fired.append(0)
            elif isinstance(region := said.region, Region):
                fired.append(
                    self.rules.setdefault((outcome, boxes_of(region)), len(self.rules) + 1)
                )
            else:
                raise DataError(f"{self.name} answers row {row + 1} without a Region.")
        self.fired = np.array(fired, dtype=np.intp)
        usage = {name: use for _, boxes in self.rules for name, use in boxes.usage.items()}
        self.column_of = {name: column_for(name, shown) for name in usage}
        self.usage = {Feature.called(self.column_of[name]): use for name, use in usage.items()}


class ExplainerPredictor(Predictor):
    def __init__(self, local: LocalRules, dataset: Dataset) -> None:
        place_of = {name: dataset.space.names.index(c) for name, c in local.column_of.items()}
        decisions = DecisionList.of([(b.condition(place_of), o) for o, b in local.rules])
        fired = local.fired[dataset.row_numbers - 1]
        firings = Firings(fired, [None, *(outcome for outcome, _ in local.rules)], fired)
        super().__init__(local.name, dataset, decisions, firings)
        outside = fired > 0
        for rule, held in self._stating(dataset.rows):
            outside[held[fired[held] == rule]] = False
        if outside.any():
            row = dataset.row_numbers[outside.argmax()]
            raise DataError(f"{self.name} explains row {row} by a region that does not contain it.")
