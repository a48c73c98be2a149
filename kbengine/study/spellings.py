"""Labels or groups that differ only in case: one, unless the rules or a domain tell them apart."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import TypeGuard

from kbengine.errors import warn
from kbengine.geometry.values import Cell
from kbengine.knowledge.space import FeatureSpace
from kbengine.program.names import Feature
from kbengine.syntax.writer import write_term
from kbengine.translation.outcomes import Equality


def stated_words(space: FeatureSpace, column: str) -> list[str]:
    """Those that are declared for a column, or that the rules test it for."""
    declared = space.declared(Feature.called(column))
    tested = (c for f in space.features if f.name == column for c in f.usage.constants)
    return [*{*(declared.values.texts if declared else ()), *filter(_is_word, tested)}]


def warn_of_joined(column: str, values: Iterable[Cell], equality: Equality) -> None:
    first: dict[Hashable, Cell] = {}
    for word in sorted(filter(_is_word, values)):
        if (other := first.setdefault(equality.key(word), word)) != word:
            warn(
                f"{column} has both {other} and {word}, which count as one. If case matters, "
                f"declare its values, as in feature({write_term(column)}, one_of([...]))."
            )
            return


def _is_word(value: object) -> TypeGuard[str]:
    return isinstance(value, str)
