"""How a find question stands: what a person has found, and how many matches may be left."""

from bisect import bisect_left
from typing import Any

import numpy as np
from scipy.stats import hypergeom

from sortal._workflows.projects import store
from sortal._workflows.projects.workspace import View, Workspace

_RISK = 0.05  # that more are left than is said


def describe_progress(workspace: Workspace, view: View) -> dict[str, Any]:
    criterion = view.question.criterion.id
    answers = view.question.answers
    query = (
        "SELECT max(revision) AS id, field AS fields FROM changes "
        "WHERE project = ? AND kind = 'answers' AND owner = ? GROUP BY field"
    )
    with workspace.store.reading() as db:
        in_order = [
            row for _, row in store.select_records(db, query, view.project.id, view.question.id)
        ]
    said = [criterion in answers[row].labels for row in in_order if row in answers]
    is_open = ~view.labels.decided_by("person", "nobody", "absent")
    likely = view.labels.having(lambda labels: criterion in labels) & is_open
    return {
        "found": sum(said),
        "checked": len(said),
        "likely": int(likely.sum()),
        "most_left": bound_matches_left(said, int(is_open.sum())),
    }


def bound_matches_left(said: list[bool], unchecked: int) -> int:
    """The last rows checked were the likeliest, so the rest are no richer in matches than they."""
    if not said:
        return unchecked
    drawn = np.arange(1, len(said) + 1)
    found = np.cumsum(said[::-1])

    def is_ruled_out(left: int) -> bool:
        return bool(hypergeom.cdf(found, unchecked + drawn, left + found, drawn).min() < _RISK)

    return bisect_left(range(1, unchecked + 1), True, key=is_ruled_out)
