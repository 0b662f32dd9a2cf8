"""Reading a sheet's cells as a table."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple

from sortal._io.messages import InputError, listed, notify
from sortal._io.tables.body import Body, announce, headings_of
from sortal._io.tables.cells import as_cell
from sortal._io.tables.kinds import Line
from sortal._io.tables.layout import JUDGED_ROWS, Layout, find_layout
from sortal._io.tables.package import Area
from sortal._io.tables.sources import Source
from sortal._io.tables.table import Heading, Row, Table

MAX_ROWS = 1_048_576  # Excel's own
MAX_CELLS = 100_000_000  # a sheet is held in memory

NumberedRow = tuple[int, list[Any]]  # its number, from 1, and its cells


@dataclass(frozen=True)
class Sheet:
    name: str
    is_visible: bool
    rows: Callable[[], Iterator[list[Any]]]  # from A1 on, with None for an empty cell
    totals: Mapping[int, Area] = field(default_factory=dict)  # Excel's tables, by their totals row


class Placed(NamedTuple):
    """A table, and where it lies on its sheet."""

    table: Table
    layout: Layout
    places: range  # of its columns, from 0
    numbers: list[int]  # of its records' rows, from 1


def too_large(source: Source) -> InputError:
    return InputError(
        f"{source.path} is past the limit of {MAX_ROWS:,} rows or {MAX_CELLS:,} cells. "
        "Save it as .csv."
    )


def _read_grid(sheet: Sheet, source: Source) -> list[NumberedRow]:
    """The rows that are not empty."""
    grid = []
    cells_read = 0
    for number, cells in enumerate(sheet.rows(), 1):
        cells_read += len(cells)
        if number > MAX_ROWS or cells_read > MAX_CELLS:
            raise too_large(source)
        cells = strip_padding(cells)
        if cells:
            grid.append((number, cells))
    return grid


def _find_places(grid: list[NumberedRow], layout: Layout) -> range:
    """The positions of the table's columns. Empty ones on the left are a margin."""
    top = layout.header_row or layout.start
    rows = [cells for number, cells in grid if number >= top]
    starts = (next(at for at, cell in enumerate(row) if cell is not None) for row in rows)
    return range(min(starts, default=0), max(map(len, rows), default=1))


def _find_records(
    grid: list[NumberedRow], layout: Layout, width: int, sheet: Sheet, source: Source
) -> list[NumberedRow]:
    rows = [(number, cells) for number, cells in grid if number >= layout.start]
    keeps_every_row = source.header_row == 0
    if not keeps_every_row:
        rows = [row for row in rows if not _skip_totals(sheet, *row, source)]
    if width == 1:  # in a lone column, an empty cell is an empty text
        filled = dict(rows)
        numbers = range(layout.start, max(filled, default=0) + 1)
        return [(number, filled.get(number, [])) for number in numbers]
    return rows if keeps_every_row else list(Body(layout, source.path).records(rows))


def read_sheet(sheet: Sheet, others: Sequence[Sheet], source: Source) -> Placed:
    grid = _read_grid(sheet, source)
    layout = find_layout(take_first_lines(iter(grid), source), source)
    places = _find_places(grid, layout)
    records = _find_records(grid, layout, len(places), sheet, source)
    headings = headings_of(layout, places, source.path)
    if len(layout.header) == 1:  # cells to the right of the header are given a heading
        last = max(layout.header[0].filled) - places.start
        headings |= {name: Heading((name,)) for name in list(headings)[last + 1 :]}
    columns = list(headings)
    blanks = [None] * len(places)
    announce(layout, len(columns), source, "row")

    def rows() -> Iterator[Row]:
        for _, cells in records:
            yield dict(zip(columns, cells[places.start :] + blanks, strict=False))

    table = Table(
        source.path,
        columns,
        rows,
        format=".xlsx",
        has_header=bool(layout.header),
        needs_bom=True,
        sheets=[each.name for each in others if each.is_visible or each.name == sheet.name],
        sheet=sheet.name,
        header_row=layout.header_row,
        headings=headings,
    )
    return Placed(table, layout, places, [number for number, _ in records])


def _skip_totals(sheet: Sheet, number: int, cells: list[Any], source: Source) -> bool:
    """Whether this is a table's totals row, and holds nothing else. If so, a notice names it."""
    area = sheet.totals.get(number)
    if area is None:
        return False
    line = Line(number, list(map(as_cell, cells)))
    if not all(area.left <= at + 1 <= area.right for at in line.filled):
        return False
    notify(f"Skipped the totals in row {number:,} of {source.path}: {listed([str(line)])}.")
    return True


def strip_padding(cells: list[Any]) -> list[Any]:
    while cells and cells[-1] is None:
        cells.pop()
    return cells


def take_first_lines(rows: Iterator[NumberedRow], source: Source) -> list[Line]:
    lines = (Line(number, list(map(as_cell, cells))) for number, cells in rows)
    return list(islice((x for x in lines if x.filled), JUDGED_ROWS + (source.header_row or 0)))
