"""The order of a predictor's outcomes, from the lowest risk. The event rates play no part."""

from __future__ import annotations

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from kbengine.errors import DataError, OptionError, listing
from kbengine.faces import option
from kbengine.geometry.values import Cell, Column, Floats, Value, by_value, plain
from kbengine.study.cuts import by_points
from kbengine.study.predictors import Predictor
from kbengine.study.study import Study

_USUAL_ORDERS = (
    "no|none, minimal|negligible, very low, low|mild, low medium|low moderate|intermediate low, "
    "medium|mid|moderate|intermediate, medium high|moderate high|intermediate high, high|severe, "
    "very high|very severe, critical|extreme",
    "green, yellow, amber|orange, red",
    "no|false|negative|unlikely, yes|true|positive|likely",
)


@dataclass(frozen=True)
class Scale:
    """A score's outcomes stand for themselves. A named band stands as its position."""

    bands: Sequence[Hashable] | None = None
    """The keys of the names."""
    is_ordered: bool = True
    is_yes_no: bool = False
    """Whether the last band is the event's own class, and the others have one rank."""

    def positions(self, answers: Column, study: Study) -> Floats:
        """NaN for an abstention."""
        if self.bands is None:
            return answers.rounded().numbers
        codes, keys = study.equality.classes(answers)
        return np.array([*map(self.bands.index, keys), np.nan])[codes]

    def ranks(self, positions: Floats) -> Floats:
        is_last = positions == len(self.bands or ()) - 1
        return is_last.astype(float) if self.is_yes_no else positions

    def outcome(self, position: float, study: Study) -> Cell:
        if self.bands is None:
            return plain(float(position))
        return study.labelling.spelt(self.bands[int(position)])


def stated_bands(study: Study) -> tuple[list[Value], list[float]]:
    """The names and the cut-offs in the option ``bands``."""
    given = [*map(by_value, study.options["bands"] or ())]
    names: list[Value] = [each for each in given if isinstance(each, str)]
    cut_offs = [each for each in given if isinstance(each, float)]
    if len({*map(study.equality.key, given)}) < len(given) or cut_offs != sorted(cut_offs):
        raise OptionError(f"{option('bands')} must name each band once, from lowest to highest.")
    return names, cut_offs


def scale_of(study: Study, predictor: Predictor) -> Scale:
    key, outcomes = study.equality.key, study.labelling.outcomes[predictor]
    words = [each for each in outcomes if isinstance(each, str)]
    stated, keys = [*map(key, stated_bands(study)[0])], [*dict.fromkeys(map(key, outcomes))]
    if words and {*keys} <= {*stated}:
        return Scale(stated)
    positive, usual = study.labelling.positive, [*map(key, _in_usual_order(words))]
    is_clear = {*keys} <= {*study.labelling.classes} or (positive in keys and len(keys) == 2)
    is_graded = len(usual) > 2 and usual[-1] == positive
    if is_clear and not (is_graded or predictor in study.labelling.scores):
        return Scale([*(each for each in keys if each != positive), positive], is_yes_no=True)
    if predictor.has_formula or len(words) < len(outcomes):
        if words and not predictor.column:
            raise mixed(predictor, words)
        return Scale()
    if {*keys} & {*stated}:
        left_out = listing(word for word in words if key(word) not in stated)
        raise OptionError(f"{option('bands')} leaves out {left_out}, which {predictor.name} gives.")
    order = usual or [*map(key, by_points(predictor.decisions))]
    is_known = len(order) == len(keys) and {*order} == {*keys}
    return Scale(order) if is_known else Scale(keys, is_ordered=False)


def mixed(predictor: Predictor, words: Sequence[str]) -> DataError:
    return DataError(
        f"{predictor.name} gives both numbers and words ({listing(words)}), which have no order."
    )


def _in_usual_order(words: Sequence[str]) -> list[str]:
    """Empty if they have none. Case, punctuation and the word "risk" do not count."""
    bare = [" ".join(w for w in re.findall(r"[^\W_]+", x.casefold()) if w != "risk") for x in words]
    for order in _USUAL_ORDERS:
        rank = {word: n for n, alike in enumerate(order.split(", ")) for word in alike.split("|")}
        if len({rank[each] for each in bare if each in rank}) == len(words):
            return [word for _, word in sorted(zip(map(rank.get, bare), words, strict=True))]
    return []
