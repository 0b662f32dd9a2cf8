"""A random part of a sorted file's texts, to be read."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sortal._engines.embedder import Embedder
from sortal._io.messages import Advice, Option, notify
from sortal._text.cleaning import message
from sortal._text.labels import is_catch_all
from sortal._text.texts import MAX_CHARACTERS, as_text
from sortal._workflows.analysis.conditions import Mask
from sortal._workflows.analysis.sorted_file import SortedFile
from sortal._workflows.options import Machine

MOST_READ = 2000  # texts: enough to show a theme of one in a hundred, and seconds to encode
LONGEST_QUOTE = 260  # characters, which are four lines of a column


class Passage(NamedTuple):
    """A row's text as it was scored, with what it got."""

    text: str
    row: int
    labels: tuple[int, ...]
    confidence: list[float]  # in step with the labels, or that of the label it was denied


def draw_rows(eligible: Mask, count: int, seed: int) -> list[int]:
    """In a random order, so that a sample that is only partly filled in is still random."""
    rows = np.random.default_rng(seed).permutation(np.flatnonzero(eligible))
    return [int(at) for at in rows[:count]]


def read_passages(file: SortedFile, count: int, seed: int = 0) -> list[Passage]:
    """Those of `count` random rows, in the file's order."""
    wanted = set(draw_rows(file.has_text, count, seed))
    found = []
    for at, row in enumerate(file.table.rows()):
        if at in wanted:
            cell = file.read_text(row)
            if file.model:
                text = file.model.prepare(cell)
            else:
                text = as_text(message(cell, MAX_CHARACTERS))
            if text:
                found.append(Passage(text, at, file.given[at] or (), file.read_confidence(row)))
    return found


def shorten(text: str) -> str:
    if len(text) <= LONGEST_QUOTE:
        return text
    start, space, _ = text[:LONGEST_QUOTE].rpartition(" ")
    return f"{start if space and len(start) > LONGEST_QUOTE / 2 else text[:LONGEST_QUOTE]}…"


def drop_repeats(passages: Sequence[Passage]) -> list[Passage]:
    return list({passage.text: passage for passage in passages}.values())


def find_named_labels(file: SortedFile, passage: Passage) -> list[int]:
    """Its labels, less the catch-all."""
    return [at for at in passage.labels if not is_catch_all(file.labels[at])]


def check_quotable(file: SortedFile) -> bool:
    """Only the column that was sorted is ever quoted, since another may hold private notes."""
    if not file.text_columns and file.input_columns:
        whose = f" for {file.name!r}" if file.name else ""
        notify(
            f"No text is read or quoted{whose}, since it is not known which column was sorted.",
            Advice("Name it with ", Option("column"), "."),
        )
    return bool(file.text_columns)


def open_files_embedder(file: SortedFile, texts: Sequence[str], machine: Machine) -> Embedder:
    """With the encoder that sorted the file or, if that is not known, one for its language."""
    known = file.model or file.provenance
    if known:
        return machine.open_embedder(known.encoder)
    return machine.choose_embedder(texts)
