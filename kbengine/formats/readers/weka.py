"""The models of Weka's JRip, PART and J48, alone or within the whole output of a run."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from kbengine.faces import offers, option
from kbengine.formats.builder import Builder, constant
from kbengine.formats.format import Document, Format
from kbengine.formats.readers.printouts import (
    NUMBER,
    PrintedTest,
    categories,
    filled_lines,
    marked_by,
    read_number,
)
from kbengine.formats.readers.trees import (
    PrintedBranch,
    PrintedLeaf,
    PrintedNode,
    is_binary,
    tree_program,
)
from kbengine.program.program import Program

_JRIP_TITLE = r"JRIP rules:"
_PART_TITLE = r"PART decision list"
_J48_TITLE = r"J48 (?:un)?pruned tree"
_TITLE = re.compile(f"{_JRIP_TITLE}|{_PART_TITLE}|{_J48_TITLE}")
_UNDERLINE = re.compile(r"-+|=+")
_TOTAL = re.compile(r"Number of (?:Rules|Leaves)\s*:\s*(\d{1,9})")

_WRAPPER = re.compile(
    r"Threshold Selector|(CostSensitiveClassifier) using minimized"
    r"|FilteredClassifier using .* filtered through weka\.filters\.(?:\w+\.attribute\.)?"
    r"(?!(?:AllFilter|AttributeSelection|NumericToNominal|Remove\w*|\w+\.instance)\b)(\w+)(?: |$)"
)
"""Above a model, what makes it answer otherwise than as printed. Choosing its data does not."""

_COUNTS = rf" \({NUMBER}(?:/{NUMBER})?\)"
_COUNTED = re.compile(rf"(.+){_COUNTS}")
_TEST = re.compile(r"(.+?) (<=|>=|!=|<|>|=) (.+)")
_OPERATORS = {"<=": "=<", "=": "==", "!=": "\\=="}

_JRIP_RULE = re.compile(r"(?:\((?P<tests>.+)\) )?=> [^=]+=(?P<label>.+)")
_J48_LINE = re.compile(r"((?:\|\s+)*)(.+)")
_SUBTREE = re.compile(r"Subtree \[(S\d+)\]:?", re.IGNORECASE)
_REFERENCE = re.compile(r"(.+?)(?: ?: ?| )\[(S\d+)\]")

_Line = tuple[int, str]


@dataclass(frozen=True)
class _Model:
    """The lines between a model's title and its total of rules or leaves."""

    lines: list[_Line]
    total: int | None
    end: int


@dataclass(frozen=True)
class _Rule:
    conditions: list[PrintedTest]
    label: str
    line: int
    text: str


def read_jrip(document: Document) -> Program:
    model = _model(document)
    return _rule_list(document, model, [_jrip_rule(document, *line) for line in model.lines])


def read_part(document: Document) -> Program:
    model = _model(document)
    return _rule_list(document, model, list(_part_rules(document, model.lines)))


def read_j48(document: Document) -> Program:
    model = _model(document)
    nodes = list(_j48_nodes(document, _grafted(document, model.lines)))
    program = tree_program(document, nodes)
    _check_total(document, model, sum(isinstance(node, PrintedLeaf) for node in nodes), "leaves")
    if model.total is None and not is_binary(document, nodes):
        raise document.error(
            "the tree may be cut off. Include the line 'Number of Leaves' that follows it.",
            model.end,
        )
    return program


def _model(document: Document) -> _Model:
    lines = filled_lines(document)
    titles = [index for index, (_, text) in enumerate(lines) if _TITLE.fullmatch(text)]
    for line, text in lines[: titles[0]] if titles else ():
        if wrapper := _WRAPPER.match(text):
            name = wrapper[wrapper.lastindex or 0]
            raise document.error(
                f"{name} changes this model's answers, and is not supported.", line
            )
    totals = [index for index, (_, text) in enumerate(lines) if _TOTAL.fullmatch(text)]
    if second := [*titles[1:], *(index + 1 for index in totals[:-1])]:
        raise document.error(
            "a second model starts here. Ensembles are not supported; keep one model in a file.",
            lines[second[0]][0],
        )
    body: list[_Line] = []
    for line, text in lines[titles[0] + 1 :] if titles else lines:
        if total := _TOTAL.fullmatch(text):
            return _Model(body, int(total[1]), line)
        if not _UNDERLINE.fullmatch(text):
            body.append((line, text))
    return _Model(body, None, lines[-1][0] if lines else 0)


def _check_total(document: Document, model: _Model, found: int, things: str) -> None:
    if model.total not in (None, found):
        raise document.error(
            f"Weka counted {model.total} {things}, but there are {found}. Is a line missing?",
            model.end,
        )


def _rule_list(document: Document, model: _Model, rules: Sequence[_Rule]) -> Program:
    _check_total(document, model, len(rules), "rules")
    if model.total is None and (not rules or rules[-1].conditions):
        raise document.error("the default rule is missing. Is the printout cut off?", model.end)
    builder = Builder(document.source)
    for rule in rules:
        tests = [condition.goal(builder, rule.line) for condition in rule.conditions]
        builder.rule(tests, constant(rule.label), rule.line, rule.text)
    return builder.program()


def _jrip_rule(document: Document, line: int, text: str) -> _Rule:
    if not (match := _JRIP_RULE.fullmatch(_uncounted(document, line, text))):
        raise document.error("expected a JRip rule, such as (a >= 1) => class=x (9.0/1.0).", line)
    tests = match["tests"].split(") and (") if match["tests"] else []
    return _Rule([_condition(document, line, test) for test in tests], match["label"], line, text)


def _part_rules(document: Document, lines: Sequence[_Line]) -> Iterator[_Rule]:
    block: list[_Line] = []
    for line, text in lines:
        if block and block[-1][0] != line - 1:
            break
        block.append((line, text))
        if not text.endswith(" AND"):
            tests = [_condition(document, at, test.removesuffix(" AND")) for at, test in block[:-1]]
            last, label = _conclusion(document, line, text)
            printed = "\n".join(part for _, part in block)
            yield _Rule([*tests, last] if last else tests, label, block[0][0], printed)
            block = []
    if block:
        raise document.error("this rule has no outcome. Is a line missing?", block[-1][0])


def _grafted(document: Document, lines: Sequence[_Line]) -> list[tuple[int, int, str]]:
    """Each line's depth, number and content, with every subtree put where it is referred to."""
    main: list[tuple[int, int, str]] = []
    subtrees: dict[str, list[tuple[int, int, str]]] = {}
    section = main
    for line, text in lines:
        if heading := _SUBTREE.fullmatch(text):
            section = subtrees.setdefault(heading[1], [])
        elif match := _J48_LINE.fullmatch(text):
            section.append((match[1].count("|"), line, match[2]))
    whole, pending = [], main[::-1]
    while pending:
        depth, line, text = pending.pop()
        if reference := _REFERENCE.fullmatch(text):
            text, name = reference.groups()
            if name not in subtrees:
                raise document.error(f"the subtree [{name}] is missing.", line)
            pending += [(depth + 1 + d, at, rest) for d, at, rest in reversed(subtrees.pop(name))]
        whole.append((depth, line, text))
    for name, unused in subtrees.items():
        if unused:
            raise document.error(f"no branch leads to the subtree [{name}].", unused[0][1])
    return whole


def _j48_nodes(document: Document, lines: Sequence[tuple[int, int, str]]) -> Iterator[PrintedNode]:
    for index, (depth, line, text) in enumerate(lines, 1):
        if index < len(lines) and lines[index][0] > depth:
            yield PrintedBranch(depth, line, _condition(document, line, text))
            continue
        condition, label = _conclusion(document, line, text)
        if condition:
            yield PrintedBranch(depth, line, condition)
        yield PrintedLeaf(depth + 1 if condition else depth, line, constant(label))


def _conclusion(document: Document, line: int, text: str) -> tuple[PrintedTest | None, str]:
    """The parts of ``test: label (counts)``, where the value and the label may hold colons."""
    text = _uncounted(document, line, text)
    if text.startswith(": "):
        return None, text.removeprefix(": ")
    name, operator, rest = _test(document, line, text)
    readings = [(rest[: colon.start()], rest[colon.end() :]) for colon in re.finditer(": ", rest)]
    if not readings:
        raise document.error("expected a colon and an outcome after the test.", line)
    if len(readings) > 1 and operator in ("=", "!="):
        known = categories(document, name)
        readings = [(value, label) for value, label in readings if value in known]
        if len(readings) != 1:
            raise document.error(
                f"cannot tell which colon in {rest!r} ends the value."
                + f" Give {option('data')} in which {name} has that value." * offers("data"),
                line,
            )
    value, label = readings[0]
    return _condition(document, line, f"{name} {operator} {value}"), label


def _uncounted(document: Document, line: int, text: str) -> str:
    if not (match := _COUNTED.fullmatch(text)):
        raise document.error(
            "expected an outcome and its counts, such as (9.0/1.0). Is the printout cut off?", line
        )
    return match[1]


def _test(document: Document, line: int, text: str) -> tuple[str, str, str]:
    if not (match := _TEST.fullmatch(text)):
        raise document.error(f"expected a test, such as a <= 1 or b = x, not {text!r}.", line)
    return match[1], match[2], match[3]


def _condition(document: Document, line: int, text: str) -> PrintedTest:
    name, operator, value = _test(document, line, text)
    operand = value if operator in ("=", "!=") else read_number(document, value, line)
    return PrintedTest(name, _OPERATORS.get(operator, operator), operand)


_is_jrip = marked_by(rf"{_JRIP_TITLE} *\n\s*==", rf"=> [^=\n]+=.+{_COUNTS} *$")
_is_part = marked_by(rf"{_PART_TITLE} *\n\s*--", r"Number of Rules  : ")
_is_j48 = marked_by(rf"{_J48_TITLE} *\n\s*--", r"Number of Leaves  : ", rf"\|   .+{_COUNTS} *$")

FORMATS = [
    Format("jrip", _is_jrip, read_jrip),
    Format("part", _is_part, read_part),
    Format("j48", _is_j48, read_j48),
]
