"""Finds changes to an instance that give an outcome, among those that a person may make."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from kbengine.analysis.answers import agrees, counting, giving
from kbengine.analysis.attack import AnsweredRows
from kbengine.analysis.gate import Gate, Ruling
from kbengine.data.domains import NOES, YESES
from kbengine.errors import OptionError, listing
from kbengine.faces import option
from kbengine.geometry.axis import Axis, Kind
from kbengine.geometry.condition import ALWAYS, NEVER, Condition, box, hull, inputs_in
from kbengine.geometry.matching import holds
from kbengine.geometry.side import NOTHING, PRESENT, Side
from kbengine.geometry.values import Column, Mask, Point, Value
from kbengine.reasoning.distance import Distance, Nearest
from kbengine.reasoning.reasoner import Reasoner
from kbengine.reasoning.sets import where
from kbengine.study.instance import reach
from kbengine.study.study import Study
from kbengine.translation.outcomes import UNKNOWN

_SLACK = 1e-3
"""The share by which a probe must be nearer, to show that a change is not the nearest."""
_NONE = Nearest(None, math.inf, exact=True)


class Restrictions(NamedTuple):
    """Features by their places, under the names of the options."""

    fixed: Collection[int]
    only_up: Collection[int]
    only_down: Collection[int]


def allowed(study: Study, start: Point, restrictions: Restrictions) -> Condition:
    """The box in which changes lie. A feature may always keep its value."""
    sides = {}
    for feature, (axis, value) in enumerate(zip(study.proof_axes, start, strict=True)):
        side = _observed(axis, study.dataset.rows.columns[feature])
        is_up, is_down = feature in restrictions.only_up, feature in restrictions.only_down
        if is_up and is_down:
            raise OptionError(
                f"both {option('only_up')} and {option('only_down')} name {axis.name}. To keep it "
                f"unchanged, use {option('fixed')}."
            )
        if is_up or is_down:
            side &= _onward(study, feature, value, is_up=is_up)
        sides[feature] = Side.just(value) | (NOTHING if feature in restrictions.fixed else side)
    return box(sides)


def _onward(study: Study, feature: int, value: Value | None, *, is_up: bool) -> Side:
    """The values in one direction. Yes is above no, and a missing value leads nowhere."""
    axis = study.typical_axes[feature]
    is_yes_or_no = study.space.features[feature].is_flag or not axis.values - (YESES | NOES)
    if axis.kind is Kind.CATEGORY and is_yes_or_no:
        origin, goal = (NOES, YESES) if is_up else (YESES, NOES)
        return goal if value in origin else NOTHING
    if isinstance(value, str) or axis.values.texts:
        raise OptionError(
            f"{option('only_up' if is_up else 'only_down')} names {axis.name}, whose values have "
            f"no order. To keep it unchanged, use {option('fixed')}."
        )
    if value is None:
        return NOTHING
    return Side.closed(value, math.inf) if is_up else Side.closed(-math.inf, value)


def _observed(axis: Axis, column: Column) -> Side:
    """A column with no value at all says nothing."""
    if column.is_missing().all():
        return PRESENT
    if axis.kind is Kind.CATEGORY or np.isnan(column.numbers).all():
        return Side.of(column.distinct())
    return Side.closed(float(np.nanmin(column.numbers)), float(np.nanmax(column.numbers)))


class Adviser:
    """Changes keep to whole numbers where the rows do, unless no such change will do."""

    def __init__(self, gate: Gate, wanted: str | float, start: Point, window: Condition) -> None:
        self._gate, self._wanted, self._start, self._window = gate, wanted, start, window
        study, [self._decisions] = gate.study, gate.lists
        self._gives = cache(partial(agrees, study.equality, wanted))
        self._ranges = [_width(axis) or 1.0 for axis in study.known_axes]
        self._notes: list[str] = []
        tests = [window, *(self._keeping([feature]) for feature in range(len(start)))]
        for axes in dict.fromkeys(
            tuple(reach(study, start, like_the_rows=s)) for s in (True, False)
        ):
            self._reasoner: Reasoner = gate.reasoner(tests, axes=axes, missing=True)
            self._distance = Distance(axes, start, self._ranges)
            found = self._search(ALWAYS, self._distance)
            if found.values is not None or not found.exact:
                break
        self.nearest = self._judged(found, ALWAYS, self._distance)

    def alternatives(self) -> Iterator[Nearest]:
        """By the fewest features and then the least distance. None changes all that another does.

        The last has no values, and says whether it is proved that there are no more.
        """
        novel, found = ALWAYS, self.nearest
        while found.values is not None:
            if (found := self._sparsest(novel)).values is not None:
                yield found
                novel &= self._keeping_one(self._changed(found.values))
        yield found

    def notes(self) -> tuple[str, ...]:
        study, notes = self._gate.study, []
        if unscaled := [axis.name for axis in study.known_axes if not _width(axis)]:
            notes.append(
                f"Without {option('data')} or {option('domain')}, the distance is not scaled: it "
                f"is in the raw units of {listing(unscaled)}."
            )
        if computed := [rule for rule, o in enumerate(self._decisions.outcomes) if o == UNKNOWN]:
            notes.append(
                f"The outcome of rule {listing(computed)} cannot be analysed; only running it in "
                "Prolog gives it."
            )
        notes += self._notes
        if self._has_arithmetic:
            notes.append(
                "The rules use arithmetic, so the distance is within 0.01% of the smallest "
                "possible."
            )
        return self._gate.notes(*notes)

    @property
    def _has_arithmetic(self) -> bool:
        return bool(inputs_in(*self._decisions.quantities()))

    def _changed(self, point: Point) -> list[int]:
        return [f for f, value in enumerate(point) if value != self._start[f]]

    def _keeping(self, features: Collection[int]) -> Condition:
        return box({feature: Side.just(self._start[feature]) for feature in features})

    def _keeping_one(self, features: Sequence[int]) -> Condition:
        changing = box({feature: ~Side.just(self._start[feature]) for feature in features})
        return ~changing if features else NEVER

    def _sparsest(self, among: Condition) -> Nearest:
        """A toll on each change, above the distance of some sparsest one, puts the count first."""
        plain = self._distance
        self._reasoner.renew()
        count = replace(plain, ranges=[math.inf] * len(self._start), toll=1.0)
        if (fewest := self._search(among, count)).values is None:
            return self._judged(fewest, among, count)
        tolled = replace(plain, toll=plain(fewest.values) + 1)
        found = _nearer(self._search(among, tolled), fewest.values, tolled)
        if self._has_arithmetic and found.values:  # the tolls took most of the tolerance
            others = set(range(len(self._start))).difference(self._changed(found.values))
            closer = self._search(among & self._keeping(others), plain).values
            found = _nearer(found, closer or found.values, tolled)
        found = self._judged(found._replace(exact=found.exact and fewest.exact), among, tolled)
        return found._replace(distance=plain(found.values or ()))

    def _search(self, among: Condition, distance: Distance) -> Nearest:
        """Rules are taken from the nearest on, for as long as they are a few boxes."""
        reasoner, decisions, start = self._reasoner, self._decisions, self._start
        window, wanted = where(self._window & among), giving(decisions, self._gives)
        outline, targets, best = where(hull(self._window & among)), [], _NONE
        for position, case in enumerate(decisions.cases):
            if not case.certain or self._gives(decisions.outcomes[case.rule]) is not False:
                around = reasoner.boxes(outline & where(hull(case.condition)))
                blocks = (*around.sure, *around.unsure)
                targets += [(distance(block.nearest(start)), position) for block in blocks]
        for bound, position in sorted(targets):
            if bound >= best.distance:
                break
            found = reasoner.boxes(window & where(decisions.cases[position].condition) & wanted)
            for block in found.sure:
                best = _nearer(best, block.nearest(start), distance)
            if any(distance(block.nearest(start)) < best.distance for block in found.unsure):
                solved = reasoner.nearest(window & wanted, distance)
                is_better = solved.distance <= best.distance
                best = solved if is_better else best._replace(exact=solved.exact)
                break
        if not best.exact:
            self._notes += reasoner.doubts
        return best

    def _judged(self, found: Nearest, among: Condition, distance: Distance) -> Nearest:
        """Exact only if the gate says so, and with values only if Prolog gives them the outcome."""
        gate, window, axes = self._gate, self._window, distance.axes
        bound = found.distance - _SLACK * self._distance(found.values or ())

        def is_nearer(tried: AnsweredRows) -> Mask:
            mask = counting(tried.answers[0], self._gives) & holds(among, tried.rows)
            for row in np.flatnonzero(mask).tolist():
                point = tried.rows.point(row)
                is_inside = all(axis.admits(v) for axis, v in zip(axes, point, strict=True))
                mask[row] = is_inside and distance(point) < bound
            return mask

        ruling = Ruling(None)
        if found.exact:
            ruling = gate.judge(
                False, lambda attack: attack.probe(is_nearer, window, axes), within=window
            )
        for point in ruling.witnesses:
            found = Nearest(point, distance(point), exact=False)
        self._notes += ruling.notes
        if found.values is not None:
            same = gate.study.equality.same
            gate.confirm([found.values], lambda said: same(said[0].outcomes().item(), self._wanted))
        return found._replace(exact=bool(ruling.holds))


def _nearer(found: Nearest, point: Point, distance: Distance) -> Nearest:
    away = distance(point)
    return Nearest(point, away, found.exact) if away < found.distance else found


def _width(axis: Axis) -> float:
    """What a change of the feature is measured against; 0 for a number with no range."""
    if axis.kind is Kind.CATEGORY:
        return 1.0
    return axis.values.cuts[-1][0] - axis.values.cuts[0][0] if axis.bounded else 0.0
