"""The `auto` method: learn from the unlabelled collection, whatever its class sizes.

The names give a first soft assignment. Each round then fits a discriminant to the assignment,
blends it with the names, and assigns again. The steps are numbered as in docs/method.md.
The constants were chosen together, on the sets and resamplings of benchmarks/.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import solve

from sortal._methods import catch_all
from sortal._methods.evidence import Evidence
from sortal._methods.head import Floats, Head, Linear, softmax, unit

_ROUNDS = 7
# As a fraction of the typical name score, so that it suits any encoder and any labels. That is
# for ten labels. With more, each class has fewer texts, and gains from sharing its neighbours'.
_TEMPERATURE, _TEMPERATURE_GROWTH = 0.47, 0.1
_FIRST_SHARPNESS = 1.3
# Imaginary members at the place where the name points. They hold an absent class still.
_IMAGINARY_MEMBERS = 0.5
# The discriminant's greatest weight against the name, and the texts that earn half of it.
_MOST_LEARNED, _TEXTS_FOR_HALF = 0.73, 230
# A class whose centroid has a lower cosine than this with its name is drifting away from it.
_FAITHFUL = 0.25
# How far variation within classes is discounted, and the texts needed to half trust it.
_WHITENING, _TEXTS_FOR_COVARIANCE = 0.7, 1000
_NAME_LIKENESS = 0.07  # the weight of plain likeness to the name, against no other label
# Shares count in full once their divergence from even is this fraction of its greatest value.
_CLEARLY_UNEVEN, _UNEVEN_POWER = 0.4, 1.6
_CLEARLY_RARE = 0.5  # below this fraction of an even share, a class's share always counts
# Imaginary texts, and pairs of texts, spread evenly. They keep a small sample from looking uneven.
_EVEN_TEXTS, _EVEN_PAIRS = 10, 30
_TEXTS_FOR_CENTRE = 5  # with so few, the collection's mean says as much as the background's
_TEXTS_FOR_CATCH_ALL = 30  # with fewer, the classes are too thin to measure nearness from
# From a corpus: about this many texts in all, so that a collection as large borrows none. They
# are a small part of the corpus, or they would be no neighbours.
_BORROWED, _MOST_NEIGHBOURS, _SELECTIVITY = 600, 20, 10
# Texts that are too few to cover the labels have neighbours that are just as lopsided.
_FOR_EACH_TEXT_A_LABEL = 3
# Reported scores use a temperature of their own, at which they come closest to probabilities.
_REPORTED_TEMPERATURE = 0.07


@dataclass(frozen=True)
class _Names:
    """The labels as directions. With a catch-all, its blank label is the last."""

    directions: Floats  # each label against the labels' mean
    likeness: Floats  # each label against general text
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
        return cls(directions, unit(labels - general), general, projection)

    def anchored(self, point: Floats, extent: float = 1.0) -> Floats:
        """`point`, moved to where general text lies along every direction that a name spans."""
        return np.asarray(point + extent * (self.general - point) @ self.projection)


def fit_auto(evidence: Evidence) -> Head:
    evidence = _with_neighbours(evidence)
    names, texts = _Names.of(evidence), evidence.texts
    count, named = len(texts), len(evidence.labels)
    has_catch_all = evidence.blank is not None
    weights = unit(names.directions + _NAME_LIKENESS * names.likeness)
    scorer = Linear(names.general, weights[:named], np.zeros(named, np.float32))
    nearness = catch_all.nearness_to_names(evidence) if has_catch_all else None
    if count == 0:
        return Head(scorer, _REPORTED_TEMPERATURE, nearness)

    typical = np.sqrt(np.mean((unit(texts - names.general) @ names.directions.T) ** 2))
    temperature = _TEMPERATURE * (named / 10) ** _TEMPERATURE_GROWTH * max(float(typical), 1e-6)
    refines_catch_all = has_catch_all and count >= _TEXTS_FOR_CATCH_ALL
    if refines_catch_all:
        nearness = catch_all.starting_nearness(evidence)
        plausible = catch_all.plausible_share(evidence)
    membership = _assign(evidence, scorer, nearness, temperature / _FIRST_SHARPNESS)
    deviations = texts - texts.mean(axis=0)
    covariance = deviations.T @ deviations / count

    for _ in range(_ROUNDS):
        sizes = membership.sum(axis=0)
        centroids = _centroids(texts, membership, names)
        uneven = _unevenness(membership[:, :named])
        centre = _centre(centroids, names, uneven, count)
        learned = _discriminants(centroids - centre, deviations, covariance, membership)
        trust = _trust(centroids - centre, names, count)[:, None]
        weights = unit(
            (1 - trust) * names.directions + trust * learned + _NAME_LIKENESS * names.likeness
        )
        scorer = Linear(centre, weights[:named], temperature * _priors(sizes[:named], uneven))
        if refines_catch_all:
            nearness = catch_all.nearness_to_classes(texts, membership, centre, weights, plausible)
        membership = _assign(evidence, scorer, nearness, temperature)
    return Head(scorer, _REPORTED_TEMPERATURE, nearness)


def _with_neighbours(evidence: Evidence) -> Evidence:
    """A small collection, joined by the external texts that are nearest to its own."""
    corpus, texts, general = evidence.corpus, evidence.texts, evidence.background.mean(axis=0)
    if corpus is None or not len(texts):
        return evidence
    wanted = min(_BORROWED, len(corpus) // _SELECTIVITY)
    earned = _FOR_EACH_TEXT_A_LABEL * len(texts) // len(evidence.labels)
    if not (each := min(_MOST_NEIGHBOURS, earned, wanted // len(texts))):
        return evidence
    found = corpus.vectors(np.unique(np.concatenate(corpus.nearest(unit(texts - general), each))))
    # A corpus keeps directions from general text. Each is followed out to the unit sphere.
    along = found @ general
    borrowed = general + found * (np.sqrt(along**2 + 1 - general @ general) - along)[:, None]
    return replace(evidence, texts=np.vstack([texts, borrowed]))


def _assign(
    evidence: Evidence, scorer: Linear, nearness: Linear | None, temperature: float
) -> Floats:
    """Steps 1 and 7: each text's soft membership."""
    membership = softmax(scorer(evidence.texts) / temperature)
    if nearness is not None:
        far = nearness(evidence.texts).max(axis=1, keepdims=True) < 0
        membership = np.hstack([membership * ~far, far])
    return membership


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
    return unit(solve(matrix, offsets.T, assume_a="pos", check_finite=False).T)


def _trust(offsets: Floats, names: _Names, count: int) -> Floats:
    """Step 6: each discriminant's weight against its name."""
    faithful = np.clip((unit(offsets) * names.directions).sum(axis=1) / _FAITHFUL, 0, 1)
    return np.asarray(_MOST_LEARNED * count / (count + _TEXTS_FOR_HALF) * faithful)
