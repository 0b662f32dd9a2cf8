"""`index`."""

from pathlib import Path

from sortal._cli.flags import Encoding, Machine, Reading
from sortal._cli.paths import open_reader, open_texts
from sortal._cli.terminal import say
from sortal._corpus.building import check_corpus_destination
from sortal._jobs.indexing import index_tables
from sortal._messages import counted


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
    tables = [open_texts(source, reading) for source in sources]
    reader = open_reader(machine, encoding)
    rows, size = index_tables(tables, output, reader, clean=clean, cluster=cluster)
    say(f"Indexed {counted(size, 'distinct text')}, from {counted(rows, 'row')}, into {output}.")
