"""A folder as one table: of text files, of the parts of a Parquet data set, or of JSON files."""

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from sortal._io.messages import (
    Advice,
    InputError,
    Option,
    collecting_notices,
    counted,
    listed,
    notify,
)
from sortal._io.tables.decoding import MAX_CHARACTERS
from sortal._io.tables.evident import TEXT_HEADINGS
from sortal._io.tables.jsons import read_json
from sortal._io.tables.parquet import read_parquet_parts
from sortal._io.tables.sources import Source
from sortal._io.tables.table import Row, Table, keys_of

_TEXT_SUFFIXES = (".txt", ".text", ".md", ".html", ".htm", "")


def read_folder(folder: Path, encoding: str | None) -> Table:
    names = []
    for parent, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        paths = (Path(parent, name) for name in files if not name.startswith("."))
        names += [path.relative_to(folder).as_posix() for path in paths if path.is_file()]

    def ending_in(*suffixes: str) -> list[str]:
        return sorted(name for name in names if Path(name).suffix.lower() in suffixes)

    texts = ending_in(*_TEXT_SUFFIXES)
    parts = ending_in(".parquet")
    records = ending_in(".json")
    if "channels.json" in records:  # Slack lists its users and channels beside their folders
        records = [name for name in records if "/" in name]
    # A data set may have a README, and marks such as _SUCCESS.
    has_texts = any(not Path(name).name.upper().startswith(("_", "README")) for name in texts)
    if has_texts or not (parts or records):
        wanted = texts
        read = _read_texts
    elif parts:
        wanted = parts
        read = _read_parquet
    else:
        wanted = records
        read = _read_json
    if not wanted:
        raise InputError(
            f"The folder {folder} has no .txt, .md, .html, .parquet or .json files. "
            "Give a file in it."
        )
    skipped = sorted(set(names) - set(wanted))
    if skipped:
        notify(f"Skipped {counted(len(skipped), 'file')} of other kinds: {listed(skipped, 3)}.")
    return read(folder, wanted, encoding)


def _read_texts(folder: Path, names: list[str], encoding: str | None) -> Table:
    files = {}
    for name in names:
        source = replace(Source.at(folder / name), encoding=encoding)
        if source.size() > MAX_CHARACTERS:
            raise InputError(f"{source.path} is past the limit of 50 MB for a text. Split it.")
        files[name] = source.text_quietly()
    guessed = [f"{name} as {file.encoding}" for name, file in files.items() if not file.is_unicode]
    if guessed and not encoding:
        notify(
            f"Reading {listed(guessed, 3)}.",
            Advice("If their letters come out wrong, give ", Option("encoding"), "."),
        )

    def rows() -> Iterator[Row]:
        return ({"file": name, "text": "".join(file.lines())} for name, file in files.items())

    return Table(folder, ["file", "text"], rows, ".csv")


def _read_parquet(folder: Path, names: list[str], encoding: str | None) -> Table:
    return read_parquet_parts(folder, names)


def _read_json(folder: Path, names: list[str], encoding: str | None) -> Table:
    def rows() -> Iterator[Row]:
        for name in names:
            source = replace(Source.at(folder / name), encoding=encoding, headings=TEXT_HEADINGS)
            with collecting_notices():  # they would be said again for every file
                table = read_json(source)
            for row in table.rows():
                yield {"source_file": name, **row}

    return Table(folder, keys_of(rows(), folder), rows, ".jsonl")
