"""Holds each predictor's outcomes against the events: bands, cut-offs, AUC and calibration."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from decimal import ROUND_FLOOR, Context, Decimal
from functools import cached_property
from itertools import combinations, pairwise
from typing import Any

import numpy as np

from kbengine.errors import OptionError, listing, warn
from kbengine.faces import option
from kbengine.geometry.values import Column, Floats, Integers, Mask
from kbengine.metrics import noise, significance
from kbengine.metrics.noise import Estimate
from kbengine.metrics.risk import ScoreCounts, auc_difference
from kbengine.study import scales
from kbengine.study.bands import AucTest, Band, Calibration, CutOff
from kbengine.study.predictors import Predictor
from kbengine.study.scales import Scale
from kbengine.study.study import Study

_MOST_BANDS, _QUANTILES = 50, 10


@dataclass(frozen=True, eq=False)
class RiskTally:
    """The labelled rows, by label and by every predictor's outcome. Separate rows add up."""

    parts: Sequence[tuple[Floats, Integers]]
    """Distinct combinations, with a line for the label and for each predictor; and their rows."""

    @staticmethod
    def of(lines: Floats) -> RiskTally:
        key = np.zeros(lines.shape[1], dtype=np.intp)
        for line in lines:
            distinct, places = np.unique(line, return_inverse=True)
            key = np.unique(key * len(distinct) + places, return_inverse=True)[1]
        _, firsts, rows = np.unique(key, return_index=True, return_counts=True)
        return RiskTally([(lines[:, firsts], rows)])

    def __add__(self, other: RiskTally) -> RiskTally:
        return RiskTally([*self.parts, *other.parts])

    @cached_property
    def lines(self) -> Floats:
        return np.concatenate([lines for lines, _ in self.parts], axis=1)

    @cached_property
    def rows(self) -> Integers:
        return np.concatenate([rows for _, rows in self.parts])


class Risks:
    """``chances`` are a fitted model's own scores on all of the table, by the model's place."""

    def __init__(self, study: Study, chances: Mapping[int, Column]) -> None:
        self._study, self._chances = study, chances
        self._scales = [
            Scale() if place in chances else scales.scale_of(study, predictor)
            for place, predictor in enumerate(study.predictors)
        ]
        self._classes = list(study.labelling.classes)
        self._stated, self._cut_offs = scales.stated_bands(study)

    def tally(self, rows: Integers) -> RiskTally:
        return RiskTally.of(self._lines[:, rows[~np.isnan(self._lines[0, rows])]])

    @cached_property
    def _lines(self) -> Floats:
        study = self._study
        labels = study.labelling.columns[study.labelling.standard or ""]
        each = enumerate(zip(study.predictors, self._scales, strict=True))
        outcomes = (scale.positions(self._answers(n, p), study) for n, (p, scale) in each)
        return np.array([Scale(self._classes).positions(labels, study), *outcomes])

    def _answers(self, place: int, predictor: Predictor) -> Column:
        dataset = self._study.dataset
        if place in self._chances:
            return dataset.kept(self._chances[place])
        if self._scales[place].bands is not None or not (predictor.column and dataset.table):
            return predictor.answers
        column = dataset.kept(dataset.table.column(predictor.column))  # not renamed as labels are
        if words := [each for each in column.rounded().distinct() if isinstance(each, str)]:
            raise scales.mixed(predictor, words)
        return column

    def check(self, tally: RiskTally) -> None:
        """Warns where there is no AUC, and refuses a part of ``bands`` that nothing takes."""
        study, taken = self._study, set[Hashable]()
        for place, (predictor, scale) in enumerate(
            zip(study.predictors, self._scales, strict=True)
        ):
            outcomes = study.labelling.outcomes[predictor]
            events = self._events(tally)[~np.isnan(tally.lines[place + 1])]
            taken |= {None} if scale.bands is None else {*map(study.equality.key, outcomes)}
            if not scale.is_ordered:
                warn(
                    f"{predictor.name} has no AUC, since the order of {listing(outcomes)} is not "
                    f"known. List them from the lowest risk in {option('bands')}."
                )
            elif events.all() or not events.any():
                warn(
                    f"{predictor.name} has no AUC: the rows that it answers must include both "
                    "events and non-events."
                )
        if self._stated and taken.isdisjoint(map(study.equality.key, self._stated)):
            raise OptionError(
                f"{option('bands')} names {listing(self._stated)}, which no knowledge base gives."
            )
        if self._cut_offs and None not in taken:
            raise OptionError(f"the cut-offs in {option('bands')} need a score that is a number.")

    def _events(self, tally: RiskTally) -> Mask:
        return np.asarray(tally.lines[0] == self._classes.index(self._study.labelling.positive))

    def _counts(self, tally: RiskTally, place: int, *, by_rank: bool) -> ScoreCounts:
        known = ~np.isnan(positions := tally.lines[place + 1])
        scores = self._scales[place].ranks(positions[known]) if by_rank else positions[known]
        return ScoreCounts.of(scores, self._events(tally)[known], tally.rows[known])

    def auc(self, tally: RiskTally, place: int) -> tuple[Estimate | None, int]:
        """With the number of the events or of the other rows, whichever are fewer."""
        counts = self._counts(tally, place, by_rank=True)
        fewer = int(min(counts.events.sum(), counts.others.sum()))
        return counts.auc() if self._scales[place].is_ordered else None, fewer

    def is_probability(self, tally: RiskTally, place: int) -> bool:
        """Whether it is a quantity within 0 and 1, and not just those two."""
        scores = tally.lines[place + 1]
        is_within = not ((scores < 0) | (scores > 1)).any() and ((scores > 0) & (scores < 1)).any()
        return self._scales[place].bands is None and bool(is_within)

    def figures(
        self,
        tally: RiskTally,
        place: int,
        costs: Mapping[Hashable, float],
        *,
        is_probability: bool,
    ) -> dict[str, Any]:
        """The fields of a ``Risk``."""
        scale, counts = self._scales[place], self._counts(tally, place, by_rank=False)
        ranked = self._counts(tally, place, by_rank=True) if scale.is_yes_no else counts
        auc, edges = ranked.auc() if scale.is_ordered else None, self._edges(scale, counts)
        silent, is_event = np.isnan(tally.lines[place + 1]), self._events(tally)
        rows, events = (int(tally.rows[own].sum()) for own in (silent, silent & is_event))
        unanswered = rows and Band(None, None, rows, events, *_share(events, rows), None)
        pairs = float(tally.rows[is_event].sum()) * float(tally.rows[~is_event].sum())
        answered = float(counts.events.sum()) * float(counts.others.sum())
        return {
            "_whole_auc": auc and 0.5 + (auc.value - 0.5) * answered / pairs,
            "auc": auc and auc.value,
            "auc_interval": auc and noise.normal(*auc, within=(0.0, 1.0)),
            "bands": self._bands(scale, counts, edges, is_probability),
            "unanswered": unanswered or None,
            "cut_offs": self._at_cut_offs(tally, place, counts, edges, costs),
            "calibration": _calibration(counts) if is_probability and len(edges) else None,
            "_counts": ranked if auc else None,
        }

    def _edges(self, scale: Scale, counts: ScoreCounts) -> Floats:
        """The least outcome of each band."""
        if scale.bands is None and self._cut_offs and len(counts.scores):
            return np.unique([min(counts.scores[0], self._cut_offs[0]), *self._cut_offs])
        if scale.bands is None and len(counts.scores) > _MOST_BANDS:
            return counts.scores[counts.quantile_starts(_QUANTILES)]
        return counts.scores

    def _bands(
        self, scale: Scale, counts: ScoreCounts, edges: Floats, is_probability: bool
    ) -> tuple[Band, ...]:
        bands, starts = [], [*np.searchsorted(counts.scores, edges), len(counts.scores)]
        for edge, (start, end) in zip(edges, pairwise(starts), strict=True):
            if rows := int(counts.rows[start:end].sum()):
                scores, events = counts.scores[start:end], int(counts.events[start:end].sum())
                low, high = (scale.outcome(each, self._study) for each in (edge, scores[-1]))
                mean = float(scores @ counts.rows[start:end] / rows) if is_probability else None
                bands.append(Band(low, high, rows, events, *_share(events, rows), mean))
        return tuple(bands)

    def _at_cut_offs(
        self,
        tally: RiskTally,
        place: int,
        counts: ScoreCounts,
        edges: Floats,
        costs: Mapping[Hashable, float],
    ) -> tuple[CutOff, ...]:
        """At each edge and, with costs, at the cheapest of all the outcomes."""
        scale, is_event = self._scales[place], self._events(tally)
        if not (scale.is_ordered and len(edges)):
            return ()
        by_start = self._costs(tally, place, counts, costs) if costs else None
        if scale.is_yes_no:
            edges = np.array([len(scale.bands or ()) - 1.0])
        elif by_start is not None:
            edges = np.union1d(edges, counts.scores[[by_start[:-1].argmin()]])
        all_events, all_others = (int(tally.rows[own].sum()) for own in (is_event, ~is_event))
        found = []
        for edge, start in zip(edges, np.searchsorted(counts.scores, edges), strict=True):
            hits, alarms = (int(each[start:].sum()) for each in (counts.events, counts.others))
            misses, cleared = (int(each[:start].sum()) for each in (counts.events, counts.others))
            least = edge if edge in self._cut_offs else _written(edge, counts.scores[:start])
            found.append(
                CutOff(
                    scale.outcome(least, self._study),
                    hits + alarms,
                    *_share(hits, all_events),
                    *_share(cleared, all_others),
                    *_share(hits, hits + alarms),
                    *_share(cleared, cleared + misses),
                    None if by_start is None else float(by_start[start]),
                )
            )
        return tuple(found)

    def _costs(
        self, tally: RiskTally, place: int, counts: ScoreCounts, costs: Mapping[Hashable, float]
    ) -> Floats:
        """Of flagging the rows from each score up, and last of flagging none."""
        positions, is_event = tally.lines[place + 1], self._events(tally)
        stakes = np.array([*map(costs.get, self._classes)])[tally.lines[0].astype(np.intp)]
        stakes, known = stakes * tally.rows, ~np.isnan(positions)
        places = np.searchsorted(counts.scores, positions[known])
        signed = np.where(is_event, stakes, -stakes)[known]
        steps = np.bincount(places, signed, len(counts.scores))
        return np.asarray(stakes[~(known & is_event)].sum() + np.append(0, steps.cumsum()))

    def tests(self, tally: RiskTally) -> dict[tuple[int, int], AucTest]:
        """By the places of each pair that can be tested."""
        found, names = {}, [predictor.name for predictor in self._study.predictors]
        ordered = [place for place, scale in enumerate(self._scales) if scale.is_ordered]
        for one, other in combinations(ordered, 2):
            both = ~np.isnan(tally.lines[[one + 1, other + 1]]).any(axis=0)
            first, second = (self._scales[n].ranks(tally.lines[n + 1, both]) for n in (one, other))
            if gap := auc_difference(first, second, self._events(tally)[both], tally.rows[both]):
                is_testable = gap.variance or (gap.variance == 0 and not gap.value)
                found[one, other] = AucTest(
                    names[one],
                    names[other],
                    int(tally.rows[both].sum()),
                    gap.value,
                    noise.normal(*gap, within=(-1.0, 1.0)),
                    significance.normal_test(gap.value, gap.variance or 0) if is_testable else None,
                )
        return found


def _written(edge: float, below: Floats) -> float:
    """A cut-off of six digits, or as few more as it takes to flag the same rows as the edge."""
    exact, before = Decimal(repr(float(edge))), below[-1] if len(below) else -np.inf
    rounded = (float(Context(digits, ROUND_FLOOR).plus(exact)) for digits in range(6, 18))
    return next((each for each in rounded if each > before), edge)


def _share(hits: int, trials: int) -> tuple[Any, noise.Interval | None]:
    return hits / trials if trials else None, noise.wilson(hits, trials)


def _calibration(counts: ScoreCounts) -> Calibration:
    intercept, slope = (
        (each.value, noise.normal(*each)) if each else (None, None)
        for each in counts.recalibration()
    )
    expected = float(counts.scores @ counts.rows)
    return Calibration(int(counts.events.sum()), expected, counts.brier(), *intercept, *slope)
