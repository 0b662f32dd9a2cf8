"""Cells inside cells, named by a path such as data.text."""

from typing import Any

from sortal._io.tables.table import Row


def cell_of(row: Row, column: str) -> Any:
    """The cell of a column that `find_column` or `text_columns` gave, which may be a path."""
    if column in row:
        return row[column]
    value: Any = row
    for key in column.split("."):
        value = value.get(key) if isinstance(value, dict) else None
    return value
