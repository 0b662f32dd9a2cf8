"""What every method's fitting ends in: a linear scorer, and the rule that reads its scores."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]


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
    # Each class's centroid and size, which let a model be refined without its texts.
    statistics: Mapping[str, Floats] = field(default_factory=dict)

    @property
    def width(self) -> int:
        return len(self.named.weights) + (self.nearness is not None)

    def probabilities(self, vectors: Floats) -> Floats:
        scores = self.named(vectors)
        if self.nearness is not None:
            catch_all = scores.max(axis=1) - self.nearness(vectors).max(axis=1)
            scores = np.column_stack([scores, catch_all])
        return softmax(scores / self.temperature)

    def arrays(self) -> dict[str, Floats]:
        parts = {
            "named": vars(self.named),
            "nearness": vars(self.nearness) if self.nearness else {},
            "statistics": self.statistics,
        }
        return {f"head.{part}.{key}": a for part in parts for key, a in parts[part].items()}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Floats], temperature: float) -> Self:
        def part(name: str) -> dict[str, Floats]:
            start = f"head.{name}."
            return {
                key.removeprefix(start): a for key, a in arrays.items() if key.startswith(start)
            }

        nearness = Linear(**part("nearness")) if part("nearness") else None
        return cls(Linear(**part("named")), temperature, nearness, part("statistics"))
