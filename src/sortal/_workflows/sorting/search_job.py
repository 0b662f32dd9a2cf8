"""Running a finder over a table. A row's rank depends on all the others, so it reads it twice."""

import heapq
from collections.abc import Iterator
from dataclasses import replace
from typing import cast

from sortal._estimators.finder import Finder
from sortal._io.tables import Row
from sortal._io.tables.columns import text_of
from sortal._model.predictions import joined
from sortal._workflows.sorting.job import PREVIEW_ROWS, Answered, Job, Outcome


class SearchJob(Job):
    def add_columns(self, answered: Iterator[Answered], outcome: Outcome) -> Iterator[Row]:
        ((finder, text_columns, added),) = self.codings
        parts = [chunk.batches[0].predictions for chunk in answered]
        predictions = replace(joined(parts, parts[0].classes), definitions=added.rule.labels)
        found = cast(Finder, finder).conclude(predictions)
        outcome.conclusion = found.message

        columns = found.to_dict()
        best = set(heapq.nsmallest(PREVIEW_ROWS, range(len(found)), key=found.rank.__getitem__))
        preview = outcome.previews[0]
        rows = 0
        for row, *cells in zip(self.table.rows(), *columns.values(), strict=False):
            if rows in best:
                preview.append(
                    dict(zip(columns, cells, strict=True), text=text_of(row, text_columns))
                )
            rows += 1
            yield row | dict(zip(added.names, cells, strict=True))
        self.check_unchanged(rows)
        preview.sort(key=lambda row: row["rank"])
