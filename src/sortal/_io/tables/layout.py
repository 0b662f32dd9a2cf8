"""Working out a delimited file's separator and header from its first lines."""

import csv
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import takewhile
from statistics import mean

_SEPARATORS = "\t;,|"  # on a tie, the one that is rarer in prose wins
_MOST_TITLE_ROWS = 10
_MOST_HEADING_WORDS = 3
_LEAST_AGREEMENT = 0.5  # of the rows with the header's width; the rest are reported as ragged


@dataclass(frozen=True)
class Layout:
    separator: str | None  # None for a single column, whose commas belong to its texts
    header: list[str] | None
    first_line: int  # the index of the header's line, or else of the first text's


def _looks_like_heading(cell: str) -> bool:
    cell = cell.strip()
    return len(cell.split()) <= _MOST_HEADING_WORDS and not cell.endswith((".", "!", "?"))


def _filled(cells: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def find_layout(lines: Sequence[str], headings: Collection[str]) -> Layout:
    """`headings` are names, in lower case, that mark a line as the header."""
    first = lines[0].strip().strip('"') if lines else ""
    declared = first.lower().startswith("sep=") and len(first) <= 5  # Excel's convention
    separators = (first[4:] or "\t") if declared else _SEPARATORS
    found = [table for each in separators if (table := _as_table(lines, each, declared, headings))]
    if found:
        return max(found, key=lambda table: table[0])[1]
    return _as_single_column(lines, declared, headings)


def _as_table(
    lines: Sequence[str], separator: str, skip: int, headings: Collection[str]
) -> tuple[tuple[bool, float, int], Layout] | None:
    """The layout if `separator` parts the lines into columns, and how well it does so."""
    reader = csv.reader(lines[skip:], delimiter=separator, skipinitialspace=True)
    records, start = [], skip
    for cells in reader:
        if _filled(cells):
            records.append((start, cells))
        start = skip + reader.line_num
    widths = Counter(len(cells) for _, cells in records if len(cells) > 1)
    if not widths:
        return None
    used = len({i for _, cells in records for i, cell in enumerate(cells) if cell.strip()})
    usual = max(widths, key=lambda width: (widths[width], width))

    def is_full(cells: list[str]) -> bool:
        # A title leaves most of its row empty. A header may leave an index column unnamed.
        return 2 * (1 + _filled(cells[1:])) > min(used, usual) and len(cells) >= usual

    def is_spaced(start: int) -> bool:
        return lines[start].count(f"{separator} ") == lines[start].count(separator)

    def is_plain_header(start: int, cells: list[str]) -> bool:
        wordy = all(_looks_like_heading(cell) and not cell[:1].isdigit() for cell in cells)
        return is_full(cells) and wordy and not is_spaced(start)

    for index, (start, cells) in enumerate(records[: _MOST_TITLE_ROWS + 1]):
        below = records[index + 1 :]
        named = any(cell.strip().lower() in headings for cell in cells)
        # A known name marks the header, unless it is a title such as "Feedback" above one.
        if not is_full(cells) and (not named or (below and is_plain_header(*below[0]))):
            continue
        agreement = mean(len(row) == len(cells) for _, row in below) if below else 1.0
        prose = is_spaced(start) and not all(map(_looks_like_heading, cells))
        if len(cells) == 1 or (not named and (prose or agreement < _LEAST_AGREEMENT)):
            return None
        return (named, agreement, len(cells)), Layout(separator, cells, start)
    return None


def _as_single_column(lines: Sequence[str], skip: int, headings: Collection[str]) -> Layout:
    skip += sum(1 for _ in takewhile(lambda line: not line.strip(), lines[skip:]))
    top = [line.strip().strip('"').strip() for line in lines[skip : skip + _MOST_TITLE_ROWS]]
    for index, cell in enumerate(top):
        # Further down, a known name is a header only if what is above could be a title.
        if cell.lower() in headings and (index <= 1 or not top[index - 1]):
            return Layout(None, [cell], skip + index)
    return Layout(None, [top[0]] if top and _looks_like_heading(top[0]) else None, skip)
