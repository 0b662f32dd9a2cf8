"""The `y` of `fit`, `teach` and `score`: labels as people type them, or as scikit-learn does."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import scipy

from sortal._io.messages import InputError
from sortal._io.values import each
from sortal._model.rules import Rule
from sortal._text.labels.gold import Spellings


def as_values(y: Any, count: int, rule: Rule) -> list[object]:
    """A name, a list of names or a null for each of `count` texts."""
    classes = sorted(rule.keys)
    if hasattr(y, "columns") and {*map(str, y.columns)} == {*classes}:
        y = np.column_stack([y[name] for name in sorted(y.columns, key=str)])
    values = list(each(y.toarray() if scipy.sparse.issparse(y) else y, "labels"))
    if len(values) != count:
        raise InputError(
            f"There are {count:,} texts, but the true labels have {len(values):,} values."
        )
    if _is_matrix(values, classes):
        return [[classes[at] for at in np.flatnonzero(row)] for row in np.array(values)]
    if isinstance(y, np.ndarray) and y.ndim == 1 and y.dtype.kind in "iu":
        # cross_val_predict turns the labels into their positions among the sorted classes.
        numbers, spellings = set(y.tolist()), Spellings(rule.labels)
        are_names = all(spellings.find(str(number)) is not None for number in numbers)
        if not are_names and numbers <= set(range(len(classes))):
            return [classes[at] for at in y]
    return values


def _is_matrix(values: list[object], classes: list[str]) -> bool:
    """Whether every row has a 0 or a 1 for each label."""

    def fits(row: object) -> bool:
        cells = list(row) if isinstance(row, Iterable) and not isinstance(row, str) else []
        is_list_of_names = {*map(str, cells)} == {*classes}
        return len(cells) == len(classes) and not is_list_of_names and {*cells} <= {0, 1}

    return bool(values) and all(map(fits, values))
