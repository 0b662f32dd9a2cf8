"""Each label's share of each part of a file: raw, weighted, and corrected by an audit."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from sortal._methods.head import Floats
from sortal._methods.significance import exact_p
from sortal._workflows.analysis.estimates import (
    Audited,
    Interval,
    effective_base,
    hit_rates,
    proportion,
    ratio,
    true_counts,
    true_shares,
)
from sortal._workflows.analysis.grouping import Split, whole
from sortal._workflows.analysis.sorted_file import SortedFile
from sortal._workflows.analysis.truths import Checked

SMALL_BASE = 30  # rows: the survey trade's usual bar, under which a share is a rough guide at best


@dataclass(frozen=True)
class Shares:
    """Each field has a row for each part, and one column or a column for each label."""

    rows: Floats
    weight: Floats
    squares: Floats  # of the weights
    counts: Floats
    weighted: Floats
    corrected: Interval | None = None  # the true `weighted`, as an audit estimates it

    @property
    def base(self) -> Floats:
        """The effective one, which is the number of rows where they have no weights."""
        return effective_base(self.weight, self.squares)

    @property
    def is_small(self) -> Floats:
        return np.asarray(self.base.round() < SMALL_BASE)

    @property
    def raw(self) -> Floats:
        return ratio(self.weighted, self.weight)

    @property
    def value(self) -> Floats:
        return ratio(self.corrected.value, self.weight) if self.corrected else self.raw

    def interval(self) -> Interval:
        """For the people whom the rows are a sample of. It takes in an audit's doubt too."""
        value, low, high = proportion(self.value * self.base, self.base)
        if self.corrected is None:
            return Interval(self.value, low, high)
        _, least, most = (ratio(each, self.weight) for each in self.corrected)
        low, high = np.hypot(value - low, value - least), np.hypot(high - value, most - value)
        return Interval(value, np.maximum(value - low, 0), np.minimum(value + high, 1))

    def pooled(self, members: Floats) -> Self:
        """New parts: `members` has a row for each, which marks the old ones in it."""
        sums = {name: members @ x for name, x in vars(self).items() if name != "corrected"}
        corrected = self.corrected and Interval(*(members @ each for each in self.corrected))
        return replace(self, **sums, corrected=corrected)

    def rest(self) -> Self:
        """For each part, all of the others together."""
        return self.pooled(1 - np.eye(len(self.rows)))

    def p_against(self, other: Self) -> Floats:
        """The raw shares are tested. With the same errors on both sides, they differ only where
        the true ones do, and they have none of an audit's noise."""
        return exact_p(self.raw, self.base, other.raw, other.base)


def shares_of(
    file: SortedFile,
    audit: Checked | None = None,
    split: Split | None = None,
    weights: Floats | None = None,
) -> Shares:
    """A share is of all of a part's rows. A row whose weight is 0 is in no part."""
    size, width = len(file.given), len(file.labels)
    split, weights = split or whole(size), np.ones(size) if weights is None else weights
    parts = len(split.values)
    index = np.where((split.parts >= 0) & (weights > 0), split.parts, parts)
    rows = np.repeat(np.arange(size), [len(given or ()) for given in file.given])
    cells = index[rows] * width + np.array([at for x in file.given for at in x or ()], np.int64)

    def by_part(values: Floats) -> Floats:
        return np.bincount(index, values, parts + 1).astype(float)[:parts, None]

    def by_cell(values: Floats) -> Floats:
        sums = np.bincount(cells, values[rows], (parts + 1) * width).astype(float)
        return sums.reshape(parts + 1, width)[:parts]

    ones = np.ones(size)
    bases = by_part(ones), by_part(weights), by_part(weights**2)
    shares = Shares(*bases, by_cell(ones), by_cell(weights))
    if audit is None:
        return shares
    has_text = np.array([given is not None for given in file.given])
    read = replace(
        shares, weight=by_part(weights * has_text), squares=by_part(weights**2 * has_text)
    )
    usable = has_text[audit.rows] & (index[audit.rows] < parts)
    audited = Audited(audit.predicted, audit.gold, weights[audit.rows]).only(usable)
    corrected = _corrected(read, audited, index[audit.rows][usable], file.multi_label)
    return replace(shares, corrected=corrected)


def _corrected(read: Shares, audit: Audited, index: Floats, multi_label: bool) -> Interval:
    """`read` covers the rows that have a text, and `index` is each audited row's part.

    A part's interval rests on its own audited rows alone, so it holds even if the errors differ
    from part to part. Its estimate draws on the whole audit, and is kept inside that interval.
    """
    usual, sizes = hit_rates(audit), read.weight
    if not len(audit.gold):  # nothing is known against the raw counts
        usual = np.zeros_like(usual) + np.array([[1], [0]])
    own = [
        true_counts(counts, float(size), audit.only(index == at), usual)
        for at, (counts, size) in enumerate(zip(read.weighted, sizes[:, 0], strict=True))
    ]
    value, low, high = np.array(own).transpose(1, 0, 2)
    if len(own) > 1:
        total = true_counts(read.weighted.sum(axis=0), float(sizes.sum()), audit, usual).value
        value = sizes * true_shares(read.raw, read.base[:, 0], ratio(total, sizes.sum()), audit)
    if not multi_label:  # each row has one true label
        value = value * ratio(sizes, value.sum(axis=1, keepdims=True))
    return Interval(np.clip(value, low, high), low, high)
