"""Finding the non-answers that no list has: other wordings, other languages, and codes."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from sortal._methods.head import Floats
from sortal._methods.remarks import Resemblance

# In characters. A longer text that starts "I don't know" usually goes on to say something.
_LONGEST = 40
_LEAST_RESEMBLANCE = 0.55
# An encoder reads codes by their look, and would take 404 for -99. These are the codes that
# statistics packages, interviewers and spreadsheets write: -1, -99, 998, <RF>, #DIV/0!.
_MISSING_VALUE = re.compile(
    r"(-\d|-?9{1,3}[789]|-[78]{2,3})(\.0+)?|<[A-Z/]{1,5}>|#[A-Z/0]{3,6}[!?]"
)


def find_non_answers(
    resemblance: Resemblance, texts: Sequence[str], vectors: Floats
) -> NDArray[np.bool_]:
    """For each text, whether it is one. Saved models rely on this, so it never changes."""
    found = np.array([_MISSING_VALUE.fullmatch(text) is not None for text in texts], bool)
    short = [
        row
        for row, text in enumerate(texts)
        if len(text) <= _LONGEST and any(map(str.isalpha, text))
    ]
    if short:
        found[short] |= resemblance(vectors[short]) >= _LEAST_RESEMBLANCE
    return found
