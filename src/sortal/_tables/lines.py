"""Reading files with one record a line: JSON Lines, and plain text."""

import json
from collections.abc import Iterable, Iterator

from sortal._files import TextFile
from sortal._messages import InputError
from sortal._tables.table import Row, Table


def without_trailing_blanks(lines: Iterable[str | None]) -> Iterator[str]:
    """A blank line (None) is an empty text, unless only blank lines follow it."""
    blanks = 0
    for line in lines:
        if line is None:
            blanks += 1
        else:
            yield from [""] * blanks
            blanks = 0
            yield line


def read_plain(file: TextFile) -> Table:
    def rows() -> Iterator[Row]:
        lines = (line.rstrip("\r\n") or None for line in file.lines())
        return ({"text": line} for line in without_trailing_blanks(lines))

    return Table(file.path, ["text"], rows, ".csv")


def read_jsonl(file: TextFile) -> Table:
    def rows() -> Iterator[Row]:
        for number, line in enumerate(file.lines(), 1):
            if line.strip():
                yield _record(line, f"{file.path}, line {number}")

    columns = dict.fromkeys(key for row in rows() for key in row)
    return Table(file.path, list(columns), rows, ".jsonl")


def _record(line: str, place: str) -> Row:
    mend = 'Each line must be one object, such as {"text": "..."}.'
    try:
        record = json.loads(line, strict=False)
    except (ValueError, RecursionError) as error:
        cause = error.msg if isinstance(error, json.JSONDecodeError) else "too long or too deep"
        raise InputError(f"{place}: not valid JSON ({cause}). {mend}") from error
    if isinstance(record, str):
        return {"text": record}
    if not isinstance(record, dict):
        raise InputError(f"{place}: not a JSON object. {mend}")
    return record
