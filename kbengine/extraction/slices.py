"""Into how many slices GridEx cuts each feature."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from numbers import Integral
from typing import TypeAlias

import numpy as np

from kbengine.errors import OptionError, suggestion
from kbengine.extraction.examples import Examples
from kbengine.faces import option
from kbengine.geometry.values import Floats
from kbengine.program.names import Feature

Slices: TypeAlias = int | str | Mapping[str, int]

_ADAPTIVE, _USUAL_STEPS = "adaptive", "0.5=2,0.9=3"
_MOST_SLICES = 10_000
_FORMS = "a number, NAME=N,... or adaptive:RELEVANCE=N,..."


def relevance(examples: Examples, answers: Floats, is_regression: bool) -> Floats:
    """Each feature's F score over the largest. A categorical one takes its best category's."""
    from sklearn.feature_selection import f_classif, f_regression

    matrix, sources = examples.encoded(examples.matrix)
    if examples.has_gaps.any():
        matrix = examples.standardised(examples.matrix)
    with warnings.catch_warnings(action="ignore"):
        scores = (f_regression if is_regression else f_classif)(matrix, answers)[0]
    best = np.zeros(len(examples.features))
    np.maximum.at(best, [place for place, _ in sources], np.nan_to_num(np.abs(scores)))
    return best / best.max() if best.any() else best


def slice_counts(
    slices: Slices, examples: Examples, answers: Floats, is_regression: bool
) -> list[int]:
    names = [feature.name for feature in examples.features]
    if isinstance(slices, str) and slices.partition(":")[0] == _ADAPTIVE:
        steps = _pairs(slices.partition(":")[2] or _USUAL_STEPS)
        try:
            ladder = sorted((float(least), count) for least, count in steps.items())
        except ValueError:
            raise OptionError(f"{option('slices')} takes {_FORMS}, not {slices}.") from None
        scores = relevance(examples, answers, is_regression)
        return [[1, *(n for least, n in ladder if score >= least)][-1] for score in scores]
    if not isinstance(slices, Mapping) and "=" not in str(slices):
        return [_count(slices)] * len(names)
    counts = [1] * len(names)
    for name, count in (slices if isinstance(slices, Mapping) else _pairs(str(slices))).items():
        if len(found := Feature.called(str(name)).candidates(names)) != 1:
            raise OptionError(
                f"{option('slices')} names {name}, which is not a "
                f"feature.{suggestion(str(name), names)}"
            )
        counts[names.index(found[0])] = _count(count)
    return counts


def _pairs(text: str) -> dict[str, int]:
    pairs = (part.rpartition("=") for part in text.split(","))
    return {name.strip(): _count(count) for name, _, count in pairs}


def _count(given: object) -> int:
    is_whole = isinstance(given, Integral | str) and str(given).strip().isdecimal()
    if not is_whole or not 1 <= int(str(given)) <= _MOST_SLICES:
        raise OptionError(
            f"{option('slices')} takes {_FORMS}, with N from 1 to {_MOST_SLICES:,}; not {given}."
        )
    return int(str(given))
