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
    first = next(lines, "")
    second = next(lines, None)
    return second is not None and first[0] + first[-1] in ("{}", '""')


def read_jsonl(source: Source) -> Table:
    if re.match(r"\s*\[\s*(\{|$)", next(source.text.lines(), "")):
        return read_json(source)  # an array under the wrong name

    def rows() -> Iterator[Row]:
        name = str(source.path)
        for number, line in enumerate(source.text.lines(), 1):
            if line.strip():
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


def _is_list_of_objects(value: object) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(x, dict) for x in value)


def _find_deep_records(document: Row, source: Source) -> list[Any] | None:
    """The list in a wrapper of several layers, such as {"data": {"tickets": [...]}}."""
    inner = [value for value in document.values() if isinstance(value, dict)]
    if len(inner) > 1 and all(each.keys() == inner[0].keys() for each in inner):
        return None  # it has a record under each key
    for each in [document, *inner]:
        if any(isinstance(x, str) and key.lower() in source.headings for key, x in each.items()):
            return None  # it is a record itself
    if any(isinstance(x, list) and x and isinstance(x[0], dict) for x in document.values()):
        return None  # its list is not deep
    lists = {path: items for path, items in _find_lists(document) if _is_list_of_objects(items)}
    return _take_longest(lists, source) if lists else None


def _take_longest(lists: dict[str, list[Any]], source: Source) -> list[Any]:
    path = max(lists, key=lambda path: len(lists[path]))
    notify(f"Reading the list under {path!r} in {source.path}.")
    return lists[path]


def _read_split_layout(document: Row, source: Source) -> list[Row] | None:
    """pandas' {"columns": [...], "data": [[...], ...]}, or None if it is something else."""
    names = document.get("columns")
    data = document.get("data")
    if not (names and isinstance(names, list) and isinstance(data, list)):
        return None
    if not all(isinstance(cells, list) and len(cells) == len(names) for cells in data):
        return None
    columns = column_names([str(name) or " " for name in names], source.path)
    return [dict(zip(columns, cells, strict=True)) for cells in data]


def _read_objects(document: dict[str, Row], source: Source) -> list[Row]:
    """Under each key is a column, as pandas writes by default, or else a record."""
    indexes = dict.fromkeys(index for column in document.values() for index in column)
    has_heading = any(key.lower() in source.headings for key in document)
    if has_heading or all(index.isdigit() for index in indexes):
        return [{name: column.get(at) for name, column in document.items()} for at in indexes]
    return [{"key": key, **record} for key, record in document.items()]


def _find_records(document: Row, source: Source) -> list[Any]:
    """The records of an object: pandas' layouts, a list wrapped by an API, or the object itself."""
    if not document:
        return []
    records = _read_split_layout(document, source)
    if records is None:
        records = _find_deep_records(document, source)
    if records is not None:
        return records
    values = list(document.values())
    if all(isinstance(value, dict) for value in values):
        return _read_objects(document, source)

    lists = {key: value for key, value in document.items() if isinstance(value, list) and value}
    of_objects = {key: items for key, items in lists.items() if _is_list_of_objects(items)}
    are_columns = len(lists) == len(document) and len(set(map(len, values))) == 1
    if are_columns and len(of_objects) < len(lists):
        return [dict(zip(document, cells, strict=True)) for cells in zip(*values, strict=True)]
    has_own_text = any(key.lower() in source.headings and key not in lists for key in document)
    if has_own_text or not lists:
        return [document]
    return _take_longest(of_objects or lists, source)


def _write_copy(
    document: Row,
    records: list[Any],
    file: BinaryIO,
    added: Sequence[str],
    rows: Iterable[Row],
    like: Table,
) -> None:
    """The rows go back inside the object that held them."""

    def refill(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: refill(inner) for key, inner in value.items()}
        return list(rows) if value is records else value

    utf8(file).write(f"{as_json(refill(document))}\n")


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
