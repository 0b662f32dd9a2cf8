"""Everything that a user can do to a project. The page sends each as JSON, named by `do`."""

from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from sortal._io.messages import InputError, counted
from sortal._workflows.projects.edits import Conflict, Edit, Undoing
from sortal._workflows.projects.label_actions import (
    AddLabels,
    EditLabel,
    MergeLabel,
    RemoveLabel,
    add_labels,
    as_name,
    live_label,
)
from sortal._workflows.projects.records import LabelFields, Question
from sortal._workflows.projects.store import value_of
from sortal._workflows.projects.wording import quoted

MAX_ROWS_AT_ONCE = 20_000  # so that one action never holds the store for long
Sentiment = Literal["positive", "negative", "neutral", "mixed"]


@dataclass(frozen=True, kw_only=True)
class RenameProject:
    do: Literal["rename project"] = "rename project"
    name: str

    def apply(self, edit: Edit) -> str:
        name = as_name(self.name, "A project")
        edit.set("projects", edit.project.id, "name", name, "the project was renamed")
        return f"Renamed the project {quoted(name)}"


@dataclass(frozen=True, kw_only=True)
class DeleteProject:
    do: Literal["delete project", "restore project"]

    def apply(self, edit: Edit) -> str:
        removed = self.do == "delete project"
        edit.force("projects", edit.project.id, "removed", removed)
        return f"{'Deleted' if removed else 'Restored'} the project {quoted(edit.project.name)}"


@dataclass(frozen=True, kw_only=True)
class AddQuestion:
    do: Literal["add question"] = "add question"
    name: str
    columns: list[str]
    multi_label: bool = False
    wording: str = ""
    sentiment: bool = False
    multilingual: bool = False
    labels: list[LabelFields] = field(default_factory=list)

    def apply(self, edit: Edit) -> str:
        if not self.columns:
            raise InputError("Choose the column that holds the texts.")
        if unknown := [name for name in self.columns if name not in edit.project.columns]:
            raise InputError(f"This file has no column {quoted(unknown[0])}.")
        fields = {name: x for name, x in asdict(self).items() if name not in ("do", "labels")}
        fields["name"] = as_name(self.name, "A question")
        edit.reply["question"] = question = edit.add("questions", edit.project.id, fields)
        add_labels(edit, question, [], self.labels)
        return f"Added the question {quoted(fields['name'])}"


@dataclass(frozen=True, kw_only=True)
class EditQuestion:
    """Only the fields that are given change."""

    do: Literal["edit question"] = "edit question"
    question: int
    name: str | None = None
    multi_label: bool | None = None
    wording: str | None = None
    sentiment: bool | None = None
    multilingual: bool | None = None

    def apply(self, edit: Edit) -> str:
        called = quoted(edit.question(self.question).name)
        for name, value in asdict(self).items():
            if value is not None and name not in ("do", "question"):
                value = as_name(value, "A question") if name == "name" else value
                edit.set("questions", self.question, name, value, f"{called} was edited")
        return f"Edited the question {called}"


@dataclass(frozen=True, kw_only=True)
class RemoveQuestion:
    do: Literal["remove question"] = "remove question"
    question: int

    def apply(self, edit: Edit) -> str:
        name = edit.question(self.question).name
        edit.force("questions", self.question, "removed", True)
        return f"Removed the question {quoted(name)}"


@dataclass(frozen=True)
class RowAnswer:
    row: int
    labels: list[int] | None  # None takes an answer back
    sentiment: dict[int, Sentiment] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class GiveAnswers:
    do: Literal["answer"] = "answer"
    question: int
    answers: list[RowAnswer]
    audit: bool = False

    def apply(self, edit: Edit) -> str:
        question = edit.question(self.question)
        if not 0 < len(self.answers) <= MAX_ROWS_AT_ONCE:
            raise InputError(f"Choose from 1 to {MAX_ROWS_AT_ONCE:,} rows at a time.")
        for answer in self.answers:
            self._give(edit, question, answer)
        first, rows = self.answers[0], len(self.answers)
        edit.reply |= {"question": question.id, "row": first.row}
        which = f"Row {first.row:,}" if rows == 1 else counted(rows, "row")
        if any(answer.labels != first.labels for answer in self.answers):
            return f"Checked {which}"
        return f"{which}: {_said(question, first.labels)}"

    def _give(self, edit: Edit, question: Question, answer: RowAnswer) -> None:
        if not 0 < answer.row <= edit.project.size:
            raise InputError(f"There is no row {answer.row:,}.")
        old, new = value_of(edit.db, "answers", question.id, str(answer.row)) or {}, None
        if answer.labels is not None:
            labels = sorted({live_label(question, label).id for label in answer.labels})
            if question.multi_label:  # a removed tag stays out of sight, in case it is restored
                labels += [x for x in old.get("labels", []) if question.heir(x) is None]
            elif len(labels) != 1:
                raise Conflict("This question gives each row exactly one label.")
            new = {"labels": labels, "newest_label": max(question.all_labels, default=0)}
            new |= {"audit": True} if self.audit or old.get("audit") else {}
            felt = {str(x): value for x, value in answer.sentiment.items() if x in labels}
            new |= {"sentiment": felt} if felt else {}
        theirs = f"row {answer.row:,} became {_said(question, old.get('labels'))}"
        edit.set("answers", question.id, str(answer.row), new, theirs)


def _said(question: Question, labels: Any) -> str:
    if labels is None:
        return "unchecked"
    return ", ".join(quoted(question.keys[x]) for x in question.heirs(labels)) or "no tags"


@dataclass(frozen=True, kw_only=True)
class ForgetTeacher:
    do: Literal["forget teacher"] = "forget teacher"
    question: int

    def apply(self, edit: Edit) -> str:
        edit.force("questions", edit.question(self.question).id, "teacher", None)
        return "Discarded the second opinion"


@dataclass(frozen=True, kw_only=True)
class Undo(Undoing):
    do: Literal["undo"] = "undo"


AnyAction = (
    RenameProject
    | DeleteProject
    | AddQuestion
    | EditQuestion
    | RemoveQuestion
    | AddLabels
    | EditLabel
    | RemoveLabel
    | MergeLabel
    | GiveAnswers
    | ForgetTeacher
    | Undo
)
