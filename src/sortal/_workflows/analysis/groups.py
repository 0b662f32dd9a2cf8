"""The parts that `by` splits a file into, and the weights that `weight` gives its rows."""

import calendar
import math
import re
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from sortal._io.dates import PERIODS
from sortal._io.messages import Advice, InputError, Option, counted, listed, notify
from sortal._io.tables import Table, cell_of, find_column
from sortal._io.tables.cells import as_cell
from sortal._methods.evidence import Ints
from sortal._methods.head import Floats
from sortal._text.labels.gold import as_name
from sortal._workflows.analysis.numbers import read_numbers
from sortal._workflows.analysis.periods import read_days

BLANK = "(blank)"
OUTSIDE = "(no band)"
MOST_GROUPS = 200  # in one column: more are its rows' own values, such as ids
_NUMBER = r"-?\d+(?:\.\d+)?"
_BAND = re.compile(rf"(?P<low>{_NUMBER})(?:\s*[-\u2013]\s*(?P<high>{_NUMBER})|(?P<above>\+))?")
_MONTHS = [*enumerate(calendar.month_name), *enumerate(calendar.month_abbr)]
_WEEKDAYS = [*enumerate(calendar.day_name), *enumerate(calendar.day_abbr)]
_CALENDARS = [{name.lower(): at for at, name in names} for names in (_MONTHS, _WEEKDAYS)]


class Split(NamedTuple):
    column: str
    values: list[str]  # of the parts, in order
    parts: Ints  # each row's, or -1 for none


def whole(rows: int) -> Split:
    return Split("", [""], np.zeros(rows, np.int64))


def as_split(column: str, cells: Sequence[str], values: Sequence[str] | None = None) -> Split:
    """A row whose cell is none of `values` is in no part."""
    values = _sort_values({*cells}) if values is None else values
    position = {value: at for at, value in enumerate(values)}
    return Split(column, [*values], np.array([position.get(x, -1) for x in cells], np.int64))


def _sort_values(values: Iterable[str]) -> list[str]:
    """Months and weekdays as in the calendar, and numbers by their size."""
    values = sorted(values)
    for names in _CALENDARS:
        places = {value: _place_in_calendar(value, names) for value in values if value != BLANK}
        if all(places.values()):
            return sorted(values, key=lambda value: places.get(value) or ("", -1))
    return sorted(values, key=_pad_numbers)


def _place_in_calendar(value: str, names: dict[str, int]) -> tuple[str, int] | None:
    """The year, if it has one, and the number of the month or weekday, as in "Mar 2025"."""
    match = re.fullmatch(r"(?P<name>[a-z]+)[-. ]*(?P<year>\d{0,4})", value.lower())
    if match and match["name"] in names:
        return match["year"], names[match["name"]]
    return None


def _pad_numbers(value: str) -> str:
    """So that "team 9" sorts before "team 10". Decimals are left as they are."""
    return re.sub(r"(?<![.,\d])\d+", lambda number: number[0].zfill(20), value)


def name_column(table: Table, column: str) -> str:
    """A column's name for a reader: a survey's code, such as Q3, gives way to its question."""
    aliases = table.headings[column].aliases if column in table.headings else ()
    return aliases[0] if aliases and re.match(r"[QV]\d", column) else column


def parse_by(table: Table, by: str) -> tuple[str, str]:
    """The column, and any period or bands after its colon: `date:month`, `rating:1-2,3,4-5`."""
    name, _, detail = by.rpartition(":")
    if by in table.columns or not name:
        name = by
        detail = ""
    return find_column(table, name, "by"), detail


def split_rows(table: Table, by: str, date_order: str | None = None) -> Split:
    column, detail = parse_by(table, by)
    if detail in PERIODS:
        days = read_days(table, column, date_order)
        return as_split(column, [PERIODS[detail](day) if day else BLANK for day in days])
    if detail:
        return _split_into_bands(table, column, _parse_bands(detail))
    return as_split(column, [name_group(cell_of(row, column)) for row in table.rows()])


def name_group(cell: object) -> str:
    """pandas turns a column of whole numbers into floats once one is missing."""
    name = as_name(cell) if isinstance(cell, float) else as_cell(cell).strip()
    return name or BLANK


class Band(NamedTuple):
    name: str
    low: float
    high: float  # which is inside it


def _parse_bands(detail: str) -> list[Band]:
    bands = []
    for name in (part.strip() for part in detail.split(",")):
        found = _BAND.fullmatch(name)
        if not found:
            raise InputError(
                "After the colon in ",
                Option("by"),
                f", give one of {listed(PERIODS)}, or bands of numbers such as 1-2,3,4-5 or "
                f"0-17,18+. {detail!r:.60} is neither.",
            )
        high = math.inf if found["above"] else float(found["high"] or found["low"])
        bands.append(Band(name, *sorted((float(found["low"]), high))))
    for lower, upper in pairwise(sorted(bands, key=lambda band: band.low)):
        if lower.high >= upper.low:
            raise InputError(
                "In ", Option("by"), f", the bands {lower.name} and {upper.name} overlap."
            )
    return bands


def _split_into_bands(table: Table, column: str, bands: Sequence[Band]) -> Split:
    numbers, cells = read_numbers(table, column)
    names = np.array([OUTSIDE if cell else BLANK for cell in cells], object)
    for band in bands:
        names[(band.low <= numbers) & (numbers <= band.high)] = band.name
    outside = [cell for cell, name in zip(cells, names, strict=True) if name == OUTSIDE]
    if len(outside) == len(cells) - cells.count(""):
        raise InputError(
            f"No row is in any of the bands. The column {column!r} has "
            f"{listed(dict.fromkeys(outside)) or 'no values'}."
        )
    if outside:
        notify(
            f"The column {column!r} is in no band in {counted(len(outside), 'row')}, such as "
            f"{outside[0]!r:.40}. They are counted as {OUTSIDE}."
        )
    used = set(names)
    values = [name for name in (*(band.name for band in bands), OUTSIDE, BLANK) if name in used]
    return as_split(column, list(names), values)


def cross(splits: Sequence[Split]) -> tuple[Split, list[tuple[str, ...]]]:
    """A part for each combination that has rows, and each part's value in every split."""
    used, index = np.unique([each.parts for each in splits], axis=1, return_inverse=True)
    values = [
        tuple(split.values[part] for split, part in zip(splits, combination, strict=True))
        for combination in used.T
    ]
    return Split("", [" / ".join(each) for each in values], index.ravel()), values


def read_weights(table: Table, name: str | None) -> Floats | None:
    """A row with a blank weight is left out, as one with a weight of 0 is."""
    if name is None:
        return None
    column = find_column(table, name, "weight")
    weights, cells = read_numbers(table, column)
    weights[[not cell for cell in cells]] = 0
    faults = np.flatnonzero(~(weights >= 0))
    if len(faults):
        raise InputError(
            f"In row {faults[0] + 1:,} of {table.path}, {cells[faults[0]]!r:.40} in the column "
            f"{column!r} is no weight.",
            Advice("Give ", Option("weight"), " a column of numbers that are 0 or more."),
        )
    if not weights.any():
        raise InputError(f"The column {column!r} of {table.path} has no weight above 0.")
    if "" in cells:
        blank = counted(cells.count(""), "row")
        notify(f"Left out {blank} with no weight in the column {column!r}.")
    return weights
