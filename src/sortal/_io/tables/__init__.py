"""Users' tables, in and out."""

from sortal._io.tables.columns import (
    find_column,
    likeliest_column,
    nested_columns,
    read_texts,
    text_columns,
    with_texts,
)
from sortal._io.tables.formats import FORMATS
from sortal._io.tables.paths import cell_of
from sortal._io.tables.reader import read_table
from sortal._io.tables.table import Row, Table
from sortal._io.tables.writer import (
    check_writable,
    holds_provenance,
    output_format,
    piped_format,
    save_rows,
    write_rows,
)

__all__ = [
    "FORMATS",
    "Row",
    "Table",
    "cell_of",
    "check_writable",
    "find_column",
    "holds_provenance",
    "likeliest_column",
    "nested_columns",
    "output_format",
    "piped_format",
    "read_table",
    "read_texts",
    "save_rows",
    "text_columns",
    "with_texts",
    "write_rows",
]
