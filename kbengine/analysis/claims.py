"""A property in terms of a theory's own features and outcomes, with its slips refused."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from kbengine.analysis.properties import Property
from kbengine.errors import RulesError, listing, suggestion
from kbengine.faces import advice
from kbengine.geometry.condition import Condition
from kbengine.geometry.values import plain
from kbengine.program.names import Feature, key
from kbengine.recognition.assumptions import Doubt
from kbengine.study.study import Study
from kbengine.theory.theory import Theory
from kbengine.translation import describe
from kbengine.translation.built_ins import Usage


class Claim(NamedTuple):
    stated: Property
    names: Sequence[str]
    """Of the features that it changes or tests, as the study has them."""
    condition: Condition
    """Over those."""
    words: Mapping[str, set[str]]
    """The categories that it tests each of them for."""


class ClaimReader:
    """A property may name a feature of the theory, a column, or what is declared."""

    def __init__(
        self, theory: Theory, columns: Sequence[str] | None, declared: Sequence[str]
    ) -> None:
        self._theory, self._columns, self._others = theory, columns, [*(columns or ()), *declared]
        self.tested: dict[Feature, Usage] = {}

    def claim(self, stated: Property) -> Claim:
        texts = [feature.name for feature in self._theory.features if feature.is_text]
        try:
            names, condition, usage = describe.read_condition(stated.condition, texts)
        except RulesError as problem:
            raise stated.error(problem.message) from None
        features = [self._feature(name, stated) for name in (*names, stated.feature) if name]
        words = {}
        for number, feature in enumerate(features[: len(names)]):
            self.tested.setdefault(feature, Usage()).add(use := usage.get(number, Usage()))
            words[feature.name] = {each for each in use.singled_out if isinstance(each, str)}
            self._refuse_other_features(feature, use, stated)
        return Claim(stated, [feature.name for feature in features], condition, words)

    def _refuse_other_features(self, feature: Feature, use: Usage, stated: Property) -> None:
        """In ``home == work``, the second name would be taken for a category."""
        others = [f.name for f in self._theory.features if not f.is_flag]
        for word in (t for terms in use.spellings.values() for t in terms if isinstance(t, str)):
            if (
                word in use.singled_out
                and Feature.called(word).candidates(others)
                and not feature.candidates([word])
            ):
                raise stated.error(
                    f"{word} is a feature. Compare two numbers with =:=, or name the categories, "
                    f"as in ({feature.name.lower()} == a, {word} == a). For a category that is "
                    f'spelt like a feature, write "{word}".'
                )

    def _feature(self, name: str, stated: Property) -> Feature:
        features = self._theory.features
        own = [f for f in features if key(f.name) == key(name)]
        own = own or [f for f in features if f.candidates([name])]
        if len(own) == 1:
            found = own[0].among(self._columns or ())
            return replace(own[0], name=found[0]) if found else own[0]
        for other in Feature.called(name).candidates(self._others):
            return Feature.called(other)
        known = [*(feature.name for feature in features), *self._others]
        hint = suggestion(name, known) or f" The features are {listing(dict.fromkeys(known))}."
        raise stated.error(f"{name} is not a feature.{hint}")


def refuse_slips(claims: Sequence[Claim], study: Study) -> None:
    """A misspelt outcome or category would make a claim one about nothing.

    An order that ranks all that the rules give vouches for its other outcomes too.
    """
    same, decisions = study.equality.same, study.theories[0].evaluator.decisions
    known, given = list(decisions.outcomes), list(map(plain, decisions.constants))
    for order in (each.stated.outcomes for each in claims if each.stated.feature is not None):
        if given and all(any(same(each, rank) for rank in order) for each in given):
            known += order
    for claim in claims:
        for word in claim.stated.outcomes:
            if all(same(word, each) is False for each in known):
                hint = suggestion(str(word), map(str, given))
                hint = hint or f" The rules give {listing(given) or 'numbers'}."
                raise claim.stated.error(f"no rule gives {word}.{hint}")
        _refuse_strange_categories(claim, study)


def _refuse_strange_categories(claim: Claim, study: Study) -> None:
    stated, [theory] = claim.stated, study.theories
    decisions = theory.evaluator.decisions
    known = [{*(axis.values.points() or ())} for axis in study.typical_axes]
    for number, place in study.space.places(theory.evaluator).items():
        known[place] |= decisions.usage[number].constants
    # Where the rules are not wholly understood, any word in them may be a category.
    is_unclear = decisions.obstacles or theory.theory.reading.assumed(Doubt)
    anywhere = theory.evaluator.as_written.constants if is_unclear else ()
    for name, words in claim.words.items():
        categories = known[study.space.names.index(name)]
        for word in sorted(words.difference(categories, anywhere)):
            hint = suggestion(word, sorted(each for each in categories if isinstance(each, str)))
            raise stated.error(
                f"{word} is not a known value of {name}.{hint} If it is valid, declare the "
                f"categories with feature/2{advice(', or give rows with {}', 'data')}."
            )
