"""How a message names an option: as the face that the user has come through spells it."""

from __future__ import annotations

from collections.abc import Container, Iterator
from contextlib import contextmanager
from contextvars import ContextVar


class Face:
    """Python's spelling. The command line and the MCP server each have a subclass."""

    def __init__(self, taken: Container[str] | None = None) -> None:
        self.taken = taken
        """The options of the function or command that was called, if that is known."""

    def option(self, name: str, value: object) -> str:
        return f"`{name}`" if value is None else f"`{name}={value!r}`"

    def verb(self, name: str) -> str:
        return name

    def offers(self, name: str) -> bool:
        return self.taken is None or name in self.taken

    def has_verb(self, name: str) -> bool:
        return True

    @contextmanager
    def speaking(self) -> Iterator[None]:
        token = FACE.set(self)
        try:
            yield
        finally:
            FACE.reset(token)


PYTHON = Face()
FACE = ContextVar("face", default=PYTHON)


def option(name: str, value: object = None) -> str:
    """By its keyword in Python, with the value that it would have there."""
    return FACE.get().option(name, value)


def verb(name: str) -> str:
    """A function, method or attribute, by its name in Python."""
    return FACE.get().verb(name)


def pointer(sentence: str, name: str) -> str:
    """A sentence to append that points to a verb, or nothing if the user cannot call that."""
    return f" {sentence}" if FACE.get().has_verb(name) else ""


def offers(name: str) -> bool:
    """Whether the user can give that option."""
    return FACE.get().offers(name)


def advice(words: str, name: str, value: object = None) -> str:
    """The words with an option in the place of ``{}``, or nothing if the user cannot give it."""
    return words.format(option(name, value)) if offers(name) else ""
