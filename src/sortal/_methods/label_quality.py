"""Each label's precision and recall, estimated without a full set of true labels."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sortal._methods.head import Floats, unit
from sortal._methods.logistic import expit, logit

Marks = NDArray[np.bool_]  # for each text and label, whether the text gets it

# With this many other texts, they say as much about what is usual as general text does.
_TEXTS_FOR_HALF_WEIGHT = 20
_MOST_EXTREME = 0.005  # no score counts as nearer to 0 or 1 than this
# How far a calibration's slope and intercept may be from those that are expected, as standard
# deviations: for all labels together, and then for one label against those.
_SHARED_SPREAD = (0.5, 1.0)
_OWN_SPREAD = (0.3, 1.0)
_NEWTON_STEPS = 12
_LARGEST_STEP = 1.0  # so that Newton's method cannot overshoot


class Quality(NamedTuple):
    """Each field has an entry for each label."""

    precision: Floats
    recall: Floats

    @property
    def f1(self) -> Floats:
        total = np.maximum(self.precision + self.recall, 1e-9)
        return np.asarray(2 * self.precision * self.recall / total)


def expected_quality(marks: Marks, chances: Floats) -> Quality:
    """`chances` are those of each text truly having each label."""
    hits = (chances * marks).sum(axis=0)
    given, members = marks.sum(axis=0), chances.sum(axis=0)
    return Quality(hits / np.maximum(given, 1), hits / np.maximum(members, 1e-9))


def agreement(ours: Marks, theirs: Marks, imaginary: float = 2.0) -> Floats:
    """For each label, the F1 between two opinions.

    So many `imaginary` rows, agreed on three times in four, keep a handful from proving much.
    """
    both = (ours & theirs).sum(axis=0) + 0.75 * imaginary
    either = (ours.sum(axis=0) + theirs.sum(axis=0)) / 2 + imaginary
    return np.asarray(both / either)


def contrast_with_decoys(
    texts: Floats, members: Marks, labels: Floats, decoys: Floats, general: Floats
) -> Floats:
    """For each label, how much better it describes its rows than unrelated topics do.

    What sets its members apart from the other texts is a direction. The result is the label's lead
    along that direction, in standard deviations of the decoys. `general` is the mean of general
    text, which stands in for the other texts where there are few.
    """
    sizes = members.sum(axis=0)[:, None]
    sums = members.T.astype(texts.dtype) @ texts
    others = texts.sum(axis=0) - sums + _TEXTS_FOR_HALF_WEIGHT * general
    others /= len(texts) - sizes + _TEXTS_FOR_HALF_WEIGHT
    directions = unit(sums / np.maximum(sizes, 1) - others)
    centre = decoys.mean(axis=0)
    by_chance = (directions @ (decoys - centre).T).std(axis=1)
    return np.asarray((directions * (labels - centre)).sum(axis=1) / (by_chance + 1e-9))


def members_or_likeliest(marks: Marks, scores: Floats) -> Marks:
    """The rows that get each label or, where none does, its likeliest."""
    return np.asarray(marks | (scores >= scores.max(axis=0)))


def calibrate_by_label(answered: Floats, truths: Floats, weights: Floats, scores: Floats) -> Floats:
    """The chance that a text with these `scores` has each label, by Platt scaling.

    `answered` are the scores of texts whose `truths` are known, from a model that had not learned
    them. Each truth has a weight, which is 0 where it is unknown. Only the scores are regressed
    on, so the answered texts need not be a random sample.
    """
    odds = _log_odds(answered)
    all_odds, all_truths, all_weights = (each.reshape(-1, 1) for each in (odds, truths, weights))
    shared = _fit_lines(all_odds, all_truths, all_weights, np.array([[1.0, 0.0]]), _SHARED_SPREAD)
    lines = _fit_lines(odds, truths, weights, shared.repeat(odds.shape[1], axis=0), _OWN_SPREAD)
    return np.asarray(expit(lines[:, 0].clip(0) * _log_odds(scores) + lines[:, 1]))


def _log_odds(scores: Floats) -> Floats:
    return np.asarray(logit(np.clip(scores, _MOST_EXTREME, 1 - _MOST_EXTREME)))


def _fit_lines(
    odds: Floats, truths: Floats, weights: Floats, expected: Floats, spread: tuple[float, float]
) -> Floats:
    """A logistic regression for each column: its slope and intercept, near the `expected` ones."""
    inputs = np.stack([odds, np.ones_like(odds)], axis=-1)
    penalty = 1 / np.square(spread)
    lines = expected.copy()
    for _ in range(_NEWTON_STEPS):
        chances = expit(odds * lines[:, 0] + lines[:, 1])
        gradient = np.einsum("tl,tlk->lk", weights * (truths - chances), inputs)
        gradient -= penalty * (lines - expected)
        spreads = (weights * chances * (1 - chances))[..., None] * inputs
        curvature = np.einsum("tlj,tlk->ljk", spreads, inputs) + np.diag(penalty)
        step = np.linalg.solve(curvature, gradient[..., None])[..., 0]
        lines += step.clip(-_LARGEST_STEP, _LARGEST_STEP)
    return lines
