"""What the two kinds of model share."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from sortal._engines.encoders import Encoder, EncoderSpec
from sortal._methods.confirmations import Verdicts, confirmed
from sortal._methods.correction import Correction, Lessons, fit_correction
from sortal._methods.drift import Collection
from sortal._methods.head import Floats
from sortal._methods.student import Student
from sortal._text.cleaning import Boilerplate, message
from sortal._text.labels import Label, keys
from sortal._text.labels.answers import Answers
from sortal._text.texts import as_text, digest

Truths = NDArray[np.int8]
_FIRMNESS = 0.3  # how far a confirmed text's score is moved towards certainty


class Scored(NamedTuple):
    """Each field has a row for each text."""

    scores: Floats  # a column for each label
    vectors: Floats
    cut: NDArray[np.bool_]


def digests(texts: Sequence[str]) -> NDArray[np.uint64]:
    return np.array([digest(text) for text in texts], np.uint64)


@dataclass(frozen=True)
class Model:
    options: dict[str, Any]  # the estimator's, when it was fitted
    labels: list[Label]  # in the order of the scores, with the catch-all last
    encoder: EncoderSpec
    head: Any
    collection: Collection
    cleaning: Boilerplate | None = None
    student: Student | None = None
    lessons: Lessons | None = None
    correction: Correction | None = None

    KIND: ClassVar[str]
    SEVERAL: ClassVar[bool]  # whether a text may have any number of labels
    MOST_CHARACTERS: ClassVar[int]  # that are read of a text

    @cached_property
    def keys(self) -> list[str]:
        return keys(self.labels)

    @cached_property
    def answers(self) -> Answers:
        return Answers(self.labels)

    def prepare(self, value: object) -> str | None:
        """The text to score for one cell, or None where there is nothing to read."""
        if self.cleaning is not None:
            value = self.cleaning.strip(message(value, self.MOST_CHARACTERS))
        return as_text(value, self.MOST_CHARACTERS)

    def score(self, texts: Sequence[str], encoder: Encoder) -> Scored:
        """Score one or more prepared texts."""
        scores, vectors, cut = self.untaught(texts, encoder)
        if self.correction is not None:
            scores = self._from_scale(self.correction(vectors, self._to_scale(scores)))
        if self.lessons is not None:
            scores = self.lessons.recall(digests(texts), scores)
        return Scored(scores, vectors, cut)

    def lessons_from(self, texts: Sequence[str], truths: Truths, encoder: Encoder) -> Lessons:
        """These lessons on top of the model's own. Of two about one text, the later holds."""
        scores, vectors, _ = self.untaught(texts, encoder)
        vectors, scores = vectors.astype(np.float16), scores.astype(np.float32)
        new = Lessons(digests(texts)[::-1], vectors[::-1], truths[::-1], scores[::-1])
        return (self.lessons or new).followed_by(new)

    def taught(self, lessons: Lessons) -> Self:
        untaught = self._to_scale(lessons.untaught)
        truths = np.where(lessons.truths < 0, untaught, lessons.truths - self._neutral)
        vectors, sample = (a.astype(np.float32) for a in (lessons.vectors, self.collection.sample))
        # A text that has been taught, and so perhaps corrected, is never confirmed.
        taught = {vector.tobytes() for vector in lessons.vectors}
        sample = sample[[vector.tobytes() not in taught for vector in self.collection.sample]]
        if len(sample):
            scores = self.scores_of(sample)
            ours = Verdicts(self._marks(lessons.untaught), self.sureness(self.scores_of(vectors)))
            theirs = Verdicts(self._marks(scores), self.sureness(scores))
            rows = confirmed(lessons.truths, ours, theirs, round(1 / self._neutral))
            own, firm = self._to_scale(scores[rows]), self._marks(scores[rows]) - self._neutral
            vectors, untaught = np.vstack([vectors, sample[rows]]), np.vstack([untaught, own])
            truths = np.vstack([truths, own + _FIRMNESS * (firm - own)])
        correction = fit_correction(vectors, untaught, truths, self.collection.mean)
        return replace(self, lessons=lessons, correction=correction)

    def untaught(self, texts: Sequence[str], encoder: Encoder) -> Scored:
        raise NotImplementedError

    def scores_of(self, vectors: Floats) -> Floats:
        """The untaught scores of texts of which only the vectors are left."""
        raise NotImplementedError

    def decide(self, scores: Floats, least: float | None) -> tuple[list[Any], list[Any]]:
        """Each text's label and confidence, or lists of them. `least` is --min-confidence."""
        raise NotImplementedError

    def sureness(self, scores: Floats) -> Floats:
        """How far each text is from getting another answer."""
        raise NotImplementedError

    @property
    def limit(self) -> str:
        """How much of a text is read, for a notice."""
        return (
            f"only the first {self.encoder.max_tokens} tokens are read. Raise --max-tokens, "
            "or use `tag`, which reads long texts sentence by sentence."
        )

    def _marks(self, untaught: Floats) -> NDArray[np.bool_]:
        """The labels that untaught scores give."""
        raise NotImplementedError

    # Teaching works on a scale whose zero says nothing either way.

    @property
    def _neutral(self) -> float:
        raise NotImplementedError

    def _to_scale(self, scores: Floats) -> Floats:
        raise NotImplementedError

    def _from_scale(self, values: Floats) -> Floats:
        raise NotImplementedError
