"""Tables that a program holds: a data frame, a dict of columns or a list of dicts."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from sortal._io.messages import InputError
from sortal._io.tables import Row, Table
from sortal._io.tables.table import keys_of
from sortal._io.values import is_missing

_KINDS = "a file's path, a data frame, a dict of columns or a list of dicts"


def list_tables(data: Any) -> list[Any]:
    """One table, or a list of several, as a list. A list of dicts is one table."""
    if isinstance(data, list | tuple) and data and not any(isinstance(x, Mapping) for x in data):
        return list(data)
    return [data]


def as_table(data: Any, name: str) -> Table:
    """`name` is what a message calls it."""
    if isinstance(data, Table):
        return data
    rows = [{str(key): _as_plain(cell) for key, cell in row.items()} for row in _read_rows(data)]
    if not rows:
        raise InputError(f"{name} has no rows.")
    return Table(Path(name), keys_of(rows, Path(name)), rows.__iter__, ".jsonl")


def _read_rows(data: Any) -> Iterable[Mapping[Any, Any]]:
    if hasattr(type(data), "to_pylist"):  # Arrow
        return list(data.to_pylist())
    if hasattr(type(data), "fetchall"):  # DuckDB
        names = [column[0] for column in data.description]
        return (dict(zip(names, row, strict=True)) for row in data.fetchall())
    if hasattr(type(data), "to_dicts"):  # polars
        return list(data.to_dicts())
    if hasattr(type(data), "itertuples"):  # pandas
        return list(data.to_dict("records"))
    if isinstance(data, Mapping):
        return _transpose(data)
    if isinstance(data, Iterable):
        rows = list(data)
        if all(isinstance(row, Mapping) for row in rows):
            return rows
    raise InputError(f"Give {_KINDS}, not this {type(data).__name__}.")


def _transpose(columns: Mapping[Any, Any]) -> list[Row]:
    if any(isinstance(cells, str) or not isinstance(cells, Iterable) for cells in columns.values()):
        raise InputError("In a dict of columns, give each column a list of cells.")
    lists = [list(cells) for cells in columns.values()]
    if len({len(cells) for cells in lists}) > 1:
        raise InputError("The table's columns differ in length. Give each a cell a row.")
    return [dict(zip(columns, cells, strict=True)) for cells in zip(*lists, strict=True)]


def _as_plain(cell: Any) -> Any:
    """As a file's reader would give it: NumPy's values as Python's, and None for a missing one."""
    if isinstance(cell, str):
        return cell
    if hasattr(cell, "tolist"):
        cell = cell.tolist()
    if isinstance(cell, list | tuple):
        return [_as_plain(item) for item in cell]
    return None if is_missing(cell) else cell
