"""The features that several theories test, brought under common names."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import pairwise, zip_longest

from kbengine.data import binding
from kbengine.data.declarations import declared_axes
from kbengine.data.domains import Expectation, Observed
from kbengine.errors import listing, suggestion, warn
from kbengine.faces import option
from kbengine.geometry.axis import Axis
from kbengine.geometry.values import Cell, Column, Rows, Value, plain
from kbengine.knowledge.evaluator import Evaluator
from kbengine.program import names
from kbengine.program.names import Feature
from kbengine.syntax.terms import arguments
from kbengine.translation.built_ins import Usage
from kbengine.translation.decisions import DecisionList


class FeatureSpace:
    """The tested features, in a fixed order. With ``columns``, each is one of those."""

    def __init__(
        self,
        evaluators: Sequence[Evaluator],
        domain: Sequence[Axis] = (),
        columns: Sequence[str] | None = None,
        source: str = "the data",
        more: Mapping[Feature, Usage] | None = None,
    ) -> None:
        """``more`` are features that something other than a theory tests."""
        own = [(r.theory.written.source, r.theory.written.axes) for r in evaluators]
        self._declared = {axis.name: axis for axis in declared_axes(own, domain)}
        self.features: list[Expectation] = []
        self._place: dict[str, int] = {}
        self._looked_up: dict[str, Feature] = {}
        self._places: dict[Evaluator, dict[int, int]] = {}
        for evaluator in evaluators:
            theory, usage = evaluator.theory, evaluator.decisions.usage
            if columns is None:
                bound = self._by_own_names([theory.features[f] for f in usage], list(usage))
            else:
                bound = binding.bind(theory, usage, columns, source)
            self._places[evaluator] = {
                number: self._add(name, usage[number], theory.features[number])
                for number, name in bound.items()
            }
        for feature, use in (more or {}).items():
            self._add(feature.name, use, feature)
        if columns is None:
            self._warn_of_strangers(evaluators)
        known = [*(columns or ()), *(f.name for r in evaluators for f in r.theory.features)]
        self._warn_of_unused(known)

    def _by_own_names(self, features: Sequence[Feature], numbers: Sequence[int]) -> dict[int, str]:
        earlier = list(self._place)
        bound: dict[int, str] = {}
        taken: set[str] = set()
        own_keys = Counter(names.key(feature.name) for feature in features)
        for number, feature in zip(numbers, features, strict=True):
            own = names.key(feature.name)
            keyed = ((n, names.key(n)) for n in earlier if n not in taken)
            free = [n for n, key in keyed if own_keys[key] == (key == own)]  # no other's name
            found = [n for n in earlier if self._are_one(n, feature)]
            if not found and feature.spellings:
                found = feature.candidates([n for n in free if self._are_one(n, feature) is None])
            name = found[0] if len(found) == 1 else feature.name
            is_taken = name in taken or self._are_one(name, feature) is False
            bound[number] = f"{name} ({number + 1})" if is_taken else name
            taken.add(bound[number])
        return bound

    def _are_one(self, name: str, feature: Feature) -> bool | None:
        """Two findings are one if they are the same fact. None if they are not both findings."""
        pair = self._looked_up.get(name, Feature(name)), feature
        told = [[f.term for f in each.facts if each.is_flag and not f.is_asked] for each in pair]
        if not all(told) or len({len(arguments(terms[0])) for terms in told}) > 1:
            return None
        return told[0] == told[1]

    def _add(self, name: str, usage: Usage, feature: Feature) -> int:
        """The place of the feature with this name, which is added if it is new."""
        if name not in self._place:
            self._place[name] = len(self.features)
            self.features.append(Expectation(name))
            self._looked_up[name] = feature
        expectation = self.features[self._place[name]]
        expectation.add(usage, feature)
        for alias in (Feature.called(name), feature):
            expectation.declared = expectation.declared or self.declared(alias)
        return self._place[name]

    def declared(self, feature: Feature) -> Axis | None:
        """Its domain, even if no rule is known to test it."""
        return next(map(self._declared.get, feature.candidates(list(self._declared))), None)

    def _warn_of_strangers(self, evaluators: Sequence[Evaluator]) -> None:
        """With no columns to meet at, two names for one feature would pass for two features."""

        def foreign(own: Evaluator, other: Evaluator) -> list[str]:
            known = {names.key(feature.name) for feature in other.theory.features}
            places = set(self._places[own].values()) - set(self._places[other].values())
            return [
                n for p, n in enumerate(self.names) if p in places and names.key(n) not in known
            ]

        for one, other in pairwise(evaluators):
            own = foreign(one, other), foreign(other, one)
            if all(own):
                warn(
                    f"{listing(own[0])} and {listing(own[1])} are treated as different features. "
                    f"If they are the same, give them the same name, or use {option('features')}."
                )

    def _warn_of_unused(self, known: Sequence[str]) -> None:
        used = {feature.declared.name for feature in self.features if feature.declared}
        keys = {names.key(name) for name in known}
        for name in self._declared:
            is_unknown = name not in used and names.key(name) not in keys
            if is_unknown and (hint := suggestion(name, known)):
                warn(f"the domain declares {name}, which is not a feature.{hint}")

    @property
    def names(self) -> list[str]:
        return list(self._place)

    @property
    def texts(self) -> list[str]:
        return [feature.name for feature in self.features if feature.is_text]

    def places(self, evaluator: Evaluator) -> Mapping[int, int]:
        """Where each feature that the theory tests is, by the theory's own number for it."""
        return self._places[evaluator]

    def decisions(self, evaluator: Evaluator) -> DecisionList:
        """The theory's decision list, over this space's features."""
        return evaluator.decisions.renumbered(self._places[evaluator])

    def own_rows(self, evaluator: Evaluator, rows: Rows) -> Rows:
        """Rows with their columns in a theory's order. A feature that it never tests is missing."""
        place_of, absent = self._places[evaluator], Column.absent(len(rows))
        features = range(len(evaluator.theory.features))
        columns = (rows.columns[place_of[f]] if f in place_of else absent for f in features)
        return Rows(tuple(columns), len(rows))

    def instance(self, point: Sequence[Value | None]) -> dict[str, Cell]:
        cells = (None if value is None else plain(value) for value in point)
        return dict(zip(self._place, cells, strict=True))

    def open_axes(self) -> list[Axis]:
        return [feature.open_axis() for feature in self.features]

    def axes(
        self, observed: Sequence[Observed] | None = None, *, is_typical: bool = False
    ) -> list[Axis]:
        """The domains, given what data have shown of each feature, if there are data."""
        pairs = zip_longest(self.features, observed or ())
        return [feature.axis(seen, is_typical=is_typical) for feature, seen in pairs]
