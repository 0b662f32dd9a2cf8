"""The report's bars: each label's share of the whole file."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from sortal._methods.head import Floats
from sortal._text.labels import is_catch_all
from sortal._workflows.analysis import measures
from sortal._workflows.analysis.counts import round_counts
from sortal._workflows.analysis.estimates import ratio
from sortal._workflows.analysis.shares import count_shares
from sortal._workflows.analysis.sorted_file import SortedFile

_MOST_ROOM_FOR_RANGES = 1.5  # times the longest bar


class Bar(NamedTuple):
    label: str
    share: float
    rows: int  # that were given it or, with an audit, that are reckoned to have it
    margin: tuple[float, float] | None  # the ends of an audit's interval
    given: int  # the rows that were given it, uncorrected
    is_catch_all: bool = False
    sentiments: Mapping[str, float] = {}  # shares of the rows that have one for it
    with_sentiment: int = 0  # the number of those rows


def make_label_bars(file: SortedFile, weights: Floats | None) -> list[Bar]:
    """The largest first, and the catch-all last."""
    by_sentiment = {
        name: count_shares(measure, weights=weights)
        for name, measure in measures.measure_sentiments(file).items()
    }
    bars = []
    for at, bar in enumerate(_make_bars(file, measures.measure_labels(file), weights)):
        amounts = {name: float(shares.weighted[0, at]) for name, shares in by_sentiment.items()}
        total = sum(amounts.values())
        bar = bar._replace(
            is_catch_all=is_catch_all(file.labels[at]),
            sentiments={name: x / total for name, x in amounts.items()} if total else {},
            with_sentiment=sum(int(shares.counts[0, at]) for shares in by_sentiment.values()),
        )
        bars.append(bar)
    return sorted(bars, key=lambda bar: (bar.is_catch_all, -bar.share, bar.label))


def make_group_bars(file: SortedFile, weights: Floats | None) -> list[Bar]:
    groups = measures.measure_groups(file)
    bars = _make_bars(file, groups, weights) if groups else []
    return sorted(bars, key=lambda bar: (-bar.share, bar.label))


def make_unlabelled_bars(file: SortedFile, weights: Floats | None) -> list[Bar]:
    """An audit shares the doubtful rows out among the labels, and corrects the untagged ones."""
    if file.multi_label:
        bars = _make_bars(file, measures.measure_untagged(file)._replace(names=["No tag"]), weights)
    else:
        names = ["Too unsure to label", "No answer to read"]
        bars = _make_bars(file, measures.measure_unlabelled(file)._replace(names=names), weights)
        bars = bars[1:] if file.correction else bars
    return [bar for bar in bars if bar.rows]


def find_scale(bars: Sequence[Bar]) -> float:
    """The share that fills the room. Neither a catch-all nor a wide range squeezes the labels."""
    named = [bar for bar in bars if not bar.is_catch_all]
    largest = max((bar.share for bar in named), default=0)
    furthest = max((bar.margin[1] for bar in named if bar.margin), default=largest)
    return min(furthest, _MOST_ROOM_FOR_RANGES * largest) or 1


def _make_bars(file: SortedFile, measure: measures.Measure, weights: Floats | None) -> list[Bar]:
    shares = count_shares(measure, weights=weights)
    rows = shares.counts
    margins = None
    if shares.corrected:
        margins = ratio(np.vstack(shares.corrected[1:]), shares.weight).T.tolist()
        if weights is None:
            rows = round_counts(shares.corrected, exclusive=not file.multi_label).value
        else:
            rows = (shares.value * shares.rows).round()
    return [
        Bar(
            name,
            float(shares.value[0, at]),
            int(rows[0, at]),
            tuple(margins[at]) if margins else None,
            int(shares.counts[0, at]),
        )
        for at, name in enumerate(measure.names)
    ]
