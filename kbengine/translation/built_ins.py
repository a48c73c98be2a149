"""What Prolog's built-in tests and bindings mean when a feature's value is unknown.

As in prolog/deciding/rewrite.pl, matching is by value, and a test on a missing value is false.
"""

from __future__ import annotations

import math
from collections.abc import Container, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from fractions import Fraction
from typing import TypeAlias

from kbengine.geometry.condition import (
    ALWAYS,
    NEVER,
    Box,
    Condition,
    Quantity,
    all_of,
    any_of,
    box,
    compared,
    pitfalls,
    undefined,
)
from kbengine.geometry.side import NUMBERS, PRESENT, TEXTS, Side
from kbengine.geometry.values import Value, by_spelling, by_value, is_long_integer, plain
from kbengine.program import goals
from kbengine.program.constants import constant_value, differ
from kbengine.syntax.terms import (
    CONS,
    Compound,
    Term,
    Var,
    arguments,
    fold,
    indicator,
    is_a,
    subterms,
    variables,
    with_arguments,
)
from kbengine.theory.theory import FINDINGS, NO, YES, cells_of
from kbengine.translation import arithmetic
from kbengine.translation.arithmetic import COMPUTED, SOME, NotBoxes, feature_of, is_unknown
from kbengine.translation.lists import Items, Lists
from kbengine.translation.lookalikes import Lookalikes
from kbengine.translation.points import Points

Bindings: TypeAlias = Mapping[Var, Term]
Solutions: TypeAlias = list[tuple[Condition, Bindings]]

UNSETTLED = goals.RESERVED + "unsettled"
"""The value of a variable that the arms of a choice, now joined, left in different states."""

_TYPES = {"number": NUMBERS, "atom": TEXTS, "atomic": PRESENT, "nonvar": PRESENT}
_ANSWERS = set(YES), set(NO)
_LONGEST_COUNT = 10_000
_MOST_REPEATS = 1000
_MOST_WAYS = 256


class Raised(dict[Var, Term]):
    """In the place of a solution's bindings: this arithmetic has no result, and Prolog raises."""

    def __init__(self, quantity: Quantity) -> None:
        self.quantity = quantity


@dataclass
class Usage:
    """How the rules use one feature."""

    numeric: bool = False
    """Whether they do arithmetic with it."""
    constants: set[Value] = field(default_factory=set)
    """What they match it against."""
    tests_type: bool = False
    """Whether they ask if it is a number, or a word."""
    has_numerals: bool = False
    """Whether they quote a number that they match it against, as they would a category."""
    bounds: set[str] | None = None
    """The texts that they order it against with @< and its kin; None if they never order it."""
    is_yes_no: bool = False
    """Whether they ask if it is any spelling of yes, or of no."""
    singled_out: set[Value] = field(default_factory=set)
    """The constants that they match in any other way."""
    spellings: dict[Value, list[Term]] = field(default_factory=dict)
    """For each of the constants, the terms that stand for it and that Prolog tells apart."""

    def add(self, other: Usage) -> None:
        self.numeric |= other.numeric
        self.constants |= other.constants
        self.tests_type |= other.tests_type
        self.has_numerals |= other.has_numerals
        if other.bounds is not None:
            self.bounds = (self.bounds or set()) | other.bounds
        self.is_yes_no |= other.is_yes_no
        self.singled_out |= other.singled_out
        for value, terms in other.spellings.items():
            for term in terms:
                self.spell(value, term)

    def spell(self, value: Value, term: Term) -> None:
        known = self.spellings.setdefault(value, [])
        if not any(type(each) is type(term) and each == term for each in known):
            known.append(term)


def _walk(term: Term, bindings: Bindings) -> Term:
    while isinstance(term, Var) and (value := bindings.get(term)) is not None:
        term = value
    if term is UNSETTLED:
        raise NotBoxes("uses a variable that is bound to a number in only some branches")
    return term


def resolved(term: Term, bindings: Bindings) -> Term:
    """The term with every bound variable replaced by its value.

    A chain such as ``B is A + A, C is B + B`` doubles at each link, so repeats are limited.
    """
    seen: set[int] = set()
    repeats = 0

    def parts(node: Term) -> Sequence[Term]:
        nonlocal repeats
        node = _walk(node, bindings)
        if (inner := arguments(node)) and not (len(inner) == 1 and isinstance(inner[0], int)):
            repeats += id(node) in seen
            seen.add(id(node))
            if repeats > _MOST_REPEATS:
                raise NotBoxes("builds a term that grows too fast to write out")
        return inner

    return fold(term, lambda node, args: with_arguments(_walk(node, bindings), args), parts)


def _holds(truth: bool) -> Condition:
    return ALWAYS if truth else NEVER


class BuiltIns:
    def __init__(self, texts: Container[int]) -> None:
        self._texts = texts
        self.usage: dict[int, Usage] = {}
        self.risks: dict[Quantity, None] = {}
        """The arithmetic that has no result for some numbers, whether or not it is guarded."""
        self.points, self.lookalikes = Points(), Lookalikes()
        self.lists = Lists(self.points)

    def solve(self, goal: Term, bindings: Bindings) -> Solutions | None:
        """The goal's solutions, or None if it is not one of these built-ins."""
        if goals.is_comparison(goal):
            assert isinstance(goal, Compound)
            holds = self._compare(goal.name, goal.args[0], goal.args[1], bindings)
            return [*self._errors(goal.args, bindings), (holds, bindings)]
        args = [_walk(argument, bindings) for argument in arguments(goal)]
        match indicator(goal):
            case ("fail" | "false", 0):
                return []
            case ("=", 2):
                return self.unify(args[0], args[1], bindings)
            case (goals.RULE_MARK, 2):
                return self.unify(args[0], Compound(goals.RULE_MARK, (args[1],)), bindings)
            case ("is", 2):
                solutions = self._evaluate(arguments(goal)[0], args[1], bindings)
                return [*self._errors(args[1:], bindings), *solutions]
            case ("length", 2):
                ones = [(guard, 1) for guard, _ in self.items(args[0], bindings)]
                return self.add_up(arguments(goal)[1], ones, bindings)
            case ("sum_list" | "sumlist", 2):
                return self.add_up(arguments(goal)[1], self.items(args[0], bindings), bindings)
            case ("==" | "\\==" | "\\=" as relation, 2):
                return [(self._alike(relation, args[0], args[1], bindings), bindings)]
            case ("member", 2):
                return self._member(args[0], resolved(args[1], bindings), bindings)
            case ("between", 3):
                return self._between(args[0], args[1], args[2], bindings)
            case ("arg", 3) if isinstance(args[0], int) and args[1] is goals.ROW:
                return self.unify(args[2], arithmetic.input_term(args[0] - 1), bindings)
            case ("var", 1):
                return [(_holds(isinstance(args[0], Var)), bindings)]
            case (str(name), 1) if name in _TYPES:
                return [(self._has_type(name, args[0]), bindings)]
        return None

    def use(self, feature: int) -> Usage:
        return self.usage.get(feature) or self.usage.setdefault(feature, Usage())

    def items(self, term: Term, bindings: Bindings) -> Items:
        return self.lists.items(resolved(term, bindings))

    def add_up(self, result: Term, items: Items, bindings: Bindings) -> Solutions:
        """Unlike ``is/2``, this fails on a missing value, and tells 2 from 2.0."""
        given = _walk(result, bindings)
        terms = (given, *(item for _, item in items))
        if not (isinstance(given, Var) or all(isinstance(term, int) for term in terms)):
            raise NotBoxes("matches a total with a number that may be of another type")
        total = self.lists.total(items)
        return [(self.present(total) & c, b) for c, b in self._evaluate(result, total, bindings)]

    def _evaluate(self, result: Term, expression: Term, bindings: Bindings) -> Solutions:
        value = self.expression(expression, bindings)
        if not isinstance(value, Compound):
            return self.unify(result, value, bindings)
        if isinstance(result, Var) and result.name.strip("_"):
            self.points.names.setdefault(value, result.name)
        return self.unify(result, Compound(COMPUTED, (value,)), bindings)

    def _errors(self, expressions: Sequence[Term], bindings: Bindings) -> Solutions:
        """Of one goal's arithmetic. What an earlier goal computed has raised already."""
        fresh = [t for e in expressions if arithmetic.operands(t := _walk(e, bindings))]
        risky = [t for t in fresh if arithmetic.may_raise(resolved(t, bindings))]
        quantities = [self.points.quantity(self.expression(term, bindings)) for term in risky]
        if not (quantities := [each for each in quantities if any(pitfalls(each))]):
            return []
        self.risks |= dict.fromkeys(quantities)
        present = self.present(resolved(tuple(expressions), bindings))
        return [(present & undefined(each), Raised(each)) for each in quantities]

    def present(self, term: Term) -> Condition:
        """That no feature in the term is missing."""
        features = arithmetic.inputs(term)
        return box({f: NUMBERS if self.use(f).numeric else PRESENT for f in features})

    def expression(self, term: Term, bindings: Bindings) -> Term:
        """The term as a ``simplified`` expression over inputs."""
        term = _walk(term, bindings)
        if isinstance(term, int | float):
            return term
        if (feature := feature_of(term)) is not None:
            self.use(feature).numeric = True
            return term

        def unwrap(node: Term, args: list[Term]) -> Term:
            return args[0] if is_a(node, COMPUTED, 1) else with_arguments(node, args)

        term = fold(resolved(term, bindings), unwrap)
        for feature in arithmetic.inputs(term):
            self.use(feature).numeric = True
        return arithmetic.simplified(term)

    def _compare(self, relation: str, left: Term, right: Term, bindings: Bindings) -> Condition:
        left, right = self.expression(left, bindings), self.expression(right, bindings)
        if isinstance(right, int | float) and (feature := feature_of(left)) is not None:
            side = arithmetic.threshold(relation, right)
            return Box({feature: side}) if side else NEVER
        features = set(arithmetic.inputs((left, right)))
        picks = {part: p for part in subterms((left, right)) if (p := self.points.pick_of(part))}
        if not (features or picks):
            return _holds(arithmetic.compare(relation, left, right))
        if len(features) == 1 and not picks:
            with suppress(arithmetic.NotLinear):
                return box({features.pop(): arithmetic.solve(relation, left, right)})
        elif len(features) == 1 and math.prod(len(p.arms) for p in picks.values()) <= _MOST_WAYS:
            # A threshold that is looked up still gives boxes, which are exact to the last bit.
            term, pick = picks.popitem()
            return any_of(
                arm & self._compare(relation, _with(left, term, n), _with(right, term, n), {})
                for arm, n in pick.arms
            )
        return compared(relation, self.points.quantity(left), self.points.quantity(right))

    def unify(self, left: Term, right: Term, bindings: Bindings) -> Solutions:
        condition = ALWAYS
        bound: dict[Var, Term] | None = None
        pending = [(left, right)]
        while pending and condition is not NEVER:
            left, right = (_walk(side, bindings) for side in pending.pop())
            if isinstance(right, Var):
                left, right = right, left
            if isinstance(left, Var):
                if arguments(right) and not is_unknown(right):
                    if left in variables(resolved(right, bindings)):
                        raise NotBoxes("builds a cyclic term")
                if left != right:
                    bindings = bound = dict(bindings) if bound is None else bound
                    bound[left] = right
            elif left is goals.ROW or right is goals.ROW:
                pending += _cell_pairs(right if left is goals.ROW else left)
            elif (pairs := _argument_pairs(left, right)) is not None:
                pending += pairs
            else:
                condition &= self._match(left, right)
        return [] if condition is NEVER else [(condition, bindings)]

    def _match(self, left: Term, right: Term) -> Condition:
        """That two terms, which are not compounds of one shape, have the same value."""
        if isinstance(left, Fraction) or isinstance(right, Fraction):
            raise NotBoxes("matches a rational number")
        if is_unknown(right):
            left, right = right, left
        if not is_unknown(left):
            if None in (constant_value(left), constant_value(right)) or differ(left, right):
                return NEVER
            if not (is_identical := type(left) is type(right) and left == right):
                self.lookalikes.meet(left, right)
            return _holds(is_identical)
        if is_a(left, SOME, 2) or is_a(right, SOME, 2):
            if right != ():
                raise NotBoxes("takes apart a list whose length depends on features")
            return all_of(~guard for guard, _ in self.lists.items(left))
        if is_unknown(right):
            if is_a(left, COMPUTED, 1) and is_a(right, COMPUTED, 1) and left != right:
                return self._compare("=:=", left, right, {})
            if left != right:
                raise NotBoxes("relates features to each other")
            return self.present(left)
        if (feature := feature_of(left)) is not None:
            return self._among(feature, [right])
        if is_long_integer(value := constant_value(right)):
            raise NotBoxes("compares with a number that a float cannot hold")
        if not isinstance(value, float):
            return NEVER
        if not arithmetic.inputs(left) and self.points.types(left) != {type(right)}:
            self.lookalikes.total(right)
        return self._compare("=:=", left, plain(value), {})

    def _among(
        self, feature: int, constants: Sequence[Term], beside: Sequence[Term] = ()
    ) -> Condition:
        """``beside`` is the whole list, where its members are taken one at a time."""
        use, is_text = self.use(feature), feature in self._texts
        normalise = by_spelling if is_text else by_value
        found = [constant_value(each, normalise) for each in constants]
        values = [value for value in found if value is not None]
        if len(values) < len(found):
            raise NotBoxes("has a list or another structure in the place of a feature")
        if is_text and any(isinstance(each, int | float) for each in constants):
            raise NotBoxes("matches a text with a number")
        use.constants.update(values)
        if {c for c in constants if str(c).lower() not in FINDINGS} in _ANSWERS:
            use.is_yes_no = True
        else:
            use.singled_out.update(values)
        pairs = list(zip(constants, values, strict=True))
        for constant, value in pairs:
            use.spell(value, constant)
            alike = [each for each in beside if constant_value(each, normalise) == value]
            self.lookalikes.test(feature, value, alike or [constant])
        use.has_numerals |= any(isinstance(c, str) and isinstance(v, float) for c, v in pairs)
        return box({feature: Side.of(values)})

    def _alike(self, relation: str, left: Term, right: Term, bindings: Bindings) -> Condition:
        left, right = resolved(left, bindings), resolved(right, bindings)
        simple = all(
            is_unknown(side) or not arithmetic.has_unknowns(side) for side in (left, right)
        )
        if variables((left, right)) or not simple:
            raise NotBoxes(f"applies {relation} to terms that are not plain values")
        same = all_of(c for c, _ in self.unify(left, right, {}) or [(NEVER, {})])
        values = tuple(side for side in (left, right) if not is_a(side, SOME, 2))
        return same if relation == "==" else self.present(values) & ~same

    def _member(self, item: Term, items: Term, bindings: Bindings) -> Solutions:
        if (feature := feature_of(item)) is not None and isinstance(items, tuple):
            values = set(map(constant_value, items))
            if None not in values and len(values) == len(items):
                return [(self._among(feature, items), bindings)]
            if None not in values:
                return [(self._among(feature, [each], items), bindings) for each in items]
        return [
            (guard & condition, bound)
            for guard, each in self.lists.items(items)
            for condition, bound in self.unify(item, each, bindings)
        ]

    def _between(self, low: Term, high: Term, value: Term, bindings: Bindings) -> Solutions:
        if not isinstance(value, Var):
            above = self._compare(">=", value, low, bindings)
            below = self._compare("=<", value, high, bindings)
            if self._errors((low, value, high), bindings):
                raise NotBoxes("gives between/3 arithmetic that may be undefined")
            return [(above & below, bindings)]
        if not (isinstance(low, int) and isinstance(high, int) and high - low < _LONGEST_COUNT):
            raise NotBoxes("counts through a range that is long or not known")
        return [(ALWAYS, {**bindings, value: number}) for number in range(low, high + 1)]

    def _has_type(self, name: str, term: Term) -> Condition:
        if (feature := feature_of(term)) is not None:
            use, side = self.use(feature), _TYPES[name]
            if feature in self._texts:
                return NEVER if name == "number" else box({feature: PRESENT})
            use.tests_type |= side != PRESENT
            return box({feature: side})
        if is_a(term, COMPUTED, 1):
            return NEVER if name == "atom" else self.present(term)
        if name == "nonvar" or isinstance(term, Var):
            return _holds(not isinstance(term, Var))
        if isinstance(term, int | float | str):
            return _holds(name == "atomic" or isinstance(term, str) == (name == "atom"))
        raise NotBoxes(f"calls {name}/1")


def _with(expression: Term, old: Term, new: Term) -> Term:
    return fold(
        expression, lambda n, args: new if is_unknown(n) and n == old else with_arguments(n, args)
    )


def _cell_pairs(other: Term) -> list[tuple[Term, Term]]:
    """What to unify, for a term to match the row."""
    if not (other is goals.ROW or is_a(other, goals.CELLS, 2)):
        raise NotBoxes("matches the id with a value")
    return [(term, arithmetic.input_term(place)) for place, term in cells_of(other)]


def _argument_pairs(left: Term, right: Term) -> list[tuple[Term, Term]] | None:
    """The arguments to unify, if the terms are lists or compounds of one shape."""
    if isinstance(left, tuple) and isinstance(right, tuple):
        return list(zip(left, right, strict=True)) if len(left) == len(right) else None
    left, right = _as_cell(left), _as_cell(right)
    if isinstance(left, Compound) and not is_unknown(left) and indicator(left) == indicator(right):
        return list(zip(left.args, arguments(right), strict=True))
    return None


def _as_cell(term: Term) -> Term:
    return Compound(CONS, (term[0], term[1:])) if isinstance(term, tuple) and term else term
