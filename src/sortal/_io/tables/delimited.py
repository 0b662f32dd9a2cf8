"""CSV and TSV. Every cell stays the string that it was."""

import csv
import functools
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import BinaryIO

from sortal._io.messages import InputError, counted, notify
from sortal._io.tables.cells import as_cell, utf8
from sortal._io.tables.formulas import guard, unguard
from sortal._io.tables.layout import Layout, find_layout
from sortal._io.tables.lines import without_trailing_blanks
from sortal._io.tables.sources import MAX_CHARACTERS, Source, TextFile
from sortal._io.tables.table import Row, Table, column_names

_HEAD_LINES, _HEAD_CHARACTERS = 200, 2_000_000  # the layout is judged on this much
_NO_SEPARATOR = "\x1f"


def read_delimited(source: Source) -> Table:
    file = source.text
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CHARACTERS))
    head, size = [], 0
    for line in islice(file.lines(), _HEAD_LINES):
        head.append(line[:_HEAD_CHARACTERS])
        if (size := size + len(line)) > _HEAD_CHARACTERS and len(head) > 2:
            break
    layout = find_layout(head, source.headings)
    titles = [line for line in head[: layout.first_line] if line.strip(' \t\r\n,;|"')]
    if titles := [line for line in titles if not line.lower().lstrip('"').startswith("sep=")]:
        notify(f"Skipped {counted(len(titles), 'line')} above the header of {file.path}.")
    columns = column_names([unguard(cell.strip()) for cell in layout.header or ["text"]], file.path)
    if layout.separator:
        rows = functools.partial(_rows, file, layout, columns)
    else:
        rows = functools.partial(_single_cells, file, layout, columns[0])
    return Table(
        file.path,
        columns,
        rows,
        format=".tsv" if source.suffix == ".tsv" else ".csv",
        has_header=layout.header is not None,
        separator=layout.separator or ",",
        needs_bom=file.encoding not in ("utf_8", "utf-8", "ascii"),
    )


def _records(file: TextFile, layout: Layout) -> Iterator[tuple[int, list[str]]]:
    """Each record below the header, with the number of the line that it starts on."""
    lines = islice(file.lines(), layout.first_line, None)
    reader = csv.reader(lines, delimiter=layout.separator or _NO_SEPARATOR, strict=True)
    number = layout.first_line + 1
    try:
        for index, cells in enumerate(reader):
            if index or layout.header is None:
                yield number, cells
            number = layout.first_line + reader.line_num + 1
    except csv.Error as error:
        cause = (
            f"a cell is longer than the limit of {MAX_CHARACTERS:,} characters"
            if "field limit" in str(error)
            else 'a quoted cell is not closed properly. Close it, and write a quote inside it as ""'
        )
        raise InputError(f"{file.path}, line {number}: {cause}.") from error


def _rows(file: TextFile, layout: Layout, columns: list[str]) -> Iterator[Row]:
    width = len(columns)
    for number, cells in _records(file, layout):
        if not any(map(str.strip, cells)):
            continue
        if len(cells) < width or any(map(str.strip, cells[width:])):
            raise InputError(
                f"{file.path}, line {number}: the row has {counted(len(cells), 'cell')}, and the "
                f"header names {counted(width, 'column')}. Mend the row, or put quotes around "
                f"any cell that holds {layout.separator!r} or a line break."
            )
        yield dict(zip(columns, map(unguard, cells), strict=False))


def _single_cells(file: TextFile, layout: Layout, column: str) -> Iterator[Row]:
    try:
        for _ in _records(file, layout):
            pass
        cells = (
            _NO_SEPARATOR.join(cells) if cells else None for _, cells in _records(file, layout)
        )
    except InputError:  # the quotes are no CSV quoting, so they belong to the texts
        lines = islice(file.lines(), layout.first_line + (layout.header is not None), None)
        cells = (line.rstrip("\r\n") or None for line in lines)
    return ({column: unguard(cell)} for cell in without_trailing_blanks(cells))


def write_csv(file: BinaryIO, columns: Sequence[str], rows: Iterable[Row], like: Table) -> None:
    """A CSV keeps the separator of the one that it came from."""
    _write(file, columns, rows, like, like.separator if like.format == ".csv" else ",")


def write_tsv(file: BinaryIO, columns: Sequence[str], rows: Iterable[Row], like: Table) -> None:
    _write(file, columns, rows, like, "\t")


def _write(
    file: BinaryIO, columns: Sequence[str], rows: Iterable[Row], like: Table, separator: str
) -> None:
    text, guarded = utf8(file), 0
    text.write("\ufeff" if like.needs_bom else "")
    writer = csv.writer(text, delimiter=separator)
    writer.writerow(map(guard, columns))
    for row in rows:
        cells = [*map(as_cell, map(row.get, columns))]
        safe = [*map(guard, cells)]
        guarded += safe != cells
        writer.writerow(safe)
    if guarded:
        notify(
            f"In {counted(guarded, 'row')}, a cell that a spreadsheet would run as a formula has "
            "an apostrophe put before it. Sortal reads it back without; .xlsx output needs none."
        )
