"""Between log odds and probabilities.

SciPy has these, but importing them takes longer than a saved model needs to sort a text. For the
same reason, code that `predict` imports writes `import scipy`, which loads a part on first use.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray


def expit(log_odds: ArrayLike) -> NDArray[Any]:
    with np.errstate(over="ignore"):  # infinite odds against give 0, as they should
        probabilities: NDArray[Any] = 1 / (1 + np.exp(np.negative(log_odds)))
    return probabilities


def logit(probabilities: ArrayLike) -> NDArray[Any]:
    with np.errstate(divide="ignore"):  # 0 and 1 have infinite log odds
        log_odds: NDArray[Any] = np.log(probabilities) - np.log1p(np.negative(probabilities))
    return log_odds
