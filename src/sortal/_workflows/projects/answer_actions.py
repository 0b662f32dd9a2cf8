"""The actions on rows. Each says what the user meant, and the result is worked out here."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from sortal._io.messages import InputError, counted
from sortal._workflows.projects import store
from sortal._workflows.projects.edits import Conflict, Edit, as_stored
from sortal._workflows.projects.label_actions import get_live_label
from sortal._workflows.projects.names import quote
from sortal._workflows.projects.questions import Answer, Question

MAX_ROWS_AT_ONCE = 20_000  # so that one action never holds the store for long
Sentiment = Literal["positive", "negative", "neutral", "mixed"]


@dataclass(frozen=True)
class RowAnswer:
    row: int
    labels: list[int] | None  # None takes an answer back


@dataclass(frozen=True, kw_only=True)
class GiveAnswers:
    """These rows have exactly these labels."""

    do: Literal["answer"] = "answer"
    question: int
    answers: list[RowAnswer]
    audit: bool = False
    in_turn: bool = False

    def apply(self, edit: Edit) -> str:
        question = edit.question(self.question)
        wanted = {answer.row: answer.labels for answer in self.answers}
        old = _read_answers(edit, question, [*wanted])
        new: dict[int, Answer | None] = {}
        for row, labels in wanted.items():
            new[row] = None
            if labels is not None:
                new[row] = _complete(question, old[row], labels, self.audit, self.in_turn)
        _write_answers(edit, question, old, new)
        said = {_describe(question, answer) for answer in new.values()}
        if len(said) > 1:
            return f"Checked {counted(len(new), 'row')}"
        return f"{_name_rows(edit, [*new])}: {said.pop()}"


@dataclass(frozen=True, kw_only=True)
class TagRows:
    """These rows have this tag, or lack it. It says nothing about their other tags."""

    do: Literal["add tag", "remove tag"]
    question: int
    rows: list[int]
    label: int
    sentiment: Sentiment | None = None
    audit: bool = False

    def apply(self, edit: Edit) -> str:
        question = edit.question(self.question)
        get_live_label(question, self.label)
        if not question.multi_label:
            raise Conflict("This question gives each row exactly one label.")
        old = _read_answers(edit, question, self.rows)
        new = {row: self._change(question, answer) for row, answer in old.items()}
        _write_answers(edit, question, old, new, lambda theirs: self._contradicts(question, theirs))
        rows, tag = _name_rows(edit, [*new]), quote(question.keys[self.label])
        if self.sentiment:
            return f"{rows}: {tag} is {self.sentiment}"
        return f"{rows}: {'added' if self.do == 'add tag' else 'removed'} {tag}"

    def _change(self, question: Question, old: Answer | None) -> Answer:
        old = old or Answer([])
        if self.audit:  # an auditor sees no tags of the model's, so the others are all noes
            old = _complete(question, old, question.heirs(old.labels), audit=True)
        labels = {*old.labels}
        rejected = {*old.rejected}
        sentiment = dict(old.sentiment)
        if self.do == "remove tag":
            labels = {x for x in labels if question.heir(x) != self.label}
            if not replace(old, labels=[*labels]).denies(self.label):
                rejected.add(self.label)
        elif self.sentiment or self.label not in question.heirs(labels):
            labels.add(self.label)
            rejected.discard(self.label)
        if self.sentiment:
            sentiment[str(self.label)] = self.sentiment
        sentiment = {x: value for x, value in sentiment.items() if int(x) in labels}
        return replace(old, labels=sorted(labels), rejected=sorted(rejected), sentiment=sentiment)

    def _contradicts(self, question: Question, theirs: Answer | None) -> bool:
        if theirs is None:
            return False
        has_it = self.label in question.heirs(theirs.labels)
        if self.do == "remove tag":
            return has_it
        if not has_it:
            return theirs.denies(self.label)
        return bool(self.sentiment) and str(self.label) in theirs.sentiment


@dataclass(frozen=True, kw_only=True)
class ConfirmRows:
    """These rows are right as they stand: with the answers so far, and the model's for the rest."""

    do: Literal["confirm"] = "confirm"
    question: int
    rows: list[int]
    # The labels that the user was looking at. The model may have changed its mind since, so these
    # stand in for its guess. They replace no stored answer.
    on_screen: dict[int, list[int]] = field(default_factory=dict)
    insist: bool = False  # that they do replace another window's, of which the user has been told
    audit: bool = False
    in_turn: bool = False

    def apply(self, edit: Edit) -> str:
        question = edit.question(self.question)
        old = _read_answers(edit, question, self.rows)
        said = question.in_present_terms({row: x for row, x in old.items() if x})
        open_rows = [row for row in old if row not in said or said[row].unknown]
        guesses = self._collect_guesses(edit, question, open_rows)

        new: dict[int, Answer | None] = {}
        labels_now = {row: {*answer.labels} for row, answer in said.items()}
        for row in old:
            if row in said and not said[row].unknown:
                new[row] = old[row]
            elif row in guesses:
                labels = {*guesses[row]}
                if row in said:
                    labels = labels_now[row] | (labels & {*said[row].unknown})
                if question.multi_label or len(labels) == 1:
                    new[row] = _complete(question, old[row], [*labels], self.audit, self.in_turn)
                    labels_now[row] = labels
        if not new:
            raise InputError("There is no label to confirm yet.")
        # Where another window's answer differs from what the user saw, they have not confirmed it.
        misread = [
            row
            for row in new
            if row in self.on_screen and labels_now[row] != {*question.heirs(self.on_screen[row])}
        ]
        _refuse_clashes(edit, question, {row: old[row] for row in misread})
        theirs = edit.find_changed_elsewhere("answers", question.id, map(str, misread))
        for row in map(int, theirs if self.insist else ()):
            new[row] = _complete(question, old[row], question.heirs(self.on_screen[row]))
        _write_answers(edit, question, old, new, lambda theirs: False)

        if len(old) == 1:
            return f"{_name_rows(edit, [*new])}: {_describe(question, *new.values())}"
        left = len(old) - len(new)
        rest = f", and left {left:,} with no label to confirm" if left else ""
        return f"Confirmed {counted(len(new), 'row')}{rest}"

    def _collect_guesses(
        self, edit: Edit, question: Question, rows: list[int]
    ) -> dict[int, Sequence[int]]:
        guesses: dict[int, Sequence[int]] = {
            row: question.heirs(self.on_screen[row]) for row in rows if row in self.on_screen
        }
        unseen = [row for row in rows if row not in guesses]
        if unseen:
            model = edit.surroundings.wait_for_labels(edit.project.id, question.id)
            is_sorted = ~model.decided_by("waiting")
            guesses |= {row: model.get_labels(row) for row in unseen if is_sorted[row - 1]}
        return guesses


def _complete(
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


def _read_answers(edit: Edit, question: Question, rows: list[int]) -> dict[int, Answer | None]:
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


def _write_answers(
    edit: Edit,
    question: Question,
    old: dict[int, Answer | None],
    new: dict[int, Answer | None] | dict[int, Answer],
    is_contradicted: Callable[[Answer | None], bool] = lambda theirs: True,
) -> None:
    """`is_contradicted` says whether a change goes against an answer from another window."""
    changing = [row for row in new if _describe_fully(old[row]) != _describe_fully(new[row])]
    _refuse_clashes(edit, question, {x: old[x] for x in changing if is_contradicted(old[x])})
    stored = _read_stored(edit, question, [*new])
    theirs = edit.find_changed_elsewhere("answers", question.id, map(str, new))
    for row, answer in new.items():
        fields = _as_fields(answer)
        # An answer that agrees with another window's is noted too, so that their undo spares it.
        if fields != stored.get(row) or (fields and str(row) in theirs):
            edit.record("answers", question.id, str(row), stored.get(row), fields)
    edit.reply["row"] = next(iter(new))


def _refuse_clashes(edit: Edit, question: Question, at_risk: dict[int, Answer | None]) -> None:
    """Raise if another window has changed any of these rows since the sender saw them."""
    theirs = edit.find_changed_elsewhere("answers", question.id, map(str, at_risk))
    clashes = {
        row: f"{edit.project.name_row(row)} became {_describe(question, answer)}"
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


def _describe(question: Question, answer: Answer | None) -> str:
    if answer is None:
        return "unchecked"
    names = [quote(question.keys[x]) for x in question.heirs(answer.labels)]
    names += [f"not {quote(question.keys[x])}" for x in answer.rejected if x in question.keys]
    return ", ".join(names) or "no tags"


def _name_rows(edit: Edit, rows: list[int]) -> str:
    if len(rows) > 1:
        return counted(len(rows), "row")
    return "R" + edit.project.name_row(rows[0])[1:]
