"""Choosing rows: for a person to label, or for their texts to be read."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sortal._engines.embedder import Embedder
from sortal._estimators.choosing import texts_to_teach
from sortal._io.messages import InputError
from sortal._io.tables import Row, Table
from sortal._methods.selection import MOST_CANDIDATES, worth_teaching
from sortal._text.cleaning import message
from sortal._text.labels.gold import NO_TAGS
from sortal._text.texts import MAX_CHARACTERS, as_text
from sortal._workflows.analysis.sorted_file import SortedFile
from sortal._workflows.destinations import GOLD, PICKED, ROW, SAMPLE_COLUMNS

_UNTAGGED = 0.6  # the confidence that stands for a row with no tags


class Passage(NamedTuple):
    """A row's text as it was scored, with what it got."""

    text: str
    row: int
    labels: tuple[int, ...]
    confidence: list[float]  # in step with the labels, or that of the label it was denied


def name_in_sample(column: str) -> str:
    """A sample has columns of its own, which the input's make way for."""
    return f"{column} (input)" if column.strip().lower() in SAMPLE_COLUMNS else column


def at_random(files: Sequence[SortedFile], count: int, seed: int) -> list[int]:
    """Of the rows that have a text for any of these questions.

    They come in a random order, so that a sample that is only partly filled in is still random.
    """
    has_text = np.any([[given is not None for given in file.given] for file in files], axis=0)
    if not has_text.any():
        raise InputError(f"No row of {files[0].table.path} has a text to check.")
    return [
        int(at) for at in np.random.default_rng(seed).permutation(has_text.nonzero()[0])[:count]
    ]


def passages(file: SortedFile, count: int, seed: int = 0) -> list[Passage]:
    """Those of `count` random rows, in the file's order."""
    if all(given is None for given in file.given):
        return []
    wanted, found = set(at_random([file], count, seed)), []
    for at, row in enumerate(file.table.rows()):
        if at in wanted:
            cell = file.text(row)
            text = (
                file.model.prepare(cell) if file.model else as_text(message(cell, MAX_CHARACTERS))
            )
            if text:
                found.append(Passage(text, at, file.given[at] or (), file.confidence(row)))
    return found


def distinct(found: Sequence[Passage]) -> list[Passage]:
    return [*{passage.text: passage for passage in found}.values()]


def to_teach(file: SortedFile, embedder: Embedder, count: int, seed: int) -> list[int]:
    """Without the model, the choice rests on the file's confidence and not on all the scores."""
    found, picks = distinct(passages(file, MOST_CANDIDATES, seed)), []
    texts = [passage.text for passage in found]
    if file.model:
        picks = texts_to_teach(file.model, texts, embedder, count)
    elif found:
        confidence = np.array([min(passage.confidence, default=_UNTAGGED) for passage in found])
        vectors = embedder.hold(texts).vectors
        picks = worth_teaching(vectors, confidence, vectors[:0], count).tolist()
    if not picks:
        raise InputError(f"{file.table.path} has no text that is left to teach.")
    return [found[at].row for at in picks]


def as_sample(files: Sequence[SortedFile], picks: Sequence[int], *, is_random: bool) -> Table:
    """The picked rows with no predictions, which would sway whoever checks them.

    One question gets the column `gold`, and each of several gets one with its prefix.
    """
    table, wanted = files[0].table, set(picks)
    kept = [name for name in table.columns if all(name in file.input_columns for file in files)]
    choices = {
        file.prefix * (len(files) > 1) + GOLD: [
            *sorted(file.with_recorded_labels().keys),
            *[NO_TAGS] * file.multi_label,
        ]
        for file in files
    }
    names = {old: name_in_sample(old) for old in kept}
    if taken := choices.keys() & names.values():
        raise InputError(f"{table.path} has a column {min(taken)!r} already. Give one --prefix.")
    blanks = dict.fromkeys(choices) | ({} if is_random else {PICKED: "to teach"})
    found: dict[int, Row] = {
        at: {ROW: at + 1, **{new: row.get(old) for old, new in names.items()}, **blanks}
        for at, row in enumerate(table.rows())
        if at in wanted
    }
    return replace(
        table,
        columns=[ROW, *names.values(), *blanks],
        rows=lambda: (found[at] for at in picks),
        choices=choices,
    )
