"""The head that taggers from release 0.1 hold. It scores as it did, so that they tag as they did.

That release's pickles name this module and class. New taggers are fitted in `tag_fit`.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from sortal._methods.evidence import Passages
from sortal._methods.head import Floats
from sortal._methods.logistic import expit

_MENTION = 2.1  # what it adds to name the topic
_MOST_RIVALRY = 1.5  # the most that a label loses to a stronger one in the same passage
_SPARED = 0.6  # the share of that loss which a mention spares it
_LUCK = 0.15  # what the best sentence gains by chance, for each e-fold of their number
_MOST_DILUTION = 1.5  # the most that the rest of a text takes from its best sentence


def standardised(vectors: Floats, general: Floats, decoys: Floats) -> Floats:
    """Measured from general text, and scaled so that the decoys' scores have a spread of 1."""
    centred = vectors - general
    spread = np.sqrt(np.mean((centred @ decoys.T) ** 2, axis=1, keepdims=True))
    return np.asarray(centred / np.maximum(spread, 1e-9))


@dataclass(frozen=True)
class TopicHead:
    general: Floats  # the background's mean
    decoys: Floats  # the directions of everyday topics
    weights: Floats
    biases: Floats
    thresholds: Floats

    threshold: ClassVar[float] = 0.5
    reads_sentences: ClassVar[bool] = True

    def _strength(self, vectors: Floats, mentions: Floats) -> Floats:
        """Each label in each passage."""
        scores = standardised(vectors, self.general, self.decoys) @ self.weights.T + self.biases
        rivalry = np.minimum(scores.max(axis=1, keepdims=True) - scores, _MOST_RIVALRY)
        return np.asarray(scores + _MENTION * mentions - rivalry * (1 - _SPARED * mentions))

    def scores(self, passages: Passages) -> Floats:
        """From the mean of the whole text and its best sentence, less the threshold."""
        luck = _LUCK * np.log(passages.lengths, dtype=np.float32)[:, None]
        best = passages.best(self._strength(passages.sentences, passages.mentions)) - luck
        whole = self._strength(passages.texts, passages.best(passages.mentions))
        strength = np.maximum((best + whole) / 2, best - _MOST_DILUTION)
        return np.asarray(expit(strength - self.thresholds))
