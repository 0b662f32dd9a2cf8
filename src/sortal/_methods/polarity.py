"""A linear head that tells positive from negative and neutral."""

import numpy as np
from sklearn.linear_model import LogisticRegression

from sortal._methods.evidence import Ints
from sortal._methods.head import Floats, Linear, unit

POSITIVE, NEGATIVE, NEUTRAL = range(3)
_INVERSE_PENALTY = 10  # the usual strength for a few hundred unit vectors


def fit_polarity(vectors: Floats, answers: Ints, centre: Floats) -> Linear:
    """Each of the three answers has to occur."""
    fitted = LogisticRegression(C=_INVERSE_PENALTY, max_iter=1000)
    fitted.fit(unit(vectors - centre), answers)
    return Linear(centre, fitted.coef_.astype(np.float32), fitted.intercept_.astype(np.float32))
