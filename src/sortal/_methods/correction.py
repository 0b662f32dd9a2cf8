"""Learning from lessons, on top of any head.

The taught score is `trust * untaught score + correction`, where the correction is a kernel ridge
regression on what the untaught score gets wrong. The trust and the ridge's penalty are those that
best predict each taught text from the others. So a few labels change little where the names work,
and take over where they do not.
"""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from sortal._methods.head import Floats, unit

_PENALTIES = (1000, 30, 10, 3, 1, 0.3, 0.1, 0.03)
_MOST_TRUST = 1.5
# The cost grows with the square of the texts that the kernel is measured from (Nystrom's method).
_MOST_ANCHORS, _MOST_TEXTS = 3000, 20_000
# The projected vectors' part in the kernel, and how much faster it falls with distance. They carry
# a lesson along its cluster, and the plain ones keep what a projection loses, such as sentiment.
_PROJECTED_SHARE, _PROJECTED_SHARPNESS = 0.7, 3


def _views(points: Floats, projection: Floats | None) -> list[Floats]:
    """The points as they are and, if there is a projection, through it."""
    return [points] if projection is None else [points, unit(points @ projection)]


def _kernel(points: list[Floats], anchors: list[Floats]) -> Floats:
    """Both are given as views."""
    plain = np.exp(points[0] @ anchors[0].T - 1)
    if len(points) == 1:
        return np.asarray(plain)
    projected = np.exp(_PROJECTED_SHARPNESS * (points[1] @ anchors[1].T - 1))
    return np.asarray(plain + _PROJECTED_SHARE * (projected - plain))


@dataclass(frozen=True)
class Correction:
    trust: float
    centre: Floats
    anchors: Floats
    coefficients: Floats
    projection: Floats | None = None
    # What it gives for each text that it was fitted on, from the others alone. It is not saved.
    held_out: Floats | None = field(default=None, repr=False)

    @cached_property
    def _anchor_views(self) -> list[Floats]:
        return _views(self.anchors.astype(np.float64), self.projection)

    def __call__(self, vectors: Floats, untaught: Floats) -> Floats:
        """It works in float64 only if the vectors are in float64."""
        points = unit(vectors - self.centre)
        anchors = [view.astype(points.dtype, copy=False) for view in self._anchor_views]
        near = _kernel(_views(points, self.projection), anchors)
        return np.asarray(self.trust * untaught + near @ self.coefficients)


def fit_correction(
    vectors: Floats,
    untaught: Floats,
    truths: Floats,
    weights: Floats,
    centre: Floats,
    projection: Floats | None,
    vouching: float = 1,
) -> Correction:
    """`untaught` and `truths` are on one scale, whose zero says nothing either way.

    The trust is fitted as if the untaught score were exactly right on `vouching` more texts.
    """
    points = unit(vectors[:_MOST_TEXTS] - centre).astype(np.float32)
    # Weighted least squares is plain least squares on rows scaled by the roots of their weights.
    roots = np.sqrt(weights[:_MOST_TEXTS, None] / weights.max()).astype(np.float32)
    untaught, truths = (roots * a[:_MOST_TEXTS].astype(np.float32) for a in (untaught, truths))
    anchors, anchor_roots = points[:_MOST_ANCHORS], roots[:_MOST_ANCHORS]
    kernel = (
        roots * _kernel(_views(points, projection), _views(anchors, projection)) * anchor_roots.T
    )
    basis, spectrum, to_anchors = _spectrum(kernel)
    both = np.stack([truths, untaught])
    along, squares = basis.T @ both, basis**2
    benefit = vouching * float((untaught**2).sum()) / len(points) + 1e-9

    def left_out(penalty: float) -> tuple[float, Floats]:
        """The best trust at this penalty, and each text's error when it is left out."""
        kept = (spectrum / (spectrum + penalty))[:, None]
        wanted, offered = (both - basis @ (kept * along)) / (1 - squares @ kept)
        ratio = (np.vdot(wanted, offered) + benefit) / (np.vdot(offered, offered) + benefit)
        trust = float(np.clip(ratio, 0, _MOST_TRUST))
        return trust, wanted - trust * offered

    # Rounded, so that where the texts cannot decide, the gentlest correction is taken.
    penalty = min(_PENALTIES, key=lambda each: round(float((left_out(each)[1] ** 2).sum()), 4))
    trust, errors = left_out(penalty)
    fitted = (spectrum / (spectrum + penalty))[:, None] * (along[0] - trust * along[1])
    coefficients = anchor_roots * (to_anchors @ fitted)
    return Correction(trust, centre, anchors, coefficients, projection, (truths - errors) / roots)


def _spectrum(kernel: Floats) -> tuple[Floats, Floats, Floats]:
    """The kernel's eigenvectors and eigenvalues, and the anchors' weights that give each vector."""
    values, vectors = _significant(kernel[: kernel.shape[1]])
    if len(kernel) == kernel.shape[1]:
        return vectors, values, vectors / values
    to_features = vectors / np.sqrt(values)
    features = kernel @ to_features
    values, vectors = _significant(features.T @ features)
    vectors = vectors / np.sqrt(values)
    return features @ vectors, values, to_features @ vectors


def _significant(matrix: Floats) -> tuple[Floats, Floats]:
    values, vectors = np.linalg.eigh(matrix)
    return values[values > 1e-3], vectors[:, values > 1e-3]
