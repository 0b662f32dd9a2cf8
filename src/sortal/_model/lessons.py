"""What a model has been taught: by a label's examples, by a teacher, by a log or by a person."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from sortal._methods.head import Floats
from sortal._text.labels.gold import UNKNOWN
from sortal._text.texts import digest

# For each text and label: 1, 0, UNKNOWN where the lesson does not say, or ONE_OF.
Truths = NDArray[np.int8]
Digests = NDArray[np.uint64]

TEACHERS_WEIGHT = 0.5  # of a teacher's lesson that it is sure of, against a person's
ONE_OF = -2  # the text has one of the labels that are so marked: they are a split label's parts
# A teacher's answer settles its row, but it may be wrong, so the model's own scores keep a share.
_TEACHERS_SHARE = 0.75
_TAG_THRESHOLD = 0.5  # of a tagger that has been taught
# A label that was not on offer has no lessons to speak for it, so it has this edge in score.
_UNOFFERED_EDGE = 1.5
_TINY = 1e-9


class Source(IntEnum):
    """Who gave a lesson. Saved models hold these numbers."""

    NOBODY = 0
    TEACHER = 1
    EXAMPLE = 2
    PERSON = 3
    LOG = 4  # a teacher's past answer, which the model may overrule


# By source. Of two lessons about one text, that of the higher rank holds.
_RANKS = np.array([0, 1, 2, 3, 1])


def from_people(sources: NDArray[np.uint8]) -> NDArray[np.bool_]:
    """Whether each lesson is a person's answer, or a label's example."""
    return np.isin(sources, (Source.EXAMPLE, Source.PERSON))


def digests(texts: Sequence[str]) -> Digests:
    return np.array([digest(text) for text in texts], np.uint64)


@dataclass(frozen=True)
class Lessons:
    """Each field has a row for each taught text. A model keeps them in the order of the digests."""

    digests: Digests
    vectors: Floats
    truths: Truths  # which say nothing of a label that was not on offer
    untaught: Floats  # the scorer's own scores, which a tagger takes from more than the vector
    sources: NDArray[np.uint8]
    weights: Floats  # a person's is 1. At 0, a lesson settles its own text and teaches no other
    teachers: NDArray[np.uint32]  # a digest of the teacher that gave it, or 0 if that is not known
    overruled: NDArray[np.bool_]  # for each label, whether the model takes it for a log's slip

    def __len__(self) -> int:
        return len(self.digests)

    def __getitem__(self, rows: Any) -> Self:
        return type(self)(*(array[rows] for array in vars(self).values()))

    @classmethod
    def merged(cls, parts: Sequence[Self]) -> Self:
        """One lesson for each text: that of the highest rank and, of those, the latest."""
        columns = zip(*(vars(part).values() for part in parts), strict=True)
        every = cls(*map(np.concatenate, columns))
        every = every[np.lexsort((_RANKS[every.sources], every.digests))]
        is_replaced = np.append(every.digests[:-1] == every.digests[1:], False)

        # A log that only repeats a teacher's answer does not lay it open to being overruled.
        for at in np.flatnonzero(is_replaced & (every.sources == Source.TEACHER)):
            is_repeated = np.array_equal(every.truths[at], every.truths[at + 1])
            if is_repeated and every.sources[at + 1] == Source.LOG:
                every.sources[at + 1] = Source.TEACHER
                every.teachers[at + 1] = every.teachers[at]
        return every[~is_replaced]

    @property
    def say_something(self) -> NDArray[np.bool_]:
        """A lesson whose label was deleted may have nothing left to say."""
        return np.asarray((self.truths != UNKNOWN).any(axis=1))

    @property
    def sureness(self) -> Floats:
        """How sure of each answer its giver was. Only the judge says that it is less than sure."""
        is_asked = (self.sources == Source.TEACHER) & (self.weights > 0)
        return np.where(is_asked, np.minimum(self.weights / TEACHERS_WEIGHT, 1), 1)

    def are_learned_from(self, most: int) -> NDArray[np.bool_]:
        """Which lessons teach about other texts. Of more than `most`, people's come first."""
        rows = np.flatnonzero((self.weights > 0) & self.say_something)
        rows = rows[np.argsort(~from_people(self.sources[rows]), kind="stable")]
        is_chosen = np.zeros(len(self), bool)
        is_chosen[rows[:most]] = True
        return is_chosen

    def find(self, texts: Digests) -> tuple[NDArray[np.intp], NDArray[np.uint8]]:
        """Each text's row, and its source. Where that is NOBODY, the row means nothing."""
        rows = np.minimum(np.searchsorted(self.digests, texts), len(self) - 1)
        return rows, self.sources[rows] * (self.digests[rows] == texts)

    def of_text(self, text: str) -> Self:
        """The one lesson of a text that has been taught."""
        return self[self.find(digests([text]))[0]]

    def sources_of(self, texts: Digests) -> NDArray[np.uint8]:
        """Who taught each of these texts, if anybody did."""
        return self.find(texts)[1]

    def settled_by_people(self, texts: Digests) -> NDArray[np.bool_]:
        """Whether each text was taught by a person, or is a label's example."""
        return from_people(self.sources_of(texts))


def recall_tags(
    lessons: Lessons, texts: Digests, scores: Floats
) -> tuple[Floats, NDArray[np.uint8]]:
    """A tagger's scores, with each text that was itself taught given its answer; and by whom."""
    rows, sources = lessons.find(texts)
    truths = lessons.truths[rows]
    overruled = lessons.overruled[rows]
    is_binding = (truths >= 0) & ~overruled
    settled = np.where(is_binding, _settle(scores, truths, sources), scores)

    # The likeliest part of a split tag is given, and looks no surer than the model is.
    is_best_part = (truths == ONE_OF) & (choose_parts(truths, scores) > 0) & ~overruled
    is_best_part &= sources[:, None] > 0
    settled = np.where(is_best_part, np.maximum(scores, _TAG_THRESHOLD), settled)
    is_models = overruled.any(axis=1) | ~is_binding.any(axis=1)
    return settled, sources * ~is_models


def recall_labels(
    lessons: Lessons, texts: Digests, scores: Floats, catch_all: NDArray[np.bool_]
) -> tuple[Floats, NDArray[np.uint8]]:
    """Likewise for a classifier. `catch_all` marks those of its labels that take what is left.

    A text keeps the model's label where that was not on offer to its teacher. A person's choice of
    a named label stands even so. Among the parts of a split label, the model decides.
    """
    rows, sources = lessons.find(texts)
    truths = lessons.truths[rows]
    is_named = (truths > 0) | (truths == ONE_OF)
    is_firm = from_people(sources) & is_named[:, ~catch_all].any(axis=1)
    prefers_unoffered = truths[np.arange(len(rows)), scores.argmax(axis=1)] == UNKNOWN
    is_models = lessons.overruled[rows].any(axis=1) | (prefers_unoffered & ~is_firm)
    sources = sources * ~is_models
    settled = _settle(scores, truths > 0, sources)

    # "None of these" leaves a text with no scores, and so with no label.
    settled[(sources > 0) & ~is_named.any(axis=1)] = 0

    is_split = (sources > 0) & (truths == ONE_OF).any(axis=1)
    of_parts = (scores[is_split] + _TINY) * is_named[is_split]
    settled[is_split] = of_parts / of_parts.sum(axis=1, keepdims=True)
    return settled, sources * ~is_split


def _settle(scores: Floats, truths: NDArray[Any], sources: NDArray[np.uint8]) -> Floats:
    share = np.where(from_people(sources), 1, _TEACHERS_SHARE * (sources > 0))[:, None]
    return np.asarray(share * truths + (1 - share) * scores)


def choose_parts(truths: Truths, scores: Floats) -> Truths:
    """The truths, where a split label's best part stands for it, and its others are unknown."""
    parts = truths == ONE_OF
    chosen = np.where(parts, np.int8(UNKNOWN), truths)
    rows = np.flatnonzero(parts.any(axis=1))
    chosen[rows, np.where(parts, scores, -np.inf)[rows].argmax(axis=1)] = 1
    return chosen


def choose_label(truths: Truths, scores: Floats, may_move: NDArray[np.bool_]) -> Truths:
    """A classifier's truths as 0s and one 1, with the scores deciding what a lesson leaves open.

    If its row `may_move`, a text goes to a label that was not on offer where that scores best.
    """
    best = np.where(truths == UNKNOWN, _UNOFFERED_EDGE * scores, scores).argmax(axis=1)
    moves = may_move & (truths[np.arange(len(best)), best] == UNKNOWN)
    is_named = (truths > 0) | (truths == ONE_OF)
    chosen = np.where(moves, best, np.where(is_named, scores, -np.inf).argmax(axis=1))
    marks = np.arange(truths.shape[1]) == chosen[:, None]
    has_label = moves | is_named.any(axis=1)
    return np.asarray(marks & has_label[:, None], np.int8)
