"""The actions on a question's labels."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from sortal._io.messages import InputError, counted
from sortal._text.labels import is_catch_all
from sortal._workflows.projects.edits import MAX_LABELS, Conflict, Edit
from sortal._workflows.projects.records import DIGITS, LabelFields, Question, StoredLabel
from sortal._workflows.projects.wording import quoted

_LONGEST_NAME, _LONGEST_PASSAGE, _LONGEST_LIST = 200, 2000, 200


def as_name(name: str, what: str) -> str:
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
            tidy[name] = as_name(value, "A label")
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


def live_label(question: Question, label: int) -> StoredLabel:
    if label not in question.all_labels:
        raise InputError("That label is not one of this question's.")
    if (found := question.all_labels[label]).removed:
        raise Conflict(f"The label {quoted(found.name)} has been removed or merged.")
    return found


def _free_digits(labels: Collection[StoredLabel]) -> list[str]:
    """Those that never had a meaning come first."""
    used, live = {x.digit for x in labels}, {x.digit for x in labels if not x.removed}
    return sorted((x for x in DIGITS if x not in live), key=lambda x: x in used)


def _take(free: list[str], wanted: str | None = None) -> str | None:
    return free.pop(free.index(wanted) if wanted in free else 0) if free else None


def add_labels(
    edit: Edit, question: int, old: Sequence[StoredLabel], new: list[LabelFields]
) -> int:
    """One with the name of a removed label is that label again, and has its answers back."""
    free = _free_digits(old)
    known = {(x.name.casefold(), x.group.casefold()) for x in old if not x.removed}
    removed = {(x.name.casefold(), x.group.casefold()): x for x in old if not x.merged_into}
    if len(new) > MAX_LABELS:
        raise InputError(f"A question can have up to {MAX_LABELS} labels.")
    added = 0
    for fields in (_tidied(label.entry) for label in new):
        if (key := (fields["name"].casefold(), fields["group"].casefold())) in known:
            continue
        known.add(key)
        added += 1
        if key not in removed:
            edit.add("labels", question, fields | {"digit": _take(free)})
            continue
        changes = {name: value for name, value in fields.items() if value}
        changes |= {"removed": False, "digit": _take(free, removed[key].digit)}
        for name, value in changes.items():
            edit.force("labels", removed[key].id, name, value)
    return added


@dataclass(frozen=True, kw_only=True)
class AddLabels:
    """One that is there already is left as it is."""

    do: Literal["add labels"] = "add labels"
    question: int
    labels: list[LabelFields]

    def apply(self, edit: Edit) -> str:
        old = [*edit.question(self.question).all_labels.values()]
        if not (added := add_labels(edit, self.question, old, self.labels)):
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
        label = live_label(question, self.label)
        fields, called = _tidied({x: getattr(self, x) for x in label.entry}), quoted(label.name)
        for name, value in fields.items():
            what = "the role" if name == "other" else f"the {name}"
            edit.set("labels", label.id, name, value, f"{what} of {called} changed")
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
        label = question.all_labels.get(self.label) or live_label(question, self.label)
        edit.force("labels", label.id, "removed", removed)
        if not removed:
            edit.force("labels", label.id, "merged_into", None)
        if label.removed and not removed:
            free = _free_digits(question.all_labels.values())
            edit.force("labels", label.id, "digit", _take(free, label.digit))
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
        gone, heir = live_label(question, self.label), live_label(question, self.into)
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
