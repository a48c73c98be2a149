"""Proofs about one instance: why not another outcome, what forces this one, and what to ask."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Any, Unpack

from kbengine.analysis.advice import Restrictions, allowed
from kbengine.analysis.gate import proved
from kbengine.analysis.minimal import Minimal, minimal
from kbengine.analysis.partial import Partial, partial
from kbengine.analysis.why_not import Refusal, WhyNot, advised, refusals_of
from kbengine.data.binding import INSTANCE
from kbengine.data.frames import Data
from kbengine.errors import DataError, OptionError, listing, suggestion
from kbengine.faces import option
from kbengine.geometry.values import Value, plain
from kbengine.knowledge.knowledge_base import Source
from kbengine.options import StudyOptions, WhyNotOptions, checked
from kbengine.program import names
from kbengine.program.names import Feature
from kbengine.public import public
from kbengine.recognition.shape import Named
from kbengine.study.instance import decided
from kbengine.study.study import Study


@public
def why_not(
    knowledge_base: Source,
    instance: Mapping[str, object],
    outcome: str | float,
    data: Data = None,
    **options: Unpack[WhyNotOptions],
) -> WhyNot:
    """What keeps each rule from giving the outcome, and the nearest change that gives it.

    ``data`` or ``domain`` gives the ranges that distances are measured in. With ``data``,
    no new value is outside the range of the rows.

    >>> kbengine.why_not(kbengine.loads("f(X, a) :- X >= 3. f(_, b)."), {"x": 1}, "a").changes
    {'X': 3}
    """
    given = checked(options, WhyNotOptions)
    study = Study.of([knowledge_base], data, given, labels=False, hint=Named(tuple(instance)))
    [evaluator] = (each.evaluator for each in study.theories)
    cells, start, fired, actual = decided(study, instance)
    restrictions = Restrictions(
        fixed=_places(study, "fixed", given["fixed"], instance),
        only_up=_places(study, "only_up", given["only_up"], instance),
        only_down=_places(study, "only_down", given["only_down"], instance),
    )
    window, most = allowed(study, start, restrictions), given["alternatives"] or 0
    refusals: tuple[Refusal, ...] = ()
    found: dict[str, Any] = {"changes": {}, "distance": 0.0, "exact": True}
    if not study.equality.same(actual, outcome):
        refusals = refusals_of(evaluator, _rules_giving(study, outcome), cells, fired)
        found = proved(study, lambda gate: advised(gate, outcome, start, window, most))
    return WhyNot(
        wanted=outcome,
        outcome=actual,
        rule=fired or None,
        refusals=refusals,
        assumes=evaluator.theory.reading.sentences(),
        _theory=evaluator.theory,
        **found,
    )


def _rules_giving(study: Study, wanted: str | float) -> list[int]:
    decisions = study.predictors[0].decisions
    verdicts = [study.equality.same(outcome, wanted) for outcome in decisions.outcomes]
    if all(verdict is False for verdict in verdicts):
        known = listing(map(plain, decisions.constants)) or "all numbers"
        raise OptionError(f"no rule gives {wanted}. The outcomes are {known}.")
    return [rule for rule, verdict in enumerate(verdicts) if verdict]


def _places(
    study: Study, keyword: str, named: Collection[str], instance: Mapping[str, object]
) -> set[int]:
    [predictor], held = study.theories, list(named)
    features, keys = predictor.theory.features, set(map(names.key, held))
    known = [*study.space.names, *(feature.name for feature in features), *instance]
    for name in held:
        if names.key(name) not in map(names.key, known):
            raise OptionError(
                f"{option(keyword)} names {name}, which is not a feature.{suggestion(name, known)}"
            )
    return {
        place
        for number, place in study.space.places(predictor.evaluator).items()
        if features[number].candidates(held) or names.key(study.space.names[place]) in keys
    }


@public
def explain_minimal(
    knowledge_base: Source,
    instance: Mapping[str, object],
    data: Data = None,
    **options: Unpack[StudyOptions],
) -> Minimal:
    """A set of features that forces the outcome, from which none can be dropped.

    >>> rules = kbengine.loads("f(X, _, a) :- X > 3. f(_, Y, a) :- Y > 3. f(_, _, b).")
    >>> found = kbengine.explain_minimal(rules, {"x": 5, "y": 1})
    >>> found.sufficient, found.box
    (('X',), <Region X > 3>)
    """
    given = checked(options, StudyOptions)
    study = Study.of([knowledge_base], data, given, labels=False, hint=Named(tuple(instance)))
    start = decided(study, instance)
    return proved(study, lambda gate: minimal(gate, start))


@public
def explain_partial(
    knowledge_base: Source,
    instance: Mapping[str, object],
    data: Data = None,
    **options: Unpack[StudyOptions],
) -> Partial:
    """A feature that the instance leaves out is unknown: it may hold anything in its domain.

    One that is given as None is known to be missing.

    >>> rules = kbengine.loads("f(Age, Pay, no) :- Age < 18 ; Pay < 9. f(_, _, yes).")
    >>> found = kbengine.explain_partial(rules, {"age": 30})
    >>> found.outcome, found.possible, found.needs
    (None, ('no', 'yes'), ('Pay',))
    """
    given, hint = checked(options, StudyOptions), Named(declared=tuple(instance))
    study = Study.of([knowledge_base], data, given, labels=False, hint=hint)
    known = _known(study, instance)
    return proved(study, lambda gate: partial(gate, known))


def _known(study: Study, instance: Mapping[str, object]) -> dict[int, Value | None]:
    """By place. A misspelt name would silently leave its feature unknown, so it is refused."""
    [predictor], given, table = study.theories, list(instance), study.dataset.table
    features, places = predictor.theory.features, study.space.places(predictor.evaluator)
    known, strays = {}, set(given) - set(table.columns if table else ())
    for number, feature in enumerate(features):
        found = feature.candidates(given)
        if (place := places.get(number)) is not None:
            found = found or Feature.called(study.space.names[place]).candidates(given)
            if len(found) > 1:
                raise DataError(f"{feature.name} is given twice, as {' and '.join(found)}.")
            for name in found:
                known[place] = study.space.features[place].value(instance[name], INSTANCE)
        strays.difference_update(found)
    for name in sorted(strays):
        every = [feature.name for feature in features]
        hint = suggestion(name, every) or f" The features are {listing(every)}."
        raise DataError(f"{name} is not a feature.{hint}")
    return known
