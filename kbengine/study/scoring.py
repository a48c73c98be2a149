"""Works out the score of each predictor in a study."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from kbengine.data.labels import REGRESSION_LOSSES
from kbengine.errors import OptionError, listing, warn
from kbengine.faces import advice, option
from kbengine.geometry.values import Cell, Column
from kbengine.knowledge.evaluator import Evaluator
from kbengine.metrics import noise, quality
from kbengine.metrics.folds import spreads
from kbengine.metrics.losses import ErrorTally, Performance
from kbengine.metrics.minimums import missed, of_class
from kbengine.metrics.noise import Interval
from kbengine.metrics.quality import SCORES, Wind
from kbengine.metrics.significance import as_log_odds
from kbengine.options import Options
from kbengine.program.annotations import TreeHelpers
from kbengine.study import groups
from kbengine.study.groups import Grouped, GroupTest
from kbengine.study.performance import Batches, class_figure, class_scores, confusion, performance
from kbengine.study.predictors import Predictor, TheoryPredictor
from kbengine.study.risks import Risks, RiskTally
from kbengine.study.scores import GroupScore, Ranking, Score, ScoreLoss, penalty, ranking
from kbengine.study.study import Study
from kbengine.study.volumes import Share

GATED = ("accuracy", "coverage", "fidelity", "auc")
"""The figures that a minimum may name, beside a class's."""


def measured(chances: Mapping[int, Column], study: Study) -> list[Grouped[Any]]:
    """Each predictor's batches and then, if there are events, the tally of risk."""
    tallies = [Grouped.of(study, partial(Batches.of, study, each)) for each in study.predictors]
    if study.labelling.positive is None:
        return tallies
    return [*tallies, Grouped.of(study, Risks(study, chances).tally)]


class Scorer:
    def __init__(
        self,
        study: Study,
        options: Options,
        tallies: Sequence[Grouped[Any]] | None = None,
        chances: Mapping[int, Column] = {},
    ) -> None:
        """The ``tallies`` are what was ``measured``, if the study holds only some of the rows."""
        self._study, self._wind = study, Wind.of(options["wind"], options["factors"])
        self._psi, self._coverage = options["psi"], options["coverage"]
        self._readability = options["readability"]
        if not (standard := study.labelling.standard):
            columns = listing(() if study.dataset.table is None else study.dataset.table.columns)
            raise OptionError(
                f"scoring needs labels. Name their column with {option('target')}: {columns}."
            )
        self._standard, self._costs = standard, study.labelling.costs(options["cost"], standard)
        self._loss = self._chosen_loss(options)
        self._tallies = tallies or measured(chances, study)
        self._tallies[0].warn_of_spellings(study)
        self._risks = None if study.labelling.positive is None else Risks(study, chances)
        if self._risks:
            self._risks.check(self._tallies[-1].whole)

    def _chosen_loss(self, options: Options) -> ScoreLoss:
        study = self._study
        loss = options["loss"] or ("r2" if study.is_regression else "accuracy")
        needs_quantities = loss in REGRESSION_LOSSES
        if needs_quantities != study.is_regression and loss != "accuracy":
            kind = "quantities" if needs_quantities else "classes"
            raise OptionError(f"the loss {loss} needs outcomes that are {kind}.")
        if loss == "accuracy" and not study.has_accuracy:
            raise OptionError(
                f"accuracy in regression needs {option('tolerance')}, or "
                f"{option('task', 'classification')}."
            )
        if self._costs and loss != "accuracy":
            raise OptionError(f"give {option('cost')} or {option('loss')}, not both.")
        return "cost" if self._costs else loss

    def ranking(self, minimums: Mapping[str, float] = {}) -> Ranking:
        scores = [self._gated(self.score(each), minimums) for each in self._study.predictors]
        return ranking(scores, self._risks.tests(self._tallies[-1].whole) if self._risks else {})

    def _gated(self, scored: Score, minimums: Mapping[str, float]) -> Score:
        """A minimum on a class's recall takes the place of the demand that it be found."""
        figures, stated = {}, set()
        for name in minimums:
            if not scored.has_scores and of_class(name):
                raise OptionError(
                    f"{scored.name} gives no classes, so it has no {name}. See its cut-offs."
                )
            if parts := of_class(name):
                of, figures[name] = class_figure(name, scored.classes, self._study.labelling.key)
                stated |= {of.label} if parts[0] == "recall" else set()
            else:
                figures[name] = getattr(scored, name)
        lapses = scored._lapses - stated  # noqa: SLF001
        shortfalls = missed(minimums, figures.get)
        return replace(scored, shortfalls=shortfalls, _gated=figures, _lapses=lapses)

    def score(self, predictor: Predictor) -> Score:
        study, theory = self._study, predictor if isinstance(predictor, TheoryPredictor) else None
        place = study.predictors.index(predictor)
        batches: Batches = self._tallies[place].whole
        tally, size = batches.whole, self._size(theory.evaluator) if theory else None
        volume, error, is_exact = study.volumes.coverage(theory) if theory else Share(None)
        if theory and volume is None and self._coverage == "volume":
            raise OptionError("coverage by volume needs a bounded domain for every feature.")
        figures = self._stated(predictor, tally, size, volume)
        by_fold = []
        for rows in (fold.nonzero()[0] for fold in study.folds()):
            by_fold.append(self._figures(performance(study, predictor, rows), size, volume))
            if self._risks:
                auc, _ = self._risks.auc(self._risks.tally(rows), place)
                by_fold[-1]["auc"] = auc.value if auc else None
        others = [self._figures(rest, size, volume) for rest in batches.without_each()]
        if (loss := figures["predictive_loss"]) is None and predictor not in study.labelling.scores:
            warn(f"{predictor.name} has no scores: {self._why_no_loss(figures['coverage'])}.")
        logs = None
        if loss is not None and size is not None:
            logs = self._wind.log_factors(loss, size, self._covered(figures["coverage"], volume))
        never_found = tuple(each.label for each in figures["classes"] if each.recall == 0)
        risks = self._risks_of(place)
        return Score(
            name=predictor.name,
            size=theory.evaluator.size if theory else None,
            readability=self._readability,
            readability_loss=size,
            volume_coverage=volume,
            wind_factors=None if logs is None else {n: math.exp(log) for n, log in logs.items()},
            loss=self._loss,
            exact=is_exact,
            standard_error=error,
            target=study.target,
            missing_rows=study.summary.missing_rows,
            unlabelled_rows=study.labelling.unlabelled[self._standard],
            folds=spreads(by_fold) if by_fold else None,
            loss_interval=self._interval(tally, [each["predictive_loss"] for each in others]),
            never_found=never_found,
            positive=study.labelling.spelt(study.labelling.positive),
            by=groups.grouping_column(study),
            groups=tuple(
                GroupScore(
                    group=group,
                    **self._stated(predictor, own.whole, size, volume),
                    **risks.groups.get(group, {}),
                )
                for group, own in self._tallies[place].groups.items()
            ),
            group_tests=self._group_tests(predictor, place),
            _lapses=frozenset(() if self._costs else never_found),
            _dropped=study.options["missing"] == "drop",
            _is_ensemble=bool(theory and theory.theory.written.annotated(TreeHelpers)),
            _penalties=[{by: penalty(each, by) for by in SCORES} for each in others],
            **figures,
            **risks.whole,
        )

    def _stated(
        self, predictor: Predictor, tally: Performance, size: int | None, volume: float | None
    ) -> dict[str, Any]:
        """The figures that a group has too."""
        study, errors = self._study, tally.errors[self._standard]
        has_classes = predictor not in study.labelling.scores
        classes = class_scores(errors, study.labelling) if has_classes else ()
        majority = max(classes, key=lambda each: each.rows, default=None)
        labelled = tally.errors[study.target] if study.target and study.has_accuracy else None
        return {
            **self._figures(tally, size, volume),
            "rows": tally.rows,
            "accuracy_interval": noise.wilson(labelled.right, labelled.rows) if labelled else None,
            "classes": classes,
            "confusion": confusion(errors, study.labelling) if has_classes else (),
            "majority_class": majority.label if majority else None,
            "baseline": majority.rows / errors.confusion.total() if majority else None,
            "cost": errors.cost(self._costs)[0] if self._costs and has_classes else None,
        }

    def _risks_of(self, place: int) -> Grouped[dict[str, Any]]:
        if not self._risks:
            return Grouped({})
        tallies: Grouped[RiskTally] = self._tallies[-1]
        figures = partial(
            self._risks.figures,
            place=place,
            costs=self._costs,
            is_probability=self._risks.is_probability(tallies.whole, place),
        )
        parts = {key: figures(tally) for key, tally in tallies.parts.items()}
        return Grouped(figures(tallies.whole), parts, tallies.spellings)

    def _group_tests(self, predictor: Predictor, place: int) -> tuple[GroupTest, ...]:
        study, tests = self._study, []
        parts: dict[Cell, Performance] = {
            g: b.whole for g, b in self._tallies[place].groups.items()
        }
        if not parts:
            return ()
        shares_differ = partial(groups.shares_differ, seed=study.options["seed"])
        errors = {group: part.errors[self._standard] for group, part in parts.items()}
        if study.has_accuracy and predictor not in study.labelling.scores:
            name = "fidelity" if study.labelling.predictions else "accuracy"
            tests.append(shares_differ(name, {g: (e.right, e.rows) for g, e in errors.items()}))
            counts = {group: each.by_class() for group, each in errors.items()}
            for key in () if study.is_regression else study.labelling.classes:
                found = {g: (c[key].hits, c[key].labels) for g, c in counts.items() if key in c}
                tests.append(shares_differ(f"recall({study.labelling.spelt(key)})", found))
        if study.is_regression:
            means = {group: (each.absolute_error(), each.rows) for group, each in errors.items()}
            tests.append(groups.estimates_differ("mae", means))
        if self._risks:
            aucs = {g: self._risks.auc(t, place) for g, t in self._tallies[-1].groups.items()}
            if any(auc for auc, _ in aucs.values()):
                odds = {group: (as_log_odds(auc), rows) for group, (auc, rows) in aucs.items()}
                tests.append(groups.estimates_differ("auc", odds))
        if any(part.answered < part.rows for part in parts.values()):
            answered = {group: (part.answered, part.rows) for group, part in parts.items()}
            tests.append(shares_differ("coverage", answered))
        return tuple(tests)

    def _size(self, evaluator: Evaluator) -> int:
        if self._readability == "conditions":
            return max(evaluator.condition_count, 1)
        return evaluator.size

    def _loss_of(self, errors: ErrorTally) -> float | None:
        if self._loss != "cost":
            return errors.loss(self._loss)
        spent, at_stake = errors.cost(self._costs)
        return (spent and spent / at_stake) if errors.rows else None

    def _interval(self, tally: Performance, others: Sequence[float | None]) -> Interval | None:
        errors = tally.errors[self._standard]
        if self._loss == "accuracy":
            return noise.wilson(errors.rows - errors.right, errors.rows)
        loss, margin = self._loss_of(errors), noise.margin(others)
        if loss is None or math.isinf(margin):
            return None
        most = math.inf if self._loss in REGRESSION_LOSSES else 1.0
        return max(loss - margin, 0.0), min(loss + margin, most)

    def _why_no_loss(self, coverage: float) -> str:
        if coverage and self._loss == "r2":
            return f"R² needs answered rows whose labels differ{advice('; try {}', 'loss', 'mae')}"
        return "it answers no labelled row"

    def _covered(self, coverage: float, volume: float | None) -> float:
        return (volume or 0.0) if self._coverage == "volume" else coverage

    def _figures(
        self, tally: Performance, size: int | None, volume: float | None
    ) -> dict[str, float | None]:
        study, errors = self._study, tally.errors[self._standard]
        loss, coverage = self._loss_of(errors), tally.answered / max(tally.rows, 1)
        accuracy = fidelity = None
        if study.target and study.has_accuracy:
            accuracy = tally.errors[study.target].accuracy
        if study.labelling.predictions:
            infidelity = errors.loss("r2" if study.is_regression else "accuracy")
            fidelity = None if infidelity is None else 1 - infidelity
        scores: dict[str, float | None] = dict.fromkeys([*SCORES, "log_wind"])
        if loss is not None and size is not None:
            covered = self._covered(coverage, volume)
            scores["fire"] = quality.fire(loss, size, self._psi)
            scores["qs"] = quality.qs(loss, size, covered)
            scores["log_wind"] = log = sum(self._wind.log_factors(loss, size, covered).values())
            scores["wind"] = math.exp(log)
        basics = {"accuracy": accuracy, "fidelity": fidelity, "coverage": coverage}
        return {**basics, "predictive_loss": loss, **scores}
