"""Deciding when a text is too far from every named label to get one.

The catch-all's own name plays no part, and neither does any fixed share of the texts.
"""

import numpy as np

from sortal._methods.evidence import Evidence
from sortal._methods.head import Floats, Linear, unit

# With no collection to go by, a text has to be nearer to a name than this much of general text.
_ALONE = 0.8
# Refinement starts from a lower bar, as it can drop a text more easily than win one back.
_STARTING = 0.5
# A text stays with its label if it scores this fraction of what the labels' members do.
_MEMBERSHIP = 0.56
# How far likeness to the texts that are already set aside counts against a text.
_LIKENESS = 0.14
# Unrelated texts give themselves away by falling into the farthest quarter of general text.
_FAR = 0.25
_RESTRAINT = 0.5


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


def plausible_share(evidence: Evidence) -> float:
    """About the most of the collection that can be unrelated to the labels.

    If a quarter of unrelated texts are very far from the names, there are four times as many
    unrelated texts as very far ones (Storey's estimate of the share of nulls). Texts of the
    labels' own domain are never very far, so with one or two labels more are allowed for.
    """
    far = nearness_to_names(evidence, _FAR)(evidence.texts).max(axis=1) < 0
    return min(1.0, max((int(far.sum()) + 1) / len(far) / _FAR, 1 / len(evidence.labels) ** 2))


def nearness_to_classes(
    texts: Floats, membership: Floats, centre: Floats, weights: Floats, plausible: float
) -> Linear:
    """Nearness to the refined classes. The catch-all is last in `membership` and `weights`."""
    centred, members = unit(texts - centre), membership[:, :-1]
    typical = float((members * (centred @ weights[:-1].T)).sum() / max(members.sum(), 1e-9))
    directions = weights[:-1] - _LIKENESS * weights[-1]
    bar = _MEMBERSHIP * typical
    # Where that sets aside more texts than is plausible, the bar comes part of the way down.
    lower = float(np.quantile((centred @ directions.T).max(axis=1), plausible))
    bar -= _RESTRAINT * max(0.0, bar - lower)
    return Linear(centre, directions, np.full(len(directions), -bar, directions.dtype))
