"""Running a model over a table."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from sortal._engines.embedder import Embedder
from sortal._engines.encoders import EncoderSpec
from sortal._estimators.base import Estimator
from sortal._io.messages import InputError, counted, listed, notify, progress
from sortal._io.tables import FORMATS, Row, Table, output_format, read_texts, with_texts
from sortal._io.tables.table import weight
from sortal._io.values import chunks
from sortal._methods.head import Floats
from sortal._model import Model
from sortal._model.predictor import CHUNK_CHARACTERS, SPEEDS, Predictor
from sortal._model.saving import fingerprint
from sortal._model.tally import Tally
from sortal._workflows.sorting.columns import Added
from sortal._workflows.sorting.journal import Journal
from sortal._workflows.sorting.summary import Digest
from sortal._workflows.workers import Mapper, Work, workers


class Done(NamedTuple):
    """One chunk's results."""

    columns: list[list[Any]]
    counts: dict[str, int]
    digest: dict[str, Any]
    probes: dict[str, Floats]


@dataclass(frozen=True)
class Sorting:
    """The task of each worker."""

    model: Model
    speed: str
    least: float | None
    added: Added

    def start(self, embedder: Embedder) -> Work:
        predictor = Predictor(self.model, embedder, self.speed, self.least)

        def work(texts: list[str]) -> Done:
            results = predictor(texts)
            digest = vars(Digest.of(results, multi_label=self.model.SEVERAL))
            columns = self.added.columns(results, predictor)
            return Done(columns, results.counts, digest, results.probes)

        return work

    def with_encoder(self, spec: EncoderSpec) -> "Sorting":
        return replace(self, model=replace(self.model, encoder=spec))

    def key(self) -> bytes:
        options = ascii((self.speed, self.least, self.added.names))
        return hashlib.sha256(fingerprint(self.model) + options.encode()).digest()


class Job:
    """It reads the whole table first, so that a fault in it costs no encoding."""

    def __init__(
        self, table: Table, columns: Sequence[str], added: Added, output: Path | None
    ) -> None:
        self.table, self.columns, self.added, self._output = table, columns, added, output
        if clashes := [name for name in added.names if name in table.columns]:
            raise InputError(
                f"{table.path} already has {listed(clashes)}. To keep both, give the new "
                f"columns {'another' if added.prefix else 'a'} --prefix, such as --prefix new_"
            )
        self.size = sum(1 for _ in self.texts())
        if output:
            FORMATS[output_format(output)].check([*table.columns, *added.names], table.rows())
        self.tally, self.digest = Tally(), Digest()

    def texts(self) -> Iterator[str]:
        return read_texts(self.table, self.columns)

    @contextmanager
    def running(
        self, estimator: Estimator, embedder: Embedder | None, cluster: str | None
    ) -> Iterator[Iterator[Row]]:
        """The finished rows, to be written before this ends. `embedder` is from a fit on them."""
        model, journal = estimator._model, None
        task = Sorting(model, estimator.speed, estimator.min_confidence, self.added)
        with ExitStack() as stack:
            stack.enter_context(estimator._bounded())
            embedder = embedder or estimator._embedder(model.encoder)
            mapper = stack.enter_context(workers(task, embedder, cluster))
            if self._output and self.size > SPEEDS[task.speed]:
                journal = stack.enter_context(closing(Journal(self._output, task.key())))
            bar = stack.enter_context(progress("Sorting", self.size, "rows"))
            yield self._rows(self._finished(SPEEDS[task.speed], mapper, journal), bar)
        if journal:
            journal.path.unlink(missing_ok=True)

    def _rows(self, finished: Iterator[tuple[list[Row], Done]], bar: Any) -> Iterator[Row]:
        names = self.added.names
        for rows, done in finished:
            self.tally.add(done.counts, done.probes)
            self.digest.add(Digest(**done.digest))
            for row, cells in zip(rows, zip(*done.columns, strict=True), strict=True):
                yield row | dict(zip(names, cells, strict=True))
            bar.update(len(rows))
        if self.digest.rows != self.size:
            raise InputError(f"{self.table.path} changed while it was being read. Run this again.")

    def _finished(
        self, size: int, mapper: Mapper, journal: Journal | None
    ) -> Iterator[tuple[list[Row], Done]]:
        pairs = with_texts(self.table, self.columns)
        waiting: Iterator[tuple[list[Row], list[str]]] = (
            ([row for row, _ in chunk], [text for _, text in chunk])
            for chunk in chunks(pairs, size, lambda pair: weight(pair[0]), CHUNK_CHARACTERS)
        )
        if journal:
            for rows, texts in waiting:
                if (record := journal.replay(texts)) is None:
                    waiting = chain([(rows, texts)], waiting)
                    break
                yield rows, Done._make([*record, {}])
            if self.digest.rows:
                notify(f"Resuming: {counted(self.digest.rows, 'row')} had been done.")
        for (rows, texts), done in mapper((chunk, chunk[1]) for chunk in waiting):
            if journal:
                journal.record(texts, done[:-1])
            yield rows, done
