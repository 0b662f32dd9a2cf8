"""A model that gives each text one label."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sortal._engines.encoders import Encoder
from sortal._methods.head import Floats, Head, softmax
from sortal._model.model import Model, Scored
from sortal._text.texts import MAX_CHARACTERS

# Teaching regresses on probabilities flattened by this power, in which the runners-up still show.
_FLATTENING = 2.2
_TINY = 1e-30


@dataclass(frozen=True)
class ClassifierModel(Model):
    head: Head

    KIND, SEVERAL, MOST_CHARACTERS = "classifier", False, MAX_CHARACTERS

    def untaught(self, texts: Sequence[str], encoder: Encoder) -> Scored:
        vectors, cut = encoder.encode(texts)
        return Scored(self.scores_of(vectors), vectors, cut)

    def scores_of(self, vectors: Floats) -> Floats:
        # In float64, how the rows happen to be batched cannot tip a label.
        return self.head.probabilities(vectors.astype(np.float64))

    def decide(self, scores: Floats, least: float | None) -> tuple[list[Any], list[Any]]:
        best, confidence = scores.argmax(axis=1), scores.max(axis=1)
        names = np.array([*self.keys, None], object)
        return names[np.where(confidence < (least or 0), -1, best)].tolist(), confidence.tolist()

    def sureness(self, scores: Floats) -> Floats:
        second, first = np.log(np.partition(scores, -2, axis=1)[:, -2:] + _TINY).T
        return np.asarray(first - second)

    def _marks(self, untaught: Floats) -> NDArray[np.bool_]:
        return np.asarray(np.eye(len(self.labels), dtype=bool)[untaught.argmax(axis=1)])

    @property
    def _neutral(self) -> float:
        return 1 / len(self.labels)

    def _to_scale(self, scores: Floats) -> Floats:
        return softmax(np.log(scores + _TINY) / _FLATTENING) - self._neutral

    def _from_scale(self, values: Floats) -> Floats:
        assert self.correction is not None
        flat = values + max(self.correction.trust, 1) * self._neutral
        return softmax(_FLATTENING * np.log(np.maximum(flat, 1e-3 * self._neutral)))
