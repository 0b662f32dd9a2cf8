"""Choosing what the judge reads of a text that is too long for it.

It reads the opening, which says what a text is about; the end, where a writer sums up or asks for
something; and the sentences between whose words are nearest to the hypothesis's.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Tokens = list[int]
Floats = NDArray[np.float32]

# A sentence is cut into passages of up to this many tokens, so that none crowds the others out.
_PASSAGE_TOKENS = 32
_OPENING_SHARE = 0.3  # of the excerpt, which always goes to the text's opening
_ENDING_SHARE = 0.15  # and to its end
# Words are related above this cosine. About 30 in the vocabulary come so near to a given one.
_MIN_COSINE = 0.18
# The vocabulary is in order of frequency, and its first tokens, such as "the", show nothing.
_COMMON_TOKENS = 400
# The centre is the mean of these rows, which are spread over the vocabulary's commonest part.
_CENTRE_ROWS = slice(0, 30_000, 30)


class WordSpace:
    """The judge's own token embeddings, centred so that unrelated words have a cosine near 0."""

    def __init__(self, table: NDArray[np.floating]) -> None:
        self._table = table
        self._centre = table[_CENTRE_ROWS].astype(np.float32).mean(axis=0)

    def vectors(self, tokens: Sequence[int]) -> Floats:
        centred = self._table[list(tokens)].astype(np.float32) - self._centre
        return np.asarray(centred / np.linalg.norm(centred, axis=1, keepdims=True))


class LongText:
    """A text's tokens, ready to give an excerpt for each of several hypotheses."""

    def __init__(self, sentences: Sequence[Tokens], space: WordSpace) -> None:
        self._space = space
        self._passages = [
            sentence[start : start + _PASSAGE_TOKENS]
            for sentence in sentences
            for start in range(0, len(sentence), _PASSAGE_TOKENS)
        ]
        self._lengths = np.array([len(passage) for passage in self._passages])
        self._starts = np.cumsum(self._lengths) - self._lengths
        distinct, self._places = np.unique(np.concatenate(self._passages), return_inverse=True)
        self._vectors = space.vectors(distinct.tolist())

    def excerpt(self, hypothesis: Tokens, max_tokens: int) -> Tokens:
        """Whole passages, in the text's own order."""
        from_start = self._starts / _OPENING_SHARE
        from_end = (self._lengths.sum() - self._starts - self._lengths) / _ENDING_SHARE
        # Where no passage is relevant, the opening and the end grow in step.
        distance = np.minimum(from_start, from_end)
        middle = self._starts + self._lengths / 2
        is_inner = (middle > _OPENING_SHARE * max_tokens) & (
            self._lengths.sum() - middle > _ENDING_SHARE * max_tokens
        )
        relevance = np.where(is_inner, self._measure_relevance(hypothesis), np.inf)
        chosen = []
        room = max_tokens
        for at in np.lexsort((distance, -relevance)):
            if self._lengths[at] <= room:
                chosen.append(at)
                room -= self._lengths[at]
        return [token for at in sorted(chosen) for token in self._passages[at]]

    def _measure_relevance(self, hypothesis: Tokens) -> Floats:
        """For each passage, how well it matches the hypothesis's words. Rare ones count most."""
        cosines = (self._vectors @ self._space.vectors(hypothesis).T)[self._places]
        nearest = np.maximum.reduceat(cosines, self._starts)
        rarity = np.log(np.maximum(np.array(hypothesis) / _COMMON_TOKENS, 1))
        return np.asarray(np.maximum(nearest - _MIN_COSINE, 0) @ rarity)
