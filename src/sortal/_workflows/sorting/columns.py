"""The columns that a run adds to the user's rows."""

import re
from dataclasses import dataclass
from functools import cached_property
from operator import itemgetter
from typing import Any

from sortal._model.predictor import Batch
from sortal._model.rules import Rule
from sortal._text.labels import Label

_DECIMALS = 4
_ADDED = (
    "predicted|predicted_group|confidence|reason_sentence|reason_keywords|decided_by|(score|tag):.+"
)


def is_added(column: str, prefix: str | None = None) -> bool:
    """Whether a run with this prefix, or with any, would have added such a column."""
    start = ".*" if prefix is None else re.escape(prefix)
    return bool(re.fullmatch(f"{start}({_ADDED})", column, re.DOTALL))


@dataclass(frozen=True)
class Added:
    rule: Rule
    prefix: str = ""
    scores: bool = False
    wide: bool = False
    explain: bool = False
    sentiment: bool = False

    @cached_property
    def _by_key(self) -> dict[str, Label]:
        return dict(sorted(zip(self.rule.keys, self.rule.labels, strict=True)))

    @cached_property
    def _has_groups(self) -> bool:
        return any(label.group for label in self.rule.labels)

    @cached_property
    def names(self) -> list[str]:
        names = ["predicted", *["predicted_group"] * self._has_groups, "confidence"]
        names += ["sentiment"] * self.sentiment
        names += [*self.rule.reason_columns, "decided_by"] * self.explain
        names += [f"tag:{key}" for key in self._by_key] * self.wide
        names += [f"score:{key}" for key in self._by_key] * self.scores
        return [self.prefix + name for name in names]

    def columns(self, batch: Batch) -> list[list[Any]]:
        """The cells of each column in `names`. A tagger's lists run in step with one another."""
        found, labels, each = batch.predictions, self._by_key, self.rule.each
        columns = [found.labels]
        if self._has_groups:
            columns = [each(found.labels, lambda key: labels[key].name)]
            columns.append(each(found.labels, lambda key: labels[key].group or None))
        columns.append(each(found.confidence, lambda number: round(number, _DECIMALS)))
        if self.sentiment:
            columns.append(found.sentiment or [])
        if self.explain:
            for at in range(len(self.rule.reason_columns)):
                columns.append(each(each(batch.reasons, itemgetter(at)), _as_text))
            columns.append(found.decided_by)
        tables: list[list[Any]] = []
        if self.wide:
            given = [*map(self.rule.as_list, found.labels)]
            tables += [[int(key in keys) for keys in given] for key in labels]
        if self.scores:
            tables += found.scores.round(_DECIMALS).T.tolist()
        scored = [who is not None for who in found.decided_by]
        return columns + [
            [x if s else None for x, s in zip(t, scored, strict=True)] for t in tables
        ]


def _as_text(reason: str | list[str]) -> str:
    return reason if isinstance(reason, str) else ", ".join(reason)
