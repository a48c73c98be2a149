"""The one type that every model is read as: a sum of trees and linear terms, a link, a cut-off."""

from __future__ import annotations

import math
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, TypeAlias, cast

from kbengine import limits
from kbengine.errors import Location, OptionError
from kbengine.faces import option
from kbengine.formats.ensembles.links import COMPLEMENT, IDENTITY, Link, Scaled, reaching, through
from kbengine.formats.tree import (
    Expansion,
    Tree,
    Within,
    flat_rules,
    fork,
    reached,
    relabelled,
    retested,
    size,
)
from kbengine.geometry.side import MISSING, NUMBERS, Side
from kbengine.geometry.values import Cell, Point
from kbengine.program.names import Feature
from kbengine.translation.arithmetic import threshold
from kbengine.translation.flat import RuleList
from kbengine.translation.outcomes import Outcome

PROBABILITY = "probability"
"""The outcome that reads a model of two classes as a quantity."""
ABOVE_ZERO, FROM_ZERO = threshold(">", 0), threshold(">=", 0)
_FLOAT32_STEP, _FLOAT64_STEP = 2.0**-23, 2.0**-52


class NoTheory(OptionError):
    """A model that cannot be read as a theory, though it may still be asked about rows."""


class UnsupportedModel(NoTheory):
    """The message names the model, or the part of it."""

    def __init__(self, what: str) -> None:
        super().__init__(f"{what} is not supported.")


def require_known(keys: Iterable[str], known: str, part: str) -> None:
    """A key that is not among the ``known`` words may change the predictions."""
    for key in sorted(set(keys).difference(known.split())):
        raise UnsupportedModel(f"the key {key} in {part}")


class Categories(NamedTuple):
    """Those of a feature, as the model's library holds them."""

    values: Sequence[object]
    are_a_type: bool = False
    """Whether it wants a column of pandas' category type."""


Node: TypeAlias = Expansion[Sequence[float], Within, int]
"""A node of a model's tree, with its children as their numbers."""


def numbered_fork(feature: int, side: Side, takes_missing: object, left: int, right: int) -> Node:
    return fork(feature, side | MISSING if takes_missing else side, left, right)


class Member(NamedTuple):
    """Guarded numbers, as a tree. Every instance reaches one of its leaves."""

    tree: Tree[Sequence[float], Within]
    scores: Sequence[int]
    """Those that it adds to. A leaf has a value for each."""


class Slope(NamedTuple):
    """A linear term: the weight times a feature, which is held between two ends."""

    feature: int
    weight: float
    score: int = 0
    low: float = -math.inf
    high: float = math.inf
    filling: float | None = None
    """What stands for a missing value. With none, the model then gives no answer."""
    centre: float = 0.0
    """A usual value of the feature, as far as the model tells."""

    def at(self, value: float | None) -> float:
        given = self.filling if value is None else value
        return math.nan if given is None else self.weight * min(max(given, self.low), self.high)


def gathered(members: Iterable[Member]) -> list[Member]:
    """Stops as soon as they have too many leaves."""
    found, leaves = [], 0
    for member in members:
        found.append(member)
        limits.LEAVES.check(leaves := leaves + size(member.tree))
    return found


class Deployment(NamedTuple):
    """How the user has asked for a model of two classes to be read."""

    threshold: float | None = None
    outcome: str | int | None = None

    @property
    def option(self) -> str:
        """The one that asks for it, or nothing for a model as it is."""
        if self.outcome == PROBABILITY:
            return option("outcome", PROBABILITY)
        return "" if self.threshold is None else option("threshold")

    def require_one_reading(self) -> None:
        if self.outcome == PROBABILITY and self.threshold is not None:
            raise OptionError(f"give {option('threshold')} or {self.option}, not both.")


AS_IT_IS = Deployment()


@dataclass(frozen=True)
class Additive:
    """Each score is its base, a leaf of each of its trees and its linear terms, over the divisor.

    With no classes, the outcome is the *level*: the mean of the linked scores. With two, the level
    is the second's probability. Where the scores are ranked, the class with the highest wins, and
    the first in a tie.
    """

    features: Sequence[str | int | Feature]
    trees: Sequence[Member]
    bases: Sequence[float]
    classes: Sequence[Cell] = ()
    divisor: float = 1
    slopes: Sequence[Slope] = ()
    links: Sequence[Link] = (IDENTITY,)
    """For as many scores, counted from the last. A classifier with no probability has none."""
    second: Side = ABOVE_ZERO
    """Where the second class wins: on the one score or, with several links, on the level."""
    margin: Link = IDENTITY
    """From the one score to what its library calls the decision function."""
    is_lone: bool = False
    """Whether it is just one decision tree, which is read as a rule for each leaf."""
    categorical: Container[int] = ()
    """The features whose values need not be numbers."""
    texts: Sequence[str] = ()
    """The features that are compared as text."""
    abstains: bool = False
    """Whether a further score counts the trees that give no answer. Then the model gives none."""
    admitted: Mapping[int, Side] = field(default_factory=dict)
    """Nor does it answer for other values of these features."""
    categories: Mapping[int, Categories] = field(default_factory=dict)

    @property
    def score_count(self) -> int:
        return len(self.bases) - self.abstains

    @property
    def is_ranked(self) -> bool:
        """Whether each class has a score of its own."""
        return self.score_count > max(len(self.links), 1)

    def deployed(self, deployment: Deployment) -> Additive:
        deployment.require_one_reading()
        if not deployment.option:
            return self
        if len(self.classes) != 2 or not self.links:
            has = f"has {len(self.classes)} classes" if self.classes else "is a regression model"
            has = "gives no probability" if len(self.classes) == 2 else has
            raise OptionError(
                f"{deployment.option} needs a model that gives the probability of one of two "
                f"classes, and this one {has}."
            )
        if deployment.threshold is None:
            return replace(self.unranked(), classes=())
        return self.cut_at(deployment.threshold)

    def cut_at(self, bound: float, positive: int = 1, *, by_margin: bool = False) -> Additive:
        """Of two classes, the ``positive`` wins from that probability or margin up."""
        model, link = self.unranked(positive), IDENTITY
        if by_margin:
            link = self.margin if positive else (*self.margin, Scaled(-1))
        elif not self.is_ranked:
            link = (IDENTITY if self.links[1:] else self.links[0]) + COMPLEMENT * (not positive)
        side = reaching(link, bound)
        return replace(model, second=side if positive else NUMBERS - side)

    def unranked(self, kept: int = 1) -> Additive:
        """Of two scores that are the probabilities of their classes, one is enough."""
        if not self.is_ranked:
            return self
        number = {kept: 0, 2: 1}

        def narrowed(member: Member) -> Member:
            places = [n for n, score in enumerate(member.scores) if score in number]
            tree: Tree[Sequence[float], Within]
            tree = relabelled(member.tree, lambda values: [values[n] for n in places])
            return Member(tree, [number[member.scores[n]] for n in places])

        trees = [narrowed(each) for each in self.trees if number.keys() & each.scores]
        bases = [base for score, base in enumerate(self.bases) if score in number]
        return replace(self, trees=trees, bases=bases, links=[IDENTITY if kept else COMPLEMENT])

    def level(self, scores: Sequence[float]) -> float:
        return sum(map(through, self.links, scores[-len(self.links) :])) / len(self.links)

    def winner(self, scores: Sequence[float]) -> int:
        """The number of a class."""
        if self.is_ranked or len(self.classes) == 1:
            return scores.index(max(scores))
        return int((self.level(scores) if self.links[1:] else scores[0]) in self.second)

    def scores_at(self, point: Point) -> tuple[list[float], float]:
        """With how far a library may round them, since some add in float32."""
        scores, sizes = [*self.bases], [*map(abs, self.bases)]
        terms = [(s.score, s.at(cast("float | None", point[s.feature]))) for s in self.slopes]
        for tree, adds_to in self.trees:
            values = reached(tree, point)
            terms += zip(adds_to, values, strict=True)
        for score, value in terms:
            scores[score] += value
            sizes[score] += abs(value)
        is_linked = bool(self.classes) or any(self.links)
        steps = (len(self.trees) + len(self.slopes) + 8) * self._step
        slack = steps * (max(sizes) / self.divisor + is_linked)
        return [score / self.divisor for score in scores[: self.score_count]], slack

    @property
    def _step(self) -> float:
        return _FLOAT64_STEP if self.is_lone else _FLOAT32_STEP

    def may_round_to(self, point: Point, own: float, other: float) -> bool:
        """Whether rounding can explain both of two quantities, or numbers of classes."""
        if not self.classes and math.isclose(own, other, rel_tol=8 * self._step):
            return True
        scores, slack = self.scores_at(point)
        if self.is_ranked:
            return max(scores) - min(scores[int(own)], scores[int(other)]) <= slack
        ends = [[score + way for score in scores] for way in (-slack, slack)]
        if self.classes:
            return {own, other} == set(map(self.winner, ends))
        low, high = sorted(map(self.level, ends))
        error = 8 * self._step * max(abs(low), abs(high), any(self.links))
        return all(low - error <= each <= high + error for each in (own, other))

    def retested(self, change: Callable[[Within], Within]) -> Additive:
        trees = [Member(retested(tree, change), scores) for tree, scores in self.trees]
        return replace(self, trees=trees)

    def named_features(self, location: Location | None = None) -> tuple[Feature, ...]:
        limits.FEATURES.check(len(self.features), location)
        found = tuple(f if isinstance(f, Feature) else Feature.from_label(f) for f in self.features)
        if len({feature.name for feature in found}) < len(found):
            raise OptionError("two of the model's features have one name.", location)
        return found

    def rules(self) -> RuleList:
        """Of a lone tree."""

        def answered(scores: Sequence[float]) -> Outcome:
            return self.classes[self.winner(scores)] if self.classes else self.level(scores)

        features, [(tree, _)] = self.named_features(), self.trees
        numeric = frozenset(n for n in range(len(features)) if n not in self.categorical)
        return RuleList(features, numeric, flat_rules(relabelled(tree, answered)))
