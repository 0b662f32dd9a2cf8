"""Whether new texts come from the collection that a model was fitted on.

It is Bai and Saranadasa's two-sample test: the squared distance between the two means, against
what chance alone would give.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from sortal._methods.head import Floats

_FEWEST_TEXTS = 30
_SAMPLE = 512
_DEVIATIONS = 3.5
_LEAST_SHIFT = 0.001  # of the collection's variance: a smaller one changes few labels


@dataclass(frozen=True)
class Collection:
    count: int
    mean: Floats  # of general text, if there were no texts
    variance: float  # the trace of the covariance
    variance_squared: float  # the trace of its square
    sample: Floats  # some of the vectors, for teaching

    @classmethod
    def of(cls, texts: Floats, background: Floats) -> Self:
        vectors = texts if len(texts) >= _FEWEST_TEXTS else np.vstack([texts, background])
        deviations = vectors - vectors.mean(axis=0)
        covariance = deviations.T @ deviations / len(vectors)
        variance, sample = float(np.trace(covariance)), vectors[:_SAMPLE].astype(np.float16)
        squared = max(0.0, float(np.vdot(covariance, covariance)) - variance**2 / len(vectors))
        return cls(len(texts), vectors.mean(axis=0), variance, squared, sample)

    def has_drifted(self, texts: Floats) -> bool:
        """`texts` are distinct."""
        if min(len(texts), self.count) < _FEWEST_TEXTS:
            return False
        chance = 1 / len(texts) + 1 / self.count
        shift = np.sum((texts.mean(axis=0) - self.mean) ** 2) - chance * self.variance
        spread = chance * np.sqrt(2 * self.variance_squared)
        return bool(shift > max(_DEVIATIONS * spread, _LEAST_SHIFT * self.variance))
