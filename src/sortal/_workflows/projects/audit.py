"""The audit: which rows it draws, and how many of them were right."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sortal._workflows.analysis.estimates import proportion
from sortal._workflows.projects.records import Answer
from sortal._workflows.projects.workspace import View


def audit_order(view: View) -> NDArray[np.intp]:
    """The place of every row with a text, in a random order that is the same each time."""
    order = np.random.default_rng(view.question.id).permutation(view.project.size)
    return order[~view.models_results.decided_by("nobody")[order]]


def drawn(view: View) -> dict[int, Answer | None]:
    """The random rows, as far as the audit has gone. One that was passed over has no answer.

    Rows that were checked before the audit came to them are part of it, as the right answers
    that they are. To leave them out would count the file as if nobody had worked on it.
    """
    answers = view.question.answers
    if not (audited := [row for row, answer in answers.items() if answer.audit]):
        return {}
    rows = audit_order(view) + 1
    reach = np.flatnonzero(np.isin(rows, audited)).max(initial=-1) + 1
    return {row: answers.get(row) for row in rows[:reach].tolist()}


def measured(view: View) -> dict[str, Any] | None:
    """The share of right rows, with its interval, once the model has sorted those drawn."""
    rows = drawn(view)
    if not (answers := {row: answer for row, answer in rows.items() if answer}):
        return None
    models = view.models_results.under(view.question, {})
    if models.decided_by("waiting")[[row - 1 for row in answers]].any():
        return None
    right = sum(
        not answer.audit or {*answer.labels} == {given.label for given in models.given[row - 1]}
        for row, answer in answers.items()
    )
    share = proportion(np.array(right), np.array(len(answers)))
    return {name: float(figure) for name, figure in share._asdict().items()} | {
        "rows": len(answers),
        "checked_before": sum(not answer.audit for answer in answers.values()),
        "passed_over": len(rows) - len(answers),
    }
