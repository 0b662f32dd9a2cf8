"""`classify`, `tag` and `predict`: check what can be checked, then run, write and sum up."""

import sys
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from sortal._apps.command import summary
from sortal._apps.command.flags import (
    Deciding,
    Encoding,
    Labelling,
    Learning,
    Machine,
    Writing,
)
from sortal._apps.command.paths import check_apart, check_output
from sortal._apps.command.reading import Reading
from sortal._apps.command.terminal import say
from sortal._engines.embedder import Embedder
from sortal._estimators.base import Estimator
from sortal._io.messages import InputError, counted, notify
from sortal._io.tables import Row, Table, output_format, piped_format, save_rows, write_rows
from sortal._methods.claret import VARIANTS
from sortal._model.store import check_model_destination
from sortal._text.labels import Label, gather
from sortal._workflows.sorting import Added, Job

_LONG_RUN = 100_000  # rows, which take the encoder a quarter of an hour on a laptop


def chosen_labels(given: Labelling) -> list[Label]:
    if given.label and given.labels:
        raise InputError("Give --label or --labels, not both.")
    if not given.label and not given.labels:
        raise InputError("There are no labels. Give --label NAME for each, or --labels FILE.")
    return gather(given.labels or given.label or [])


def options(
    deciding: Deciding, learning: Learning, encoding: Encoding, machine: Machine
) -> dict[str, Any]:
    return {
        "speed": deciding.speed or "exact",
        "min_confidence": deciding.min_confidence,
        "clean": not learning.no_clean,
        **{name: getattr(learning, name) for name in ("method", "corpus", "fine_tune", "seed")},
        **vars(encoding),
        **machine.options(),
    }


def fit_and_sort(
    estimator: Estimator,
    source: Path,
    labelling: Labelling,
    reading: Reading,
    writing: Writing,
    learning: Learning,
    explain: bool = False,
) -> None:
    save, pseudo = learning.save, learning.pseudo_labels
    check_apart([("-o", writing.output), ("--save", save), ("--pseudo-labels", pseudo)])
    if save:
        check_model_destination(save)
    elif learning.with_encoder:
        raise InputError("--with-encoder puts the encoder inside a saved model. Give --save too.")
    if pseudo:
        if learning.method not in VARIANTS and not learning.fine_tune:
            raise InputError("--pseudo-labels needs a CLARET --method, or --fine-tune.")
        output_format(pseudo)
        check_output(pseudo, "--pseudo-labels", input=source, labels_file=labelling.labels)
    job = _job(estimator, source, reading, writing, explain, labelling.labels)
    embedder = estimator._fit(job.texts(), distil=bool(save))
    if save:
        estimator.save(save, with_encoder=learning.with_encoder)
    if pseudo:
        rows = [{"text": text, "label": label} for text, label in estimator.pseudo_labelled_]
        save_rows(pseudo, ["text", "label"], rows, job.table)
    _run(job, estimator, writing.output, embedder)
    if save:
        say(f"Saved the model as {save}. {summary.agreement(estimator._model)}".strip())


def sort(
    estimator: Estimator,
    source: Path,
    reading: Reading,
    writing: Writing,
    explain: bool,
    cluster: str | None,
) -> None:
    if explain and not estimator._model.SEVERAL:
        raise InputError("--explain is for models that `tag` saved. Leave it out.")
    estimator._check_running_options()
    job = _job(estimator, source, reading, writing, explain)
    _run(job, estimator, writing.output, cluster=cluster)


def _job(
    estimator: Estimator,
    source: Path,
    reading: Reading,
    writing: Writing,
    explain: bool,
    labels_file: Path | None = None,
) -> Job:
    if writing.output:
        output_format(writing.output)
        check_output(writing.output, input=source, labels_file=labels_file)
    added = Added(gather(estimator.labels), writing.prefix, writing.scores, writing.wide, explain)
    job = Job(*reading.of(source).texts(), added, writing.output)
    if job.size >= _LONG_RUN and estimator.speed == "exact":
        student = summary.agreement(estimator._model) if hasattr(estimator, "classes_") else ""
        notify(
            f"{counted(job.size, 'row')} will take a while. --speed balanced is about three times "
            f"as fast, and --speed fastest tens of times. {student}".strip()
        )
    return job


def _run(
    job: Job,
    estimator: Estimator,
    output: Path | None,
    embedder: Embedder | None = None,
    cluster: str | None = None,
) -> None:
    table, model = job.table, estimator._model
    columns = [*table.columns, *job.added.names]
    with job.running(estimator, embedder, cluster) as rows:
        if output:
            save_rows(output, columns, rows, table)
        else:
            _print(job, columns, rows, table)
    job.tally.notify(model, new_texts=embedder is None)
    summary.show(job.digest, model)
    done = "Tagged" if model.SEVERAL else "Sorted"
    say(f"{done} {counted(job.size, 'row')}{f' into {output}' if output else ''}.")
    if estimator.speed != "exact":
        say(summary.agreement(model) or "There were too few texts to test the faster speeds on.")


def _print(job: Job, columns: list[str], rows: Iterator[Row], like: Table) -> None:
    if sys.stdout.isatty():
        first = list(islice(rows, summary.PREVIEW_ROWS))
        for _ in rows:  # the summary counts them all
            pass
        summary.preview(job, first)
    else:
        write_rows(sys.stdout.buffer, piped_format(like), columns, rows, like)
        sys.stdout.flush()
