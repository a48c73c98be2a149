"""Similarity and quality."""

from __future__ import annotations

from collections.abc import Callable
from itertools import compress
from operator import attrgetter
from typing import Any

import numpy as np

from kbengine.engine.keywords import keywords
from kbengine.engine.replies import cell, yes
from kbengine.engine.state import Keywords, State
from kbengine.errors import OptionError, check_choice
from kbengine.metrics.quality import SCORES
from kbengine.metrics.similarity import FIGURES
from kbengine.options import CostOptions, GroupOptions, RiskOptions, SimilarityOptions, only
from kbengine.study.comparison import Comparison
from kbengine.study.scores import Score, may_be_best, penalty
from kbengine.syntax.terms import Compound, Term, arguments, make
from kbengine.syntax.writer import write_term

_MEASURES = (
    *("accuracy", "size", "coverage", "volume_coverage", "baseline", "qs", "fire", "wind"),
    *("cost", "auc", "never_found"),
)
_QUALITY = "readability", CostOptions, RiskOptions


def on_similarity(state: State, first: Term, second: Term, metric: Term, options: Term) -> Term:
    check_choice("the metric", metric, FIGURES)
    given = tuple(keywords(options, SimilarityOptions, GroupOptions).items())
    return _figure(state.comparison(first, second, given), attrgetter(str(metric)))


def _figure(found: Score | Comparison, read: Callable[[Any], Term | None]) -> Term:
    """With groups, Group-Value for each that has a value."""
    if found.by is None:
        return yes(read(found))
    values = ((cell(each.group), read(each)) for each in found.groups)
    return yes(tuple(make("-", group, value) for group, value in values if value is not None))


def _measure(measure: Term) -> tuple[str, Keywords]:
    """The figure of a score, and the options that the measure states."""
    match measure:
        case Compound("wind" | "log_wind" as figure, (_, _, _) as weights):
            return figure, (("wind", weights),)
        case Compound("fire", (int() | float() as psi,)):
            return "fire", (("psi", psi),)
        case Compound("precision" | "recall" as figure, (str() | int() | float(),)):
            return figure, ()
        case str() if measure in _MEASURES:
            return measure, ()
    raise OptionError(
        f"{write_term(measure)} is not a measure. Use accuracy, size, coverage, volume_coverage, "
        "baseline, precision(Class), recall(Class), never_found, cost, auc, qs, fire(Psi), "
        "wind(A, B, G) or log_wind(A, B, G)."
    )


def _scored(state: State, name: Term, figure: str, given: Keywords) -> Score:
    given = tuple((n, tuple(x.items()) if isinstance(x, dict) else x) for n, x in given)  # a key
    needed = {"auc": "positive", "cost": "cost"}.get(figure)
    if needed and needed not in dict(given):
        raise OptionError(f"the measure {figure} needs the option {needed}(_).")
    return state.score(name, given)


def on_quality(state: State, name: Term, measure: Term, options: Term) -> Term:
    given = keywords(options, *_QUALITY, GroupOptions)
    figure, stated = _measure(measure)
    if "by" in given and figure in ("size", "volume_coverage", "never_found"):
        raise OptionError(f"the measure {figure} is not available by group.")
    if figure == "size":
        return yes(state.named(name).size)
    scored = _scored(state, name, figure, (*given.items(), *stated))
    if figure not in ("precision", "recall"):
        return _figure(scored, attrgetter(figure))
    same = state.study(name, **only(given, RiskOptions)).equality.same
    label: Any = arguments(measure)[0]

    def of_class(part: Score) -> Term | None:
        return next((getattr(c, figure) for c in part.classes if same(c.label, label)), None)

    return _figure(scored, of_class)


def on_best(state: State, names: Term, measure: Term, options: Term) -> Term:
    figure, stated = _measure(measure)
    check_choice("the score", by := figure.removeprefix("log_"), (*SCORES, "auc"))
    given, listed = (*keywords(options, *_QUALITY).items(), *stated), arguments(names)
    scores = [_scored(state, name, by, given) for name in listed]
    rivals = [*compress(zip(listed, scores, strict=True), may_be_best(scores, by))]
    penalties = {name: penalty(vars(scored), by) or 0.0 for name, scored in rivals}
    return tuple(name for name, own in penalties.items() if own == min(penalties.values()))


def on_verdicts(state: State, name: Term) -> Term:
    study = state.study(name)
    [predictor] = study.predictors
    fired = predictor.firings.answering()
    marks = np.full(len(fired), "unlabelled", dtype=object)
    if study.labels is not None:
        marks[~study.labels.is_missing()] = "wrong"
        marks[study.right[predictor]] = "right"
    rows = zip(study.dataset.row_numbers.tolist(), fired.tolist(), marks, strict=True)
    return tuple(make("verdict", row, rule or "?", mark) for row, rule, mark in rows)
