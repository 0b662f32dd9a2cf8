"""A question's counts, and how they changed from one file to another. `Results` works them out."""

import re
from collections import Counter
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from sortal._io.messages import InputError, collecting_notices
from sortal._workflows.analysis.groups import split_rows
from sortal._workflows.projects.columns import MOST_GROUPS
from sortal._workflows.projects.names import quote
from sortal._workflows.projects.records import DataFile
from sortal._workflows.projects.result_tables import (
    Finished,
    list_audits,
    open_results,
    open_stored_table,
)
from sortal._workflows.projects.workspace import Workspace


def count_labels(
    workspace: Workspace,
    done: Finished,
    file: int | None,
    by: str | None,
    *,
    monthly: bool,
    date_order: str | None,
) -> dict[str, Any]:
    """Of one file or of all. There is a part for each value of the column `by`."""
    project = done.view.project
    files = project.files if file is None else [project.file(file)]
    if by is not None and not all(by in each.columns for each in files):
        raise InputError(f"This file has no column {quote(by)}.")
    way = f"{by}:month" if by and monthly else by
    with collecting_notices() as notices:
        sizes = _measure_parts(workspace, done, files, way, date_order) if way else {}
        if len(sizes) > MOST_GROUPS and not monthly:
            raise InputError(
                f"{quote(by or '')} has {len(sizes):,} different values, which are too many to "
                "count by. Choose a column such as a team or a region."
            )
        audits = list_audits(workspace, [done])
        results = open_results(workspace, [done], files)
        lines = results.count(by=way, audit=audits, date_order=date_order)
    names = _add_empty_months([*sizes]) if monthly else sizes
    return {
        "parts": [{"name": name, "rows": sizes.get(name, 0)} for name in names],
        "lines": [line | {"part": next(iter(line.values())) if way else ""} for line in lines],
        "is_corrected": any(line.get("estimate") is not None for line in lines),
        "notices": notices,
    }


def _measure_parts(
    workspace: Workspace, done: Finished, files: list[DataFile], by: str, date_order: str | None
) -> dict[str, int]:
    tables = [open_stored_table(workspace, done.view.project, file) for file in files]
    whole = replace(tables[0], rows=lambda: chain.from_iterable(x.rows() for x in tables))
    split = split_rows(whole, by, date_order)
    sizes = Counter(split.parts.tolist())
    return {name: sizes[at] for at, name in enumerate(split.values)}


def _add_empty_months(names: list[str]) -> list[str]:
    """A month with no rows is part of the story."""
    months = sorted(name for name in names if re.fullmatch(r"\d{4}-\d\d", name))
    if not months:
        return names
    every = np.arange(np.datetime64(months[0]), np.datetime64(months[-1]) + 1)
    filled = [*map(str, every)] if len(every) <= MOST_GROUPS else months
    return filled + [name for name in names if name not in months]


def compare_files(workspace: Workspace, done: Finished, earlier: int, later: int) -> dict[str, Any]:
    if earlier == later:
        raise InputError("Choose two different files.")
    project = done.view.project
    with collecting_notices() as notices:
        before, after = (
            open_results(workspace, [done], [project.file(file)]) for file in (earlier, later)
        )
        changes = before.compare(after, audit=list_audits(workspace, [done]))
    (comparison,) = changes.comparisons
    return {
        "lines": [*changes],
        "themes": [
            {"name": new.theme.name, "share": new.later_share, "quotes": new.theme.examples}
            for new in comparison.themes or ()
        ],
        "notices": notices,
    }
