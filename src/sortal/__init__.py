"""Sort texts into the categories that you name, with no labelled data."""

from importlib import import_module
from typing import TYPE_CHECKING

from sortal._io.messages import InputError, Notice

if TYPE_CHECKING:
    from sortal._estimators.classifier import Classifier, classify
    from sortal._estimators.loading import load
    from sortal._estimators.pipeline import pipeline
    from sortal._estimators.tagger import Tagger, tag
    from sortal._text.labels import Label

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
    "Classifier": "_estimators.classifier",
    "classify": "_estimators.classifier",
    "Tagger": "_estimators.tagger",
    "tag": "_estimators.tagger",
    "Label": "_text.labels",
    "load": "_estimators.loading",
    "pipeline": "_estimators.pipeline",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'sortal' has no attribute {name!r}")
    return getattr(import_module(f"sortal.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
