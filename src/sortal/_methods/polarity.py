"""A linear head that tells positive from negative, and both from a plain statement."""

import numpy as np
from scipy.special import expit

from sortal._methods.head import Floats, Linear, unit

POSITIVE, NEGATIVE, NEUTRAL = range(3)
_INVERSE_PENALTY = 10  # the usual strength for a few hundred unit vectors
_ANSWER_WEIGHT = 0.5  # of a teacher's answer, against a sample opinion
# In log odds. Facts such as "near the station" are often meant as praise or blame, so the head
# calls a point neutral only where that is clear.
CAUTION = 1.5
# The judge's log odds are about this many times too sure, beside the head's.
_JUDGES_EXCESS = 3.0
# It finds a point neutral where it entails neither feeling, and does not lean to one.
_NOT_ENTAILED, _NO_LEANING = -6.0, 2.0


def fit_polarity(samples: Floats, vectors: Floats, answers: Floats) -> Linear:
    """`samples` come in threes, and `answers` hold three chances for each of `vectors`.

    Both are in the order of the head's scores: positive, negative and neutral.
    """
    centre = samples.mean(axis=0)
    points = unit(np.vstack([samples, vectors]) - centre)
    weights = np.vstack([np.tile(np.eye(3), (len(samples) // 3, 1)), _ANSWER_WEIGHT * answers])
    positive, negative, neutral = weights.T
    leaning = _logistic(points, positive, negative)
    plainness = _logistic(points, neutral, positive + negative)
    plainness[-1] -= CAUTION
    rows = np.array([leaning / 2, -leaning / 2, plainness], np.float32)
    return Linear(centre, rows[:, :-1].copy(), rows[:, -1].copy())


def _logistic(points: Floats, yes: Floats, no: Floats) -> Floats:
    """The coefficients and then the intercept. Each point counts as a yes and as a no."""
    from sklearn.linear_model import LogisticRegression  # which would slow every start

    fitted = LogisticRegression(C=_INVERSE_PENALTY, max_iter=1000)
    fitted.fit(np.vstack([points, points]), np.repeat([1, 0], len(points)), np.append(yes, no))
    return np.append(fitted.coef_, fitted.intercept_)


def doubt(scores: Floats) -> Floats:
    """From the head's scores: high where it leans neither way, or the point may be neutral."""
    leaning = np.abs(scores[:, POSITIVE])
    return np.asarray(np.maximum(scores[:, NEUTRAL] + CAUTION, 0) - 2 * leaning)


def with_judge(scores: Floats, positive: Floats, negative: Floats) -> Floats:
    """Three chances for each point, from the head's scores and the judge's two log odds.

    The two are about as often right, and wrong on different points, so both have a say.
    """
    leaning = positive - negative
    neutral = (np.maximum(positive, negative) < _NOT_ENTAILED) & (np.abs(leaning) < _NO_LEANING)
    likes = expit(leaning / _JUDGES_EXCESS + scores[:, POSITIVE] - scores[:, NEGATIVE])
    return np.column_stack([likes * ~neutral, (1 - likes) * ~neutral, neutral])
