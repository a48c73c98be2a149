"""Everything that a report states, gathered from the other functions."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from typing import NamedTuple

import numpy as np

from kbengine.analysis.check import Check
from kbengine.analysis.diff import Diff
from kbengine.analysis.verify import Verification
from kbengine.api.check import check
from kbengine.api.compare import compare_all
from kbengine.api.diff import diff
from kbengine.api.verify import verify
from kbengine.data.declarations import domain_file
from kbengine.data.table import Table
from kbengine.files import PathLike
from kbengine.geometry.values import Column
from kbengine.knowledge.knowledge_base import KnowledgeBase, Rule
from kbengine.knowledge.results import Result
from kbengine.options import (
    CompareOptions,
    DiffOptions,
    FindingOptions,
    Options,
    StudyOptions,
    checked,
    only,
)
from kbengine.report.page.inputs import Provenance, inputs
from kbengine.study.comparison import Comparison
from kbengine.study.models import Model
from kbengine.study.predictors import Predictor
from kbengine.study.scores import Ranking
from kbengine.study.scoring import Scorer
from kbengine.study.study import Study

_ABOUT_LABELS = ("target", "predictions", "cost", "subset", "task")


@dataclass(frozen=True)
class Profile(Result):
    """One theory, taken alone."""

    name: str
    rules: tuple[Rule, ...]
    coverage: float
    check: Check


@dataclass(frozen=True)
class Report(Result):
    """What the page shows."""

    rows: int
    missing_rows: int
    target: str | None
    knowledge_bases: tuple[Profile, ...]
    ranking: Ranking | None
    """None without labels."""
    comparisons: tuple[Comparison, ...]
    diffs: tuple[Diff, ...]
    """Each other theory against the last, if their answers are on one scale."""
    inputs: tuple[Provenance, ...]
    options: Mapping[str, str]
    version: str
    warnings: tuple[str, ...] = ()
    verifications: tuple[Verification, ...] = ()
    """For each theory, if there are properties."""
    _summary: tuple[str, ...] = ()

    def summary(self) -> tuple[str, ...]:
        return self._summary


class Pair(NamedTuple):
    """A model and the reference, with the rows and the options that they are compared under."""

    first: Model
    second: Model
    table: Table
    options: Options


def comparable(study: Study, ranking: Ranking | None, *some: Predictor) -> bool:
    """Whether all give classes, or all named bands, or all points, or all probabilities."""

    def scale(predictor: Predictor) -> object:
        if ranking is None or predictor not in study.labelling.scores:
            return None
        score = ranking.knowledge_bases[study.predictors.index(predictor)]
        return predictor.answers.codes is None, score.calibration is None

    return len({*map(scale, some)}) == 1


def by_distance(report: Report, study: Study) -> bool:
    """Whether answers are quantities with no tolerance, which are hardly ever equal."""
    are_numbers = study.is_regression or any(d.mean_difference is not None for d in report.diffs)
    return are_numbers and study.options["tolerance"] is None


class Findings:
    """An opaque model is scored and held against the others, but has no rules to show."""

    def __init__(
        self, study: Study, models: Sequence[Model], table: Table, chances: Mapping[int, Column]
    ) -> None:
        self._study, self._table = study, table
        self._models = dict(zip(study.predictors, models, strict=True))
        self._ranking = None
        is_asked = study.options["positive"] is not None or (study.options["by"] and not models[1:])
        if study.labelling.columns or is_asked:
            self._ranking = Scorer(study, study.options, chances=chances).ranking()
        *others, reference = study.predictors
        self.pairs = [
            Pair(self._models[each], self._models[reference], *self._given(each))
            for each in others
            if comparable(study, self._ranking, each, reference)
        ]

    def _given(self, predictor: Predictor) -> tuple[Table, Options]:
        """The target and task that the study settled. A grade of risk is never right or wrong."""
        study = self._study
        if predictor in study.labelling.scores:
            kept = {n: v for n, v in study.options.items() if n not in _ABOUT_LABELS}
            return self._table.without(*study.labelling.columns), checked(kept)
        task = "regression" if study.is_regression else "classification"
        return self._table, checked({"target": study.target, "task": task}, over=study.options)

    def report(self, properties: Sequence[PathLike], options: Mapping[str, str]) -> Report:
        """The options are those that the user gave, some of which the study has used up."""
        study, theories = self._study, self._study.theories
        return Report(
            rows=study.summary.rows,
            missing_rows=study.summary.missing_rows,
            target=study.target,
            ranking=self._ranking,
            comparisons=self._comparisons(),
            knowledge_bases=tuple(map(self._profile, theories)),
            diffs=tuple(diff(*pair[:3], **only(pair.options, DiffOptions)) for pair in self.pairs),
            inputs=inputs(theories, self._table, domain_file(study.options["domain"]), properties),
            options=options,
            version=version("kbengine"),
            verifications=tuple(
                self._verified(each, properties) for each in theories if properties
            ),
        )

    def _comparisons(self) -> tuple[Comparison, ...]:
        theories = self._study.theories
        if len(theories) < 2 or not comparable(self._study, self._ranking, *theories):
            return ()
        (table, options), models = self._given(theories[0]), [self._models[t] for t in theories]
        return compare_all(models, table, **only(options, CompareOptions))

    def _profile(self, predictor: Predictor) -> Profile:
        theory, (table, options) = self._models[predictor], self._given(predictor)
        assert isinstance(theory, KnowledgeBase)
        return Profile(
            name=theory.name,
            rules=theory.rules,
            coverage=float(np.mean(~predictor.answers.is_missing())),
            check=check(theory, table, **only(options, FindingOptions)),
        )

    def _verified(self, predictor: Predictor, properties: Sequence[PathLike]) -> Verification:
        table, options = self._given(predictor)
        return verify(self._models[predictor], properties, table, **only(options, StudyOptions))
