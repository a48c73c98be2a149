"""Writes sides and boxes as Prolog goals, and reads such goals as conditions."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache

from kbengine.errors import RulesError
from kbengine.geometry.condition import ALWAYS, Box, Compare, Condition, any_of, stated_parts, walk
from kbengine.geometry.side import BOTTOM, MISSING, NUMBERS, PRESENT, TOP, Cut, Edge, Side
from kbengine.geometry.values import Value, by_value, plain
from kbengine.program import goals
from kbengine.program.building import standardised
from kbengine.program.names import key
from kbengine.program.program import Program
from kbengine.syntax.terms import (
    Compound,
    Term,
    Var,
    fold,
    make,
    substitute,
    variables,
    with_arguments,
)
from kbengine.syntax.writer import write_term
from kbengine.theory.theory import NO, YES
from kbengine.translation import arithmetic
from kbengine.translation.built_ins import Usage
from kbengine.translation.solutions import committed
from kbengine.translation.unfolding import Unfolder

_SUBJECT = Var("Subject_of_the_test")
_YES_AND_NO = {Side.of(map(by_value, each)): Side.of([str(each[0])]) for each in (YES, NO)}
_ANSWERS = _YES_AND_NO | {PRESENT - every: PRESENT - one for every, one in _YES_AND_NO.items()}
"""For people, one spelling of yes or of no stands for them all."""


def side_goals(
    subject: Term, side: Side, numeric: bool, spellings: Mapping[Value, Sequence[Term]] = {}
) -> list[Term]:
    """Goals that hold exactly when the subject is in the side. A numeric one is never text."""

    def spelt(values: Iterable[Value]) -> tuple[Term, ...]:
        return tuple(term for value in values for term in spellings.get(value) or [plain(value)])

    if side.missing:
        refused = ~side & NUMBERS if numeric else ~side
        tests = side_goals(subject, refused, numeric, spellings)
        return [goals.negation(goals.conjunction(tests))] if refused else []
    if numeric:
        side &= NUMBERS
    if not side:
        return ["fail"]
    if not numeric and (listed := side.points()):
        values = spelt(listed)
        return [
            make("==", subject, *values) if len(values) == 1 else make("member", subject, values)
        ]
    if not numeric and (excluded := (PRESENT - side).points()) is not None:
        return [make("\\==", subject, v) for v in spelt(excluded)] or [make("nonvar", subject)]
    if numeric and (holes := (NUMBERS - side).points()):
        return [make("=\\=", subject, plain(hole)) for hole in holes]
    options = [goals.conjunction(_bounds(subject, *interval)) for interval in side.intervals()]
    if not numeric:
        options = [make(",", make("number", subject), option) for option in options]
        options += _text_options(subject, side, spelt(sorted(side.texts)))
    return goals.conjuncts(goals.disjunction(options))


def spelt_out(goal: Term) -> Term:
    """A test on a feature that is text matches it with the atom '7', never with the number."""

    def spelt(node: Term, args: list[Term]) -> Term:
        return str(node) if isinstance(node, int | float) else with_arguments(node, args)

    return fold(goal, spelt)


def _text_options(subject: Term, side: Side, texts: Sequence[Term]) -> Iterator[Term]:
    if side.other_texts:
        yield goals.conjunction([make("atom", subject), *(make("\\==", subject, t) for t in texts)])
    elif texts:
        yield make("member", subject, tuple(texts))


def _bounds(subject: Term, start: Cut, end: Cut) -> list[Term]:
    if start[0] == end[0]:
        return [make("=:=", subject, plain(start[0]))]
    if (start, end) == (BOTTOM, TOP):
        return [make("nonvar", subject)]
    above = make(">" if start[1] is Edge.AFTER else ">=", subject, plain(start[0]))
    below = make("=<" if end[1] is Edge.AFTER else "<", subject, plain(end[0]))
    return [bound for bound, cut in ((above, start), (below, end)) if math.isfinite(cut[0])]


def count_tests(condition: Condition, numeric: Container[int]) -> int:
    """How many tests it takes to write the condition. Each end of an interval is one."""
    return sum(
        sum(_tests_of(side, feature in numeric) for feature, side in node.sides.items())
        if isinstance(node, Box)
        else isinstance(node, Compare)
        for node in walk(condition, set(), stated_parts)
    )


@lru_cache(maxsize=4096)
def _tests_of(side: Side, numeric: bool) -> int:
    return sum(1 for goal in side_goals(_SUBJECT, side, numeric) for _ in goals.calls(goal))


def side_text(
    name: str,
    side: Side,
    numeric: bool,
    write: Callable[[Term], str] = write_term,
    joint: str = ", ",
) -> str:
    """For people, who read "or missing" more easily than a negated test."""
    present = side & (NUMBERS if numeric else PRESENT)
    if not present:
        return f"{name} is missing"
    if present in (NUMBERS, PRESENT) and (numeric or present == PRESENT):
        return f"{name} is not missing"
    tests = side_goals(_SUBJECT, _ANSWERS.get(present, present), numeric)
    text = joint.join(
        f"({write(test)})" if goals.is_choice(test) else write(test) for test in tests
    ).replace(_SUBJECT.name, name)
    return f"({text} or missing)" if side & MISSING else text


def read_condition(
    goal: Term, texts: Collection[str] = ()
) -> tuple[list[str], Condition, dict[int, Usage]]:
    """The features in a goal such as ``BN > 5, zone = north``, and the condition on them.

    ``texts`` are the names of those that are declared as text.
    """
    goal, unknowns = with_features(goal)
    unfolder = Unfolder(
        Program("region", ()), {n for n, v in enumerate(unknowns) if key(v.name) in map(key, texts)}
    )
    bindings = {unknown: arithmetic.input_term(place) for place, unknown in enumerate(unknowns)}
    try:
        steps = unfolder.run(goal, [(ALWAYS, bindings)])
    except arithmetic.NotBoxes as obstacle:
        raise RulesError(f"{write_term(goal)} is not a region: it {obstacle}.") from None
    condition = any_of(condition for condition, _ in committed(steps))
    return [unknown.name for unknown in unknowns], condition, unfolder.built_ins.usage


def with_features(goal: Term) -> tuple[Term, list[Var]]:
    """The goal with a variable for each feature that it names, and those variables."""
    goal = goals.map_goals(standardised(goal, set(), []), _with_variables)
    spellings: dict[str, Var] = {}
    goal = substitute(goal, lambda variable: spellings.setdefault(key(variable.name), variable))
    return goal, variables(goal)


def _with_variables(goal: Term) -> Term:
    """An atom stands for a feature in arithmetic, and as the subject of any other test."""

    def promote(node: Term, args: Sequence[Term] = ()) -> Term:
        is_name = isinstance(node, str) and node != "inf"
        return Var(str(node)) if is_name else with_arguments(node, args)

    if not isinstance(goal, Compound) or goals.inner_goals(goal):
        return goal
    if goals.is_comparison(goal) or goal.name == "between":
        return fold(goal, promote)
    if variables(goal):
        return goal
    return replace(goal, args=(fold(goal.args[0], promote), *goal.args[1:]))
