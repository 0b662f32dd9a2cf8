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

# The weight of a clause's sentence, which gives it context. Saved models rely on it.
_SENTENCE_WEIGHT = 0.35
# At `balanced`, a point whose likeliest answer is less likely than this goes to the encoder.
_SURE = 0.7


def encode_points(points: Sequence[Point], encoder: Encoder) -> tuple[Floats, Floats]:
    """The vector of each clause in its context, and that of its sentence."""
    texts = [text for point in points for text in (point.clause, point.sentence)]
    vectors = encoder.encode(texts).vectors.astype(np.float64)
    clauses, sentences = vectors[::2], vectors[1::2]
    return (1 - _SENTENCE_WEIGHT) * clauses + _SENTENCE_WEIGHT * sentences, sentences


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
    # Whether a neutral clause takes its sentence's feeling, as "The food" does in "The food and
    # the wine were good". It does not in a model that release 0.2 saved.
    defers_to_sentence: bool = False

    def score(self, points: Sequence[Point], encoder: Encoder) -> Floats:
        """The head's log odds of positive, negative and neutral."""
        clauses, sentences = encode_points(points, encoder)
        scores = self.head(clauses)
        if self.defers_to_sentence:
            is_neutral = scores.argmax(axis=1) == NEUTRAL
            scores[is_neutral] = self.head(sentences[is_neutral])
        return scores

    def chances(self, points: Sequence[Point], encoder: Encoder) -> Floats:
        """Of positive, negative and neutral. A point that a teacher answered keeps its answer."""
        chances = softmax(self.score(points, encoder))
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
        return [list(islice(found, len(own))) for own in tags]

    def _of_tags(
        self, tags: Sequence[list[Point]], encoder: Encoder, when_unsure: Encoder | None
    ) -> list[str]:
        """Each tag's sentiment, from the points that earned it."""
        points = list(chain.from_iterable(tags))
        if not points:
            return []
        chances = self.chances(points, encoder)
        unsure = np.flatnonzero(chances.max(axis=1) < _SURE)
        if when_unsure and len(unsure):
            chances[unsure] = self.chances([points[at] for at in unsure], when_unsure)
        answers = iter(chances.argmax(axis=1).tolist())
        return [_combine(set(islice(answers, len(own)))) for own in tags]


def _combine(answers: set[int]) -> str:
    if answers == {NEUTRAL}:
        return "neutral"
    if {POSITIVE, NEGATIVE} <= answers:
        return "mixed"
    return "positive" if POSITIVE in answers else "negative"
