"""How many rows each label has: a line of figures for each label in each part of the file."""

from collections.abc import Sequence

import numpy as np

from sortal._io.tables import Row
from sortal._methods.head import Floats
from sortal._workflows.analysis.estimates import Interval, proportion, round_together
from sortal._workflows.analysis.groups import Split, cross, whole
from sortal._workflows.analysis.measures import (
    Measure,
    measure_groups,
    measure_labels,
    measure_sentiments,
    measure_unlabelled,
)
from sortal._workflows.analysis.shares import count_shares
from sortal._workflows.analysis.sorted_file import SENTIMENTS, SortedFile
from sortal._workflows.analysis.truths import find_groups

# The table's own columns, which a column that it is split by makes way for.
_FIGURES = ("label", "group", "count", "share", "estimate", "low", "high")
_WEIGHTED = ("weighted", "share_low", "share_high", "base", "effective_base")


def count_labels(
    file: SortedFile, by: Sequence[Split] = (), weights: Floats | None = None
) -> list[Row]:
    """Several splits give a part for each combination. Groups have columns of their own."""
    split, parts = _name_parts(file, by, weights)

    def tabulate(measure: Measure) -> list[list[Row]]:
        return _tabulate(measure, split, weights, exclusive=not file.multi_label)

    labels = measure_labels(file)
    unlabelled = measure_unlabelled(file)
    groups = measure_groups(file)
    own = tabulate(labels)
    rest = tabulate(unlabelled)
    by_sentiment = {name: tabulate(measure) for name, measure in measure_sentiments(file).items()}
    by_group = tabulate(groups) if groups else []
    members = find_groups(file.labels)[1]
    amount = "count" if weights is None else "weighted"
    order = _order_by_size(labels)

    table = []
    for part, cells in enumerate(parts):
        lines = []
        for at in order:
            line = {"label": file.keys[at], **own[part][at]}
            line |= {name: figures[part][at][amount] for name, figures in by_sentiment.items()}
            if groups:
                group = int(members[at].argmax())
                line["group"] = groups.names[group]
                line |= {f"group_{name}": x for name, x in by_group[part][group].items()}
            lines.append(line)
        blank = dict.fromkeys(lines[0] if lines else ())
        for name, figures in zip(unlabelled.names, rest[part], strict=True):
            if figures["count"]:
                lines.append(blank | {"label": name} | figures)
        table += [cells | line for line in lines]
    return table


def count_sentiments(file: SortedFile, by: Sequence[Split], weights: Floats | None) -> list[Row]:
    """By sentiment, which belongs to a tag and not to a row."""
    split, parts = _name_parts(file, by, weights)
    table = []
    for sentiment, measure in measure_sentiments(file).items():
        order = _order_by_size(measure)
        figures = _tabulate(measure, split, weights, exclusive=False)
        for cells, own in zip(parts, figures, strict=True):
            start = {"sentiment": sentiment, **cells}
            table += [{**start, "label": file.keys[at], **own[at]} for at in order]
    return table


def _order_by_size(measure: Measure) -> list[int]:
    sizes = measure.marks.sum(axis=0)
    return sorted(range(len(sizes)), key=lambda at: (-sizes[at], measure.names[at]))


def _name_parts(
    file: SortedFile, by: Sequence[Split], weights: Floats | None
) -> tuple[Split, list[Row]]:
    """The parts, and the cells that each one's lines start with."""
    if not by:
        return whole(len(file)), [{}]
    taken = list(_FIGURES)
    if weights is not None:
        taken += _WEIGHTED
    if file.sentiments is not None:
        taken += SENTIMENTS
    headings: list[str] = []
    for name in (split.column for split in by):
        while name.removeprefix("group_") in taken or name in headings:
            name = f"by_{name}"
        headings.append(name)
    split, values = cross(by)
    return split, [dict(zip(headings, cells, strict=True)) for cells in values]


def _tabulate(
    measure: Measure, split: Split, weights: Floats | None, *, exclusive: bool
) -> list[list[Row]]:
    """The figures for each part and name."""
    shares = count_shares(measure, split, weights)
    columns = {"count": shares.counts.astype(int), "share": shares.raw.round(4)}
    if weights is not None:
        _, low, high = proportion(shares.raw * shares.base, shares.base)
        columns["weighted"] = shares.weighted.round(2)
        columns["share_low"] = low.round(4)
        columns["share_high"] = high.round(4)
        columns["base"] = shares.rows.astype(int)
        columns["effective_base"] = shares.base.round(1)
    if shares.corrected:
        if weights is None:
            ends = [x.astype(int) for x in round_counts(shares.corrected, exclusive=exclusive)]
        else:
            hundredths = Interval(*(100 * x for x in shares.corrected))
            ends = [x / 100 for x in round_counts(hundredths, exclusive=exclusive)]
        columns |= zip(("estimate", "low", "high"), ends, strict=True)
    tables = [np.broadcast_to(each, shares.counts.shape).tolist() for each in columns.values()]
    return [
        [dict(zip(columns, cells, strict=True)) for cells in zip(*part, strict=True)]
        for part in zip(*tables, strict=True)
    ]


def round_counts(counts: Interval, *, exclusive: bool) -> Interval:
    """So that a label's parts still add up to its whole, and exclusive labels to all the rows."""
    totals = counts.value.sum(axis=0).round(6)
    rounded = round_together(totals, totals.sum().round()) if exclusive else totals.round()
    value = round_together(counts.value, rounded)
    low = np.minimum(np.floor(counts.low + 1e-6), value)
    return Interval(value, low, np.maximum(np.ceil(counts.high - 1e-6), value))
