"""`sortal.read_table`: the command's reader, for Python."""

import os
from collections.abc import Sequence
from pathlib import Path

from sortal._io.tables import Row, Table, read_texts, text_columns
from sortal._workflows.inputs import InputFile


class Rows(list[Row]):
    """A table as a list of dicts, which `pandas.DataFrame` and `polars.DataFrame` take."""

    def __init__(self, table: Table, column: Sequence[str]) -> None:
        # Every row has every column, since polars looks only at the first hundred for them.
        blank = dict.fromkeys(table.columns)
        super().__init__(blank | row for row in table.rows())
        self._column = column
        self._table = Table(
            table.path,
            table.columns,
            self.__iter__,
            table.format,
            has_header=table.has_header,
            header_row=table.header_row,
            headings=table.headings,
            text_columns=table.text_columns,
        )

    @property
    def texts(self) -> list[str]:
        """What the command would sort: the cells of `column`, or else of the evident one."""
        return list(read_texts(self._table, text_columns(self._table, self._column)))


def read_table(
    path: str | os.PathLike[str],
    *,
    column: str | Sequence[str] = (),
    sheet: str | None = None,
    encoding: str | None = None,
    header_row: int | None = None,
) -> Rows:
    """Read a file as the command does, into a list with a dict for each row.

    `pandas.DataFrame` and `polars.DataFrame` take the list, and its `texts` are what the command
    would sort. The keywords are the command's flags: `column` names the column of the texts, or
    several to join, and `header_row` counts from 1, with 0 for no header.
    """
    columns = [column] if isinstance(column, str) else list(column)
    table = InputFile(Path(path), columns, sheet, encoding, header_row).table()
    return Rows(table, text_columns(table, columns) if columns else ())
