"""How much each token of a text counts, given the negations and contrasts around it."""

from enum import IntFlag

import numpy as np
from numpy.typing import NDArray

from sortal._methods.head import Floats, Sparse

# Saved students were fitted with these figures, so they never change.
_NEGATED = -0.5  # "not good" is milder than "bad"
_REACH = 5  # the tokens that "not" governs
_CONCEDED = 0.5  # what comes before "but" matters less than what follows it

Roles = NDArray[np.uint8]  # the `Role` of each token of a vocabulary


class Role(IntFlag):
    NEGATION = 1
    CONTRAST = 2
    ENDS_CLAUSE = 4
    ENDS_SENTENCE = 8


ENGLISH = {
    # Tokenizers end "didn't" with "t" or "'t".
    Role.NEGATION: "not no never t 't nothing without hardly neither nor cannot none barely lacks "
    "nobody",
    Role.CONTRAST: "but however yet",
    Role.ENDS_CLAUSE: ". , ; ! ? : ( ) but",
    Role.ENDS_SENTENCE: ". ! ?",
}


def emphasis(counts: Sparse, roles: Roles) -> Floats:
    """A factor for each entry of `counts`, whose rows hold their tokens in the text's order."""
    found, lengths = roles[counts.indices], np.diff(counts.indptr)
    at = np.arange(len(found), dtype=np.int32)
    starts, ends = np.repeat(counts.indptr[:-1], lengths), np.repeat(counts.indptr[1:], lengths)

    def latest(role: Role) -> NDArray[np.int32]:
        return np.maximum.accumulate(np.where(found & role.value, at, -1))

    def coming(role: Role) -> NDArray[np.int32]:
        return np.minimum.accumulate(np.where(found & role.value, at, len(at))[::-1])[::-1]

    negation = latest(Role.NEGATION)
    negated = (negation >= starts) & (negation > latest(Role.ENDS_CLAUSE))
    negated &= (negation < at) & (at <= negation + _REACH)
    conceded = coming(Role.CONTRAST) < np.minimum(ends, coming(Role.ENDS_SENTENCE))
    factors = np.ones(len(at), np.float32)
    factors[negated] = _NEGATED
    factors[conceded] *= _CONCEDED
    return factors
