"""Rows by day, week, month, quarter or year."""

import datetime
from collections.abc import Collection, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from sortal._io.dates import PERIODS, looks_like_date, read_dates
from sortal._io.messages import counted, notify
from sortal._io.tables import Table, cell_of
from sortal._io.tables.cells import as_cell

Days = Sequence[datetime.date | None]

_LOOKED_AT = 200  # rows, to tell whether a column holds dates
_MOST_ODD = 0.1  # of a column's cells, that may be no dates or stray ones
_STRAY_SPANS = 3  # times the span of most dates: a stray one is further from them than that
_STRAY_DAYS = 62  # and further than this, so that a short file keeps last month's rows
# What databases and spreadsheets show where a date is missing.
_PLACEHOLDERS = {(1970, 1, 1), (1900, 1, 1), (1899, 12, 30), (1899, 12, 31), (1, 1, 1)}
# The days that a report covers, under which each period is used: it gives 18 of them at most.
_LONGEST = {"day": 14, "week": 70, "month": 540, "quarter": 1500}
_MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split()  # noqa: SIM905


class Period(NamedTuple):
    key: str  # as `count` writes it
    name: str  # as a person would say it
    is_partial: bool  # the dates start or end well inside it


def find_date_columns(table: Table, never: Collection[str] = ()) -> list[str]:
    """Those that hold dates, the fullest first, and of those the leftmost."""
    rows = list(islice(table.rows(), _LOOKED_AT))
    filled = {}
    for column in (name for name in table.columns if name not in never):
        cells = list(filter(None, (as_cell(row.get(column)).strip() for row in rows)))
        dates = sum(looks_like_date(cell, column) for cell in cells)
        if dates and dates >= (1 - _MOST_ODD) * len(cells):
            filled[column] = round(dates / len(rows) / 2, 1)  # so that a few gaps decide nothing
    return sorted(filled, key=lambda column: -filled[column])


def read_days(table: Table, column: str, order: str | None) -> Days:
    """A few cells that are no dates, such as "unknown", count as blank, with a notice."""
    cells = [as_cell(cell_of(row, column)).strip() for row in table.rows()]
    odd = {cell for cell in set(cells) if cell and not looks_like_date(cell, "date")}
    rows = [at for at, cell in enumerate(cells) if cell in odd]
    if len(rows) > _MOST_ODD * (len(cells) - cells.count("")):
        odd, rows = set(), []  # so that reading them says what is wrong
    days = read_dates(["" if cell in odd else cell for cell in cells], column, order)
    blanks = {day for day in set(days) if day and day.timetuple()[:3] in _PLACEHOLDERS}
    rows = sorted([*rows, *(at for at, day in enumerate(days) if day in blanks)])
    if rows:
        notify(
            f"The column {column!r} has no readable date in {counted(len(rows), 'row')}, such as "
            f"{cells[rows[0]]!r:.40} in row {rows[0] + 1:,}. Such rows are in no period."
        )
    return [None if day in blanks else day for day in days]


def drop_strays(days: Days) -> Days:
    """A date such as 1 January 1970 stands for a missing one, and would stretch the chart."""
    numbers = np.array([day.toordinal() for day in days if day])
    first, last = np.quantile(numbers, [_MOST_ODD, 1 - _MOST_ODD], method="nearest")
    reach = max(_STRAY_SPANS * (last - first), _STRAY_DAYS)
    return [
        day if day and first - reach <= day.toordinal() <= last + reach else None for day in days
    ]


def choose_period(days: Days) -> str:
    known = {*filter(None, days)}
    span = (max(known) - min(known)).days
    if span and all(day.day == 1 for day in known):  # dates that only name their month
        span = max(span, _LONGEST["week"])
    return next((period for period, most in _LONGEST.items() if span < most), "year")


def list_periods(days: Days, period: str) -> list[Period]:
    """Every period from the first date to the last, with those that have no rows."""
    numbers = np.unique([day.toordinal() for day in days if day])
    first = int(numbers[0])
    last = int(numbers[-1])
    # An end is short only if it lacks more days than usually lie between two dates.
    usual_gap = np.quantile(np.diff(numbers), 0.9) if last > first else np.inf
    spans: dict[str, list[int]] = {}
    for number in range(max(1, first - 366), min(last + 366, datetime.date.max.toordinal())):
        spans.setdefault(PERIODS[period](datetime.date.fromordinal(number)), []).append(number)
    periods = []
    for key, span in spans.items():
        if span[-1] >= first and span[0] <= last:
            missing_days = max(first - span[0], span[-1] - last)
            is_partial = bool(missing_days >= max(usual_gap, len(span) / 10))
            name = name_period(datetime.date.fromordinal(span[0]), period)
            periods.append(Period(key, name, is_partial))
    return periods


def name_period(start: datetime.date, period: str) -> str:
    if period == "year":
        return str(start.year)
    if period == "quarter":
        return f"Q{(start.month + 2) // 3} {start.year}"
    month = f"{_MONTHS[start.month - 1]} {start.year}"
    return month if period == "month" else f"{start.day} {month}"
