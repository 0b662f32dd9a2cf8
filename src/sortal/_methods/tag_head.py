"""Scoring tags: each label in each clause, less what another label explains better.

Sizes are in units of chance: the spread of a clause's scores for unrelated topics. Saved taggers
score by these constants, so they never change. `tag_fit` makes the head.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from sortal._methods.evidence import Passages
from sortal._methods.head import Floats, Linear, unit
from sortal._methods.logistic import expit

# What it adds to name the label, or to use enough of its keywords.
_MENTION = 3.0
# A label loses what the passage's best label leads it by. It loses this many times more if the two
# point the same way, since the best one then explains its score too.
_NEIGHBOUR_RIVALRY = 4.0
# A passage counts as a remark from this score on, and moves labels by so much for each unit above.
_REMARK_FROM = 0.25
_REMARK_SLOPE = 8.0
# What the best passage gains by chance, for each e-fold of their number.
_LUCK = 0.3
# The whole text's weight beside its best passage.
_WHOLE_TEXT = 0.4
# The most that the rest of a text takes from its best passage, so that one sentence can earn a tag.
_MOST_DILUTION = 2.0
# The highest margin of a label that a text only denies: a score of 0.12.
_DENIED = -2.0


@dataclass(frozen=True)
class TagHead:
    """Its passages are clauses, or a long text's sentences. A mention of -1 is a denial."""

    weights: Floats
    biases: Floats
    thresholds: Floats
    remarks: Linear  # scores a passage for each kind of remark that has no subject
    # For each kind and label: 1 if such a remark earns the label, -1 if it cannot, and else 0.
    remark_effects: Floats

    threshold: ClassVar[float] = 0.5
    reads_sentences: ClassVar[bool] = True

    def scores(self, passages: Passages) -> Floats:
        return np.asarray(expit(self.margins(passages)))

    def margins(self, passages: Passages) -> Floats:
        """A blend of each text's best passage and the whole of it, less the threshold."""
        named = passages.named
        best = passages.best(self.strengths(passages.sentences, passages.mentions.clip(0)))
        best -= _LUCK * np.log(passages.lengths, dtype=np.float32)[:, None]
        dilution = _WHOLE_TEXT * (best - self.strengths(passages.texts, named))
        margins = best - np.minimum(dilution, _MOST_DILUTION) - self.thresholds
        denied = (passages.best(-passages.mentions) > 0) & (named < 1)
        return np.where(denied, np.minimum(margins, _DENIED), margins)

    def strengths(self, vectors: Floats, mentions: Floats) -> Floats:
        """Each label in each passage, once the labels have competed for it."""
        scores = self.relevance(vectors, mentions) + self.remark_shifts(vectors) * (1 - mentions)
        lead = scores.max(axis=1, keepdims=True) - scores
        rivalry = self._rivalry[scores.argmax(axis=1)]
        return np.asarray(scores - lead * rivalry)

    def relevance(self, vectors: Floats, mentions: Floats) -> Floats:
        """Each label in each passage, on its own."""
        return np.asarray(vectors @ self.weights.T + self.biases + _MENTION * mentions)

    def remark_shifts(self, vectors: Floats) -> Floats:
        """What each label gains or loses in each passage that has no subject."""
        kinds = self.remarks(vectors)
        excess = np.maximum(kinds.sum(axis=1, keepdims=True) - _REMARK_FROM, 0)
        return np.asarray(_REMARK_SLOPE * excess * self.remark_effects[kinds.argmax(axis=1)])

    @cached_property
    def _rivalry(self) -> Floats:
        """For each best label, what each other one loses for each unit of its lead."""
        directions = unit(self.weights)
        return np.asarray(1 + _NEIGHBOUR_RIVALRY * np.maximum(directions @ directions.T, 0))
