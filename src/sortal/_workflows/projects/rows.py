"""Finding the rows to show, and describing each."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from sortal._estimators.choosing import texts_to_teach
from sortal._io.messages import collecting_notices
from sortal._io.values import CELL_BREAK
from sortal._workflows.projects.actions import MAX_ROWS_AT_ONCE
from sortal._workflows.projects.audit import audit_order
from sortal._workflows.projects.workspace import View

Places = NDArray[np.intp]  # rows, each as its id less one

PAGE = 30
_CANDIDATES = 600  # the least sure rows, among which the most useful are looked for


@dataclass(frozen=True)
class Search:
    order: Literal["useful", "file", "least sure", "audit"] = "useful"
    words: str = ""
    label: int | Literal["none"] | None = None
    confidence: tuple[float, float] | None = None  # from, and up to but not including
    decided_by: Literal["person", "teacher", "match", "model", "unchecked"] | None = None
    shown: list[int] = field(default_factory=list)  # the rows that the page has already


def matching(view: View, search: Search) -> Places:
    results = view.results
    if search.order == "audit":
        order = audit_order(view)
        return order[~results.decided_by("person")[order]]
    wanted = np.ones(view.project.size, bool)
    if search.label == "none":
        wanted &= results.unlabelled()
    elif search.label is not None:
        wanted &= results.having(lambda labels: search.label in labels)
    if search.confidence:
        low, high = search.confidence
        wanted &= (results.confidence >= low) & (results.confidence < high)
    if search.decided_by == "unchecked":
        wanted &= ~results.decided_by("person")
    elif search.decided_by:
        wanted &= results.decided_by(search.decided_by)
    places = np.flatnonzero(wanted)
    for word in search.words.casefold().split():
        places = places[[word in view.sorter.texts[at].casefold() for at in places.tolist()]]
    if search.order == "file":
        return places
    places = places[np.argsort(results.confidence[places], kind="stable")]
    if search.order == "useful":  # the model's own rows come first, and the checked ones last
        rank = results.decided_by("person") * 2 + ~results.decided_by("model", "teacher")
        places = places[np.lexsort((results.margin[places], rank[places]))]
    return places


def page(view: View, search: Search) -> dict[str, Any]:
    places = matching(view, search)
    left = places[~np.isin(places + 1, search.shown)]
    chosen = (_most_useful(view, left) if search.order == "useful" else left)[:PAGE].tolist()
    rows = described(view, [at + 1 for at in chosen], is_blind=search.order == "audit")
    for row in rows["rows"]:
        row["text"] = view.sorter.texts[row["row"] - 1].replace(CELL_BREAK, "\n\n")
    return rows | {"total": len(places), "more": len(left) > len(chosen)}


def everything(view: View, search: Search) -> dict[str, Any]:
    """The rows that match, without their texts, to be corrected all at once."""
    places = matching(view, search)[:MAX_ROWS_AT_ONCE]
    return described(view, (places + 1).tolist(), is_blind=search.order == "audit")


def described(view: View, rows: Sequence[int], *, is_blind: bool) -> dict[str, Any]:
    """To an auditor, nothing of the model's opinion is even sent."""
    hidden = {"labels": [], "decided_by": "hidden"}
    return {
        "revision": view.project.revision,
        "rows": [
            {"row": row}
            | (
                hidden
                if is_blind and row not in view.question.answers
                else view.results.described(row)
            )
            for row in rows
            if 0 < row <= view.project.size
        ],
    }


def _most_useful(view: View, places: Places) -> Places:
    """The same rows, led by those that best stand for the doubtful ones."""
    if view.sorter.current is None:
        return places
    predictor, texts = view.sorter.current[1], view.sorter.texts
    doubtful = places[view.results.decided_by("model", "teacher")[places]][:_CANDIDATES]
    first = {predictor.model.prepare(texts[at]) or "": at for at in doubtful[::-1].tolist()}
    if len(first) < 2:
        return places
    useful = texts_to_teach(predictor.model, [*first], predictor.embedder, PAGE)
    picks = np.array([*first.values()])[useful]
    return np.concatenate([picks, places[~np.isin(places, picks)]])


def reasons(view: View, rows: Sequence[int]) -> dict[int, list[dict[str, Any]]]:
    """For each of these rows' tags, the passage and the words that earned it."""
    if view.sorter.current is None or not view.sorter.current[1].model.rule.reason_columns:
        return {}
    task, predictor = view.sorter.current
    rows = [row for row in rows if 0 < row <= view.project.size]
    with collecting_notices():
        batch = replace(predictor, explain=True).batch([view.sorter.texts[row - 1] for row in rows])
    return {
        row: [
            {"label": task.ids[key], "passage": reason[0], "words": reason[1]}
            for key, reason in zip(keys or (), found or (), strict=True)
        ]
        for row, keys, found in zip(rows, batch.predictions.labels, batch.reasons, strict=True)
    }
