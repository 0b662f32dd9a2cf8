"""The report's bars: each label's share of the whole file."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sortal._methods.head import Floats
from sortal._text.labels import Label, is_catch_all
from sortal._workflows.analysis.counting import by_sentiment, rolled_up
from sortal._workflows.analysis.estimates import ratio
from sortal._workflows.analysis.shares import shares_of
from sortal._workflows.analysis.sorted_file import Given, SortedFile
from sortal._workflows.analysis.truths import Checked


class Bar(NamedTuple):
    label: str
    share: float
    rows: int  # that were given it or, with an audit, that are reckoned to have it
    margin: tuple[float, float] | None  # the ends of an audit's interval
    sentiments: dict[str, float]  # shares of its tags
    tags: int  # the rows that were given it, uncorrected
    is_catch_all: bool


def _bars(
    file: SortedFile, audit: Checked | None, weights: Floats | None, parts: dict[str, SortedFile]
) -> list[Bar]:
    """The largest first, and the catch-all last. `parts` are the file's sentiments."""
    shares = shares_of(file, audit, weights=weights)
    felt = {name: shares_of(part, weights=weights).weighted[0] for name, part in parts.items()}
    total = np.sum([*felt.values()], axis=0)
    ends = [ratio(end, shares.weight)[0].tolist() for end in (shares.corrected or ())[1:]]
    rows = (shares.value * shares.rows if audit else shares.counts)[0].round()
    bars = [
        Bar(
            key,
            float(shares.value[0, at]),
            int(rows[at]),
            (ends[0][at], ends[1][at]) if ends else None,
            {name: float(x[at] / total[at]) for name, x in felt.items() if total[at]},
            int(shares.counts[0, at]),
            is_catch_all(file.labels[at]),
        )
        for at, key in enumerate(file.keys)
    ]
    return sorted(bars, key=lambda bar: (bar.is_catch_all, -bar.share, bar.label))


def of_labels(file: SortedFile, audit: Checked | None, weights: Floats | None) -> list[Bar]:
    return _bars(file, audit, weights, by_sentiment(file))


def of_groups(file: SortedFile, audit: Checked | None, weights: Floats | None) -> list[Bar]:
    if not any(label.group for label in file.labels):
        return []
    return _bars(rolled_up(file), audit and audit.by_group(), weights, {})


def of_unlabelled(file: SortedFile, audit: Checked | None, weights: Floats | None) -> list[Bar]:
    """An audit shares the doubtful rows out among the labels, and corrects the untagged ones."""

    def bar(name: str, kind: Given, checked: Checked | None = None) -> list[Bar]:
        given: list[Given] = [(0,) if x == kind else x and () for x in file.given]
        return _bars(replace(file, labels=[Label(name)], given=given), checked, weights, {})

    if not file.multi_label:
        bars = [] if audit else bar("Too unsure to label", ())
    elif audit:
        predicted, gold = (x.sum(axis=1)[:, None] == 0 for x in (audit.predicted, audit.gold))
        bars = bar("No tag", (), replace(audit, predicted=predicted, gold=gold))
    else:
        bars = bar("No tag", ())
    return [each for each in (*bars, *bar("No answer to read", None)) if each.rows]
