"""An estimator's pickle, which holds its options and its model in the saved format."""

import json
from typing import Any

import safetensors.numpy

from sortal._engines.encoders import EncoderFiles
from sortal._estimators.encoder_choice import Unnamed
from sortal._estimators.released_pickles import Released, released_model
from sortal._io.messages import notify
from sortal._model import Model
from sortal._model.saved_format import Saved, as_saved
from sortal._model.store import as_bytes, opened

# The model goes in as it is saved. The last two hold the user's texts, and a teacher.
_FITTED = ("_model", "classes_", "_search", "pseudo_labelled_", "_referee")


def as_state(attributes: dict[str, Any]) -> dict[str, Any]:
    state = {name: value for name, value in attributes.items() if name not in _FITTED}
    if isinstance(state.get("encoder"), Unnamed):  # the class's own default takes its place
        del state["encoder"]
    teacher, model = state.get("teacher"), attributes.get("_model")
    if isinstance(teacher, str) and "://" in teacher:
        if not model:
            notify("A pickle holds no URL, so this estimator's copy has no teacher.")
        state |= {"teacher": "none", "teacher_model": None, "agreement": None}
    elif model and callable(teacher):  # it has what it learned, and the function may hold a key
        state |= {"teacher": "none", "teacher_model": None, "agreement": None}
    if model:
        manifest, arrays, encoder, judge = as_saved(model)
        state["saved"] = {
            "manifest": json.dumps(manifest),
            "arrays": as_bytes(arrays),
            "encoder": _contents(encoder),
            "judge": _contents(judge),
        }
    return state


def _contents(files: EncoderFiles | None) -> dict[str, bytes] | None:
    if files is None:
        return None
    return {name: (files.folder / name).read_bytes() for name in files.names()}


def from_state(state: dict[str, Any]) -> tuple[dict[str, Any], Model | None]:
    """The estimator's attributes, and its model if it was fitted."""
    attributes = dict(state)
    if isinstance(attributes.get("_model"), Released):
        saved = Saved(*released_model(attributes.pop("_model")))
    elif "saved" in attributes:
        parts = attributes.pop("saved")
        files = [parts.get(x) and EncoderFiles.temporary(parts[x]) for x in ("encoder", "judge")]
        arrays = safetensors.numpy.load(parts["arrays"])
        saved = Saved(json.loads(parts["manifest"]), arrays, *files)
    else:
        return attributes, None
    return attributes, opened(saved, "in this pickle")
