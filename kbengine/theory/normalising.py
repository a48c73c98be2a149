"""Spells the constants of rules as cells are spelt: with plain spaces, and dates in one way."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import TypeAlias

from kbengine.errors import RulesError
from kbengine.files import plainly_spaced
from kbengine.program import dates, flow, goals
from kbengine.program.program import Clause, with_contents
from kbengine.recognition.reading import Reading
from kbengine.syntax.terms import (
    Compound,
    Indicator,
    String,
    Term,
    Var,
    arguments,
    fold,
    indicator,
    subterms,
    variables,
    with_arguments,
)
from kbengine.syntax.writer import write_term

_HINT = re.compile(r"\d:\d|(?<!\d)(?<!\d\.)\d{4}(?!\d)|\.\d+\.\d|@|[^\0-~]|\\[xu]")
"""Is found in the text of any clause that needs a change, so that most are passed over quickly."""

_Place: TypeAlias = tuple[Indicator | None, int]
"""A predicate, and one of its arguments."""


def as_cells(
    clauses: Sequence[Clause], roots: Sequence[Indicator], reading: Reading
) -> list[Clause]:
    """The dates of all the rules settle together whether the day comes first."""
    likely = (c for c in clauses if (not c.text or _HINT.search(c.text)) and c.whole is None)
    odd = {clause for clause, held in with_contents(likely) if any(map(_is_odd, subterms(held)))}
    speller = _Speller(clauses, roots, reading, [clause for clause in clauses if clause in odd])
    return [speller.respelt(clause) if clause in odd else clause for clause in clauses]


def spellings(
    written: Sequence[Clause], respelt: Sequence[Clause], used: Sequence[Clause]
) -> dict[str, list[str]]:
    """How the clauses wrote each text that ``as_cells`` changed, and the ``used`` ones hold."""
    found: dict[str, dict[str, None]] = {}
    pairs = list(zip(written, respelt, strict=True))
    for old, new in pairs if any(old is not new for old, new in pairs) else ():
        for was, now in zip(subterms(old.term), subterms(new.term), strict=True):
            found.setdefault(_text(now), {})[_text(was)] = None
    texts = {_text(part) for clause in used if found for part in subterms(clause.term)}
    return {text: [*ways] for text, ways in found.items() if text in texts and [*ways] != [text]}


def _text(term: Term) -> str:
    return term.text if isinstance(term, String) else term if isinstance(term, str) else ""


def _is_odd(term: Term) -> bool:
    if not (text := _text(term)):
        return _is_unquoted_date(term)
    return not is_plain(text)


def is_plain(text: str) -> bool:
    """Whether ``as_cells`` is sure to leave it as it is."""
    return ":" not in text and text == plainly_spaced(text) and not dates.is_date(text)


def _is_unquoted_date(term: Term) -> bool:
    """To Prolog, 2024-03-01 and 15/04/2024 are arithmetic."""
    match term:
        case Compound("-" | "/" as sign, (Compound(inner, (int(a), int(b))), int(c))):
            return inner == sign and dates.is_date(f"{a}/{b}/{c}") and max(a, c) > 999
    return False


class _Speller:
    def __init__(
        self,
        clauses: Sequence[Clause],
        roots: Sequence[Indicator],
        reading: Reading,
        odd: Sequence[Clause],
    ) -> None:
        self._program = replace(reading.program, clauses=clauses)
        self._roots, self._reading = roots, reading
        texts = (_text(part) for clause in odd for part in subterms(clause.term))
        self._order = dates.order_shown(map(plainly_spaced, texts))

    def respelt(self, clause: Clause) -> Clause:
        """What meets a feature that is declared as text keeps its dates as they are."""
        held = self._text_variables(clause, self._text_places)

        def changed(goal: Term, is_head: bool = False) -> Term:
            if goals.inner_goals(goal) and not is_head:
                return goal
            called, args = indicator(goal), []
            meets_text = not (
                called in self._program.predicates or held.isdisjoint(variables(goal))
            )
            for place, argument in enumerate(arguments(goal)):
                is_kept = meets_text or (called, place) in self._text_places
                args.append(fold(argument, partial(self._spelt, clause, goal, is_kept)))
            return with_arguments(goal, args)

        head = changed(clause.head, is_head=True)
        return replace(clause.with_goals(changed), head=head)

    def _spelt(
        self, clause: Clause, goal: Term, is_kept: bool, node: Term, args: list[Term]
    ) -> Term:
        if _is_unquoted_date(node) and node in arguments(goal) and self._tests_feature(goal):
            self._refuse(clause, f"{write_term(node)} is not a date in Prolog unless it is quoted.")
        if not (text := plainly_spaced(_text(node))):
            return with_arguments(node, args)
        try:
            text = text if is_kept else dates.in_one_spelling(text, self._order)
        except dates.DateError as problem:
            if flow.is_ordering(goal) or not dates.may_be_code(text):
                self._refuse(clause, f"{write_term(node)} {problem}")
        return String(text) if isinstance(node, String) else text

    def _tests_feature(self, goal: Term) -> bool:
        named = [each.name for each in arguments(goal) if isinstance(each, Var)]
        is_test = flow.is_ordering(goal) or goals.is_match(goal)
        return is_test and any(feature.candidates(named) for feature in self._reading.features)

    def _refuse(self, clause: Clause, problem: str) -> None:
        """Unless the decision never comes to the clause."""
        if clause.predicate in self._used:
            raise RulesError(
                f"{problem} Write dates as '2024-12-31', or declare feature(Name, text) if the "
                "feature holds none.",
                self._program.at(clause.line),
            )

    @cached_property
    def _used(self) -> set[Indicator]:
        first = (clause for clause in self._program.clauses if clause.predicate in self._roots)
        return {*self._roots, *flow.reachable(self._program, first)}

    @cached_property
    def _text_places(self) -> set[_Place]:
        """The arguments of predicates that a text feature is passed in."""
        lookups = self._reading.shape.lookups
        numbers = [n for n, feature in enumerate(self._reading.features) if feature.is_text]
        found: set[_Place] = {
            (lookups[n], 1) if lookups else (root, n) for n in numbers for root in self._roots
        }
        while found and (more := set(self._passed_on(found)) - found):
            found |= more
        return found

    def _passed_on(self, places: set[_Place]) -> Iterator[_Place]:
        for clause in self._program.clauses:
            held = self._text_variables(clause, places)
            for goal in clause.calls if held else ():
                if (called := indicator(goal)) in self._program.predicates:
                    given = enumerate(arguments(goal))
                    yield from ((called, n) for n, a in given if isinstance(a, Var) and a in held)

    def _text_variables(self, clause: Clause, places: set[_Place]) -> set[Var]:
        return {
            argument
            for goal in (clause.head, *clause.calls)
            for place, argument in enumerate(arguments(goal))
            if isinstance(argument, Var) and (indicator(goal), place) in places
        }
