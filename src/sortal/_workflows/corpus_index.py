"""Turning tables of texts into a corpus."""

import hashlib
import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

from sortal._engines.corpus.building import build_corpus, check_corpus_destination
from sortal._engines.corpus.index import require_faiss
from sortal._engines.embedder import Embedder
from sortal._engines.encoders import EncoderSpec
from sortal._io.messages import progress
from sortal._io.tables import read_texts
from sortal._io.values import as_string, each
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


class Indexed(NamedTuple):
    rows: int  # that were read
    texts: int  # the distinct ones, which the corpus holds


def index(
    sources: Any,
    output: str | os.PathLike[str],
    *,
    column: str | Sequence[str] | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    header_row: int | None = None,
    clean: bool = True,
    cluster: str | None = None,
    **options: Any,
) -> Indexed:
    """Build a corpus in the folder `output`, for an estimator's `corpus`. A killed run resumes.

    `sources` is a file's path, a list of `pathlib.Path`s, or the texts themselves. `options` are
    an estimator's keywords for the encoder and the machine, such as `encoder` and `threads`. The
    other keywords are the command's flags.
    """
    require_faiss()
    folder = Path(output)
    check_corpus_destination(folder)
    given = [Path(sources)] if isinstance(sources, str | os.PathLike) else list(each(sources))
    columns = [column] if isinstance(column, str) else list(column or ())
    tables = [
        InputFile(Path(path), columns, sheet, encoding, header_row).texts()
        for path in given
        if isinstance(path, os.PathLike)
    ]
    embedder = open_embedder({"cache": False} | options)

    def cells() -> Iterator[str]:
        for table, own in tables:
            yield from read_texts(table, own)
        yield from (as_string(text) for text in given if not isinstance(text, os.PathLike))

    content = hashlib.sha256(bytes(clean))
    rows = 0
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
                text = as_text(message(cell, MAX_CHARACTERS) if clean else cell)
                if text:
                    yield text

        def encode(chunks: Iterable[list[str]]) -> Iterator[tuple[list[str], Floats]]:
            return mapper((chunk, chunk) for chunk in chunks)

        centre = embedder.background().mean(axis=0)
        size = build_corpus(folder, texts(), content.hexdigest(), embedder.spec, encode, centre)
    return Indexed(rows, size)
