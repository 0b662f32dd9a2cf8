"""The parts that --by splits a file into, and the weights that --weight gives its rows."""

import calendar
import math
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from sortal._io.dates import PERIODS
from sortal._io.messages import InputError, counted, listed, notify
from sortal._io.tables import Table, cell_of, find_column
from sortal._io.tables.cells import as_cell
from sortal._methods.evidence import Ints
from sortal._methods.head import Floats
from sortal._workflows.analysis.periods import read_days

BLANK = "(blank)"
_CALENDARS = [
    {name.lower(): at for names in spellings for at, name in enumerate(names)}
    for spellings in (
        (calendar.month_name, calendar.month_abbr),
        (calendar.day_name, calendar.day_abbr),
    )
]


class Split(NamedTuple):
    column: str
    values: list[str]  # of the parts, in order
    parts: Ints  # each row's, or -1 for none


def whole(rows: int) -> Split:
    return Split("", [""], np.zeros(rows, np.int64))


def as_split(column: str, cells: Sequence[str], values: Sequence[str] | None = None) -> Split:
    """A row whose cell is none of `values` is in no part."""
    values = _in_order({*cells}) if values is None else values
    position = {value: at for at, value in enumerate(values)}
    return Split(column, [*values], np.array([position.get(x, -1) for x in cells], np.int64))


def _in_order(values: Iterable[str]) -> list[str]:
    """Months and weekdays as in the calendar, and numbers by their size."""
    values = sorted(values)
    for names in _CALENDARS:
        firsts = {x: re.fullmatch(r"([a-z]+)[-. ]*(\d{0,4})", x.lower()) for x in values}
        found = {x: (m[2], names[m[1]]) for x, m in firsts.items() if m and m[1] in names}
        if found.keys() >= {*values} - {BLANK}:
            return sorted(values, key=lambda value: found.get(value, ("", -1)))
    return sorted(values, key=lambda x: re.sub(r"(?<![.,\d])\d+", lambda m: m[0].zfill(20), x))


def spoken(table: Table, column: str) -> str:
    """A column's name for a reader: a survey's code, such as Q3, gives way to its question."""
    aliases = table.headings[column].aliases if column in table.headings else ()
    return aliases[0] if aliases and re.match(r"[QV]\d", column) else column


def column_and_period(table: Table, by: str) -> tuple[str, str]:
    """--by is COLUMN, or DATE_COLUMN:PERIOD."""
    name, _, period = by.rpartition(":")
    if by in table.columns or not name:
        name, period = by, ""
    column = find_column(table, name, "--by")
    if period and period not in PERIODS:
        raise InputError(f"After the colon in --by, give one of {listed(PERIODS)}, not {period!r}.")
    return column, period


def split(table: Table, by: str, date_order: str | None = None) -> Split:
    column, period = column_and_period(table, by)
    if period:
        days = read_days(table, column, date_order)
        return as_split(column, [PERIODS[period](day) if day else BLANK for day in days])
    return as_split(column, [as_cell(cell_of(x, column)).strip() or BLANK for x in table.rows()])


def crossed(splits: Sequence[Split]) -> tuple[Split, list[tuple[str, ...]]]:
    """A part for each combination that has rows, and each part's value in every split."""
    used, index = np.unique([each.parts for each in splits], axis=1, return_inverse=True)
    values = [tuple(s.values[at] for s, at in zip(splits, x, strict=True)) for x in used.T]
    return Split("", [" / ".join(each) for each in values], index.ravel()), values


def read_weights(table: Table, name: str | None) -> Floats | None:
    """A row with a blank weight is left out, as one with a weight of 0 is."""
    if name is None:
        return None
    column = find_column(table, name, "--weight")
    cells = [as_cell(cell_of(row, column)).strip() for row in table.rows()]
    weights = np.array([_number(cell) for cell in cells])
    for at in np.flatnonzero(~(np.isfinite(weights) & (weights >= 0)))[:1]:
        raise InputError(
            f"In row {at + 1:,} of {table.path}, {cells[at]!r:.40} in the column {column!r} is "
            "no weight. Give --weight a column of numbers that are 0 or more."
        )
    if not weights.any():
        raise InputError(f"The column {column!r} of {table.path} has no weight above 0.")
    if blank := cells.count(""):
        notify(f"Left out {counted(blank, 'row')} with no weight in the column {column!r}.")
    return weights


def _number(cell: str) -> float:
    try:  # a spreadsheet may have saved it with a decimal comma
        return float(cell.replace(",", ".") or 0)
    except ValueError:
        return math.nan
