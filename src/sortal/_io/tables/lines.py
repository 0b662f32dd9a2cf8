"""Plain text: a file with a text on each line, or a folder with a text in each file."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from sortal._io.messages import InputError, counted, listed, notify
from sortal._io.tables.sources import MAX_CHARACTERS, Source
from sortal._io.tables.table import Row, Table

_TEXT_SUFFIXES = (".txt", ".text", ".md", ".html", ".htm", "")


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

    return Table(source.path, ["text"], rows, ".csv")


def read_folder(folder: Path, encoding: str | None) -> Table:
    names = []
    for parent, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        paths = (Path(parent, name) for name in files if not name.startswith("."))
        names += [path.relative_to(folder).as_posix() for path in paths if path.is_file()]
    wanted = sorted(name for name in names if Path(name).suffix.lower() in _TEXT_SUFFIXES)
    if not wanted:
        raise InputError(f"The folder {folder} has no .txt, .md or .html files. Give a file in it.")
    if skipped := sorted(set(names) - set(wanted)):
        notify(f"Skipped {counted(len(skipped), 'file')} of other kinds: {listed(skipped, 3)}.")

    def rows() -> Iterator[Row]:
        for name in wanted:
            source = replace(Source.at(folder / name), encoding=encoding)
            if source.size() > MAX_CHARACTERS:
                raise InputError(f"{source.path} is past the limit of 50 MB for a text. Split it.")
            yield {"file": name, "text": "".join(source.text_quietly().lines())}

    return Table(folder, ["file", "text"], rows, ".csv")
