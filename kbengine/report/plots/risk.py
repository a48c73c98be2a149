"""The ROC curve and the calibration curve."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import cycle
from typing import TYPE_CHECKING, Any

import numpy as np

from kbengine.errors import OptionError, listing, warn
from kbengine.faces import option
from kbengine.layout import figure, within
from kbengine.public import public
from kbengine.report.plots import canvas
from kbengine.study.bands import Risk
from kbengine.study.groups import named
from kbengine.study.scores import Ranking, Score

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_MARKS = 20
_COLOURS = tuple(colour for colour in canvas.PALETTE if colour != "#f0e442")
"""Yellow is too faint for a line."""


@public
def plot_roc(scored: Ranking | Score, *, ax: Axes | None = None) -> Axes:
    """Draws sensitivity against 1 − specificity, for what was scored with ``positive``.

    With ``by``, each group has a curve.

    >>> rows = {"data": "examples/wbc/data.csv", "target": "class", "positive": "malignant"}
    >>> kbengine.plot_roc(kbengine.score("column:mitoses", **rows)).figure.savefig("roc.png")
    """
    curves, notes = _curves(scored, "auc", "AUC")
    ax, legend = canvas.axes_or_new(ax, 8.2, 5.4), list[canvas.LegendEntry]()
    for (name, risk), style in zip(curves, _styles(), strict=False):
        assert risk._counts  # noqa: SLF001
        false, true = risk._counts.roc()  # noqa: SLF001
        marks = {"markevery": slice(1, -1)} if len(true) <= _MOST_MARKS else {"marker": ""}
        [line] = ax.plot(false, true, **style | marks, clip_on=False, zorder=3)
        legend.append((line, f"{name}\nAUC {within(risk.auc, risk.auc_interval)}"))
    ax.set(xlabel="1 − specificity", ylabel="sensitivity")
    _finish(ax, 1.0, legend, "chance")
    canvas.set_title(ax, "ROC curve", notes)
    return ax


@public
def plot_calibration(scored: Ranking | Score, *, ax: Axes | None = None) -> Axes:
    """Draws each band's event rate, with its interval, against its mean probability.

    >>> rows = {"p": [0.2, 0.2, 0.2, 0.7, 0.7], "y": [0, 0, 1, 1, 1]}
    >>> scored = kbengine.score("column:p", rows, target="y", positive=1)
    >>> kbengine.plot_calibration(scored).figure.savefig("calibration.png")
    """
    curves, notes = _curves(scored, "calibration", "outcome that is a probability")
    ax, legend, most = canvas.axes_or_new(ax, 8.2, 5.4), list[canvas.LegendEntry](), 0.0
    for (name, risk), style in zip(curves, _styles(), strict=False):
        assert risk.calibration
        points = [(b.predicted, b.rate, *(b.rate_interval or ())) for b in risk.bands]
        predicted, rates, lows, highs = np.array(points).T
        ax.vlines(predicted, lows, highs, color=style["color"], linewidth=1, alpha=0.6)
        [line] = ax.plot(predicted, rates, **style, clip_on=False, zorder=3)
        fit = f"Brier {figure(risk.calibration.brier)}, slope {figure(risk.calibration.slope)}"
        legend.append((line, f"{name}\n{fit}"))
        most = max(most, predicted.max(), highs.max())
    ax.set(xlabel="predicted probability", ylabel="observed rate")
    _finish(ax, min(1.0, most * 1.05), legend, "perfect calibration")
    canvas.set_title(ax, "Calibration", [" ".join([*notes, "Bars are 95% intervals."])])
    return ax


def _curves(
    scored: Ranking | Score, field: str, what: str
) -> tuple[list[tuple[str, Risk]], Sequence[str]]:
    """Those that have this figure, each with its name; and the small print."""
    scores = scored.knowledge_bases if isinstance(scored, Ranking) else (scored,)
    if (positive := scores[0].positive) is None:
        raise OptionError(
            f"this picture needs {option('positive')}, the label of the event to predict."
        )
    every: list[tuple[str, Risk]] = []
    for each in scores:
        name = canvas.shortened(each.name)
        groups = [(canvas.shortened(f"{each.by} {named(g.group)}"), g) for g in each.groups]
        every += [(f"{name}, {group}", risk) for group, risk in groups] or [(name, each)]
    curves = [(name, risk) for name, risk in every if getattr(risk, field) is not None]
    if lacking := listing(name for name, risk in every if getattr(risk, field) is None):
        if not curves:
            raise OptionError(f"there is nothing to draw: {lacking} has no {what}.")
        warn(f"left out for having no {what}: {lacking}.")
    is_partial = any(risk.unanswered for _, risk in curves)
    rows = " Rows with no answer are left out." * is_partial
    return curves, [f"An event is the label {canvas.shortened(positive)}.{rows}"]


def _styles() -> Iterator[dict[str, Any]]:
    for colour, dashes, marker in zip(
        cycle(_COLOURS), cycle(("-", "--", "-.")), cycle("os^Dv"), strict=False
    ):
        yield {"color": colour, "linestyle": dashes, "marker": marker, "lw": 1.8, "ms": 5}


def _finish(ax: Axes, most: float, legend: Sequence[canvas.LegendEntry], diagonal: str) -> None:
    [line] = ax.plot([0, most], [0, most], color=canvas.MUTED, linestyle=":", linewidth=1)
    ax.set(xlim=(0, most), ylim=(0, most), aspect="equal")
    ax.grid(color=canvas.FAINT, linewidth=0.6)
    canvas.set_legend(ax, [*legend, (line, diagonal)])
