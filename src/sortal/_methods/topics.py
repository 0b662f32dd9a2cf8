"""The default way to tag: how far a topic stands out in a text, against a threshold of its own.

The steps are numbered as in docs/tagging.md. Sizes are in standard deviations of the decoys.
The constants were chosen together, on the sets of benchmarks/ and on parts of them.
"""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
from scipy.special import expit

from sortal._methods.evidence import Passages
from sortal._methods.head import Floats, softmax, unit

_MENTION = 2.1  # what it adds to name the topic
# The most that a label loses to a stronger one in the same passage, and how much of that a
# mention spares it.
_MOST_RIVALRY, _SPARED = 1.5, 0.6
_LUCK = 0.15  # what the best sentence gains by chance, for each e-fold of their number
_MOST_DILUTION = 1.5  # the most that the rest of a text takes from its best sentence
# A label's everyday score is this quantile of the collection's. It is capped, because in a
# collection that is all about the label even that quantile is high.
_EVERYDAY, _MOST_EVERYDAY, _EVERYDAY_WEIGHT = 0.3, 2.0, 0.6
_THRESHOLD = 2.85  # with no collection to go by
_TEXTS_FOR_HALF = 40  # the texts that earn the collection half of its say
# A threshold moves with how the label's strongest texts, its share of the texts, and the share
# of those that mention it differ from the usual.
_PEAK_SHARPNESS, _USUAL_PEAK, _PEAK_WEIGHT = 2.5, 4.0, 0.4
_USUAL_SHARE, _SHARE_WEIGHT = 0.05, 0.9
_USUAL_EXPLICIT, _EXPLICIT_WEIGHT = 0.3, 2.0
# The greatest weight of the direction that a label's texts give, and the texts that earn half.
_MOST_LEARNED, _TAGGED_FOR_HALF = 0.6, 30


@dataclass(frozen=True)
class TopicHead:
    general: Floats  # the background's mean
    decoys: Floats  # the directions of everyday topics
    weights: Floats
    biases: Floats
    thresholds: Floats

    threshold: ClassVar[float] = 0.5
    reads_sentences: ClassVar[bool] = True

    def standardised(self, vectors: Floats) -> Floats:
        """Step 1: scaled so that a text's scores for the decoys have a spread of 1."""
        centred = vectors - self.general
        spread = np.sqrt(np.mean((centred @ self.decoys.T) ** 2, axis=1, keepdims=True))
        return np.asarray(centred / np.maximum(spread, 1e-9))

    def _strength(self, vectors: Floats, mentions: Floats) -> Floats:
        """Step 2: each label in each passage."""
        scores = self.standardised(vectors) @ self.weights.T + self.biases
        rivalry = np.minimum(scores.max(axis=1, keepdims=True) - scores, _MOST_RIVALRY)
        return np.asarray(scores + _MENTION * mentions - rivalry * (1 - _SPARED * mentions))

    def by_sentence(self, passages: Passages) -> Floats:
        return self._strength(passages.sentences, passages.mentions)

    def margins(self, passages: Passages) -> Floats:
        """Step 3: the mean of the whole text and its best sentence, less the threshold."""
        luck = _LUCK * np.log(passages.lengths, dtype=np.float32)[:, None]
        best = passages.best(self.by_sentence(passages)) - luck
        whole = self._strength(passages.texts, passages.best(passages.mentions))
        return np.asarray(np.maximum((best + whole) / 2, best - _MOST_DILUTION) - self.thresholds)

    def scores(self, passages: Passages) -> Floats:
        return np.asarray(expit(self.margins(passages)))


def fit_topics(labels: Floats, decoys: Floats, background: Floats, passages: Passages) -> TopicHead:
    ordinary = decoys.mean(axis=0)
    head = TopicHead(
        general=background.mean(axis=0),
        decoys=unit(decoys - ordinary),
        weights=unit(labels - ordinary),
        biases=np.zeros(len(labels), np.float32),
        thresholds=np.full(len(labels), _THRESHOLD, np.float32),
    )
    if not len(passages.texts):
        return head
    texts = head.standardised(passages.texts)
    say = len(texts) / (len(texts) + _TEXTS_FOR_HALF)
    head = _with_thresholds(head, texts @ head.weights.T, passages, say)
    return _with_learned_directions(head, texts, (head.margins(passages) > 0).astype("f"))


def _with_thresholds(head: TopicHead, scores: Floats, passages: Passages, say: float) -> TopicHead:
    """Step 4: each label's threshold, from its scores over the unlabelled texts."""
    everyday = np.minimum(np.quantile(scores, _EVERYDAY, axis=0), _MOST_EVERYDAY)
    biases = -say * _EVERYDAY_WEIGHT * everyday
    peak = (softmax(_PEAK_SHARPNESS * scores.T) * scores.T).sum(axis=1) + biases
    thresholds = head.thresholds + say * _PEAK_WEIGHT * (peak - _USUAL_PEAK)
    head = replace(head, biases=biases, thresholds=thresholds)

    tagged = head.margins(passages) > 0
    counts = tagged.sum(axis=0, dtype=np.float32)
    share = (counts + 0.5) / (len(tagged) + 0.5 / _USUAL_SHARE)
    explicit = (tagged * passages.best(passages.mentions)).sum(axis=0) / (counts + 1)
    rise = _EXPLICIT_WEIGHT * (explicit - _USUAL_EXPLICIT)
    rise -= _SHARE_WEIGHT * np.log(share / _USUAL_SHARE)
    return replace(head, thresholds=thresholds + say * rise)


def _with_learned_directions(head: TopicHead, texts: Floats, tagged: Floats) -> TopicHead:
    """Step 5: blend each name with the direction from its untagged texts to its tagged ones.

    That direction is scaled to give both groups the mean score that the name gives them, so the
    thresholds still hold.
    """
    tagged = tagged.T
    inside, outside = tagged.sum(axis=1, keepdims=True), (1 - tagged).sum(axis=1, keepdims=True)
    rest = (1 - tagged) @ texts / np.maximum(outside, 1)
    gap = tagged @ texts / np.maximum(inside, 1) - rest
    along = (gap * head.weights).sum(axis=1) / ((gap * gap).sum(axis=1) + 1e-9)
    fewer = np.minimum(inside, outside)
    change = _MOST_LEARNED * fewer / (fewer + _TAGGED_FOR_HALF)
    change = change * (along[:, None] * gap - head.weights)
    biases = head.biases - (change * rest).sum(axis=1)
    return replace(head, weights=head.weights + change, biases=biases)
