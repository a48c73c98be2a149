"""Figures as the page shows them."""

from __future__ import annotations

from kbengine import layout

_TESTED = {
    "auc": "AUC",
    "mae": "mean error",
    "differing_rows": "share of rows that differ",
    "advantage": "lead in right answers",
}


def figure(value: float | None) -> str:
    if isinstance(value, int):
        return f"{value:,}"
    return "–" if value is None else layout.amount(value)


def quantity(value: float) -> str:
    """An outcome or a label that is a number."""
    return layout.amount(float(value), "{:.6g}".format)


def tested(name: str) -> str:
    """The figure that a test between groups is about."""
    kind, _, label = name.removesuffix(")").partition("(")
    return _TESTED.get(kind, kind) + f" for {label}" * bool(label)


def percent(share: float | None) -> str:
    """Never rounds to all or to nothing."""
    if share is None:
        return "–"
    if 0 < share < 0.001:
        return "<0.1%"
    return ">99.9%" if 0.999 < share < 1 - 1e-12 else f"{round(share, 3):.1%}".replace(".0%", "%")
