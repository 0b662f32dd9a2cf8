"""What the workbench's page shows."""

from collections import Counter
from typing import Any

import numpy as np

from sortal._io.messages import InputError
from sortal._methods.selection import worth_teaching
from sortal._text.labels import keys
from sortal._workflows.projects import Workbench
from sortal._workflows.projects.session import Session

_CANDIDATES = 1500  # the least sure texts, among which the most useful are looked for
_CHOICES, _LONGEST_TEXT = 9, 1500


def _tags(given: str | list[str] | None) -> list[str]:
    return [given] if isinstance(given, str) else given or []


def state(workbench: Workbench) -> dict[str, Any]:
    if (session := workbench.current) is None:
        return {"file": None}
    review, counts, notices, problem = session.review, Counter[str](), list[str](), None
    if review.labels:
        try:
            _, results, notices = session.sorted
            counts.update(name for given in results.labels for name in _tags(given))
        except InputError as error:
            problem = str(error)
    return {
        "file": review.folder.name,
        "name": review.name,
        "size": len(session.cells),
        "columns": session.table.columns,
        "column": review.column,
        "several": review.several,
        "labels": review.labels,
        "keys": keys(session.labels),
        "counts": [counts[key] for key in keys(session.labels)],
        "corrected": len(session.corrections),
        "sample": [cell[:_LONGEST_TEXT] for cell in session.cells[:8]],
        "problem": problem,
        "notices": notices,
    }


def rows(session: Session, view: str, label: str, shown: int) -> dict[str, Any]:
    (predictor, results, _), corrections = session.sorted, session.corrections
    classes, own_order = sorted(predictor.model.keys), keys(session.labels)
    chosen = list(range(len(results)))
    if view == "review":
        chosen = _most_useful(session, shown + 1)
    elif view == "corrected":
        chosen = [*reversed(corrections)]
    elif view == "label":
        chosen = [row for row in chosen if label in _tags(results.labels[row])]
        chosen.sort(key=lambda row: -results.scores[row, classes.index(label)])

    def described(row: int) -> dict[str, Any]:
        likeliest = [classes[at] for at in np.argsort(-results.scores[row])[:_CHOICES]]
        return {
            "row": row,
            "text": (predictor.model.prepare(session.cells[row]) or "")[:_LONGEST_TEXT],
            "labels": corrections.get(row, _tags(results.labels[row])),
            "confidence": None if predictor.model.rule.multi_label else results.confidence[row],
            "corrected": row in corrections,
            "choices": own_order if len(classes) <= _CHOICES else likeliest,
        }

    return {"rows": [described(row) for row in chosen[:shown]], "more": len(chosen) > shown}


def _most_useful(session: Session, count: int) -> list[int]:
    predictor, results, _ = session.sorted
    prepared = [*map(predictor.model.prepare, session.cells)]
    taught = {prepared[row] for row in session.corrections}
    waiting = {
        text: row
        for row, text in enumerate(prepared)
        if text and results.labels[row] is not None and text not in taught
    }
    scores = results.scores[[*waiting.values()]]
    several = predictor.model.rule.multi_label
    confidence = 0.5 + np.abs(scores - 0.5).min(axis=1) if several else scores.max(axis=1)
    if not len(least := np.argsort(confidence, kind="stable")[:_CANDIDATES]):
        return []
    texts = np.array([*waiting], object)[least].tolist()
    vectors, known = (
        session.embedder.hold(each).vectors for each in (texts, [*filter(None, taught)])
    )
    return [waiting[texts[at]] for at in worth_teaching(vectors, confidence[least], known, count)]
