"""Choosing the sheet that holds the texts."""

from collections.abc import Sequence
from itertools import islice
from statistics import mean
from typing import NamedTuple

from sortal._io.messages import Advice, InputError, Option, listed, notify
from sortal._io.tables.kinds import Column, Kind, Line, count_words, normalise_heading
from sortal._io.tables.layout import Layout, find_layout
from sortal._io.tables.sheets import Sheet, strip_padding, take_first_lines
from sortal._io.tables.sources import Source

_SIZE_ROWS = 20  # sheets that both have this many rows are as large as each other
_SEARCHED_ROWS = 1000  # a sheet that is empty down to here loses to any other
_JUDGED_CHARACTERS = 1000  # of a cell
_MOST_CHOICES = 10  # a column with more distinct cells than this is no list of choices
_LEAST_TEXT_WORDS = 3  # in a cell, on average: fewer are a name or a status
_LEAST_PROSE_WORDS = 6  # more than a job's title has

# How surely a column holds texts.
_NO_TEXTS = 0
_SHORT_TEXTS = 1
_SENTENCES = 2


class _Rank(NamedTuple):
    """How likely a sheet is to be the one. An earlier field outweighs all the later ones."""

    has_records: bool = False
    named_columns: int = 0  # of those that the user named
    texts: int = _NO_TEXTS
    is_large: bool = False


def choose_sheet(sheets: Sequence[Sheet], source: Source) -> Sheet:
    """The one with the columns that the user named, or else the first that holds texts."""
    visible = [sheet for sheet in sheets if sheet.is_visible]
    names = listed(sheet.name for sheet in visible)
    wanted = source.sheet
    if wanted is not None:
        for sheet in sheets:
            if sheet.name.strip().lower() == wanted.strip().lower():
                return sheet
        raise InputError(
            f"{source.path} has no sheet {wanted!r}.",
            Advice("Give ", Option("sheet"), f" one of: {names}."),
        )
    if not visible:
        raise InputError(f"{source.path} has no rows. Check that it is the right file.")
    if len(visible) == 1:
        return visible[0]
    starts = [_read_start(sheet, source) for sheet in visible]
    most_rows = max(map(len, starts))
    ranks = [_rank_sheet(lines, most_rows, source) for lines in starts]
    chosen = visible[ranks.index(max(ranks))]
    notify(
        f"Reading the sheet {chosen.name!r}, of {names}.",
        Advice("Choose with ", Option("sheet"), "."),
    )
    return chosen


def _read_start(sheet: Sheet, source: Source) -> list[Line]:
    rows = islice(sheet.rows(), _SEARCHED_ROWS + (source.header_row or 0))
    return take_first_lines(enumerate(map(strip_padding, rows), 1), source)


def _rank_sheet(lines: list[Line], most_rows: int, source: Source) -> _Rank:
    try:
        layout = find_layout(lines, source)
    except InputError:  # it has nothing in the row that was given as the header
        return _Rank()
    names = {normalise_heading(cell) for line in layout.header for cell in line.filled.values()}
    has_question = any(Kind.PROMPT in line.kinds for line in layout.header)
    has_one_column = sum(column.is_core for column in layout.columns.values()) <= 1
    is_short = 2 * len(lines) < most_rows
    if has_one_column and is_short and not (layout.is_named or has_question):
        texts = _NO_TEXTS  # it is a cover note
    else:
        ratings = [
            _rate_column(column, at, layout, source) for at, column in layout.columns.items()
        ]
        texts = max(ratings, default=_NO_TEXTS)
    return _Rank(
        has_records=bool(layout.body),
        named_columns=len(names & source.expected),
        texts=texts,
        is_large=2 * len(lines) >= min(most_rows, _SIZE_ROWS),
    )


def _rate_column(column: Column, at: int, layout: Layout, source: Source) -> int:
    if column.holds_values:
        return _NO_TEXTS
    is_named = any(
        normalise_heading(line.filled[at]) in source.headings or line.kinds[at] is Kind.PROMPT
        for line in layout.header
        if at in line.filled
    )
    cells = column.cells
    words = mean(count_words(cell[:_JUDGED_CHARACTERS]) for cell in cells)
    could_be_texts = words >= _LEAST_TEXT_WORDS and 3 * len(cells) >= len(layout.body)
    if is_named:
        return _SENTENCES if could_be_texts else _SHORT_TEXTS
    is_varied = len(set(cells)) > min(len(cells) // 2, _MOST_CHOICES)
    if not (could_be_texts and is_varied):
        return _NO_TEXTS
    is_prose = words >= _LEAST_PROSE_WORDS or 2 * column.kinds[Kind.STATEMENT] >= len(cells)
    return _SENTENCES if is_prose else _SHORT_TEXTS
