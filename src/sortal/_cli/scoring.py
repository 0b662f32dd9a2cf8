"""`sortal evaluate`: reading a file's gold and predicted labels, and showing the scores."""

import json
import sys
from pathlib import Path

from sortal._cli.terminal import show_table
from sortal._messages import InputError, counted, listed, notify
from sortal._metrics import Evaluation, evaluate
from sortal._tables import find_column, read_table
from sortal._texts import is_missing

_CONFUSIONS = 10


def score_file(path: Path, gold_column: str, prefix: str, encoding: str | None) -> None:
    predicted_column = f"{prefix}predicted"
    table = read_table(path, encoding, [gold_column, predicted_column])
    gold_column = find_column(table, gold_column, "--gold")
    if predicted_column not in table.columns:
        raise InputError(
            f"{path} has no column {predicted_column!r}. Give a file that classify or predict "
            f"wrote, with the same --prefix. Its columns are {listed(table.columns)}."
        )
    pairs = [
        (_name(row.get(gold_column), path, number), _name(row.get(predicted_column), path, number))
        for number, row in enumerate(table.rows(), 1)
    ]
    gold = [truth for truth, _ in pairs if truth]
    predicted = [guess or None for truth, guess in pairs if truth]
    if not gold:
        raise InputError(f"The column {gold_column!r} of {path} is empty. Fill in the true labels.")
    if skipped := len(pairs) - len(gold):
        notify(f"Skipped {counted(skipped, 'row')} with no gold label.")
    if unlabelled := predicted.count(None):
        notify(f"Counted {counted(unlabelled, 'row')} with no prediction as wrong.")
    _show(evaluate(_respelt(gold, {guess for _, guess in pairs if guess}), predicted), len(gold))


def _name(cell: object, path: Path, number: int) -> str:
    if isinstance(cell, list | dict):
        raise InputError(f"{path}, row {number}: {cell!r:.60} is not one label. Give one a row.")
    if is_missing(cell):
        return ""
    return cell.strip() if isinstance(cell, str) else json.dumps(cell)


def _respelt(gold: list[str], predicted: set[str]) -> list[str]:
    """Gold labels are typed by hand, so "Billing" is taken for the label "billing"."""
    spellings = {name.casefold(): name for name in sorted(predicted)}
    gold = [name if name in predicted else spellings.get(name.casefold(), name) for name in gold]
    if never := sorted(set(gold) - predicted):
        notify(f"No row is predicted as {listed(never)}. Is the gold spelt as the labels are?")
    return gold


def _show(scores: Evaluation, rows: int) -> None:
    print(f"rows         {rows:,}")
    print(f"accuracy     {scores.accuracy:.3f}")
    print(f"macro F1     {scores.macro_f1:.3f}")
    print(f"weighted F1  {scores.weighted_f1:.3f}\n")
    labels = [
        (
            s.label,
            *(f"{x:.3f}" for x in (s.precision, s.recall, s.f1)),
            f"{s.gold:,}",
            f"{s.predicted:,}",
        )
        for s in scores.labels
    ]
    headings = ["label", "precision", "recall", "F1", "gold", "predicted"]
    show_table(sys.stdout, headings, labels, "lrrrrr")
    if scores.confusions:
        print("\nCommonest confusions")
        confusions = [
            (gold, predicted or "(no label)", f"{count:,}")
            for (gold, predicted), count in scores.confusions.most_common(_CONFUSIONS)
        ]
        show_table(sys.stdout, ["gold", "predicted", "rows"], confusions, "llr")
