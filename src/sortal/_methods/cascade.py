"""How many doubtful rows to send to a teacher, so that few of the rest disagree with it.

The teacher answers a random sample of the rows. Going from the surest row to the least sure, the
model keeps rows until the sample has shown it a set number of disagreements. More than the allowed
number can then be left only if the sample happened to catch very few of the first ones, and the
hypergeometric distribution gives that chance exactly.
"""

import math

import numpy as np
import scipy

from sortal._methods.evidence import Ints

RISK = 0.05
# The sample is sized to hold about this many of the allowed disagreements. With fewer, the cut-off
# has to be so cautious that it costs more answers than the sample saves.
_EXPECTED = 30
_LARGEST_SHARE = 0.25  # of the rows, that the sample may be


def _risk(rows: int, sampled: int, caught: Ints | int, left: Ints | int) -> np.ndarray:
    """The chance that more than `left` disagreements come before the sample's next one."""
    first = left + caught + 1
    return np.where(
        first > rows, 0, scipy.stats.hypergeom.cdf(caught, rows, np.minimum(first, rows), sampled)
    )


def sample_size(rows: int, allowed: int) -> int:
    """None at all, where a sample could promise nothing."""
    expected = max(_EXPECTED, math.sqrt(rows) / 3)
    size = int(min(_LARGEST_SHARE * rows, expected * rows / max(allowed, 1)))
    return size if allowed < rows and size and _risk(rows, size, 0, allowed) <= RISK else 0


def rows_kept(rows: int, sampled: int, disagreements: Ints, allowed: int) -> int:
    """How many of the surest rows need not be asked about.

    `disagreements` are the places of the sample's, counting from the surest row.
    """
    caught = np.arange(len(disagreements) + 1)
    safe = int(np.cumprod(_risk(rows, sampled, caught, allowed) <= RISK).sum()) if sampled else 0
    ends = [0, *np.sort(disagreements).tolist(), rows]
    return max(int(ends[safe]), min(allowed, rows))


def most_left(rows: int, sampled: int, disagreements: Ints, kept: int) -> int:
    """The most disagreements, with 95% confidence, that keeping the surest `kept` rows leaves."""
    if not sampled:
        return kept
    caught = int((disagreements < kept).sum())
    return int((_risk(rows, sampled, caught, np.arange(kept)) > RISK).sum())
