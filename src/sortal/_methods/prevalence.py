"""How common each label truly is, from a model's answers and a random audit of them.

`estimate_shares` gives the level. `spread_totals` deals that level out over groups of like rows,
so that a difference between two groups is not flattened by the correction.
"""

import numpy as np
import scipy
from numpy.typing import NDArray

from sortal._methods.head import Floats

Marks = NDArray[np.bool_]  # a row for each text, and a column for each label

# What a label's bias may be, as a share of its errors. At 0, they cancel out.
_BIAS_SCALES = np.array([0, 0.1, 0.2, 0.35, 0.5, 0.75, 1])
# The audit's size at which "the errors cancel out" starts as an even bet. A smaller audit's noise
# would cost more than the bias that it removes, so it needs stronger evidence.
_EVEN_ODDS_ROWS = 1000
# A label's own error rate is pooled with that of all labels, as if this many rows had shown that.
_POOLED_ROWS = 2
# With fewer audited rows that truly have a label, nothing is known of its recall.
_FEWEST_TO_STRETCH = 5
# A difference is at most doubled, since its noise is too.
_MOST_STRETCH = 2
# The least that is left of a group's proportional share, so that no label is wiped out.
_FLOOR = 0.25
# Groups are taken to be alike unless chance would part them so far less often than this.
_DIFFERENCE_LEVEL = 0.05
# Both fits have settled by then, to far less than one row.
_BACKFITTING_ROUNDS = 3
_RAKING_ROUNDS = 100
_TINY = 1e-12


def estimate_shares(raw: Floats, given: Marks, true: Marks, *, exclusive: bool) -> Floats:
    """Each label's true share, where the model gave it to the share `raw` of the rows.

    Tenenbein's (1970) double sampling measures each label's bias. Empirical Bayes then shrinks it
    by its noise, against the bias that all of the labels together show. With `exclusive`, each
    row has one true label.
    """
    rows, labels = given.shape
    with_label = given.sum(axis=0)
    without_label = rows - with_label
    wrong = (given & ~true).sum(axis=0)
    missed = (~given & true).sum(axis=0)

    # The rates of wrong and of missed labels, pooled so that none rests on a row or two.
    usual_wrong = (wrong.sum() + 0.5) / (with_label.sum() + 1)
    wrong_rate = (wrong + _POOLED_ROWS * usual_wrong) / (with_label + _POOLED_ROWS)
    part_of_misses = (_normalise(raw + _TINY) + 1 / labels) / 2
    usual_missed = (missed.sum() + 0.5) / rows * part_of_misses / np.maximum(1 - raw, 1e-3)
    missed_rate = (missed + 1) / (without_label + 1 / np.minimum(usual_missed, 0.5))

    seen_wrong = np.where(with_label > 0, wrong / np.maximum(with_label, 1), wrong_rate)
    seen_missed = np.where(without_label > 0, missed / np.maximum(without_label, 1), missed_rate)
    measured = raw * (1 - seen_wrong) + (1 - raw) * seen_missed
    noise = raw**2 * wrong_rate * (1 - wrong_rate) / np.maximum(with_label, 1)
    noise += (1 - raw) ** 2 * missed_rate * (1 - missed_rate) / np.maximum(without_label, 1)

    # Rows that were left in doubt have a true label too.
    start = _normalise(raw + _TINY) if exclusive else raw
    errors = raw * wrong_rate + (1 - raw) * missed_rate
    independent = (labels - 1) / labels if exclusive else 1
    trust = _weigh_bias(measured - start, noise + _TINY, errors, rows, independent)
    shares = np.clip(start + trust * (measured - start), 0, 1)
    return _normalise(shares) if exclusive else shares


def _weigh_bias(
    bias: Floats, noise: Floats, errors: Floats, rows: int, independent: float
) -> Floats:
    """How much of each label's measured bias to believe, from 0 to 1."""
    signal = _BIAS_SCALES[:, None] ** 2 * errors * errors.mean()
    variance = signal + noise
    log_odds = -0.5 * independent * (np.log(variance) + bias**2 / variance).sum(axis=1)
    log_odds[0] += np.log((len(_BIAS_SCALES) - 1) * _EVEN_ODDS_ROWS / rows)
    posterior = _normalise(np.exp(log_odds - log_odds.max()))
    if posterior[0] > 0.5:
        return np.zeros(len(bias))
    return np.asarray(posterior @ (signal / variance))


def estimate_stretch(given: Marks, true: Marks) -> Floats:
    """How much larger a true difference in each label's share is than the raw one.

    Errors shrink it by the factor (recall - false alarm rate), as in Rogan and Gladen (1978).
    Each rate is taken a standard error on the safe side.
    """

    def measure(rows: Marks) -> tuple[Floats, Floats]:
        size = rows.sum(axis=0)
        rate = ((rows & given).sum(axis=0) + 0.5) / (size + 1)
        return rate, np.sqrt(rate * (1 - rate) / (size + 1))

    recall, recall_error = measure(true)
    alarms, alarms_error = measure(~true)
    kept = (recall + recall_error) - np.maximum(alarms - alarms_error, 0)
    kept = np.clip(kept, 1 / _MOST_STRETCH, 1)
    return np.where(true.sum(axis=0) >= _FEWEST_TO_STRETCH, 1 / kept, 1)


def shift_shares(true: Floats, raw: Floats, other_raw: Floats, stretch: Floats) -> Floats:
    """The true shares of other rows, on which the model makes the same errors."""
    proportional = other_raw * np.minimum(true / (raw + _TINY), 1)
    return np.asarray(np.clip(true + stretch * (other_raw - raw), _FLOOR * proportional, 1))


def scale_counts(
    counts: Floats, rows: int, raw: Floats, true: Floats, *, exclusive: bool
) -> Floats:
    """The true counts among rows that are drawn from those with these `raw` and `true` shares."""
    lowered = counts * true / (raw + _TINY)
    raised = counts + (rows - counts) * (true - raw) / (1 - raw + _TINY)
    totals = np.where(true < raw, lowered, raised)
    return rows * _normalise(totals + _TINY) if exclusive else totals


def measure_spread(counts: Floats, sizes: Floats) -> Floats:
    """For each label, the variance of its groups' relative rates, less what chance would give.

    `counts` has a row for each group, and `sizes` the number of rows in each.
    """
    share = counts.sum(axis=0) / sizes.sum()
    expected = sizes[:, None] * share
    chi_square = ((counts - expected) ** 2 / (expected + _TINY)).sum(axis=0)
    by_chance = scipy.stats.chi2.isf(_DIFFERENCE_LEVEL, max(1, np.count_nonzero(sizes) - 1)) * (
        1 - share
    )
    return np.asarray(np.maximum(chi_square - by_chance, 0) / (counts.sum(axis=0) + _TINY))


def smooth_shares(counts: Floats, sizes: Floats, groupings: NDArray[np.int64]) -> Floats:
    """Each cell's raw shares without their noise: a Poisson model, fitted by backfitting.

    `groupings` has a row for each way of grouping the cells, such as by month and by rating.
    """
    shares = np.tile(counts.sum(axis=0) / sizes.sum(), (len(sizes), 1))
    lifts = [np.ones((groups.max() + 1, counts.shape[1])) for groups in groupings]
    for _ in range(_BACKFITTING_ROUNDS):
        for at, groups in enumerate(groupings):
            shares /= lifts[at][groups]
            observed = sum_by_group(counts, groups)
            expected = sum_by_group(shares * sizes[:, None], groups)
            spread = measure_spread(observed, np.bincount(groups, sizes).astype(float))
            lifts[at] = (spread * observed + 1) / (spread * expected + 1)
            shares *= lifts[at][groups]
    return np.asarray(np.minimum(shares, 1))


def spread_totals(
    counts: Floats, sizes: Floats, raw: Floats, true: Floats, totals: Floats, *, exclusive: bool
) -> Floats:
    """Each cell's true counts. They add up to `totals`, and none is above the cell's size.

    `raw` and `true` are the shares that are expected of each cell, and `counts` are its raw ones.
    """
    room = sizes[:, None]
    kept = counts * np.minimum(true / (raw + _TINY), 1)
    gained = (room - counts) * np.maximum(true - raw, 0) / (1 - raw + _TINY)
    estimate = kept + gained + _TINY
    for _ in range(_RAKING_ROUNDS):
        estimate *= totals / (estimate.sum(axis=0) + _TINY**2)
        if exclusive:
            estimate *= room / estimate.sum(axis=1, keepdims=True)
        else:
            estimate = np.minimum(estimate, room)
    return np.asarray(estimate)


def weigh_rows(
    given: Marks,
    cells: NDArray[np.int64],
    raw: Floats,
    true: Floats,
    sizes: Floats,
    *,
    exclusive: bool,
) -> Floats:
    """Each row's weight for each label, from its cell's `raw` and `true` counts.

    As little as possible is moved: a row keeps all of its label unless its cell has too much.
    """
    kept = given * np.minimum(true / (raw + _TINY), 1)[cells]
    surplus = np.maximum(true - raw, 0)
    if exclusive:
        freed = 1 - kept.sum(axis=1, keepdims=True)
        gained = freed * (surplus / (surplus.sum(axis=1, keepdims=True) + _TINY))[cells]
    else:
        gained = ~given * (surplus / (sizes[:, None] - raw + _TINY))[cells]
    return np.asarray(np.clip(kept + gained, 0, 1))


def sum_by_group(values: Floats, groups: NDArray[np.int64]) -> Floats:
    sums = np.zeros((groups.max() + 1, values.shape[1]))
    np.add.at(sums, groups, values)
    return sums


def _normalise(values: Floats) -> Floats:
    return np.asarray(values / values.sum())
