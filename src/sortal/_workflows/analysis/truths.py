"""Answers beside their true labels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from sortal._io.messages import InputError, counted, listed, notify
from sortal._io.tables import Table, cell_of, find_column
from sortal._methods.head import Floats
from sortal._methods.prevalence import Marks
from sortal._text.labels import Label, keys
from sortal._text.labels.gold import NO_TAGS, Spellings
from sortal._workflows.analysis.sorted_file import Given, SortedFile


class NotFilledInError(InputError):
    """A column of true labels has none."""


def as_marks(given: Sequence[Given | list[int]], labels: int) -> Marks:
    """A row for each text, and a column for each label."""
    marks = np.zeros((len(given), labels), bool)
    rows = [row for row, positions in enumerate(given) for _ in positions or ()]
    marks[rows, [at for positions in given for at in positions or ()]] = True
    return marks


def find_groups(labels: Sequence[Label]) -> tuple[list[Label], Marks]:
    """The groups, if any label has one, and each label's mark among them.

    A label with no group stands for itself.
    """
    if not any(label.group for label in labels):
        return [], np.zeros((len(labels), 0), bool)
    names = [label.group or label.name for label in labels]
    position = {name: at for at, name in enumerate(dict.fromkeys(names))}
    return [*map(Label, position)], as_marks([(position[name],) for name in names], len(position))


@dataclass(frozen=True)
class Checked:
    """The rows whose truth is known."""

    labels: list[Label]
    multi_label: bool
    rows: Sequence[int | None]  # their positions in the file, or None for another file's
    predicted: Marks
    gold: Marks

    @property
    def keys(self) -> list[str]:
        return keys(self.labels)

    def by_group(self) -> Self | None:
        groups, members = find_groups(self.labels)
        if not groups:
            return None
        predicted = self.predicted @ members
        gold = self.gold @ members
        return replace(self, labels=groups, predicted=predicted, gold=gold)


def read_gold(file: SortedFile, column: str) -> Checked:
    column = find_column(file.table, column, "gold")
    cells = [file.spell_truth(cell_of(row, column)) for row in file.table.rows()]
    spellings = Spellings(file.labels)
    named = [spellings.names(cell) or [] for cell in cells]
    multi_label = file.multi_label or any(len(names) > 1 for names in named)

    unknown = {name for names in named for name in names if spellings.find(name) is None}
    if multi_label:
        unknown = {name for name in unknown if name.casefold() not in (NO_TAGS, "-")}
    ambiguous = sorted(unknown & {label.name for label in file.labels})
    if ambiguous:
        raise InputError(
            f"{listed(ambiguous)} is in several groups. In {column!r}, write group/name."
        )
    never = sorted({name.casefold(): name for name in sorted(unknown)}.values())
    if never:
        notify(f"No row is predicted as {listed(never)}. Is the gold spelt as the labels are?")

    labels = [*file.labels, *map(Label, never)]
    spellings = Spellings(labels)
    truths = [
        spellings.positions(cell, number, multi_label=multi_label)
        for number, cell in enumerate(cells, 1)
    ]
    if multi_label and any(truths):  # a spreadsheet has no other way to write an empty list
        blank = [at for at, truth in enumerate(truths) if truth is None and cells[at] is not None]
        if blank:
            notify(f"Took the blank gold cell of {counted(len(blank), 'row')} for no tags.")
        for at in blank:
            truths[at] = []

    rows = find_filled(truths, file.table, column, multi_label=multi_label)
    predicted = as_marks([file.given[at] for at in rows], len(labels))
    gold = as_marks([truths[at] for at in rows], len(labels))
    return Checked(labels, multi_label, rows, predicted, gold)


def find_filled(
    truths: Sequence[list[int] | None], source: Table, column: str, *, multi_label: bool
) -> list[int]:
    filled = [at for at, truth in enumerate(truths) if truth is not None]
    if not filled:
        raise NotFilledInError(
            f"The column {column!r} of {source.path} is empty. Fill in the true labels."
        )
    if len(filled) < len(truths):
        hint = f' For a text with no tags, write "{NO_TAGS}".' if multi_label else ""
        notify(f"Skipped {counted(len(truths) - len(filled), 'row')} with no gold label.", hint)
    return filled


def read_scores(file: SortedFile, checked: Checked) -> Floats:
    """A tagger's, from the columns of scores. Without them, only the tags given have a rank."""
    place = {row: at for at, row in enumerate(checked.rows)}
    scores = checked.predicted.astype(float)
    columns = {at: f"score:{key}" for at, key in enumerate(file.keys)}
    columns = {at: x for at, x in columns.items() if file.prefix + x in file.table.columns}
    for number, (row, given) in enumerate(zip(file.table.rows(), file.given, strict=True)):
        if number in place:
            confidence = file.read_confidence(row)
            if given and len(confidence) == len(given):
                scores[place[number], list(given)] = confidence
            for label, column in columns.items():
                scores[place[number], label] = sum(file.read_confidence(row, column))
    return scores
