"""What ``diff`` finds, and its words: the totals, then by rule, then by region."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain

from kbengine import layout
from kbengine.analysis.findings import Area
from kbengine.analysis.gate import Scoped
from kbengine.analysis.patterns import Pattern
from kbengine.analysis.roll_up import RuleClash
from kbengine.errors import assignments, counted, listing
from kbengine.faces import option
from kbengine.geometry.values import Cell
from kbengine.knowledge.tabular import Record
from kbengine.layout import Block, Markup, Table, amount, commented, figure
from kbengine.metrics.noise import verdict
from kbengine.study import groups
from kbengine.study.bands import cost
from kbengine.study.contrast import Contrast, GroupContrast, OverallContrast
from kbengine.translation.outcomes import Outcome

_FEW_LINES, _FEW_REGIONS, _FEW_CLASSES = 10, 5, 4


@dataclass(frozen=True)
class Disagreement(Area, Contrast):
    """Where the two give these outcomes. None is an abstention; a formula is text."""

    first: Outcome
    second: Outcome


@dataclass(frozen=True)
class Diff(Scoped, OverallContrast):
    """How two theories differ: on the rows, and on all complete instances."""

    first: str
    second: str
    equivalent: bool | None
    """None if it could be proved neither way."""
    disagreement_volume: float | None
    regions: tuple[Disagreement, ...]
    region_count: int
    witness: Mapping[str, Cell] | None
    """An instance on which they disagree."""
    clauses: str
    """The listed regions, as a knowledge base."""
    exact: bool
    standard_error: float | None
    by_rules: tuple[RuleClash, ...]
    """The disagreement, by the pair of rules that fire."""
    rule_pair_count: int
    _is_whole: bool = field(repr=False, compare=False)
    """Whether a limit was given, so that the words cut no list shorter."""
    facts: tuple[str, ...] | None = None
    """Of open predicates, a few with which they disagree on the witness."""
    patterns: tuple[Pattern, ...] = ()
    """Learnt from the differing rows, where a few boxes do not hold most of them. Not proved."""
    described_rows: int | None = None
    """How many differing rows the patterns describe. None if none were looked for."""

    def __bool__(self) -> bool:
        """Whether they are proved to be equivalent."""
        return self.equivalent is True

    def summary(self) -> Iterator[str]:
        pair = f"{self.first} and {self.second}"
        yield from chain(
            self.on_rows(pair), self.by_pattern(), self.by_distance(), self.by_labels()
        )
        if self.differing_rows and self.model_side:
            one, other = (f"{n:,}" for n in (self.model_with_first, self.model_with_second))
            yield f"The model sides with {self.first} on {one} and {self.second} on {other}."
        share = layout.share(self.disagreement_volume, self.standard_error)
        if self.equivalent:
            yield f"{pair} are equivalent. This covers {self.covers}."
        elif self.equivalent is None:
            yield f"It is unknown whether {pair} differ{' elsewhere' * bool(self.rows)}."
        elif self.regions or share or not self.differing_rows:
            where = f" in {counted(self.region_count, 'region')}" if self.regions else ""
            yield f"{pair} disagree{where}{share and ', on ' + share}."

    def by_pattern(self) -> Iterator[str]:
        """The largest of those that fit most of their rows."""
        for each in [each for each in self.patterns if each.fit > 0.5][:1]:
            rows = f"{each.differing_rows:,} of the {counted(each.rows, 'row')}"
            said = self._each(_said(each.first), _said(each.second))
            yield f"For instance, the answer is {said} on {rows} where {each.where}."

    def about_patterns(self) -> str:
        if self.described_rows is None:
            return ""
        if not self.patterns:
            return "No short rule on the tested features singles out the rows that differ."
        rows = f"{self.described_rows:,} of the {counted(self.differing_rows or 0, 'row')}"
        return f"These patterns describe {rows} that differ. They are learnt, not proved."

    def on_rows(self, pair: str) -> Iterator[str]:
        if self.differing_rows is not None:
            yield f"{pair} differ on {self.differing_rows:,} of {counted(self.rows or 0, 'row')}."

    def by_distance(self) -> Iterator[str]:
        if self.mean_difference is not None:
            mean, largest = amount(self.mean_difference), amount(self.largest_difference)
            yield f"The mean difference is {mean}, and the largest {largest}."
        if self.first_error is not None:
            errors = f"{amount(self.first_error)} for {self.first}, and {amount(self.second_error)}"
            yield f"The mean absolute error is {errors} for {self.second}."

    def by_labels(self) -> Iterator[str]:
        if self.differing_rows and self.p_value is not None:
            yield (
                f"The labels favour {self.first} on {self.only_first_right:,} and {self.second} on "
                f"{self.only_second_right:,}, which is {verdict(self.p_value)}."
            )
            changed = [c for c in self.by_classes if c.only_first_right or c.only_second_right]
            clearest = sorted(changed, key=lambda c: c.p_value)[:_FEW_CLASSES]
            for c in (each for each in changed if each in clearest):
                recalls = self._each(figure(c.first_recall), figure(c.second_recall))
                yield f"The recall of {c.label} is {recalls}, which is {verdict(c.p_value)}."
        if self.cost_p_value is not None:
            costs = self._each(cost(self.first_cost), cost(self.second_cost))
            yield f"The errors cost {costs}, which is {verdict(self.cost_p_value)}."

    def _each(self, one: object, other: object) -> str:
        return f"{one} for {self.first} and {other} for {self.second}"

    def words(self) -> Iterator[Block]:
        yield from self._totals()
        if regions := self._shown():
            cells = [[r.where, _said(r.first), _said(r.second), r.rows, r.volume] for r in regions]
            headers = ["region", self.first, self.second, "rows", "volume"]
            yield self._table(headers, cells, regions, names=3)
        yield "\n".join(self._closing())

    def rendered(self, markup: Markup | None = None) -> str:
        """In no markup it is Prolog: the regions as clauses, and all else as comments."""
        if markup:
            return super().rendered(markup)
        totals, closing = layout.rendered(self._totals()), "\n".join(self._closing())
        clauses = map(self._clause, self._shown())
        return layout.rendered([commented(totals), *clauses, commented(closing)])

    def __str__(self) -> str:
        return "\n".join([self.rendered(), *map(commented, self.noted())])

    def _totals(self) -> Iterator[Block]:
        most, names = None if self._is_whole else _FEW_LINES, [self.first, self.second]
        yield "\n".join(self.summary())
        if self.groups:
            lines = [self._of_group(group) for group in self.groups]
            yield self._table([*lines[0]], [[*c.values()] for c in lines], self.groups, names=1)
            yield from groups.tests_table(self.by, (([], test) for test in self.group_tests))
        if pairs := self.by_outcomes[:most]:
            cells = [[_said(p.first), _said(p.second), p.rows] for p in pairs]
            yield self._table([*names, "rows"], cells, pairs, names=2)
        yield self.about_patterns()
        if self.patterns:
            cells = [
                [p.where, _said(p.first), _said(p.second), p.rows, p.differing_rows, p.fit]
                for p in self.patterns
            ]
            headers = ["where", *names, "rows", "with these\nanswers", "fit"]
            yield self._table(headers, cells, self.patterns, names=3)
        if clashes := self.by_rules[:most]:
            cells = [
                [
                    _said(c.first, c.first_rule, c.first_table_row),
                    _said(c.second, c.second_rule, c.second_table_row),
                    c.rows,
                    c.volume,
                ]
                for c in clashes
            ]
            yield self._table([*names, "rows", "volume"], cells, clashes, names=2)
        if clashes and (more := self.rule_pair_count - len(clashes)):
            rows = self.differing_rows and self.differing_rows - sum(c.rows or 0 for c in clashes)
            held = "" if rows is None else f", with {counted(rows, 'row')}"
            yield f"Left out: {more:,} of the {self.rule_pair_count:,} pairs of rules found{held}."

    def _of_group(self, group: GroupContrast) -> dict[str, object]:
        """By heading."""
        recalls = {
            c.label: f"{figure(c.first_recall)} / {figure(c.second_recall)}"
            for c in group.by_classes
        }
        labels = [c.label for c in self.by_classes] if len(self.by_classes) <= _FEW_CLASSES else []
        return {
            f"by {self.by}": groups.named(group.group),
            "rows": group.rows,
            "differ": group.differing_rows,
            "p": group.p_value,
            **{f"recall of\n{label}": recalls.get(label) for label in labels},
            f"{self.first}\ncost": cost(group.first_cost),
            f"{self.second}\ncost": cost(group.second_cost),
        }

    def _shown(self) -> Sequence[Disagreement]:
        """A region that is no box is a pair of rules, which is in a table already."""
        boxes = [region for region in self.regions if region.region]
        return self.regions if self._is_whole else boxes[:_FEW_REGIONS]

    def _closing(self) -> Iterator[str]:
        if len(shown := self._shown()) < sum(bool(each.region) for each in self.regions):
            rest = left_out(shown, self.differing_rows, self.disagreement_volume)
            regions = f"{len(shown)} of {self.region_count:,} regions"
            yield f"Only {regions} are shown; see {option('limit')}.{rest}"
        if self.witness and not shown:
            yield f"For example: {assignments(self.witness)}"
        if self.facts is not None:
            yield f"They differ given {layout.facts(self.facts)}"
        if self.lost_rows and self.mean_difference is None:
            rows = f"{counted(len(self.lost_rows), 'row')} that {self.second} gets right"
            yield f"{self.first} fails on {rows}: {listing(self.lost_rows, 20)}"

    def _figures(self, part: Contrast) -> dict[str, object]:
        """By heading. Quantities have errors where classes have counts."""
        is_counted = self.mean_difference is None
        sides = {"first": self.first, "second": self.second}
        return {
            f"{self.first}\nright": part.first_right if is_counted else None,
            f"{self.second}\nright": part.second_right if is_counted else None,
            "mean\ndifference": part.mean_difference,
            "largest\ndifference": part.largest_difference,
            f"{self.first}\nerror": part.first_error,
            f"{self.second}\nerror": part.second_error,
            "model\nsides with": sides.get(part.model_side or "", part.model_side),
        }

    def _table(
        self,
        headers: Sequence[str],
        cells: Sequence[Sequence[object]],
        parts: Sequence[Contrast],
        names: int,
    ) -> Table:
        """With the parts' figures after the cells, and without any column that is empty."""
        figures = list(map(self._figures, parts))
        amounts = ([None if x is None else amount(x) for x in each.values()] for each in figures)
        rows = [[*own, *more] for own, more in zip(cells, amounts, strict=True)]
        return Table([*headers, *figures[0]], rows, names).filled()

    def _clause(self, region: Disagreement) -> str:
        stated = ((" ".join(h.split()), x) for h, x in self._figures(region).items())
        figures = "; ".join(f"{heading} {amount(x)}" for heading, x in stated if x is not None)
        return str(region) + (f"\n% {figures}" if region.rows and figures else "")

    def _records(self) -> list[Record]:
        """The regions or, with none, the verdict."""
        return [region.record() for region in self.regions] or super()._records()


def _said(outcome: Outcome, rule: int | None = None, table_row: int | None = None) -> str:
    text = "no answer" if outcome is None else amount(outcome)
    return text if rule is None else f"{layout.rule(rule, table_row)}: {text}"


def left_out(regions: Sequence[Disagreement], rows: int | None, volume: float | None) -> str:
    """A sentence to append, on how much of the disagreement lies outside these regions."""
    parts = []
    if rows is not None:
        rest = rows - sum(region.rows or 0 for region in regions)
        parts.append(f"{rest:,} of the {counted(rows, 'differing row')}")
    if volume is not None and all(region.volume is not None for region in regions):
        parts.append(layout.share(max(volume - sum(r.volume or 0 for r in regions), 0)))
    return f" That leaves out {' and '.join(parts)}." if parts else ""
