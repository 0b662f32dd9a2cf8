"""How far lessons reach. They say nothing about a text that is unlike every one of them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sortal._methods.head import Floats, unit

# A text is wholly beyond the lessons if it is farther from its nearest than all but the first
# share of the lessons are from theirs, and wholly within them at the second.
_BEYOND, _WITHIN = 0.1, 0.3
_MAX_POINTS = 1000  # lessons that nearness is measured from, so that it costs little


@dataclass(frozen=True)
class Reach:
    centre: Floats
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
        nearest = (unit(vectors - self.centre) @ self._exact_points.T).max(axis=1)
        return np.asarray(np.interp(nearest, (self.beyond, self.within), (1, 0)))


def fit_reach(vectors: Floats, centre: Floats) -> Reach | None:
    if len(vectors) < 2:
        return None
    points = unit(vectors[:_MAX_POINTS] - centre)
    cosines = points @ points.T
    np.fill_diagonal(cosines, -1)
    beyond, within = np.quantile(cosines.max(axis=1), [_BEYOND, _WITHIN]).tolist()
    return Reach(centre, points.astype(np.float16), beyond, within + 1e-6)
