"""How a find question stands: what a person has found, and how many matches may be left."""

from typing import Any

from sortal._methods.recall import most_missed
from sortal._workflows.projects import store
from sortal._workflows.projects.workspace import View, Workspace


def describe_progress(workspace: Workspace, view: View) -> dict[str, Any]:
    criterion = view.question.criterion.id
    answers = view.question.answers
    # Rows that the user picked, as by a search, say nothing of how rich the others are.
    in_turn = [
        criterion in answers[row].labels
        for row in _list_in_order_answered(workspace, view)
        if row in answers and (answers[row].in_turn or answers[row].audit)
    ]
    is_open = ~view.labels.decided_by("person", "nobody", "absent")
    return {
        "found": sum(criterion in answer.labels for answer in answers.values()),
        "checked": len(answers),
        "most_left": most_missed(in_turn, int(is_open.sum())),
    }


def _list_in_order_answered(workspace: Workspace, view: View) -> list[int]:
    query = (
        "SELECT max(revision) AS id, field AS fields FROM changes "
        "WHERE project = ? AND kind = 'answers' AND owner = ? GROUP BY field"
    )
    with workspace.store.reading() as db:
        found = store.select_records(db, query, view.project.id, view.question.id)
    return [row for _, row in found]
