"""A theory's conflicts and its redundant parts, as questions to a reasoner."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import lru_cache

from kbengine.analysis import formulas
from kbengine.geometry.condition import Condition
from kbengine.geometry.values import Point
from kbengine.reasoning import sets
from kbengine.reasoning.reasoner import Reasoner
from kbengine.reasoning.sets import (
    EVERYWHERE,
    SKIP,
    FirstMatch,
    Instances,
    Meet,
    Skip,
    Truth,
    where,
)
from kbengine.translation.decisions import Case, DecisionList
from kbengine.translation.outcomes import Equality, Formula, Outcome


def is_dead(reasoner: Reasoner, decisions: DecisionList, rule: int) -> Truth:
    return reasoner.is_empty(sets.fires(decisions, rule))


def is_plain(decisions: DecisionList, rule: int) -> bool:
    """Whether the rule is certain, and its cases stand together with no cut that goes beyond."""
    positions = decisions.positions.get(rule)
    if not positions or rule in decisions.obstacles:
        return False
    after = decisions.cases[positions[-1] + 1 : positions[-1] + 2]
    return positions[-1] - positions[0] < len(positions) and all(case.rule for case in after)


def at_stake(
    decisions: DecisionList,
    rule: int,
    equality: Equality,
    *,
    alongside: bool = False,
    is_total: bool = False,
) -> Instances:
    """Holds every instance whose answer depends on whether a plain rule takes it.

    ``alongside`` says that the rule keeps its own instances meanwhile, and ``is_total`` that some
    case is known to hold each instance.
    """
    outcomes, own = decisions.outcomes, decisions.positions[rule][0]
    key = equality.key(outcomes[rule])

    @lru_cache(maxsize=None, typed=True)
    def may_differ(outcome: Outcome | Formula) -> bool:
        is_retyped = decisions.type_of(outcome) is not decisions.type_of(outcomes[rule])
        is_same = equality.same_keys(key, other := equality.key(outcome))
        return not is_same or (is_retyped and other == key)

    def says(position: int, case: Case) -> Truth | Skip:
        if position < own:
            return False if case.certain else SKIP
        if case.rule == rule:
            return False if alongside else SKIP
        return may_differ(outcomes[case.rule]) if case.certain else None

    return FirstMatch(decisions, says, otherwise=key is not None and not is_total)


def is_redundant(
    reasoner: Reasoner, decisions: DecisionList, rule: int, equality: Equality
) -> bool:
    return bool(
        reasoner.is_empty(where(decisions.stated[rule]) & at_stake(decisions, rule, equality))
    )


def needless(
    reasoner: Reasoner, conditions: Sequence[Condition], optional: Sequence[int], stake: Instances
) -> list[int]:
    """Those of a rule's ``optional`` conditions that can all be left out together."""
    kept = dict(enumerate(map(where, conditions)))
    for candidate in optional:
        others = (test for number, test in kept.items() if number != candidate)
        if reasoner.is_empty(Meet((*others, ~kept[candidate], stake))):
            del kept[candidate]
        elif reasoner.spent:
            break
    return [number for number in optional if number not in kept]


def conflicts(
    reasoner: Reasoner, decisions: DecisionList, later: int, equality: Equality
) -> Iterator[tuple[int, Instances, Point | None]]:
    """The earlier rules that contradict this one, other than exceptions and catch-alls.

    Each has the set where it does, and a witness, unless computed outcomes were not seen to differ.
    """
    outcomes, own = decisions.outcomes, where(decisions.stated[later])
    if outcomes[later] is None or later in decisions.obstacles or later not in decisions.positions:
        return
    near = reasoner.nearby(decisions, decisions.stated[later], decisions.positions[later][0])
    for earlier in dict.fromkeys(decisions.cases[position].rule for position in near):
        pair, theirs = (outcomes[earlier], outcomes[later]), where(decisions.stated[earlier])
        if pair[0] is None or earlier in decisions.obstacles or equality.same(*pair):
            continue
        if reasoner.implies(theirs, own) or reasoner.implies(EVERYWHERE, theirs):
            continue
        if block := reasoner.witness(whole := own & sets.fires(decisions, earlier)):
            yield earlier, whole, formulas.witness(*pair, block, equality)
