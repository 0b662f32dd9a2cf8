"""The two rules that turn scores into labels: the best one, or every one that is high enough.

A rule also gives a result its shape. A "cell" is what a row has in a column of results: one value
from `OneLabel`, a list of them from `AnyLabels`, and None for a row with nothing to read.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from sortal._methods.head import Floats
from sortal._model.lessons import Truths
from sortal._text.labels import Label, is_catch_all, keys
from sortal._text.labels.gold import NO_TAGS, UNKNOWN, as_name, read_truths

Marks = NDArray[np.bool_]  # for each text and label, whether the text gets it
_TINY = 1e-30


@dataclass(frozen=True)
class _Rule:
    labels: Sequence[Label]  # in the order of the scores, with the catch-all last

    multi_label: ClassVar[bool]
    reason_columns: ClassVar[tuple[str, ...]] = ()  # that `explain` adds

    @cached_property
    def keys(self) -> list[str]:
        return keys(self.labels)

    def read_truths(self, values: Sequence[object]) -> dict[int, Truths]:
        """True labels as a person gave them, by the position of each that is not blank."""
        return read_truths(values, self.labels, multi_label=self.multi_label)


@dataclass(frozen=True)
class OneLabel(_Rule):
    """Each text gets the label with its highest score."""

    multi_label, kind, verb, hint = False, "classifier", "Sorted", ""
    unsaid = 0  # what a lesson says of a label that it does not name

    def marks(self, scores: Floats) -> Marks:
        return np.asarray(np.arange(scores.shape[1]) == scores.argmax(axis=1)[:, None])

    def decide(
        self, scores: Floats, confidence: Floats, min_confidence: float | None
    ) -> tuple[list[Any], list[Any]]:
        """Each text's cell of labels, and of their confidence."""
        best = scores.argmax(axis=1)
        sure = confidence[np.arange(len(best)), best]
        names = np.array([*self.keys, None], object)
        has_none = (sure < (min_confidence or 0)) | ~scores.any(axis=1)
        return names[np.where(has_none, -1, best)].tolist(), sure.tolist()

    def margin(self, scores: Floats) -> Floats:
        """How far each text is from getting another answer."""
        second, first = np.log(np.partition(scores, -2, axis=1)[:, -2:] + _TINY).T
        return np.asarray(first - second)

    def doubt(self, scores: Floats) -> Floats:
        """From 0 to 1, which is a tie."""
        second, first = np.partition(scores, -2, axis=1)[:, -2:].T
        return np.asarray(1 - (first - second))

    def completed(self, scores: Floats) -> Floats:
        return scores

    def taught(self) -> Self:
        return self

    @staticmethod
    def as_list(cell: Any) -> list[Any]:
        return [] if cell is None else [cell]

    @staticmethod
    def each(cells: Sequence[Any], change: Callable[[Any], Any] | None = None) -> list[Any]:
        """New cells, with `change` made to every value in them."""
        return [None if x is None else change(x) for x in cells] if change else list(cells)


@dataclass(frozen=True)
class OneCriterion(OneLabel):
    """A finder's: the first label is a criterion, and the second takes the rest."""

    kind, verb, hint = "finder", "Searched", " Write yes for a match, and no otherwise."

    def read_truths(self, values: Sequence[object]) -> dict[int, Truths]:
        """They may be true and false, or yes and no."""
        meant = {word: label.name for label in self.labels for word in label.formerly}
        return super().read_truths([meant.get(as_name(x).casefold(), x) for x in values])


@dataclass(frozen=True)
class AnyLabels(_Rule):
    """Each text gets every label whose score reaches the threshold."""

    threshold: float = 0.5

    multi_label, kind, verb = True, "tagger", "Tagged"
    hint = f' For a text with no tags, write "{NO_TAGS}".'
    unsaid = UNKNOWN
    reason_columns = ("reason_sentence", "reason_keywords")

    @cached_property
    def _topics(self) -> int:
        return len(self.labels) - is_catch_all(self.labels[-1])

    def marks(self, scores: Floats, threshold: float | None = None) -> Marks:
        marks = scores >= (self.threshold if threshold is None else threshold)
        # A catch-all is given only where no other label, or none of its own group, is.
        for at, label in enumerate(self.labels):
            if is_catch_all(label):
                marks[:, at] = ~marks[:, :at].any(axis=1)
            elif label.other:
                rest = [x.group == label.group and not x.other for x in self.labels]
                marks[:, at] &= ~marks[:, rest].any(axis=1)
        return marks

    def decide(
        self, scores: Floats, confidence: Floats, min_confidence: float | None
    ) -> tuple[list[Any], list[Any]]:
        """Each text's labels, the surest first. `min_confidence` takes the threshold's place."""
        marks = self.marks(scores, min_confidence)
        names: list[list[str]] = [[] for _ in scores]
        sure: list[list[float]] = [[] for _ in scores]
        rows, columns = marks.nonzero()
        for at in np.argsort(-confidence[marks], kind="stable"):
            names[rows[at]].append(self.keys[columns[at]])
            sure[rows[at]].append(float(confidence[rows[at], columns[at]]))
        return names, sure

    def margin(self, scores: Floats) -> Floats:
        return np.asarray(np.abs(scores[:, : self._topics] - self.threshold).min(axis=1))

    def doubt(self, scores: Floats) -> Floats:
        return np.asarray(np.clip(1 - 2 * self.margin(scores), 0, 1))

    def completed(self, scores: Floats) -> Floats:
        """The scores, with the catch-all's made to follow the others'."""
        topics = scores[:, : self._topics]
        if self._topics == len(self.labels):
            return topics
        return np.column_stack([topics, 1 - topics.max(axis=1)])

    def taught(self) -> Self:
        """Teaching moves any scorer's threshold to a half."""
        return replace(self, threshold=0.5)

    @staticmethod
    def as_list(cell: Any) -> list[Any]:
        return cell or []

    @staticmethod
    def each(cells: Sequence[Any], change: Callable[[Any], Any] | None = None) -> list[Any]:
        return [x if x is None else [*map(change, x)] if change else list(x) for x in cells]


Rule = OneLabel | AnyLabels
