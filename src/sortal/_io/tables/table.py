"""A user's table. Its rows can be read any number of times."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sortal._io.messages import InputError

Row = dict[str, Any]
MAX_COLUMNS = 16_384  # as in Excel


@dataclass(frozen=True)
class Table:
    path: Path
    columns: list[str]
    rows: Callable[[], Iterator[Row]]
    format: str  # the extension of the format that it came in, or of the nearest that is written
    has_header: bool = True
    separator: str = ","
    needs_bom: bool = False  # it came from Excel, which reads UTF-8 only after a byte-order mark
    types: dict[str, Any] = field(default_factory=dict)  # of columns, as that format states them
    choices: dict[str, list[str]] = field(default_factory=dict)  # for a spreadsheet's drop-downs
    # What was chosen in reading it. Each is None, or empty, where the format has no such choice.
    sheets: Sequence[str] = ()  # the names of a workbook's sheets
    sheet: str | None = None
    header_row: int | None = None  # as --header-row counts: from 1, and 0 for no header
    encoding: str | None = None


def weight(row: Row) -> int:
    """About the memory that a row takes."""
    return sum([len(cell) if type(cell) is str else 16 for cell in row.values()])


def check_width(width: int, path: Path) -> None:
    if width > MAX_COLUMNS:
        raise InputError(f"{path} has more than the limit of {MAX_COLUMNS:,} columns. Remove some.")


def keys_of(rows: Iterable[Row], path: Path) -> list[str]:
    """The columns of rows that need not all have the same ones."""
    columns: Row = {}
    for row in rows:
        columns |= row
        check_width(len(columns), path)
    return list(columns)


def column_names(header: Sequence[str], path: Path) -> list[str]:
    """Distinct names. Blank ones at the end are only the padding that spreadsheets add."""
    cells = list(header)
    while len(cells) > 1 and not cells[-1]:
        cells.pop()
    check_width(len(cells), path)
    if cells[0].isdigit() and any(len(name.split()) > 3 for name in cells):
        raise InputError(
            f"The first row of {path} looks like data, not column names. "
            "Add a header row, such as: id,text"
        )
    names: dict[str, None] = {}
    for position, name in enumerate(cells, 1):
        while name in names:
            name = f"{name} ({position})".strip()
        names[name] = None
    return list(names)
