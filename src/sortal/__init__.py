"""Sort texts into the categories that you name, with no labelled data."""

from importlib import import_module
from typing import TYPE_CHECKING

from sortal._messages import InputError, Notice

if TYPE_CHECKING:
    from sortal._classifier import Classifier, classify
    from sortal._labels import Label
    from sortal._load import load
    from sortal._pipeline import pipeline
    from sortal._tagger import Tagger, tag

__all__ = [
    "Classifier",
    "InputError",
    "Label",
    "Notice",
    "Tagger",
    "classify",
    "load",
    "pipeline",
    "tag",
]

# Imported on first use: scikit-learn alone would triple the time of `sortal --help`.
_HOMES = {
    "Classifier": "_classifier",
    "classify": "_classifier",
    "Tagger": "_tagger",
    "tag": "_tagger",
    "Label": "_labels",
    "load": "_load",
    "pipeline": "_pipeline",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'sortal' has no attribute {name!r}")
    return getattr(import_module(f"sortal.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
