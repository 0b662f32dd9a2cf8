"""What can be told from a sorted file alone, where there is no record of how it was sorted."""

from collections.abc import Sequence
from itertools import compress, islice

from sortal._io.dates import looks_like_date
from sortal._io.tables import Table, cell_of
from sortal._io.tables.cells import as_cell
from sortal._text.cleaning import message
from sortal._text.labels.answers import Answers
from sortal._text.labels.gold import as_name
from sortal._text.texts import MAX_CHARACTERS, as_text
from sortal._text.words import words
from sortal._workflows.sorting.columns import is_added

_LOOKED_AT = 500  # rows
_FEWEST_WORDS = 2  # that prose has on average, which a column of teams or statuses seldom reaches


def columns_of_prose(table: Table, columns: Sequence[str], labelled: Sequence[bool]) -> list[str]:
    """Those that could have been sorted: they have words wherever a row has a label."""
    rows = list(islice(compress(table.rows(), labelled), _LOOKED_AT))

    def is_prose(column: str) -> bool:
        cells = [as_cell(row.get(column))[:200].strip() for row in rows]
        if not rows or not all(cells) or all(map(looks_like_date, cells[:20])):
            return False
        size = sum(word.isalpha() for cell in cells for word in words(cell))
        return size >= _FEWEST_WORDS * len(cells)

    return [name for name in columns if not is_added(name) and is_prose(name)]


def holds_tags(table: Table, prefix: str, text_columns: Sequence[str]) -> bool:
    """In CSV one tag looks like a label, but only a tagger leaves a real text with nothing."""
    answers, rated = Answers([]), f"{prefix}confidence" in table.columns
    # The columns that may be the text: empty wherever there is no result, and not empty elsewhere.
    empty = {*text_columns} or {name for name in table.columns if not is_added(name, prefix)}
    filled = set[str]()
    has_gaps = False
    for row in table.rows():
        cell, confidence = row.get(f"{prefix}predicted"), as_name(row.get(f"{prefix}confidence"))
        if isinstance(cell, list) or "|" in (confidence if rated else as_name(cell)):
            return True
        if rated and not confidence:
            texts = {n: as_text(message(as_cell(cell_of(row, n)), MAX_CHARACTERS)) for n in empty}
            empty = {n for n, text in texts.items() if not text or answers.of(text) is not None}
            has_gaps = True
        elif unseen := empty - filled:
            filled |= {name for name in unseen if cell_of(row, name)}
    typed = table.format in (".json", ".jsonl", ".parquet")
    return has_gaps and not typed and not empty & filled
