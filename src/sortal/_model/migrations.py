"""Bringing a model of an earlier format version up to today's, as it is opened."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sortal._model.lessons import Source, digests
from sortal._model.model import Model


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
