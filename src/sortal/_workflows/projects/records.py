"""A project as the store holds it at one revision: its questions, their labels, and the answers.

The fields' names are those of the stored format. Removing something only marks it, so its id
lasts, and so do the answers that name it.
"""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from sortal._io.messages import InputError
from sortal._io.tables import Row
from sortal._text.labels import Label, keys
from sortal._workflows.projects.store import ROWS_AT_ONCE, Database, records

DIGITS = "1234567890"  # the keys that labels get, in turn


class Missing(InputError):
    """The project or question that a request names is not there."""


@dataclass(frozen=True, kw_only=True)
class LabelFields:
    """What a user can say about a label. These are the fields of `Label`."""

    name: str
    description: str = ""
    keywords: Sequence[str] = ()
    examples: Sequence[str] = ()
    matches: Sequence[str] = ()
    group: str = ""
    other: bool | None = None

    @property
    def entry(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in LabelFields.__dataclass_fields__}

    @property
    def label(self) -> Label:
        return Label(**self.entry)


@dataclass(frozen=True, kw_only=True)
class StoredLabel(LabelFields):
    id: int
    digit: str | None = None  # the key that gives it
    removed: bool = False
    merged_into: int | None = None


@dataclass(frozen=True)
class Answer:
    """What a person or a teacher said about one row."""

    labels: Sequence[int]
    newest_label: int  # at the time. The answer says nothing about tags that were added later
    audit: bool = False  # given blind, to a row drawn at random. It teaches nothing
    sentiment: Mapping[str, str] = field(default_factory=dict)  # by the label's id
    unknown: Sequence[int] = ()  # the tags that a teacher was not asked about
    weight: float = 1.0


@dataclass(frozen=True, kw_only=True)
class Question:
    id: int
    name: str
    columns: Sequence[str]  # of the texts. They never change, so answers stay with their texts
    multi_label: bool = False
    wording: str = ""  # what a teacher is asked
    sentiment: bool = False
    multilingual: bool = False
    teacher: Mapping[str, Any] | None = None  # `multi_label` when asked, and `answers` by row
    removed: bool = False
    all_labels: Mapping[int, StoredLabel]
    all_answers: Mapping[int, Answer] = field(default_factory=dict)

    @cached_property
    def labels(self) -> dict[int, StoredLabel]:
        return {at: label for at, label in self.all_labels.items() if not label.removed}

    @cached_property
    def keys(self) -> dict[int, str]:
        """What each label is called in results."""
        return dict(zip(self.labels, keys([x.label for x in self.labels.values()]), strict=True))

    def heir(self, label: int) -> int | None:
        """The label itself, the one that it was merged into, or None if it is gone."""
        for _ in self.all_labels:
            if (found := self.all_labels.get(label)) is None or not found.removed:
                return label if found else None
            label = found.merged_into or 0
        return None

    def heirs(self, labels: Iterable[int]) -> tuple[int, ...]:
        return tuple(dict.fromkeys(filter(None, map(self.heir, labels))))

    @cached_property
    def answers(self) -> dict[int, Answer]:
        """A person's. Those that the present labels cannot take are kept, and left out here."""
        return self._in_force(self.all_answers)

    @cached_property
    def teachers_answers(self) -> dict[int, Answer]:
        """A teacher that was never offered one of the labels has to be asked again."""
        if not self.teacher or self.teacher["multi_label"] != self.multi_label:
            return {}
        answers = {int(row): Answer(**x) for row, x in self.teacher["answers"].items()}
        newest = max(self.labels, default=0)
        return self._in_force({r: x for r, x in answers.items() if x.newest_label >= newest})

    def _in_force(self, answers: Mapping[int, Answer]) -> dict[int, Answer]:
        found = {}
        for row, answer in answers.items():
            if len(labels := self.heirs(answer.labels)) == 1 or self.multi_label:
                found[row] = replace(answer, labels=labels)
        return found


@dataclass(frozen=True, kw_only=True)
class Project:
    id: str
    revision: int
    changed: float
    name: str
    file_name: str  # as the user calls it
    upload: str  # the name of its copy
    reading: Mapping[str, Any]  # its `sheet`, `encoding` and `header_row`
    columns: Sequence[str]
    size: int
    removed: bool = False
    all_questions: Mapping[int, Question]

    @cached_property
    def questions(self) -> dict[int, Question]:
        return {at: each for at, each in self.all_questions.items() if not each.removed}

    def question(self, question: int) -> Question:
        if question not in self.questions:
            raise Missing("That question has been removed. History can bring it back.")
        return self.questions[question]


def revision_of(db: Database, project: str) -> int:
    if not (
        found := db.execute("SELECT revision FROM projects WHERE id = ?", [project]).fetchone()
    ):
        raise Missing("There is no such project in this workspace.")
    return int(found[0])


def read_project(db: Database, project: str, *, with_answers: bool = True) -> Project:
    revision, questions = revision_of(db, project), {}
    for at, fields in records(db, "SELECT id, fields FROM questions WHERE project = ?", project):
        found = records(db, "SELECT id, fields FROM labels WHERE question = ?", at)
        labels = {label: StoredLabel(id=label, **x) for label, x in found}
        query = "SELECT row AS id, answer AS fields FROM answers WHERE question = ?"
        answers = {row: Answer(**x) for row, x in (records(db, query, at) if with_answers else ())}
        questions[at] = Question(id=at, all_labels=labels, all_answers=answers, **fields)
    query = "SELECT changed, fields FROM projects WHERE id = ?"
    changed, own = db.execute(query, [project]).fetchone()
    return Project(
        id=project, revision=revision, changed=changed, all_questions=questions, **json.loads(own)
    )


def read_rows(db: Database, project: Project) -> Iterator[Row]:
    """Each cell is text."""
    query = "SELECT id, cells AS fields FROM rows WHERE project = ? AND id > ? AND id <= ?"
    for start in range(0, project.size, ROWS_AT_ONCE):
        for _, cells in records(db, query, project.id, start, start + ROWS_AT_ONCE):
            yield dict(zip(project.columns, cells, strict=True))
