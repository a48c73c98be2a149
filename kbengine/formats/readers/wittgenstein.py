"""A ruleset of wittgenstein's RIPPER or IREP, from ``out_model()``, ``str`` or ``repr``."""

from __future__ import annotations

import re
from collections.abc import Iterator

import numpy as np

from kbengine.data.marks import MISSING_MARKS
from kbengine.errors import listing
from kbengine.faces import advice, option
from kbengine.formats.builder import Builder, constant
from kbengine.formats.format import Document, Format
from kbengine.formats.readers.printouts import (
    NUMBER,
    PrintedTest,
    data_column,
    filled_lines,
    read_number,
)
from kbengine.geometry.values import Column
from kbengine.program.names import Feature
from kbengine.program.program import Program

_START = re.compile(r"\s*(?:<Ruleset )?\[(?:\[|\]>?\s*\Z)")
_RULESET = re.compile(r"\s*(?:<Ruleset )?\[(?:\[(.*)\])?\]>?\s*", re.DOTALL)
_OR = re.compile(r"\]\s*V\s*\[")
_BIN = re.compile(rf"<(?P<most>{NUMBER})|>(?P<above>{NUMBER})|(?P<low>{NUMBER})-(?P<high>{NUMBER})")
_UNPRINTED = str.maketrans("", "", " '")
_ALWAYS = "True"


def read(document: Document) -> Program:
    last_line = max((line for line, _ in filled_lines(document)), default=0)
    if not (ruleset := _RULESET.fullmatch(document.text)):
        raise document.error(
            "a wittgenstein ruleset runs from [[ to ]]. Is the printout cut off?", last_line
        )
    if document.classes is None or len(document.classes) != 2:
        raise document.error(
            "wittgenstein does not print its classes. Name the positive and the negative class "
            f"with {option('classes', ['POSITIVE', 'NEGATIVE'])}."
        )
    positive, negative = map(constant, document.classes)
    builder = Builder(document.source)
    for line, rule in _rules(ruleset):
        tests = [
            condition.goal(builder, line)
            for test in _tests(document, line, rule)
            for condition in _conditions(document, line, test)
        ]
        builder.rule(tests, positive, line, f"[{rule}]")
    builder.rule([], negative, last_line)
    return builder.program()


def _rules(ruleset: re.Match[str]) -> Iterator[tuple[int, str]]:
    """What is inside each rule's brackets, with its line."""
    if ruleset[1] is None:
        return
    line = ruleset.string.count("\n", 0, ruleset.start(1)) + 1
    for rule, gap in zip(_OR.split(ruleset[1]), [*_OR.findall(ruleset[1]), ""], strict=True):
        yield line, rule
        line += (rule + gap).count("\n")


def _tests(document: Document, line: int, rule: str) -> list[str]:
    """Each ``name=value``. A comma in a value is printed as ``^``, like the sign between tests."""
    tests: list[str] = []
    for piece in () if rule == _ALWAYS else map(str.strip, rule.split("^")):
        if not piece or re.search(r"\s|\]\[", piece) or not (tests or "=" in piece):
            raise document.error(f"expected a test, such as a=x, not {piece!r}.", line)
        tests.append(piece if "=" in piece else f"{tests.pop()},{piece}")
    return [test[1:-1] if test[0] == test[-1] == '"' else test for test in tests]


def _conditions(document: Document, line: int, test: str) -> list[PrintedTest]:
    feature, value, column = _subject(document, test)
    if feature == "" or not value:
        raise document.error(f"expected a test, such as a=x, not {test!r}.", line)
    known = () if column is None else column.texts
    fitting = [text for text in known if text.translate(_UNPRINTED) == value]
    if len(fitting) > 1:
        raise document.error(f"{test} could mean any of {listing(map(repr, fitting))}.", line)
    if fitting:
        return [PrintedTest(feature, "==", fitting[0])]
    if "," in value and column is None:
        raise document.error(
            f"{test} is damaged, or its value has a comma.{advice(' Give {}.', 'data')}", line
        )
    if value in MISSING_MARKS:
        return [PrintedTest.missing(feature)]
    is_categorical = column is not None and bool(known) and np.isnan(column.numbers).all()
    if is_categorical or not (bounds := _BIN.fullmatch(value)):
        return [PrintedTest(feature, "==", value)]
    if column is None and not re.search("[.e]", value):
        raise document.error(
            f"{test} may be a range of numbers or a category."
            + advice(" Give {} with that column.", "data"),
            line,
        )
    sides = (">", bounds["above"] or bounds["low"]), ("=<", bounds["most"] or bounds["high"])
    return [PrintedTest(feature, op, read_number(document, end, line)) for op, end in sides if end]


def _subject(document: Document, test: str) -> tuple[str | int, str, Column | None]:
    """A test's feature, its value, and the data's column for it. Names may hold ``=`` too."""
    for sign in re.finditer("=", test):
        name, value = test[: sign.start()], test[sign.end() :]
        if (column := data_column(document, name)) is not None:
            return name, value, column
    name, _, value = test.partition("=")
    if not re.fullmatch(r"\d{1,9}", name):
        return name, value, None
    position, data = int(name), document.data
    if document.features and position < len(document.features):
        return position, value, data_column(document, document.features[position])
    found = Feature.from_label(position).among(() if data is None else data.columns)
    return position, value, data.column(found[0]) if data is not None and found else None


FORMATS = [Format("wittgenstein", lambda text: _START.match(text) is not None, read)]
