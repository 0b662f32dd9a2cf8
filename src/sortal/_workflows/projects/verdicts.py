"""The verdict that the page shows: the model's own, corrected by the user's audit."""

from typing import Any

from sortal._io.messages import counted
from sortal._model.verdict import MIN_F1, Verdict
from sortal._workflows.projects.audit import Audit
from sortal._workflows.projects.task import Task
from sortal._workflows.projects.workspace import View

_GOOD_ACCURACY = 0.75  # an audit that finds less is a warning
_TELLING_AUDIT = 50  # rows, which say more than an estimate made with no true labels
_TELLING_FOR_A_LABEL = 10  # audited rows that have the label, or were given it


def describe_verdict(view: View, audit: Audit | None) -> dict[str, Any] | None:
    """None until there is a model of the question as it now is."""
    if view.sorter.current is None:
        return None
    task, predictor = view.sorter.current
    if task != Task.of(view.question):
        return None
    verdict = predictor.model.verdict
    if len(view.project.files) > 1:
        verdict = verdict.for_new_texts()
    doubted = [task.ids[key] for key in verdict.doubted]
    if audit and _is_telling(audit):
        return _correct(verdict, doubted, audit)
    return {
        "cause": verdict.cause,
        "warns": verdict.warns,
        "finding": verdict.finding,
        "doubted": doubted,
    }


def _is_telling(audit: Audit) -> bool:
    is_clear = audit.high < _GOOD_ACCURACY or audit.low >= _GOOD_ACCURACY
    return is_clear or audit.rows >= _TELLING_AUDIT


def _correct(verdict: Verdict, doubted: list[int], audit: Audit) -> dict[str, Any]:
    """A random sample has few rows of a rare label, so a doubt about one of those stands."""
    f1 = {label: x.f1 for label, x in audit.labels.items() if x.rows >= _TELLING_FOR_A_LABEL}
    found_wrong = sorted((label for label in f1 if f1[label] < MIN_F1), key=f1.__getitem__)
    doubted = found_wrong + [label for label in doubted if label not in f1]
    finding = (
        f"Your audit of {counted(audit.rows, 'random row')} found {audit.value:.0%} right, "
        f"which is probably {audit.low:.0%} to {audit.high:.0%} of the whole file."
    )
    if audit.value < _GOOD_ACCURACY:
        cause = "lessons"
    elif doubted:
        cause = "some_labels"
    elif verdict.sentiment:
        cause = "sentiment"
        finding += " It says nothing of the sentiment, which is in doubt."
    else:
        cause = "audited"
    return {"cause": cause, "warns": cause != "audited", "finding": finding, "doubted": doubted}
