"""Finds a theory's gaps, conflicts, dead rules and redundant parts.

Each question is a search for a witness. It is answered True or False only with a proof, and None
where a clause that is not a union of boxes leaves it open.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from typing import NamedTuple

from kbengine.analysis.cover import Cover, Entry, Unknown
from kbengine.geometry.condition import Box, Condition, all_of
from kbengine.geometry.grid import Cube
from kbengine.geometry.partition import exists, find


class Overlap(NamedTuple):
    """Where an earlier rule fires although a later one would give another outcome."""

    earlier: int
    later: int
    cube: Cube


def answered(cover: Cover) -> Iterator[tuple[Cube, bool | Unknown]]:
    """The whole grid, labelled by whether the theory answers."""
    return cover.partition(lambda rule: cover.keys[rule] is not None)


def _fires_in(
    cover: Cover, cube: Cube, position: int, counts: Callable[[Entry], bool]
) -> Cube | None:
    """A part of the cube that no earlier entry takes, among those that count."""
    earlier = [(entry.cube, False) for _, entry in cover.meeting(cube, position) if counts(entry)]
    # Their order is free, and taking the larger first leaves fewer splinters.
    earlier.sort(key=lambda entry: (entry[0] & cube).bit_count(), reverse=True)
    return find(cover.grid, cube, earlier, True)


def is_dead(cover: Cover, rule: int) -> bool | None:
    own = [(cover.entries[position], position) for position in cover.positions[rule]]
    if any(e.certain and _fires_in(cover, e.cube, p, lambda _: True) is not None for e, p in own):
        return False
    if not cover.decisions.obstacles:
        return True
    might_fire = (_fires_in(cover, e.cube, p, lambda other: other.certain) for e, p in own)
    return None if any(cube is not None for cube in might_fire) else True


def changes_nothing(cover: Cover, rule: int, cubes: Sequence[Cube], *, alongside: bool) -> bool:
    """Whether it is proved to be all the same if the rule takes these cubes or leaves them.

    ``alongside`` says whether it keeps its own cubes meanwhile.
    """
    key, position = cover.keys[rule], cover.positions[rule][0]
    for cube in cubes:
        differing = [
            (entry.cube, place >= position and (cover.keys[entry.rule] != key or not entry.certain))
            for place, entry in cover.meeting(cube)
            if (entry.certain or place >= position) and (alongside or entry.rule != rule)
        ]
        may_fall_through = key is not None and not (alongside and cover.is_total)
        if exists(cover.grid, cube, differing, may_fall_through):
            return False
    return True


def is_plain(cover: Cover, rule: int) -> bool:
    """Whether the rule is certain, and its entries stand together with no cut that goes beyond."""
    positions = cover.positions[rule]
    if not positions or rule in cover.decisions.obstacles:
        return False
    after = cover.entries[positions[-1] + 1 : positions[-1] + 2]
    return positions[-1] - positions[0] < len(positions) and all(entry.rule for entry in after)


def is_redundant(cover: Cover, rule: int) -> bool:
    cubes = [cover.entries[position].cube for position in cover.positions[rule]]
    return changes_nothing(cover, rule, cubes, alongside=False)


def needless(
    cover: Cover, rule: int, conditions: Sequence[Condition], optional: Sequence[int]
) -> list[int]:
    """Those of a rule's ``optional`` conditions that can all be left out together."""
    grid = cover.grid
    dropped: set[int] = set()
    for candidate in optional:
        grid.spend(10 * len(conditions))
        kept = [c for n, c in enumerate(conditions) if n != candidate and n not in dropped]
        boxes = (grid.hull(condition) for condition in kept if isinstance(condition, Box))
        wider = grid.clip([reduce(int.__and__, boxes, grid.whole)], grid.whole)
        wider = grid.split(wider, all_of(c for c in kept if not isinstance(c, Box)))[0]
        if changes_nothing(
            cover, rule, grid.split(wider, conditions[candidate])[1], alongside=True
        ):
            dropped.add(candidate)
    return sorted(dropped)


def conflicts(cover: Cover, later: int) -> Iterator[Overlap]:
    """The earlier rules that contradict this one, other than exceptions and catch-alls."""
    grid, keys, decisions = cover.grid, cover.keys, cover.decisions
    if keys[later] is None or later in decisions.obstacles or not cover.positions[later]:
        return
    own = grid.cubes(decisions.stated[later])
    settled = {later}
    for cube in own:
        for position, entry in cover.meeting(cube, cover.positions[later][0]):
            earlier = entry.rule
            if earlier in settled or not entry.certain or keys[earlier] in (None, keys[later]):
                continue
            theirs = grid.cubes(decisions.stated[earlier])
            if theirs == [grid.whole] or not grid.split(theirs, decisions.stated[later])[1]:
                settled.add(earlier)
            elif (
                part := _fires_in(cover, cube & entry.cube, position, lambda _: True)
            ) is not None:
                settled.add(earlier)
                yield Overlap(earlier, later, part)
