"""What a reading of the texts shows about the labels."""

import datetime
from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import combinations, islice

import numpy as np

from sortal._engines.embedder import Embedder
from sortal._estimators.suggesting import FEWEST_TEXTS, Topic, suggest_topics
from sortal._io.dates import looks_like_date, read_dates
from sortal._io.messages import InputError, notify
from sortal._methods.head import Floats, unit
from sortal._model import Model
from sortal._workflows.analysis import counting
from sortal._workflows.analysis.sampling import sampled_texts
from sortal._workflows.analysis.sorted_file import SortedFile
from sortal._workflows.analysis.truths import as_marks

_MOST_READ, _SHOWN = 2000, 3
_CLOSE = 0.8  # a text is between two labels if it is this near to the second as to its own


@dataclass(frozen=True)
class Findings:
    read: int  # the distinct texts, drawn at random, that the rest is about
    typical: dict[str, list[tuple[float, str]]]
    doubtful: dict[str, list[tuple[float, str]]]
    pairs: Counter[tuple[str, str]]
    missed: list[Topic]


def look_at(predictions: SortedFile, model: Model | None, embedder: Embedder) -> Findings:
    if all(given is None for given in predictions.given):
        return Findings(0, {}, {}, Counter(), [])
    found = sampled_texts(predictions, model, _MOST_READ, 0)
    texts, names = list(found), predictions.keys
    given = [predictions.given[row] or () for row, _ in found.values()]
    members = defaultdict(list)
    for text, labels in zip(texts, given, strict=True):
        for label, confidence in zip(labels, [*found[text][1], *[1.0] * len(labels)], strict=False):
            members[names[label]].append((confidence, text))
    ranked = {name: sorted(pairs, reverse=True) for name, pairs in members.items()}
    missed: list[Topic] = []
    if predictions.multi_label:
        close = [pair for labels in given for pair in combinations(labels, 2)]
    else:
        close = _between(embedder.hold(texts).vectors, given, len(names))
    if len(texts) >= FEWEST_TEXTS and names:
        missed = suggest_topics(texts, embedder, predictions.labels)
    return Findings(
        read=len(texts),
        typical={name: pairs[:_SHOWN] for name, pairs in ranked.items()},
        doubtful={name: pairs[_SHOWN:][-_SHOWN:][::-1] for name, pairs in ranked.items()},
        pairs=Counter((names[min(pair)], names[max(pair)]) for pair in close),
        missed=missed,
    )


def _between(vectors: Floats, given: list[tuple[int, ...]], labels: int) -> list[tuple[int, int]]:
    """The two labels of each text that is nearly as like another label's texts as its own's."""
    if labels < 2 or not len(vectors):
        return []
    points, marks = unit(vectors - vectors.mean(axis=0)), as_marks(given, labels)
    likeness = points @ unit(marks.T @ points).T
    own, rivals = (likeness * marks).sum(axis=1), np.where(marks | ~marks.any(axis=0), -1, likeness)
    rows = np.flatnonzero(marks.any(axis=1) & (rivals.max(axis=1) > _CLOSE * np.abs(own)))
    return [(given[row][0], int(rivals[row].argmax())) for row in rows]


def evident_periods(predictions: SortedFile, order: str | None) -> tuple[str, list[str]] | None:
    """The rows by day, week, month or year, if a column holds dates."""
    first = list(islice(predictions.table.rows(), 50))
    for column in predictions.input_columns:
        cells = [row[column] for row in first if row.get(column)]
        if not cells or column in predictions.text_columns or not all(map(looks_like_date, cells)):
            continue
        try:
            dates = read_dates([row.get(column) for row in predictions.table.rows()], column, order)
        except InputError as error:
            notify(f"The report has no trend. {error}")
            return None
        days: list[datetime.date] = [*filter(None, dates)]
        span = (max(days) - min(days)).days
        period = "day" if span < 14 else "week" if span < 70 else "month" if span < 1500 else "year"
        return counting.split(predictions, f"{column}:{period}", order)
    return None
