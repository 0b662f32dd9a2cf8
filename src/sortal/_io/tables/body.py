"""From a layout to a table: its columns' names, its records, and notices of the other rows."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest
from pathlib import Path
from typing import Any, TypeVar

from sortal._io.messages import Advice, Option, counted, listed, notify
from sortal._io.tables.cells import as_cell
from sortal._io.tables.header_rows import IMPORT_ID, PLAIN_ANSWERS
from sortal._io.tables.kinds import WORDS, Kind, Line
from sortal._io.tables.layout import Layout
from sortal._io.tables.sources import Source
from sortal._io.tables.table import Heading, column_names

# A row's number and its cells, and after those whatever else its reader needs.
Numbered = TypeVar("Numbered", bound=tuple[int, Sequence[Any], *tuple[Any, ...]])

_MOST_FOOTER_ROWS = 40  # more rows than this are records, whatever they look like
_MOST_NAMED_ROWS = _MOST_FOOTER_ROWS  # so that a notice names every row that is left out
_FOOTER = re.compile(
    r"\s*((grand |sub)?totals?( \w+)?\W*(\d[\d,.]*( \w+)?)?\s*$|(sum|average|count):?\s*$"
    r"|(summe|gesamt|totaal|totale|suma):?\s*$"
    r"|\(?\d[\d,]* (rows?|records?)\b|page \d|end of (report|export|file)|©|copyright\b"
    r"|(report )?(exported|generated|printed|downloaded)( on| at| by| from|:| \d)"
    r"|(sources?|notes?|(applied )?filters?( applied)?):|confidential\b)",
    re.IGNORECASE,
)


def headings_of(layout: Layout, places: range, path: Path) -> dict[str, Heading]:
    """For each of the columns at `places`, its name and what the header has over it."""
    if not layout.header:
        names = [f"column {at + 1}" for at in range(len(places))] if len(places) > 1 else ["text"]
        return {name: Heading((name,)) for name in column_names(names, path)}
    stacks = [tuple(line.filled.get(at, "") for line in layout.header) for at in places]
    names = _name_columns(stacks)
    last_named = max((at for at, name in enumerate(names) if name), default=-1)
    names[last_named + 1 :] = [f"column {at + 1}" for at in range(last_named + 1, len(names))]
    headings = {}
    for name, stack in zip(column_names(names, path), stacks, strict=True):
        aliases = tuple(_find_alias(cell) for cell in stack if cell and cell != name)
        headings[name] = Heading(stack, aliases)
    return headings


def _name_columns(stacks: list[tuple[str, ...]]) -> list[str]:
    """A question that spans several columns is written over the first, with the choices below."""
    names = []
    question = ""
    for stack, following in zip_longest(stacks, stacks[1:], fillvalue=("",)):
        top, below = (*stack, "")[:2]
        question = top or question
        is_spanned = not top or (not following[0] and any(following))
        is_choice = bool(below) and not (top and below.lower() in PLAIN_ANSWERS)
        if is_spanned and is_choice:
            names.append(f"{question} - {below}" if question else below)
        else:
            names.append(top)
    return names


def _find_alias(cell: str) -> str:
    found = IMPORT_ID.match(cell)
    return found[1] if found else cell


def announce(layout: Layout, width: int, source: Source, unit: str) -> None:
    """Say what was chosen, if it is not one header in the first row. `unit` is row or line."""
    path = source.path
    titles = layout.titles
    if titles:
        notify(
            f"Skipped {counted(len(titles), unit)} above the header of {path}, which is in row "
            f"{layout.header_row}: {listed(map(str, titles), _MOST_NAMED_ROWS)}.",
            Advice("If the header is another row, give ", Option("header_row"), "."),
        )
    if len(layout.header) > 1:
        notify(
            f"Rows {layout.header_row} to {layout.header[-1].number} of {path} are its header, "
            "and any of them can name a column.",
            Advice("If it has one header row, give ", Option("header_row"), "."),
        )
    if not layout.header and layout.body and width > 1 and source.header_row != 0:
        notify(
            f"{path} has no header, so its first row is read as a record, and its columns are "
            "called 'column 1', 'column 2' and so on.",
            Advice("If it has one, give ", Option("header_row"), "."),
        )


class Body:
    """Picks the records out of the rows below the header of a table with several columns."""

    def __init__(self, layout: Layout, path: Path) -> None:
        self._layout = layout
        self._path = path
        self._has_told = False
        self._header = [line.filled for line in layout.header]
        self._first_cells = {line.cells[0].strip() for line in layout.header}
        self._core = {at: column for at, column in layout.columns.items() if column.is_core}

    def records(self, rows: Iterable[Numbered]) -> Iterator[Numbered]:
        """`rows` are those that are not empty. Left out are a footer, and the header again."""
        waiting: list[Numbered] = []  # a footer, unless a record follows
        repeated: list[int] = []
        previous = self._layout.start - 1
        for row in rows:
            number = row[0]
            cells = row[1]
            follows_gap = number > previous + 1
            previous = number
            first = cells[0] if type(cells[0]) is str else ""
            if first.strip() in self._first_cells and self._repeats_header(cells):
                repeated.append(number)
                continue
            if waiting or follows_gap or cells[0] in (None, "") or _FOOTER.match(first):
                line = _as_line(row)
                is_footer = self._may_be_footer(line, is_first=not waiting, follows_gap=follows_gap)
                if is_footer and len(waiting) < _MOST_FOOTER_ROWS:
                    waiting.append(row)
                    continue
                yield from waiting
                waiting = []
            yield row
        if not self._has_told:
            self._has_told = True
            self._tell(list(map(_as_line, waiting)), repeated)

    def _repeats_header(self, cells: Sequence[Any]) -> bool:
        """As it does where exports were joined end to end."""
        filled = _as_line((0, cells)).filled
        return len(filled) > 1 and filled in self._header

    def _may_be_footer(self, line: Line, *, is_first: bool, follows_gap: bool) -> bool:
        """A footer starts with words where values belong, and has no text where texts belong."""
        if len(self._core) < 2 or not line.filled:
            return False
        columns = self._layout.columns
        start = min(line.filled)
        is_marked = _FOOTER.match(line.filled[start]) is not None
        if is_first and not (is_marked or follows_gap):
            return False
        for at in line.filled.keys() & columns.keys():
            if at == start and is_marked:
                # In a column of texts it may be a text, which the rest of a record would show.
                is_alone = len(line.filled) == 1 and follows_gap
                if columns[at].holds_texts and not (is_alone or line.kinds[at] is Kind.NAME):
                    return False
            elif columns[at].holds_texts and line.kinds[at] in WORDS:
                return False
        if is_marked:
            return True
        if self._fits_the_columns(line) or line.kinds[start] not in WORDS:
            return False
        return not is_first or (start in columns and columns[start].holds_values)

    def _fits_the_columns(self, line: Line) -> bool:
        """Whether it fills every core column, and has no words where values belong."""
        for at, column in self._core.items():
            if at not in line.filled or (column.holds_values and line.kinds[at] in WORDS):
                return False
        return True

    def _tell(self, footer: list[Line], repeated: list[int]) -> None:
        if footer:
            notify(
                f"Skipped {counted(len(footer), 'row')} below the table in {self._path}, from row "
                f"{footer[0].number:,} on: {listed(map(str, footer), _MOST_NAMED_ROWS)}."
            )
        if repeated:
            numbers = ", ".join(map(str, repeated[:_MOST_NAMED_ROWS]))
            rest = " and more" if len(repeated) > _MOST_NAMED_ROWS else ""
            notify(f"Skipped the header where {self._path} repeats it, in row {numbers}{rest}.")


def _as_line(row: tuple[int, Sequence[Any], *tuple[Any, ...]]) -> Line:
    return Line(row[0], list(map(as_cell, row[1])))
