"""The head that taggers from release 0.2 hold. It scores as it did, so that they tag as they did.

Sizes are in standard deviations of the decoys. New taggers are fitted in `tag_fit`.
"""

from dataclasses import dataclass

import numpy as np

from sortal._methods.evidence import Passages
from sortal._methods.head import Floats
from sortal._methods.logistic import expit
from sortal._methods.topics import TopicHead, standardised

_MENTION = 3.1  # what it adds to name the topic
_MOST_RIVALRY = 3.4  # that a label which is not named loses to a stronger one in the same passage
_LUCK = 0.36  # what the best passage gains by chance, for each e-fold of their number
_WHOLE_TEXT = 0.43  # its weight beside the best passage
_MOST_DILUTION = 1.15  # the most that the rest of a text takes from its best passage
_DENIED = -2.0  # the highest margin of a label that a text only denies: a score of 0.12


@dataclass(frozen=True)
class ClauseHead(TopicHead):
    """Its passages are clauses, or a long text's sentences. A mention of -1 is a denial."""

    def _strength(self, vectors: Floats, mentions: Floats) -> Floats:
        """Each label in each passage."""
        scores = standardised(vectors, self.general, self.decoys) @ self.weights.T + self.biases
        scores += _MENTION * mentions
        rivalry = np.minimum(scores.max(axis=1, keepdims=True) - scores, _MOST_RIVALRY)
        return np.asarray(scores - rivalry * (1 - mentions))

    def margins(self, passages: Passages) -> Floats:
        """A blend of the best passage and the whole text, less the threshold."""
        named = passages.named
        best = passages.best(self._strength(passages.sentences, passages.mentions.clip(0)))
        best -= _LUCK * np.log(passages.lengths, dtype=np.float32)[:, None]
        dilution = _WHOLE_TEXT * (best - self._strength(passages.texts, named))
        margins = best - np.minimum(dilution, _MOST_DILUTION) - self.thresholds
        denied = (passages.best(-passages.mentions) > 0) & (named < 1)
        return np.where(denied, np.minimum(margins, _DENIED), margins)

    def scores(self, passages: Passages) -> Floats:
        return np.asarray(expit(self.margins(passages)))
