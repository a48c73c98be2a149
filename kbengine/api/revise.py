"""The few edits to a theory's own text that make it fit the labels, or a model, better."""

from __future__ import annotations

import difflib
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Unpack

import numpy as np

from kbengine import files
from kbengine.analysis.verify import Verdict
from kbengine.api.check import check
from kbengine.api.convert import program_text
from kbengine.api.verify import verify
from kbengine.data.declarations import domain_file
from kbengine.data.frames import Data
from kbengine.errors import OptionError, RulesError, collected_warnings, counted
from kbengine.faces import option
from kbengine.files import PathLike
from kbengine.geometry.values import Cell
from kbengine.knowledge.knowledge_base import KnowledgeBase, Source
from kbengine.knowledge.loaded import LoadedProgram
from kbengine.knowledge.results import Result
from kbengine.knowledge.tabular import Record
from kbengine.layout import Block, Table, figure
from kbengine.options import (
    DomainOptions,
    EngineOptions,
    MissingOptions,
    ReviseOptions,
    ToleranceOptions,
    checked,
    only,
)
from kbengine.public import public
from kbengine.revision.drafts import Draft
from kbengine.revision.proposals import EditKind
from kbengine.revision.recalls import RecallChange, floors_in
from kbengine.revision.search import Reviser, Step
from kbengine.saving import check_output, write_atomically
from kbengine.study.models import Model, entered
from kbengine.study.predictors import TheoryPredictor
from kbengine.study.study import Study
from kbengine.theory.numbering import Rule


@dataclass(frozen=True)
class Edit(Result):
    kind: EditKind
    diff: str
    """A unified diff, of the text as the edits before it left it."""
    mended: int
    """The held-out rows that it puts right or, for quantities, brings nearer."""
    broken: int
    p_value: float
    """By the exact one-sided sign test, with the ``cost``. Copies of a row count once."""
    cost: Mapping[Cell, float]
    """Of missing each class, where that is not 1: as given, or raised to reach a floor."""

    @property
    def effect(self) -> str:
        return f"fixes {counted(self.mended, 'held-out row')} and breaks {self.broken:,}"

    @property
    def heading(self) -> str:
        costs = " and ".join(f"{cost:g} for {label}" for label, cost in self.cost.items())
        test = f"p = {self.p_value:.2g}" if self.p_value else "p < 1e-300"
        return f"{self.kind}. It {self.effect} ({test}{costs and f', at a cost of {costs}'})."


@dataclass(frozen=True)
class RefusedEdit(Result):
    """One that the held-out rows bear out, but which may lower a recall too far."""

    edit: Edit
    recall: RecallChange
    lowers: bool
    """Whether it is seen to. Otherwise the rows are too few to show that it does not."""

    def summary(self) -> list[str]:
        own, label = self.recall, self.recall.label
        fall = f"from {figure(own.before)} to {figure(own.after)}"
        if own.after >= own.before and own.held_out_rows:
            fall = f"from {figure(own.held_out_before)} to {figure(own.held_out_after)} held out"
        why = f"lowers the recall of {label} {fall}"
        if not self.lowers:
            why = f"there are too few held-out rows to show that it keeps the recall of {label}"
        floor = option("minimums", {f"recall({label})": 0.9})
        return [
            f"Rejected edit: {self.edit.kind}. It {self.edit.effect}, but {why}. To set the "
            f"trade-off yourself, give for example {option('cost', {label: 20})} or {floor}."
        ]


@dataclass(frozen=True)
class DeadRule(Result):
    rule: int
    line: int | None
    """In the revised text, like its number."""
    proved: bool
    """That it is dead. Otherwise it fired on some row before the edits, and now on none."""

    def summary(self) -> list[str]:
        state = (
            "is dead: it cannot fire unless a value is missing"
            if self.proved
            else "no longer fires on any row"
        )
        return [f"Rule {self.rule}{f', on line {self.line},' if self.line else ''} {state}."]


@dataclass(frozen=True)
class Revision(Result):
    name: str
    edits: tuple[Edit, ...]
    text: str
    """With the edits made."""
    against: str
    """The column of labels or predictions that it is fitted to."""
    searched_rows: int
    held_out_rows: int
    repeated_rows: int
    """Copies of an earlier row. Each is on the same side of the split as that row."""
    loss: str
    """On the held-out rows: the ``error rate``, the ``mean cost`` or, for quantities, ``MAE``."""
    loss_before: float
    loss_after: float
    classes: tuple[RecallChange, ...]
    """Each one's recall, on all the labelled rows and on the held-out ones."""
    shortfalls: Mapping[str, float]
    """The minimums that no edits were found to reach."""
    refused: RefusedEdit | None
    dead_rules: tuple[DeadRule, ...]
    _knowledge_base: KnowledgeBase = field(repr=False, compare=False)
    _content: bytes = field(repr=False, compare=False)
    _data: object = field(repr=False, compare=False)
    _kept: Sequence[object] = field(repr=False, compare=False)

    def summary(self) -> Iterator[str]:
        yield from self._verdict()
        for each in self.classes if self.edits else ():
            if each.rare:
                change = f"from {figure(each.before)} to {figure(each.after)}"
                yield f"The recall of {each.label} in {each.against} goes {change}."

    def _verdict(self) -> Iterator[str]:
        rows, before = counted(self.held_out_rows, "held-out row"), figure(self.loss_before)
        loss = f"{self.loss} of {self.name} against {self.against}"
        if self.edits:
            yield f"On {rows}, the {loss} goes from {before} to {figure(self.loss_after)}."
        else:
            other = " that preserves recall" if self.refused else ""
            yield (
                f"No edit{other} gives a significant improvement on the {rows}. The {loss} stays "
                f"{before}."
            )
        for name, least in self.shortfalls.items():
            yield f"No edits were found that bring {name} up to {least:g}."
        for part in (*self.dead_rules, *filter(None, [self.refused])):
            yield from part.summary()
        if self.repeated_rows:
            copies = counted(self.repeated_rows, "repeated row")
            yield (
                f"The significance tests leave out {copies}; copies of a row stay on one side of "
                "the split."
            )

    def words(self) -> Iterator[Block]:
        for number, edit in enumerate(self.edits, 1):
            hunks = edit.diff.split("\n", 2)[2]
            yield f"Edit {number}: {edit.heading}\n{hunks}"
        if self.classes:
            yield self._recalls()
        yield "\n".join(self._verdict())

    def _recalls(self) -> Table:
        has_two = len({each.against for each in self.classes}) > 1
        rows = [
            [
                f"{c.label}{f' in {c.against}' * has_two}{' (rare)' * c.rare}",
                *(c.rows, c.before, c.after, c.held_out_rows, c.held_out_before, c.held_out_after),
            ]
            for c in self.classes
        ]
        recalls = ["recall\nbefore", "recall\nafter"]
        return Table(["class", "all\nrows", *recalls, "held-out\nrows", *recalls], rows)

    def _records(self) -> list[Record]:
        return [edit.to_dict() for edit in self.edits]

    @property
    def knowledge_base(self) -> KnowledgeBase:
        return self._knowledge_base

    def save(self, path: PathLike) -> None:
        """Writes the text in its file's own encoding, and never over an input."""
        check_output(path, data=self._data, kept=self._kept)
        write_atomically(path, self._content)


@public
def revise(
    knowledge_base: Source,
    data: Data,
    *,
    model: Model | None = None,
    properties: Collection[PathLike] = (),
    minimums: Mapping[str, float] | None = None,
    **options: Unpack[ReviseOptions],
) -> Revision:
    """Edits Prolog or plain text to fit the labels or, if it is given, the ``model``.

    Half of the rows suggest edits, and one is kept only if it also helps on the other half, and
    leaves the ``properties`` proved. They are given as to ``verify``. No edit lowers a rare
    class's recall beyond noise, unless ``cost`` or ``minimums={"recall(CLASS)": X}`` allows it.

    >>> rows = {"x": [10, 20, 30, 40] * 50, "y": ["cold", "cold", "cold", "hot"] * 50}
    >>> rules = kbengine.loads("IF x >= 15 THEN hot ELSE cold")
    >>> kbengine.revise(rules, rows, target="y").text
    'IF x >= 35 THEN hot ELSE cold'
    """
    _, data, given = entered([], data, checked(options, ReviseOptions), model)
    study = Study.of([knowledge_base], data, given)
    loaded = study.theories[0].loaded
    original = loaded.original or program_text(loaded)
    text, encode = files.verbatim(original, loaded.program.source)
    reviser = Reviser(study, text, _keeping([*properties], study), floors_in(minimums or {}))
    last = reviser.end_of(steps := reviser.steps())
    costs, refused = reviser.recalls.costs, reviser.refused(steps)
    table, sources = study.dataset.table, [loaded.program.source, *loaded.program.files]
    return Revision(
        name=loaded.name,
        edits=tuple(_edit(step, loaded.program.source) for step in steps),
        text=last.text,
        against=reviser.against,
        searched_rows=len(reviser.search.table),
        held_out_rows=len(reviser.held_out.table),
        repeated_rows=reviser.repeated_rows,
        loss="mean cost" if costs else "error rate" if study.has_accuracy else "MAE",
        loss_before=reviser.held_out.loss(reviser.start.answers, costs),
        loss_after=reviser.held_out.loss(last.answers, costs),
        classes=tuple(reviser.changes(last)),
        shortfalls={f"recall({label})": x for label, x in reviser.shortfalls(last).items()},
        refused=refused and RefusedEdit(_edit(refused[0], loaded.program.source), *refused[1:]),
        dead_rules=tuple(_dead_rules(study, KnowledgeBase(last.loaded))),
        _knowledge_base=KnowledgeBase(last.loaded),
        _content=encode(last.text),
        _data=table and table.source,
        _kept=[model, domain_file(given["domain"]), *properties, *sources],
    )


def _keeping(properties: Sequence[PathLike], study: Study) -> Callable[[Draft], bool]:
    """Whether a draft has the properties, which the theory must have to begin with."""
    options = only(study.options, DomainOptions, EngineOptions, ToleranceOptions)

    def verdicts(loaded: LoadedProgram) -> Sequence[Verdict]:
        rules, table = KnowledgeBase(loaded), study.dataset.table
        return verify(rules, properties, table, **options).properties if properties else ()

    def keeps(draft: Draft) -> bool:
        with suppress(RulesError):  # such as an outcome that has no place in a property's order
            return all(verdicts(draft.loaded))
        return False

    for each in verdicts(study.theories[0].loaded):
        if not each:
            raise OptionError(
                f"{each.property} cannot be kept, since it is not proved for the original rules."
            )
    return keeps


def _dead_rules(study: Study, revised: KnowledgeBase) -> Iterator[DeadRule]:
    """Only a rule that fires on no row can be dead, so most revisions need no proof."""
    table, [old] = study.dataset.table, study.theories
    options = only(study.options, DomainOptions, EngineOptions, MissingOptions)
    with collected_warnings():  # the original has given them
        [new] = Study.of([revised], table, checked(options), labels=False).theories
        if not (idle := _idle(new)):
            return
        dead = check(revised, table, limit=1, **options).dead_rules
    was_idle = {rule.clause.text for rule in _idle(old)}
    for rule in idle:
        if rule.number in dead or rule.clause.text not in was_idle:
            yield DeadRule(rule.number, rule.line or None, rule.number in dead)


def _idle(predictor: TheoryPredictor) -> list[Rule]:
    fired = set(np.unique(predictor.firings.fired).tolist())
    return [rule for rule in predictor.theory.rules if not (rule.number in fired or rule.is_guard)]


def _edit(step: Step, source: str) -> Edit:
    before, after = (
        files.normalised(draft.text).splitlines() for draft in (step.before, step.after)
    )
    diff = "\n".join(difflib.unified_diff(before, after, source, source, n=1, lineterm=""))
    cost = {label: cost for label, cost in step.costs.items() if cost != 1}
    return Edit(step.kind, diff, step.mended, step.broken, step.p_value, cost)
