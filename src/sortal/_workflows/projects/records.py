"""A project as the store holds it at one revision, and reading it from there.

The fields' names are those of the stored format.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from sortal._io.messages import InputError
from sortal._io.tables import Row
from sortal._workflows.projects.questions import Answer, Question, StoredLabel
from sortal._workflows.projects.store import ROWS_AT_ONCE, Database, select_records


class Missing(InputError):
    """The project or question that a request names is not there."""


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
        last = self.all_files[-1]
        return last.start + last.size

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

    later = select_records(db, "SELECT id, fields FROM files WHERE project = ?", project)
    files = [DataFile(**fields), *(DataFile(id=at, **each) for at, each in later)]

    questions = {}
    query = "SELECT id, fields FROM questions WHERE project = ?"
    for at, each in select_records(db, query, project):
        found = select_records(db, "SELECT id, fields FROM labels WHERE question = ?", at)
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
        for row, fields in select_records(db, query, question)
        if not any(file.has_row(row) for file in gone)
    }


def read_rows(db: Database, project: str, file: DataFile) -> Iterator[Row]:
    """Each cell is text."""
    query = "SELECT id, cells AS fields FROM rows WHERE project = ? AND id > ? AND id <= ?"
    end = file.start + file.size
    for start in range(file.start, end, ROWS_AT_ONCE):
        for _, cells in select_records(db, query, project, start, min(start + ROWS_AT_ONCE, end)):
            yield dict(zip(file.columns, cells, strict=True))
