"""Reads Prolog text as terms."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple

import lark

from kbengine import limits
from kbengine.errors import Line, Location
from kbengine.syntax import facts, tokens
from kbengine.syntax.declarations import directive_goals, obey, single_operators
from kbengine.syntax.mistakes import Mistake, rejected
from kbengine.syntax.operators import Operators
from kbengine.syntax.precedence import Inside, TermBuilder
from kbengine.syntax.terms import Compound, Term, arguments, is_a


class Sentence(NamedTuple):
    """A clause or directive. ``text`` is its source, from its first token through its full stop."""

    term: Term
    line: int
    text: str


class Reader:
    """Reads a sentence at a time, so that each can change how the next is read."""

    def __init__(
        self,
        text: str,
        source: str,
        operators: Operators,
        *,
        backquoted_variables: bool = False,
        is_secondary: bool = False,
    ) -> None:
        """The lines of a secondary file, which another one loads, carry its name."""
        limits.TEXT_SIZE.check(len(text), Location(source))
        self.operators = operators
        self.is_skipping = False
        """While it is set, sentences with syntax errors are passed over."""
        self._text, self._source = without_script_line(text), source
        self._backquoted_variables, self._is_secondary = backquoted_variables, is_secondary
        self._start = 0
        """Of the last sentence that was parsed."""

    def __iter__(self) -> Iterator[Sentence]:
        text, constants = self._text, facts.Constants()
        end, line = 0, 1
        while (start := end) < len(text):
            if fact := facts.FACT.match(text, start):
                end = fact.end()
                line += text.count("\n", start, end)
                spelling, name, inside = fact.groups()
                at = self._line(line) if self._is_secondary else line
                yield Sentence(Compound(name, constants.of(inside), at), at, spelling)
                continue
            end = tokens.end_of_clause(text, start)
            if sentence := self._parsed(start, end, line):
                if sentence.term == "end_of_file":
                    return
                yield sentence
            line += text.count("\n", start, end)

    def obey(self, goal: Term) -> None:
        """Lets a goal of the last sentence change how the rest is read."""
        try:
            obey(goal, self.operators)
        except ValueError as error:
            raise Mistake(str(error), 0).located(self._text, self._source, self._start) from None

    def _line(self, number: int) -> int:
        return Line(number, self._source) if self._is_secondary else number

    def _parsed(self, start: int, end: int, line: int) -> Sentence | None:
        """The sentence in this part of the text, unless it is all layout."""
        part = self._text[start:end]
        lines = [self._line(line + n) for n in range(part.count("\n") + 1)]
        builder = TermBuilder(part, self._source, lines, self.operators, self._backquoted_variables)
        ignored = (lark.UnexpectedInput, Mistake) if self.is_skipping else ()
        with _locating_errors(self._text, self._source, start), suppress(*ignored):
            for clause in tokens.clauses(part):
                self._start = start + clause.start
                spelling = part[clause.start : clause.end]
                return Sentence(builder.build(clause), builder.line(clause.start), spelling)
        return None


def read_program(text: str, source: str, *, backquoted_variables: bool = False) -> list[Sentence]:
    """Every sentence of one text, each read as the declarations before it say.

    With ``backquoted_variables``, text in back quotes is a variable's name.
    """
    sentences = []
    reader = Reader(text, source, Operators(), backquoted_variables=backquoted_variables)
    for sentence in reader:
        sentences.append(sentence)
        for goal in directive_goals(sentence.term):
            is_header = is_a(goal, "module", 2)
            for each in single_operators(arguments(arguments(goal)[1])) if is_header else [goal]:
                reader.obey(each)
    return sentences


def read_term(
    text: str,
    source: str = "goal",
    *,
    operators: Operators | None = None,
    inside: Inside | None = None,
) -> Term:
    """One term, with or without a full stop."""
    limits.TEXT_SIZE.check(len(text), Location(source))
    lines = range(1, text.count("\n") + 2)
    builder = TermBuilder(text, source, lines, operators or Operators(), inside=inside)
    with _locating_errors(text, source):
        return builder.build(tokens.goal(text))


class Spanned(NamedTuple):
    """A term with its place in a text, brackets included. The parts of a list are its items."""

    term: Term
    span: slice
    parts: Sequence[Spanned]


def read_spanned(text: str, operators: Operators) -> Iterator[tuple[Spanned, slice]]:
    """Each sentence that can be read with these operators, and its span with the full stop."""
    done: list[Spanned] = []

    def note(term: Term, start: int, end: int) -> None:
        first = bisect_left(done, start, key=lambda each: each.span.start)
        parts = done[first:]
        is_bracketed = len(parts) == 1 and parts[0].term is term
        done[first:] = [Spanned(term, slice(start, end), parts[0].parts if is_bracketed else parts)]

    text = without_script_line(text)
    builder = TermBuilder(text, "", range(1, text.count("\n") + 2), operators, note=note)
    for clause in tokens.clauses(text):
        with suppress(Mistake):
            builder.build(clause)
            yield done[-1], slice(clause.start, clause.end)
        done.clear()


def without_script_line(text: str) -> str:
    """As in SWI-Prolog, a first line that starts with ``#`` is a comment."""
    return "%" + text[1:] if text.startswith("#") else text


@contextmanager
def _locating_errors(text: str, source: str, start: int = 0) -> Iterator[None]:
    """For errors whose offsets count from ``start``."""
    try:
        yield
    except lark.UnexpectedInput as error:
        mistake = rejected(text[start:], error, text.count("\n", 0, start))
        raise mistake.located(text, source, start) from None
    except Mistake as mistake:
        raise mistake.located(text, source, start) from None
