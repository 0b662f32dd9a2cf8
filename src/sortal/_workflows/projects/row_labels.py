"""Each row's labels under one question: the model's, with a person's answers laid over them."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from sortal._model import Model, Predictions
from sortal._workflows.projects.questions import Answer, Question

DECIDERS = (
    "waiting",  # it has not been sorted yet
    "nobody",  # it has nothing to read
    "model",
    "match",
    "teacher",
    "merge",  # the model gave it a label that was then merged
    "partly",  # a person answered for some of its tags, and the model for the rest
    "person",
    "absent",  # its file has been removed
)
_NUMBER = {name: at for at, name in enumerate(DECIDERS)}
# A row whose text equals one that a person answered was not itself checked.
_FROM_THE_MODEL = _NUMBER | {"person": _NUMBER["match"]}


class Given(NamedTuple):
    """One label of one row."""

    label: int
    confidence: float
    sentiment: str | None


@dataclass
class RowLabels:
    """Each array has a place for each row, at its id less one."""

    given: NDArray[np.object_]  # a tuple of `Given`
    label_set: NDArray[np.int32]  # which of the `label_sets` that is, for counting and filtering
    decider: NDArray[np.uint8]
    confidence: NDArray[np.float32]  # of its least sure label
    margin: NDArray[np.float32]  # how far it is from another answer
    label_sets: dict[tuple[int, ...], int]

    @classmethod
    def blank(cls, size: int) -> Self:
        given = np.empty(size, object)
        given.fill(())
        unknown = np.full(size, np.nan, np.float32)
        label_set = np.zeros(size, np.int32)
        return cls(given, label_set, np.zeros(size, np.uint8), unknown, unknown.copy(), {(): 0})

    def copy(self) -> Self:
        return type(self)(*(getattr(self, each.name).copy() for each in fields(self)))

    def _put(self, at: int, given: tuple[Given, ...], decider: int, confidence: float) -> None:
        labels = tuple(each.label for each in given)
        self.label_set[at] = self.label_sets.setdefault(labels, len(self.label_sets))
        self.given[at] = given
        self.decider[at] = decider
        self.confidence[at] = confidence

    def take(
        self, places: Sequence[int], found: Predictions, model: Model, ids: Mapping[str, int]
    ) -> None:
        """Note the model's predictions for these places. `ids` has each label's id, by its key."""
        rule = model.rule
        columns = [found.classes.index(key) for key in rule.keys]
        self.margin[places] = rule.margin(found.scores[:, columns])
        untagged = 1 - found.scores.max(axis=1)
        for n, at in enumerate(places):
            keys = rule.as_list(found.labels[n])
            confidences = rule.as_list(found.confidence[n])
            sentiments = (found.sentiment and found.sentiment[n]) or [None] * len(keys)
            given = tuple(map(Given, [ids[key] for key in keys], confidences, sentiments))
            least = min(confidences, default=untagged[n]) if found.decided_by[n] else np.nan
            self._put(at, given, _FROM_THE_MODEL[found.decided_by[n] or "nobody"], least)

    def hide(self, places: slice) -> None:
        self.label_set[places] = 0
        self.decider[places] = _NUMBER["absent"]

    def with_answers(self, question: Question, answers: Mapping[int, Answer]) -> Self:
        """A copy that has only the question's present labels, and these answers of a person's."""
        shown = self.copy()
        shown._follow_merges(question)
        for row, answer in answers.items():
            shown._put_answer(row - 1, answer, question)
        return shown

    def _follow_merges(self, question: Question) -> None:
        # Until the model has caught up, it may still give a label that was removed or merged.
        for at in np.flatnonzero(self.having(lambda ids: question.heirs(ids) != ids)).tolist():
            heirs = {question.heir(x.label): x for x in self.given[at]}
            given = tuple(x._replace(label=heir) for heir, x in heirs.items() if heir)
            decider = self.decider[at] if given else _NUMBER["waiting"]
            self._put(at, given, decider, self.confidence[at])
        # The model is sure of the rows that it was told had moved, but nobody has checked them.
        for row in question.narrowed:
            if self.decider[row - 1] == _NUMBER["match"]:
                self.decider[row - 1] = _NUMBER["model"]
        for row, confidences in question.moved.items():
            if self.decider[row - 1] == _NUMBER["match"]:
                given = tuple(
                    x._replace(confidence=confidences.get(x.label, x.confidence))
                    for x in self.given[row - 1]
                )
                least = min((x.confidence for x in given), default=1.0)
                self._put(row - 1, given, _NUMBER["merge"], least)

    def _put_answer(self, at: int, answer: Answer, question: Question) -> None:
        sentiments: dict[int | None, str | None] = {x.label: x.sentiment for x in self.given[at]}
        if question.sentiment and question.multi_label:
            sentiments |= {question.heir(int(x)): y for x, y in answer.sentiment.items()}
        given = [Given(label, 1.0, sentiments.get(label)) for label in answer.labels]
        for guess in self.given[at]:
            is_spare_catch_all = answer.labels and question.labels[guess.label].other
            if guess.label in answer.unknown and not is_spare_catch_all:
                given.append(guess)
        least = min((x.confidence for x in given), default=1.0)
        self._put(at, tuple(given), _NUMBER["partly" if answer.unknown else "person"], least)

    def having(self, test: Callable[[tuple[int, ...]], bool]) -> NDArray[np.bool_]:
        """Which rows have labels that pass the test."""
        return np.array([*map(test, self.label_sets)])[self.label_set]

    def decided_by(self, *deciders: str) -> NDArray[np.bool_]:
        return np.isin(self.decider, [_NUMBER[name] for name in deciders])

    def unlabelled(self) -> NDArray[np.bool_]:
        return np.asarray((self.label_set == 0) & ~self.decided_by("waiting", "absent"))

    def get_labels(self, row: int) -> list[int]:
        return [each.label for each in self.given[row - 1]]

    def find_rows(self, label: int) -> dict[int, float]:
        """The rows that have this label by the model's or a teacher's say, and how surely."""
        found = self.having(lambda labels: label in labels) & ~self.decided_by("match")
        return {
            at + 1: next(x.confidence for x in self.given[at] if x.label == label)
            for at in np.flatnonzero(found).tolist()
        }

    def count(self) -> Counter[int]:
        """Each label's rows."""
        counts: Counter[int] = Counter()
        sizes = np.bincount(self.label_set, minlength=len(self.label_sets)).tolist()
        for labels, size in zip(self.label_sets, sizes, strict=True):
            counts.update(dict.fromkeys(labels, size))
        return counts

    def describe(self, row: int) -> dict[str, Any]:
        return {
            "labels": [each._asdict() for each in self.given[row - 1]],
            "decided_by": DECIDERS[self.decider[row - 1]],
        }
