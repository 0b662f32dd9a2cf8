"""Whether two shares differ by more than chance."""

import numpy as np
import scipy
from numpy.typing import NDArray

from sortal._methods.head import Floats

_ALIKE = 1.5  # standard errors: nearer than this p is above 0.1, and the exact test is slow


def exact_p(share: Floats, base: Floats, other_share: Floats, other_base: Floats) -> Floats:
    """Fisher's exact test, as twice its smaller tail. Effective bases are rounded to whole rows.

    A normal approximation would raise false alarms over rare labels and small groups. It serves
    only to pass over the shares that are plainly alike, which get 1.
    """
    ours, theirs = np.round(base), np.round(other_base)
    hits, other_hits = np.round(share * ours), np.round(other_share * theirs)
    hits, rows, both, ours = np.broadcast_arrays(
        hits, np.maximum(ours + theirs, 1), hits + other_hits, ours
    )
    excess, p = hits - both * ours / rows, np.ones(hits.shape)
    spread = np.sqrt(both * ours * (1 - both / rows) * (1 - ours / rows) / rows)
    high, low = excess > _ALIKE * spread + 1e-9, excess < -_ALIKE * spread - 1e-9
    p[high] = 2 * scipy.stats.hypergeom.sf(hits[high] - 1, rows[high], both[high], ours[high])
    p[low] = 2 * scipy.stats.hypergeom.cdf(hits[low], rows[low], both[low], ours[low])
    return np.minimum(p, 1)


def holm(p: Floats, level: float) -> NDArray[np.bool_]:
    """Which tests pass, so that the chance of any false claim among them is at most `level`."""
    order = np.argsort(p, axis=None, kind="stable")
    passed = np.zeros(p.size, bool)
    passed[order] = np.logical_and.accumulate(p.ravel()[order] <= level / np.arange(p.size, 0, -1))
    return passed.reshape(p.shape)
