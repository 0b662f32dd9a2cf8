"""Reading a column of dates in the one way that fits all of it."""

import datetime
import functools
import re
from collections.abc import Callable, Sequence
from contextlib import suppress

from dateutil import parser

from sortal._io.messages import Advice, InputError, Option, check_choice
from sortal._io.tables.cells import as_cell

PERIODS: dict[str, Callable[[datetime.date], str]] = {
    "day": datetime.date.isoformat,
    "week": lambda day: "{}-W{:02}".format(*day.isocalendar()),
    "month": lambda day: f"{day.year}-{day.month:02}",
    "quarter": lambda day: f"{day.year}-Q{(day.month + 2) // 3}",
    "year": lambda day: str(day.year),
}
_ORDERS = ("dmy", "mdy", "ymd")
_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_PART = rf"(\d{{1,4}}|{_MONTH})(?:st|nd|rd|th)?"
_GAP = "(?:[-/., \u5e74\u6708]|of )+"  # with the marks for year and month in Chinese and Japanese
_DATE = re.compile(
    rf"[, ]*(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*[,.]? )?{_PART}{_GAP}{_PART}{_GAP}{_PART}(?!\d)"
)
# It is taken out first, since Twitter and others put it between the day and the year.
_TIME = re.compile(
    rf"(?<!\d)\d\d?:\d\d(:\d\d)?(\.\d+)?( ?[ap]m)?( ?(?!{_MONTH})[a-z]+)?( ?[-+]\d\d?(:?\d\d)?)?"
)
_COMPACT = re.compile(r"(\d{4})(\d\d)(\d\d)(?!\d)|((?:19|20)\d\d)(\d\d)(\d\d)\d{6}$")
_NUMBER = re.compile(r"(\d+)(?:[.,]\d+)?")
# A count of time, by its digits: when it starts, and how many of it make a day. Five digits are
# Excel's serial numbers, and the rest are Unix times, from seconds down to nanoseconds.
_EXCEL = datetime.date(1899, 12, 30)
_UNIX = datetime.date(1970, 1, 1)
_COUNTS = {5: (_EXCEL, 1)} | {
    digits + zeros: (_UNIX, 86_400 * 10**zeros) for digits in (9, 10) for zeros in (0, 3, 6, 9)
}
_LONGEST_DATE = 100  # characters, with its time and its zone
_LIKELY_YEARS = range(1995, 2050)  # of a bare number that nobody has called a date
_DATE_HEADING = re.compile(
    r"date|stamp|epoch|created|updated|received|submitted|(^|[ _.])(ts|at|day|when|sent)$|^time$"
)

Parts = tuple[str, ...]


class _Calendar(parser.parserinfo):
    def convertyear(self, year: int, century_specified: bool = False) -> int:
        """As POSIX has it. Left alone, dateutil would go by the year in which it is run."""
        if year >= 100 or century_specified:
            return year
        return year + (1900 if year >= 69 else 2000)


_PARSER = parser.parser(_Calendar())


def _read_count(text: str) -> datetime.date | None:
    """The day of a bare number that has the digits of Excel's serial numbers, or of a Unix time."""
    number = _NUMBER.fullmatch(text)
    if not number or len(number[1]) not in _COUNTS:
        return None
    start, per_day = _COUNTS[len(number[1])]
    return start + datetime.timedelta(int(number[1]) // per_day)


def _split_date(cell: object) -> Parts | None:
    """A date's three parts as they are written, in its own time zone. Empty for a blank cell."""
    text = as_cell(cell).strip().lower()
    if not text:
        return ()
    day = _read_count(text)
    if day:
        return tuple(day.isoformat().split("-"))
    found = _DATE.match(_TIME.sub("", text[:_LONGEST_DATE])) or _COMPACT.match(text)
    return tuple(filter(None, found.groups())) if found else None


def looks_like_date(cell: object, column: str = "") -> bool:
    """A bare number could be an id or a price, so it is a date only if `column` says so."""
    parts = _split_date(cell)
    if not parts:
        return False
    readings = (_read(parts, order) for order in _ORDERS)
    day = next(filter(None, readings), None)
    if day is None:
        return False
    if _read_count(as_cell(cell).strip()) is None:
        return True
    return day.year in _LIKELY_YEARS and _DATE_HEADING.search(column.lower()) is not None


@functools.lru_cache(maxsize=10_000)
def _read(parts: Parts, order: str) -> datetime.date | None:
    """None if it cannot be read in that order. A long year or a month's name settles the order."""
    if len(parts[0]) == 4 and parts[0].isdigit():
        order = "ymd"
    elif not parts[0].isdigit():
        order = "mdy"
    elif not parts[1].isdigit():
        order = "dmy"
    year, month, day = (parts[order.index(letter)] for letter in "ymd")
    if year.isdigit() and day.isdigit() and len(year) in (2, 4):
        with suppress(ValueError, OverflowError):
            date = _PARSER.parse(f"{month if month.isdigit() else month[:3]}/{day}/{year}").date()
            # dateutil tries the other orders if this one fails.
            if date.day == int(day) and date.year % 100 == int(year) % 100:
                return date
    return None


def read_dates(
    cells: Sequence[object], column: str, order: str | None
) -> list[datetime.date | None]:
    if order is not None:
        check_choice(order, "date_order", _ORDERS)
    parts = [_split_date(cell) for cell in cells]
    distinct = dict.fromkeys(filter(None, parts))
    # A year of two digits comes first so seldom that it is read there only on request.
    orders = [order] if order else _ORDERS[:2]
    readings = [{each: _read(each, way) for each in distinct} for way in orders]
    readings.sort(key=lambda reading: list(reading.values()).count(None))
    best = readings[0]
    other = readings[-1]
    for number, each in enumerate(parts, 1):
        if each is None or (each and best[each] is None):
            raise InputError(
                f"In row {number:,}, {cells[number - 1]!r:.40} in the column {column!r} is not a "
                "date, or is not written like the others. Write it like 2025-03-31."
            )
    if None not in other.values() and best != other:
        at = next(at for at, each in enumerate(parts) if each and best[each] != other[each])
        cell = cells[at]
        raise InputError(
            f"The dates in the column {column!r}, such as {cell!r:.40}, could be read two ways.",
            Advice(
                "Give ",
                Option("date_order", "dmy"),
                " for day first, or ",
                Option("date_order", "mdy"),
                " for month first.",
            ),
        )
    return [best[each] if each else None for each in parts]
