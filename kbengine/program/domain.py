"""The ``feature/2`` facts that declare a feature's domain."""

from __future__ import annotations

import math
from collections.abc import Iterable

from kbengine.errors import Location, RulesError
from kbengine.files import plainly_spaced
from kbengine.geometry.axis import Axis, Kind
from kbengine.geometry.side import Side
from kbengine.geometry.values import Normaliser, Value, by_spelling, by_value, plain
from kbengine.program import dates
from kbengine.program.constants import are_codes, constant_value
from kbengine.program.names import key
from kbengine.syntax.terms import Compound, Term, arguments, indicator, is_a
from kbengine.syntax.writer import write_term

_FORMS = "real(Low, High), integer(Low, High) or one_of([Value, ...])"


def is_declaration(fact: Term) -> bool:
    """Whether a fact is meant as a declaration, well formed or not."""
    if not is_a(fact, "feature", 2):
        return False
    return isinstance(fact.args[1], Compound) or fact.args[1] in ("real", "integer")


def declared_text(fact: Term) -> str | None:
    """The feature that a fact ``feature(Name, text)`` names."""
    match fact:
        case Compound("feature", (str(name), "text")):
            return name
    return None


def coded(fact: Term) -> str | None:
    """The feature whose categories it lists, if only as texts can they be told apart."""
    match fact:
        case Compound("feature", (str(name), Compound("one_of", (tuple(items),)))):
            return name if are_codes(items) else None
    return None


def normaliser_in(fact: Term, texts: Iterable[str]) -> Normaliser:
    """How a declaration's categories are read, given the features that are text."""
    name = next(iter(arguments(fact)), "")
    return by_spelling if isinstance(name, str) and key(name) in map(key, texts) else by_value


def declarations(axes: Iterable[Axis], texts: Iterable[str]) -> list[Term]:
    return [*(Compound("feature", (name, "text")) for name in texts), *map(declaration, axes)]


def read_axis(fact: Term, location: Location, normalise: Normaliser = by_value) -> Axis:
    match fact:
        case Compound("feature", (str(name), "real" | "integer" as kind)):
            return Axis(name, Kind(kind), Side.closed(-math.inf, math.inf))
        case Compound("feature", (str(name), Compound("real" | "integer" as kind, (low, high)))):
            axis = Axis(name, Kind(kind), Side.closed(_end(low, location), _end(high, location)))
            fractional = any(isinstance(end, float) and end % 1 > 0 for end in (low, high))
            if not axis.values or (axis.kind is Kind.INTEGER and fractional):
                raise RulesError(
                    f"the range of {name} must run from low to high, with {kind} ends.", location
                )
            return axis
        case Compound("feature", (str(name), Compound("one_of", (tuple(items),)))) if items:
            values = [v for item in items if (v := constant_value(item, normalise)) is not None]
            if len(values) == len(items):
                return Axis(name, Kind.CATEGORY, Side.of(_as_cells(values, normalise)))
        case Compound("feature", (_, "text")):
            raise RulesError(
                "feature(Name, text) changes what the rules mean, so declare it in the rule file.",
                location,
            )
    raise RulesError(
        f"{write_term(fact)} is not a domain. Write feature(Name, Domain), with {_FORMS}.", location
    )


def _as_cells(values: list[Value], normalise: Normaliser) -> list[Value]:
    texts = {value: plainly_spaced(value) for value in values if isinstance(value, str)}
    if normalise is by_value:
        order = dates.order_shown(texts.values())
        texts = {value: dates.where_clear(text, order) for value, text in texts.items()}
    return [texts[value] if isinstance(value, str) else value for value in values]


def _end(term: Term, location: Location) -> float:
    if isinstance(term, int | float):
        return float(term)
    if term in ("inf", Compound("-", ("inf",))):
        return -math.inf if indicator(term) == ("-", 1) else math.inf
    raise RulesError(f"the end of a range must be a number, not {write_term(term)}.", location)


def declaration(axis: Axis) -> Term:
    """The fact that ``read_axis`` turns into this axis."""
    if axis.kind is Kind.CATEGORY:
        args: tuple[Term, ...] = (tuple(map(plain, axis.values.points() or ())),)
    else:
        args = tuple(plain(number) for number, _ in axis.values.cuts)
    return Compound("feature", (axis.name, Compound(axis.kind.value, args)))
