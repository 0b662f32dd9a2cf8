"""Finding the header of a sheet or a delimited file, from its first rows.

The first row is the header unless it looks like those below, or a later row is a better header and
no record lies above that.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from sortal._io.messages import Advice, InputError, Option
from sortal._io.tables.header_rows import QUESTION_CODE, count_header_rows, count_survey_rows
from sortal._io.tables.kinds import Column, Kind, Line, describe_columns
from sortal._io.tables.row_signs import RowSigns
from sortal._io.tables.sources import Source

JUDGED_ROWS = 100  # that are not empty
_MOST_TITLE_ROWS = 40  # a header further down has to start a table of its own
_MOST_TITLE_SENTENCES = 3  # above a table that has fewer
_LEAST_HEADER_SIGNS = 2  # a record may show one by chance
_TITLE_CHARACTERS = 100  # a title says what it is at its start
_TITLE = re.compile(r"^# |\b(export(ed)?|report|survey|results|tickets|20\d\d)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Layout:
    titles: Sequence[Line]
    header: Sequence[Line]  # empty if there is none
    body: Sequence[Line]  # its first rows
    is_named: bool = False  # the header has a name that is known, or that the user gave
    is_evident: bool = False  # it has such a name, or words over a column of values

    @cached_property
    def columns(self) -> dict[int, Column]:
        return describe_columns(self.body)

    @property
    def header_row(self) -> int:
        return self.header[0].number if self.header else 0

    @property
    def named_width(self) -> int:
        """How many columns there are up to the last heading, or 0 if there is no header."""
        return max((max(line.filled) + 1 for line in self.header), default=0)

    @property
    def start(self) -> int:
        """The number of the first row that can be a record."""
        if self.header:
            return self.header[-1].number + 1
        return self.body[0].number if self.body else 1


def find_layout(lines: Sequence[Line], source: Source) -> Layout:
    """`lines` are the first rows that are not empty."""
    if source.header_row == 0 or not lines:
        return Layout([], [], lines)
    if source.header_row is None:
        at = _choose_header(lines, source)
    else:
        at = _find_row(lines, source.header_row, source)
    signs = RowSigns(lines, at, source)
    if source.header_row is None and at == 0 and not signs.is_header:
        return Layout([], [], lines)
    end = at + count_header_rows(lines, at, source)
    is_named = signs.is_known or signs.is_wanted
    is_evident = is_named or signs.over_values > 0 or end > at + 1
    return Layout(lines[:at], lines[at:end], lines[end:], is_named, is_evident)


def _find_row(lines: Sequence[Line], number: int, source: Source) -> int:
    for at, line in enumerate(lines):
        if line.number == number:
            return at
    raise InputError(
        f"Row {number:,} of {source.path} is empty.",
        Advice(
            "Give ",
            Option("header_row"),
            " the number of the row that names the columns, counted from 1.",
        ),
    )


def _choose_header(lines: Sequence[Line], source: Source) -> int:
    """The position of the likeliest. Each row in turn challenges the best so far."""
    best_at = 0
    best = RowSigns(lines, 0, source)
    has_records = False
    for at in range(1, len(lines)):
        if at == best_at + 1 and count_survey_rows(lines, best_at, source) > 1:
            break
        is_far = has_records or at > _MOST_TITLE_ROWS
        if is_far and not _may_start_a_table(lines, at):
            continue
        row = RowSigns(lines, at, source)
        above = lines[:at]
        below = lines[at + 1 :]
        if not below:
            is_allowed = not (has_records or best.is_known) and _heads_an_empty_table(row, above)
        elif is_far and not _follows_a_summary(row, best, above):
            is_allowed = False
        else:
            is_allowed = row.is_wanted or _is_table_below(row, above, below)
        if is_allowed and _is_better_header(row, best):
            best_at = at
            best = row
        elif row.is_record or row.line.is_personal:
            has_records = True
    return best_at


def _may_start_a_table(lines: Sequence[Line], at: int) -> bool:
    """It follows an empty row, or is wider than any above it."""
    is_widest = all(len(line.filled) < len(lines[at].filled) for line in lines[:at])
    return is_widest or lines[at].number > lines[at - 1].number + 1


def _heads_an_empty_table(row: RowSigns, above: Sequence[Line]) -> bool:
    has_only_titles = len(above) <= 2 and all(len(line.filled) == 1 for line in above)
    return has_only_titles and row.is_known and len(row.line.filled) > 1


def _follows_a_summary(row: RowSigns, earlier: RowSigns, above: Sequence[Line]) -> bool:
    """Whether the texts are below this row, and the table above it has none."""
    if row.is_wanted and not earlier.is_wanted:
        return True
    has_texts = any(column.holds_texts for column in describe_columns(above[1:]).values())
    if has_texts or earlier.is_known or Kind.PROMPT in earlier.line.kinds:
        return False
    is_widest = all(len(line.filled) < row.count_filled(row.line) for line in above)
    return row.over_texts > 0 and row.over_values > 0 and (row.is_known or is_widest)


def _is_table_below(row: RowSigns, above: Sequence[Line], below: Sequence[Line]) -> bool:
    """Otherwise the row only begins a footer."""
    texts_above = sum(line.has_text for line in above)
    texts_below = sum(line.has_text for line in below)
    if texts_above > max(texts_below, _MOST_TITLE_SENTENCES):
        return False
    if any(line.is_personal for line in above) and not (row.is_known and row.over_values):
        return False
    return row.is_known or row.over_texts > 0 or len(below) >= len(above)


def _is_better_header(row: RowSigns, earlier: RowSigns) -> bool:
    """Whether `row` is the header, and `earlier` only a title."""
    if max(row.like_values, row.like_texts) > row.over_values:
        return False
    if row.is_wanted != earlier.is_wanted:
        return row.is_wanted
    if len(row.core) <= 1 and len(row.line.filled) == 1:
        return _heads_a_lone_column(row, earlier)
    if not row.columns:
        return row.is_known

    title = earlier.line
    is_wider = row.count_named(row.line) > row.count_filled(title)
    if not (row.over_values or row.is_known):
        # With no strong sign, the earlier row has to leave half of the columns unnamed.
        is_title_narrow = 2 * row.count_named(title) <= len(row.core)
        has_weak_sign = row.over_texts > 0 or row.follows_gap or not earlier.is_known
        return is_wider and is_title_narrow and has_weak_sign and not row.repeats
    is_title_alone = len(title.filled) == 1 and len(row.line.filled) > 1
    signs = [
        row.over_values > 0,
        row.is_known,
        row.follows_gap,
        is_wider,
        is_title_alone,
        _is_caption(title),
    ]
    return sum(signs) - earlier.is_known >= _LEAST_HEADER_SIGNS


def _is_caption(line: Line) -> bool:
    """As "Generated: 2026-09-01" is, or "Ticket export"."""
    first = next(iter(line.filled.values()))
    return Kind.VALUE in line.kinds or ":" in str(line) or _TITLE.search(first) is not None


def _heads_a_lone_column(row: RowSigns, earlier: RowSigns) -> bool:
    """Any line of a lone column could be a text, so very little is taken for a title."""
    title = earlier.line
    if Kind.PROMPT in title.kinds:
        return False
    if earlier.is_known:
        return row.is_known and row.follows_gap
    follows_a_title = _TITLE.search(str(row.previous)[:_TITLE_CHARACTERS]) is not None
    if not (row.follows_gap or follows_a_title or row.line.number == title.number + 1):
        return False
    if row.is_known:
        return True
    if Kind.STATEMENT in title.kinds or not _TITLE.search(str(title)) or not row.over_texts:
        return False
    is_question = Kind.PROMPT in row.line.kinds or QUESTION_CODE.search(str(row.line)) is not None
    return is_question or row.follows_gap
