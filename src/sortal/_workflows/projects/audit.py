"""The audit: which rows it draws, and how many of them were right."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sortal._workflows.analysis.estimates import proportion
from sortal._workflows.projects.questions import Answer
from sortal._workflows.projects.workspace import View


@dataclass(frozen=True)
class LabelScore:
    rows: int  # of the audit, which have the label or were given it
    f1: float


@dataclass(frozen=True)
class Audit:
    value: float  # the share of its rows that are right
    low: float
    high: float
    rows: int
    checked_before: int  # of those rows, in Review
    passed_over: int  # rows that were drawn, and left without an answer
    labels: dict[int, LabelScore]


def order_for_audit(view: View) -> NDArray[np.intp]:
    """The first file's rows that have a text, in a random order that is the same each time."""
    order = np.random.default_rng(view.question.id).permutation(view.project.first_file.size)
    return order[~view.model_labels.decided_by("nobody")[order]]


def list_drawn(view: View) -> dict[int, Answer | None]:
    """The random rows, as far as the audit has gone. One that was passed over has no answer.

    Rows that were checked before the audit came to them are part of it, as the right answers
    that they are. To leave them out would count the file as if nobody had worked on it. An answer
    that leaves a tag open, as all do once a tag is added, has to be confirmed before it counts.
    """
    answers = {row: x for row, x in view.question.answers.items() if not x.unknown}
    audited = [row for row, answer in answers.items() if answer.audit]
    if not audited:
        return {}
    rows = order_for_audit(view) + 1
    reach = np.flatnonzero(np.isin(rows, audited)).max(initial=-1) + 1
    return {row: answers.get(row) for row in rows[:reach].tolist()}


def measure_audit(view: View) -> Audit | None:
    """None until there are answers, and the model has sorted their rows."""
    drawn = list_drawn(view)
    answers = {row: answer for row, answer in drawn.items() if answer}
    if not answers:
        return None
    model = view.model_labels.with_answers(view.question, {})
    if model.decided_by("waiting")[[row - 1 for row in answers]].any():
        return None
    right = 0
    hits: Counter[int] = Counter()
    misses: Counter[int] = Counter()  # either way
    for row, answer in answers.items():
        true = set(answer.labels)
        given = set(model.get_labels(row)) if answer.audit else true
        right += given == true
        hits.update(given & true)
        misses.update(given ^ true)
    share = proportion(np.array(right), np.array(len(answers)))
    return Audit(
        value=float(share.value),
        low=float(share.low),
        high=float(share.high),
        rows=len(answers),
        checked_before=sum(not answer.audit for answer in answers.values()),
        passed_over=len(drawn) - len(answers),
        labels={x: _score_label(hits[x], misses[x]) for x in hits + misses},
    )


def _score_label(hits: int, misses: int) -> LabelScore:
    return LabelScore(rows=hits + misses, f1=2 * hits / (2 * hits + misses))
