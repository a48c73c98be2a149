"""Which classes must not be missed: the rare ones, unless the user says what each miss costs."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Mapping
from typing import Any, TypeVar

from kbengine.errors import OptionError, listing, suggestion
from kbengine.faces import option

K = TypeVar("K", bound=Hashable)

RARE_SHARE = 0.2


def rare_classes(rows: Mapping[K, int]) -> list[K]:
    """``rows`` says how many each label has."""
    return [label for label, count in rows.items() if 0 < count < RARE_SHARE * sum(rows.values())]


def label_named(name: str, given: Any, labels: Collection[K], key: Callable[[Any], Hashable]) -> K:
    """The label that is ``given`` in the option of this ``name``."""
    for label in labels:
        if key(label) == key(given):
            return label
    hint = suggestion(str(given), map(str, labels)) or f" The labels are {listing(labels)}."
    raise OptionError(f"{option(name)} names {given}, which is not a label.{hint}")
