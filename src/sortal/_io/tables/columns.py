"""Finding the column that the user named, or the one that evidently holds the texts."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import islice

from sortal._io.messages import InputError, listed, notify
from sortal._io.tables.table import Row, Table
from sortal._io.values import CELL_BREAK, as_string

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


def text_columns(table: Table, names: Sequence[str], never: Collection[str] = ()) -> list[str]:
    """The columns that --column names, or else the evident one, which is none of `never`."""
    if names:
        return [find_column(table, name, "--column") for name in names]
    if not (columns := [column for column in table.columns if column not in never]):
        raise InputError(f"{table.path} has no column of texts: only {listed(table.columns)}.")
    if (column := _evident_column(table, columns)) is None:
        raise InputError(
            f"It is not evident which column of {table.path} holds the texts. "
            f"Give --column one of: {listed(columns)}."
        )
    if not table.has_header:
        notify(f"{table.path} seems to have no header, so its first line is read as a text.")
    elif len(table.columns) > 1:
        notify(f"Reading the texts from the column {column!r}. Choose another with --column.")
    elif _key(column) not in TEXT_HEADINGS:
        notify(f"Reading the texts from the column {column!r}.")
    return [column]


def likeliest_column(table: Table, columns: Sequence[str]) -> str:
    """The evident one or, failing that, the wordiest."""
    return _evident_column(table, columns) or _words(table, columns).most_common(1)[0][0]


def _words(table: Table, columns: Sequence[str]) -> Counter[str]:
    words = Counter(dict.fromkeys(columns, 0))
    for row in islice(table.rows(), _SAMPLE_ROWS):
        for column in columns:
            if isinstance(cell := row.get(column), str):
                words[column] += len(_WORD.findall(cell[:1000]))
    return words


def _evident_column(table: Table, columns: Sequence[str]) -> str | None:
    """The one called "text"; else by far the wordiest; else the wordiest, if named like a text."""
    if len(columns) == 1:
        return columns[0]
    if called_text := [column for column in columns if _key(column) == "text"]:
        return called_text[0]
    (first, most), (_, next_most) = _words(table, columns).most_common(2)
    named = [column for column in columns if _key(column) in TEXT_HEADINGS]
    return first if most > 2 * next_most or named == [first] else None


def text_of(row: Row, columns: Sequence[str]) -> str:
    """A row's text, with several columns joined in the order given."""
    if len(columns) == 1:
        return as_string(row.get(columns[0]))
    return CELL_BREAK.join(filter(None, (as_string(row.get(column)) for column in columns)))


def with_texts(table: Table, columns: Sequence[str]) -> Iterator[tuple[Row, str]]:
    for number, row in enumerate(table.rows(), 1):
        try:
            yield row, text_of(row, columns)
        except InputError as error:
            raise InputError(f"{table.path}, row {number}: {error}") from error


def read_texts(table: Table, columns: Sequence[str]) -> Iterator[str]:
    return (text for _, text in with_texts(table, columns))
