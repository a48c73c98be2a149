"""What makes a function part of the public interface."""

from __future__ import annotations

import inspect
import textwrap
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from itertools import chain, repeat
from typing import Any, TypeVar, cast, get_args

from kbengine.arguments import conformed
from kbengine.faces import FACE, PYTHON, Face
from kbengine.options import Option, members

F = TypeVar("F", bound=Callable[..., Any])


def public(function: F) -> F:
    """Checks the types of its arguments, and spells out any ``**options`` for ``help``."""
    parameters = inspect.signature(function).parameters.values()
    named = [each for each in parameters if each.kind is not each.VAR_KEYWORD]
    names = [each.name for each in named if each.kind is not each.KEYWORD_ONLY]
    hints = {each.name: _hint(each, function) for each in named}

    def conform(name: str, value: object) -> object:
        return conformed(name, value, hints[name]) if name in hints else value

    def call(*given: object, **keywords: object) -> Any:
        listed = map(conform, chain(names, repeat(names[-1])), given)
        with (face if FACE.get() is PYTHON else FACE.get()).speaking():
            return function(*listed, **{name: conform(name, v) for name, v in keywords.items()})

    async def wait(*given: object, **keywords: object) -> Any:
        return await call(*given, **keywords)

    checking = wraps(function)(wait if inspect.iscoroutinefunction(function) else call)
    for keywords in (each for each in parameters if each.kind is each.VAR_KEYWORD):
        _document(checking, named, members(*get_args(_hint(keywords, function))))
    # A method's options may have been given to its object.
    is_method = "." in function.__qualname__
    face = PYTHON if is_method else Face(inspect.signature(checking).parameters)
    return cast(F, checking)


def _hint(parameter: inspect.Parameter, function: Callable[..., Any]) -> Any:
    """Any, if there is none or it is of a library that may not be installed."""
    with suppress(NameError, TypeError):
        return eval(parameter.annotation, function.__globals__)
    return Any


def _document(function: Any, own: list[inspect.Parameter], options: list[Option]) -> None:
    kind = inspect.Parameter.KEYWORD_ONLY
    own = own + [inspect.Parameter(each.name, kind, default=each.default) for each in options]
    function.__signature__ = inspect.signature(function).replace(parameters=own)
    lines = (
        textwrap.fill(
            f"{each.name}: {each.help}."
            + f" Choices: {', '.join(each.choices)}." * bool(each.choices),
            92,
            initial_indent="    ",
            subsequent_indent="        ",
        )
        for each in options
    )
    function.__doc__ = "\n".join([inspect.getdoc(function) or "", "", "Options:", *lines])
