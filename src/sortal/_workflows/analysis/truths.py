"""Predictions beside their true labels, from a gold column or from an audit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from sortal._io.messages import InputError, counted, listed, notify
from sortal._io.tables import Table, cell_of, find_column
from sortal._methods.head import Floats
from sortal._text.labels import Label, keys
from sortal._text.labels.gold import NO_TAGS, Spellings, as_name, as_names
from sortal._workflows.analysis.estimates import Marks
from sortal._workflows.analysis.sampling import name_in_sample
from sortal._workflows.analysis.sorted_file import Given, SortedFile
from sortal._workflows.destinations import GOLD, PICKED, ROW
from sortal._workflows.run_records import essence, outer_column


class NotFilledInError(InputError):
    """A column of true labels has none."""


def as_marks(given: Sequence[Given | list[int]], labels: int) -> Marks:
    """A row for each text, and a column for each label."""
    marks = np.zeros((len(given), labels), bool)
    rows = [row for row, positions in enumerate(given) for _ in positions or ()]
    marks[rows, [at for positions in given for at in positions or ()]] = True
    return marks


def groups_of(labels: Sequence[Label]) -> tuple[list[Label], list[int]]:
    """The groups, and each label's position among them. A label with none stands for itself."""
    names = [label.group or label.name for label in labels]
    position = {name: at for at, name in enumerate(dict.fromkeys(names))}
    return [*map(Label, position)], [position[name] for name in names]


@dataclass(frozen=True)
class Checked:
    """The rows whose truth is known."""

    labels: list[Label]
    multi_label: bool
    rows: list[int]  # their positions in the file
    predicted: Marks
    gold: Marks
    scores: Floats | None = None  # of a tagger, by which its labels are ranked

    @property
    def keys(self) -> list[str]:
        return keys(self.labels)

    def by_group(self) -> Self | None:
        if not any(label.group for label in self.labels):
            return None
        groups, positions = groups_of(self.labels)
        member = np.eye(len(groups), dtype=bool)[positions]
        predicted, gold = self.predicted @ member, self.gold @ member
        return replace(self, labels=groups, predicted=predicted, gold=gold, scores=None)


def from_gold(predictions: SortedFile, column: str) -> Checked:
    table, labels = predictions.table, predictions.labels
    column = find_column(table, column, "--gold")
    cells = [cell_of(row, column) for row in table.rows()]
    spellings = Spellings(labels)
    names = {
        name
        for cell in cells
        if spellings.find(as_name(cell)) is None
        for name in as_names(cell) or []
        if spellings.find(name) is None
    }
    multi_label = predictions.multi_label or any(
        len(as_names(cell) or []) > 1 and spellings.find(as_name(cell)) is None for cell in cells
    )
    names -= {name for name in names if multi_label and name.casefold() in (NO_TAGS, "-")}
    if twice := sorted(names & {label.name for label in labels}):
        raise InputError(f"{listed(twice)} is in several groups. In {column!r}, write group/name.")
    if never := sorted({name.casefold(): name for name in sorted(names)}.values()):
        notify(f"No row is predicted as {listed(never)}. Is the gold spelt as the labels are?")
    labels = [*labels, *map(Label, never)]
    spellings = Spellings(labels)
    truths = {
        at: spellings.positions(c, at + 1, multi_label=multi_label) for at, c in enumerate(cells)
    }
    if multi_label and any(truths.values()):
        # A spreadsheet has no other way to write an empty list.
        if blank := [at for at, truth in truths.items() if truth is None and cells[at] is not None]:
            notify(f"Took the blank gold cell of {counted(len(blank), 'row')} for no tags.")
        truths |= {at: [] for at in blank}
    return _checked(
        replace(predictions, labels=labels, multi_label=multi_label), truths, table, column
    )


def from_answers(predictions: SortedFile, answers: Mapping[int, Sequence[str]]) -> Checked:
    """An audit that is in memory: the true labels' keys, by the position of each random row."""
    position = {key: at for at, key in enumerate(predictions.keys)}
    truths = {at: [position[key] for key in keys] for at, keys in sorted(answers.items())}
    return _checked(predictions, truths, predictions.table, GOLD)


def own_gold_column(predictions: SortedFile, audit: Table) -> str | None:
    """In a sample that was drawn for several questions at once."""
    name = predictions.prefix + GOLD
    is_own = predictions.prefix and name in audit.columns and name not in predictions.table.columns
    return name if is_own else None


def from_audit(predictions: SortedFile, audit: Table) -> Checked:
    """Its labels may be more than the file's, and its kind overrules a mere guess."""
    if PICKED in audit.columns:
        raise InputError(
            f"The rows of {audit.path} were picked with --to-teach, so they are not random and "
            "would give a biased audit. Draw one with `sortal sample`, without --to-teach."
        )
    text = outer_column(predictions.table, predictions.text_columns[0])
    columns = {name.strip().lower(): name for name in audit.columns}
    wanted = [ROW, own_gold_column(predictions, audit) or GOLD, name_in_sample(text)]
    if missing := [name for name in wanted if name.strip().lower() not in columns]:
        raise InputError(
            f"{audit.path} has no column {listed(missing)}. Give a file that `sortal sample` drew "
            f"from {predictions.table.path}, with all of its columns."
        )
    row_column, gold_column, text_column = (columns[name.strip().lower()] for name in wanted)
    found: dict[int, dict[str, Any]] = {}
    for row in audit.rows():
        number = as_name(row.get(row_column))
        if not number.isdecimal() or not 0 < int(number[:18]) <= len(predictions.given):
            raise _foreign(audit, predictions, f"it has the row {number!r:.30}, which that lacks")
        if found.setdefault(int(number) - 1, row) is not row:
            raise InputError(f"{audit.path} has row {number} twice. Remove one.")
    for at, row in enumerate(predictions.table.rows()):
        if at in found and essence(row.get(text)) != essence(found[at].get(text_column)):
            raise _foreign(audit, predictions, f"row {at + 1} has another {text!r} there")
    predictions = _fitting(predictions, [row.get(gold_column) for row in found.values()])
    spellings, multi_label = Spellings(predictions.labels), predictions.multi_label
    try:
        truths = {
            at: spellings.positions(row.get(gold_column), at + 1, multi_label=multi_label)
            for at, row in sorted(found.items())
        }
    except InputError as error:
        hint = "If it is a label that no row got, give --labels or --model."
        raise InputError(f"{audit.path}: {error} {hint}") from error
    return _checked(predictions, truths, audit, gold_column)


def _fitting(predictions: SortedFile, cells: Sequence[object]) -> SortedFile:
    """The file, with what its audit shows: labels that no row got, and that these are tags."""
    whole = predictions.with_recorded_labels()
    spellings = Spellings(whole.labels)
    named = [
        as_names(cell) or [] if spellings.find(as_name(cell)) is None else [as_name(cell)]
        for cell in cells
    ]
    used = {spellings.find(name) for names in named for name in names}
    unseen = [
        x for at, x in enumerate(whole.labels) if at >= len(predictions.labels) and at in used
    ]
    predictions = predictions.with_labels(unseen)
    is_guess = not (predictions.multi_label or predictions.record)
    if (
        is_guess
        and predictions.table.format in (".csv", ".tsv", ".xlsx")
        and any(
            len(names) > 1 or (names == [NO_TAGS] and spellings.find(NO_TAGS) is None)
            for names in named
        )
    ):
        notify("The audit gives some rows several labels or none, so they are read as tags.")
        return replace(predictions, multi_label=True)
    return predictions


def _foreign(audit: Table, predictions: SortedFile, cause: str) -> InputError:
    return InputError(
        f"{audit.path} was not drawn from {predictions.table.path} as it is now: {cause}. "
        "Give the file that it was drawn from, with its rows in the same order."
    )


def _checked(
    predictions: SortedFile, truths: Mapping[int, list[int] | None], source: Table, column: str
) -> Checked:
    known = {at: truth for at, truth in truths.items() if truth is not None}
    if not known:
        raise NotFilledInError(
            f"The column {column!r} of {source.path} is empty. Fill in the true labels."
        )
    if skipped := len(truths) - len(known):
        hint = f' For a text with no tags, write "{NO_TAGS}".' if predictions.multi_label else ""
        notify(f"Skipped {counted(skipped, 'row')} with no gold label.{hint}")
    width = len(predictions.labels)
    predicted = as_marks([predictions.given[at] for at in known], width)
    scores = _scores(predictions, [*known]) if predictions.multi_label else None
    gold = as_marks([*known.values()], width)
    return Checked(predictions.labels, predictions.multi_label, [*known], predicted, gold, scores)


def _scores(predictions: SortedFile, rows: list[int]) -> Floats:
    """From the --scores columns. Without them, only the tags that were given have a rank."""
    place = {at: number for number, at in enumerate(rows)}
    scores = np.zeros((len(rows), len(predictions.labels)))
    columns = {at: f"score:{key}" for at, key in enumerate(predictions.keys)}
    columns = {
        a: c for a, c in columns.items() if predictions.prefix + c in predictions.table.columns
    }
    for at, row in enumerate(predictions.table.rows()):
        if at in place:
            given, numbers = predictions.given[at] or (), predictions.confidence(row)
            scores[place[at], [*given]] = numbers if len(numbers) == len(given) else 1
            for label, column in columns.items():
                scores[place[at], label] = sum(predictions.numbers(row, column))
    return scores
