"""Sortal's cache on disk: rows such as texts' vectors, and blobs such as built graphs.

A cache is never needed, so no fault in it stops a run.
"""

import hashlib
import os
import sqlite3
import stat
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import platformdirs

from sortal._io.files import replacing
from sortal._io.messages import notify

# For another process's write, which takes milliseconds.
_PATIENCE_SECONDS = 10
# Vectors say much about their texts, and SORTAL_CACHE may name a folder that others can read.
_PRIVATE = 0o600
_CHECKSUM_BYTES = 4


def cache_folder() -> Path:
    folder = Path(os.environ.get("SORTAL_CACHE") or platformdirs.user_cache_path("sortal"))
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def key_digest(key: object) -> bytes:
    return hashlib.blake2b(ascii(key).encode(), digest_size=16).digest()


def _make_private(path: Path) -> None:
    """Creates it if need be. SQLite gives its journal the same permissions."""
    if not path.exists():  # opening and closing a database that is in use would drop its locks
        path.touch(_PRIVATE)
    if stat.S_IMODE(path.stat().st_mode) & ~_PRIVATE:
        with suppress(OSError):  # some file systems have no permissions
            path.chmod(_PRIVATE)


def _seal(data: bytes) -> bytes:
    return data + _checksum(data)


def _checksum(data: bytes) -> bytes:
    return zlib.crc32(data).to_bytes(_CHECKSUM_BYTES)


def _unseal(sealed: object) -> bytes | None:
    """What was sealed, unless it has been damaged since."""
    if not isinstance(sealed, bytes) or len(sealed) <= _CHECKSUM_BYTES:
        return None
    data = sealed[:-_CHECKSUM_BYTES]
    return data if sealed.endswith(_checksum(data)) else None


def read_blob(key: object) -> bytes | None:
    with suppress(OSError):
        return _unseal((cache_folder() / f"{key_digest(key).hex()}.blob").read_bytes())
    return None


def write_blob(key: object, data: bytes) -> None:
    with suppress(OSError), replacing(cache_folder() / f"{key_digest(key).hex()}.blob") as file:
        _make_private(Path(file.name))
        file.write(_seal(data))


class Store:
    """Rows of bytes under digests, in NAME.sqlite. Past `most` rows, the oldest go first."""

    def __init__(self, name: str, most: int) -> None:
        self._name = name
        self._most = most
        self.has_failed = False

    def read(self, keys: Sequence[bytes]) -> dict[bytes, bytes]:
        """The rows that are there, and whole."""
        rows = {}
        if not self.has_failed:
            with self._surviving(), self._database() as database:
                for key in keys:
                    found = database.execute(f"SELECT row FROM {self._name} WHERE key = ?", (key,))
                    (sealed,) = found.fetchone() or [None]
                    data = _unseal(sealed)
                    if data:
                        rows[key] = data
        return rows

    def write(self, rows: Mapping[bytes, bytes]) -> None:
        if not self.has_failed:
            with self._surviving(), self._database() as database:
                table = self._name
                database.executemany(
                    f"INSERT OR REPLACE INTO {table} VALUES (?, ?)",
                    [(key, _seal(row)) for key, row in rows.items()],
                )
                database.execute(
                    f"DELETE FROM {table} WHERE rowid <= (SELECT max(rowid) FROM {table}) - ?",
                    (self._most,),
                )

    def _path(self) -> Path:
        return cache_folder() / f"{self._name}.sqlite"

    @contextmanager
    def _database(self) -> Iterator[sqlite3.Connection]:
        _make_private(self._path())
        # A connection for each use is safe across threads and forks.
        with closing(sqlite3.connect(self._path(), _PATIENCE_SECONDS)) as database, database:
            database.execute("PRAGMA synchronous = OFF")  # each row has its own checksum
            database.execute(f"CREATE TABLE IF NOT EXISTS {self._name} (key BLOB UNIQUE, row BLOB)")
            yield database

    @contextmanager
    def _surviving(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            self.has_failed = True
            if getattr(error, "sqlite_errorname", "") in ("SQLITE_CORRUPT", "SQLITE_NOTADB"):
                with suppress(OSError):
                    self._path().unlink()  # the next run starts a new one
            notify(
                f"The cache cannot be used ({error}), so this run goes on without it. "
                "Set SORTAL_CACHE to keep it in another folder."
            )
