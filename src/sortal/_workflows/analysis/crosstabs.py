"""Labels down the side and groups across the top, with bases, intervals and marks."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sortal._io.messages import Advice, InputError, Option, counted
from sortal._io.tables import Row
from sortal._methods.head import Floats
from sortal._methods.significance import holm
from sortal._workflows.analysis.groups import BLANK, MOST_GROUPS, Split, name_column, whole
from sortal._workflows.analysis.measures import (
    Measure,
    measure_groups,
    measure_labels,
    measure_sentiments,
    measure_unlabelled,
)
from sortal._workflows.analysis.shares import SMALL_BASE, Shares, count_shares
from sortal._workflows.analysis.sorted_file import SortedFile

ALL = "All"
HIGHER = "higher"
LOWER = "lower"
SIGNS = {HIGHER: "▲", LOWER: "▼", None: ""}


class Group(NamedTuple):
    by: str  # the column, or "" for the whole file
    name: str
    base: int
    effective_base: float
    is_small: bool

    @property
    def heading(self) -> str:
        return f"{self.name} *" if self.is_small else self.name


class Cell(NamedTuple):
    rows: int  # that were given the label
    share: float
    low: float
    high: float
    rest: float  # the share in all of the column's other groups together
    differs: str | None  # from that rest: HIGHER or LOWER


class Line(NamedTuple):
    label: str
    cells: list[Cell]  # in step with the groups
    is_label: bool  # and not a total, a sentiment or the rows with no label


@dataclass(frozen=True)
class Crosstab:
    question: str
    groups: list[Group]  # the whole file first
    lines: list[Line]
    is_weighted: bool
    audited: int  # rows
    was_tested: bool  # which takes a group and a rest that are both large enough

    def notes(self) -> list[str]:
        notes = [
            "Each share is of all the rows in its column. Intervals are 95%.",
            "▲ ▼ Higher or lower than the other groups by more than chance, allowing for the "
            "number of comparisons.",
            f"* A small base, under {SMALL_BASE}: a rough guide at best, and not tested.",
        ]
        if self.is_weighted:
            notes.append("Shares are weighted. Intervals and tests use the effective base.")
        if self.audited:
            notes.append(
                f"The labels' shares are corrected by an audit of {counted(self.audited, 'row')}."
            )
        return notes

    def records(self) -> list[Row]:
        """A row for each cell."""
        return [
            {"label": line.label, "by": group.by or None, "group": group.name, "count": cell.rows}
            | {name: round(getattr(cell, name), 4) for name in ("share", "low", "high")}
            | {"base": group.base}
            | ({"effective_base": round(group.effective_base, 1)} if self.is_weighted else {})
            | {"small_base": group.is_small, "significant": bool(cell.differs)}
            | {"differs": cell.differs}
            for line in self.lines
            for group, cell in zip(self.groups, line.cells, strict=True)
        ]


def make_crosstab(
    file: SortedFile,
    by: Sequence[Split],
    weights: Floats | None = None,
    level: float = 0.05,
    *,
    audited: int = 0,
    labels_only: bool = False,
) -> Crosstab:
    """Each split's groups stand side by side. `level` is the chance of any false mark."""
    for split in by:
        check_groups(split)
    splits = [whole(len(file))._replace(values=[ALL]), *map(_put_blank_last, by)]
    measures = [measure_labels(file), *([] if labels_only else _measure_the_rest(file))]
    tables = [[count_shares(measure, split, weights) for measure in measures] for split in splits]
    groups = [
        Group(name_column(file.table, split.column), name, int(rows), float(base), bool(small))
        for split, (shares, *_) in zip(splits, tables, strict=True)
        for name, (rows,), (base,), (small,) in zip(
            split.values, shares.rows, shares.base, shares.is_small, strict=True
        )
    ]

    # Each of these has a row for every group, and a column for every line.
    blocks = [[_compare_with_rest(shares) for shares in row] for row in tables]
    counts, share, low, high, rest, lead, p, is_large = np.block(blocks)
    tested = (is_large > 0) & counts.any(axis=0)
    passed = np.zeros(p.shape, bool)
    passed[tested] = holm(p[tested], level)
    passed &= lead * (share - rest) > 0  # an audit may show that the difference is one of errors
    differs = np.where(passed, np.where(lead > 0, HIGHER, LOWER), None)  # type: ignore[call-overload]

    names, width = [name for measure in measures for name in measure.names], len(file.labels)
    figures = [each.T.tolist() for each in (counts.astype(int), share, low, high, rest, differs)]
    lines = [
        Line(name, [Cell(*cell) for cell in zip(*cells, strict=True)], at < width)
        for at, (name, *cells) in enumerate(zip(names, *figures, strict=True))
    ]
    order = sorted(lines[:width], key=lambda line: (-line.cells[0].share, line.label))
    order += [line for line in lines[width:] if line.cells[0].rows]
    return Crosstab(file.name, groups, order, weights is not None, audited, bool(tested.any()))


def check_groups(split: Split) -> None:
    if len(split.values) > MOST_GROUPS:
        raise InputError(
            f"The column {split.column!r} has {len(split.values):,} different values, and a table "
            f"has room for {MOST_GROUPS}.",
            Advice(
                "Give ",
                Option("by"),
                f" a column of groups, bands of numbers such as {split.column}:0-9,10+ or, for "
                f"dates, {split.column}:month.",
            ),
        )


def _compare_with_rest(shares: Shares) -> Floats:
    rest = shares.rest()
    is_large = ~(shares.is_small | rest.is_small)
    lead, p = shares.raw - rest.raw, shares.p_against(rest)
    figures = (shares.counts, *shares.interval(), rest.value, lead, p, is_large)
    return np.array(np.broadcast_arrays(*figures))


def _measure_the_rest(file: SortedFile) -> list[Measure]:
    """The lines under the labels: their groups, their sentiments, and the rows with none."""
    measures = []
    groups = measure_groups(file)
    if groups:
        measures.append(groups._replace(names=[f"{name} (group)" for name in groups.names]))
    for sentiment, measure in measure_sentiments(file).items():
        measures.append(measure._replace(names=[f"{key}: {sentiment}" for key in file.keys]))
    if not file.correction:  # which shares those rows out among the labels
        measures.append(measure_unlabelled(file))
    return measures


def _put_blank_last(split: Split) -> Split:
    order = np.argsort([value == BLANK for value in split.values], kind="stable")
    parts = np.where(split.parts < 0, -1, order.argsort()[split.parts])
    return Split(split.column, [split.values[at] for at in order], parts)
