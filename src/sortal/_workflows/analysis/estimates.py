"""Estimates from a random audit, with 95% intervals."""

from typing import NamedTuple

import numpy as np

from sortal._methods.head import Floats
from sortal._workflows.analysis.truths import Marks

_Z = 1.96
_DRAWS = 4000
_CONTINUITY = 0.25  # half the usual correction, without which some intervals are too short


class Interval(NamedTuple):
    """Each field has a value for each label."""

    value: Floats
    low: Floats
    high: Floats


def proportion(hits: Floats, trials: Floats) -> Interval:
    """With Wilson's interval. Where there were no trials, it is 0, and may be anything."""
    share = hits / np.maximum(trials, 1)
    middle = (hits + _Z**2 / 2) / (trials + _Z**2)
    reach = _Z * np.sqrt(trials * share * (1 - share) + _Z**2 / 4) / (trials + _Z**2)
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


def hit_rates(predicted: Marks, gold: Marks) -> Floats:
    """The share of true rows among those that got each label, and among the rest."""
    sides = np.array([predicted, ~predicted])
    hits, trials = (sides & gold).sum(axis=1), sides.sum(axis=1)
    overall = hits.sum(axis=1, keepdims=True) / np.maximum(trials.sum(axis=1, keepdims=True), 1)
    return np.asarray(np.where(trials > 0, hits / np.maximum(trials, 1), overall))


def true_counts(
    counts: Floats, rows: int, predicted: Marks, gold: Marks, usual: Floats
) -> Interval:
    """Tenenbein's (1970) double-sampling estimate, from `counts` of `rows` and an audit of them.

    The rows that got a label, and those that did not, are two strata. Audited rows count as what
    they are, and the others at their stratum's audited rate, or at the `usual` one if it has none.
    The two rates' Wilson intervals are joined by Zou and Donner's MOVER.
    """
    sides = np.array([predicted, ~predicted])
    hits, audited = (sides & gold).sum(axis=1), sides.sum(axis=1)
    sizes = np.array([counts, rows - counts])
    unseen = sizes - audited
    least = proportion(np.maximum(hits - _CONTINUITY, 0), audited).low
    most = proportion(np.minimum(hits + _CONTINUITY, audited), audited).high
    value = np.where(audited > 0, hits / np.maximum(audited, 1), usual)
    estimate = (hits + unseen * value).sum(axis=0)
    spread = np.sqrt(sizes * unseen)  # the stratum's size, with the finite-population correction
    low = estimate - np.hypot(*(spread * (value - least)))
    high = estimate + np.hypot(*(spread * (most - value)))
    known = hits.sum(axis=0)
    return Interval(estimate, np.maximum(low, known), np.minimum(high, known + unseen.sum(axis=0)))
