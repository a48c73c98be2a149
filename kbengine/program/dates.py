"""The one spelling of a date or a time, in which the order of texts is the order in time."""

from __future__ import annotations

import datetime
import re
from collections.abc import Iterable
from typing import Literal, TypeAlias

Order: TypeAlias = Literal["day-first", "month-first"]

_MOMENT = re.compile(
    r"(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d)(?:(:\d\d)(\.\d+)?)?(?:(Z)|([+-]\d\d)(?::?(\d\d))?)?",
    re.ASCII,
)
_CLOCK = re.compile(r"(\d\d:\d\d:\d\d)(\.\d{6}|\.\d{9})", re.ASCII)
_MONTHS = "january february march april may june july august september october november december"
_NUMBER_OF = {
    name: number for number, month in enumerate(_MONTHS.split(), 1) for name in (month, month[:3])
} | {"sept": 9}
_DAY, _MONTH = r"(?P<day>\d\d?)(?:st|nd|rd|th)?", rf"(?P<month>{'|'.join(_NUMBER_OF)})"
_FULL = r"(?:1[5-9]\d\d|2[01]\d\d|2999|9999|0001)"
"""A year, or what databases write for never. Other numbers are more often parts of codes."""
_GAP, _YEAR = r"[ ./,-]{0,3}", rf"(?P<year>{_FULL}|\d\d)"
_WEEKDAYS = "mon|tue|wed|thu|fri|sat|sun"
_WEEKDAY = rf"(?:(?:{_WEEKDAYS})[a-z]*\.?,? )?"
_TIME = (
    r"(?:(?:T|,? +(?:at )?)(?P<hour>\d\d?)(?P<rest>:\d\d(?::\d\d(?:\.\d+)?)?)"
    r"(?: ?(?P<half>[ap])\.?m\.?)? ?(?P<zone>z|utc|gmt|[+-]\d\d(?::?\d\d)?)?)?"
)
_DATES = [
    re.compile(_WEEKDAY + date + _TIME, re.ASCII | re.IGNORECASE)
    for date in (
        rf"(?P<year>{_FULL})(?P<gap>[./-])(?P<month>\d\d?)(?P=gap)(?P<day>\d\d?)",
        rf"(?P<one>\d\d?)(?P<gap>[/-]|\. ?)(?P<other>\d\d?)(?P=gap)(?P<year>{_FULL})",
        r"(?P<one>\d\d?(?=/)|\d\d)(?P<gap>[./-])(?P<other>\d\d?(?=/)|\d\d)(?P=gap)(?P<year>\d\d)",
        rf"{_DAY}(?: of)?{_GAP}{_MONTH}{_GAP}{_YEAR}",
        rf"{_MONTH}{_GAP}{_DAY}[ ./,-]{{1,2}}{_YEAR}",
        rf"(?P<year>{_FULL}){_GAP}{_MONTH}{_GAP}{_DAY}",
    )
]
_OPENING = re.compile(rf"(?:\d{{1,4}}\D|{_MONTH}|{_WEEKDAYS}).*\d", re.ASCII | re.IGNORECASE)
"""How every date begins, and few other texts."""
_ISO = re.compile(r"\d{4}-\d\d(?:-\d\d(?: \d\d:\d\d:\d\d\S*)?)?", re.ASCII)
_ORDERS: tuple[Order, ...] = ("day-first", "month-first")


class DateError(Exception):
    """A text is written as a date, but names no one day. The message follows that text."""


class AmbiguousDate(DateError):
    """Either number could be the day."""


def is_iso(text: str) -> bool:
    """Whether it is in the one spelling, or is a year and month that sorts with that."""
    return _ISO.fullmatch(text) is not None


def is_date(text: str) -> bool:
    """Whether it is written as a date in any spelling, clear or not."""
    return _parts(text) is not None


def may_be_code(text: str) -> bool:
    """Whether it only looks like a date, as 10-11-12 and 45-67-2001 do."""
    if (parts := _parts(text)) is None:
        return False
    return len(parts["year"]) < 4 or not any(_day(parts, order) for order in _ORDERS)


def order_shown(texts: Iterable[str]) -> Order | None:
    """The order of the first of the dates that has only one reading, as 15/04/2024 has."""
    for parts in filter(None, map(_parts, texts)):
        if "one" in parts and len(parts["year"]) == 4:
            if len(orders := [order for order in _ORDERS if _day(parts, order)]) == 1:
                return orders[0]
    return None


def in_one_spelling(text: str, order: Order | None) -> str:
    """A date in any spelling as ``respelt`` gives it. Any other text is left as it is."""
    if is_iso(text) or (parts := _parts(text)) is None:
        return respelt(text)
    if len(parts["year"]) < 4:
        raise DateError("has no four-digit year.")
    readings = {each: day for each in _ORDERS if (day := _day(parts, each))}
    if not readings:
        raise DateError("is not a valid date.")
    if order and order not in readings:
        raise DateError(f"cannot be read {order}, as the other dates are.")
    if not order and len(set(readings.values())) > 1:
        day_first, month_first = readings.values()
        raise AmbiguousDate(
            f"is {day_first} if the day comes first, and {month_first} if the month does."
        )
    return respelt(f"{readings[order or min(readings)]}{_time(parts)}")


def where_clear(text: str, order: Order | None) -> str:
    """``in_one_spelling``, but a date that is unclear is left as it is too."""
    try:
        return in_one_spelling(text, order)
    except DateError:
        return text


def _parts(text: str) -> dict[str, str] | None:
    for pattern in _DATES if _OPENING.match(text) else ():
        if match := pattern.fullmatch(text):
            return match.groupdict("")
    return None


def _day(parts: dict[str, str], order: Order) -> datetime.date | None:
    names = ("one", "other") if order == "day-first" else ("other", "one")
    day, month = (parts[name] for name in (names if "one" in parts else ("day", "month")))
    try:
        return datetime.date(
            int(parts["year"]), _NUMBER_OF.get(month.lower()) or int(month), int(day)
        )
    except ValueError:
        return None


def _time(parts: dict[str, str]) -> str:
    if not parts["hour"]:
        return ""
    hour, half, zone = int(parts["hour"]), parts["half"].lower(), parts["zone"]
    hour = hour % 12 + 12 * (half == "p") if half else hour
    return f" {hour:02}{parts['rest']}{'Z' if zone.isalpha() else zone}"


def respelt(text: str) -> str:
    """An ISO date and time as ``2024-01-02 10:30:00``. Any other text is left as it is.

    Midnight is the date alone, a fraction has no trailing zeros, and a zone is ``+01:00``.
    """
    if ":" not in text:
        return text
    if clock := _CLOCK.fullmatch(text):
        return clock[1] + _fraction(clock[2])
    if not (moment := _MOMENT.fullmatch(text)):
        return text
    date, minute, second, fraction, utc, hours, minutes = moment.groups("")
    zone = "+00:00" if utc else hours and f"{hours}:{minutes or '00'}"
    time = f"{minute}{second or ':00'}{_fraction(fraction)}{zone}"
    return date if time == "00:00:00" else f"{date} {time}"


def _fraction(digits: str) -> str:
    return digits.rstrip("0").rstrip(".")


def only_in_prolog(date: str) -> str:
    """What to say of a date that another notation has taken for a name."""
    return f"only Prolog rules can order dates. Write it as in: Day @> '{date}'."
