"""Each row's labels under one question: the model's, with a person's answers laid over them."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from sortal._model import Model, Predictions
from sortal._workflows.projects.records import Answer, Question

# Who decided a row. "waiting" has not been sorted yet, and "nobody" has nothing to read.
DECIDERS = ("waiting", "nobody", "model", "match", "teacher", "person")
_NUMBER = {name: at for at, name in enumerate(DECIDERS)}
# A row whose text equals one that a person answered was not itself checked.
_FROM_THE_MODEL = _NUMBER | {"person": _NUMBER["match"]}


class Given(NamedTuple):
    """One label of one row."""

    label: int
    confidence: float
    sentiment: str | None


@dataclass
class Results:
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
        label_set, decider = np.zeros(size, np.int32), np.zeros(size, np.uint8)
        unknown = np.full(size, np.nan, np.float32)
        return cls(given, label_set, decider, unknown, unknown.copy(), {(): 0})

    def copy(self) -> Self:
        return type(self)(*(getattr(self, each.name).copy() for each in fields(self)))

    def _put(self, at: int, given: tuple[Given, ...], decider: int, confidence: float) -> None:
        labels = tuple(each.label for each in given)
        self.label_set[at] = self.label_sets.setdefault(labels, len(self.label_sets))
        self.given[at], self.decider[at], self.confidence[at] = given, decider, confidence

    def take(
        self, places: Sequence[int], found: Predictions, model: Model, ids: Mapping[str, int]
    ) -> None:
        """Note the model's predictions for these places. `ids` has each label's id, by its key."""
        rule, sentiments = model.rule, found.sentiment
        self.margin[places] = rule.margin(found.scores[:, [*map(found.classes.index, rule.keys)]])
        untagged = 1 - found.scores.max(axis=1)
        for n, at in enumerate(places):
            keys, sure = rule.as_list(found.labels[n]), rule.as_list(found.confidence[n])
            felt = (sentiments and sentiments[n]) or [None] * len(keys)
            given = tuple(map(Given, map(ids.__getitem__, keys), sure, felt))
            least = min(sure, default=untagged[n]) if found.decided_by[n] else np.nan
            self._put(at, given, _FROM_THE_MODEL[found.decided_by[n] or "nobody"], least)

    def under(self, question: Question, answers: Mapping[int, Answer]) -> Self:
        """A copy that has only the question's present labels, and these answers of a person's."""
        shown = self.copy()
        # Until the model has caught up, it may still give a label that was removed or merged.
        for at in np.flatnonzero(self.having(lambda ids: question.heirs(ids) != ids)).tolist():
            heirs = {question.heir(x.label): x for x in self.given[at]}
            given = tuple(x._replace(label=heir) for heir, x in heirs.items() if heir)
            shown._put(at, given, self.decider[at] if given else 0, self.confidence[at])
        for row, answer in answers.items():
            felt = {x.label: x.sentiment for x in shown.given[row - 1]}
            if question.sentiment and question.multi_label:
                felt |= {question.heir(int(x)): y for x, y in answer.sentiment.items()}
            given = tuple(Given(label, 1.0, felt.get(label)) for label in answer.labels)
            shown._put(row - 1, given, _NUMBER["person"], 1.0)
        return shown

    def having(self, test: Callable[[tuple[int, ...]], bool]) -> NDArray[np.bool_]:
        """Which rows have labels that pass the test."""
        return np.array([*map(test, self.label_sets)])[self.label_set]

    def decided_by(self, *deciders: str) -> NDArray[np.bool_]:
        return np.isin(self.decider, [_NUMBER[name] for name in deciders])

    def unlabelled(self) -> NDArray[np.bool_]:
        return np.asarray((self.label_set == 0) & ~self.decided_by("waiting"))

    def counts(self) -> Counter[int]:
        """Of each label's rows."""
        counts: Counter[int] = Counter()
        for labels, rows in zip(
            self.label_sets, np.bincount(self.label_set).tolist(), strict=False
        ):
            counts.update(dict.fromkeys(labels, rows))
        return counts

    def described(self, row: int) -> dict[str, Any]:
        return {
            "labels": [each._asdict() for each in self.given[row - 1]],
            "decided_by": DECIDERS[self.decider[row - 1]],
        }
