"""The least that a user accepts of a figure, which may be one class's recall or precision."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Mapping

from kbengine.errors import OptionError, check_choice

_OF_CLASS = re.compile(r"(recall|precision)\s*\((.+)\)", re.DOTALL)


def of_class(name: str) -> tuple[str, str] | None:
    """The figure and the label in ``recall(LABEL)``. The label may be quoted, as in Prolog."""
    if not (match := _OF_CLASS.fullmatch(name)):
        return None
    return match[1], re.sub(r"""^(['"])(.*)\1$""", r"\2", match[2].strip())


def check(minimums: Mapping[str, float], figures: Collection[str]) -> None:
    """``figures`` are those that may be named, beside a class's."""
    for name, least in minimums.items():
        if not of_class(name):
            choices = (*figures, "recall(CLASS)", "precision(CLASS)")
            check_choice("the figure of a minimum", name, choices)
        if not 0 <= least <= 1:
            raise OptionError(f"the minimum for {name} must be from 0 to 1, not {least}.")


def missed(
    minimums: Mapping[str, float], figure: Callable[[str], float | None]
) -> dict[str, float]:
    """A figure with no value meets no minimum."""
    return {
        name: least
        for name, least in minimums.items()
        if (value := figure(name)) is None or value < least - 1e-12
    }
