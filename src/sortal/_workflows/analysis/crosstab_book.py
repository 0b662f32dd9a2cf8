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
        sheet.page_setup.orientation = "landscape"
        sheet.page_setup.fitToHeight = 0
        sheet.sheet_properties.pageSetUpPr.fitToPage = True
        longest = max((len(line.label) for table in tables for line in table.lines), default=0)
        sheet.column_dimensions["A"].width = min(45, max(16, longest + 3))
        top = 1
        for table in tables:
            top = _write_crosstab(sheet, top, table, with_intervals) + 2
    _write_data(book.create_sheet("Data"), tables)
    with replacing(path) as file:
        book.save(file)


def _write_data(sheet: Any, tables: Sequence[Crosstab]) -> None:
    records = []
    for table in tables:
        start = {"question": table.question} if len(tables) > 1 else {}
        records += [start | record for record in table.list_records()]
    for row, record in enumerate(records, 2):
        for column, (heading, value) in enumerate(record.items(), 1):
            if row == 2:
                _put(sheet, 1, column, heading)
            _put(sheet, row, column, value)


def _put(sheet: Any, row: int, column: int, value: object, size: int = 11, **font: Any) -> Any:
    is_text = isinstance(value, str)
    cell = sheet.cell(row, column, _UNWRITABLE.sub(" ", str(value)) if is_text else value)
    if is_text:
        cell.data_type = "s"  # or "=1" would be a formula
    cell.font = Font("Calibri", size, **font)
    return cell


def _write_crosstab(sheet: Any, row: int, table: Crosstab, with_intervals: bool) -> int:
    """Returns the first row under it."""
    groups = table.groups
    columns = " and ".join(dict.fromkeys(group.by for group in groups if group.by))
    title = table.question or "Labels"
    if columns:
        title += f", by {columns}"
    _put(sheet, row, 1, title, bold=True, size=13, color=_DARK)
    _write_headings(sheet, row + 1, groups)
    row += 3
    bases: dict[str, list[float]] = {"Base (rows)": [group.base for group in groups]}
    if table.is_weighted:
        bases["Effective base"] = [round(group.effective_base) for group in groups]
    for name, values in bases.items():
        _put(sheet, row, 1, name, color=_GREY)
        for column, value in enumerate(values, 2):
            _centre(_put(sheet, row, column, value, color=_GREY)).number_format = "#,##0"
        row = _end_row(sheet, row, len(groups))
    for line in table.lines:
        label = _put(sheet, row, 1, line.label, italic=not line.is_label)
        label.alignment = Alignment(vertical="center", wrap_text=True)
        for column, (group, cell) in enumerate(zip(groups, line.cells, strict=True), 2):
            _write_share(sheet, row, column, group, cell, with_intervals)
        if with_intervals:
            row += 1
        row = _end_row(sheet, row, len(groups))
    for note in table.notes():
        _put(sheet, row, 1, note, size=9, color=_GREY)
        row += 1
    return row


def _write_headings(sheet: Any, row: int, groups: Sequence[Group]) -> None:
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


def _write_share(
    sheet: Any, row: int, column: int, group: Group, cell: Cell, interval: bool
) -> None:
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


def _end_row(sheet: Any, row: int, groups: int) -> int:
    """Draws a line under a row, and returns the next."""
    for column in range(1, groups + 2):
        sheet.cell(row, column).border = Border(bottom=_RULE)
    return row + 1
