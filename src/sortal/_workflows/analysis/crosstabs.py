"""Labels down the side and groups across the top, with bases, intervals and marks."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sortal._io.messages import InputError, counted
from sortal._io.tables import Row
from sortal._methods.head import Floats
from sortal._methods.significance import holm
from sortal._workflows.analysis.counting import as_audited, by_sentiment, rolled_up, unlabelled
from sortal._workflows.analysis.grouping import BLANK, Split, spoken, whole
from sortal._workflows.analysis.shares import SMALL_BASE, shares_of
from sortal._workflows.analysis.sorted_file import SortedFile
from sortal._workflows.analysis.truths import Checked

ALL = "All"
HIGHER, LOWER = "higher", "lower"
SIGNS = {HIGHER: "▲", LOWER: "▼", None: ""}
MOST_GROUPS = 200  # in one column: more are its rows' own values, such as ids


class Group(NamedTuple):
    by: str  # the column, or "" for the whole file
    name: str
    base: int
    effective_base: float
    is_small: bool

    @property
    def heading(self) -> str:
        return self.name + " *" * self.is_small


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
        notes += [
            "Shares are weighted. Intervals and tests use the effective base."
        ] * self.is_weighted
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


def crosstab(
    file: SortedFile,
    audit: Checked | None,
    by: Sequence[Split],
    weights: Floats | None = None,
    level: float = 0.05,
    *,
    labels_only: bool = False,
) -> Crosstab:
    """Each split's groups stand side by side. `level` is the chance of any false mark."""
    for split in by:
        if len(split.values) > MOST_GROUPS:
            raise InputError(
                f"The column {split.column!r} has {len(split.values):,} different values, and a "
                f"table has room for {MOST_GROUPS}. Give --by a column of groups or, "
                f"for dates, {split.column}:month."
            )
    file = as_audited(file, audit)
    splits = [whole(len(file.given))._replace(values=[ALL]), *map(_blank_last, by)]
    blocks = [(file.keys, file, audit)]
    if not labels_only:
        blocks += _further_blocks(file, audit)
    tables = [[shares_of(of, checked, x, weights) for x in splits] for _, of, checked in blocks]
    groups = [
        Group(spoken(file.table, split.column), name, int(rows), float(base), bool(small))
        for split, shares in zip(splits, tables[0], strict=True)
        for name, (rows,), (base,), (small,) in zip(
            split.values, shares.rows, shares.base, shares.is_small, strict=True
        )
    ]
    # Each is a figure for every group and every line.
    counts, share, low, high, rest, lead, p, tested = np.block(
        [
            [
                np.array(
                    np.broadcast_arrays(
                        *(own.counts, *own.interval(), other.value, own.raw - other.raw),
                        *(own.p_against(other), ~(own.is_small | other.is_small)),
                    )
                )
                for own, other in ((each, each.rest()) for each in column)
            ]
            for column in zip(*tables, strict=True)
        ]
    )
    passed = np.zeros(p.shape, bool)
    tested = (tested > 0) & counts.any(axis=0)
    passed[tested] = holm(p[tested], level)
    passed &= lead * (share - rest) > 0  # an audit may show that the difference is one of errors
    differs = np.where(passed, np.where(lead > 0, HIGHER, LOWER), None)  # type: ignore[call-overload]
    names, width = [name for block, _, _ in blocks for name in block], len(file.labels)
    figures = [each.T.tolist() for each in (counts.astype(int), share, low, high, rest, differs)]
    lines = [
        Line(name, [Cell(*cell) for cell in zip(*cells, strict=True)], at < width)
        for at, (name, *cells) in enumerate(zip(names, *figures, strict=True))
    ]
    order = sorted(lines[:width], key=lambda line: (-line.cells[0].share, line.label))
    order += [line for line in lines[width:] if line.cells[0].rows]
    audited = len(audit.rows) if audit else 0
    return Crosstab(file.name, groups, order, weights is not None, audited, bool(tested.any()))


def _further_blocks(
    file: SortedFile, audit: Checked | None
) -> list[tuple[list[str], SortedFile, Checked | None]]:
    """The lines under the labels: their groups, their sentiments, and the rows with none."""
    blocks: list[tuple[list[str], SortedFile, Checked | None]] = []
    if any(label.group for label in file.labels):
        groups = rolled_up(file)
        blocks.append(
            ([f"{key} (group)" for key in groups.keys], groups, audit and audit.by_group())
        )
    for sentiment, each in by_sentiment(file).items():
        blocks.append(([f"{key}: {sentiment}" for key in file.keys], each, None))
    if not audit:  # which shares those rows out among the labels
        blocks.append(((rest := unlabelled(file)).keys, rest, None))
    return blocks


def _blank_last(split: Split) -> Split:
    order = np.argsort([value == BLANK for value in split.values], kind="stable")
    return Split(split.column, [split.values[at] for at in order], order.argsort()[split.parts])
