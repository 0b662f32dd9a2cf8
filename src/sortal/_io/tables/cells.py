"""Values as text, for the formats that have no types or no lists."""

import codecs
import datetime
import json
import math
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, BinaryIO

_ITEM = re.compile(r"((?:\\[\\|]|[^|])*)\|", re.DOTALL)


def join_list(items: Iterable[str]) -> str:
    """Items joined by a bar, with a backslash before any bar or backslash inside one."""
    return "|".join(item.replace("\\", "\\\\").replace("|", "\\|") for item in items)


def split_list(cell: str) -> list[str]:
    backslashes = len(cell) - len(cell.rstrip("\\"))
    if backslashes % 2:  # a lone one at the end stands for itself
        cell += "\\"
    cell += "|"
    return [re.sub(r"\\([\\|])", r"\1", item) for item in _ITEM.findall(cell)]


def without_needless_point(value: Any) -> Any:
    """7 for 7.0, from the formats that store every number as a float."""
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return int(value)
    return value


def as_cell(value: object) -> str:
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    if isinstance(value, float):
        return "" if math.isnan(value) else repr(float(value))
    if isinstance(value, list) and not any(isinstance(item, list | dict) for item in value):
        return join_list(map(as_cell, value))
    if isinstance(value, bool | list | tuple | dict):
        return as_json(value)
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)


_ENCODER = json.JSONEncoder(ensure_ascii=False, allow_nan=False, default=as_cell)


def as_json(value: object) -> str:
    try:
        return _ENCODER.encode(value)
    except ValueError:  # JSON has no NaN and no infinity
        lenient = json.dumps(value, default=as_cell)
        return as_json(json.loads(lenient, parse_constant=lambda c: None if c == "NaN" else c))


def unpacked(cell: object) -> Any:
    """The list or object that a cell holds as JSON text, or else the cell as it is."""
    if isinstance(cell, str) and cell.lstrip().startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            return json.loads(cell)
    return cell


def utf8(file: BinaryIO) -> Any:
    """A lone surrogate is written as \\udXXX, which in JSON is that very character."""
    return codecs.getwriter("utf-8")(file, "backslashreplace")
