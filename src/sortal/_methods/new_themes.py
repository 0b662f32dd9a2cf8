"""Finding the groups of like texts that a later collection has and an earlier one lacks.

Neighbourhoods of several sizes are drawn round the pooled texts, with no regard to which
collection each came from. One is new if it has more of the later texts than the most lopsided of
them all has when the texts are dealt out at random (a scan statistic, tested by permutation).
"""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.special import xlogy

from sortal._methods.evidence import Ints
from sortal._methods.head import Floats, unit

_SIZES = (12, 20, 30, 45, 70, 110)  # texts in a neighbourhood
_WIDTH = 128  # principal components: the rest is mostly each text's own wording
_MOST_SEEDS = 1000  # so a theme of one text in a hundred has about ten
_SHIFTS, _SHIFTED_TO = 2, 20  # a seed moves to its neighbours' mean, and so loses its own wording
_SHUFFLES, _BATCH = 500, 50
_TIMES_AS_COMMON = 3  # a theme that has only doubled is no new one
_SAME_THEME = 0.5  # the cosine between two neighbourhoods' centres, above which they are joined


def neighbourhoods(vectors: Floats) -> Ints:
    """Rows of texts, the most central first. `vectors` come in a random order."""
    points = _partly_whitened(vectors)
    centres = points[:_MOST_SEEDS]
    for _ in range(_SHIFTS):
        centres = unit(points[_nearest(centres, points, _SHIFTED_TO)].mean(axis=1))
    return _nearest(centres, points, _SIZES[-1])


def _partly_whitened(vectors: Floats) -> Floats:
    """The collection's main subjects would otherwise drown the direction of a small theme."""
    centred = vectors - vectors.mean(axis=0)
    variances, axes = (each[..., -_WIDTH:] for each in np.linalg.eigh(centred.T @ centred))
    scale = np.maximum(variances, 1e-3 * variances[-1] + 1e-12) ** 0.25
    return unit(centred @ axes / scale).astype(np.float32)


def _nearest(centres: Floats, points: Floats, count: int) -> Ints:
    distances, count = -(centres @ points.T), min(count, len(points))
    near = np.argpartition(distances, count - 1, axis=1)[:, :count]
    return np.take_along_axis(near, np.take_along_axis(distances, near, 1).argsort(axis=1), 1)


def new_themes(
    vectors: Floats, near: Ints, is_later: NDArray[np.bool_], level: float
) -> list[Ints]:
    """Each theme's rows, the most typical first. `level` is the chance of any false one."""
    sizes = [size for size in _SIZES if size <= len(vectors) / 2]
    if not sizes or is_later.all() or not is_later.any():
        return []
    random, allowed = np.random.default_rng(0), max(1, int(level * (_SHUFFLES + 1)))
    found, by_chance = _surprise(near, sizes, is_later[:, None])[:, :, 0], [0.0] * allowed
    for _ in range(_SHUFFLES // _BATCH):
        if found.max() <= by_chance[-1]:  # further shuffles could only raise the bar
            return []
        deals = np.column_stack([random.permutation(is_later) for _ in range(_BATCH)])
        highest = _surprise(near, sizes, deals).max(axis=(0, 1))
        by_chance = sorted([*by_chance, *highest], reverse=True)[:allowed]
    passed = sorted(zip(*np.nonzero(found > by_chance[-1]), strict=True), key=lambda at: -found[at])
    themes = _joined(vectors, [near[seed, : sizes[size]] for size, seed in passed])
    return [_newest_first(vectors, rows, is_later) for rows in themes]


def _newest_first(vectors: Floats, rows: Ints, is_later: NDArray[np.bool_]) -> Ints:
    """A theme's edge has older subjects in it, which its earlier texts give away."""
    points = unit(vectors[rows] - vectors.mean(axis=0))
    weights = np.where(is_later[rows], 1 / is_later.mean(), -1 / (1 - is_later.mean()))
    return rows[np.argsort(-points @ (weights @ points), kind="stable")]


def _surprise(near: Ints, sizes: list[int], deals: NDArray[np.bool_]) -> Floats:
    """For each size, neighbourhood and deal, the log likelihood ratio of its later texts."""
    usual, counts, found = deals.mean(), np.zeros((len(near), deals.shape[1]), np.int16), []
    for start, size in pairwise([0, *sizes]):
        counts += deals[near[:, start:size]].sum(axis=1, dtype=np.int16)
        later, earlier = np.arange(size + 1), np.arange(size, -1, -1)
        excess = later / (size * usual), earlier / (size * (1 - usual))
        ratio = xlogy(later, excess[0]) + xlogy(earlier, excess[1])
        found.append(np.where(excess[0] >= _TIMES_AS_COMMON * excess[1], ratio, 0)[counts])
    return np.array(found)


def _joined(vectors: Floats, candidates: list[Ints]) -> list[Ints]:
    """Many neighbourhoods cover one theme, and the most surprising stands for it."""
    mean, taken = vectors.mean(axis=0), np.zeros(len(vectors), bool)
    themes: list[Ints] = []
    centres: list[Floats] = []
    for rows in candidates:
        if taken[rows].mean() < 1 / 4:
            centre = unit(vectors[rows].mean(axis=0) - mean)
            twin = next((at for at, c in enumerate(centres) if c @ centre > _SAME_THEME), None)
            if twin is None:
                themes.append(rows[~taken[rows]])
                centres.append(centre)
            else:
                themes[twin] = np.concatenate([themes[twin], rows[~taken[rows]]])
            taken[rows] = True
    return themes
