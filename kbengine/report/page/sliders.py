"""What the page needs to rank by WInd without knowing its formula.

The logarithm of each factor is proportional to its weight, so log WInd is a weighted sum. A factor
that the user replaced need not be so: its slider is locked, and its term is constant.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

from kbengine.metrics.quality import NAMED_WEIGHTS, STEEPNESS, Wind
from kbengine.report.page.findings import Report
from kbengine.study.scores import Score, best_first, may_be_best


@dataclass(frozen=True)
class Slider:
    factor: str
    weight: float
    most: float
    is_locked: bool


@dataclass(frozen=True)
class RankedScore:
    position: int
    """In the order given, which settles the last ties."""
    score: Score
    logs: dict[str, float]
    """Each log factor, per unit of weight unless it is locked. Empty if there is no score."""
    may_be_best: bool


def sliders(wind: Wind) -> list[Slider]:
    return [
        Slider(factor, weight, max(weight, *NAMED_WEIGHTS.values()), factor in wind.replaced)
        for factor, weight in zip(STEEPNESS, wind.weights, strict=True)
    ]


def standings(report: Report, wind: Wind) -> list[RankedScore]:
    """From best to worst under the given weights."""
    every = report.ranking.knowledge_bases if report.ranking else ()
    scores = [score for score in every if score.size is not None and score.has_scores]
    unit = replace(wind, weights=tuple(s.weight if s.is_locked else 1.0 for s in sliders(wind)))
    by_volume = report.options.get("coverage") == "volume"

    def logs(score: Score) -> dict[str, float]:
        if score.predictive_loss is None or score.readability_loss is None:
            return {}
        covered = (score.volume_coverage or 0.0) if by_volume else score.coverage
        return unit.log_factors(score.predictive_loss, score.readability_loss, covered)

    order, allowed = best_first(scores, "wind"), may_be_best(scores)
    return [RankedScore(n, scores[n], logs(scores[n]), allowed[n]) for n in order]
