"""Picking a few texts that cover many."""

import numpy as np

from sortal._methods.evidence import Ints
from sortal._methods.head import Floats, unit

MOST_CANDIDATES = 5000  # their similarities take 100 MB
_BATCH = 32  # of stale gains, that are refreshed at a time
_SUREST = 1.1  # so that a text of confidence 1 still counts a little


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


def worth_teaching(texts: Floats, confidence: Floats, taught: Floats, count: int) -> Ints:
    """The texts that best stand for the doubtful ones which no taught text stands for yet."""
    centre = texts.mean(axis=0)
    points, doubt = unit(texts - centre), (_SUREST - confidence).astype(np.float32)
    covered = (unit(taught - centre) @ points.T).max(axis=0, initial=0).astype(np.float32)
    return facility_location(points @ points.T * doubt, count, covered * doubt)
