"""Finds where two theories disagree, or that they never do."""

from __future__ import annotations

import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import chain
from operator import methodcaller
from typing import NamedTuple

import numpy as np

from kbengine import collector, layout
from kbengine.analysis import answers, formulas
from kbengine.analysis.defects import is_dead
from kbengine.analysis.diff import Diff, Disagreement, left_out
from kbengine.analysis.distinctions import distinctions, reordered
from kbengine.analysis.findings import Areas, notes_on, reached_by_missing
from kbengine.analysis.gate import Gate, Ruling
from kbengine.analysis.patterns import described
from kbengine.analysis.roll_up import rolled_up, volumes_by_rules
from kbengine.errors import listing
from kbengine.faces import option
from kbengine.geometry.condition import ALWAYS, any_of
from kbengine.geometry.index import Index
from kbengine.geometry.matching import holds
from kbengine.geometry.sums import has_arithmetic
from kbengine.geometry.values import Mask, Point, Rows
from kbengine.geometry.volume import ZERO, Volume, total
from kbengine.knowledge.firings import Firings
from kbengine.reasoning import sets
from kbengine.reasoning.reasoner import Block, Part, RuleTuple, largest_first
from kbengine.runtime.failures import RowError
from kbengine.study import volumes
from kbengine.study.contrast import Contraster
from kbengine.study.study import Study, exact_quantities
from kbengine.translation.outcomes import UNKNOWN, Formula, Outcome, outcome_text

_PROBES = 500


def diff_on_rows(study: Study) -> Diff:
    """With an opaque model, nothing is proved."""
    contraster, (first, second) = Contraster(study), study.predictors
    notes = ["An opaque model has no rules to analyse, so the two are compared only on the rows."]
    patterns = described(study, contraster, (), notes)
    return Diff(
        first=first.name,
        second=second.name,
        equivalent=False if len(contraster.differing) else None,
        disagreement_volume=None,
        regions=(),
        region_count=0,
        witness=None,
        clauses="",
        exact=False,
        standard_error=None,
        notes=tuple(notes),
        covers="the rows of the data",
        assumes=(),
        _is_whole="limit" in study.options,
        **contraster.totals(),
        **rolled_up(study, contraster, {}),
        **patterns,
    )


class _Found(NamedTuple):
    part: Part
    rules: RuleTuple
    """Where the part is not a box, the very rules that fire."""


class _Proved(NamedTuple):
    found: list[_Found]
    unsettled: list[Block]
    volume: Volume | None
    is_all: bool = True
    """Whether nothing was left out for the limit."""


class Differ:
    def __init__(self, gate: Gate) -> None:
        self._gate, self._study, self._reasoner = gate, gate.study, gate.reasoner()
        self._equality, self._areas = gate.study.equality, Areas(gate.study)
        self._notes = notes_on(self._reasoner)
        self._contraster = Contraster(gate.study)
        differing = self._contraster.differing
        self._differing = differing[~self._study.dataset.rows.is_incomplete()[differing]]
        self._incomplete = len(differing) - len(self._differing)

    @collector.paused()
    def diff(self) -> Diff:
        study = self._study
        found, unsettled, volume, is_all = self._prove()
        held = self._rows_in([each.part for each in found])
        boxed = [len(rows) for n, rows in held.items() if isinstance(found[n].part, Block)]
        regions = self._regions(found, held)
        ruling = self._judged(self._areas.witnesses[:1] or self._probe(unsettled), unsettled)
        witness = study.space.instance(ruling.witnesses[0]) if ruling.witnesses else None
        share = volumes.Share(None if volume is None else float(volume))
        if unsettled:
            self._notes.append(
                "Part of the domain could not be analysed, so the volume is an estimate."
            )
            share = volumes.estimate(self._reasoner, self._disagree, study.predictors)
        elif volume is None and self._reasoner.bounded:
            self._notes.append("The regions are proved, but the volume is an estimate.")
            share = volumes.estimate(self._reasoner, self._disagree, study.predictors)
        if len(regions) < len(found) or not is_all:
            rows = len(self._contraster.differing) if study.has_rows else None
            every = f"{'' if is_all else 'more than '}{len(found):,}"
            rest = left_out(regions, rows, share.value)
            self._notes.append(
                f"Only {len(regions)} of {every} regions are listed; see {option('limit')}.{rest}"
            )
        is_whole = not unsettled and (self._judged(None, ()) if regions else ruling).holds
        self._note_missing()
        self._notes += reordered(study)
        if study.has_rows and not study.has_accuracy:
            self._notes.append(exact_quantities())
        by_rules = rolled_up(study, self._contraster, self._volumes_by_rules(found))
        patterns = described(study, self._contraster, boxed, self._notes)
        return Diff(
            first=study.predictors[0].name,
            second=study.predictors[1].name,
            equivalent=ruling.holds,
            disagreement_volume=share.value,
            regions=tuple(regions),
            region_count=len(found),
            witness=witness,
            clauses=self._areas.clauses(),
            exact=bool(is_whole) and (share.exact or not self._reasoner.bounded),
            standard_error=share.error,
            **self._gate.scope(*self._notes, witnesses=[*self._areas.witnesses, *ruling.witnesses]),
            _is_whole="limit" in study.options,
            **self._contraster.totals(),
            **by_rules,
            **patterns,
        )

    def _judged(self, found: Sequence[Point] | None, unsettled: Sequence[Block]) -> Ruling:
        """On the claim that they differ nowhere, other than in the regions already found."""
        gate, (one, other) = self._gate, self._gate.raising
        differ = methodcaller("instance", lambda tried: self._equality.differing(*tried.answers))
        ruling = gate.judge(
            found or (None if unsettled else False),
            None if self._areas.witnesses else differ,
            within=any_of(c for each in gate.lists for c in each.stated) if gate.mixed else ALWAYS,
            raises=one & ~other | other & ~one,
            doubts=distinctions(self._study),
        )
        self._notes += ruling.notes
        return ruling

    def _volumes_by_rules(self, found: Sequence[_Found]) -> dict[RuleTuple, Volume | None]:
        if found and all(isinstance(each.part, Block) for each in found):
            return volumes_by_rules(self._gate)
        return {each.rules: each.part.volume for each in found}

    def _prove(self) -> _Proved:
        """Where they are proved to disagree, and the boxes that are left open."""
        reasoner, equality, lists = self._reasoner, self._equality, self._gate.lists
        if any(each.has_scores for each in lists):
            return self._prove_by_rules()
        overlay = reasoner.overlay(lists, lambda p: not equality.same(*self._outcomes(p)))
        if overlay is None:
            return self._prove_by_rules()
        found, unsettled = [], []
        for rules, blocks in overlay.items():
            one, other = self._outcomes(rules)
            is_plain = equality.same(one, other) is False
            for block in blocks:
                if is_plain or formulas.differ_throughout(
                    one, other, block, reasoner.axes, equality
                ):
                    found.append(_Found(block, rules))
                else:
                    unsettled.append(block)
        volume = total(v for each in found if (v := each.part.volume))
        return _Proved(found, unsettled, volume if reasoner.bounded else None)

    def _prove_by_rules(self) -> _Proved:
        """A part for each two rules that fire together and disagree."""
        reasoner, lists, rows = self._reasoner, self._gate.lists, self._study.dataset.rows
        differing = answers.paired(lists[0], lists[1], self._differs)
        (sure, _), known = sets.bounds(differing), rows[self._differing]
        most = self._study.options["limit"] or sys.maxsize
        known = known[np.flatnonzero(holds(sure, known))]
        reasoner.renew()
        parts, is_all = answers.combinations(reasoner, lists, "exclusive", differing, most, known)
        found = [_Found(part, rules) for rules, part in parts.items()]
        if not is_all and len(found) < most:
            self._notes += reasoner.doubts
            return _Proved(found, [reasoner.whole], None)
        reasoner.renew()
        volume = reasoner.volume(differing) if found else ZERO if reasoner.bounded else None
        for part in parts.values() if volume else ():
            part.volume = reasoner.volume(sets.where(part.condition))
        return _Proved(found, [], volume, is_all)

    def _differs(
        self, one: Outcome | Formula, other: Outcome | Formula
    ) -> answers.ConditionalTruth:
        """Plain formulas may differ only in their rounding, so they are not solved for."""
        verdict = answers.differs(self._equality, one, other)
        if isinstance(verdict, bool | None):
            return verdict
        return None if has_arithmetic(verdict) else verdict

    def _regions(
        self, found: Sequence[_Found], rows: Mapping[int, list[int]]
    ) -> list[Disagreement]:
        """Those with most rows, and then the largest."""
        study, blocks = self._study, [each.part for each in found]
        order = sorted(largest_first(blocks), key=lambda n: -len(rows.get(n, ())))
        listed = order[: study.options["limit"]]
        regions, points = [], []
        for position in listed:
            block, outcomes = blocks[position], self._outcomes(found[position].rules)
            points.append(formulas.witness(*outcomes, block, self._equality) or block.example())
            first, second = (outcome_text(outcome, study.space.names) for outcome in outcomes)
            name = f"{layout.answer(first)} vs {layout.answer(second)}"
            inside = rows.get(position, [])
            count = len(inside) if study.has_rows else None
            area = self._areas.add(block, name, self._by(found[position].rules), points[-1], count)
            figures = self._contraster.among(inside)
            regions.append(Disagreement(first=first, second=second, **area, **figures))
        self._confirm(points)
        return regions

    def _by(self, rules: RuleTuple) -> str:
        pairs = zip(rules, self._study.predictors, strict=True)
        one, other = (f"{f'rule {rule}' if rule else 'no rule'} of {p.name}" for rule, p in pairs)
        return f"where {one} and {other} fire"

    def _rows_in(self, blocks: Sequence[Part]) -> dict[int, list[int]]:
        """By position, the complete rows in each box on which they differ."""
        found: dict[int, list[int]] = {}
        if len(self._differing) and blocks:
            rows = self._study.dataset.rows[self._differing]
            for position, held in Index([block.condition for block in blocks]).every(rows):
                found.setdefault(position, []).extend(self._differing[held].tolist())
        return found

    def _note_missing(self) -> None:
        self._reasoner.renew()
        for each, decisions in zip(self._study.theories, self._gate.lists, strict=True):
            own = (rule.number for rule in each.theory.rules if not rule.is_guard)
            dead = [rule for rule in own if is_dead(self._reasoner, decisions, rule)]
            if rules := reached_by_missing(self._gate, decisions, dead):
                self._notes.append(
                    f"Only missing values reach rule {listing(rules)} of {each.name}, and "
                    "instances with missing values are not covered."
                )
        if self._incomplete:
            self._notes.append(
                f"They differ on {self._incomplete:,} of the rows with a missing value."
            )

    def _outcomes(self, rules: RuleTuple) -> tuple[Outcome | Formula, Outcome | Formula]:
        both = zip(self._gate.lists, rules, strict=True)
        one, other = (UNKNOWN if rule is None else each.outcomes[rule] for each, rule in both)
        return one, other

    def _differ(self, firings: Sequence[Firings]) -> Mask:
        columns = (p.answers_in(v) for p, v in zip(self._study.predictors, firings, strict=True))
        return self._equality.differing(*columns)

    def _confirm(self, points: Sequence[Point]) -> None:
        self._gate.confirm(points, lambda said: self._differ(said).all())

    def _disagree(self, rows: Rows) -> Mask:
        return self._differ(self._study.firings_on(rows))

    def _probe(self, blocks: Sequence[Block]) -> list[Point] | None:
        """An instance on which they disagree: a row of the data, or one found by trying some."""
        random, rows = np.random.default_rng(0), self._study.dataset.rows
        tries = chain(
            [rows[self._differing[:1]]] if blocks and len(self._differing) else [],
            (r for b in blocks[:20] for r in (Rows.of([b.example()]), b.sample(_PROBES, random))),
        )
        for tried in tries:
            with suppress(RowError):  # rules that need whole numbers, say
                if (disagree := self._disagree(tried)).any():
                    point = tried.point(int(disagree.argmax()))
                    if not all(each.evaluator.decisions.obstacles for each in self._study.theories):
                        self._confirm([point])
                    return [point]
        return None
