"""How many members of a class may be left among the rows that nobody has looked at."""

from bisect import bisect_left
from collections.abc import Sequence

import numpy as np
import scipy

RISK = 0.05


def unseen_between(hits: int, sampled: int, population: int) -> tuple[int, int]:
    """The least and the most that are left, each with 95% confidence, after a random sample."""
    counts = range(population - sampled + 1)
    if not sampled:
        return 0, counts[-1]

    def is_enough(left: int) -> bool:
        return bool(scipy.stats.hypergeom.sf(hits - 1, population, hits + left, sampled) > RISK)

    def is_too_many(left: int) -> bool:
        return bool(scipy.stats.hypergeom.cdf(hits, population, hits + left, sampled) <= RISK)

    return bisect_left(counts, True, key=is_enough), bisect_left(counts, True, key=is_too_many) - 1


def most_missed(answers: Sequence[bool], unasked: int) -> int:
    """The most members that may be left, with 95% confidence, after these answers in this order.

    It is the test of Callaghan and Müller-Hansen (2020). The latest answers are taken for a random
    sample of the rows that were left at the time, which is cautious if they were the likeliest.
    """
    if not answers:
        return unasked
    latest_first = np.array(answers[::-1], bool)
    # Of the runs of latest answers that hold so many members, the longest says the most.
    lengths = np.append(np.flatnonzero(latest_first), len(answers))
    hits = np.arange(len(lengths))
    # The paper takes the least chance over all runs. Where the ranking is no better than chance
    # that fails too often, so the risk is divided by the number of doublings that the runs span.
    risk = RISK / np.log2(2 * len(lengths))

    def is_too_many(left: int) -> bool:
        chances = scipy.stats.hypergeom.cdf(hits, unasked + lengths, hits + left, lengths)
        return bool(np.nanmin(chances, initial=1) <= risk)

    return bisect_left(range(unasked + 1), True, key=is_too_many) - 1
