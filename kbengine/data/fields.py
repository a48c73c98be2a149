"""A column of records as the arguments of facts. Text stays text, and no two values become one."""

from __future__ import annotations

import datetime
import math
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from itertools import islice
from typing import Any
from uuid import UUID

import numpy as np

from kbengine import limits
from kbengine.data.cells import as_cell
from kbengine.data.marks import MARK_WORDS
from kbengine.data.readers.numerals import Notation, NumeralReader, Written, are_numerals
from kbengine.data.table import Table
from kbengine.errors import DataError, KBEngineError, Location, warn
from kbengine.faces import option
from kbengine.geometry.values import LARGEST_EXACT_INTEGER
from kbengine.lazy_polars import pl
from kbengine.program import dates
from kbengine.syntax.terms import Compound, String, Term

NULL = "null"
NUMBER = r"^(?:0|-?[1-9][0-9]*|-?(?:0|[1-9][0-9]*)\.(?:0|[0-9]*[1-9]))$"
"""As Prolog writes one, short of an exponent."""

_WHOLE = r"^(?:0|-?[1-9][0-9]*)$"
_CODE_NAME = re.compile(
    r"(?:^|_)(?:id|key|code|ref|sku|isbn|version|release|section|zip|postcode|(?:tele)?phone)$"
)
_CODE = r"^[-+]?0[0-9]|^[0-9]+[eE][0-9]+$|^\+[0-9 ]{7,}$"
_GROUPED_CODE = r"^[0-9]{3}(?:[ .][0-9]{3}){2,}$"
"""A telephone number or an address, if a whole column is like it."""
_PADDED = r"[.,][0-9]+0$"
_SURE_LENGTH = 15
"""A numeral this short fits a machine's integer, and comes back from a float as it was."""
_TOO_LONG = 10**limits.DIGITS.most
_SURROGATE = re.compile("[\ud800-\udfff]")
_SCALARS = (int, float, Decimal, np.generic, datetime.date, datetime.time, datetime.timedelta, UUID)
_SAMPLE, _BATCH = 200, 50_000


def plain_name(name: str) -> str:
    """``Order Items`` and ``OrderItems`` are ``order_items``."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFC", name))
    return "_".join(re.findall(r"[^\W_]+", spaced.lower()))


@dataclass(frozen=True)
class Field:
    """One column of a table."""

    table: Table
    position: int

    @property
    def name(self) -> str:
        return self.table.columns[self.position]

    @property
    def is_named_as_code(self) -> bool:
        return _CODE_NAME.search(plain_name(self.name)) is not None

    def error(self, row: int, problem: str) -> DataError:
        return self.table.error(row, self.name, problem)

    def warn(self, problem: str) -> None:
        warn(f"column {self.name}: {problem}", Location(self.table.source))


def from_values(values: Iterable[object], field: Field) -> list[Term]:
    """Of a source that has types. A column of floats cannot tell 3 from 3.0, so that is 3."""
    kind = str(getattr(values, "dtype", getattr(values, "type", ""))).lower()
    are_floats = kind.startswith(("float", "double"))
    terms: list[Term] = []
    try:
        for value in _listed(values):
            term = _term(value, 0)
            if are_floats and isinstance(term, float) and abs(term) <= LARGEST_EXACT_INTEGER:
                term = int(term) if term.is_integer() else term
            terms.append(term)
    except KBEngineError as problem:
        placed = field.error(len(terms), problem.message)
        raise type(problem)(placed.message, placed.location) from None
    return _with_dates(terms, field)


def from_written(written: Written, field: Field, *, is_text: bool) -> list[Term]:
    texts = written.texts
    if texts.str.contains(r"^\s|\s$|^$").any():
        texts = texts.str.strip_chars().replace("", None)
    lowered = texts.drop_nulls().head(_SAMPLE).str.to_lowercase()
    if lowered.is_in(["true", "false"]).all():
        lowered = texts.str.to_lowercase()
        texts = lowered if lowered.is_in(["true", "false"]).all() else texts
    if is_text:
        return _atoms(texts)
    is_number = texts.str.contains(NUMBER).fill_null(False)
    amounts = _amounts(texts, is_number, written.notation, field)
    if amounts is None and not is_number.any():
        return _with_dates(_atoms(texts), field)
    terms: list[Term] = []
    spelling = NUMBER if written.notation.expects_points else _WHOLE
    for batch in _batches(texts if amounts is None else amounts):
        terms += _with_numbers(batch, spelling if amounts is None else None)
    return _with_dates(terms, field)


def _with_numbers(texts: pl.Series, spelling: str | None) -> list[Term]:
    """A number has this ``spelling``, or else any."""
    is_finite = texts.cast(pl.Float64, strict=False).is_finite()
    is_number = (texts.str.contains(spelling) if spelling else is_finite).fill_null(False)
    terms = np.empty(len(texts), object)
    is_short = is_number & (texts.str.len_bytes() <= _SURE_LENGTH)
    is_whole = is_short & ~texts.str.contains("[.eE]")
    for rows, kind in ((is_whole, pl.Int64), (is_short & ~is_whole, pl.Float64)):
        terms[rows.to_numpy()] = texts.filter(rows).cast(kind).to_numpy()
    is_long = is_number & ~is_short
    terms[is_long.to_numpy()] = [
        _long_number(text, is_amount=not spelling) for text in texts.filter(is_long)
    ]
    terms[~is_number.to_numpy()] = np.array(_atoms(texts.filter(~is_number)), object)
    return list(terms)


def _amounts(
    texts: pl.Series, is_number: pl.Series, notation: Notation, field: Field
) -> pl.Series | None:
    """The column with its numerals as Python spells them, if that is needed and none is a code."""
    is_given = notation.given is not None
    others = texts.filter(~is_number & ~texts.is_in(list(MARK_WORDS))).drop_nulls()
    if others.is_empty() and notation.expects_points:
        return None
    if field.is_named_as_code or not all(are_numerals(o).all() for o in (others[:_SAMPLE], others)):
        return None
    if others.str.contains(r"^0[0-9]+$" if is_given else _CODE).any():
        return None
    if not is_given and texts.str.contains(_GROUPED_CODE).all():
        return None
    respelt = texts
    if not notation.expects_points or others.cast(pl.Float64, strict=False).has_nulls():
        respelt = NumeralReader(notation).respelt(texts, field.error).fill_null(texts)
    padded = others.filter(others.str.contains(_PADDED))
    if not is_given and len(padded):
        places = respelt.str.len_bytes() - respelt.str.find(".", literal=True)
        if places.min() != places.max():
            fractions = respelt.filter(places.is_not_null())
            if fractions.cast(pl.Float64).n_unique() < fractions.n_unique():
                field.warn(
                    f"{padded[0]} is kept as text, since the column spells one number in two "
                    f"ways. If they are numbers, give {option('decimal')}."
                )
                return None
            field.warn(
                f"{padded[0]} is read as a number, without its last zero. If it is a code, end "
                "the column's name with the word code."
            )
    return respelt


def _long_number(text: str, *, is_amount: bool) -> Term:
    """It stays text if it is too long to be a number, or if a float would round a code."""
    if not any(mark in text for mark in ".eE"):
        return int(text) if len(text) <= limits.DIGITS.most else text
    number = float(text)
    is_kept = is_amount or Decimal(text) in (Decimal(repr(number)), Decimal(f"{number:.17g}"))
    return number if is_kept and math.isfinite(number) else text


def _atoms(texts: pl.Series) -> list[Term]:
    """Where texts repeat, each is held once."""
    held: dict[str, str] = {}
    atoms: list[Term] = []
    for batch in _batches(texts):
        listed = batch.fill_null(NULL).to_list()
        atoms += map(held.setdefault if len(held) < 2 * _BATCH else held.get, listed, listed)
    return atoms


def _batches(texts: pl.Series) -> Iterator[pl.Series]:
    return (texts.slice(start, _BATCH) for start in range(0, len(texts), _BATCH))


def _with_dates(terms: list[Term], field: Field) -> list[Term]:
    """If half of the column's first texts are dates, every date is put in the one spelling."""

    def texts() -> Iterator[str]:
        return (t for t in terms if isinstance(t, str) and t not in MARK_WORDS)

    def is_date(text: str) -> bool:
        return dates.respelt(text) != text or (dates.is_date(text) and not dates.may_be_code(text))

    sample = set(islice(texts(), _SAMPLE))
    if field.is_named_as_code or not sample or 2 * sum(map(is_date, sample)) < len(sample):
        return terms
    distinct = dict.fromkeys(texts())
    order = field.table.dates or dates.order_shown(t for t in distinct if not dates.is_iso(t))
    spelt: dict[Term, Term] = {}
    for text in distinct:
        try:
            spelt[text] = dates.in_one_spelling(text, order)
        except dates.DateError as problem:
            if not dates.may_be_code(text):
                fix = f"{option('dates', 'day-first')} or {option('dates', 'month-first')}"
                fix = f", or give {fix}" if isinstance(problem, dates.AmbiguousDate) else ""
                words = f"{text!r} {problem} Write dates as 2024-12-31{fix}."
                raise field.error(terms.index(text), words) from None
    return [spelt.get(term, term) if isinstance(term, str) else term for term in terms]


def _listed(values: Any) -> Iterable[object]:
    if isinstance(values, np.ndarray) and values.dtype.kind in "mM":
        return values  # as a list, nanoseconds would be integers
    for method in ("to_pylist", "to_list", "tolist"):
        with suppress(AttributeError):
            return list(getattr(values, method)())
    return list(values)


def _term(value: object, depth: int) -> Term:
    if isinstance(value, str):
        return _atom(value)
    if type(value) is float:
        return NULL if math.isnan(value) else value
    if type(value) is int:
        if abs(value) >= _TOO_LONG:
            raise limits.DIGITS.error()
        return value
    if value is None or value is np.ma.masked or type(value).__name__ in ("NAType", "NaTType"):
        return NULL
    if isinstance(value, bytes | bytearray):
        return value.hex()
    if isinstance(value, Fraction | String):
        return String(_atom(value.text)) if isinstance(value, String) else value
    if isinstance(value, Mapping | list | tuple | set | frozenset | np.ndarray):
        limits.CELL_NESTING.check(depth + 1)
        if isinstance(value, Mapping):
            pairs = ((_atom(str(key)), _term(item, depth + 1)) for key, item in value.items())
            return tuple(Compound("=", pair) for pair in pairs)
        items = sorted(value, key=str) if isinstance(value, set | frozenset) else _listed(value)
        return tuple(_term(item, depth + 1) for item in items)
    if isinstance(value, _SCALARS):
        return NULL if (cell := as_cell(value)) is None else cell
    raise DataError(f"a {type(value).__name__} cannot be part of a fact. Convert it to text.")


def _atom(text: str) -> str:
    if text.isascii():
        return str.__str__(text)
    if found := _SURROGATE.search(text):
        raise DataError(f"holds {found[0]!a}, which is an unpaired Unicode surrogate. Remove it.")
    return unicodedata.normalize("NFC", str.__str__(text))
