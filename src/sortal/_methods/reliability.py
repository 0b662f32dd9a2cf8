"""How often a classifier is right, judged with no true labels; and a confidence that says so."""

from typing import NamedTuple

import numpy as np
import scipy

from sortal._methods.head import Floats
from sortal._methods.logistic import expit, logit

# Where two encoders agree this far above chance, the labels are subjects that they know.
CLEAR_AGREEMENT = 0.65
# The log odds of being right are this line in those of the mean top score and of the agreement.
# It was fitted on the benchmarks' English sets and on small and uneven draws from them.
_LINE = (-0.8, 0.9, 0.34)
# Imaginary texts with a middling agreement, so that a handful of real ones proves little.
_IMAGINARY_TEXTS = 2
_MIDDLING = 0.75  # their agreement
_EXTREME = 0.02  # no signal counts as nearer to 0 or 1 than this
_SUREST = 1e-9  # nor any score
_LOST = 0.5  # of the texts that another method labels otherwise: some were wrong to begin with
_FLATTEST = 0.1  # a slope that still ranks the rows as their scores do
# How far lessons may move a slope, as a factor's log, and a level: one standard deviation of each.
_DOUBT = (0.4, 0.5)


class Curve(NamedTuple):
    """A confidence's log odds, as a line in a score's."""

    slope: float
    bias: float

    def __call__(self, scores: Floats) -> Floats:
        return np.asarray(expit(self.slope * _log_odds(scores) + self.bias))


def _log_odds(scores: Floats) -> Floats:
    return np.asarray(logit(np.clip(np.asarray(scores, np.float64), _SUREST, 1 - _SUREST)))


def above_chance(share: float, classes: int) -> float:
    """From 0 for what guessing gives, to 1 for always."""
    chance = 1 / max(classes, 2)
    return (share - chance) / (1 - chance)


def signals(scores: Floats, agreement: float) -> Floats:
    """What `expected_accuracy` goes by. `agreement` is between two opinions of these texts."""
    count, classes = scores.shape
    steadied = (count * agreement + _IMAGINARY_TEXTS * _MIDDLING) / (count + _IMAGINARY_TEXTS)
    both = [scores.max(axis=1).mean(), above_chance(steadied, classes)]
    return np.array([1, *logit(np.clip(both, _EXTREME, 1 - _EXTREME))])


def expected_accuracy(scores: Floats, agreement: float) -> float:
    """Of the `auto` method, from its scores for one or more texts."""
    return float(expit(signals(scores, agreement) @ _LINE))


def accuracy_beside(accuracy: float, agreement: float, classes: int) -> float:
    """Of another method, which has this `agreement` with one of that `accuracy`."""
    return max(accuracy * (1 - _LOST * (1 - agreement)), min(accuracy, 1 / classes))


def curve_for(scores: Floats, accuracy: float) -> Curve:
    """The curve under which these texts' mean confidence is that `accuracy`.

    The further the scores overstate it, the less a higher score says, and the flatter the curve.
    """
    top, classes = scores.max(axis=1), scores.shape[1]
    earned = max(above_chance(accuracy, classes), 0) / max(above_chance(top.mean(), classes), 1e-6)
    slope = float(np.clip(earned**2, _FLATTEST, 1))
    return Curve(
        slope,
        scipy.optimize.brentq(lambda bias: Curve(slope, bias)(top).mean() - accuracy, -50, 50),
    )


def refined(curve: Curve, top: Floats, right: Floats, weights: Floats) -> Curve:
    """The likeliest curve near this one, given the chance that answers so scored were `right`.

    It goes by each answer's own score, so the answers need not be a random sample.
    """
    pivot = float(np.median(_log_odds(top)))
    odds, level = _log_odds(top) - pivot, curve.slope * pivot + curve.bias

    def surprise(change: Floats) -> float:
        line = curve.slope * np.exp(change[0]) * odds + level + change[1]
        likelihood = weights @ (
            right * scipy.special.log_expit(line) + (1 - right) * scipy.special.log_expit(-line)
        )
        return float(((change / _DOUBT) ** 2).sum() / 2 - likelihood)

    steeper, higher = scipy.optimize.minimize(surprise, np.zeros(2), bounds=[(-3, 3), (-9, 9)]).x
    slope = float(curve.slope * np.exp(steeper))
    return Curve(slope, float(level + higher - slope * pivot))
