"""The periods and the groups that a report sets side by side."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from sortal._io.dates import PERIODS
from sortal._io.messages import Advice, InputError, Option, collecting_notices, counted, notify
from sortal._methods.head import Floats
from sortal._workflows.analysis import groups, periods, trends
from sortal._workflows.analysis.crosstabs import check_groups
from sortal._workflows.analysis.groups import Split
from sortal._workflows.analysis.measures import measure_labels
from sortal._workflows.analysis.shares import SMALL_BASE, count_shares
from sortal._workflows.analysis.sorted_file import SortedFile
from sortal._workflows.analysis.trends import Timeline

FEWEST_SHOWN = 10  # rows: a share of fewer would only mislead, however it was marked
SMALLER_GROUPS = "Smaller groups"
_MOST_SHOWN_GROUPS = 15  # which is three tables across A4
_MOSTLY = 0.9  # of a file's dates, that have to be in one month for it to be that month's


def choose_parts(
    files: Sequence[SortedFile],
    by: Sequence[str],
    date_order: str | None,
    weights: Floats | None,
    *,
    has_several_files: bool,
) -> tuple[Timeline | None, list[Split]]:
    """A column of dates gives the periods, and any other gives groups."""
    table = files[0].table
    texts = {name for file in files for name in file.text_columns}
    dated = periods.find_date_columns(table, texts)
    times = []
    splits = []
    for each in by:
        column, detail = groups.parse_by(table, each)
        if detail in PERIODS or (column in dated and not detail):
            times.append((column, detail))
        else:
            split = _fold_small_groups(groups.split_rows(table, each, date_order))
            if split.values:
                splits.append(split)
    if len(times) > 1:
        raise InputError(
            "A report follows one column of dates.",
            Advice("Give ", Option("by"), " only one, with any groups."),
        )
    if times:
        return trends.make_timeline(table, *times[0], date_order), splits
    if has_several_files:
        return _make_timeline_of_files(files[0], dated, date_order), splits

    # Unasked, time is only worth a section if there are rows enough for a before and an after.
    found = trends.find_timeline(table, dated, date_order)
    if found and trends.can_be_tested(count_shares(measure_labels(files[0]), found.split, weights)):
        return found, splits
    return None, splits


def _make_timeline_of_files(file: SortedFile, dated: Sequence[str], order: str | None) -> Timeline:
    """Each file is a period. If they have dates, those give their order and may name them."""
    column = file.table.columns[0]
    cells = [row[column] for row in file.table.rows()]
    names = list(dict.fromkeys(cells))
    days: dict[str, list[int]] = {name: [] for name in names}
    months: dict[str, Counter[str]] = {name: Counter() for name in names}
    if dated:
        with suppress(InputError), collecting_notices():
            dates = periods.read_days(file.table, dated[0], order)
            for name, day in zip(cells, dates, strict=True):
                if day:
                    days[name].append(day.toordinal())
                    months[name][PERIODS["month"](day)] += 1

    if all(days.values()):
        names.sort(key=lambda name: float(np.median(days[name])))
        commonest = {name: own.most_common(1)[0] for name, own in months.items()}
        is_monthly = all(rows >= _MOSTLY * len(days[x]) for x, (_, rows) in commonest.items())
        if is_monthly and len({month for month, _ in commonest.values()}) == len(names):
            return trends.make_timeline(file.table, dated[0], "month", order)
    every = [periods.Period(name, name, False) for name in names]
    return Timeline("file", every, groups.as_split(column, cells, names), "")


def _fold_small_groups(split: Split) -> Split:
    """They stand together, last. If even that is a handful of rows, they are left out."""
    check_groups(split)
    sizes = np.bincount(split.parts, minlength=len(split.values))
    least = SMALL_BASE if (sizes >= SMALL_BASE).sum() > 1 else FEWEST_SHOWN
    largest = np.argsort(-sizes, kind="stable")[:_MOST_SHOWN_GROUPS]
    kept = sorted(at for at in largest.tolist() if sizes[at] >= least)
    folded = [at for at in range(len(sizes)) if at not in kept]
    rows = int(sizes[folded].sum())
    if len(folded) == 1 and rows >= FEWEST_SHOWN:
        return split

    values = [split.values[at] for at in kept]
    places = np.full(len(sizes), -1)
    places[kept] = range(len(kept))
    if kept and rows >= FEWEST_SHOWN:
        places[folded] = len(kept)
        values.append(f"{SMALLER_GROUPS} ({len(folded)})")
    elif folded:
        notify(
            f"Of the groups in {split.column!r}, {len(folded):,} with {counted(rows, 'row')} in "
            "all are too small to show."
        )
    return Split(split.column, values, places[split.parts])
