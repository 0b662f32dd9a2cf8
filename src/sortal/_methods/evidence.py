"""What a method has to go on."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sortal._methods.head import Floats


@dataclass(frozen=True)
class Evidence:
    """Every row is a unit vector from the same encoder."""

    labels: Floats  # the named labels
    blank: Floats | None  # a label that names nothing; given exactly when there is a catch-all
    background: Floats  # general text, which assumes nothing about the collection
    texts: Floats  # the collection, which may be empty
    known: NDArray[np.int64]  # the true classes of the first texts; the catch-all's comes last
