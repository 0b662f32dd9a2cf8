"""Learning from true labels, on top of any head.

The taught score is `trust * untaught score + correction`, where the correction is a kernel ridge
regression on what the untaught score gets wrong. The trust and the ridge's penalty are those that
best predict each taught text from the others. So a few labels change little where the names work,
and take over where they do not.
"""

from dataclasses import dataclass

import numpy as np

from sortal._methods.head import Floats, unit

_PENALTIES = (1000, 30, 10, 3, 1, 0.3, 0.1, 0.03)
_MOST_TRUST = 1.5
# The cost grows with the square of the texts that the kernel is measured from (Nystrom's method).
_MOST_ANCHORS, _MOST_TEXTS = 3000, 20_000


def _kernel(points: Floats, anchors: Floats) -> Floats:
    return np.asarray(np.exp(points @ anchors.T - 1))


@dataclass(frozen=True)
class Correction:
    trust: float
    centre: Floats
    anchors: Floats
    coefficients: Floats

    def __call__(self, vectors: Floats, untaught: Floats) -> Floats:
        near = _kernel(unit(vectors - self.centre), self.anchors)
        return np.asarray(self.trust * untaught + near @ self.coefficients)


def fit_correction(vectors: Floats, untaught: Floats, truths: Floats, centre: Floats) -> Correction:
    """`untaught` and `truths` are on one scale, whose zero says nothing either way."""
    points = unit(vectors[:_MOST_TEXTS] - centre).astype(np.float32)
    untaught, truths = (a[:_MOST_TEXTS].astype(np.float32) for a in (untaught, truths))
    basis, spectrum, to_anchors = _spectrum(points, points[:_MOST_ANCHORS])
    both = np.stack([truths, untaught])
    along, squares = basis.T @ both, basis**2
    # One imaginary text on which the untaught score is exactly right.
    benefit = float((untaught**2).sum()) / len(points) + 1e-9

    def left_out(penalty: float) -> tuple[float, float, float]:
        kept = (spectrum / (spectrum + penalty))[:, None]
        wanted, offered = (both - basis @ (kept * along)) / (1 - squares @ kept)
        ratio = (np.vdot(wanted, offered) + benefit) / (np.vdot(offered, offered) + benefit)
        trust = float(np.clip(ratio, 0, _MOST_TRUST))
        # Rounded, so that where the texts cannot decide, the gentlest correction is taken.
        return round(float(((wanted - trust * offered) ** 2).sum()), 4), -penalty, trust

    _, penalty, trust = min(map(left_out, _PENALTIES))
    fitted = (spectrum / (spectrum - penalty))[:, None] * (along[0] - trust * along[1])
    return Correction(trust, centre, points[:_MOST_ANCHORS], to_anchors @ fitted)


def _spectrum(points: Floats, anchors: Floats) -> tuple[Floats, Floats, Floats]:
    """The kernel's eigenvectors and eigenvalues, and the anchors' weights that give each vector."""
    values, vectors = _significant(_kernel(anchors, anchors))
    if len(points) == len(anchors):
        return vectors, values, vectors / values
    to_features = vectors / np.sqrt(values)
    features = _kernel(points, anchors) @ to_features
    values, vectors = _significant(features.T @ features)
    vectors = vectors / np.sqrt(values)
    return features @ vectors, values, to_features @ vectors


def _significant(matrix: Floats) -> tuple[Floats, Floats]:
    values, vectors = np.linalg.eigh(matrix)
    return values[values > 1e-3], vectors[:, values > 1e-3]
