"""The monotone functions that turn a score into a probability or another quantity."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import pairwise
from typing import TypeAlias

import numpy as np

from kbengine.formats.quantities import sum_of
from kbengine.geometry.side import BOTTOM, TOP, Side
from kbengine.syntax.terms import Term, make
from kbengine.translation.arithmetic import turning

_LARGEST_EXPONENT = 700
"""Prolog raises an error where ``exp`` overflows."""
_HAIR = 2.0**-52


@dataclass(frozen=True)
class Scaled:
    factor: float
    offset: float = 0.0

    def __call__(self, x: float) -> float:
        return self.factor * x + self.offset

    def term(self, x: Term) -> Term:
        product = make("*", float(self.factor), x)
        return make("+", product, float(self.offset)) if self.offset else product


@dataclass(frozen=True)
class Exp:
    def __call__(self, x: float) -> float:
        return math.exp(min(x, _LARGEST_EXPONENT))

    def term(self, x: Term) -> Term:
        return make("exp", x)


@dataclass(frozen=True)
class Logistic:
    def __call__(self, x: float) -> float:
        return 1 / (1 + math.exp(min(-x, _LARGEST_EXPONENT)))

    def term(self, x: Term) -> Term:
        return make("/", 1, make("+", 1, make("exp", make("min", make("-", x), _LARGEST_EXPONENT))))


@dataclass(frozen=True)
class Logit:
    """Of a probability that is first kept a hair away from 0 and 1."""

    def __call__(self, x: float) -> float:
        x = min(max(x, _HAIR), 1 - _HAIR)
        return math.log(x / (1 - x))

    def term(self, x: Term) -> Term:
        x = clipped(x, _HAIR, 1 - _HAIR)
        return make("log", make("/", x, make("-", 1, x)))


@dataclass(frozen=True)
class Interpolated:
    """Straight between its points, and level beyond them."""

    xs: Sequence[float]
    ys: Sequence[float]

    def __call__(self, x: float) -> float:
        return float(np.interp(x, self.xs, self.ys))

    def term(self, x: Term) -> Term:
        ramps = (
            make("*", (high - low) / (end - start), make("-", clipped(x, start, end), start))
            for (start, low), (end, high) in pairwise(zip(self.xs, self.ys, strict=True))
            if high != low
        )
        return sum_of([self.ys[0], *ramps])


Link: TypeAlias = tuple[Scaled | Exp | Logistic | Logit | Interpolated, ...]
"""Steps, from the first to be taken."""

IDENTITY: Link = ()
EXP: Link = (Exp(),)
LOGISTIC: Link = (Logistic(),)
COMPLEMENT: Link = (Scaled(-1, 1),)


def logistic_of(factor: float, offset: float = 0.0) -> Link:
    return LOGISTIC if (factor, offset) == (1, 0) else (Scaled(factor, offset), *LOGISTIC)


def clipped(x: Term, low: float, high: float) -> Term:
    x = make("max", x, low) if math.isfinite(low) else x
    return make("min", x, high) if math.isfinite(high) else x


def through(link: Link, score: float) -> float:
    return reduce(lambda value, step: step(value), link, score)


def reaching(link: Link, bound: float) -> Side:
    """The scores that it takes to the bound or above, to the last bit."""
    if through(link, -1e300) <= through(link, 1e300):
        return Side.between(turning(lambda score: through(link, score) >= bound), TOP)
    return Side.between(BOTTOM, turning(lambda score: through(link, score) < bound))
