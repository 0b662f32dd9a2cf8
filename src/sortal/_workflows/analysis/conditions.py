"""Conditions on a table's rows, such as `rating<=2`. They are parsed, and never evaluated."""

import datetime
import math
import operator
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import compress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sortal._io.dates import PERIODS, looks_like_date
from sortal._io.messages import InputError, counted, listed, notify
from sortal._io.tables import Table, cell_of, find_column
from sortal._io.tables.cells import as_cell, split_list
from sortal._methods.head import Floats
from sortal._workflows.analysis.numbers import parse_number, read_numbers
from sortal._workflows.analysis.periods import read_days

Mask = NDArray[np.bool_]  # an entry for each row
Where = str | Sequence[str] | None

_ORDERINGS = {"<=": operator.le, ">=": operator.ge, "<": operator.lt, ">": operator.gt}
_OPERATOR = re.compile("<=|>=|!=|==|<|>|=")
_FORMS = "Write one such as rating<=2, team=North or team!=North."


class Condition(NamedTuple):
    column: str
    period: str  # the `month` of date:month=2025-03, or empty
    operator: str
    value: str

    def __str__(self) -> str:
        subject = f"{self.column}:{self.period}" if self.period else self.column
        return f"{subject}{self.operator}{self.value}"


def parse_conditions(table: Table, where: Where) -> list[Condition]:
    texts = [where] if isinstance(where, str) else where or ()
    return [_parse(table, text) for text in texts]


def describe_conditions(conditions: Iterable[Condition]) -> str:
    return " and ".join(map(str, conditions))


def match_rows(
    table: Table, conditions: Sequence[Condition], date_order: str | None = None
) -> Mask:
    """The rows that meet all of one or more conditions. There may be none."""
    masks = [_match(table, condition, date_order) for condition in conditions]
    return np.asarray(np.logical_and.reduce(masks))


def select_rows(
    table: Table, conditions: Sequence[Condition], date_order: str | None = None
) -> Mask:
    """As `match_rows`, but it says how many rows were kept, and refuses to keep none."""
    masks = [_match(table, condition, date_order) for condition in conditions]
    for condition, mask in zip(conditions, masks, strict=True):
        if not mask.any():
            values = _describe_values(table, condition, date_order)
            raise InputError(f"No row of {table.path} has {condition}. {values}")
        if mask.all() and condition.operator == "!=":  # it may be misspelt
            values = _describe_values(table, condition, date_order)
            notify(f"{condition} leaves out no row. {values}")

    kept: Mask = np.logical_and.reduce(masks)
    if not kept.any():
        alone = (
            f"{condition} keeps {counted(int(mask.sum()), 'row')}"
            for condition, mask in zip(conditions, masks, strict=True)
        )
        values = _describe_values(keep_rows(table, masks[0]), conditions[1], date_order)
        raise InputError(
            f"No row of {table.path} meets all of the conditions. Alone, {' and '.join(alone)}. "
            f"Where {conditions[0]}: {values}"
        )
    notify(
        f"Kept {kept.sum():,} of {counted(len(kept), 'row')} of {table.path.name}, "
        f"where {describe_conditions(conditions)}."
    )
    return kept


def keep_rows(table: Table, kept: Mask) -> Table:
    return replace(table, rows=lambda: compress(table.rows(), kept.tolist()), original=None)


def filter_table(table: Table, where: Where, date_order: str | None = None) -> Table:
    """The table with only the rows that meet every condition. With none, it is the table itself."""
    conditions = parse_conditions(table, where)
    if not conditions:
        return table
    return keep_rows(table, select_rows(table, conditions, date_order))


def _parse(table: Table, text: object) -> Condition:
    if not isinstance(text, str):
        raise InputError(f"A condition is a string, not a {type(text).__name__}. {_FORMS}")
    operators = [found for found in _OPERATOR.finditer(text) if found.start() > 0]
    if not operators:
        raise InputError(f"{text!r:.60} is no condition. {_FORMS}")
    # A heading may have such signs of its own, as in "Age (<18)".
    after_heading = [x for x in operators if text[: x.start()].strip() in table.columns]
    found = (after_heading or operators)[0]

    name = _unquote(text[: found.start()])
    period = ""
    if name not in table.columns and name.rpartition(":")[2] in PERIODS and ":" in name:
        name, _, period = name.rpartition(":")
    column = find_column(table, name, "where")
    return Condition(column, period, found[0].replace("==", "="), _unquote(text[found.end() :]))


def _unquote(text: str) -> str:
    text = text.strip()
    is_quoted = len(text) > 1 and text[0] == text[-1] and text[0] in "'\""
    return text[1:-1] if is_quoted else text


def _match(table: Table, condition: Condition, date_order: str | None) -> Mask:
    if condition.operator in _ORDERINGS:
        return _match_order(table, condition, date_order)
    is_equal = _match_equal(table, condition, date_order)
    return is_equal if condition.operator == "=" else ~is_equal


def _match_equal(table: Table, condition: Condition, date_order: str | None) -> Mask:
    """Case does not matter, 5 is 5.0, and a list has to hold the value."""
    wanted = condition.value.casefold()
    cells = _read_cells(table, condition, date_order)
    matches = {
        cell: wanted in (item.strip().casefold() for item in (cell, *split_list(cell)))
        for cell in set(cells)
    }
    is_equal = np.array([matches[cell] for cell in cells], bool)
    number = parse_number(condition.value)
    if not math.isnan(number):
        is_equal |= read_numbers(table, condition.column)[0] == number
    return is_equal


def _match_order(table: Table, condition: Condition, date_order: str | None) -> Mask:
    """A row with no number or date is neither above the value nor below it."""
    compare = _ORDERINGS[condition.operator]
    if condition.period:  # their names sort as the periods do
        periods = _read_cells(table, condition, date_order)
        return np.array([bool(x) and compare(x, condition.value.upper()) for x in periods], bool)

    number = parse_number(condition.value)
    if not math.isnan(number):
        numbers, cells = read_numbers(table, condition.column)
        _notify_of_words(condition, numbers, cells)
        return np.asarray(compare(numbers, number))

    try:
        limit = datetime.date.fromisoformat(condition.value)
    except ValueError:
        raise InputError(
            f"In {condition}, {condition.value!r:.40} is no number and no date. "
            "Write it like 2.5 or 2025-03-31."
        ) from None
    days = read_days(table, condition.column, date_order)
    return np.array([day is not None and compare(day, limit) for day in days], bool)


def _notify_of_words(condition: Condition, numbers: Floats, cells: Sequence[str]) -> None:
    words = [cell for cell in compress(cells, np.isnan(numbers)) if cell]
    if words and not np.isnan(numbers).all():
        notify(
            f"{condition} leaves out {counted(len(words), 'row')} with no number, "
            f"such as {words[0]!r:.40}."
        )


def _read_cells(table: Table, condition: Condition, date_order: str | None) -> list[str]:
    if condition.period:
        days = read_days(table, condition.column, date_order)
        return [PERIODS[condition.period](day) if day else "" for day in days]
    return [as_cell(cell_of(row, condition.column)).strip() for row in table.rows()]


def _describe_values(table: Table, condition: Condition, date_order: str | None) -> str:
    cells = [cell for cell in _read_cells(table, condition, date_order) if cell]
    subject = f"The column {condition.column!r}"
    if not cells:
        return f"{subject} is empty."
    sizes = Counter(item.strip() for cell in cells for item in split_list(cell))
    values = [value for value, _ in sizes.most_common()]
    if not any(math.isnan(parse_number(value)) for value in values):
        values.sort(key=parse_number)
        return f"{subject} has values from {values[0]} to {values[-1]}: {listed(values)}."
    if condition.operator in _ORDERINGS and looks_like_date(cells[0]):
        days = [day for day in read_days(table, condition.column, date_order) if day]
        return f"{subject} has dates from {min(days)} to {max(days)}."
    return f"{subject} has {listed(values)}."
