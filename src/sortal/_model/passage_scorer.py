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
from sortal._model.passages import Part, PassageReader, Unit, flatten
from sortal._model.rules import AnyLabels
from sortal._model.scorer import Scored
from sortal._text.labels import Label, is_catch_all
from sortal._text.sentences import MAX_SENTENCES

# The most clauses that count for a tag's sentiment, besides its best.
_MOST_POINTS = 6
# Each has to come this share of the way from the threshold to certainty, since a chance hit would
# turn a plain sentiment into a mixed one.
_CLEARLY = 0.6
# In passages, so that the arrays stay small.
_SEARCHED_AT_ONCE = 4096


class Search(NamedTuple):
    label: int  # its position
    parts: list[Part]  # where to look for it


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
        parts = [self._reader.split(text) for text in texts]
        passages = self._reader.read(texts, parts, encoder.encode)
        truncated = np.array([len(each) > MAX_SENTENCES for each in parts])
        truncated |= [len(text) >= self.max_characters for text in texts]
        return Scored(self._scores(passages), passages.texts, truncated)

    def passages_of(self, texts: Sequence[str]) -> list[str]:
        """Those that it scores, besides the whole texts."""
        if not self.head.reads_sentences:
            return []
        return flatten([self._reader.split(text) for text in texts])

    def score_vectors(self, vectors: Floats) -> Floats:
        return self._score_each_alone(vectors, np.zeros((len(vectors), self._topics), np.float32))

    def _score_each_alone(self, vectors: Floats, mentions: Floats) -> Floats:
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
        topics = [label for label in labels if label < self._topics]
        if not topics:
            return [("", []) for _ in labels]
        parts = self._reader.split(text)
        mentions = self._reader.mentions.found(text)
        return [
            (found.parts[0].sentence, [word for label, word in mentions if label == found.label])
            for found in self._narrow([Search(label, parts) for label in topics], encoder)
        ]

    def points(
        self, texts: Sequence[str], tags: Sequence[Sequence[str]], encoder: Encoder
    ) -> list[list[Point]]:
        """For each tag of each text in turn, the clauses that earn it, the best first."""
        keys = self.rule.keys
        searches = []
        for text, own in zip(texts, tags, strict=True):
            parts = self._reader.split(text) if own else []
            searches += [Search(keys.index(tag), parts) for tag in own]
        # Of a long text, only the sentences that earn a tag are cut into clauses.
        searches = [
            Search(label, self._reader.cut_into_clauses(parts))
            for label, parts in self._narrow(searches, encoder)
        ]
        return [
            [Point(keys[label], *part) for part in parts]
            for label, parts in self._narrow(searches, encoder)
        ]

    def _narrow(self, searches: list[Search], encoder: Encoder) -> Iterator[Search]:
        """Each search, with only the label's best part and then any others that clearly earn it."""
        clearly = self.head.threshold + _CLEARLY * (1 - self.head.threshold)
        for chunk in chunks(searches, _SEARCHED_AT_ONCE, lambda x: len(x.parts), _SEARCHED_AT_ONCE):
            # Where there is only one part to choose, it need not be scored.
            passages = [part.passage for _, parts in chunk if len(parts) > 1 for part in parts]
            scores = self._score_passages(list(dict.fromkeys(passages)), encoder)
            for label, parts in chunk:
                if len(parts) > 1:
                    own = np.array([scores[part.passage][label] for part in parts])
                    best, *rest = np.argsort(-own, kind="stable")[: 1 + _MOST_POINTS]
                    parts = [parts[best], *(parts[at] for at in rest if own[at] >= clearly)]
                yield Search(label, parts)

    def _score_passages(self, passages: list[str], encoder: Encoder) -> dict[str, Floats]:
        if not passages:
            return {}
        mentions = self._reader.mentions.table(passages)
        scores = self._score_each_alone(encoder.encode(passages).vectors, mentions)
        return dict(zip(passages, scores, strict=True))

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
