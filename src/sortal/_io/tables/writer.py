"""Writing rows in any format: as a new table, or into a copy of the file that they came from."""

import pickle
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

from sortal._io.files import replacing
from sortal._io.messages import Advice, InputError, Option, notify
from sortal._io.tables.formats import FORMATS
from sortal._io.tables.table import Original, Row, Table, extends, weight
from sortal._io.values import chunks

_WAITING_ROWS = 1000  # that are in memory at once, on their way to the disk
_WAITING_CHARACTERS = 10_000_000  # fewer rows, if they are long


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
    added = _find_added(columns, original) if original and format == like.format else ()
    if original and added:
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
    """The columns that follow the file's own, if all of those come first."""
    own = len(original.columns)
    return columns[own:] if list(columns[:own]) == original.columns else ()


def _compare_with_own(rows: Iterable[Row], like: Table) -> tuple[Iterator[Row], bool]:
    """The rows again, and whether they are the table's own. They wait on disk meanwhile."""
    waiting = tempfile.TemporaryFile()  # noqa: SIM115 - it is closed once it has been read
    own = like.rows()
    count = 0
    is_whole = True
    for chunk in chunks(rows, _WAITING_ROWS, weight, _WAITING_CHARACTERS):
        is_whole = is_whole and all(extends(row, next(own, None)) for row in chunk)
        pickle.dump(chunk, waiting)
        count += 1

    def read_again() -> Iterator[Row]:
        with waiting:
            waiting.seek(0)
            for _ in range(count):
                yield from pickle.load(waiting)

    return read_again(), is_whole and next(own, None) is None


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
