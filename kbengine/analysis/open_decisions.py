"""Decisions over open predicates. What regions leave unknown is tried on any facts.

The instance is one more open fact, and the decision is asked for its first answer.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any

from kbengine import layout
from kbengine.analysis import policies
from kbengine.analysis.claims import Claim
from kbengine.analysis.diff import Diff
from kbengine.analysis.distinctions import distinctions
from kbengine.analysis.gate import FIRST_ANSWERS, judge_on_facts
from kbengine.analysis.trial import Strength, Witness
from kbengine.analysis.verify import Verdict, Verification
from kbengine.geometry.axis import Kind
from kbengine.geometry.side import TEXTS
from kbengine.knowledge.evaluator import can_confirm
from kbengine.program import goals
from kbengine.program.names import CASE, VALUE, Feature, key
from kbengine.program.policy import Policy, check_chosen
from kbengine.reasoning.relations.claims import Subject
from kbengine.recognition.assumptions import Doubt, Open, Ranges, SeveralValues
from kbengine.study.predictors import TheoryPredictor
from kbengine.study.study import Study
from kbengine.syntax.terms import (
    Indicator,
    String,
    Term,
    Var,
    arguments,
    indicator,
    make,
    substitute,
    subterms,
)
from kbengine.theory import scope
from kbengine.translation import describe
from kbengine.translation.outcomes import Outcome, outcome_of, term_of

_INSTANCE, _NO_ANSWER = "the instance", "no answer"
_BY_NAME = (
    "Features were matched by name, but the two have them in different argument positions, so the "
    "same call may get different answers."
)
_CHANGED, _OUTCOMES = Var("Changed", -1), (Var("Outcome", -1), Var("Outcome", -2))


def compared(found: Diff, study: Study, chosen: Collection[Indicator]) -> Diff:
    is_alike = found.equivalent is None and not any(distinctions(study))
    if not (is_alike and (decisions := _Decisions.of(study, chosen))):
        return found
    holds, witness, notes, scope = decisions.judged(
        [decisions.answer(n, _OUTCOMES[0]) for n in range(2)]
    )
    answers = [arguments(own[0]) for own in witness.own_answers] if witness else []
    if answers and study.equality.same(*(decisions.outcome(a[-2]) for a in answers)) is not False:
        return found
    if holds is None:
        return replace(found, notes=(*found.notes, *notes))
    notes = (*notes, *[_BY_NAME] * decisions.is_reordered)
    found = replace(found, equivalent=holds, notes=notes, exact=holds, standard_error=None, **scope)
    if witness is None:
        return replace(found, disagreement_volume=0.0)
    facts, instance = decisions.facts(witness), decisions.instance(answers[0])
    return replace(found, disagreement_volume=None, witness=instance, facts=facts)


def verified(
    found: Verification, claims: Sequence[Claim], study: Study, chosen: Collection[Indicator]
) -> Verification:
    is_open = any(each.holds is None for each in found.properties)
    if not (is_open and (decisions := _Decisions.of(study, chosen))):
        return found
    verdicts, scope = [], {"covers": found.covers, "assumes": found.assumes}
    for claim, verdict in zip(claims, found.properties, strict=True):
        if verdict.holds is None and (goal := decisions.breaking(claim)) is not None:
            holds, witness, notes, scope = decisions.judged([goal])
            verdict = replace(verdict, holds=holds, notes=(*notes,))
            verdict = decisions.shown(verdict, claim, witness) if witness else verdict
        verdicts.append(verdict)
    notes = found.notes if any(each.holds is None for each in verdicts) else ()
    return Verification.of(found.name, verdicts, notes=notes, **scope)


class _Decisions:
    def __init__(self, study: Study, chosen: Collection[Indicator]) -> None:
        self._study, self._theories = study, study.theories
        reading = study.theories[0].theory.reading
        self._values: dict[Term, tuple[Feature, Var]] = {}
        """By how the feature is looked up, or by its place among the arguments."""
        self._conditions: list[Term] = []
        """What makes the facts those of one complete instance, within the domain."""
        self._is_bounded = True
        """Whether those say all that is declared."""
        self._places = [_places(each, study.theories[0]) for each in study.theories]
        self.is_reordered = any(each != sorted(each) for each in self._places)
        for each, places in zip(study.theories, self._places, strict=True):
            self._meet(each, places)
        by_place = [
            variable for name, (_, variable) in self._values.items() if isinstance(name, int)
        ]
        self._inputs: list[Term] = [CASE] if reading.shape.lookups else [*by_place]
        given = {f.predicate for t in study.theories for e in t.theory.features for f in e.facts}
        given.add(Indicator(_INSTANCE, len(self._inputs) + 1))
        self._given, own = given, {*chosen, *given} if chosen else ()
        self.policies = [Policy(each.theory.reading.written, own, given) for each in study.theories]
        check_chosen(chosen, (policy.graph for policy in self.policies))

    @staticmethod
    def of(study: Study, chosen: Collection[Indicator]) -> _Decisions | None:
        """None unless open predicates are all that is in doubt, and they are called as written."""
        theories = [each.theory for each in study.theories]
        readings = [theory.reading for theory in theories]
        if study.options["engine"] == "numpy" or study.equality.tolerance or not can_confirm():
            return None
        for theory, each in zip(theories, readings, strict=True):
            is_asked = any(fact.is_asked for feature in each.features for fact in feature.facts)
            if each.written.decision or each.shape.prints or is_asked or each.assumed(Ranges):
                return None
            if any(scope.doubts(theory)) or {*map(type, each.assumed(Doubt))} - {
                Open,
                SeveralValues,
            }:
                return None
        if len({bool(each.shape.lookups) or len(each.features) + 1 for each in readings}) > 1:
            return None
        found = _Decisions(study, chosen)
        has_open = any(each.assumed(Doubt) for each in readings)
        is_needed = has_open or any(p.graph.undefined - found._given for p in found.policies)
        return found if is_needed and not found._is_spelt_twice(tuple(found._conditions)) else None

    def _meet(self, each: TheoryPredictor, in_first: Sequence[int]) -> None:
        study, places = self._study, self._study.space.places(each.evaluator)
        several = {d.name for t in self._theories for d in t.theory.reading.assumed(SeveralValues)}
        for number, feature in enumerate(each.theory.features):
            name = feature.facts[0].term if feature.facts else in_first[number]
            if feature.name in several:
                continue
            if name not in self._values:
                self._values[name] = feature, Var("Value", -1 - len(self._values))
                self._conditions += _looked_up(*self._values[name])
            place, (_, value) = places.get(number), self._values[name]
            axis = study.space.declared(feature) if place is None else study.declared[place]
            self._is_bounded &= place is not None or not study.declares_rows
            if axis and not feature.is_flag:
                self._conditions += [make("integer", value)] * (axis.kind is Kind.INTEGER)
                self._conditions += describe.side_goals(value, axis.values, not axis.values & TEXTS)

    def _constants(self) -> Iterator[Term]:
        clauses = (c.term for each in self._theories for c in each.theory.reading.written.clauses)
        return _constants(tuple(clauses))

    def _is_spelt_twice(self, goal: Term) -> bool:
        """A cell matches a constant by value, and a goal matches it only as it is spelt."""
        own = {
            outcome_of(each): each for each in _constants(goal) if not isinstance(each, int | float)
        }
        return any(own.get(outcome_of(each), each) != each for each in self._constants())

    def answer(self, side: int, outcome: Var, changed: Var | None = None) -> Term:
        reading = self._theories[side].theory.reading
        inputs = [_CHANGED if each == changed else each for each in self._inputs]
        inputs = [inputs[place] for place in self._places[side]] if self.is_reordered else inputs
        otherwise = _NO_ANSWER if reading.otherwise is None else reading.otherwise
        arms = [(reading.call(inputs, outcome), "true"), (None, make("=", outcome, otherwise))]
        return goals.choice(arms)

    def breaking(self, claim: Claim) -> Term | None:
        """A goal that holds where the property is broken."""
        stated, (outcome, other) = claim.stated, _OUTCOMES
        by_name = {key(feature.name): value for feature, value in self._values.values()}
        named = [by_name.get(key(name)) for name in claim.names]
        if not all(named) or self._is_spelt_twice(stated.condition):
            return None
        spellings = [self._spellings(each) for each in stated.outcomes]
        steps = [self.answer(0, outcome)]
        if stated.feature is None:
            condition, unknowns = describe.with_features(stated.condition)
            values: dict[Var, Any] = dict(zip(unknowns, named, strict=True))
            steps.insert(0, substitute(condition, values.__getitem__))
            is_given = _is_among(outcome, spellings[0] if spellings else (_NO_ANSWER,))
            return goals.conjunction(
                [*steps, goals.negation(is_given) if stated.kind == "always" else is_given]
            )
        if (value := named[0]) is None or value not in self._inputs:
            return None
        own = [substitute(c, lambda v: _CHANGED if v == value else v) for c in self._conditions]
        steps += [*own, self.answer(0, other, value)]
        if stated.kind == "ignores":
            return goals.conjunction([*steps, goals.negation(_is_among(outcome, (other,)))])
        high, low = (outcome, other) if stated.kind == "rises" else (other, outcome)
        is_reversed = goals.disjunction(
            [
                make(",", _is_among(low, x), _is_among(high, y))
                for x, y in combinations(spellings, 2)
            ]
        )
        if not spellings:
            is_reversed = goals.conjunction(
                [make("number", high), make("number", low), make(">", high, low)]
            )
        return goals.conjunction([make(">", _CHANGED, value), *steps, is_reversed])

    def _spellings(self, outcome: Outcome) -> tuple[Term, ...]:
        same = self._study.equality.same
        found = {repr(each): each for each in self._constants() if same(outcome_of(each), outcome)}
        own = str(outcome) if outcome is None else term_of(outcome)
        return tuple((found | {repr(own): own}).values())

    def judged(
        self, sides: Sequence[Term]
    ) -> tuple[bool | None, Witness | None, Sequence[str], dict[str, Any]]:
        """With a goal for each policy. An answer holds the features' values, then two outcomes."""
        instance = make(_INSTANCE, _CHANGED, *self._inputs)
        wanted = (
            *self._inputs,
            *(value for _, value in self._values.values()),
            _CHANGED,
            *_OUTCOMES,
        )
        subjects = [
            Subject(policy, goals.conjunction([instance, *self._conditions, goal]), wanted)
            for goal, policy in zip(sides, self.policies, strict=True)
        ]
        trial = policies.trial_of(subjects, self._theories[0].loaded, allows_errors=len(sides) > 1)
        holds, witness, notes = judge_on_facts(trial)
        if witness and witness.strength < Strength.ANSWERS:
            facts = layout.facts(policies.written(witness.facts, self.policies[0]))
            holds, witness, notes = None, None, [f"Only one of them raises an error, given {facts}"]
        if witness and not self._is_bounded:
            holds, witness, notes = None, None, ["A witness may lie outside the range of the data."]
        names = sorted({p for each in subjects for p in each.open if p.name != _INSTANCE})
        read = (
            line for each in self._theories for line in each.theory.reading.sentences(doubts=False)
        )
        covers = f"{FIRST_ANSWERS}, with {policies.any_facts(names)}"
        set_aside = policies.scope(subjects)["assumes"]
        assumes = tuple(dict.fromkeys([*read, *set_aside]))
        notes = notes if holds is None else set_aside if witness else ()
        return holds, witness, notes, {"covers": covers, "assumes": assumes}

    def facts(self, witness: Witness) -> tuple[str, ...]:
        own = [fact for fact in witness.facts if (indicator(fact) or ("",))[0] != _INSTANCE]
        return policies.written(own, self.policies[0])

    def instance(self, answer: Sequence[Term]) -> dict[str, Any]:
        values = zip(self._values.values(), answer[len(self._inputs) :], strict=False)
        case = {"case": outcome_of(answer[0])} if self._inputs == [CASE] else {}
        return case | {feature.name: outcome_of(value) for (feature, _), value in values}

    def outcome(self, term: Term) -> Outcome:
        return None if term == _NO_ANSWER else outcome_of(term)

    def shown(self, verdict: Verdict, claim: Claim, witness: Witness) -> Verdict:
        *values, changed, outcome, other = arguments(witness.own_answers[0][0])
        instances, outcomes = [self.instance(values)], [self.outcome(outcome)]
        if claim.stated.feature is not None:
            name = next(name for name in instances[0] if key(name) == key(claim.names[0]))
            instances.append(instances[0] | {name: outcome_of(changed)})
            outcomes.append(self.outcome(other))
        return replace(
            verdict, witnesses=(*instances,), outcomes=(*outcomes,), facts=self.facts(witness)
        )


def _places(own: TheoryPredictor, first: TheoryPredictor) -> list[int]:
    """Where the first has each argument: the one of its name, or else the next that is left."""
    names, theirs = ([key(f.name) for f in each.theory.features] for each in (own, first))
    if own.theory.reading.shape.lookups or len({*names}) < len(names):
        return [*range(len(names))]
    left = (place for place, name in enumerate(theirs) if name not in names)
    return [theirs.index(name) if name in theirs else next(left) for name in names]


def _looked_up(feature: Feature, value: Var) -> Iterator[Term]:
    """Goals that give the variable the feature's one value."""
    other = Var("Other", value.serial)
    if feature.is_flag and feature.facts:
        fact = feature.facts[0]
        yes, no = (
            make("=", value, w) for w in ("true", "false")[:: 1 if fact.holds_on_yes else -1]
        )
        yield goals.choice([(fact.about(CASE, VALUE), yes), (None, no)])
    for fact in () if feature.is_flag else feature.facts:

        def apart(term: Term, mark: int) -> Term:
            return substitute(
                term,
                lambda v: (
                    v
                    if v in (CASE, value, other)
                    else Var(f"_{value.serial}_{mark}{v.name}", v.serial)
                ),
            )

        yield apart(fact.about(CASE, value), 0)
        yield goals.negation(
            make(",", apart(fact.about(CASE, other), 1), make("\\==", other, value))
        )


def _is_among(outcome: Term, others: Sequence[Term]) -> Term:
    """A number counts by its value, however it was computed."""

    def is_same(other: Term) -> Term:
        are_numbers = make(",", make("number", outcome), make("number", other))
        by_value, as_spelt = make("=:=", outcome, other), make("==", outcome, other)
        return goals.choice([(are_numbers, by_value), (None, as_spelt)])

    return goals.disjunction([*map(is_same, others)])


def _constants(term: Term) -> Iterator[Term]:
    return (part for part in subterms(term) if isinstance(part, str | String | int | float))
