"""Users' tables, in and out."""

from sortal._io.tables.columns import find_column, read_texts, text_columns, with_texts
from sortal._io.tables.formats import (
    FORMATS,
    output_format,
    piped_format,
    read_table,
    save_rows,
    write_rows,
)
from sortal._io.tables.table import Row, Table

__all__ = [
    "FORMATS",
    "Row",
    "Table",
    "find_column",
    "output_format",
    "piped_format",
    "read_table",
    "read_texts",
    "save_rows",
    "text_columns",
    "with_texts",
    "write_rows",
]
