"""A decision whose outcome is not simply last: ``ripe(Sugar, Class, Confidence)``."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice, takewhile
from typing import NamedTuple

from kbengine.errors import Location, OptionError, listing
from kbengine.faces import option
from kbengine.program import flow, goals, names
from kbengine.program.annotations import RangeEnd
from kbengine.program.names import Feature
from kbengine.program.program import Clause, Program
from kbengine.recognition.shape import Named, NoDecision, gives_argument, only_candidate
from kbengine.recognition.shapes.lookups import Lookups
from kbengine.syntax.terms import Indicator, Term, Var, arguments, is_a, make


class Places(NamedTuple):
    """Arguments, from 0. Any others are further results."""

    predicate: Indicator
    inputs: tuple[int, ...]
    outcome: int

    def goal(self, inputs: Sequence[Term], outcome: Term) -> Term:
        given = {**dict(zip(self.inputs, inputs, strict=True)), self.outcome: outcome}
        every = range(self.predicate.arity)
        return make(self.predicate.name, *(given.get(n, Var("_", -9 - n)) for n in every))

    def renumbered(self, features: Sequence[Feature]) -> tuple[Feature, ...]:
        """One that has no name goes by its place in the user's clauses."""
        pairs = zip(features, self.inputs, strict=True)
        return tuple(f if f.spellings else replace(f, name=f"argument {n + 1}") for f, n in pairs)

    @property
    def others(self) -> list[int]:
        return [n for n in range(self.predicate.arity) if n not in (*self.inputs, self.outcome)]

    @property
    def are_usual(self) -> bool:
        return self.outcome == len(self.inputs) == self.predicate.arity - 1


def chosen(program: Program, predicate: str, number: int, named: Named) -> Places:
    """With the argument of that number, from 1, as the outcome."""
    root = only_candidate(program, predicate)
    if not 1 <= number <= root.arity:
        problem = (
            f"{option('outcome', number)} is not an argument of {root}. Arguments are counted "
            "from 1."
        )
        raise OptionError(problem, Location(program.source))
    others = _other_results(program, root, number - 1, named)
    if named.given is None and program.features is None and _may_hold_more(program, root, named):
        others = [
            place for place in others if place >= number or _is_worked_out(program, root, place)
        ]
    inputs = (n for n in range(root.arity) if n != number - 1 and n not in others)
    return Places(root, tuple(inputs), number - 1)


def _may_hold_more(program: Program, root: Indicator, named: Named) -> bool:
    """Whether a column may go with a place that constants fill: ``risk(Age, smoker, high)``."""
    held = (a for clause in program.predicates[root] for a in arguments(clause.head))
    own = {names.key(names.of_argument(argument)) for argument in held}
    return named.columns is None or any(names.key(name) not in own for name in named.columns)


def _is_worked_out(program: Program, root: Indicator, place: int) -> bool:
    return any(isinstance(arguments(c.head)[place], Var) for c in program.predicates[root])


def refuse_several_results(program: Program, root: Indicator, named: Named) -> None:
    """The last argument is the outcome only if no other might be."""
    is_named = named.given is not None or program.features is not None
    if not is_named and (others := _other_results(program, root, root.arity - 1, named)):
        numbers = listing(str(place + 1) for place in (*others, root.arity - 1))
        raise NoDecision(
            f"{root} gives values to its arguments {numbers}. Give {option('outcome')} the "
            "outcome's number or, if all but the last are features, name the features with "
            f"{option('features')}.",
            program.at(program.predicates[root][0].line),
        )


def recast(program: Program, places: Places) -> tuple[Program, Indicator]:
    """With a predicate of the inputs and then the outcome, which is also given."""
    root, order = places.predicate, (*places.inputs, places.outcome)
    own = program.predicates[root]
    is_called = root in flow.reachable(program, own)
    kept = [clause for clause in program.clauses if is_called or clause.predicate != root]
    is_taken = Indicator(root.name, len(order)) in {clause.predicate for clause in kept}
    name = Lookups(program).free(root.name, len(order)) if is_taken else root.name
    decision = Indicator(name, len(order))
    added = [replace(c, head=make(name, *(arguments(c.head)[n] for n in order))) for c in own]
    ends = [
        replace(end, predicate=decision, argument=order.index(end.argument))
        for end in program.annotated(RangeEnd)
        if end.predicate == root and end.argument in order
    ]
    others = [each for each in program.annotations if not isinstance(each, RangeEnd)]
    return replace(program, clauses=[*kept, *added], annotations=[*others, *ends]), decision


def _other_results(program: Program, root: Indicator, outcome: int, named: Named) -> list[int]:
    """Results come last, so these are the places round the outcome, up to the end, that are set.

    In a table of facts every place is set, so there are none, unless fewer features are named.
    """
    given = named.given if program.features is None else program.features
    if given is not None and len(given) < root.arity:  # more can only name lookups
        return [n for n in range(root.arity) if n != outcome][len(given) :]
    clauses = [c for c in program.predicates[root] if not goals.fails(goals.conjuncts(c.body))]

    def is_computed(place: int) -> bool:
        return all(_computes(program, clause, place) for clause in clauses)

    def is_result(place: int) -> bool:
        held = [(c, v) for c in clauses if isinstance(v := arguments(c.head)[place], Var)]
        is_column = any(named.has(name) for _, v in held if (name := names.of_argument(v)))
        is_key = any(
            arguments(goal)[0] == v and not (is_a(goal, "=", 2) or is_a(goal, "is", 2))
            for start in held
            for goal, v in islice(flow.uses(program, [start]), 1)
        )
        return gives_argument(program, root, place) and not (is_column or is_key)

    after = range(outcome + 1, root.arity)
    if not all(map(is_result, after)):
        return []
    before = [*takewhile(is_computed, reversed(range(outcome)))][::-1]
    inputs = (a for clause in clauses for a in arguments(clause.head)[: outcome - len(before)])
    is_consultation = outcome == 0 and any(clause.body != "true" for clause in clauses)
    return [*before, *after] if is_consultation or any(map(names.of_argument, inputs)) else []


def _computes(program: Program, clause: Clause, place: int) -> bool:
    argument = arguments(clause.head)[place]
    if not isinstance(argument, Var):
        return isinstance(argument, str | int | float)
    goal, variable = next(flow.uses(program, [(clause, argument)]), ("true", argument))
    return is_a(goal, "is", 2) and goal.args[0] == variable
