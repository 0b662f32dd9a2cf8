"""Referring rows of a finished model's input to a teacher, and keeping track of the answers.

The answers settle their own rows, and teach nothing more: a model that changed would no longer be
the one that a promise of agreement was measured on.
"""

from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sortal._estimators.learning import add_lessons
from sortal._estimators.teacher_session import TeacherSession
from sortal._io.messages import collecting_notices
from sortal._io.values import chunks, each
from sortal._methods.evidence import Ints
from sortal._methods.head import Floats
from sortal._model import Model, Source
from sortal._model.lessons import from_people
from sortal._model.predictor import Predictor
from sortal._text.texts import digest

_ASKED_AT_ONCE = 1024
_CHARACTERS_AT_ONCE = 500_000


class OpenRows(NamedTuple):
    """Those that neither a person nor this teacher has settled, the surest first."""

    rows: Ints
    doubt: Floats
    settled: int  # how many rows this teacher has
    by_people: int  # how many rows people have
    sizes: Ints  # how many rows of the whole input have each label


def find_open_rows(
    predictor: Predictor, texts: Iterable[object], teacher: TeacherSession
) -> OpenRows:
    model = predictor.model
    columns = [predictor.classes.index(key) for key in model.keys]
    partly_taught = _partly_taught_by_people(model)
    cells = each(texts)  # which are read beside the predictions, in a pass of their own

    def find_state(decider: str | None, cell: object) -> str:
        if decider == "teacher" and _has_answered(teacher, model, cell):
            return "settled"
        if decider == "person" or (
            partly_taught and digest(model.prepare(cell) or "") in partly_taught
        ):
            return "person"
        return "open" if decider in ("model", "teacher") else "unread"

    is_open = [np.zeros(0, bool)]
    doubts: list[Floats] = [np.zeros(0)]
    settled = by_people = 0
    sizes = np.zeros(len(columns), np.int64)
    with collecting_notices():  # the run itself will give them
        for found, *_ in predictor.batches(texts):
            states = list(map(find_state, found.decided_by, islice(cells, len(found))))
            settled += states.count("settled")
            by_people += states.count("person")
            is_open.append(np.array(states) == "open")
            scores = found.scores[:, columns]
            doubts.append(model.rule.doubt(scores[is_open[-1]]))
            sizes += model.rule.marks(scores[scores.any(axis=1)]).sum(axis=0)
    doubt = np.concatenate(doubts)
    order = np.argsort(doubt, kind="stable")
    rows = np.flatnonzero(np.concatenate(is_open))
    return OpenRows(rows[order], doubt[order], settled, by_people, sizes)


def _partly_taught_by_people(model: Model) -> set[int]:
    """The model may decide these texts, but no teacher's answer could replace their lessons."""
    lessons = model.lessons
    if lessons is None:
        return set()
    is_partial = (lessons.truths < 0).any(axis=1)
    return set(lessons.digests[is_partial & from_people(lessons.sources)].tolist())


def _has_answered(teacher: TeacherSession, model: Model, cell: object) -> bool:
    """Whether a taught text has this very teacher's answer, given among all of today's labels."""
    text = model.prepare(cell) or ""
    if teacher.answers.get(text) is not None:
        return True
    assert model.lessons is not None
    lesson = model.lessons.of_text(text)
    is_same_teacher = bool(teacher.identity) and lesson.teachers[0] == teacher.identity
    is_complete = (lesson.truths >= 0).all()
    return bool(lesson.sources[0] == Source.TEACHER and is_same_teacher and is_complete)


class Referral:
    def __init__(
        self, predictor: Predictor, texts: Iterable[object], teacher: TeacherSession
    ) -> None:
        self._predictor = predictor
        self._cells = texts
        self.teacher = teacher
        self.model = predictor.model  # with the answers so far
        # For each asked row with a usable answer: 1 for a label that it gained, -1 for one lost.
        self.changes: dict[int, NDArray[np.int8]] = {}
        self.unusable: set[int] = set()  # the other asked rows

    def was_asked(self, row: int) -> bool:
        return row in self.changes or row in self.unusable

    def ask(self, rows: Ints) -> None:
        """About these rows in this order, while the budget lasts."""
        teacher = self.teacher
        text_of = self._read(rows)
        distinct = dict.fromkeys(text_of[row] for row in rows.tolist())
        known = [text for text in distinct if text in teacher.answers]
        new = [text for text in distinct if text not in teacher.answers][: teacher.left]

        changes: dict[str, NDArray[np.int8]] = {}
        for texts in chunks([*known, *new], _ASKED_AT_ONCE, len, _CHARACTERS_AT_ONCE):
            changes |= self._ask_about(texts)
        for row, text in text_of.items():
            if text in changes:
                self.changes[row] = changes[text]
            elif text in teacher.answers:
                self.unusable.add(row)

    def changes_of(self, rows: Iterable[int]) -> NDArray[np.int8]:
        """A table, with zeros for a row that has no usable answer."""
        unchanged = np.zeros(len(self.model.labels), np.int8)
        found = [self.changes.get(row, unchanged) for row in rows]
        return np.array(found, np.int8).reshape(-1, len(unchanged))

    def _read(self, rows: Ints) -> dict[int, str]:
        wanted = set(rows.tolist())
        cells = enumerate(islice(each(self._cells), rows.max(initial=-1) + 1))
        return {row: self.model.prepare(cell) or "" for row, cell in cells if row in wanted}

    def _ask_about(self, texts: list[str]) -> dict[str, NDArray[np.int8]]:
        """The change that each usable answer makes."""
        scores = self._predictor.assess(texts).scores
        self.teacher.ask(texts, scores)
        marks = self.model.rule.marks(scores) & scores.any(axis=1, keepdims=True)
        changes = {}
        settling = []
        lessons = self.teacher.lessons(texts, scores)
        for text, lesson, given in zip(texts, lessons, marks, strict=True):
            if lesson:
                changes[text] = np.where(lesson.truth >= 0, lesson.truth - given, 0).astype(np.int8)
                settling.append(lesson._replace(weight=0))
        self.model = add_lessons(self.model, settling, self._predictor.embedder)
        return changes
