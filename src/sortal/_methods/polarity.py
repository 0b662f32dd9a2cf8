"""A linear head that tells praise, complaints and plain statements apart."""

import numpy as np

from sortal._methods.head import Floats, Linear, unit
from sortal._methods.logistic import expit

POSITIVE, NEGATIVE, NEUTRAL = range(3)
# A strong penalty, since a closer fit learns the samples' style and carries over less well.
_INVERSE_PENALTY = 1.0
# The penalty leaves the log odds about this many times too small.
_SHARPENING = 2.5
# The weight of a teacher's answer on the user's own texts, against a sample opinion.
_ANSWER_WEIGHT = 2.0
# In log odds. People seldom name a subject in feedback without meaning praise or blame by it.
_NEUTRAL_HANDICAP = 1.5
# The judge's log odds are about this many times too sure, beside the head's.
_JUDGES_EXCESS = 3.0
# The judge finds a point neutral where its log odds for both feelings are below this,
_NOT_ENTAILED = -6.0
# and they differ by less than this.
_NO_LEANING = 2.0


def fit_polarity(samples: Floats, vectors: Floats, answers: Floats) -> Linear:
    """`samples` come in threes, and `answers` hold three chances for each of `vectors`.

    Both are in the order of the head's scores: positive, negative and neutral.
    """
    from sklearn.linear_model import LogisticRegression  # which would slow every start

    centre = samples.mean(axis=0)
    points = unit(np.vstack([samples, vectors]) - centre)
    sample_answers = np.tile(np.eye(3), (len(samples) // 3, 1))
    weights = np.vstack([sample_answers, _ANSWER_WEIGHT * answers])
    # A point counts once for each answer that it may have, by that answer's chance.
    rows, classes = weights.nonzero()
    fitted = LogisticRegression(C=_INVERSE_PENALTY, max_iter=1000)
    fitted.fit(points[rows], classes, weights[rows, classes])
    biases = _SHARPENING * fitted.intercept_.astype(np.float32)
    biases[NEUTRAL] -= _NEUTRAL_HANDICAP
    return Linear(centre, _SHARPENING * fitted.coef_.astype(np.float32), biases)


def measure_margins(scores: Floats) -> Floats:
    """How far each point's likeliest answer leads the next."""
    _, second, first = np.sort(scores, axis=1).T
    return np.asarray(first - second)


def blend_with_judge(scores: Floats, positive: Floats, negative: Floats) -> Floats:
    """Three chances for each point, from the head's scores and the judge's two log odds.

    The two are about as often right, and wrong on different points, so both have a say.
    """
    leaning = positive - negative
    neutral = (np.maximum(positive, negative) < _NOT_ENTAILED) & (np.abs(leaning) < _NO_LEANING)
    likes = expit(leaning / _JUDGES_EXCESS + scores[:, POSITIVE] - scores[:, NEGATIVE])
    return np.column_stack([likes * ~neutral, (1 - likes) * ~neutral, neutral])
