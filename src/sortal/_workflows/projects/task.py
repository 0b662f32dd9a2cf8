"""A question and its answers, put in the terms of the estimators."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from sortal._estimators.base import Estimator
from sortal._estimators.classifier import Classifier
from sortal._estimators.finder import Finder
from sortal._estimators.learning import Lesson
from sortal._estimators.tagger import Tagger
from sortal._model import Model, Source
from sortal._model.lessons import ONE_OF
from sortal._text.labels import Label, keys
from sortal._text.labels.gold import UNKNOWN
from sortal._workflows.projects.questions import Answer, Question

_MOVED_WEIGHT = 0.5  # of a row that a merge or a split moved, against a person's answer
_MOST_MOVED_TAUGHT = 200  # the rest only keep their own place, which costs no learning


class RowLesson(NamedTuple):
    row: int
    answer: Answer
    source: Source


@dataclass(frozen=True)
class Task:
    """All that the model rests on before a person teaches it.

    While it stays equal, there is no need to fit again.
    """

    columns: tuple[str, ...]
    labels: Mapping[int, Label]
    multi_label: bool
    is_find: bool
    wording: str
    sentiment: bool
    multilingual: bool
    opinion: str | None  # the saved model that a teacher taught, which is then the one to use

    @classmethod
    def of(cls, question: Question) -> Self:
        return cls(
            columns=tuple(question.columns),
            labels={at: stored.label for at, stored in question.labels.items()},
            multi_label=question.multi_label,
            is_find=question.is_find,
            wording=question.wording,
            sentiment=question.sentiment and question.multi_label,
            multilingual=question.multilingual,
            opinion=question.opinion.model if question.opinion else None,
        )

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

    def make_estimator(self, options: Mapping[str, Any]) -> Estimator:
        """The one that the command makes. `options` choose the encoder, machine and teacher."""
        options = {"teacher": "none", "question": self.wording or None, **options}
        if self.multilingual:
            options["encoder"] = "multilingual"
        labels = [*self.labels.values()]
        if self.is_find:
            return Finder(labels, **options)
        if self.multi_label:
            return Tagger(labels, sentiment=self.sentiment, **options)
        return Classifier(labels, **options)

    def make_lessons(
        self, taught: Sequence[RowLesson], model: Model, texts: Sequence[str]
    ) -> Iterator[Lesson]:
        column = {self.ids[key]: at for at, key in enumerate(model.keys)}
        # With one label a row, an answer leaves labels open only if they are the parts of a split.
        left_open = UNKNOWN if self.multi_label else ONE_OF
        for row, answer, source in taught:
            truth = np.zeros(len(column), np.int8)
            truth[[column[label] for label in answer.unknown]] = left_open
            truth[[column[label] for label in answer.labels]] = 1
            yield Lesson(texts[row - 1], truth, source, answer.weight)


def list_lessons(question: Question) -> list[RowLesson]:
    """A later lesson about a row replaces an earlier one.

    An audit's answers are left out: they measure the model, so they must not move it.
    """
    teachers = question.opinion.answers if question.opinion else {}
    restated = question.in_present_terms({int(row): Answer(**x) for row, x in teachers.items()})
    lessons = [RowLesson(row, answer, Source.TEACHER) for row, answer in restated.items()]
    lessons += _list_moves(question)
    for row, answer in question.answers.items():
        if not answer.audit:
            moved = [label for label in question.moved.get(row, ()) if label in answer.unknown]
            answer = replace(answer, labels=(*answer.labels, *moved), sentiment={})
            lessons.append(RowLesson(row, answer, Source.PERSON))
    return lessons


def _list_moves(question: Question) -> list[RowLesson]:
    answers = {}
    for row, heirs in question.moved.items():
        if question.multi_label:
            lacked = question.lacked_tags.get(row, ())
            open_tags = tuple(tag for tag in question.labels if tag not in lacked)
            answers[row] = Answer(tuple(heirs), unknown=open_tags)
        elif len(heirs) == 1:
            answers[row] = Answer(tuple(heirs))
    for row, parts in question.narrowed.items():
        answers[row] = Answer(parts) if len(parts) == 1 else Answer((), unknown=parts)
    step = 1 + len(answers) // _MOST_MOVED_TAUGHT
    lessons = []
    for at, (row, answer) in enumerate(answers.items()):
        weight = _MOVED_WEIGHT if at % step == 0 else 0
        lessons.append(RowLesson(row, replace(answer, weight=weight), Source.EXAMPLE))
    return lessons
