"""Names the mistake behind a syntax error, and says how to mend it."""

from __future__ import annotations

import re

import lark

from kbengine.errors import Location, RulesError
from kbengine.syntax import tokens
from kbengine.syntax.built_ins import exported_operators
from kbengine.syntax.tokens import Item

_EXCERPT_WIDTH = 100
_KEY = re.compile(r"\.[a-z0-9]")
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_STRAIGHT_QUOTES = {"‘": "'", "’": "'", "“": '"', "”": '"'}
_UNEQUAL = r"=\= for numbers or \= for other terms"
_MEANT = {
    "=>": ">=",
    "≥": ">=",
    "≤": "=<",
    "!=": _UNEQUAL,
    "<>": _UNEQUAL,
    "/=": _UNEQUAL,
    "≠": _UNEQUAL,
    "<-": ":- for 'if'",
    **dict.fromkeys(("&", "&&", "∧", "and", "AND"), "a comma for 'and'"),
    **dict.fromkeys(("∨", "or", "OR"), "a semicolon for 'or'"),
}


class Mistake(Exception):
    """A syntax error at an offset in the text."""

    def __init__(self, message: str, offset: int) -> None:
        super().__init__(message, offset)
        self.message = message
        self.offset = offset

    def located(self, text: str, source: str, origin: int = 0) -> RulesError:
        """The error to show, with a caret under the line. The offset counts from ``origin``."""
        mistake = _runaway_quote(text[origin:], self.offset) or self
        start = text.rfind("\n", 0, origin + mistake.offset) + 1
        line = text[start:].partition("\n")[0].rstrip()
        column = origin + mistake.offset - start
        place = Location(source, text.count("\n", 0, start) + 1, column + 1)
        return RulesError(f"{mistake.message}\n{_excerpt(line, column)}", place)


def rejected(text: str, error: lark.UnexpectedInput, lines_before: int) -> Mistake:
    """Why the grammar refused the text."""
    if not isinstance(error, lark.UnexpectedToken):
        return _stray_character(text, error.pos_in_stream or 0)
    token = error.token
    at_end = token.type == "$END"
    offset = len(text) if at_end else tokens.start_of(token)
    clause = _clause_before(text, offset)
    if opener := _innermost_open(clause):
        mismatched = token in _CLOSERS.values()
        line = lines_before + (token.line or 0)
        where = f"the {token} on line {line}" if mismatched else "the clause ends"
        return Mistake(
            f"This {opener} is not closed before {where}. Add the missing {_CLOSERS[opener]}.",
            tokens.start_of(opener),
        )
    if token in _CLOSERS.values():
        return Mistake(f"This {token} closes nothing. Remove it, or add its opening one.", offset)
    if token.type == "END":
        return Mistake("There is nothing before this full stop. Remove it.", offset)
    if not at_end:
        return Mistake("Only one term is allowed. Join goals with commas, not full stops.", offset)
    if not clause:
        return Mistake("There is nothing to read. Write a term, such as p(X).", 0)
    last = clause[-1]
    end = tokens.words(last)[-1].end if last.type == "RUN" else tokens.start_of(last) + 1
    return Mistake("The last clause has no full stop. Add one at its end.", end)


def missing_operator(text: str, within: Item, previous: Item, item: Item) -> Mistake:
    """Why ``item`` follows a complete term with nothing to join them."""
    spelling = "!=" if text.startswith("!=", item.start) else item.text
    if spelling in _MEANT:
        return _misspelt(spelling, item.start)
    if hint := _needs_clpfd(item) or (previous.text == "#\\" and _needs_clpfd(previous)):
        return hint
    is_variable = previous.text[:1] == "_" or previous.text[:1].isupper()
    is_key = is_variable and _KEY.match(text, item.start)
    if previous.end == item.start and (item.text == "{" or is_key):
        return Mistake(
            "SWI-Prolog's dicts are not supported. Use a compound term or library(assoc). "
            "If no dict was meant, a space or a comma is missing here.",
            item.start,
        )
    if item.text == ".":
        return Mistake(
            "A full stop needs a space or a new line after it, and a decimal point needs a digit "
            "on each side. Add what is missing, or put the name in single quotes.",
            item.start,
        )
    if "\n" in text[previous.end : item.start]:
        if within.kind == tokens.CLAUSE and _column(text, item) <= _column(text, within):
            return Mistake("A full stop is missing. Add one to end the clause.", previous.end)
    elif item.text == "(" and previous.kind in (tokens.NAME, tokens.QUOTED):
        if previous.end < item.start:
            return Mistake(
                "There must be no space between a name and its (. Remove the space.", previous.end
            )
        return Mistake(
            f"{_brief(previous)} cannot take arguments. Start the name with a lowercase letter, "
            "or put it in single quotes.",
            previous.start,
        )
    if item.kind == tokens.SYMBOL and item.text != "!":
        return Mistake(
            f"{_brief(item)} is not an operator that can stand here. Add a comma before it, "
            "put spaces between its signs, or declare it with op/3.",
            item.start,
        )
    return Mistake(
        f"A comma or an operator is missing before {_brief(item)}. "
        "Add it, or put a name of several words in single quotes.",
        previous.end,
    )


def missing_term(item: Item, side: str) -> Mistake:
    return Mistake(
        f"A term is missing {side} this '{item.text}'. Add the term, or remove the '{item.text}'.",
        item.start,
    )


def leaning(first: Item, second: Item) -> Mistake:
    message = (
        f"{_brief(first)} and {_brief(second)} have the same priority and opposite associativity, "
        "which SWI-Prolog 9 and 10 read differently. Add brackets."
    )
    return Mistake(message, second.start)


def clash(first: Item, second: Item) -> Mistake:
    """Why two operators cannot share an operand."""
    if second.text == "=>":
        return _misspelt(second.text, second.start)
    if second.text == ":-":
        message = "A clause has only one :-. Add the full stop that is missing before this rule."
    else:
        message = (
            f"{_brief(first)} and {_brief(second)} cannot be chained. "
            "Write two goals with a comma between them, or add brackets."
        )
    return Mistake(message, second.start)


def _needs_clpfd(item: Item) -> Mistake | None:
    if not any(each.args[2] == item.text for each in exported_operators("clpfd")):
        return None
    return Mistake(
        f"{item.text} is an operator of library(clpfd), which is not loaded. Start the file with "
        ":- use_module(library(clpfd)). At a top level, ask that goal first.",
        item.start,
    )


def _misspelt(spelling: str, offset: int) -> Mistake:
    return Mistake(f"Prolog does not use {spelling} this way. Write {_MEANT[spelling]}.", offset)


def _stray_character(text: str, offset: int) -> Mistake:
    character = text[offset]
    if character in _STRAIGHT_QUOTES:
        message = f"{character} is a curly quote. Use a straight {_STRAIGHT_QUOTES[character]}."
    elif character in "'\"`":
        message = f"This quote is not closed. Add the closing {character}."
    elif text.startswith("/*", offset):
        message = "This comment is not closed. Add the closing */."
    else:
        message = f"The character U+{ord(character):04X} is allowed only in quotes. Remove it."
    return Mistake(message, offset)


def _runaway_quote(text: str, offset: int) -> Mistake | None:
    """Quoted text that runs over a line end, in a clause that fails, has lost its closing quote."""
    for token in _clause_before(text, offset):
        for word in tokens.words(token):
            runs_on = word.kind == tokens.QUOTED and re.search(r"(?<![\\\r])\r?\n", word.text)
            if runs_on and word.start <= offset:
                message = f"This quote is not closed on its line. Add the closing {word.text[0]}."
                return Mistake(message, word.start)
    return None


def _clause_before(text: str, offset: int) -> list[lark.Token]:
    """The tokens from the last full stop up to the offset."""
    clause: list[lark.Token] = []
    for token in tokens.scan(text):
        if tokens.start_of(token) >= offset:
            break
        if token.type == "END":
            clause.clear()
        else:
            clause.append(token)
    return clause


def _innermost_open(clause: list[lark.Token]) -> lark.Token | None:
    openers = []
    for token in clause:
        if token in _CLOSERS:
            openers.append(token)
        elif token in _CLOSERS.values():
            openers.pop()
    return openers[-1] if openers else None


def _column(text: str, item: Item) -> int:
    return item.start - text.rfind("\n", 0, item.start)


def _brief(item: Item) -> str:
    shown = item.text[:30].partition("\n")[0]
    return shown if shown == item.text else f"{shown}..."


def _excerpt(line: str, column: int) -> str:
    start = max(0, min(column - _EXCERPT_WIDTH // 2, len(line) - _EXCERPT_WIDTH))
    end = start + _EXCERPT_WIDTH
    before, after = "..." if start else "", "..." if end < len(line) else ""
    shown = "".join(character if character.isprintable() else " " for character in line[start:end])
    return f"    {before}{shown}{after}\n    {' ' * (len(before) + column - start)}^"
