"""Estimates from a random sample or audit, with 95% intervals."""

from typing import NamedTuple

import numpy as np

from sortal._methods.head import Floats
from sortal._methods.prevalence import Marks

_Z = 1.96  # standard errors on each side of a 95% interval
_DRAWS = 4000  # from kappa's posterior, which fix its interval to about two decimals
_CONTINUITY = 0.25  # half the usual correction, without which some intervals are too short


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


class Evidence(NamedTuple):
    """Audited rows. Each field is first of those that got a label, and then of the rest."""

    hits: Floats  # the effective number that truly have it
    trials: Floats  # the effective number of all of them
    weight: Floats  # their survey weights' sum


def bound_true_counts(unseen: Floats, audit: Evidence) -> Interval:
    """How many of the `unseen` rows truly have each label, by Tenenbein's double sampling.

    The rows that got a label, and those that did not, are two strata. Their rates' Wilson
    intervals are joined by Zou and Donner's MOVER.
    """
    hits, trials, weight = audit
    as_given = np.array([1, 0])[:, None, None]
    rate = np.where(trials > 0, ratio(hits, trials), as_given)
    least = proportion(np.maximum(hits - _CONTINUITY, 0), trials).low
    most = proportion(np.minimum(hits + _CONTINUITY, trials), trials).high
    estimate = (unseen * rate).sum(axis=0)
    spread = np.sqrt(unseen * (unseen + weight))  # with the finite-population correction
    low = estimate - np.hypot(*(spread * (rate - least)))
    high = estimate + np.hypot(*(spread * (most - rate)))
    return Interval(estimate, np.maximum(low, 0), np.minimum(high, unseen.sum(axis=0)))


def round_together(parts: Floats, totals: Floats) -> Floats:
    """Whole numbers that add up to `totals` down each column, by the largest remainder."""
    floors = np.floor(parts + 1e-9)
    ranks = np.argsort(np.argsort(floors - parts, axis=0, kind="stable"), axis=0)
    return np.asarray(floors + (ranks < totals - floors.sum(axis=0)))
