"""Finds the few features that force a theory's answer on an instance."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

from kbengine.analysis import answers
from kbengine.analysis.attack import Attack
from kbengine.analysis.gate import Gate, Scoped
from kbengine.analysis.sufficient_box import SufficientBox
from kbengine.errors import listing
from kbengine.faces import verb
from kbengine.geometry.axis import rulers_for
from kbengine.geometry.condition import box, inputs_in
from kbengine.geometry.side import PRESENT, Side
from kbengine.geometry.values import Rows
from kbengine.knowledge.region import NamedBoxes, Region, boxes_of
from kbengine.layout import section
from kbengine.reasoning.reasoner import ROUNDING
from kbengine.study.instance import AnsweredInstance, reach
from kbengine.translation import arithmetic
from kbengine.translation.outcomes import UNKNOWN, Formula, Outcome

_MOST_NAMED = 40


@dataclass(frozen=True)
class Minimal(Scoped):
    outcome: Outcome
    rule: int | None
    sufficient: tuple[str, ...]
    """The features whose values force the outcome, whatever values the others have."""
    box: Region
    """Round those values. All of it has the outcome."""
    exact: bool
    """Whether it is proved that no feature can be dropped, and that no side can be widened."""

    def __bool__(self) -> bool:
        return self.exact

    def words(self) -> list[str]:
        title = f"Decided by {listing(self.sufficient, _MOST_NAMED)}. The outcome is the same if"
        forced = section(title, boxes_of(self.box).lines(), verb("to_dict"))
        always = "Every instance gets this outcome."
        return [forced if self.sufficient else always, f"This covers {self.covers}."]


def minimal(gate: Gate, start: AnsweredInstance) -> Minimal:
    study, [decisions], point = gate.study, gate.lists, start.point
    gate.confirm(
        [point], lambda _: decisions.obstacles or decisions.fired(Rows.of([point]))[0] == start.rule
    )
    own = decisions.outcomes[start.rule]
    # A formula keeps its value for as long as the features in it keep theirs.
    computed_from = arithmetic.inputs(own.expression or ()) if isinstance(own, Formula) else []

    def differs(answer: answers.Answer) -> answers.ConditionalTruth:
        is_own = bool(computed_from) and answer == own
        return not is_own and answers.differs(study.equality, start.outcome, answer)

    axes, tests = reach(study, point), [box({f: Side.just(v)}) for f, v in enumerate(point)]
    reasoner = gate.reasoner(tests, axes=axes, missing=True)
    sufficient = SufficientBox(
        reasoner, answers.giving(decisions, differs), point, inputs_in(*decisions.quantities())
    )
    movable = [f for f in range(len(point)) if f not in computed_from and f not in gate.mixed]
    for feature in movable:
        sufficient.drop(feature)
    spent, is_tied = reasoner.spent, reasoner.is_tied
    rulers = rulers_for(axes, [*decisions.conditions(), *tests], missing=True)
    reasoner.renew()
    for feature in (feature for feature in movable if feature in sufficient.sides):
        sufficient.widen(feature, rulers[feature])
    window = box({f: sufficient.sides.get(f, PRESENT) for f in range(len(point))})
    is_plain = not isinstance(own, Formula) or own == UNKNOWN
    other = partial(Attack.answering, counts=differs, window=window, axes=axes)
    ruling = gate.judge(False, other if is_plain else None, within=window)
    sides = sufficient.sides if ruling.holds else {f: Side.just(v) for f, v in enumerate(point)}
    notes = [*ruling.notes, *gate.judge(False).notes]
    if spent := spent or reasoner.spent:
        notes.append(
            f"The search stopped at {spent}, so fewer features or wider ranges may be enough."
        )
    notes += [ROUNDING] * (is_tied or reasoner.is_tied)
    return Minimal(
        outcome=start.outcome,
        rule=start.rule or None,
        sufficient=tuple(sorted(axes[feature].name for feature in sides)),
        box=Region(NamedBoxes.named([sides], axes, study.space.texts)),
        exact=sufficient.is_tight and bool(ruling.holds) and not gate.mixed,
        **gate.scope(*notes),
    )
