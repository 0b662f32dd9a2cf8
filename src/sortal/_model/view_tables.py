"""The taught texts' features in each view, kept so that later lessons can be learned with them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from sortal._methods.views import Features
from sortal._model.lessons import Digests


@dataclass(frozen=True)
class ViewTable:
    digests: Digests  # in order
    features: NDArray[Any]  # a row for each

    def of(self, texts: Digests) -> NDArray[Any]:
        """Their rows, which are zeros for a text that is not here."""
        rows = np.minimum(np.searchsorted(self.digests, texts), len(self.digests) - 1)
        return np.asarray(self.features[rows] * (self.digests[rows] == texts)[:, None])


@dataclass(frozen=True)
class ViewTables:
    middle: ViewTable | None = None
    words: ViewTable | None = None
    judge: ViewTable | None = None

    @property
    def by_name(self) -> Mapping[str, ViewTable]:
        return {name: table for name, table in vars(self).items() if table}

    def adding(self, texts: Digests, features: Features) -> Self:
        tables = {}
        for name, rows in features.items():
            known = self.by_name.get(name, ViewTable(texts[:0], rows[:0]))
            distinct, first = np.unique(np.concatenate([texts, known.digests]), return_index=True)
            tables[name] = ViewTable(distinct, np.concatenate([rows, known.features])[first])
        return replace(self, **tables)

    def keeping(self, texts: Digests) -> Self:
        """Without any other text."""
        tables = {}
        for name, table in self.by_name.items():
            kept = np.isin(table.digests, texts)
            if kept.any():
                tables[name] = ViewTable(table.digests[kept], table.features[kept])
        return type(self)(**tables)
