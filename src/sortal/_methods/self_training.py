"""One encoder's view of a collection: from a soft assignment of its texts to a better one.

The steps are numbered as in docs/method.md. benchmarks/accuracy/ablation.py takes each out in turn.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import scipy

from sortal._methods import catch_all
from sortal._methods.evidence import Evidence, Ints
from sortal._methods.head import Floats, Linear, softmax, unit

_ROUNDS = 7
# As a fraction of the typical name score, so that it suits any encoder and any labels.
_TEMPERATURE = 0.47
# Imaginary members at the place where the name points. They hold an absent class still.
_IMAGINARY_MEMBERS = 0.5
_MOST_LEARNED = 0.73  # the discriminant's greatest weight against the name
_TEXTS_FOR_HALF = 230  # that earn it half of that weight
_WHITENING = 0.7  # how far variation within classes is discounted
_TEXTS_FOR_COVARIANCE = 1000  # that are needed to half trust the estimate of that variation
# Shares count in full once their divergence from even is this fraction of its greatest value.
_CLEARLY_UNEVEN = 0.37
_UNEVEN_POWER = 1.6  # so that a slight unevenness, which names alone can cause, counts for little
_CLEARLY_RARE = 0.5  # below this fraction of an even share, a class's share always counts
_EVEN_TEXTS = 10  # imaginary ones, spread evenly, that keep a small sample from looking uneven
_EVEN_PAIRS = 30  # of texts, likewise
_TEXTS_FOR_CENTRE = 5  # with so few, the collection's mean says as much as the background's
TEXTS_FOR_CATCH_ALL = 30  # with fewer, the classes are too thin to measure nearness from


@dataclass(frozen=True)
class _Names:
    """The labels as directions. With a catch-all, its blank label is the last."""

    directions: Floats  # each label against the labels' mean
    general: Floats  # the background's mean
    projection: Floats  # onto the span of the directions

    @classmethod
    def of(cls, evidence: Evidence) -> "_Names":
        labels = evidence.labels
        if evidence.blank is not None:
            labels = np.vstack([labels, evidence.blank])
        general = evidence.background.mean(axis=0)
        directions = unit(labels - labels.mean(axis=0))
        projection = np.linalg.pinv(directions, rcond=1e-4) @ directions
        return cls(directions, general, projection)

    def anchored(self, point: Floats, extent: float = 1.0) -> Floats:
        """`point`, moved to where general text lies along every direction that a name spans."""
        return np.asarray(point + extent * (self.general - point) @ self.projection)


class Opinion(NamedTuple):
    """Each field has a row for each text. Opinions can be averaged, over views or neighbours."""

    logits: Floats  # a column for each named label
    nearness: Floats | None  # with a catch-all: see `catch_all.relative_nearness`

    @property
    def labels(self) -> Ints:
        """Each text's label, where the catch-all is the last."""
        best: Ints = self.logits.argmax(axis=1)
        if self.nearness is None:
            return best
        return np.where(catch_all.remote(self.nearness), self.logits.shape[1], best)

    def membership(self) -> Floats:
        shares = softmax(self.logits)
        if self.nearness is None:
            return shares
        far = catch_all.remote(self.nearness)[:, None]
        return np.hstack([shares * ~far, far])


class View:
    """It starts from the names alone, and each `refit` replaces its scorer and its opinion."""

    def __init__(self, evidence: Evidence) -> None:
        self.evidence, self.texts, self._names = evidence, evidence.texts, _Names.of(evidence)
        names, named = self._names, len(evidence.labels)
        self.scorer = Linear(names.general, names.directions[:named], np.zeros(named, np.float32))
        self.nearness = None if evidence.blank is None else catch_all.nearness_to_names(evidence)
        self.learns_nearness = self.nearness is not None and len(self.texts) >= TEXTS_FOR_CATCH_ALL
        self.faithfulness = 0.0  # the mean cosine between a text's class and that class's name
        self.unevenness = 0.0  # of the classes' sizes, from 0 to 1
        self.typical = 1.0  # a member's score for its own label

    def self_train(self) -> None:
        """Steps 1 to 7, on one or more texts."""
        names, count = self._names, len(self.texts)
        typical = np.sqrt(np.mean((unit(self.texts - names.general) @ names.directions.T) ** 2))
        self.temperature = _TEMPERATURE * max(float(typical), 1e-6)
        self._deviations = self.texts - self.texts.mean(axis=0)
        self._covariance = self._deviations.T @ self._deviations / count
        first = self.nearness
        if self.learns_nearness:
            first = catch_all.starting_nearness(self.evidence)
        self.opinion = Opinion(
            self.scorer(self.texts) / self.temperature, catch_all.settled(first, self.texts)
        )
        self.from_names = self.opinion.logits.argmax(axis=1)
        for _ in range(_ROUNDS):
            self.refit(self.opinion.membership())

    def refit(self, membership: Floats) -> None:
        names, texts, named = self._names, self.texts, len(self.scorer.weights)
        sizes, centroids = membership.sum(axis=0), _centroids(texts, membership, names)
        self.unevenness = _unevenness(membership[:, :named])
        centre = _centre(centroids, names, self.unevenness, len(texts))
        learned = _discriminants(centroids - centre, self._deviations, self._covariance, membership)
        faithfulness = (unit(centroids - centre) * names.directions).sum(axis=1)
        trust = _MOST_LEARNED * len(texts) / (len(texts) + _TEXTS_FOR_HALF)  # step 6
        weights = unit((1 - trust) * names.directions + trust * learned)
        priors = _priors(sizes[:named], self.unevenness)
        self.scorer = Linear(centre, weights[:named], self.temperature * priors)
        self.faithfulness = float(np.average(faithfulness, weights=sizes))
        # With many labels, each table of texts by labels is large. So the old one is dropped
        # first, and the new one is changed in place.
        del self.opinion
        scores = unit(texts - centre) @ weights.T
        nearness: Floats | None
        if self.learns_nearness:
            self.nearness = catch_all.nearness_to_classes(centre, weights)
            nearness, self.typical = catch_all.relative_nearness(scores, membership)
        else:
            nearness = catch_all.settled(self.nearness, texts)
        logits = scores[:, :named]
        logits /= self.temperature
        logits += priors
        self.opinion = Opinion(logits, nearness)


def _centroids(texts: Floats, membership: Floats, names: _Names) -> Floats:
    """Step 2: the mean of each class's members, real and imaginary."""
    origin = names.anchored(texts.mean(axis=0))
    sums, sizes = membership.T @ texts, membership.sum(axis=0)[:, None]
    reach = ((sums - sizes * origin) * names.directions).sum() / len(texts)
    imaginary = origin + reach * names.directions
    return np.asarray((sums + _IMAGINARY_MEMBERS * imaginary) / (sizes + _IMAGINARY_MEMBERS))


def _unevenness(membership: Floats) -> float:
    """Step 3: from 0 to 1. It rises slowly, as names make even classes look a little uneven.

    It goes by the chance that two different texts share a class, which unlike the entropy of
    the shares is unbiased where there are more labels than texts.
    """
    classes = membership.shape[1]
    if classes == 1:
        return 0.0
    sizes, weights = membership.sum(axis=0), membership.sum(axis=1)
    pairs = sizes.sum() ** 2 - weights @ weights
    alike = sizes @ sizes - np.vdot(membership, membership)
    times_even = (classes * alike + _EVEN_PAIRS) / (pairs + _EVEN_PAIRS)
    divergence = np.log(max(times_even, 1)) / np.log(classes)
    return float(min(divergence / _CLEARLY_UNEVEN, 1) ** _UNEVEN_POWER)


def _priors(sizes: Floats, uneven: float) -> Floats:
    """Step 7: the log of each class's share against an even one, as far as it can be believed."""
    sizes = sizes + min(1, _EVEN_TEXTS / len(sizes))
    times_even = sizes / sizes.mean()
    rarity = np.log(np.minimum(1, times_even / _CLEARLY_RARE))
    return np.asarray(uneven * np.log(times_even) + (1 - uneven) * rarity)


def _centre(centroids: Floats, names: _Names, uneven: float, count: int) -> Floats:
    """Step 4: the point that is neutral between the labels. Every class counts alike.

    In an uneven collection the small classes' centroids are only the edges of the large ones,
    so there the background says where neutral is.
    """
    centre = names.anchored(centroids.mean(axis=0), uneven)
    return np.asarray(
        names.general + (centre - names.general) * count / (count + _TEXTS_FOR_CENTRE)
    )


def _discriminants(
    offsets: Floats, deviations: Floats, covariance: Floats, membership: Floats
) -> Floats:
    """Step 5: shrunken linear discriminants, which discount what varies inside every class."""
    count, width = deviations.shape
    between = membership.T @ deviations / np.sqrt(membership.sum(axis=0)[:, None] + 1e-6)
    within = (covariance - between.T @ between / count) / (np.trace(covariance) / width + 1e-9)
    strength = _WHITENING * count / (count + _TEXTS_FOR_COVARIANCE)
    matrix = np.eye(width, dtype=within.dtype) + strength * within
    return unit(scipy.linalg.solve(matrix, offsets.T, assume_a="pos", check_finite=False).T)
