"""A program as the package holds it: with its options, and what has been worked out from it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from kbengine import collector, deadline
from kbengine.data.declarations import read_domain
from kbengine.errors import RulesError
from kbengine.files import normalised
from kbengine.knowledge.evaluator import Evaluator
from kbengine.knowledge.instances import InstanceReader
from kbengine.options import LimitOptions, LoadOptions, Options, checked, only
from kbengine.program import flow
from kbengine.program.building import standardised
from kbengine.program.program import Program
from kbengine.recognition.recognise import recognise
from kbengine.runtime.runtime import Runtime
from kbengine.syntax.reader import read_term
from kbengine.syntax.terms import Term
from kbengine.theory.theory import build_theory

_REMEMBERED = 16


class LoadedProgram:
    def __init__(
        self,
        name: str,
        program: Program | Callable[[], Program],
        options: Options,
        runtime: Runtime | None = None,
        text: str = "",
        original: str | bytes = "",
    ) -> None:
        """``text`` is the Prolog text, for rules that kbengine made itself.

        ``original`` is what the program was read from, in any notation.
        """
        self.name, self._program, self.text, self.original = name, program, text, original
        self.options = checked(only(options, LoadOptions))
        self.runtime = replace(runtime or Runtime(), **only(options, LimitOptions))
        self._evaluators: dict[tuple[tuple[str, ...] | None, tuple[str, ...]], Evaluator] = {}
        self._readers: dict[tuple[object, ...], InstanceReader] = {}
        self._variant: LoadedProgram | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        runtime = replace(self.runtime, own_session=None)
        return LoadedProgram, (self.name, self.program, self.options, runtime, self.text)

    @cached_property
    def program(self) -> Program:
        """That of an engine is put together only when it is needed."""
        return self._program() if callable(self._program) else self._program

    @property
    def outcome_argument(self) -> int | None:
        """An outcome that is no number names a column, of a table that is read with the rules."""
        given = str(self.options["outcome"])
        return int(given) if given.removeprefix("-").isdecimal() else None

    def named(self, name: str) -> LoadedProgram:
        """The same under another name, sharing what has been translated."""
        if name == self.name:
            return self
        twin = object.__new__(LoadedProgram)
        vars(twin).update(vars(self), name=name, _variant=None)
        return twin

    def under(self, options: Options) -> LoadedProgram:
        """With the options of one call laid over its own."""
        if not (given := only(options, LoadOptions)):
            return self
        wanted = checked(given, over=self.options)
        for known in (self, self._variant):
            if known and known.options == wanted:
                return known
        text = "" if given.keys() - LimitOptions.__annotations__ else self.text
        self._variant = LoadedProgram(
            self.name, self.program, wanted, self.runtime, text, self.original
        )
        return self._variant

    def evaluator(
        self, columns: Sequence[str] | None = None, declared: Sequence[str] = ()
    ) -> Evaluator:
        """The names of columns and of ``declared`` features can settle how the rules are meant."""
        key = None if columns is None else tuple(columns), tuple(declared)
        if key != (None, ()) and not self.evaluator().theory.shape.depends_on_columns:
            key = None, ()
        if key not in self._evaluators:
            with deadline.excused():
                self.translate(*key)
        return self._evaluators[key]

    @collector.paused()
    def translate(
        self, columns: tuple[str, ...] | None = None, declared: tuple[str, ...] = ()
    ) -> None:
        """``evaluator`` does this when it must, with the clock stopped."""
        reading = recognise(
            self.program,
            columns,
            declared=declared,
            predicate=self.options["predicate"],
            outcome=self.outcome_argument,
            feature_names=self.options["features"],
            otherwise=self.options["otherwise"],
            play=self.runtime.play,
        )
        self._evaluators[columns, declared] = Evaluator(build_theory(reading), self.runtime)

    def has_decision(self) -> bool:
        """A relational program may have one uncalled predicate too, but that usually recurses."""
        try:
            theory, decisions = self.evaluator().theory, self.evaluator().decisions
        except RulesError:
            return False
        if not (decisions.obstacles or decisions.comparisons or theory.shape.lookups):
            return decisions.size > 0
        roots = theory.shape.predicates
        clauses = [clause for root in roots for clause in theory.written.predicates.get(root, ())]
        return flow.reachable(theory.written, clauses).isdisjoint(roots)

    def read_goal(self, text: str) -> Term:
        operators = self.program.operators
        goal = read_term(normalised(text), operators=operators)
        return standardised(goal, self.program.predicates, [], operators)

    def reader(
        self, names: tuple[str, ...] | None, options: Options, columns: Sequence[str] | None = None
    ) -> InstanceReader:
        """Of instances with these names or, with none, of any that fit a table's ``columns``."""
        domain = tuple(read_domain(options["domain"]))
        columns = columns if names is None else names
        key = names, domain, columns and tuple(columns)
        if (reader := self._readers.get(key)) is None:
            if len(self._readers) >= _REMEMBERED:
                self._readers.clear()
            declared = [axis.name for axis in domain] if columns is None else []
            evaluator = self.evaluator(columns, declared)
            reader = self._readers[key] = InstanceReader(evaluator, names, domain)
        return reader
