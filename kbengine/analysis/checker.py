"""Finds a theory's gaps, conflicts, dead rules and redundant parts."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import islice, takewhile
from typing import NamedTuple, TypeVar

import numpy as np

from kbengine import collector
from kbengine.analysis import defects
from kbengine.analysis.attack import AnsweredRows
from kbengine.analysis.check import Check, Conflict, RedundantCondition
from kbengine.analysis.findings import Area, Areas, notes_on, reached_by_missing
from kbengine.analysis.gate import Gate, Ruling
from kbengine.errors import listing
from kbengine.faces import option
from kbengine.geometry.axis import Axis, Kind
from kbengine.geometry.condition import NEVER, Condition, any_of, renumbered, undefined
from kbengine.geometry.side import PRESENT
from kbengine.geometry.values import Mask, Point
from kbengine.knowledge.explanation import goal_text
from kbengine.program.annotations import ForbiddenOverlap
from kbengine.reasoning import sets
from kbengine.reasoning.back_ends import reasoner_for
from kbengine.reasoning.reasoner import ROUNDING, Part, WitnessedPart
from kbengine.study import volumes
from kbengine.study.performance import rule_support
from kbengine.translation.outcomes import Formula
from kbengine.translation.steps import RuleStep, Stepper

T = TypeVar("T")

_FEW_BOXES = 6


class _Overlap(NamedTuple):
    earlier: int
    later: int
    whole: sets.Instances
    witness: Point


class Checker:
    def __init__(self, gate: Gate) -> None:
        self._gate, self._study, [self._decisions] = gate, gate.study, gate.lists
        [self._predictor], self._limit = self._study.theories, self._study.options["limit"]
        self._theory, self._areas = self._predictor.theory, Areas(self._study)
        self._guards = {rule.number for rule in self._theory.rules if rule.is_guard}
        self._steps = self._own_steps()
        self._reasoner = gate.reasoner([c for _, each in self._steps.values() for c in each])
        self._notes = notes_on(self._reasoner)
        self._exact = True
        self._raising = [each for each in self._decisions.errors if gate.errors(each.condition)]

    @collector.paused()
    def _own_steps(self) -> dict[int, tuple[list[RuleStep], list[Condition]]]:
        """For each rule that is a whole clause, its goals and their conditions."""
        stepper, places = Stepper(self._theory), self._study.space.places(self._predictor.evaluator)
        found = {}
        for entry in self._theory.entries:
            if len(entry.rules) != 1 or not defects.is_plain(self._decisions, entry.rules[0]):
                continue
            rule = self._theory.rules[entry.rules[0] - 1]
            if rule.clause.line == entry.clause.line == rule.line:
                steps = stepper.steps(rule)
                conditions = [step.condition for step in steps if step.condition is not None]
                if len(conditions) == len(steps):
                    found[rule.number] = steps, renumbered(conditions, places)
        return found

    def _search(self, what: str, findings: Iterator[T], most: int | None = None) -> list[T]:
        """As many of the findings as there was time for. The search stops at the limit."""
        self._reasoner.renew()
        found = list(islice(findings, most and most + 1))
        self._note_if_spent(what)
        if self._reasoner.is_tied and ROUNDING not in self._notes:
            self._open(ROUNDING)
        if most and len(found) > most:
            self._notes.append(f"Only the first {most} {what} are listed; see {option('limit')}.")
        return found[:most]

    def _note_if_spent(self, what: str) -> None:
        if spent := self._reasoner.spent:
            self._open(f"The search for {what} stopped at {spent}, so there may be more.")

    def _in_time(self, rules: Iterable[int]) -> Iterator[int]:
        return takewhile(lambda _: not self._reasoner.spent, rules)

    def _open(self, note: str) -> None:
        self._exact = False
        self._notes.append(note)

    def _is_proved(self, ruling: Ruling) -> bool:
        self._exact &= ruling.holds is not None
        self._notes += ruling.notes
        return ruling.holds is True

    def check(self) -> Check:
        reasoner, decisions, equality = self._reasoner, self._decisions, self._study.equality
        numbers = [rule for rule in range(1, decisions.size + 1) if rule not in self._guards]
        gaps, is_total = self._gaps()
        coverage = volumes.Share(1.0)
        if self._guards or not (is_total and reasoner.bounded):
            coverage = volumes.coverage(reasoner, self._predictor, decisions)
        verdicts = dict(
            self._search("dead rules", ((r, self._is_dead(r)) for r in self._in_time(numbers)))
        )
        dead = [rule for rule, verdict in verdicts.items() if verdict]
        only_missing = reached_by_missing(self._gate, decisions, dead)
        meant = set(filter(self._asks_for_missing, only_missing))
        self._exact &= decisions.obstacles.keys() <= meant
        plain = [r for r, verdict in verdicts.items() if verdict is False and r in self._steps]
        if not self._is_proved(self._gate.judge(False, raises=self._gate.raising[0])):
            plain = []
        if self._has_guarded_arithmetic():
            plain = []
            self._notes.append(
                "Nothing is reported as redundant, since a test may be guarding against an error "
                "in a division or a root."
            )
        is_redundant = partial(defects.is_redundant, reasoner, decisions, equality=equality)
        redundant = self._search("redundant rules", filter(is_redundant, self._in_time(plain)))
        needed = self._in_time(sorted({*plain} - {*redundant}))
        needless = (each for rule in needed for each in self._needless(rule, is_total))
        needless_listed = self._search("redundant conditions", needless, self._limit)
        conflicts = self._conflicts(numbers)
        if unknown := [rule for rule in numbers if verdicts.get(rule) is None]:
            self._open(f"It is unknown whether these rules can fire: {listing(unknown)}.")
        return Check(
            name=self._predictor.name,
            source=self._theory.written.source,
            volume_coverage=coverage.value,
            gaps=tuple(gaps),
            conflicts=tuple(conflicts),
            dead_rules=tuple(r for r in dead if r not in meant),
            only_missing_rules=tuple(r for r in only_missing if r not in meant),
            redundant_rules=tuple(redundant),
            redundant_conditions=tuple(needless_listed),
            unknown_rules=tuple(unknown),
            lines={rule.number: rule.line or None for rule in self._theory.rules},
            table_rows={r.number: r.table_row for r in self._theory.rules if r.table_row},
            support=rule_support(self._study, self._predictor) if self._study.has_rows else None,
            clauses=self._areas.clauses(),
            exact=self._exact and coverage.exact,
            standard_error=coverage.error,
            **self._gate.scope(*self._notes, witnesses=self._areas.witnesses),
            _outcomes=[None if isinstance(o, Formula) else o for o in decisions.outcomes],
        )

    def _has_guarded_arithmetic(self) -> bool:
        risks = any_of(map(undefined, self._decisions.risks))
        return risks is not NEVER and not self._reasoner.is_empty(sets.where(risks))

    def _is_dead(self, rule: int) -> bool | None:
        if any(rule in error.rules for error in self._raising):
            return False  # without it there would be an answer in the place of its error
        if not (is_dead := defects.is_dead(self._reasoner, self._decisions, rule)):
            return is_dead
        return self._gate.judge(
            False,
            lambda attack: attack.instance(lambda tried: tried.fired[0] == rule),
            within=self._decisions.stated[rule],
        ).holds

    def _asks_for_missing(self, rule: int) -> bool:
        """Whether no values meet its own tests. Negations that clash by mistake admit any word."""
        stated = self._decisions.stated[rule]
        axes = [Axis(name, Kind.CATEGORY, PRESENT) for name in self._study.space.names]
        return bool(reasoner_for(axes, [stated]).is_empty(sets.where(stated)))

    def _gaps(self) -> tuple[list[Area], bool]:
        """The largest, and whether it is proved that there is none."""
        outcomes, guards = self._decisions.outcomes, self._guards
        unanswered = sets.decided(
            self._decisions, lambda r: outcomes[r] is None and r not in guards
        )
        found = self._reasoner.boxes(unanswered, self._limit or sys.maxsize)
        parts, total, is_open = list[Part](found.sure), found.total, bool(found.unsure)
        if is_open:
            self._reasoner.renew()
            sure, maybe = sets.bounds(unanswered)
            if (part := self._reasoner.witness(unanswered)) is False:
                is_open = False
            elif part and (sure is maybe or not parts):
                volume = self._reasoner.volume(unanswered)
                parts, total = [WitnessedPart(self._reasoner, sure, part.example(), volume)], 1
                is_open = sure is not maybe
        self._note_if_spent("gaps")
        if is_open and self._reasoner.is_tied:
            self._open(ROUNDING)
        if not (parts or is_open):
            missed = self._gate.judge(False, lambda attack: attack.instance(self._is_gap)).witnesses
            sure, _ = sets.bounds(unanswered)
            parts = [WitnessedPart(self._reasoner, sure, point) for point in missed]
            is_open |= bool(missed)
        if len(parts) < total:
            self._notes.append(
                f"Only {len(parts)} of {total:,} gaps are listed; see {option('limit')}."
            )
        if is_open:
            self._open("It is unknown whether there are other gaps; the coverage is an estimate.")
        points = [part.example() for part in parts]
        self._gate.confirm(points, lambda said: not said[0].answering().any())
        pairs = zip(parts, points, strict=True)
        gaps = [
            Area(**self._areas.add(part, "gap", "where no rule answers", point))
            for part, point in pairs
        ]
        return gaps, not (total or is_open)

    def _is_gap(self, tried: AnsweredRows) -> Mask:
        return tried.answers[0].is_missing() & ~np.isin(tried.fired[0], list(self._guards))

    def _conflicts(self, numbers: Sequence[int]) -> list[Conflict]:
        if self._theory.written.annotated(ForbiddenOverlap):
            return self._forbidden_overlaps()

        def overlaps() -> Iterator[_Overlap]:
            reasoner, decisions, equality = self._reasoner, self._decisions, self._study.equality
            for rule in self._in_time(numbers):
                for earlier, whole, witness in defects.conflicts(
                    reasoner, decisions, rule, equality
                ):
                    if witness is None:
                        self._open(f"It is unknown whether rules {earlier} and {rule} conflict.")
                    else:
                        yield _Overlap(earlier, rule, whole, witness)

        found = self._search("conflicts", overlaps(), self._limit)
        points, earlier = [each.witness for each in found], [each.earlier for each in found]
        self._gate.confirm(points, lambda said: said[0].fired.tolist() == earlier)
        return list(self._in_full(found, "where rule {} fires and rule {} holds"))

    def _forbidden_overlaps(self) -> list[Conflict]:
        def overlaps() -> Iterator[_Overlap]:
            for forbidden in self._theory.written.annotated(ForbiddenOverlap):
                (one, other), stated = forbidden.rules, self._decisions.stated
                both = sets.where(stated[one]) & sets.where(stated[other])
                if part := self._reasoner.witness(both):
                    yield _Overlap(one, other, both, part.example())
                else:
                    self._open(f"Rules {one} and {other} overlap, but no example was found.")

        self._notes.append(
            "The table cannot be used to predict until no rows overlap in a way that its hit "
            "policy forbids."
        )
        found = self._search("conflicts", overlaps(), self._limit)
        return list(self._in_full(found, "where rules {} and {} overlap"))

    def _in_full(self, overlaps: Sequence[_Overlap], wording: str) -> Iterator[Conflict]:
        """The search finds one part of each overlap. A conflict states all of it."""
        reasoner = self._reasoner
        for one, other, whole, witness in overlaps:
            reasoner.renew()
            found = reasoner.boxes(whole)
            boxes = () if found.unsure or found.total > _FEW_BOXES else found.sure
            condition = any_of(b.condition for b in boxes) if boxes else sets.bounds(whole)[0]
            part = WitnessedPart(reasoner, condition, witness, reasoner.volume(whole))
            name, by_rules = f"conflict_{one}_{other}", wording.format(one, other)
            fields = self._areas.add(part, name, by_rules, witness, boxes=boxes)
            yield Conflict(rules=(one, other), **fields)

    def _needless(self, rule: int, is_total: bool) -> Iterator[RedundantCondition]:
        steps, conditions = self._steps[rule]
        optional = [position for position, step in enumerate(steps) if step.is_test]
        equality = self._study.equality
        stake = defects.at_stake(self._decisions, rule, equality, alongside=True, is_total=is_total)
        for position in defects.needless(self._reasoner, conditions, optional, stake):
            yield RedundantCondition(rule, goal_text(steps[position].goal))
