"""The search tree of a goal."""

from __future__ import annotations

from typing import TYPE_CHECKING, Unpack

from kbengine import extras
from kbengine.errors import counted
from kbengine.knowledge.knowledge_base import Source, all_programs
from kbengine.knowledge.search_tree import search_tree
from kbengine.options import LoadOptions, checked
from kbengine.public import public
from kbengine.report.plots import canvas

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_READING = "Each box lists the goals left to prove. Prolog goes down, then left to right."


@public
def plot_search(
    knowledge_base: Source,
    goal: str,
    *,
    steps: int | None = None,
    ax: Axes | None = None,
    **options: Unpack[LoadOptions],
) -> Axes:
    """Draws how Prolog searches for the goal's answers, with its failures and what cuts prune.

    It draws the first ``steps``: by default all, or 30 if there are over 300.

    >>> with kbengine.Engine() as engine:
    ...     numbers = engine.loads("n(1). n(2). even(X) :- n(X), X mod 2 =:= 0.", name="numbers")
    ...     kbengine.plot_search(numbers, "even(X)").figure.savefig("even.svg")
    """
    extras.require("report")
    from kbengine.report.plots.tree_drawing import draw_tree

    [loaded] = all_programs([knowledge_base], checked(options, LoadOptions))
    tree = search_tree(loaded, goal, steps)
    ax = draw_tree(tree.root, ax)
    found = counted(len(tree.answers), "answer")
    summary = f"{found} so far. {tree.stop}" if tree.stop else f"{found}."
    canvas.set_title(ax, f"?- {canvas.shortened(tree.goal, 100)}.", [summary, _READING])
    return ax
