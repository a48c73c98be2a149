"""Looks for instances that break a theory's properties."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from operator import methodcaller
from typing import Any

import numpy as np

from kbengine import errors, layout
from kbengine.analysis import answers
from kbengine.analysis.answers import Answer
from kbengine.analysis.claims import Claim, refuse_slips
from kbengine.analysis.gate import Gate, Ruling, Scoped
from kbengine.analysis.pairs import AnswerChange, Reversal
from kbengine.analysis.properties import Property
from kbengine.analysis.witness_search import WitnessSearch
from kbengine.analysis.wording import rules_in_words
from kbengine.errors import assignments
from kbengine.geometry.condition import NEVER, Box, Condition, box, renumbered
from kbengine.geometry.matching import features_in, holds
from kbengine.geometry.side import PRESENT
from kbengine.geometry.values import Cell, Mask
from kbengine.knowledge.results import Result
from kbengine.knowledge.tabular import Record, flat
from kbengine.reasoning.sets import where
from kbengine.translation.flat import FlatRule
from kbengine.translation.outcomes import Formula, Outcome


@dataclass(frozen=True)
class Verdict(Result):
    """On one property."""

    property: str
    holds: bool | None
    """None if it could be neither proved nor refuted."""
    witnesses: tuple[Mapping[str, Cell], ...] = ()
    """An instance that breaks it, or two that differ in one feature. Prolog has confirmed them."""
    outcomes: tuple[Outcome, ...] = ()
    """What the theory answers on each."""
    rows: int | None = None
    """With data, how many complete rows break it."""
    notes: tuple[str, ...] = ()
    facts: tuple[str, ...] | None = None
    """Of open predicates, a few on which it breaks. None can be dropped."""
    answer: str | None = None
    """For ``never(Goal)``, a solution on those facts."""
    now: tuple[str, ...] | None = None
    """For ``never(Goal)``, its solutions on the facts that are loaded, if there are any facts."""
    sentence: str | None = None
    """The property in plain words. ``never(Goal)`` has none but its goal."""

    def __bool__(self) -> bool:
        return self.holds is True

    def changed(self) -> list[str]:
        """The features in which two witnesses differ."""
        first, *others = self.witnesses or [{}]
        return [name for other in others for name in other if other[name] != first[name]]

    def summary(self) -> Iterator[str]:
        rows = f", by {errors.counted(self.rows, 'row')}" if self.rows else ""
        yield f"{layout.truth(self.holds)}{rows}: {self.property}"
        if self.sentence:
            yield f"    {self.sentence}"
        for n, (witness, outcome) in enumerate(zip(self.witnesses, self.outcomes, strict=True)):
            changed = {name: witness[name] for name in self.changed() if n}
            where = f"but with {assignments(changed)}" if changed else f"at {assignments(witness)}"
            yield f"    {where}: {layout.answer(outcome)}"
        if self.facts is not None:
            where = f"with {self.answer}, " * (self.answer not in (None, "true"))
            yield f"    {where}given {layout.facts(self.facts)}"
        if self.now:
            yield "\n      ".join(["    The loaded facts already break it:", *self.now])
        elif self.now is not None and not self.holds:
            yield "    The facts that are loaded do not break it."

    def record(self) -> Record:
        values = self.to_dict()
        for prefix, *said in zip(("", "other_"), self.witnesses, self.outcomes, strict=False):
            values |= dict(zip((f"{prefix}witness", f"{prefix}outcome"), said, strict=True))
        return flat(values)


@dataclass(frozen=True)
class Verification(Scoped):
    name: str
    holds: bool | None
    """Of all the properties together."""
    properties: tuple[Verdict, ...]

    def __bool__(self) -> bool:
        return self.holds is True

    @staticmethod
    def of(name: str, verdicts: Sequence[Verdict], **scope: Any) -> Verification:
        truths = {verdict.holds for verdict in verdicts}
        holds = False if False in truths else None if None in truths else True
        return Verification(name=name, holds=holds, properties=tuple(verdicts), **scope)

    def tally(self) -> str:
        truths = [each.holds for each in self.properties]
        return ", ".join(f"{truths.count(t)} {layout.truth(t)}" for t in (True, False, None))

    def failures(self) -> Iterator[str]:
        """Those that are not proved, in words."""
        for truth, lead in ((False, "Refuted"), (None, "Unknown")):
            failed = (each for each in self.properties if each.holds is truth)
            yield from (f"{lead}: {each.sentence or f'{each.property}.'}" for each in failed)

    def summary(self) -> list[str]:
        return [f"{self.name}: {self.tally()}.", *self.failures(), f"This covers {self.covers}."]

    def words(self) -> list[str]:
        lines = ([*each.summary(), *(f"    {n}" for n in each.notes)] for each in self.properties)
        return ["\n".join(chain(*lines, self.summary()))]

    def _records(self) -> list[Record]:
        return [each.record() for each in self.properties]


class Verifier:
    def __init__(self, gate: Gate) -> None:
        self._gate, self._study, [self._decisions] = gate, gate.study, gate.lists
        self._equality, self._everywhere = gate.study.equality, WitnessSearch(gate)
        self._complete = np.flatnonzero(~self._study.dataset.rows.is_incomplete())
        self._rows = self._study.dataset.rows[self._complete]

    def verify(self, claims: Sequence[Claim]) -> Verification:
        refuse_slips(claims, self._study)
        verdicts = tuple(map(self._verdict, claims))
        return Verification.of(self._study.predictors[0].name, verdicts, **self._gate.scope())

    def _verdict(self, claim: Claim) -> Verdict:
        notes: list[str] = []
        judge = self._search_instances if claim.stated.feature is None else self._search_pairs
        search, (holds, witnesses, doubts), broken = judge(claim, notes)
        if holds is None:
            notes += search.doubts
        return Verdict(
            property=claim.stated.text,
            holds=holds,
            witnesses=tuple(map(self._study.space.instance, witnesses)),
            outcomes=tuple(search.said(witnesses) if witnesses else ()),
            rows=int(broken.sum()) if self._study.has_rows else None,
            notes=(*notes, *doubts, *self._gate.beyond(witnesses)),
            sentence=self._sentence(claim),
        )

    def _condition(self, claim: Claim) -> Condition:
        tested = claim.names if claim.stated.feature is None else ()
        places = dict(enumerate(map(self._study.space.names.index, tested)))
        return renumbered([claim.condition], places)[0]

    def _sentence(self, claim: Claim) -> str:
        if isinstance(condition := self._condition(claim), Box):  # no value is missing in a proof
            condition = box({feature: side & PRESENT for feature, side in condition.sides.items()})
        [(_, words)] = rules_in_words(self._study, [FlatRule(condition, None)])
        return claim.stated.sentence(claim.names, words)

    def _search_instances(
        self, claim: Claim, notes: list[str]
    ) -> tuple[WitnessSearch, Ruling, Mask]:
        condition = self._condition(claim)
        kind, breaks = claim.stated.kind, self._breaking(claim.stated)
        search, own = WitnessSearch(self._gate, condition), self._study.predictors[0].answers
        broken = holds(condition, self._rows) & answers.counting(own[self._complete], breaks)
        found = search.instance(breaks)
        if broken.any():
            found = found or search.confirmed(self._rows.point(int(broken.argmax())), breaks)
        elif found is False and search.reasoner.is_empty(where(condition)):
            notes.append("No instance meets its condition.")
        ruling = self._gate.judge(
            found,
            lambda attack: attack.answering(breaks, condition),
            within=condition,
            raises=NEVER if kind == "never" else condition & self._gate.raising[0],
        )
        return search, ruling, broken

    def _breaking(self, stated: Property) -> answers.Counts:
        if stated.kind == "answers":
            return lambda answer: answer is None
        relation = answers.differs if stated.kind == "always" else answers.agrees
        return partial(relation, self._equality, stated.outcomes[0])

    def _search_pairs(self, claim: Claim, notes: list[str]) -> tuple[WitnessSearch, Ruling, Mask]:
        [name], names, search = claim.names, self._study.space.names, self._everywhere
        broken = np.zeros(len(self._rows), dtype=bool)
        change = self._change(claim.stated)
        if name not in names or (feature := names.index(name)) not in self._decisions.usage:
            notes.append(f"No rule tests {name}.")
            return search, self._gate.judge(None if self._is_disowned else False), broken
        values = self._study.proof_axes[feature].values
        if change.is_ordered and (values.texts or values.other_texts):
            raise claim.stated.error(f"{name} is not a number, so it cannot be raised.")
        found = search.pair(feature, change)
        if found is not False and len(self._rows):
            broken, pair = search.changeable(self._rows, feature, change)
            found = found or pair
        [raising] = self._gate.raising
        may_end_in_error = not change.is_ordered and feature in features_in([raising])
        attack = methodcaller("pair", feature, change)
        ruling = self._gate.judge(found, attack, raises=raising if may_end_in_error else NEVER)
        return search, ruling, broken

    @property
    def _is_disowned(self) -> bool:
        return any(not each.is_of_clause for each in self._decisions.obstacles.values())

    def _change(self, stated: Property) -> AnswerChange:
        """What breaks it. An answer that has no place in the order would make the claim empty."""
        if stated.kind == "ignores":
            return AnswerChange(self._equality)
        keys = list(map(self._equality.key, stated.outcomes))
        if len(set(keys)) < len(keys):
            raise stated.error("an outcome is listed twice.")
        reversal = Reversal(self._equality, stated.outcomes, rises=stated.kind == "rises")

        def is_unplaced(answer: Answer) -> bool:
            return not isinstance(answer, Formula | None) and reversal.level(answer) is None

        if any(map(is_unplaced, self._decisions.outcomes)) or self._decisions.obstacles:
            if found := self._everywhere.instance(is_unplaced):
                raise stated.error(
                    f"the rules can give {self._everywhere.said(found)[0]}, which "
                    + ("is not in your list. " if stated.outcomes else "is no number. ")
                    + "After the feature, list all the outcomes from low to high, as in [no, yes]."
                )
        return reversal
