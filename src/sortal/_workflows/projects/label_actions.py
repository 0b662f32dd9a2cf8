"""Adding and editing a question's labels."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from sortal._io.messages import InputError, counted
from sortal._workflows.projects.edits import MAX_LABELS, Conflict, Edit
from sortal._workflows.projects.names import quote, tidy_name
from sortal._workflows.projects.questions import DIGITS, LabelFields, Question, StoredLabel

_LONGEST_PASSAGE = 2000  # characters: more than an encoder reads
_LONGEST_LIST = 200  # keywords, examples or whole answers


def _tidy(fields: Mapping[str, Any]) -> dict[str, Any]:
    """Those of a label's fields that are given."""
    tidy = {name: value for name, value in fields.items() if value is not None}
    for name, value in tidy.items():
        if name == "name":
            tidy[name] = tidy_name(value, "A label")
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


def get_label(question: Question, label: int) -> StoredLabel:
    if label not in question.all_labels:
        raise InputError("That label is not one of this question's.")
    return question.all_labels[label]


def get_live_label(question: Question, label: int) -> StoredLabel:
    found = get_label(question, label)
    if found.removed:
        raise Conflict(f"The label {quote(found.name)} has been removed, merged or split.")
    return found


def find_free_digits(labels: Collection[StoredLabel]) -> list[str]:
    """Those that never had a meaning come first."""
    used = {x.digit for x in labels}
    live = {x.digit for x in labels if not x.removed}
    return sorted((x for x in DIGITS if x not in live), key=lambda x: x in used)


def take_digit(free: list[str], wanted: str | None = None) -> str | None:
    if not free:
        return None
    digit = wanted if wanted in free else free[0]
    free.remove(digit)
    return digit


def create_label(edit: Edit, question: int, label: LabelFields, free: list[str]) -> int:
    """It takes one of the `free` digits."""
    return edit.add("labels", question, _tidy(label.entry) | {"digit": take_digit(free)})


def add_labels(
    edit: Edit, question: int, old: Sequence[StoredLabel], new: list[LabelFields]
) -> tuple[int, int]:
    """How many labels were added, and how many that were there already were changed.

    One with the name of a removed label is that label again, and has its answers back.
    """
    if len(new) > MAX_LABELS:
        raise InputError(f"A question can have up to {MAX_LABELS} labels.")
    free = find_free_digits(old)
    names = Counter(tidy_name(label.name, "A label").casefold() for label in new)
    added = changed = 0
    done = set()
    for label in new:
        fields = _tidy(label.entry)
        name = fields["name"].casefold()
        group = fields["group"].casefold()
        if (name, group) in done:
            continue
        done.add((name, group))
        known = _find_namesake(old, name, group, is_only_one=names[name] == 1)
        if known is None:
            create_label(edit, question, label, free)
            added += 1
            continue
        changes = {key: value for key, value in fields.items() if value}
        if known.removed:
            changes |= {"removed": False, "digit": take_digit(free, known.digit)}
        else:
            del changes["name"]
        before = edit.changes.total()
        for key, value in changes.items():
            edit.force("labels", known.id, key, value)
        if known.removed:
            added += 1
        elif edit.changes.total() > before:
            changed += 1
    return added, changed


def _find_namesake(
    labels: Sequence[StoredLabel], name: str, group: str, *, is_only_one: bool
) -> StoredLabel | None:
    """The label that a new one stands for. A name that is unique needs no group to match."""
    named = [x for x in labels if x.name.casefold() == name and not (x.merged_into or x.split_into)]
    found = [x for x in named if x.group.casefold() == group]
    if not found and is_only_one and len(named) == 1 and not (group and named[0].group):
        found = named
    return min(found, key=lambda label: label.removed, default=None)


@dataclass(frozen=True, kw_only=True)
class AddLabels:
    """One that is there already takes whatever else is said of it here."""

    do: Literal["add labels"] = "add labels"
    question: int
    labels: list[LabelFields]

    def apply(self, edit: Edit) -> str:
        old = [*edit.question(self.question).all_labels.values()]
        added, changed = add_labels(edit, self.question, old, self.labels)
        if not added:
            return f"Updated {counted(changed, 'label')}" if changed else "No label was new"
        if len(self.labels) == 1:
            return f"Added the label {quote(self.labels[0].name)}"
        updated = f", and updated {changed:,}" if changed else ""
        return f"Added {counted(added, 'label')}{updated}"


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
    code: str | None = None

    def apply(self, edit: Edit) -> str:
        question = edit.question(self.question)
        label = get_live_label(question, self.label)
        fields = _tidy({x: getattr(self, x) for x in label.entry})
        called = quote(label.name)
        for name, value in fields.items():
            what = "the role" if name == "other" else f"the {name}"
            edit.set("labels", label.id, name, value, f"{what} of {called} changed")
        if self.other:  # a group has only one catch-all
            group = fields.get("group", label.group)
            for rival in question.labels.values():
                if rival.other and rival is not label and rival.group == group:
                    edit.force("labels", rival.id, "other", False)
        if fields.get("name", label.name) != label.name:
            return f"Renamed {called} to {quote(fields['name'])}"
        return f"Edited the label {called}"
