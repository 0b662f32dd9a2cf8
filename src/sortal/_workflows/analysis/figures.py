"""A table of results, which pandas and polars take, and which can be saved or shown."""

import html
import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO, Self

from sortal._io.tables import Row, Table, piped_format, save_rows, write_rows
from sortal._io.tables.cells import as_cell

_INFERRED_ROWS = 100  # from which polars takes each column's type
_SHOWN_ROWS = 60  # in a notebook, as pandas has it
_SHOWN_CHARACTERS = 200  # of a cell in a notebook, so that a long text keeps its row low


class Figures(list[Row]):
    """A list with a dict for each row of the command's table."""

    def __init__(self, lines: Sequence[Row], like: Table) -> None:
        """They are written in the manner of `like`, the table that they are about."""
        self.lines = lines
        self.like = like
        self.columns = list(lines[0]) if lines else ["label"]
        super().__init__(_show_types_early(lines))

    @classmethod
    def of_questions(cls, questions: Mapping[str, Sequence[Row]], like: Table) -> Self:
        """The rows of several questions get a column that says whose they are."""
        columns = dict.fromkeys(name for rows in questions.values() for row in rows for name in row)
        heading = "question" if "question" not in columns else "question (sorted)"
        lines = []
        for name, rows in questions.items():
            start = {heading: name} if len(questions) > 1 else {}
            lines += [start | columns | row for row in rows]
        return cls(lines, replace(like, types={}))

    def save(self, path: Path) -> None:
        save_rows(path, self.columns, self.lines, self.like)

    def write(self, stream: BinaryIO) -> None:
        write_rows(stream, piped_format(self.like), self.columns, self.lines, self.like)

    def _repr_html_(self) -> str:
        def as_html(cells: Sequence[object], tag: str) -> str:
            texts = (html.escape(as_cell(cell)[:_SHOWN_CHARACTERS]) for cell in cells)
            return "<tr>" + "".join(f"<{tag}>{text}</{tag}>" for text in texts) + "</tr>"

        head = as_html(self.columns, "th")
        body = "".join(as_html([*map(x.get, self.columns)], "td") for x in self[:_SHOWN_ROWS])
        more = f"<p>And {len(self) - _SHOWN_ROWS:,} more.</p>" if self[_SHOWN_ROWS:] else ""
        return f"<table><thead>{head}</thead><tbody>{body}</tbody></table>{more}"


def _show_types_early(lines: Sequence[Row]) -> list[Row]:
    """polars refuses a column that is None throughout the first rows and has a value later."""
    rows = list(lines)
    if len(rows) <= _INFERRED_ROWS:
        return rows
    for name in rows[0]:
        if all(row[name] is None for row in rows[:_INFERRED_ROWS]):
            value = next((row[name] for row in rows if row[name] is not None), None)
            if isinstance(value, str | int | float):
                rows[0] = rows[0] | {name: "" if isinstance(value, str) else math.nan}
    return rows
