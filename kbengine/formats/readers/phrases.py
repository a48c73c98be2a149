"""Reads a condition written as papers print it, such as ``11 < Sugar ≤ 14.5 ∧ Acid ≤ 0.6``."""

from __future__ import annotations

import re
from functools import cache
from itertools import pairwise
from typing import Any, TypeAlias, cast

from lark import Lark, Token, Tree, UnexpectedInput
from lark.tree import Meta

from kbengine.formats import quantities
from kbengine.formats.builder import constant
from kbengine.formats.comparisons import ANY, ORDERING, finding, relation_of
from kbengine.formats.readers import units
from kbengine.formats.readers.expressions import (
    CURRENCIES,
    Names,
    Phrase,
    Sign,
    SumPart,
    Unreadable,
    number_in,
)
from kbengine.geometry.condition import FUNCTIONS, MIRRORED
from kbengine.program import goals
from kbengine.program.building import range_relations
from kbengine.program.names import Feature
from kbengine.resources import resource
from kbengine.syntax.terms import Term, Var, fold, make
from kbengine.theory.theory import FINDINGS, YES

_Node: TypeAlias = "Phrase | Term"

_NUMBER = r"[-+−]?(?:\d+(?:\.\d+)?|\.\d+)(?:e[-+]?\d+)?"
_AMOUNT = (
    rf"(?:[{CURRENCIES}]{_NUMBER}|{_NUMBER})(?: ?(?:{units.UNIT})(?!\w)|[a-z°{CURRENCIES}]+| ?%)?"
)
"""A number, with whatever may be its unit, so that this is never taken into a name."""
_END_OF_TEST = r"\s*(?:$|[,)∧∨&|]|(?:and|or|else)(?![\w-]))"
_TERMINALS = {
    # With no "is", a preposition may be part of a name, as in "days over 30 > 2".
    "RELATION.4": rf"{ANY.words}(?=\s)|(?=is\s){ANY.preposition}(?=\s+{_AMOUNT})"
    rf"|{ANY.preposition}(?=\s+{_AMOUNT}{_END_OF_TEST})|is(?:\s+not)?(?=\s)|{ANY.sign}",
    "BOUND.5": rf"(?:is\s+)?{_AMOUNT}\s+{ORDERING.ending}(?={_END_OF_TEST})",
    "COUNT.6": rf"(?:{ANY.words}|{ANY.preposition})\s+\d+\s+of\s*\(",
}
_ENDS_A_BOUND = re.compile(rf"\d\s+{ORDERING.ending}$", re.IGNORECASE)
_FUNCTION_NAMES = {"−": "-", "ln": "log"}
_ON_NUMBERS = {"==": "=:=", "\\==": "=\\="}


def unquoted(text: str) -> str:
    return text[1:-1].replace("''", "'") if text[0] == "'" else text[1:-1]


@cache
def _parser() -> Lark:
    grammar = resource("grammar/conditions.lark").read_text("utf-8")
    terminals = "".join(f"{name}: /{pattern}/i\n" for name, pattern in _TERMINALS.items())
    return Lark(grammar + terminals, parser="lalr", propagate_positions=True)


def parse(text: str) -> Tree[Token]:
    """A condition or an expression, with the span of each node."""
    try:
        return _parser().parse(text)
    except UnexpectedInput as problem:
        at_end = getattr(getattr(problem, "token", None), "type", "") == "$END"
        offset = len(text) if at_end else problem.pos_in_stream or 0
        cause = "the condition is cut short" if at_end else f"cannot read {text[offset:][:20]!r}"
        fix = "Write tests such as Age > 30, and quote names that contain symbols or keywords."
        raise Unreadable(f"{cause}. {fix}", offset) from None


def read_condition(text: str, names: Names) -> Term:
    reader = _Goals(text, names)
    return reader.goal(reader.read())


def read_expression(text: str, names: Names) -> Term:
    reader = _Goals(text, names)
    return reader.expression(reader.read())


class _Goals:
    """A method for each rule of the grammar.

    A phrase or a sum stays as it is until its place shows whether it is a test or a number.
    """

    def __init__(self, text: str, names: Names) -> None:
        self._text, self._names = text, names

    def read(self) -> _Node:
        """A fold is much quicker than one of Lark's transformers."""

        def meaning(node: Any, parts: list[Any]) -> Any:
            return getattr(self, node.data)(node.meta, *parts) if isinstance(node, Tree) else node

        root: Any = parse(self._text)
        return cast("_Node", fold(root, meaning, lambda node: getattr(node, "children", ())))

    def _spanning(self, place: Meta, *items: SumPart) -> Phrase:
        return Phrase(self._text[place.start_pos : place.end_pos], False, place.start_pos, items)

    def phrase(self, place: Meta, first: Token, *_: Token) -> Phrase:
        whole = self._spanning(place)
        return Phrase(unquoted(whole.text), True, whole.offset) if first.type == "QUOTED" else whole

    def sum(self, place: Meta, *items: _Node | Token) -> Phrase:
        return self._spanning(
            place, *(Sign(i) if isinstance(i, Token) else _operand(i, place) for i in items)
        )

    def group(self, place: Meta, inner: _Node) -> _Node:
        return self._spanning(place, inner) if isinstance(inner, Phrase) else inner

    def function(self, place: Meta, opening: Token, *args: _Node) -> Phrase:
        spelt, whole = opening[:-1].lower(), self._spanning(place)
        name = _FUNCTION_NAMES.get(spelt, spelt)
        if self._names.is_known(whole.text):
            return whole
        if spelt in ("log", "log2"):
            cause = f"write ln or log10 for {spelt}, or quote {whole.text} if it is a name."
            raise Unreadable(cause, place.start_pos)
        if (name, len(args)) not in FUNCTIONS:
            return whole
        return self._spanning(place, make(name, *(self.expression(a, place) for a in args)))

    def points(self, place: Meta, *items: _Node | None) -> Phrase:
        values = [0 if n is None else _operand(n, place).number for n in items[::2]]
        if None in values:
            raise Unreadable("points must be numbers, as in (2 if Age > 60).", place.start_pos)
        *given, otherwise = cast("list[Term]", values)
        tests = (self.goal(test) for test in items[1::2] if test is not None)
        return self._spanning(
            place, quantities.points(list(zip(tests, given, strict=True)), otherwise)
        )

    def count(self, place: Meta, opening: Token, *tests: _Node) -> Term:
        *words, number, _ = opening.lower().rstrip("(").split()
        if len(number) > 9 or int(number) > len(tests):
            raise Unreadable(f"there are only {len(tests)} tests to count.", place.start_pos)
        relation, count = relation_of(" ".join(words)), list(map(self.goal, tests))
        return make(_ON_NUMBERS.get(relation, relation), quantities.count_of(count), int(number))

    def any(self, _: Meta, *parts: _Node) -> Term:
        return goals.disjunction(list(map(self.goal, parts)))

    def all(self, _: Meta, *parts: _Node) -> Term:
        return goals.conjunction(list(map(self.goal, parts)))

    def negation(self, _: Meta, goal: _Node) -> Term:
        return make("\\+", self.goal(goal))

    def goal(self, node: _Node) -> Term:
        """A name alone is a yes/no column."""
        if not isinstance(node, Phrase):
            return node
        if not (node := node.unbracketed).is_quoted and node.text.lower() in ("true", "false"):
            return "true" if node.text.lower() == "true" else "fail"
        if node.number is None and self._splits_digits(node):
            cause = (
                f"a comma separates {node.text} from its number. Write 1000 or 1.5, with no unit."
            )
            raise Unreadable(cause, node.offset)
        up_to_it = self._text[max(node.offset - 20, 0) : node.offset] + node.text
        if _ENDS_A_BOUND.search(up_to_it) and not (
            node.is_quoted or self._names.is_known(node.text)
        ):
            raise _feature_or_bound(node.text, node.offset)
        return make("memberchk", self._feature(node), YES)

    def _splits_digits(self, phrase: Phrase) -> bool:
        """Whether the comma before it stands between two digits."""
        around = self._text[max(phrase.offset - 2, 0) : phrase.offset + 1]
        return bool(re.fullmatch(r"\d,\d", around)) and not self._names.is_known(phrase.text)

    def expression(self, node: _Node, place: Meta | None = None) -> Term:
        return self._names.expression(_operand(node, place))

    def _subject(self, phrase: Phrase) -> Term:
        if phrase.number is not None:
            cause = f"expected a feature, not {phrase.text}. Decimals take a point, not a comma."
            raise Unreadable(cause, phrase.offset)
        return self._names.expression(phrase, is_alone=True)

    def _feature(self, phrase: Phrase) -> Var:
        if not isinstance(subject := self._subject(phrase), Var):
            cause = f"{phrase.text} is arithmetic. Compare it, or quote it if it is a name."
            raise Unreadable(cause, phrase.offset)
        return subject

    def _value(self, subject: Phrase, phrase: Phrase) -> Term:
        if Feature.called(subject.text).candidates(self._names.texts):
            return phrase.text
        words = phrase.text.split()
        if not phrase.is_quoted and len(words) > 1 and any(number_in(w) is not None for w in words):
            raise Unreadable(f"if {phrase.text} is a category, put it in quotes.", phrase.offset)
        return constant(phrase.text) if phrase.number is None else phrase.number

    def _bound(self, phrase: Phrase) -> Term:
        if (number := number_in(phrase.text)) is not None:
            return number
        if isinstance(bound := self._names.expression(phrase, is_alone=True), Var):
            self._names.refuse_amount(phrase.unbracketed)
        return bound

    def missing(self, place: Meta, phrase: _Node, words: Token) -> Term:
        present = make("nonvar", self._feature(_operand(phrase, place)))
        return present if _is_negated(words) else make("\\+", present)

    def comparison(self, place: Meta, *items: _Node | Token) -> Term:
        phrases = [_operand(item, place) for item in items[::2]]
        signs = cast("list[Token]", items[1::2])
        if signs[-1][0].isalpha() and self._is_flag(whole := self._spanning(place), phrases[-1]):
            return self.goal(whole)
        if signs[1:] and signs[1][0].isalpha() and relation_of(signs[0]) in _ON_NUMBERS:
            value = self._text[phrases[1].offset : place.end_pos]
            raise Unreadable(f"if {value} is a category, put it in quotes.", phrases[1].offset)
        pairs = zip(signs, pairwise(phrases), strict=True)
        return goals.conjunction([self._compared(left, s, right) for s, (left, right) in pairs])

    def _is_flag(self, test: Phrase, limit: Phrase) -> bool:
        """Whether a test in words is the name of a yes/no column, as ``age over 65`` may be."""
        is_amount = limit.number is None and re.fullmatch(_AMOUNT, limit.text, re.IGNORECASE)
        return self._names.is_known(test.text) if is_amount else self._names.is_column(test.text)

    def _compared(self, left: Phrase, words: str, right: Phrase) -> Term:
        relation = relation_of(words)
        if relation in MIRRORED:
            left, right = self._names.in_units(right, left), self._names.in_units(left, right)
        if left.number is not None:
            left, right, relation = right, left, MIRRORED.get(relation, relation)
        subject = self._subject(left)
        if not right.is_quoted:
            self._names.bare.add((self._names.line, right.text))
        if not isinstance(subject, Var) or self._names.is_computed(right):
            relation = _ON_NUMBERS.get(relation, relation)
        elif _is_copula(words) and not right.is_quoted and right.text.lower() in FINDINGS:
            found = finding(subject, right.text, self._names.categories(subject.name))
            return found if relation == "==" else _unless(subject, found)
        if relation not in MIRRORED:
            return make(relation, subject, self._value(left, right))
        if right.number is None and isinstance(subject, Var):
            self._names.refuse_amount(left.unbracketed)
        return make(relation, subject, self._bound(right))

    def bounded(self, place: Meta, phrase: _Node, bound: Token) -> Term:
        """As in ``Age is 65 or older``."""
        *amount, joint, word = bound.split()
        number = " ".join(amount[amount[0].lower() == "is" :])
        limit = Phrase(number, False, bound.start_pos or 0)
        if self._is_flag(whole := self._spanning(place), limit):
            return self.goal(whole)
        if self._names.is_known(word):
            raise _feature_or_bound(word, place.end_pos - len(word))
        return self._compared(_operand(phrase, place), f"{joint} {word}", limit)

    def between(self, place: Meta, phrase: _Node, words: Token, *given: _Node) -> Term:
        subject = _operand(phrase, place)
        ends = [self._names.in_units(subject, _operand(each, place)) for each in given]
        return self._range(self._subject(subject), words, *zip((">=", "=<"), ends, strict=True))

    def membership(self, place: Meta, node: _Node, words: Token, *rest: _Node) -> Term:
        phrase, opening, closing = _operand(node, place), rest[0], rest[-1]
        subject, items = self._subject(phrase), [_operand(item, place) for item in rest[1:-1]]
        if opening != "{" and len(items) == 2 and all(item.number is not None for item in items):
            low, high = ">=" if opening == "[" else ">", "=<" if closing == "]" else "<"
            if (opening, closing) == ("[", "]") and self._names.ends and words not in "∈∉":
                low, high = range_relations(self._names.ends)
            return self._range(subject, words, (low, items[0]), (high, items[1]))
        self._refuse_unclear_list(items, is_set=opening == "{")
        if isinstance(subject, Var):
            member = make("member", subject, tuple(self._value(phrase, item) for item in items))
        else:
            member = goals.disjunction([make("=:=", subject, self._bound(item)) for item in items])
        return _unless(subject, member) if _is_negated(words) else member

    def _refuse_unclear_list(self, items: list[Phrase], *, is_set: bool) -> None:
        """``[5%, 10%]`` may be meant as a range, and ``{1,000, 2,500}`` as two numbers."""
        for item in items if len(items) == 2 and not is_set else ():
            if {"%", *CURRENCIES} & {*item.text}:
                self._names.refuse_amount(item)
        groups = [each for each in items if self._splits_digits(each) and len(each.text) == 3]
        if groups and any(self._text[each.offset - 1].isspace() for each in items[1:]):
            cause = "is this comma part of a number? Write 1000, or put a space after each comma."
            raise Unreadable(cause, groups[0].offset - 1)

    def _range(self, subject: Term, words: Token, *bounds: tuple[str, Phrase]) -> Term:
        inside = goals.conjunction([make(r, subject, self._bound(end)) for r, end in bounds])
        return _unless(subject, inside) if _is_negated(words) else inside


def _operand(node: _Node, place: Meta | None) -> Phrase:
    if not isinstance(node, Phrase):
        cause = "a test is not a number. To count it, write (1 if TEST) after let."
        raise Unreadable(cause, place.start_pos if place else 0)
    return node


def _feature_or_bound(word: str, offset: int) -> Unreadable:
    """For the last word of ``65 or more``."""
    cause = f"is {word} a feature here? If so, put it in quotes. If not, use only >= or <=."
    return Unreadable(cause, offset)


def _is_copula(words: str) -> bool:
    return words.lower().split() in (["is"], ["is", "not"])


def _is_negated(words: Token) -> bool:
    return "not" in words.lower() or words == "∉"


def _unless(subject: Term, goal: Term) -> Term:
    """A negative test, which like any other is false on a missing value."""
    present = make("nonvar", subject) if isinstance(subject, Var) else make("=:=", subject, subject)
    return make(",", present, make("\\+", goal))
