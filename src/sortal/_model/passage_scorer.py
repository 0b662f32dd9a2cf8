"""The scorer that looks for each topic on its own, in a text and in its sentences."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np

from sortal._engines.encoders import Encoded, Encoder
from sortal._methods.claret import RivalsHead
from sortal._methods.cosines import CosineHead
from sortal._methods.evidence import Passages
from sortal._methods.head import Floats
from sortal._methods.topics import TopicHead
from sortal._model.rules import AnyLabels
from sortal._model.scorer import Scored
from sortal._text.labels import Label, is_catch_all
from sortal._text.sentences import MAX_SENTENCES, clauses, sentences
from sortal._text.words import Mentions


class Point(NamedTuple):
    """What a text says about one tag, in one place."""

    tag: str
    clause: str
    sentence: str  # that holds the clause


def mentions_of(labels: Sequence[Label], min_keywords: int) -> Mentions:
    return Mentions([x for x in labels if not is_catch_all(x)], min_keywords, stems=True)


def read_passages(
    texts: Sequence[str],
    parts: Sequence[list[str]],
    mentions: Mentions,
    encode: Callable[[Sequence[str]], Encoded],
) -> Passages:
    """`parts` holds each text's sentences."""
    flat = [sentence for each in parts for sentence in each[:MAX_SENTENCES]]
    starts = np.cumsum([0, *(min(len(each), MAX_SENTENCES) for each in parts)])[:-1]
    vectors = encode([*texts, *flat]).vectors
    return Passages(vectors[: len(texts)], vectors[len(texts) :], starts, mentions.table(flat))


@dataclass(frozen=True)
class PassageScorer:
    head: TopicHead | CosineHead | RivalsHead
    labels: Sequence[Label]
    min_keywords: int

    max_characters: ClassVar[int] = 65_536
    neutral: ClassVar[float] = 0.5

    @cached_property
    def rule(self) -> AnyLabels:
        """The rule that goes with its untaught scores."""
        return AnyLabels(self.labels, self.head.threshold)

    @cached_property
    def _mentions(self) -> Mentions:
        return mentions_of(self.labels, self.min_keywords)

    @property
    def _topics(self) -> int:
        return len(self.labels) - is_catch_all(self.labels[-1])

    def score(self, texts: Sequence[str], encoder: Encoder) -> Scored:
        if not self.head.reads_sentences:
            vectors, truncated = encoder.encode(texts)
            return Scored(self.score_vectors(vectors), vectors, truncated)
        parts = [sentences(text) for text in texts]
        passages = read_passages(texts, parts, self._mentions, encoder.encode)
        truncated = np.array([len(each) > MAX_SENTENCES for each in parts])
        truncated |= [len(text) >= self.max_characters for text in texts]
        return Scored(self._scores(passages), passages.texts, truncated)

    def score_vectors(self, vectors: Floats) -> Floats:
        none = np.zeros((len(vectors), self._topics), np.float32)
        return self._scores(Passages(vectors, vectors, np.arange(len(vectors)), none))

    def _scores(self, passages: Passages) -> Floats:
        # In float64, how the rows happen to be batched cannot tip a label.
        texts, parts = passages.texts.astype(np.float64), passages.sentences.astype(np.float64)
        scores = self.head.scores(replace(passages, texts=texts, sentences=parts))
        if scores.shape[1] != self._topics:
            raise ValueError("the labels do not match the head")
        return self.rule.completed(scores)

    def reasons(self, text: str, labels: Sequence[int], encoder: Encoder) -> list[tuple[Any, ...]]:
        """For each of a text's tags, its best sentence and the label's words in the text."""
        if not (topics := [at for at in labels if at < self._topics]):
            return [("", []) for _ in labels]
        parts = sentences(text)[:MAX_SENTENCES]
        best = self.score(parts, encoder).scores.argmax(axis=0) if parts[1:] else None
        found = self._mentions.found(text)
        return [
            (parts[0 if best is None else best[at]], [word for label, word in found if label == at])
            for at in topics
        ]

    def points(
        self, texts: Sequence[str], tags: Sequence[Sequence[str]], encoder: Encoder
    ) -> list[list[Point]]:
        """For each tag of each text in turn, its best clause and any others that would earn it."""
        found = []
        for text, own in zip(texts, tags, strict=True):
            parts = [(c, s) for s in sentences(text)[:MAX_SENTENCES] for c in clauses(s)]
            scores = self.score([clause for clause, _ in parts], encoder).scores
            for tag in own:
                column = scores[:, self.rule.keys.index(tag)]
                rows = np.flatnonzero(column >= min(column.max(), self.head.threshold))
                found.append([Point(tag, *parts[row]) for row in rows])
        return found

    def limit(self, max_tokens: int) -> str:
        if not self.head.reads_sentences:
            return f"only the first {max_tokens} tokens are read by this method."
        return (
            f"only the first {MAX_SENTENCES:,} sentences, and {self.max_characters:,} characters, "
            "are read. Split such texts into several rows."
        )

    def to_scale(self, scores: Floats) -> Floats:
        return scores - self.head.threshold

    def from_scale(self, values: Floats, trust: float) -> Floats:
        return np.asarray(np.clip(values + self.neutral, 0, 1))
