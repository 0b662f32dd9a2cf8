"""`index`."""

from pathlib import Path

from sortal._apps.command.flags import Encoding, Machine
from sortal._apps.command.paths import open_embedder
from sortal._apps.command.reading import Reading
from sortal._apps.command.terminal import say
from sortal._engines.corpus.building import check_corpus_destination
from sortal._io.messages import counted
from sortal._workflows.indexing import index_tables


def index(
    sources: list[Path],
    output: Path,
    reading: Reading,
    encoding: Encoding,
    machine: Machine,
    clean: bool,
    cluster: str | None,
) -> None:
    check_corpus_destination(output)
    tables = [reading.of(source).texts() for source in sources]
    embedder = open_embedder(machine, encoding)
    rows, size = index_tables(tables, output, embedder, clean=clean, cluster=cluster)
    say(f"Indexed {counted(size, 'distinct text')}, from {counted(rows, 'row')}, into {output}.")
