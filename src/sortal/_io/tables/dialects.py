"""How a delimited file is written: its separator, and whether its quotes are quoting."""

import csv
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from statistics import mean
from typing import Any

from sortal._io.tables.decoding import MAX_CHARACTERS
from sortal._io.tables.formulas import unguard
from sortal._io.tables.kinds import Kind, Line
from sortal._io.tables.layout import JUDGED_ROWS, Layout, find_layout
from sortal._io.tables.sources import Source

NO_SEPARATOR = "\x1f"  # of a single column, whose commas belong to its texts
_SEPARATORS = "\t;,|"  # on a tie, the one that is rarer in prose wins
_HEAD_LINES = 1000  # the layout is judged on this many
_HEAD_CHARACTERS = 2_000_000  # or on fewer, if they are long
_LEAST_AGREEMENT = 0.5  # of the rows with the header's width; the rest are reported as ragged


@dataclass(frozen=True)
class Dialect:
    """One way to read the first lines of a file."""

    source: Source
    head: list[str]
    skipped: int  # 1 if the first line is Excel's sep=
    separator: str
    has_quoting: bool = True
    skips_spaces: bool = True  # after each separator

    def reader(self, lines: Iterable[str], *, strict: bool = False) -> Any:
        return csv.reader(
            lines,
            delimiter=self.separator,
            quoting=csv.QUOTE_MINIMAL if self.has_quoting else csv.QUOTE_NONE,
            skipinitialspace=self.skips_spaces,
            strict=strict,
        )

    def rows(self) -> Iterator[tuple[int, list[str], int]]:
        """Each row's number, its cells, and the index of the line after it."""
        reader = self.reader(self.head[self.skipped :])
        for number, cells in enumerate(reader, self.skipped + 1):
            yield number, cells, self.skipped + reader.line_num

    @cached_property
    def layout(self) -> Layout:
        lines = (Line(number, list(map(unguard, cells))) for number, cells, _ in self.rows())
        most = JUDGED_ROWS + (self.source.header_row or 0)
        return find_layout(list(islice((x for x in lines if x.filled), most)), self.source)

    def line_of(self, number: int) -> int:
        """The index of the line that a row starts on."""
        ends = (end for row, _, end in self.rows() if row == number - 1)
        return next(ends, self.skipped)

    @property
    def width(self) -> int:
        """Of the header, with any blank cells at its end, or else of the first row."""
        top = self.layout.header or self.layout.body[:1]
        return max((len(line.cells) for line in top), default=1)

    @cached_property
    def is_spaced(self) -> bool:
        """Whether the first row has a space after each separator, as prose has."""
        line = self.head[self.line_of(self.layout.header_row or self.layout.start)]
        line = line.rstrip("\r\n").rstrip(self.separator)
        return 0 < line.count(f"{self.separator} ") == line.count(self.separator)

    @cached_property
    def agreement(self) -> float:
        """The share of rows that have the header's width. One that stops short counts as half."""
        may_be_short = bool(self.layout.header) and not self.is_spaced

        def score(width: int) -> float:
            if may_be_short and 1 < width < self.width:
                return _LEAST_AGREEMENT
            return float(width == self.width)

        return mean([score(len(line.cells)) for line in self.layout.body] or [1.0])

    @property
    def is_table(self) -> bool:
        """Whether the separator parts the rows into columns, and is no mere punctuation."""
        layout = self.layout
        if self.width == 1:
            return False
        if layout.is_named or (self.agreement >= _LEAST_AGREEMENT and not self.is_spaced):
            return True
        if self.agreement < _LEAST_AGREEMENT:
            return False
        if not layout.header:
            return self.agreement == 1 and any(x.holds_values for x in layout.columns.values())
        is_short = set(layout.header[0].kinds) <= {Kind.NAME, Kind.CODE, Kind.VALUE, Kind.BLANK}
        return layout.is_evident or (is_short and not layout.titles)


def find_dialect(source: Source) -> Dialect:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CHARACTERS))
    head = _read_head(source)
    declared = _find_declared_separator(head)
    skipped = 1 if declared else 0
    if declared and source.header_row == 1:  # a spreadsheet does not show that line
        source = replace(source, header_row=2)
    tables = []
    for separator in declared or _SEPARATORS:
        dialect = Dialect(source, head, skipped, separator)
        is_used = separator not in '"\r\n ' and any(separator in line for line in head)
        if is_used and dialect.is_table:
            tables.append(dialect)
    if not tables:
        return Dialect(source, head, skipped, NO_SEPARATOR, skips_spaces=False)
    best = max(tables, key=lambda each: (each.layout.is_named, each.agreement, each.width))
    return best if best.is_spaced else replace(best, skips_spaces=False)


def _read_head(source: Source) -> list[str]:
    above = source.header_row or 0
    head = []
    size = 0
    for line in islice(source.text.lines(), _HEAD_LINES + above):
        head.append(line[:_HEAD_CHARACTERS])
        size += len(line)
        if size > _HEAD_CHARACTERS and len(head) > above + 2:
            break
    return head


def _find_declared_separator(head: list[str]) -> str:
    """From a first line such as Excel's "sep=;". Empty if there is no such line."""
    first = head[0].strip().strip('"') if head else ""
    if not first.lower().startswith("sep=") or len(first.rstrip(",;\t")) > len("sep=;"):
        return ""
    return first[len("sep=") :][:1] or "\t"  # a tab was stripped
