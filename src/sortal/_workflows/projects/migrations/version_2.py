"""Bringing a store of format version 2 up to date.

Its second opinions did not record the question that was asked, only its kind and newest label.
One that was in use is taken to answer the question as it now stands.

Its rows are stored, and stay as they are. But its reader guessed otherwise than today's, so a file
may need to be told how it was read, to be downloaded in its own layout.
"""

import json
from dataclasses import replace
from itertools import product
from typing import Any

from sortal._workflows.projects import store
from sortal._workflows.projects.questions import Question
from sortal._workflows.projects.records import Project, read_project, read_rows
from sortal._workflows.projects.store import Database
from sortal._workflows.projects.uploads import Uploads

_ENCODING = "cp1252"  # what it made of any text that was not Unicode
_HEADER_ROWS = (0, 1)  # it read a chat by the line, and missed some headers of two rows


def upgrade(db: Database, uploads: Uploads) -> None:
    for (project_id,) in db.execute("SELECT id FROM projects").fetchall():
        project = read_project(db, project_id, with_answers=False)
        _note_reading(db, project, uploads)
        for question in project.all_questions.values():
            opinion = _convert(question, question.teacher)
            store.write_value(db, "questions", question.id, "teacher", opinion)
            _convert_history(db, project.id, question)


def _note_reading(db: Database, project: Project, uploads: Uploads) -> None:
    chosen = project.first_file.reading
    encodings = [chosen["encoding"], _ENCODING]
    for header_row, encoding in product([chosen["header_row"], *_HEADER_ROWS], encodings):
        reading = {**chosen, "encoding": encoding, "header_row": header_row}
        file = replace(project.first_file, reading=reading)
        if uploads.reopen(file, read_rows(db, project.id, file)):
            store.write_value(db, "projects", project.id, "reading", reading)
            return


def _convert_history(db: Database, project: str, question: Question) -> None:
    """So that taking or discarding an opinion can still be undone."""
    query = (
        "SELECT rowid, old, new FROM changes "
        "WHERE project = ? AND kind = 'questions' AND owner = ? AND field = 'teacher'"
    )
    for change, *values in db.execute(query, (project, question.id)).fetchall():
        old, new = (json.dumps(_convert(question, json.loads(x))) for x in values)
        db.execute("UPDATE changes SET old = ?, new = ? WHERE rowid = ?", (old, new, change))


def _convert(question: Question, teacher: Any) -> dict[str, Any] | None:
    if not teacher:
        return None
    answers = teacher["answers"]
    newest = max(question.labels, default=0)
    was_in_use = teacher["multi_label"] == question.multi_label and any(
        answer["newest_label"] >= newest for answer in answers.values()
    )
    asked = question.meaning if was_in_use else ""
    return {"asked": asked, "count": len(answers), "answers": answers}
