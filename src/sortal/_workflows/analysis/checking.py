"""How often the answers were right, where a person has checked them, for the report."""

from typing import NamedTuple

import numpy as np

from sortal._workflows.analysis import metrics
from sortal._workflows.analysis.estimates import Interval
from sortal._workflows.analysis.sorted_file import NO_LABEL
from sortal._workflows.analysis.truths import Checked

_MOST_IN_GRID = 8  # labels: more would not fit a phone or a page
_MOST_MIX_UPS = 5
_ANY_OTHER = "(any other label)"


class Record(NamedTuple):
    """One label's checked rows."""

    label: str
    right: int
    given: int
    true: int


class Grid(NamedTuple):
    """A confusion matrix: a row for each true label, and a column for each one that was given."""

    truths: list[str]
    given: list[str]
    cells: list[list[int]]

    @property
    def is_pooled(self) -> bool:
        """Whether the rarer labels stand together, as the last but one."""
        return _ANY_OTHER in self.given


class Check(NamedTuple):
    rows: int
    is_random: bool
    accuracy: Interval  # for tags, the share of those given that are right
    found: Interval | None  # the share of the true tags that were given
    labels: list[Record]
    grid: Grid
    mix_ups: list[tuple[str, str, int]]  # the commonest, where the grid cannot show every label


def check(checked: Checked, *, is_random: bool) -> Check:
    columns = (each.astype(int).tolist() for each in metrics.totals(checked))
    records = [Record(*line) for line in zip(checked.keys, *columns, strict=True)]
    records.sort(key=lambda record: (-record.true, -record.given, record.label))
    precision, recall = metrics.precision_and_recall(checked)
    grid = _grid(checked, [record for record in records if record.true or record.given])
    repeated = [(*pair, n) for pair, n in metrics.confusions(checked).most_common() if n > 1]
    return Check(
        len(checked.rows),
        is_random,
        precision if checked.multi_label else metrics.accuracy(checked),
        recall if checked.multi_label else None,
        records,
        grid,
        repeated[:_MOST_MIX_UPS] if grid.is_pooled else [],
    )


def _grid(checked: Checked, records: list[Record]) -> Grid:
    """Every error is in it: a row that got no label has a column of its own."""
    shown = records if len(records) <= _MOST_IN_GRID else records[: _MOST_IN_GRID - 1]
    names = [*(record.label for record in shown), *[_ANY_OTHER] * (shown != records), NO_LABEL]
    place = {record.label: min(at, len(shown)) for at, record in enumerate(records)}
    cells = np.zeros((len(names), len(names)), int)
    for (truth, given), rows in metrics.confusions(checked).items():
        cells[place.get(truth, -1), place.get(given, -1)] += rows
    for record in records:
        cells[place[record.label], place[record.label]] += record.right
    cells[-1, -1] = (~checked.gold.any(axis=1) & ~checked.predicted.any(axis=1)).sum()
    height = len(names) - (not cells[-1].any())
    return Grid(names[:height], names, cells[:height].tolist())


def wrongly_given(checked: Checked) -> set[tuple[int, int]]:
    """Pairs of a row of the file and a label."""
    rows, labels = np.nonzero(checked.predicted & ~checked.gold)
    return {
        (checked.rows[row], label)
        for row, label in zip(rows.tolist(), labels.tolist(), strict=True)
    }
