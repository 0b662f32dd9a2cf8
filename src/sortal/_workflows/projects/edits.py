"""Carrying out an action: once, wholly, and never over a change that its sender has not seen.

An action is a list of changes to single fields, and the store keeps each field's old and new
value. That list is all that it takes to find a conflict, and to undo any action.
"""

import json
import time
from collections import Counter
from dataclasses import dataclass, field
from typing import Any, Protocol

from sortal._io.messages import InputError, collecting_notices
from sortal._text.labels import gather
from sortal._workflows.projects import store
from sortal._workflows.projects.records import Project, Question, read_project
from sortal._workflows.projects.store import Database
from sortal._workflows.projects.wording import quoted

MAX_LABELS = 500  # of a question: the page lists them all


class Conflict(InputError):
    """An action rests on something that was changed elsewhere. Nothing of it was done."""

    def __init__(self, message: str, revision: int | None = None) -> None:
        """A sender that has seen this `revision` may send it again, to have its own way."""
        super().__init__(message)
        self.revision = revision


@dataclass(frozen=True)
class Sender:
    action: str  # its id for the action, in letters and digits, by which a second copy is known
    client: str  # a window, which has seen its own changes whatever revision it gives
    seen: int  # the project's revision when the thing to be changed was shown


@dataclass
class Edit:
    db: Database
    project: Project  # as it was before, and without its answers
    sender: Sender
    reply: dict[str, Any] = field(default_factory=dict)
    changes: Counter[str] = field(default_factory=Counter)  # by their kind

    @property
    def revision(self) -> int:
        return self.project.revision + 1

    def set(self, kind: str, owner: str | int, name: str, value: Any, theirs: str) -> None:
        """`theirs` says what another window did to the field, if it turns out that one has."""
        query = (
            "SELECT 1 FROM changes JOIN actions USING (project, revision) WHERE project = ? "
            "AND kind = ? AND owner = ? AND field = ? AND revision > ? AND client != ?"
        )
        where = (self.project.id, kind, owner, name, self.sender.seen, self.sender.client)
        old = store.value_of(self.db, kind, owner, name)
        if old != _as_stored(value) and self.db.execute(query, where).fetchone():
            raise Conflict(f"In another window, {theirs}.", self.project.revision)
        self.force(kind, owner, name, value)

    def force(self, kind: str, owner: str | int, name: str, value: Any) -> None:
        """Change a field, whoever changed it last."""
        if (old := store.value_of(self.db, kind, owner, name)) == _as_stored(value):
            return
        store.set_value(self.db, kind, owner, name, value)
        self.db.execute(
            "INSERT INTO changes VALUES (?, ?, ?, ?, ?, ?, ?) "
            "ON CONFLICT DO UPDATE SET new = excluded.new",
            (self.project.id, self.revision, kind, owner, name, *map(json.dumps, (old, value))),
        )
        self.changes[kind] += 1

    def add(self, kind: str, parent: str | int, fields: dict[str, Any]) -> int:
        """A new question or label starts as removed, so that undoing it is like any change."""
        added = store.add(self.db, kind, parent, fields | {"removed": True})
        self.force(kind, added, "removed", False)
        return added

    def question(self, question: int) -> Question:
        if self.project.removed:
            raise Conflict("This project has been deleted. Restore it on the home page.")
        if question not in self.project.questions:
            raise Conflict("That question has been removed. History can bring it back.")
        return self.project.questions[question]


def _as_stored(value: Any) -> Any:
    return json.loads(json.dumps(value))


class Action(Protocol):
    def apply(self, edit: Edit) -> str:
        """Make the changes, and say in a few words what was done."""


def perform(db: Database, project: str, sender: Sender, action: Action) -> dict[str, Any]:
    """Inside a transaction of the caller's. A second copy of an action gets the first's reply."""
    query = "SELECT fields FROM actions WHERE id = ? AND project = ?"
    if done := db.execute(query, (sender.action, project)).fetchone():
        return dict(json.loads(done[0])["reply"])
    if db.execute("SELECT 1 FROM actions WHERE id = ?", [sender.action]).fetchone():
        raise InputError("That action was already done in another project.")
    edit, now = Edit(db, read_project(db, project, with_answers=False), sender), time.time()
    summary = action.apply(edit)
    if edit.changes["questions"] or edit.changes["labels"]:
        _settle(edit)
    reply = {
        **edit.reply,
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


def _settle(edit: Edit) -> None:
    """Refuse questions and labels that cannot stand together, however they came about."""
    after = read_project(edit.db, edit.project.id, with_answers=False)
    names = [question.name.casefold() for question in after.questions.values()]
    for at, question in after.questions.items():
        if question == edit.project.all_questions.get(at):
            continue
        if names.count(question.name.casefold()) > 1:
            raise InputError(f"There is already a question called {quoted(question.name)}.")
        if len(question.labels) > MAX_LABELS:
            raise InputError(f"A question can have up to {MAX_LABELS} labels.")
        if not question.labels:
            continue
        with collecting_notices():
            settled = gather([label.label for label in question.labels.values()])
        # A name such as "other" makes a catch-all. Once noted, the role outlasts the name.
        others = {(label.name, label.group) for label in settled if label.other}
        for label in question.labels.values():
            if (label.name, label.group) in others:
                edit.force("labels", label.id, "other", True)


@dataclass(frozen=True)
class Undoing:
    """Put back what an action changed. To redo an action, undo its undoing."""

    action: str

    def apply(self, edit: Edit) -> str:
        db, project = edit.db, edit.project.id
        query = "SELECT revision, fields FROM actions WHERE id = ? AND project = ?"
        if not (found := db.execute(query, (self.action, project)).fetchone()):
            raise Conflict("That change was never saved, so there is nothing to undo.")
        earlier = json.loads(found[1])
        summary: str = earlier["reply"]["summary"]
        edit.reply |= {name: earlier["reply"].get(name) for name in ("question", "row")}
        edit.reply["undoes"] = self.action
        query = (
            "SELECT kind, owner, field, old, new FROM changes WHERE project = ? AND revision = ?"
        )
        changes = [] if earlier["undone"] else db.execute(query, (project, found[0])).fetchall()
        for kind, owner, name, old, new in changes:
            if store.value_of(db, kind, owner, name) not in map(json.loads, (old, new)):
                raise Conflict(
                    f"{quoted(summary)} cannot be undone, because the same thing has been changed "
                    "since. Undo the later change first, in History."
                )
            edit.force(kind, owner, name, json.loads(old))
        edit.force("actions", self.action, "undone", True)
        if summary.startswith("Undid: "):
            return summary.replace("Undid", "Redid", 1)
        return f"Undid: {summary.removeprefix('Redid: ')}"


def history(db: Database, project: str, before: int, most: int) -> list[dict[str, Any]]:
    """The actions that changed something before this revision, the latest first."""
    query = (
        """SELECT revision AS id, '["' || id || '",' || fields || ']' AS fields FROM actions """
        "WHERE project = ? AND revision < ? ORDER BY revision DESC LIMIT ?"
    )
    found: list[dict[str, Any]] = []
    while len(found) < most and (some := store.records(db, query, project, before, most)):
        for _, (action, fields) in reversed(some):
            if (reply := fields.pop("reply"))["changes"]:
                found.append({"id": action, **fields, **reply})
        before = some[0][0]
    return found[:most]
