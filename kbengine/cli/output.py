"""Prints results."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from tabulate import tabulate

import kbengine


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2, ensure_ascii=False, allow_nan=False))


def figure(value: object, digits: int = 3) -> str:
    if value is None:
        return "-"
    if not isinstance(value, float):
        return str(value)
    is_plain = value == 0 or 10**-digits <= abs(value) < 1e7
    return f"{value:.{digits}f}" if is_plain else f"{value:.1e}"


def print_table(headers: Sequence[str], rows: Iterable[Sequence[object]], names: int = 1) -> None:
    """The first ``names`` columns are text, and the others figures."""
    cells = [[figure(cell) for cell in row] for row in rows]
    sides = ["left" if column < names else "right" for column in range(len(headers))]
    print(tabulate(cells, headers, disable_numparse=True, colalign=sides if cells else None))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def note(text: str) -> None:
    print(text, file=sys.stderr)


def about_rows(rows: int, missing: int, unlabelled: int | None, dropped: bool) -> str:
    """A sentence on the rows behind a result."""
    parts = [counted(rows, "row")]
    if missing:
        parts.append(f"{missing:,} {'left out for' if dropped else 'with'} a missing value")
    if unlabelled:
        parts.append(f"{unlabelled:,} with no label")
    return "; ".join(parts) + "."


def spreads(folds: Mapping[str, kbengine.Spread] | None, figures: Sequence[str]) -> list[str]:
    found = [folds[name] for name in figures] if folds else []
    return [f"{figure(spread.mean)} ± {figure(spread.deviation)}" for spread in found]


def write_rules(rules: kbengine.KnowledgeBase, path: str | None, to: Any, **keywords: Any) -> None:
    """To a file or, with none, to standard output."""
    if path is None:
        print(kbengine.dumps(rules, to or "prolog", **keywords), end="")
    else:
        kbengine.save(rules, path, to, **keywords)
