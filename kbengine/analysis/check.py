"""What ``check`` finds, and its words."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from textwrap import indent

from kbengine import layout
from kbengine.analysis.findings import Area
from kbengine.analysis.gate import Scoped
from kbengine.errors import Location, counted
from kbengine.knowledge.results import Result
from kbengine.knowledge.tabular import Record
from kbengine.layout import Block, Table
from kbengine.study.performance import RuleSupport
from kbengine.translation.outcomes import Outcome

_REDUNDANT = (
    "A redundant rule or test may still matter when a value is missing. The simplify command "
    "removes only those that never matter."
)


@dataclass(frozen=True)
class Conflict(Area):
    """Where the first rule fires, though the second holds too and says otherwise.

    In a decision table, it is any overlap that the hit policy forbids.
    """

    rules: tuple[int, int]


@dataclass(frozen=True)
class RedundantCondition(Result):
    rule: int
    goal: str


@dataclass(frozen=True)
class Check(Scoped):
    """Findings on complete instances. Each is proved; ``exact`` says that none can be lacking."""

    name: str
    source: str
    volume_coverage: float | None
    gaps: tuple[Area, ...]
    conflicts: tuple[Conflict, ...]
    dead_rules: tuple[int, ...]
    """A rule that asks for a missing value, and fires on one, is not among them."""
    only_missing_rules: tuple[int, ...]
    """The dead rules that an instance with a missing value can still reach."""
    redundant_rules: tuple[int, ...]
    redundant_conditions: tuple[RedundantCondition, ...]
    unknown_rules: tuple[int, ...]
    """Those that could be proved neither dead nor alive."""
    lines: Mapping[int, int | None]
    """Each rule's line in ``source``."""
    table_rows: Mapping[int, int]
    """Each rule's row, if it is from a decision table."""
    support: tuple[RuleSupport, ...] | None
    clauses: str
    """The listed gaps and conflicts, as a knowledge base."""
    exact: bool
    standard_error: float | None
    _outcomes: Sequence[Outcome] = field(repr=False, compare=False)

    def __bool__(self) -> bool:
        """Whether it is proved to have no defect."""
        return self.exact and not self.has_defects

    def summary(self) -> Iterator[str]:
        counts = {"gap": self.gaps, "conflict": self.conflicts, "dead rule": self.dead_rules}
        defects = ", ".join(counted(len(each), noun) for noun, each in counts.items())
        share = layout.share(self.volume_coverage, self.standard_error)
        answered = share and f" It answers {share}."
        yield f"{self.name}: {defects}{'' if self.exact else ' proved'}.{answered}"
        yield f"This covers {self.covers}."
        if self.redundant_rules or self.redundant_conditions:
            yield _REDUNDANT

    def words(self) -> list[Block]:
        findings = [
            f"{self._at(rule)}: {kind}: {detail}" + indent(f"\n{area}" if area else "", "    ")
            for kind, rule, detail, area in self._findings()
        ]
        if not self.support:
            return ["\n".join([*findings, *self.summary()])]
        rows = [
            [self._outcomes[s.rule], s.rule, self.lines[s.rule], s.support, s.precision]
            for s in self.support
        ]
        support = Table(["outcome", "rule", "line", "support", "precision"], rows)
        return ["\n".join(findings), support, "\n".join(self.summary())]

    def _at(self, rule: int | None) -> Location:
        return Location(self.source, (rule and self.lines[rule]) or 0)

    def _findings(self) -> Iterator[tuple[str, int | None, str, Area | None]]:
        def named(rule: int) -> str:
            return layout.rule(rule, self.table_rows.get(rule))

        for gap in self.gaps:
            yield "gap", None, "no answer here", gap
        for conflict in self.conflicts:
            earlier, later = conflict.rules
            how = "overlaps here with" if self.table_rows else "is overruled here by"
            clash = f"{named(later)} {how} {named(earlier)} ({self._at(earlier)})"
            yield "conflict", later, clash, conflict
        for rule in self.dead_rules:
            is_reached = rule in self.only_missing_rules
            reach = "fires only on missing values" if is_reached else "can never fire"
            yield "dead", rule, f"{named(rule)} {reach}", None
        for rule in self.redundant_rules:
            yield "redundant", rule, f"later rules give the same answers as {named(rule)}", None
        for rule, needless in groupby(self.redundant_conditions, lambda each: each.rule):
            goals = ", ".join(each.goal for each in needless)
            yield "redundant", rule, f"in this order, {named(rule)} does not need {goals}", None

    def _records(self) -> list[Record]:
        findings = [*self._findings(), *(("note", None, note, None) for note in self.notes)]
        return [
            {"finding": kind, "rule": rule, "line": rule and self.lines[rule], "detail": detail}
            | (area.record() if area else {})
            for kind, rule, detail, area in findings
        ]

    @property
    def has_defects(self) -> bool:
        """Gaps, conflicts and dead rules are defects. What is only redundant is not."""
        return bool(self.gaps or self.conflicts or self.dead_rules)
