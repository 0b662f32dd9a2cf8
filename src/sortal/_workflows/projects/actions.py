"""Everything that a user can do to a project. The page sends each as JSON, named by `do`."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from sortal._io.messages import InputError, counted
from sortal._workflows.projects import store
from sortal._workflows.projects.answer_actions import ConfirmRows, GiveAnswers, TagRows
from sortal._workflows.projects.edits import Edit
from sortal._workflows.projects.history import Step, Undo
from sortal._workflows.projects.label_actions import AddLabels, EditLabel, add_labels
from sortal._workflows.projects.merges import MergeLabel, RemoveLabel, RestoreLabel, SplitLabel
from sortal._workflows.projects.names import quote, tidy_name
from sortal._workflows.projects.questions import LabelFields
from sortal._workflows.projects.uploads import MAX_ROWS, Reading, choose_free_name

_SETTINGS = ("multi_label", "wording", "sentiment", "multilingual")


@dataclass(frozen=True, kw_only=True)
class RenameProject:
    do: Literal["rename project"] = "rename project"
    name: str

    def apply(self, edit: Edit) -> str:
        name = tidy_name(self.name, "A project")
        edit.set("projects", edit.project.id, "name", name, "the project was renamed")
        return f"Renamed the project {quote(name)}"


@dataclass(frozen=True, kw_only=True)
class DeleteProject:
    do: Literal["delete project", "restore project"]

    def apply(self, edit: Edit) -> str:
        removed = self.do == "delete project"
        edit.force("projects", edit.project.id, "removed", removed)
        edit.reply["step"] = "apart"  # Ctrl+Z in a restored project must not delete it again
        return f"{'Deleted' if removed else 'Restored'} the project {quote(edit.project.name)}"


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
    criterion: str | None = None  # makes it a find question, in place of the labels

    def apply(self, edit: Edit) -> str:
        edit.check_not_deleted()
        if not self.columns:
            raise InputError("Choose the column that holds the texts.")
        for file in edit.project.files:
            _check_has_columns(file.file_name, file.columns, self.columns)
        name = tidy_name(self.name, "A question")
        fields = {x: getattr(self, x) for x in _SETTINGS} | {"name": name, "columns": self.columns}
        labels = self.labels
        if self.criterion is not None:
            if not self.criterion.strip():
                raise InputError("Say what to look for, such as “a complaint about staff”.")
            fields |= {"is_find": True, "multi_label": False, "sentiment": False}
            criterion = LabelFields(name=self.criterion, other=False)
            labels = [criterion, LabelFields(name="other", other=True)]
        question = edit.reply["question"] = edit.add("questions", edit.project.id, fields)
        add_labels(edit, question, [], labels)
        return f"Added the question {quote(name)}"


def _check_has_columns(file_name: str, columns: Sequence[str], wanted: Sequence[str]) -> None:
    for name in wanted:
        if name not in columns:
            raise InputError(
                f"{file_name} has no column {quote(name)}. Every file of a project needs the "
                "columns that its questions read, under the same headings."
            )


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
        called = quote(edit.question(self.question).name)
        changes = {name: getattr(self, name) for name in _SETTINGS}
        if self.name is not None:
            changes["name"] = tidy_name(self.name, "A question")
        for name, value in changes.items():
            if value is not None:
                edit.set("questions", self.question, name, value, f"{called} was edited")
        return f"Edited the question {called}"


@dataclass(frozen=True, kw_only=True)
class RemoveQuestion:
    do: Literal["remove question"] = "remove question"
    question: int

    def apply(self, edit: Edit) -> str:
        name = edit.question(self.question).name
        edit.force("questions", self.question, "removed", True)
        return f"Removed the question {quote(name)}"


@dataclass(frozen=True, kw_only=True)
class ForgetTeacher:
    do: Literal["forget teacher"] = "forget teacher"
    question: int

    def apply(self, edit: Edit) -> str:
        edit.force("questions", edit.question(self.question).id, "teacher", None)
        return "Discarded the second opinion"


@dataclass(frozen=True, kw_only=True)
class AddFile:
    """Its rows are sorted by the model that was fitted on the first file."""

    do: Literal["add file"] = "add file"
    upload: str
    name: str
    reading: Reading

    def apply(self, edit: Edit) -> str:
        edit.check_not_deleted()
        project = edit.project
        fields, rows = edit.surroundings.uploads.read(self.upload, self.name, self.reading)
        for file in project.files:
            if file.upload == self.upload and file.reading["sheet"] == self.reading.sheet:
                raise InputError(f"This project has that file already, as {file.file_name}.")
        for question in project.questions.values():
            _check_has_columns(fields["file_name"], fields["columns"], question.columns)
        if project.last_row + len(rows) > MAX_ROWS:
            raise InputError(
                f"A project can have up to {MAX_ROWS:,} rows. Download the model to sort this file."
            )
        taken = {file.file_name for file in project.all_files}
        fields["file_name"] = choose_free_name(fields["file_name"], taken)
        store.add_rows(edit.db, project.id, rows, first=project.last_row + 1)
        edit.add("files", project.id, fields | {"size": len(rows), "start": project.last_row})
        return f"Added {fields['file_name']}, with {counted(len(rows), 'row')}"


@dataclass(frozen=True, kw_only=True)
class RemoveFile:
    do: Literal["remove file"] = "remove file"
    file: int

    def apply(self, edit: Edit) -> str:
        for file in edit.project.all_files[1:]:
            if file.id == self.file:
                edit.force("files", file.id, "removed", True)
                return f"Removed {file.file_name}"
        raise InputError("Only a file that was added to this project can be removed.")


AnyAction = (
    RenameProject
    | DeleteProject
    | AddFile
    | RemoveFile
    | AddQuestion
    | EditQuestion
    | RemoveQuestion
    | AddLabels
    | EditLabel
    | RemoveLabel
    | RestoreLabel
    | MergeLabel
    | SplitLabel
    | GiveAnswers
    | TagRows
    | ConfirmRows
    | ForgetTeacher
    | Undo
    | Step
)
