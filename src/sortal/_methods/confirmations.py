"""Making up for lessons that are no fair sample.

People correct the rows that are wrong, often of one label, and say nothing of the rest. Taken
alone, such lessons say that the names are always wrong. So texts of the collection are added as
imaginary lessons, which confirm the untaught answer.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sortal._methods.head import Floats

# Hard rows bring up to this many mistakes to a right answer, for each choice that there is.
_USUAL_MISTAKES = 0.3
# Where names mislead, they bring this many in any case.
_MISLED_MISTAKES = 6
# For each mistake beyond those, this many texts are confirmed.
_CONFIRMED_A_MISTAKE = 10
# Where the names work, their mistakes are among the less sure texts, at a mean quantile up to this.
_QUANTILE_IF_NAMES_WORK = 0.31
# From this quantile on the names fail, so nothing is confirmed and the lessons take over.
_QUANTILE_IF_NAMES_FAIL = 0.41
_EXPECTED_QUANTILE = 0.25  # before any mistake is seen
_FEWEST_A_LABEL = 3  # texts that are confirmed for a label that people's lessons leave out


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
    belief = np.interp(quantile, [_QUANTILE_IF_NAMES_WORK, _QUANTILE_IF_NAMES_FAIL], [1, 0])
    usual = max(_USUAL_MISTAKES * choices, _MISLED_MISTAKES)
    excess = wrong.sum() - usual * (by_people & ~wrong).sum()
    chosen = np.arange(len(sample.marks)) + 1 <= _CONFIRMED_A_MISTAKE * excess * belief

    # A label that no lesson has, or that every lesson has, gets as many as the others have.
    if by_people.any():
        labels_taught = max(1, (truths > 0).any(axis=0).sum())
        each = max(_FEWEST_A_LABEL, len(truths) // labels_taught)
    else:
        each = 1  # a teacher's rows are picked to cover the labels
    for side in (0, 1):
        for label in np.flatnonzero(~(truths == side).any(axis=0)):
            chosen[np.flatnonzero(sample.marks[:, label] == side)[:each]] = True
    return np.asarray(chosen)
