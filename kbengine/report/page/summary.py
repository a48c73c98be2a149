"""The sentences with which a report opens."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, combinations
from typing import NamedTuple

import numpy as np

from kbengine.analysis.diff import Diff
from kbengine.analysis.verify import Verification
from kbengine.errors import counted, listing
from kbengine.layout import amount, within
from kbengine.metrics import noise
from kbengine.metrics.quality import Wind
from kbengine.report.page.figures import figure, percent, tested
from kbengine.report.page.findings import Report, by_distance, comparable
from kbengine.study.bands import cost
from kbengine.study.predictors import Predictor
from kbengine.study.scores import LOSS_TITLES, TITLES, Ranking, Score, lead
from kbengine.study.study import Study

_MOST_PAIRS = _MOST_SCORES = 3


def summary(report: Report, study: Study, wind: Wind) -> list[str]:
    """A few paragraphs on what was found."""
    judged: list[Iterator[str]] = [iter(["With no labels, nothing is scored."])]
    if ranking := report.ranking:
        scores = ranking.knowledge_bases
        judged = [_quality(ranking, report, wind), _risk(ranking), _costs(scores)]
    judged.append(_groups(report))
    held = "\n".join(_properties(report.verifications))
    paragraphs = [*map(" ".join, judged), *_pairs(report, study), held, _defects(report)]
    return [each for each in paragraphs if each]


def _quality(ranking: Ranking, report: Report, wind: Wind) -> Iterator[str]:
    scores = [score for score in ranking.knowledge_bases if score.predictive_loss is not None]
    sized = [score for score in scores if score.size is not None]
    best = next((score for score in sized if score.name == ranking.best["wind"]), None)
    if not scores:
        if all(score.has_scores for score in ranking.knowledge_bases):
            yield "No theory could be scored on these rows."
        return
    tied = [score.name for score in sized if best and lead(best, score, "wind") == "tied"]
    surest = min(scores, key=lambda score: (bool(score.never_found), _mistakes(score)))
    for score in scores:
        if len(scores) <= _MOST_SCORES or score is best or score is surest:
            covered = percent(score.coverage)
            yield f"{score.name} answers {covered} of the rows{_merit(score, report)}."
    if best and min(map(_mistakes, scores)) == _mistakes(surest) < _mistakes(best):
        yield f"{surest.name} is the most accurate."
    if best and sum(s.size is not None and s.has_scores for s in ranking.knowledge_bases) > 1:
        first = (
            f"{' and '.join(tied)} are tied for first" if tied[1:] else f"{best.name} ranks first"
        )
        factors = zip(("mistakes", "size", "unanswered rows"), wind.weights, strict=True)
        *some, last = [name for name, weight in factors if weight] or ["nothing"]
        weighed = f"{listing(some)} and {last}" if some else last
        yield f"{first} by WInd, a score that weighs {weighed}."
    if ranking.lead["wind"] == "within noise":
        yield f"The lead over {ranking.order['wind'][1]} is within noise."
    for by, title in TITLES.items():
        if ranking.best[by] and ranking.best[by] not in tied:
            yield f"Another score, {title}, prefers {ranking.best[by]}."
    for score in ranking.knowledge_bases:
        yield from score.remarks() if score.has_scores else ()
    yield from ranking.passed_over()


def _mistakes(score: Score) -> float:
    return (score.predictive_loss or 0.0) if score.accuracy is None else 1 - score.accuracy


def _merit(score: Score, report: Report) -> str:
    rules = {each.name: len(each.rules) for each in report.knowledge_bases}
    size = "" if score.size is None else f" with {counted(score.size, 'rule')}"
    if size and score.size != rules[score.name]:
        size = f" with a size of {score.size:,}"
    if score.accuracy is not None:
        return f"{size}, and is right on {percent(score.accuracy)} of those"
    loss = LOSS_TITLES.get(score.loss, "loss")
    return f"{size}, and its {loss} is {figure(score.predictive_loss)}"


def _risk(ranking: Ranking) -> Iterator[str]:
    scores = ranking.knowledge_bases
    if aucs := [
        f"{within(s.auc, s.auc_interval)} for {s.name}" for s in scores if s.auc is not None
    ]:
        meaning = f"how well it tells {scores[0].positive} from the rest, where 0.5 is chance"
        yield f"The AUC ({meaning}) is {listing(aucs)}."
    for test in ranking.auc_tests:
        if {test.first, test.second} == {*ranking.order["auc"][:2]}:
            yield from test.summary()
    for score in (score for score in scores if not score.has_scores):
        if score.auc is None:
            yield f"{score.name} has no AUC, so see its event rates."
        yield from score.remarks()


def _costs(scores: Sequence[Score]) -> Iterator[str]:
    costs = []
    for score in scores:
        if score.cost is not None:
            costs.append(f"{cost(score.cost)} for {score.name}")
        elif priced := [each for each in score.cut_offs if each.cost is not None]:
            least = min(priced, key=lambda each: each.cost or 0)
            best = f"its best cut-off ({least.start()} and up)"
            costs.append(f"{cost(least.cost)} for {score.name} at {best}")
    if costs:
        yield f"At the costs given, the mistakes add up to {listing(costs)}."


def _groups(report: Report) -> Iterator[str]:
    scores = report.ranking.knowledge_bases if report.ranking else ()
    every = [(f"{s.name}'s {tested(t.figure)}", t) for s in scores for t in s.group_tests]
    for diff in report.diffs:
        pair = f"between {diff.first} and {diff.second}"
        every += ((f"the {tested(t.figure)} {pair}", t) for t in diff.group_tests)
    tests = [(words, test) for words, test in every if test.p_value is not None]
    clear = [words for words, test in tests if (test.p_value or 0) <= noise.LEVEL]
    if tests:
        found = f"{len(clear) or 'None'} of the {counted(len(tests), 'figure')} tested"
        names = f": {listing(clear)}" * bool(clear)
        verb = "differ" if clear[1:] else "differs"
        yield f"{found} {verb} by {report.options['by']} more than noise would explain{names}."


def _properties(found: Sequence[Verification]) -> Iterator[str]:
    """Each that fails is said once, with the theories that it fails in."""
    failures = defaultdict[str, list[str]](list)
    for each in found:
        yield f"Of the properties that {each.name} should have: {each.tally()}."
        for failure in each.failures():
            failures[failure].append(each.name)
    for failure, names in failures.items():
        yield failure.replace(":", f" for {listing(names)}:", 1)


def _pairs(report: Report, study: Study) -> Iterator[str]:
    """Each against the reference or, if they are many, the nearest and the farthest."""
    *others, reference = study.predictors
    compared = [each for each in others if comparable(study, report.ranking, each, reference)]
    gaps = _Gaps(study, by_distance(report, study))
    if len(compared) > _MOST_PAIRS:
        for word, pick in (("Nearest to", min), ("Farthest from", max)):
            found = gaps.extreme(pick, [(each.name, each, reference) for each in compared])
            yield f"{word} the reference, {reference.name}: {found}."
    else:
        for diff, other in zip(report.diffs, compared, strict=True):
            silent = int((other.answers.is_missing() & reference.answers.is_missing()).sum())
            yield " ".join(_agreement(diff, silent, study))
    if len(compared) > 1:
        pairs = [
            (f"{a.name} and {b.name}", a, b) for a, b in combinations([*compared, reference], 2)
        ]
        yield f"The nearest of all {len(pairs)} pairs: {gaps.extreme(min, pairs)}."
    if apart := [each.name for each in others if each not in compared]:
        kinds = "since their answers are on different scales"
        yield f"{reference.name} is not compared row by row with {listing(apart)}, {kinds}."


class _Gaps(NamedTuple):
    study: Study
    is_distance: bool

    def between(self, one: Predictor, other: Predictor) -> float:
        """The rows on which they differ, or else their mean distance where both answer."""
        if not self.is_distance:
            return int(self.study.equality.differing(one.answers, other.answers).sum())
        distances = np.abs(one.answers.numbers - other.answers.numbers)
        return math.inf if np.isnan(distances).all() else float(np.nanmean(distances))

    def extreme(
        self,
        pick: Callable[[Iterable[float]], float],
        pairs: Sequence[tuple[str, Predictor, Predictor]],
    ) -> str:
        """The names of all the pairs that have the least or the greatest gap, and that gap."""
        gaps = [(name, self.between(one, other)) for name, one, other in pairs]
        gap = pick(own for _, own in gaps)
        first, *tied = (name for name, own in gaps if math.isclose(own, gap))
        size = f"differing on {gap:,} of {counted(self.study.summary.rows, 'row')}"
        if self.is_distance:
            size = f"{amount(gap)} apart on average" if gap < math.inf else "with no row in common"
        return f"{first}, {size}" + f" (tied with {listing(tied)})" * bool(tied)


def _agreement(diff: Diff, unanswered: int, study: Study) -> Iterator[str]:
    pair = f"{diff.first} and the reference, {diff.second},"
    if (
        diff.mean_difference is not None
        and study.options["tolerance"] is None
        and diff.differing_rows
    ):
        units = study.target if study.is_regression and study.target else "their answers"
        yield f"{pair} are compared in the units of {units}."
        yield from chain(diff.by_distance(), diff.by_pattern())
        return
    yield from chain(diff.on_rows(pair), diff.by_pattern())
    if unanswered:
        alike = (diff.rows or 0) - (diff.differing_rows or 0) - unanswered
        yield f"They give the same answer on {alike:,}, and neither answers {unanswered:,}."
    if diff.equivalent:
        yield "They are proved equivalent wherever no value is missing."
    yield from diff.by_labels()


def _defects(report: Report) -> str:
    checks = [profile.check for profile in report.knowledge_bases]
    kinds = {
        "gaps (cases with no answer)": [check.name for check in checks if check.gaps],
        "conflicts (one rule overrules another)": [
            check.name for check in checks if check.conflicts
        ],
        "dead rules (which never fire)": [
            check.name for check in checks if {*check.dead_rules} - {*check.only_missing_rules}
        ],
        "rules that fire only on a missing value": [
            check.name for check in checks if check.only_missing_rules
        ],
    }
    found = "; ".join(f"{kind} in {listing(names)}" for kind, names in kinds.items() if names)
    sentence = f"The check found {found or 'no gap, conflict or dead rule'}."
    if unsettled := [check.name for check in checks if not check.exact]:
        return f"{sentence} The check is incomplete for {listing(unsettled)}."
    return sentence
