"""The copies of users' files, and how each is read."""

import hashlib
import json
import re
import time
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass
from itertools import chain, count, islice, zip_longest
from pathlib import Path
from typing import Any

from sortal._io.files import replacing
from sortal._io.messages import InputError, collecting_notices
from sortal._io.tables import Row, Table, cell_of, likeliest_column, read_table
from sortal._io.tables.cells import as_cell
from sortal._io.tables.columns import nested_columns
from sortal._text.language import needs_multilingual
from sortal._workflows.analysis.groups import name_column
from sortal._workflows.projects.records import DataFile, Missing

MAX_ROWS = 200_000  # each row's vector is kept in memory
_PREVIEWED_ROWS = 8  # which fit one screen
_PREVIEWED_CHARACTERS = 300  # of a cell
_LANGUAGE_ROWS = 200  # that the language is told from
_MOST_NESTED = 20  # paths that are offered beside the columns
_ABANDONED_SECONDS = 24 * 3600  # after which a file that was only previewed is not wanted
_SUFFIX = r"(\.[a-z]{1,8})?(\.gz)?"  # all that is taken from an upload's name


@dataclass(frozen=True)
class Reading:
    """The choices of the preview. What is left as None is found out."""

    sheet: str | None = None
    encoding: str | None = None
    header_row: int | None = None


def base_name(name: str) -> str:
    return re.split(r"[/\\]", name)[-1]


def suffix(name: str) -> str:
    found = re.search(f"{_SUFFIX}$", base_name(name).lower())
    return found[0] if found else ""


def stem(name: str) -> str:
    return name.removesuffix(".gz").rsplit(".", 1)[0] or "texts"


def name_copy(name: str, data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16] + suffix(name)


def choose_free_name(name: str, taken: Collection[str]) -> str:
    """Exports often have the same name every month. A file's ending stays last."""
    ending = name[len(name) - len(suffix(name)) :]
    numbered = (f"{name.removesuffix(ending)} ({number}){ending}" for number in count(2))
    return next(each for each in chain([name], numbered) if each not in taken)


class Uploads:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def keep(self, name: str, data: bytes) -> str:
        """Returns the name of the copy."""
        upload = name_copy(name, data)
        self._folder.mkdir(exist_ok=True)
        with replacing(self._folder / upload) as file:
            file.write(data)
        return upload

    def discard(self, upload: str) -> None:
        (self._folder / upload).unlink(missing_ok=True)

    def discard_abandoned(self, wanted: Collection[str]) -> None:
        for path in self._folder.glob("*"):
            with suppress(OSError):
                age = time.time() - path.stat().st_mtime
                if path.name not in wanted and age > _ABANDONED_SECONDS:
                    path.unlink()

    def find(self, upload: str, name: str) -> Path:
        path = self._folder / upload
        if not re.fullmatch(f"[0-9a-f]{{16}}{_SUFFIX}", upload) or not path.is_file():
            raise Missing(f"The copy of {name} is gone. Open the file again.")
        return path

    def open_table(self, upload: str, name: str, reading: Reading) -> Table:
        """Messages call it by the user's `name`."""
        return read_table(self.find(upload, name), name=base_name(name), **asdict(reading))

    def read(self, upload: str, name: str, reading: Reading) -> tuple[dict[str, Any], list[str]]:
        """The file's record and its rows, as they are stored."""
        with collecting_notices():  # the preview has shown them
            table = self.open_table(upload, name, reading)
            columns = list_columns(table)
            rows = as_stored(table, columns)
        fields = {"file_name": base_name(name), "upload": upload, "reading": asdict(reading)}
        return fields | {"columns": columns, "titles": find_titles(table)}, rows

    def reopen(self, file: DataFile, stored: Iterable[Row]) -> Table | None:
        """The table of a project's file, if its copy still gives the rows that are `stored`."""
        with suppress(InputError), collecting_notices():
            table = self.open_table(file.upload, file.file_name, Reading(**file.reading))
            if all(_is_same_row(row, kept) for row, kept in zip_longest(table.rows(), stored)):
                return table
        return None

    def preview(self, upload: str, name: str, reading: Reading) -> dict[str, Any]:
        with collecting_notices() as notices:
            table = self.open_table(upload, name, reading)
            columns = list_columns(table)
            rows = as_stored(table, columns)
        likeliest = likeliest_column(table, table.columns)
        spread = rows[:: 1 + len(rows) // _LANGUAGE_ROWS]
        texts = (json.loads(row)[columns.index(likeliest)] for row in spread)
        header_row = table.header_row
        return {
            "columns": columns,
            "titles": find_titles(table),
            "likeliest": [*table.text_columns] or [likeliest],
            "is_foreign": needs_multilingual([*filter(None, texts)]),
            "rows": [[*map(_shorten, json.loads(row))] for row in rows[:_PREVIEWED_ROWS]],
            "size": len(rows),
            "sheets": list(table.sheets),
            "reading": {"sheet": table.sheet, "encoding": table.encoding, "header_row": header_row},
            # Any text file can be read a line at a time, whatever it was taken for.
            "has_header_choice": header_row is not None or suffix(name).startswith(".txt"),
            "notices": notices,
        }


def _is_same_row(row: Row | None, kept: Row | None) -> bool:
    if row is None or kept is None:
        return False
    return all(as_cell(cell_of(row, name)) == cell for name, cell in kept.items())


def _shorten(cell: str) -> str:
    if len(cell) <= _PREVIEWED_CHARACTERS:
        return cell
    return cell[:_PREVIEWED_CHARACTERS] + "…"


def list_columns(table: Table) -> list[str]:
    """With the paths of any texts that are nested in them."""
    nested = [likeliest_column(table, table.columns), *nested_columns(table)[:_MOST_NESTED]]
    return [*dict.fromkeys([*table.columns, *nested])]


def find_titles(table: Table) -> dict[str, str]:
    """The question of each column that has a survey's code, such as Q1, for its name."""
    titles = {name: name_column(table, name) for name in table.columns}
    return {name: title for name, title in titles.items() if title != name}


def as_stored(table: Table, columns: list[str]) -> list[str]:
    """Each row's cells as text, in JSON."""
    rows = [
        json.dumps([as_cell(cell_of(row, column)) for column in columns])
        for row in islice(table.rows(), MAX_ROWS + 1)
    ]
    if len(rows) > MAX_ROWS:
        raise InputError(
            f"{table.path} has more than the workbench's limit of {MAX_ROWS:,} rows. Open a part "
            "of it here; the model that you download can then sort the whole file."
        )
    return rows
