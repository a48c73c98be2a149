"""Makes one edit after another, for as long as held-out rows bear them out."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache, lru_cache
from itertools import islice, takewhile
from typing import NamedTuple

import numpy as np

from kbengine import limits
from kbengine.data.table import Table
from kbengine.errors import DataError, OptionError, RulesError
from kbengine.faces import option, verb
from kbengine.files import normalised
from kbengine.formats.detection import detected
from kbengine.geometry.values import Cell, Column, Floats, Integers, Mask, plain
from kbengine.metrics import noise
from kbengine.metrics.folds import folds_of
from kbengine.metrics.trades import chance_of_trade, prices
from kbengine.revision import repeats
from kbengine.revision.drafts import Costs, Draft, Fold
from kbengine.revision.outline import Constant, Outline
from kbengine.revision.plain_text import PlainOutline
from kbengine.revision.prolog import PrologOutline
from kbengine.revision.proposals import EditKind, Proposer, Suggestion
from kbengine.revision.recalls import RecallChange, Recalls
from kbengine.study.study import Study

_OUTLINES: dict[str, type[Outline]] = {"prolog": PrologOutline, "text": PlainOutline}
_TRIES = 3
"""For each edit. The first may be noise with half of ``noise.LEVEL``, the next a quarter, ..."""
_LOOKED_AT_FIRST = 4
"""So many statements. The others are looked at again only if no edit of these is borne out."""
_MOST_SEARCHED = 20_000
_MOST_OUTCOMES = 30
_PRESSURES = tuple(2.0**power for power in range(11))
"""What a class with a floor is made to weigh, in turn, until the floor is met."""


class Step(NamedTuple):
    kind: EditKind
    before: Draft
    after: Draft
    mended: int
    broken: int
    p_value: float
    costs: Costs


class _Aim(NamedTuple):
    """What a search is to gain."""

    costs: tuple[tuple[Cell, float], ...]
    pressure: float | None = None
    """If it is steered towards edits that keep the recalls."""


def _default_first(edits: list[Suggestion]) -> list[Suggestion]:
    """Before any new rule, which would answer the same rows with a needless test."""
    has_default = any(edit.kind == "add a default" for edit in edits)
    return sorted(edits, key=lambda edit: has_default and edit.kind == "add a rule")


class Reviser:
    def __init__(
        self, study: Study, text: str, admits: Callable[[Draft], bool], floors: Mapping[str, float]
    ) -> None:
        [self._theory], options = study.theories, study.options
        self._study, self._admits, self._place = study, admits, self._theory.theory.written.at(0)
        loaded = self._theory.loaded
        self._format = (loaded.original and loaded.options["format"]) or detected(normalised(text))
        if self._format not in _OUTLINES:
            raise self._needs_converting(
                f"only Prolog and plain text can be revised, not the format {self._format}."
            )
        if not (against := study.labelling.predictions or study.target):
            raise OptionError(
                f"revising needs rows, and {option('target')}, {option('predictions')} or "
                f"{option('model')}."
            )
        self.against = against
        searched, held_out, is_copy = self._split()
        self.search, self.held_out = self._fold(searched), self._fold(held_out)
        self.repeated_rows = int(is_copy.sum())
        self._evidence = np.flatnonzero(~is_copy[held_out])
        self.recalls = Recalls(study, searched, held_out, floors)
        self.start = self.held_out.read(text, confirmed=True)
        table, outline = self.search.table, self._outline(self.start)
        if self._theory.theory.reading.places or not any(s.decides for s in outline.statements):
            raise self._needs_converting(
                "the rules cannot be revised in the form that this file uses."
            )
        parts = sum(1 + max(len(each.parts), len(each.numbers)) for each in outline.statements)
        limits.PARTS.check(parts, self._place)
        names = [*map(table.find, options["use"] or ())] or dict.fromkeys(table.columns)
        if leaked := options["use"] and set(names) & set(study.labelling.columns):
            raise OptionError(f"{leaked.pop()} holds the answers, so it cannot be a feature too.")
        features = self._features(table.columns)
        self._usable = [name for name in names if name in features]
        self._locked = outline.locked(options["lock"])
        self._shortlist, self._admitted = cache(self._shortlist_of), cache(self._admitted_of)
        self._proposer = lru_cache(2)(self._proposer_for)
        self._promise: dict[_Aim, dict[str, float]] = {}
        self.search.read(text, confirmed=False)

    def _needs_converting(self, problem: str) -> RulesError:
        fix = f"Use {verb('dumps')} with {option('to', 'text')} first."
        return RulesError(f"{problem} {fix}", self._place)

    def _split(self) -> tuple[Integers, Integers, Mask]:
        """Positions of labelled rows to search and to hold out; and which rows copy an earlier one.

        The classes are in proportion, and a copy goes with its original.
        """
        study, labels = self._study, self._study.labelling.columns[self.against]
        table = self._table(rows := np.flatnonzero(~labels.is_missing()))
        if len(rows) < 2:
            raise DataError("revising needs at least two labelled rows.")
        columns = [*map(table.column, self._features(table.columns))]
        original = repeats.originals(columns, labels[rows])
        firsts, position = np.unique(original, return_inverse=True)
        strata = None if study.is_regression else study.equality.classes(labels[rows[firsts]])[0]
        folds = max(2, -(-len(rows) // _MOST_SEARCHED))
        searched = next(folds_of(len(firsts), strata, folds, 1, study.options["seed"]))[position]
        is_copy = np.zeros(len(labels), dtype=bool)
        is_copy[rows] = original != np.arange(len(rows))
        return rows[searched], rows[~searched], is_copy

    def _features(self, columns: Sequence[str]) -> list[str]:
        answers = self._study.labelling.columns
        return [name for name in columns if name not in answers and columns.count(name) == 1]

    def _table(self, rows: Integers) -> Table:
        dataset = self._study.dataset
        assert dataset.table is not None
        return dataset.table.take(dataset.row_numbers[rows] - 1 - dataset.table.rows_before)

    def _fold(self, rows: Integers) -> Fold:
        labels = self._study.labelling.columns[self.against]
        return Fold(self._study, self._table(rows), labels[rows], self._format)

    def _outline(self, draft: Draft) -> Outline:
        columns = self.search.table.columns
        theory = draft.loaded.evaluator(columns).theory
        bound = {n: feature.among(columns) for n, feature in enumerate(theory.features)}
        features = {found[0]: n for n, found in bound.items() if len(found) == 1}
        return _OUTLINES[self._format](draft.text, theory, features)

    def _outcomes(self) -> list[Constant]:
        """The theory's own, as it spells them, and then any other classes."""
        study, own = self._study, self._theory.decisions.constants
        classes = [] if study.is_regression else self.search.labels.distinct()
        spelt = {study.equality.key(value): plain(value) for value in [*classes, *own]}
        return list(spelt.values())[-_MOST_OUTCOMES:]

    def steps(self) -> list[Step]:
        """First any edits that it takes to reach the floors, and then those that lower the loss."""
        most, costs = self._study.options["edits"], self.recalls.costs
        steps = self._reaching(most)
        return steps + self._best_plan(self.end_of(steps), costs, most - len(steps))

    def _reaching(self, most: int) -> list[Step]:
        """A class that is short of its floor is given the least cost at which edits reach it."""
        costs = self.recalls.costs
        short = self.shortfalls(self.start)
        for pressure in _PRESSURES if short else ():
            raised = costs | {label: (costs.get(label) or 1.0) * pressure for label in short}
            plan = self._best_plan(self.start, raised, most)
            for count, step in enumerate(plan, 1):
                if not self.shortfalls(step.after):
                    return plan[:count]
        return []

    def _best_plan(self, start: Draft, costs: Costs, most: int) -> list[Step]:
        """The shorter of two plans, unless the longer is better beyond noise.

        The edit that gains most may be a new rule that only covers two faults up. So the second
        plan adds a rule only when no other edit is borne out.
        """
        lates: list[Collection[EditKind]] = [(), ("add a rule", "add an exception")]
        plans = [list(islice(self._plan(start, costs, late), most)) for late in lates]
        ends = [(plan[-1].after if plan else start, plan) for plan in plans]
        (near, short), (far, long) = sorted(ends, key=lambda end: (len(end[1]), len(end[0].text)))
        return long if self._chance(near, far, costs) <= noise.LEVEL else short

    def end_of(self, plan: Sequence[Step]) -> Draft:
        return plan[-1].after if plan else self.start

    def _plan(self, now: Draft, costs: Costs, late: Collection[EditKind]) -> Iterator[Step]:
        earlier = [self.start.text, now.text]
        while True:
            rounds = (
                (e for e in self._permitted(earlier, costs, most) if (e.kind in late) == is_late)
                for is_late, most in ((False, _LOOKED_AT_FIRST), (False, None), (True, None))
                if late or not is_late
            )
            if not (step := next(filter(None, (self._step(now, e, costs) for e in rounds)), None)):
                return
            yield step
            now = step.after
            earlier.append(now.text)

    def _permitted(
        self, earlier: Sequence[str], costs: Costs, most: int | None
    ) -> Iterator[Suggestion]:
        """The best edits of the last of these texts that keep the recalls of every one."""

        def keeps(edit: Suggestion) -> bool:
            return not any(self._harm(text, edit.text) for text in dict.fromkeys(earlier))

        def priority(edit: Suggestion) -> float:
            return float(self._gains(earlier[-1], edit.text, costs).sum()) * edit.discount

        aim = _Aim(tuple(costs.items()))
        edits = _default_first(self._shortlist(earlier[-1], aim, most))
        yield from (leading := list(takewhile(keeps, edits[:_TRIES])))
        edits = best = edits[len(leading) :]
        for pressure in _PRESSURES[::2] if self.recalls.has_floors else _PRESSURES[:1]:
            if all(map(keeps, best[:1])):
                break
            best = self._shortlist(earlier[-1], aim._replace(pressure=pressure), most)
            gaining = {edit.text: edit for edit in [*best, *edits] if priority(edit) > 0}
            edits = _default_first(sorted(gaining.values(), key=priority, reverse=True))
        yield from (edit for edit in edits if edit not in leading and keeps(edit))

    def _gains(self, before: str, after: str, costs: Costs) -> Floats:
        """On the searched rows."""
        old, new = self.search.answers(before), self.search.answers(after)
        assert old is not None
        assert new is not None
        return self.search.merit(new, costs) - self.search.merit(old, costs)

    def _shortlist_of(self, text: str, aim: _Aim, most: int | None) -> list[Suggestion]:
        return self._proposer(text, aim).shortlist(self._promise.setdefault(aim, {}), most)

    def _proposer_for(self, text: str, aim: _Aim) -> Proposer:
        fold, costs = self.search, dict(aim.costs)
        now = fold.read(text, confirmed=False)
        bonus = aim.pressure and self.recalls.bonus(now.answers, aim.pressure)

        def merit(answers: Column) -> Floats:
            return fold.merit(answers, costs) + (bonus(answers) if bonus else 0)

        outline, usable = self._outline(now), self._usable
        locked = [each for each in outline.statements if text[each.span] in self._locked]
        columns = {name: fold.table.column(name) for name in [*usable, *outline.columns]}
        return Proposer(fold, now, merit, outline, columns, usable, self._outcomes(), locked)

    def _step(self, now: Draft, edits: Iterable[Suggestion], costs: Costs) -> Step | None:
        fit = ((edit.kind, draft) for edit in edits if (draft := self._admitted(edit.text)))
        for attempt, (kind, draft) in enumerate(islice(fit, _TRIES), 1):
            step, level = self._measured(kind, now, draft, costs), noise.LEVEL / 2**attempt
            if step.p_value <= level and not self._unproven(step):
                return step
        return None

    def _measured(self, kind: EditKind, now: Draft, draft: Draft, costs: Costs) -> Step:
        old, new = (self.held_out.merit(each.answers, {}) for each in (now, draft))
        mended, broken = int((new > old).sum()), int((new < old).sum())
        return Step(kind, now, draft, mended, broken, self._chance(now, draft, costs), costs)

    def _unproven(self, step: Step) -> Collection[Cell]:
        """The rare classes, if the rows are too few to show that the edit is safe for them."""
        before, adds_tests = self._answers(step.before.text), step.kind.startswith("add")
        cautious = self.recalls.cautious_costs(before, adds_tests=adds_tests)
        chance = cautious and self._chance(step.before, step.after, {**cautious, **step.costs})
        return cautious if chance and chance > noise.LEVEL else ()

    def _chance(self, before: Draft, after: Draft, costs: Costs) -> float:
        """That the held-out rows would gain as much by luck. It is 1 for a net loss.

        A row that is mended might have had its old answer as its label, and one that is broken its
        new one. A copy of a row is no more evidence.
        """
        fold, rows = self.held_out, self._evidence
        gains = fold.merit(after.answers, costs) - fold.merit(before.answers, costs)
        if gains.sum() <= 0:
            return 1.0
        if not costs:
            return noise.lower_tail(int((gains[rows] < 0).sum()), int((gains[rows] > 0).sum()))
        old, new = (prices(each.answers, costs, self._study.equality) for each in (before, after))
        risks, rows = np.where(gains > 0, old, new), rows[gains[rows] != 0]
        return chance_of_trade(gains[rows], np.where(risks > 0, risks, np.abs(gains))[rows])

    def _admitted_of(self, text: str) -> Draft | None:
        draft = self.held_out.draft(text, confirmed=True)
        return draft if draft and self._admits(draft) else None

    def _answers(self, text: str) -> Column:
        """On the searched rows and then the held-out ones. A text that fails there gives none."""
        folds = (self.search, self.held_out)
        return Column.joined([f.answers(text) or Column.absent(len(f.table)) for f in folds])

    def _harm(self, before: str, after: str) -> RecallChange | None:
        if self._study.is_regression:
            return None
        return self.recalls.harm(self._answers(before), self._answers(after))

    def changes(self, last: Draft) -> list[RecallChange]:
        return self.recalls.changes(self._answers(self.start.text), self._answers(last.text))

    def shortfalls(self, draft: Draft) -> dict[Cell, float]:
        return self.recalls.shortfalls(self._answers(draft.text))

    def refused(self, steps: Sequence[Step]) -> tuple[Step, RecallChange, bool] | None:
        """The best further edit that the rows bear out, if only a recall stands in its way.

        With it come that recall, and whether the edit is seen to lower it too far.
        """
        now, costs = self.end_of(steps), self.recalls.costs
        if len(steps) == self._study.options["edits"]:
            return None
        earlier = [self.start.text, *(step.after.text for step in steps)]
        for edit in self._shortlist(now.text, _Aim(tuple(costs.items())), None)[:_TRIES]:
            if not (draft := self._admitted(edit.text)):
                continue
            if (step := self._measured(edit.kind, now, draft, costs)).p_value > noise.LEVEL / 2:
                continue
            for text in reversed(earlier):
                if harm := self._harm(text, edit.text):
                    return step, harm, True
            if labels := self._unproven(step):
                changes = self.recalls.changes(self._answers(now.text), self._answers(edit.text))
                doubted = (each for each in changes if each.label in labels)
                return step, min(doubted, key=lambda each: each.after - each.before), False
        return None
