"""What a model says about some texts."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from itertools import chain
from typing import Any

import numpy as np

from sortal._io.messages import public
from sortal._methods.head import Floats


@public
@dataclass(frozen=True, eq=False)
class Predictions:
    """A model's answers, from `Classifier.predictions` or `Tagger.predictions`.

    Each list has an entry for each text, which is None if the text had nothing to read.

    Attributes
    ----------
    labels : list
        Each text's label, or None if it is below `min_confidence`. From a `Tagger`, each text's
        list of labels, the surest first.
    confidence : list
        How far to trust each label, from 0 to 1. From a `Tagger`, lists in step with `labels`.
    scores : numpy.ndarray
        A row for each text and a column for each of `classes`. An empty text's scores are 0.
    classes : list of str
        The labels' names, sorted.
    decided_by : list
        "person" for a text that was taught or is a label's example, "teacher" for one that the
        teacher answered, "match" for one of a label's `matches`, and otherwise "model".
    sentiment : list or None
        From a `Tagger` with `sentiment=True`, lists in step with `labels`, of "positive",
        "negative", "neutral" or "mixed". Otherwise None.

    Examples
    --------
    >>> import sortal
    >>> model = sortal.Classifier(["billing", "delivery"], teacher="none").fit([])
    >>> result = model.predictions(["My parcel never came.", ""])
    >>> result.labels, result.decided_by, result.scores.shape
    (['delivery', None], ['model', None], (2, 2))
    """

    labels: list[Any]
    confidence: list[Any]
    scores: Floats = field(repr=False)
    classes: list[str]
    decided_by: list[str | None] = field(repr=False)
    sentiment: list[Any] | None = field(default=None, repr=False)

    def __len__(self) -> int:
        return len(self.labels)


def joined(
    parts: Sequence[Predictions], classes: list[str], *, sentiment: bool = False
) -> Predictions:
    apart = {"scores", "classes"} if sentiment else {"scores", "classes", "sentiment"}
    lists: dict[str, Any] = {
        name: list(chain.from_iterable(getattr(part, name) for part in parts))
        for name in {each.name for each in fields(Predictions)} - apart
    }
    scores = np.vstack([np.zeros((0, len(classes))), *(part.scores for part in parts)])
    return Predictions(scores=scores, classes=classes, **lists)
