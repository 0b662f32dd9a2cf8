"""Choosing rows for a person to label."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sortal._engines.embedder import Embedder
from sortal._io.messages import InputError
from sortal._io.tables import Row, Table
from sortal._methods.selection import MOST_CANDIDATES, worth_teaching
from sortal._model import Model
from sortal._text.cleaning import message
from sortal._text.labels.gold import NO_TAGS
from sortal._text.texts import MAX_CHARACTERS, as_text, digest
from sortal._workflows.analysis.sorted_file import SortedFile
from sortal._workflows.destinations import GOLD, PICKED, ROW, SAMPLE_COLUMNS

_UNTAGGED = 0.6  # the confidence that stands for a row with no tags


def sample_columns(predictions: SortedFile) -> dict[str, str]:
    """Each input column's name in a sample, which has columns of its own."""
    return {
        name: f"{name} (input)" if name.strip().lower() in SAMPLE_COLUMNS else name
        for name in predictions.input_columns
    }


def at_random(predictions: SortedFile, count: int, seed: int) -> list[int]:
    """In a random order, so that a sample that is only partly filled in is still random."""
    rows = np.flatnonzero([given is not None for given in predictions.given])
    if not len(rows):
        raise InputError(f"No row of {predictions.table.path} has a text to check.")
    return [int(row) for row in np.random.default_rng(seed).permutation(rows)[:count]]


def sampled_texts(
    predictions: SortedFile, model: Model | None, count: int, seed: int
) -> dict[str, tuple[int, list[float]]]:
    """The distinct texts of random rows, as they are scored, each with its row and confidence."""
    wanted, found = set(at_random(predictions, count, seed)), {}
    for at, row in enumerate(predictions.table.rows()):
        if at in wanted:
            cell = predictions.text(row)
            if text := model.prepare(cell) if model else as_text(message(cell, MAX_CHARACTERS)):
                found[text] = at, predictions.confidence(row)
    return found


def to_teach(
    predictions: SortedFile, model: Model | None, embedder: Embedder, count: int, seed: int
) -> list[int]:
    found = sampled_texts(predictions, model, MOST_CANDIDATES, seed)
    taught = embedder.background()[:0]
    if model and model.lessons is not None:
        known, taught = set(model.lessons.digests.tolist()), model.lessons.vectors
        found = {text: place for text, place in found.items() if digest(text) not in known}
    if not found:
        raise InputError(f"{predictions.table.path} has no text that is left to teach.")
    rows = [row for row, _ in found.values()]
    confidence = [min(numbers, default=_UNTAGGED) for _, numbers in found.values()]
    vectors = embedder.hold([*found]).vectors
    return [rows[at] for at in worth_teaching(vectors, np.array(confidence), taught, count)]


def as_sample(predictions: SortedFile, picks: Sequence[int], *, is_random: bool) -> Table:
    """The picked rows with no predictions, which would sway whoever checks them."""
    names, wanted = sample_columns(predictions), set(picks)
    mark = {} if is_random else {PICKED: "to teach"}
    found: dict[int, Row] = {
        at: {ROW: at + 1, **{new: row.get(old) for old, new in names.items()}, GOLD: None, **mark}
        for at, row in enumerate(predictions.table.rows())
        if at in wanted
    }
    choices = [*sorted(predictions.keys), *[NO_TAGS] * predictions.multi_label]
    return replace(
        predictions.table,
        columns=[ROW, *names.values(), GOLD, *mark],
        rows=lambda: (found[at] for at in picks),
        choices={GOLD: choices},
    )
