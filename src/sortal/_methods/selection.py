"""Picking a few texts that cover many."""

import numpy as np

from sortal._methods.evidence import Ints
from sortal._methods.head import Floats, unit

MOST_CANDIDATES = 5000  # their similarities take 100 MB
_BATCH = 32  # of stale gains, that are refreshed at a time
# Each text that is picked for teaching stands for about this many doubtful ones.
_FOR_EACH_PICK, _MOST_POOLED = 20, 2500
_SHARPNESS = 4  # how fast one text stops standing for another, as their cosine falls
_LEAST_DOUBT = 0.05  # so that a sure text still counts a little


def facility_location(similarities: Floats, count: int, covered: Floats | float = -1.0) -> Ints:
    """CLARET's equation 1: the subset L that maximises the sum over x of max over L of s(x, e).

    Row e holds s(x, e) for every x. The picks come in greedy order, so the first m are the answer
    for m. It is lazy: a gain only ever falls, so an old one is a bound that seldom needs renewing.
    """
    cover = np.zeros(similarities.shape[1], similarities.dtype) + covered
    bounds = np.full(len(similarities), np.inf)
    picks: list[int] = []
    while len(picks) < min(count, len(similarities)):
        order, best, done = np.argsort(-bounds)[: len(bounds) - len(picks)], -1, 0
        while done < len(order) and (best < 0 or bounds[order[done]] > bounds[best]):
            rows = order[done : (done := done + _BATCH)]
            gains = similarities[rows]
            gains -= cover
            bounds[rows] = np.maximum(gains, 0, out=gains).sum(axis=1)
            top = int(rows[bounds[rows].argmax()])
            best = top if best < 0 or bounds[top] > bounds[best] else best
        picks.append(best)
        bounds[best] = -np.inf
        np.maximum(cover, similarities[best], out=cover)
    return np.array(picks, np.int64)


def doubtful_and_diverse(
    points: Floats, doubt: Floats, count: int, taught: Floats | None = None
) -> Ints:
    """The texts that best stand for the most doubtful ones, the best first.

    The least sure texts alone are often oddities, or near copies of one another.
    """
    rows = np.argsort(-doubt, kind="stable")[
        : max(count, min(_FOR_EACH_PICK * count, _MOST_POOLED))
    ]
    if len(rows) > _MOST_POOLED:  # so many cover the doubtful ones, however they are picked
        return rows

    def stands_for(others: Floats) -> Floats:
        likeness = np.exp(_SHARPNESS * (others @ points[rows].T - 1))
        return np.asarray(likeness * (doubt[rows] + _LEAST_DOUBT), np.float32)

    covered = 0.0 if taught is None else stands_for(taught).max(axis=0, initial=0)
    return np.asarray(rows[facility_location(stands_for(points[rows]), count, covered)])


def worth_teaching(texts: Floats, confidence: Floats, taught: Floats, count: int) -> Ints:
    """Likewise, from an encoder's plain vectors, where the model is not at hand."""
    centre = texts.mean(axis=0)
    return doubtful_and_diverse(unit(texts - centre), 1 - confidence, count, unit(taught - centre))
