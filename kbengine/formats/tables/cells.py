"""What a cell of a spreadsheet's decision table tests, such as ``<=8``, ``18-65`` or ``a, b``."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from kbengine.data.readers.numerals import evident_mark, is_numeral
from kbengine.formats.builder import constant
from kbengine.formats.comparisons import ORDERING, Patterns, finding, relation_of
from kbengine.formats.tables.values import side_of
from kbengine.formats.three_valued import both, either, missing, negated
from kbengine.geometry.side import NUMBERS
from kbengine.geometry.values import by_value, plain
from kbengine.syntax.terms import Term, Var, make
from kbengine.theory.theory import FINDINGS, NO, YES

_DIGITS = r"(?:\d+(?:[.,'’]\d+| \d{3}(?!\d))*|\.\d+)(?:e[-+]?\d+)?"
_NUMBER = rf"[-+−]?{_DIGITS}"
_EQUAL = Patterns.of("==", "\\==")
_END = r"[-+−]?(?:\d+(?:\.\d+)?|\.\d+|inf|∞)"
_BOUND = (
    rf"(?P<before>{ORDERING.before_number})\s*(?P<bound>{_NUMBER})"
    rf"|(?:is\s+)?(?P<limit>{_NUMBER})\s*(?:\+|(?P<after>{ORDERING.ending}))"
)
_BOUNDS = re.compile(rf"(?i)\s*(?:{_BOUND})\s*(?:(?:and\s|&+|∧)(?!\s*\Z)|\Z)")
_RANGE = rf"(?:from\s+|between\s+)?({_NUMBER})\s*(?:[-–—]|\.\.\.?|…|\sto\s|\sand\s)\s*({_NUMBER})"
_INTERVALS = (
    rf"([\[\](])\s*({_NUMBER})\s*(?:\.\.|;)\s*({_NUMBER})\s*([\[\])])",
    rf"([\[\](])\s*({_END})\s*,\s*({_END})\s*([\[\])])",
)
_QUOTED = r""""[^"]*"|“[^”]*”|'[^']*'|‘[^’]*’"""
_ITEM = re.compile(rf"(?i)\s*({_QUOTED}|{_INTERVALS[1]}|{_BOUND}|.+?)\s*(?:[,;]|\sor\s|\Z)")
_NEGATION = re.compile(r"(?is)not\s*\((.*)\)|(?:is\s+)?not\s+(?:in\s)?\s*(.+)")
_EQUALITY = re.compile(
    rf"(?is)({_EQUAL.sign}|{_EQUAL.words}(?=\s)|(?:{_EQUAL.preposition}|is)(?=\s+{_NUMBER}\Z))\s*(.+)"
)
_SET = re.compile(r"(?i)(?:(?:is\s+)?in\s*|∈\s*)?\{(.*)\}")
_ANYTHING = re.compile(r"(?i)|[-–—−*]+|any|all|otherwise|else|don['’]t care")
_MISSING = re.compile(r"(?i)(is\s+)?(null|missing)")
_THOUSANDS = re.compile(r"[-+−]?[1-9]\d{0,2}[.,]\d{3}")
_TRUTHS = {**dict.fromkeys(("yes", "y", "true"), YES), **dict.fromkeys(("no", "n", "false"), NO)}


class CellError(Exception):
    """The argument says why, as the end of a sentence about the cell."""


class Numerals:
    """A table's numbers, whose decimal mark is settled by all of its cells."""

    def __init__(self, tests: Iterable[str], outcomes: Sequence[str], separator: str) -> None:
        # Alone, 1,2 may be a list, and in brackets an interval.
        telling = [c for c in tests if re.search(r"[^\d,\s]", c) and c[0] not in "[]("]
        telling += filter(is_numeral, outcomes)
        self._mark = evident_mark(n for cell in telling for n in re.findall(_DIGITS, cell))
        self._may_be_continental = separator == ";" or evident_mark(outcomes) == ","

    def value(self, text: str) -> int | float:
        mark = self._mark
        if not is_numeral(text):
            raise CellError(
                f"holds {text}, which is not a number. Put a space after a list's commas"
            )
        if not _THOUSANDS.fullmatch(text):
            mark = evident_mark([text])
        elif mark is None and self._may_be_continental:
            raise CellError(
                f"holds {text}, whose separator could be a decimal mark or a thousands separator"
            )
        digits = re.sub(r"[^-+\deE.,]", "", text.replace("−", "-"))
        digits = digits.replace(".", "").replace(",", ".") if mark == "," else digits
        if isinstance(value := by_value(digits.replace(",", "")), str):
            raise CellError(f"holds {text}, which is too large")
        return int(value) if isinstance(plain(value), int) else value

    def is_one(self, text: str) -> bool:
        """Whether it is one number, and no list such as ``1,2``."""
        if not is_numeral(text) or "," not in text or "." in text or self._mark == ",":
            return is_numeral(text)
        if self._may_be_continental or re.fullmatch(r"\d{1,3}(,\d{3})+", text):
            raise CellError("may be a number or a list. Write 1000 or 1.5, or else 1, 5")
        return False

    def outcome(self, text: str) -> Term:
        if re.fullmatch(_QUOTED, text):
            return text[1:-1]
        return self.value(text) if is_numeral(text) and not re.match(r"0\d", text) else text


class CellReader:
    """Reads the cells under one name. ``known`` are the categories that the data have there."""

    def __init__(
        self, subject: Var, cells: Sequence[str], known: Sequence[str], numerals: Numerals
    ) -> None:
        self._subject, self._numerals, self._known = subject, numerals, set(known)
        folded = [each.casefold() for each in known]
        self._spellings = dict(zip(folded, known, strict=True))
        self.respelt: dict[str, str] = {}
        """The words that were taken for an earlier one, which differs only in case."""
        said = {cell.casefold() for cell in cells if not _ANYTHING.fullmatch(cell)}
        self._is_flag = said <= _TRUTHS.keys()
        self._is_finding = said <= FINDINGS.keys()
        self.words: list[str] = []
        self.has_ranges = False

    def test(self, cell: str) -> Term:
        """Like any test, it is false on a missing value, unless it asks for one."""
        if _ANYTHING.fullmatch(cell) and (cell not in self._known or not cell[0].isalpha()):
            return "true"
        if self._is_flag:
            return make("memberchk", self._subject, _TRUTHS[cell.casefold()])
        if self._is_finding:
            return finding(self._subject, str(self._word(cell)), self._known)
        if cell in self._known or _is_range(cell):
            return self._any_of(cell)
        if equality := _EQUALITY.fullmatch(cell):
            if relation_of(equality[1]) != "==":
                return self._none_of(equality[2])
            return self._any_of(equality[2] if cell[0].isalpha() else cell)
        if negation := _NEGATION.fullmatch(cell):
            is_word = re.fullmatch(r"(?i)not [^\W\d][\w ]*", cell) and not _is_range(negation[2])
            if not (is_word and self._known) or self._is_known(negation[2]):
                return self._none_of(negation[1] or negation[2] or "")
        return self._any_of(cell)

    def _none_of(self, text: str) -> Term:
        return both(make("nonvar", self._subject), negated(self._any_of(text)))

    def _is_known(self, word: str) -> bool:
        return word.casefold() in self._spellings or _MISSING.fullmatch(word) is not None

    def _any_of(self, text: str) -> Term:
        is_whole = text in self._known or self._numerals.is_one(text) or _is_range(text)
        if not is_whole and (braced := _SET.fullmatch(text)):
            text = braced[1]
        items = [text] if is_whole else [found[1] for found in _ITEM.finditer(text)]
        tests: list[Term] = []
        values: list[Term] = []
        for item in items:
            if item in self._known:
                values.append(self._word(item))
            elif _MISSING.fullmatch(item):
                tests.append(missing(self._subject))
            elif (inside := self._range(item)) is not None:
                tests.append(inside)
            else:
                values.append(self._value(item.removeprefix("=").lstrip("= ")))
        if tests[1:] and not NUMBERS - side_of(either(*tests)):
            raise CellError("holds for every number, since a comma means 'or'. Write 'and' instead")
        if values:
            relation, listed = ("member", tuple(values)) if values[1:] else ("==", values[0])
            tests.append(make(relation, self._subject, listed))
        if not tests:
            raise CellError("tests nothing")
        return either(*tests)

    def _value(self, text: str) -> Term:
        if re.fullmatch(_QUOTED, text):
            return constant(text[1:-1])
        if re.match(r"[<>≤≥\[(]|.*[<>≤≥=]|$", text):
            raise CellError(
                "is not a test that kbengine reads. If it is a category, put it in quotes"
            )
        if re.fullmatch(r"\d{4}-\d\d-\d\d.*|\d\d?[-./ ][A-Z][a-z]{2}|[A-Z][a-z]{2}-\d\d", text):
            raise CellError(
                "is a date, perhaps because a spreadsheet converted a range such as 1-5. Write "
                "1..5, or quote a date"
            )
        value = self._numerals.outcome(text)
        if isinstance(value, str) and not is_numeral(text):
            self.words.append(text)
            return self._word(text)
        return value

    def _word(self, text: str) -> Term:
        if text in self._known:
            return constant(text)
        spelt = self._spellings.setdefault(text.casefold(), text)
        if spelt != text and spelt not in self._known:
            self.respelt[text] = spelt
        return constant(spelt)

    def _range(self, text: str) -> Term | None:
        if (bounds := _bounds(text)) is None:
            return None
        self.has_ranges = True
        finite = [(r, end) for r, end in bounds if not re.search("(?i)inf|∞", end)]
        tests = [make(r, self._subject, self._numerals.value(end)) for r, end in finite]
        inside = both(*tests) if tests else make("nonvar", self._subject)
        if not side_of(inside):
            raise CellError("holds for no number. If it is a category, put it in quotes")
        return inside


def _bounds(text: str) -> list[tuple[str, str]] | None:
    """Each relation that a number must bear, with the numeral that it is compared with."""
    text = re.sub(r"(?i)^(is\s+)?(in\s*(?=[\[\](])|∈\s*|(?=between\s))", "", text)
    if found := re.fullmatch(_RANGE, text, re.IGNORECASE):
        return [(">=", found[1]), ("=<", found[2])]
    for pattern in _INTERVALS:
        if found := re.fullmatch(pattern, text, re.IGNORECASE):
            low, high = ">=" if found[1] == "[" else ">", "=<" if found[4] == "]" else "<"
            return [(low, found[2]), (high, found[3])]
    bounds, position = [], 0
    while found := _BOUNDS.match(text, position):
        relation = relation_of(found["before"] or found["after"] or ">=")
        bounds.append((relation, found["bound"] or found["limit"]))
        position = found.end()
    return bounds if bounds and position == len(text) else None


def _is_range(text: str) -> bool:
    return _bounds(text) is not None


def is_test(cell: str) -> bool:
    """Whether it is plainly no outcome, and no cell of data."""
    return cell in ("-", "–", "—", "*") or _is_range(cell)
