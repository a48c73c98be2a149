"""Runs a program's directives in order, and makes what they change part of the program."""

from __future__ import annotations

from collections.abc import Callable, Container, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import NamedTuple, TypeAlias

from kbengine import deadline, limits
from kbengine.errors import KBEngineError, LimitError, Location, collected_warnings, first_few
from kbengine.program import directives, goals
from kbengine.program.program import Clause, Program, by_predicate
from kbengine.syntax.built_ins import built_in
from kbengine.syntax.declarations import is_quote_flag
from kbengine.syntax.terms import Indicator, Term, arguments, indicator, is_a, make, subterms

DIRECTIVE = f"{goals.RESERVED}directive"
"""Until it has run, a directive stands among the clauses as the body of this head."""

_BATCH = 5000
"""Clauses that are added under one time limit."""
_FEW = 200
_ADDING = 8
"""About how many clauses load with a program in the time that it takes to add one."""


class Batch(NamedTuple):
    """Clauses that follow one another, with the predicates that they begin."""

    clauses: Sequence[Clause]
    new: Sequence[Indicator]


class Static(NamedTuple):
    """Predicates that no later directive may change."""

    predicates: Sequence[Indicator]


Step: TypeAlias = Batch | Static | Clause
"""A clause is a directive."""


@dataclass
class Effect:
    """What a step did."""

    has_succeeded: bool = False
    stopped_by: KBEngineError | None = None
    first: list[Clause] = field(default_factory=list)
    """Each was added before all the others of its predicate."""
    last: list[Clause] = field(default_factory=list)
    removed: list[Clause] = field(default_factory=list)
    declared: list[Term] = field(default_factory=list)
    touched: list[Indicator] = field(default_factory=list)


Run: TypeAlias = Callable[[Program, Sequence[Step]], Generator[Effect, None, None]]
"""Takes the steps in a program, and gives the effect of each."""


class Loading:
    """A program that grows as it is read. Each of its directives is run once.

    They see the program ``beneath`` it too, whose clauses stand in for its own of the predicates
    that are ``replaced``.
    """

    def __init__(
        self,
        run: Run | None = None,
        beneath: Callable[[], Program] | None = None,
        replaced: Container[Indicator] = (),
        most_runaways: limits.Limit = limits.RUNAWAYS,
    ) -> None:
        self._run, self._beneath, self._replaced = run, beneath, replaced
        self._most_runaways = most_runaways
        self._start_again()

    def anew(self) -> Loading:
        """For another reading of the same text."""
        return Loading(self._run, self._beneath, self._replaced, self._most_runaways)

    def _start_again(self) -> None:
        self.last = Effect(has_succeeded=True)
        """Of the latest directive."""
        self._done: list[Clause] = []
        self._held: dict[Clause, bool] = {}
        """The clauses as they stand, in order of arrival, and whether each came first."""
        self._asserted: dict[Indicator, list[Clause]] = {}
        self._static: set[Indicator] = set()
        self._touched: dict[Indicator, int] = {}
        self._declared: list[tuple[Term, int]] = []
        self._skipped: list[tuple[Term, int]] = []
        self._problems: list[tuple[str, int]] = []
        self._runaways = 0

    def after(self, read: Program) -> Program:
        """What has been read so far, once its directives have run."""
        if not any(clause.head == DIRECTIVE for clause in read.clauses):
            return read
        self._take_over(read.clauses)
        open_ = _dynamic(read)
        with collected_warnings():  # loading the program itself gives these
            while len(self._done) < len(read.clauses):
                self._go_on(read, open_)
        made = replace(
            read,
            clauses=self._clauses(),
            declarations=[*read.declarations, *self._declared],
            skipped=[*read.skipped, *self._skipped],
        )
        new = (p for p in self._touched if p not in self._static and p not in made.dynamic)
        dynamic = [(make("dynamic", make("/", *p)), self._touched[p]) for p in new]
        return replace(made, declarations=[*made.declarations, *dynamic])

    def warnings(self, program: Program) -> list[tuple[str, Location]]:
        return first_few(
            [(words, program.at(line)) for words, line in self._problems], "directives"
        )

    def _take_over(self, clauses: Sequence[Clause]) -> None:
        """What was done holds, unless a module that came later has had predicates renamed."""
        again = dict(zip(self._done, clauses, strict=False))
        if len(again) < len(self._done) or any(a.term != b.term for a, b in again.items()):
            self._start_again()
        else:
            self._done = list(again.values())
            self._held = {again.get(each, each): first for each, first in self._held.items()}

    def _go_on(self, read: Program, open_: Container[Indicator]) -> None:
        """As far as one conversation with Prolog gets."""
        clauses = read.clauses
        self._keep_next(clauses, open_)
        if not (rest := clauses[len(self._done) :]):
            return
        if self._run is None:
            self._skip_rest(clauses, open_, "only declarations run here")
            return
        steps = [Static(sorted(self._static)), *self._steps(rest, open_)]
        with closing(self._run(self._start(read, rest), steps)) as effects:
            for step in steps:
                try:
                    effect = next(effects)
                except KBEngineError as error:
                    deadline.current().check()
                    if isinstance(step, Clause):
                        self._note(step, Effect(stopped_by=error), read)
                    else:
                        self._skip_rest(clauses, open_, str(error).rstrip("."))
                    return
                if isinstance(step, Clause):
                    self._note(step, effect, read)
                    self._keep_next(clauses, open_)

    def _start(self, read: Program, rest: Sequence[Clause]) -> Program:
        """A library's predicate that the file will define is the file's from the start."""
        own = (c.predicate for c in rest if built_in(c.predicate, read.operators.libraries))
        dynamic = [(make("dynamic", make("/", *p)), 0) for p in {*own, *self._touched}]
        program = replace(
            read,
            clauses=[c for c in self._clauses() if c.predicate not in self._replaced],
            declarations=[*read.declarations, *self._declared, *dynamic],
        )
        if self._beneath is None:
            return program
        return self._beneath().seen_from(read.source).followed_by(program)

    def _steps(self, rest: Sequence[Clause], open_: Container[Indicator]) -> Iterator[Step]:
        """They end with the last directive, or where it is quicker to load the program anew."""
        end = max(place for place, clause in enumerate(rest) if clause.head == DIRECTIVE)
        seen, size = set(self._static), len(self._held)
        for are_directives, run in groupby(rest[: end + 1], lambda c: c.head == DIRECTIVE):
            if are_directives:
                yield from run
                continue
            clauses = [clause for clause in run if clause.predicate not in self._replaced]
            if len(clauses) > max(_FEW, size / _ADDING):
                return
            size += len(clauses)
            for start in range(0, len(clauses), _BATCH):
                batch = clauses[start : start + _BATCH]
                new = [p for p in by_predicate(batch) if p not in seen and p not in open_]
                seen.update(new)
                yield from (Batch(batch, new), Static(new))

    def _keep_next(self, clauses: Sequence[Clause], open_: Container[Indicator]) -> None:
        """Those up to the next directive."""
        while (place := len(self._done)) < len(clauses) and clauses[place].head != DIRECTIVE:
            self._done.append(clause := clauses[place])
            self._held[clause] = False
            predicate = clause.predicate
            if predicate in self._static or predicate in open_ or predicate in self._replaced:
                continue
            self._static.add(predicate)
            if lost := [c for c in self._asserted.pop(predicate, ()) if c in self._held]:
                for each in lost:
                    del self._held[each]
                problem = f"as in SWI-Prolog, this replaces what was asserted of {predicate}."
                self._problems.append((f"{problem} Declare it dynamic.", clause.line))

    def _skip_rest(self, clauses: Sequence[Clause], open_: Container[Indicator], why: str) -> None:
        while len(self._done) < len(clauses):
            self._done.append(directive := clauses[len(self._done)])
            self._skipped.append((directive.body, directive.line))
            self._problems.append((directives.skipping(directive.body, why), directive.line))
            self._keep_next(clauses, open_)

    def _note(self, directive: Clause, effect: Effect, read: Program) -> None:
        goal, line, self.last = directive.body, directive.line, effect
        self._done.append(directive)
        self._declared += ((declaration, line) for declaration in effect.declared)
        for clause in (*effect.first, *effect.last):
            self._asserted.setdefault(clause.predicate, []).append(clause)
        self._held.update(dict.fromkeys(effect.first, True) | dict.fromkeys(effect.last, False))
        for predicate in effect.touched:
            self._touched.setdefault(predicate, line)
        beneath = [clause for clause in effect.removed if self._held.pop(clause, None) is None]
        if isinstance(error := effect.stopped_by, LimitError):
            self._runaways += 1
            self._most_runaways.check(self._runaways, read.at(line))
        is_late = (
            any(map(is_quote_flag, effect.declared))
            and not directives.may_change_syntax(goal)
            and any(clause.head != DIRECTIVE for clause in read.clauses[len(self._done) :])
        )
        if error:
            place = f" at {error.location}" if error.location and error.location.line else ""
            problem = f"stopped{place}. {error.message}"
        elif beneath:
            problem = (
                f"cannot retract the clauses of {beneath[0].predicate} that are in a base layer."
            )
        elif is_late:
            problem = "cannot change how later quotes are read. Set that flag in a directive."
        elif not effect.has_succeeded:
            problem = "failed."
        else:
            return
        self._problems.append((f"the directive {directives.shown(goal)} {problem}", line))
        if error or beneath or is_late:
            self._skipped.append((goal, line))

    def _clauses(self) -> list[Clause]:
        first = by_predicate(c for c, is_first in reversed(self._held.items()) if is_first)
        clauses: list[Clause] = []
        for clause in (c for c, is_first in self._held.items() if not is_first):
            clauses += (*first.pop(clause.predicate, ()), clause) if first else (clause,)
        return [*clauses, *(clause for rest in first.values() for clause in rest)]


def _dynamic(program: Program) -> Container[Indicator]:
    """The predicates that directives may change. Where a goal declares some, they may be any."""
    bodies = tuple(clause.body for clause in program.clauses if clause.body != "true")
    is_open = any(is_a(part, "dynamic", 1) for part in subterms(bodies))
    return program.predicates if is_open else program.dynamic


def as_written(directive: Clause, reported: Term) -> Clause:
    """A clause that the directive asserted, with its variables' names if it is spelt out there."""
    goal = directive.body
    is_spelt_out = indicator(goal) in directives.ASSERTS
    return Clause.of(arguments(goal)[0] if is_spelt_out else reported, directive.line)
