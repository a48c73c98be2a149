"""Draws a picture, and writes it to the PNG, SVG or PDF file that -o names.

  theories KB REFERENCE                where two theories agree and disagree
  instance KB REFERENCE NAME=VALUE...  how each explains one instance
  similarity KB...                     a heat map of their similarity
  quality KB...                        a bar chart of their scores
  wind                                 how the weights shape the WInd score
  roc KB... --positive LABEL           their ROC curves
  calibration KB... --positive LABEL   their calibration curves
  search KB --goal GOAL                the goal's Prolog search tree

Example:
  kbengine plot theories new.pl old.pl --data rows.csv -o theories.png
"""

from __future__ import annotations

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import kbengine
from kbengine import extras
from kbengine.cli import options, output
from kbengine.errors import OptionError
from kbengine.options import (
    GroupOptions,
    LoadOptions,
    RiskOptions,
    ScoringOptions,
    SimilarityOptions,
    StudyOptions,
)
from kbengine.saving import write_atomically

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from kbengine.data.table import Table

_FORMATS = ("png", "svg", "pdf")
_OWN = ("axes", "at", "row", "metric", "goal", "steps")
_SHARED = (StudyOptions, SimilarityOptions, ScoringOptions, RiskOptions, GroupOptions, "seed")
_RISK = (StudyOptions, RiskOptions, GroupOptions)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("picture", choices=tuple(_PICTURES), help="the kind of picture to draw")
    parser.add_argument("words", metavar="KB", nargs="*", help="the files to draw, as listed above")
    parser.add_argument(
        "--axes",
        metavar="X,Y",
        type=options.names,
        help="one or two features to draw (default: the two that matter most)",
    )
    parser.add_argument(
        "--at",
        metavar="NAME=VALUE,...",
        type=options.pairs,
        help="hold the features that are not drawn at these values (default: those of a row on "
        "which the theories differ, or else their median or mode)",
    )
    parser.add_argument(
        "--row",
        type=int,
        metavar="N",
        help="draw this row of --data as the instance, counting from 1",
    )
    parser.add_argument(
        "--metric",
        metavar="NAME",
        help="the similarity metric for the heat map (default sensitive_overlapping)",
    )
    parser.add_argument("--goal", metavar="GOAL", help="draw the search tree of this goal")
    parser.add_argument(
        "--steps",
        type=int,
        metavar="N",
        help="draw this many steps of the search (default: all, or the first 30 if there are over "
        "300)",
    )
    options.add(parser, "output", *_SHARED, "json")


def run(arguments: argparse.Namespace) -> int:
    picture = _PICTURES[arguments.picture]
    for name in options.given(arguments, "data", *_OWN, *_SHARED):
        if name not in options.given(arguments, *picture.options):
            raise OptionError(f"plot {arguments.picture} takes no --{name.replace('_', '-')}.")
    file_format = Path(arguments.output or "").suffix.lower().removeprefix(".")
    if file_format not in _FORMATS:
        raise OptionError("name the picture's file with -o. It must end in .png, .svg or .pdf.")
    extras.require("report")
    from kbengine.report.plots.canvas import rendered

    write_atomically(arguments.output, rendered(picture.draw(arguments), file_format))
    if arguments.json:
        output.print_json(
            {"picture": arguments.picture, "output": arguments.output, "format": file_format}
        )
    return 0


def _theories(arguments: argparse.Namespace) -> Axes:
    table, (first, second) = _pair(arguments, arguments.words)
    keywords = options.given(arguments, "axes", "at", StudyOptions)
    return kbengine.plot_theories(first, second, table, **keywords)


def _instance(arguments: argparse.Namespace) -> Axes:
    table, (first, second) = _pair(arguments, arguments.words[:2])
    instance = options.instance(_values(arguments.words[2:]), arguments.row, first, table)
    keywords = options.given(arguments, "axes", "region", StudyOptions)
    return kbengine.plot_instance(first, second, instance, table, **keywords)


def _similarity(arguments: argparse.Namespace) -> Axes:
    table, theories = options.inputs(arguments, arguments.words)
    keywords = options.given(arguments, StudyOptions, SimilarityOptions, "seed")
    comparisons = kbengine.compare_all(theories, table, **keywords)
    return kbengine.plot_similarity(comparisons, **options.given(arguments, "metric"))


def _quality(arguments: argparse.Namespace) -> Axes:
    table, theories = options.inputs(arguments, arguments.words)
    keywords = options.given(arguments, StudyOptions, ScoringOptions, "seed")
    return kbengine.plot_quality(kbengine.rank(theories, table, **keywords))


def _risks(arguments: argparse.Namespace) -> kbengine.Ranking:
    if arguments.positive is None:
        raise OptionError(
            f"plot {arguments.picture} needs --positive, the label of the event to predict."
        )
    table = options.stream(arguments)
    models = options.models(arguments, arguments.words, table)
    return kbengine.rank(models, table, **options.given(arguments, *_RISK))


def _wind(arguments: argparse.Namespace) -> Axes:
    if arguments.words:
        raise OptionError("plot wind takes no knowledge base, only --wind.")
    return kbengine.plot_wind(**options.given(arguments, "wind"))


def _search(arguments: argparse.Namespace) -> Axes:
    if len(arguments.words) != 1 or arguments.goal is None:
        raise OptionError("plot search takes one knowledge base and a goal: KB --goal GOAL.")
    keywords = options.given(arguments, "steps", LoadOptions)
    return kbengine.plot_search(arguments.words[0], arguments.goal, **keywords)


def _pair(
    arguments: argparse.Namespace, paths: list[str]
) -> tuple[Table | None, list[kbengine.KnowledgeBase]]:
    if len(paths) != 2:
        raise OptionError(f"plot {arguments.picture} takes two knowledge bases: KB REFERENCE.")
    return options.inputs(arguments, paths)


def _values(words: list[str]) -> list[tuple[str, str]]:
    try:
        return [options.pair(word) for word in words]
    except argparse.ArgumentTypeError as problem:
        raise OptionError(f"{problem}.") from None


class _Picture(NamedTuple):
    draw: Callable[[argparse.Namespace], Axes]
    options: tuple[Any, ...]


_PICTURES = {
    "theories": _Picture(_theories, ("data", StudyOptions, "axes", "at")),
    "instance": _Picture(_instance, ("data", StudyOptions, "axes", "row", "region")),
    "similarity": _Picture(
        _similarity, ("data", StudyOptions, SimilarityOptions, "metric", "seed")
    ),
    "quality": _Picture(_quality, ("data", StudyOptions, ScoringOptions, "seed")),
    "wind": _Picture(_wind, ("wind",)),
    "roc": _Picture(lambda given: kbengine.plot_roc(_risks(given)), ("data", *_RISK)),
    "calibration": _Picture(
        lambda given: kbengine.plot_calibration(_risks(given)), ("data", *_RISK)
    ),
    "search": _Picture(_search, (LoadOptions, "goal", "steps")),
}
