"""Running one or more fitted models over a table, and writing it out with their columns."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, nullcontext
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, Self

from sortal._engines.embedder import Embedder
from sortal._engines.encoders import EncoderSpec, with_files
from sortal._estimators.base import Estimator
from sortal._io.locks import writing_alone
from sortal._io.messages import Advice, InputError, Option, listed
from sortal._io.tables import (
    Row,
    Table,
    check_writable,
    output_format,
    piped_format,
    read_texts,
    write_rows,
)
from sortal._io.tables.columns import text_of
from sortal._io.tables.table import weight
from sortal._io.values import chunks
from sortal._model import Model
from sortal._model.predictor import (
    CHUNK_CHARACTERS,
    SPEEDS,
    Batch,
    Mapper,
    Predictor,
    batches_of,
    predict_chunks,
)
from sortal._model.saved_format import fingerprint
from sortal._workflows.provenance import Record, find_provenance, save_with_record
from sortal._workflows.sorting.columns import Added
from sortal._workflows.sorting.corrections import check_earlier_output, keep_a_copy
from sortal._workflows.sorting.journal import Journal
from sortal._workflows.sorting.recorder import Recorder
from sortal._workflows.sorting.summary import Summary
from sortal._workflows.workers import Work, workers

PREVIEW_ROWS = 10  # which a terminal shows above the summary, on one screen


@dataclass(frozen=True)
class Output:
    """Where the rows go, and what is added to them. With no path or stream, they go nowhere."""

    path: Path | None = None
    stream: BinaryIO | None = None
    prefix: str = ""
    scores: bool = False
    wide: bool = False
    explain: bool = False
    keep_layout: bool = False
    codes: bool = False

    def claimed(self) -> AbstractContextManager[None]:
        """Around a whole run, so that a second one for the same file is refused at once."""
        return writing_alone(self.path, wait=False) if self.path else nullcontext()


class Coding(NamedTuple):
    """One model's part in a run."""

    estimator: Estimator
    text_columns: Sequence[str]
    added: Added


@dataclass
class Outcome:
    """Each of the first two lists has an entry for each model."""

    size: int
    summaries: list[Summary]
    previews: list[list[dict[str, Any]]]  # the first rows' `text` and added cells, with no prefix
    questions: list[str] = field(default_factory=list)  # their names, if the models are a set
    remarks: list[str] = field(default_factory=list)
    conclusion: str = ""  # of a search: what it found, and what it may have missed


class Answered(NamedTuple):
    """A chunk of the table."""

    rows: list[Row]
    cells: list[list[str]]  # each model's texts
    batches: Sequence[Batch]  # each model's answers


@dataclass(frozen=True)
class _Sorting:
    """The task of each worker on a cluster."""

    models: list[Model]
    settings: list[tuple[str, float | None, bool]]  # each one's speed, min_confidence and explain

    def start(self, embedder: Embedder) -> Work:
        pairs = zip(self.models, self.settings, strict=True)
        return partial(batches_of, [Predictor(m, embedder.of(m.encoder), *s) for m, s in pairs])

    def with_encoder(self, spec: EncoderSpec) -> Self:
        """Where `spec` carries its files, so does every network that the models read with."""
        if not spec.files:
            return self
        models = []
        for model, (speed, _, _) in zip(self.models, self.settings, strict=True):
            encoder = spec if model.encoder == spec else with_files(model.encoder)
            judge = model.judge
            if judge and "judge" in model.views and speed != "fastest":
                judge = judge.with_files()
            models.append(replace(model, encoder=encoder, judge=judge))
        return replace(self, models=models)


class Job:
    """It reads the whole table first, so that a fault in it costs no encoding."""

    def __init__(self, table: Table, codings: Sequence[Coding], output: Output) -> None:
        self.table = table
        self.codings = codings
        self.output = output
        self._names = [name for coding in codings for name in coding.added.names]
        clashes = [name for name in self._names if name in table.columns]
        if clashes:
            example = Option("prefix", f"new_{output.prefix}")
            raise InputError(
                f"{table.path} already has {listed(clashes)}.",
                Advice("To keep both, give the new columns a prefix, such as ", example),
            )
        for columns in {tuple(coding.text_columns) for coding in codings}:
            self.size = sum(1 for _ in read_texts(table, columns))
        self._columns = [*table.columns, *self._names]
        if output.path or output.keep_layout:
            format = output_format(output.path) if output.path else piped_format(table)
            check_writable(format, self._columns, table, keep_layout=output.keep_layout)
        self._earlier_checksums: dict[int, int | None] = {}  # by the time of the file's last change
        self._check_earlier_output()

    def _check_earlier_output(self) -> int | None:
        path = self.output.path
        if path is None or not path.is_file():
            return None
        changed = path.stat().st_mtime_ns
        if changed not in self._earlier_checksums:
            prefixes = [coding.added.prefix for coding in self.codings]
            self._earlier_checksums[changed] = check_earlier_output(path, prefixes)
        return self._earlier_checksums[changed]

    @property
    def text_columns(self) -> list[Sequence[str]]:
        return [coding.text_columns for coding in self.codings]

    def run(self, predictors: Sequence[Predictor], cluster: str | None = None) -> Outcome:
        """`predictors` are in step with the codings."""
        pairs = zip(predictors, self.codings, strict=True)
        predictors = [replace(each, explain=coding.added.explain) for each, coding in pairs]
        settings = [(each.speed, each.min_confidence, each.explain) for each in predictors]
        task = _Sorting([each.model for each in predictors], settings)
        outcome = Outcome(self.size, [Summary(x) for x in predictors], [[] for _ in predictors])
        size = min(SPEEDS[each.speed] for each in predictors)
        journal = None
        with ExitStack() as stack:
            mapper: Mapper = stack.enter_context(workers(task, predictors[0].embedder, cluster))
            if self.output.path and self.size > size:
                journal = stack.enter_context(closing(self._journal(self.output.path, task)))
                mapper = partial(journal.resuming, mapper)
            recorders = [
                Recorder(coding.estimator.model_, predictor, coding.text_columns, coding.added)
                for coding, predictor in zip(self.codings, predictors, strict=True)
            ]
            answered = self._answer(predictors, size, mapper, outcome, recorders)
            self._write(self.add_columns(answered, outcome), recorders)
        if journal:
            journal.path.unlink(missing_ok=True)
        return outcome

    def _journal(self, output: Path, task: _Sorting) -> Journal:
        run = b"".join(map(fingerprint, task.models)) + ascii((task.settings, self._names)).encode()
        with_scores = any(coding.added.scores for coding in self.codings)
        return Journal(output, hashlib.sha256(run).digest(), with_scores=with_scores)

    def _write(self, rows: Iterator[Row], recorders: Sequence[Recorder]) -> None:
        output = self.output
        table = self.table
        if output.path:
            self._save(output.path, rows, recorders)
        elif output.stream:
            format = piped_format(table)
            keep = output.keep_layout
            write_rows(output.stream, format, self._columns, rows, table, keep_layout=keep)
            output.stream.flush()
        for _ in rows:  # the summary counts them all, written or not
            pass

    def _save(self, path: Path, rows: Iterator[Row], recorders: Sequence[Recorder]) -> None:
        # The input may have earlier runs' answers, which the output will have too.
        record = Record(find_provenance(self.table), len(self._columns))
        prefixes = [*record.questions, *(coding.added.prefix for coding in self.codings)]

        def watch() -> Iterator[Row]:
            yield from record.watch(rows, prefixes)
            for coding, recorder in zip(self.codings, recorders, strict=True):
                record.questions[coding.added.prefix] = recorder.finish()
            # Again, since a person may have been correcting it while this ran.
            if self._check_earlier_output() not in (None, record.checksum):
                keep_a_copy(path)

        keep_layout = self.output.keep_layout
        save_with_record(
            path, self._columns, watch(), self.table, record.to_text, keep_layout=keep_layout
        )

    def _chunks(self, size: int) -> Iterator[tuple[Any, list[list[str]]]]:
        for rows in chunks(self.table.rows(), size, weight, CHUNK_CHARACTERS):
            cells = [[text_of(row, each.text_columns) for row in rows] for each in self.codings]
            yield (rows, cells), cells

    def _answer(
        self,
        predictors: Sequence[Predictor],
        size: int,
        mapper: Mapper,
        outcome: Outcome,
        recorders: Sequence[Recorder],
    ) -> Iterator[Answered]:
        for (rows, cells), batches in predict_chunks(
            predictors, self._chunks(size), self.size, mapper, with_verdict=False
        ):
            for at, batch in enumerate(batches):
                recorders[at].add(cells[at], batch.predictions)
                outcome.summaries[at].add(cells[at], batch.predictions)
            yield Answered(rows, cells, batches)
        self.check_unchanged(outcome.summaries[0].rows)

    def add_columns(self, answered: Iterator[Answered], outcome: Outcome) -> Iterator[Row]:
        """The table's rows with their answers. The first few are kept as the previews."""
        for rows, cells, batches in answered:
            columns = []
            for at, (coding, batch) in enumerate(zip(self.codings, batches, strict=True)):
                own = coding.added.columns(batch)
                columns += own
                if not outcome.previews[at]:
                    headings = ["text", *coding.added.bare_names]
                    first = zip(cells[at][:PREVIEW_ROWS], *own, strict=False)
                    outcome.previews[at] = [dict(zip(headings, x, strict=True)) for x in first]
            for row, new in zip(rows, zip(*columns, strict=True), strict=True):
                yield row | dict(zip(self._names, new, strict=True))

    def check_unchanged(self, rows_read: int) -> None:
        if rows_read != self.size:
            raise InputError(f"{self.table.path} changed while it was being read. Run this again.")
