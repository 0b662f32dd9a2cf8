"""The default way to tag: how far a topic stands out in a clause, against a threshold of its own.

The steps are numbered as in docs/tagging.md. Sizes are in standard deviations of the decoys.
The constants were chosen together, on the sets of benchmarks/accuracy/tagging.py, which also
takes each step out in turn.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from sortal._methods.evidence import Passages
from sortal._methods.head import Floats, softmax, unit
from sortal._methods.topics import TopicHead, standardised

_MENTION = 3.1  # what it adds to name the topic
_MOST_RIVALRY = 3.4  # that a label which is not named loses to a stronger one in the same passage
_LUCK = 0.36  # what the best passage gains by chance, for each e-fold of their number
_WHOLE_TEXT = 0.43  # its weight beside the best passage
_MOST_DILUTION = 1.15  # the most that the rest of a text takes from its best passage
_DENIED = -2.0  # the highest margin of a label that a text only denies: a score of 0.12
_THRESHOLD = 2.0  # with no collection to go by
_TEXTS_FOR_HALF = 40  # the texts that earn the collection half of its say
# A label's everyday score is this quantile of the collection's. It is capped, because in a
# collection that is all about the label even that quantile is high.
_EVERYDAY, _MOST_EVERYDAY, _EVERYDAY_WEIGHT = 0.3, 2.0, 0.8
# A threshold rises with the score of the label's strongest texts, which is a soft maximum.
_PEAK_SHARPNESS, _USUAL_PEAK, _PEAK_WEIGHT = 2.5, 2.4, 0.34
# It falls where the label is common, and rises where its texts name it. Each pair of weights is
# for the label's own figure, and for the mean of all the labels', which is the steadier.
_USUAL_SHARE, _SHARE_WEIGHTS = 0.05, (-0.78, 0.44)
_USUAL_EXPLICIT, _EXPLICIT_WEIGHTS = 0.3, (2.5, 3.4)
# The greatest weight of the direction that a label's texts give, and the texts that earn half.
_MOST_LEARNED, _TAGGED_FOR_HALF = 0.8, 30


@dataclass(frozen=True)
class ClauseHead(TopicHead):
    """Its passages are clauses, or a long text's sentences. A mention of -1 is a denial."""

    def _strength(self, vectors: Floats, mentions: Floats) -> Floats:
        """Steps 1 and 2: each label in each passage."""
        scores = standardised(vectors, self.general, self.decoys) @ self.weights.T + self.biases
        scores += _MENTION * mentions
        rivalry = np.minimum(scores.max(axis=1, keepdims=True) - scores, _MOST_RIVALRY)
        return np.asarray(scores - rivalry * (1 - mentions))

    def margins(self, passages: Passages) -> Floats:
        """Step 3: a blend of the best passage and the whole text, less the threshold."""
        named = _named(passages)
        best = passages.best(self._strength(passages.sentences, passages.mentions.clip(0)))
        best -= _LUCK * np.log(passages.lengths, dtype=np.float32)[:, None]
        dilution = _WHOLE_TEXT * (best - self._strength(passages.texts, named))
        margins = best - np.minimum(dilution, _MOST_DILUTION) - self.thresholds
        denied = (passages.best(-passages.mentions) > 0) & (named < 1)
        return np.where(denied, np.minimum(margins, _DENIED), margins)

    def scores(self, passages: Passages) -> Floats:
        return np.asarray(expit(self.margins(passages)))


def _named(passages: Passages) -> Floats:
    return passages.best(passages.mentions).clip(0)


def fit_clauses(
    labels: Floats, decoys: Floats, background: Floats, passages: Passages
) -> ClauseHead:
    ordinary = decoys.mean(axis=0)
    head = ClauseHead(
        general=background.mean(axis=0),
        decoys=unit(decoys - ordinary),
        weights=unit(labels - ordinary),
        biases=np.zeros(len(labels), np.float32),
        thresholds=np.full(len(labels), _THRESHOLD, np.float32),
    )
    if not len(passages.texts):
        return head
    texts = standardised(passages.texts, head.general, head.decoys)
    say = len(texts) / (len(texts) + _TEXTS_FOR_HALF)
    head = _with_thresholds(head, texts @ head.weights.T, passages, say)
    return _with_learned_directions(head, texts, (head.margins(passages) > 0).astype("f"))


def _with_thresholds(
    head: ClauseHead, scores: Floats, passages: Passages, say: float
) -> ClauseHead:
    """Step 4: each label's threshold, from its scores over the unlabelled texts."""
    everyday = np.minimum(np.quantile(scores, _EVERYDAY, axis=0), _MOST_EVERYDAY)
    biases = -say * _EVERYDAY_WEIGHT * everyday
    peak = (softmax(_PEAK_SHARPNESS * scores.T) * scores.T).sum(axis=1) + biases
    thresholds = head.thresholds + say * _PEAK_WEIGHT * (peak - _USUAL_PEAK)
    head = replace(head, biases=biases, thresholds=thresholds)

    tagged = head.margins(passages) > 0
    counts = tagged.sum(axis=0, dtype=np.float32)
    share = (counts + 0.5) / (len(tagged) + 0.5 / _USUAL_SHARE)
    explicit = (tagged * _named(passages)).sum(axis=0) / (counts + 1)
    for figure, (own, common) in (
        (np.log(share / _USUAL_SHARE), _SHARE_WEIGHTS),
        (explicit - _USUAL_EXPLICIT, _EXPLICIT_WEIGHTS),
    ):
        thresholds = thresholds + say * (own * figure + common * figure.mean())
    return replace(head, thresholds=thresholds)


def _with_learned_directions(head: ClauseHead, texts: Floats, tagged: Floats) -> ClauseHead:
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
