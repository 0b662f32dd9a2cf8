"""The workspace's database. docs/files.md gives its format.

sqlite3 hands the interpreter to other threads at every statement and every fetched cell, and a
thread that is sorting is slow to hand it back. So records are read and added many at a time.
"""

import json
import secrets
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from sortal._io.locks import writing_alone
from sortal._io.messages import InputError

Database = sqlite3.Connection

FILE_NAME = "workbench.sqlite"
VERSION = 3  # version 1 was a folder of JSON for each file
_PATIENCE_SECONDS = 60  # a writer's wait for another, which may be storing a large file
# An acknowledged action has to outlast a power cut, and an erased text has to be gone.
_SETTINGS = ("journal_mode = WAL", "synchronous = FULL", "foreign_keys = ON", "secure_delete = ON")
ROWS_AT_ONCE = 300  # an older SQLite takes 999 values in a statement
# Whatever a user wrote is kept as JSON, which has room even for a lone surrogate.
_TABLES = (
    "projects (id TEXT PRIMARY KEY, revision INTEGER, changed REAL, fields TEXT)",
    "rows (project TEXT REFERENCES projects ON DELETE CASCADE, id INTEGER, cells TEXT,"
    " PRIMARY KEY (project, id))",
    "questions (id INTEGER PRIMARY KEY AUTOINCREMENT,"
    " project TEXT REFERENCES projects ON DELETE CASCADE, fields TEXT)",
    "labels (id INTEGER PRIMARY KEY AUTOINCREMENT,"
    " question INTEGER REFERENCES questions ON DELETE CASCADE, fields TEXT)",
    "answers (question INTEGER REFERENCES questions ON DELETE CASCADE, row INTEGER, answer TEXT,"
    " PRIMARY KEY (question, row))",
    "actions (id TEXT PRIMARY KEY, project TEXT REFERENCES projects ON DELETE CASCADE,"
    " revision INTEGER, client TEXT, fields TEXT, UNIQUE (project, revision))",
    "changes (project TEXT REFERENCES projects ON DELETE CASCADE, revision INTEGER,"
    " kind TEXT, owner TEXT, field TEXT, old TEXT, new TEXT,"
    " PRIMARY KEY (project, kind, owner, field, revision))",
    "migrated (review TEXT PRIMARY KEY)",
    "files (id INTEGER PRIMARY KEY AUTOINCREMENT,"
    " project TEXT REFERENCES projects ON DELETE CASCADE, fields TEXT)",
)


class Store:
    """Any thread may start a transaction, and so may another process."""

    def __init__(self, folder: Path, upgrade: Callable[[Database], None]) -> None:
        """`upgrade` brings the records of an earlier format up to date."""
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._path = folder / FILE_NAME
        self._turn = threading.Lock()  # to use the one connection that writes
        with self._explaining_errors(), writing_alone(self._path, wait=True):
            self._writer = self._connect()
            version = self._writer.execute("PRAGMA user_version").fetchone()[0]
            if version > VERSION:
                raise InputError(
                    f"{self._path} has the newer format version {version}. Upgrade Sortal."
                )
            for setting in _SETTINGS:
                self._writer.execute(f"PRAGMA {setting}").fetchall()
            if version < VERSION:
                self._bring_up_to_date(upgrade)
            self._writer.execute("SELECT count(*) FROM projects").fetchall()

    def _bring_up_to_date(self, upgrade: Callable[[Database], None]) -> None:
        with self.writing() as db:
            for table in _TABLES:
                db.execute(f"CREATE TABLE IF NOT EXISTS {table}")
            db.execute(
                "CREATE INDEX IF NOT EXISTS changes_by_action ON changes (project, revision)"
            )
            upgrade(db)
            db.execute(f"PRAGMA user_version = {VERSION}")

    def _connect(self) -> Database:
        return sqlite3.connect(
            self._path, _PATIENCE_SECONDS, isolation_level=None, check_same_thread=False
        )

    @contextmanager
    def _explaining_errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.OperationalError as error:  # a full or read-only disk, which may pass
            raise OSError(f"The workspace cannot be used just now: {error}.") from error
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorname not in ("SQLITE_CORRUPT", "SQLITE_NOTADB"):
                raise
            raise InputError(f"{self._path} is damaged. Restore it, or move it away.") from error

    @contextmanager
    def reading(self) -> Iterator[Database]:
        """Sees the store as it was at one moment."""
        with self._explaining_errors(), closing(self._connect()) as db:
            db.execute("BEGIN")
            yield db

    @contextmanager
    def writing(self) -> Iterator[Database]:
        """All of it is written, or none."""
        with (
            self._explaining_errors(),
            self._turn,
            self._writer as db,
        ):  # which commits or rolls back
            db.execute("BEGIN IMMEDIATE")
            yield db

    def empty_log(self) -> None:
        """The write-ahead log would otherwise keep a copy of what was erased."""
        with self._explaining_errors(), self._turn:
            self._writer.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()


def new_id() -> str:
    return secrets.token_hex(8)


def add_project(db: Database, project: str, fields: Mapping[str, Any], rows: list[str]) -> None:
    """Each of the `rows` is a JSON list of cells. A row's id is its number, from 1."""
    whole = json.dumps({**fields, "size": len(rows)})
    db.execute("INSERT INTO projects VALUES (?, 0, ?, ?)", (project, time.time(), whole))
    add_rows(db, project, rows, first=1)


def add_rows(db: Database, project: str, rows: list[str], first: int) -> None:
    for start in range(0, len(rows), ROWS_AT_ONCE):
        some = rows[start : start + ROWS_AT_ONCE]
        numbered = enumerate(some, first + start)
        values = [x for number, cells in numbered for x in (project, number, cells)]
        db.execute(f"INSERT INTO rows VALUES {', '.join(['(?, ?, ?)'] * len(some))}", values)


def select_records(db: Database, query: str, *values: object) -> list[list[Any]]:
    """Each `id` that the query selects, with the JSON of its `fields`, in the order of the ids."""
    pairs = f"SELECT group_concat('[' || id || ',' || fields || ']') FROM ({query})"
    (joined,) = db.execute(pairs, values).fetchone()
    return sorted(json.loads(f"[{joined or ''}]"))


def add_record(db: Database, table: str, parent: str | int, fields: Mapping[str, Any]) -> int:
    """The id of a new question or file of a project, or of a new label of a question."""
    added = db.execute(f"INSERT INTO {table} VALUES (NULL, ?, ?)", (parent, json.dumps(fields)))
    assert added.lastrowid is not None
    return added.lastrowid


def read_value(db: Database, table: str, owner: str | int, field: str) -> Any:
    """One field of a record. Among the answers, the owner is a question and the field a row."""
    if table == "answers":
        query = "SELECT answer FROM answers WHERE question = ? AND row = ?"
        found = db.execute(query, (owner, field)).fetchone()
        return found and json.loads(found[0])
    return _read_fields(db, table, owner).get(field)


def write_value(db: Database, table: str, owner: str | int, field: str, value: Any) -> None:
    if table != "answers":
        fields = json.dumps(_read_fields(db, table, owner) | {field: value})
        db.execute(f"UPDATE {table} SET fields = ? WHERE id = ?", (fields, owner))
    elif value is None:
        db.execute("DELETE FROM answers WHERE question = ? AND row = ?", (owner, field))
    else:
        db.execute("REPLACE INTO answers VALUES (?, ?, ?)", (owner, field, json.dumps(value)))


def _read_fields(db: Database, table: str, owner: str | int) -> dict[str, Any]:
    (fields,) = db.execute(f"SELECT fields FROM {table} WHERE id = ?", (owner,)).fetchone()
    return dict(json.loads(fields))
