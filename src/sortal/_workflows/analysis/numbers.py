"""Reading a column of numbers in the one way that fits all of it."""

import math
import re
from collections import Counter

import numpy as np

from sortal._io.messages import notify
from sortal._io.tables import Table, cell_of
from sortal._io.tables.cells import as_cell
from sortal._methods.head import Floats

# For each decimal mark, a number that may have the other mark or spaces between its thousands.
_PATTERNS = {
    ".": re.compile(r"[-+]?([1-9]\d{0,2}([,'\s]\d{3})+|\d*)(\.\d*)?([eE][-+]?\d+)?"),
    ",": re.compile(r"[-+]?([1-9]\d{0,2}([.'\s]\d{3})+|\d*)(,\d*)?([eE][-+]?\d+)?"),
}


def parse_number(text: str, decimal_mark: str = ".") -> float:
    """NaN if it is no number."""
    if not _PATTERNS[decimal_mark].fullmatch(text):
        return math.nan
    digits = re.sub(rf"[^-+\deE{decimal_mark}]", "", text)
    try:
        number = float(digits.replace(",", "."))
    except ValueError:
        return math.nan
    return number if math.isfinite(number) else math.nan


def read_numbers(table: Table, column: str) -> tuple[Floats, list[str]]:
    """Each row's number, which is NaN where it has none, and each row's cell as text.

    The decimal mark is the one under which more cells are numbers.
    """
    cells = [cell_of(row, column) for row in table.rows()]
    texts = [as_cell(cell).strip() for cell in cells]
    written = Counter(
        text for cell, text in zip(cells, texts, strict=True) if isinstance(cell, str)
    )

    # A spreadsheet that writes decimal commas puts semicolons between its cells.
    usual_mark, other_mark = ",." if table.separator == ";" else ".,"
    usual = {text: parse_number(text, usual_mark) for text in written}
    other = {text: parse_number(text, other_mark) for text in written}

    def count_failures(reading: dict[str, float]) -> int:
        return sum(written[text] for text, number in reading.items() if math.isnan(number))

    if count_failures(usual) == count_failures(other):
        chosen = _choose_by_size(column, usual, other)
    else:
        chosen = min(usual, other, key=count_failures)

    numbers = [
        chosen[text] if isinstance(cell, str) else parse_number(text)
        for cell, text in zip(cells, texts, strict=True)
    ]
    return np.array(numbers, float), texts


def _choose_by_size(
    column: str, usual: dict[str, float], other: dict[str, float]
) -> dict[str, float]:
    """Both marks fit "1,250". Beside 980 it is 1250, and beside 2 it is 1.25."""
    doubtful = [text for text in usual if abs(usual[text] - other[text]) > 0]
    plain = [abs(usual[text]) for text in usual if usual[text] == other[text] != 0]
    if not doubtful:
        return usual

    def measure_distance(reading: dict[str, float]) -> float:
        size = np.median([abs(reading[text]) for text in doubtful])
        return abs(math.log(size / np.median(plain))) if plain else 0

    chosen, rejected = sorted((usual, other), key=measure_distance)
    text = doubtful[0]
    if abs(chosen[text]) > abs(rejected[text]):
        notify(
            f"In the column {column!r}, {text!r} is read as {chosen[text]:.0f}, and not as "
            f"{rejected[text]:g}."
        )
    return chosen
