"""A theory: a program of any shape, rewritten to one entry predicate with numbered rules.

The entry is ``DECIDE(Row, Outcome, RuleNumber)``. SWI-Prolog and the translation to regions both
work from these clauses, so they cannot disagree about what the shape means.

A head names only the features that its clause needs, as ``CELLS(Width, [Place-Term, ...])``. That
matches a row of so many features which has those terms at those places, counted from 0.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import cast

from kbengine.errors import RulesError
from kbengine.program import flow, goals, names
from kbengine.program.names import Feature
from kbengine.program.program import Clause, Program
from kbengine.program.tree_clauses import tree_in
from kbengine.recognition import idioms, printing
from kbengine.recognition.reading import Reading
from kbengine.recognition.shape import OutcomeIn, Shape, own_clauses
from kbengine.syntax.spelling import variable_name
from kbengine.syntax.terms import (
    Indicator,
    String,
    Term,
    Var,
    arguments,
    fold,
    indicator,
    is_a,
    make,
    variable_counts,
    variables,
    with_arguments,
)
from kbengine.theory import normalising
from kbengine.theory.numbering import RULE, Numberer, Rule, copy_name

PREDICATE = "decide"
"""The name of a decision whose source gives it none."""

YES: tuple[str | int, ...] = ("yes", "Yes", "YES", "y", "Y", "t", "T", "true", 1)
NO: tuple[str | int, ...] = ("no", "No", "NO", "n", "N", "f", "F", "false", 0)
"""What a yes/no column may hold."""
FINDINGS = {"present": YES, "absent": NO}
"""What these words stand for in a yes/no column. Anywhere else they are categories."""


@dataclass(frozen=True, eq=False)
class Entry:
    """A clause of the entry predicate, and the numbers of the rules that it reaches."""

    clause: Clause
    rules: range


@dataclass(frozen=True, eq=False)
class Theory:
    reading: Reading
    rules: tuple[Rule, ...]
    entries: tuple[Entry, ...]
    rewritten: Program
    """The entry clauses and all that they call."""
    changing: frozenset[Indicator]
    """The predicates whose clauses may be other than those written."""
    respelt: Mapping[str, Sequence[str]]
    """The user's spellings of each text, such as a date, that the rewrite has in another."""

    @property
    def written(self) -> Program:
        """As recognition recast it, before the rewrite."""
        return self.reading.program

    @property
    def shape(self) -> Shape:
        return self.reading.shape

    @property
    def features(self) -> tuple[Feature, ...]:
        return self.reading.features

    @property
    def predicate(self) -> str:
        """What to call the decision, in clauses that are written for it."""
        by_class = self.shape.outcome is OutcomeIn.PREDICATE_NAME
        return PREDICATE if by_class else self.shape.predicates[0].name

    def as_spelt(self, constant: Term) -> Term:
        """A ground term of the rewrite, as the user's clauses have it."""

        def spelt(node: Term, args: list[Term]) -> Term:
            match node:
                case String(text) if text in self.respelt:
                    return String(self.respelt[text][0])
                case str() if node in self.respelt:
                    return self.respelt[node][0]
            return with_arguments(node, args)

        return fold(constant, spelt) if self.respelt else constant

    def outcome_named(self, given: Sequence[str]) -> list[str]:
        """Those of the names by which the clauses call the outcome's argument, and no feature."""
        if self.shape.outcome is not OutcomeIn.LAST_ARGUMENT or self.shape.lookups:
            return []
        clauses = self.written.predicates.get(self.shape.predicates[0], ())
        last = (names.of_argument(arguments(clause.head)[-1]) for clause in clauses)
        own = {names.key(name) for name in last} - {""}
        found = [name for name in given if names.key(name) in own]
        return [name for name in found if not any(f.candidates([name]) for f in self.features)]


def build_theory(reading: Reading) -> Theory:
    return _Rewrite(reading).theory()


class _Heads:
    """Finds the inputs that a clause needs. A run of clauses with the same inputs is cheap."""

    def __init__(self, width: int) -> None:
        self._width = width
        self._inputs: tuple[Term, ...] = ()
        self._tested: set[int] = set()
        """The places where the inputs themselves match something."""
        self._place_of: dict[Var, int] = {}
        self._last: tuple[Clause, list[tuple[int, Term]]] | None = None

    def needed(self, clause: Clause) -> list[tuple[int, Term]]:
        """Each with its place. A variable that occurs nowhere else is left out."""
        if self._last is None or self._last[0] is not clause:
            head = arguments(clause.head)
            if self._tested or head[: self._width] != self._inputs:
                self._note(head[: self._width])
            used = variables((head[self._width :], clause.body))
            places = self._tested.union(self._place_of[v] for v in used if v in self._place_of)
            self._last = clause, [(place, head[place]) for place in sorted(places)]
        return self._last[1]

    def _note(self, inputs: tuple[Term, ...]) -> None:
        counts = variable_counts(inputs)
        self._inputs = inputs
        self._place_of = {
            a: n for n, a in enumerate(inputs) if isinstance(a, Var) and counts[a] < 2
        }
        self._tested = set(range(len(inputs))).difference(self._place_of.values())


def cells_of(row: Term) -> list[tuple[int, Term]]:
    """The places and the terms in the row of a head. A variable has none."""
    pairs = arguments(row.args[1]) if is_a(row, goals.CELLS, 2) else ()
    return cast("list[tuple[int, Term]]", [*map(arguments, pairs)])


class _Rewrite:
    def __init__(self, reading: Reading) -> None:
        program, shape, features = reading.program, reading.shape, reading.features
        self._reading, self._shape, self._features = reading, shape, features
        self._trees = [clause for clause in program.clauses if tree_in(clause)]
        """They need no rewrite, so their bodies are left unwritten."""
        if self._trees:
            program = replace(program, clauses=[c for c in program.clauses if not tree_in(c)])
        self._heads = _Heads(shape.inputs)
        clauses = [clause for clause in program.clauses if clause.predicate not in shape.place_of]
        own = clauses if program.decision else own_clauses(program, shape)
        for clause in own:
            idioms.warn_of_unquoted(clause, program)
        self._roots = shape.predicates
        if shape.prints:
            clauses += printing.twins(replace(program, clauses=own), self._printed_inputs)
            self._roots = (printing.with_outcome(self._roots[0]),)
        clauses = [idioms.with_tests_spelt_out(c, program, shape.place_of) for c in clauses]
        cells = normalising.as_cells(clauses, self._roots, reading)
        self._spellings = partial(normalising.spellings, clauses, cells)
        clauses = [*map(printing.silenced, cells), *self._lookup_clauses()]
        self._program = replace(program, clauses=clauses)
        self._changing = flow.changed(program) - set(shape.lookups)
        closed = {*shape.lookups, *self._roots, *program.declared("table"), *self._changing}
        closed |= {clause.predicate for clause in clauses if clause.is_single_sided}
        self._numberer = Numberer(self._program, closed)

    def theory(self) -> Theory:
        if self._shape.outcome is OutcomeIn.PREDICATE_NAME:
            entries = list(self._entries_by_class())
        else:
            entries = [self._entry(clause) for clause in self._program.predicates[self._roots[0]]]
        if self._reading.otherwise is not None:
            entries.append(self._default(self._reading.otherwise))
        added = [entry.clause for entry in entries] + self._numberer.copies
        used = flow.names_used(self._program, added)
        clauses = added + [c for c in self._program.clauses if c.predicate.name in used]
        for clause in (clause for clause in clauses if clause.is_single_sided):
            raise RulesError(
                "a decision predicate cannot use rules with =>, though queries can call them. "
                "Write Head :- Guard, !, Body.",
                self._program.at(clause.line),
            )
        rewritten = replace(self._program, clauses=clauses)
        rules = tuple(self._numberer.rules)
        # Facts that stand for features may be asserted, but not by the rules that read them.
        changing = frozenset(self._changing | flow.changed(replace(rewritten, skipped=())))
        respelt = {} if self._program.decision else self._spellings(clauses)
        if self._trees:
            rewritten = replace(rewritten, clauses=[*clauses, *self._trees])
        return Theory(self._reading, rules, tuple(entries), rewritten, changing, respelt)

    def _lookup_clauses(self) -> Iterator[Clause]:
        row, value, wanted = Var("Row"), Var("Value"), Var("Wanted")
        for place, lookup in enumerate(self._shape.lookups):
            feature = self._features[place]
            test = make("memberchk", value, YES) if feature.is_flag else make("=", wanted, value)
            body = make(",", make("arg", place + 1, row, value), test)
            yield Clause(make(lookup.name, *(row, wanted)[: lookup.arity]), body, feature.line)

    def _printed_inputs(self, clause: Clause) -> set[Var]:
        """Variables that a clause may print without their being its outcome."""
        return set(self._inputs(clause)) if clause.predicate in self._shape.predicates else set()

    def _inputs(self, clause: Clause) -> dict[Var, int]:
        """The feature behind each of the clause's variables; -1 for the id."""
        if not self._shape.lookups:
            return {a: place for place, a in self._heads.needed(clause) if isinstance(a, Var)}
        found = {a: -1 for a in arguments(clause.head)[:1] if isinstance(a, Var)}
        for goal in clause.calls:
            place = self._shape.place_of.get(indicator(goal))
            if place is not None and isinstance(value := arguments(goal)[-1], Var):
                found.setdefault(value, place)
        return found

    def _row(self, clause: Clause) -> Term:
        if self._shape.lookups:
            return arguments(clause.head)[0]
        cells = tuple(make("-", *cell) for cell in self._heads.needed(clause))
        return make(goals.CELLS, self._shape.inputs, cells)

    def _marked(self, clause: Clause, outcome: Term) -> tuple[Term, range]:
        inputs, matches = self._inputs(clause), []
        for place, argument in self._heads.needed(clause):
            if not isinstance(argument, Var) or inputs[argument] not in (place, -1):
                shown = Var(variable_name(self._features[place].name), -1)
                inputs[shown] = place
                matches.append(make("=", shown, argument))
        first = len(self._numberer.rules) + 1
        body = self._numberer.number(clause, outcome, inputs, matches)
        return body, range(first, len(self._numberer.rules) + 1)

    def _entry(self, clause: Clause) -> Entry:
        outcome = arguments(clause.head)[-1]
        steps = goals.conjuncts(clause.body)
        if goals.fails(steps):
            steps = steps[: next(i for i, step in enumerate(steps) if goals.fails([step]))]
            if "!" in steps:
                outcome, clause = goals.ABSTAIN, replace(clause, body=goals.conjunction(steps))
        body, rules = self._marked(clause, outcome)
        entry = make(goals.DECIDE, self._row(clause), outcome, RULE)
        return Entry(replace(clause, head=entry, body=body), rules)

    def _entries_by_class(self) -> Iterator[Entry]:
        """A class whose clauses cut keeps its own predicate, so that it cannot cut the others."""
        for root in self._roots:
            clauses = self._program.predicates[root]
            cuts = any("!" in clause.calls for clause in clauses)
            name = copy_name(root.name, 0) if cuts else goals.DECIDE
            first = len(self._numberer.rules) + 1
            for clause in clauses:
                fails = goals.fails(goals.conjuncts(clause.body))
                body, rules = (clause.body, range(0)) if fails else self._marked(clause, root.name)
                head = make(name, self._row(clause), root.name, RULE)
                if cuts:
                    self._numberer.copies.append(replace(clause, head=head, body=body))
                else:
                    yield Entry(replace(clause, head=head, body=body), rules)
            if cuts:
                args = Var("Row"), root.name, RULE
                entry = Clause(make(goals.DECIDE, *args), make(name, *args), clauses[0].line)
                yield Entry(entry, range(first, len(self._numberer.rules) + 1))

    def _default(self, outcome: Term) -> Entry:
        blanks = (Var("_", -2 - place) for place in range(self._shape.inputs))
        head = make(self._shape.predicates[0].name, *blanks, outcome)
        clause = Clause(head, "true", 0)
        body, rules = self._marked(clause, outcome)
        return Entry(Clause(make(goals.DECIDE, Var("_"), outcome, RULE), body, 0), rules)
