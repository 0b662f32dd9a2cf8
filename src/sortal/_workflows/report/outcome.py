"""What the report says of an outcome: what goes with it, and what accounts for its change."""

from typing import NamedTuple

import numpy as np

from sortal._methods.head import Floats
from sortal._workflows.analysis.drivers import (
    FEWEST_ROWS,
    Driver,
    Shift,
    explain_shift,
    find_drivers,
)
from sortal._workflows.analysis.outcomes import Outcome, weigh_outcome
from sortal._workflows.analysis.sorted_file import SortedFile
from sortal._workflows.analysis.trends import Timeline, find_full_periods

_LEVEL = 0.05  # the chance of a false claim that the outcome has changed
_MOST_PARTS = 5  # labels that are named in a change
_LEAST_PART = 0.05  # of the change, for a label to be named


class Movement(NamedTuple):
    earlier: str  # the periods' names
    later: str
    shift: Shift
    is_clear: bool  # whether it is more than chance
    parts: list[tuple[str, float]]  # the labels that account for most of it, the largest first

    @property
    def other_labels(self) -> float:
        return sum(self.shift.parts.values()) - sum(part for _, part in self.parts)


class OutcomeFindings(NamedTuple):
    name: str
    is_yes_or_no: bool
    mean: float
    rows: int
    means: list[float | None]  # in step with the periods, and None where there are too few rows
    drivers: list[Driver]  # those that can be tested: the clear ones first, by their impact
    movement: Movement | None


def study_outcome(
    file: SortedFile,
    outcome: Outcome,
    weights: Floats | None,
    timeline: Timeline | None,
    level: float,
    *,
    is_comparable: bool,
) -> OutcomeFindings:
    row_weights = weigh_outcome(outcome, weights)
    values = np.nan_to_num(outcome.values)
    used = row_weights > 0
    varies = len(set(values[used].tolist())) > 1
    drivers = find_drivers(file, outcome, weights, level) if varies else []
    drivers = [x for x in drivers if x.effect is not None and x.rows >= FEWEST_ROWS]
    drivers.sort(key=lambda driver: (not driver.significant, -abs(driver.impact or 0)))

    means: list[float | None] = []
    sizes = np.zeros(0)
    if timeline:
        inside = [used & (timeline.split.parts == at) for at in range(len(timeline.periods))]
        sizes = np.array([rows.sum() for rows in inside])
        for rows, size in zip(inside, sizes, strict=True):
            is_shown = size >= FEWEST_ROWS
            means.append(np.average(values[rows], weights=row_weights[rows]) if is_shown else None)

    movement = None
    if timeline and sizes.any():
        full = [at for at in find_full_periods(sizes) if sizes[at] >= FEWEST_ROWS]
        movement = _find_movement(file, outcome, weights, timeline, full)
    if movement and not is_comparable:  # the outcome did move, but the labels cannot say why
        movement = movement._replace(parts=[], shift=movement.shift._replace(parts={}))
    mean = float(np.average(values, weights=row_weights)) if used.any() else 0.0
    rows = int(used.sum())
    return OutcomeFindings(outcome.name, outcome.is_yes_or_no, mean, rows, means, drivers, movement)


def _find_movement(
    file: SortedFile, outcome: Outcome, weights: Floats | None, timeline: Timeline, full: list[int]
) -> Movement | None:
    """To the last period: from the one before or, if only that is clear, from the first."""
    starts = list(dict.fromkeys([full[-2], full[0]])) if len(full) > 1 else []
    parts = timeline.split.parts
    movements = []
    for start in starts:
        shift = explain_shift(file, outcome, weights, parts == start, parts == full[-1])
        if shift:
            names = timeline.periods[start].name, timeline.periods[full[-1]].name
            is_clear = shift.p <= _LEVEL / len(starts)
            movements.append(Movement(*names, shift, is_clear, _choose_parts(shift)))
    return min(movements, key=lambda movement: not movement.is_clear, default=None)


def _choose_parts(shift: Shift) -> list[tuple[str, float]]:
    largest = sorted(shift.parts.items(), key=lambda pair: (-abs(pair[1]), pair[0]))[:_MOST_PARTS]
    return [(label, part) for label, part in largest if abs(part) > _LEAST_PART * abs(shift.change)]
