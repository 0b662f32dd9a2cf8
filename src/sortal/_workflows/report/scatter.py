"""Laying out the chart of each label's share against its effect."""

import math
import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sortal._workflows.analysis.drivers import Driver

# In the chart's own units, which are about pixels.
# The margins, which leave room for the axes' words.
_LEFT = 46
_RIGHT = 16
_TOP = 26
_BOTTOM = 42
_LETTER = 7.2  # a letter's width, on the generous side
_LINE = 16  # a name's height
_DOT = 5  # a dot's radius
_REACHES = (9, 20, 34, 50, 70)  # from a dot, at which its name is tried
_TICKS = 5  # at most, on each axis


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    def overlaps(self, other: "Box") -> bool:
        is_apart_across = self.right <= other.left or other.right <= self.left
        return not (is_apart_across or self.bottom <= other.top or other.bottom <= self.top)


class Point(NamedTuple):
    driver: Driver
    x: float
    y: float
    name: str  # empty if it has none, or there was no room for it
    box: Box | None  # of the name

    @property
    def leader(self) -> tuple[float, float] | None:
        """The end of a line to its name, if that is not beside it."""
        if self.box is None:
            return None
        x = min(max(self.x, self.box.left), self.box.right)
        y = min(max(self.y, self.box.top), self.box.bottom)
        return (x, y) if math.dist((x, y), (self.x, self.y)) > _REACHES[0] + 1 else None


class Scatter(NamedTuple):
    width: int
    height: int
    plot: Box
    shares: list[tuple[float, float]]  # each tick's value, and its place
    effects: list[tuple[float, float]]
    points: list[Point]


def lay_out(drivers: Sequence[Driver], names: Sequence[str], width: int, height: int) -> Scatter:
    """`names` are those of the first drivers. Every driver has an effect."""
    plot = Box(_LEFT, _TOP, width - _RIGHT, height - _BOTTOM)
    effects = [driver.effect or 0 for driver in drivers]
    across = _choose_ticks(0, max(driver.share for driver in drivers))
    up = _choose_ticks(min(0, *effects), max(0, *effects))

    def find_x(share: float) -> float:
        return plot.left + share / across[-1] * (plot.right - plot.left)

    def find_y(effect: float) -> float:
        return plot.bottom - (effect - up[0]) / (up[-1] - up[0]) * (plot.bottom - plot.top)

    places = [(find_x(x.share), find_y(y)) for x, y in zip(drivers, effects, strict=True)]
    taken = [Box(x - _DOT, y - _DOT, x + _DOT, y + _DOT) for x, y in places]
    points = []
    for at, (x, y) in enumerate(places):
        name = names[at] if at < len(names) else ""
        free = (
            box
            for box in _try_boxes(x, y, _measure_width(name))
            if _is_inside(box, plot) and not any(map(box.overlaps, taken))
        )
        box = next(free, None) if name else None
        if box:
            taken.append(box)
        points.append(Point(drivers[at], x, y, name if box else "", box))
    shares = [(share, find_x(share)) for share in across]
    return Scatter(width, height, plot, shares, [(x, find_y(x)) for x in up], points)


def _choose_ticks(low: float, high: float) -> list[float]:
    """Round numbers that span the two."""
    least = ((high - low) or 1) / (_TICKS - 1)
    power = 10.0 ** math.floor(math.log10(least))
    step = next(power * times for times in (1, 2, 5, 10) if power * times >= least)
    first = math.floor(low / step)
    last = max(math.ceil(high / step), first + 1)
    return [round(at * step, 12) for at in range(first, last + 1)]


def _measure_width(name: str) -> float:
    return _LETTER * sum(2 if unicodedata.east_asian_width(x) == "W" else 1 for x in name) + 2


def _try_boxes(x: float, y: float, width: float) -> Iterator[Box]:
    """The nearest first: to the right, to the left, above, below, and then at the corners."""
    ways = ((1, 0), (-1, 0), (0, -1), (0, 1), (1, -1), (1, 1), (-1, -1), (-1, 1))
    for reach in _REACHES:
        for across, down in ways:
            step = reach / math.hypot(across, down)
            left = x + across * (step + width / 2) - width / 2
            top = y + down * (step + _LINE / 2) - _LINE / 2
            yield Box(left, top, left + width, top + _LINE)


def _is_inside(box: Box, plot: Box) -> bool:
    is_across = plot.left <= box.left and box.right <= plot.right + _RIGHT
    return is_across and plot.top - _DOT <= box.top and box.bottom <= plot.bottom + _DOT
