"""The columns that a run adds to the user's rows."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import takewhile
from operator import itemgetter
from typing import Any

from sortal._model.predictor import Batch
from sortal._model.rules import Rule

_ADDED = re.compile(
    "predicted(_group|_code)?|confidence|sentiment|reason_(sentence|keywords)|decided_by"
    "|(score|tag):.+",
    re.DOTALL,
)
SEARCH_COLUMNS = ("match", "rank", "decided_by")


def find_prefixes(columns: Sequence[str]) -> list[str]:
    """Those of the runs that wrote these columns. A user's own `predicted` has no confidence."""
    prefixes = [name.removesuffix("predicted") for name in columns if name.endswith("predicted")]
    found = [prefix for prefix in prefixes if f"{prefix}confidence" in columns]
    searches = [name.removesuffix("match") for name in columns if name.endswith("match")]
    found += [prefix for prefix in searches if is_search(columns, prefix)]
    return list(dict.fromkeys(found))


def is_search(columns: Sequence[str], prefix: str) -> bool:
    """Whether a finder wrote them. One that answers a stream adds no rank."""
    has_own = f"{prefix}match" in columns and f"{prefix}decided_by" in columns
    return has_own and f"{prefix}confidence" not in columns


def find_added(columns: Sequence[str], prefix: str) -> list[str]:
    """A run's columns stand together, from `predicted` on. Any before that are the user's."""

    def is_added(column: str) -> bool:
        return column.startswith(prefix) and bool(_ADDED.fullmatch(column.removeprefix(prefix)))

    if is_search(columns, prefix):
        return [
            prefix + name for name in (*SEARCH_COLUMNS, "predicted") if prefix + name in columns
        ]
    return list(takewhile(is_added, columns[columns.index(f"{prefix}predicted") :]))


def find_all_added(columns: Sequence[str]) -> list[str]:
    return [name for prefix in find_prefixes(columns) for name in find_added(columns, prefix)]


@dataclass(frozen=True)
class Added:
    rule: Rule
    prefix: str = ""
    scores: bool = False
    wide: bool = False
    explain: bool = False
    sentiment: bool = False
    codes: bool = False

    @cached_property
    def bare_names(self) -> list[str]:
        """Without the prefix."""
        names = ["predicted"]
        if any(label.group for label in self.rule.labels):
            names.append("predicted_group")
        if self.codes and any(label.code for label in self.rule.labels):
            names.append("predicted_code")
        names.append("confidence")
        if self.sentiment:
            names.append("sentiment")
        if self.explain:
            names += [*self.rule.reason_columns, "decided_by"]
        if self.wide:
            names += [f"tag:{key}" for key in sorted(self.rule.keys)]
        if self.scores:
            names += [f"score:{key}" for key in sorted(self.rule.keys)]
        return names

    @cached_property
    def names(self) -> list[str]:
        return [self.prefix + name for name in self.bare_names]

    def columns(self, batch: Batch) -> list[list[Any]]:
        """The cells of each column in `names`. A tagger's lists run in step with one another."""
        predictions = replace(batch.predictions, definitions=self.rule.labels)
        columns = predictions.to_dict(
            codes=self.codes, scores=self.scores, wide=self.wide, explain=self.explain
        )
        if self.explain:
            for at, name in enumerate(self.rule.reason_columns):
                reasons = self.rule.each(batch.reasons, itemgetter(at))
                columns[name] = self.rule.each(reasons, _as_text)
        return [columns[name] for name in self.bare_names]


@dataclass(frozen=True)
class AddedMatches(Added):
    """A finder's columns. A rank needs all of the rows, so `columns` cannot give one."""

    ranked: bool = False

    @cached_property
    def bare_names(self) -> list[str]:
        return [name for name in SEARCH_COLUMNS if self.ranked or name != "rank"]

    def columns(self, batch: Batch) -> list[list[Any]]:
        criterion = self.rule.labels[0].name
        matches = [label == criterion for label in batch.predictions.labels]
        return [matches, list(batch.predictions.decided_by)]


def _as_text(reason: str | list[str]) -> str:
    return reason if isinstance(reason, str) else ", ".join(reason)
