"""Bringing in the reviews of format version 1, whose files are left as they are.

Each was a folder with a copy of the user's file and a review.json, which knew rows by their
position and labels by their name.
"""

import csv
import hashlib
import json
from collections import Counter
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, NamedTuple

from sortal._io.messages import InputError, collecting_notices
from sortal._io.tables import Table, cell_of, read_table
from sortal._io.tables.cells import as_cell
from sortal._io.tables.formulas import unguard
from sortal._io.tables.lines import read_plain
from sortal._io.tables.sources import Source
from sortal._text.labels import as_label, gather, keys
from sortal._workflows.projects import store, uploads
from sortal._workflows.projects.questions import DIGITS, LabelFields
from sortal._workflows.projects.store import Database, Store
from sortal._workflows.projects.uploads import Reading, Uploads

_MOST_TITLE_ROWS = 20  # more than version 1 skipped above a header


def migrate(workspace: Path, kept: Store, copies: Uploads) -> list[str]:
    """Each review becomes a project, once. Returns a notice for each that could not."""
    notices = []
    for path in sorted(workspace.glob("[!.]*/review.json")):
        try:
            _migrate(path, kept, copies)
        except InputError as error:
            notices.append(f"The earlier work in {path.parent} was left as it is. {error}")
        except (OSError, ValueError, LookupError, TypeError, AttributeError, csv.Error):
            notices.append(f"{path} is damaged, or its file is missing. It was left as it is.")
    return notices


def find_folders(workspace: Path, db: Database, upload: str) -> list[Path]:
    """The reviews that were brought in, and still hold a copy of this file."""
    found = []
    for path in sorted(workspace.glob("[!.]*/review.json")):
        with suppress(OSError):
            mark = _make_mark(path, path.read_bytes())
            is_migrated = db.execute("SELECT 1 FROM migrated WHERE review = ?", [mark]).fetchone()
            sources = path.parent.glob("source*") if is_migrated else ()
            if any(uploads.name_copy(x.name, x.read_bytes()) == upload for x in sources):
                found.append(path.parent)
    return found


def _make_mark(path: Path, stored: bytes) -> str:
    """A review that an older Sortal has changed since comes in again, as a project of its own."""
    return f"{path.parent.name} {hashlib.sha256(stored).hexdigest()}"


def _migrate(path: Path, kept: Store, copies: Uploads) -> None:
    stored = path.read_bytes()
    mark = _make_mark(path, stored)
    with kept.writing() as db:
        if db.execute("SELECT 1 FROM migrated WHERE review = ?", [mark]).fetchone():
            return
        review = json.loads(stored)
        if (review["format"], review["version"]) != ("sortal-review", 1):
            raise InputError(
                f"It has the newer format version {review['version']}. Upgrade Sortal."
            )
        source = path.with_name(Path(review["source"]).name)
        upload = copies.keep(source.name, source.read_bytes())
        with collecting_notices():
            found = _read_source(copies.find(upload, review["name"]), review)
            columns = [*dict.fromkeys([*found.table.columns, found.column])]
            cells = uploads.as_stored(found.table, columns)
        fields = {
            "name": uploads.stem(review["name"]),
            "file_name": review["name"],
            "upload": upload,
            "reading": asdict(found.reading),
            "columns": columns,
        }
        project = store.new_id()
        store.add_project(db, project, fields, cells)
        corrections = {found.rows[int(at)]: names for at, names in review["corrections"].items()}
        _add_question(db, project, review | {"column": found.column, "corrections": corrections})
        db.execute("INSERT INTO migrated VALUES (?)", [mark])


class _Found(NamedTuple):
    reading: Reading
    table: Table
    column: str  # of the texts
    rows: dict[int, int]  # the row that each position of version 1 has become


def _read_source(path: Path, review: dict[str, Any]) -> _Found:
    """Today's reader may see more rows or fewer, as in a survey with three header rows.

    So a correction follows its text. If a corrected row is gone, or half of all the texts are, the
    rows stay as they were read then.
    """
    then = _read_as_version_1(path, review["column"])
    old = _number_texts(then.table, then.column)
    try:
        table = read_table(path, **asdict(replace(then.reading, header_row=None)))
        by_column = {name: _number_texts(table, name) for name in table.columns}
    except InputError:
        return then
    column = max(by_column, key=lambda x: (len(old.keys() & by_column[x]), x == then.column))
    new = by_column[column]
    rows = {position: new[text] + 1 for text, position in old.items() if text in new}
    if 2 * len(rows) <= len(old) or any(int(at) not in rows for at in review["corrections"]):
        return then
    return _Found(replace(then.reading, header_row=None), table, column, rows)


def _number_texts(table: Table, column: str) -> dict[tuple[str, int], int]:
    """The position of each text, which is told from its equals by how many came before it."""
    seen: Counter[str] = Counter()
    found = {}
    for position, row in enumerate(table.rows()):
        text = as_cell(cell_of(row, column))
        seen[text] += 1
        found[text, seen[text]] = position
    return found


def _read_as_version_1(path: Path, column: str) -> _Found:
    """It took any text that was not Unicode for Western European, where today's reader may stop."""
    try:
        return _read_in(None, path, column)
    except InputError:
        return _read_in("cp1252", path, column)


def _read_in(encoding: str | None, path: Path, column: str) -> _Found:
    source = replace(Source.at(path), encoding=encoding)
    if source.suffix == ".txt":  # a text a line, whatever they held
        reading = Reading(encoding=encoding, header_row=0)
        table = read_plain(source)
    else:
        today = read_table(path, encoding, expected=[column])
        reading = Reading(sheet=today.sheet, encoding=encoding)
        table = today if today.header_row is None else _read_below_header(source, today, column)
    rows = {position: position + 1 for position, _ in enumerate(table.rows())}
    return _Found(reading, table, column, rows)


def _read_below_header(source: Source, table: Table, column: str) -> Table:
    """The header was one row, which had that column, and every row below it was a record."""
    path = source.path
    if table.sheet is None and len(table.columns) > 1:  # a stray quote ran on over several lines
        records = csv.reader(source.text.lines(), delimiter=table.separator)
        rows = [[*map(unguard, cells)] for cells in records if any(map(str.strip, cells))]
    else:
        grid = read_table(path, sheet=table.sheet, header_row=0, encoding=source.encoding)
        rows = [[as_cell(row.get(name)) for name in grid.columns] for row in grid.rows()]
    headers = enumerate(map(_as_header, rows[:_MOST_TITLE_ROWS]), 1)
    start, header = next(((at, names) for at, names in headers if column in names), (0, ["text"]))
    if column not in header:
        return table
    found = [dict(zip(header, cells, strict=False)) for cells in rows[start:]]
    return Table(path, header, lambda: iter(found), ".csv")


def _as_header(cells: list[str]) -> list[str]:
    """The columns' names if this row was the header. A title, in one cell of several, was not."""
    names = [cell.strip() for cell in cells]
    if len(names) > 2 and not any(names[1:]):
        return []
    names = [x if any(names[at:]) else f"column {at + 1}" for at, x in enumerate(names)]
    return [f"{x} ({at + 1})".strip() if x in names[:at] else x for at, x in enumerate(names)]


def _add_question(db: Database, project: str, review: dict[str, Any]) -> None:
    name = review["column"].strip() or "Question"
    asked = {"name": name, "columns": [review["column"]], "multi_label": review["several"]}
    question = store.add_record(db, "questions", project, asked)
    labels = [*map(as_label, review["labels"])]
    ids = {}
    with collecting_notices():
        others = {(x.name, x.group) for x in (gather(labels) if labels else ()) if x.other}
    for at, (key, label) in enumerate(zip(keys(labels), labels, strict=True)):
        fields = {name: getattr(label, name) for name in LabelFields.__dataclass_fields__}
        fields["other"] = (label.name, label.group) in others
        fields["digit"] = DIGITS[at] if at < len(DIGITS) else None
        ids[key] = store.add_record(db, "labels", question, fields)
    # The corrections of a removed label were kept. They come back when it is restored.
    for key in (key for names in review["corrections"].values() for key in names):
        if key not in ids:
            ids[key] = store.add_record(db, "labels", question, {"name": key, "removed": True})
    newest = max(ids.values(), default=0)
    for row, names in review["corrections"].items():
        answer = {"labels": [ids[key] for key in names], "newest_label": newest}
        store.write_value(db, "answers", question, str(row), answer)
