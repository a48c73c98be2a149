"""Figures, prose and tables, as plain text or in a markup."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Callable, Iterable, Sequence
from html import escape
from typing import Literal, NamedTuple, TypeAlias

from kbengine.errors import counted

Markup: TypeAlias = Literal["markdown", "latex", "html"]

_MOST_IN_HTML = 100


class Table(NamedTuple):
    headers: Sequence[str]
    rows: Sequence[Sequence[object]]
    names: int = 1
    """How many columns are text. The others are figures."""

    def filled(self) -> Table:
        """Without the columns that hold nothing."""
        kept = [n for n in range(len(self.headers)) if any(r[n] is not None for r in self.rows)]
        rows = [[row[n] for n in kept] for row in self.rows]
        return Table([self.headers[n] for n in kept], rows, sum(n < self.names for n in kept))


Block: TypeAlias = str | Table


def figure(value: object, digits: int = 3) -> str:
    if value is None:
        return "-"
    if not isinstance(value, float):
        return str(value)
    is_plain = value == 0 or 10**-digits <= abs(value) < 1e7
    return f"{value:.{digits}f}" if is_plain else f"{value:.1e}"


def amount(value: object, small: Callable[[object], str] = figure) -> str:
    """A figure in the user's own units, such as a price: large ones are written out."""
    if isinstance(value, float) and 1000 <= abs(value) < 1e15:
        return f"{value:,.2f}".removesuffix(".00")
    return small(value)


def within(value: float | None, interval: tuple[float, float] | None) -> str:
    ends = f" ({figure(interval[0])} to {figure(interval[1])})" if interval else ""
    return figure(value) + ends


def rendered(blocks: Iterable[Block], markup: Markup | None = None) -> str:
    parts = (_table(b, markup) if isinstance(b, Table) else _prose(b, markup) for b in blocks if b)
    return "\n\n".join(parts)


def _table(table: Table, markup: Markup | None) -> str:
    from tabulate import tabulate

    headers, rows, names = table
    shown = rows[: _MOST_IN_HTML if markup == "html" else None]
    cells = [[figure(cell) for cell in row] for row in shown]
    sides = ["left" if column < names else "right" for column in range(len(headers))]
    if markup:  # tabulate escapes the other two
        safe = _in_markdown if markup == "markdown" else str
        headers, *cells = [[safe(" ".join(c.split())) for c in row] for row in (headers, *cells)]
    form = "pipe" if markup == "markdown" else markup or "simple"
    text = tabulate(cells, headers, form, disable_numparse=True, colalign=sides if cells else None)
    return text + (f"<p>{len(shown)} of {len(rows):,} rows.</p>" if len(shown) < len(rows) else "")


def _prose(text: str, markup: Markup | None) -> str:
    """In LaTeX it is a comment. In Markdown, text that is laid out by indents is fenced."""
    if markup == "html":
        return f'<pre style="white-space:pre-wrap">{escape(text)}</pre>'
    if markup == "markdown" and "\n " in text:
        fence = "``" + max(re.findall("`+", text), key=len, default="`")
        return f"{fence}\n{text}\n{fence}"
    if markup == "markdown":
        return _in_markdown(text)
    return commented(text) if markup == "latex" else text


def _in_markdown(text: str) -> str:
    return re.sub(r"([\\|*_`<\[\]$~&])", r"\\\1", text)


def commented(text: str) -> str:
    """As Prolog and LaTeX have it."""
    return textwrap.indent(text, "% ")


def headings(names: Iterable[str]) -> list[str]:
    return [name.replace("_", "\n") for name in names]


def section(title: str, lines: Sequence[str], rest: str, most: int = 12) -> str:
    """A title over its lines. ``rest`` is where to find any that are left out."""
    if len(lines) > most:
        lines = [*lines[:most], f"... and {len(lines) - most} more lines (see {rest})"]
    return f"{title}\n" + textwrap.indent("\n".join(lines), "  ") if lines else ""


def answer(outcome: object) -> str:
    return "no answer" if outcome is None else str(outcome)


def about_rows(rows: int, missing: int, unlabelled: int | None, dropped: bool) -> str:
    """A sentence on the rows behind a result."""
    parts = [counted(rows, "row")]
    if missing:
        parts.append(f"{missing:,} {'left out for' if dropped else 'with'} a missing value")
    if unlabelled:
        parts.append(f"{unlabelled:,} with no label")
    return "; ".join(parts) + "."


def share(volume: float | None, error: float | None = None) -> str:
    if volume is None:
        return ""
    return f"{100 * volume:.3g}%{'' if error is None else f' ± {100 * error:.1g}'} of the domain"


def facts(texts: Iterable[str]) -> str:
    """On one line, as they could be pasted into a file."""
    return " ".join(f"{text}." for text in texts) or "no facts."


def truth(holds: bool | None) -> str:
    return {True: "proved", False: "refuted", None: "unknown"}[holds]


def rule(number: int, table_row: int | None) -> str:
    return f"rule {number} (row {table_row} of the table)" if table_row else f"rule {number}"
