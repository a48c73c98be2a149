"""Decision tables as people keep them: a header, and a rule in each row."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple

from kbengine import files, limits
from kbengine.data.readers.headers import Record
from kbengine.errors import Location, listing, warn
from kbengine.faces import advice, option
from kbengine.formats.builder import Builder
from kbengine.formats.format import Document, Format
from kbengine.formats.readers.expressions import number_in
from kbengine.formats.readers.printouts import categories, without_comments
from kbengine.formats.tables import cells, grids
from kbengine.formats.tables.policies import AGGREGATORS, DecisionTable, InputClause, Row
from kbengine.program.names import Feature
from kbengine.program.program import Program
from kbengine.syntax.terms import Term

_CLAUSE = re.compile(r"(?m):-|-->|^\s*(%|/\*|[a-z]\w*\(.*\)\s*(\.\s*(%|$)|\.\s+[a-z]\w*\())")
_SENTENCE = re.compile(r"(?i)(^|\s)(if|then)\s.*[<>=≤≥]|\bif\b.*\b(then|in|is|of)\b|->|[→⇒←]")
_NUMBERING = re.compile(r"(?i)|#|n[or°º]?\.?|id|(rule|row)\s*(#|n[or]\.?|number|id|name)?")
_NOTES = re.compile(r"(?i)(note|comment|remark|annotation|description|reference|rationale)s?")
_OUTPUT = r"outputs?|actions?|results?|outcomes?|decisions?|conclusions?|then"
_INPUT = r"inputs?|conditions?|if|when"
_ROLE = re.compile(rf"(?i)(?:(?P<output>{_OUTPUT})|{_INPUT})\s*:\s*(?P<name>.+)")
_LETTERS = {
    "U": "UNIQUE",
    "F": "FIRST",
    "A": "ANY",
    "P": "PRIORITY",
    "C": "COLLECT",
    "C+": "SUM",
    "C#": "COUNT",
    "C<": "MIN",
    "C>": "MAX",
}
_POLICY = re.compile(r"(?i)hit\s*policy\W*(?:collect\W+(?=sum|count|min|max))?(\w+[+#<>]?)")
_MOST_PLAIN_VALUES = 12


def recognises(text: str) -> bool:
    text = files.plainly_spaced(text)
    if grids.is_markdown(without_comments(text)):
        return True
    rows = grids.first_rows(text)
    lines = [" ".join(row.cells) for row in rows]
    is_text = 2 * sum(bool(_SENTENCE.search(line)) for line in lines) >= len(lines) - 1 > 0
    is_prolog = _CLAUSE.search(text[:10_000]) or all(line.endswith(".") for line in lines)
    has_header = any(not re.search(r"[=≤≥]|[<>]\s*[-\d.]|\d\)", line) for line in lines[:-1])
    return has_header and not (is_text or is_prolog)


class _Layout(NamedTuple):
    names: list[str]
    inputs: list[int]
    outcome: int
    policy: str
    rows: list[Record]


def read(document: Document) -> Program:
    document = replace(document, text=files.plainly_spaced(document.text))
    grid, builder = grids.grid_of(document), Builder(document.source)
    limits.RULES.check(len(grid.rows) - 1, Location(document.source))
    names, places, last, policy, rows = _layout(document, grid.rows)
    used = (row.cells[place] for row in rows for place in places)
    numerals = cells.Numerals(used, [row.cells[last] for row in rows], grid.separator)
    inputs, tests = [], []
    for place in places:
        subject = builder.feature(names[place], rows[0].line)
        own, known = [row.cells[place] for row in rows], categories(document, names[place])
        column = cells.CellReader(subject, own, known, numerals)
        tests.append(list(_tests(document, column, names[place], own, rows)))
        builder.declare_if_coded(subject, tests[-1])
        inputs.append(InputClause(subject, subject, rows[0].line))
    outcomes = _outcomes(document, numerals, names[last], last, rows)
    rules = [
        Row(place + 1, row.line, [column[place] for column in tests], outcome)
        for place, (row, outcome) in enumerate(zip(rows, outcomes, strict=True))
    ]
    is_default = policy != "FIRST" and set(rules[-1].tests) == {"true"}
    is_default &= bool({"otherwise", "else"} & {cell.casefold() for cell in rows[-1].cells})
    default = rules.pop() if is_default else None
    return DecisionTable(document, builder, names[last], policy, inputs, rules, default).program()


@contextmanager
def _cell(document: Document, name: str, cell: str, line: int) -> Iterator[None]:
    try:
        yield
    except cells.CellError as problem:
        raise document.error(f"under {name}, the cell {cell!r} {problem}.", line) from None


def _tests(
    document: Document,
    column: cells.CellReader,
    name: str,
    own: Sequence[str],
    rows: Sequence[Record],
) -> Iterator[Term]:
    read: dict[str, Term] = {}
    wordy: tuple[str, int] | None = None
    for cell, row in zip(own, rows, strict=True):
        with _cell(document, name, cell, row.line):
            read[cell] = read.get(cell) or column.test(cell)
        if column.words and not wordy:
            wordy = cell, row.line
        yield read[cell]
    if wordy and column.has_ranges:
        with _cell(document, name, *wordy):
            raise cells.CellError(
                "is not a number, though other cells test numbers. Leave units out, or put "
                "categories in quotes"
            )
    for word, spelt in column.respelt.items():
        problem = f"under {name}, {word} is read as {spelt}. If they differ, put them in quotes."
        warn(problem, Location(document.source))
    if "" in read and "-" in read:
        problem = f"under {name}, an empty cell is read as -, which holds for any value."
        warn(problem, Location(document.source, rows[own.index("")].line))


def _outcomes(
    document: Document, numerals: cells.Numerals, name: str, place: int, rows: Sequence[Record]
) -> Iterator[Term | None]:
    for row in rows:
        with _cell(document, name, cell := row.cells[place], row.line):
            if not cell:
                raise cells.CellError("is empty. Write an outcome, or abstain")
            yield None if cell.casefold() in ("abstain", "null") else numerals.outcome(cell)


def _layout(document: Document, records: Sequence[Record]) -> _Layout:
    titles, header, rows = _parts(document, records)
    roles = [_ROLE.fullmatch(cell) for cell in header.cells]
    names = [
        " ".join((r["name"] if r else c).split()) for r, c in zip(roles, header.cells, strict=True)
    ]
    places = [place for place in range(len(names)) if any(row.cells[place] for row in rows)]
    places = [place for place in places if not _NOTES.fullmatch(names[place])] or places
    stated = _POLICY.search(" ".join(cell for row in titles for cell in row.cells))
    policy = stated[1].upper() if stated else "F"
    if _is_numbering(names[places[0]], [row.cells[places[0]] for row in rows]):
        corner = names[places.pop(0)]
        policy = corner if corner in _LETTERS else policy
    if (policy := _LETTERS.get(policy, policy)) not in ("FIRST", "UNIQUE", "ANY", *AGGREGATORS):
        raise document.error(f"the hit policy {policy} is not supported here.", header.line)
    for place in (place for place in places if not names[place]):
        raise document.error(f"column {place + 1} has no name.", header.line)
    marked = [place for place in places if (role := roles[place]) and role["output"]]
    above = titles[-1].cells if titles and titles[-1].extent > 1 else []
    grouped = [n for n, cell in enumerate(above) if re.fullmatch(_OUTPUT, cell, re.IGNORECASE)]
    outputs = marked or [place for place in places if grouped and place >= grouped[0]]
    outcome = _outcome_place(
        document, header._replace(cells=names), outputs or places, bool(outputs), rows
    )
    if not outputs and outcome != places[0]:
        outputs = places[places.index(outcome) :]
        for place in (p for p in outputs[1:] if any(cells.is_test(r.cells[p]) for r in rows)):
            problem = f"{names[place]} holds tests, so it must come before {names[outcome]}."
            raise document.error(problem, header.line)
    inputs = [place for place in places if place != outcome and place not in outputs]
    if not inputs:
        raise document.error("a decision table needs a column of tests.", header.line)
    if not (document.is_format_given or grids.is_markdown(document.text)):
        _refuse_data(document, [[row.cells[place] for place in inputs] for row in rows])
    return _Layout(names, inputs, outcome, policy, rows)


def _parts(
    document: Document, records: Sequence[Record]
) -> tuple[list[Record], Record, list[Record]]:
    """The titles, the header, and the rules without any notes among them."""
    wide = [row for row in records if row.extent > 1]
    left = min((next(n for n, cell in enumerate(row.cells) if cell) for row in wide), default=0)
    extents = sorted(row.extent for row in wide)

    def is_header(row: Record) -> bool:
        names = [name for name in row.cells[left + 1 : row.extent] if not _NOTES.fullmatch(name)]
        words = [re.fullmatch(f"{_INPUT}|{_OUTPUT}", c, re.IGNORECASE) for c in row.cells if c]
        is_full = row.extent >= extents[len(extents) // 2] and all(names)
        return is_full and not all(words) and not _POLICY.search(" ".join(row.cells))

    header = next(filter(is_header, wide), None)
    if header is None or any(map(cells.is_test, header.cells)):
        problem = "a decision table starts with a row that names each of its columns."
        raise document.error(problem, (header or next(iter(wide), Record(0, 0, []))).line)
    start, width, rows = records.index(header), header.extent, []
    for row in records[start + 1 :]:
        filled = [cell for cell in row.cells if cell]
        is_note = row.extent <= left + 1 and re.match(r"#|//|\S+:|\S+ \S+ \S", filled[0])
        if (is_note and not cells.is_test(filled[0])) or row.cells == header.cells:
            continue
        if row.extent > width:
            raise document.error(
                f"expected {width} cells but found {row.extent}: {listing(row.cells)}. "
                "Put a list such as a, b in quotes.",
                row.line,
            )
        rows.append(row._replace(cells=[*row.cells, *[""] * width][:width]))
    if not rows:
        raise document.error("there are no rules in it.")
    return list(records[:start]), header._replace(cells=header.cells[:width]), rows


def _is_numbering(name: str, own: Sequence[str]) -> bool:
    """Whether the first column only labels the rules."""
    counts = [re.sub(r"\D", "", cell) for cell in own] == [str(n + 1) for n in range(len(own))]
    is_label = _NUMBERING.fullmatch(name) and len(set(own)) == len(own)
    return bool((is_label and not any(map(cells.is_test, own))) or (name in _LETTERS and counts))


def _outcome_place(
    document: Document,
    header: Record,
    places: Sequence[int],
    are_outputs: bool,
    rows: Sequence[Record],
) -> int:
    names = [header.cells[place] for place in places]
    if document.outcome is not None:
        found, problem = Feature.called(document.outcome).candidates(names), "it has no such column"
    elif are_outputs:
        found, problem = names, "it has several outcomes"
    else:
        has_tests = any(cells.is_test(row.cells[places[-1]]) for row in rows)
        found, problem = [] if has_tests else names[-1:], "its last column seems to hold tests"
    if len(found) != 1:
        raise document.error(
            f"{problem}. Choose with {option('outcome')}: {listing(names)}.", header.line
        )
    return places[names.index(found[0])]


def _refuse_data(document: Document, rows: Sequence[Sequence[str]]) -> None:
    """Data given as rules by mistake would be a rule for each row, which matches only itself."""
    if any(cells.is_test(cell) or ", " in cell for row in rows for cell in row):
        return
    columns = [{*map(number_in, column)} - {None} for column in zip(*rows, strict=True)]
    has_fractions = any(isinstance(number, float) for column in columns for number in column)
    has_repeats = len(set(map(tuple, rows))) < len(rows)
    if has_fractions or has_repeats or max(map(len, columns)) > _MOST_PLAIN_VALUES:
        raise document.error(
            f"this looks like data, not rules.{advice(' Give data with {}.', 'data')}"
            + advice(" If it is a decision table, add {}.", "format", "table")
        )


FORMATS = [Format("table", recognises, read, is_fallback=True)]
