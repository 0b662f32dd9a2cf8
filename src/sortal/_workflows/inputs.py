"""The file that a workflow reads, and what the user said about how to read it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from sortal._io.tables import Table, read_table, text_columns


@dataclass(frozen=True)
class InputFile:
    path: Path
    columns: Sequence[str] = ()  # of the texts
    sheet: str | None = None
    encoding: str | None = None
    header_row: int | None = None  # counted from 1, and 0 for no header

    def table(self, *expected: str) -> Table:
        """`expected` are further columns that it should have, which help to find its header."""
        names = [*self.columns, *expected]
        return read_table(self.path, self.encoding, names, self.sheet, header_row=self.header_row)

    def texts(self) -> tuple[Table, list[str]]:
        """The table, and its columns of text."""
        table = self.table()
        return table, text_columns(table, self.columns)
