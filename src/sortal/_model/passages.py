"""Cutting texts into the passages that a tagger scores, and encoding them."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

import numpy as np

from sortal._engines.encoders import Encoded
from sortal._methods.evidence import Passages
from sortal._methods.head import unit
from sortal._text.labels import Label, as_words, is_catch_all
from sortal._text.sentences import MAX_SENTENCES, Clauses, sentences
from sortal._text.words import Mentions

Unit = Literal["text", "sentence", "clause"]
# A text of more characters than this is encoded only once, by sentences, and their mean stands for
# the whole. Among so many sentences, clauses add more chance hits than points.
LONG = 400


class Part(NamedTuple):
    passage: str
    sentence: str  # that holds the passage, or is it


def flatten(parts: Sequence[list[Part]]) -> list[str]:
    """The passages that are read, of each text in turn."""
    return [part.passage for each in parts for part in each[:MAX_SENTENCES]]


class PassageReader:
    def __init__(self, labels: Sequence[Label], min_keywords: int, unit: Unit) -> None:
        topics = [label for label in labels if not is_catch_all(label)]
        names = [name for label in topics for name in (label.name, *label.keywords)]
        self.mentions = Mentions(topics, min_keywords, stems=True)
        self.clauses = Clauses([*names, *map(as_words, names)])
        self.unit = unit

    def split(self, text: str) -> list[Part]:
        """One or more parts, of up to one sentence more than are read."""
        if self.unit == "text":
            return [Part(text, text)]
        found = sentences(text)[: MAX_SENTENCES + 1]
        parts = [Part(sentence, sentence) for sentence in found]
        if self.unit == "sentence" or len(text) > LONG:
            return parts
        return self.cut_into_clauses(parts)

    def cut_into_clauses(self, parts: Sequence[Part]) -> list[Part]:
        return [Part(clause, x.sentence) for x in parts for clause in self.clauses(x.passage)]

    def read(
        self,
        texts: Sequence[str],
        parts: Sequence[list[Part]],
        encode: Callable[[Sequence[str]], Encoded],
    ) -> Passages:
        flat = flatten(parts)
        starts = np.cumsum([0, *(min(len(each), MAX_SENTENCES) for each in parts)])[:-1]
        is_long = np.array([self.unit == "clause" and len(text) > LONG for text in texts], bool)
        whole = [text for text, long in zip(texts, is_long, strict=True) if not long]
        vectors, passages = np.split(encode([*whole, *flat]).vectors, [len(whole)])
        if is_long.any():
            lengths = np.array([len(passage) for passage in flat], np.float32)[:, None]
            means = unit(np.add.reduceat(passages * lengths, starts))
            means[~is_long] = vectors
            vectors = means
        mentions = self.mentions.table(flat, denials=self.unit == "clause")
        return Passages(vectors, passages, starts, mentions)
