"""The scorer that looks for each topic on its own, in a text and in its passages."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np

from sortal._engines.encoders import Encoder
from sortal._io.values import chunks
from sortal._methods.claret import RivalsHead
from sortal._methods.clauses import ClauseHead
from sortal._methods.cosines import CosineHead
from sortal._methods.evidence import Passages
from sortal._methods.head import Floats
from sortal._methods.tag_head import TagHead
from sortal._methods.topics import TopicHead
from sortal._model.passages import Part, PassageReader, Unit
from sortal._model.rules import AnyLabels
from sortal._model.scorer import Scored
from sortal._text.labels import Label, is_catch_all
from sortal._text.sentences import MAX_SENTENCES

# Besides a tag's best clause, so many count at most, and only if they have this share of the way
# from the threshold to certainty: a chance hit would turn a plain sentiment into a mixed one.
_MOST_POINTS, _CLEARLY = 6, 0.6
_SEARCHED_AT_ONCE = 4096  # passages, so that the arrays stay small

Search = tuple[int, list[Part]]  # a label's position, and where to look for it


class Point(NamedTuple):
    """What a text says about one tag, in one place."""

    tag: str
    clause: str
    sentence: str  # that holds the clause


@dataclass(frozen=True)
class PassageScorer:
    head: TagHead | ClauseHead | TopicHead | CosineHead | RivalsHead
    labels: Sequence[Label]
    min_keywords: int

    max_characters: ClassVar[int] = 65_536
    neutral: ClassVar[float] = 0.5

    @cached_property
    def rule(self) -> AnyLabels:
        """The rule that goes with its untaught scores."""
        return AnyLabels(self.labels, self.head.threshold)

    @cached_property
    def _reader(self) -> PassageReader:
        unit: Unit = "clause" if isinstance(self.head, TagHead | ClauseHead) else "sentence"
        return PassageReader(self.labels, self.min_keywords, unit)

    @property
    def _topics(self) -> int:
        return len(self.labels) - is_catch_all(self.labels[-1])

    def score(self, texts: Sequence[str], encoder: Encoder) -> Scored:
        if not self.head.reads_sentences:
            encoded = encoder.encode(texts)
            return Scored(self.score_vectors(encoded.vectors), encoded.vectors, encoded.truncated)
        parts = [*map(self._reader.split, texts)]
        passages = self._reader.read(texts, parts, encoder.encode)
        truncated = np.array([len(each) > MAX_SENTENCES for each in parts])
        truncated |= [len(text) >= self.max_characters for text in texts]
        return Scored(self._scores(passages), passages.texts, truncated)

    def score_vectors(self, vectors: Floats) -> Floats:
        return self._each_alone(vectors, np.zeros((len(vectors), self._topics), np.float32))

    def _each_alone(self, vectors: Floats, mentions: Floats) -> Floats:
        return self._scores(Passages(vectors, vectors, np.arange(len(vectors)), mentions))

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
        parts, found = self._reader.split(text), self._reader.mentions.found(text)
        earning = self._earning([(at, parts) for at in topics], encoder)
        return [
            (best.sentence, [word for label, word in found if label == at])
            for at, (best, *_) in zip(topics, earning, strict=True)
        ]

    def points(
        self, texts: Sequence[str], tags: Sequence[Sequence[str]], encoder: Encoder
    ) -> list[list[Point]]:
        """For each tag of each text in turn, the clauses that earn it, the best first."""
        keys, reader, searches = self.rule.keys, self._reader, list[Search]()
        for text, own in zip(texts, tags, strict=True):
            parts = reader.split(text) if own else []
            searches += [(keys.index(tag), parts) for tag in own]
        # Of a long text, only the sentences that earn a tag are cut into clauses.
        searches = [
            (at, [Part(clause, x.sentence) for x in parts for clause in reader.clauses(x.passage)])
            for (at, _), parts in zip(searches, self._earning(searches, encoder), strict=True)
        ]
        return [
            [Point(keys[at], *part) for part in parts]
            for (at, _), parts in zip(searches, self._earning(searches, encoder), strict=True)
        ]

    def _earning(self, searches: list[Search], encoder: Encoder) -> Iterator[list[Part]]:
        """For each search, the label's best part, and then any others that clearly earn it."""
        clearly = self.head.threshold + _CLEARLY * (1 - self.head.threshold)
        for chunk in chunks(searches, _SEARCHED_AT_ONCE, lambda x: len(x[1]), _SEARCHED_AT_ONCE):
            distinct = {x.passage: None for _, parts in chunk if parts[1:] for x in parts}
            rows = {passage: row for row, passage in enumerate(distinct)}
            if rows:
                mentions = self._reader.mentions.table([*rows])
                scores = self._each_alone(encoder.encode([*rows]).vectors, mentions)
            for at, parts in chunk:
                own = scores[[rows[x.passage] for x in parts], at] if parts[1:] else np.ones(1)
                best, *rest = np.argsort(-own, kind="stable")[: 1 + _MOST_POINTS]
                yield [parts[best], *(parts[row] for row in rest if own[row] >= clearly)]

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
