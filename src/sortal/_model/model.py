"""A fitted model: a scorer, a calibrator and a rule, and what it has been taught."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sortal._engines.encoders import Encoder, EncoderSpec
from sortal._methods.correction import Correction
from sortal._methods.drift import Collection
from sortal._methods.head import Floats
from sortal._methods.neighbourhood import Neighbourhood
from sortal._methods.student import Student
from sortal._model.calibrator import Calibrator
from sortal._model.lessons import Lessons, digests
from sortal._model.rules import Rule
from sortal._model.scorer import Scorer
from sortal._model.sentiment import Sentiment
from sortal._model.verdict import Verdict
from sortal._text.cleaning import Boilerplate, message
from sortal._text.labels import Label
from sortal._text.labels.answers import Answers
from sortal._text.texts import as_text


class Assessed(NamedTuple):
    """Each field has a row for each text."""

    scores: Floats  # a column for each label
    confidence: Floats  # likewise
    sources: NDArray[np.uint8]  # the `Source` of the lesson that settles it, if one does
    vectors: Floats
    truncated: NDArray[np.bool_]


@dataclass(frozen=True)
class Model:
    options: dict[str, Any]  # the estimator's, when it was fitted
    encoder: EncoderSpec
    scorer: Scorer
    rule: Rule
    collection: Collection  # what it was fitted on
    cleaning: Boilerplate | None = None
    calibrator: Calibrator = field(default_factory=Calibrator)
    verdict: Verdict = field(default_factory=Verdict)
    lessons: Lessons | None = None
    correction: Correction | None = None  # what the lessons add to the scorer
    neighbourhood: Neighbourhood | None = None  # how they spread through the collection
    student: Student | None = None  # stands in for the encoder at the fast speeds
    sentiment: Sentiment | None = None  # of each tag, if it was asked for

    @property
    def labels(self) -> Sequence[Label]:
        """In the order of the scores, with the catch-all last."""
        return self.rule.labels

    @property
    def keys(self) -> list[str]:
        return self.rule.keys

    @cached_property
    def answers(self) -> Answers:
        return Answers(self.labels)

    def prepare(self, value: object) -> str | None:
        """The text to score for one cell, or None where there is nothing to read."""
        if self.cleaning is not None:
            value = self.cleaning.strip(
                message(value, self.scorer.max_characters, self.cleaning.rules)
            )
        return as_text(value, self.scorer.max_characters)

    def corrected(self, untaught: Floats, vectors: Floats, near: Any = None) -> Floats:
        """The scorer's scores, with what the lessons teach about texts like these.

        Give the texts' neighbours as `near` if they are known, since finding them is slow.
        """
        if self.correction is None:
            return untaught
        values = self.correction(vectors, self.scorer.to_scale(untaught))
        scores = self.rule.completed(self.scorer.from_scale(values, self.correction.trust))
        if self.neighbourhood is None:
            return scores
        return self.neighbourhood(
            self.neighbourhood.near(vectors) if near is None else near, scores
        )

    def assess(self, texts: Sequence[str], encoder: Encoder) -> Assessed:
        """Score one or more prepared texts."""
        untaught, vectors, truncated = self.scorer.score(texts, encoder)
        # In float32, the threads and the other rows of the batch would show in the last digit.
        scores = self.corrected(untaught, vectors.astype(np.float64))
        confidence, sources = self.calibrator(scores, vectors), np.zeros(len(texts), np.uint8)
        if self.lessons is not None:
            scores, sources = self.lessons.recall(digests(texts), scores)
            scores = self.rule.completed(scores)
            confidence = np.where(sources[:, None], scores, confidence)
        return Assessed(scores, confidence, sources, vectors, truncated)
