"""Searches extractors and their parameters for the best theory."""

from __future__ import annotations

import math
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Unpack

from kbengine.api.compare import compare
from kbengine.api.extract import Holdout, describe
from kbengine.data.frames import Data
from kbengine.errors import KBEngineWarning, OptionError, check_choice, counted, listing
from kbengine.extraction.methods import METHODS, ExtractionTask, Method
from kbengine.faces import option
from kbengine.geometry.values import Cell
from kbengine.knowledge.knowledge_base import KnowledgeBase, Source, all_loaded, inside
from kbengine.knowledge.results import Result
from kbengine.knowledge.tabular import Record
from kbengine.layout import Block, Table, figure
from kbengine.metrics import quality, stakes
from kbengine.metrics.minimums import check, missed, of_class
from kbengine.metrics.quality import SCORES
from kbengine.metrics.similarity import demands
from kbengine.options import Options, ScoreName, TuneOptions, checked
from kbengine.public import public
from kbengine.study import choice
from kbengine.study.performance import class_figure
from kbengine.study.scores import TITLES, Lead, Score, by_score, closeness, lead
from kbengine.study.study import Study

FLOORS = {"coverage": 0.8, "classes": 1.0, "fidelity": None}
"""The minimums that need no reference, with their defaults."""
_VALIDATION, _TEST = 0, 1
_REASONS = {
    "fidelity": "It is the smallest whose fidelity is within noise of the best.",
    "cost": "It is the smallest whose cost is within noise of the lowest.",
    "size": "It is the smallest that meets the minimums.",
}


@dataclass(frozen=True)
class Candidate(Result):
    method: Method
    parameters: Mapping[str, Any]
    validation: Score
    agreement: float
    """Its fidelity, with an abstention as a miss. It is balanced if ``Tuning.balanced`` says so."""
    mean_cost: float | None
    """Of its answers against the labels, if costs were given."""
    shortfalls: Mapping[str, float]
    """The minimums that it misses. With any, it cannot win."""
    pareto: bool
    """Whether no other admitted one is as good on loss, size and coverage, and better on one."""
    _knowledge_base: KnowledgeBase = field(repr=False, compare=False)
    _margin: float = field(repr=False, compare=False)

    @property
    def knowledge_base(self) -> KnowledgeBase:
        return self._knowledge_base

    @property
    def trial(self) -> choice.Trial:
        loss = 1 - self.agreement if self.mean_cost is None else self.mean_cost
        return choice.Trial(self.validation.readability_loss or 0, loss, self._margin)


@dataclass(frozen=True)
class Tuning(Result):
    by: str
    """A score; or ``fidelity`` or ``cost``, for the smallest theory that is close to the best;
    or ``size``, for the smallest that has the minimum of fidelity."""
    balanced: bool
    """Whether the black box has a rare class, so that its classes weigh alike in ``agreement``."""
    candidates: tuple[Candidate, ...]
    """From best to worst on the validation rows, with the admitted ones first."""
    trade: tuple[int, ...]
    """Positions among those, by size: the winner, and the best of each size, unless a
    smaller one is better beyond noise."""
    test: Score | None
    """The winner's, on rows that nothing else has seen; None if there is no winner."""
    lead: Lead | None
    """Under a score, how the winner stands to the next that is admitted."""

    def summary(self) -> Iterator[str]:
        if not self.test:
            yield "No candidate meets the minimums."
            return
        winner = f"The winner, on {self.test.rows} untouched test rows: {self.test.briefly()}."
        yield winner + closeness(self.lead, "On the validation rows it", "the next")
        if rare := _rare(self.test):
            recalls = {c.label: c for c in self.test.classes}
            each = (f"{c} {figure(recalls[c].recall)} of {recalls[c].rows:,}" for c in rare)
            yield f"Its recall on the test rows: {listing(each)}."
        if self.by in _REASONS:
            yield _REASONS[self.by]
        if unfound := self.candidates[0].validation.never_found:
            hint = f" Give that error a higher cost, such as {option('cost', {unfound[0]: 20})}."
            yield (
                f"On the validation rows it never correctly predicts {listing(unfound)}."
                + hint * (self.by != "cost")
            )

    def words(self, limit: int | None = None) -> Iterator[Block]:
        """The trade. Under a score or a limit, also the best few and the whole Pareto front."""
        rows, count = self.candidates[0].validation.rows, counted(len(self.candidates), "candidate")
        yield f"The best theory of each size, out of {count}, on {rows} validation rows"
        yield self._trade()
        if limit is not None or self.by in SCORES:
            yield self._ranks(10 if limit is None else limit)
        yield "\n".join(self.summary())

    def _trade(self) -> Table:
        first = self.candidates[0]
        rare, rows = _rare(first.validation), []
        for place in self.trade:
            each, s = self.candidates[place], self.candidates[place].validation
            recalls = {c.label: c.recall for c in s.classes}
            figures = {
                s.readability: s.readability_loss,
                "balanced\nfidelity" if self.balanced else "fidelity": each.agreement,
                "coverage": s.coverage,
                **({"accuracy": s.accuracy} if first.validation.accuracy is not None else {}),
                **{f"recall\n{label}": recalls[label] for label in rare},
                **({"mean\ncost": each.mean_cost} if self.by == "cost" else {}),
            }
            standing = _misses(each) or ("winner" if each is self.winner else "")
            rows.append([s.name, standing, *figures.values()])
        return Table(["candidate", "", *figures], rows, names=2)

    def _ranks(self, limit: int) -> Table:
        by, rows = self.by if self.by in SCORES else "wind", []
        for rank, candidate in enumerate(self.candidates, 1):
            if rank <= limit or candidate.pareto:
                s = candidate.validation
                standing = _misses(candidate) or ("Pareto front" if candidate.pareto else "")
                figures = s.predictive_loss, s.fidelity, s.readability_loss, s.coverage
                rows.append([s.name, standing, rank, *figures, getattr(s, by)])
        size = self.candidates[0].validation.readability
        headers = ["rank", "loss", "fidelity", size, "coverage", TITLES[by]]
        return Table(["candidate", "", *headers], rows, names=2)

    def _records(self) -> list[Record]:
        return [
            each.validation.record()
            | {"admitted": not each.shortfalls, "pareto": each.pareto}
            | {"agreement": each.agreement, "mean_cost": each.mean_cost}
            for each in self.candidates
        ]

    @property
    def winner(self) -> Candidate | None:
        return self.candidates[0] if self.test else None


@public
def tune(
    data: Data,
    *,
    by: ScoreName | None = None,
    methods: Sequence[Method] = METHODS,
    reference: Source | None = None,
    minimums: Mapping[str, float] | None = None,
    progress: Callable[[int, int], object] | None = None,
    **options: Unpack[TuneOptions],
) -> Tuning:
    """Searches extractors and their parameters for the best theory.

    That is the smallest whose fidelity, or whose ``cost`` if that is given, is within noise of the
    best. ``by`` chooses by a score instead.

    ``minimums`` may hold ``coverage`` (0.8 by default), ``fidelity``, ``classes`` (the share of
    the black box's classes that the rules give; 1 by default), ``recall(CLASS)``,
    ``precision(CLASS)``, and figures against the ``reference``.

    >>> rows = {"data": "examples/wbc/data.csv", "target": "class", "missing": "drop"}
    >>> kbengine.tune(methods=["cart"], model="nb", **rows).winner.method
    'cart'
    """
    given = checked(options, TuneOptions)
    minimums = minimums or {}
    criterion = _criterion(by, minimums, given)
    for method in methods:
        check_choice("a method", method, METHODS)
    nearness = {name: x for name, x in minimums.items() if not (name in FLOORS or of_class(name))}
    asked = {**FLOORS, **minimums}.items()
    floors = {name: x for name, x in asked if x is not None and name not in nearness}
    check(floors, FLOORS)
    if bool(demands(nearness)) != (reference is not None):
        raise OptionError(
            f"{option('reference')} and a minimum similarity to it, such as "
            f"{option('minimums', {'retained': 0.95})}, must be given together."
        )
    holdout = Holdout(data, given, held_out_parts=2)
    sources = [] if reference is None else [reference]
    loaded = all_loaded(sources, holdout.parts[_VALIDATION], given, is_all=False)
    references = [*map(KnowledgeBase, loaded)]
    plans = [plan for plan in holdout.task.candidates() if plan[0] in methods]
    if not plans:
        raise OptionError("none of those methods suits this target.")
    tried: dict[tuple[str, ...], Candidate] = {}
    for done, (method, parameters) in enumerate(plans, 1):
        rules = holdout.extract(method, parameters)
        if (clauses := tuple(rule.clause for rule in rules.rules)) not in tried:
            # What is odd about a losing candidate shows in its figures.
            with warnings.catch_warnings(action="ignore", category=KBEngineWarning):
                study = holdout.study(rules, _VALIDATION)
                scored = replace(holdout.scores(study)[0], name=describe(method, parameters))
                shortfalls = missed(floors, partial(_figure, rules, scored, holdout.task, study))
                for other in references:
                    judging = {**holdout.judging, "tolerance": given["tolerance"]}
                    comparison = compare(rules, other, holdout.parts[_VALIDATION], **judging)
                    shortfalls |= comparison.shortfalls(nearness)
            answers = study.theories[0].answers
            lost, balanced = choice.disagreement(study, answers)
            costs = choice.costs(study, answers, holdout.costs) if holdout.costs else None
            tried[clauses] = Candidate(
                method=method,
                parameters=parameters,
                validation=scored,
                agreement=1 - float(lost.mean()),
                mean_cost=None if costs is None else float(costs.mean()),
                shortfalls=shortfalls,
                pareto=False,
                _knowledge_base=rules,
                _margin=choice.margin(lost if costs is None else costs),
            )
        if progress:
            progress(done, len(plans))
    candidates, keeps_classes = list(tried.values()), not (holdout.costs or "classes" in minimums)
    if "classes" not in minimums and (holdout.costs or all(c.shortfalls for c in candidates)):
        candidates = [_excused(each) for each in candidates]
    ranked = _ranked(candidates, criterion, keeps_classes=keeps_classes)
    best = [candidate for candidate in ranked[:2] if not candidate.shortfalls]
    test = holdout.scores(holdout.study(best[0].knowledge_base, _TEST))[0] if best else None
    margin = None
    if best[1:] and criterion in SCORES:
        if not keeps_classes or len({len(each.validation.never_found) for each in best}) == 1:
            margin = lead(best[0].validation, best[1].validation, criterion)
    trade = tuple(choice.trade([each.trial for each in ranked]))
    return Tuning(criterion, balanced, ranked, trade, test, margin)


def _criterion(by: ScoreName | None, minimums: Mapping[str, float], options: Options) -> str:
    """An option that only a score heeds asks for WInd."""
    if by is not None:
        check_choice("the score", by, SCORES)
    scoring = ["by"] if by else [name for name in ("wind", "factors", "loss") if name in options]
    if options["cost"] and scoring:
        raise OptionError(f"choose by {option('cost')} or by {option(scoring[0])}, not both.")
    if scoring:
        return by or "wind"
    return "cost" if options["cost"] else "size" if "fidelity" in minimums else "fidelity"


def _rare(scored: Score) -> list[Cell]:
    return stakes.rare_classes({each.label: each.rows for each in scored.classes})


def _misses(candidate: Candidate) -> str:
    return f"misses {', '.join(candidate.shortfalls)}" if candidate.shortfalls else ""


def _excused(candidate: Candidate) -> Candidate:
    others = {name: least for name, least in candidate.shortfalls.items() if name != "classes"}
    return replace(candidate, shortfalls=others)


def _figure(
    rules: KnowledgeBase, scored: Score, task: ExtractionTask, study: Study, name: str
) -> float | None:
    if of_class(name):
        return class_figure(name, scored.classes, study.labelling.key)[1]
    if name == "classes":
        classes = set() if task.is_regression else set(task.said.distinct())
        given = classes.intersection(inside(rules).evaluator().decisions.constants)
        return len(given) / len(classes) if classes else 1.0
    if name == "coverage":
        return None if scored.wind is None else scored.coverage
    return scored.fidelity


def _ranked(
    candidates: Sequence[Candidate], by: str, *, keeps_classes: bool
) -> tuple[Candidate, ...]:
    """Only those that are admitted, and that find as many classes as any, may come first."""
    scores = [candidate.validation for candidate in candidates]
    losses = {
        place: (each.predictive_loss or 0.0, each.readability_loss or 0, -each.coverage)
        for place, each in enumerate(scores)
        if not candidates[place].shortfalls
    }
    front = quality.pareto_front(losses)
    tiers = [(n not in losses, keeps_classes * len(s.never_found)) for n, s in enumerate(scores)]
    if by in SCORES:
        places = by_score(scores, by)
    else:
        trials = [each.trial for each in candidates]
        rivals = [own for own, tier in zip(trials, tiers, strict=True) if tier == min(tiers)]
        bound = math.inf if by == "size" else choice.near_best(rivals)
        places = choice.smallest_first(trials, bound)
    places.sort(key=tiers.__getitem__)
    return tuple(replace(candidates[place], pareto=place in front) for place in places)
