"""The questions that analysis may ask about sets of instances, whatever answers them."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from kbengine.deadline import Deadline
from kbengine.geometry.axis import Axis
from kbengine.geometry.condition import Condition, hull
from kbengine.geometry.matching import holds
from kbengine.geometry.values import Floats, Integers, Point, Rows
from kbengine.geometry.volume import Volume
from kbengine.reasoning.distance import Distance, Nearest
from kbengine.reasoning.sets import Instances, Truth, where
from kbengine.translation.decisions import DecisionList

RuleTuple: TypeAlias = tuple[int | None, ...]
"""For each theory, the first rule with the outcome that it gives: 0 for none, None if unknown."""

ROUNDING = (
    "Rounding may decide a tie: a result that holds in exact arithmetic could be neither proved "
    "nor refuted in Prolog's floating-point arithmetic."
)


class Part(ABC):
    """A part of the domain that is not empty."""

    condition: Condition
    volume: Volume | None
    """None if it is not known, as it never is unless the domain is bounded."""

    def __bool__(self) -> Literal[True]:
        return True

    @abstractmethod
    def example(self) -> Point:
        """An instance in it, with round numbers."""

    @abstractmethod
    def extent(self, feature: int) -> tuple[float, float]:
        """Bounds on the values of a numeric feature."""

    @abstractmethod
    def sample(self, count: int, random: np.random.Generator) -> Rows:
        """Instances in it: uniformly, if the domain is bounded. Only a box is sure to give all."""


class Block(Part):
    """A box. Its condition is plain tests, which run on where the domain has no values."""

    @abstractmethod
    def nearest(self, start: Point) -> Point:
        """The instance in it that keeps each value that it can, and moves each number least."""


@dataclass(eq=False)
class WitnessedPart(Part):
    """A part that is known by its condition and one instance, and need not be a few boxes."""

    reasoner: Reasoner
    condition: Condition
    point: Point
    volume: Volume | None = None

    def example(self) -> Point:
        return self.point

    def extent(self, feature: int) -> tuple[float, float]:
        return self._hull.extent(feature)

    def sample(self, count: int, random: np.random.Generator) -> Rows:
        rows = self._hull.sample(count, random)
        return rows[np.flatnonzero(holds(self.condition, rows))]

    @property
    def _hull(self) -> Part:
        return self.reasoner.witness(where(hull(self.condition))) or self.reasoner.whole


class Boxes(NamedTuple):
    sure: Sequence[Block]
    """Disjoint, and in the set."""
    total: int
    """Of those, before any limit."""
    unsure: Sequence[Block]
    """These hold whatever else may be in the set."""


class Reasoner(ABC):
    """Answers yes, no or unknown, within a budget of steps and a deadline.

    It is made for some axes and conditions, and every set must be built from those conditions, or
    from the boxes that it gives.
    """

    axes: Sequence[Axis]
    is_tied = False
    """Whether rounding has left a question of this job open. ``ROUNDING`` says so."""

    @property
    def bounded(self) -> bool:
        return all(axis.bounded for axis in self.axes)

    @property
    @abstractmethod
    def whole(self) -> Block: ...

    @abstractmethod
    def renew(self, deadline: Deadline | None = None) -> None:
        """Starts a new job, with the whole budget."""

    @property
    @abstractmethod
    def spent(self) -> str | None:
        """What this job has passed, if anything: its budget, or the time limit."""

    @property
    def doubts(self) -> list[str]:
        """Sentences on why questions of this job were left open, where that is known."""
        stopped = f"The search stopped at {self.spent} before it finished."
        return [stopped] * bool(self.spent) + [ROUNDING] * self.is_tied

    @abstractmethod
    def witness(self, instances: Instances) -> Part | Literal[False] | None:
        """A part of the set, and all of it if the set is written as a box; False if it is empty."""

    @abstractmethod
    def is_empty(self, instances: Instances) -> Truth: ...

    def is_locally_empty(self, instances: Instances) -> Truth:
        """``is_empty``, for where one theory gives some answers within a box round an instance."""
        return self.is_empty(instances)

    def implies(self, one: Instances, other: Instances) -> Truth:
        return self.is_empty(one & ~other)

    @abstractmethod
    def volume(self, instances: Instances) -> Volume | None:
        """None if it is unknown, or the domain is not bounded."""

    @abstractmethod
    def boxes(self, instances: Instances, limit: int | None = None) -> Boxes:
        """The set as few boxes. With a limit, only the largest, in that order."""

    @abstractmethod
    def as_box(self, condition: Condition) -> Block | None:
        """The condition as one box, if it is quickly seen to be one."""

    @abstractmethod
    def joined(self, blocks: Sequence[Block]) -> Sequence[Block]:
        """Disjoint boxes made fewer."""

    @abstractmethod
    def overlay(
        self, theories: Sequence[DecisionList], wanted: Callable[[RuleTuple], bool] = lambda _: True
    ) -> dict[RuleTuple, Sequence[Block]] | None:
        """Disjoint boxes for each wanted combination of outcomes; None if there are too many."""

    def nearest(self, instances: Instances, distance: Distance) -> Nearest:
        """The instance of the set that is least far. The reasoner must know the start."""
        return Nearest(None, math.inf, exact=False)

    @abstractmethod
    def nearby(self, decisions: DecisionList, condition: Condition, before: int) -> Sequence[int]:
        """Positions of cases, in order, among which are all that meet the condition."""

    def shares(
        self, firsts: Sequence[Instances], seconds: Sequence[Instances], pairs: Integers
    ) -> tuple[Floats, Sequence[int]]:
        """For each pair of positions, the share of each set's volume that lies in the other.

        The shares come as two rows, with NaN for 0/0, and then the pairs that are unknown.
        """
        within, unknown = np.full((2, len(pairs)), np.nan), []
        for place, (one, other) in enumerate(pairs.tolist()):
            sets = firsts[one], seconds[other]
            common, *own = (self.volume(each) for each in (sets[0] & sets[1], *sets))
            if common is None or own[0] is None or own[1] is None:
                unknown.append(place)
            else:
                within[:, place] = common.within(own[0]), common.within(own[1])
        return within, unknown


def largest_first(blocks: Sequence[Part]) -> list[int]:
    """Positions by falling volume or, where there is none, from the simplest box."""
    sizes = [b.volume.rank() if b.volume else (False, -len(b.condition.sides)) for b in blocks]
    return sorted(range(len(blocks)), key=sizes.__getitem__, reverse=True)
