"""A user's table, which is read from its file each time and never held whole."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Row = dict[str, Any]


@dataclass(frozen=True)
class Table:
    path: Path
    columns: list[str]
    rows: Callable[[], Iterator[Row]]
    format: str  # the extension that the table is written in, unless the user names another
    has_header: bool = True
    separator: str = ","
    needs_bom: bool = False  # it came from Excel, which reads UTF-8 only after a byte-order mark
