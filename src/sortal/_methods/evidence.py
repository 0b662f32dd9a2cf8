"""What a method has to go on."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from sortal._methods.head import Floats

Ints = NDArray[np.int64]


class Index(Protocol):
    """An external corpus. Its vectors, and queries, are measured from the mean of general text."""

    def __len__(self) -> int: ...

    def vectors(self, rows: Ints) -> Floats: ...

    def nearest(self, queries: Floats, count: int, *, thorough: bool = False) -> list[Ints]:
        """For each query, the rows of up to `count` texts, nearest first."""


@dataclass(frozen=True)
class Evidence:
    """Every row is a unit vector from one encoder."""

    labels: Floats  # the named labels
    blank: Floats | None  # a label that names nothing; given exactly when there is a catch-all
    background: Floats  # general text, which assumes nothing about the collection
    texts: Floats  # the collection, which may be empty
    corpus: Index | None = None
    second: "Evidence | None" = None  # the labels, and the first of the texts, by another encoder


@dataclass(frozen=True)
class Passages:
    """Texts, whole and sentence by sentence. Every text has at least one sentence."""

    texts: Floats
    sentences: Floats
    starts: Ints  # the row of each text's first sentence
    mentions: Floats  # from 0 to 1, for each sentence and label

    @property
    def lengths(self) -> Ints:
        return np.diff(self.starts, append=len(self.sentences))

    @property
    def named(self) -> Floats:
        """For each text and label, its strongest mention."""
        return self.best(self.mentions).clip(0)

    def best(self, by_sentence: Floats) -> Floats:
        """Each text's highest values, from a table with a row for each sentence."""
        return np.maximum.reduceat(by_sentence, self.starts)
