"""Views of a text, besides the encoder's vector, that lessons can be learned through.

A view turns a text into a row of features. The encoder's middle layers hold its form, the hashed
words its wording, and the judge's state its feeling. No view wins everywhere and a wrong one costs
accuracy, so each is weighed by how well it predicts lessons that it has not seen.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import scipy
from numpy.typing import NDArray

from sortal._methods.head import Floats, Sparse, unit

# Under each view's name, a row for each text. A row of zeros is a text that the view has not read.
Features = Mapping[str, NDArray[Any]]

# Words and pairs of words are hashed into this many buckets. More gain nothing, and with so few
# each bucket stands for a great many words. Stored models depend on it.
WORD_BUCKETS = 2048
# A text's opening says most about what kind of text it is, so later tokens count for less.
_FIRST_WEIGHT = 40  # large, because the sums are kept as whole numbers
_PLACE_OF_HALF_WEIGHT = 16
_PAIR_WEIGHT = 0.5
# The noise, against the views' joint weight of 1, that is expected before any lesson is seen.
_EXPECTED_NOISE = 0.2
# The search for the weights, which runs over their logarithms.
_LOG_WEIGHT_BOUNDS = (-6, 3)
_SEARCH_STEPS = 12


def hash_words(tokens: Sparse) -> NDArray[np.int8]:
    """Each text's distinct tokens and pairs of tokens, added with random signs into buckets.

    A row of `tokens` lists a text's tokens in the order in which they come.
    """
    lengths = np.diff(tokens.indptr)
    rows = np.repeat(np.arange(len(lengths), dtype=np.uint64), lengths)
    singles = tokens.indices.astype(np.uint64)
    previous = np.roll(singles, 1) + np.uint64(2)
    previous[tokens.indptr[:-1][lengths > 0]] = 1  # the start of a text counts as a token
    half = np.uint64(32)
    hashes = _scramble(np.concatenate([singles, previous << half | singles])) >> half
    keys, first_uses = np.unique(np.concatenate([rows, rows]) << half | hashes, return_index=True)
    distinct = keys.astype(np.int64)

    places = np.arange(len(singles)) - np.repeat(tokens.indptr[:-1], lengths)
    weights = _FIRST_WEIGHT / (1 + places / _PLACE_OF_HALF_WEIGHT)
    weights = np.concatenate([weights, _PAIR_WEIGHT * weights])[first_uses]
    cells = (distinct >> 32) * WORD_BUCKETS + distinct % WORD_BUCKETS
    signs = 1 - 2 * (distinct >> 31 & 1)
    sums = np.bincount(cells, signs * weights, len(lengths) * WORD_BUCKETS)
    return sums.reshape(-1, WORD_BUCKETS).round().clip(-127, 127).astype(np.int8)


def _scramble(keys: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """A multiplicative hash, with two of SplitMix64's constants."""
    mixed = keys * np.uint64(0x9E3779B97F4A7C15)
    mixed ^= mixed >> np.uint64(29)
    return np.asarray(mixed * np.uint64(0xBF58476D1CE4E5B9))


@dataclass(frozen=True)
class ViewKernel:
    """How alike texts are to the anchors, which are taught texts, in one view."""

    weight: float
    mean: Floats
    scale: Floats
    anchors: Floats  # as points

    @classmethod
    def of(cls, features: NDArray[Any], *, standardise: bool) -> Self:
        """With these texts as its anchors. Features are measured from their mean among those."""
        read = unit(features[features.any(axis=1)].astype(np.float32))
        spread = read.std(axis=0)
        # A feature that hardly varies among so few texts must not count for very much.
        scale = spread + spread.mean() + np.float32(1e-9) if standardise else np.ones_like(spread)
        blank = cls(1.0, read.mean(axis=0), scale, np.zeros(0))
        return replace(blank, anchors=blank.points(features, np.float32).astype(np.float16))

    def points(self, features: NDArray[Any], precision: Any) -> Floats:
        standardised = (unit(features.astype(precision)) - self.mean) / self.scale
        return np.asarray(unit(standardised) * features.any(axis=1, keepdims=True))

    @cached_property
    def _exact_anchors(self) -> Floats:
        return self.anchors.astype(np.float64)

    def __call__(self, features: NDArray[Any], precision: Any) -> Floats:
        """It is 0 for unrelated texts, so a view teaches nothing about texts unlike its lessons."""
        anchors = self._exact_anchors if precision == np.float64 else self.anchors.astype(precision)
        cosines = self.points(features, precision) @ anchors.T
        return np.asarray(np.expm1(cosines) * (self.weight / float(np.expm1(1))))


def weigh_kernels(kernels: Sequence[Floats], truths: Floats, untaught: Floats) -> Floats:
    """The weights, which sum to 1, under which each lesson is best predicted from those before it.

    That is the marginal likelihood of a Gaussian process, on what the untaught scores get wrong.
    A weight that the lessons say little about stays near an even share.
    """
    count = len(truths)
    stacked = np.array([*kernels, np.eye(count)], np.float64)
    start = np.log([*np.full(len(kernels), 1 / len(kernels)), _EXPECTED_NOISE])

    def surprise_and_gradient(log_weights: Floats) -> tuple[float, Floats]:
        weights = np.exp(log_weights)
        covariance = np.tensordot(weights, stacked, 1)
        inverse = np.linalg.inv(covariance)
        solved_truths, solved_untaught = inverse @ truths, inverse @ untaught
        trust = np.vdot(solved_truths, untaught) / (np.vdot(solved_untaught, untaught) + 1e-9)
        trust = max(trust, 0)
        coefficients = solved_truths - trust * solved_untaught
        misfit = np.vdot(coefficients, truths - trust * untaught) + 1e-9
        surprise = count * np.log(misfit) + np.linalg.slogdet(covariance)[1]
        slopes = inverse - count / misfit * coefficients @ coefficients.T
        gradient = weights * (stacked.reshape(len(stacked), -1) @ slopes.ravel())
        moved = log_weights - start
        return float(surprise + moved @ moved / 2), gradient + moved

    found = scipy.optimize.minimize(
        surprise_and_gradient,
        start,
        jac=True,
        method="L-BFGS-B",
        bounds=[_LOG_WEIGHT_BOUNDS] * len(start),
        options={"maxiter": _SEARCH_STEPS, "ftol": 1e-4},
    )
    weights = np.exp(found.x[:-1])
    return np.asarray(weights / weights.sum())
