"""Lays out a search tree, and draws it. Lengths are in points, and y grows downwards."""

from __future__ import annotations

import io
import math
import re
import textwrap
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate, zip_longest
from statistics import median
from typing import Any, NamedTuple

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import FancyBboxPatch

from kbengine.knowledge.search_tree import Kind, Node
from kbengine.report.plots import canvas

_FONT, _LETTER, _LINE = 9.0, 5.45, 12.0
_PAD, _GAP, _STEM = 4.0, 14.0, 8.0
_LETTERS, _LINES = 64, 12
_BINDING = re.compile(r"(?<=,) (?=[A-Z]\w* = )")
_NARROWEST, _TITLE = 400.0, 80.0
_MOST_PIXELS, _LONGEST_SIDE = 40e6, 30_000
_RED, _GREY = "#c43c00", "#707070"


class _Style(NamedTuple):
    colour: str
    fill: float
    is_dashed: bool = False


_STYLES: dict[Kind, _Style] = {
    "goals": _Style(canvas.MUTED, 0),
    "answer": _Style(canvas.GREEN, 0.25),
    "proved": _Style(canvas.BLUE, 0.15),
    "fail": _Style(_RED, 0.1),
    "error": _Style(_RED, 0.25),
    "stopped": _Style(canvas.ORANGE, 0.35),
    "pruned": _Style(_GREY, 0.08, is_dashed=True),
    "untried": _Style(_GREY, 0, is_dashed=True),
}


class _TreeFigure(Figure):
    """However it is saved, its text stays text, and a large tree is not too large an image."""

    def savefig(self, fname: Any, **keywords: Any) -> None:
        width, height = self.get_size_inches()
        finest = min(math.sqrt(_MOST_PIXELS / (width * height)), _LONGEST_SIDE / max(width, height))
        if not isinstance(dpi := keywords.get("dpi", self.dpi), str):
            keywords["dpi"] = min(dpi, finest)
        with rc_context({"svg.fonttype": "none"}):
            super().savefig(fname, **{"bbox_inches": "tight", **keywords})

    def _repr_svg_(self) -> str:
        self.savefig(image := io.StringIO(), format="svg")
        return image.getvalue()


@dataclass
class _Box:
    """A node, under the label of its edge."""

    node: Node
    lines: list[str]
    label: list[str]
    level: int = 0
    x: float = 0.0
    outline: list[tuple[float, float]] = field(default_factory=list)
    """How far its subtree reaches to the left and right of ``x``, at each level."""


def draw_tree(root: Node, ax: Axes | None) -> Axes:
    """On axes that are given, it shrinks to fit."""
    boxes = _laid_out(root)
    tops, bottoms = _rows(list(boxes.values()))
    left, right = _extent(boxes[root].outline)
    width, height = max(right - left + 2 * _PAD, _NARROWEST), bottoms[-1] + 3 * _PAD
    if ax is None:
        figure = _TreeFigure((width / 72, (height + _TITLE) / 72))
        ax = figure.add_axes((0, 0, 1, height / (height + _TITLE)))
    ax = canvas.axes_or_new(ax, width, height)
    across, down = (pixels * 72 / ax.figure.dpi for pixels in (ax.bbox.width, ax.bbox.height))
    scale = min(1.0, across / width, down / height)
    middle, half = (left + right) / 2, across / scale / 2
    ax.set(xlim=(middle - half, middle + half), ylim=(down / scale - _PAD, -_PAD))
    ax.set_axis_off()
    pen = _Pen(ax, scale)
    for box in boxes.values():
        top = tops[box.level]
        pen.node(box, top)
        for child in (boxes[each] for each in box.node.children):
            pen.edge(box, top + _height(box.lines), child, bottoms[box.level], tops[child.level])
            if child.node.is_negated:
                last = max(
                    tops[boxes[n].level] + _height(boxes[n].lines) for n in child.node.walk()
                )
                pen.negation(child, bottoms[box.level] + _STEM + _PAD, last + _PAD)
    return ax


def _laid_out(root: Node) -> dict[Node, _Box]:
    """Subtrees stand as close as their outlines allow, and a parent is over their middle."""
    boxes = {node: _Box(node, _lines(node), _label(node)) for node in root.walk()}
    for box in reversed(boxes.values()):
        children, below = [boxes[each] for each in box.node.children], list[tuple[float, float]]()
        for child in children:
            pairs = zip(below, child.outline, strict=False)
            child.x = max((edge - start + _GAP for (_, edge), (start, _) in pairs), default=0.0)
            moved = [(start + child.x, end + child.x) for start, end in child.outline]
            below = [((a or b)[0], (b or a)[1]) for a, b in zip_longest(below, moved)]
        middle = median([child.x for child in children] or [0.0])
        for child in children:
            child.x -= middle
        half = max(_width(box.lines), _width(box.label)) / 2
        box.outline = [(-half, half), *((start - middle, end - middle) for start, end in below)]
        if box.node.is_negated:
            start, end = _extent(box.outline)
            box.outline = [(start - _PAD, end + _PAD)] * len(box.outline)
    for box in boxes.values():
        for child in (boxes[each] for each in box.node.children):
            child.x, child.level = child.x + box.x, box.level + 1
    return boxes


def _rows(boxes: Sequence[_Box]) -> tuple[list[float], list[float]]:
    """Where the nodes of each level start and end. Their labels lie between."""
    levels = len(boxes[0].outline)
    heights, gaps = [0.0] * levels, [0.0] * levels
    for box in boxes:
        heights[box.level] = max(heights[box.level], _height(box.lines))
        gaps[box.level] = max(gaps[box.level], 2 * _STEM + _height(box.label) if box.level else 0)
    bottoms = list(accumulate(map(sum, zip(gaps, heights, strict=True))))
    return [bottom - height for bottom, height in zip(bottoms, heights, strict=True)], bottoms


def _extent(outline: Sequence[tuple[float, float]]) -> tuple[float, float]:
    return min(start for start, _ in outline), max(end for _, end in outline)


def _lines(node: Node) -> list[str]:
    if node.kind == "error":
        return textwrap.wrap(f"error: {node.lines[0]}", _LETTERS // 2, max_lines=_LINES)
    if node.kind == "answer":
        [answer] = node.lines
        return _fitted(_BINDING.split(answer) if len(answer) > _LETTERS else [answer], 2 * _LETTERS)
    return _fitted(node.lines)


def _label(node: Node) -> list[str]:
    return _fitted([node.label, *node.bindings] if node.label else node.bindings)


def _fitted(lines: Sequence[str], most: int = _LETTERS) -> list[str]:
    kept = lines if len(lines) <= _LINES else [*lines[: _LINES - 1], "…"]
    return [line if len(line) <= most else _shortened(line, most // 2) for line in kept]


def _shortened(line: str, half: int) -> str:
    """It loses its middle, if possible between words, so that no number is cut in two."""
    start, end = line[:half], line[-half:]
    return f"{start.rpartition(', ')[0] or start} … {end.partition(', ')[2] or end}"


def _width(lines: Sequence[str]) -> float:
    cells = (sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in line) for line in lines)
    return max(cells, default=0) * _LETTER + 2 * _PAD


def _height(lines: Sequence[str]) -> float:
    return len(lines) * _LINE + _PAD if lines else 0.0


class _Pen:
    def __init__(self, ax: Axes, scale: float) -> None:
        self._ax, self._scale = ax, scale

    def node(self, box: _Box, top: float) -> None:
        kind, width = box.node.kind, _width(box.lines)
        style = _STYLES[kind]
        self._frame(box.x - width / 2, top, width, _height(box.lines), style, zorder=2)
        for place, line in enumerate(box.lines):
            is_bold = kind == "answer" or (kind == "goals" and place == 0)
            colour = _GREY if style.is_dashed else canvas.INK
            self._text(
                box.x, top, place, line, color=colour, weight="bold" if is_bold else "normal"
            )

    def edge(self, parent: _Box, start: float, child: _Box, row_end: float, end: float) -> None:
        """It runs down, across and down again, with a break for its label."""
        style, fork = _STYLES[child.node.kind], row_end + _STEM
        label_top = end - _STEM / 2 - _height(child.label)
        xs = [parent.x, parent.x, child.x, child.x, math.nan, child.x, child.x]
        ys = [start, fork, fork, label_top, math.nan, end - _STEM / 2, end]
        colour, dashes = (_GREY, "--") if style.is_dashed else (canvas.MUTED, "-")
        self._ax.add_artist(Line2D(xs, ys, color=colour, ls=dashes, lw=0.8 * self._scale, zorder=1))
        for place, line in enumerate(child.label):
            colour = _GREY if line == child.node.label else canvas.BLUE
            self._text(child.x, label_top, place, line, color=colour)

    def negation(self, box: _Box, top: float, bottom: float) -> None:
        start, end = box.outline[0]
        style = _Style(canvas.BLUE, 0.05)
        self._frame(box.x + start, top, end - start, bottom - top, style, zorder=0)

    def _frame(
        self, x: float, y: float, width: float, height: float, style: _Style, zorder: int
    ) -> None:
        frame = FancyBboxPatch((x, y), width, height, "round,pad=0,rounding_size=3", zorder=zorder)
        frame.set(facecolor=canvas.tint(style.colour, style.fill), edgecolor=style.colour)
        frame.set(linestyle="--" if style.is_dashed else "-", linewidth=0.8 * self._scale)
        self._ax.add_artist(frame)

    def _text(self, x: float, top: float, place: int, line: str, **style: Any) -> None:
        y, size = top + (place + 0.92) * _LINE, _FONT * self._scale
        self._ax.text(
            x, y, line, ha="center", family="monospace", size=size, parse_math=False, **style
        ).set_in_layout(False)
