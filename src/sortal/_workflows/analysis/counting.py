"""How many rows each label has."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from sortal._io.dates import PERIODS, read_dates
from sortal._io.messages import InputError, listed
from sortal._io.tables import Row, find_column
from sortal._io.tables.cells import as_cell
from sortal._workflows.analysis.estimates import hit_rates, true_counts
from sortal._workflows.analysis.sorted_file import DOUBTFUL, NO_LABEL, SortedFile
from sortal._workflows.analysis.truths import Checked, groups_of

BLANK = "(blank)"
_FIGURES = ("count", "share", "estimate", "low", "high")


def split(predictions: SortedFile, by: str, date_order: str | None) -> tuple[str, list[str]]:
    """The name of the column that --by adds, and each row's value in it."""
    table = predictions.table
    name, _, period = by.rpartition(":")
    if by in table.columns or not name:
        name, period = by, ""
    column = find_column(table, name, "--by")
    cells = [row.get(column) for row in table.rows()]
    if not period:
        values = [as_cell(cell).strip() or BLANK for cell in cells]
    elif period in PERIODS:
        days = read_dates(cells, column, date_order)
        values = [PERIODS[period](day) if day else BLANK for day in days]
    else:
        raise InputError(f"After the colon in --by, give one of {listed(PERIODS)}, not {period!r}.")
    taken = column.removeprefix("group_") in ("label", "group", *_FIGURES)
    return f"by_{column}" if taken else column, values


def count(
    predictions: SortedFile, audit: Checked | None, by: tuple[str, list[str]] | None = None
) -> list[Row]:
    """A row for each label, in each part of the file. Groups have columns of their own."""
    parts: dict[str, list[int]] = defaultdict(list)
    for at in range(len(predictions.given)):
        parts[by[1][at] if by else ""].append(at)
    sizes = Counter(at for given in predictions.given for at in given or ())
    order = sorted(
        range(len(predictions.labels)), key=lambda at: (-sizes[at], predictions.keys[at])
    )
    groups, positions = groups_of(predictions.labels)
    has_groups = any(label.group for label in predictions.labels)
    rolled = {g: g and tuple({positions[at] for at in g}) for g in set(predictions.given)}
    by_group = replace(predictions, labels=groups, given=[rolled[g] for g in predictions.given])
    table = []
    for part, rows in sorted(parts.items()):
        figures = _figures(predictions, audit, rows)
        lines = [{"label": predictions.keys[at], **figures[at]} for at in order]
        if has_groups:
            above = _figures(by_group, audit and audit.by_group(), rows)
            for line, at in zip(lines, order, strict=True):
                line["group"] = groups[positions[at]].name
                line |= {f"group_{name}": value for name, value in above[positions[at]].items()}
        lines += [
            dict.fromkeys(lines[0] if lines else ()) | x for x in _unlabelled(predictions, rows)
        ]
        table += [({by[0]: part} if by else {}) | line for line in lines]
    return table


def _unlabelled(predictions: SortedFile, rows: Sequence[int]) -> Iterator[Row]:
    kinds = Counter(predictions.given[at] for at in rows)
    for name, size in (
        (NO_LABEL if predictions.multi_label else DOUBTFUL, kinds[()]),
        (NO_LABEL, kinds[None]),
    ):
        if size:
            yield {"label": name, "count": size, "share": round(size / len(rows), 4)}


def _figures(predictions: SortedFile, audit: Checked | None, rows: Sequence[int]) -> list[Row]:
    read = {at for at in rows if predictions.given[at] is not None}
    given = np.array([label for at in read for label in predictions.given[at] or ()], int)
    counts = np.bincount(given, minlength=len(predictions.labels))
    columns = [counts, (counts / len(rows)).round(4)]
    if audit:
        here = [at in read for at in audit.rows]
        usual = hit_rates(audit.predicted, audit.gold)
        value, low, high = true_counts(
            counts.astype(float), len(read), audit.predicted[here], audit.gold[here], usual
        )
        if not predictions.multi_label and value.any():  # each row has one true label
            value = np.clip(value * len(read) / value.sum(), low, high)
        columns += [
            each.astype(int) for each in (value.round(), np.floor(low + 1e-9), np.ceil(high - 1e-9))
        ]
    lines = zip(*(column.tolist() for column in columns), strict=True)
    return [dict(zip(_FIGURES, line, strict=False)) for line in lines]
