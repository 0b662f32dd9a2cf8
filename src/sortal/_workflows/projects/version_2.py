"""Bringing a store of format version 2 up to date.

Its second opinions did not record the question that was asked, only its kind and newest label.
One that was in use is taken to answer the question as it now stands.
"""

import json
from typing import Any

from sortal._workflows.projects import store
from sortal._workflows.projects.records import Question, read_project
from sortal._workflows.projects.store import Database


def upgrade(db: Database) -> None:
    for (project,) in db.execute("SELECT id FROM projects").fetchall():
        for question in read_project(db, project, with_answers=False).all_questions.values():
            opinion = _convert(question, question.teacher)
            store.set_value(db, "questions", question.id, "teacher", opinion)
            _convert_history(db, project, question)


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
