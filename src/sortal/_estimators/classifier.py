"""One label for each text."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin

from sortal._estimators.base import Estimator
from sortal._estimators.fitting import Fitting, Learned, check_sources
from sortal._io.messages import InputError, check_choice
from sortal._methods import METHODS
from sortal._methods.claret import VARIANTS
from sortal._methods.head import Head
from sortal._model import ClassifierModel
from sortal._text.labels import Label, Labels, keys
from sortal._text.labels.phrasing import bare_name, phrases

_MOST_TUNED = 500  # texts a label, as in CLARET


@dataclass(eq=False, repr=False)
class Classifier(ClassifierMixin, Estimator):  # type: ignore[misc]
    """Gives each text one of the labels, with no labelled data.

    `labels` holds names or `Label` objects, or is the `pathlib.Path` of a labels file.
    `method` is "auto", which learns from the unlabelled texts, "similarity", the plain cosine with
    each bare name, or one of "claret-task", "claret-external" and "claret-task-external".
    docs/python.md lists the other options.
    """

    _MODEL = ClassifierModel

    def _check(self, labels: list[Label]) -> None:
        check_choice(self.method, "--method", [*METHODS, *VARIANTS])
        if len(labels) == 1:
            raise InputError(
                f"With the one label {labels[0].name!r}, every text would get it. Use `tag`, "
                "or add a label named 'other' for the texts that do not fit it."
            )
        check_sources(self.method, self.corpus, self.fine_tune)

    def _learn(self, fitting: Fitting) -> Learned:
        if self.method in VARIANTS:
            learned = fitting.claret(self.method)
        else:
            phrase = bare_name if self.method == "similarity" else phrases
            head = METHODS[self.method](fitting.evidence(phrase))
            learned = Learned(
                head, fitting.embedder, _surest(head, fitting) if self.fine_tune else ()
            )
        return fitting.fine_tune(self.fine_tune, learned, self.seed) if self.fine_tune else learned


def _surest(head: Head, fitting: Fitting) -> list[tuple[str, str]]:
    """The surer half of each label's texts, to fine-tune on."""
    scores = head.probabilities(fitting.embedder.hold(fitting.texts).vectors)
    pairs = []
    for at, name in enumerate(keys(fitting.labels)):
        rows = np.flatnonzero(scores.argmax(axis=1) == at)
        rows = rows[scores[rows, at] >= np.median(scores[rows, at])] if len(rows) else rows
        pairs += [(fitting.texts[row], name) for row in rows[:_MOST_TUNED]]
    return pairs


def classify(texts: Iterable[object], labels: Labels, **options: Any) -> list[str | None]:
    """Fit a `Classifier` with these options on the texts, and return its label for each.

    The answers depend on the whole collection. For answers that hold from one batch to the
    next, fit a `Classifier` once and call its `predict`.
    """
    return Classifier(labels, **options)._fit_predict(texts, None, distil=False)
