"""Merging, splitting, removing and restoring a label.

A name and keywords cannot promise where rows go. So a label that is merged or split keeps a list
of the rows that the model had given it, and the model is taught that they belong to its heirs.
"""

from dataclasses import dataclass
from typing import Literal

from sortal._io.messages import InputError, counted
from sortal._text.labels import is_catch_all
from sortal._workflows.projects import store
from sortal._workflows.projects.edits import Conflict, Edit
from sortal._workflows.projects.history import read_changes
from sortal._workflows.projects.label_actions import (
    create_label,
    find_free_digits,
    get_label,
    get_live_label,
    take_digit,
)
from sortal._workflows.projects.names import quote
from sortal._workflows.projects.questions import LabelFields, Question, StoredLabel

_WORD_LISTS = ("keywords", "examples", "matches")  # what a merge hands on


@dataclass(frozen=True, kw_only=True)
class MergeLabel:
    """The label that stays takes the other's rows, and its words, so that it draws new texts."""

    do: Literal["merge label"] = "merge label"
    question: int
    label: int | str  # a name stands for a label that the page has only just added
    into: int | str

    def apply(self, edit: Edit) -> str:
        question = edit.question(self.question)
        gone = _find_label(question, self.label)
        heir = _find_label(question, self.into)
        if gone is heir:
            raise InputError("Choose another label to merge it into.")
        if question.multi_label and is_catch_all(heir.label):
            _retire_to_catch_all(edit, question, gone)
        else:
            _retire(edit, question, gone)
        edit.force("labels", gone.id, "merged_into", heir.id)
        words = {"examples": gone.examples, "matches": gone.matches}
        if not is_catch_all(gone.label) and not is_catch_all(heir.label):
            words["keywords"] = [gone.name, *gone.keywords]
        for name, values in words.items():
            edit.force("labels", heir.id, name, [*dict.fromkeys([*getattr(heir, name), *values])])
        return f"Merged {quote(gone.name)} into {quote(heir.name)}"


@dataclass(frozen=True, kw_only=True)
class SplitLabel:
    do: Literal["split label"] = "split label"
    question: int
    label: int
    parts: list[LabelFields]

    def apply(self, edit: Edit) -> str:
        question = edit.question(self.question)
        whole = get_live_label(question, self.label)
        if len(self.parts) < 2:
            raise InputError("Split it into two labels or more.")
        _retire(edit, question, whole)
        free = find_free_digits(question.all_labels.values())
        free += filter(None, [whole.digit])
        parts = [create_label(edit, question.id, part, free) for part in self.parts]
        edit.force("labels", whole.id, "split_into", parts)
        return f"Split {quote(whole.name)} into {counted(len(parts), 'label')}"


def _find_label(question: Question, label: int | str) -> StoredLabel:
    if isinstance(label, int):
        return get_live_label(question, label)
    named = [x for x in question.labels.values() if x.name.casefold() == label.casefold()]
    if not named:
        raise Conflict(f"There is no label {quote(label)}.")
    return named[-1]


def _retire(edit: Edit, question: Question, label: StoredLabel) -> None:
    """Remove a label, and note its rows. Those that earlier merges brought are noted already."""
    model = edit.surroundings.wait_for_labels(edit.project.id, question.id)
    rows = {
        str(row): round(confidence, 3)
        for row, confidence in model.find_rows(label.id).items()
        if label.id not in question.moved.get(row, ())
    }
    edit.force("labels", label.id, "removed", True)
    edit.force("labels", label.id, "moved_rows", rows)


def _retire_to_catch_all(edit: Edit, question: Question, tag: StoredLabel) -> None:
    """The catch-all is for rows with no other tag. So only those move, and they must gain none."""
    model = edit.surroundings.wait_for_labels(edit.project.id, question.id)
    rows = {
        str(row): round(confidence, 3)
        for row, confidence in model.find_rows(tag.id).items()
        if model.get_labels(row) == [tag.id]
    }
    others = [x.id for x in question.labels.values() if x is not tag and not is_catch_all(x.label)]
    edit.force("labels", tag.id, "removed", True)
    edit.force("labels", tag.id, "moved_rows", rows)
    edit.force("labels", tag.id, "lacked_tags", others)


@dataclass(frozen=True, kw_only=True)
class RemoveLabel:
    do: Literal["remove label"] = "remove label"
    question: int
    label: int

    def apply(self, edit: Edit) -> str:
        label = get_label(edit.question(self.question), self.label)
        edit.force("labels", label.id, "removed", True)
        return f"Removed the label {quote(label.name)}"


@dataclass(frozen=True, kw_only=True)
class RestoreLabel:
    """It has its rows, its answers and its words back. The parts of a split are merged into it."""

    do: Literal["restore label"] = "restore label"
    question: int
    label: int

    def apply(self, edit: Edit) -> str:
        question = edit.question(self.question)
        label = get_label(question, self.label)
        if label.removed:
            if label.merged_into:
                _take_back_words(edit, question, label)
            if label.split_into:
                for part in question.successors(label.id):
                    if part >= min(label.split_into):  # not an older label that took a part in
                        edit.force("labels", part, "removed", True)
                        edit.force("labels", part, "merged_into", label.id)
            free = find_free_digits(question.all_labels.values())
            edit.force("labels", label.id, "digit", take_digit(free, label.digit))
            edit.force("labels", label.id, "removed", False)
            for name in ("merged_into", "split_into", "moved_rows", "lacked_tags"):
                edit.force("labels", label.id, name, None)
        return f"Restored the label {quote(label.name)}"


def _take_back_words(edit: Edit, question: Question, label: StoredLabel) -> None:
    """Take what the merge added, as its changes show, from the heir and from any heir of that."""
    query = (
        "SELECT max(revision) FROM changes "
        "WHERE project = ? AND kind = 'labels' AND owner = ? AND field = 'merged_into'"
    )
    (revision,) = edit.db.execute(query, (edit.project.id, label.id)).fetchone()
    heirs = {label.merged_into, question.heir(label.id)} - {None}
    for change in read_changes(edit.db, edit.project.id, revision):
        if change.owner == str(label.merged_into) and change.field in _WORD_LISTS:
            added = {*change.new} - {*(change.old or ())}
            for heir in filter(None, heirs):
                words = store.read_value(edit.db, "labels", heir, change.field) or []
                edit.force("labels", heir, change.field, [x for x in words if x not in added])
