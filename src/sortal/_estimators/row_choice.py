"""Which texts a model would learn most from, whether a person or a teacher answers."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from sortal._engines.embedder import Embedder
from sortal._io.values import chunks
from sortal._methods.evidence import Ints
from sortal._methods.head import Floats, unit
from sortal._methods.likeness import projected
from sortal._methods.selection import doubtful_and_diverse
from sortal._model import Model
from sortal._model.lessons import digests
from sortal._text.labels import is_catch_all

# The search for rare labels takes this share of a round, unless there is nothing else to look for.
SEARCH_SHARE = 0.25
_LIKELIEST_WHILE_ASTRAY = 0.5  # of a round, for a lone criterion that no lesson has matched


@dataclass
class Pool:
    """Distinct, prepared texts that may be asked about, read once for all the rounds."""

    texts: list[str]
    vectors: Floats
    untaught: Floats
    embedder: Embedder
    spares_judge: bool = False  # whether they are scored without a view that needs the judge
    _features: dict[str, NDArray[Any]] = field(default_factory=dict)
    _near: Any = None  # their neighbours, once a model has needed them

    @classmethod
    def of(
        cls, model: Model, texts: Sequence[str], embedder: Embedder, speed: str = "exact"
    ) -> Self:
        parts = [model.scorer.score(each, embedder) for each in chunks(texts, 1024, len, 500_000)]
        untaught, vectors, _ = (np.concatenate(each) for each in zip(*parts, strict=True))
        return cls(list(texts), vectors, untaught.astype(np.float32), embedder, speed != "exact")

    def __len__(self) -> int:
        return len(self.texts)

    def at(self, rows: Ints) -> list[str]:
        return [self.texts[row] for row in rows]

    def scores(self, model: Model) -> Floats:
        """What the model gives them, with no regard for a text's own lesson."""
        if model.neighbourhood and self._near is None:
            self._near = model.neighbourhood.near(self.vectors)
        views = [] if self.spares_judge and "judge" in model.views else model.views
        unread = [name for name in views if name not in self._features]
        self._features |= model.read_views(unread, self.texts, self.embedder, hold=True)
        features = {name: self._features[name] for name in views}
        return model.corrected(self.untaught, self.vectors, features, self._near)


def named_labels(model: Model) -> int:
    """How many there are before the catch-all."""
    return len(model.labels) - is_catch_all(model.labels[-1])


def members_found(model: Model) -> Ints:
    """How many lessons give each named label."""
    if model.lessons is None:
        return np.zeros(named_labels(model), np.int64)
    return np.asarray((model.lessons.truths[:, : named_labels(model)] > 0).sum(axis=0))


def rare_labels(model: Model, scores: Floats, few: int) -> list[int]:
    """Those that no lesson gives, or that no more than a `few` texts get. The least found first."""
    found = members_found(model)
    given = model.rule.marks(scores)[:, : len(found)].sum(axis=0)
    rare = np.flatnonzero((found == 0) | (given <= few))
    return [int(label) for label in rare[np.argsort(found[rare], kind="stable")]]


def likeliest_rows(
    model: Model, scores: Floats, labels: Sequence[int], count: int
) -> dict[int, int]:
    """Up to `count` rows, shared out among the labels in turn, each with the label it may have.

    Once a label has a member, the rows that lack it come first, since it is those that are missed.
    A lone label's are all worth confirming.
    """
    marks, found, queues = model.rule.marks(scores), members_found(model), {}
    for label in labels[:count]:
        is_passed_over = marks[:, label] & (found[label] > 0) & (len(found) > 1)
        queues[label] = iter(np.lexsort((-scores[:, label], is_passed_over))[:count].tolist())
    chosen: dict[int, int] = {}
    for _ in range(count):
        for label, queue in queues.items():
            row = next(queue, None)
            if row is not None and len(chosen) < count:
                chosen.setdefault(row, label)
    return chosen


def doubtful_rows(model: Model, vectors: Floats, scores: Floats, count: int) -> Ints:
    """Those that best stand for the texts that the model is least sure of, the best first."""
    if model.rule.multi_label and model.correction is not None:
        # A tagger's doubts are spread over its labels already, and so need no more variety.
        return np.argsort(model.rule.margin(scores), kind="stable")[:count]
    doubt, is_taught = model.rule.doubt(scores), model.correction is not None
    rows = np.argsort(-doubt, kind="stable")
    if is_taught:  # the fewer the labels, the less variety is needed among the most doubtful rows
        rows = rows[: count * len(model.labels)]
    centre, projection = model.collection.mean, model.collection.projection
    views = [projected(vectors[rows], centre, None), projected(vectors[rows], centre, projection)]
    points, groups = unit(np.hstack(views)), scores[rows].argmax(axis=1)
    picks = doubtful_and_diverse(points, doubt[rows], count, is_taught=is_taught, groups=groups)
    return np.asarray(rows[picks])


def choose_rows(
    model: Model, vectors: Floats, scores: Floats, count: int, sought: Sequence[int], share: float
) -> dict[int, int | None]:
    """Rows to ask about: this `share` of them are the `sought` labels' likeliest, each with its
    label, and the rest are doubtful.

    A lone criterion's doubtful rows are its likeliest. While those have given no member, its name
    may point the wrong way, so some rows are random.
    """
    is_lone = named_labels(model) == 1
    is_astray = is_lone and model.lessons is not None and not members_found(model)[0]
    if is_lone:
        share = _LIKELIEST_WHILE_ASTRAY if is_astray else 1
    chosen: dict[int, int | None] = {**likeliest_rows(model, scores, sought, int(share * count))}
    rest = np.setdiff1d(np.arange(len(scores)), [*chosen])
    if len(chosen) < count and len(rest):
        if is_astray:
            picks = np.random.default_rng(len(rest)).permutation(len(rest))[: count - len(chosen)]
        else:
            picks = doubtful_rows(model, vectors[rest], scores[rest], count - len(chosen))
        chosen = dict.fromkeys(rest[picks].tolist()) | chosen
    return chosen


def texts_to_teach(model: Model, texts: Sequence[str], embedder: Embedder, count: int) -> list[int]:
    """For a person: positions among distinct prepared texts that no person has answered yet."""
    rows = np.arange(len(texts))
    if model.lessons is not None:
        rows = rows[~model.lessons.settled_by_people(digests(texts))]
    if not len(rows):
        return []
    waiting = [texts[row] for row in rows.tolist()]
    embedder.hold(waiting)
    pool = Pool.of(model, waiting, embedder, "balanced")
    scores = pool.scores(model)
    sought = rare_labels(model, scores, count)
    return [
        int(rows[at])
        for at in choose_rows(model, pool.vectors, scores, count, sought, SEARCH_SHARE)
    ]
