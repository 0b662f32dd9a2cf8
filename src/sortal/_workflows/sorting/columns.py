"""The columns that a run adds to the user's rows."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from sortal._model import TaggerModel
from sortal._model.predictor import Predictor, Results
from sortal._text.labels import Label, keys

_DECIMALS = 4
_ADDED = r"(predicted|predicted_group|confidence|reason_sentence|reason_keywords|(score|tag):.+)"


def is_added(column: str, prefix: str | None = None) -> bool:
    """Whether a run with this prefix, or with any, would have added such a column."""
    start = ".*" if prefix is None else re.escape(prefix)
    return bool(re.fullmatch(start + _ADDED, column, re.DOTALL))


@dataclass(frozen=True)
class Added:
    labels: list[Label]
    prefix: str = ""
    scores: bool = False
    wide: bool = False
    explain: bool = False

    @cached_property
    def _by_key(self) -> dict[str, Label]:
        return dict(sorted(zip(keys(self.labels), self.labels, strict=True)))

    @cached_property
    def _has_groups(self) -> bool:
        return any(label.group for label in self.labels)

    @cached_property
    def names(self) -> list[str]:
        names = ["predicted", *["predicted_group"] * self._has_groups, "confidence"]
        names += ["reason_sentence", "reason_keywords"] * self.explain
        names += [f"tag:{key}" for key in self._by_key] * self.wide
        names += [f"score:{key}" for key in self._by_key] * self.scores
        return [self.prefix + name for name in names]

    def columns(self, results: Results, predictor: Predictor) -> list[list[Any]]:
        """The cells of each column in `names`. A tagger's lists run in step with one another."""
        model, labels = predictor.model, self._by_key

        def each(cells: list[Any], change: Any) -> list[Any]:
            if model.SEVERAL:
                return [cell and [*map(change, cell)] for cell in cells]
            return [None if cell is None else change(cell) for cell in cells]

        columns = [results.labels]
        if self._has_groups:
            columns = [each(results.labels, lambda key: labels[key].name)]
            columns.append(each(results.labels, lambda key: labels[key].group or None))
        columns.append(each(results.confidence, lambda number: round(number, _DECIMALS)))
        if self.explain:
            assert isinstance(model, TaggerModel)
            reasons = [
                tags and model.reasons(text, tags, predictor.encoder)
                for text, tags in zip(results.texts, results.labels, strict=True)
            ]
            columns.append(each(reasons, lambda reason: reason[0]))
            columns.append(each(reasons, lambda reason: ", ".join(reason[1])))
        tables: list[list[Any]] = []
        if self.wide:
            given = [(cell or []) if model.SEVERAL else [cell] for cell in results.labels]
            tables += [[int(key in tags) for tags in given] for key in labels]
        if self.scores:
            tables += results.scores.round(_DECIMALS).T.tolist()
        scored = [number is not None for number in results.confidence]
        return columns + [
            [x if s else None for x, s in zip(t, scored, strict=True)] for t in tables
        ]
