"""Which texts are alike, as far as lessons are concerned.

A lesson should reach the texts that share its text's label. Those are mostly its neighbours in the
collection, so likeness is measured along the directions that neighbours have in common, and not
along those in which each text has its own wording.
"""

from collections.abc import Sequence

import numpy as np
import scipy

from sortal._methods.graph import Graph
from sortal._methods.head import Floats, Sparse, unit

FEWEST_TEXTS = 200  # with fewer, neighbours are too far apart to learn a projection from
_WIDTH = 128
_EVENING = 0.25  # as a power of each direction's variance: the commonest ones count for less
_NEIGHBOURS = 24
_BLOCK = 1024  # rows compared at once, so that the tables stay small


def fit_projection(views: Sequence[Floats], centre: Floats) -> Floats | None:
    """A linear map from a text's first view to the mean of all views around it in the graph.

    So a second encoder, which read only these texts, leaves its mark on the first one's vectors.
    """
    if len(views[0]) < FEWEST_TEXTS:
        return None
    points, graph = unit(views[0] - centre), Graph.of(views)
    joined = np.hstack([unit(view - view.mean(axis=0)) for view in views])
    targets = unit(graph.around(graph.around(joined)))
    ridge = np.linalg.solve(points.T @ points + np.eye(points.shape[1]), points.T @ targets)
    mapped = unit(points @ ridge.astype(np.float32))
    variances, axes = (x[..., -_WIDTH:] for x in np.linalg.eigh(mapped.T @ mapped / len(mapped)))
    projection = ridge @ axes / (variances + 0.3 * variances.mean() + 1e-9) ** _EVENING
    return np.asarray(projection, np.float32)


def projected(vectors: Floats, centre: Floats, projection: Floats | None) -> Floats:
    points = unit(vectors - centre)
    return points if projection is None else unit(points @ projection)


def nearest(points: Floats, among: Floats) -> Sparse:
    """For each point, weights that sum to 1 on its nearest others.

    They fall to nothing at the farthest, so rounding cannot tip a text between two neighbours.
    The search is in the precision of `among`, and the weights are in that of the points.
    """
    count, columns, weights = min(_NEIGHBOURS, len(among)), [], []
    for start in range(0, len(points), _BLOCK):
        block = points[start : start + _BLOCK]
        cosines = block.astype(among.dtype) @ among.T
        columns.append(np.argpartition(cosines, -count, axis=1)[:, -count:].copy())
        found = np.einsum("pw,pnw->pn", block, among[columns[-1]])
        found = found - found.min(axis=1, keepdims=True) + 1e-9
        weights.append(found / found.sum(axis=1, keepdims=True))
    entries = (np.ravel(np.vstack(weights)), np.ravel(np.vstack(columns)))
    return scipy.sparse.csr_array(
        (*entries, np.arange(len(points) + 1) * count), (len(points), len(among))
    )
