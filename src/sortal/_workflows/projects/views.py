"""What the page shows of the projects, and of one project's questions and labels."""

from collections import Counter
from dataclasses import asdict
from typing import Any

from sortal._workflows.projects.audit import measured
from sortal._workflows.projects.edits import history
from sortal._workflows.projects.records import Project, Question
from sortal._workflows.projects.task import Task
from sortal._workflows.projects.wording import described
from sortal._workflows.projects.workspace import View, Workspace

_UNDOABLE = 50  # how far back the state looks for an action to undo
_QUESTION = ("id", "name", "columns", "multi_label", "wording", "sentiment", "multilingual")


def summary(project: Project) -> dict[str, Any]:
    own = ("id", "revision", "changed", "name", "file_name", "upload", "columns", "size", "removed")
    return {name: getattr(project, name) for name in own} | {
        "questions": [
            {name: getattr(question, name) for name in _QUESTION}
            | {"labels": len(question.labels), "checked": len(question.answers)}
            for question in project.questions.values()
        ]
    }


def state(workspace: Workspace, project: str, question: int | None) -> dict[str, Any]:
    """With that question in full or, if it is not there, the first."""
    now, view = workspace.project(project), None
    if now.questions:
        view = workspace.view(
            project, question if question in now.questions else min(now.questions)
        )
        now = view.project
    with workspace.store.reading() as db:
        actions = history(db, project, now.revision + 1, _UNDOABLE)
    last = next((x for x in actions if not x["undone"] and "undoes" not in x), None)
    return summary(now) | {"last_action": last, "question": view and _in_full(view)}


def _in_full(view: View) -> dict[str, Any]:
    # These two are read before the results, which are then at least as new as they claim.
    is_settled, version = view.sorter.is_settled, view.sorter.version
    question, results, sorter = view.question, view.results, view.sorter
    counts, current = results.counts(), sorter.current
    # Undoing a removal can leave two labels with one digit. The newer keeps it.
    digits = {label.digit: at for at, label in question.labels.items()}
    return {name: getattr(question, name) for name in _QUESTION} | {
        "labels": [
            asdict(label)
            | {"key": question.keys[at], "count": counts[at]}
            | {"digit": label.digit if digits[label.digit] == at else None}
            for at, label in question.labels.items()
        ],
        "removed_labels": _removed_labels(question),
        "is_complete": Task.of(question).is_complete,
        "checked": len(question.answers),
        "set_aside": len(question.all_answers) - len(question.answers),
        "unlabelled": int(results.unlabelled().sum()),
        "waiting": int(results.decided_by("waiting").sum()),
        "is_settled": is_settled,
        "version": version,
        "problem": sorter.problem,
        "notices": sorter.notices,
        "audit": (audit := measured(view)),
        "verdict": current and described(current[1].model.verdict, audit),
        "teacher": {
            "answers": len(question.teachers_answers),
            "is_outdated": bool(question.teacher and not question.teachers_answers),
            **(view.asking.status if view.asking else {}),
        },
    }


def _removed_labels(question: Question) -> list[dict[str, Any]]:
    answers = Counter(label for answer in question.all_answers.values() for label in answer.labels)
    return [
        {"id": at, "name": label.name, "answers": answers[at], "heir": question.heir(at)}
        for at, label in question.all_labels.items()
        if label.removed
    ]
