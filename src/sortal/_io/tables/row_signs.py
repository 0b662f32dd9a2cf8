"""The signs that a row is a header, or a record.

A header differs from the rows below it: it has words over a column of numbers, and a short name
over a column of sentences. A record is like them.
"""

from collections.abc import Sequence

from sortal._io.tables.kinds import WORDS, Column, Kind, Line, describe_columns, normalise_heading
from sortal._io.tables.sources import Source

_COMPARED_ROWS = 60  # below a row that may be the header


class RowSigns:
    """One of `lines`, and how each of its cells compares with the column below it."""

    def __init__(self, lines: Sequence[Line], at: int, source: Source) -> None:
        self.line = lines[at]
        self.previous = lines[at - 1] if at else None
        below = lines[at + 1 : at + 1 + _COMPARED_ROWS]
        self.columns = describe_columns([x for x in below if x.filled != self.line.filled])
        self.core = {place for place, column in self.columns.items() if column.is_core}

        # The cells that speak for a header.
        self.over_values = 0  # words over numbers or dates
        self.over_texts = 0  # a name or a question over sentences
        self.is_known = False  # one is a usual heading, or a name that the user gave
        self.is_wanted = False  # one is a name that the user gave
        # The cells that speak for a record.
        self.like_values = 0  # a value of the same shape as those below
        self.like_texts = 0  # a sentence over sentences
        self.repeats = 0  # a choice that comes again below

        for place, cell in self.line.filled.items():
            column = self.columns.get(place)
            if column is not None:
                self._compare(cell, self.line.kinds[place], column)
            # In a column of kinds, "review" is one of the kinds.
            if column is None or column.holds_texts or cell not in column.cells:
                self.is_known |= normalise_heading(cell) in source.headings
                self.is_wanted |= normalise_heading(cell) in source.expected

    def _compare(self, cell: str, kind: Kind, column: Column) -> None:
        if column.holds_values:
            if kind in WORDS or (kind is Kind.CODE and not column.kinds[Kind.CODE]):
                self.over_values += 1
            elif kind is Kind.MISSING or column.has_shape_of(cell):
                self.like_values += 1
        elif column.holds_texts:
            if kind is Kind.STATEMENT or (kind is Kind.PROMPT and column.is_mostly_questions):
                self.like_texts += 1
            elif kind in (Kind.NAME, Kind.PROMPT, Kind.CODE):
                self.over_texts += 1
        # A tick box's column holds nothing but its own heading.
        elif cell in column.cells and len(set(column.cells)) > 1:
            self.repeats += 1

    @property
    def follows_gap(self) -> bool:
        return self.previous is not None and self.line.number > self.previous.number + 1

    @property
    def is_header(self) -> bool:
        """With no sign either way it is, since most tables have one."""
        cells = list(self.line.filled.values())
        is_numbered = cells == [str(at) for at in range(len(cells))]  # as pandas names columns
        if self.over_values or self.is_wanted or is_numbered:
            return True
        if self.is_known and not (self.like_values and self.like_texts):
            return True
        if len(self.line.cells) == 1 and self.line.kinds[0] in (Kind.PHRASE, Kind.STATEMENT):
            return False
        return not self.like_values and self.like_texts + self.repeats <= self.over_texts

    @property
    def is_record(self) -> bool:
        if self.over_values or self.over_texts > self.like_texts + self.like_values:
            return False
        return len(self.core) > 1 and 2 * self.count_filled(self.line) > len(self.core)

    def count_filled(self, line: Line) -> int:
        """How many of the table's core columns have a cell in `line`."""
        return len(self.core & line.filled.keys())

    def count_named(self, line: Line) -> int:
        """How many of them it would name. A header may leave the first, an index, unnamed."""
        skips_index = 0 in self.core and 0 not in line.filled
        return self.count_filled(line) + skips_index
