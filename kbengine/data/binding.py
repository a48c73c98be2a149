"""Binds the features that a theory tests to named columns."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from kbengine.errors import DataError, listing, suggestion
from kbengine.faces import option
from kbengine.program import dates
from kbengine.program.names import Feature
from kbengine.theory.theory import Theory

INSTANCE = "the instance"


def bind(
    theory: Theory, tested: Iterable[int], columns: Sequence[str], source: str
) -> dict[int, str]:
    """The column of each tested feature. ``source`` is what messages call the table."""
    bound: dict[int, str] = {}
    owners: dict[str, Feature] = {}
    for number in tested:
        feature = theory.features[number]
        location = theory.written.at(feature.line)
        if len(found := feature.among(columns)) != 1:
            raise DataError(_unbound(feature, found, columns, source), location)
        if (owner := owners.setdefault(found[0], feature)) is not feature:
            raise DataError(
                f"{owner.name} and {feature.name} both match {found[0]} in {source}. Name the "
                f"features in order with {option('features')}.",
                location,
            )
        bound[number] = found[0]
    return bound


def _unbound(feature: Feature, found: Sequence[str], columns: Sequence[str], source: str) -> str:
    fix = f"Rename it, or name the features in order with {option('features')}."
    if found:
        return f"{feature.name} matches both {' and '.join(found)} in {source}. {fix}"
    if dates.is_date(feature.name):
        return dates.only_in_prolog(feature.name)
    hint = suggestion(feature.name, columns) or f" It has {listing(columns) or 'nothing'}."
    if source == INSTANCE and feature.spellings:
        given = listing(columns) or "nothing"
        return (
            f"the instance has no {feature.name}, only {given}. Give its value, or ? if it is "
            "missing."
        )
    if not feature.spellings:
        fix += f" If it is the outcome, give its number to {option('outcome')}."
        return (
            f"{feature.name} has no name in any clause, so it cannot be found in {source}.{hint} "
            f"{fix}"
        )
    if feature.is_lookup:
        predicate = f"{feature.name}/{1 if feature.is_flag else 2}"
        return f"{predicate} is not defined, and {source} has no {feature.name}.{hint}"
    return f"the rules test {feature.name}, but {source} has no {feature.name}.{hint} {fix}"
