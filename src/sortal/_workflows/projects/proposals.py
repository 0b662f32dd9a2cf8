"""Labels for a user to choose from: suggested, read from a labels file, or a model's."""

import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from sortal._estimators.base import Estimator, embedder_for, model_of
from sortal._estimators.codebook.sample import sample_rows
from sortal._estimators.suggest import write_codebook
from sortal._io.messages import InputError, collecting_notices
from sortal._text.labels import Label, gather
from sortal._text.labels.files import read_labels
from sortal._workflows.projects.records import LabelFields
from sortal._workflows.projects.task import Task
from sortal._workflows.projects.uploads import base_name, suffix
from sortal._workflows.projects.wording import in_plain_words
from sortal._workflows.projects.workspace import View

_SUGGESTED_FROM = 1000  # texts, which someone is waiting to have read


def as_entries(labels: Iterable[Label]) -> list[dict[str, Any]]:
    return [{x: getattr(label, x) for x in LabelFields.__dataclass_fields__} for label in labels]


def of_model(estimator: Estimator) -> dict[str, Any]:
    model = model_of(estimator)
    return {"labels": as_entries(model.labels), "multi_label": model.rule.multi_label}


def suggested(view: View) -> list[dict[str, Any]]:
    """For what the question's labels do not cover yet."""
    task, sorter = Task.of(view.question), view.sorter
    with collecting_notices():
        known = gather(task.labels.values()) if task.labels else []
        sample = sample_rows(sorter.texts, known, most=_SUGGESTED_FROM)
        embedder = sorter.embedder.of(embedder_for(task.estimator(sorter.options)).spec)
        codebook = write_codebook(sample, embedder, known)
    return [entry | {"share": codebook.shares[entry["name"]]} for entry in as_entries(codebook)]


def from_file(name: str, data: bytes) -> list[dict[str, Any]]:
    with tempfile.TemporaryDirectory(prefix="sortal-") as scratch, collecting_notices():
        (path := Path(scratch, f"labels{suffix(name)}")).write_bytes(data)
        try:
            return as_entries(read_labels(path))
        except InputError as error:
            message = str(error).replace(str(path), base_name(name))
            raise InputError(in_plain_words(message)) from error
