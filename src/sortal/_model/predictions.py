"""What a model says about some texts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import numpy as np

from sortal._io.messages import public
from sortal._methods.head import Floats
from sortal._text.labels import Label, keys

_DECIMALS = 4  # of a confidence or a score in a table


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
    definitions : list of Label
        The model's labels, which know their groups and codes.

    Examples
    --------
    >>> import sortal
    >>> model = sortal.Classifier(["billing", "delivery"], teacher="none").fit([])
    >>> result = model.predictions(["My parcel never came.", ""])
    >>> result.labels, result.decided_by, result.scores.shape
    (['delivery', None], ['model', None], (2, 2))
    >>> list(result.to_dict()), result.to_dict()["predicted"]
    (['predicted', 'confidence'], ['delivery', None])
    """

    labels: list[Any]
    confidence: list[Any]
    scores: Floats = field(repr=False)
    classes: list[str]
    decided_by: list[str | None] = field(repr=False)
    sentiment: list[Any] | None = field(default=None, repr=False)
    definitions: Sequence[Label] = field(default=(), repr=False)

    def __len__(self) -> int:
        return len(self.labels)

    def to_dict(
        self,
        *,
        prefix: str = "",
        scores: bool = False,
        wide: bool = False,
        explain: bool = False,
        codes: bool = False,
    ) -> dict[str, list[Any]]:
        """The columns that the command adds, for `frame.assign(**predictions.to_dict())`.

        The keywords are its flags. `explain` adds `decided_by`.
        """
        columns = {"predicted": list(self.labels)}
        by_key = dict(zip(keys(self.definitions), self.definitions, strict=True))
        if any(label.group for label in self.definitions):
            columns["predicted"] = _map_cells(self.labels, lambda key: by_key[key].name)
            columns["predicted_group"] = _map_cells(self.labels, lambda x: by_key[x].group or None)
        if codes and any(label.code for label in self.definitions):
            columns["predicted_code"] = _map_cells(self.labels, lambda x: by_key[x].code or None)
        columns["confidence"] = _map_cells(self.confidence, lambda x: round(x, _DECIMALS))
        if self.sentiment is not None:
            columns["sentiment"] = list(self.sentiment)
        if explain:
            columns["decided_by"] = list(self.decided_by)
        if wide:
            given = [cell if isinstance(cell, list) else [cell] for cell in self.labels]
            for key in self.classes:
                columns[f"tag:{key}"] = self._blank_empty([int(key in cell) for cell in given])
        if scores:
            for key, own in zip(self.classes, self.scores.round(_DECIMALS).T, strict=True):
                columns[f"score:{key}"] = self._blank_empty(own.tolist())
        return {prefix + name: cells for name, cells in columns.items()}

    def _blank_empty(self, cells: list[Any]) -> list[Any]:
        """With None for each text that had nothing to read."""
        return [x if who else None for x, who in zip(cells, self.decided_by, strict=True)]


def _map_cells(cells: Sequence[Any], change: Callable[[Any], Any]) -> list[Any]:
    """A cell is None, a value, or a tagger's list of values."""
    changed: list[Any] = []
    for cell in cells:
        if isinstance(cell, list):
            changed.append([change(value) for value in cell])
        else:
            changed.append(None if cell is None else change(cell))
    return changed


def joined(
    parts: Sequence[Predictions], classes: list[str], *, sentiment: bool = False
) -> Predictions:
    """`sentiment` says whether there is any, where there are no parts to show it."""

    def join(name: str) -> list[Any]:
        return list(chain.from_iterable(getattr(part, name) for part in parts))

    has_sentiment = parts[0].sentiment is not None if parts else sentiment
    return Predictions(
        labels=join("labels"),
        confidence=join("confidence"),
        scores=np.vstack([np.zeros((0, len(classes))), *(part.scores for part in parts)]),
        classes=classes,
        decided_by=join("decided_by"),
        sentiment=join("sentiment") if has_sentiment else None,
        definitions=parts[0].definitions if parts else (),
    )
