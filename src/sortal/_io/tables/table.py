"""A user's table. Its rows can be read any number of times."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from sortal._io.messages import InputError

Row = dict[str, Any]
# Takes the file, the columns, the rows, and the table whose conventions they keep.
Writer = Callable[[BinaryIO, Sequence[str], Iterable[Row], "Table"], None]
MAX_COLUMNS = 16_384  # as in Excel


class Heading(NamedTuple):
    cells: tuple[str, ...]  # as they came, one from each row of the header
    aliases: tuple[str, ...] = ()  # the column's other names, such as a survey's question


@dataclass(frozen=True)
class Original:
    """The file that a table came from, for writing a copy of it with more columns."""

    columns: list[str]
    write_copy: Writer  # is given the added columns alone, and all of the table's rows
    is_default: bool = False  # whether the output is a copy even without `keep_layout`
    obstacle: str = ""  # why no copy can be written, if none can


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
    header_row: int | None = None  # counted from 1, and 0 for no header
    encoding: str | None = None
    headings: dict[str, Heading] = field(default_factory=dict)  # of every column, or of none
    original: Original | None = None
    text_columns: Sequence[str] = ()  # where the format says which they are
    # What Sortal recorded inside the file about its results, or "". A writer calls it last.
    provenance: Callable[[], str] = str

    def header_for(self, columns: Sequence[str]) -> list[list[str]]:
        """The header's rows as they came, if `columns` are this table's own and then others."""
        own = len(self.headings)
        if not own or list(columns[:own]) != list(self.headings):
            return [list(columns)]
        first, *others = zip(*(heading.cells for heading in self.headings.values()), strict=True)
        added = list(columns[own:])
        blanks = [""] * len(added)
        return [list(first) + added] + [list(row) + blanks for row in others]


def extends(row: Row, own: Row | None) -> bool:
    """Whether `row` is the table's `own` with more cells. Texts are enough to tell."""
    if own is None:
        return False
    return all(row.get(name) == cell for name, cell in own.items() if type(cell) is str)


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
    """Distinct names: a repeated one gets its position."""
    check_width(len(header), path)
    names: dict[str, None] = {}
    for position, name in enumerate(header, 1):
        while name in names:
            name = f"{name} ({position})".strip()
        names[name] = None
    return list(names)
