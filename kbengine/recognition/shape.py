"""Finds the decision in a program: its predicates, where the outcome is, and where the inputs."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

from kbengine.errors import Location, OptionError, RulesError, listing, suggestion
from kbengine.faces import option
from kbengine.program import flow, goals, names
from kbengine.program.names import Feature
from kbengine.program.program import Clause, Program
from kbengine.recognition import printing
from kbengine.syntax.terms import Indicator, Term, Var, arguments, indicator, is_a, variables

_COLLECTORS = {("findall", 3), ("bagof", 3), ("setof", 3)}


class OutcomeIn(Enum):
    LAST_ARGUMENT = auto()
    PRINTED_TEXT = auto()
    PREDICATE_NAME = auto()


@dataclass(frozen=True)
class Shape:
    predicates: tuple[Indicator, ...]
    outcome: OutcomeIn
    lookups: tuple[Indicator, ...] = ()
    """If the only input is an id: the predicates that give its attributes."""
    depends_on_columns: bool = False
    """Whether other column names would have led to another reading."""

    @cached_property
    def place_of(self) -> Mapping[object, int]:
        """The number of each lookup's feature."""
        return {lookup: place for place, lookup in enumerate(self.lookups)}

    @property
    def prints(self) -> bool:
        return self.outcome is OutcomeIn.PRINTED_TEXT

    @property
    def inputs(self) -> int:
        return self.predicates[0].arity - (self.outcome is OutcomeIn.LAST_ARGUMENT)


@dataclass(frozen=True)
class Named:
    """The names that the user has given to features."""

    columns: Sequence[str] | None = None
    declared: Sequence[str] = ()
    given: Sequence[str] | None = None
    """In order, by ``--features``."""

    @property
    def every(self) -> list[str]:
        return [*(self.columns or ()), *self.declared]

    def has(self, feature: Feature | str) -> bool:
        wanted = Feature.called(feature) if isinstance(feature, str) else feature
        return bool(wanted.candidates(self.every))


class NoDecision(RulesError):
    """The program is fine as Prolog, but it is not plain which predicate decides."""


def find_shape(program: Program, predicate: str, named: Named, has_outcome: bool) -> Shape:
    """``has_outcome`` is the user's word that the last argument is the outcome."""
    roots = candidates(program, predicate)
    if program.features is not None and [r.arity for r in roots] == [len(program.features) + 1]:
        return Shape((roots[0],), OutcomeIn.LAST_ARGUMENT)
    with_outcome = [
        root for root in roots if root.arity > 1 and gives_argument(program, root, -1, len(roots))
    ]
    if len(roots) == 1 and (with_outcome or has_outcome):
        shape = Shape((roots[0],), OutcomeIn.LAST_ARGUMENT)
    elif len(roots) == 1 and roots[0] in printing.speakers(program):
        shape = Shape((roots[0],), OutcomeIn.PRINTED_TEXT)
    elif len({root.arity for root in roots}) == 1 and len(with_outcome) < len(roots):
        shape = Shape(tuple(roots), OutcomeIn.PREDICATE_NAME)
    else:
        raise _doubt(program, roots)
    return with_lookups(program, shape, named) if shape.inputs == 1 else shape


def candidates(program: Program, predicate: str) -> list[Indicator]:
    """The predicates that may decide: the one that is chosen, or else those that nothing calls."""
    return [_chosen(program, predicate)] if predicate else _roots(program)


def only_candidate(program: Program, predicate: str) -> Indicator:
    if len(roots := candidates(program, predicate)) != 1:
        raise _doubt(program, roots)
    return roots[0]


def _chosen(program: Program, wanted: str) -> Indicator:
    found = [p for p in program.predicates if wanted in (str(p), p.name)]
    if len(found) != 1:
        raise OptionError(
            f"{option('predicate', wanted)} must name one of: "
            f"{listing(found or program.predicates)}.",
            Location(program.source),
        )
    return found[0]


def _roots(program: Program) -> list[Indicator]:
    """The predicates that no other calls, setting aside wrappers and, if any rule exists, data."""
    if len(program.predicates) == 1:
        return list(program.predicates)
    aside = {p for p in program.predicates if _is_wrapper(program, p) or _is_driver(program, p)}
    needed = flow.reachable(program, (c for c in program.clauses if c.predicate not in aside))
    kept = [p for p in program.predicates if p not in aside or p in needed]
    called = {
        callee
        for clause in program.clauses_of(kept)
        for callee in flow.callees(program, clause)
        if callee != clause.predicate
    }
    roots = [predicate for predicate in kept if predicate not in called]
    with_rules = [root for root in roots if not program.is_table(root)]
    with_inputs = [root for root in with_rules if root.arity]
    return with_inputs or with_rules or roots


def _is_driver(program: Program, predicate: Indicator) -> bool:
    """Whether it runs the rules on inputs of its own: a test, a main or a list of answers."""
    clauses = program.predicates[predicate]
    if predicate.arity > 1 and predicate != ("test", 2):
        return False
    callees = {callee for clause in clauses for callee in flow.callees(program, clause)}
    if not any(callee.arity and not program.is_table(callee) for callee in callees - {predicate}):
        return False
    steps = (goal for clause in clauses for goal in goals.conjuncts(clause.body))
    lists = any(
        indicator(goal) in _COLLECTORS and arguments(goal)[-1] in arguments(clauses[0].head)
        for goal in steps
    )
    return predicate.arity == 0 or predicate.name in ("main", "test") or lists


def _is_wrapper(program: Program, predicate: Indicator) -> bool:
    """Whether all that the predicate does is to call the real one and print what it says."""
    clauses = program.predicates[predicate]
    wrapped = []
    for clause in clauses:
        for goal in clause.calls:
            if indicator(goal) in program.predicates:
                wrapped.append((clause, goal))
            elif not (goals.is_print(goal) or _is_plumbing(goal)):
                return False
    callees = {called for _, goal in wrapped if (called := indicator(goal))} - {predicate}
    if not callees:
        return False
    if predicate.arity == 0:
        return True
    if all(program.is_table(callee) for callee in callees):
        return False
    if len(clauses) == len(wrapped) == 1 and callees <= printing.speakers(program):
        return True
    return any(
        goals.is_print(other) and not set(variables(other)).isdisjoint(variables(goal))
        for clause, goal in wrapped
        for other in clause.calls
    )


def _is_plumbing(goal: Term) -> bool:
    return goal in ("true", "!", "fail", "halt") or indicator(goal) in (("read", 1), ("member", 2))


def gives_argument(program: Program, root: Indicator, place: int, rivals: int = 1) -> bool:
    """Whether the clauses give that argument a value, rather than test or ignore it."""
    given = ignored = False
    for clause in program.predicates[root]:
        others = list(arguments(clause.head))
        held = others.pop(place)
        if not isinstance(held, Var):
            given = True
        elif held in others:
            given = given or len(others) > 1 or clause.body != "true"
        elif (first := next(flow.uses(program, [(clause, held)]), None)) is None:
            ignored = ignored or not goals.fails(goals.conjuncts(clause.body))
        elif _reads(first) or _is_listed(program, first[0]) or _only_in_guards(clause, held):
            return False
        else:
            given = True
    if rivals == 1 and not (given or ignored):
        return True  # every clause cuts and fails
    other_reading = rivals > 1 or (ignored and root in printing.speakers(program))
    return given and not (ignored and other_reading)


def doubtful_outcome(program: Program, shape: Shape) -> str | None:
    """The last argument's name, if each clause sets it as one would test it: ``Job = x``."""
    found = set()
    for clause in program.predicates.get(shape.predicates[0], ()):
        last, steps = arguments(clause.head)[-1:], goals.conjuncts(clause.body)
        is_set = any(
            is_a(g, "=", 2) and g.args[:1] == last and isinstance(g.args[1], str) for g in steps
        )
        if "!" in steps or not is_set or not isinstance(last[0], Var):
            return None
        found.add(last[0].name)
    return found.pop() if len(found) == 1 and shape.outcome is OutcomeIn.LAST_ARGUMENT else None


def _reads(use: flow.Use) -> bool:
    goal, variable = use
    if goals.is_membership(goal) and goal.args[0] == variable and not variables(goal.args[1]):
        return True
    if indicator(goal) in (("var", 1), ("nonvar", 1)):
        return False
    return goals.is_test(goal) or goals.is_print(goal) or flow.is_arithmetic(use)


def _is_listed(program: Program, goal: Term) -> bool:
    """Whether the goal, such as ``coastal(Zone)``, asks if a value is among some facts."""
    called = indicator(goal)
    return called is not None and called.arity == 1 and program.is_table(called)


def _only_in_guards(clause: Clause, variable: Var) -> bool:
    """Whether the variable is only ever compared with ``=`` in an if or under a negation."""
    pending = [(clause.body, False)]
    while pending:
        goal, guarding = pending.pop()
        if is_a(goal, "->", 2):
            pending += [(goal.args[1], guarding), (goal.args[0], True)]
        elif is_a(goal, "aggregate_all", 3) and goal.args[2] == variable:
            return False
        elif inner := goals.inner_goals(goal):
            pending += [(part, guarding or is_a(goal, "\\+", 1)) for part in reversed(inner)]
        elif flow.mentions(goal, variable) and not (guarding and is_a(goal, "=", 2)):
            return False
    return True


def _doubt(program: Program, roots: Sequence[Indicator]) -> RulesError:
    """A misspelt call leaves its helper uncalled, so that is reported before the doubt."""
    for clause in program.clauses:
        for goal in clause.calls:
            called = indicator(goal)
            if flow.is_undefined(program, goal) and called not in program.dynamic:
                near = suggestion(str(called), map(str, roots))
                if near or not _could_be_lookup(goal, clause):
                    line = goals.line_of(goal) or clause.line
                    return NoDecision(f"{called} is not defined.{near}", program.at(line))
    if not program.clauses:
        return NoDecision("there are no rules in it.", Location(program.source))
    return NoDecision(
        f"which predicate gives the outcome? Choose among {listing(roots or program.predicates)} "
        f"with {option('predicate', 'NAME/ARITY')}.",
        Location(program.source),
    )


def _could_be_lookup(goal: Term, clause: Clause) -> bool:
    return len(arguments(goal)) in (1, 2) and arguments(goal)[:1] == arguments(clause.head)[:1]


def own_clauses(program: Program, shape: Shape) -> list[Clause]:
    """Those of the decision, and of all that it calls."""
    used = {*shape.predicates, *flow.reachable(program, program.clauses_of(shape.predicates))}
    return [clause for clause in program.clauses if clause.predicate in used]


def id_uses(program: Program, shape: Shape) -> Iterator[flow.Use]:
    """What is done with the first input."""
    firsts = ((c, arguments(c.head)[0]) for c in program.clauses_of(shape.predicates))
    return flow.uses(program, [(c, first) for c, first in firsts if isinstance(first, Var)])


def is_data(program: Program, goal: Term) -> bool:
    """Whether the goal has only facts to answer it, or nothing yet."""
    called = indicator(goal)
    return called is not None and (program.is_table(called) or flow.is_undefined(program, goal))


def with_lookups(program: Program, shape: Shape, named: Named) -> Shape:
    """Reads the one input as an id if all that is done with it is to look up its attributes."""
    ids = [arguments(clause.head)[0] for clause in program.clauses_of(shape.predicates)]
    starts = [first for first in ids if isinstance(first, Var)]
    lookups: dict[Indicator, None] = {}
    for goal, variable in id_uses(program, shape):
        if goals.is_print(goal):
            continue
        called = indicator(goal)
        if not (called and is_data(program, goal)):
            return shape
        if called.arity > 2 or arguments(goal)[0] != variable:
            return shape
        lookups[called] = None
    if not lookups or len(starts) < len(ids):
        return shape
    # With facts for every lookup, `coastal(Zone)` may as well be a test on a feature Zone.
    doubtful = all(program.is_table(lookup) for lookup in lookups)
    known = set(map(names.key, named.every))
    if doubtful and known and not any(names.key(lookup.name) in known for lookup in lookups):
        if any(names.key(variable.name) in known for variable in starts):
            return Shape(shape.predicates, shape.outcome, (), True)
    return Shape(shape.predicates, shape.outcome, tuple(lookups), doubtful)
