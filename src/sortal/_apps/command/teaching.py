"""`teach` and `relabel`."""

from pathlib import Path

from sortal._apps.command.flags import Labelling, Machine
from sortal._apps.command.reading import Reading
from sortal._apps.command.sorting import chosen_labels
from sortal._apps.command.terminal import say
from sortal._estimators.loading import load
from sortal._io.messages import InputError, counted, notify
from sortal._io.tables import find_column, read_texts, text_columns, with_texts
from sortal._model.store import check_model_destination
from sortal._text.labels.gold import read_truths
from sortal._workflows.analysis.sampling import OWN_COLUMNS
from sortal._workflows.sorting.columns import is_added


def teach(
    path: Path, labelled: Path, gold: str, save: Path, reading: Reading, machine: Machine
) -> None:
    check_model_destination(save)
    estimator, table = load(path, **machine.options()), reading.of(labelled).table(gold)
    gold = find_column(table, gold, "--gold")
    never = [gold, *OWN_COLUMNS, *filter(is_added, table.columns)]
    if gold in (columns := text_columns(table, reading.column or [], never)):
        raise InputError(f"--column and --gold both name {gold!r}. Give --column the texts.")
    texts, values = zip(*((t, row.get(gold)) for row, t in with_texts(table, columns)), strict=True)
    model = estimator._model
    if not (filled := len(read_truths(values, model.labels, multi_label=model.SEVERAL))):
        raise InputError(f"The column {gold!r} of {table.path} is empty. Fill in the true labels.")
    if blank := len(values) - filled:
        hint = ' For a text with no tags, write "none".' if model.SEVERAL else ""
        notify(f"Skipped {counted(blank, 'row')} with no gold label.{hint}")
    estimator.teach(texts, values).save(save)
    lessons = estimator._model.lessons
    known = counted(len(lessons.digests) if lessons else 0, "text")
    say(f"Taught {counted(filled, 'row')}. Saved the model, which has learned {known}, as {save}.")


def relabel(
    path: Path, source: Path, labelling: Labelling, save: Path, reading: Reading, machine: Machine
) -> None:
    check_model_destination(save)
    estimator, labels = load(path, **machine.options()), chosen_labels(labelling)
    estimator.relabel(labels, read_texts(*reading.of(source).texts())).save(save)
    say(f"Saved the model, with {counted(len(labels), 'label')} and all its lessons, as {save}.")
