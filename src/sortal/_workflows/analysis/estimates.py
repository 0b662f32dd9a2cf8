"""Estimates from a random sample or audit, with 95% intervals."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.stats import chi2

from sortal._methods.head import Floats

Marks = NDArray[np.bool_]  # a row for each text, and a column for each label

_Z = 1.96
_DRAWS = 4000
_CONTINUITY = 0.25  # half the usual correction, without which some intervals are too short
_FEWEST_TO_STRETCH = 5  # audited rows that truly have a label: fewer say nothing of its recall
_LEAST_KEPT = 0.5  # a difference is at most doubled, since its noise is too
_FLOOR = 0.5  # of a part's proportional share, so that a correction never wipes a label out


class Interval(NamedTuple):
    """Each field has a value for each label."""

    value: Floats
    low: Floats
    high: Floats


def ratio(part: Floats, whole: Floats) -> Floats:
    """It is 0 where the whole is."""
    return np.asarray(part / np.where(whole > 0, whole, np.inf))


def effective_base(weight: Floats, squares: Floats) -> Floats:
    """Kish's: the number of equal rows that would be as precise as these weighted ones."""
    return ratio(weight**2, squares)


def difference(later: Interval, earlier: Interval) -> Interval:
    """Newcombe's interval for the difference between two independent shares."""
    value = later.value - earlier.value
    low = value - np.hypot(later.value - later.low, earlier.high - earlier.value)
    high = value + np.hypot(later.high - later.value, earlier.value - earlier.low)
    return Interval(value, low, high)


def proportion(hits: Floats, trials: Floats) -> Interval:
    """With Wilson's interval. Where there were no trials, it is 0, and may be anything."""
    share = ratio(hits, trials)
    middle = (hits + _Z**2 / 2) / (trials + _Z**2)
    reach = _Z * np.sqrt(trials * share * np.abs(1 - share) + _Z**2 / 4) / (trials + _Z**2)
    return Interval(share, np.clip(middle - reach, 0, share), np.clip(middle + reach, share, 1))


def kappas(predicted: Marks, gold: Marks) -> Interval:
    """Cohen's kappa, label by label. The interval is that of Jeffreys' posterior for the cells."""

    def kappa(cells: Floats) -> Floats:
        both, ours, theirs, neither = cells
        chance = (both + ours) * (ours + neither) + (both + theirs) * (theirs + neither)
        return np.asarray(2 * (both * neither - ours * theirs) / np.maximum(chance, 1e-12))

    pairs = predicted & gold, predicted & ~gold, ~predicted & gold, ~predicted & ~gold
    cells = np.array([pair.sum(axis=0) for pair in pairs], float)
    random = np.random.default_rng(0)
    draws = (kappa(random.gamma(label[:, None] + 0.5, size=(4, _DRAWS))) for label in cells.T)
    low, high = np.array([np.quantile(each, [0.025, 0.975]) for each in draws]).T
    value = kappa(cells)
    return Interval(value, np.minimum(low, value), np.maximum(high, value))


class Audited(NamedTuple):
    """Checked rows, drawn at random."""

    predicted: Marks
    gold: Marks
    weights: Floats

    def only(self, rows: Marks) -> "Audited":
        return Audited(self.predicted[rows], self.gold[rows], self.weights[rows])

    def strata(self) -> tuple[Floats, Floats, Floats]:
        """Among the rows that got each label, and among the rest: the weight of those that truly
        have it, the weight of all, and their effective number."""
        sides = np.array([self.predicted, ~self.predicted])
        weight, squares = self.weights @ sides, self.weights**2 @ sides
        return self.weights @ (sides & self.gold), weight, effective_base(weight, squares)


def hit_rates(audit: Audited) -> Floats:
    """The share of true rows among those that got each label, and among the rest."""
    hits, weight, _ = audit.strata()
    overall = ratio(hits.sum(axis=1, keepdims=True), weight.sum(axis=1, keepdims=True))
    return np.asarray(np.where(weight > 0, ratio(hits, weight), overall))


def true_counts(counts: Floats, rows: float, audit: Audited, usual: Floats) -> Interval:
    """Tenenbein's (1970) double-sampling estimate, from `counts` of `rows` and an audit of them.

    The rows that got a label, and those that did not, are two strata. Audited rows count as what
    they are, and the others at their stratum's audited rate, or at the `usual` one if it has none.
    The two rates' Wilson intervals are joined by Zou and Donner's MOVER.
    """
    hits, audited, trials = audit.strata()
    sizes = np.maximum([counts, rows - counts], 0)
    unseen = np.maximum(sizes - audited, 0)
    value = np.where(audited > 0, ratio(hits, audited), usual)
    least = proportion(np.maximum(value * trials - _CONTINUITY, 0), trials).low
    most = proportion(np.minimum(value * trials + _CONTINUITY, trials), trials).high
    estimate = (hits + unseen * value).sum(axis=0)
    spread = np.sqrt(sizes * unseen)  # the stratum's size, with the finite-population correction
    low = estimate - np.hypot(*(spread * (value - least)))
    high = estimate + np.hypot(*(spread * (most - value)))
    known = hits.sum(axis=0)
    return Interval(estimate, np.maximum(low, known), np.minimum(high, known + unseen.sum(axis=0)))


def true_shares(raw: Floats, bases: Floats, overall: Floats, audit: Audited) -> Floats:
    """Each part's true shares, from its `raw` ones and from the whole file's corrected `overall`.

    A part has too few audited rows to be corrected by its own, and the whole audit's hit rates
    would pull every part towards the mean. So each keeps its raw distance from the mean. Errors
    shrink a true difference by the factor (recall - false alarm rate), as in Rogan and Gladen
    (1978), so the distance is stretched by as much of that as the audit is sure of, and only as
    far as the parts differ by more than chance.
    """
    mean = ratio(bases @ raw, bases.sum())
    by_chance = chi2.isf(0.05, max(1, np.count_nonzero(bases) - 1)) * mean * (1 - mean)
    real = np.clip(1 - ratio(by_chance, bases @ (raw - mean) ** 2), 0, 1)
    found, trials, _ = Audited(audit.gold, audit.predicted, np.ones(len(audit.gold))).strata()
    rates = proportion(found, trials)
    # Half way to the ends of their intervals, which is about a standard error.
    kept = (rates.value[0] + rates.high[0] - rates.value[1] - rates.low[1]) / 2
    kept = np.where(trials[0] >= _FEWEST_TO_STRETCH, np.clip(kept, _LEAST_KEPT, 1), 1)
    shifted = overall + (1 + real * (1 / kept - 1)) * (raw - mean)
    return np.asarray(np.clip(shifted, _FLOOR * raw * np.minimum(ratio(overall, mean), 1), 1))
