"""Whether a label's share has changed over time by more than chance."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sortal._io.dates import PERIODS
from sortal._io.messages import Advice, InputError, Option, counted, listed, notify
from sortal._io.tables import Table
from sortal._methods.head import Floats
from sortal._workflows.analysis import periods
from sortal._workflows.analysis.groups import Split, as_split
from sortal._workflows.analysis.shares import SMALL_BASE, Shares

_MOST_PERIODS = 60  # five years of months
_STUB = 0.25  # of the usual base: an end period with fewer rows is too slight to name in a finding
# In a large file every wobble is significant, so a change also has to reach one of these sizes.
_LEAST_DIFFERENCE = 0.02  # which is two percentage points
_LEAST_RATIO = 1.5  # for a rare label, which can double within that


class Timeline(NamedTuple):
    period: str
    periods: list[periods.Period]
    split: Split  # in step with them
    span: str  # the first date and the last, in words


class Side(NamedTuple):
    """One or more periods in a row or, with no names, all but those of the other side."""

    names: list[str]
    share: float
    rows: int


class Change(NamedTuple):
    label: int
    before: Side  # or, for a spike, every other period
    after: Side

    @property
    def size(self) -> float:
        return self.after.share - self.before.share


def find_timeline(table: Table, columns: Sequence[str], order: str | None) -> Timeline | None:
    """From the first of the columns of dates, if there is one."""
    if not columns:
        return None
    if len(columns) > 1:
        notify(
            f"Time is taken from the column {columns[0]!r}, and not from {listed(columns[1:])}.",
            Advice("To change that, give ", Option("by", f"{columns[1]}:month"), "."),
        )
    try:
        return make_timeline(table, columns[0], "", order)
    except InputError as error:
        notify("Change over time is left out. ", error)
        return None


def make_timeline(table: Table, column: str, period: str, order: str | None) -> Timeline:
    """With no `period`, one is chosen to suit the dates."""
    read = periods.read_days(table, column, order)
    if not any(read):
        raise InputError(
            f"The column {column!r} of {table.path} has no dates.",
            Advice("Give ", Option("by"), " another."),
        )
    days = periods.drop_strays(read)
    strays = [day for day, kept in zip(read, days, strict=True) if day and not kept]
    if strays:
        notify(
            f"The column {column!r} has a date far from the rest in {counted(len(strays), 'row')}, "
            f"such as {periods.name_period(strays[0], 'day')}. Such rows are in no period."
        )
    period = period or periods.choose_period(days)
    every = periods.list_periods(days, period)
    if len(every) > _MOST_PERIODS:
        notify(f"Only the last {_MOST_PERIODS} {period}s are shown and tested.")
        every = every[-_MOST_PERIODS:]

    shown = [each.key for each in every]
    keys = {day: PERIODS[period](day) for day in set(days) if day}
    split = as_split(column, [keys[day] if day else "" for day in days], shown)
    shown_days = [day for day, key in keys.items() if key >= shown[0]]
    first = periods.name_period(min(shown_days), "day")
    last = periods.name_period(max(shown_days), "day")
    return Timeline(period, every, split, first if first == last else f"{first} to {last}")


def find_full_periods(bases: Floats) -> list[int]:
    """All but the stubs, such as a month with one late ticket."""
    least = min(SMALL_BASE, _STUB * float(np.median(bases[bases > 0])))
    return [int(at) for at in np.flatnonzero(bases >= least)]


def _list_contrasts(bases: Floats) -> Floats:
    """Pairs of sets of periods: the two ends, each cut into before and after, and each spike."""
    full = find_full_periods(bases)
    first = full[0]
    last = full[-1]
    at = np.arange(len(bases))
    span = (first <= at) & (at <= last)
    pairs = [(at == first, at == last)] if last > first + 1 else []
    pairs += [(span & (at <= cut), span & (at > cut)) for cut in range(first, last) if bases[cut]]
    pairs += [(span & (at != spike), at == spike) for spike in range(first + 1, last)]
    sides = np.array(pairs, float).reshape(-1, 2, len(bases))
    large = sides[((sides @ bases).round() >= SMALL_BASE).all(axis=1)]
    return np.asarray(large.transpose(1, 0, 2))


def can_be_tested(shares: Shares) -> bool:
    return bool(shares.rows.any() and _list_contrasts(shares.base[:, 0]).size)


def find_changes(shares: Shares, names: Sequence[str], level: float) -> list[Change]:
    """The largest first. `level` is the chance of any false one, over all labels and contrasts."""
    if not can_be_tested(shares):
        return []
    # Each array has a row for each contrast, and a column for each label.
    before_periods, after_periods = _list_contrasts(shares.base[:, 0])
    before = shares.pool(before_periods)
    after = shares.pool(after_periods)
    change = after.value - before.value
    raw_change = after.raw - before.raw

    # A change has to pass Bonferroni's test, keep its sign once corrected, and be large enough.
    tests = len(before_periods) * max(1, int(shares.counts.any(axis=0).sum()))
    passed = (after.p_against(before) <= level / tests) & (change * raw_change > 0)
    least = np.minimum(before.value, after.value)
    most = np.maximum(before.value, after.value)
    passed &= (most - least >= _LEAST_DIFFERENCE) | (most >= _LEAST_RATIO * least)
    strength = passed * np.abs(raw_change) / np.sqrt(1 / before.base + 1 / after.base)

    is_spike = [
        np.flatnonzero(earlier)[-1] > np.flatnonzero(later)[0]
        for earlier, later in zip(before_periods, after_periods, strict=True)
    ]
    starts_with_ends = before_periods[0].sum() == after_periods[0].sum() == 1

    def make_side(members: Floats, side: Shares, contrast: int, label: int) -> Side:
        own = [names[at] for at in np.flatnonzero(members[contrast]).tolist()]
        return Side(own, float(side.value[contrast, label]), int(side.rows[contrast, 0]))

    found = []
    for label in np.flatnonzero(passed.any(axis=0)).tolist():
        best = int(strength[:, label].argmax())
        # The first period against the last is the plainest way to say it, where that holds too.
        ends_agree = passed[0, label] and change[0, label] * change[best, label] > 0
        if starts_with_ends and ends_agree and not is_spike[best]:
            best = 0
        earlier_side = make_side(before_periods, before, best, label)
        if is_spike[best]:
            earlier_side = earlier_side._replace(names=[])
        found.append(Change(label, earlier_side, make_side(after_periods, after, best, label)))
    return sorted(found, key=lambda each: (-round(abs(each.size), 6), -each.size))
