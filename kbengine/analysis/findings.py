"""Boxes that a finding is about, and rules over a study's features."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from kbengine.analysis.defects import is_dead
from kbengine.analysis.gate import Gate
from kbengine.errors import assignments, counted
from kbengine.faces import offers, option
from kbengine.formats.phrasing import phrased
from kbengine.formats.writers import prolog
from kbengine.geometry.axis import Axis, Kind
from kbengine.geometry.condition import Both, all_of, chained
from kbengine.geometry.matching import holds
from kbengine.geometry.values import Cell, Point
from kbengine.knowledge.region import NamedBoxes, Region
from kbengine.knowledge.results import Result
from kbengine.knowledge.tabular import Record
from kbengine.layout import share
from kbengine.program.names import Feature
from kbengine.reasoning.reasoner import Block, Part, Reasoner
from kbengine.study.study import Study
from kbengine.syntax.terms import Term
from kbengine.translation.built_ins import Usage
from kbengine.translation.decisions import DecisionList
from kbengine.translation.describe import count_tests
from kbengine.translation.flat import FlatRule, RuleList
from kbengine.translation.outcomes import outcome_of, term_of

_LONGEST_SHOWN, _LONGEST_WRITTEN = 6, 200
"""In tests, for a part that is not a box."""


@dataclass(frozen=True)
class Area(Result):
    """A part of the domain that a finding is about."""

    region: Region | None
    """None if the part is not a few boxes, and is stated by its rules."""
    clause: str
    """The part as Prolog or, if that would be long, a comment."""
    witness: Mapping[str, Cell]
    """An instance in it, which Prolog has confirmed."""
    volume: float | None
    rows: int | None
    beyond_rows: bool = field(default=False, kw_only=True)
    """Whether the witness has a value that no row is like."""
    where: str = field(default="", kw_only=True)
    """The region as text, or else the rules that state the part."""

    def words(self) -> list[str]:
        """Its clause, with a comment on its size and its witness."""
        rows = "" if self.rows is None else counted(self.rows, "row")
        about = [part for part in (rows, share(self.volume)) if part]
        about = ["outside the range of the data"] if self.beyond_rows and not self.volume else about
        comment = "; ".join([*about, f"for example {assignments(self.witness)}"])
        return [f"{self.clause}\n% {comment}"]

    def record(self) -> Record:
        values = super().record()
        values.pop("region", None)
        return {"region": values.pop("where"), **values}


class Areas:
    """Makes the areas of one result, and remembers them as a knowledge base."""

    def __init__(self, study: Study) -> None:
        self._study, self._rules = study, list[FlatRule]()
        self.witnesses: list[Point] = []

    def add(
        self,
        part: Part,
        name: str,
        by_rules: str,
        witness: Point,
        rows: int | None = None,
        boxes: Sequence[Block] = (),
    ) -> dict[str, Any]:
        """The fields of an ``Area``. A part that is a few ``boxes`` comes with them."""
        study, rule, region = self._study, FlatRule(part.condition, name), None
        if boxes := [part] if isinstance(part, Block) else boxes:
            region = Region(NamedBoxes.of(boxes, study.proof_axes, study.space.texts))
        else:
            rule = FlatRule(all_of(chained(part.condition, Both)), name)  # with no test twice
        lines = [] if region else [f"% {name}: {by_rules}"]
        if (tests := 0 if region else count_tests(rule.condition, ())) <= _LONGEST_WRITTEN:
            self._rules.append(rule)
        if tests <= _LONGEST_SHOWN:
            program = phrased(rule_list(study, study.proof_axes, [rule]), "").program()
            lines += map(prolog.clause_text, program.clauses)
        self.witnesses.append(witness)
        if rows is None and study.has_rows:
            rows = int(holds(part.condition, study.dataset.rows).sum())
        return {
            "region": region,
            "clause": "\n".join(lines),
            "witness": study.space.instance(witness),
            "volume": None if part.volume is None else float(part.volume),
            "rows": rows,
            "beyond_rows": bool(study.untypical(witness)),
            "where": str(region or by_rules),
        }

    def clauses(self) -> str:
        rules = rule_list(self._study, self._study.proof_axes, self._rules)
        return prolog.write(phrased(rules, "").program()) if self._rules else ""


def rule_list(
    study: Study, axes: Sequence[Axis], rules: Sequence[FlatRule], *, declared: bool = False
) -> RuleList:
    """Rules over a study's features. ``declared`` keeps the domains that they rely on."""
    features = study.space.features
    numeric = {n for n, axis in enumerate(axes) if axis.kind is not Kind.CATEGORY}
    numeric |= {n for n, feature in enumerate(features) if feature.usage.numeric}
    kept = [axis for axis in study.declared if declared and axis]
    named = [Feature.called(f.name, is_text=f.is_text) for f in features]
    # Without data, a feature known only by its column's position must stay so.
    for each in [] if study.has_rows else reversed(study.theories):
        for number, place in study.space.places(each.evaluator).items():
            if (own := each.theory.features[number]).position is not None:
                named[place] = own
    usage = [Usage() for _ in features]
    for each in (each for each in study.theories if not each.theory.written.decision):
        for place, use in each.decisions.usage.items():
            usage[place].add(use)

    def as_spelt(constant: Term) -> Term:
        spelt = (each.theory.as_spelt(constant) for each in study.theories)
        return next((each for each in spelt if each != constant), constant)

    spellings = {
        place: {value: [*map(as_spelt, terms)] for value, terms in use.spellings.items()}
        for place, use in enumerate(usage)
    }
    rules = [
        rule._replace(outcome=outcome_of(as_spelt(term_of(rule.outcome))))
        if isinstance(rule.outcome, str)
        else rule
        for rule in rules
    ]
    predicate = study.theories[0].theory.predicate
    return RuleList(named, numeric, rules, kept, predicate, spellings=spellings)


def notes_on(reasoner: Reasoner) -> list[str]:
    fix = f"give {option('domain')} or {option('data')}"
    fix = fix if offers("domain") else "declare one with feature/2"
    return [] if reasoner.bounded else [f"Volumes need a bounded domain: {fix}."]


def reached_by_missing(gate: Gate, decisions: DecisionList, dead: Sequence[int]) -> list[int]:
    """Those of a theory's dead rules that an incomplete instance may still reach."""
    reasoner = gate.reasoner(missing=True) if dead else None
    return [rule for rule in dead if reasoner and not is_dead(reasoner, decisions, rule)]
