"""Gets past errors as SWI-Prolog does: a clause with an error is reported and left out."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TypeAlias, TypeVar

from kbengine.errors import KBEngineError, RulesError, SandboxError, collected_warnings, warn
from kbengine.program.modules import Redefined
from kbengine.syntax import tokens
from kbengine.syntax.reader import without_script_line

T = TypeVar("T")
Texts: TypeAlias = Mapping[Path, str]

_MOST_ERRORS = 200
_LAYOUT = re.compile(tokens.LAYOUT)
_LAST_ON_ITS_LINE = re.compile(r"\.[ \t]*(%.*)?$", re.MULTILINE)
_FAULTS = RulesError, SandboxError


def despite_errors(load: Callable[[Texts], T], texts: Texts, errors: list[KBEngineError]) -> T:
    """Adds to ``errors`` each that it gets past. Any other is raised."""
    while True:
        try:
            with collected_warnings() as said:
                loaded = load(texts)
        except _FAULTS as error:
            if len(errors) >= _MOST_ERRORS:
                raise RulesError(f"It has over {_MOST_ERRORS} errors. Is it Prolog?") from None
            texts = _without_cause(error, load, texts)
            errors.append(error)
        else:
            for warning in said:
                warn(warning)
            return loaded


def _without_cause(error: KBEngineError, load: Callable[[Texts], object], texts: Texts) -> Texts:
    at = error.earlier if isinstance(error, Redefined) else error.location
    if at is None or (path := Path(at.source).resolve()) not in texts:
        raise error
    text = without_script_line(texts[path])
    if not (suspects := [*_spans_at(text, at.line, at.column)]):
        raise error

    def is_cause(span: range) -> bool:
        others = [each for each in suspects if each != span]
        with collected_warnings(), suppress(KBEngineError):
            try:
                load({**texts, path: _blanked(text, others)})
            except _FAULTS as again:
                return again.location == error.location
        return False

    cause = next(filter(is_cause, suspects[:-1]), suspects[-1])
    return {**texts, path: _blanked(text, [cause])}


def _spans_at(text: str, line: int, column: int) -> Iterator[range]:
    """The sentences that touch this place, or this line if the column is unknown."""
    lines = text.split("\n")
    if not 0 < line <= len(lines):
        return
    first = sum(len(each) + 1 for each in lines[: line - 1]) + max(column - 1, 0)
    last = first if column else first + len(lines[line - 1])
    end = 0
    while (layout := _LAYOUT.match(text, end)) and (start := layout.end()) <= last:
        if start == len(text):
            return
        end = tokens.end_of_clause(text, start)
        if end == len(text) and (stop := _LAST_ON_ITS_LINE.search(text, max(start, first))):
            end = stop.start() + 1  # a quote that is left open costs one clause
        if end > first or end == len(text):
            yield range(start, end)


def _blanked(text: str, spans: list[range]) -> str:
    for span in spans:
        blank = re.sub(r"[^\n]", " ", text[span.start : span.stop])
        text = text[: span.start] + blank + text[span.stop :]
    return text
