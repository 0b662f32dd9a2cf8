"""A model to its manifest and arrays, and back."""

import hashlib
import json
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from sortal._io.messages import InputError
from sortal._model.model import Model
from sortal._model.parts import Arrays, pack, unpack
from sortal._model.several import TaggerModel
from sortal._model.single import ClassifierModel
from sortal._model.store import Stored, damaged_model, read_model, write_model
from sortal._text.labels import as_label

_KINDS = {kind.KIND: kind for kind in (ClassifierModel, TaggerModel)}
_ROLES = ("encoder", "head", "collection", "cleaning", "student", "lessons", "correction")


def as_stored(model: Model) -> Stored:
    arrays: Arrays = {}
    parts = [(role, getattr(model, role)) for role in _ROLES]
    manifest = {
        "kind": model.KIND,
        "options": model.options,
        "labels": [asdict(label) for label in model.labels],
        "parts": [{"role": role, **pack(part, role, arrays)} for role, part in parts if part],
    }
    return Stored(manifest, arrays, model.encoder.files)


def fingerprint(model: Model) -> bytes:
    manifest, arrays, _ = as_stored(model)
    content = hashlib.sha256(json.dumps(manifest).encode())
    for array in arrays.values():
        content.update(array.tobytes())
    return content.digest()


def save_model(model: Model, folder: Path) -> None:
    write_model(folder, as_stored(model))


def load_model(folder: Path) -> Model:
    manifest, arrays, files = read_model(folder)
    if (kind := str(manifest.get("kind"))) not in _KINDS:
        raise InputError(f"The model {folder} is of the unknown kind {kind!r}. Upgrade Sortal.")
    try:
        parts: dict[str, Any] = {
            entry["role"]: unpack(entry, entry["role"], arrays) for entry in manifest["parts"]
        }
        parts["encoder"] = replace(parts["encoder"], files=files)
        labels = [as_label(entry) for entry in manifest["labels"]]
        model = _KINDS[kind](dict(manifest["options"]), labels, **parts)
        if model.scores_of(model.collection.mean[None]).shape != (1, len(labels)):
            raise ValueError("the labels do not match the head")
    except (AttributeError, LookupError, RecursionError, TypeError, ValueError) as error:
        raise damaged_model(folder, f"its manifest has been altered ({error})") from error
    return model
