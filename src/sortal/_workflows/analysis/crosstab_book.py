"""Crosstabs as a workbook that is ready to be pasted into slides."""

import re
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import openpyxl
from openpyxl.styles import Alignment, Border, Font, PatternFill, Side
from openpyxl.utils import get_column_letter

from sortal._io.files import replacing
from sortal._workflows.analysis.crosstabs import HIGHER, LOWER, SIGNS, Cell, Crosstab, Group

_UNWRITABLE = re.compile("[\0-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")
_DARK = "1F4E5A"  # of the headings, as in the report
_GREY = "6B747C"  # of what matters less, such as a base
_RULE = Side("thin", "D5D9DC")  # between the rows
_TINTS = {HIGHER: "D8EEE9", LOWER: "FBE5D8"}


def save_book(path: Path, tables: Sequence[Crosstab]) -> None:
    """A sheet of shares, one with their intervals too, and one with a row for each cell."""
    book = openpyxl.Workbook()
    book.remove(book.worksheets[0])
    for title, with_intervals in (("Shares", False), ("With intervals", True)):
        sheet = book.create_sheet(title)
        sheet.sheet_view.showGridLines = False
        sheet.page_setup.orientation, sheet.page_setup.fitToHeight = "landscape", 0
        sheet.sheet_properties.pageSetUpPr.fitToPage = True
        longest = max((len(line.label) for table in tables for line in table.lines), default=0)
        sheet.column_dimensions["A"].width = min(45, max(16, longest + 3))
        top = 1
        for table in tables:
            top = _lay_out(sheet, top, table, with_intervals) + 2
    records = [
        ({"question": table.question} if len(tables) > 1 else {}) | record
        for table in tables
        for record in table.records()
    ]
    sheet = book.create_sheet("Data")
    for row, values in enumerate([*records[:1], *(each.values() for each in records)], 1):
        for column, value in enumerate(values, 1):
            _put(sheet, row, column, value)
    with replacing(path) as file:
        book.save(file)


def _put(sheet: Any, row: int, column: int, value: object, size: int = 11, **font: Any) -> Any:
    is_text = isinstance(value, str)
    cell = sheet.cell(row, column, _UNWRITABLE.sub(" ", str(value)) if is_text else value)
    if is_text:
        cell.data_type = "s"  # or "=1" would be a formula
    cell.font = Font("Calibri", size, **font)
    return cell


def _lay_out(sheet: Any, row: int, table: Crosstab, with_intervals: bool) -> int:
    """Returns the first row under it."""
    groups = table.groups
    columns = " and ".join(dict.fromkeys(group.by for group in groups if group.by))
    title = (table.question or "Labels") + f", by {columns}" * bool(columns)
    _put(sheet, row, 1, title, bold=True, size=13, color=_DARK)
    _head(sheet, row + 1, groups)
    row += 3
    bases: dict[str, list[float]] = {"Base (rows)": [group.base for group in groups]}
    if table.is_weighted:
        bases["Effective base"] = [round(group.effective_base) for group in groups]
    for name, values in bases.items():
        _put(sheet, row, 1, name, color=_GREY)
        for column, value in enumerate(values, 2):
            _centre(_put(sheet, row, column, value, color=_GREY)).number_format = "#,##0"
        row = _ruled(sheet, row, len(groups))
    for line in table.lines:
        label = _put(sheet, row, 1, line.label, italic=not line.is_label)
        label.alignment = Alignment(vertical="center", wrap_text=True)
        for column, (group, cell) in enumerate(zip(groups, line.cells, strict=True), 2):
            _share(sheet, row, column, group, cell, with_intervals)
        row = _ruled(sheet, row + with_intervals, len(groups))
    for row, note in enumerate(table.notes(), row):  # noqa: B020
        _put(sheet, row, 1, note, size=9, color=_GREY)
    return row + 1


def _head(sheet: Any, row: int, groups: Sequence[Group]) -> None:
    """Two rows: each column's name over its groups, and the groups' own names."""
    for at, texts in enumerate(([x.by for x in groups], [x.heading for x in groups])):
        for column, text in enumerate(["", *texts], 1):
            cell = _centre(_put(sheet, row + at, column, text or None, bold=True, color="FFFFFF"))
            cell.fill = PatternFill("solid", _DARK)
    start = 2
    for _, run in groupby(group.by for group in groups):
        end = start + len([*run]) - 1
        sheet.merge_cells(start_row=row, end_row=row, start_column=start, end_column=end)
        for line in (row, row + 1):
            sheet.cell(line, start).border = Border(left=Side("medium", "FFFFFF"))
        start = end + 1
    for column, group in enumerate(groups, 2):
        width = min(24, max(12, len(group.heading) + 3))
        sheet.column_dimensions[get_column_letter(column)].width = width


def _share(sheet: Any, row: int, column: int, group: Group, cell: Cell, interval: bool) -> None:
    colour = _GREY if group.is_small else "000000"
    made = [_put(sheet, row, column, round(cell.share, 4), bold=bool(cell.differs), color=colour)]
    # The mark is in the format, so that the cell stays a number that can be charted.
    made[0].number_format = f'0%" {SIGNS[cell.differs]}"' if cell.differs else "0%"
    if interval:
        span = f"{100 * cell.low:.0f} to {cell.high:.0%}"
        made.append(_put(sheet, row + 1, column, span, size=9, color=_GREY))
    for each in map(_centre, made):
        if cell.differs:
            each.fill = PatternFill("solid", _TINTS[cell.differs])


def _centre(cell: Any) -> Any:
    cell.alignment = Alignment(horizontal="center", vertical="center", wrap_text=True)
    return cell


def _ruled(sheet: Any, row: int, groups: int) -> int:
    """Draws a line under a row, and returns the next."""
    for column in range(1, groups + 2):
        sheet.cell(row, column).border = Border(bottom=_RULE)
    return row + 1
