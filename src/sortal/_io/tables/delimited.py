"""CSV and TSV. Every cell stays the string that it was."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from typing import BinaryIO, NamedTuple

from sortal._io.messages import InputError, counted, notify
from sortal._io.tables.body import Body, announce, headings_of
from sortal._io.tables.cells import as_cell, utf8
from sortal._io.tables.decoding import MAX_CHARACTERS
from sortal._io.tables.dialects import NO_SEPARATOR, Dialect, find_dialect
from sortal._io.tables.formulas import guard, is_guarded, unguard
from sortal._io.tables.kinds import WORDS, kind_of
from sortal._io.tables.lines import without_trailing_blanks
from sortal._io.tables.sources import Source
from sortal._io.tables.table import Original, Row, Table

# A row's number as a spreadsheet shows it, its cells, and the number of the line that it starts on.
Record = tuple[int, list[str], int]
_LEAST_TEXT_AGREEMENT = 0.9  # of the lines of a .txt file with the header's width


def read_delimited(source: Source) -> Table:
    return _make_table(find_dialect(source))


def read_if_evident(source: Source) -> Table | None:
    """For a file whose name does not say that it is a table, as Excel's "Unicode Text" is."""
    dialect = find_dialect(source)
    if source.header_row or (dialect.separator != NO_SEPARATOR and _is_evident(dialect)):
        return _make_table(dialect)
    return None


def _is_evident(dialect: Dialect) -> bool:
    layout = dialect.layout
    has_tabs = dialect.separator == "\t"
    if dialect.is_spaced or not layout.body:
        return False
    if has_tabs and (layout.is_named or dialect.source.text.encoding.startswith("utf-16")):
        return True
    is_marked = layout.is_evident or dialect.source.header_row == 0
    return is_marked and dialect.agreement >= _LEAST_TEXT_AGREEMENT


def _make_table(dialect: Dialect) -> Table:
    source = dialect.source
    file = dialect.source.text
    scan = _scan(dialect)
    is_lone = dialect.separator == NO_SEPARATOR
    if scan.stray_quote and _lacks_quoting(dialect, scan):
        dialect = replace(dialect, has_quoting=False)
        if not is_lone:
            notify(
                f"The quote in line {scan.stray_quote:,} of {file.path} does not enclose a cell, "
                "so the file's quotes are read as part of its texts."
            )
        scan = _scan(dialect)
    elif scan.stray_quote and not scan.is_broken:
        notify(
            f"A quoted cell in line {scan.stray_quote:,} of {file.path} takes in further lines "
            'that look like rows. If they are, put that cell in quotes, with its own written as "".'
        )
    layout = dialect.layout
    headings = headings_of(layout, range(scan.width), file.path)
    columns = list(headings)
    announce(layout, len(columns), source, "line")
    records = _Records(dialect, scan.width)

    def rows() -> Iterator[Row]:
        for _, cells, _ in records:
            yield dict(zip(columns, map(unguard, cells), strict=False))

    has_tabs = source.suffix == ".tsv" or (source.suffix == ".txt" and dialect.separator == "\t")
    table = Table(
        file.path,
        columns,
        rows,
        format=".tsv" if has_tabs else ".csv",
        has_header=bool(layout.header),
        separator="," if is_lone else dialect.separator,
        needs_bom=file.encoding not in ("utf-8", "ascii"),
        header_row=layout.header_row,
        encoding=file.encoding,
        headings=headings,
    )
    return replace(table, original=Original(columns, partial(_write_copy, records)))


def _read_below_header(dialect: Dialect) -> Iterator[Record]:
    start = dialect.line_of(dialect.layout.start)
    reader = dialect.reader(islice(dialect.source.text.lines(), start, None), strict=True)
    line = start + 1
    try:
        for number, cells in enumerate(reader, dialect.layout.start):
            yield number, cells, line
            line = start + reader.line_num + 1
    except csv.Error as error:
        place = f"{dialect.source.path}, line {line}"
        if "field limit" in str(error):
            raise InputError(
                f"{place}: a cell is longer than the limit of {MAX_CHARACTERS:,} characters."
            ) from error
        raise _QuoteError(place, line) from error


class _QuoteError(InputError):
    def __init__(self, place: str, line: int) -> None:
        super().__init__(
            f"{place}: a quoted cell is not closed properly. Close it, and write a quote inside "
            'it as "".'
        )
        self.line = line


class _Scan(NamedTuple):
    """What only the whole file shows."""

    width: int  # without the blank columns at the end, which spreadsheets add
    stray_quote: int  # the first line with a quote that seems not to be quoting, or 0
    is_broken: bool


def _scan(dialect: Dialect) -> _Scan:
    layout = dialect.layout
    full = dialect.width
    width = layout.named_width or 1
    stray = 0
    last_cells = [""]
    last_line = 0
    past_the_end: Record = (0, [], 0)  # so that the last row is looked at too
    try:
        for _, cells, line in chain(_read_below_header(dialect), [past_the_end]):
            had_several_lines = line != last_line + 1
            if not stray and had_several_lines and _takes_in_rows(last_cells, dialect):
                stray = last_line
            if width < full == len(cells):
                # After an unquoted comma, the rest of a text would start with a space.
                used = (at for at in range(width, full) if cells[at][:1].strip())
                width = max(used, default=width - 1) + 1
            last_cells = cells
            last_line = line
    except _QuoteError as error:
        return _Scan(width, stray or error.line, is_broken=True)
    return _Scan(width, stray, is_broken=False)


def _lacks_quoting(dialect: Dialect, scan: _Scan) -> bool:
    """Many programs write tabs, or a text a line, with no quoting. Few write commas so."""
    if dialect.separator in ("\t", NO_SEPARATOR):
        return True
    line = next(islice(dialect.source.text.lines(), scan.stray_quote - 1, None))
    if not scan.is_broken or line.count('"') % 2:
        return False
    # It is a quotation at the start of a text, if no cell of the file needs quoting.
    rows = _read_below_header(replace(dialect, has_quoting=False))
    return all(len(cells) == dialect.width for _, cells, _ in rows if cells)


def _takes_in_rows(cells: list[str], dialect: Dialect) -> bool:
    """Whether a row of several lines would be as many whole rows, were its quotes only text."""
    text = dialect.separator.join(cells).replace("\r", "\n")
    rows = [line.split(dialect.separator) for line in text.split("\n") if line]
    if len(rows) < 2 or dialect.width == 1 or any(len(row) != dialect.width for row in rows):
        return False
    columns = dialect.layout.columns.items()
    ids = [at for at, x in columns if x.holds_values and x.is_core and at < dialect.width]
    if not ids:  # commas are common in prose, and tabs are not
        return dialect.separator == "\t"
    return all(any(any(map(str.isdigit, row[at])) for at in ids) for row in rows)


class _Records:
    """The rows of a file that are records, each with a cell for every column."""

    def __init__(self, dialect: Dialect, width: int) -> None:
        self.dialect = dialect
        self._width = width
        self._body = Body(dialect.layout, dialect.source.path)
        self._named = dialect.layout.named_width or width
        self._has_told = False

    def __iter__(self) -> Iterator[Record]:
        if self.dialect.separator == NO_SEPARATOR:
            return self._read_one_column()
        return self._read_several_columns()

    def _read_one_column(self) -> Iterator[Record]:
        rows = _read_below_header(self.dialect)
        texts = without_trailing_blanks(NO_SEPARATOR.join(x) if x else None for _, x, _ in rows)
        return ((at, [text], 0) for at, text in enumerate(texts, self.dialect.layout.start))

    def _read_several_columns(self) -> Iterator[Record]:
        dialect = self.dialect
        width = self._width
        rows = (row for row in _read_below_header(dialect) if any(map(str.strip, row[1])))
        records = rows if dialect.source.header_row == 0 else self._body.records(rows)
        short_rows = 0
        first_short_line = 0
        for row in records:
            _, cells, line = row
            if len(cells) != width:
                self._check_cells(cells, line)
                if len(cells) < self._named:
                    short_rows += 1
                    first_short_line = first_short_line or line
                cells[:] = cells[:width] + [""] * (width - len(cells))
            yield row
        if short_rows and not self._has_told:
            self._has_told = True
            notify(
                f"{dialect.source.path} has {counted(short_rows, 'row')} with too few cells, the "
                f"first in line {first_short_line:,}. The last cells are read as empty."
            )

    def _check_cells(self, cells: list[str], line: int) -> None:
        """A row may leave out empty cells at its end, or have more. None may be out of place."""
        dialect = self.dialect
        named = self._named
        if len(cells) < named:
            # What follows an unquoted line break has words where the table has ids or dates.
            first = dialect.layout.columns.get(0)
            is_sound = not (first and first.holds_values and kind_of(cells[0]) in WORDS)
        else:
            end = named if len(cells) > dialect.width else self._width
            is_sound = not any(map(str.strip, cells[end:]))
        if not is_sound:
            raise InputError(
                f"{dialect.source.path}, line {line}: the row has {counted(len(cells), 'cell')}, "
                f"and the {'header names' if dialect.layout.header else 'first row has'} "
                f"{counted(named, 'column')}. Mend the row, or put quotes around any "
                f"cell that holds {dialect.separator!r} or a line break."
            )


def write_csv(file: BinaryIO, columns: Sequence[str], rows: Iterable[Row], like: Table) -> None:
    """A CSV keeps the separator of the one that it came from."""
    separator = like.separator if like.format == ".csv" else ","
    _write(file, _make_lines(columns, rows, like), like, separator)


def write_tsv(file: BinaryIO, columns: Sequence[str], rows: Iterable[Row], like: Table) -> None:
    _write(file, _make_lines(columns, rows, like), like, "\t")


def _make_lines(columns: Sequence[str], rows: Iterable[Row], like: Table) -> Iterator[list[str]]:
    yield from like.header_for(columns)
    for row in rows:
        yield list(map(as_cell, map(row.get, columns)))


def _write_copy(
    records: _Records, file: BinaryIO, added: Sequence[str], rows: Iterable[Row], like: Table
) -> None:
    """Titles, empty rows and footers stay where they were."""
    dialect = records.dialect
    columns = [*like.columns, *added]
    layout = dialect.layout

    def lines() -> Iterator[list[str]]:
        header = iter(like.header_for(columns))
        numbers = {line.number for line in layout.header}
        for number, cells, _ in dialect.rows():
            if number < layout.start:
                yield next(header) if number in numbers else list(map(unguard, cells))
        yield from header  # it is left if the file had none
        below = _read_below_header(dialect)
        for (wanted, _, _), row in zip(records, rows, strict=True):
            for number, cells, _ in below:
                if number == wanted:
                    break
                yield list(map(unguard, cells))
            yield list(map(as_cell, map(row.get, columns)))
        yield from (list(map(unguard, cells)) for _, cells, _ in below)

    _write(file, lines(), like, "\t" if like.format == ".tsv" else like.separator)


def _write(file: BinaryIO, lines: Iterable[list[str]], like: Table, separator: str) -> None:
    text = utf8(file)
    guarded = 0
    text.write("\ufeff" if like.needs_bom else "")
    writer = csv.writer(text, delimiter=separator)
    for cells in lines:
        safe = list(map(guard, cells))
        if safe != cells and any(map(is_guarded, safe)):
            guarded += 1
        writer.writerow(safe)
    if guarded:
        notify(
            f"In {counted(guarded, 'row')}, a cell that a spreadsheet would run as a formula has "
            "an apostrophe put before it. Sortal reads it back without; .xlsx output needs none."
        )
