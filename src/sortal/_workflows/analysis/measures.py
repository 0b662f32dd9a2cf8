"""What can be counted in a sorted file: labels, their groups, sentiments, and rows with none."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from sortal._workflows.analysis.correction import Correction
from sortal._workflows.analysis.sorted_file import DOUBTFUL, NO_LABEL, SENTIMENTS, Given, SortedFile
from sortal._workflows.analysis.truths import find_groups


class Measure(NamedTuple):
    names: list[str]
    marks: sparse.csr_array  # a row for each of the file's, and a 0/1 column for each name
    correction: Correction | None = None  # with the same columns


def mark_rows(given: Sequence[Given], width: int) -> sparse.csr_array:
    columns = np.array([at for positions in given for at in positions or ()], np.int64)
    starts = np.cumsum([0, *(len(positions or ()) for positions in given)])
    return sparse.csr_array((np.ones(len(columns)), columns, starts), (len(given), width))


def measure_labels(file: SortedFile) -> Measure:
    width = len(file.labels)
    correction = file.correction and file.correction.take_columns(slice(width))
    return Measure(file.keys, mark_rows(file.given, width), correction)


def measure_groups(file: SortedFile) -> Measure | None:
    """Two tags of one group count once."""
    groups, members = find_groups(file.labels)
    if not groups:
        return None
    marks = mark_rows(file.given, len(file.labels)) @ sparse.csr_array(members.astype(float))
    columns = slice(len(file.labels), len(file.labels) + len(groups))
    correction = file.correction and file.correction.take_columns(columns)
    return Measure([group.name for group in groups], marks.sign(), correction)


def measure_unlabelled(file: SortedFile) -> Measure:
    """The rows that were left in doubt, and those with no label, as they were sorted."""
    is_empty = np.array([not given for given in file.given], bool)
    # Only a classifier is left in doubt. A tagger may well find that a text has no tag.
    is_doubtful = is_empty & file.has_text & (not file.multi_label)
    marks = np.column_stack([is_doubtful, is_empty & ~is_doubtful])
    return Measure([DOUBTFUL, NO_LABEL], sparse.csr_array(marks.astype(float)))


def measure_untagged(file: SortedFile) -> Measure:
    marks = mark_rows([() if given else (0,) for given in file.given], 1)
    correction = file.correction and file.correction.take_columns(slice(-1, None))
    return Measure([NO_LABEL], marks, correction)


def measure_sentiments(file: SortedFile, wanted: Sequence[str] = SENTIMENTS) -> dict[str, Measure]:
    """For each sentiment, the tags that have it. An audit does not correct them."""
    if file.sentiments is None:
        return {}
    rows = list(zip(file.given, file.sentiments, strict=True))
    measures = {}
    for sentiment in wanted:
        tags: list[Given] = [
            tuple(at for at, own in zip(given or (), sentiments, strict=True) if own == sentiment)
            for given, sentiments in rows
        ]
        measures[sentiment] = Measure(file.keys, mark_rows(tags, len(file.labels)))
    return measures
