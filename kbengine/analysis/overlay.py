"""Lays several theories over each other, to see what each says where."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import TypeAlias

from kbengine.analysis.cover import Cover, Unknown
from kbengine.geometry.grid import Cube
from kbengine.geometry.overlap import Overlaps

Answers: TypeAlias = tuple[int | Unknown, ...]
"""For each theory, a rule that has the outcome it gives; 0 for no answer."""


def overlay(
    covers: Sequence[Cover], wanted: Callable[[Answers], bool] = lambda answers: True
) -> dict[Answers, list[Cube]]:
    """Disjoint cubes for each ``wanted`` combination of answers that occurs."""
    grid = covers[0].grid
    found: dict[Answers, list[Cube]] = {(label,): c for label, c in covers[0].by_outcome().items()}
    for count, cover in enumerate(covers[1:], 2):
        layer = [(cube, label) for label, cubes in cover.by_outcome().items() for cube in cubes]
        overlaps = Overlaps(grid, [cube for cube, _ in layer])
        combined: dict[Answers, list[Cube]] = {}
        for answers, cubes in found.items():
            for cube in cubes:
                meeting = overlaps.meeting(cube)
                grid.spend(5 * len(meeting))
                for other, label in map(layer.__getitem__, meeting):
                    combined.setdefault((*answers, label), []).append(cube & other)
        is_last = count == len(covers)
        found = {a: grid.fewest(c) for a, c in combined.items() if not is_last or wanted(a)}
    return found


def unanimous(votes: Sequence[Hashable], weights: Sequence[float]) -> Hashable:
    return votes[0] if len(set(votes)) == 1 else None


def first_answer(votes: Sequence[Hashable], weights: Sequence[float]) -> Hashable:
    return next((vote for vote in votes if vote is not None), None)


def majority(votes: Sequence[Hashable], weights: Sequence[float]) -> Hashable:
    cast = [vote for vote in votes if vote is not None]
    return next((vote for vote in cast if 2 * cast.count(vote) > len(cast)), None)


def heaviest(votes: Sequence[Hashable], weights: Sequence[float]) -> Hashable:
    totals: dict[Hashable, float] = {}
    for weight, vote in sorted(zip(weights, votes, strict=True), key=lambda pair: pair[0]):
        if vote is not None:
            totals[vote] = totals.get(vote, 0.0) + weight
    leaders = [vote for vote, total in totals.items() if total == max(totals.values())]
    return leaders[0] if len(leaders) == 1 else None


VOTES: Mapping[str, Callable[[Sequence[Hashable], Sequence[float]], Hashable]] = {
    "unanimity": unanimous,
    "majority": majority,
    "priority": first_answer,
    "weighted": heaviest,
}
"""Ways to settle on one of the theories' answers. None is an abstention, and a tie gives None."""
