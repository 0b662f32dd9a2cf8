"""The formats of tables. A new one is a file of its own, and a line in `FORMATS`."""

import pickle
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO, NamedTuple

from sortal._io.files import replacing
from sortal._io.messages import Advice, InputError, Option, check_whole_number, listed, notify
from sortal._io.tables import delimited, folders, jsons, papers, parquet, spss, workbooks, xlsx
from sortal._io.tables.evident import TEXT_HEADINGS
from sortal._io.tables.headings import is_position
from sortal._io.tables.kinds import loosely
from sortal._io.tables.sources import STANDARD_INPUT, Source
from sortal._io.tables.table import Original, Row, Table, Writer, extends, weight
from sortal._io.tables.text_files import read_text_file
from sortal._io.values import chunks


class Format(NamedTuple):
    read: Callable[[Source], Table]
    write: Writer | None = None
    signature: bytes | None = None  # how its files begin, whatever they are called
    # Refuses, before any long work, what it would not be able to write.
    check: Callable[[Sequence[str], Iterable[Row]], None] = lambda columns, rows: None
    holds_provenance: bool = False


def _read_xls(source: Source) -> Table:
    """One that is no workbook. Many programs give that name to text, so that Excel opens it."""
    if source.head(200).lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<"):
        raise InputError(
            f"{source.path} is a web page or XML under the name of a workbook. "
            "Open it in a spreadsheet, and save it as .xlsx."
        )
    return delimited.read_delimited(source)


FORMATS = {
    ".csv": Format(delimited.read_delimited, delimited.write_csv),
    ".tsv": Format(delimited.read_delimited, delimited.write_tsv),
    ".xlsx": Format(
        workbooks.read_workbook,
        xlsx.write_xlsx,
        workbooks.ZIP,
        xlsx.check_fits,
        holds_provenance=True,
    ),
    ".xls": Format(_read_xls),
    ".xlsb": Format(workbooks.read_workbook),
    ".xlsm": Format(workbooks.read_workbook),
    ".ods": Format(workbooks.read_workbook),
    ".parquet": Format(
        parquet.read_parquet,
        parquet.write_parquet,
        b"PAR1\x15",
        parquet.check_installed,
        holds_provenance=True,
    ),
    ".json": Format(jsons.read_json, jsons.write_json),
    ".jsonl": Format(jsons.read_jsonl, jsons.write_jsonl),
    ".ndjson": Format(jsons.read_jsonl, jsons.write_jsonl),
    ".sav": Format(spss.read_spss, signature=spss.SIGNATURE),
    ".zsav": Format(spss.read_spss),
    ".ris": Format(papers.read_papers),
    ".nbib": Format(papers.read_papers),
    ".ciw": Format(papers.read_papers),
    ".txt": Format(read_text_file),
}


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
    wanted = {loosely(name) for name in expected if name.strip() and not is_position(name)}
    if path != STANDARD_INPUT and path.is_dir():
        table = folders.read_folder(path, encoding)
    else:
        source = replace(
            Source.at(path, name), encoding=encoding, sheet=sheet, header_row=header_row
        )
        table = _read(replace(source, headings={*headings, *wanted}, expected=wanted))
    if sheet is not None and table.sheet is None:
        raise InputError(
            Option("sheet"), f" is for workbooks, and {table.path} is not one. Leave it out."
        )
    if header_row is not None and table.header_row is None:
        raise InputError(
            Option("header_row"),
            f" is for workbooks and delimited files, and {table.path} is neither. Leave it out.",
        )
    if not table.columns or next(table.rows(), None) is None:
        no_header = Advice("If its header is a record, give ", Option("header_row", 0), ".")
        hint = no_header if table.header_row else ""
        if table.sheets[1:]:
            raise InputError(
                f"The sheet {table.sheet!r} of {table.path} has no rows.",
                Advice("Give ", Option("sheet"), f" one of: {listed(table.sheets)}."),
                hint,
            )
        raise InputError(f"{table.path} has no rows. Check that it is the right file.", hint)
    return table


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
    if re.match(r'\{\s*("|$)|\[\s*(["{]|$)', first):
        return replace(jsons.read_json(source), format=".jsonl", original=None)
    cells = [cell.strip(' "').lower() for cell in re.split("[,;\t|]", first)]
    if source.headings & {*cells} or (cells[1:] and not re.search("[,;|] |[.!?]$", first)):
        return delimited.read_delimited(source)
    return read_text_file(source)


def output_format(path: Path) -> str:
    suffix = path.suffix.lower()
    if suffix not in FORMATS or not FORMATS[suffix].write:
        written = ", ".join(name for name, kind in FORMATS.items() if kind.write)
        raise InputError(f"Cannot write {path}: the name must end in one of {written}.")
    return suffix


def holds_provenance(path: Path) -> bool:
    """Whether a file of this name has room inside it for where its results came from."""
    kind = FORMATS.get(path.suffix.lower())
    return kind is not None and kind.holds_provenance


def piped_format(table: Table) -> str:
    """A pipe gets text."""
    return {".xlsx": ".csv", ".parquet": ".jsonl"}.get(table.format, table.format)


def check_writable(
    format: str, columns: Sequence[str], like: Table, *, keep_layout: bool = False
) -> None:
    """Refuse, before any long work, to write all of `like` with these columns, if it would fail."""
    if keep_layout:
        _check_copyable(format, like)
    FORMATS[format].check(columns, like.rows())


def _check_copyable(format: str, like: Table) -> None:
    if like.original and like.original.obstacle:
        raise InputError(
            Option("keep_layout", True),
            f" cannot copy {like.path}: {like.original.obstacle}, or leave it out.",
        )
    if format.replace(".ndjson", ".jsonl") != like.format:
        raise InputError(
            Option("keep_layout", True),
            f" writes a copy of {like.path}, so give ",
            Option("output"),
            f" a name that ends in {like.format}, or leave it out.",
        )


def write_rows(
    file: BinaryIO,
    format: str,
    columns: Sequence[str],
    rows: Iterable[Row],
    like: Table,
    *,
    keep_layout: bool = False,
    provenance: str | Callable[[], str] = "",
) -> None:
    """`like` is the table that the rows came from, whose conventions they keep.

    If they are all of its rows, with more columns, the output may be a copy of its file.
    `provenance` goes inside a format that has room for it. A function is called after the last row.
    """
    like = replace(like, provenance=provenance if callable(provenance) else lambda: provenance)
    if keep_layout:
        _check_copyable(format, like)
    original = like.original
    if original and format == like.format and (added := _find_added(columns, original)):
        is_whole = keep_layout
        if not keep_layout and (original.is_default or format == ".xlsx"):
            rows, is_whole = _compare_with_own(rows, like)
        if is_whole and (keep_layout or original.is_default):
            original.write_copy(file, added, rows, like)
            return
        if is_whole:
            mend = Advice("To keep them, give ", Option("keep_layout", True), ".")
            notify(
                "The output has the table alone, without any titles, other sheets, formulas or "
                f"colours of {like.path}.",
                "" if original.obstacle else mend,
            )
    write = FORMATS[format].write
    assert write is not None
    write(file, columns, rows, like)


def _find_added(columns: Sequence[str], original: Original) -> Sequence[str]:
    own = len(original.columns)
    return columns[own:] if list(columns[:own]) == original.columns else ()


def _compare_with_own(rows: Iterable[Row], like: Table) -> tuple[Iterator[Row], bool]:
    """The rows again, and whether they are the table's own. They wait on disk meanwhile."""
    waiting, own = tempfile.TemporaryFile(), like.rows()  # noqa: SIM115
    count, is_whole = 0, True
    for chunk in chunks(rows, 1000, weight, 10_000_000):
        is_whole = is_whole and all(extends(row, next(own, None)) for row in chunk)
        pickle.dump(chunk, waiting)
        count += 1

    def again() -> Iterator[Row]:
        with waiting:
            waiting.seek(0)
            for _ in range(count):
                yield from pickle.load(waiting)

    return again(), is_whole and next(own, None) is None


def save_rows(
    path: Path,
    columns: Sequence[str],
    rows: Iterable[Row],
    like: Table,
    *,
    keep_layout: bool = False,
    provenance: str | Callable[[], str] = "",
) -> None:
    format = output_format(path)
    with replacing(path, is_precious=True) as file:
        write_rows(
            file, format, columns, rows, like, keep_layout=keep_layout, provenance=provenance
        )
