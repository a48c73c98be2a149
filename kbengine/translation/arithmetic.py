"""Prolog's arithmetic on unknown features. A linear test of one is solved to the last bit."""

from __future__ import annotations

import math
import struct
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from functools import partial
from typing import Any, NamedTuple

from kbengine.geometry.condition import FUNCTIONS, LOGARITHMS, MIRRORED, RELATIONS
from kbengine.geometry.side import BOTTOM, NOTHING, NUMBERS, TOP, Cut, Edge, Side
from kbengine.geometry.values import by_value, plain
from kbengine.program.goals import RESERVED, ROW
from kbengine.syntax.terms import (
    Compound,
    Term,
    arguments,
    fold,
    indicator,
    is_a,
    make,
    subterms,
    with_arguments,
)

INPUT = RESERVED + "input"
"""``INPUT(N)`` stands for the value of feature N."""

PICK = RESERVED + "pick"
"""``PICK(N)`` stands for a number that is chosen by conditions. See ``points``."""
COMPUTED = RESERVED + "computed"
"""``COMPUTED(Expression)`` is a number that was made from features."""
SOME = RESERVED + "some"
"""A list whose length depends on features. See ``lists``."""


def _power(base: float, exponent: float) -> float:
    """Exact for integers, as in Prolog, where a negative exponent depends on flags."""
    rounded = math.pow(base, exponent)
    if not (isinstance(base, int) and isinstance(exponent, int)):
        return rounded
    if exponent < 0:
        raise NotBoxes("raises an integer to a negative power")
    return int(base**exponent)


_CONSTANTS = {"pi": math.pi, "e": math.e, "inf": math.inf, "infinite": math.inf}
_OF_CONSTANTS: dict[tuple[str, int] | None, Callable[..., Any]] = {
    ("**", 2): _power,
    ("^", 2): _power,
    ("sqrt", 1): math.sqrt,
    ("log", 1): math.log,
    ("log10", 1): math.log10,
    ("exp", 1): math.exp,
}
_EXPONENTS: Sequence[Term] = (2, 3, 4, 5, 6)
_PARTIAL = {"/", "sqrt", "**", "^", *LOGARITHMS}
_WIDEST_SCAN = 4096
_MOST_OPERATIONS = 500_000


class NotBoxes(Exception):
    """Something that only Prolog can answer. The argument says what, as the end of a sentence."""


class NotLinear(NotBoxes): ...


def input_term(feature: int) -> Term:
    return Compound(INPUT, (feature,))


def feature_of(term: Term) -> int | None:
    if is_a(term, INPUT, 1) and isinstance(feature := term.args[0], int):
        return feature
    return None


def inputs(term: Term) -> list[int]:
    """The feature behind each occurrence of an input."""
    return [feature for part in subterms(term) if (feature := feature_of(part)) is not None]


def renumbered(expression: Term, number: Mapping[int, int]) -> Term:
    """The expression with feature ``f`` called ``number[f]``."""
    return with_inputs(expression, lambda feature: input_term(number[feature]))


def with_inputs(expression: Term, term_for: Callable[[int], Term]) -> Term:
    def combine(node: Term, args: list[Term]) -> Term:
        feature = feature_of(node)
        return with_arguments(node, args) if feature is None else term_for(feature)

    return fold(expression, combine)


def is_unknown(term: Term) -> bool:
    """Whether it stands for a value that depends on the instance."""
    return isinstance(term, Compound) and term.name in (INPUT, PICK, COMPUTED, SOME)


def is_number(term: Term) -> bool:
    return isinstance(term, int | float) or is_a(term, COMPUTED, 1)


def has_unknowns(term: Term) -> bool:
    return any(part is ROW or is_unknown(part) for part in subterms(term))


def unwrapped(term: Term) -> Term:
    return term.args[0] if is_a(term, COMPUTED, 1) else term


def operands(term: Term) -> Sequence[Term]:
    return () if is_unknown(term) else arguments(term)


def may_raise(expression: Term) -> bool:
    """Whether it may have no result, other than by the numbers that were computed before."""

    def combine(node: Term, args: list[bool]) -> bool:
        return any(args) or (isinstance(node, Compound) and node.name in _PARTIAL)

    return fold(expression, combine, operands)


def simplified(expression: Term) -> Term:
    """The expression with its constant parts worked out, and only ``FUNCTIONS`` in it."""

    def combine(node: Term, args: list[Term]) -> Term:
        if isinstance(node, int | float) or is_a(node, INPUT, 1) or is_a(node, PICK, 1):
            return node
        if isinstance(node, str) and node in _CONSTANTS:
            return _CONSTANTS[node]
        if (called := indicator(node)) is None or is_unknown(node):
            raise NotBoxes("does arithmetic with an unbound variable")
        if all(isinstance(arg, int | float) for arg in args):
            if function := _OF_CONSTANTS.get(called) or FUNCTIONS.get(called):
                try:
                    return function(*args)  # type: ignore[no-any-return]
                except (ArithmeticError, ValueError):
                    raise NotBoxes("does arithmetic whose result is undefined") from None
        elif called == ("/", 2) and args[1] == 0:
            raise NotBoxes("divides by zero")
        elif called in (("**", 2), ("^", 2)):
            if args[1] in _EXPONENTS:
                return make("**", args[0], _EXPONENTS[_EXPONENTS.index(args[1])])
            if _is_real_power(called.name, *args):
                return make("**", *args)
        elif called in FUNCTIONS:
            return with_arguments(node, args)
        raise NotBoxes(f"does arithmetic with {called}")

    return fold(expression, combine, operands)


def _is_real_power(sign: str, base: Term, exponent: Term) -> bool:
    """With ``^``, an integer to a negative integer is an error."""
    if isinstance(base, int | float):
        return 0 < base < math.inf and (sign == "**" or isinstance(base, float))
    return isinstance(exponent, float) and math.isfinite(exponent) and not exponent.is_integer()


def evaluate(expression: Term, value_of: Callable[[int], Any]) -> Any:
    """A ``simplified`` expression's value, for numbers or for whole columns."""

    def combine(node: Term, args: list[Any]) -> Any:
        if isinstance(node, Compound) and args:
            return FUNCTIONS[node.name, len(args)](*args)
        feature = feature_of(node)
        return node if feature is None else value_of(feature)

    return fold(expression, combine, operands)


def compare(relation: str, left: Term, right: Term) -> bool:
    """A comparison of two numbers."""
    return left != right if relation == "=\\=" else bool(RELATIONS[relation](left, right))


def threshold(relation: str, bound: float) -> Side:
    """The numbers X for which ``X relation bound`` holds."""
    if bound != bound or (isinstance(bound, int) and isinstance(by_value(bound), str)):
        raise NotBoxes("compares with a number that a float cannot hold")
    bound = float(bound)
    return _select(relation, (bound, Edge.BEFORE), (bound, Edge.AFTER))


def _select(relation: str, reached: Cut, passed: Cut) -> Side:
    """For a rising quantity that equals its target from ``reached`` until ``passed``."""
    match relation:
        case "<" | "=<":
            return Side.between(BOTTOM, reached if relation == "<" else passed)
        case ">" | ">=":
            return Side.between(passed if relation == ">" else reached, TOP)
    equal = Side.between(reached, passed)
    return equal if relation == "=:=" else NUMBERS - equal


def solve(relation: str, left: Term, right: Term) -> Side:
    """The values of the one feature in two ``simplified`` expressions that make them compare."""
    both = Compound("-", (left, right))
    occurrences = len(inputs(both))
    if not occurrences:
        return NUMBERS if compare(relation, left, right) else NOTHING
    for one, other, seen_as in ((left, right, relation), (right, left, MIRRORED[relation])):
        if is_a(one, INPUT, 1) and isinstance(other, int | float):
            return threshold(seen_as, other)
    kinks = [p for p in subterms(both) if indicator(p) in (("abs", 1), ("min", 2), ("max", 2))]
    if kinks:
        return _solve_by_cases(relation, left, right, kinks[-1], len(kinks))

    def holds(relation: str, x: float) -> bool:
        return compare(relation, *(evaluate(side, lambda _: plain(x)) for side in (left, right)))

    exact = linear(both)
    slope, steepest = (sum(each.values(), Fraction()) for each in (exact.slopes, exact.steepest))
    if not slope:
        raise NotBoxes("does arithmetic in which the feature cancels out")
    if occurrences > 1:
        # Rounding can make such a test flicker near its root, so try each float there.
        root = -exact.offset / slope
        error = (steepest * abs(root) + exact.largest) * exact.rounding
        widest = min(_WIDEST_SCAN, _MOST_OPERATIONS // exact.operations)
        return _scan(partial(holds, relation), root, error / abs(slope), widest)
    tests = (">=", ">") if slope > 0 else ("=<", "<")
    reached, passed = (turning(partial(holds, test)) for test in tests)
    return _select(relation if slope > 0 else MIRRORED[relation], reached, passed)


def _solve_by_cases(relation: str, left: Term, right: Term, kink: Term, kinks: int) -> Side:
    if kinks > 6:
        raise NotBoxes("nests too many of abs, min and max")
    first, *rest = arguments(kink)
    second = rest[0] if rest else Compound("-", (first,))
    takes_first = solve("=<" if is_a(kink, "min", 2) else ">=", first, rest[0] if rest else 0)

    def solve_with(value: Term) -> Side:
        def swap(node: Term, args: list[Term]) -> Term:
            return value if node is kink else with_arguments(node, args)

        return solve(relation, simplified(fold(left, swap)), simplified(fold(right, swap)))

    return (takes_first & solve_with(first)) | (solve_with(second) - takes_first)


class Linear(NamedTuple):
    """A linear expression in exact numbers, with what bounds the rounding of its evaluation."""

    slopes: Mapping[int, Fraction]
    offset: Fraction
    steepest: Mapping[int, Fraction]
    """The slopes, with every term made positive."""
    largest: Fraction
    """The offset, likewise."""
    operations: int = 1

    @property
    def rounding(self) -> Fraction:
        """The most that rounding adds, as a share of the value with every term made positive."""
        return Fraction(self.operations, 2**52)

    def scaled(self, factor: Fraction) -> Linear:
        slopes = {feature: slope * factor for feature, slope in self.slopes.items()}
        steepest = {feature: slope * abs(factor) for feature, slope in self.steepest.items()}
        largest = self.largest * abs(factor)
        return Linear(slopes, self.offset * factor, steepest, largest, self.operations + 2)

    def plus(self, other: Linear) -> Linear:
        def added(own: Mapping[int, Fraction], more: Mapping[int, Fraction]) -> dict[int, Fraction]:
            return {**own, **{feature: own.get(feature, 0) + x for feature, x in more.items()}}

        return Linear(
            added(self.slopes, other.slopes),
            self.offset + other.offset,
            added(self.steepest, other.steepest),
            self.largest + other.largest,
            self.operations + other.operations + 1,
        )


def linear(expression: Term) -> Linear:
    """Raises NotLinear unless a ``simplified`` expression only adds features and scales them."""

    def combine(node: Term, args: list[Linear]) -> Linear:
        if (feature := feature_of(node)) is not None:
            return Linear({feature: Fraction(1)}, Fraction(0), {feature: Fraction(1)}, Fraction(0))
        if isinstance(node, int | float):
            if not math.isfinite(node):
                raise NotBoxes("does arithmetic with infinity")
            return Linear({}, Fraction(node), {}, abs(Fraction(node)))
        assert isinstance(node, Compound)
        if node.name in ("+", "-"):
            last = args[-1].scaled(Fraction(-1)) if node.name == "-" else args[-1]
            return args[0].plus(last) if len(args) == 2 else last
        is_scaled = node.name in ("*", "/") and not args[1].slopes
        if not (is_scaled or (node.name == "*" and not args[0].slopes)):
            raise NotLinear("does arithmetic that is not linear")
        varying, constant = args if args[0].slopes else args[::-1]
        return varying.scaled(1 / constant.offset if node.name == "/" else constant.offset)

    return fold(expression, combine, operands)


def _rank(number: float) -> int:
    """A float's place in the order of all floats."""
    bits = int.from_bytes(struct.pack(">d", abs(number)))
    return -bits if number < 0 else bits


def _unrank(rank: int) -> float:
    return math.copysign(struct.unpack(">d", abs(rank).to_bytes(8))[0], rank)


def _cut_below(rank: int) -> Cut:
    """The cut between a float and the one before, named by whichever has fewer digits."""
    below, above = _unrank(rank - 1), _unrank(rank)
    return (below, Edge.AFTER) if len(repr(below)) < len(repr(above)) else (above, Edge.BEFORE)


def turning(holds: Callable[[float], bool]) -> Cut:
    """Where a test that stays true once it is true turns true."""
    low, high = _rank(-math.inf), _rank(math.inf)
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if holds(_unrank(middle)) else (middle, high)
    return _cut_below(high)


def _scan(holds: Callable[[float], bool], root: Fraction, reach: Fraction, widest: int) -> Side:
    """The side of a test that can only change within ``reach`` of ``root``."""
    if abs(root) + reach > 1e300:
        raise NotBoxes("has a boundary too large to compute")
    first, last = _rank(float(root - reach)) - 8, _rank(float(root + reach)) + 8
    if last - first > widest:
        raise NotBoxes("has a threshold that depends on floating-point rounding")
    inside = holds(_unrank(first))
    cuts = [BOTTOM] if inside else []
    for rank in range(first + 1, last + 1):
        if holds(_unrank(rank)) != inside:
            inside = not inside
            cuts.append(_cut_below(rank))
    return Side((*cuts, TOP) if inside else tuple(cuts))
