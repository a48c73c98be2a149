"""Theories, rows and labels, brought together in one pass and then frozen."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import zip_longest
from typing import TypeAlias

import numpy as np

from kbengine.data.declarations import read_domain
from kbengine.data.frames import Data
from kbengine.data.table import Table
from kbengine.errors import DataError, Location, OptionError
from kbengine.faces import advice, option
from kbengine.geometry.axis import Axis
from kbengine.geometry.values import Cell, Column, Floats, Mask, Point, Rows
from kbengine.knowledge.dataset import Dataset, RowSummary, whole_table
from kbengine.knowledge.evaluator import Evaluator
from kbengine.knowledge.firings import Firings
from kbengine.knowledge.knowledge_base import SOURCES, Source, all_loaded
from kbengine.knowledge.loaded import LoadedProgram
from kbengine.knowledge.space import FeatureSpace
from kbengine.metrics.folds import folds_of
from kbengine.options import FROM_DATA, Options, RegionMode
from kbengine.program.names import Feature
from kbengine.recognition.assumptions import Doubt, Findings
from kbengine.recognition.reading import Reading
from kbengine.recognition.shape import Named
from kbengine.study import labelling
from kbengine.study.labelling import Labelling, LabelSummary, TargetEvidence
from kbengine.study.local_boxes import LocalBoxes
from kbengine.study.opaque import OpaqueModel
from kbengine.study.predictors import (
    Explainer,
    ExplainerPredictor,
    LocalRules,
    OpaquePredictor,
    Predictor,
    TheoryPredictor,
)
from kbengine.study.volumes import Volumes
from kbengine.translation.built_ins import Usage
from kbengine.translation.outcomes import Equality

Subject: TypeAlias = LoadedProgram | Explainer | OpaqueModel


def exact_quantities() -> str:
    fix = advice(" To allow a difference, use {}.", "tolerance")
    return f"Numeric outcomes agree only if they are exactly equal.{fix}"


def subjects_of(
    given: Sequence[Source | Explainer | OpaqueModel], table: Table | None, options: Options
) -> list[Subject]:
    loaded = iter(all_loaded([each for each in given if isinstance(each, SOURCES)], table, options))
    return [next(loaded) if isinstance(each, SOURCES) else each for each in given]


def fire(
    subjects: Sequence[Subject],
    table: Table | None,
    options: Options,
    hint: Named | None = None,
    more: Mapping[Feature, Usage] | None = None,
) -> tuple[Dataset, tuple[Predictor, ...]]:
    """Binds the subjects' features to the columns, and has each answer the rows once.

    With no table, the names in ``hint`` settle how the rules are meant. ``more`` are features
    that the question tests.
    """
    theories = {
        place: each for place, each in enumerate(subjects) if isinstance(each, LoadedProgram)
    }
    named = (hint or Named()) if table is None else Named(table.columns)
    read = read_together(list(theories.values()), named, options)
    evaluators = dict(zip(theories, read, strict=True))
    local = {}
    for place, subject in enumerate(subjects):
        if table is not None and not isinstance(subject, LoadedProgram | OpaqueModel):
            local[place] = LocalRules(subject, table, column_named(table, options["target"]))
    more = {**(more or {}), **{f: use for each in local.values() for f, use in each.usage.items()}}
    dataset = Dataset(table, list(evaluators.values()), options, more)
    return dataset, tuple(
        TheoryPredictor(subject, evaluators[place], dataset)
        if isinstance(subject, LoadedProgram)
        else OpaquePredictor(subject, dataset, options)
        if isinstance(subject, OpaqueModel)
        else ExplainerPredictor(local[place], dataset)
        for place, subject in enumerate(subjects)
    )


def read_together(
    theories: Sequence[LoadedProgram], named: Named, options: Options
) -> list[Evaluator]:
    """With no columns to go by, each is read so that its features can meet those of the others."""
    if named.columns is not None:
        return [each.evaluator(named.columns) for each in theories]
    domain = [*named.declared, *(axis.name for axis in read_domain(options["domain"]))]
    alone = [each.evaluator(None, domain).theory.reading for each in theories]
    valued = [(r, f) for r in alone for f in r.features if not f.is_flag]

    def declared(own: Reading) -> Iterator[str]:
        apart = {findings.lookup.name for findings in own.assumed(Findings)}
        for other, feature in valued if own.shape.depends_on_columns else ():
            is_argument = not (feature.facts or other.assumed(Doubt))
            if other is not own and (is_argument or feature.name in apart):
                yield feature.name

    pairs = zip(theories, alone, strict=True)
    return [each.evaluator(None, [*domain, *declared(own)]) for each, own in pairs]


def column_named(table: Table | None, name: str | None) -> str | None:
    if name is not None and table is None:
        raise OptionError(f"{option('target')} needs {option('data')}.")
    return None if name is None or table is None else table.find(str(name))


def find_target(dataset: Dataset, predictors: Sequence[Predictor], options: Options) -> str | None:
    """The column of labels: the one given, or else one that is plainly meant."""
    if (table := dataset.table) is None or options["target"] is not None:
        return column_named(table, options["target"])
    taken = column_named(table, options["predictions"])
    names, words = labelling.candidates(table, dataset, predictors, taken)
    return labelling.guessed_target(TargetEvidence.of(names, words, table), words, predictors)


def require_rows(summary: RowSummary, table: Table | None) -> None:
    if table is not None and not summary.rows:
        problem = f"there are no rows{' without a missing value' if summary.missing_rows else ''}."
        raise DataError(problem, Location(table.source))


@dataclass(frozen=True, eq=False)
class Study:
    """With no data it has no rows, and still settles the domain and what counts as equal."""

    options: Options
    dataset: Dataset
    predictors: tuple[Predictor, ...]
    labelling: Labelling
    summary: RowSummary
    """Of all the rows, where the dataset is only one chunk of them."""
    is_chunk: bool = False

    @staticmethod
    def of(
        given: Sequence[Source | Explainer | OpaqueModel],
        data: Data,
        options: Options,
        *,
        labels: bool = True,
        hint: Named | None = None,
    ) -> Study:
        table = whole_table(data, options)
        subjects = subjects_of(given, table, options)
        return Study.build(subjects, table, options, labels=labels, hint=hint)

    @staticmethod
    def build(
        subjects: Sequence[Subject],
        table: Table | None,
        options: Options,
        *,
        labels: bool = True,
        label_summary: LabelSummary | None = None,
        hint: Named | None = None,
        more: Mapping[Feature, Usage] | None = None,
    ) -> Study:
        """A study of one chunk is told the ``label_summary`` of them all, and the target."""
        target, predictions = (column_named(table, options[n]) for n in ("target", "predictions"))
        dataset, predictors = fire(subjects, table, options, hint, more)
        summary, is_chunk = dataset.summary(), label_summary is not None
        if label_summary is None:
            require_rows(summary, table)
            target = find_target(dataset, predictors, options) if labels else None
            names = [name for name in (predictions, target) if name]
            label_summary = LabelSummary.of(dataset, predictors, names)
        settled = Labelling.settled(
            dataset, predictors, target, predictions, label_summary, options, is_chunk=is_chunk
        )
        return Study(options, dataset, predictors, settled, summary, is_chunk)

    @property
    def space(self) -> FeatureSpace:
        return self.dataset.space

    @property
    def has_rows(self) -> bool:
        return self.dataset.table is not None

    @property
    def theories(self) -> list[TheoryPredictor]:
        return [each for each in self.predictors if isinstance(each, TheoryPredictor)]

    @property
    def target(self) -> str | None:
        return self.labelling.target

    @property
    def labels(self) -> Column | None:
        return None if self.target is None else self.labelling.columns[self.target]

    @property
    def equality(self) -> Equality:
        return self.labelling.equality

    @property
    def is_regression(self) -> bool:
        return self.labelling.is_regression

    @property
    def has_accuracy(self) -> bool:
        """Whether answers are fairly called right or wrong. Quantities need a tolerance."""
        return not self.is_regression or self.options["tolerance"] is not None

    @property
    def declares_rows(self) -> bool:
        return self.options["domain"] == FROM_DATA

    @cached_property
    def axes(self) -> list[Axis]:
        """Over which volumes are shares."""
        return self.space.axes(self.summary.observed, is_typical=self.declares_rows)

    @cached_property
    def known_axes(self) -> list[Axis]:
        return self._known(self.axes)

    @cached_property
    def typical_axes(self) -> list[Axis]:
        """Like the rows: within their range and categories, and whole where they are."""
        return self._known(self.space.axes(self.summary.observed, is_typical=True))

    def _known(self, axes: Sequence[Axis]) -> list[Axis]:
        """A column with no value at all says nothing of its feature's domain."""
        pairs = zip(axes, self.space.features, strict=True)
        return [axis if axis.values else feature.axis() for axis, feature in pairs]

    @cached_property
    def declared(self) -> list[Axis | None]:
        """The domains that the user vouches for."""
        return [
            axis if feature.declared or (self.declares_rows and axis.bounded) else None
            for feature, axis in zip(self.space.features, self.typical_axes, strict=True)
        ]

    @cached_property
    def proof_axes(self) -> list[Axis]:
        """Those that a proof covers."""
        each = zip_longest(self.space.features, self.declared, self.summary.observed)
        return [declared or feature.proof_axis(seen) for feature, declared, seen in each]

    def untypical(self, point: Point) -> dict[str, Cell]:
        """The values of an instance that no row is like."""
        cells = zip(self.space.instance(point).items(), point, self.typical_axes, strict=True)
        strangers = (cell for cell, v, axis in cells if v is not None and not axis.admits(v))
        return dict(strangers) if self.has_rows else {}

    @cached_property
    def volumes(self) -> Volumes:
        return Volumes(self.axes, self.predictors, self.options["seed"])

    @cached_property
    def right(self) -> dict[Predictor, Mask]:
        """The rows on which each answer is the label."""
        labels = self.labels or Column.absent(len(self.dataset.rows))
        return {each: self.equality.alike(each.answers, labels) for each in self.predictors}

    def explaining(self, mode: RegionMode) -> Study:
        """With each score and ensemble as the regions by which it explains the rows."""
        local = tuple(t for t in self.theories if t.evaluator.explains_locally(mode))
        if local and local not in self._explaining:
            given = self.dataset, self.known_axes, self.options["seed"], self.equality.tolerance
            boxes: dict[Predictor, Predictor] = {each: LocalBoxes(each, *given) for each in local}
            predictors = tuple(boxes.get(each, each) for each in self.predictors)
            self._explaining[local] = replace(self, predictors=predictors)
        return self._explaining.get(local, self)

    @cached_property
    def _explaining(self) -> dict[object, Study]:
        return {}

    def merit(self, answers: Column, standard: Column) -> Floats:
        """By row: 1 if right and 0 if not or, for quantities with no tolerance, minus the error.

        A row that the standard says nothing of has 0, whatever the answer.
        """
        if self.has_accuracy:
            return self.equality.alike(answers, standard).astype(float)
        errors = np.abs(answers.numbers - standard.numbers)
        return np.where(standard.is_missing(), 0.0, np.where(np.isnan(errors), -np.inf, -errors))

    def firings_on(self, rows: Rows) -> list[Firings]:
        return [predictor.firings_on(rows) for predictor in self.predictors]

    def folds(self) -> Iterator[Mask]:
        """No folds unless they were asked for. They keep the classes in proportion."""
        if (folds := self.options["folds"]) is None:
            return iter(())
        strata = None
        if self.labels is not None and not self.is_regression:
            strata = self.equality.classes(self.labels)[0]
        rows, repeats, seed = len(self.dataset.rows), self.options["repeats"], self.options["seed"]
        return folds_of(rows, strata, folds, repeats, seed)
