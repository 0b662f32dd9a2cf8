"""Turning tables of texts into a corpus."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Self

from sortal._cleaning import message
from sortal._corpus.building import build_corpus
from sortal._encoders import EncoderSpec
from sortal._jobs.workers import Work, workers
from sortal._messages import progress
from sortal._methods.head import Floats
from sortal._reader import Reader
from sortal._tables import Table, read_texts
from sortal._texts import MAX_CHARACTERS, as_text


class _Encoding:
    def start(self, reader: Reader) -> Work:
        return lambda texts: reader.encode(texts).vectors

    def with_encoder(self, spec: EncoderSpec) -> Self:
        return self


def index_tables(
    tables: Sequence[tuple[Table, list[str]]],
    folder: Path,
    reader: Reader,
    *,
    clean: bool,
    cluster: str | None,
) -> tuple[int, int]:
    """Returns the number of rows, and of distinct texts."""

    def cells() -> Iterator[str]:
        return (cell for table, columns in tables for cell in read_texts(table, columns))

    content, rows = hashlib.sha256(bytes(clean)), 0
    for cell in cells():  # a fault in any file is found before the encoding starts
        content.update(cell.encode(errors="surrogatepass") + b"\0")
        rows += 1
    with workers(_Encoding(), reader, cluster) as mapper, progress("Indexing", rows, "rows") as bar:

        def texts() -> Iterator[str]:
            for cell in cells():
                bar.update()
                if text := as_text(message(cell, MAX_CHARACTERS) if clean else cell):
                    yield text

        def encode(chunks: Iterable[list[str]]) -> Iterator[tuple[list[str], Floats]]:
            return mapper((chunk, chunk) for chunk in chunks)

        centre = reader.background().mean(axis=0)
        return rows, build_corpus(folder, texts(), content.hexdigest(), reader.spec, encode, centre)
