"""The audit: which rows it draws, and how many of them were right."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sortal._workflows.analysis.estimates import proportion
from sortal._workflows.projects.records import Answer
from sortal._workflows.projects.workspace import View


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


def measure(view: View) -> dict[str, Any] | None:
    """The share of right rows, with its interval, once the model has sorted those drawn."""
    drawn = list_drawn(view)
    answers = {row: answer for row, answer in drawn.items() if answer}
    if not answers:
        return None
    model = view.model_labels.with_answers(view.question, {})
    if model.decided_by("waiting")[[row - 1 for row in answers]].any():
        return None
    right = sum(
        not answer.audit or {*answer.labels} == {*model.get_labels(row)}
        for row, answer in answers.items()
    )
    share = proportion(np.array(right), np.array(len(answers)))
    return {name: float(figure) for name, figure in share._asdict().items()} | {
        "rows": len(answers),
        "checked_before": sum(not answer.audit for answer in answers.values()),
        "passed_over": len(drawn) - len(answers),
    }
