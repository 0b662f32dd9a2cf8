"""Sort texts into the categories that you name, with no labelled data.

`classify` and `tag` do the whole job in one call. `Classifier` and `Tagger` fit once, and can be
taught, saved and opened again with `load`. `Questions` answers several questions in one pass.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from sortal._estimators import released_pickles
from sortal._io.messages import InputError, Notice

if TYPE_CHECKING:
    from sortal._estimators.classifier import Classifier, classify
    from sortal._estimators.describe import describe
    from sortal._estimators.finder import Finder, find
    from sortal._estimators.loading import load
    from sortal._estimators.pipeline import pipeline
    from sortal._estimators.questions import Questions
    from sortal._estimators.suggest import suggest
    from sortal._estimators.tagger import Tagger, tag
    from sortal._model.matches import Found
    from sortal._model.predictions import Predictions
    from sortal._model.verdict import Verdict
    from sortal._text.labels import Label
    from sortal._workflows.corpus_index import index
    from sortal._workflows.diff import diff
    from sortal._workflows.read_table import read_table
    from sortal._workflows.results import Results

__version__ = "0.3.0"
__all__ = [
    "Classifier",
    "Finder",
    "Found",
    "InputError",
    "Label",
    "Notice",
    "Predictions",
    "Questions",
    "Results",
    "Tagger",
    "Verdict",
    "classify",
    "describe",
    "diff",
    "find",
    "index",
    "load",
    "pipeline",
    "read_table",
    "suggest",
    "tag",
]

# Imported on first use: scikit-learn alone would triple the time of `sortal --help`.
_HOMES = {
    "Classifier": "_estimators.classifier",
    "classify": "_estimators.classifier",
    "Tagger": "_estimators.tagger",
    "tag": "_estimators.tagger",
    "Label": "_text.labels",
    "Predictions": "_model.predictions",
    "Verdict": "_model.verdict",
    "Questions": "_estimators.questions",
    "load": "_estimators.loading",
    "pipeline": "_estimators.pipeline",
    "describe": "_estimators.describe",
    "diff": "_workflows.diff",
    "find": "_estimators.finder",
    "Finder": "_estimators.finder",
    "Found": "_model.matches",
    "suggest": "_estimators.suggest",
    "index": "_workflows.corpus_index",
    "read_table": "_workflows.read_table",
    "Results": "_workflows.results",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'sortal' has no attribute {name!r}")
    return getattr(import_module(f"sortal.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__


released_pickles.install()
