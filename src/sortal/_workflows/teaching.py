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
from sortal._estimators.loading import load, load_one
from sortal._estimators.questions import Questions
from sortal._io.files import check_folder_of
from sortal._io.locks import writing_alone
from sortal._io.messages import InputError, about, counted, listed, notify
from sortal._io.tables import Table, cell_of, find_column, read_texts, text_columns, with_texts
from sortal._io.values import Rereadable
from sortal._model.question_sets import (
    check_is_one_model,
    check_set_destination,
    columns_of,
    is_set,
)
from sortal._model.store import check_model_destination
from sortal._text.labels import Label
from sortal._text.questions import subject
from sortal._workflows.destinations import SAMPLE_COLUMNS
from sortal._workflows.inputs import InputFile
from sortal._workflows.sorting.columns import find_all_added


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
    if is_set(path):
        return _teach_set(path, labelled, gold, save, options)
    with _changing(path, save, options) as estimator:
        table = labelled.table(gold)
        own = _gold_of(path.resolve().name, gold, table) if is_set(path.resolve().parent) else None
        gold = own or find_column(table, gold, "--gold")
        if not (filled := _teach(estimator, table, gold, _columns(path, labelled, table))):
            raise InputError(
                f"The column {gold!r} of {table.path} is empty. Fill in the true labels."
            )
    return filled, len(model_of(estimator).lessons or ())


def _teach_set(
    path: Path, labelled: InputFile, gold: str, save: Path, options: dict[str, Any]
) -> tuple[int, int]:
    """Each question learns from its own gold column, as `sample` names them, if it has one."""
    check_folder_of(save)
    with writing_alone(save, wait=True):
        questions, table, filled = load(path, **options), labelled.table(), 0
        assert isinstance(questions, Questions)
        check_set_destination(save, {name: model_of(x) for name, x in questions.items()})
        for name, estimator in questions.items():
            is_only = len(questions) == 1 and gold in table.columns
            if own := _gold_of(name, gold, table) or (gold if is_only else None):
                with about(subject(name)):
                    columns = labelled.columns or questions.columns[name]
                    filled = max(filled, _teach(estimator, table, own, columns))
        if not filled:
            wanted, first = listed(f"{name}_{gold}" for name in questions), next(iter(questions))
            raise InputError(
                f"{table.path} has no true labels under {wanted}. Fill those in, or teach one "
                f"question's model, such as {path / first}."
            )
        questions.save(save)
    return filled, sum(len(model_of(x).lessons or ()) for x in questions.values())


def _gold_of(question: str, gold: str, table: Table) -> str | None:
    with suppress(InputError):
        return find_column(table, f"{question}_{gold}", "--gold")
    return None


def _teach(estimator: Estimator, table: Table, gold: str, names: Sequence[str]) -> int:
    """Returns how many rows had a true label."""
    never = [gold, *SAMPLE_COLUMNS, *find_all_added(table.columns)]
    if gold in (columns := text_columns(table, names, never)):
        raise InputError(f"--column and --gold both name {gold!r}. Give --column the texts.")
    pairs = ((text, cell_of(row, gold)) for row, text in with_texts(table, columns))
    (texts, values), rule = zip(*pairs, strict=True), model_of(estimator).rule
    if filled := len(rule.read_truths(values)):
        if blank := len(values) - filled:
            notify(f"Skipped {counted(blank, 'row')} with no gold label.{rule.hint}")
        estimator.teach(texts, values)
    return filled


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
