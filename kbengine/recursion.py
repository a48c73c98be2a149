"""Recursion that is as deep as its input, without Python's call stack."""

from __future__ import annotations

from collections.abc import Generator
from typing import Any, TypeAlias, TypeVar, cast

T = TypeVar("T")

Recursive: TypeAlias = Generator[Any, Any, T]
"""A function that writes each recursive call as ``result = yield call(...)``."""


def run(call: Recursive[T]) -> T:
    """The result of a ``Recursive`` call. An exception ends every level at once."""
    stack: list[Recursive[Any]] = [call]
    result = None
    while stack:
        try:
            stack.append(stack[-1].send(result))
            result = None
        except StopIteration as finished:
            stack.pop()
            result = finished.value
    return cast(T, result)
