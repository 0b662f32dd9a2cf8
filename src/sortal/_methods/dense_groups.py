"""Finding the groups of like passages in a collection, where many passages belong to none."""

import numpy as np

from sortal._methods.evidence import Ints
from sortal._methods.head import Floats, unit

# The share of the centres that may start at known themes. The rest look for what those lack.
_SEEDED_SHARE = 2 / 3
# A seed is a name and not a text, so its points lie further from it than from a centre.
_NEAR_A_SEED = 0.7
# Each further centre is the best of this many draws, as in greedy k-means++.
_DRAWS = 8
# More steps would let a rare theme's centre drift towards a common one.
_STEPS = 5


def find_groups(points: Floats, seeds: Floats, count: int, least: float, seed: int) -> list[Ints]:
    """Spherical k-means with `count` centres, which start at the `seeds` that most points are near.

    A point whose cosine with every centre is under `least` joins no group, and moves no centre.
    """
    voters = assign(points, seeds, _NEAR_A_SEED * least)
    voters.sort(key=len, reverse=True)
    chosen = [rows for rows in voters[: int(_SEEDED_SHARE * count)] if len(rows) > 1]
    centres = _add_centres(points, find_centres(points, chosen), count, seed)
    for _ in range(_STEPS):
        groups = [rows for rows in assign(points, centres, least) if len(rows)]
        centres = find_centres(points, groups)
    return [rows for rows in groups if len(rows) > 1]


def assign(points: Floats, centres: Floats, least: float) -> list[Ints]:
    """For each centre, the points that are nearest to it, and at a cosine of `least` or more."""
    if not len(centres):
        return []
    cosines = points @ centres.T
    nearest = np.where(cosines.max(axis=1) >= least, cosines.argmax(axis=1), -1)
    return [np.flatnonzero(nearest == at) for at in range(len(centres))]


def find_centres(points: Floats, groups: list[Ints]) -> Floats:
    sums = np.array([points[rows].sum(axis=0) for rows in groups], np.float32)
    return unit(sums.reshape(len(groups), points.shape[1]))


def _add_centres(points: Floats, centres: Floats, count: int, seed: int) -> Floats:
    """Each is the drawn point that brings the most others nearer to a centre."""
    random = np.random.default_rng(seed)
    nearness = (points @ centres.T).max(axis=1, initial=0)
    added = []
    for _ in range(count - len(centres)):
        chances = np.maximum(1 - nearness.astype(float), 1e-6) ** 2
        drawn = random.choice(len(points), _DRAWS, p=chances / chances.sum())
        with_each = np.maximum(points[drawn] @ points.T, nearness)
        best = with_each.sum(axis=1).argmax()
        added.append(drawn[best])
        nearness = with_each[best]
    return np.vstack([centres, points[added]])


def choose_covering(fit: Floats, weights: Floats, count: int) -> list[int]:
    """The `count` columns that together fit the weighted rows best (greedy facility location)."""
    covered = np.zeros(len(fit))
    chosen: list[int] = []
    for _ in range(count):
        gains = weights @ np.maximum(fit - covered[:, None], 0)
        if gains.max(initial=0) <= 0:
            break
        chosen.append(int(gains.argmax()))
        covered = np.maximum(covered, fit[:, chosen[-1]])
    return chosen
