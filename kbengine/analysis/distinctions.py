"""What Prolog tells apart in two programs, though they are one theory."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping

from kbengine.errors import listing
from kbengine.faces import offers, option
from kbengine.program.names import CASE, VALUE
from kbengine.recognition.assumptions import Samples
from kbengine.study.predictors import TheoryPredictor
from kbengine.study.study import Study
from kbengine.syntax.terms import Compound, Indicator, arguments
from kbengine.syntax.writer import write_term
from kbengine.translation.outcomes import outcome_of


def distinctions(study: Study, *, loosely: bool = False) -> Iterator[str]:
    """A sentence on each. With rows there are none, since both programs then answer the cells."""
    one, other = study.theories
    if study.has_rows or one.theory.written.decision or other.theory.written.decision:
        return
    yield from spelt_apart(study, one, other, loosely=loosely)
    own, theirs = (_fields(study, each) for each in (one, other))
    for name in (name for name in own if own[name] != theirs.get(name, own[name])):
        yield (
            f"{name} is {own[name]} in {one.name}, but {theirs[name]} in {other.name}."
            + f" If those are the same feature, give {option('data')} with a column {name}."
            * offers("data")
        )
    for each in () if loosely else (one, other):
        for number in map(int, each.decisions.twice_typed):
            yield f"{each.name} gives both {number} and {number}.0, and Prolog tells those apart."
    doubtful = (s for each in (one, other) for s in each.theory.reading.assumed(Samples))
    for table in dict.fromkeys(table for samples in doubtful for table in samples.unconfirmed):
        facts = [_facts(each, table) for each in (one, other)]
        if all(facts) and facts[0] != facts[1]:
            yield f"The facts of {table} differ. If they are only samples, declare it dynamic."


def reordered(study: Study) -> Iterator[str]:
    """A sentence, if one predicate takes the same features in two orders."""
    readings = [each.theory.reading for each in study.theories]
    if readings[0].decision != readings[1].decision:
        return
    if any(each.written.decision or each.shape.lookups for each in readings):
        return
    own, theirs = (
        {place: number for number, place in study.space.places(each.evaluator).items()}
        for each in study.theories
    )
    if moved := [study.space.names[p] for p in own if own[p] != theirs.get(p, own[p])]:
        yield (
            f"Features were matched by name, but the two have {listing(moved)} in different "
            "argument positions, so the same call may get different answers."
        )


def spelt_apart(
    study: Study, one: TheoryPredictor, other: TheoryPredictor, *, loosely: bool = False
) -> Iterator[str]:
    """A sentence on each constant that they spell differently.

    ``loosely`` lets outcomes differ in their case, or as 1 and 1.0 do.
    """
    if study.has_rows or one.theory.written.decision or other.theory.written.decision:
        return
    own, theirs = (_spellings(study, each) for each in (one, other))
    for constant in (each for each in own if each in theirs):
        spelt = seen = {*own[constant], *theirs[constant]}
        if loosely and isinstance(constant, str | float):
            seen = {text.casefold().removesuffix(".0").strip("'") for text in spelt}
        if own[constant] != theirs[constant] and len(seen) > 1:
            ways = " and as ".join(sorted(spelt))
            yield f"A constant is spelt as {ways}, and Prolog tells those apart."


def _spellings(study: Study, theory: TheoryPredictor) -> Mapping[Hashable, list[str]]:
    """Of each outcome, rule by rule, and of each value of each feature."""
    found: dict[Hashable, list[str]] = {}
    as_spelt = theory.theory.as_spelt
    for number, place in study.space.places(theory.evaluator).items():
        for value, terms in theory.evaluator.decisions.usage[number].spellings.items():
            found[place, value] = sorted(write_term(as_spelt(term)) for term in terms)
    for rule in theory.theory.rules:
        if rule.outcome is not None and not theory.theory.shape.prints:
            key = study.equality.key(outcome_of(rule.outcome))
            found.setdefault(key, []).append(write_term(as_spelt(rule.outcome)))
    return found


def _fields(study: Study, theory: TheoryPredictor) -> dict[str, str]:
    """Where each feature that is a field of a record lies."""
    return {
        study.space.names[place]: f"argument {arguments(term).index(VALUE) + 1} of {term.name}"
        for number, place in study.space.places(theory.evaluator).items()
        for term in (fact.term for fact in theory.theory.features[number].facts)
        if isinstance(term, Compound) and len(term.args) > 2 and {CASE, VALUE} <= {*term.args}
    }


def _facts(theory: TheoryPredictor, table: Indicator) -> set[str]:
    clauses = theory.theory.reading.written.predicates.get(table, ())
    return {write_term(clause.head) for clause in clauses}
