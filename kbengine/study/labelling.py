"""Settles, once for a study, where its labels are, what its task is, and what counts as equal."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

import numpy as np

from kbengine.data import labels
from kbengine.data.cells import as_label
from kbengine.data.labels import Seen
from kbengine.data.table import Table
from kbengine.errors import DataError, Location, OptionError, listing, warn
from kbengine.faces import advice, option, verb
from kbengine.geometry.values import Cell, Column, Value, plain
from kbengine.knowledge.dataset import Dataset
from kbengine.metrics import stakes
from kbengine.options import Options
from kbengine.study.predictors import Predictor, TheoryPredictor
from kbengine.study.spellings import stated_words, warn_of_joined
from kbengine.translation.outcomes import UNKNOWN, Equality

K = TypeVar("K", bound=Hashable)


@dataclass(frozen=True)
class TargetEvidence:
    """Which of the telling words each column that might hold the labels has. Chunks add up."""

    held: Mapping[str, set[str | None]]

    @staticmethod
    def of(names: Sequence[str], words: set[str], table: Table) -> TargetEvidence:
        return TargetEvidence(
            {n: labels.evidence(table.column(n), words) if words else set() for n in names}
        )

    def __add__(self, other: TargetEvidence) -> TargetEvidence:
        return TargetEvidence({name: held | other.held[name] for name, held in self.held.items()})


@dataclass(frozen=True)
class LabelSummary:
    """What must be known of all the rows before any is judged. Chunks add up."""

    labels: Mapping[str, Seen]
    """By column, before they are renamed."""
    computed: Sequence[Seen]
    """For each predictor, the outcomes that only Prolog could work out."""

    @staticmethod
    def of(dataset: Dataset, predictors: Sequence[Predictor], names: Sequence[str]) -> LabelSummary:
        return LabelSummary(
            {name: Seen.of(dataset.column(name)) for name in names}, [*map(_computed, predictors)]
        )

    def __add__(self, other: LabelSummary) -> LabelSummary:
        return LabelSummary(
            {name: seen + other.labels[name] for name, seen in self.labels.items()},
            [own + more for own, more in zip(self.computed, other.computed, strict=True)],
        )


def _computed(predictor: Predictor) -> Seen:
    return Seen.of(predictor.answers) if UNKNOWN in predictor.decisions.outcomes else Seen([])


def candidates(
    table: Table, dataset: Dataset, predictors: Sequence[Predictor], taken: str | None
) -> tuple[list[str], set[str]]:
    """The columns that might hold the labels, and the words to know them by."""
    used = {*dataset.space.names, taken, *(each.column for each in predictors)}
    names = [n for n in table.columns if n not in used and table.columns.count(n) == 1]
    outcomes = (o for p in predictors for o in (*p.decisions.constants, *_computed(p).values))
    return names, labels.telling_words(outcomes)


def guessed_target(
    evidence: TargetEvidence, words: set[str], predictors: Sequence[Predictor]
) -> str | None:
    theories = (each.theory for each in predictors if isinstance(each, TheoryPredictor))
    predicates = (root.name for theory in theories for root in theory.shape.predicates)
    if target := labels.guess_target(evidence.held, words, predicates):
        warn(f"took the column {target} as the labels. To choose, use {option('target')}.")
    return target


def costs_of(
    given: Mapping[Any, float] | None,
    classes: Collection[K],
    equality: Equality,
    *,
    is_regression: bool,
) -> dict[K, float]:
    """What missing a row of each class costs: 1, unless it is ``given``. Empty if none is."""
    if not given:
        return {}
    if is_regression:
        raise OptionError(f"{option('cost')} is for classification, but this task is regression.")
    named = partial(stakes.label_named, "cost", labels=classes, key=partial(_key, equality))
    return dict.fromkeys(classes, 1.0) | {named(label): cost for label, cost in given.items()}


def _key(equality: Equality, label: object) -> Hashable:
    return equality.key(as_label(label))


@dataclass(frozen=True, eq=False)
class Labelling:
    target: str | None
    predictions: str | None
    """A black box's answers, which then stand in for the labels."""
    columns: Mapping[str, Column]
    """Those two, renamed, for the dataset's rows."""
    unlabelled: Mapping[str, int]
    """By column, among all the rows."""
    is_regression: bool
    equality: Equality
    spellings: Mapping[Hashable, Value]
    """By its key, each class as the labels spell it, or else the first outcome."""
    held: Mapping[str, Sequence[Hashable]]
    """By column, the keys of its labels among all the rows."""
    outcomes: Mapping[Predictor, Sequence[Value]]
    positive: Hashable
    """The key of an event's label, if one was named."""
    scores: Collection[Predictor]
    """Those whose outcomes are then grades of risk, and not the labels' classes."""

    @property
    def standard(self) -> str | None:
        """The column against which a loss is taken."""
        return self.predictions or self.target

    @property
    def classes(self) -> Sequence[Hashable]:
        return self.held.get(self.standard or "", ())

    def key(self, label: object) -> Hashable:
        """Of a label as a user gives it."""
        return _key(self.equality, label)

    def costs(self, given: Mapping[Any, float] | None, column: str) -> dict[Hashable, float]:
        """By the key of each of its labels."""
        labels = [*map(self.spelt, self.held[column])]
        found = costs_of(given, labels, self.equality, is_regression=self.is_regression)
        return {self.key(label): cost for label, cost in found.items()}

    def without_predictors(self) -> Labelling:
        """For a result to keep, without keeping all the features."""
        return replace(self, outcomes={}, scores=())

    def spelt(self, key: Any) -> Cell:
        return None if key is None else plain(self.spellings.get(key, key))

    @staticmethod
    def settled(
        dataset: Dataset,
        predictors: Sequence[Predictor],
        target: str | None,
        predictions: str | None,
        label_summary: LabelSummary,
        options: Options,
        *,
        is_chunk: bool,
    ) -> Labelling:
        new_names = options["labels"]
        if target is not None and target in label_summary.labels:
            labels.check_renaming(label_summary.labels[target].values, new_names)
        values = {
            name: labels.renamed(Column.of(seen.values), new_names).distinct()
            for name, seen in label_summary.labels.items()
        }
        outcomes = [
            list(dict.fromkeys([*each.decisions.constants, *seen.values]))
            for each, seen in zip(predictors, label_summary.computed, strict=True)
        ]
        has_events = options["positive"] is not None and bool(values)
        is_regression = not has_events and labels.is_regression(
            options,
            {outcome for own in outcomes for outcome in own},
            next(iter(values.values()), ()),
            has_formula=any(each.has_formula for each in predictors),
        )
        stated = (
            own if name == predictions else stated_words(dataset.space, name)
            for name, own in values.items()
        )
        equality = Equality.among([*outcomes, *values.values()], options["tolerance"])
        equality = replace(equality, cased=Equality.among([*outcomes, *stated]).cased)
        columns, scores = {}, set()
        for name in values:
            warn_of_joined(name, values[name], equality)
            column = labels.renamed(dataset.column(name), new_names)
            columns[name] = _quantities(column, name, dataset) if is_regression else column
            if not values[name]:
                raise DataError(f"the column {name} holds no labels.", _place(dataset))
            known = set(map(equality.key, values[name]))
            for predictor, own in zip(predictors, outcomes, strict=True):
                is_apart = own and known.isdisjoint(map(equality.key, own))
                numbers = {equality.key(each) for each in own if not isinstance(each, str)}
                if has_events and (is_apart or predictor.has_formula or not numbers <= known):
                    scores.add(predictor)
                elif is_apart and not (is_regression or predictor.has_formula):
                    raise _mismatch(predictor, own, name, values[name], dataset, is_chunk)
        unlabelled = {name: seen.missing for name, seen in label_summary.labels.items()}
        spellings = {equality.key(v): v for own in [*outcomes[::-1], *values.values()] for v in own}
        settled = Labelling(
            target,
            predictions,
            columns,
            unlabelled,
            is_regression,
            equality,
            spellings,
            held={name: [*dict.fromkeys(map(equality.key, own))] for name, own in values.items()},
            outcomes=dict(zip(predictors, outcomes, strict=True)),
            positive=None,
            scores=scores,
        )
        return _with_events(settled, options) if has_events else settled


def _with_events(settled: Labelling, options: Options) -> Labelling:
    known = [*map(settled.spelt, settled.classes)]
    is_asked = options["task"] == "regression" or options["loss"] in labels.REGRESSION_LOSSES
    if is_asked or options["tolerance"] is not None or len(known) > labels.MOST_NUMERIC_CLASSES:
        raise OptionError(f"{option('positive')} needs class labels, not numeric quantities.")
    positive = stakes.label_named("positive", options["positive"], known, settled.key)
    return replace(settled, positive=settled.key(positive))


def _place(dataset: Dataset) -> Location | None:
    return None if dataset.table is None else Location(dataset.table.source)


def _quantities(column: Column, name: str, dataset: Dataset) -> Column:
    column, table = column.rounded(), dataset.table
    if table is not None and (refused := column.is_text() | np.isinf(column.numbers)).any():
        row = int(refused.argmax())
        problem = f"{column.cell(row)!r} is not a number, but the outcomes are.{_risk_hint()}"
        raise table.error(int(dataset.row_numbers[row]) - table.rows_before - 1, name, problem)
    return column


def _mismatch(
    predictor: Predictor,
    outcomes: Sequence[Value],
    name: str,
    known: Sequence[Value],
    dataset: Dataset,
    is_chunk: bool,
) -> DataError:
    """One chunk gives no hint, since the other rows may contradict it."""
    shown = None if is_chunk else labels.renaming_shown(dataset.column(name), predictor.answers)
    fix = (
        f"The rows suggest {option('labels', shown)}"
        if shown
        else f"Say which is which with {option('labels')}"
    )
    if isinstance(predictor, TheoryPredictor) and predictor.evaluator.forest:
        fix += f", or name a booster's classes with {option('classes', ['0=NAME', '1=NAME'])}"
    numeric = not any(isinstance(value, str) for value in (*known, *outcomes))
    fix += f", or use {option('task', 'regression')}" if numeric else ""
    return DataError(
        f"no outcome of {predictor.name} ({listing(map(plain, outcomes))}) matches any label in "
        f"{name} ({listing(map(plain, known))}). {fix}.{_risk_hint()}",
        _place(dataset),
    )


def _risk_hint() -> str:
    return advice(f" If the outcomes are risk levels, use {verb('score')} with {{}}.", "positive")
