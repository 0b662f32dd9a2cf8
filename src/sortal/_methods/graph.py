"""Each text's nearest neighbours in its collection. Neighbours mostly share a label."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import scipy

from sortal._methods.evidence import Ints
from sortal._methods.head import Floats, unit

# The first texts of a sample, which the graph and the second encoder read. The graph's cost grows
# with their square, and more add little accuracy.
MOST_TEXTS = 3000
_NEIGHBOURS = 10
_TEXTS_A_NEIGHBOUR = 20  # in a small collection, only the very nearest are near at all
_BLOCK = 1024  # rows compared at once, so that the tables stay small


@dataclass(frozen=True)
class Graph:
    neighbours: Ints  # a row for each text. A lone text is its own neighbour

    @classmethod
    def of(cls, views: Sequence[Floats]) -> Self:
        """From the vectors of the same one or more texts, by each of one or more encoders."""
        points = np.hstack([unit(view - view.mean(axis=0)) for view in views])
        count = int(np.clip(len(points) // _TEXTS_A_NEIGHBOUR, 1, _NEIGHBOURS))
        found = []
        for start in range(0, len(points), _BLOCK):
            distances = -points[start : start + _BLOCK] @ points.T
            np.fill_diagonal(distances[:, start:], np.inf)
            found.append(np.argpartition(distances, count - 1, axis=1)[:, :count].copy())
        return cls(np.vstack(found))

    def __len__(self) -> int:
        return len(self.neighbours)

    @cached_property
    def _means(self) -> Any:
        rows, columns = np.indices(self.neighbours.shape)[0].ravel(), self.neighbours.ravel()
        links = scipy.sparse.csr_array(
            (np.ones(len(rows), np.float32), (rows, columns)), (len(self),) * 2
        )
        links = links + links.T
        return scipy.sparse.diags_array(1 / links.sum(axis=1)) @ links

    def around(self, values: Floats) -> Floats:
        """For each text, the mean of its neighbours' rows, and of those whose neighbour it is."""
        return np.asarray(self._means @ values)

    def agreement(self, labels: Ints) -> float:
        """How often neighbours share a label."""
        return float((labels[self.neighbours] == labels[:, None]).mean())
