"""Making up for lessons that are no fair sample.

People correct the rows that are wrong, often of one label, and say nothing of the rest. Taken
alone, such lessons say that the names are always wrong. So texts of the collection are added as
imaginary lessons, which confirm the untaught answer.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sortal._methods.head import Floats

# Hard rows bring up to this many mistakes to a right answer, for each choice that there is, and
# where names mislead, this many in any case. For each mistake beyond, so many texts are confirmed.
_USUAL_MISTAKES, _MISLED_MISTAKES, _FOR_EACH_MISTAKE = 0.3, 6, 10
# That is only where the names work. Their mistakes are then among the less sure texts, at a mean
# quantile of 0.1 to 0.3. Where the names fail it is 0.5, and the lessons have to take over.
_NAMES_WORK, _NAMES_FAIL, _EXPECTED_QUANTILE = 0.31, 0.41, 0.25
_FEWEST_A_LABEL = 3


class Verdicts(NamedTuple):
    """The untaught model's, with a row for each text."""

    marks: NDArray[np.bool_]  # the labels that it gives
    sureness: Floats


def confirmed(
    truths: NDArray[np.int8],
    by_people: NDArray[np.bool_],
    taught: Verdicts,
    sample: Verdicts,
    choices: int,
) -> NDArray[np.bool_]:
    """The texts of the sample, which is in a random order, to add to the lessons.

    A teacher's rows are picked before their answers are known, so its mistakes need no making up.
    """
    wrong = by_people & ((truths >= 0) & (truths != taught.marks)).any(axis=1)
    quantiles = np.searchsorted(np.sort(sample.sureness), taught.sureness[wrong])
    quantile = (quantiles.sum() / len(sample.marks) + _EXPECTED_QUANTILE) / (wrong.sum() + 1)
    belief = np.clip((_NAMES_FAIL - quantile) / (_NAMES_FAIL - _NAMES_WORK), 0, 1)
    usual = max(_USUAL_MISTAKES * choices, _MISLED_MISTAKES)
    excess = wrong.sum() - usual * (by_people & ~wrong).sum()
    chosen = np.arange(len(sample.marks)) + 1 <= _FOR_EACH_MISTAKE * excess * belief

    # A label that no lesson has, or that every lesson has, gets as many as the others have.
    each = max(_FEWEST_A_LABEL, len(truths) // max(1, (truths > 0).any(axis=0).sum()))
    each = each if by_people.any() else 1  # a teacher's rows are picked to cover the labels
    for side in (0, 1):
        for label in np.flatnonzero(~(truths == side).any(axis=0)):
            chosen[np.flatnonzero(sample.marks[:, label] == side)[:each]] = True
    return np.asarray(chosen)
