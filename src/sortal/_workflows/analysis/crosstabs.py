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

    def list_records(self) -> list[Row]:
        """A row for each cell."""
        records = []
        for line in self.lines:
            for group, cell in zip(self.groups, line.cells, strict=True):
                record: Row = {
                    "label": line.label,
                    "by": group.by or None,
                    "group": group.name,
                    "count": cell.rows,
                    "share": round(cell.share, 4),
                    "low": round(cell.low, 4),
                    "high": round(cell.high, 4),
                    "base": group.base,
                    "effective_base": round(group.effective_base, 1),
                    "small_base": group.is_small,
                    "significant": bool(cell.differs),
                    "differs": cell.differs,
                }
                if not self.is_weighted:
                    del record["effective_base"]
                records.append(record)
        return records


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
    measures = [measure_labels(file)]
    if not labels_only:
        measures += _measure_the_rest(file)
    tables = [[count_shares(measure, split, weights) for measure in measures] for split in splits]
    groups = []
    for split, table in zip(splits, tables, strict=True):
        groups += _list_groups(name_column(file.table, split.column), split, table[0])

    # Each of these has a row for every group, and a column for every line.
    blocks = [[_compare_with_rest(shares) for shares in row] for row in tables]
    counts, share, low, high, rest, lead, p, is_large = np.block(blocks)
    tested = (is_large > 0) & counts.any(axis=0)
    passed = np.zeros(p.shape, bool)
    passed[tested] = holm(p[tested], level)
    passed &= lead * (share - rest) > 0  # an audit may show that the difference is one of errors
    differs = np.full(p.shape, None, object)
    differs[passed & (lead > 0)] = HIGHER
    differs[passed & (lead < 0)] = LOWER

    names = [name for measure in measures for name in measure.names]
    figures = (counts.astype(int), share, low, high, rest, differs)
    lines = []
    for at, name in enumerate(names):
        cells = map(Cell, *(figure[:, at].tolist() for figure in figures))
        lines.append(Line(name, list(cells), is_label=at < len(file.labels)))

    shown = [line for line in lines if line.is_label]
    shown.sort(key=lambda line: (-line.cells[0].share, line.label))
    shown += [line for line in lines if not line.is_label and line.cells[0].rows]
    return Crosstab(file.name, groups, shown, weights is not None, audited, bool(tested.any()))


def _list_groups(by: str, split: Split, shares: Shares) -> list[Group]:
    rows = shares.rows[:, 0].astype(int).tolist()
    bases = shares.base[:, 0].tolist()
    is_small = shares.is_small[:, 0].tolist()
    return [Group(by, *group) for group in zip(split.values, rows, bases, is_small, strict=True)]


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
    lead = shares.raw - rest.raw
    p = shares.p_against(rest)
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
