"""Reading and writing the answers of an action's rows, and finding clashes with other windows."""

import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from sortal._io.messages import InputError, counted
from sortal._workflows.projects import store
from sortal._workflows.projects.edits import Conflict, Edit, as_stored
from sortal._workflows.projects.label_actions import get_live_label
from sortal._workflows.projects.names import quote
from sortal._workflows.projects.questions import Answer, Question

MAX_ROWS_AT_ONCE = 20_000  # so that one action never holds the store for long


def complete_answer(
    question: Question,
    old: Answer | None,
    labels: Sequence[int],
    audit: bool = False,
    in_turn: bool = False,
) -> Answer:
    """An answer that says yes or no to every present label."""
    old = old or Answer([])
    labels = sorted({get_live_label(question, label).id for label in labels})
    if question.multi_label:  # a removed tag stays out of sight, in case it is restored
        labels += [x for x in old.labels if question.heir(x) is None]
    elif len(labels) != 1:
        raise Conflict("This question gives each row exactly one label.")
    removed = [x for x in question.all_labels if x not in question.labels and x not in labels]
    return Answer(
        labels,
        max(question.all_labels, default=0),
        unknown=removed if question.multi_label else (),
        audit=audit or old.audit,
        in_turn=in_turn or old.in_turn,
        sentiment={x: y for x, y in old.sentiment.items() if question.heir(int(x)) in labels},
    )


def read_answers(edit: Edit, question: Question, rows: list[int]) -> dict[int, Answer | None]:
    if not 0 < len(rows) <= MAX_ROWS_AT_ONCE:
        raise InputError(f"Choose from 1 to {MAX_ROWS_AT_ONCE:,} rows at a time.")
    for row in rows:
        if not edit.project.file_of(row):
            raise InputError(f"There is no row {row:,}, or its file has been removed.")
    stored = _read_stored(edit, question, rows)
    return {row: Answer(**stored[row]) if row in stored else None for row in rows}


def _read_stored(edit: Edit, question: Question, rows: list[int]) -> dict[int, Any]:
    query = (
        "SELECT row AS id, answer AS fields FROM answers "
        "WHERE question = ? AND row IN (SELECT value FROM json_each(?))"
    )
    return dict(store.select_records(edit.db, query, question.id, json.dumps(rows)))


def write_answers(
    edit: Edit,
    question: Question,
    old: dict[int, Answer | None],
    new: Mapping[int, Answer | None],
    is_contradicted: Callable[[Answer | None], bool] = lambda theirs: True,
) -> None:
    """`is_contradicted` says whether a change goes against an answer from another window."""
    changing = [row for row in new if _describe_fully(old[row]) != _describe_fully(new[row])]
    refuse_clashes(edit, question, {x: old[x] for x in changing if is_contradicted(old[x])})
    stored = _read_stored(edit, question, [*new])
    theirs = edit.find_changed_elsewhere("answers", question.id, map(str, new))
    for row, answer in new.items():
        fields = _as_fields(answer)
        # An answer that agrees with another window's is noted too, so that their undo spares it.
        if fields != stored.get(row) or (fields and str(row) in theirs):
            edit.record("answers", question.id, str(row), stored.get(row), fields)
    edit.reply["row"] = next(iter(new))


def refuse_clashes(edit: Edit, question: Question, at_risk: dict[int, Answer | None]) -> None:
    """Raise if another window has changed any of these rows since the sender saw them."""
    theirs = edit.find_changed_elsewhere("answers", question.id, map(str, at_risk))
    clashes = {
        row: f"{edit.project.name_row(row)} became {describe_answer(question, answer)}"
        for row, answer in at_risk.items()
        if not theirs.get(str(row), True)
    }
    if len(clashes) == 1:
        (what,) = clashes.values()
        raise Conflict(f"In another window, {what}.", edit.project.revision, clashes)
    if clashes:
        message = f"In another window, {len(clashes):,} of these rows were changed."
        raise Conflict(message, edit.project.revision, clashes)


def _as_fields(answer: Answer | None) -> Any:
    """As it is stored, without the fields that say nothing."""
    if answer is None:
        return None
    fields = {name: x for name, x in vars(answer).items() if x and name != "weight"}
    return as_stored({"labels": [], "newest_label": 0} | fields)


def _describe_fully(answer: Answer | None) -> Any:
    """What two answers have in common if they agree."""
    return answer and (sorted(answer.labels), sorted(answer.rejected), answer.sentiment)


def describe_answer(question: Question, answer: Answer | None) -> str:
    if answer is None:
        return "unchecked"
    names = [quote(question.keys[x]) for x in question.heirs(answer.labels)]
    names += [f"not {quote(question.keys[x])}" for x in answer.rejected if x in question.keys]
    return ", ".join(names) or "no tags"


def name_rows(edit: Edit, rows: list[int]) -> str:
    if len(rows) > 1:
        return counted(len(rows), "row")
    name = edit.project.name_row(rows[0])
    return name[0].upper() + name[1:]
