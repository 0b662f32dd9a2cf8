"""Opening a file, a folder or standard input as a table, whatever its format."""

import re
from collections.abc import Iterable, Set
from dataclasses import replace
from pathlib import Path

from sortal._io.messages import Advice, InputError, Option, check_whole_number, listed
from sortal._io.tables import delimited, folders, jsons, workbooks
from sortal._io.tables.evident import TEXT_HEADINGS
from sortal._io.tables.formats import FORMATS
from sortal._io.tables.headings import is_position
from sortal._io.tables.kinds import normalise_heading
from sortal._io.tables.sources import STANDARD_INPUT, Source
from sortal._io.tables.table import Table
from sortal._io.tables.text_files import read_text_file

_JSON_START = re.compile(r'\{\s*("|$)|\[\s*(["{]|$)')
_SEPARATOR = re.compile("[,;\t|]")
_PROSE = re.compile("[,;|] |[.!?]$")  # a space after a comma, or a sentence's end


def read_table(
    path: Path,
    encoding: str | None = None,
    expected: Iterable[str] = (),
    sheet: str | None = None,
    headings: Set[str] = TEXT_HEADINGS,
    header_row: int | None = None,
    *,
    name: str = "",
) -> Table:
    """Open a table. The `expected` column names help to find its sheet and its header.

    `name` is what messages call a file that the user knows by another, such as an upload.
    """
    if header_row is not None:
        check_whole_number(header_row, "header_row", 0)
    if path != STANDARD_INPUT and path.is_dir():
        table = _require_rows(folders.read_folder(path, encoding))
    else:
        source = replace(
            Source.at(path, name), encoding=encoding, sheet=sheet, header_row=header_row
        )
        table = read_source(source, expected, headings)
    if sheet is not None and table.sheet is None:
        raise InputError(
            Option("sheet"), f" is for workbooks, and {table.path} is not one. Leave it out."
        )
    if header_row is not None and table.header_row is None:
        raise InputError(
            Option("header_row"),
            f" is for workbooks and delimited files, and {table.path} is neither. Leave it out.",
        )
    return table


def read_source(
    source: Source, expected: Iterable[str] = (), headings: Set[str] = TEXT_HEADINGS
) -> Table:
    """The same, for a file that has been found already."""
    wanted = {normalise_heading(x) for x in expected if x.strip() and not is_position(x)}
    return _require_rows(_read(replace(source, headings={*headings, *wanted}, expected=wanted)))


def _require_rows(table: Table) -> Table:
    if table.columns and next(table.rows(), None) is not None:
        return table
    no_header = Advice("If its header is a record, give ", Option("header_row", 0), ".")
    hint = no_header if table.header_row else ""
    if len(table.sheets) > 1:
        raise InputError(
            f"The sheet {table.sheet!r} of {table.path} has no rows.",
            Advice("Give ", Option("sheet"), f" one of: {listed(table.sheets)}."),
            hint,
        )
    raise InputError(f"{table.path} has no rows. Check that it is the right file.", hint)


def _read(source: Source) -> Table:
    start = source.head(8)
    if start.startswith(workbooks.OLDER_OFFICE):
        return workbooks.read_workbook(source)
    for kind in FORMATS.values():
        if kind.signature and start.startswith(kind.signature):
            return kind.read(source)
    if not source.suffix:
        return _read_unnamed(source)
    if source.suffix not in FORMATS:
        raise InputError(
            f"Cannot read {source.path}: the name must end in one of {', '.join(FORMATS)}. "
            "Save it in one of those formats."
        )
    return FORMATS[source.suffix].read(source)


def _read_unnamed(source: Source) -> Table:
    """Standard input has no extension. It is a text a line, unless it is evidently more."""
    first = next((line for line in source.text.lines() if line.strip()), "").strip()
    if _JSON_START.match(first):
        return replace(jsons.read_json(source), format=".jsonl", original=None)
    cells = [cell.strip(' "').lower() for cell in _SEPARATOR.split(first)]
    has_heading = not source.headings.isdisjoint(cells)
    if has_heading or (len(cells) > 1 and not _PROSE.search(first)):
        return delimited.read_delimited(source)
    return read_text_file(source)
