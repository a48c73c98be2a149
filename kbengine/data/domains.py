"""What each feature may hold: declared, or else observed in the data."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import reduce

import numpy as np

from kbengine.data import dated
from kbengine.data.cells import as_cell
from kbengine.data.declarations import declared_as
from kbengine.data.frames import as_table
from kbengine.data.lists import listed
from kbengine.data.marks import MISSING_MARKS, Word, as_written
from kbengine.data.table import Table
from kbengine.errors import DataError, Location, listing, warn
from kbengine.geometry.axis import Axis, Kind
from kbengine.geometry.side import MISSING, NOTHING, NUMBERS, PRESENT, TEXTS, Side
from kbengine.geometry.values import (
    Column,
    Mask,
    Normaliser,
    Rows,
    Value,
    by_spelling,
    by_value,
    is_long_integer,
    plain,
)
from kbengine.program import dates, domain
from kbengine.program.names import Feature
from kbengine.syntax.writer import write_term
from kbengine.theory.theory import NO, YES
from kbengine.translation.built_ins import Usage

YESES, NOES = Side.of(map(by_value, YES)), Side.of(map(by_value, NO))
_FLAGS, _BITS = YESES | NOES, Side.closed(0, 1)
_REALS, _ANYTHING = (Kind.REAL, NUMBERS), (Kind.CATEGORY, PRESENT)
_PAIRS: tuple[tuple[Value, Value], ...] = (("yes", "no"), ("true", "false"), (1.0, 0.0))
_MOST_WARNINGS = 10
_TRUTHS: dict[Value, Value] = {"true": 1.0, "false": 0.0}
_BOOLEANS: dict[Value, Value] = {number: word for word, number in _TRUTHS.items()}
_BAND = re.compile(
    r"(?i)[\d.]*[ _-]*(\+|(or)?[ _-]?(more|plus|less))|[<>≤≥]=? ?[\d.]+|\d+ ?[-–] ?\d+"
)
"""A category among counts, such as 5more, which is no slip of the hand."""
_RARE = 0.05
_ENOUGH_ROWS = 10
_MOST_CODES = 10_000


@dataclass(frozen=True)
class Observed:
    """Enough of a column to tell its domain. Those of separate chunks are united by ``|``."""

    values: Side = NOTHING
    is_whole: bool = True
    is_boolean: bool = True

    def __or__(self, other: Observed) -> Observed:
        is_whole, is_boolean = self.is_whole & other.is_whole, self.is_boolean & other.is_boolean
        return Observed(self.values | other.values, is_whole, is_boolean)


@dataclass
class Expectation:
    """All that is known of a feature before its data are seen."""

    name: str
    usage: Usage = field(default_factory=Usage)
    is_flag: bool = False
    declared: Axis | None = None
    stated: Sequence[Axis | None] = ()
    """What the source of each theory that tests it says that it holds."""
    is_text: bool = False
    is_list: bool = False
    is_by_value: bool = False
    """Whether some rules take it as a number, for which '07' is 7."""

    def add(self, usage: Usage, feature: Feature) -> None:
        self.usage.add(usage)
        self.is_flag |= feature.is_flag
        self.is_text |= feature.is_text
        self.is_list |= feature.is_list
        has_number = usage.numeric or any(isinstance(v, float) for v in usage.constants)
        self.is_by_value |= has_number and not feature.is_text
        self.stated = [*self.stated, feature.stated]

    @property
    def likely_numeric(self) -> bool:
        constants = self.usage.constants
        only_numbers = bool(constants) and not any(isinstance(value, str) for value in constants)
        return self.usage.numeric or (only_numbers and not (self.is_text or self.usage.tests_type))

    @property
    def is_mixed(self) -> bool:
        """Whether the rules also provide for words, in a feature whose domain is numbers."""
        words = {v for v in self.usage.constants if isinstance(v, str) and v not in _FLAGS}
        provides = self.usage.numeric and (self.usage.tests_type or bool(words - MISSING_MARKS))
        return (provides or (self.is_text and self.is_by_value)) and not self.declared

    @property
    def words(self) -> frozenset[str]:
        """The marks of a missing value that the rules test for, or declare. They are values."""
        axes = (axis for axis in (self.declared, *self.stated) if axis)
        listed = (point for axis in axes for point in axis.values.points() or ())
        named = () if self.usage.numeric else (*self.usage.constants, *listed)
        return MISSING_MARKS.intersection(named)

    @property
    def _normalise(self) -> Normaliser:
        return by_spelling if self.is_text else by_value

    @property
    def _is_boolean(self) -> bool:
        """Whether it is said to be true or false, and no rule would lose by 1 being true."""
        axes = (axis for axis in (self.declared, *self.stated) if axis)
        return not self.is_by_value and any(axis.values == Side.of(_TRUTHS) for axis in axes)

    def cells(self, table: Table) -> Column:
        """Its column as it is read, unchecked."""
        column = table.column(self.name, self._normalise, self.words)
        return column if self.is_text else dated.respelt(column, table, self.name)

    def value(self, written: object, source: str) -> Value | None:
        """A lone value in its one form, checked as a cell of a table is."""
        cell = as_cell(written, self._normalise)
        if cell is None and isinstance(written, str) and written.strip() in self.words:
            cell = as_cell(written, as_written)
        value = None if cell is None else self._normalise(cell)
        if self._admits(value):
            return value
        table = as_table({self.name: [Word(cell) if isinstance(cell, str) else cell]})
        table.source = source
        return Rows((self.checked(table),), 1).point(0)[0]

    def _admits(self, value: Value | None) -> bool:
        """Whether a lone value is fine as it is. ``checked`` deals with all the others."""
        if value is None:
            return True
        if self.is_list:
            return False
        is_text = isinstance(value, str)
        if is_text and (self.likely_numeric or value not in self.usage.constants):
            return False
        if self.usage.bounds is not None:
            return False
        if value not in self._allowed() or (value in _BOOLEANS and self._is_boolean):
            return False
        return not self._is_integer or (isinstance(value, float) and value.is_integer())

    @property
    def _is_integer(self) -> bool:
        return self.declared is not None and self.declared.kind is Kind.INTEGER

    def _allowed(self) -> Side:
        if self.declared:
            return self.declared.values & NUMBERS if self.usage.numeric else self.declared.values
        return NUMBERS if self.usage.numeric else _FLAGS if self.is_flag else PRESENT

    def checked(self, table: Table) -> Column:
        """The feature's column, if every cell is one that it may hold."""
        column = self.cells(table)
        if self.is_list:
            self._refuse_what_is_no_list(column, table)
        if self.is_text and self.is_by_value:
            self._refuse_respelt(column, table)
        if not (self.is_text or self.usage.numeric):
            dated.check(column, table, self.name, self.usage)
        if self.likely_numeric and not _TRUTHS.keys().isdisjoint(column.texts):
            self._refuse_truths_as_both(table)
            column = column.replaced(_TRUTHS)
        elif self._is_boolean:
            column = column.replaced(_BOOLEANS)
        refused = np.isinf(column.numbers)
        if column.codes is not None or self.declared or self.is_flag:
            refused |= ~(self._allowed() | MISSING).holds(column) | self._strays(column)
        if self._is_integer:
            refused |= column.numbers > np.floor(column.numbers)
        if refused.any():
            row = int(refused.argmax())
            raise table.error(row, self.name, self._refusal(column.cell(row)))
        self._warn_of_near_misses(column, table)
        return column

    def _refuse_truths_as_both(self, table: Table) -> None:
        """Once the cells are 1 and 0, a test for true would fail on them all."""
        for word, bit in _TRUTHS.items():
            if word in self.usage.constants and bit not in self.usage.constants:
                raise DataError(
                    f"one rule takes {self.name} as a number, and another tests it for {word}. "
                    f"Test for {bit:g} instead; a cell that holds {word} will match it.",
                    Location(table.source),
                )

    def _refuse_what_is_no_list(self, column: Column, table: Table) -> None:
        """A value that the rules also test for, such as ``none``, may stand among the lists."""
        cells = (cell for cell in column.distinct() if cell not in self.usage.constants)
        if (refused := Side.of(c for c in cells if listed(c) is None).holds(column)).any():
            row = int(refused.argmax())
            problem = (
                f"the rules take it as a list, which {column.cell(row)!r} is not. "
                "Write it as [a, 'b c'], or [] if it is empty."
            )
            raise table.error(row, self.name, problem)

    def _refuse_respelt(self, column: Column, table: Table) -> None:
        respelt = [text for text in column.texts if isinstance(by_value(text), float)]
        if (refused := Side.of(respelt).holds(column)).any():
            row = int(refused.argmax())
            problem = (
                f"{column.cell(row)!r} is text to one knowledge base, and a number to another. "
                f"Declare {write_term(domain.declarations((), [self.name])[0])} in both."
            )
            raise table.error(row, self.name, problem)

    def _strays(self, column: Column) -> Mask:
        """Rare words among numbers that the rules match by value: typing slips, most likely."""
        if self.likely_numeric and not (self.declared or self.is_flag or self.usage.has_numerals):
            texts = (t for t in column.texts if not (is_long_integer(t) or _BAND.fullmatch(t)))
            is_text = Side.of(texts).holds(column)
            words, numbers = int(is_text.sum()), int((~np.isnan(column.numbers)).sum())
            if words < numbers and (words == len(column.texts) or words < _RARE * numbers):
                return is_text
        return np.zeros(len(column), dtype=bool)

    def _refusal(self, cell: object) -> str:
        if self.declared and not (self.usage.numeric and isinstance(cell, str)):
            return f"{cell!r} is outside the declared domain, {declared_as(self.declared)}."
        if self.is_flag:
            return f"{cell!r} is neither yes nor no."
        if is_long_integer(cell):
            return f"{cell} has too many digits to be compared exactly."
        fix = "Correct it, or leave the cell empty if the value is missing."
        if not self.usage.numeric and isinstance(cell, str):
            fix += " If it is a category, declare the feature with one_of([...])."
        return f"{cell!r} is not a {'' if isinstance(cell, str) else 'finite '}number. {fix}"

    def _warn_of_near_misses(self, column: Column, table: Table) -> None:
        wanted = {value for value in self.usage.constants if isinstance(value, str)}
        is_wordless = column.codes is None and not (self.is_flag or self.is_text)
        if (
            wanted
            and is_wordless
            and not any(map(is_long_integer, wanted))
            and not column.is_missing().all()
        ):
            problem = f"the rules test {self.name} for {min(wanted)!r}, but it holds only numbers."
            if len(wanted) == len(self.usage.constants) and wanted.isdisjoint(MISSING_MARKS):
                warn(problem, Location(table.source))
        spellings = {} if self.is_flag else {_loosely(text): text for text in sorted(wanted)}
        problems = [
            f"{near!r}, but the data have {text!r}, which does not match it"
            for text in (column.texts if spellings else ())
            if text not in wanted and (near := spellings.get(_loosely(text)))
        ]
        problems += [
            f"{text!r}, but {text!r} in the data is a missing value"
            for text in sorted((wanted & MISSING_MARKS) - self.words)
        ]
        if "" in self.words and "" not in column.texts and column.is_missing().any():
            problems.append("'', which does not match an empty cell or another missing value")

        if not problems and column.texts and self._never_matches(column, table):
            tested = listing(map(repr, sorted(map(plain, self.usage.constants), key=str)), 5)
            held = listing(map(repr, column.texts), 5)
            problems = [f"{tested}, which no row has. It holds {held}"]
        for problem in problems[:_MOST_WARNINGS]:
            warn(f"the rules test {self.name} for {problem}.", Location(table.source))

    def _never_matches(self, column: Column, table: Table) -> bool:
        """Whether the rows use other words than the rules. A few rows may just lack them."""
        wanted = self.usage.constants
        is_vouched_for = self.declared or self.is_flag or any(self.stated)
        is_tested_otherwise = self.usage.numeric or self.usage.tests_type or self.usage.bounds
        if is_vouched_for or is_tested_otherwise or not wanted - MISSING_MARKS:
            return False
        is_telling = len(column) >= _ENOUGH_ROWS or 1 < len(column.texts) < len(column)
        if table.is_apart or not is_telling or all(map(dates.is_iso, column.texts)):
            return False
        if not wanted.isdisjoint(column.texts) or Side.of(wanted).holds(column).any():
            return False
        return not table.search(_holds_any, self.name, self._normalise, Side.of(wanted))

    def open_axis(self) -> Axis:
        """All that it could hold: unlike ``axis``, this guesses no type."""
        if self.declared:
            return replace(self.declared, name=self.name)
        return Axis(self.name, *(_REALS if self.usage.numeric else _ANYTHING))

    def likely_axis(self) -> Axis:
        """The declared domain, or else all that the rules could mean."""
        if not self.declared and (two := self._two_values(NOTHING)):
            return two
        is_real = self.likely_numeric and not self.declared
        return self._reals if is_real else self.open_axis()

    def _two_values(self, seen: Side, is_boolean: bool = False) -> Axis | None:
        """Yes and no, as they are spelt, if the feature has no other values."""
        spelt = seen | Side.of(self.usage.singled_out)
        if not (self.is_flag or self.usage.is_yes_no or is_boolean):
            return None
        if self.usage.numeric:
            return None if seen - _BITS else Axis(self.name, Kind.INTEGER, _BITS)
        if spelt - _FLAGS and not self.is_flag:
            return None
        usual = next((p for p in _PAIRS if Side.of(p) & spelt), _PAIRS[0])
        yes, no = spelt & YESES or Side.just(usual[0]), spelt & NOES or Side.just(usual[1])
        return Axis(self.name, Kind.CATEGORY, yes | no)

    def stated_axis(self) -> Axis | None:
        """A list takes in every value that is tested for. A range needs every theory's word."""
        axes = [axis for axis in self.stated if axis]
        if self.declared or not axes:
            return None
        values = reduce(Side.__or__, (axis.values for axis in axes), Side.of(self.usage.constants))
        is_unanimous = len(axes) == len(self.stated)
        if values.points() is not None and (is_unanimous or not self.usage.numeric):
            return Axis(self.name, Kind.CATEGORY, values)
        if not is_unanimous or values - NUMBERS:
            return None
        kind = Kind.INTEGER if all(axis.kind is Kind.INTEGER for axis in axes) else Kind.REAL
        return Axis(self.name, kind, Side.between(values.cuts[0], values.cuts[-1]))

    def axis(self, observed: Observed | None = None, *, is_typical: bool = False) -> Axis:
        """Over which volumes are shares: the declared domain, or else the one observed.

        Only a ``typical`` one keeps to whole numbers, unless the column holds just 0 and 1.
        """
        if self.declared or observed is None:
            return self.stated_axis() or self.likely_axis()
        seen = observed.values
        if not (seen.texts or self.is_flag or self.is_text):
            ends = Side(seen.cuts[:1] + seen.cuts[-1:])
            is_counted = observed.is_whole and (is_typical or ends == _BITS)
            return Axis(self.name, Kind.INTEGER if is_counted else Kind.REAL, ends)
        if seen.points() is None:
            raise DataError(
                f"{self.name} has some words among many different numbers. Correct them, or "
                "declare its type with feature/2."
            )
        return Axis(self.name, Kind.CATEGORY, seen)

    def proof_axis(self, observed: Observed | None = None) -> Axis:
        """All that it may hold. Rows add to that, and narrow it only by being true or false."""
        axis, usage = self._widest(observed), self.usage
        words = [value for value in usage.constants if isinstance(value, str)]
        is_of_words = words and len(words) == len(usage.constants) and not usage.tests_type
        has_numbers = observed is not None and observed.values & NUMBERS
        # To such rules a number is only one more word, and would make a strange witness.
        if axis.values == PRESENT and is_of_words and not has_numbers:
            return replace(axis, values=TEXTS)
        return axis

    def _widest(self, observed: Observed | None) -> Axis:
        if self.declared or observed is None or not (seen := observed.values):
            return self.axis()
        if observed.is_whole and (two := self._two_values(seen, observed.is_boolean)):
            return two
        if not (stated := self.stated_axis()):
            return self.open_axis() if seen.texts or not self.likely_numeric else self._reals
        if (values := stated.values | seen).points() is not None:
            return Axis(self.name, Kind.CATEGORY, values)
        if values.texts:
            return self.open_axis()
        kind = Kind.INTEGER if stated.kind is Kind.INTEGER and observed.is_whole else Kind.REAL
        return Axis(self.name, kind, Side.between(values.cuts[0], values.cuts[-1]))

    @property
    def _reals(self) -> Axis:
        return Axis(self.name, *_REALS)

    def observed(self, column: Column, table: Table) -> Observed:
        """``column`` is what ``checked`` made of the table's, or some rows of that."""
        if self.declared:
            return Observed()
        numbers, cells = column.numbers, self.cells(table)
        low, high = (float(f.reduce(numbers, initial=np.nan)) for f in (np.fmin, np.fmax))
        values = Side.closed(low, high) if low <= high else NOTHING
        if not self.usage.numeric:
            distinct = column.distinct()
            if column.texts or self.is_text or len(distinct) <= _MOST_CODES:
                values = Side.of(distinct)
        is_whole = not any((part > np.floor(part)).any() for part in (numbers[:100], numbers))
        is_boolean = _TRUTHS.keys() >= set(cells.texts) and not values - (_BITS | _FLAGS)
        return Observed(values, is_whole, is_boolean and bool(np.isnan(cells.numbers).all()))


def _holds_any(table: Table, name: str, normalise: Normaliser, wanted: Side) -> bool | None:
    return bool(wanted.holds(table.column(name, normalise)).any()) or None


def _loosely(category: str) -> str:
    """Without what people vary by accident: case, width, spacing and a final full stop."""
    folded = unicodedata.normalize("NFKC", category).casefold().replace("_", " ")
    return " ".join(folded.split()).rstrip(".。") or category
