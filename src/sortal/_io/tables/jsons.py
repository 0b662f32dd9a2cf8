"""JSON Lines, and JSON in the shapes that exports have."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, BinaryIO

from sortal._io.messages import InputError, notify
from sortal._io.tables.cells import as_json, utf8
from sortal._io.tables.sources import Source
from sortal._io.tables.table import Row, Table, column_names, keys_of

MAX_DEPTH = 100
_MAX_BYTES = 500_000_000  # of a JSON document, which is held whole


def _object(pairs: list[tuple[str, Any]]) -> Row:
    if len(record := dict(pairs)) < len(pairs):
        raise ValueError("an object has the same key twice")
    return record


_DECODER = json.JSONDecoder(strict=False, object_pairs_hook=_object)


def _decode(text: str) -> Any:
    """Raises ValueError."""
    try:
        level = [value := _DECODER.decode(text)]
        for _ in range(MAX_DEPTH + 1):
            nested = [x for x in level if isinstance(x, dict | list)]
            if not (
                level := [y for x in nested for y in (x.values() if isinstance(x, dict) else x)]
            ):
                return value
    except RecursionError:
        pass
    raise ValueError(f"it is nested deeper than the limit of {MAX_DEPTH}")


def _invalid(place: str, error: ValueError) -> InputError:
    cause = error.msg if isinstance(error, json.JSONDecodeError) else str(error).partition(":")[0]
    return InputError(f"{place}: not valid JSON ({cause}). Mend it, or export the file again.")


def _record(value: object, place: str) -> Row:
    if isinstance(value, dict):
        return value
    if isinstance(value, list):
        raise InputError(f'{place}: not a JSON object. Each must be like {{"text": "..."}}.')
    return {"text": value}


def _has_a_record_a_line(source: Source) -> bool:
    lines = (line.strip() for line in source.text.lines(_MAX_BYTES) if line.strip())
    first, second = next(lines, ""), next(lines, None)
    return second is not None and first[0] + first[-1] in ("{}", '""')


def read_jsonl(source: Source) -> Table:
    if re.match(r"\s*\[\s*(\{|$)", next(source.text.lines(), "")):
        return read_json(source)  # an array under the wrong name

    def rows() -> Iterator[Row]:
        for number, line in enumerate(source.text.lines(), 1):
            if not line.isspace() and line:
                try:
                    value = _decode(line)
                except ValueError as error:
                    raise _invalid(f"{source.path}, line {number}", error) from error
                yield (
                    value
                    if type(value) is dict
                    else _record(value, f"{source.path}, line {number}")
                )

    return Table(source.path, keys_of(rows(), source.path), rows, ".jsonl")


def read_json(source: Source) -> Table:
    if _has_a_record_a_line(source):
        return read_jsonl(source)
    if source.size() > _MAX_BYTES:
        raise InputError(f"{source.path} is past the limit of 500 MB for JSON. Save it as .jsonl.")
    text = "".join(source.text.lines(_MAX_BYTES))
    try:
        document = _decode(text if text.strip() else "[]")
    except ValueError as error:
        line = f", line {error.lineno}" if isinstance(error, json.JSONDecodeError) else ""
        raise _invalid(f"{source.path}{line}", error) from error
    values = _records_in(document, source) if isinstance(document, dict) else document
    if not isinstance(values, list):
        raise InputError(f"{source.path} holds no list of records or of texts.")
    rows = [_record(value, f"{source.path}, item {at}") for at, value in enumerate(values, 1)]
    return Table(source.path, keys_of(rows, source.path), lambda: iter(rows), ".json")


def _records_in(document: Row, source: Source) -> list[Any]:
    """The records of an object: pandas' layouts, a list wrapped by an API, or the object itself."""
    values, names, data = list(document.values()), document.get("columns"), document.get("data")
    if (
        isinstance(names, list)
        and names
        and isinstance(data, list)
        and all(isinstance(cells, list) and len(cells) == len(names) for cells in data)
    ):
        columns = column_names([str(name) or " " for name in names], source.path)
        return [dict(zip(columns, cells, strict=True)) for cells in data]
    if values and all(isinstance(value, dict) for value in values):
        indexes = dict.fromkeys(index for column in values for index in column)
        if all(index.isdigit() for index in indexes) or source.headings & {
            *map(str.lower, document)
        }:
            return [{name: column.get(at) for name, column in document.items()} for at in indexes]
        return [{"key": key, **record} for key, record in document.items()]
    lists = {key: value for key, value in document.items() if isinstance(value, list) and value}
    wrapped = [key for key, items in lists.items() if all(isinstance(x, dict) for x in items)]
    if len(lists) == len(document) and len({*map(len, values)}) == 1 and wrapped != [*lists]:
        return [dict(zip(document, cells, strict=True)) for cells in zip(*values, strict=True)]
    has_own_text = any(key.lower() in source.headings and key not in lists for key in document)
    if has_own_text or not lists:
        return [document] if document else []
    longest = max(wrapped or lists, key=lambda key: len(lists[key]))
    notify(f"Reading the list under {longest!r} in {source.path}.")
    return lists[longest]


def write_jsonl(file: BinaryIO, columns: Sequence[str], rows: Iterable[Row], like: Table) -> None:
    text = utf8(file)
    for row in rows:
        text.write(f"{as_json(row)}\n")


def write_json(file: BinaryIO, columns: Sequence[str], rows: Iterable[Row], like: Table) -> None:
    text = utf8(file)
    text.write("[")
    for at, row in enumerate(rows):
        text.write(f"{',' if at else ''}\n{as_json(row)}")
    text.write("\n]\n")
