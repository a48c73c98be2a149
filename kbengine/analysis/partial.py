"""Finds what a theory may still answer when only some features are known."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from kbengine import layout
from kbengine.analysis import answers
from kbengine.analysis.attack import Attack
from kbengine.analysis.gate import Gate, Scoped
from kbengine.analysis.pairs import AnswerChange
from kbengine.analysis.witness_search import WitnessSearch
from kbengine.errors import listing
from kbengine.geometry.condition import NEVER, box
from kbengine.geometry.side import PRESENT, Side
from kbengine.geometry.values import Point, Rows, Value
from kbengine.study.instance import decided, reach
from kbengine.study.performance import in_order
from kbengine.translation import arithmetic
from kbengine.translation.outcomes import Formula, Outcome

_MOST_COMPUTED = 50


@dataclass(frozen=True)
class Partial(Scoped):
    outcome: Outcome
    """None unless it is settled."""
    settled: bool
    """Whether it is proved that the unknown features make no difference."""
    possible: tuple[Outcome, ...]
    """Sorted. None, for no answer, comes last."""
    needs: tuple[str, ...]
    """The unknown features that still matter, with the one that most often does so first."""
    exact: bool
    """Whether it is proved that nothing else is possible, and that each of those matters."""

    def __bool__(self) -> bool:
        return self.settled

    def summary(self) -> Iterator[str]:
        possible = listing(map(layout.answer, self.possible)) or "nothing"
        if self.settled:
            yield f"The outcome is {possible}, whatever the unknown features are."
        else:
            yield f"{'Still possible' if self.exact else 'Found to be possible'}: {possible}."
            yield f"Ask next: {listing(self.needs) or 'nothing'}."
        yield f"This covers {self.covers}."


def partial(gate: Gate, known: Mapping[int, Value | None]) -> Partial:
    study, names = gate.study, gate.study.space.names
    start = [known.get(feature) for feature in range(len(names))]
    window = box({f: Side.just(known[f]) if f in known else PRESENT for f in range(len(names))})
    axes = reach(study, start)
    search = WitnessSearch(gate, window, axes, missing=None in known.values())
    unknown = [feature for feature in range(len(names)) if feature not in known]
    notes: list[str] = []
    if unknown:
        possible, is_all = _possible(gate, search, known, notes)
    else:
        possible, is_all = [decided(study, study.space.instance(start)).outcome], True

    def is_new(answer: answers.Answer) -> bool:
        return not any(study.equality.same(each, answer) for each in possible)

    def other(attack: Attack) -> list[Point] | None:
        return attack.answering(is_new, window, axes)

    ruling = gate.judge(
        False if is_all else None,
        other if is_all else None,
        within=window,
        raises=window & gate.raising[0] if len(possible) == 1 else NEVER,
    )
    possible += search.said(ruling.witnesses) if ruling.witnesses else ()
    is_all = bool(ruling.holds)
    is_settled, exact, weights = is_all and len(possible) == 1, is_all, {}
    change = AnswerChange(study.equality)
    for feature in [] if is_settled else unknown:
        weight = int(search.swapped(feature, change)[1].sum())
        if weight or (pair := search.pair(feature, change)) is not False:
            weights[feature], exact = weight, exact and bool(weight or pair)
    return Partial(
        outcome=possible[0] if is_settled else None,
        settled=is_settled,
        possible=tuple(sorted(possible, key=in_order)),
        needs=tuple(names[f] for f in sorted(weights, key=weights.__getitem__, reverse=True)),
        exact=exact,
        **gate.scope(*notes, *ruling.notes),
    )


def _possible(
    gate: Gate, search: WitnessSearch, known: Mapping[int, Value | None], notes: list[str]
) -> tuple[list[Outcome], bool]:
    """The answers that were found, and whether it is proved that there is no other."""
    equality, [decisions], found = gate.study.equality, gate.lists, list[Outcome]()
    row = Rows.of([[known.get(feature) for feature in range(len(gate.study.space.names))]])

    def is_new(answer: answers.Answer) -> answers.ConditionalTruth:
        if isinstance(answer, Formula) and answer.expression is not None:
            if known.keys() >= set(arithmetic.inputs(answer.expression)):
                answer = float(answer.on_rows(row)[0])
        return answers.every([answers.differs(equality, each, answer) for each in found])

    is_computed = any(isinstance(outcome, Formula) for outcome in decisions.outcomes)
    while witnesses := search.instance(is_new):
        if is_computed and len(found) == _MOST_COMPUTED:
            notes.append(f"More than these {_MOST_COMPUTED} outcomes are possible.")
            break
        found += search.said(witnesses)
    if witnesses is None:
        notes += search.doubts
    return found, witnesses is False
