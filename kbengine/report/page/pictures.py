"""The report's plots, as images that live inside the page."""

from __future__ import annotations

import base64
import io
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from kbengine.errors import KBEngineError
from kbengine.knowledge.knowledge_base import KnowledgeBase
from kbengine.metrics.quality import Wind
from kbengine.options import StudyOptions, only
from kbengine.report.page.findings import Pair
from kbengine.report.plots import canvas
from kbengine.report.plots.risk import plot_calibration, plot_roc
from kbengine.report.plots.theories import plot_theories
from kbengine.report.plots.wind import plot_wind
from kbengine.study.scores import Ranking

_DESK_INCHES, _PHONE_INCHES, _MOST_CURVES = 7.4, 3.6, 8
_CURVES = (
    (plot_roc, "auc", "The ROC curve. The nearer to the top left corner, the better."),
    (plot_calibration, "calibration", "Calibration. On the diagonal, predictions match outcomes."),
)


@dataclass(frozen=True)
class Picture:
    description: str
    wide: str | None = None
    narrow: str | None = None
    """Addresses of the same picture, laid out for a desk and for a phone."""
    problem: str | None = None
    """Why there is none."""


def overlay(pair: Pair) -> Picture:
    first, second, table, options = pair
    if not (isinstance(first, KnowledgeBase) and isinstance(second, KnowledgeBase)):
        return Picture("", problem="a model that is known only by its answers has no regions.")
    description = f"{first.name} laid over {second.name}, with the rows as dots."
    plot = partial(plot_theories, first, second, table, **only(options, StudyOptions))
    return _picture(description, plot, 4.2)


def risk_curves(ranking: Ranking | None, *, by_group: bool = False) -> list[Picture]:
    """Of those that have an AUC, and of those that give a probability."""
    if ranking is None:
        return []
    pictures = []
    for plot, needed, description in _CURVES:
        scores = tuple(
            replace(score, groups=score.groups if by_group else ())
            for score in ranking.knowledge_bases
            if getattr(score, needed) is not None
        )
        if scores and (not by_group or 0 < sum(len(s.groups) for s in scores) <= _MOST_CURVES):
            chosen = replace(ranking, knowledge_bases=scores)
            pictures.append(_picture(description, partial(plot, chosen), 3.8))
    return pictures


def factors(wind: Wind) -> Picture | None:
    if wind.replaced:
        return None
    weights = ", ".join(f"{weight:g}" for weight in wind.weights)
    description = f"WInd's three factors, under the weights {weights}."
    return _picture(description, partial(plot_wind, wind.weights), 2.6)


def _picture(description: str, plot: Callable[..., object], height: float) -> Picture:
    """The height is that of the axes alone, in inches."""
    try:
        wide = _svg(plot, _DESK_INCHES, height)
        return Picture(description, wide, _svg(plot, _PHONE_INCHES, min(height, 3.0)))
    except KBEngineError as error:
        return Picture(description, problem=str(error))


def _svg(plot: Callable[..., object], width: float, height: float) -> str:
    """Text stays text, so that the reader's own fonts draw it, in whatever script."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    figure, image = Figure(figsize=(width, height), layout="constrained"), io.BytesIO()
    plot(ax=(ax := figure.add_subplot()))
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": ""}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure.set_figheight(height + canvas.text_height(ax))
        metadata = {"Creator": None, "Date": None}
        figure.savefig(image, format="svg", metadata=metadata, bbox_inches="tight")
    return f"data:image/svg+xml;base64,{base64.b64encode(image.getvalue()).decode()}"
