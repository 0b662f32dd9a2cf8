"""Keeping text in a CSV from running as a spreadsheet formula, and losing none of it.

A cell that could act gets an apostrophe in front, which reading takes off again. A cell such
as "-5", "+44 20 7946" or "@sam thanks" can call nothing and read nothing, and is left as it is.
"""

import re

_SIGNS = ("=", "+", "-", "@")
_CELL = r"\$?[A-Za-z]{1,3}\$?\d+\b"
_COLUMNS = r"\$?[A-Za-z]{1,3}:\$?[A-Za-z]{1,3}\b"
_FUNCTION = r"[^\W\d][\w.]*\s+\("  # Excel takes out the space in SUM (A1)
_CALLS_OR_READS = re.compile(
    rf"\w\(|!'?\$?[A-Za-z]{{1,3}}\$?\d|[-+*/^&=<>(@]\s*({_CELL}|{_COLUMNS}|{_FUNCTION})"
)
_PROTECTED = re.compile(r'="([^"]*)"')


class Protected(str):
    """A cell that came as ="0010", which keeps a spreadsheet from taking it for a number.

    It is read as 0010, and goes back into a CSV as it came.
    """


def _acts(cell: str) -> bool:
    # Apostrophes that are there already are passed over, so that guarding can always be undone.
    cell = cell.lstrip("'").lstrip()
    if not cell.startswith(_SIGNS):
        return False
    if cell.startswith("="):
        return len(cell) > 1
    runs_a_program = "|" in cell and "!" in cell
    return runs_a_program or _CALLS_OR_READS.search(cell) is not None


def guard(cell: str) -> str:
    if type(cell) is Protected:
        return f'="{cell}"'
    return f"'{cell}" if _acts(cell) else cell


def is_guarded(cell: str) -> bool:
    return cell.startswith("'") and _acts(cell)


def unguard(cell: str) -> str:
    if not cell.startswith(("'", "=")):
        return cell
    protected = _PROTECTED.fullmatch(cell)
    if protected:
        return Protected(protected[1])
    return cell[1:] if is_guarded(cell) else cell
