"""Learning from lessons, on top of any head.

The taught score is `trust * untaught score + correction`, where the correction is a kernel ridge
regression on what the untaught score gets wrong. The trust and the ridge's penalty are those that
best predict each taught text from the others. So a few labels change little where the names work,
and take over where they do not. The kernel is that of the encoder's vectors, plus those of any
other views.

A rare criterion is the exception. Its lessons are all among the texts that the name likes best, so
they cannot show how much the name is worth. It gets a fixed `prior` in place of the untaught score.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from sortal._methods.head import Floats, Linear, unit
from sortal._methods.views import Features, ViewKernel, weigh_kernels

_PENALTIES = (1000, 30, 10, 3, 1, 0.3, 0.1, 0.03)
_MAX_TRUST = 1.5
# The cost grows with the square of the texts that the kernel is measured from (Nystrom's method).
_MAX_ANCHORS = 3000
MAX_LESSONS = 20_000  # that the regression reads
# The views are weighed on this many lessons, since each step of the search costs their cube.
_MAX_WEIGHED = 500
# A view with less weight than this changes too little to be worth reading.
_MIN_VIEW_WEIGHT = 0.08
# The projected vectors carry a lesson along its cluster, and the plain ones keep what a projection
# loses, such as sentiment. This is the projected ones' part in the vectors' kernel.
_PROJECTED_SHARE = 0.7
_PROJECTED_SHARPNESS = 3  # how much faster their kernel falls with distance
# Each standard deviation nearer to a rare criterion adds this to a text's chance, before lessons.
_PRIOR_SLOPE = 0.08
_PENALTY_WITH_A_PRIOR = 2


def _plain_and_projected(points: Floats, projection: Floats | None) -> list[Floats]:
    return [points] if projection is None else [points, unit(points @ projection)]


def _vector_kernel(points: list[Floats], anchors: list[Floats]) -> Floats:
    """Both are as `_plain_and_projected` gives them."""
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
    vector_weight: float = 1.0  # the rest of the weight is the other views'
    middle: ViewKernel | None = None
    words: ViewKernel | None = None
    judge: ViewKernel | None = None
    prior: Linear | None = None
    # What it gives for each text that it was fitted on, from the others alone. It is not saved.
    held_out: Floats | None = field(default=None, repr=False)

    @property
    def views(self) -> dict[str, ViewKernel]:
        """Those that it reads besides the vectors, by name."""
        named = {"middle": self.middle, "words": self.words, "judge": self.judge}
        return {name: kernel for name, kernel in named.items() if kernel}

    @cached_property
    def _exact_anchors(self) -> list[Floats]:
        return _plain_and_projected(self.anchors.astype(np.float64), self.projection)

    def __call__(self, vectors: Floats, untaught: Floats, features: Features) -> Floats:
        """It works in float64 only if the vectors are in float64."""
        points = unit(vectors - self.centre)
        anchors = [each.astype(points.dtype, copy=False) for each in self._exact_anchors]
        near = _vector_kernel(_plain_and_projected(points, self.projection), anchors)
        near *= self.vector_weight
        for name, kernel in self.views.items():
            near += kernel(features[name], points.dtype)
        if self.prior is not None:
            return _squash(self.prior(vectors) + near @ self.coefficients)
        return np.asarray(self.trust * untaught + near @ self.coefficients)


def _squash(values: Floats) -> Floats:
    """Into the scale's range, so that even the least likely texts keep their order."""
    return np.asarray(np.tanh(2 * values) / 2)


def fit_rare_prior(nearness: Linear, texts: Floats) -> Linear:
    """It takes every text for no match, but less firmly the nearer it is to the criterion."""
    scores = nearness(texts)
    slope = _PRIOR_SLOPE / max(float(scores.std()), 1e-3)
    weights = slope * nearness.weights
    biases = slope * (nearness.biases - scores.mean()) - 0.5
    return Linear(nearness.centre, np.vstack([weights, -weights]), np.hstack([biases, -biases]))


class TrainingSet(NamedTuple):
    """Each field has a row for each lesson, and they are in a random order."""

    vectors: Floats
    untaught: Floats  # on a scale whose zero says nothing either way
    truths: Floats  # on the same scale
    weights: Floats


def fit_correction(
    lessons: TrainingSet,
    features: Features,
    centre: Floats,
    projection: Floats | None,
    vouching: float = 1,
    prior: Linear | None = None,
) -> Correction:
    """`features` are the same lessons', in each view that may be used.

    The trust is fitted as if the untaught score were exactly right on `vouching` more texts.
    """
    vectors, untaught, truths, weights = (each[:MAX_LESSONS] for each in lessons)
    untaught = untaught if prior is None else prior(vectors)
    points = unit(vectors - centre).astype(np.float32)
    anchors = points[:_MAX_ANCHORS]
    kernel = _vector_kernel(*(_plain_and_projected(x, projection) for x in (points, anchors)))
    vector_weight, views = _weigh_views(kernel, features, truths, untaught)
    kernel *= vector_weight
    for name, view in views.items():
        kernel += _among_lessons(view, features[name][:MAX_LESSONS])

    # Weighted least squares is plain least squares on rows scaled by the roots of their weights.
    roots = np.sqrt(weights[:, None] / weights.max()).astype(np.float32)
    anchor_roots = roots[:_MAX_ANCHORS]
    kernel *= roots
    kernel *= anchor_roots.T
    truths, untaught = (roots * each.astype(np.float32) for each in (truths, untaught))
    if prior is None:
        trust, coefficients, errors = _ridge(kernel, truths, untaught, vouching)
        held_out = (truths - errors) / roots
    else:
        trust = 1.0
        coefficients, errors = _fixed_ridge(kernel, truths - untaught)
        held_out = _squash((truths - errors) / roots)
    parts: dict[str, Any] = {"vector_weight": vector_weight, "prior": prior, **views}
    return Correction(
        trust, centre, anchors, anchor_roots * coefficients, projection, **parts, held_out=held_out
    )


def _weigh_views(
    vector_kernel: Floats, features: Features, truths: Floats, untaught: Floats
) -> tuple[float, dict[str, ViewKernel]]:
    """The vectors' weight, and each view that earns one."""
    first = slice(_MAX_WEIGHED)
    views = {
        name: ViewKernel.of(rows[:_MAX_ANCHORS], standardise=name != "words")
        for name, rows in features.items()
        if rows[first].any()
    }
    if not views:
        return 1.0, {}
    kernels = [vector_kernel[first, first]]
    for name, view in views.items():
        of_the_first = replace(view, anchors=view.anchors[first])
        kernels.append(_among_lessons(of_the_first, features[name][first]))
    weights = weigh_kernels(kernels, truths[first], untaught[first])
    weights[1:][weights[1:] < _MIN_VIEW_WEIGHT] = 0
    vector_weight, *view_weights = (weights / weights.sum()).tolist()
    pairs = zip(views.items(), view_weights, strict=True)
    return vector_weight, {
        name: replace(view, weight=weight) for (name, view), weight in pairs if weight
    }


def _among_lessons(view: ViewKernel, features: Floats) -> Floats:
    """The kernel between lessons and the anchors, which are the first of them.

    A lesson that the view has not read is like no other, and wholly like itself.
    """
    kernel = view(features, np.float32)
    np.fill_diagonal(kernel, view.weight)
    return kernel


def _ridge(
    kernel: Floats, truths: Floats, untaught: Floats, vouching: float
) -> tuple[float, Floats, Floats]:
    """The trust, the anchors' coefficients, and each lesson's error when it is left out."""
    basis, spectrum, to_anchors = _spectrum(kernel)
    both = np.stack([truths, untaught])
    along, squares = basis.T @ both, basis**2
    benefit = vouching * float((untaught**2).sum()) / len(kernel) + 1e-9

    def leave_one_out(penalty: float) -> tuple[float, Floats]:
        kept = (spectrum / (spectrum + penalty))[:, None]
        wanted, offered = (both - basis @ (kept * along)) / (1 - squares @ kept)
        ratio = (np.vdot(wanted, offered) + benefit) / (np.vdot(offered, offered) + benefit)
        trust = float(np.clip(ratio, 0, _MAX_TRUST))
        return trust, wanted - trust * offered

    def squared_error(penalty: float) -> float:
        # Rounded, so that where the texts cannot decide, the gentlest correction is taken.
        return round(float((leave_one_out(penalty)[1] ** 2).sum()), 4)

    penalty = min(_PENALTIES, key=squared_error)
    trust, errors = leave_one_out(penalty)
    fitted = (spectrum / (spectrum + penalty))[:, None] * (along[0] - trust * along[1])
    return trust, to_anchors @ fitted, errors


def _fixed_ridge(kernel: Floats, residuals: Floats) -> tuple[Floats, Floats]:
    """The anchors' coefficients, and each lesson's error when it is left out."""
    basis, spectrum, to_anchors = _spectrum(kernel)
    kept = (spectrum / (spectrum + _PENALTY_WITH_A_PRIOR))[:, None]
    fitted = kept * (basis.T @ residuals)
    return to_anchors @ fitted, (residuals - basis @ fitted) / (1 - basis**2 @ kept)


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
