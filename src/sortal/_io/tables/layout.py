"""Finding the header of a sheet or a delimited file, from its first rows.

A header differs from the rows below it: it has words over a column of numbers, and a short name
over a column of sentences. The first row is the header unless it looks like those below, or a
later row is a better header and no record lies above that.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from sortal._io.messages import Advice, InputError, Option
from sortal._io.tables.kinds import WORDS, Column, Kind, Line, loosely
from sortal._io.tables.sources import Source

JUDGED_ROWS = 100  # that are not empty
_MOST_TITLE_ROWS = 40
_MOST_TITLE_SENTENCES = 3  # above a table that has fewer
_COMPARED_ROWS = 60  # below a row that may be the header
_LEAST_SUBHEADING_SIGNS = 3  # a first record may have a rare choice or two by chance
# SurveyMonkey's second row has these under a question that has one column.
_OPEN_ANSWER = "open-ended response"
PLAIN_ANSWERS = frozenset({"response", _OPEN_ANSWER})
IMPORT_ID = re.compile(r"""\{["']ImportId["']: ?["']([^"']*)""")  # Qualtrics' third row
_QUESTION_CODE = re.compile(r"\b[QV]\d", re.IGNORECASE)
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
        return Column.all_of(self.body)

    @property
    def header_row(self) -> int:
        return self.header[0].number if self.header else 0

    @property
    def start(self) -> int:
        """The number of the first row that can be a record."""
        if self.header:
            return self.header[-1].number + 1
        return self.body[0].number if self.body else 1


class _Candidate:
    """A row, and how each of its cells compares with the column below it."""

    def __init__(self, lines: Sequence[Line], at: int, source: Source) -> None:
        self.line = line = lines[at]
        below = [x for x in lines[at + 1 : at + 1 + _COMPARED_ROWS] if x.filled != line.filled]
        self.columns = columns = Column.all_of(below)
        self.core = {place for place, column in columns.items() if column.is_core}
        self.follows_gap = at > 0 and line.number > lines[at - 1].number + 1
        self._follows_title = at > 0 and _TITLE.search(str(lines[at - 1])[:100]) is not None
        self.over_values = self.over_texts = self.like_values = self.like_texts = self.repeats = 0
        self.is_known = self.is_wanted = False
        for place, cell in line.filled.items():
            column = columns.get(place)
            if column is not None:
                self._compare(cell, line.kinds[place], column)
            # In a column of kinds, "review" is one of the kinds.
            if column is None or column.holds_texts or cell not in column.cells:
                self.is_known |= loosely(cell) in source.headings
                self.is_wanted |= loosely(cell) in source.expected

    def _compare(self, cell: str, kind: Kind, column: Column) -> None:
        if column.holds_values:
            if kind in WORDS or (kind is Kind.CODE and not column.kinds[Kind.CODE]):
                self.over_values += 1
            else:
                self.like_values += kind is Kind.MISSING or column.has_shape_of(cell)
        elif column.holds_texts:
            asks_too = kind is Kind.PROMPT and column.is_mostly_questions
            self.like_texts += kind is Kind.STATEMENT or asks_too
            self.over_texts += kind in (Kind.NAME, Kind.PROMPT, Kind.CODE) and not asks_too
        else:  # a tick box's column holds nothing but its own heading
            self.repeats += cell in column.cells and len({*column.cells}) > 1

    def covers(self, line: Line) -> int:
        return len(self.core & line.filled.keys())

    def _names(self, line: Line) -> int:
        """How many columns it would name. A header may leave the first, an index, unnamed."""
        return self.covers(line) + (0 in self.core - line.filled.keys())

    @property
    def is_header(self) -> bool:
        """With no sign either way it is, since most tables have one."""
        numbers = [*self.line.filled.values()]
        if self.over_values or self.is_wanted or numbers == [*map(str, range(len(numbers)))]:
            return True  # the last is what pandas calls columns that have no names
        if self.is_known and not (self.like_values and self.like_texts):
            return True
        if len(self.line.cells) == 1 and self.line.kinds[0] in (Kind.PHRASE, Kind.STATEMENT):
            return False
        return not self.like_values and self.like_texts + self.repeats <= self.over_texts

    @property
    def is_record(self) -> bool:
        is_unlike = self.over_values or self.over_texts > self.like_texts + self.like_values
        return not is_unlike and 2 * self.covers(self.line) > len(self.core) > 1

    def is_better_than(self, earlier: "_Candidate") -> bool:
        """Whether this is the header, and `earlier` only a title."""
        if self.like_values > self.over_values or self.like_texts > self.over_values:
            return False
        if self.is_wanted != earlier.is_wanted:
            return self.is_wanted
        if len(self.core) <= 1 and len(self.line.filled) == 1:
            return self._heads_a_lone_column(earlier)
        if not self.columns:
            return self.is_known
        is_wider = self._names(self.line) > self.covers(earlier.line)
        named = self._names(earlier.line)
        if not (self.over_values or self.is_known):
            is_plain = not self.repeats and (
                self.over_texts or self.follows_gap or not earlier.is_known
            )
            return bool(is_wider and 2 * named <= len(self.core) and is_plain)
        is_caption = Kind.VALUE in earlier.line.kinds or ":" in str(earlier.line)
        is_caption |= _TITLE.search(next(iter(earlier.line.filled.values()))) is not None
        is_lone = len(earlier.line.filled) == 1 < len(self.line.filled)
        signs = (self.over_values > 0, self.is_known, self.follows_gap, is_wider, is_caption)
        return sum(signs) + is_lone - earlier.is_known >= 2

    def heads_the_texts(self, earlier: "_Candidate", above: Sequence[Line]) -> bool:
        """Whether the texts are below this row, and the table above it is only a summary."""
        if self.is_wanted and not earlier.is_wanted:
            return True
        has_texts = any(column.holds_texts for column in Column.all_of(above[1:]).values())
        if has_texts or earlier.is_known or Kind.PROMPT in earlier.line.kinds:
            return False
        is_widest = all(len(line.filled) < self.covers(self.line) for line in above)
        return self.over_texts > 0 and self.over_values > 0 and (self.is_known or is_widest)

    def _heads_a_lone_column(self, earlier: "_Candidate") -> bool:
        """Any line of a lone column could be a text, so very little is taken for a title."""
        title, kinds = earlier.line, self.line.kinds
        if Kind.PROMPT in title.kinds:
            return False
        if earlier.is_known:
            return self.is_known and self.follows_gap
        is_placed = self.follows_gap or self._follows_title or self.line.number == title.number + 1
        if self.is_known or not is_placed or Kind.STATEMENT in title.kinds:
            return self.is_known and is_placed
        if not (_TITLE.search(str(title)) and self.over_texts):
            return False
        is_question = Kind.PROMPT in kinds or _QUESTION_CODE.search(str(self.line)) is not None
        return is_question or self.follows_gap

    def surely_continues(self, first: Line) -> bool:
        """Whether this is a survey's second header row, by a mark that no record has."""
        own, above = self.line.filled, first.filled
        if own == above and len(own) > 1:
            return True
        if any(cell.lower() == _OPEN_ANSWER for cell in own.values()) and not self.repeats:
            return True
        if len(above) < 2:
            return False
        if self._leaves_out_an_id(first):
            by_id = re.sub("[ _]", "", above.get(0, "").lower()) == "respondentid" and 0 not in own
            if by_id or any(cell.lower() in PLAIN_ANSWERS for cell in own.values()):
                return True
        echoes = any(
            _keep_letters(cell) == _keep_letters(above.get(at, "?")) for at, cell in own.items()
        )
        return echoes and self.over_values > self.like_values and own.keys() <= above.keys()

    def continues(self, first: Line) -> bool:
        """Whether this has the questions for the codes in `first`, or fills in its gaps."""
        own, above = self.line.filled, first.filled
        if self.like_values or Kind.VALUE in first.kinds:
            return False
        if own.keys() <= above.keys() and not any(" " in above[at] for at in own):
            asks = [self.line.kinds[at] is Kind.PROMPT for at in own]
            coded = [at for at in own if _QUESTION_CODE.match(above[at])]
            if self.over_values:
                return bool(coded) or (any(asks) and not self.like_texts)
            is_one_sentence = not re.search("[.!] ", str(self.line))
            return len(coded) == len(above) and all(asks) and is_one_sentence
        fills_gaps = bool((own.keys() - above.keys()) & self.columns.keys())
        is_plain = Kind.STATEMENT not in self.line.kinds and Kind.VALUE not in self.line.kinds
        return len(above) > 1 and fills_gaps and is_plain and self._leaves_out_an_id(first)

    def has_subheadings_of(self, first: Line) -> bool:
        """Whether its cells are none of the choices below them, as a record's would be."""
        own, kinds = self.line.filled, self.line.kinds
        closed = {at: x for at, x in self.columns.items() if at in own and x.is_closed}
        # A tick box's column holds nothing but its own heading, in some of its rows.
        boxes = {at for at, x in closed.items() if {*x.cells} == {own[at]} and not x.is_full}
        if self.like_values or any(own[at] in closed[at].cells for at in closed.keys() - boxes):
            return False
        if any(kinds[at] is Kind.STATEMENT for at in own.keys() - closed.keys()):
            return False
        unlike = self.over_values + sum(not column.holds_values for column in closed.values())
        # A heading that spans several columns is written over the first of them alone.
        gaps = (own.keys() - first.filled.keys()) & (self.core | closed.keys())
        spans = any(at > min(first.filled) for at in gaps)
        asks = kinds.count(Kind.PROMPT)
        explains_codes = asks > 0 and all(map(_QUESTION_CODE.match, first.filled.values()))
        signs = unlike + spans + max(asks, self.over_texts) + explains_codes
        return unlike > 0 and (spans or asks > 0) and signs >= _LEAST_SUBHEADING_SIGNS

    def _leaves_out_an_id(self, first: Line) -> bool:
        left_out = (first.filled.keys() - self.line.filled.keys()) & self.core
        return any(self.columns[at].holds_values for at in left_out)


def _keep_letters(cell: str) -> str:
    return "".join(filter(str.isalpha, cell.casefold())) or cell


def find_layout(lines: Sequence[Line], source: Source) -> Layout:
    """`lines` are the first rows that are not empty."""
    if source.header_row == 0 or not lines:
        return Layout([], [], lines)
    if source.header_row is None:
        at, chosen = _choose_header(lines, source)
        if not chosen.is_header and not at:
            return Layout([], [], lines)
    else:
        numbers = [line.number for line in lines]
        if source.header_row not in numbers:
            raise InputError(
                f"Row {source.header_row:,} of {source.path} is empty.",
                Advice(
                    "Give ",
                    Option("header_row"),
                    " the number of the row that names the columns, counted from 1.",
                ),
            )
        at = numbers.index(source.header_row)
        chosen = _Candidate(lines, at, source)
    end = at + _count_header_rows(lines, at, source)
    is_named = chosen.is_known or chosen.is_wanted
    is_evident = is_named or chosen.over_values > 0 or end > at + 1
    return Layout(lines[:at], lines[at:end], lines[end:], is_named, is_evident)


def _choose_header(lines: Sequence[Line], source: Source) -> tuple[int, _Candidate]:
    best, chosen = 0, _Candidate(lines, 0, source)
    has_records = False
    for at in range(1, len(lines)):
        if at == best + 1 and _count_survey_rows(lines, best, source) > 1:
            break
        is_far = has_records or at > _MOST_TITLE_ROWS
        if is_far and not _may_start_a_table(lines, at):
            continue
        row = _Candidate(lines, at, source)
        if at == len(lines) - 1:  # a header with no rows below it
            is_allowed = (
                row.is_known and at <= 2 and all(len(line.filled) == 1 for line in lines[:at])
            )
            is_allowed &= len(row.line.filled) > 1 and not (has_records or chosen.is_known)
        else:
            is_allowed = not is_far or row.heads_the_texts(chosen, lines[:at])
            is_allowed &= row.is_wanted or _outweighs(lines[at + 1 :], lines[:at], row)
        if is_allowed and row.is_better_than(chosen):
            best, chosen = at, row
        else:
            has_records |= row.is_record or row.line.is_personal
    return best, chosen


def _outweighs(below: Sequence[Line], above: Sequence[Line], row: _Candidate) -> bool:
    """Whether the table is what lies below the row, which might only begin a footer."""
    texts_below, texts_above = (sum(x.has_text for x in lines) for lines in (below, above))
    if texts_above > max(texts_below, _MOST_TITLE_SENTENCES):
        return False
    if any(line.is_personal for line in above) and not (row.is_known and row.over_values):
        return False
    return row.is_known or row.over_texts > 0 or len(below) >= len(above)


def _may_start_a_table(lines: Sequence[Line], at: int) -> bool:
    """It follows an empty row, or is wider than any above it."""
    is_widest = all(len(line.filled) < len(lines[at].filled) for line in lines[:at])
    return is_widest or lines[at].number > lines[at - 1].number + 1


def _count_survey_rows(lines: Sequence[Line], at: int, source: Source) -> int:
    """How many header rows a survey's export has from `at` on, or 1 if this is none."""
    for further in (1, 2):
        below = lines[at + further].cells if at + further < len(lines) else ()
        if any(map(IMPORT_ID.match, below)):
            is_title = len(lines[at].filled) < len(lines[at + 1].filled) // 2
            return 1 if is_title else further + 1
    if at + 2 >= len(lines):
        return 1
    second, first = _Candidate(lines, at + 1, source), lines[at]
    may_guess = source.header_row is None and not second.follows_gap
    return 2 if second.surely_continues(first) or (may_guess and second.continues(first)) else 1


def _count_header_rows(lines: Sequence[Line], at: int, source: Source) -> int:
    height = _count_survey_rows(lines, at, source)
    if height > 1 or source.header_row is not None or at + 2 >= len(lines):
        return height
    second = _Candidate(lines, at + 1, source)  # units, say, or the headings in another language
    if second.has_subheadings_of(lines[at]):
        return 2
    is_varied = len({*second.line.filled.values()}) == len(second.line.filled)
    is_plain = not (second.like_values or second.like_texts or second.follows_gap)
    return 2 if second.over_values > 1 and is_varied and is_plain else 1
