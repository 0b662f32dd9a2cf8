"""Turning tables of texts into a corpus."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Self

from sortal._engines.corpus.building import build_corpus, check_corpus_destination
from sortal._engines.corpus.index import require_faiss
from sortal._engines.embedder import Embedder
from sortal._engines.encoders import EncoderSpec
from sortal._io.messages import progress
from sortal._io.tables import read_texts
from sortal._methods.head import Floats
from sortal._text.cleaning import message
from sortal._text.texts import MAX_CHARACTERS, as_text
from sortal._workflows.inputs import InputFile
from sortal._workflows.options import open_embedder
from sortal._workflows.workers import Work, workers


class _Encoding:
    def start(self, embedder: Embedder) -> Work:
        return lambda texts: embedder.encode(texts).vectors

    def with_encoder(self, spec: EncoderSpec) -> Self:
        return self


def index_files(
    sources: Sequence[InputFile],
    folder: Path,
    options: dict[str, Any],
    *,
    clean: bool,
    cluster: str | None,
) -> tuple[int, int]:
    """Returns the number of rows, and of distinct texts."""
    require_faiss()
    check_corpus_destination(folder)
    tables, embedder = [source.texts() for source in sources], open_embedder(options)

    def cells() -> Iterator[str]:
        return (cell for table, columns in tables for cell in read_texts(table, columns))

    content, rows = hashlib.sha256(bytes(clean)), 0
    for cell in cells():  # a fault in any file is found before the encoding starts
        content.update(cell.encode(errors="surrogatepass") + b"\0")
        rows += 1
    with (
        workers(_Encoding(), embedder, cluster) as mapper,
        progress("Indexing", rows, "rows") as bar,
    ):

        def texts() -> Iterator[str]:
            for cell in cells():
                bar.update()
                if text := as_text(message(cell, MAX_CHARACTERS) if clean else cell):
                    yield text

        def encode(chunks: Iterable[list[str]]) -> Iterator[tuple[list[str], Floats]]:
            return mapper((chunk, chunk) for chunk in chunks)

        centre = embedder.background().mean(axis=0)
        return rows, build_corpus(
            folder, texts(), content.hexdigest(), embedder.spec, encode, centre
        )
