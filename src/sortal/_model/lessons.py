"""What a model has been taught: by a label's examples, by a teacher or by a person."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from sortal._methods.head import Floats
from sortal._text.texts import digest

# For each text and label: 1, 0, or -1 where the lesson does not say.
Truths = NDArray[np.int8]
Digests = NDArray[np.uint64]

# A teacher's answer settles its row, but it may be wrong, so the model's own scores keep a say.
_TEACHERS_SAY = 0.75


class Source(IntEnum):
    """Of two lessons about one text, the higher source holds. Saved models hold these numbers."""

    NOBODY = 0
    TEACHER = 1
    EXAMPLE = 2
    PERSON = 3


def digests(texts: Sequence[str]) -> Digests:
    return np.array([digest(text) for text in texts], np.uint64)


@dataclass(frozen=True)
class Lessons:
    """Each field has a row for each taught text. A model keeps them in the order of the digests."""

    digests: Digests
    vectors: Floats
    truths: Truths
    untaught: Floats  # the scorer's own scores, which a tagger takes from more than the vector
    sources: NDArray[np.uint8]
    weights: Floats  # a person's is 1. At 0, a lesson settles its own text and teaches no other

    def __len__(self) -> int:
        return len(self.digests)

    def __getitem__(self, rows: Any) -> Self:
        return type(self)(*(array[rows] for array in vars(self).values()))

    @classmethod
    def merged(cls, parts: Sequence[Self]) -> Self:
        """One lesson for each text: that of the highest source and, of those, the latest."""
        columns = zip(*(vars(part).values() for part in parts), strict=True)
        every = cls(*map(np.concatenate, columns))
        order = np.lexsort((np.arange(len(every)), every.sources))[::-1]
        return every[order[np.unique(every.digests[order], return_index=True)[1]]]

    def _rows_of(self, texts: Digests) -> tuple[NDArray[np.intp], NDArray[np.uint8]]:
        rows = np.minimum(np.searchsorted(self.digests, texts), len(self) - 1)
        return rows, self.sources[rows] * (self.digests[rows] == texts)

    def sources_of(self, texts: Digests) -> NDArray[np.uint8]:
        """Who taught each of these texts, if anybody did."""
        return self._rows_of(texts)[1]

    def settled_by_people(self, texts: Digests) -> NDArray[np.bool_]:
        """Whether each text was taught by a person, or is a label's example."""
        return self.sources_of(texts) > np.uint8(Source.TEACHER)

    def recall(self, texts: Digests, scores: Floats) -> tuple[Floats, NDArray[np.uint8]]:
        """The scores, with each text that was itself taught given its answer; and by whom."""
        rows, sources = self._rows_of(texts)
        truths = self.truths[rows]
        say = np.where(sources == Source.TEACHER, _TEACHERS_SAY, sources > 0)[:, None]
        return np.where(truths >= 0, say * truths + (1 - say) * scores, scores), sources
