"""Choosing the sheet that holds the texts, and reading its cells as a table."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from statistics import mean
from typing import Any, NamedTuple

from sortal._io.messages import Advice, InputError, Option, listed, notify
from sortal._io.tables.body import Body, announce, headings_of
from sortal._io.tables.cells import as_cell
from sortal._io.tables.kinds import Column, Kind, Line, loosely, word_count
from sortal._io.tables.layout import JUDGED_ROWS, Layout, find_layout
from sortal._io.tables.package import Area
from sortal._io.tables.sources import Source
from sortal._io.tables.table import Heading, Row, Table

MAX_ROWS = 1_048_576  # Excel's own
MAX_CELLS = 100_000_000
_SIZE_ROWS = 20  # sheets that both have this many rows are as large as each other
_SEARCHED_ROWS = 1000  # a sheet that is empty down to here loses to any other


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


def read_sheet(sheet: Sheet, others: Sequence[Sheet], source: Source) -> Placed:
    grid, cells_read = [], 0
    for number, cells in enumerate(sheet.rows(), 1):
        cells_read += len(cells)
        if number > MAX_ROWS or cells_read > MAX_CELLS:
            raise too_large(source)
        cells = _strip_padding(cells)
        if cells:
            grid.append((number, cells))
    layout = find_layout(_take_first_lines(iter(grid), source), source)
    own = [cells for number, cells in grid if number >= (layout.header_row or layout.start)]
    # Empty columns on the left are a margin.
    left = min((next(i for i, x in enumerate(row) if x is not None) for row in own), default=0)
    places = range(left, max(map(len, own), default=1))
    below = [row for row in grid if row[0] >= layout.start]
    if source.header_row != 0:
        below = [row for row in below if not _skip_totals(sheet, *row, source)]
    if len(places) == 1:  # in a lone column, an empty cell is an empty text
        filled, end = dict(below), below[-1][0] if below else 0
        below = [(number, filled.get(number, [])) for number in range(layout.start, end + 1)]
    elif source.header_row != 0:
        below = [*Body(layout, source.path).records(below)]
    headings = headings_of(layout, places, source.path)
    if len(layout.header) == 1:  # cells to the right of the header are given a heading
        last = max(layout.header[0].filled) - left
        headings |= {name: Heading((name,)) for name in [*headings][last + 1 :]}
    columns, blanks = [*headings], [None] * len(places)
    announce(layout, len(columns), source.path, "row")

    def rows() -> Iterator[Row]:
        return (dict(zip(columns, cells[left:] + blanks, strict=False)) for _, cells in below)

    table = Table(source.path, columns, rows, ".xlsx", bool(layout.header), needs_bom=True)
    names = [each.name for each in others if each.is_visible or each is sheet]
    table = replace(
        table, sheets=names, sheet=sheet.name, header_row=layout.header_row, headings=headings
    )
    return Placed(table, layout, places, [number for number, _ in below])


def _skip_totals(sheet: Sheet, number: int, cells: list[Any], source: Source) -> bool:
    """Whether this is a table's totals row, and holds nothing else. If so, a notice names it."""
    area = sheet.totals.get(number)
    if area is None:
        return False
    line = Line(number, [*map(as_cell, cells)])
    if not all(area.left <= at + 1 <= area.right for at in line.filled):
        return False
    notify(f"Skipped the totals in row {number:,} of {source.path}: {listed([str(line)])}.")
    return True


def _strip_padding(cells: list[Any]) -> list[Any]:
    while cells and cells[-1] is None:
        cells.pop()
    return cells


def _take_first_lines(rows: Iterator[tuple[int, list[Any]]], source: Source) -> list[Line]:
    lines = (Line(number, [*map(as_cell, cells)]) for number, cells in rows)
    return [*islice((x for x in lines if x.filled), JUDGED_ROWS + (source.header_row or 0))]


def choose_sheet(sheets: Sequence[Sheet], source: Source) -> Sheet:
    """The one with the columns that the user named, or else the first that holds texts."""
    visible = [sheet for sheet in sheets if sheet.is_visible]
    names = listed(sheet.name for sheet in visible)
    wanted = source.sheet
    if wanted is not None:
        for sheet in sheets:
            if sheet.name.strip().lower() == wanted.strip().lower():
                return sheet
        raise InputError(
            f"{source.path} has no sheet {wanted!r}.",
            Advice("Give ", Option("sheet"), f" one of: {names}."),
        )
    if not visible:
        raise InputError(f"{source.path} has no rows. Check that it is the right file.")
    if len(visible) == 1:
        return visible[0]
    glances = [_Glance(sheet, source) for sheet in visible]
    most = max(len(glance.lines) for glance in glances)
    chosen = max(glances, key=lambda glance: glance.rank(most)).sheet
    notify(
        f"Reading the sheet {chosen.name!r}, of {names}.",
        Advice("Choose with ", Option("sheet"), "."),
    )
    return chosen


@dataclass(frozen=True)
class _Glance:
    """The first rows of a sheet."""

    sheet: Sheet
    source: Source

    @cached_property
    def lines(self) -> list[Line]:
        rows = islice(self.sheet.rows(), _SEARCHED_ROWS + (self.source.header_row or 0))
        return _take_first_lines(enumerate(map(_strip_padding, rows), 1), self.source)

    def rank(self, most_rows: int) -> tuple[bool, int, int, bool]:
        try:
            layout = find_layout(self.lines, self.source)
        except InputError:  # it has nothing in the row that was given as the header
            return False, 0, 0, False
        names = {loosely(cell) for line in layout.header for cell in line.filled.values()}
        is_small = 2 * len(self.lines) < min(most_rows, _SIZE_ROWS)
        asks = any(Kind.PROMPT in line.kinds for line in layout.header)
        is_bare = sum(column.is_core for column in layout.columns.values()) <= 1
        is_cover_note = (
            is_bare and not (layout.is_named or asks) and 2 * len(self.lines) < most_rows
        )
        levels = [self._text_level(layout, at, column) for at, column in layout.columns.items()]
        level = 0 if is_cover_note else max(levels, default=0)
        return bool(layout.body), len(names & self.source.expected), level, not is_small

    def _text_level(self, layout: Layout, at: int, column: Column) -> int:
        """2 for a column of sentences, 1 for one that may be of short texts, and else 0."""
        if column.holds_values:
            return 0
        is_named = any(
            loosely(line.filled[at]) in self.source.headings or line.kinds[at] is Kind.PROMPT
            for line in layout.header
            if at in line.filled
        )
        words = mean(word_count(cell[:1000]) for cell in column.cells)
        is_varied = is_named or len({*column.cells}) > min(len(column.cells) // 2, 10)
        is_prose = words >= 6 or 2 * column.kinds[Kind.STATEMENT] >= len(column.cells)
        if is_varied and words >= 3 and 3 * len(column.cells) >= len(layout.body):
            return 2 if is_named or is_prose else 1
        return int(is_named)
