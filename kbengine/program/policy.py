"""A policy: rules over open predicates, which may come to hold any facts."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import count, takewhile

from kbengine.errors import OptionError, RulesError, listing, suggestion
from kbengine.faces import option
from kbengine.program import goals
from kbengine.program.footprints import Footprint, footprint
from kbengine.program.program import Clause, Program
from kbengine.program.versions import Outline, Version, is_hidden
from kbengine.syntax.built_ins import built_in
from kbengine.syntax.declarations import operators_after
from kbengine.syntax.terms import (
    Compound,
    Indicator,
    Term,
    Var,
    arguments,
    flatten,
    indicator,
    is_a,
    make,
    substitute,
    subterms,
    variables,
    with_numbered_variables,
)
from kbengine.syntax.writer import write_canonical

PARAMETER = "$kb_parameter"
"""In a goal that is fingerprinted, the functor of what stands for any ground term."""

_INDICATOR = re.compile(r"\s*(?:'(.+)'|(.+?))\s*/\s*(\d{1,4})\s*")


def general(predicate: Indicator) -> Term:
    return make(predicate.name, *(Var("_", place + 1) for place in range(predicate.arity)))


def read_indicators(texts: Iterable[str]) -> list[Indicator]:
    found = []
    for text in texts:
        if not (parts := _INDICATOR.fullmatch(text)):
            raise OptionError(f"{option('open')} takes NAME/ARITY, such as owner/2, not {text!r}.")
        found.append(Indicator(parts[1] or parts[2], int(parts[3])))
    return found


class CallGraph:
    """Which predicates a knowledge base has, and what its rules call. No fact is looked at."""

    def __init__(self, outlines: Sequence[Outline], defined: Collection[Indicator]) -> None:
        """``defined`` are those that its files give clauses to."""
        declarations = [term for outline in outlines for term in outline.declarations]
        self._libraries = operators_after(declarations).libraries
        self.rules = [rule for outline in outlines for rule in outline.rules]
        self._bare = [Outline(frozenset(), tuple(declarations), ())]
        self._calls: dict[Indicator, set[Indicator]] = {}
        for rule in self.rules:
            self._calls.setdefault(rule.predicate, set()).update(self._called_by(rule.body))
        self.own = {p for outline in outlines for p in outline.predicates if not is_hidden(p)}
        called = {p for each in self._calls.values() for p in each if not is_hidden(p)}
        self.undefined = {p for p in called - self.own if not self._is_built_in(p)}
        dynamic = Program("", (), [(term, 0) for term in declarations]).dynamic
        self.open = dynamic | self.undefined | self.own.difference(defined, self._calls)
        """Unless the user chooses others."""
        self._reached: dict[Indicator, set[Indicator]] = {}

    def _is_built_in(self, predicate: Indicator) -> bool:
        return predicate.name == "call" or bool(built_in(predicate, self._libraries))

    def _called_by(self, body: Term) -> Iterator[Indicator]:
        for goal in goals.calls(body):
            yield from footprint(goal, self._bare).calls

    def reached(self, predicate: Indicator) -> set[Indicator]:
        """All that its rules can come to call."""
        if predicate not in self._reached:
            found, pending = set[Indicator](), [predicate]
            while pending:
                pending += (new := self._calls.get(pending.pop(), set()) - found)
                found |= new
            self._reached[predicate] = found
        return self._reached[predicate]

    def reached_by(self, goal: Term) -> set[Indicator]:
        return {p for called in self._called_by(goal) for p in (called, *self.reached(called))}

    def check_goal(self, goal: Term, source: str, others: Collection[Indicator] = ()) -> None:
        """A misspelt predicate would be open, and so make a claim one about nothing."""
        known = {*self.own, *self.undefined, *others}
        for called in self._called_by(goal):
            if called not in known and not (self._is_built_in(called) or is_hidden(called)):
                hint = suggestion(str(called), map(str, known))
                raise RulesError(f"{source} neither defines nor calls {called}.{hint}")


def check_chosen(chosen: Iterable[Indicator], graphs: Iterable[CallGraph]) -> None:
    known = {predicate for graph in graphs for predicate in (*graph.own, *graph.undefined)}
    for predicate in chosen:
        if predicate not in known:
            hint = suggestion(str(predicate), map(str, known))
            raise OptionError(f"{predicate} cannot be open, since no rule calls it.{hint}")


def _samples(clauses: Sequence[Clause]) -> Iterator[Clause]:
    """New facts come last, so none could stand in for an exception that precedes its default."""
    return takewhile(lambda c: c.body == "true" and not variables(c.head), reversed(clauses))


class Policy:
    """A program without the facts of its open predicates, since those may be any."""

    def __init__(
        self, whole: Program, chosen: Collection[Indicator] = (), given: Collection[Indicator] = ()
    ) -> None:
        """The facts of the ``given`` predicates come from elsewhere, so they are open too."""
        self.whole, self._outline = whole, Version.of(whole).outline
        self.graph = CallGraph([self._outline], whole.predicates)
        self.open = frozenset(chosen or {*self.graph.open, *given})
        self._vouched = {*chosen, *given}
        samples = {each for p in self.open for each in _samples(whole.predicates.get(p, ()))}
        self.samples = [clause for clause in whole.clauses if clause in samples]
        empty = sorted({*self.open, *self.graph.undefined, *given} - whole.dynamic)
        self.declared = replace(
            whole,
            declarations=[
                *whole.declarations,
                *((make("dynamic", make("/", *predicate)), 0) for predicate in empty),
            ],
        )
        """With its facts, and with every predicate that it calls."""
        kept = [clause for clause in whole.clauses if clause not in samples]
        self.program = replace(self.declared, clauses=kept)

    def defines(self, predicate: Indicator) -> bool:
        return predicate in self.program.predicates or predicate in self.program.dynamic

    @cached_property
    def tabled(self) -> dict[Indicator, bool]:
        """For each tabled predicate, whether it simply keeps all its answers."""
        tables = (term for term, _ in self.program.declarations if is_a(term, "table", 1))
        moded = {indicator(part) for term in tables for part in subterms(term)}
        return {p: p not in moded for p in self.program.declared("table")}

    def footprint(self, goal: Term) -> Footprint:
        return footprint(goal, [self._outline])

    def fingerprint(self, goal: Term, wanted: Term = ()) -> str | None:
        """The same only for goals that do the same with the same facts, in whichever policy.

        Names of variables and helpers do not count. None if more than facts may bear on it.
        """
        goal = self._unfolded(goal, count(1))
        if (found := self.footprint(goal)).may_write or found.is_passing:
            return None
        if any(predicate.name == PARAMETER for predicate in found.calls):
            return None
        own = [predicate for predicate in found.calls if self.defines(predicate)]
        libraries = self.program.operators.libraries
        has_closures = any(goals.goal_arguments(p, libraries) for p in found.calls if p not in own)
        helpers = () if has_closures else (p for p in own if p not in self.open)
        names = {predicate: f"$kb_{number}" for number, predicate in enumerate(helpers)}

        def renamed(goal: Term) -> Term:
            called = indicator(goal)
            return make(names[called], *arguments(goal)) if called and called in names else goal

        parts: list[Term] = [(wanted, goals.map_goals(goal, renamed))]
        for predicate in own:
            is_table = self.tabled.get(predicate)
            if is_table is False:
                return None
            parts.append((renamed(general(predicate)), str(is_table), str(predicate in self.open)))
            parts += (
                clause.whole or (renamed(clause.head), goals.map_goals(clause.body, renamed))
                for clause in self.program.predicates.get(predicate, ())
            )
        return "\n".join(write_canonical(with_numbered_variables(part)) for part in parts)

    def _unfolded(self, goal: Term, serials: Iterator[int]) -> Term:
        """With the goals of each helper that only gives them a name.

        Not within ``bagof/3`` and the like, where the helper's own variables would then be free.
        """
        match goal:
            case Compound(",", (_, _)):
                parts = (self._unfolded(each, serials) for each in flatten(goal, ","))
                return goals.conjunction([each for part in parts for each in flatten(part, ",")])
            case Compound("once" | "\\+" as name, (inner,)):
                return make(name, self._unfolded(inner, serials))
            case Compound("findall", (template, inner, items)):
                return make("findall", template, self._unfolded(inner, serials), items)
        if (rule := self._abbreviations.get(indicator(goal))) is None:
            return goal
        own = {v: Var("_unfolded", next(serials)) for v in variables(rule.body)}
        given = own | dict(zip(variables(rule.head), arguments(goal), strict=True))
        return self._unfolded(substitute(rule.body, given.__getitem__), serials)

    @cached_property
    def _abbreviations(self) -> dict[Indicator | None, Clause]:
        return {
            predicate: rule
            for predicate, (rule, *others) in self.program.predicates.items()
            if not (others or rule.whole or predicate in self.open or predicate in self.tabled)
            and predicate not in self.graph.reached(predicate)
            and (*variables(rule.head),) == arguments(rule.head)
            and not any(goal == "!" or isinstance(goal, Var) for goal in rule.calls)
        }

    def doubtful_samples(self, predicate: Indicator) -> set[str]:
        """Those in its file, unless the user has said that they are only samples."""
        own = () if predicate in self._vouched else self.samples
        return {write_canonical(c.head) for c in own if c.line and c.predicate == predicate}

    def assumptions(self, used: Collection[Indicator]) -> Iterator[str]:
        if samples := sorted({each.predicate for each in self.samples if each.predicate in used}):
            yield (
                f"{self.whole.source}: the facts of {listing(samples)} are ignored, since the "
                "analysis covers all possible facts."
            )
