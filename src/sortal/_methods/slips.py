"""Which given answers are probably slips, judging by all the others.

An answer is taken to be the true label, or else, at some rate, a slip to any other. That rate, and
how far the model's scores can be believed, are those that best explain the answers. So the model
overrules an answer only where slips are seen to be commoner than its own mistakes of that kind.
"""

import numpy as np
import scipy
from numpy.typing import NDArray

from sortal._methods.head import Floats, softmax
from sortal._methods.logistic import expit, logit

# What is expected before any answer is seen: the rate of slips, and the scores' sharpness.
_EXPECTED_SLIPS = 0.03
_EXPECTED_SHARPNESS = 5.0
_MAX_SLIPS = 0.45  # with more, the answers could as well be read the other way round
_BOUNDS = [(-2, 5), (-8, 8)]  # of the sharpness's log and the slips' logit, so that none overflows


def chances_of_wrong_labels(held_out: Floats, truths: NDArray[np.int8]) -> tuple[Floats, Floats]:
    """As `chances_of_slips`, in the shape of a classifier's truths. "None of these" is no slip."""
    chances, odds = np.zeros(truths.shape), np.zeros(truths.shape)
    named = truths.any(axis=1)
    by_row = chances_of_slips(held_out[named], truths[named].argmax(axis=1))
    chances[named], odds[named] = (each[:, None] for each in by_row)
    return chances, odds


def chances_of_wrong_tags(held_out: Floats, truths: NDArray[np.int8]) -> tuple[Floats, Floats]:
    """Likewise for a tagger, where each tag is a choice between no and yes."""
    chances, odds = np.zeros(truths.shape), np.zeros(truths.shape)
    known = truths >= 0
    pairs = np.column_stack([-held_out[known], held_out[known]])
    chances[known], odds[known] = chances_of_slips(pairs, truths[known].astype(np.intp))
    return chances, odds


def chances_of_slips(held_out: Floats, given: NDArray[np.intp]) -> tuple[Floats, Floats]:
    """For each answer, the chance that it is a slip, and the odds that the likeliest rival is true.

    `held_out` has a row of scores for each answer, from a model that has not seen it. `given` is
    the column that each names.
    """
    if not len(given):
        return np.zeros(0), np.zeros(0)
    rows = np.arange(len(given))
    rivals = max(held_out.shape[1] - 1, 1)
    held_out = held_out.astype(np.float64)
    start = np.array([np.log(_EXPECTED_SHARPNESS), logit(_EXPECTED_SLIPS / _MAX_SLIPS)])

    def joint_chances(parameters: Floats) -> Floats:
        """That each label is the true one, and that the given answer came."""
        slips = _MAX_SLIPS * expit(parameters[1])
        chances = softmax(np.exp(parameters[0]) * held_out)
        joint = chances * (slips / rivals)
        joint[rows, given] = chances[rows, given] * (1 - slips)
        return np.asarray(joint + 1e-12)

    def negative_log_posterior(parameters: Floats) -> float:
        moved = parameters - start
        return float(moved @ moved / 2 - np.log(joint_chances(parameters).sum(axis=1)).sum())

    joint = joint_chances(scipy.optimize.minimize(negative_log_posterior, start, bounds=_BOUNDS).x)
    kept = joint[rows, given].copy()
    total = joint.sum(axis=1)
    joint[rows, given] = 0
    return 1 - kept / total, joint.max(axis=1) / kept
