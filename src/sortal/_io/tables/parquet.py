"""Parquet, through the `parquet` extra."""

import io
import pickle
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

from sortal._io.messages import InputError, needing
from sortal._io.tables.cells import as_cell
from sortal._io.tables.sources import Source
from sortal._io.tables.table import Original, Row, Table, check_width, weight
from sortal._io.values import chunks

_READ_ROWS = 256  # few, since each may hold a long text
_WRITTEN_ROWS = 20_000  # of a row group, which is held in memory
_WRITTEN_CHARACTERS = 20_000_000  # a group of long texts ends sooner
_PROVENANCE_KEY = b"sortal"  # in the file's key-value metadata


def _import_arrow() -> Any:
    with needing("parquet", "Parquet"):
        import pyarrow.parquet
    return pyarrow


@contextmanager
def _explain_errors(path: Path) -> Iterator[Any]:
    arrow = _import_arrow()
    try:
        yield arrow
    except (arrow.ArrowException, OSError, ValueError, OverflowError) as error:
        raise InputError(
            f"{path} cannot be read as Parquet ({error!s:.200}). Export it again."
        ) from error


def read_parquet(source: Source) -> Table:
    def batches() -> Iterator[Any]:
        with _explain_errors(source.path) as arrow, source.open() as file:
            opened = arrow.parquet.ParquetFile(file, pre_buffer=False, buffer_size=1 << 20)
            yield from opened.iter_batches(_READ_ROWS, use_threads=False)

    with _explain_errors(source.path) as arrow, source.open() as file:
        schema = arrow.parquet.ParquetFile(file).schema_arrow
    return _make_table(source.path, schema, batches)


def read_parquet_parts(folder: Path, names: list[str]) -> Table:
    """One data set. A folder such as year=2025 gives its rows a column."""
    # So that part-2 comes before part-10.
    names = sorted(names, key=lambda name: re.sub(r"\d+", lambda x: x[0].zfill(20), name))
    with _explain_errors(folder) as arrow:
        from pyarrow import dataset

        def open_parts(schema: Any = None) -> Any:
            return dataset.dataset(
                [(folder / name).absolute().as_posix() for name in names],
                schema,
                "parquet",
                partitioning="hive",
                partition_base_dir=folder.absolute().as_posix(),
            )

        found = open_parts()  # which has the columns of only the first part
        schemas = [found.schema, *(part.physical_schema for part in found.get_fragments())]
        schema = arrow.unify_schemas(schemas, promote_options="permissive")

    def batches() -> Iterator[Any]:
        with _explain_errors(folder):
            for part in open_parts(schema).get_fragments():
                yield from part.to_batches(
                    schema, batch_size=_READ_ROWS, batch_readahead=0, use_threads=False
                )

    return _make_table(folder, schema, batches)


def _make_table(path: Path, schema: Any, batches: Callable[[], Iterator[Any]]) -> Table:
    def rows() -> Iterator[Row]:
        for batch in batches():
            with _explain_errors(path):
                columns = list(map(_to_python, batch.columns))
            for cells in zip(*columns, strict=True):
                yield dict(zip(names, cells, strict=True))

    names = schema.names
    check_width(len(names), path)
    if len(set(names)) < len(names):
        raise InputError(f"{path} has two columns with one name. Rename one.")
    types = {field.name: field.type for field in schema if _coarsen(field.type) == field.type}
    original = Original(names, partial(_write_copy, schema, batches), is_default=True)
    provenance = (schema.metadata or {}).get(_PROVENANCE_KEY, b"").decode(errors="replace")
    return Table(
        path, names, rows, ".parquet", types=types, original=original, provenance=lambda: provenance
    )


def _coarsen(kind: Any) -> Any:
    """The type with microseconds, which Python holds, wherever it has nanoseconds."""
    arrow = _import_arrow()
    if getattr(kind, "unit", None) == "ns":
        if arrow.types.is_timestamp(kind):
            return arrow.timestamp("us", kind.tz)
        return arrow.time64("us") if arrow.types.is_time(kind) else arrow.duration("us")
    if "[ns" not in str(kind):
        return kind
    if arrow.types.is_struct(kind):
        return arrow.struct([field.with_type(_coarsen(field.type)) for field in kind])
    if arrow.types.is_map(kind):
        return arrow.map_(_coarsen(kind.key_type), _coarsen(kind.item_type))
    if arrow.types.is_dictionary(kind):
        return _coarsen(kind.value_type)
    return arrow.list_(_coarsen(kind.value_type)) if hasattr(kind, "value_field") else kind


def _to_python(column: Any) -> list[Any]:
    """A time with nanoseconds becomes text, in which it keeps them."""
    coarser = _coarsen(column.type)
    if coarser == column.type:
        return list(column.to_pylist())
    if not _import_arrow().types.is_timestamp(column.type):
        return list(column.cast(coarser, safe=False).to_pylist())
    counts = column.cast("int64").to_pylist()
    times = _import_arrow().array([x and x // 1000 for x in counts], coarser).to_pylist()
    for at, count in enumerate(counts):
        if count and count % 1000:
            text = times[at].isoformat(timespec="microseconds")
            times[at] = f"{text[:26]}{count % 1000:03}{text[26:]}"
    return list(times)


def check_installed(columns: Sequence[str], rows: Iterable[Row]) -> None:
    _import_arrow()


class _Column:
    """The one type that holds all of a column's values, or else text."""

    def __init__(self, name: str, stated: Any) -> None:
        self.name = name
        self._is_stated = stated is not None
        self._as_text = False
        self.type = stated if self._is_stated else _import_arrow().null()
        self._kinds: set[type] = set()
        self._is_long = False  # whether it has a whole number that a float would round

    def widen(self, values: list[Any]) -> None:
        arrow = _import_arrow()
        if self._is_stated or self._as_text:
            return
        self._kinds |= set(map(type, values)) - {type(None)}
        self._is_long |= any(abs(value) > 2**53 for value in values if type(value) is int)
        fits_floats = self._kinds == {int, float} and not self._is_long
        self._as_text = len(self._kinds) > 1 and not fits_floats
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
        return _import_arrow().array(values, self.type)


def write_parquet(file: BinaryIO, columns: Sequence[str], rows: Iterable[Row], like: Table) -> None:
    stated = like.types if like.format == ".parquet" else {}
    typed = [_Column(name, stated.get(name)) for name in columns]
    with _make_typed_tables(typed, rows) as (schema, tables):
        _write(file, schema, tables, like.provenance())


def _write_copy(
    schema: Any,
    batches: Callable[[], Iterator[Any]],
    file: BinaryIO,
    added: Sequence[str],
    rows: Iterable[Row],
    like: Table,
) -> None:
    """The input's columns never pass through Python, and pandas' notes on them are kept."""
    arrow = _import_arrow()
    own = batches()
    with _make_typed_tables([_Column(name, None) for name in added], rows) as (new, tables):
        whole = arrow.schema([*schema, *new], schema.metadata)

        def join_columns() -> Iterator[Any]:
            waiting = schema.empty_table()
            for table in tables:
                parts = waiting.to_batches()
                while sum(map(len, parts)) < len(table):
                    parts.append(next(own))
                waiting = arrow.Table.from_batches(parts, schema)
                taken = waiting.slice(0, len(table))
                waiting = waiting.slice(len(table))
                yield arrow.table([*taken.columns, *table.columns], schema=whole)

        _write(file, whole, join_columns(), like.provenance())


@contextmanager
def _make_typed_tables(
    typed: list[_Column], rows: Iterable[Row]
) -> Iterator[tuple[Any, Iterator[Any]]]:
    """The types have to be known before the first row is written, so the rows wait on disk."""
    arrow = _import_arrow()
    count = 0
    with tempfile.TemporaryFile() as waiting:
        for chunk in chunks(rows, _WRITTEN_ROWS, weight, _WRITTEN_CHARACTERS):
            for column in typed:
                values = [row.get(column.name) for row in chunk]
                column.widen(values)
                pickle.dump(values, waiting)
            count += 1
        waiting.seek(0)
        schema = arrow.schema([(column.name, column.type) for column in typed])
        arrays = ([x.array(pickle.load(waiting)) for x in typed] for _ in range(count))
        yield schema, (arrow.table(each, schema=schema) for each in arrays)


def _write(file: BinaryIO, schema: Any, tables: Iterable[Any], provenance: str) -> None:
    if provenance:
        own = {_PROVENANCE_KEY: provenance.encode(errors="backslashreplace")}
        schema = schema.with_metadata((schema.metadata or {}) | own)
    with _import_arrow().parquet.ParquetWriter(file, schema) as writer:
        for table in tables:
            writer.write_table(table)
