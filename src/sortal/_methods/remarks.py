"""Telling remarks that have no subject, such as "Nice app" or "no idea", by their meaning."""

from dataclasses import dataclass

import numpy as np

from sortal._methods.head import Floats, Linear, unit

KINDS = ("praise", "blame", "non-answer")
# The ridge penalty of the linear scorer, for a few hundred unit vectors.
_LINEAR_PENALTY = 0.3
# The kernel falls by this many e-folds from a cosine of 1 to one of 0. Saved models rely on it.
_KERNEL_SHARPNESS = 2.0
# Small, so that each example comes out as what it is.
_KERNEL_PENALTY = 0.03


def fit_remarks(remarks: list[Floats], subjects: Floats) -> Linear:
    """A score for each of `KINDS`, from examples of each, and of texts that have a subject.

    The sum of a text's scores is about 1 if it has no subject, and about 0 if it has one.
    """
    examples = np.vstack([*remarks, subjects]).astype(np.float64)
    sizes = [len(vectors) for vectors in (*remarks, subjects)]
    targets = np.repeat(np.eye(len(sizes)), sizes, axis=0)[:, :-1]
    centre = examples.mean(axis=0)
    points = unit(examples - centre)
    mean = points.mean(axis=0)
    points -= mean
    scatter = points.T @ points + _LINEAR_PENALTY * np.eye(len(centre))
    weights = np.linalg.solve(scatter, points.T @ targets).T
    biases = targets.mean(axis=0) - weights @ mean
    return Linear(centre.astype(np.float32), weights.astype(np.float32), biases.astype(np.float32))


@dataclass(frozen=True)
class Resemblance:
    """Kernel ridge regression: about 1 for a text like the wanted examples, and 0 for any other.

    A linear scorer errs either way on texts that are like none of its examples. This gives them 0.
    """

    centre: Floats
    examples: Floats  # unit vectors, measured from the centre
    coefficients: Floats

    def __call__(self, vectors: Floats) -> Floats:
        points = unit(vectors.astype(np.float64) - self.centre)
        return np.asarray(_kernel(points, self.examples) @ self.coefficients)


def fit_resemblance(wanted: Floats, others: Floats) -> Resemblance:
    vectors = np.vstack([wanted, others])
    centre = vectors.mean(axis=0)
    examples = unit(vectors - centre).astype(np.float16)  # which halves the saved size
    gram = _kernel(examples.astype(np.float64), examples)
    targets = np.repeat([1.0, 0.0], [len(wanted), len(others)])
    coefficients = np.linalg.solve(gram + _KERNEL_PENALTY * np.eye(len(gram)), targets)
    return Resemblance(centre, examples, coefficients)


def _kernel(points: Floats, examples: Floats) -> Floats:
    return np.asarray(np.exp(_KERNEL_SHARPNESS * (points @ examples.T - 1)))
