"""Holds a caller's arguments to their annotations, once, at the entrance."""

from __future__ import annotations

import os
import reprlib
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from numbers import Integral, Real
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

from kbengine.errors import OptionError
from kbengine.faces import option

_IN_WORDS: dict[object, str] = {
    bool: "True or False",
    int: "a whole number",
    float: "a number",
    str: "a text",
    os.PathLike: "a path",
    Callable: "a function",
}


def alternatives(hint: Any) -> tuple[Any, ...]:
    return get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)


def conformed(name: str, value: object, hint: Any) -> Any:
    """The value as its annotation has it. A NumPy number, a series or an index is converted."""
    try:
        return _conformed(value, hint)
    except (TypeError, ValueError):
        problem = f"{option(name)} must be {_in_words(hint)}, not {reprlib.repr(value)}."
        raise OptionError(problem) from None


def _conformed(value: Any, hint: Any) -> Any:
    kinds = {_kind(each): get_args(each) for each in alternatives(hint)}
    plain = (kind for kind in kinds if kind not in (Mapping, Sequence, Collection))
    if Any in kinds or isinstance(value, tuple(plain)):
        return value
    if bool in kinds and value in (None, False, True):
        return bool(value)
    if isinstance(value, Integral) and (int in kinds or float in kinds):
        return int(value)
    if isinstance(value, Real) and (float in kinds or (int in kinds and not value % 1)):
        return float(value) if float in kinds else int(float(value))
    if isinstance(value, Integral) and str in kinds and os.PathLike not in kinds:
        return str(value)  # as a frame's columns may be named
    items = kinds.get(Sequence) or kinds.get(Collection)
    if Mapping in kinds and not (items and isinstance(value, list | tuple)):
        keys, values = kinds[Mapping]
        with suppress(TypeError):
            return {_conformed(k, keys): _conformed(v, values) for k, v in dict(value).items()}
    if isinstance(value, str):
        value = [value] if Collection in kinds else None
    if Sequence in kinds and isinstance(value, Mapping):  # its values would be lost
        raise TypeError
    if items and isinstance(value, Iterable):
        return [_conformed(item, items[0]) for item in value]
    raise TypeError


def _kind(hint: Any) -> Any:
    """Whether a text is among the choices is for its option to say."""
    return str if get_origin(hint) is Literal else get_origin(hint) or hint


def _in_words(hint: Any) -> str:
    def one(each: Any) -> str:
        if (kind := _kind(each)) in (Sequence, Collection):
            return f"a list, each item {_in_words(get_args(each)[0])}"
        return _IN_WORDS.get(kind) or f"{'an' if kind.__name__[0] in 'AE' else 'a'} {kind.__name__}"

    *others, last = dict.fromkeys(one(each) for each in alternatives(hint) if each is not NoneType)
    return f"{', '.join(others)} or {last}" if others else last
