"""How far lessons reach. They say nothing about a text that is unlike every one of them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sortal._methods.head import Floats

# A text is wholly beyond the lessons if it is farther from its nearest than all but this share of
# the lessons are from theirs. The cosines are not centred, as what all lessons share counts too.
_BEYOND = 0.15
_WITHIN = 0.35  # the share at which it is wholly within them
_MAX_POINTS = 1000  # lessons that nearness is measured from, so that it costs little


@dataclass(frozen=True)
class Reach:
    points: Floats  # the lessons that have a named label
    beyond: float  # the cosine with the nearest, under which a text is wholly new
    within: float  # and that over which it is not new at all
    # A text is far from every label if its best raw score is under this, as few of the fitted are.
    far_from_labels: float = -1.0

    @cached_property
    def _exact_points(self) -> Floats:
        return self.points.astype(np.float64)

    def novelty(self, vectors: Floats) -> Floats:
        """From 0 for a text among the lessons, to 1 for one beyond them all."""
        nearest = (vectors @ self._exact_points.T).max(axis=1)
        return np.asarray(np.interp(nearest, (self.beyond, self.within), (1, 0)))


def fit_reach(vectors: Floats) -> Reach | None:
    if len(vectors) < 2:
        return None
    points = vectors[:_MAX_POINTS]
    cosines = points @ points.T
    np.fill_diagonal(cosines, -1)
    beyond, within = np.quantile(cosines.max(axis=1), [_BEYOND, _WITHIN]).tolist()
    return Reach(points.astype(np.float16), beyond, within + 1e-6)
