"""Tagging as Sarkar, Feng and Santu do: a cosine between text and topic, against a threshold."""

from dataclasses import dataclass, replace

import numpy as np

from sortal._methods.evidence import Passages
from sortal._methods.head import Floats, unit

TEXT_EMBEDDINGS = ("entire", "average", "sentences")
# The paper picks its threshold with gold labels. Where the user gives none, it is this many
# standard deviations above the mean cosine of the collection.
_DEVIATIONS = 2
_FEWEST_TEXTS = 30  # with fewer, general text stands in for the collection


@dataclass(frozen=True)
class CosineHead:
    topics: Floats
    text_embedding: str
    threshold: float

    @property
    def reads_sentences(self) -> bool:
        return self.text_embedding != "entire"

    def scores(self, passages: Passages) -> Floats:
        """The three article embeddings of the paper's table 1."""
        cosines: Floats
        if self.text_embedding == "entire":
            cosines = passages.texts @ self.topics.T
        elif self.text_embedding == "average":
            cosines = unit(np.add.reduceat(passages.sentences, passages.starts)) @ self.topics.T
        else:
            cosines = passages.best(passages.sentences @ self.topics.T)
        return np.asarray(np.clip(cosines, 0, 1))


def mention_means(texts: Floats, explicit: Floats, otherwise: Floats) -> Floats:
    """The paper's table 2: a topic is the mean of the texts that mention it, if any do."""
    return np.where(explicit.any(axis=0, keepdims=True).T, unit(explicit.T @ texts), otherwise)


def fit_cosines(
    topics: Floats,
    text_embedding: str,
    threshold: float | None,
    background: Floats,
    passages: Passages,
) -> CosineHead:
    head = CosineHead(topics, text_embedding, float(threshold or 0))
    if threshold is not None:
        return head
    usual = head.scores(passages) if len(passages.texts) >= _FEWEST_TEXTS else background @ topics.T
    return replace(head, threshold=float(usual.mean() + _DEVIATIONS * usual.std()))
