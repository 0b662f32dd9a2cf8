"""Bringing a model of an earlier format version up to today's, as it is opened."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sortal._model.lessons import Source, digests
from sortal._model.model import Model
from sortal._model.verdict import LabelVerdict, Verdict
from sortal._text.labels import Label, keys

# Version 2 had one cause for the whole model. Those that today's labels do not have:
_RENAMED_CAUSES = {
    "sound": "",
    "judgement": "unfit",
    "few_texts": "unfit",
    "unclear_tags": "overlap",
    "answered": "teacher",
}


def upgrade_manifest(manifest: dict[str, Any]) -> dict[str, Any]:
    """Before version 3, a model knew no columns, and its verdict was one of its parts."""
    if manifest["version"] >= 3:
        return manifest
    old: dict[str, Any] = next((x for x in manifest["parts"] if x["role"] == "verdict"), {})
    verdict = _upgrade_verdict(old, manifest["labels"])
    untaught = Verdict({} if old.get("lessons") else verdict.labels, old.get("from_names"))
    return manifest | {
        "columns": [],
        "parts": [part for part in manifest["parts"] if part is not old],
        "verdict": verdict.as_saved(),
        "untaught_verdict": untaught.as_saved(),
    }


def _upgrade_verdict(old: dict[str, Any], labels: list[dict[str, Any]]) -> Verdict:
    """It doubts the labels that it named or, if it named none, all of them."""
    if old.get("cause", "unchecked") == "unchecked":
        return Verdict()
    cause = _RENAMED_CAUSES.get(old["cause"], old["cause"])
    names = keys([Label(x["name"], group=x.get("group", "")) for x in labels])
    doubted = old["labels"] or names
    evidence = "names"
    if old["lessons"]:
        evidence = "teacher" if cause == "teacher" else "person"
    by_key = {
        key: LabelVerdict(
            evidence=evidence,
            cause=cause if key in doubted else "",
            is_described=bool(label.get("description")),
        )
        for key, label in zip(names, labels, strict=True)
    }
    return Verdict(by_key, old["accuracy"], old["lessons"])


def upgrade_arrays(version: int, arrays: dict[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
    """Adds the fields of the lessons that the version lacked."""
    if "lessons.truths" not in arrays:
        return arrays
    shape, added = arrays["lessons.truths"].shape, dict[str, NDArray[Any]]()
    if version < 2:
        added["lessons.sources"] = np.full(shape[0], Source.PERSON, np.uint8)
        added["lessons.weights"] = np.ones(shape[0], np.float32)
    if version < 3:
        added["lessons.teachers"] = np.zeros(shape[0], np.uint32)
        added["lessons.overruled"] = np.zeros(shape, bool)
    return arrays | added


def upgrade_model(version: int, model: Model) -> Model:
    return _mark_examples(model) if version < 2 else model


def _mark_examples(model: Model) -> Model:
    """Version 1 did not tell a label's examples from a person's lessons."""
    if model.lessons is None:
        return model
    texts = [model.prepare(text) or "" for label in model.labels for text in label.examples]
    is_example = np.isin(model.lessons.digests, digests(texts))
    for at, label in enumerate(model.labels):  # unless a person has given it another label since
        own = digests([model.prepare(text) or "" for text in label.examples])
        is_example &= ~np.isin(model.lessons.digests, own) | (model.lessons.truths[:, at] > 0)
    sources = np.where(is_example, Source.EXAMPLE, Source.PERSON).astype(np.uint8)
    return replace(model, lessons=replace(model.lessons, sources=sources))
