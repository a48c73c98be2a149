"""Works out how alike the predictors of a study are."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from kbengine.data.frames import Data
from kbengine.errors import OptionError, warn
from kbengine.faces import option
from kbengine.geometry.values import Cell, Column, Integers, Mask
from kbengine.knowledge.knowledge_base import Source
from kbengine.metrics import similarity
from kbengine.metrics.folds import spreads
from kbengine.metrics.noise import standard_error
from kbengine.metrics.similarity import METRICS, RowAgreement, Tally
from kbengine.options import Options, Subset
from kbengine.study.comparison import Comparison, Comparisons, GroupComparison
from kbengine.study.groups import Grouped, GroupTest, grouping_column, shares_differ
from kbengine.study.labelling import Labelling
from kbengine.study.performance import ClassScore, class_scores, errors_of
from kbengine.study.predictors import Explainer, Predictor
from kbengine.study.study import Study, exact_quantities
from kbengine.study.tallying import tallied
from kbengine.study.volumes import OverlapShares


def compared(
    subjects: Sequence[Source | Explainer],
    pairs: Sequence[tuple[int, int]],
    data: Data,
    options: Options,
) -> Comparisons:
    study, tallies = tallied(subjects, data, options, partial(_measure, pairs), by_region=True)
    if not study.has_accuracy:
        warn(exact_quantities())
    tallies[0].warn_of_spellings(study)
    each, errors = study.predictors, tallies[len(pairs) :]
    found = [
        compare_in(study, each[one], each[other], options, tally)
        for (one, other), tally in zip(pairs, tallies, strict=False)
    ]
    if not errors:
        return Comparisons(found)
    return Comparisons(
        replace(
            pair, _classes=partial(class_scores, errors[one], study.labelling.without_predictors())
        )
        for pair, (one, _) in zip(found, pairs, strict=True)
    )


def _measure(pairs: Sequence[tuple[int, int]], study: Study) -> list[Any]:
    """A tally for each pair. A chunk is not kept, so each predictor's errors are counted too."""
    each, labels = study.predictors, study.labels
    tallies = [
        Grouped.of(study, _tallier(study, each[one], each[other], study.options))
        for one, other in pairs
    ]
    if labels is None or study.is_regression or not study.is_chunk:
        return tallies
    errors = (errors_of(p.answers, labels, study.equality, is_regression=False) for p in each)
    return [*tallies, *errors]


def _classes(answers: Column, labelling: Labelling) -> tuple[ClassScore, ...]:
    if labelling.target is None or labelling.is_regression:
        return ()
    labels = labelling.columns[labelling.target]
    errors = errors_of(answers, labels, labelling.equality, is_regression=False)
    return class_scores(errors, labelling)


def _tallier(
    study: Study, first: Predictor, second: Predictor, options: Options
) -> Callable[[Integers], Tally]:
    """Of the rows at some positions, which ascend."""
    alike = study.equality.alike(first.answers, second.answers)
    members = first.membership(options["region"]), second.membership(options["region"])
    subset, explained = _subset(study, options["subset"]), _explained(first, second)

    def tally(rows: Integers) -> Tally:
        at = slice(None) if len(rows) == len(alike) else rows
        judged = RowAgreement(alike[at], study.right[first][at], study.right[second][at])
        shown = None if explained is None else explained[at]
        one, other = (each.at(rows) for each in members)
        return Tally.of(one, other, judged, subset, options["count"], shown)

    return tally


def _explained(first: Predictor, second: Predictor) -> Mask | None:
    masks = [each.explained for each in (first, second) if each.explained is not None]
    return masks[0] & masks[-1] if masks else None


def compare_in(
    study: Study,
    first: Predictor,
    second: Predictor,
    options: Options,
    tallies: Grouped[Tally] | None = None,
) -> Comparison:
    tallies = tallies or Grouped.of(study, _tallier(study, first, second, options))
    tally = tallies.whole
    subset, count, region = _subset(study, options["subset"]), options["count"], options["region"]
    shares = study.volumes.shares(first, second, tally.fired.pairs(), region)
    ratios = similarity.pair_ratios(tally, shares.first_within[0], shares.second_within[0])

    def figures_of(part: Tally) -> dict[str, Any]:
        pairs = np.searchsorted(tally.fired.keys, part.fired.keys)
        within = shares.first_within[0, pairs], shares.second_within[0, pairs]
        return similarity.figures(part, similarity.pair_ratios(part, *within))

    by_fold = []
    if study.options["folds"]:
        tally_of = _tallier(study, first, second, options)
        by_fold = [figures_of(tally_of(np.flatnonzero(fold))) for fold in study.folds()]
    _warn_of_blanks(study, tally, f"{first.name} and {second.name}", subset)
    figures: dict[str, Any] = similarity.figures(tally, ratios)
    explained = _explained(first, second)
    return Comparison(
        first=first.name,
        second=second.name,
        subset=subset,
        rows=tally.rows,
        subset_rows=tally.subset_rows,
        exact=shares.exact and explained is None,
        standard_error=_standard_error(tally, shares),
        region=region,
        explained_rows=None if explained is None else int(explained.sum()),
        count=count,
        target=study.target,
        missing_rows=study.summary.missing_rows,
        unlabelled_rows=study.labelling.unlabelled.get(study.target or ""),
        folds=spreads(by_fold) if by_fold else None,
        by=grouping_column(study),
        groups=tuple(
            GroupComparison(group, part.rows, part.subset_rows, **figures_of(part))
            for group, part in tallies.groups.items()
        ),
        group_tests=_group_tests(study, tallies.groups),
        _equality=study.equality,
        _dropped=study.options["missing"] == "drop",
        _fired=tally.fired,
        _ratios=ratios,
        _classes=partial(_classes, first.answers, study.labelling.without_predictors()),
        **figures,
    )


def _group_tests(study: Study, parts: Mapping[Cell, Tally]) -> tuple[GroupTest, ...]:
    shares = {"agreement": {group: (t.alike, t.rows) for group, t in parts.items()}}
    if study.target:
        shares["retained"] = {group: (t.both_right, t.second_right) for group, t in parts.items()}
    return tuple(shares_differ(*each, study.options["seed"]) for each in shares.items() if parts)


def _subset(study: Study, asked: Subset | None) -> Subset:
    if asked is None:
        if not study.has_accuracy:
            return "all"
        return "congruence" if study.target is None else "backward-compatible-congruence"
    if asked.startswith("backward") and study.target is None:
        raise OptionError(
            f"the subset {asked} needs labels. Name their column with {option('target')}."
        )
    return asked


def _standard_error(tally: Tally, shares: OverlapShares) -> float | None:
    if len(shares.first_within) == 1:
        return None
    replicates = [
        similarity.figures(tally, similarity.pair_ratios(tally, *within))
        for within in zip(shares.first_within[1:], shares.second_within[1:], strict=True)
    ]
    return max(standard_error([each[m] or 0.0 for each in replicates]) for m in METRICS)


def _warn_of_blanks(study: Study, tally: Tally, pair: str, subset: Subset) -> None:
    if not tally.subset_rows:
        warn(f"no row is in the subset {subset} for {pair}, so their similarity has no value.")
    for axis in study.axes:
        if not axis.bounded:
            warn(f"{axis.name} has no bounded domain, so row counts are used instead of volumes.")
