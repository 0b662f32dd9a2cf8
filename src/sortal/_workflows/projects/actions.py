"""Everything that a user can do to a project. The page sends each as JSON, named by `do`."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from sortal._io.messages import InputError, counted
from sortal._text.labels import is_catch_all
from sortal._workflows.projects.edits import MAX_LABELS, Conflict, Edit, Undoing
from sortal._workflows.projects.records import DIGITS, LabelFields, Question, StoredLabel
from sortal._workflows.projects.store import value_of
from sortal._workflows.projects.wording import quoted

MAX_ROWS_AT_ONCE = 20_000  # so that one action never holds the store for long
_LONGEST_NAME, _LONGEST_PASSAGE, _LONGEST_LIST = 200, 2000, 200
Sentiment = Literal["positive", "negative", "neutral", "mixed"]


def _name(name: str, what: str) -> str:
    if not (name := " ".join(name.split())):
        raise InputError(f"{what} needs a name.")
    if len(name) > _LONGEST_NAME:
        raise InputError(f"{what} can have a name of up to {_LONGEST_NAME} characters.")
    return name


def _tidied(fields: Mapping[str, Any]) -> dict[str, Any]:
    """Those of a label's fields that are given."""
    tidy = {name: value for name, value in fields.items() if value is not None}
    for name, value in tidy.items():
        if name == "name":
            tidy[name] = _name(value, "A label")
        elif isinstance(value, str):
            tidy[name] = value.strip()
        elif isinstance(value, Sequence):
            tidy[name] = [*dict.fromkeys(filter(None, map(str.strip, value)))]
            if len(value) > _LONGEST_LIST:
                raise InputError(f"A label can have up to {_LONGEST_LIST} {name}.")
        texts = value if isinstance(value, list) else [str(value)]
        if any(len(text) > _LONGEST_PASSAGE for text in texts):
            raise InputError(f"Shorten the {name} to {_LONGEST_PASSAGE:,} characters.")
    return tidy


def _label(question: Question, label: int) -> StoredLabel:
    if label not in question.all_labels:
        raise InputError("That label is not one of this question's.")
    if (found := question.all_labels[label]).removed:
        raise Conflict(f"The label {quoted(found.name)} has been removed or merged.")
    return found


def _add_labels(edit: Edit, question: int, old: Sequence[StoredLabel], new: list[Any]) -> int:
    """A digit is given again only when none is left that never had a meaning."""
    used, live = {x.digit for x in old}, {x.digit for x in old if not x.removed}
    digits = iter(sorted((x for x in DIGITS if x not in live), key=lambda x: x in used))
    known = {(x.name.casefold(), x.group.casefold()) for x in old if not x.removed}
    if len(new) > MAX_LABELS:
        raise InputError(f"A question can have up to {MAX_LABELS} labels.")
    added = 0
    for fields in (_tidied(label.entry) for label in new):
        if (key := (fields["name"].casefold(), fields["group"].casefold())) not in known:
            known.add(key)
            edit.add("labels", question, fields | {"digit": next(digits, None)})
            added += 1
    return added


@dataclass(frozen=True, kw_only=True)
class RenameProject:
    do: Literal["rename project"] = "rename project"
    name: str

    def apply(self, edit: Edit) -> str:
        name = _name(self.name, "A project")
        edit.set("projects", edit.project.id, "name", name, lambda x: f"it was named {quoted(x)}")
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
        fields["name"] = _name(self.name, "A question")
        edit.reply["question"] = question = edit.add("questions", edit.project.id, fields)
        _add_labels(edit, question, [], self.labels)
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
                value = _name(value, "A question") if name == "name" else value
                edit.set("questions", self.question, name, value, lambda _: f"{called} was edited")
        return f"Edited the question {called}"


@dataclass(frozen=True, kw_only=True)
class RemoveQuestion:
    do: Literal["remove question"] = "remove question"
    question: int

    def apply(self, edit: Edit) -> str:
        name = edit.question(self.question).name
        edit.force("questions", self.question, "removed", True)
        return f"Removed the question {quoted(name)}"


@dataclass(frozen=True, kw_only=True)
class AddLabels:
    """One that is there already is left as it is."""

    do: Literal["add labels"] = "add labels"
    question: int
    labels: list[LabelFields]

    def apply(self, edit: Edit) -> str:
        old = [*edit.question(self.question).all_labels.values()]
        if not (added := _add_labels(edit, self.question, old, self.labels)):
            return "No label was new"
        if len(self.labels) == 1:
            return f"Added the label {quoted(self.labels[0].name)}"
        return f"Added {counted(added, 'label')}"


@dataclass(frozen=True, kw_only=True)
class EditLabel:
    """Only the fields that are given change."""

    do: Literal["edit label"] = "edit label"
    question: int
    label: int
    name: str | None = None
    description: str | None = None
    keywords: list[str] | None = None
    examples: list[str] | None = None
    matches: list[str] | None = None
    group: str | None = None
    other: bool | None = None

    def apply(self, edit: Edit) -> str:
        question = edit.question(self.question)
        label = _label(question, self.label)
        fields, called = _tidied({x: getattr(self, x) for x in label.entry}), quoted(label.name)
        for name, value in fields.items():
            what = "the role" if name == "other" else f"the {name}"
            theirs = f"{what} of {called} changed"
            edit.set("labels", label.id, name, value, lambda _, theirs=theirs: theirs)  # type: ignore[misc]
        for rival in question.labels.values() if self.other else ():  # there is only one
            if (
                rival.other
                and rival is not label
                and rival.group == fields.get("group", label.group)
            ):
                edit.force("labels", rival.id, "other", False)
        if fields.get("name", label.name) != label.name:
            return f"Renamed {called} to {quoted(fields['name'])}"
        return f"Edited the label {called}"


@dataclass(frozen=True, kw_only=True)
class RemoveLabel:
    do: Literal["remove label", "restore label"]
    question: int
    label: int

    def apply(self, edit: Edit) -> str:
        question, removed = edit.question(self.question), self.do == "remove label"
        label = question.all_labels.get(self.label) or _label(question, self.label)
        edit.force("labels", label.id, "removed", removed)
        if not removed:
            edit.force("labels", label.id, "merged_into", None)
        return f"{'Removed' if removed else 'Restored'} the label {quoted(label.name)}"


@dataclass(frozen=True, kw_only=True)
class MergeLabel:
    """The label that stays takes the other's words too, so that it draws the same texts."""

    do: Literal["merge label"] = "merge label"
    question: int
    label: int
    into: int

    def apply(self, edit: Edit) -> str:
        question = edit.question(self.question)
        gone, heir = _label(question, self.label), _label(question, self.into)
        if gone is heir:
            raise InputError("Choose another label to merge it into.")
        edit.force("labels", gone.id, "removed", True)
        edit.force("labels", gone.id, "merged_into", heir.id)
        taken = {"examples": gone.examples, "matches": gone.matches}
        if not is_catch_all(gone.label) and not is_catch_all(heir.label):
            taken["keywords"] = [gone.name, *gone.keywords]
        for name, values in taken.items():
            edit.force("labels", heir.id, name, [*dict.fromkeys([*getattr(heir, name), *values])])
        return f"Merged {quoted(gone.name)} into {quoted(heir.name)}"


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
            labels = sorted({_label(question, label).id for label in answer.labels})
            if question.multi_label:  # a removed tag stays out of sight, in case it is restored
                labels += [x for x in old.get("labels", []) if question.heir(x) is None]
            elif len(labels) != 1:
                raise Conflict("This question gives each row exactly one label.")
            new = {"labels": labels, "newest_label": max(question.all_labels, default=0)}
            new |= {"audit": True} if self.audit or old.get("audit") else {}
            felt = {str(x): value for x, value in answer.sentiment.items() if x in labels}
            new |= {"sentiment": felt} if felt else {}

        def theirs(now: dict[str, Any] | None) -> str:
            return f"row {answer.row:,} became {_said(question, now and now['labels'])}"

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
