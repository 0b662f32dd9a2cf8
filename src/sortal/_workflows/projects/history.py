"""What has been done to a project, and undoing it.

Ctrl+Z and Ctrl+Y step through one tab's own actions, and leave alone whatever another tab has
worked on since. History undoes any action that the user picks.
"""

import json
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from sortal._io.messages import counted
from sortal._workflows.projects import store
from sortal._workflows.projects.edits import Conflict, Edit
from sortal._workflows.projects.names import quote
from sortal._workflows.projects.records import Project
from sortal._workflows.projects.store import Database

# Conditions on the table of actions. One with a `step` is none for Ctrl+Z to undo.
_CHANGED_SOMETHING = "json_extract(actions.fields, '$.reply.changes') > 0"
_STANDS = "NOT json_extract(actions.fields, '$.undone')"
_NOT_PASSED_OVER = "json_extract(actions.fields, '$.passed_over') IS NULL"
_STEP = "json_extract(actions.fields, '$.reply.step')"
_IS_NO_UNDOING = "json_extract(actions.fields, '$.reply.undoes') IS NULL"


class Change(NamedTuple):
    kind: str
    owner: str
    field: str
    old: Any
    new: Any

    @property
    def place(self) -> tuple[str, str, str]:
        return self.kind, self.owner, self.field


def list_actions(db: Database, project: str, before: int, most: int) -> list[dict[str, Any]]:
    """The actions that changed something before this revision, the latest first."""
    return _find_actions(db, project, f"revision < ? AND {_CHANGED_SOMETHING}", [before], most)


def find_undoable(db: Database, project: str, client: str) -> dict[str, Any] | None:
    """The last action of this tab's that still stands."""
    where = f"client = ? AND {_CHANGED_SOMETHING} AND {_STANDS} AND {_NOT_PASSED_OVER}"
    return _find_action(db, project, f"{where} AND {_STEP} IS NULL", client)


def _find_redoable(db: Database, project: str, client: str) -> dict[str, Any] | None:
    """This tab's last Ctrl+Z, unless it has done something new since."""
    is_undo = f"{_STEP} = 'undo' AND {_STANDS} AND {_NOT_PASSED_OVER}"
    where = f"client = ? AND {_CHANGED_SOMETHING} AND ({_STEP} IS NULL OR {is_undo})"
    found = _find_action(db, project, where, client)
    return found if found and "step" in found else None


def _find_action(db: Database, project: str, where: str, value: str) -> dict[str, Any] | None:
    return next(iter(_find_actions(db, project, where, [value], 1)), None)


def _find_actions(
    db: Database, project: str, where: str, values: list[Any], most: int
) -> list[dict[str, Any]]:
    query = (
        "SELECT revision AS id, '[' || json_quote(id) || ',' || json_quote(client) || ',' || "
        f"fields || ']' AS fields FROM actions WHERE project = ? AND {where} "
        "ORDER BY revision DESC LIMIT ?"
    )
    records = store.select_records(db, query, project, *values, most)
    found = []
    for _, (action, client, fields) in reversed(records):
        reply = fields.pop("reply")
        found.append({"id": action, "client": client, **fields, **reply})
    return found


def describe_place(project: Project, action: dict[str, Any]) -> str:
    """Which question an action was about, where that is not plain."""
    question = project.all_questions.get(action.get("question") or 0)
    if not question or len(project.all_questions) == 1 or question.name in action["summary"]:
        return ""
    return f", in {quote(question.name)}"


def read_changes(db: Database, project: str, revision: int) -> list[Change]:
    query = "SELECT kind, owner, field, old, new FROM changes WHERE project = ? AND revision = ?"
    return _as_changes(db.execute(query, (project, revision)).fetchall())


def _as_changes(records: list[Any]) -> list[Change]:
    return [
        Change(kind, owner, name, json.loads(old), json.loads(new))
        for kind, owner, name, old, new in records
    ]


@dataclass(frozen=True, kw_only=True)
class Undo:
    """Put back what one action changed. To redo an action, undo its undoing."""

    do: Literal["undo"] = "undo"
    action: str

    def apply(self, edit: Edit) -> str:
        earlier = _find_action(edit.db, edit.project.id, "id = ?", self.action)
        if not earlier:
            raise Conflict("That change was never saved, so there is nothing to undo.")
        changes = read_changes(edit.db, edit.project.id, earlier["revision"])
        if earlier["undone"]:
            changes = []
        if any(_has_changed(edit, change) for change in changes):
            raise Conflict(
                f"{quote(earlier['summary'])} cannot be undone, because the same thing has been "
                "changed since. Undo the later change first, in History."
            )
        return _put_back(edit, earlier, changes)


@dataclass(frozen=True, kw_only=True)
class Step:
    """Ctrl+Z or Ctrl+Y."""

    do: Literal["undo mine", "redo mine"]
    after: str | None = None  # the action that is meant, if it had not been saved yet

    def apply(self, edit: Edit) -> str:
        edit.check_not_deleted()
        db = edit.db
        project = edit.project.id
        verb = self.do.split()[0]
        edit.reply["step"] = verb
        if self.after and not _find_action(db, project, "id = ?", self.after):
            edit.reply["withdraws"] = self.after
            return "Took back the change that was not saved"
        find = find_undoable if verb == "undo" else _find_redoable
        earlier = find(db, project, edit.sender.client)
        if not earlier:
            return f"This window has nothing to {verb}. History lists everything that was done"

        changes = read_changes(db, project, earlier["revision"])
        blocked = _find_blocked(edit, earlier["revision"], changes)
        free = [change for change in changes if change.place not in blocked]
        # Rows can be put back one by one. Any other action is put back whole, or not at all.
        if not free or (blocked and any(change.kind != "answers" for change in changes)):
            store.write_value(db, "actions", earlier["id"], "passed_over", True)
            name = quote(earlier["summary"]) + describe_place(edit.project, earlier)
            return f"Left {name} as it is, since another window has worked on it. See History"
        summary = _put_back(edit, earlier, free)
        if blocked:
            summary += f" (but for {counted(len(blocked), 'row')} that another window has changed)"
        return summary


def _put_back(edit: Edit, earlier: dict[str, Any], changes: list[Change]) -> str:
    for change in changes:
        edit.force(change.kind, change.owner, change.field, change.old)
    edit.force("actions", earlier["id"], "undone", True)
    edit.reply |= {name: earlier.get(name) for name in ("question", "row")}
    edit.reply["undoes"] = earlier["id"]
    summary: str = earlier["summary"] + describe_place(edit.project, earlier)
    if summary.startswith("Undid: "):
        return summary.replace("Undid", "Redid", 1)
    return f"Undid: {summary.removeprefix('Redid: ')}"


def _has_changed(edit: Edit, change: Change) -> bool:
    now = store.read_value(edit.db, change.kind, change.owner, change.field)
    return now not in (change.old, change.new)


def _find_blocked(edit: Edit, revision: int, changes: list[Change]) -> set[tuple[str, str, str]]:
    """The fields that cannot be put back without touching what another tab has done since."""
    query = (
        "SELECT kind, owner, field, old, new FROM changes JOIN actions USING (project, revision) "
        f"WHERE project = ? AND revision > ? AND client != ? AND {_STANDS} AND {_IS_NO_UNDOING}"
    )
    found = edit.db.execute(query, (edit.project.id, revision, edit.sender.client)).fetchall()
    theirs = _as_changes(found)
    fields = {change.place for change in theirs}
    used = {record for change in theirs for record in _list_records_used(edit.project, change)}
    blocked = set()
    for change in changes:
        would_remove = change.field == "removed" and change.old
        is_needed = would_remove and (change.kind, change.owner) in used
        if change.place in fields or is_needed or _has_changed(edit, change):
            blocked.add(change.place)
    return blocked


def _list_records_used(project: Project, change: Change) -> list[tuple[str, str]]:
    """The questions, labels and files that a change would be lost without."""
    used: list[tuple[str, Any]] = [(change.kind, change.owner)]
    if change.kind == "answers" and change.new:
        used.append(("questions", change.owner))
        used += [("labels", label) for label in change.new["labels"]]
        used += [("files", x.id) for x in project.all_files if x.has_row(int(change.field))]
    if change.kind == "labels":
        questions = project.all_questions.values()
        used += [("questions", x.id) for x in questions if int(change.owner) in x.all_labels]
    if change.field == "merged_into":
        used.append(("labels", change.new))
    return [(kind, str(owner)) for kind, owner in used]
