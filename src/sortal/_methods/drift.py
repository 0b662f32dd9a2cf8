"""What a model keeps of the texts that it was fitted on, for teaching and for noticing drift.

The test for drift is Bai and Saranadasa's: the squared distance between the two means, against
what chance alone would give.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from sortal._methods.graph import MOST_TEXTS
from sortal._methods.head import Floats, Sparse
from sortal._methods.likeness import fit_projection, nearest, projected

_FEWEST_TEXTS = 30
SAMPLE = 8192  # the vectors that are kept: 6 MB with the default encoder
_DEVIATIONS = 3.5
_LEAST_SHIFT = 0.001  # of the collection's variance: a smaller one changes few labels


@dataclass(frozen=True)
class Collection:
    count: int
    mean: Floats  # of general text, if there were no texts
    variance: float  # the trace of the covariance
    variance_squared: float  # the trace of its square
    sample: Floats  # some of the vectors, in a random order
    projection: Floats | None = None  # see likeness.py

    @classmethod
    def of(cls, texts: Floats, background: Floats, second_view: Floats | None = None) -> Self:
        """`second_view` is another encoder's vectors of the first texts."""
        vectors = texts if len(texts) >= _FEWEST_TEXTS else np.vstack([texts, background])
        deviations = vectors - vectors.mean(axis=0)
        covariance = deviations.T @ deviations / len(vectors)
        variance, sample = float(np.trace(covariance)), vectors[:SAMPLE].astype(np.float16)
        squared = max(0.0, float(np.vdot(covariance, covariance)) - variance**2 / len(vectors))
        views = [texts[:MOST_TEXTS]]
        if second_view is not None:
            views = [texts[: len(second_view)], second_view]
        mean = vectors.mean(axis=0)
        return cls(len(texts), mean, variance, squared, sample, fit_projection(views, mean))

    @cached_property
    def points(self) -> Floats:
        return projected(self.sample, self.mean, self.projection)

    @cached_property
    def neighbours(self) -> Sparse:
        return nearest(self.points, self.points)

    def has_drifted(self, texts: Floats) -> bool:
        """`texts` are distinct."""
        if min(len(texts), self.count) < _FEWEST_TEXTS:
            return False
        chance = 1 / len(texts) + 1 / self.count
        shift = np.sum((texts.mean(axis=0) - self.mean) ** 2) - chance * self.variance
        spread = chance * np.sqrt(2 * self.variance_squared)
        return bool(shift > max(_DEVIATIONS * spread, _LEAST_SHIFT * self.variance))
