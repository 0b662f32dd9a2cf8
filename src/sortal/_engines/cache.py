"""Sortal's cache on disk: texts' vectors, and blobs such as built graphs.

A cache is never needed, so no fault in it stops a run.
"""

import hashlib
import os
import sqlite3
import zlib
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import numpy as np
import platformdirs

from sortal._engines.encoders.protocol import Encoded, Encoder, Vectors
from sortal._io.files import replacing
from sortal._io.messages import notify

MAX_VECTORS = 500_000  # about 1 GB at the default encoder's width; the oldest go first
_PATIENCE_SECONDS = 10  # for another process's write, which takes milliseconds


def cache_folder() -> Path:
    folder = Path(os.environ.get("SORTAL_CACHE") or platformdirs.user_cache_path("sortal"))
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # vectors say much about their texts
    return folder


def _digest(key: object) -> bytes:
    return hashlib.blake2b(ascii(key).encode(), digest_size=16).digest()


def _seal(data: bytes) -> bytes:
    return data + zlib.crc32(data).to_bytes(4)


def _unseal(sealed: object) -> bytes | None:
    """What was sealed, unless it has been damaged since."""
    whole = isinstance(sealed, bytes) and len(sealed) > 4 and _seal(sealed[:-4]) == sealed
    return sealed[:-4] if whole else None  # type: ignore[index]


def read_blob(key: object) -> bytes | None:
    with suppress(OSError):
        return _unseal((cache_folder() / f"{_digest(key).hex()}.blob").read_bytes())
    return None


def write_blob(key: object, data: bytes) -> None:
    with suppress(OSError), replacing(cache_folder() / f"{_digest(key).hex()}.blob") as file:
        file.write(_seal(data))


class CachedEncoder:
    """Encodes only the texts that it has not met. It keeps their digests, never the texts."""

    def __init__(self, encoder: Encoder, settings: object) -> None:
        self._encoder, self._settings = encoder, _digest(settings)
        self._broken = False

    def encode(self, texts: Sequence[str]) -> Encoded:
        keys = [_digest((self._settings, text)) for text in texts]
        rows = self._read(keys)  # each is a vector, and last a 1 if its text was cut
        if missing := {key: text for key, text in zip(keys, texts, strict=True) if key not in rows}:
            fresh = np.column_stack(self._encoder.encode(list(missing.values())))
            new_rows = dict(zip(missing, fresh.astype(np.float32), strict=True))
            self._write(new_rows)
            rows |= new_rows
        table = np.stack([rows[key] for key in keys])
        return Encoded(table[:, :-1], table[:, -1] > 0)

    def _read(self, keys: list[bytes]) -> dict[bytes, Vectors]:
        rows = {}
        if not self._broken:
            with self._surviving(), self._database() as database:
                for key in keys:
                    found = database.execute("SELECT row FROM vectors WHERE key = ?", (key,))
                    if data := _unseal((found.fetchone() or [None])[0]):
                        rows[key] = np.frombuffer(data, np.float32)
        return rows

    def _write(self, rows: dict[bytes, Vectors]) -> None:
        if not self._broken:
            with self._surviving(), self._database() as database:
                database.executemany(
                    "INSERT OR REPLACE INTO vectors VALUES (?, ?)",
                    [(key, _seal(row.tobytes())) for key, row in rows.items()],
                )
                database.execute(
                    "DELETE FROM vectors WHERE rowid <= (SELECT max(rowid) FROM vectors) - ?",
                    (MAX_VECTORS,),
                )

    @staticmethod
    @contextmanager
    def _database() -> Iterator[sqlite3.Connection]:
        # A connection for each use is safe across threads and forks.
        with closing(sqlite3.connect(_database_path(), _PATIENCE_SECONDS)) as database, database:
            database.execute("PRAGMA synchronous = OFF")  # each row has its own checksum
            database.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB UNIQUE, row BLOB)")
            yield database

    @contextmanager
    def _surviving(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            self._broken = True
            if getattr(error, "sqlite_errorname", "") in ("SQLITE_CORRUPT", "SQLITE_NOTADB"):
                with suppress(OSError):
                    _database_path().unlink()  # the next run starts a new one
            notify(
                f"The cache cannot be used ({error}), so this run goes on without it. "
                "Set SORTAL_CACHE to keep it in another folder."
            )


def _database_path() -> Path:
    return cache_folder() / "vectors.sqlite"
