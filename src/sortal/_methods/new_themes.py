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

# Texts in a neighbourhood. Each size is about half as large again as the last.
_SIZES = (12, 20, 30, 45, 70, 110)
# Principal components that are kept. The rest is mostly each text's own wording.
_COMPONENTS = 128
# Neighbourhoods start at this many texts, so a theme of one text in a hundred has about ten.
_MOST_SEEDS = 1000
# A seed moves to its neighbours' mean this often (mean shift), and so loses its own wording.
_SHIFTS = 2
# The mean is of this many, or it would leave a small theme.
_SHIFT_NEIGHBOURS = 20
# Enough for a test at the level of 1%.
_SHUFFLES = 500
# They are made this many at a time, so that a search that finds nothing ends early.
_SHUFFLES_AT_ONCE = 50
# A theme that has only doubled is no new one.
_TIMES_AS_COMMON = 3
# A neighbourhood adds nothing if this share of its texts is in a theme already.
_MOST_OVERLAP = 1 / 4
# Two neighbourhoods are one theme if the cosine between their centres is above this.
_SAME_THEME = 0.5


def draw_neighbourhoods(vectors: Floats) -> Ints:
    """Rows of texts, the most central first. `vectors` come in a random order."""
    points = _whiten_partly(vectors)
    centres = points[:_MOST_SEEDS]
    for _ in range(_SHIFTS):
        neighbours = _find_nearest(centres, points, _SHIFT_NEIGHBOURS)
        centres = unit(points[neighbours].mean(axis=1))
    return _find_nearest(centres, points, _SIZES[-1])


def _whiten_partly(vectors: Floats) -> Floats:
    """The collection's main subjects would otherwise drown the direction of a small theme."""
    centred = vectors - vectors.mean(axis=0)
    variances, axes = np.linalg.eigh(centred.T @ centred)
    least = 1e-3 * variances[-1] + 1e-12  # few texts leave some axes with no variance at all
    scale = np.maximum(variances[-_COMPONENTS:], least) ** 0.25
    return unit(centred @ axes[:, -_COMPONENTS:] / scale).astype(np.float32)


def _find_nearest(centres: Floats, points: Floats, count: int) -> Ints:
    count = min(count, len(points))
    distances = -(centres @ points.T)
    near = np.argpartition(distances, count - 1, axis=1)[:, :count]
    order = np.take_along_axis(distances, near, 1).argsort(axis=1)
    return np.take_along_axis(near, order, 1)


def find_new_groups(
    vectors: Floats, near: Ints, is_later: NDArray[np.bool_], level: float
) -> list[Ints]:
    """Each theme's rows, the most typical first. `level` is the chance of any false one."""
    sizes = [size for size in _SIZES if size <= len(vectors) / 2]
    if not sizes or is_later.all() or not is_later.any():
        return []
    ratios = _measure_likelihood_ratios(near, sizes, is_later[:, None])[:, :, 0]

    # The bar is the lowest of the few highest ratios that shuffles reach.
    random = np.random.default_rng(0)
    allowed = max(1, int(level * (_SHUFFLES + 1)))
    by_chance = [0.0] * allowed
    for _ in range(_SHUFFLES // _SHUFFLES_AT_ONCE):
        if ratios.max() <= by_chance[-1]:  # further shuffles could only raise the bar
            return []
        deals = np.column_stack([random.permutation(is_later) for _ in range(_SHUFFLES_AT_ONCE)])
        highest = _measure_likelihood_ratios(near, sizes, deals).max(axis=(0, 1))
        by_chance = sorted([*by_chance, *highest], reverse=True)[:allowed]

    passed = [(size, seed) for size, seed in np.argwhere(ratios > by_chance[-1])]
    passed.sort(key=lambda at: -ratios[at])
    themes = _join_neighbourhoods(vectors, [near[seed, : sizes[size]] for size, seed in passed])
    return [_sort_newest_first(vectors, rows, is_later) for rows in themes]


def _sort_newest_first(vectors: Floats, rows: Ints, is_later: NDArray[np.bool_]) -> Ints:
    """A theme's edge has older subjects in it, which its earlier texts give away."""
    points = unit(vectors[rows] - vectors.mean(axis=0))
    weights = np.where(is_later[rows], 1 / is_later.mean(), -1 / (1 - is_later.mean()))
    return rows[np.argsort(-points @ (weights @ points), kind="stable")]


def _measure_likelihood_ratios(near: Ints, sizes: list[int], deals: NDArray[np.bool_]) -> Floats:
    """For each size, neighbourhood and deal, the log likelihood ratio of its later texts."""
    later_share = deals.mean()
    counts = np.zeros((len(near), deals.shape[1]), np.int16)
    ratios = []
    for start, size in pairwise([0, *sizes]):
        counts += deals[near[:, start:size]].sum(axis=1, dtype=np.int16)
        # The ratio is worked out once for each possible count, and looked up.
        later = np.arange(size + 1)
        earlier = size - later
        later_excess = later / (size * later_share)
        earlier_excess = earlier / (size * (1 - later_share))
        of_count = xlogy(later, later_excess) + xlogy(earlier, earlier_excess)
        of_count[later_excess < _TIMES_AS_COMMON * earlier_excess] = 0
        ratios.append(of_count[counts])
    return np.array(ratios)


def _join_neighbourhoods(vectors: Floats, candidates: list[Ints]) -> list[Ints]:
    """Many neighbourhoods cover one theme, and the most surprising stands for it."""
    mean = vectors.mean(axis=0)
    is_taken = np.zeros(len(vectors), bool)
    themes: list[Ints] = []
    centres: list[Floats] = []
    for rows in candidates:
        if is_taken[rows].mean() >= _MOST_OVERLAP:
            continue
        centre = unit(vectors[rows].mean(axis=0) - mean)
        fresh = rows[~is_taken[rows]]
        is_taken[rows] = True
        twins = [at for at, other in enumerate(centres) if other @ centre > _SAME_THEME]
        if twins:
            themes[twins[0]] = np.concatenate([themes[twins[0]], fresh])
        else:
            themes.append(fresh)
            centres.append(centre)
    return themes
