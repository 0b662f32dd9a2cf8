"""How the writer feels about each tag, from the clauses that earned it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np
from numpy.typing import NDArray

from sortal._engines.encoders import Encoder
from sortal._methods.head import Floats, Linear, softmax
from sortal._methods.polarity import NEGATIVE, NEUTRAL, POSITIVE
from sortal._model.lessons import Digests, digests
from sortal._model.passage_scorer import PassageScorer, Point
from sortal._model.scorer import Scorer

_SENTENCE_WEIGHT = 0.35  # beside the clause
_SURE = 0.7  # at `balanced`, a point whose likeliest answer is less likely goes to the encoder


def point_vectors(points: Sequence[Point], encoder: Encoder) -> Floats:
    """The sentence counts too: in "The food and the wine were good", "The food" says nothing."""
    texts = [text for point in points for text in (point.clause, point.sentence)]
    vectors = encoder.encode(texts).vectors.astype(np.float64)
    return np.asarray((1 - _SENTENCE_WEIGHT) * vectors[::2] + _SENTENCE_WEIGHT * vectors[1::2])


def point_digests(points: Sequence[Point]) -> Digests:
    return digests(["\n".join(point) for point in points])


@dataclass(frozen=True)
class Sentiment:
    head: Linear
    digests: Digests  # of the points that a teacher answered, in order
    answers: NDArray[np.uint8]  # for each of them
    # Of the random points that a teacher answered, how many there were, and how many of its
    # answers the head gave before it had learned from them. None were checked without a teacher.
    checked: int = 0
    agreed: int = 0

    def chances(self, points: Sequence[Point], encoder: Encoder) -> Floats:
        """Of positive, negative and neutral. A point that a teacher answered keeps its answer."""
        chances = softmax(self.head(point_vectors(points, encoder)))
        wanted = point_digests(points)
        known = np.isin(wanted, self.digests)
        chances[known] = np.eye(3)[self.answers[np.searchsorted(self.digests, wanted[known])]]
        return chances

    def of_texts(
        self,
        texts: Sequence[str],
        tags: Sequence[Sequence[str]],
        scorer: Scorer,
        encoder: Encoder,
        when_unsure: Encoder | None = None,
    ) -> list[list[str]]:
        """For each text, the sentiment of each of its tags."""
        assert isinstance(scorer, PassageScorer)
        found = iter(self._of_tags(scorer.points(texts, tags, encoder), encoder, when_unsure))
        return [[*islice(found, len(own))] for own in tags]

    def _of_tags(
        self, tags: Sequence[list[Point]], encoder: Encoder, when_unsure: Encoder | None
    ) -> list[str]:
        """Each tag's sentiment, from the points that earned it."""
        if not (points := [*chain.from_iterable(tags)]):
            return []
        chances = self.chances(points, encoder)
        if when_unsure and len(unsure := np.flatnonzero(chances.max(axis=1) < _SURE)):
            chances[unsure] = self.chances([points[at] for at in unsure], when_unsure)
        answers = iter(chances.argmax(axis=1).tolist())
        return [_overall({*islice(answers, len(each))}) for each in tags]


def _overall(answers: set[int]) -> str:
    if answers == {NEUTRAL}:
        return "neutral"
    if {POSITIVE, NEGATIVE} <= answers:
        return "mixed"
    return "positive" if POSITIVE in answers else "negative"
