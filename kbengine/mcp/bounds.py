"""Cuts what a tool sends to a length that a model can read."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from itertools import islice
from typing import Any, TypeAlias

from kbengine.mcp.schema import Json
from kbengine.syntax.lexemes import format_number

_MOST_CHARACTERS = 40_000
_MOST_ITEMS, _MOST_TEXT = 100, 4000
_FITTED_TIMES = 8
_FEWEST_KEYS, _LEAST_TEXT = 30, 100  # enough to keep a result's own keys whole
_MOST_NOTES = 20
_WIDEST_INTEGER = 1024  # bits; JSON readers refuse or overflow on more

Rewording: TypeAlias = Callable[[str, str], str]
"""From a text and its place in a result, to the text that is sent."""


class Fitted(str):
    """Text that was already shortened with its meaning in mind, and so is given more room."""

    __slots__ = ()


def dumps(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def bounded_message(message: str, reworded: Rewording) -> str:
    return str(_Truncator(_MOST_ITEMS, _MOST_TEXT, reworded).cut(message, "message"))


def bounded(result: Json, reworded: Rewording = lambda text, _: text) -> Json:
    """The result, cut ever shorter until it fits, with a list of the cuts under ``truncated``."""
    items, characters = _MOST_ITEMS, _MOST_TEXT
    while True:
        truncator = _Truncator(items, characters, reworded)
        shown = {key: truncator.cut(value, key) for key, value in result.items()}
        notes = [*shown.pop("truncated", []), *truncator.notes]
        shown["truncated"] = notes[:_MOST_NOTES]
        if (unlisted := len(notes) - _MOST_NOTES) > 0:
            shown["truncated"].append(f"and {unlisted:,} more truncations")
        if not items or len(dumps(shown)) <= _MOST_CHARACTERS:
            return shown
        items, characters = items // 2, max(characters // 2, _LEAST_TEXT)


class _Truncator:
    """Cuts lists, mappings and text to a length, and notes where."""

    def __init__(self, items: int, characters: int, reworded: Rewording) -> None:
        self._items, self._characters, self._reworded = items, characters, reworded
        self.notes: list[str] = []

    def cut(self, value: Any, place: str) -> Any:
        match value:
            case int() if value.bit_length() > _WIDEST_INTEGER:
                return self.cut(format_number(value), place)
            case str():
                most = self._characters * (_FITTED_TIMES if isinstance(value, Fitted) else 1)
                value = self._reworded(value, place)
                kept = self._keep(len(value), most, "characters", place)
                text = value if kept == len(value) else value[:kept] + "..."
                return text.encode(errors="backslashreplace").decode()
            case list():
                kept = self._keep(len(value), self._items, "items", place)
                return [self.cut(item, f"{place}[{n}]") for n, item in enumerate(value[:kept])]
            case Mapping():
                kept = self._keep(len(value), max(self._items, _FEWEST_KEYS), "keys", place)
                pairs = ((self.cut(key, place), item) for key, item in islice(value.items(), kept))
                return {key: self.cut(item, f"{place}.{key}") for key, item in pairs}
        return value

    def _keep(self, length: int, most: int, unit: str, place: str) -> int:
        if length > most:
            self.notes.append(f"{place}: the first {most:,} of {length:,} {unit}")
        return min(length, most)
