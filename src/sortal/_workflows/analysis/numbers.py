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

    The decimal mark is the one under which more cells are numbers. Where both fit, as in "1,250",
    it is the file's: a spreadsheet that writes decimal commas puts semicolons between its cells.
    """
    cells = [cell_of(row, column) for row in table.rows()]
    texts = [as_cell(cell).strip() for cell in cells]
    written = Counter(text for cell, text in zip(cells, texts, strict=True) if type(cell) is str)

    marks = ",." if table.separator == ";" else ".,"
    readings = [{text: parse_number(text, mark) for text in written} for mark in marks]
    failures = [
        sum(written[text] for text, number in reading.items() if math.isnan(number))
        for reading in readings
    ]
    chosen, other = readings if failures[0] <= failures[1] else reversed(readings)
    if failures[0] == failures[1]:
        _notify_of_thousands(column, chosen, other)

    numbers = [
        chosen[text] if type(cell) is str else parse_number(text)
        for cell, text in zip(cells, texts, strict=True)
    ]
    return np.array(numbers, float), texts


def _notify_of_thousands(column: str, chosen: dict[str, float], other: dict[str, float]) -> None:
    for text, number in chosen.items():
        if abs(number) > abs(other[text]):
            notify(
                f"In the column {column!r}, {text!r} is read as {number:.0f}, and not as "
                f"{other[text]:g}. If that is wrong, save the column with the other decimal mark."
            )
            return
