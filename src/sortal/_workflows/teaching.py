"""`teach` and `relabel` on files.

Each holds its destination from loading to saving, so that of two runs on one model the second
waits, and builds on the first.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from sortal._estimators.base import Estimator, model_of
from sortal._estimators.loading import load_one
from sortal._io.locks import writing_alone
from sortal._io.messages import InputError, counted, notify
from sortal._io.tables import Table, cell_of, find_column, read_texts, text_columns, with_texts
from sortal._io.values import Rereadable
from sortal._model.question_sets import check_is_one_model, columns_of
from sortal._model.store import check_model_destination
from sortal._text.labels import Label
from sortal._workflows.destinations import SAMPLE_COLUMNS
from sortal._workflows.inputs import InputFile
from sortal._workflows.sorting.columns import is_added


@contextmanager
def _changing(path: Path, save: Path, options: dict[str, Any]) -> Iterator[Estimator]:
    check_is_one_model(path)
    check_is_one_model(save)
    check_model_destination(save)
    with writing_alone(save, wait=True):
        yield (estimator := load_one(path, **options))
        estimator.save(save)


def teach(
    path: Path, labelled: InputFile, gold: str, save: Path, options: dict[str, Any]
) -> tuple[int, int]:
    """Returns the rows that were taught, and all the texts that the model has learned."""
    with _changing(path, save, options) as estimator:
        table, rule = labelled.table(gold), model_of(estimator).rule
        gold = find_column(table, gold, "--gold")
        never = [gold, *SAMPLE_COLUMNS, *filter(is_added, table.columns)]
        if gold in (columns := text_columns(table, _columns(path, labelled, table), never)):
            raise InputError(f"--column and --gold both name {gold!r}. Give --column the texts.")
        pairs = ((text, cell_of(row, gold)) for row, text in with_texts(table, columns))
        texts, values = zip(*pairs, strict=True)
        if not (filled := len(rule.read_truths(values))):
            raise InputError(
                f"The column {gold!r} of {table.path} is empty. Fill in the true labels."
            )
        if blank := len(values) - filled:
            notify(f"Skipped {counted(blank, 'row')} with no gold label.{rule.hint}")
        estimator.teach(texts, values)
    return filled, len(model_of(estimator).lessons or ())


def relabel(
    path: Path, source: InputFile, labels: list[Label], save: Path, options: dict[str, Any]
) -> None:
    with _changing(path, save, options) as estimator:
        table = source.table()
        columns = text_columns(table, _columns(path, source, table))
        estimator.relabel(labels, Rereadable(partial(read_texts, table, columns)))


def _columns(model: Path, source: InputFile, table: Table) -> Sequence[str]:
    """Those that --column names or else, if the table has them, those of the model's question."""
    with suppress(InputError):
        return source.columns or [find_column(table, x, "--column") for x in columns_of(model)]
    return ()
