"""A project as the store holds it at one revision: its files, questions, labels and answers.

The fields' names are those of the stored format. Removing something only marks it, so its id
lasts, and so do the answers that name it.
"""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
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
    code: str = ""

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
    split_into: Sequence[int] | None = None
    # The rows to which the model gave it when it was merged or split, each with its confidence.
    moved_rows: Mapping[str, float] | None = None


@dataclass(frozen=True)
class Answer:
    """What a person or a teacher said about one row."""

    labels: Sequence[int]
    # It says no to the tags up to this one, and nothing about later ones. An answer that only
    # adds or removes a tag has 0.
    newest_label: int = 0
    unknown: Sequence[int] = ()  # other labels about which it says nothing
    rejected: Sequence[int] = ()  # other tags to which it says no
    audit: bool = False  # given blind, to a row drawn at random. It teaches nothing
    sentiment: Mapping[str, str] = field(default_factory=dict)  # by the label's id
    weight: float = 1.0

    def denies(self, label: int) -> bool:
        if label in self.labels:
            return False
        return label in self.rejected or (label <= self.newest_label and label not in self.unknown)


@dataclass(frozen=True)
class Opinion:
    """A teacher's. It counts only while the question is as it was asked."""

    asked: str  # the question's `meaning` at the time
    count: int  # of its answers
    model: str | None = None  # the name of the saved model that it taught
    answers: Mapping[str, Any] = field(default_factory=dict)  # by row, where there is no model


@dataclass(frozen=True, kw_only=True)
class Question:
    id: int
    name: str
    columns: Sequence[str]  # of the texts. They never change, so answers stay with their texts
    multi_label: bool = False
    is_find: bool = False  # it has two labels: a criterion, and the catch-all
    wording: str = ""  # what a teacher is asked
    sentiment: bool = False
    multilingual: bool = False
    teacher: Mapping[str, Any] | None = None  # the fields of an `Opinion`
    removed: bool = False
    all_labels: Mapping[int, StoredLabel]
    all_answers: Mapping[int, Answer] = field(default_factory=dict)

    @cached_property
    def labels(self) -> dict[int, StoredLabel]:
        return {at: label for at, label in self.all_labels.items() if not label.removed}

    @cached_property
    def keys(self) -> dict[int, str]:
        """What each label is called in results."""
        names = keys([stored.label for stored in self.labels.values()])
        return dict(zip(self.labels, names, strict=True))

    @property
    def criterion(self) -> StoredLabel:
        """The label that a find question looks for."""
        return next(label for label in self.labels.values() if not label.other)

    @cached_property
    def meaning(self) -> str:
        """A digest of all that a teacher is told. It is stored, so its recipe must not change."""
        labels = [
            [at, x.name, x.description, x.keywords, x.examples, x.matches, x.group, bool(x.other)]
            for at, x in self.labels.items()
        ]
        told = [labels, self.wording, self.multi_label, self.sentiment, self.multilingual]
        return hashlib.sha256(json.dumps(told).encode()).hexdigest()[:16]

    @cached_property
    def opinion(self) -> Opinion | None:
        if self.teacher and self.teacher["asked"] == self.meaning:
            return Opinion(**self.teacher)
        return None

    def heir(self, label: int) -> int | None:
        """The label itself, the one that it was merged into, or None if it is gone."""
        for _ in self.all_labels:  # undoing can leave merges in a circle
            found = self.all_labels.get(label)
            if found is None:
                return None
            if not found.removed:
                return label
            label = found.merged_into or 0
        return None

    def heirs(self, labels: Iterable[int]) -> tuple[int, ...]:
        return tuple(dict.fromkeys(filter(None, map(self.heir, labels))))

    def successors(self, label: int) -> tuple[int, ...]:
        """The present labels that a label has become, through any merges and splits."""
        family = [label]
        for member in family:
            stored = self.all_labels[member]
            if stored.removed:
                children = stored.split_into or filter(None, [stored.merged_into])
                family += [child for child in children if child not in family]
        return tuple(member for member in family if member in self.labels)

    @cached_property
    def answers(self) -> dict[int, Answer]:
        """A person's. Those that the present labels cannot take are kept, and left out here."""
        return self.in_present_terms(self.all_answers)

    def in_present_terms(self, answers: Mapping[int, Answer]) -> dict[int, Answer]:
        """With only present labels, and with every tag that is left open under `unknown`."""

        @cache  # thousands of rows have the same few answers
        def restate(answer: tuple[Any, ...]) -> tuple[tuple[int, ...], tuple[int, ...]]:
            said = Answer(*answer)
            labels = self.heirs(said.labels)
            tags = self.labels if self.multi_label else ()
            return labels, tuple(x for x in tags if x not in labels and not said.denies(x))

        found = {}
        for row, x in answers.items():
            said = (tuple(x.labels), x.newest_label, tuple(x.unknown), tuple(x.rejected))
            labels, unknown = restate(said)
            if self.multi_label or len(labels) == 1:
                found[row] = replace(x, labels=labels, unknown=unknown)
        return found

    @cached_property
    def moved(self) -> dict[int, dict[int, float]]:
        """For each row that a merge has moved, the labels that it must have, and how surely."""
        found: dict[int, dict[int, float]] = {}
        for label in self.all_labels.values():
            heir = self.heir(label.id) if label.removed else None
            if heir and label.moved_rows:
                for row, confidence in label.moved_rows.items():
                    found.setdefault(int(row), {})[heir] = confidence
        return found

    @cached_property
    def narrowed(self) -> dict[int, tuple[int, ...]]:
        """For each row of a label that was split, the parts among which its one label is."""
        if self.multi_label:
            return {}
        gone = [x for x in self.all_labels.values() if x.removed and not self.heir(x.id)]
        parts = {label.id: self.successors(label.id) for label in gone}
        found = {int(row): parts[label.id] for label in gone for row in label.moved_rows or ()}
        for row, answer in self.all_answers.items():
            if len(answer.labels) == 1 and answer.labels[0] in parts and not answer.audit:
                found[row] = parts[answer.labels[0]]
        return {row: labels for row, labels in found.items() if labels}


@dataclass(frozen=True, kw_only=True)
class DataFile:
    """One of a project's files. Its rows' ids follow those of the files that came before it."""

    id: int = 0  # the first file's
    file_name: str  # as the user calls it
    upload: str  # the name of its copy
    reading: Mapping[str, Any]  # its `sheet`, `encoding` and `header_row`
    columns: Sequence[str]
    titles: Mapping[str, str] | None = None  # of columns that have a code, such as Q1, for a name
    size: int
    start: int = 0  # how many rows come before it
    removed: bool = False

    @property
    def places(self) -> slice:
        """Its part of an array that has a place for each of the project's rows."""
        return slice(self.start, self.start + self.size)

    def has_row(self, row: int) -> bool:
        return self.start < row <= self.start + self.size


@dataclass(frozen=True, kw_only=True)
class Project:
    id: str
    revision: int
    changed: float
    name: str
    removed: bool = False
    all_files: Sequence[DataFile]
    all_questions: Mapping[int, Question]

    @cached_property
    def files(self) -> list[DataFile]:
        return [file for file in self.all_files if not file.removed]

    @property
    def first_file(self) -> DataFile:
        """The one that the model is fitted on, and that the audit draws from."""
        return self.all_files[0]

    @property
    def last_row(self) -> int:
        return self.all_files[-1].places.stop  # type: ignore[no-any-return]

    def file(self, file: int) -> DataFile:
        for each in self.files:
            if each.id == file:
                return each
        raise Missing("That file has been removed. History can bring it back.")

    def file_of(self, row: int) -> DataFile | None:
        return next((file for file in self.files if file.has_row(row)), None)

    def name_row(self, row: int) -> str:
        """As the page numbers it."""
        file = next(file for file in self.all_files if file.has_row(row))
        number = f"row {row - file.start:,}"
        return f"{number} of {file.file_name}" if file.start else number

    @cached_property
    def questions(self) -> dict[int, Question]:
        return {at: each for at, each in self.all_questions.items() if not each.removed}

    def question(self, question: int) -> Question:
        if question not in self.questions:
            raise Missing("That question has been removed. History can bring it back.")
        return self.questions[question]


def read_revision(db: Database, project: str) -> int:
    found = db.execute("SELECT revision FROM projects WHERE id = ?", [project]).fetchone()
    if not found:
        raise Missing("There is no such project in this workspace.")
    return int(found[0])


def read_project(db: Database, project: str, *, with_answers: bool = True) -> Project:
    revision = read_revision(db, project)
    query = "SELECT changed, fields FROM projects WHERE id = ?"
    changed, stored = db.execute(query, [project]).fetchone()
    fields = json.loads(stored)
    name = fields.pop("name")
    removed = bool(fields.pop("removed", False))

    later = records(db, "SELECT id, fields FROM files WHERE project = ?", project)
    files = [DataFile(**fields), *(DataFile(id=at, **each) for at, each in later)]

    questions = {}
    for at, each in records(db, "SELECT id, fields FROM questions WHERE project = ?", project):
        found = records(db, "SELECT id, fields FROM labels WHERE question = ?", at)
        labels = {label: StoredLabel(id=label, **x) for label, x in found}
        answers = _read_answers(db, at, files) if with_answers else {}
        questions[at] = Question(id=at, all_labels=labels, all_answers=answers, **each)
    return Project(
        id=project,
        revision=revision,
        changed=changed,
        name=name,
        removed=removed,
        all_files=files,
        all_questions=questions,
    )


def _read_answers(db: Database, question: int, files: Sequence[DataFile]) -> dict[int, Answer]:
    """Those of a removed file stay in the store until it is restored."""
    query = "SELECT row AS id, answer AS fields FROM answers WHERE question = ?"
    gone = [file for file in files if file.removed]
    return {
        row: Answer(**fields)
        for row, fields in records(db, query, question)
        if not any(file.has_row(row) for file in gone)
    }


def read_rows(db: Database, project: str, file: DataFile) -> Iterator[Row]:
    """Each cell is text."""
    query = "SELECT id, cells AS fields FROM rows WHERE project = ? AND id > ? AND id <= ?"
    end = file.start + file.size
    for start in range(file.start, end, ROWS_AT_ONCE):
        for _, cells in records(db, query, project, start, min(start + ROWS_AT_ONCE, end)):
            yield dict(zip(file.columns, cells, strict=True))
