"""Carrying out an action: once, wholly, and never over a change that its sender has not seen.

An action is a list of changes to single fields, and the store keeps each field's old and new
value. That list is all that it takes to find a conflict, and to undo any action.
"""

import json
import time
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

from sortal._io.messages import InputError, collecting_notices
from sortal._text.labels import gather
from sortal._workflows.projects import store
from sortal._workflows.projects.names import quote
from sortal._workflows.projects.questions import Question
from sortal._workflows.projects.records import Project, read_project
from sortal._workflows.projects.row_labels import RowLabels
from sortal._workflows.projects.store import Database
from sortal._workflows.projects.uploads import Uploads

MAX_LABELS = 500  # of a question: the page lists them all


class Conflict(InputError):
    """An action rests on something that was changed elsewhere. Nothing of it was done."""

    def __init__(
        self, message: str, revision: int | None = None, rows: Mapping[int, str] | None = None
    ) -> None:
        """A sender that has seen this `revision` may send it again, to have its own way.

        `rows` says what became of each row that stands in the way.
        """
        super().__init__(message)
        self.revision = revision
        self.rows = rows or {}


@dataclass(frozen=True)
class Sender:
    action: str  # its id for the action, in letters and digits, by which a second copy is known
    client: str  # a browser's tab, which has seen its own changes whatever revision it gives
    seen: int  # the project's revision when the thing to be changed was shown


class Surroundings(Protocol):
    """What an action may need that is not in the store."""

    uploads: Uploads

    def wait_for_labels(self, project: str, question: int) -> RowLabels:
        """The model's, with the question's present labels. It may raise `StillSorting`."""


@dataclass
class Edit:
    db: Database
    project: Project  # as it was before, and without its answers
    sender: Sender
    surroundings: Surroundings
    reply: dict[str, Any] = field(default_factory=dict)
    changes: Counter[str] = field(default_factory=Counter)  # by their kind

    @property
    def revision(self) -> int:
        return self.project.revision + 1

    def find_changed_elsewhere(
        self, kind: str, owner: str | int, names: Iterable[str]
    ) -> dict[str, bool]:
        """The fields that another tab was the last to change, and whether the sender saw that."""
        query = (
            "SELECT json_group_object(field, latest) FROM ("
            " SELECT field, max(revision) AS latest, client"
            " FROM changes JOIN actions USING (project, revision)"
            " WHERE project = ? AND kind = ? AND owner = ?"
            " AND field IN (SELECT value FROM json_each(?)) GROUP BY field"
            ") WHERE client != ?"
        )
        values = (self.project.id, kind, str(owner), json.dumps([*names]), self.sender.client)
        latest = json.loads(self.db.execute(query, values).fetchone()[0])
        return {name: revision <= self.sender.seen for name, revision in latest.items()}

    def set(self, kind: str, owner: str | int, name: str, value: Any, theirs: str) -> None:
        """`theirs` says what another tab did to the field, if it turns out that one has."""
        was_seen = self.find_changed_elsewhere(kind, owner, [name]).get(name, True)
        if not was_seen and store.read_value(self.db, kind, owner, name) != as_stored(value):
            raise Conflict(f"In another window, {theirs}.", self.project.revision)
        self.force(kind, owner, name, value)

    def force(self, kind: str, owner: str | int, name: str, value: Any) -> None:
        """Change a field, whoever changed it last."""
        old = store.read_value(self.db, kind, owner, name)
        if old != as_stored(value):
            self.record(kind, owner, name, old, value)

    def record(self, kind: str, owner: str | int, name: str, old: Any, new: Any) -> None:
        store.write_value(self.db, kind, owner, name, new)
        self.db.execute(
            "INSERT INTO changes VALUES (?, ?, ?, ?, ?, ?, ?) "
            "ON CONFLICT DO UPDATE SET new = excluded.new",
            (self.project.id, self.revision, kind, owner, name, json.dumps(old), json.dumps(new)),
        )
        self.changes[kind] += 1

    def add(self, kind: str, parent: str | int, fields: dict[str, Any]) -> int:
        """A new record starts as removed, so that undoing it is like any change."""
        added = store.add_record(self.db, kind, parent, fields | {"removed": True})
        self.force(kind, added, "removed", False)
        return added

    def check_not_deleted(self) -> None:
        if self.project.removed:
            raise Conflict("This project has been deleted. Restore it on the home page.")

    def question(self, question: int) -> Question:
        """The one that the action is about."""
        self.check_not_deleted()
        if question not in self.project.questions:
            raise Conflict("That question has been removed. History can bring it back.")
        self.reply["question"] = question
        return self.project.questions[question]


def as_stored(value: Any) -> Any:
    return json.loads(json.dumps(value))


class Action(Protocol):
    def apply(self, edit: Edit) -> str:
        """Make the changes, and say in a few words what was done."""


def perform(
    db: Database, project: str, sender: Sender, action: Action, surroundings: Surroundings
) -> dict[str, Any]:
    """Inside a transaction of the caller's. A second copy of an action gets the first's reply."""
    query = "SELECT project, fields FROM actions WHERE id = ?"
    earlier = db.execute(query, [sender.action]).fetchone()
    if earlier and earlier[0] != project:
        raise InputError("That action was already done in another project.")
    if earlier:
        return dict(json.loads(earlier[1])["reply"])

    edit = Edit(db, read_project(db, project, with_answers=False), sender, surroundings)
    summary = action.apply(edit)
    if edit.changes["questions"] or edit.changes["labels"]:
        _check_questions(edit)

    now = time.time()
    reply = edit.reply | {
        "revision": edit.revision,
        "summary": summary,
        "changes": edit.changes.total(),
    }
    fields = json.dumps({"time": now, "undone": False, "reply": reply})
    db.execute(
        "INSERT INTO actions VALUES (?, ?, ?, ?, ?)",
        (sender.action, project, edit.revision, sender.client, fields),
    )
    query = "UPDATE projects SET revision = ?, changed = ? WHERE id = ?"
    db.execute(query, (edit.revision, now, project))
    return reply


def _check_questions(edit: Edit) -> None:
    """Refuse questions and labels that cannot stand together, however they came about."""
    after = read_project(edit.db, edit.project.id, with_answers=False)
    names = [question.name.casefold() for question in after.questions.values()]
    for at, question in after.questions.items():
        if question == edit.project.all_questions.get(at):
            continue
        if names.count(question.name.casefold()) > 1:
            raise InputError(f"There is already a question called {quote(question.name)}.")
        if len(question.labels) > MAX_LABELS:
            raise InputError(f"A question can have up to {MAX_LABELS} labels.")
        roles = sorted(bool(label.other) for label in question.labels.values())
        if question.is_find and (question.multi_label or roles != [False, True]):
            raise InputError("This question looks for one thing. For more, add a question.")
        if question.labels:
            _note_catch_alls(edit, question)


def _note_catch_alls(edit: Edit, question: Question) -> None:
    """A name such as "other" makes a catch-all. Once noted, the role outlasts the name."""
    with collecting_notices():
        settled = gather([label.label for label in question.labels.values()])
    others = {(label.name, label.group) for label in settled if label.other}
    for label in question.labels.values():
        if (label.name, label.group) in others:
            edit.force("labels", label.id, "other", True)
