"""A question, put in the terms of the estimators."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from sortal._estimators.base import Estimator
from sortal._estimators.classifier import Classifier
from sortal._estimators.learning import Lesson
from sortal._estimators.tagger import Tagger
from sortal._model import Model, Source
from sortal._text.labels import Label, keys
from sortal._text.labels.gold import UNKNOWN
from sortal._workflows.projects.records import Answer, Question

Taught = Sequence[tuple[int, Answer, Source]]  # each with its row


@dataclass(frozen=True)
class Task:
    """All that the untaught model rests on. While it stays equal, there is no need to fit again."""

    labels: Mapping[int, Label]
    multi_label: bool
    sentiment: bool
    multilingual: bool

    @classmethod
    def of(cls, question: Question) -> Self:
        labels = {at: stored.label for at, stored in question.labels.items()}
        sentiment = question.sentiment and question.multi_label
        return cls(labels, question.multi_label, sentiment, question.multilingual)

    @cached_property
    def ids(self) -> dict[str, int]:
        """Each label's, by its key."""
        return dict(zip(keys([*self.labels.values()]), self.labels, strict=True))

    @property
    def is_complete(self) -> bool:
        """Whether there are labels enough to sort by."""
        if self.multi_label:
            return any(not label.other for label in self.labels.values())
        return len(self.labels) > 1

    def estimator(self, options: Mapping[str, Any]) -> Estimator:
        """`options` choose the encoder, the machine and the teacher."""
        options = {"teacher": "none", **options}
        options |= {"encoder": "multilingual"} if self.multilingual else {}
        options |= {"sentiment": True} if self.sentiment else {}
        return (Tagger if self.multi_label else Classifier)([*self.labels.values()], **options)

    def lessons(self, taught: Taught, model: Model, texts: Sequence[str]) -> Iterator[Lesson]:
        ids = [self.ids[key] for key in model.keys]
        for row, answer, source in taught:
            truth = np.array([label in answer.labels for label in ids], np.int8)
            unseen = [label > answer.newest_label or label in answer.unknown for label in ids]
            truth[np.array(unseen) & (truth == 0)] = model.rule.unsaid and UNKNOWN
            yield Lesson(texts[row - 1], truth, source, answer.weight)


def taught_in(question: Question) -> Taught:
    """An audit's answers are left out: they measure the model, so they must not move it."""
    return [
        *((row, answer, Source.TEACHER) for row, answer in question.teachers_answers.items()),
        *((row, x, Source.PERSON) for row, x in question.answers.items() if not x.audit),
    ]
