"""What all pictures share: axes, colours, text and legends.

Matplotlib is imported only to draw, so that the public names resolve without the extra.
"""

from __future__ import annotations

import io
import math
import re
from collections.abc import Sequence
from functools import cache, partial
from typing import TYPE_CHECKING, Any, TypeAlias, cast

from kbengine import extras
from kbengine.arguments import conformed

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes

LegendEntry: TypeAlias = "tuple[Artist | None, str]"
"""A line of a legend. Without a symbol, it is a heading."""

BLUE, ORANGE, GREEN, PINK = "#0072b2", "#e69f00", "#009e73", "#cc79a7"
PALETTE = (BLUE, ORANGE, GREEN, PINK, "#56b4e9", "#d55e00", "#f0e442", "#999999")
"""Okabe and Ito's colours, which colour-blind readers can tell apart."""
INK, MUTED, FAINT = "#1a1a1a", "#555555", "#dddddd"

LONG_NAME = 64
"""The letters that a name keeps where it can be wrapped."""

_NARROW_INCHES, _NARROW_LETTERS = 4.5, 46
_HEADING: dict[str, Any] = {"fontsize": 12, "weight": "bold"}


def axes_or_new(ax: Axes | None, width: float, height: float) -> Axes:
    """A new figure is unknown to pyplot, so it needs no display and no closing."""
    extras.require("report")
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    if ax is not None:
        return cast(Axes, conformed("ax", ax, Axes))
    return Figure((width, height), layout="constrained").add_subplot()


def rendered(ax: Axes, file_format: str) -> bytes:
    """The axes' whole figure, as the content of a file."""
    from matplotlib.figure import Figure

    assert isinstance(ax.figure, Figure)
    content = io.BytesIO()
    ax.figure.savefig(content, format=file_format, dpi=150, bbox_inches="tight", pad_inches=0.15)
    return content.getvalue()


def shortened(name: object, most: int = 32) -> str:
    """On one line. A long name loses its middle, since names tend to differ at an end."""
    text = " ".join(str(name).split())
    return text if len(text) <= most else f"{text[: most // 2 - 1]}…{text[-(most // 2) :]}"


def literal(text: str) -> str:
    """Text that Matplotlib will not take for mathematics."""
    return text.replace("$", r"\$")


def label(name: object, most: int = 32) -> str:
    return literal(shortened(name, most))


def wrapped(text: str, width: int) -> str:
    """On as many lines as it needs. A name such as ``a_b`` may break between its words."""
    lines = [""]
    for word in re.findall(rf"[^ _]{{1,{width}}}[ _]*|[ _]+", text):
        if len(lines[-1] + word.rstrip()) > width and lines[-1]:
            lines.append("")
        lines[-1] += word
    return "\n".join(map(str.rstrip, lines))


def tint(colour: str, strength: float) -> tuple[float, float, float]:
    """The colour, thinned with white."""
    from matplotlib.colors import to_rgb

    red, green, blue = (1 - strength * (1 - part) for part in to_rgb(colour))
    return red, green, blue


def set_title(ax: Axes, title: str, notes: Sequence[str] = ()) -> None:
    """A title, with small print between it and the picture. It is the last text to be added."""
    width = _NARROW_LETTERS if is_narrow(ax) else 72
    small = literal("\n".join(wrapped(note, width) for note in notes))
    heading = literal(wrapped(title, width * 2 // 3))
    if is_narrow(ax):  # from the figure's edge, since long ticks may leave the axes little width
        room = "\n" * math.ceil(1.5 * len(heading.splitlines()))
        above = ax.figure.suptitle(f"{room}{small or ' '}", x=0.02, ha="left", size=9, color=MUTED)
        ax.annotate(heading, (0, 1), xycoords=above, va="top", in_layout=False, **_HEADING)
    else:
        ax.set_title(heading, loc="left", pad=9 + 12 * len(small.splitlines()), **_HEADING)
        if small:
            place: dict[str, Any] = {
                "xycoords": "axes fraction",
                "textcoords": "offset points",
                "va": "bottom",
            }
            ax.annotate(small, (0, 1), (0, 6), fontsize=9, color=MUTED, **place)
    _find_glyphs(ax)


def is_narrow(ax: Axes) -> bool:
    """Whether the picture has a small figure to itself, which makes room for its texts."""
    figure = ax.figure
    is_own = len(figure.axes) == 1 and figure.get_constrained_layout()
    return is_own and figure.bbox.width < _NARROW_INCHES * figure.dpi


def text_height(ax: Axes) -> float:
    """In inches, of all that is written above and below the axes."""
    figure, whole = ax.figure, ax.get_tightbbox()
    assert whole
    outside = sum(each.get_window_extent().height for each in (*figure.legends, *figure.texts))
    return (whole.height - ax.bbox.height + outside) / figure.dpi + 0.2


def _find_glyphs(ax: Axes) -> None:
    """Matplotlib's own font lacks many scripts, which an installed one may have."""
    from matplotlib.text import Text

    for text in (ax.figure if is_narrow(ax) else ax).findobj(Text):
        if families := [*filter(None, map(_family_with, dict.fromkeys(text.get_text())))]:
            text.set_fontfamily([*text.get_fontfamily(), *dict.fromkeys(families)])


@cache
def _family_with(letter: str) -> str | None:
    from matplotlib.font_manager import findfont, fontManager, get_font

    if letter.isascii() or get_font(findfont("DejaVu Sans")).get_char_index(ord(letter)):
        return None
    fonts = (font for font in fontManager.ttflist if "Last Resort" not in font.name)
    return next((f.name for f in fonts if get_font(f.fname).get_char_index(ord(letter))), None)


def set_legend(ax: Axes, entries: Sequence[LegendEntry]) -> None:
    """Beside the picture or, in a narrow figure, under it, so that it hides nothing."""
    from matplotlib.patches import Patch

    beside = partial(ax.legend, loc="upper left", bbox_to_anchor=(1.02, 1), borderaxespad=0)
    under = partial(ax.figure.legend, loc="outside lower left")
    # The texts are set afterwards, because Matplotlib may drop a label that starts with "_".
    legend = (under if is_narrow(ax) else beside)(
        [symbol or Patch(visible=False) for symbol, _ in entries],
        ["-"] * len(entries),
        frameon=False,
        fontsize=9,
        handleheight=1.5,
        handlelength=2.4,
        labelspacing=0.35,
    )
    for text, (symbol, words) in zip(legend.get_texts(), entries, strict=True):
        lines = (wrapped(line, 36 if is_narrow(ax) else 28) for line in words.splitlines())
        text.set(text=literal("\n".join(lines)), fontweight="normal" if symbol else "bold")
