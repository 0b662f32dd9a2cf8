"""What the page shows of the projects, and of one project's questions and labels."""

from collections import Counter
from dataclasses import asdict
from typing import Any

from sortal._workflows.projects import finds, history
from sortal._workflows.projects.audit import measure_audit
from sortal._workflows.projects.questions import Question
from sortal._workflows.projects.records import Project
from sortal._workflows.projects.task import Task
from sortal._workflows.projects.verdicts import describe_verdict
from sortal._workflows.projects.workspace import View, Workspace

_OF_A_PROJECT = ("id", "revision", "changed", "name", "removed")
_OF_A_FILE = ("id", "file_name", "upload", "columns", "titles", "size", "start")
_OF_A_QUESTION = (
    "id",
    "name",
    "columns",
    "wording",
    "multi_label",
    "is_find",
    "sentiment",
    "multilingual",
)


def _pick(record: object, names: tuple[str, ...]) -> dict[str, Any]:
    return {name: getattr(record, name) for name in names}


def summarise(project: Project) -> dict[str, Any]:
    return _pick(project, _OF_A_PROJECT) | {
        "size": sum(file.size for file in project.files),
        "files": [_pick(file, _OF_A_FILE) for file in project.files],
        "questions": [
            _pick(question, _OF_A_QUESTION)
            | {"labels": len(question.labels), "checked": len(question.answers)}
            for question in project.questions.values()
        ],
    }


def list_projects(workspace: Workspace) -> list[dict[str, Any]]:
    listed = []
    for project in workspace.list_projects():
        folders = workspace.find_old_folders(project) if project.removed else []
        listed.append(summarise(project) | {"old_folders": [*map(str, folders)]})
    return listed


def describe_project(
    workspace: Workspace, project: str, question: int | None, client: str
) -> dict[str, Any]:
    """With that question in full or, if it is not there, the first; and what Ctrl+Z would undo."""
    now = workspace.project(project)
    view = None
    if now.questions:
        if question not in now.questions:
            question = min(now.questions)
        view = workspace.view(project, question)
        now = view.project
    with workspace.store.reading() as db:
        last = history.find_undoable(db, project, client)
    described = None
    if view:
        described = _describe_question(view)
        if view.question.is_find:
            described["matches"] = finds.describe_progress(workspace, view)
    return summarise(now) | {
        "undoable": last and last["summary"] + history.describe_place(now, last),
        "question": described,
    }


def _describe_question(view: View) -> dict[str, Any]:
    question = view.question
    sorter = view.sorter
    # These two are read before the labels, which are then at least as new as they claim.
    progress = {"is_settled": sorter.is_settled, "version": sorter.version}
    audit = measure_audit(view)
    current = sorter.current
    return _pick(question, _OF_A_QUESTION) | {
        **progress,
        "labels": _describe_labels(view),
        "removed_labels": _describe_removed_labels(question),
        "is_complete": Task.of(question).is_complete,
        "checked": len(question.answers),
        "set_aside": len(question.all_answers) - len(question.answers),
        "unlabelled": int(view.labels.unlabelled().sum()),
        "waiting": int(view.labels.decided_by("waiting").sum()),
        "problem": sorter.problem,
        "notices": sorter.notices,
        "audit": audit and asdict(audit),
        "verdict": describe_verdict(view, audit),
        "may_download": current is None or current.task.multilingual != question.multilingual,
        "teacher": {
            "answers": question.opinion.count if question.opinion else 0,
            "is_outdated": bool(question.teacher and not question.opinion),
            **(view.teacher_session.describe(question) if view.teacher_session else {}),
        },
    }


def _describe_labels(view: View) -> list[dict[str, Any]]:
    question = view.question
    counts = view.labels.count()
    # Undoing a removal can leave two labels with one digit. The newer keeps it.
    owners = {label.digit: at for at, label in question.labels.items()}
    return [
        label.entry
        | {"id": at, "key": question.keys[at], "count": counts[at]}
        | {"digit": label.digit if owners[label.digit] == at else None}
        for at, label in question.labels.items()
    ]


def _describe_removed_labels(question: Question) -> list[dict[str, Any]]:
    answers = Counter(label for answer in question.all_answers.values() for label in answer.labels)
    return [
        {
            "id": at,
            "name": label.name,
            "answers": answers[at],
            "was_split": bool(label.split_into),
            "successors": question.successors(at),
        }
        for at, label in question.all_labels.items()
        if label.removed
    ]
