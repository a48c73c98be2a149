"""What ``score`` and ``rank`` find, and their words."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, compress
from typing import Literal, TypeAlias

from kbengine import layout
from kbengine.errors import listing, warn
from kbengine.faces import advice
from kbengine.geometry.values import Cell
from kbengine.knowledge.results import Result
from kbengine.knowledge.tabular import Record
from kbengine.layout import Block, Table, figure, within
from kbengine.metrics import noise, quality
from kbengine.metrics.folds import Spread
from kbengine.metrics.noise import Interval
from kbengine.metrics.quality import SCORES
from kbengine.options import Loss, Readability
from kbengine.study import bands, groups
from kbengine.study.bands import AucTest, Risk
from kbengine.study.groups import GroupTest
from kbengine.study.performance import ClassScore, Confusion

Lead: TypeAlias = Literal["clear", "within noise", "tied"]
ScoreLoss: TypeAlias = Loss | Literal["cost"]

TITLES = {"fire": "FiRe", "qs": "Qs", "wind": "WInd"}
LOSS_TITLES = {
    "balanced": "1 - mean recall",
    "f1": "1 - F1",
    "r2": "1 - R²",
    "mae": "MAE",
    "mse": "MSE",
    "cost": "weighted error",
}
_MERITS = {"wind": "log_wind", "auc": "_whole_auc"}
_MOST_COLUMNS, _MOST_RECALLS = 12, 4


@dataclass(frozen=True)
class _Group(Result):
    group: Cell
    rows: int
    accuracy: float | None
    accuracy_interval: Interval | None
    fidelity: float | None
    coverage: float
    predictive_loss: float | None
    cost: float | None
    fire: float | None
    qs: float | None
    wind: float | None
    log_wind: float | None
    classes: tuple[ClassScore, ...]
    confusion: tuple[Confusion, ...]
    majority_class: Cell
    baseline: float | None


@dataclass(frozen=True)
class GroupScore(Risk, _Group):
    """A score's figures on the rows that have one value of a column, or None for no value."""


@dataclass(frozen=True)
class _Quality(Result):
    name: str
    accuracy: float | None
    size: int | None
    coverage: float
    volume_coverage: float | None
    fire: float | None
    qs: float | None
    wind: float | None
    log_wind: float | None
    """Ranks theories even where WInd underflows."""
    wind_factors: Mapping[str, float] | None
    loss: ScoreLoss
    predictive_loss: float | None
    readability: Readability
    readability_loss: int | None
    """What the scores take as size: the number of those."""
    fidelity: float | None
    """Against the black box's predictions: accuracy or, for quantities, R²."""
    exact: bool
    standard_error: float | None
    """Of ``volume_coverage``, if that was sampled."""
    rows: int
    target: str | None
    missing_rows: int
    unlabelled_rows: int | None
    folds: Mapping[str, Spread] | None
    accuracy_interval: Interval | None
    loss_interval: Interval | None
    classes: tuple[ClassScore, ...]
    """Against the same column as the loss, like the three below. Quantities have none."""
    confusion: tuple[Confusion, ...]
    majority_class: Cell
    baseline: float | None
    """The share of the labelled rows that always answering the majority class gets right."""
    _penalties: Sequence[Mapping[str, float | None]] = field(repr=False, compare=False)
    """Those of the three scores, without each batch of rows in turn."""
    _dropped: bool = field(repr=False, compare=False)
    _is_ensemble: bool = field(repr=False, compare=False)
    cost: float | None
    """Of all its misses, if costs were given."""
    never_found: tuple[Cell, ...]
    """The labels whose recall is 0."""
    _lapses: frozenset[Cell] = field(repr=False, compare=False)
    """Those of them that count against it, since the user has stated no other trade."""
    positive: Cell
    by: str | None
    groups: tuple[GroupScore, ...]
    group_tests: tuple[GroupTest, ...]
    shortfalls: Mapping[str, float] = field(default_factory=dict)
    """The minimums that it misses."""
    _gated: Mapping[str, float | None] = field(default_factory=dict, repr=False, compare=False)
    """Its figure for each minimum."""


@dataclass(frozen=True)
class Score(Risk, _Quality):
    """One theory's quality. With no row answered, the loss and the three scores are None.

    An opaque model has no size, and so none of the three scores. Intervals are at 95%.
    """

    @property
    def has_scores(self) -> bool:
        """Whether its answers can be right or wrong, as points against a yes/no label cannot."""
        return self.positive is None or bool(self.classes)

    def summary(self) -> Iterator[str]:
        return _summary([self])

    def remarks(self) -> Iterator[str]:
        """What counts against it."""
        if self.never_found:
            yield f"{self.name} never correctly predicts {listing(self.never_found)}."
        for name, least in self.shortfalls.items():
            value = figure(self._gated[name], digits=4)
            yield f"{self.name} falls short: {name} is {value}, and the minimum is {least}."
        if self._counts is not None and len(self._counts.scores) == 2:
            other = advice(" To judge its probabilities, pass {}.", "outcome", "probability")
            yield (
                f"{self.name} gives classes, so its AUC is that of one cut-off."
                + other * self._is_ensemble
            )
        if self.auc_interval and self.auc_interval[1] < 0.5:
            yield f"The higher {self.name} is, the rarer is {self.positive}."

    def briefly(self) -> str:
        figures = {"fidelity": self.fidelity, "accuracy": self.accuracy}
        if self.loss != "accuracy":
            figures[LOSS_TITLES[self.loss]] = self.predictive_loss
        figures |= {
            "AUC": self.auc,
            "size": self.size,
            "coverage": self.coverage,
            "WInd": self.wind,
        }
        return ", ".join(f"{name} {figure(x)}" for name, x in figures.items() if x is not None)

    def words(self) -> Iterator[Block]:
        return _words([self], [*self.summary(), *_sampled([self])])


@dataclass(frozen=True)
class Ranking(Result):
    knowledge_bases: tuple[Score, ...]
    """In the order given."""
    best: Mapping[str, str | None]
    """The winner's name under ``fire``, ``qs`` and ``wind`` and, with events, ``auc``."""
    order: Mapping[str, tuple[str, ...]]
    """The names from best to worst, under each of the same."""
    lead: Mapping[str, Lead | None]
    """How the winner stands to the next, under each of the same."""
    auc_tests: tuple[AucTest, ...] = ()
    """For each pair."""

    def summary(self) -> Iterator[str]:
        scores = self.knowledge_bases
        yield from chain(_summary(scores), _sampled(scores), self.passed_over())
        sized = {each.name for each in scores if each.size is not None and each.has_scores}
        graded = {each.name for each in scores if each.auc is not None}
        for by, order in self.order.items():
            names = [name for name in order if name in (graded if by == "auc" else sized)]
            if names[1:] and (self.best[by] or not any(each.shortfalls for each in scores)):
                doubt = closeness(self.lead[by], *names[:2])
                yield f"From best to worst by {TITLES.get(by, 'AUC')}: {', '.join(names)}.{doubt}"
        if len(graded) > 1 and any(each.unanswered for each in scores):
            yield "That order counts an unanswered row as tied with every other."
        for test in self.auc_tests:
            if self.best["auc"] in (test.first, test.second) or len(self.auc_tests) <= 3:
                yield from test.summary()

    def passed_over(self) -> Iterator[str]:
        pairs = zip(self.knowledge_bases, may_be_best(self.knowledge_bases), strict=True)
        names = [s.name for s, may in pairs if not (may or s.shortfalls or s.wind is None)]
        if names:
            trade = advice(" To set the cost of each error yourself, use {}.", "cost")
            yield f"Ranked last for a recall of 0 on some class: {listing(names)}.{trade}"

    def words(self) -> Iterator[Block]:
        return _words(self.knowledge_bases, self.summary())

    def _records(self) -> list[Record]:
        return [scored.record() for scored in self.knowledge_bases]


def _summary(scores: Sequence[Score]) -> Iterator[str]:
    first = scores[0]
    dropped = first._dropped  # noqa: SLF001
    about = layout.about_rows(first.rows, first.missing_rows, first.unlabelled_rows, dropped)
    events = "" if first.positive is None else f" An event is the label {first.positive}."
    yield f"{about}{events} Intervals are at 95%."
    if usual := next((each for each in scores if each.baseline is not None), None):
        accuracy = figure(usual.baseline)
        yield f"Always predicting {usual.majority_class} would give an accuracy of {accuracy}."
    for each in scores:
        yield from each.remarks()


def penalty(figures: Mapping[str, float | None], by: str) -> float | None:
    """Lower is better."""
    if by not in _MERITS:
        return figures[by]
    return None if (merit := figures[_MERITS[by]]) is None else -merit


def lead(winner: Score, second: Score, by: str, test: AucTest | None = None) -> Lead | None:
    """Both must be scored on the same rows, since the test is a paired one.

    For the AUC that is the ``test`` of the two, which must favour the winner.
    """
    own, other = penalty(vars(winner), by), penalty(vars(second), by)
    if own is None or other is None:
        return None
    if second.shortfalls or _outdoes(winner, second):
        return "clear"
    if math.isclose(own, other):
        return "tied"
    if by == "auc":
        if test is None or test.p_value is None:
            return None
        is_ahead = (test.difference > 0) == (test.first == winner.name)
        return "clear" if is_ahead and test.p_value <= noise.LEVEL else "within noise"
    pairs = zip(winner._penalties, second._penalties, strict=True)  # noqa: SLF001
    sides = ((one[by], other[by]) for one, other in pairs)
    gaps = [None if a is None or b is None else b - a for a, b in sides]
    return "clear" if math.isinf(other) or other - own > noise.margin(gaps) else "within noise"


def _outdoes(one: Score, other: Score) -> bool:
    """Whether it finds every class that the other does, and more."""
    return one._lapses < other._lapses  # noqa: SLF001


def may_be_best(scores: Sequence[Score], by: str = "wind") -> list[bool]:
    """Whether each has that score, meets the minimums, and is not passed over.

    One that never finds a class is passed over for any that finds it, and all that it does find.
    """
    able = [penalty(vars(each), by) is not None and not each.shortfalls for each in scores]
    rivals = list(compress(scores, able))
    pairs = zip(scores, able, strict=True)
    return [can and not any(_outdoes(rival, each) for rival in rivals) for each, can in pairs]


def by_score(scores: Sequence[Score], by: str) -> list[int]:
    """Their positions, from the best score."""
    penalties = [penalty(vars(each), by) for each in scores]
    return quality.ranked(penalties, [each.size or 0 for each in scores])


def best_first(scores: Sequence[Score], by: str) -> list[int]:
    """The same, with those that may be best before the others."""
    allowed = may_be_best(scores, by)
    return sorted(by_score(scores, by), key=lambda place: not allowed[place])


def ranking(scores: Sequence[Score], tests: Mapping[tuple[int, int], AucTest] = {}) -> Ranking:
    """The ``tests`` are by the positions of each pair."""
    best: dict[str, str | None] = {}
    order, leads = {}, dict[str, Lead | None]()
    for by in (*SCORES, *["auc"] * (scores[0].positive is not None)):
        places = best_first(scores, by)
        winner, *others = (scores[place] for place in places)
        best[by] = winner.name if may_be_best(scores, by)[places[0]] else None
        order[by], leads[by] = tuple(scores[place].name for place in places), None
        if best[by] and others:
            test = tests.get((min(places[:2]), max(places[:2])))
            leads[by] = lead(winner, others[0], by, test)
            if by in ("fire", "qs") and winner.predictive_loss == 0 and winner.coverage < 1:
                warn(
                    f"{winner.name} wins on {by} by making no mistake, but it answers only "
                    f"{winner.coverage:.1%} of the rows. WInd takes that into account."
                )
    return Ranking(tuple(scores), best, order, leads, tuple(tests.values()))


def _words(scored: Sequence[Score], remarks: Iterable[str]) -> Iterator[Block]:
    first = scored[0]
    titles = {
        **TITLES,
        "auc": "AUC",
        "readability_loss": "conditions",
        "predictive_loss": LOSS_TITLES.get(first.loss, ""),
    }
    is_weighed = any(each.has_scores for each in scored)
    shown = [f for f in ("accuracy", "fidelity") if any(getattr(s, f) is not None for s in scored)]
    shown += ["predictive_loss"] if first.loss in LOSS_TITLES and is_weighed else []
    shown += ["auc"] if first.positive is not None else []
    scores = [*TITLES] if is_weighed else []

    def headings(figures: list[str]) -> list[str]:
        return layout.headings(titles.get(name, name) for name in figures)

    readability = ["readability_loss"] if first.readability == "conditions" else []
    costs = ["cost"] if first.loss == "cost" and is_weighed else []
    columns = [*shown, *costs, "size", *readability, "coverage", "volume_coverage", *scores]
    factors = ["WInd's factors:\naccuracy × size × coverage"] * is_weighed
    rows = [[s.name, *(_cell(s, c) for c in columns), *[_factors(s)] * is_weighed] for s in scored]
    yield Table(["name", *headings(columns), *factors], rows)
    if any(each.classes for each in scored):
        yield _classes(scored)
    if any(each.bands for each in scored):
        yield from bands.risk_tables([(each.name, each) for each in scored])
    yield "\n".join(remarks)
    if first.groups:
        columns = ["rows", *shown, *costs, "coverage"]
        yield _groups(scored, columns, headings(columns))
        tests = (([each.name], test) for each in scored for test in each.group_tests)
        yield from groups.tests_table(first.by, tests)
    if first.folds:
        columns = [*shown, "coverage", *scores]
        rows = [[s.name, *(str(s.folds[name]) for name in columns)] for s in scored if s.folds]
        yield "Mean and standard deviation over the folds"
        yield Table(["name", *headings(columns)], rows)


def _cell(scored: Score | GroupScore, name: str) -> str | None:
    interval = "loss_interval" if name == "predictive_loss" else f"{name}_interval"
    if name == "cost":
        return bands.cost(scored.cost)
    return within(getattr(scored, name), getattr(scored, interval, None))


def _groups(scored: Sequence[Score], columns: Sequence[str], headings: Sequence[str]) -> Table:
    """With the recall of each class, unless that is too wide."""
    labels = [*dict.fromkeys(c.label for each in scored for c in each.classes if c.rows)]
    labels, rows = labels if len(labels) <= _MOST_RECALLS else [], []
    for name, group in ((each.name, group) for each in scored for group in each.groups):
        recalls = {c.label: within(c.recall, c.recall_interval) for c in group.classes}
        events = sum(b.events for b in (*group.bands, group.unanswered) if b)
        rows.append(
            [
                *(name, groups.named(group.group), *(_cell(group, c) for c in columns)),
                None if scored[0].positive is None else events,
                group.calibration and f"{group.calibration.expected:.1f}",
                *map(recalls.get, labels),
            ]
        )
    more = ["events", "expected", *(f"recall of\n{label}" for label in labels)]
    return Table(["name", str(scored[0].by), *headings, *more], rows, names=2).filled()


def _factors(scored: Score) -> str:
    return " × ".join(map(figure, (scored.wind_factors or {}).values())) or "-"


def _classes(scored: Sequence[Score]) -> Table:
    """Each class's line ends with its row of the confusion matrix, unless that is too wide."""
    given = {cell.answer for each in scored for cell in each.confusion}
    known = dict.fromkeys([*(c.label for each in scored for c in each.classes), None])
    answers = [answer for answer in known if answer in given] if len(given) <= _MOST_COLUMNS else []
    rows = []
    for each in scored:
        counts = {(cell.label, cell.answer): cell.rows for cell in each.confusion}
        rows += [
            [
                *(each.name, c.label, c.rows),
                *(within(c.precision, c.precision_interval), within(c.recall, c.recall_interval)),
                *(counts.get((c.label, answer), 0) for answer in answers),
            ]
            for c in each.classes
        ]
    said = ["no\nanswer" if answer is None else f"says\n{answer}" for answer in answers]
    return Table(["name", "label", "rows", "precision", "recall", *said], rows, names=2)


def _sampled(scored: Sequence[Score]) -> Iterator[str]:
    if errors := [each.standard_error for each in scored if each.standard_error is not None]:
        yield f"Volume coverage was sampled; the standard error is at most {max(errors):.2g}."


def closeness(lead: str | None, winner: str, second: str) -> str:
    """A sentence to append, unless the lead is clear."""
    relation = {"tied": "tied with", "within noise": "within noise of"}.get(lead or "")
    return f" {winner} is {relation} {second}." if relation else ""
