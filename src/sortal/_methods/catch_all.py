"""Deciding when a text is too far from every named label to get one.

The catch-all's own name plays no part, and neither does any fixed share of the texts.
"""

import numpy as np
from numpy.typing import NDArray

from sortal._methods.evidence import Evidence
from sortal._methods.head import Floats, Linear, unit

# With no collection to go by, a text has to be nearer to a name than this much of general text.
_ALONE = 0.8
# Refinement starts from a lower bar, as it can drop a text more easily than win one back.
_STARTING = 0.35
# How far likeness to the texts that are already set aside counts against a text.
_LIKENESS = 0.14
# A text is remote if it scores under this fraction of what a label's members do. The fraction
# grows with what they score for their next best label, which is much where labels are many.
_REMOTE = (0.47, 0.61)
_NEXT_BEST = (0, 0.55)  # the scores for the next best label at which it has those two values
# Any collection has some remote texts, and only a larger share shows that it has other subjects.
# Between these two shares, the catch-all's bar rises from its lowest to its highest.
_REMOTE_SHARES = (0.07, 0.35)
_LOWEST = 0.92  # of what members score for their next best label
_HIGHEST = 0.62  # of the way from there to what they score for their own
_SAME_TEXTS_REMOTE = (0.2, 0.4)  # correlations between two encoders, from no belief to full belief
_GAP = 0.25  # the width of a stretch of nearness that may part the remote texts from the rest
_SPARSE = 0.1  # it does so if it holds no more than this fraction of the texts below it


def nearness_to_names(evidence: Evidence, bar: float = _ALONE) -> Linear:
    """Above zero for a text that is nearer to some name than the share `bar` of general text."""
    assert evidence.blank is not None
    centre = evidence.background.mean(axis=0)
    directions = unit(evidence.labels - evidence.blank)
    general = (unit(evidence.background - centre) @ directions.T).max(axis=1)
    biases = np.full(len(directions), -np.quantile(general, bar), directions.dtype)
    return Linear(centre, directions, biases)


def starting_nearness(evidence: Evidence) -> Linear:
    return nearness_to_names(evidence, _STARTING)


def nearness_to_classes(centre: Floats, weights: Floats) -> Linear:
    """With no bar yet. The catch-all is last in `weights`."""
    directions = weights[:-1] - _LIKENESS * weights[-1]
    return Linear(centre, directions, np.zeros(len(directions), directions.dtype))


def relative_nearness(scores: Floats, membership: Floats) -> tuple[Floats, float]:
    """Two columns, as fractions of what a label's members score, and that score itself.

    The first is each text's nearness to its best label. The second, the same for every text, is
    the members' nearness to their next best: what a text would score if its own label were missing.
    """
    named, members = scores[:, :-1], membership[:, :-1]
    weights = members.sum(axis=1) + 1e-9
    typical = max(float(np.vdot(members, named) / weights.sum()), 1e-6)
    best = named.max(axis=1) - _LIKENESS * scores[:, -1]
    missing = 0.0
    if named.shape[1] > 1:
        next_best = np.partition(named, -2, axis=1)[:, -2]
        missing = max(0.0, float(np.average(next_best, weights=weights)))
    return np.column_stack([best, np.full_like(best, missing)]) / typical, typical


def settled(nearness: Linear | None, texts: Floats) -> Floats | None:
    """The same two columns from a `nearness` that has its own bar, which no other can move."""
    if nearness is None:
        return None
    near = np.where(nearness(texts).max(axis=1) < 0, -1, 1).astype(texts.dtype)
    return np.column_stack([near, np.zeros_like(near)])


def remote(nearness: Floats) -> NDArray[np.bool_]:
    """The texts that the classes are not to learn from."""
    return np.asarray(nearness[:, 0] < np.interp(nearness[:, 1], _NEXT_BEST, _REMOTE))


def belief_in_remoteness(ours: Floats, theirs: Floats) -> float:
    """From 0 to 1, as far as two encoders find the same texts remote.

    They do where those are on other subjects. Where the labels are feelings, each finds many texts
    remote, but different ones.
    """
    is_remote = np.array([remote(ours[: len(theirs)]), remote(theirs)])
    if not is_remote.std(axis=1).all():
        return 1.0
    return float(np.interp(np.corrcoef(is_remote)[0, 1], _SAME_TEXTS_REMOTE, (0, 1)))


def bar(nearness: Floats, belief: float) -> float:
    """The relative nearness under which a text belongs to the catch-all."""
    lowest = _LOWEST * float(nearness[:, 1].mean())
    rise = belief * np.interp(remote(nearness).mean(), _REMOTE_SHARES, (0, _HIGHEST))
    return max(float(lowest + rise * (1 - lowest)), _in_gap(nearness))


def _in_gap(nearness: Floats) -> float:
    """Just above the remote texts that stand apart from the rest, however few; or else 0."""
    ordered, below = np.sort(nearness[:, 0]), np.arange(1, remote(nearness).sum() + 1)
    within = np.searchsorted(ordered, ordered[: len(below)] + _GAP) - below
    apart = np.flatnonzero(within <= _SPARSE * below)
    return float(ordered[apart[-1]] + _GAP / 2) if len(apart) else 0.0
