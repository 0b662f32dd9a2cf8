"""Users' tables, in and out."""

from collections.abc import Iterable
from pathlib import Path

from sortal._files import TextFile
from sortal._messages import InputError
from sortal._tables.columns import TEXT_HEADINGS, find_column, read_texts, text_columns
from sortal._tables.delimited import read_delimited
from sortal._tables.lines import read_jsonl, read_plain
from sortal._tables.table import Row, Table
from sortal._tables.writing import output_format, write_rows

__all__ = [
    "Row",
    "Table",
    "find_column",
    "output_format",
    "read_delimited",
    "read_table",
    "read_texts",
    "text_columns",
    "write_rows",
]


def read_table(path: Path, encoding: str | None = None, expected: Iterable[str] = ()) -> Table:
    """Open a table by its extension. The `expected` column names help to find its header."""
    suffix = path.suffix.lower()
    if path.is_file() and suffix not in (".csv", ".tsv", ".jsonl", ".ndjson", ".txt", ""):
        raise InputError(
            f"Cannot read {path}: the name must end in .csv, .tsv, .jsonl or, "
            "for one text a line, .txt. Save it in one of those formats."
        )
    file = TextFile.at(path, encoding)
    if suffix in (".csv", ".tsv"):
        table = read_delimited(file, TEXT_HEADINGS | {name.strip().lower() for name in expected})
    else:
        table = read_plain(file) if suffix in (".txt", "") else read_jsonl(file)
    if next(table.rows(), None) is None:
        raise InputError(f"{path} has no rows. Check that it is the right file.")
    return table
