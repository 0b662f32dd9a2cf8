"""Finding the groups in a collection, and those of them that no label stands for."""

import math
import warnings
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import silhouette_score

from sortal._methods.evidence import Ints
from sortal._methods.head import Floats, unit
from sortal._methods.threads import at_most_threads

_WIDTH = 48  # principal components at most: the rest is mostly each text's own wording
_NUMBERS = (3, 4, 5, 6, 8, 10, 12, 15, 20, 25, 30, 40, 50, 60, 80)
_UNFAMILIAR = 0.5  # the weight of a term that is like no category's name; the likest has 1.5
_FEWEST_EACH = 6  # texts in a group, on average
_MOST_JUDGED = 2000  # texts that the number of groups is chosen on
# k-means starts afresh this often among so few texts, where a start is cheap and luck counts most.
_FEW_TEXTS, _STARTS_IF_FEW = 300, 30
_NEARLY_BEST = 0.98  # of the best silhouette: fewer groups are easier to use
# Of how near the labels are to their own groups. Less will do for the group nearest to a label.
_COVERED, _COVERED_IF_NEAREST = 0.6, 0.4


def joined(views: Sequence[Floats], terms: Floats, familiar: Floats) -> Floats:
    """The texts as several encoders see them and, weighing as much, by the terms they are near.

    `terms` are by the last encoder. Those that are `familiar` as names of categories count more,
    so that texts are grouped by their subjects sooner than by their tone or phrasing.
    """
    centred = [unit(view - view.mean(axis=0)) for view in views]
    nearness = centred[-1] @ terms.T * (_UNFAMILIAR + familiar)
    return np.hstack([*centred, math.sqrt(len(views)) * unit(nearness - nearness.mean(axis=0))])


def cluster(texts: Floats, number: int | None, seed: int) -> list[Ints]:
    """Each group's rows, the most typical first, and the largest group first."""
    points = unit(texts - texts.mean(axis=0))
    width = min(_WIDTH, max(2, math.isqrt(len(points))), points.shape[1])
    points = unit(PCA(width, random_state=seed).fit_transform(points))
    with at_most_threads(None), warnings.catch_warnings():  # k-means sets a limit of its own
        warnings.simplefilter("ignore", ConvergenceWarning)  # fewer distinct points than groups
        number = number or _natural_number(points[:_MOST_JUDGED], seed)
        fitted = _k_means(points, min(number, len(points)), seed, starts=4)
    groups = []
    for at, centre in enumerate(fitted.cluster_centers_):
        rows = np.flatnonzero(fitted.labels_ == at)
        groups.append(rows[np.argsort(-points[rows] @ centre, kind="stable")])
    return sorted(filter(len, groups), key=len, reverse=True)


def _k_means(points: Floats, number: int, seed: int, starts: int) -> KMeans:
    starts = _STARTS_IF_FEW if len(points) <= _FEW_TEXTS else starts
    return KMeans(number, n_init=starts, random_state=seed).fit(points)


def _natural_number(points: Floats, seed: int) -> int:
    silhouettes = {}
    for number in (
        n for n in _NUMBERS if n <= min(1.5 * math.sqrt(len(points)), len(points) / _FEWEST_EACH)
    ):
        groups = _k_means(points, number, seed, starts=2).labels_
        silhouettes[number] = silhouette_score(points, groups) if groups.any() else 0
    best = max(silhouettes.values(), default=0)
    return min((n for n, score in silhouettes.items() if score >= _NEARLY_BEST * best), default=2)


def directions(texts: Floats, groups: list[Ints]) -> Floats:
    """What sets each group apart from the whole collection."""
    return unit(np.array([texts[rows].mean(axis=0) for rows in groups]) - texts.mean(axis=0))


def unlabelled(groups: Floats, labels: Floats) -> NDArray[np.bool_]:
    """Whether each group is far from every label. Both are given as directions."""
    cosines = groups @ labels.T
    bars = np.full(len(groups), _COVERED)
    bars[cosines.argmax(axis=0)] = _COVERED_IF_NEAREST
    return np.asarray(cosines.max(axis=1) < bars * np.median(cosines.max(axis=0)))
