"""Whether two shares differ by more than chance."""

import numpy as np
from numpy.typing import NDArray
from scipy.stats import hypergeom

from sortal._methods.head import Floats


def exact_p(share: Floats, base: Floats, other_share: Floats, other_base: Floats) -> Floats:
    """Fisher's exact test, as twice its smaller tail. Effective bases are rounded to whole rows.

    A normal approximation would raise false alarms over rare labels and small groups.
    """
    ours, theirs = np.round(base), np.round(other_base)
    hits, other_hits = np.round(share * ours), np.round(other_share * theirs)
    table = np.maximum(ours + theirs, 1), hits + other_hits, ours
    tail = np.minimum(hypergeom.cdf(hits, *table), hypergeom.sf(hits - 1, *table))
    return np.asarray(np.minimum(2 * tail, 1))


def holm(p: Floats, level: float) -> NDArray[np.bool_]:
    """Which tests pass, so that the chance of any false claim among them is at most `level`."""
    order = np.argsort(p, axis=None, kind="stable")
    passed = np.zeros(p.size, bool)
    passed[order] = np.logical_and.accumulate(p.ravel()[order] <= level / np.arange(p.size, 0, -1))
    return passed.reshape(p.shape)
