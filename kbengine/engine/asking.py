"""From the text of a goal to the question that the worker is asked."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple, TypeGuard

from kbengine.engine.exports import exported_predicates
from kbengine.engine.snapshot import Snapshot
from kbengine.errors import OptionError, listing
from kbengine.files import normalised
from kbengine.knowledge.assuming import read_assumptions
from kbengine.knowledge.parameters import with_parameters
from kbengine.knowledge.solution import Solution, SolutionForm, shown_variables
from kbengine.knowledge.why import Why, explained, why_question, with_needs
from kbengine.program import slips
from kbengine.program.building import standardised
from kbengine.runtime.query import Assumed, Found, Home, Question
from kbengine.syntax.declarations import operators_after
from kbengine.syntax.operators import Operators
from kbengine.syntax.reader import read_term
from kbengine.syntax.terms import Compound, Indicator, Term, Var, indicator, is_a, subterms

_REMEMBERED, _LONGEST_REMEMBERED = 500, 5000
_SETTINGS = {"op", "use_module", "set_prolog_flag"}
_SEALED = {"snapshot", "transaction", "with_output_to", "with_mutex", "call_cleanup"}
_SEALED |= {"setup_call_cleanup", "setup_call_catcher_cleanup"}
"""Within these, the worker cannot ask for a knowledge base."""


class Goal(NamedTuple):
    term: Term
    shown: tuple[Var, ...]
    operators: Operators
    """What its answers are written with."""
    home: Home | None
    may_slip: bool
    """Whether it changes clauses, and has a variable that occurs once."""
    needed: tuple[str, ...]


class Asked:
    """A goal as a caller gives it. It is read anew for each snapshot that it runs on."""

    def __init__(
        self,
        text: str,
        parameters: Mapping[str, object],
        name: str | None,
        assuming: Collection[str],
        most: float | None,
    ) -> None:
        self._text, self._parameters, self._name = text, parameters, name
        self._assuming, self._most = assuming, most

    def question(self, snapshot: Snapshot) -> Question:
        """It does not want the values of the parameters."""
        goal = read_goal(snapshot, self._text, self._name)
        if goal.may_slip:
            slips.check_goal(goal.term, self._parameters, goal.home.predicates if goal.home else ())
        assumed, parameters = self._assumed(snapshot, goal.term)
        wanted = tuple(variable for variable in goal.shown if variable.name not in parameters)
        self._form = SolutionForm(wanted, goal.operators)
        term = with_parameters(goal.term, parameters)
        return Question(
            term, wanted, goal.home, most=self._most, assuming=assumed, needed=goal.needed
        )

    def solution(self, found: Found) -> Solution:
        return self._form.of(found)

    def why(self, snapshot: Snapshot, chosen: tuple[Indicator, ...] | None = None) -> Question:
        """With needs, unless ``chosen`` is None."""
        within, term = subject(snapshot, self._text, self._name)
        assumed, parameters = self._assumed(snapshot, term)
        question = replace(why_question(term, parameters, within), assuming=assumed)
        self._opening = None if chosen is None else snapshot.opening(within, chosen)
        return (
            with_needs(question, self._opening, within or "the program")
            if self._opening
            else question
        )

    def explained(self, found: Found) -> Why:
        return explained(found, self._opening)

    def _assumed(
        self, snapshot: Snapshot, goal: Term
    ) -> tuple[Assumed | None, Mapping[str, object]]:
        if not self._assuming:
            return None, self._parameters
        name, _ = subject(snapshot, self._text, self._name)
        operators = read_goal(snapshot, self._text, self._name).operators
        facts, parameters = read_assumptions(self._assuming, goal, self._parameters, operators)
        return Assumed(name, facts), parameters


def read_goal(snapshot: Snapshot, text: str, name: str | None = None) -> Goal:
    """A goal for the knowledge base of that name or, with none, for the one that goals go to."""
    if (goal := snapshot.memo.get((text, name))) is None:
        goal = _Reading(snapshot, snapshot.home if name is None else name).goal(text)
        if len(snapshot.memo) > _REMEMBERED:
            snapshot.memo.clear()
        if len(text) <= _LONGEST_REMEMBERED:
            snapshot.memo[text, name] = goal
    return goal


def subject(snapshot: Snapshot, text: str, name: str | None) -> tuple[str | None, Term]:
    """The one knowledge base that a goal is about, and the goal there. None is the program."""
    goal = read_goal(snapshot, text, name)
    is_own = goal.home is not None and ("ask", 2) in goal.home.predicates
    match goal.term.args[1] if _is_qualified(goal.term) else None if is_own else goal.term:
        case Compound("ask", (str(named), inner)) if name is None and named in snapshot.layers:
            return named, inner
    if goal.home is None and (tops := snapshot.tops()):
        raise OptionError(f"say which of {listing(tops)} the goal is about, as in ask(KB, Goal).")
    return goal.home and goal.home.name, goal.term


def _is_qualified(goal: Term) -> TypeGuard[Compound]:
    return is_a(goal, ":", 2) and goal.args[0] == "kbengine"


class _Reading:
    """A goal is read with the operators of its home, and ``ask(KB, Goal)`` with those of KB."""

    def __init__(self, snapshot: Snapshot, home: str | None) -> None:
        self._snapshot, self._home = snapshot, home
        self._asked: dict[str, Operators] = {}

    def goal(self, text: str) -> Goal:
        snapshot, home = self._snapshot, self._home
        operators = self._operators(self._declarations(home) if home is not None else ())
        term = read_term(normalised(text), operators=operators, inside=self._inside)
        names = [None] if home is None else [None, home, *self._asked]
        defined = {p for name in names for p in snapshot.view(name).predicates}
        only = next(iter(self._asked.values())) if len(self._asked) == 1 else operators
        term = standardised(term, defined, [], only)
        shown, may_slip = shown_variables(term), slips.may_slip(term)
        return Goal(term, shown, only, self._home_for(term), may_slip, self._needed(term))

    def _needed(self, goal: Term) -> tuple[str, ...]:
        """The knowledge bases that the goal or the program may use within a sealed goal."""
        parts = [*subterms((goal, *(rule.body for rule in self._snapshot.program.outline.rules)))]
        if not any(isinstance(part, Compound) and part.name in _SEALED for part in parts):
            return ()
        named = {self._home, *(part for part in parts if isinstance(part, str))}
        return tuple(name for name in self._snapshot.layers if name in named)

    def _declarations(self, name: str) -> list[Term]:
        """What a peer sent has no say in how goals are read."""
        is_received = any(layer.author == "peer" for layer in self._snapshot.stack(name))
        return [] if is_received else self._snapshot.view(name).declarations

    def _operators(self, declarations: Iterable[Term]) -> Operators:
        return operators_after([*declarations, *self._snapshot.program.outline.declarations])

    def _inside(self, functor: str, first: Term) -> Operators | None:
        """A variable may be any knowledge base, so it has what they all declare."""
        if functor not in ("ask", "why", "add", "retract", "diff"):
            return None
        if isinstance(first, str) and first in self._snapshot.layers:
            return self._asked.setdefault(first, self._operators(self._declarations(first)))
        if not isinstance(first, Var) or self._home is not None:
            return None
        one, *others = [*map(self._declarations, self._snapshot.tops())] or [[]]
        return self._operators(each for each in one if all(each in other for other in others))

    def _home_for(self, goal: Term) -> Home | None:
        """It comes after what was consulted and, unless it is the operator's, after the engine."""
        if (name := self._home) is None:
            return None
        stack, meant = self._snapshot.stack(name), list[Indicator]()
        names = {called.name for part in subterms(goal) if (called := indicator(part))}
        consulted = self._snapshot.program.origin
        taken = {*consulted.predicates, *consulted.dynamic}
        for layer in stack:
            named = (
                p for p in layer.version.outline.predicates if p.name in names and p not in taken
            )
            is_own = layer.author == "operator"
            meant += (p for p in named if is_own or p not in exported_predicates())
        declared = (indicator(each) for each in self._declarations(name))
        has_settings = not _SETTINGS.isdisjoint([*names, *(d.name for d in declared if d)])
        return Home(name, meant, bool(meant) or has_settings)
