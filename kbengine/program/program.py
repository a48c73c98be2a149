"""A program: its clauses, and what it declares."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from kbengine.errors import Line, Location
from kbengine.geometry.axis import Axis
from kbengine.program import directives, goals
from kbengine.program.annotations import Annotated, TreeHelpers
from kbengine.program.modules import named
from kbengine.program.names import Feature
from kbengine.syntax.declarations import operators_after
from kbengine.syntax.operators import Operators
from kbengine.syntax.terms import (
    Compound,
    Indicator,
    Term,
    Var,
    arguments,
    indicator,
    is_a,
    make,
    subterms,
)
from kbengine.syntax.writer import write_clause

FEATURE_NAMES = "feature_names"
"""A fact that names the features, in order, where variables cannot spell their names."""

READING = "kbengine_reading"
"""A fact that carries the options of reading, and being an ensemble, along with a text."""


@dataclass(frozen=True, eq=False)
class Clause(Annotated):
    head: Term
    body: Term
    line: int
    text: str = ""
    """As the user wrote it."""
    whole: Term | None = None
    """The ``-->`` or ``=>`` term, if it is one. Head and body then only show what it defines and
    calls."""

    @staticmethod
    def of(term: Term, line: int = 0, text: str = "") -> Clause:
        neck, _ = indicator(term) or ("", 0)
        left, body = arguments(term) if indicator(term) in goals.NECKS else (term, "true")
        if left is term or neck == ":-":
            return Clause(left, body, line, text)
        if neck == "=>":
            head, *guard = left.args if is_a(left, ",", 2) else (left,)
            return Clause(head, goals.conjunction([*guard, "!", body]), line, text, term)
        head, ends = goals.head_of(left), (Var("_", -1), Var("_", -2))
        if (called := indicator(head)) and called not in ((":", 2), (",", 2)):
            head = make(called.name, *arguments(head), *ends)
        return Clause(head, make("phrase", body, *ends), line, text, term)

    @property
    def predicate(self) -> Indicator:
        predicate = indicator(self.head)
        assert predicate is not None
        return predicate

    @property
    def term(self) -> Term:
        if self.whole is not None:
            return self.whole
        return self.head if self.body == "true" else Compound(":-", (self.head, self.body))

    @property
    def is_single_sided(self) -> bool:
        """Whether it is a ``=>`` rule."""
        return self.whole is not None and is_a(self.whole, "=>", 2)

    @property
    def shown(self) -> str:
        return self.text or write_clause(self.term)

    @cached_property
    def calls(self) -> list[Term]:
        return list(goals.calls(self.body))

    def with_goals(self, change: Callable[[Term], Term]) -> Clause:
        return replace(self, body=goals.map_goals(self.body, change))


@dataclass(frozen=True, eq=False)
class Program(Annotated):
    source: str
    clauses: Sequence[Clause]
    declarations: Sequence[tuple[Term, int]] = ()
    axes: Sequence[Axis] = ()
    """Declared domains."""
    features: Sequence[Feature] | None = None
    """The decision's inputs, where the source names them other than by variables."""
    decision: Indicator | None = None
    """The predicate whose last argument is the outcome, where the notation leaves no doubt."""
    texts: Sequence[str] = ()
    """The features declared as text."""
    reading: Mapping[str, Term] = field(default_factory=dict)
    """The options in its ``READING`` fact."""
    skipped: Sequence[tuple[Term, int]] = ()
    """The goals of directives that did not run to their end, with their lines."""
    files: Sequence[Path] = ()
    """The other files that were read for it."""

    @cached_property
    def operators(self) -> Operators:
        """What its goals are read with, and its answers written with. Not to be changed."""
        return operators_after(term for term, _ in self.declarations)

    @cached_property
    def flags(self) -> dict[str, tuple[Term, int]]:
        """The run-time flags that it leaves other than they were, each with its declaration."""
        last = {
            str(t.args[0]): (t, n) for t, n in self.declarations if is_a(t, "set_prolog_flag", 2)
        }
        return {
            flag: last[flag]
            for flag, (default, *_) in directives.RUN_TIME_FLAGS.items()
            if flag in last and last[flag][0].args[1] != default
        }

    @cached_property
    def predicates(self) -> dict[Indicator, list[Clause]]:
        return by_predicate(self.clauses)

    @cached_property
    def rules(self) -> list[Clause]:
        return [clause for clause in self.clauses if clause.body != "true"]

    def clauses_of(self, predicates: Iterable[Indicator]) -> list[Clause]:
        return [clause for predicate in predicates for clause in self.predicates[predicate]]

    @property
    def stated_reading(self) -> Mapping[str, Term]:
        """What its ``READING`` fact says, in a text or a store."""
        return {**self.reading, **({"helpers": "trees"} if self.annotated(TreeHelpers) else {})}

    def read_as(self, stated: Mapping[str, Term]) -> Program:
        """With that as its ``stated_reading``."""
        options = {name: value for name, value in stated.items() if name != "helpers"}
        if "helpers" not in stated:
            return replace(self, reading=options)
        called = {indicator(goal) for clause in self.clauses for goal in clause.calls}
        trees = frozenset(predicate for predicate in self.predicates if predicate in called)
        return replace(self, reading=options, annotations=[*self.annotations, TreeHelpers(trees)])

    def declared(self, how: str) -> set[Indicator]:
        """The predicates named by ``dynamic``, ``table`` or ``discontiguous`` declarations."""
        return set(self.declarations_of(how))

    def declarations_of(self, how: str) -> dict[Indicator, int]:
        """``declared``, with the line of each."""
        found = {}
        for declaration, line in self.declarations:
            for part in subterms(declaration) if is_a(declaration, how, 1) else ():
                match part:
                    case _ if predicate := named(part):
                        found[predicate] = line
                    case Compound(name, args) if how == "table" and name not in (how, ",", "as"):
                        found[Indicator(name, len(args))] = line
        return found

    @cached_property
    def dynamic(self) -> set[Indicator]:
        return self.declared("dynamic")

    def is_table(self, predicate: Indicator) -> bool:
        """Whether the predicate is defined by facts without variables, and nothing else."""
        return predicate in self._tables

    @cached_property
    def _tables(self) -> set[Indicator]:
        return {
            predicate
            for predicate, clauses in self.predicates.items()
            if all(clause.body == "true" for clause in clauses)
            and not any(isinstance(part, Var) for c in clauses for part in subterms(c.head))
        }

    def seen_from(self, source: str) -> Program:
        """With lines that name its own file, as they must among the clauses of that source."""

        def marked(line: int) -> int:
            return line if not line or isinstance(line, Line) else Line(line, self.source)

        if source == self.source:
            return self
        return replace(
            self,
            source=source,
            clauses=[replace(clause, line=marked(clause.line)) for clause in self.clauses],
            declarations=[(term, marked(line)) for term, line in self.declarations],
            skipped=[(term, marked(line)) for term, line in self.skipped],
        )

    def followed_by(self, later: Program) -> Program:
        """Both as one program. Where they are read differently, the earlier says how."""
        later = later.seen_from(self.source)
        return Program(
            self.source,
            [*self.clauses, *later.clauses],
            [*self.declarations, *later.declarations],
            [*self.axes, *later.axes],
            later.features if self.features is None else self.features,
            self.decision or later.decision,
            [*self.texts, *later.texts],
            {**later.reading, **self.reading},
            [*self.skipped, *later.skipped],
            [*self.files, *later.files],
            annotations=[*self.annotations, *later.annotations],
        )

    def without(self, predicates: Container[Indicator]) -> Program:
        return replace(self, clauses=[c for c in self.clauses if c.predicate not in predicates])

    def at(self, line: int) -> Location:
        return Location(self.source, line)


def with_contents(clauses: Iterable[Clause]) -> Iterator[tuple[Clause, Term]]:
    """Each with its arguments and its body, less the variables that only name a place in its head.

    Rules over many features repeat those, so a run of clauses with the same inputs is cheap.
    """
    inputs: tuple[Term, ...] = ()
    kept = inputs
    for clause in clauses:
        head = arguments(clause.head)
        if kept or head[:-1] != inputs:
            inputs = head[:-1]
            kept = tuple(each for each in inputs if not isinstance(each, Var))
        yield clause, (*kept, *head[-1:], clause.body) if head else (clause.head, clause.body)


def by_predicate(clauses: Iterable[Clause]) -> dict[Indicator, list[Clause]]:
    grouped: dict[Indicator, list[Clause]] = {}
    for clause in clauses:
        grouped.setdefault(clause.predicate, []).append(clause)
    return grouped
