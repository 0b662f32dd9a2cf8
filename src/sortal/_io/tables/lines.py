"""Plain text, with a text on each line."""

from collections.abc import Iterable, Iterator

from sortal._io.tables.sources import Source
from sortal._io.tables.table import Row, Table


def without_trailing_blanks(lines: Iterable[str | None]) -> Iterator[str]:
    """A blank line (None) is an empty text, unless only blank lines follow it."""
    blanks = 0
    for line in lines:
        if line is None:
            blanks += 1
        else:
            yield from ("" for _ in range(blanks))
            blanks = 0
            yield line


def read_plain(source: Source) -> Table:
    def rows() -> Iterator[Row]:
        lines = (line.rstrip("\r\n") or None for line in source.text.lines())
        return ({"text": line} for line in without_trailing_blanks(lines))

    return Table(source.path, ["text"], rows, ".csv", header_row=0, encoding=source.text.encoding)
