"""Finding the column that the user named, or the one that evidently holds the texts."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from sortal._messages import InputError, listed, notify
from sortal._tables.table import Row, Table
from sortal._texts import as_text

TEXT_HEADINGS = frozenset(
    {"text", "texts", "message", "body", "comment", "comments", "review", "content", "feedback"}
    | {"answer", "response", "sentence", "description", "tweet"}
)
_SAMPLE_ROWS = 500
# Words, or single characters of the scripts that put no spaces between words.
_WORD = re.compile(r"[\u0e00-\u0e7f\u3040-\u9fff]|(?<!\S)[\"'(]?[^\W\d_]+[.,;:!?\"')]*(?!\S)")


def find_column(table: Table, name: str, flag: str) -> str:
    if name in table.columns:
        return name
    alike = [column for column in table.columns if _key(column) == _key(name)]
    if len(alike) != 1:
        raise InputError(
            f"{table.path} has no column {name!r}. Give {flag} one of: {listed(table.columns)}."
        )
    return alike[0]


def _key(name: str) -> str:
    return name.strip().lower()


def text_columns(table: Table, names: Sequence[str]) -> list[str]:
    if names:
        return [find_column(table, name, "--column") for name in names]
    if len(table.columns) == 1:
        if not table.has_header:
            notify(f"{table.path} seems to have no header, so its first line is read as a text.")
        elif _key(table.columns[0]) not in TEXT_HEADINGS:
            notify(f"Reading the texts from the column {table.columns[0]!r}.")
        return table.columns
    column = _evident_column(table)
    notify(f"Reading the texts from the column {column!r}. Choose another with --column.")
    return [column]


def _evident_column(table: Table) -> str:
    """The one called "text"; else by far the wordiest; else the wordiest, if named like a text."""
    if called_text := [column for column in table.columns if _key(column) == "text"]:
        return called_text[0]
    words = dict.fromkeys(table.columns, 0)
    for row in islice(table.rows(), _SAMPLE_ROWS):
        for column, cell in row.items():
            if isinstance(cell, str):
                words[column] += len(_WORD.findall(cell[:1000]))
    first, second = sorted(words, key=words.__getitem__, reverse=True)[:2]
    named = [column for column in table.columns if _key(column) in TEXT_HEADINGS]
    if words[first] > 2 * words[second] or named == [first]:
        return first
    raise InputError(
        f"It is not evident which column of {table.path} holds the texts. "
        f"Give --column one of: {listed(table.columns)}."
    )


def read_texts(table: Table, columns: Sequence[str]) -> Iterator[str | None]:
    """Each row's text, with several columns joined in the order given."""
    for number, row in enumerate(table.rows(), 1):
        try:
            yield _joined(row, columns)
        except InputError as error:
            raise InputError(f"{table.path}, row {number}: {error}") from error


def _joined(row: Row, columns: Sequence[str]) -> str | None:
    parts = [part for column in columns if (part := as_text(row.get(column)))]
    return parts[0] if len(parts) == 1 else as_text(" ".join(parts))
