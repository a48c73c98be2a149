"""The back end for sums, for arithmetic, and for boxes that are too many to list.

A question goes to cubes for a few steps, then to some random points, and only then to a solver.
One about an instance and many trees first goes to branch and bound.
Whatever instance a solver gives is evaluated in floats before it is believed. Exact arithmetic only
suggests instances: that there is none must be shown with rounding.
"""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, partial
from itertools import islice, pairwise
from typing import Literal, NamedTuple

import numpy as np

from kbengine import budgets
from kbengine.deadline import Deadline
from kbengine.geometry.condition import (
    ALWAYS,
    Box,
    Condition,
    box,
    compared,
    comparisons,
    inputs_in,
    nodes,
    subterms,
)
from kbengine.geometry.matching import Evaluation, holds
from kbengine.geometry.side import Side
from kbengine.geometry.sums import balance_of, has_arithmetic
from kbengine.geometry.values import LARGEST_EXACT_INTEGER, Floats, Integers, Point, Rows, Value
from kbengine.geometry.volume import Volume
from kbengine.reasoning import libraries
from kbengine.reasoning.branching import Brancher
from kbengine.reasoning.convolution import Convolution
from kbengine.reasoning.cube_sets import Need
from kbengine.reasoning.cubes import Cubes
from kbengine.reasoning.distance import Distance, Nearest
from kbengine.reasoning.encoding import Encoding, Model
from kbengine.reasoning.reasoner import Part, Reasoner, WitnessedPart
from kbengine.reasoning.script import Attempt, is_exact
from kbengine.reasoning.sets import Instances, Truth, Where, bounds
from kbengine.reasoning.ties import beside_ties, every_instance

_STEPS_FOR_CUBES = 20_000
_STEPS_A_SECOND = 300_000
_MOST_SECONDS = 60
_PROBES = 4096
_PROBE_BYTES = 32 << 20
_MOST_CORRECTIONS = 200
_EXACT_ATTEMPTS = (Attempt(False), *(Attempt(True, m) for m in (0.0, 1e-12, 1e-9, 1e-6, 1e-3)))
_MOST_TIES = 8
_TIES_SEARCHED = 2
_SHARE_FOR_TIES = 0.4
_SHARE_FOR_BRANCHING = 0.5
_COST_UNITS = 10**9
_MOST_HALVINGS = 60
_NEGLIGIBLE = 1e-9
_TOLERANCE = 1e-4
"""The share by which the nearest instance may be too far, where there is arithmetic."""
_UNKNOWN = Nearest(None, math.inf, exact=False)

Found = Point | Literal[False] | None


class _Tried(NamedTuple):
    model: Model
    point: Point
    is_inside: bool


class Solver(Cubes):
    def renew(self, deadline: Deadline | None = None) -> None:
        super().renew(deadline)
        self._most_for_cubes = _STEPS_FOR_CUBES if budgets.current().back_end == "cubes" else 0
        self._seconds = min(self._steps / _STEPS_A_SECOND, _MOST_SECONDS)
        self._due, self._trial, self.is_tied = Deadline(0), self._most_for_cubes, False

    @property
    def spent(self) -> str | None:
        if self._grid.budget.deadline.has_passed:
            return "the time limit"
        return "the built-in work limit" if self._seconds <= 0 else None

    @contextmanager
    def _timed(self) -> Iterator[None]:
        started = time.monotonic()
        self._due = Deadline(min(self._seconds, self._grid.budget.deadline.left))
        try:
            yield
        finally:
            self._seconds -= time.monotonic() - started

    def _search(self, instances: Instances, need: Need) -> Part | Literal[False] | None:
        settled = self._by_cubes(instances, need)
        if settled is False or (settled and self._has_example_within(settled)):
            return settled
        if self.spent:
            return None
        with self._timed():
            sure, maybe = bounds(instances)
            if isinstance(found := self._instance(sure), list):
                point = found if need is Need.ANY else self._rounded(found, sure & self._within)
                return WitnessedPart(self, sure, point)
            is_empty = found is False and (sure is maybe or self._instance(maybe) is False)
            return False if is_empty else None

    def _has_example_within(self, part: Part) -> bool:
        return self._within is ALWAYS or bool(holds(self._within, Rows.of([part.example()]))[0])

    def _by_cubes(self, instances: Instances, need: Need) -> Part | Literal[False] | None:
        """They get fewer steps each time that they fail, and more when they succeed."""
        is_box = isinstance(instances, Where) and isinstance(instances.condition, Box)
        if (steps := 1 if is_box else min(self._grid.budget.left, self._trial)) <= 0:
            return None
        with self._grid.trial(steps):
            found = super()._search(instances, need)
        wanted = self._trial // 2 if found is None else self._trial * 2
        self._trial = min(max(wanted, self._most_for_cubes // 32), self._most_for_cubes)
        return found

    def volume(self, instances: Instances) -> Volume | None:
        if (found := super().volume(instances)) is not None or self.spent or not self.bounded:
            return found
        with self._timed():
            sure, maybe = bounds(instances)
            return self._convolution.volume(sure) if sure is maybe else None

    def shares(
        self, firsts: Sequence[Instances], seconds: Sequence[Instances], pairs: Integers
    ) -> tuple[Floats, Sequence[int]]:
        within, unknown = super().shares(firsts, seconds, pairs)
        if unknown and any(balance_of(test) for test in comparisons(self._conditions)):
            places = list(unknown)
            within[:, places], left = Reasoner.shares(self, firsts, seconds, pairs[places])
            return within, [places[each] for each in left]
        return within, unknown

    def nearest(self, instances: Instances, distance: Distance) -> Nearest:
        with self._timed():
            sure, maybe = bounds(instances)
            found = self._nearest(sure, distance)
            if found.exact and sure is not maybe:
                doubt = self._nearest(maybe, distance)
                return found._replace(exact=doubt.exact and doubt.distance >= found.distance)
        return found

    def is_locally_empty(self, instances: Instances) -> Truth:
        sure, maybe = bounds(instances)
        if sure is maybe:
            with self._timed():
                found = self._branched(sure & self._within, None)
            if found.exact or found.values is not None:
                return found.values is None
        return self.is_empty(instances)

    def _branched(self, condition: Condition, distance: Distance | None) -> Nearest:
        """It is not tried with the back end "solver", and believed no more than a solver is."""
        if not self._most_for_cubes:
            return _UNKNOWN
        due = self._due.share(_SHARE_FOR_BRANCHING)
        point, is_finished = self._brancher.search(condition, due, distance)
        if point is None:
            return Nearest(None, math.inf, is_finished)
        if not (self._admits(point) and Evaluation(Rows.of([point])).mask(condition)[0]):
            return _UNKNOWN
        return Nearest(point, distance(point) if distance else 0.0, is_finished)

    @cached_property
    def _brancher(self) -> Brancher:
        return Brancher(self._grid.rulers)

    @cached_property
    def _by_z3(self) -> Callable[..., libraries.Solved]:
        return partial(libraries.by_z3, libraries.z3_context())

    @cached_property
    def _convolution(self) -> Convolution:
        return Convolution(self._grid.rulers)

    @cached_property
    def _probes(self) -> Evaluation | None:
        if not self._most_for_cubes or not all(ruler.present for ruler in self._grid.rulers):
            return None
        count = min(_PROBES, 1 + _PROBE_BYTES // sum(1 for _ in nodes(self._conditions)))
        probes = Evaluation(self.whole.sample(count, np.random.default_rng(0)))
        for condition in self._conditions:
            probes.mask(condition)
        return probes

    def _instance(self, condition: Condition) -> Found:
        condition &= self._within
        if self._probes and (inside := self._probes.copy().mask(condition)).any():
            return self._probes.rows.point(int(inside.argmax()))
        return self._solved(condition)[0]

    def _solved(
        self,
        condition: Condition,
        distance: Distance | None = None,
        *,
        proves: bool = True,
        reach: float = math.inf,
    ) -> tuple[Found, bool]:
        """An instance, and whether its cells are proved to be the nearest.

        Unless it ``proves``, False means only that exact arithmetic has no instance. ``reach``
        is a distance within which the condition is known to lie.
        """
        if self._due.has_passed:
            return None, False
        encoding = Encoding(self._grid.rulers, condition)
        tried = partial(self._tried, encoding, condition, distance.start if distance else None)
        if not encoding.arithmetic:
            costs = _costs(encoding, distance) if distance else {}
            found = tried(partial(libraries.by_cp_sat, costs=costs), self._due)
            if not isinstance(found, _Tried):
                return found, True
            self.is_tied |= not found.is_inside
            return (found.point, found.model.is_best) if found.is_inside else (None, False)
        if distance:
            encoding.extents = {
                f: distance.within(reach, f, e) for f, e in encoding.extents.items()
            }
        for attempt in _EXACT_ATTEMPTS:
            if not (found := tried(partial(self._by_z3, attempt=attempt), self._due)):
                break
            if found.is_inside:
                return found.point, True
        if not attempt.margin and (found is None or not proves or is_exact(encoding)):
            return None if found is None else False, True
        return self._at_ties(encoding, condition, tried, attempt.whole), True

    def _at_ties(
        self,
        encoding: Encoding,
        condition: Condition,
        tried: Callable[..., _Tried | Literal[False] | None],
        whole: bool,
    ) -> Found:
        """What floats do where exact arithmetic gave no instance. Each miss rules out its like."""
        due, missed = self._due.share(_SHARE_FOR_TIES), list[Evaluation]()
        tests = encoding.arithmetic.values()
        while len(missed) < _MOST_TIES:
            attempt = Attempt(whole or bool(missed), rounded=missed)
            if (found := tried(partial(self._by_z3, attempt=attempt), due)) is False:
                return False
            if found is None:
                break
            missed.append(row := Evaluation(Rows.of([found.point])))
            candidates = [row.rows] * found.is_inside
            if len(missed) == 1 and (every := every_instance(encoding)) is not None:
                if not holds(condition, every).any():
                    return False
                candidates = [every]
            elif len(missed) <= _TIES_SEARCHED:
                cells = encoding.cells(found.model)
                candidates += beside_ties(encoding.rulers, cells, tests, found.point)
            if points := [p for rows in candidates for p in self._members(condition, rows)]:
                return min(points, key=lambda point: len(repr(point)))
        self.is_tied = True
        return None

    def _members(self, condition: Condition, rows: Rows) -> Iterator[Point]:
        """Some that meet it, with no number so large that Prolog's integers would do otherwise."""
        evaluation = Evaluation(rows)
        inside = evaluation.mask(condition).copy()
        for part in subterms(*(s for t in comparisons([condition]) for s in (t.left, t.right))):
            if not isinstance(part, int | float):
                inside &= ~(np.abs(evaluation.amount(part)) >= LARGEST_EXACT_INTEGER)
        points = (rows.point(int(row)) for row in np.flatnonzero(inside))
        return islice((point for point in points if self._admits(point)), _MOST_TIES)

    def _tried(
        self,
        encoding: Encoding,
        condition: Condition,
        start: Point | None,
        solve: Callable[[Encoding, float], libraries.Solved],
        due: Deadline,
    ) -> _Tried | Literal[False] | None:
        """A solver's instance, once it has its sums of points as floats have them."""
        for _ in range(_MOST_CORRECTIONS):
            if (seconds := due.left) <= 0:
                return None
            if not isinstance(model := solve(encoding, seconds), Model):
                return model
            point = self._point(encoding, model, start)
            row = Evaluation(Rows.of([point]))
            is_inside = self._admits(point) and bool(row.mask(condition)[0])
            if is_inside or not encoding.correct(model, row):
                break
        assert model
        return _Tried(model, point, is_inside)

    def _point(self, encoding: Encoding, model: Model, start: Point | None) -> Point:
        point: list[Value | None] = []
        for f, (ruler, mask) in enumerate(zip(encoding.rulers, encoding.cells(model), strict=True)):
            if f in model.numbers and model(encoding.is_number(f)):
                point.append(model.numbers[f])
            else:
                point.append(
                    ruler.example(mask) if start is None else ruler.nearest(mask, start[f])
                )
        return point

    def _admits(self, point: Point) -> bool:
        pairs = zip(self.axes, point, strict=True)
        return all(axis.admits(value) for axis, value in pairs if isinstance(value, float))

    def _rounded(self, point: Point, condition: Condition) -> Point:
        """An instance with fewer digits, in the same cells and still in the set."""
        exact = _in_arithmetic(condition)
        plain = [
            value if f in exact else ruler.example(ruler.cell_of(value))
            for f, (ruler, value) in enumerate(zip(self._grid.rulers, point, strict=True))
        ]
        return self._shortened(plain, exact, condition)

    def _shortened(self, point: Point, features: Iterable[int], condition: Condition) -> Point:
        for feature in features:
            if isinstance(value := point[feature], float) and abs(value) > _NEGLIGIBLE:
                units = (10 ** (math.floor(math.log10(abs(value))) - n) for n in range(1, 10))
                near = (
                    float(f"{f(value / u) * u:.12g}")
                    for u in units
                    for f in (round, math.floor, math.ceil)
                )
                tries = [[*point[:feature], number, *point[feature + 1 :]] for number in near]
                inside = holds(condition, Rows.of(tries))
                point = next(
                    (p for p, ok in zip(tries, inside, strict=True) if ok and self._admits(p)),
                    point,
                )
        return point

    def _nearest(self, condition: Condition, distance: Distance) -> Nearest:
        condition &= self._within
        if (branched := self._branched(condition, distance)).exact:
            return branched
        point, is_best = self._solved(condition, distance)
        if not isinstance(point, list):
            return branched._replace(exact=point is False and branched.values is None)
        if not is_best and branched.distance < distance(point):
            return branched
        if has_arithmetic(condition):
            point, is_best = self._bisected(condition, distance, point)
        return Nearest(point, distance(point), is_best)

    def _bisected(
        self, condition: Condition, distance: Distance, best: Point
    ) -> tuple[Point, bool]:
        """Z3 does not minimise arithmetic, so it is asked for instances that are ever nearer."""
        exact, least, proves = _in_arithmetic(condition), 0.0, False
        away = distance.quantity(self._grid.rulers, exact)
        for _ in range(_MOST_HALVINGS):
            middle = (least + (most := distance(best))) / 2
            # Exact arithmetic leads the way, and only the bound that it ends on needs a proof.
            if is_last := most - least <= most * _TOLERANCE / 100:
                if proves or not least:
                    break
                middle, least, proves = least * (1 - _TOLERANCE / 4), 0.0, True
            nearer = condition & compared("=<", away, middle)
            if (found := self._solved(nearer, distance, proves=proves, reach=middle)[0]) is None:
                break
            best, least = (best, middle) if found is False else (found, least)
            if is_last and found is False:
                break
        least *= proves
        # What is left of the tolerance buys fewer changes, and rounder ones.
        condition &= compared("=<", away, distance(best) * (1 + _TOLERANCE / 2))
        for feature in sorted(range(len(best)), key=lambda f: distance.along(f, best[f])):
            kept = condition & box({feature: Side.just(own := distance.start[feature])})
            found = best if best[feature] == own else self._solved(kept, distance, proves=False)[0]
            if isinstance(found, list):
                best, condition = found, kept
        best = self._shortened(best, exact, condition)
        return best, distance(best) <= max(least * (1 + _TOLERANCE), _NEGLIGIBLE)


def _in_arithmetic(condition: Condition) -> list[int]:
    return inputs_in(*(side for t in comparisons([condition]) for side in (t.left, t.right)))


def _costs(encoding: Encoding, distance: Distance) -> dict[int, int]:
    """The distance in whole numbers, less a constant. No change is free."""
    stretches = [
        [
            (distance.to_cells(f, ruler, mask) if mask else 0.0, end)
            for mask, end in encoding.stretches(f)
        ]
        for f, ruler in enumerate(encoding.rulers)
    ]
    unit = max((cost for each in stretches for cost, _ in each), default=0) / _COST_UNITS or 1.0
    return {
        end: math.ceil(cost / unit) - math.ceil(beyond / unit)
        for each in stretches
        for (cost, end), (beyond, _) in pairwise(each)
    }
