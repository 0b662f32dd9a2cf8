"""What a user may call a column, and what a message offers: which always works as it is printed."""

import re
from collections.abc import Iterable

from sortal._io.messages import listed
from sortal._io.tables.kinds import normalise_heading
from sortal._io.tables.table import Table

_LONGEST_SHOWN = 60  # characters of a heading, in a message
_SHOWN_START = 20
_SHOWN_END = 35
_GAP = "..."
# A part of a shorter heading would let the name "label" take the column "predicted label".
_LEAST_LONG_HEADING = 20


def is_position(name: str) -> bool:
    """Whether it may be a column's number, counted from 1. Four digits are likelier a year."""
    return re.fullmatch(r"[1-9][0-9]{0,2}", name.strip()) is not None


def _get_names(table: Table, column: str) -> list[str]:
    return [column, *(table.headings[column].aliases if column in table.headings else ())]


def match_columns(table: Table, name: str) -> list[str]:
    """Those with this heading or question, however it is typed, or else the one at this number."""
    if name in table.columns:
        return [name]
    found = [column for column in table.columns if column.strip().lower() == name.strip().lower()]
    if found:
        return found
    wanted = normalise_heading(name)
    for column in table.columns:
        if wanted in map(normalise_heading, _get_names(table, column)):
            found.append(column)
    if not found and is_position(name):
        return table.columns[int(name) - 1 : int(name)]
    return found


def match_in_part(table: Table, name: str) -> list[str]:
    """Those with a long heading that has these words in it. "..." stands for any letters."""
    pieces = [normalise_heading(piece) for piece in name.replace("\u2026", _GAP).split(_GAP)]
    if not any(map(str.isalpha, "".join(pieces))):
        return []
    # Whole words, where the script has spaces and the name is not cut there.
    start = r"(?<![a-z0-9])" if pieces[0][:1].isalnum() else ""
    end = r"(?![a-z0-9])" if pieces[-1][-1:].isalnum() else ""
    part = re.compile(start + ".*?".join(map(re.escape, pieces)) + end)

    def has_part(heading: str) -> bool:
        return (
            len(heading) >= _LEAST_LONG_HEADING
            and part.search(normalise_heading(heading)) is not None
        )

    return [column for column in table.columns if any(map(has_part, _get_names(table, column)))]


def offer_columns(table: Table, columns: Iterable[str], most: int = 20) -> str:
    """For a message. A survey's code is shown with its question."""
    columns = list(columns)
    shown = []
    for column in columns[:most]:
        questions = [x for x in _get_names(table, column)[1:2] if " " in x and x not in column]
        shown.append(_offer(table, column) + (f" ({listed(questions)})" if questions else ""))
    rest = f" and {len(columns) - most:,} more" if len(columns) > most else ""
    return ", ".join(shown) + rest


def _offer(table: Table, column: str) -> str:
    """The heading, or as much of it as tells it from the others, or else its number."""
    if column not in table.columns:  # a path
        return repr(column)
    heading = " ".join(column.split())
    names = [heading]
    if len(heading) > _LONGEST_SHOWN:
        others = (" ".join(other.split()) for other in table.columns if other != column)
        shared = max((_count_shared(heading, other) for other in others), default=0)
        parting = heading.rfind(" ", 0, shared) + 1
        names = [
            heading[:_SHOWN_START].rstrip() + _GAP + heading[-_SHOWN_END:].split(" ", 1)[-1],
            _GAP + heading[parting : parting + _SHOWN_START + _SHOWN_END] + _GAP,
        ]
    for name in names:
        found = match_columns(table, name) or match_in_part(table, name)
        prints_as_it_is = repr(name)[1:-1] == name
        if found == [column] and prints_as_it_is:
            return repr(name)
    number = str(table.columns.index(column) + 1)
    if match_columns(table, number) == [column]:
        return f"{number} ({listed([heading])})"
    return repr(column)


def _count_shared(one: str, other: str) -> int:
    """How many characters they both start with."""
    pairs = enumerate(zip(one, other, strict=False))
    return next((at for at, (a, b) in pairs if a != b), min(len(one), len(other)))
