"""A model that gives each text any number of labels."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sortal._engines.encoders import Encoded, Encoder
from sortal._methods.claret import RivalsHead
from sortal._methods.cosines import CosineHead
from sortal._methods.evidence import Passages
from sortal._methods.head import Floats
from sortal._methods.topics import TopicHead
from sortal._model.model import Model, Scored
from sortal._text.labels import Label, is_catch_all
from sortal._text.sentences import MAX_SENTENCES, sentences
from sortal._text.words import Mentions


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
class TaggerModel(Model):
    head: TopicHead | CosineHead | RivalsHead

    KIND, SEVERAL, MOST_CHARACTERS = "tagger", True, 65_536

    @cached_property
    def mentions(self) -> Mentions:
        return mentions_of(self.labels, self.options["min_keywords"])

    @property
    def _named(self) -> int:
        return len(self.labels) - is_catch_all(self.labels[-1])

    def untaught(self, texts: Sequence[str], encoder: Encoder) -> Scored:
        if not self.head.reads_sentences:
            vectors, cut = encoder.encode(texts)
            return Scored(self.scores_of(vectors), vectors, cut)
        parts = [sentences(text) for text in texts]
        passages = read_passages(texts, parts, self.mentions, encoder.encode)
        cut = np.array([len(each) > MAX_SENTENCES for each in parts])
        cut |= [len(text) >= self.MOST_CHARACTERS for text in texts]
        return Scored(self._scores(passages), passages.texts, cut)

    def scores_of(self, vectors: Floats) -> Floats:
        none = np.zeros((len(vectors), self._named), np.float32)
        return self._scores(Passages(vectors, vectors, np.arange(len(vectors)), none))

    def _scores(self, passages: Passages) -> Floats:
        # In float64, how the rows happen to be batched cannot tip a label.
        texts, parts = passages.texts.astype(np.float64), passages.sentences.astype(np.float64)
        return self._with_catch_all(
            self.head.scores(replace(passages, texts=texts, sentences=parts))
        )

    def score(self, texts: Sequence[str], encoder: Encoder) -> Scored:
        scores, vectors, cut = super().score(texts, encoder)
        return Scored(self._with_catch_all(scores[:, : self._named]), vectors, cut)

    def _with_catch_all(self, named: Floats) -> Floats:
        if self._named == len(self.labels):
            return named
        return np.column_stack([named, 1 - named.max(axis=1)])

    @property
    def cut(self) -> float:
        return self.head.threshold if self.correction is None else self._neutral

    def decide(self, scores: Floats, least: float | None) -> tuple[list[Any], list[Any]]:
        tagged = scores >= (self.cut if least is None else least)
        # A catch-all is given only where no other label, or none of its own group, is.
        for at, label in enumerate(self.labels):
            if is_catch_all(label):
                tagged[:, at] = ~tagged[:, :at].any(axis=1)
            elif label.other:
                rest = [x.group == label.group and not x.other for x in self.labels]
                tagged[:, at] &= ~tagged[:, rest].any(axis=1)
        names: list[list[str]] = [[] for _ in scores]
        confidence: list[list[float]] = [[] for _ in scores]
        rows, columns = tagged.nonzero()
        for at in np.argsort(-scores[tagged], kind="stable"):
            names[rows[at]].append(self.keys[columns[at]])
            confidence[rows[at]].append(float(scores[rows[at], columns[at]]))
        return names, confidence

    def sureness(self, scores: Floats) -> Floats:
        return np.asarray(np.abs(scores[:, : self._named] - self.cut).min(axis=1))

    def reasons(
        self, text: str | None, tags: Sequence[str], encoder: Encoder
    ) -> list[tuple[str, list[str]]]:
        """For each of a prepared text's tags, its best sentence and the label's words in it."""
        named = [at for at in map(self.keys.index, tags) if at < self._named]
        if not named or text is None:
            return [("", []) for _ in tags]
        parts = sentences(text)[:MAX_SENTENCES]
        best = self.untaught(parts, encoder).scores.argmax(axis=0) if parts[1:] else None
        found = self.mentions.found(text)
        return [
            (parts[0 if best is None else best[at]], [word for label, word in found if label == at])
            for at in named
        ]

    @property
    def limit(self) -> str:
        if not self.head.reads_sentences:
            return f"only the first {self.encoder.max_tokens} tokens are read by this method."
        return (
            f"only the first {MAX_SENTENCES:,} sentences, and {self.MOST_CHARACTERS:,} characters, "
            "are read. Split such texts into several rows."
        )

    def _marks(self, untaught: Floats) -> NDArray[np.bool_]:
        return untaught >= self.head.threshold

    @property
    def _neutral(self) -> float:
        return 0.5

    def _to_scale(self, scores: Floats) -> Floats:
        return scores - self.head.threshold

    def _from_scale(self, values: Floats) -> Floats:
        return np.asarray(np.clip(values + self._neutral, 0, 1))
