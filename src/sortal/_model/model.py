"""A fitted model: a scorer, a calibrator and a rule, and what it has been taught."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sortal._engines.embedder import Embedder
from sortal._engines.encoders import Encoder, EncoderSpec
from sortal._engines.encoders.lexicon import lexicon_of
from sortal._engines.judge_states import JudgeSpec
from sortal._methods.correction import Correction
from sortal._methods.drift import Collection
from sortal._methods.head import Floats
from sortal._methods.neighbourhood import Neighbourhood
from sortal._methods.reach import Reach
from sortal._methods.remarks import Resemblance
from sortal._methods.student import Student
from sortal._methods.views import Features, hash_words
from sortal._model.calibrator import Calibrator
from sortal._model.lessons import Lessons, digests, recall_labels, recall_tags
from sortal._model.passages import LONG
from sortal._model.rules import Rule
from sortal._model.scorer import Scorer
from sortal._model.sentiment import Sentiment
from sortal._model.verdict import Verdict
from sortal._model.view_tables import ViewTables
from sortal._text.cleaning import Boilerplate, message
from sortal._text.labels import Label, is_catch_all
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
    untaught_verdict: Verdict = field(default_factory=Verdict)  # from before any lessons
    lessons: Lessons | None = None
    correction: Correction | None = None  # what the lessons add to the scorer, from the vectors
    view_correction: Correction | None = None  # the same from other views too, where they earn
    view_tables: ViewTables | None = None  # the lessons' features in those views
    judge: JudgeSpec | None = None  # whose state is one of them
    reach: Reach | None = None  # how far the lessons say anything
    neighbourhood: Neighbourhood | None = None  # how they spread through the collection
    student: Student | None = None  # stands in for the encoder at the fast speeds
    sentiment: Sentiment | None = None  # of each tag, if it was asked for
    non_answers: Resemblance | None = None  # what finds those that `answers` does not list
    forgotten: frozenset[int] = frozenset()  # the digests of lessons taken back. It is not saved
    columns: tuple[str, ...] = ()  # of a file, that held the texts which it was fitted on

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

    @property
    def views(self) -> list[str]:
        """Those that it reads besides the encoder's vectors."""
        return [*self.view_correction.views] if self.view_correction else []

    def read_views(
        self, names: Sequence[str], texts: Sequence[str], embedder: Embedder, *, hold: bool = False
    ) -> Features:
        """These texts' features in those of the named views that the model can have.

        With `hold`, what was costly to work out is kept for later calls.
        """
        features: dict[str, NDArray[Any]] = {}
        if "words" in names:
            features["words"] = hash_words(lexicon_of(self.encoder).counts(texts)[0])
        if "judge" in names and self.judge:
            features["judge"] = embedder.judge(self.judge).read(texts, hold=hold)
        if "middle" in names:
            # A tagger reads a long text by its sentences, and is spared a pass over the whole.
            is_read = np.array([len(text) <= LONG or not self.rule.multi_label for text in texts])
            stand_ins = [text if read else "." for text, read in zip(texts, is_read, strict=True)]
            middle = embedder.encode(stand_ins).middle
            if middle is not None:
                features["middle"] = middle * is_read[:, None]
        return features

    def corrected(
        self, untaught: Floats, vectors: Floats, features: Features | None = None, near: Any = None
    ) -> Floats:
        """The scorer's scores, with what the lessons teach about texts like these.

        With no `features`, it goes by the vectors alone. Give the texts' neighbours as `near` if
        they are known, since finding them is slow.
        """
        correction = self.view_correction if self.view_correction and features else self.correction
        if correction is None:
            return untaught
        scorer, scaled = self.scorer, self.scorer.to_scale(untaught)
        values = correction(vectors, scaled, features or {})
        scores = self.rule.completed(scorer.from_scale(values, correction.trust))
        if self.neighbourhood is not None:
            near = self.neighbourhood.near(vectors) if near is None else near
            scores = self.neighbourhood(near, scores)
        if self.reach is not None and is_catch_all(self.labels[-1]):
            # What the names gave to the catch-all stays there, unless a lesson is near.
            named = self.rule.completed(scorer.from_scale(scaled, 1))
            kept = (self.reach.novelty(vectors) * self.rule.marks(named)[:, -1])[:, None]
            scores = kept * named + (1 - kept) * scores
        return scores

    def assess(self, texts: Sequence[str], encoder: Encoder) -> Assessed:
        """Score one or more prepared texts. A stand-in for the encoder gives vectors alone."""
        features = None
        if isinstance(encoder, Embedder) and self.views:
            with encoder.remembering():
                untaught, vectors, truncated = self.scorer.score(texts, encoder)
                features = self.read_views(self.views, texts, encoder)
        else:
            untaught, vectors, truncated = self.scorer.score(texts, encoder)
        # In float32, the threads and the other rows of the batch would show in the last digit.
        exact = vectors.astype(np.float64)
        scores = self.corrected(untaught, exact, features)
        confidence, sources = self.confidence(scores, exact), np.zeros(len(texts), np.uint8)
        if self.lessons is not None:
            scores, sources = self._recall(self.lessons, texts, scores)
            scores = self.rule.completed(scores)
            confidence = np.where(sources[:, None], scores, confidence)
        return Assessed(scores, confidence, sources, vectors, truncated)

    def confidence(self, scores: Floats, vectors: Floats) -> Floats:
        """For each text and label, how far to trust that label if the rule gives it."""
        confidence = self.calibrator(scores)
        if self.reach is None or self.rule.multi_label or is_catch_all(self.labels[-1]):
            return confidence
        # With no catch-all to take it, a text that is like no lesson and no label gets a guess.
        is_far = self.scorer.head.named(vectors).max(axis=1) < self.reach.far_from_labels
        lost = (self.reach.novelty(vectors) * is_far)[:, None]
        return np.asarray(confidence - lost * np.maximum(confidence - 1 / len(self.labels), 0))

    def _recall(
        self, lessons: Lessons, texts: Sequence[str], scores: Floats
    ) -> tuple[Floats, NDArray[np.uint8]]:
        if self.rule.multi_label:
            return recall_tags(lessons, digests(texts), scores)
        catch_alls = np.array([bool(label.other) for label in self.labels])
        return recall_labels(lessons, digests(texts), scores, catch_alls)
