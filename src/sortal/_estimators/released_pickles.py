"""Opening the pickles of release 0.1, which name modules and classes that have since moved.

A finder stands in for those modules. It hands out today's public classes, and a bare `Released`
object for each part of a model, whose attributes have the names of the saved format's version 1.
The parts that are still where they were, in `_methods`, are read in the same way.

This is imported with the package, so it imports nothing heavy.
"""

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

_GONE = {
    f"sortal.{name}"
    for name in (
        *("_classifier", "_tagger", "_messages", "_words", "_methods.teaching"),
        *("_models", "_models.single", "_models.several", "_cleaning", "_cleaning.boilerplate"),
        *("_labels", "_labels.label", "_labels.answers"),
        *("_encoders", "_encoders.protocol", "_encoders.files"),
    )
}
_KINDS = {"ClassifierModel": "classifier", "TaggerModel": "tagger"}
_ROLES = ("encoder", "head", "collection", "cleaning", "student", "lessons", "correction")
# Each class's type in the saved format.
_TYPES = {"EncoderSpec": "encoder", "TopicHead": "topics", "CosineHead": "cosines"}
_TYPES |= {"RivalsHead": "rivals"}  # the others are their names in lower case


class Released:
    """Whatever attributes the pickle gives it."""


def _class_named(name: str) -> object:
    if name.startswith("_"):
        raise AttributeError(name)
    if name == "EncoderFiles":
        return import_module("sortal._engines.encoders").EncoderFiles
    return getattr(import_module("sortal"), name, None) or type(name, (Released,), {})


class _Finder:
    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        return ModuleSpec(name, self, is_package=True) if name in _GONE else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__getattr__"] = _class_named


def install() -> None:
    sys.meta_path.append(_Finder())


def released_model(model: Any) -> tuple[dict[str, Any], dict[str, Any], Any]:
    """Its manifest, arrays and encoder's files, as that release would have saved them."""
    arrays: dict[str, Any] = {}

    def entry(part: object, role: str) -> dict[str, Any]:
        kind = type(part).__name__
        fields: dict[str, Any] = {"type": _TYPES.get(kind, kind.lower())}
        for name, value in vars(part).items():
            if hasattr(value, "shape"):
                arrays[f"{role}.{name}"] = value
            elif name not in ("files", "_known"):
                nested = hasattr(value, "__dict__")
                fields[name] = entry(value, f"{role}.{name}") if nested else value
        return fields

    parts = {role: getattr(model, role) for role in _ROLES}
    manifest = {
        "version": 1,
        "kind": _KINDS[type(model).__name__],
        "options": model.options,
        "labels": [vars(label) for label in model.labels],
        "parts": [{"role": role, **entry(part, role)} for role, part in parts.items() if part],
    }
    return manifest, arrays, model.encoder.files
