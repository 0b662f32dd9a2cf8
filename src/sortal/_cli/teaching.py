"""`teach` and `relabel`."""

from pathlib import Path

from sortal._analysis.sampling import OWN_COLUMNS
from sortal._cli.flags import Labelling, Machine, Reading
from sortal._cli.paths import open_table, open_texts
from sortal._cli.sorting import chosen_labels
from sortal._cli.terminal import say
from sortal._jobs.added import is_added
from sortal._labels.gold import read_truths
from sortal._load import load
from sortal._messages import InputError, counted, notify
from sortal._models.store import check_model_destination
from sortal._tables import find_column, read_texts, text_columns, with_texts


def teach(
    path: Path, labelled: Path, gold: str, save: Path, reading: Reading, machine: Machine
) -> None:
    check_model_destination(save)
    estimator, table = load(path, **machine.options()), open_table(labelled, reading, gold)
    gold = find_column(table, gold, "--gold")
    never = [gold, *OWN_COLUMNS, *filter(is_added, table.columns)]
    if gold in (columns := text_columns(table, reading.column or [], never)):
        raise InputError(f"--column and --gold both name {gold!r}. Give --column the texts.")
    texts, values = zip(*((t, row.get(gold)) for row, t in with_texts(table, columns)), strict=True)
    model = estimator._model
    if not (filled := len(read_truths(values, model.labels, several=model.SEVERAL))):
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
    estimator.relabel(labels, read_texts(*open_texts(source, reading))).save(save)
    say(f"Saved the model, with {counted(len(labels), 'label')} and all its lessons, as {save}.")
