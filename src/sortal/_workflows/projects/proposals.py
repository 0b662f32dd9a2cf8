"""Labels for a user to choose from: suggested, read from a labels file, or a model's."""

import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from sortal._estimators.base import Estimator
from sortal._estimators.codebook.sample import sample_rows
from sortal._estimators.suggest import write_codebook
from sortal._io.messages import collecting_notices
from sortal._text.labels import Label, gather
from sortal._text.labels.files import read_labels
from sortal._workflows.projects.label_actions import get_live_label
from sortal._workflows.projects.questions import LabelFields
from sortal._workflows.projects.task import Task
from sortal._workflows.projects.uploads import base_name, suffix
from sortal._workflows.projects.workspace import View

_CATCH_ALL = LabelFields(name="other", other=True)


def _as_entries(labels: Iterable[Label]) -> list[dict[str, Any]]:
    return [{x: getattr(label, x) for x in LabelFields.__dataclass_fields__} for label in labels]


def describe_starter(estimator: Estimator) -> dict[str, Any]:
    model = estimator.model_
    return {"labels": _as_entries(model.labels), "multi_label": model.rule.multi_label}


def suggest_labels(view: View, within: int | None) -> dict[str, Any]:
    """The themes that the question's labels do not cover yet, or those `within` one label."""
    task = Task.of(view.question)
    sorter = view.sorter
    if within is None:
        parent = None
        is_wanted = ~view.labels.decided_by("absent")
    else:
        parent = get_live_label(view.question, within).label
        is_wanted = view.labels.having(lambda labels: within in labels)
    texts = [sorter.texts[at] for at in np.flatnonzero(is_wanted).tolist()]

    with collecting_notices():
        known = gather(task.labels.values()) if task.labels else []
    with collecting_notices() as notices:
        sample = sample_rows(texts, known)
        spec = task.make_estimator(sorter.tools.options).open_embedder([*sample.texts]).spec
        embedder = sorter.tools.open_embedder().of(spec)
        with embedder.bounded():
            codebook = write_codebook(sample, embedder, known, inside=parent)

    # A theme's examples explain it. Nobody has said that they are right, so they are not taught.
    labels: list[dict[str, Any]] = [
        entry
        | {"share": codebook.shares[entry["name"]], "quotes": entry["examples"], "examples": []}
        for entry in _as_entries(codebook)
    ]
    if parent:  # a split decides the group of its parts
        labels = [entry | {"group": ""} for entry in labels]
    if labels and not (known or task.multi_label):  # or every row would be forced into a theme
        labels.append(_CATCH_ALL.entry | {"share": 1 - codebook.coverage})
    return {"labels": labels, "covered": codebook.coverage, "notices": notices}


def read_labels_file(name: str, data: bytes) -> list[dict[str, Any]]:
    with tempfile.TemporaryDirectory(prefix="sortal-") as scratch, collecting_notices():
        path = Path(scratch, f"labels{suffix(name)}")
        path.write_bytes(data)
        return _as_entries(read_labels(path, base_name(name)))
