"""Finding the rows to show, and describing each."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from sortal._estimators.row_choice import texts_to_teach
from sortal._io.messages import collecting_notices
from sortal._io.values import CELL_BREAK
from sortal._workflows.projects.answer_edits import MAX_ROWS_AT_ONCE
from sortal._workflows.projects.audit import order_for_audit
from sortal._workflows.projects.workspace import View

Places = NDArray[np.intp]  # rows, each as its id less one
Decider = Literal["person", "teacher", "match", "merge", "model", "unchecked"]

PAGE = 30  # rows, which are more than a screen
_CANDIDATES = 600  # the least sure rows, among which the most useful are looked for
_GUESSERS = ("model", "teacher", "merge", "partly")  # whose rows are worth a person's check
# Phones and word processors curl the marks that a keyboard types straight.
_STRAIGHT = str.maketrans("\u2018\u2019\u02bc\u201c\u201d\u2010\u2011\u2013\u2014", "'''\"\"----")


@dataclass(frozen=True)
class Search:
    """The orders "settle" and "likeliest" are about the `label`, and do not filter by it."""

    order: Literal["useful", "file", "least sure", "audit", "settle", "likeliest"] = "useful"
    words: str = ""
    label: int | Literal["none"] | None = None
    confidence: tuple[float, float] | None = None  # from, and up to but not including
    decided_by: Decider | None = None
    file: int | None = None
    shown: list[int] = field(default_factory=list)  # the rows that the page has already
    selected: list[int] = field(default_factory=list)  # beyond those


def find_matching(view: View, search: Search) -> Places:
    """In the file's order, or else the audit's."""
    labels = view.labels
    if search.order == "audit":
        order = order_for_audit(view)
        return order[~labels.decided_by("person")[order]]
    wanted = ~labels.decided_by("absent")
    for file in view.project.files:
        wanted[file.places] &= search.file in (None, file.id)
    if search.label == "none":
        wanted &= labels.unlabelled()
    elif search.label is not None and search.order != "settle":
        wanted &= labels.having(lambda given: search.label in given)
    if search.confidence:
        low, high = search.confidence
        wanted &= (labels.confidence >= low) & (labels.confidence < high)
    if search.decided_by == "unchecked":
        wanted &= ~labels.decided_by("person")
    elif search.decided_by == "person":
        wanted &= labels.decided_by("person", "partly")
    elif search.decided_by:
        wanted &= labels.decided_by(search.decided_by)
    places = np.flatnonzero(wanted)
    words = _fold(search.words).split()
    if words:
        texts = (_fold(view.sorter.texts[at]) for at in places.tolist())
        places = places[np.array([all(x in text for x in words) for text in texts], bool)]
    return places


def _fold(text: str) -> str:
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_STRAIGHT)
    return text.casefold()


def _put_in_order(view: View, search: Search, places: Places) -> Places:
    labels = view.labels
    if search.order in ("file", "audit"):
        return places
    if search.order == "least sure":
        return places[np.argsort(labels.confidence[places], kind="stable")]
    # The model's own rows come first, and the checked ones last.
    turn = np.select([labels.decided_by(*_GUESSERS), labels.decided_by("person")], [0, 2], 1)
    turn = turn[places]
    if search.order == "likeliest" and view.question.is_find:
        scores = view.sorter.copy_scores(view.question.criterion.id)
        return places[np.lexsort((-scores[places], turn))]
    if search.order == "settle" and isinstance(search.label, int):
        return places[np.lexsort((_rank_to_settle(view, search.label, places, turn == 0), turn))]
    return _lead_with_most_useful(view, places[np.lexsort((labels.margin[places], turn))])


def _rank_to_settle(view: View, label: int, places: Places, is_open: NDArray[np.bool_]) -> Places:
    """By turns, a random row that has the label, and the likeliest row that lacks it.

    The first kind shows how often the label is right, and the second what it misses.
    """
    has_it = view.labels.having(lambda given: label in given)[places]
    chance = np.random.default_rng(label).random(len(view.sorter.texts))[places]
    scores = view.sorter.copy_scores(label)[places]
    ranks = np.zeros(len(places), np.intp)
    for first, side, keys in ((0, has_it, chance), (1, ~has_it, -scores)):
        members = np.flatnonzero(side & is_open)
        members = members[np.argsort(keys[members], kind="stable")]
        ranks[members] = first + 2 * np.arange(len(members))
    return ranks


def _lead_with_most_useful(view: View, places: Places) -> Places:
    """The same rows, led by those that best stand for the doubtful ones."""
    if view.sorter.current is None:
        return places
    predictor = view.sorter.current.predictor
    doubtful = places[view.labels.decided_by("model", "teacher")[places]][:_CANDIDATES]
    texts = view.sorter.texts
    first = {predictor.model.prepare(texts[at]) or "": at for at in doubtful[::-1].tolist()}
    if len(first) < 2:
        return places
    useful = texts_to_teach(predictor.model, [*first], predictor.embedder, PAGE)
    picks = np.array([*first.values()])[useful]
    return np.concatenate([picks, places[~np.isin(places, picks)]])


def load_more(view: View, search: Search) -> dict[str, Any]:
    """As `refresh`, with a page of further rows, and their texts."""
    places = find_matching(view, search)
    left = places[~np.isin(places + 1, search.shown)]
    chosen = (_put_in_order(view, search, left)[:PAGE] + 1).tolist()
    found = _describe(view, replace(search, shown=[*search.shown, *chosen]), places)
    for row in found["rows"][len(search.shown) :]:
        row["text"] = view.sorter.texts[row["row"] - 1].replace(CELL_BREAK, "\n\n")
    return found


def refresh(view: View, search: Search) -> dict[str, Any]:
    """All that the list shows, from one moment: its rows' labels, and how many rows match."""
    return _describe(view, search, find_matching(view, search))


def _describe(view: View, search: Search, matching: Places) -> dict[str, Any]:
    selected = [set(view.labels.get_labels(x)) for x in search.selected if view.project.file_of(x)]
    return {
        "revision": view.project.revision,
        "rows": [_describe_row(view, row, search.order == "audit") for row in search.shown],
        "total": len(matching),
        "more": not np.isin(matching + 1, search.shown).all(),
        "shared": sorted(set.intersection(*selected)) if selected else [],
    }


def _describe_row(view: View, row: int, is_blind: bool) -> dict[str, Any]:
    """To an auditor, nothing of the model's opinion is even sent."""
    if not view.project.file_of(row):
        return {"row": row, "labels": [], "decided_by": "absent"}
    described: dict[str, Any] = {"row": row} | view.labels.describe(row)
    if is_blind and described["decided_by"] != "person":
        answer = view.question.answers.get(row)
        own = [x for x in described["labels"] if answer and x["label"] in answer.labels]
        described |= {"labels": own, "decided_by": "hidden"}
    return described


def list_matching(view: View, search: Search) -> dict[str, Any]:
    """The rows that Select all takes."""
    places = find_matching(view, search)
    return {
        "revision": view.project.revision,
        "rows": (places[:MAX_ROWS_AT_ONCE] + 1).tolist(),
        "total": len(places),
    }


def explain(view: View, rows: Sequence[int]) -> dict[int, list[dict[str, Any]]]:
    """For each of these rows' tags, the passage and the words that earned it."""
    current = view.sorter.current
    if current is None or not current.predictor.model.rule.reason_columns:
        return {}
    task, predictor = current
    rows = [row for row in rows if view.project.file_of(row)]
    with collecting_notices():
        batch = replace(predictor, explain=True).batch([view.sorter.texts[row - 1] for row in rows])
    return {
        row: [
            {"label": task.ids[key], "passage": reason[0], "words": reason[1]}
            for key, reason in zip(keys or (), found or (), strict=True)
        ]
        for row, keys, found in zip(rows, batch.predictions.labels, batch.reasons, strict=True)
    }
