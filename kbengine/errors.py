"""The one family of errors, and the one kind of warning."""

from __future__ import annotations

import difflib
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from itertools import islice


class Line(int):
    """The number of a line in a file other than its program's first."""

    source: str

    def __new__(cls, number: int, source: str) -> Line:
        line = super().__new__(cls, number)
        line.source = source
        return line

    def __reduce__(self) -> tuple[object, ...]:
        return Line, (int(self), self.source)


@dataclass(frozen=True)
class Location:
    """A place in a file. Lines and columns count from 1; 0 means unknown.

    A ``Line`` brings its own source.
    """

    source: str
    line: int = 0
    column: int = 0

    def __post_init__(self) -> None:
        if isinstance(self.line, Line):
            object.__setattr__(self, "source", self.line.source)

    def __str__(self) -> str:
        return ":".join(str(part) for part in (self.source, self.line, self.column) if part)


class KBEngineError(Exception):
    """Bad input or a limit. The message gives the place, the cause and the fix."""

    def __init__(self, message: str, location: Location | None = None) -> None:
        super().__init__(message, location)
        self.message = message
        self.location = location

    def __str__(self) -> str:
        return f"{self.location}: {self.message}" if self.location else self.message


class RulesError(KBEngineError):
    """Rules or a goal that cannot be read, or that raise an error when they run."""


class DataError(KBEngineError):
    """A table or an instance that cannot be read, or that does not fit the rules."""


class OptionError(KBEngineError, ValueError):
    """An argument with a value that has no meaning."""


class SandboxError(KBEngineError):
    """Rules or a goal that would do something the sandbox forbids."""


class LimitError(KBEngineError):
    """Work that was given up: it passed a limit on time, memory or size."""


class StoreError(KBEngineError):
    """A store that cannot be opened, read or written. It is left as it was."""


class SetupError(KBEngineError):
    """Something that must be installed is absent."""


class KBEngineWarning(UserWarning):
    """Something about a result that its reader should know."""


_FEW = 5
_collecting: ContextVar[list[str] | None] = ContextVar("warnings", default=None)


def warn(message: str, location: Location | None = None) -> None:
    text = f"{location}: {message}" if location else message
    if (said := _collecting.get()) is None:
        warnings.warn(text, KBEngineWarning, stacklevel=2)
    elif text not in said:
        said.append(text)


def first_few(said: Sequence[tuple[str, Location]], topic: str) -> list[tuple[str, Location]]:
    """Warnings on one topic, cut short when there are many."""
    if len(rest := said[_FEW:]) <= 1:
        return list(said)
    more = f"{len(rest):,} more warnings about {topic} are not shown. The first is here."
    return [*said[:_FEW], (more, rest[0][1])]


@contextmanager
def collected_warnings() -> Iterator[list[str]]:
    """Those of this thread alone, which Python's own filters cannot tell apart."""
    said: list[str] = []
    token = _collecting.set(said)
    try:
        yield said
    finally:
        _collecting.reset(token)


def listing(items: Iterable[object], most: int = 12) -> str:
    """Items for a message, cut short when there are many."""
    shown = [str(item) for item in islice(items, most + 1)]
    return ", ".join(shown[:most]) + (" and more" if len(shown) > most else "")


def assignments(values: Mapping[str, object]) -> str:
    """An instance for a message, with ? for a missing value."""
    return ", ".join(f"{name} = {'?' if v is None else v}" for name, v in values.items())


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence to append that offers the nearest known names, or nothing if none is near."""
    by_folded = {option.casefold(): option for option in known}
    near = difflib.get_close_matches(name.casefold(), by_folded, n=3)
    return f" Did you mean {' or '.join(by_folded[option] for option in near)}?" if near else ""


def check_choice(what: str, value: object, choices: Iterable[str]) -> None:
    allowed = list(choices)
    if value not in allowed:
        raise OptionError(f"{what} must be one of {', '.join(allowed)}, not {value!r}.")
