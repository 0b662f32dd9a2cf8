"""Writing rows as CSV, TSV or JSON Lines."""

import codecs
import csv
import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import BinaryIO

from sortal._messages import InputError, counted, notify
from sortal._tables.formulas import guard
from sortal._tables.table import Row, Table

_FORMATS = {".csv": ".csv", ".tsv": ".tsv", ".jsonl": ".jsonl", ".ndjson": ".jsonl"}


def output_format(path: Path) -> str:
    if path.suffix.lower() not in _FORMATS:
        raise InputError(f"Cannot write {path}: the name must end in .csv, .tsv or .jsonl.")
    return _FORMATS[path.suffix.lower()]


def write_rows(
    file: BinaryIO, format: str, columns: Sequence[str], rows: Iterable[Row], like: Table
) -> None:
    """Write UTF-8. A CSV keeps the separator of the table that it came from."""
    # A lone surrogate is written as \udXXX, which in JSON is that very character.
    text = codecs.getwriter("utf-8")(file, "backslashreplace")
    if format == ".jsonl":
        for row in rows:
            text.write(json.dumps(row, ensure_ascii=False) + "\n")
        return
    if like.needs_bom:
        text.write("\ufeff")
    separator = "\t" if format == ".tsv" else like.separator if like.format == ".csv" else ","
    writer = csv.writer(text, delimiter=separator)
    writer.writerow(map(guard, columns))
    guarded = 0
    for row in rows:
        cells = [_cell(row.get(column)) for column in columns]
        safe = [guard(cell) for cell in cells]
        guarded += safe != cells
        writer.writerow(safe)
    if guarded:
        notify(
            f"In {counted(guarded, 'row')}, a cell that a spreadsheet would run as a formula has "
            "an apostrophe put before it. Sortal reads it back without; .jsonl output needs none."
        )


def _cell(value: object) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, ensure_ascii=False)
