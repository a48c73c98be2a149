"""What simplifying and merging share: rules proved to hold on every instance, and their text."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Mapping, Sequence
from operator import itemgetter
from typing import TypeAlias

from kbengine.analysis.answers import combinations
from kbengine.analysis.attack import AnsweredRows
from kbengine.analysis.findings import rule_list
from kbengine.analysis.gate import Gate, proved
from kbengine.analysis.pitfalls import with_errors
from kbengine.analysis.simplify import simplified
from kbengine.errors import LimitError, RulesError, assignments, warn
from kbengine.geometry.axis import Axis
from kbengine.geometry.condition import ALWAYS
from kbengine.geometry.values import Column, Mask
from kbengine.knowledge.knowledge_base import KnowledgeBase, from_rules, inside
from kbengine.knowledge.loaded import LoadedProgram
from kbengine.reasoning.reasoner import Block, Part, Reasoner, RuleTuple
from kbengine.reasoning.sets import EVERYWHERE
from kbengine.study.study import Study
from kbengine.translation.decisions import DecisionList
from kbengine.translation.flat import FlatRule
from kbengine.translation.outcomes import Formula, Outcome

Meant: TypeAlias = Callable[[Sequence[Column]], Column]
"""What new rules should answer, given what their sources do."""

_FEW_BOXES = 250
_MOST_COMBINATIONS = 1000


def rewriter(gate: Gate, job: str) -> Reasoner:
    for remark in gate.remarks:
        warn(remark)
    gate.require(job)
    return gate.reasoner(axes=rewriting_axes(gate.study), job="rewriting", missing=True)


def rewriting_axes(study: Study) -> list[Axis]:
    """All that the features could hold: only a declared domain may narrow a new theory."""
    return [own or any_ for own, any_ in zip(study.declared, study.space.open_axes(), strict=True)]


def areas(
    reasoner: Reasoner, theories: Sequence[DecisionList], job: str, *, as_boxes: bool = False
) -> Mapping[RuleTuple, Sequence[Part]]:
    """Where each combination of outcomes is given: boxes, if they are few or are asked for."""
    is_plain = not any(each.comparisons for each in theories)
    if (is_plain or as_boxes) and (boxes := reasoner.overlay(theories)) is not None:
        has_formulas = any(isinstance(o, Formula) for each in theories for o in each.outcomes)
        few = max(_FEW_BOXES, len(boxes), *(each.size for each in theories))
        if as_boxes or has_formulas or sum(map(len, boxes.values())) <= 2 * few:
            return boxes
    reasoner.renew()
    found, is_all = combinations(reasoner, theories, "sound", EVERYWHERE, _MOST_COMBINATIONS)
    if not is_all:
        most = f"{_MOST_COMBINATIONS:,} combinations of outcomes, or at one it could not decide"
        raise LimitError(
            f"the rules are too complex to {job}: the search stopped at {reasoner.spent or most}."
        )
    return {rules: [part] for rules, part in found.items()}


def disjoint(
    reasoner: Reasoner, areas: Sequence[tuple[Outcome | Formula, Sequence[Part]]]
) -> list[FlatRule]:
    """A rule for each part, with the outcome that has most of them last."""

    def fewest(parts: Sequence[Part]) -> Sequence[Part]:
        blocks = [part for part in parts if isinstance(part, Block)]
        return reasoner.joined(blocks) if len(blocks) == len(parts) else parts

    joined = [(outcome, fewest(parts)) for outcome, parts in areas if outcome is not None]
    joined.sort(key=lambda area: len(area[1]))
    return [FlatRule(part.condition, outcome) for outcome, parts in joined for part in parts]


def shrunk(reasoner: Reasoner, rules: Sequence[FlatRule]) -> list[FlatRule]:
    reasoner.renew()
    smaller = simplified(reasoner, rules)
    if reasoner.spent:
        warn(
            f"simplifying stopped at {reasoner.spent}. The rules are correct, but could perhaps "
            "be shorter."
        )
    return smaller


def written(
    gate: Gate,
    reasoner: Reasoner,
    rules: list[FlatRule],
    name: str,
    comment: str,
    meant: Meant = itemgetter(0),
) -> KnowledgeBase:
    rules = with_errors(reasoner, gate.lists, rules, gate.study.theories[0].theory.written.at(0))
    listed = rule_list(gate.study, reasoner.axes, rules or [FlatRule(ALWAYS, None)], declared=True)
    result = from_rules(listed, name, comment)
    hold(inside(result), [each.loaded for each in gate.study.theories], gate.study, meant)
    return result


def hold(
    result: LoadedProgram, sources: Sequence[LoadedProgram], study: Study, meant: Meant
) -> None:
    """Refuses new rules that, when they are run, do not answer as their sources do."""

    def differs(tried: AnsweredRows) -> Mask:
        return both.equality.differing(meant(tried.answers[:-1]), tried.answers[-1])

    def objections(gate: Gate) -> list[str]:
        holds, witnesses, notes = gate.judge(False, lambda attack: attack.instance(differs))
        found = (f"They differ where {assignments(both.space.instance(p))}." for p in witnesses)
        return [] if holds else [*found, *notes, *gate.notes()]

    with warnings.catch_warnings(action="ignore"):  # any was given when the sources were read
        both = Study.build([*sources, result], study.dataset.table, study.options, labels=False)
        for objection in proved(both, objections):
            problem = (
                "the new rules could not be proved to give the same answers as the original. "
                f"{objection}"
            )
            raise RulesError(problem, sources[0].program.at(0))
