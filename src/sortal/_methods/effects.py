"""Weighted least squares of an outcome on 0/1 columns, with robust standard errors."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from sortal._methods.head import Floats

# Rows whose leverage is worked out at once, so that memory stays flat.
_BLOCK_ROWS = 10_000
_TOLERANCE = 1e-8


class Fit(NamedTuple):
    """Each array has a value for each column. The intercept is left out."""

    effects: Floats
    robust_errors: Floats  # MacKinnon and White's HC3
    plain_errors: Floats  # where the outcome varies alike in every row
    is_identified: NDArray[np.bool_]  # false where other columns add up to this one
    degrees_of_freedom: int


def fit_effects(columns: sparse.csr_array, outcome: Floats, weights: Floats) -> Fit:
    """The weights are a survey's: a row that stands for more people is no more precise."""
    design = sparse.hstack([np.ones((len(outcome), 1)), columns], format="csr", dtype=float)
    weights = weights / weights.mean()

    def cross(row_weights: Floats) -> Floats:
        return np.asarray((design.T @ design.multiply(row_weights[:, None])).toarray())

    moments = cross(weights)
    inverse = np.linalg.pinv(moments, rcond=1e-10, hermitian=True)
    projection = np.diag(inverse @ moments)
    effects = inverse @ (design.T @ (weights * outcome))
    residuals = outcome - design @ effects

    blocks = (design[at : at + _BLOCK_ROWS] for at in range(0, len(outcome), _BLOCK_ROWS))
    leverage = weights * np.concatenate(
        [np.ravel(block.multiply(block @ inverse).sum(axis=1)) for block in blocks]
    )
    # A row that has a column to itself is fitted exactly, and says nothing of the spread.
    inflated = residuals / np.where(leverage < 1 - _TOLERANCE, 1 - leverage, np.inf)
    freedom = max(1, len(outcome) - round(projection.sum()))
    variance = weights @ residuals**2 / freedom

    def sandwich(row_weights: Floats) -> Floats:
        variances = ((inverse @ cross(row_weights)) * inverse).sum(axis=1)
        return np.asarray(np.sqrt(np.maximum(variances, 0))[1:])

    return Fit(
        effects[1:],
        sandwich((weights * inflated) ** 2),
        sandwich(weights**2 * variance),
        projection[1:] > 1 - 1e-6,
        freedom,
    )
