"""The formats of tables. A new one is a file of its own, and a line in `FORMATS`."""

import re
from collections.abc import Callable, Iterable, Sequence, Set
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO, NamedTuple

from sortal._io.files import replacing
from sortal._io.messages import InputError
from sortal._io.tables import delimited, jsons, lines, parquet, xlsx
from sortal._io.tables.columns import TEXT_HEADINGS
from sortal._io.tables.sources import STANDARD_INPUT, Source
from sortal._io.tables.table import Row, Table

Writer = Callable[[BinaryIO, Sequence[str], Iterable[Row], Table], None]


class Format(NamedTuple):
    read: Callable[[Source], Table]
    write: Writer | None = None
    signature: bytes | None = None  # how its files begin, whatever they are called
    # Refuses, before any long work, what it would not be able to write.
    check: Callable[[Sequence[str], Iterable[Row]], None] = lambda columns, rows: None


FORMATS = {
    ".csv": Format(delimited.read_delimited, delimited.write_csv),
    ".tsv": Format(delimited.read_delimited, delimited.write_tsv),
    ".xlsx": Format(xlsx.read_xlsx, xlsx.write_xlsx, b"PK\3\4", xlsx.check_fits),
    ".parquet": Format(
        parquet.read_parquet, parquet.write_parquet, b"PAR1\x15", parquet.check_installed
    ),
    ".json": Format(jsons.read_json, jsons.write_json),
    ".jsonl": Format(jsons.read_jsonl, jsons.write_jsonl),
    ".ndjson": Format(jsons.read_jsonl, jsons.write_jsonl),
    ".txt": Format(lines.read_plain),
}
_OLDER_OFFICE = b"\xd0\xcf\x11\xe0"


def read_table(
    path: Path,
    encoding: str | None = None,
    expected: Iterable[str] = (),
    sheet: str | None = None,
    headings: Set[str] = TEXT_HEADINGS,
    header_row: int | None = None,
) -> Table:
    """Open a table. The `expected` column names help to find its header."""
    if path != STANDARD_INPUT and path.is_dir():
        table = lines.read_folder(path, encoding)
    else:
        headings = {*headings, *(name.strip().lower() for name in expected)}
        source = replace(Source.at(path), encoding=encoding, sheet=sheet, headings=headings)
        table = _read(replace(source, header_row=header_row))
    if sheet is not None and table.format != ".xlsx":
        raise InputError(f"--sheet is for .xlsx files, and {table.path} is not one. Leave it out.")
    if not table.columns or next(table.rows(), None) is None:
        raise InputError(f"{table.path} has no rows. Check that it is the right file.")
    return table


def _read(source: Source) -> Table:
    if (start := source.head(8)).startswith(_OLDER_OFFICE):
        raise InputError(
            f"{source.path} is an older Excel file, or has a password. Save it as a plain .xlsx."
        )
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
    if re.match(r'\{\s*("|$)|\[\s*(["{]|$)', first):
        return replace(jsons.read_json(source), format=".jsonl")
    cells = [cell.strip(' "').lower() for cell in re.split("[,;\t|]", first)]
    if source.headings & {*cells} or (cells[1:] and not re.search("[,;|] |[.!?]$", first)):
        return delimited.read_delimited(source)
    return lines.read_plain(source)


def output_format(path: Path) -> str:
    if (suffix := path.suffix.lower()) not in FORMATS or not FORMATS[suffix].write:
        written = ", ".join(name for name, kind in FORMATS.items() if kind.write)
        raise InputError(f"Cannot write {path}: the name must end in one of {written}.")
    return suffix


def piped_format(table: Table) -> str:
    """A pipe gets text."""
    return {".xlsx": ".csv", ".parquet": ".jsonl"}.get(table.format, table.format)


def check_writable(
    format: str, columns: Sequence[str], like: Table, *, keep_layout: bool = False
) -> None:
    """Refuse, before any long work, to write all of `like` with these columns, if it would fail."""
    if keep_layout and format != like.format:
        raise InputError(
            f"--keep-layout writes a copy of {like.path}, so -o must end in {like.format} too."
        )
    FORMATS[format].check(columns, like.rows())


def write_rows(
    file: BinaryIO,
    format: str,
    columns: Sequence[str],
    rows: Iterable[Row],
    like: Table,
    *,
    keep_layout: bool = False,
) -> None:
    """`like` is the table that the rows came from, whose conventions they keep."""
    write = FORMATS[format].write
    assert write is not None
    write(file, columns, rows, like)


def save_rows(
    path: Path,
    columns: Sequence[str],
    rows: Iterable[Row],
    like: Table,
    *,
    keep_layout: bool = False,
) -> None:
    with replacing(path) as file:
        write_rows(file, output_format(path), columns, rows, like, keep_layout=keep_layout)
