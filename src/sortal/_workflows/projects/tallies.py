"""A question's counts, as they are and as its audit corrects them."""

from typing import Any

import numpy as np

from sortal._io.messages import InputError, collecting_notices
from sortal._io.tables import Row
from sortal._workflows.analysis import counting, grouping, periods
from sortal._workflows.projects.finished import Finished
from sortal._workflows.projects.messages import in_plain_words, quote

_MOST_PARTS = 120  # ten years of months


def counts(done: Finished, by: str | None, *, monthly: bool, date_order: str | None) -> Any:
    """A part for each value of the column `by`, or else one for the whole file."""
    with collecting_notices() as notices:
        splits = [] if by is None else [_split(done, by, monthly, date_order)]
        lines = _by_part(counting.count(done.file, None, splits), splits)
        before, checked = done.audited
        corrected = _by_part(counting.count(before, checked, splits), splits) if checked else {}
    for key, line in lines.items():
        line |= {name: corrected.get(key, {}).get(name) for name in ("estimate", "low", "high")}
    split = splits[0] if splits else grouping.whole(done.view.project.first_file.size)
    sizes = np.bincount(split.parts, minlength=len(split.values)).tolist()
    return {
        "parts": [{"name": name, "rows": n} for name, n in zip(split.values, sizes, strict=True)],
        "lines": [{**line, "part": part} for (part, _), line in lines.items()],
        "dates": periods.date_columns(done.table),
        "is_corrected": checked is not None,
        "notices": [*map(in_plain_words, notices)],
    }


def _split(done: Finished, by: str, monthly: bool, date_order: str | None) -> grouping.Split:
    if by not in done.table.columns:
        raise InputError(f"This file has no column {quote(by)}.")
    split = grouping.split(done.table, f"{by}:month" if monthly else by, date_order)
    if len(split.values) > _MOST_PARTS:
        raise InputError(
            f"{quote(by)} has {len(split.values):,} different values, which are too many to "
            "count by. Choose a column such as a team or a region."
        )
    return split._replace(column="part")


def _by_part(lines: list[Row], splits: list[grouping.Split]) -> dict[tuple[str, str], Row]:
    return {(line["part"] if splits else "", line["label"]): line for line in lines}
