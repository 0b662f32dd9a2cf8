"""What a scorer does, and the one that reads each text whole."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from sortal._engines.encoders import Encoder
from sortal._io.messages import Advice, Command, Message, Option
from sortal._methods.head import Floats, Head, softmax
from sortal._text.texts import MAX_CHARACTERS

# Teaching regresses on probabilities flattened by this power, in which the runners-up still show.
_FLATTENING = 2.2
_TINY = 1e-30


class Scored(NamedTuple):
    """Each field has a row for each text."""

    scores: Floats  # a column for each label
    vectors: Floats
    truncated: NDArray[np.bool_]


class Scorer(Protocol):
    """Gives each text a score for each label, before any teaching."""

    max_characters: ClassVar[int]  # that are read of a text

    @property
    def head(self) -> Any: ...

    def score(self, texts: Sequence[str], encoder: Encoder) -> Scored: ...

    def score_vectors(self, vectors: Floats) -> Floats:
        """The scores of texts of which only the vectors are left."""

    def reasons(self, text: str, labels: Sequence[int], encoder: Encoder) -> list[tuple[Any, ...]]:
        """For each of a text's labels, what earned it: a value for each `reason_columns`."""

    def limit(self, max_tokens: int) -> str:
        """How much of a text is read, for a notice."""

    # Teaching works on a scale whose zero says nothing either way.

    @property
    def neutral(self) -> float:
        """The score that says nothing either way."""

    def to_scale(self, scores: Floats) -> Floats: ...

    def from_scale(self, values: Floats, trust: float) -> Floats: ...


@dataclass(frozen=True)
class TextScorer:
    """Probabilities that sum to 1, from a linear head on the whole text's vector."""

    head: Head

    max_characters: ClassVar[int] = MAX_CHARACTERS

    def score(self, texts: Sequence[str], encoder: Encoder) -> Scored:
        vectors, truncated, _ = encoder.encode(texts)
        return Scored(self.score_vectors(vectors), vectors, truncated)

    def score_vectors(self, vectors: Floats) -> Floats:
        # In float64, how the rows happen to be batched cannot tip a label.
        return self.head.probabilities(vectors.astype(np.float64))

    def reasons(self, text: str, labels: Sequence[int], encoder: Encoder) -> list[tuple[Any, ...]]:
        return [() for _ in labels]

    def limit(self, max_tokens: int) -> str:
        return Message(
            f"only the first {max_tokens} tokens are read.",
            Advice(
                "Raise ",
                Option("max_tokens"),
                ", or use ",
                Command("tag"),
                ", which reads long texts sentence by sentence.",
            ),
        )

    @property
    def neutral(self) -> float:
        return 1 / self.head.width

    def to_scale(self, scores: Floats) -> Floats:
        return softmax(np.log(scores + _TINY) / _FLATTENING) - self.neutral

    def from_scale(self, values: Floats, trust: float) -> Floats:
        flat = values + max(trust, 1) * self.neutral
        return softmax(_FLATTENING * np.log(np.maximum(flat, 1e-3 * self.neutral)))
