"""Building a corpus. Encoded texts gather in a SQLite file, from which a killed run goes on."""

import json
import math
import re
import secrets
import shutil
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, nullcontext
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from sortal._engines.corpus.index import FORMAT, MANIFEST, VERSION, identity, read_manifest
from sortal._engines.encoders import EncoderSpec
from sortal._io.files import check_folder_of, new_folder, replacing
from sortal._io.messages import Advice, InputError, Option, counted, notify, progress
from sortal._io.values import chunks
from sortal._methods.head import Floats, unit
from sortal._text.texts import digest

MOST_EXACT = 100_000  # texts that are searched one by one; more get an inverted file
_CHUNK = 512  # texts that are encoded between writes: a killed run loses no more
_CHUNK_CHARACTERS = 1_000_000  # in a chunk, so that long texts do not fill the memory
_BLOCK = 10_000  # vectors that are in memory at once
_TRAINING_TEXTS = 40  # a list, which is the fewest that FAISS accepts without a warning
_DATA = re.compile(r"data-[0-9a-f]{12}")

# Chunks of texts in; each chunk and its vectors out, in order.
Encode = Callable[[Iterable[list[str]]], Iterable[tuple[list[str], Floats]]]


def check_corpus_destination(folder: Path) -> None:
    check_folder_of(folder)
    if folder.exists() and not (folder.is_dir() and not any(folder.iterdir())):
        try:
            read_manifest(folder)
        except InputError:
            raise InputError(f"{folder} exists and is not a corpus. Choose another name.") from None


def build_corpus(
    folder: Path,
    texts: Iterable[str],
    source: str,
    spec: EncoderSpec,
    encode: Encode,
    centre: Floats,
) -> int:
    """Returns its size. `source` stands for the inputs: a run resumes only if it is the same."""
    work = folder.with_name(f".{folder.name}.resume")
    try:
        with closing(_open_work(work, ascii((source, spec)))) as database:
            _encode_new_texts(database, texts, encode, centre)
            (count,) = database.execute("SELECT count(*) FROM texts").fetchone()
            if count:
                _publish(folder, database, count, spec)
    except sqlite3.OperationalError as error:  # a full disk, or another run on the same corpus
        raise OSError(0, f"Cannot write the corpus ({error})", str(work)) from error
    work.unlink()
    if not count:
        raise InputError(
            "There are no texts to index.", Advice("Check the files and ", Option("column"), ".")
        )
    return int(count)


def _open_work(path: Path, key: str) -> sqlite3.Connection:
    """The work so far, if it was done for the same `key`, and otherwise an empty database."""
    number = digest(key) % 2**31 or 1  # a new database's user_version is 0
    database = sqlite3.connect(path)
    try:
        if database.execute("PRAGMA user_version").fetchone() == (number,):
            (count,) = database.execute("SELECT count(*) FROM texts").fetchone()
            notify(f"Resuming: {counted(count, 'text')} had been encoded.")
            return database
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorname == "SQLITE_BUSY":
            raise
    database.close()
    path.unlink()
    database = sqlite3.connect(path)
    database.execute("CREATE TABLE texts (digest INTEGER UNIQUE, text BLOB, vector BLOB)")
    database.execute(f"PRAGMA user_version = {number}")
    return database


def _encode_new_texts(
    db: sqlite3.Connection, texts: Iterable[str], encode: Encode, centre: Floats
) -> None:
    def key(text: str) -> int:
        return digest(text.casefold()) - 2**63

    def is_new(text: str) -> bool:
        return not db.execute("SELECT 1 FROM texts WHERE digest = ?", (key(text),)).fetchone()

    new = chunks(filter(is_new, texts), _CHUNK, len, _CHUNK_CHARACTERS)
    for chunk, vectors in encode(list(dict.fromkeys(each)) for each in new):
        rows = zip(chunk, unit(vectors - centre).astype("<f2"), strict=True)
        with db:
            db.executemany(
                "INSERT OR IGNORE INTO texts VALUES (?, ?, ?)",
                [(key(text), text.encode(), vector.tobytes()) for text, vector in rows],
            )


def _publish(folder: Path, database: sqlite3.Connection, count: int, spec: EncoderSpec) -> None:
    """The manifest names the data's folder, so replacing it switches in a single step."""
    data = f"data-{secrets.token_hex(6)}"
    manifest = {"format": FORMAT, "version": VERSION, "texts": count, "data": data}
    manifest["encoder"] = identity(spec)
    with nullcontext(folder) if (folder / MANIFEST).exists() else new_folder(folder) as place:
        with new_folder(place / data) as part:
            _write_arrays(part, database, count)
        with replacing(place / MANIFEST) as file:
            file.write(json.dumps(manifest, indent=1).encode() + b"\n")
    for path in folder.iterdir():
        if _DATA.fullmatch(path.name) and path.name != data:
            shutil.rmtree(path, ignore_errors=True)


def _read_blocks(database: sqlite3.Connection, step: int = 1) -> Iterator[Floats]:
    found = database.execute("SELECT vector FROM texts WHERE (rowid - 1) % ? = 0", (step,))
    for rows in iter(lambda: found.fetchmany(_BLOCK), []):
        data = b"".join(vector for (vector,) in rows)
        yield np.frombuffer(data, "<f2").reshape(len(rows), -1).astype(np.float32)


def _find_centroids(database: sqlite3.Connection, count: int) -> Floats:
    import faiss

    if count <= MOST_EXACT:
        return next(_read_blocks(database))[:1]
    lists = math.isqrt(count)
    sample = np.vstack(list(_read_blocks(database, max(1, count // (lists * _TRAINING_TEXTS)))))
    clusters = faiss.Kmeans(sample.shape[1], lists, niter=10, spherical=True, seed=0)
    clusters.train(sample)
    return np.asarray(clusters.centroids)


def _begin_array(file: BinaryIO, kind: str, *shape: int) -> None:
    header = {"descr": kind, "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(file, header)


def _write_arrays(folder: Path, database: sqlite3.Connection, count: int) -> None:
    centroids = _find_centroids(database, count)
    lists = np.concatenate(
        [(block @ centroids.T).argmax(axis=1) for block in _read_blocks(database)]
    )
    (size,) = database.execute("SELECT sum(length(text)) FROM texts").fetchone()
    offsets = np.zeros(count + 1, np.int64)
    with (
        replacing(folder / "texts.npy") as texts,
        replacing(folder / "vectors.npy") as vectors,
        progress("Writing the index", count, "texts") as bar,
    ):
        _begin_array(texts, "|u1", size)
        _begin_array(vectors, "<f2", count, centroids.shape[1])
        for at, row in enumerate(np.argsort(lists, kind="stable")):
            found = database.execute(
                "SELECT text, vector FROM texts WHERE rowid = ?", (int(row) + 1,)
            )
            text, vector = found.fetchone()
            offsets[at + 1] = offsets[at] + texts.write(text)
            vectors.write(vector)
            bar.update()
    starts = np.cumsum([0, *np.bincount(lists, minlength=len(centroids))])
    small: dict[str, Any] = {"offsets": offsets, "centroids": centroids, "lists": starts}
    for name, array in small.items():
        with replacing(folder / f"{name}.npy") as file:
            np.save(file, array)
