"""Running a fitted model on rows, a chunk at a time, at one of the three speeds."""

import copy
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

import numpy as np

from sortal._engines.embedder import Embedder
from sortal._engines.encoders import Encoder
from sortal._engines.student_encoder import StudentEncoder
from sortal._io.values import as_string, chunks, each
from sortal._methods.head import Floats
from sortal._model import Model, Scored
from sortal._model.model import digests
from sortal._text.labels.answers import NON_ANSWER
from sortal._text.language import CHARACTERS

# The rows of a chunk at each speed, which take a second or two. Long texts make it shorter.
SPEEDS = {"exact": 512, "balanced": 2048, "fastest": 4096}
CHUNK_CHARACTERS = 4_000_000
_SCORED_AT_ONCE, _SCORED_CHARACTERS = 1024, 500_000  # so that the arrays stay small
_PROBES = 1024  # the texts of a chunk that are looked at for language and drift


@dataclass(frozen=True)
class Results:
    """The lists have an entry for each row. A row with nothing to score has None in each."""

    texts: list[str | None]  # as they were read
    labels: list[Any]  # a name or, from a tagger, a list of names
    confidence: list[Any]  # a number, or a list of them
    scores: Floats  # in the order of `classes_`; zeros for a row with nothing to score
    counts: Counter[str]  # of the rows that deserve a notice
    probes: dict[str, Floats]  # the beginnings of some of the texts, and their vectors


class Predictor:
    def __init__(self, model: Model, embedder: Embedder, speed: str, least: float | None) -> None:
        self.model, self.speed, self._least = model, speed, least
        self._embedder = embedder.of(model.encoder)
        self.encoder: Encoder = self._embedder
        if speed != "exact" and model.student is not None:
            self.encoder = StudentEncoder(model.encoder, model.student)
        self._classes = np.argsort(np.array(model.keys, object))

    def with_least(self, least: float) -> "Predictor":
        changed = copy.copy(self)
        changed._least = least
        return changed

    def chunks(self, values: Iterable[object]) -> Iterator[list[str]]:
        return chunks(map(as_string, each(values)), SPEEDS[self.speed], len, CHUNK_CHARACTERS)

    def __call__(self, cells: Sequence[str]) -> Results:
        model = self.model
        texts = [model.prepare(cell) for cell in cells]
        answers = {text: model.answers.of(text) for text in dict.fromkeys(texts) if text}
        scored = [text for text, answer in answers.items() if self._is_scored(text, answer)]
        matched = {text: at for text, at in answers.items() if at not in (None, NON_ANSWER)}
        parts = [*map(self._score, chunks(scored, _SCORED_AT_ONCE, len, _SCORED_CHARACTERS))]

        # Each table has a row for each distinct text, and a last one that stands for no text.
        rest = np.zeros((len(matched) + 1, len(model.labels)))
        rest[np.arange(len(matched)), np.array([*matched.values()], int)] = 1
        scores = np.vstack([*(part.scores for part in parts), rest])
        cut = np.concatenate([*(part.cut for part in parts), np.zeros(len(rest), bool)])
        labels, confidence = model.decide(scores, self._least)
        labels[-1] = confidence[-1] = None
        position: dict[str | None, int] = {t: at for at, t in enumerate([*scored, *matched])}
        at = [position.get(text, -1) for text in texts]
        labels = [labels[i] for i in at]
        if model.SEVERAL:  # rows with one text must not share a list
            labels = [tags and list(tags) for tags in labels]

        empty, unscored = texts.count(None), at.count(-1)
        counts = Counter(rows=len(texts), empty=empty, non_answers=unscored - empty)
        counts.update(doubtful=labels.count(None) - unscored, cut=int(cut[at].sum()))
        step = -(-len(scored) // _PROBES) or 1
        vectors = [
            vector.copy() for vector in islice(chain(*(p.vectors for p in parts)), 0, None, step)
        ]
        probes = dict(zip((text[:CHARACTERS] for text in scored[::step]), vectors, strict=True))
        scores = scores[at][:, self._classes]
        return Results(texts, labels, [confidence[i] for i in at], scores, counts, probes)

    def _is_scored(self, text: str, answer: int | None) -> bool:
        if answer == NON_ANSWER and self.model.lessons is not None:
            return digests([text])[0] in self.model.lessons.digests
        return answer is None

    def _score(self, texts: list[str]) -> Scored:
        found, student = self.model.score(texts, self.encoder), self.model.student
        if self.speed == "balanced" and student is not None:
            cut_off = np.inf if student.cut_off is None else student.cut_off
            if len(doubtful := np.flatnonzero(self.model.sureness(found.scores) <= cut_off)):
                asked = [texts[at] for at in doubtful]
                found.scores[doubtful] = self.model.score(asked, self._embedder).scores
        return found
