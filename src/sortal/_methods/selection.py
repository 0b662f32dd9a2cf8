"""Picking a few texts that cover many."""

import numpy as np

from sortal._methods.evidence import Ints
from sortal._methods.head import Floats, unit

MOST_CANDIDATES = 5000  # their similarities take 100 MB
_BATCH = 32  # of stale gains, that are refreshed at a time
# Each text that is picked for teaching stands for about this many doubtful ones.
_FOR_EACH_PICK = 20
_FEWEST_POOLED = 1500  # doubtful texts that the picks are made among
_MOST_POOLED = 2500  # since the cost grows with their square
_SHARPNESS = 3  # how fast one text stops standing for another, as their cosine falls
_LEAST_DOUBT = 0.3  # a sure text counts too, while the names alone may be sure and wrong
_LEAST_DOUBT_TAUGHT = 0.05  # and less once there are lessons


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
            rows = order[done : done + _BATCH]
            done += _BATCH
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
    points: Floats,
    doubt: Floats,
    count: int,
    *,
    is_taught: bool,
    groups: Ints | None = None,
    covered: Floats | float = 0,
) -> Ints:
    """The texts that best stand for the more doubtful ones, the best first.

    The least sure texts alone are often oddities, or near copies of one another. A text stands
    only for those of its own group, such as the label that it has now, so that each is checked.
    `covered` is each text's cosine with the nearest that was taught, if any were.
    """
    pooled = max(count, min(max(_FOR_EACH_PICK * count, _FEWEST_POOLED), _MOST_POOLED))
    rows = np.argsort(-doubt, kind="stable")[:pooled]
    if pooled > _MOST_POOLED:  # so many cover the doubtful ones, however they are picked
        return rows
    worth = (doubt[rows] + (_LEAST_DOUBT_TAUGHT if is_taught else _LEAST_DOUBT)).astype(np.float32)
    stands_for = np.exp(_SHARPNESS * (points[rows] @ points[rows].T - 1), dtype=np.float32) * worth
    if groups is not None:
        stands_for *= groups[rows, None] == groups[rows]
    if isinstance(covered, np.ndarray):
        covered = np.exp(_SHARPNESS * (covered[rows] - 1), dtype=np.float32) * worth
    return np.asarray(rows[facility_location(stands_for, count, covered)])


def worth_teaching(texts: Floats, confidence: Floats, taught: Floats, count: int) -> Ints:
    """Likewise, from an encoder's plain vectors, where the model is not at hand."""
    points, known = (unit(each - texts.mean(axis=0)) for each in (texts, taught))
    covered = (points @ known.T).max(axis=1) if len(known) else 0
    return doubtful_and_diverse(
        points, 1 - confidence, count, is_taught=len(known) > 0, covered=covered
    )
