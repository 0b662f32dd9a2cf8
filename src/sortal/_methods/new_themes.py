"""Finding the groups of like texts that a later collection has and an earlier one lacks.

Neighbourhoods of several sizes are drawn round the pooled texts, with no regard to which
collection each came from. One is new if it has more of the later texts than the most lopsided of
them all has when the texts are dealt out at random (a scan statistic, tested by permutation).
"""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import xlogy

from sortal._methods.evidence import Ints
from sortal._methods.head import Floats, unit

_SIZES = (12, 20, 30, 45, 70, 110)  # texts in a neighbourhood
_MOST_SEEDS = 1000  # so a theme of one text in a hundred has about ten
_SHIFTS, _SHIFTED_TO = 2, 20  # a seed moves to its neighbours' mean, and so loses its own wording
_SHUFFLES = 499
_TIMES_AS_COMMON = 3  # a theme that has only doubled is no new one
_SAME_THEME = 0.5  # the cosine between two neighbourhoods' centres, above which they are joined


def neighbourhoods(vectors: Floats) -> Ints:
    """Rows of texts, the most central first. `vectors` come in a random order."""
    points = unit(vectors - vectors.mean(axis=0)).astype(np.float32)
    centres = points[:_MOST_SEEDS]
    for _ in range(_SHIFTS):
        centres = unit(points[_nearest(centres, points, _SHIFTED_TO)].mean(axis=1))
    return _nearest(centres, points, _SIZES[-1])


def _nearest(centres: Floats, points: Floats, count: int) -> Ints:
    distances, count = -(centres @ points.T), min(count, len(points))
    near = np.argpartition(distances, count - 1, axis=1)[:, :count]
    return np.take_along_axis(near, np.take_along_axis(distances, near, 1).argsort(axis=1), 1)


def new_themes(
    vectors: Floats, near: Ints, is_later: NDArray[np.bool_], level: float
) -> list[Ints]:
    """Each theme's rows, the most central first. `level` is the chance of any false one."""
    sizes = [size for size in _SIZES if size <= len(vectors) / 2]
    if not sizes or is_later.all() or not is_later.any():
        return []
    random, usual = np.random.default_rng(0), float(is_later.mean())
    deals = np.column_stack([is_later, *(random.permutation(is_later) for _ in range(_SHUFFLES))])
    surprise = np.array([_surprise(near[:, :size], deals, usual) for size in sizes])
    by_chance = np.sort(surprise[:, :, 1:].max(axis=(0, 1)))[::-1]
    bar, found = by_chance[max(0, int(level * (_SHUFFLES + 1)) - 1)], surprise[:, :, 0]
    passed = sorted(zip(*np.nonzero(found > bar), strict=True), key=lambda at: -found[at])
    return _joined(vectors, [near[seed, : sizes[size]] for size, seed in passed])


def _surprise(members: Ints, deals: NDArray[np.bool_], usual: float) -> Floats:
    """For each neighbourhood and deal, the log likelihood ratio of its share of later texts."""
    size = members.shape[1]
    cells = np.ones(members.size, np.float32), members.ravel(), np.arange(len(members) + 1) * size
    counts = sparse.csr_array(cells, (len(members), len(deals))) @ deals.astype(np.float32)
    later = np.arange(size + 1)
    earlier = size - later
    ratio = xlogy(later, later / (size * usual)) + xlogy(earlier, earlier / (size * (1 - usual)))
    is_new = later / usual >= _TIMES_AS_COMMON * earlier / (1 - usual)
    return np.asarray(np.where(is_new, ratio, 0)[counts.astype(int)])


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
