"""Parquet, through the `parquet` extra."""

import io
import pickle
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, BinaryIO

from sortal._io.messages import InputError, needing
from sortal._io.tables.cells import as_cell
from sortal._io.tables.sources import Source
from sortal._io.tables.table import Row, Table, check_width, weight
from sortal._io.values import chunks

_READ_ROWS, _WRITTEN_ROWS, _WRITTEN_CHARACTERS = 256, 20_000, 20_000_000


def _arrow() -> Any:
    with needing("parquet", "Parquet"):
        import pyarrow.parquet
    return pyarrow


@contextmanager
def _opened(source: Source) -> Iterator[Any]:
    arrow = _arrow()
    try:
        with source.open() as file:
            yield arrow.parquet.ParquetFile(file, pre_buffer=False, buffer_size=1 << 20)
    except (arrow.ArrowException, OSError, ValueError, OverflowError) as error:
        raise InputError(
            f"{source.path} cannot be read as Parquet ({error!s:.200}). Export it again."
        ) from error


def read_parquet(source: Source) -> Table:
    def rows() -> Iterator[Row]:
        with _opened(source) as file:
            for batch in file.iter_batches(_READ_ROWS, use_threads=False):
                yield from batch.to_pylist()

    with _opened(source) as file:
        schema = file.schema_arrow
        types = dict(zip(schema.names, schema.types, strict=True))
    check_width(len(schema), source.path)
    if len(types) < len(schema):
        raise InputError(f"{source.path} has two columns with one name. Rename one.")
    return Table(source.path, list(types), rows, ".parquet", types=types)


def check_installed(columns: Sequence[str], rows: Iterable[Row]) -> None:
    _arrow()


class _Column:
    """The one type that holds all of a column's values, or else text."""

    def __init__(self, name: str, stated: Any) -> None:
        self.name, self._is_stated, self._as_text = name, stated is not None, False
        self.type = stated if self._is_stated else _arrow().null()
        self._kinds: set[type] = set()
        self._is_long = False  # whether it has a whole number that a float would round

    def widen(self, values: list[Any]) -> None:
        arrow = _arrow()
        if self._is_stated or self._as_text:
            return
        self._kinds |= {*map(type, values)} - {type(None)}
        self._is_long |= any(abs(value) > 2**53 for value in values if type(value) is int)
        self._as_text = len(self._kinds) > 1 and (self._kinds != {int, float} or self._is_long)
        try:
            table = arrow.table({"x": values})
            arrow.parquet.write_table(table.slice(0, 0), io.BytesIO())
            schemas = [arrow.schema({"x": self.type}), table.schema]
            self.type = arrow.unify_schemas(schemas, promote_options="permissive").types[0]
        except (arrow.ArrowException, OverflowError, UnicodeError):
            self._as_text = True
        if self._as_text:
            self.type = arrow.string()

    def array(self, values: list[Any]) -> Any:
        if self._as_text:
            values = [
                x if x is None else as_cell(x).encode(errors="backslashreplace") for x in values
            ]
        return _arrow().array(values, self.type)


def write_parquet(file: BinaryIO, columns: Sequence[str], rows: Iterable[Row], like: Table) -> None:
    """The types have to be known before the first row is written, so the rows wait on disk."""
    arrow, stated = _arrow(), like.types if like.format == ".parquet" else {}
    typed, batches = [_Column(name, stated.get(name)) for name in columns], 0
    with tempfile.TemporaryFile() as waiting:
        for chunk in chunks(rows, _WRITTEN_ROWS, weight, _WRITTEN_CHARACTERS):
            for column in typed:
                column.widen(values := [row.get(column.name) for row in chunk])
                pickle.dump(values, waiting)
            batches += 1
        waiting.seek(0)
        schema = arrow.schema([(column.name, column.type) for column in typed])
        with arrow.parquet.ParquetWriter(file, schema) as writer:
            for _ in range(batches):
                arrays = [column.array(pickle.load(waiting)) for column in typed]
                writer.write_table(arrow.table(arrays, schema=schema))
