"""Rules as papers print them: ``Ripe if Sugar > 14.5``, or ``IF a > 1 THEN y ELSE z``."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from kbengine import limits
from kbengine.errors import Location, RulesError, warn
from kbengine.formats.builder import Builder, constant
from kbengine.formats.format import Document, Format
from kbengine.formats.readers import phrases
from kbengine.formats.readers.expressions import Names, Unreadable, number_in
from kbengine.formats.readers.printouts import categories
from kbengine.formats.readers.statements import Definition, OutcomeText, Statement, statements
from kbengine.geometry.condition import FUNCTIONS
from kbengine.program import goals
from kbengine.program.names import key
from kbengine.program.program import Program
from kbengine.syntax.reader import read_term
from kbengine.syntax.terms import (
    Compound,
    Term,
    Var,
    fold,
    is_a,
    subterms,
    variables,
    with_arguments,
)

_FOREIGN_TEST = re.compile(r"(?<![<>!])=\s*(\{|[(<]\s*(-inf|[-\d.]+),\s)")
_PROLOG_NOISE = re.compile(
    r"(?<!\d)%.*|/\*[\s\S]*?\*/|^\s*#.*|'[^'\n]*'|\"[^\"\n]*\"", re.MULTILINE
)
_PROLOG_MARK = re.compile(r":-|-->|^[a-z]\w*\(.*\)(,.*)?\s*=>\s*(?![\s\d.-])", re.MULTILINE)


def recognises(text: str) -> bool:
    bare = _PROLOG_NOISE.sub(" ", text)
    has_keyword = re.search(r"(^|\s)(if\s|otherwise\b|else\b)|\s->\s|[→⇒←]", bare, re.I)
    return bool(has_keyword) and not _PROLOG_MARK.search(bare)


def read(document: Document) -> Program:
    builder, found = Builder(document.source), statements(document.text)
    limits.RULES.check(sum(not each.is_declaration for each in found), Location(document.source))
    columns = document.data.columns if document.data else ()
    names = Names(builder, columns, document.ends, partial(categories, document))
    has_one_subject = len(_subjects(found)) < 2
    for statement in found:
        names.line = statement.line
        limits.NESTING.check(statement.depth, Location(document.source, statement.line))
        try:
            if statement.is_declaration:
                builder.declare_fact(_as_prolog(statement.text), statement.line)
            elif isinstance(statement.parsed, Definition):
                name, start, span = statement.parsed
                with _offset_by(span.start):
                    expression = phrases.read_expression(statement.text[span], names)
                names.define(name, expression, start)
            else:
                _add_rules(builder, names, statement, has_one_subject)
        except Unreadable as problem:
            lines = document.text[: statement.origin(problem.args[1])].split("\n")
            raise document.error(problem.args[0], len(lines), len(lines[-1]) + 1) from None
    _warn_of_early_defaults(builder, document, found)
    _refuse_features_as_values(builder, document, names)
    return builder.program()


@contextmanager
def _offset_by(start: int) -> Iterator[None]:
    try:
        yield
    except Unreadable as problem:
        raise Unreadable(problem.args[0], start + problem.args[1]) from None


def _subjects(found: list[Statement]) -> set[str]:
    """What outcomes are said of, by its first word. Several are part of the outcomes."""
    said = {outcome.subject.casefold() for each in found for outcome in each.outcomes}
    words = {each if each[0] in "'\"‘“`" else each.split()[0] for each in said if each}
    return {"outcome" if word in ("class", "label", "output") else word for word in words}


def _warn_of_early_defaults(builder: Builder, document: Document, found: list[Statement]) -> None:
    """A formula gives no answer on a missing value, so rules after it may still fire."""
    written = (rule for statement in found for rule in statement.rules)
    for rule, spans in zip(builder.rules[:-1], written, strict=False):
        if spans.condition is None and not isinstance(rule.outcome, Compound):
            problem = "the rules after this default can never fire."
            warn(problem, Location(document.source, rule.line))


def _refuse_features_as_values(builder: Builder, document: Document, names: Names) -> None:
    """Unless the data show that ``y`` is one of the values of ``x``, ``x = y`` is unclear."""
    features = {key(feature.name) for feature in builder.features}
    columns = set(document.data.columns if document.data else ())
    for conditions, _, line, *_ in builder.rules:
        for goal in goals.calls(goals.conjunction(conditions)):
            match goal:
                case Compound("==" | "\\==", (Var(name), str(word))) if (line, word) in names.bare:
                    is_feature = key(word) != key(name) and (
                        word in columns or key(word) in features
                    )
                    if is_feature and word not in names.categories(name):
                        raise document.error(
                            f"is {word} a feature or a value? Quote a value; to compare two "
                            f"numeric features, write {name} <= {word} and {name} >= {word}.",
                            line,
                        )


def _add_rules(builder: Builder, names: Names, statement: Statement, has_one_subject: bool) -> None:
    if not statement.rules:
        raise statement.not_a_rule()
    for (condition, span), outcome in zip(statement.rules, statement.outcomes, strict=True):
        tests: list[Term] = []
        if condition is not None:
            with _offset_by(condition.start):
                tests = goals.conjuncts(phrases.read_condition(statement.text[condition], names))
        text = statement.text[span]
        is_whole = outcome.subject and not has_one_subject
        with _offset_by(span.start):
            answer = text if is_whole else _answer(text, outcome, names)
        builder.rule(tests, answer, statement.line, statement.text)


def _answer(whole: str, outcome: OutcomeText, names: Names) -> Term | None:
    if whole.lower() == "abstain":
        return None
    if names.is_defined(text := whole[outcome.value.start :]):
        return names.term(text)
    if outcome.is_formula or (outcome.ends_in_sign and _is_arithmetic(outcome.statistics)):
        computed = formula(text, names)
        is_computed = isinstance(computed, Compound) and variables(computed)
        if outcome.has_percent and (is_computed or " * " in text):
            raise Unreadable("5% could mean 5 or 0.05. Write a formula without %.", 0)
        if is_computed:
            _refuse_marked_numbers(computed)
            return computed
    text, bracket = whole[outcome.value], outcome.statistics
    if outcome.kinds == ["QUOTED"]:
        return phrases.unquoted(text)
    call = text + bracket if text in ("min", "max") else bracket
    if bracket and (outcome.ends_in_sign or _is_arithmetic(call)):
        raise Unreadable(
            f"is {text} a label, or is {text} {bracket} a formula? Put a label in quotes, and "
            "write a formula with a *, as in 1 * (y - 0.5).",
            outcome.value.start,
        )
    if outcome.is_foreign or outcome.has_test:
        raise Unreadable(f"if {text} is one outcome, put it in quotes.", 0)
    return constant(text) if (number := number_in(text)) is None else number


def _is_arithmetic(text: str) -> bool:
    """Whether it is arithmetic on some name, as ``(1.5 / y)`` is, and ``(12/3)`` is not."""
    if not any(map(str.isalpha, text)):
        return False
    try:
        parts = list(subterms(_as_prolog(text.replace("−", "-"))))
    except Unreadable:
        return False
    functions = {(part.name, len(part.args)) for part in parts if isinstance(part, Compound)}
    return functions <= FUNCTIONS.keys() and any(isinstance(part, str | Var) for part in parts)


def _refuse_marked_numbers(computed: Term) -> None:
    """Prolog reads ``1,000`` and ``$5`` as terms."""
    if any(is_a(part, ",", 2) or is_a(part, "$", 1) for part in subterms(computed)):
        raise Unreadable("write a formula's numbers without $ or commas, as in 1000.5.", 0)


def formula(text: str, names: Names) -> Term:
    def named(node: Term, args: list[Term]) -> Term:
        name = node.name if isinstance(node, Var) else node
        return names.term(name) if isinstance(name, str) else with_arguments(node, args)

    return fold(_as_prolog(text.replace("−", "-")), named)


def _as_prolog(text: str) -> Term:
    try:
        return read_term(text)
    except RulesError as problem:
        raise Unreadable(problem.message.splitlines()[0], 0) from None


def _is_foreign(text: str) -> bool:
    """Whether several statements, and most, have a form that no rule has."""

    def is_odd(statement: Statement) -> bool:
        is_code = any(outcome.is_foreign for outcome in statement.outcomes)
        return is_code or not statement.rules or bool(_FOREIGN_TEST.search(statement.text))

    rules = [each for each in statements(text) if not (each.is_definition or each.is_declaration)]
    return sum(map(is_odd, rules)) > max(1, len(rules) / 2)


FORMATS = [Format("text", recognises, read, is_fallback=True, is_foreign=_is_foreign)]
