"""Keeping text in a CSV from running as a spreadsheet formula, and losing none of it.

A cell that could act gets an apostrophe in front, which reading takes off again. A cell such
as "-5", "+44 20 7946" or "@sam thanks" can call nothing, and is left as it is.
"""

import re

_CALL = re.compile(r"\w\(|!'?\$?[A-Za-z]{1,3}\$?\d")  # a function, or a cell of another file


def _acts(cell: str) -> bool:
    # Apostrophes that are there already are passed over, so that guarding can always be undone.
    cell = cell.lstrip("'").lstrip()
    if not cell.startswith(("=", "+", "-", "@")):
        return False
    if cell.startswith("="):
        return len(cell) > 1
    return bool(_CALL.search(cell)) or ("|" in cell and "!" in cell)


def guard(cell: str) -> str:
    return f"'{cell}" if _acts(cell) else cell


def unguard(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _acts(cell) else cell
