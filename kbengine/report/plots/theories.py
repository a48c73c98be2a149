"""The picture of two theories, one laid over the other."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING, Unpack

from kbengine.data.frames import Data
from kbengine.errors import OptionError
from kbengine.geometry.values import Column
from kbengine.knowledge.knowledge_base import Source
from kbengine.options import StudyOptions, checked
from kbengine.public import public
from kbengine.report.plots import canvas, dots, outcomes, slicing
from kbengine.report.plots import plane as planes
from kbengine.report.plots.canvas import INK, MUTED, LegendEntry
from kbengine.report.plots.outcomes import ColourKey
from kbengine.report.plots.plane import Plane
from kbengine.study.study import Study

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@public
def plot_theories(
    first: Source,
    second: Source,
    data: Data = None,
    *,
    axes: Collection[str] | None = None,
    at: Mapping[str, object] | None = None,
    ax: Axes | None = None,
    **options: Unpack[StudyOptions],
) -> Axes:
    """Draws ``first`` hatched over the reference ``second`` in colour, with the rows as dots.

    ``axes`` names one or two features, and ``at`` fixes others. The rest are chosen to show
    most of the disagreement. The rows on which they differ are ringed.

    >>> kbengine.plot_theories("examples/wbc/gridex6.pl", "examples/wbc/duch.pl").get_xlabel()
    'BN'
    """
    study = Study.of([first, second], data, checked(options, StudyOptions))
    plane = _plane(study, axes, at or {})
    ax = plane.frame(ax)
    answers = [firings.column() for firings in study.firings_on(plane.mesh)]
    labels = study.labels
    shown = answers if labels is None else [*answers, labels]
    key = outcomes.key_for(study, shown)
    names = [canvas.shortened(each.name, 48) for each in study.predictors]
    legend: list[LegendEntry] = [
        (None, f"{names[1]} (reference)"),
        *_colour(ax, plane, key, answers[1]),
        (None, names[0]),
        *_hatch(ax, plane, key, answers[0]),
    ]
    disagree = key.equality.differing(*answers)
    if marked := plane.shade(
        ax, disagree, key.disagreement, facecolor=(0, 0, 0, 0.2), edgecolor=INK, lw=2, zorder=4
    ):
        legend += [(None, "Both"), *marked]
    notes = [*plane.notes(), *slicing.off_the_slice(study, key.equality, plane.fixed)]
    if study.has_rows:
        own = [each.answers for each in study.predictors]
        differ = key.equality.differing(*own)
        entries, row_notes = dots.draw_rows(ax, plane, study.dataset.rows, labels, key, differ)
        legend += entries
        notes += row_notes
        if (every := study.equality.differing(*own).sum()) > differ.sum():
            notes.append(f"They differ on {every:,} rows; only the larger differences are marked.")
    canvas.set_legend(ax, legend)
    canvas.set_title(ax, f"{names[0]} against {names[1]}", notes)
    return ax


def _plane(study: Study, axes: Collection[str] | None, at: Mapping[str, object]) -> Plane:
    given = zip(planes.places_of(study, at), at.values(), strict=True)
    fixed = {place: planes.checked_value(study, place, v, "the slice") for place, v in given}
    drawn = None if axes is None else planes.named_axes(study, axes)
    if both := [study.space.names[place] for place in drawn or () if place in fixed]:
        raise OptionError(f"{canvas.shortened(both[0])} cannot be both an axis and fixed.")
    return Plane(study, *slicing.chosen(study, drawn, fixed))


def _colour(ax: Axes, plane: Plane, key: ColourKey, answers: Column) -> list[LegendEntry]:
    numbers, entries = key.numbers(answers), []
    for number, name in enumerate(key.names):
        colour = canvas.tint(key.colours[number], key.strength)
        entries += plane.shade(ax, numbers == number, name, facecolor=colour, lw=0)
    gap = {"facecolor": "white", "edgecolor": MUTED, "lw": 1.2, "linestyle": ":"}
    return entries + plane.shade(ax, numbers < 0, "no answer", **gap)


def _hatch(ax: Axes, plane: Plane, key: ColourKey, answers: Column) -> list[LegendEntry]:
    numbers, entries = key.numbers(answers), []
    style = {"facecolor": "none", "edgecolor": (0.2, 0.2, 0.2, 0.45), "lw": 0.8, "zorder": 2}
    for number, name in enumerate(key.names):
        entries += plane.shade(ax, numbers == number, name, hatch=key.hatches[number], **style)
    gap = {**style, "hatch": ".", "lw": 1.6, "linestyle": "--"}
    return entries + plane.shade(ax, numbers < 0, "no answer", **gap)
