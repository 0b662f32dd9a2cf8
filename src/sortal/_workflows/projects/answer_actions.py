"""The actions on rows. Each says what the user meant, and the result is worked out here."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from sortal._io.messages import InputError, counted
from sortal._workflows.projects.answer_edits import (
    complete_answer,
    describe_answer,
    name_rows,
    read_answers,
    refuse_clashes,
    write_answers,
)
from sortal._workflows.projects.edits import Conflict, Edit
from sortal._workflows.projects.label_actions import get_live_label
from sortal._workflows.projects.names import quote
from sortal._workflows.projects.questions import Answer, Question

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
        old = read_answers(edit, question, [*wanted])
        new: dict[int, Answer | None] = {}
        for row, labels in wanted.items():
            new[row] = None
            if labels is not None:
                new[row] = complete_answer(question, old[row], labels, self.audit, self.in_turn)
        write_answers(edit, question, old, new)
        said = {describe_answer(question, answer) for answer in new.values()}
        if len(said) > 1:
            return f"Checked {counted(len(new), 'row')}"
        return f"{name_rows(edit, [*new])}: {said.pop()}"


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
        old = read_answers(edit, question, self.rows)
        new = {row: self._change(question, answer) for row, answer in old.items()}
        write_answers(edit, question, old, new, lambda theirs: self._contradicts(question, theirs))
        rows = name_rows(edit, [*new])
        tag = quote(question.keys[self.label])
        if self.sentiment:
            return f"{rows}: {tag} is {self.sentiment}"
        return f"{rows}: {'added' if self.do == 'add tag' else 'removed'} {tag}"

    def _change(self, question: Question, old: Answer | None) -> Answer:
        old = old or Answer([])
        if self.audit:  # an auditor sees no tags of the model's, so the others are all noes
            old = complete_answer(question, old, question.heirs(old.labels), audit=True)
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
        old = read_answers(edit, question, self.rows)
        new = self._work_out_answers(edit, question, old)
        if not new:
            raise InputError("There is no label to confirm yet.")

        # Where another window's answer differs from what the user saw, they have not confirmed it.
        seen = {row: question.heirs(self.on_screen[row]) for row in new if row in self.on_screen}
        misread = [row for row in seen if {*question.heirs(new[row].labels)} != {*seen[row]}]
        refuse_clashes(edit, question, {row: old[row] for row in misread})
        if self.insist:
            theirs = edit.find_changed_elsewhere("answers", question.id, map(str, misread))
            for row in map(int, theirs):
                new[row] = complete_answer(question, old[row], seen[row])
        write_answers(edit, question, old, new, lambda theirs: False)

        if len(old) == 1:
            return f"{name_rows(edit, [*new])}: {describe_answer(question, *new.values())}"
        left = len(old) - len(new)
        rest = f", and left {left:,} with no label to confirm" if left else ""
        return f"Confirmed {counted(len(new), 'row')}{rest}"

    def _work_out_answers(
        self, edit: Edit, question: Question, old: dict[int, Answer | None]
    ) -> dict[int, Answer]:
        """A row that has no label yet is left out."""
        stored = {row: answer for row, answer in old.items() if answer}
        said = question.in_present_terms(stored)
        complete = {row for row, answer in said.items() if not answer.unknown}
        guesses = self._collect_guesses(edit, question, [x for x in old if x not in complete])
        new = {}
        for row in old:
            if row in complete:
                new[row] = stored[row]
            elif row in guesses:
                labels = {*guesses[row]}
                if row in said:  # the guess is only for the tags that the answer leaves open
                    labels = {*said[row].labels} | (labels & {*said[row].unknown})
                if question.multi_label or len(labels) == 1:
                    new[row] = complete_answer(
                        question, old[row], [*labels], self.audit, self.in_turn
                    )
        return new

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
