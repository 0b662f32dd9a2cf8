"""What can be told from a sorted file alone, where there is no record of how it was sorted."""

import re
from collections.abc import Sequence
from itertools import compress, islice

from sortal._io.dates import looks_like_date
from sortal._io.tables import Table, cell_of, nested_columns
from sortal._io.tables.cells import as_cell
from sortal._text.cleaning import message
from sortal._text.labels.answers import Answers
from sortal._text.labels.gold import as_name
from sortal._text.texts import MAX_CHARACTERS, as_text
from sortal._workflows.sorting.columns import is_added

_LOOKED_AT = 500  # rows
_SENTENCE = 4  # words, on average: a column with as many could always be the one
_WORD = re.compile(r"[\u0e00-\u0e7f\u3040-\u9fff]|\S*[^\W\d_]\S*")  # some scripts have no spaces


def columns_of_prose(table: Table, columns: Sequence[str], given: Sequence[object]) -> list[str]:
    """Those that could have been sorted. `given` is each row's labels.

    Such a column has words wherever a row has a label. If they are few, it is told from a column
    of teams or statuses by this: the same text always gets the same labels.
    """
    rows = list(islice(compress(table.rows(), given), _LOOKED_AT))
    labels = list(islice(filter(None, given), _LOOKED_AT))

    def is_prose(column: str) -> bool:
        cells = [as_cell(cell_of(row, column))[:200].strip() for row in rows]
        if not rows or not all(cells) or all(map(looks_like_date, cells[:20])):
            return False
        size, kinds = sum(len(_WORD.findall(x)) for x in cells) / len(cells), len({*cells})
        if size >= _SENTENCE:
            return True
        decides = len({*zip(cells, labels, strict=True)}) <= 1.1 * kinds  # some may be corrected
        # One word that is never repeated is an id, and one for each label is the true label.
        return decides and kinds > len({*labels}) and size >= (2 if kinds == len(cells) else 1)

    paths = nested_columns(table)  # such as data.text, which stands in for the column data
    flat = [name for name in columns if not any(path.startswith(f"{name}.") for path in paths)]
    return [name for name in (*flat, *paths) if not is_added(name) and is_prose(name)]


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
