"""What every method's fitting ends in: a linear scorer, and the rule that reads its scores."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Floats = NDArray[np.floating[Any]]
Sparse: TypeAlias = "csr_array"


def unit(vectors: Floats) -> Floats:
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / np.maximum(lengths, 1e-9))


def softmax(logits: Floats) -> Floats:
    powers = logits - logits.max(axis=1, keepdims=True)
    np.exp(powers, out=powers)  # in place: with many labels these tables are large
    powers /= powers.sum(axis=1, keepdims=True)
    return np.asarray(powers)


@dataclass(frozen=True)
class Linear:
    """score_j(x) = unit(x - centre) . weights_j + biases_j"""

    centre: Floats
    weights: Floats
    biases: Floats

    def __call__(self, vectors: Floats) -> Floats:
        return np.asarray(unit(vectors - self.centre) @ self.weights.T + self.biases)


@dataclass(frozen=True)
class Head:
    """Scores the named labels and, last, the catch-all if there is one."""

    named: Linear
    temperature: float
    # A text belongs to the catch-all when its nearness to every named label is below zero.
    nearness: Linear | None = None

    @property
    def width(self) -> int:
        return len(self.named.weights) + (self.nearness is not None)

    def probabilities(self, vectors: Floats) -> Floats:
        scores = self.named(vectors)
        if self.nearness is not None:
            catch_all = scores.max(axis=1) - self.nearness(vectors).max(axis=1)
            scores = np.column_stack([scores, catch_all])
        return softmax(scores / self.temperature)
