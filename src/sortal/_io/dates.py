"""Reading a column of dates in the one way that fits all of it."""

import datetime
import re
from collections.abc import Callable, Sequence

from sortal._io.messages import InputError, check_choice
from sortal._io.tables.cells import as_cell

PERIODS: dict[str, Callable[[datetime.date], str]] = {
    "day": datetime.date.isoformat,
    "week": lambda day: "{}-W{:02}".format(*day.isocalendar()),
    "month": lambda day: f"{day.year}-{day.month:02}",
    "quarter": lambda day: f"{day.year}-Q{(day.month + 2) // 3}",
    "year": lambda day: str(day.year),
}
_ORDERS = ("dmy", "mdy", "ymd")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_PART = rf"(\d{{1,4}}|(?:{'|'.join(_MONTHS)})[a-z]*)(?:st|nd|rd|th)?"
_DATE = re.compile(
    rf"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?{_PART}[-/., ]+{_PART}[-/., ]+{_PART}(?!\d)"
)
_COMPACT = re.compile(r"(\d{4})(\d\d)(\d\d)(?!\d)")


def _parts(cell: object) -> tuple[str, ...] | None:
    """A date's three parts, whatever time follows them. Empty for a blank cell."""
    if not (text := as_cell(cell).strip().lower()):
        return ()
    found = _DATE.match(text) or _COMPACT.match(text)
    return found.groups() if found else None


def looks_like_date(cell: object, column: str = "") -> bool:
    parts = _parts(cell)
    return bool(parts and any(_read(parts, order) for order in _ORDERS))


def _read(parts: tuple[str, ...], order: str) -> datetime.date | None:
    if len(parts[0]) == 4 and parts[0].isdigit():
        order = "ymd"
    elif not parts[0].isdigit():
        order = "mdy"
    elif not parts[1].isdigit():
        order = "dmy"
    year, month, day = (parts[order.index(letter)] for letter in "ymd")
    try:
        number = int(month) if month.isdigit() else _MONTHS.index(month[:3]) + 1
        full = datetime.datetime.strptime(year, "%y" if len(year) == 2 else "%Y").year
        return datetime.date(full, number, int(day))
    except ValueError:
        return None


def read_dates(
    cells: Sequence[object], column: str, order: str | None
) -> list[datetime.date | None]:
    if order is not None:
        check_choice(order, "--date-order", _ORDERS)
    parts = [_parts(cell) for cell in cells]
    distinct = dict.fromkeys(filter(None, parts))
    # A year of two digits comes first so seldom that it is read there only on request.
    orders = [order] if order else _ORDERS[:2]
    readings = [{each: _read(each, way) for each in distinct} for way in orders]
    readings.sort(key=lambda reading: [*reading.values()].count(None))
    best, other = readings[0], readings[-1]
    for number, each in enumerate(parts, 1):
        if each is None or (each and best[each] is None):
            raise InputError(
                f"In row {number:,}, {cells[number - 1]!r:.40} in the column {column!r} is not a "
                "date, or is not written like the others. Write it like 2025-03-31."
            )
    if None not in other.values() and best != other:
        cell = next(
            c for c, each in zip(cells, parts, strict=True) if each and best[each] != other[each]
        )
        raise InputError(
            f"The dates in the column {column!r}, such as {cell!r:.40}, could be read two ways. "
            "Give --date-order dmy for day first, or --date-order mdy for month first."
        )
    return [best[each] if each else None for each in parts]
