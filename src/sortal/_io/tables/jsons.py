"""JSON Lines, and JSON in the shapes that exports have."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, BinaryIO

from sortal._io.messages import InputError, notify
from sortal._io.tables.cells import as_json, utf8
from sortal._io.tables.sources import Source
from sortal._io.tables.table import Original, Row, Table, column_names, keys_of

MAX_DEPTH = 100
_MAX_BYTES = 500_000_000  # of a JSON document, which is held whole


def _make_object(pairs: list[tuple[str, Any]]) -> Row:
    record = dict(pairs)
    if len(record) < len(pairs):
        raise ValueError("an object has the same key twice")
    return record


_DECODER = json.JSONDecoder(strict=False, object_pairs_hook=_make_object)


def _decode(text: str) -> Any:
    """Raises ValueError."""
    try:
        value = _DECODER.decode(text)
        if text.count("{") + text.count("[") <= MAX_DEPTH:
            return value
        level = [value]
        for _ in range(MAX_DEPTH + 1):
            nested = [x for x in level if isinstance(x, dict | list)]
            level = [y for x in nested for y in (x.values() if isinstance(x, dict) else x)]
            if not level:
                return value
    except RecursionError:
        pass
    raise ValueError(f"it is nested deeper than the limit of {MAX_DEPTH}")


def _explain_invalid(place: str, error: ValueError) -> InputError:
    cause = error.msg if isinstance(error, json.JSONDecodeError) else str(error).partition(":")[0]
    return InputError(f"{place}: not valid JSON ({cause}). Mend it, or export the file again.")


def _as_record(value: object, place: str) -> Row:
    if isinstance(value, dict):
        return value
    if isinstance(value, list):
        raise InputError(f'{place}: not a JSON object. Each must be like {{"text": "..."}}.')
    return {"text": value}


def parse_line(line: str, place: str) -> Row:
    """`place` is for a message, as in "standard input, line 7"."""
    try:
        value = _decode(line)
    except ValueError as error:
        raise _explain_invalid(place, error) from error
    return _as_record(value, place)


def _has_a_record_a_line(source: Source) -> bool:
    lines = (line.strip() for line in source.text.lines(_MAX_BYTES) if line.strip())
    first, second = next(lines, ""), next(lines, None)
    return second is not None and first[0] + first[-1] in ("{}", '""')


def read_jsonl(source: Source) -> Table:
    if re.match(r"\s*\[\s*(\{|$)", next(source.text.lines(), "")):
        return read_json(source)  # an array under the wrong name

    def rows() -> Iterator[Row]:
        name = str(source.path)
        for number, line in enumerate(source.text.lines(), 1):
            if not line.isspace() and line:
                yield parse_line(line, f"{name}, line {number}")

    return Table(
        source.path, keys_of(rows(), source.path), rows, ".jsonl", encoding=source.text.encoding
    )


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
        raise _explain_invalid(f"{source.path}{line}", error) from error
    values = _find_records(document, source) if isinstance(document, dict) else document
    if not isinstance(values, list):
        raise InputError(f"{source.path} holds no list of records or of texts.")
    rows = [_as_record(value, f"{source.path}, item {at}") for at, value in enumerate(values, 1)]
    columns = keys_of(rows, source.path)
    table = Table(source.path, columns, lambda: iter(rows), ".json", encoding=source.text.encoding)
    if values is document or values == [document]:
        return table
    is_wrapped = any(items is values for _, items in _find_lists(document))
    obstacle = "" if is_wrapped else "its records are not in a list. Save it as a list of objects"
    copy = partial(_write_copy, document, values)
    return replace(table, original=Original(columns, copy, obstacle=obstacle))


def _find_lists(document: Row, above: str = "") -> Iterator[tuple[str, list[Any]]]:
    """Each list among the objects inside an object, with its path."""
    for key, value in document.items():
        if isinstance(value, list):
            yield above + key, value
        elif isinstance(value, dict):
            yield from _find_lists(value, f"{above}{key}.")


def _find_deep_records(document: Row, source: Source) -> list[Any] | None:
    """The list in a wrapper of several layers, such as {"data": {"tickets": [...]}}."""
    objects = [document, *(value for value in document.values() if isinstance(value, dict))]
    own = (key for each in objects for key, value in each.items() if isinstance(value, str))
    is_keyed = len(objects) > 2 and len({frozenset(each) for each in objects[1:]}) == 1
    if is_keyed or not source.headings.isdisjoint(map(str.lower, own)):
        return None  # it is a record, or has a record under each key
    lists = {p: x for p, x in _find_lists(document) if x and all(isinstance(y, dict) for y in x)}
    path = max(lists, key=lambda path: len(lists[path]), default=None)
    if path is None or path in document:
        return None
    if any(isinstance(x, list) and x and isinstance(x[0], dict) for x in document.values()):
        return None
    notify(f"Reading the list under {path!r} in {source.path}.")
    return lists[path]


def _find_records(document: Row, source: Source) -> list[Any]:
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
    records = _find_deep_records(document, source)
    if records:
        return records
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


def _write_copy(
    document: Row,
    records: list[Any],
    file: BinaryIO,
    added: Sequence[str],
    rows: Iterable[Row],
    like: Table,
) -> None:
    """The rows go back inside the object that held them."""

    def refilled(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: refilled(inner) for key, inner in value.items()}
        return list(rows) if value is records else value

    utf8(file).write(f"{as_json(refilled(document))}\n")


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
