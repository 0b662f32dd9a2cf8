"""A question as the store holds it: its labels, a person's answers, and any second opinion.

The fields' names are those of the stored format. Removing a label only marks it, so its id lasts,
and so do the answers that name it.
"""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Any

from sortal._text.labels import Label, keys

DIGITS = "1234567890"  # the keys that labels get, in turn


@dataclass(frozen=True, kw_only=True)
class LabelFields:
    """What a user can say about a label. These are the fields of `Label`."""

    name: str
    description: str = ""
    keywords: Sequence[str] = ()
    examples: Sequence[str] = ()
    matches: Sequence[str] = ()
    group: str = ""
    other: bool | None = None
    code: str = ""

    @property
    def entry(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in LabelFields.__dataclass_fields__}

    @property
    def label(self) -> Label:
        return Label(**self.entry)


@dataclass(frozen=True, kw_only=True)
class StoredLabel(LabelFields):
    id: int
    digit: str | None = None  # the key that gives it
    removed: bool = False
    merged_into: int | None = None
    split_into: Sequence[int] | None = None
    # The rows to which the model gave it when it was merged or split, each with its confidence.
    moved_rows: Mapping[str, float] | None = None
    # If it was a tag and went into the catch-all: the other tags, which none of those rows had.
    lacked_tags: Sequence[int] | None = None


@dataclass(frozen=True)
class Answer:
    """What a person or a teacher said about one row."""

    labels: Sequence[int]
    # It says no to the tags up to this one, and nothing about later ones. An answer that only
    # adds or removes a tag has 0.
    newest_label: int = 0
    unknown: Sequence[int] = ()  # other labels about which it says nothing
    rejected: Sequence[int] = ()  # other tags to which it says no
    audit: bool = False  # given blind, to a row drawn at random. It teaches nothing
    in_turn: bool = False  # given to the row that a find question ranked next
    sentiment: Mapping[str, str] = field(default_factory=dict)  # by the label's id
    weight: float = 1.0

    def denies(self, label: int) -> bool:
        if label in self.labels:
            return False
        return label in self.rejected or (label <= self.newest_label and label not in self.unknown)


@dataclass(frozen=True)
class Opinion:
    """A teacher's. It counts only while the question is as it was asked."""

    asked: str  # the question's `meaning` at the time
    count: int  # of its answers
    model: str | None = None  # the name of the saved model that it taught
    answers: Mapping[str, Any] = field(default_factory=dict)  # by row, where there is no model


@dataclass(frozen=True, kw_only=True)
class Question:
    id: int
    name: str
    columns: Sequence[str]  # of the texts. They never change, so answers stay with their texts
    multi_label: bool = False
    is_find: bool = False  # it has two labels: a criterion, and the catch-all
    wording: str = ""  # what a teacher is asked
    sentiment: bool = False
    multilingual: bool = False
    teacher: Mapping[str, Any] | None = None  # the fields of an `Opinion`
    removed: bool = False
    all_labels: Mapping[int, StoredLabel]
    all_answers: Mapping[int, Answer] = field(default_factory=dict)

    @cached_property
    def labels(self) -> dict[int, StoredLabel]:
        return {at: label for at, label in self.all_labels.items() if not label.removed}

    @cached_property
    def keys(self) -> dict[int, str]:
        """What each label is called in results."""
        names = keys([stored.label for stored in self.labels.values()])
        return dict(zip(self.labels, names, strict=True))

    @property
    def criterion(self) -> StoredLabel:
        """The label that a find question looks for."""
        return next(label for label in self.labels.values() if not label.other)

    @cached_property
    def meaning(self) -> str:
        """A digest of all that a teacher is told. It is stored, so its recipe must not change."""
        labels = [
            [at, x.name, x.description, x.keywords, x.examples, x.matches, x.group, bool(x.other)]
            for at, x in self.labels.items()
        ]
        told = [labels, self.wording, self.multi_label, self.sentiment, self.multilingual]
        return hashlib.sha256(json.dumps(told).encode()).hexdigest()[:16]

    @cached_property
    def opinion(self) -> Opinion | None:
        if self.teacher and self.teacher["asked"] == self.meaning:
            return Opinion(**self.teacher)
        return None

    def heir(self, label: int) -> int | None:
        """The label itself, the one that it was merged into, or None if it is gone."""
        for _ in self.all_labels:  # undoing can leave merges in a circle
            found = self.all_labels.get(label)
            if found is None:
                return None
            if not found.removed:
                return label
            label = found.merged_into or 0
        return None

    def heirs(self, labels: Iterable[int]) -> tuple[int, ...]:
        return tuple(dict.fromkeys(filter(None, map(self.heir, labels))))

    def successors(self, label: int) -> tuple[int, ...]:
        """The present labels that a label has become, through any merges and splits."""
        family = [label]
        for member in family:
            stored = self.all_labels[member]
            if stored.removed:
                children = stored.split_into or filter(None, [stored.merged_into])
                family += [child for child in children if child not in family]
        return tuple(member for member in family if member in self.labels)

    @cached_property
    def answers(self) -> dict[int, Answer]:
        """A person's. Those that the present labels cannot take are kept, and left out here."""
        return self.in_present_terms(self.all_answers)

    def in_present_terms(self, answers: Mapping[int, Answer]) -> dict[int, Answer]:
        """With only present labels, and with every tag that is left open under `unknown`."""

        @cache  # thousands of rows have the same few answers
        def restate(answer: tuple[Any, ...]) -> tuple[tuple[int, ...], tuple[int, ...]]:
            said = Answer(*answer)
            labels = self.heirs(said.labels)
            tags = self.labels if self.multi_label else ()
            return labels, tuple(x for x in tags if x not in labels and not said.denies(x))

        found = {}
        for row, x in answers.items():
            said = (tuple(x.labels), x.newest_label, tuple(x.unknown), tuple(x.rejected))
            labels, unknown = restate(said)
            if self.multi_label or len(labels) == 1:
                found[row] = replace(x, labels=labels, unknown=unknown)
        return found

    @cached_property
    def moved(self) -> dict[int, dict[int, float]]:
        """For each row that a merge has moved, the labels that it must have, and how surely."""
        found: dict[int, dict[int, float]] = {}
        for label in self.all_labels.values():
            heir = self.heir(label.id) if label.removed else None
            if heir and label.moved_rows:
                for row, confidence in label.moved_rows.items():
                    found.setdefault(int(row), {})[heir] = confidence
        return found

    @cached_property
    def lacked_tags(self) -> dict[int, Sequence[int]]:
        """For each row that a merge has moved to the catch-all, the tags that it must not gain."""
        return {
            int(row): label.lacked_tags
            for label in self.all_labels.values()
            if label.removed and label.lacked_tags
            for row in label.moved_rows or ()
        }

    @cached_property
    def narrowed(self) -> dict[int, tuple[int, ...]]:
        """For each row of a label that was split, the parts among which its one label is."""
        if self.multi_label:
            return {}
        gone = [x for x in self.all_labels.values() if x.removed and not self.heir(x.id)]
        parts = {label.id: self.successors(label.id) for label in gone}
        found = {int(row): parts[label.id] for label in gone for row in label.moved_rows or ()}
        for row, answer in self.all_answers.items():
            if len(answer.labels) == 1 and answer.labels[0] in parts and not answer.audit:
                found[row] = parts[answer.labels[0]]
        return {row: labels for row, labels in found.items() if labels}
