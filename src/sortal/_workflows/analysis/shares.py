"""Each label's share of each part of a file: raw, weighted, and corrected by an audit."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import sparse

from sortal._methods.head import Floats
from sortal._methods.prevalence import Marks
from sortal._methods.significance import exact_p
from sortal._workflows.analysis.estimates import Interval, effective_base, proportion, ratio
from sortal._workflows.analysis.groups import Split, whole
from sortal._workflows.analysis.measures import Measure

SMALL_BASE = 30  # rows: the survey trade's usual bar, under which a share is a rough guide at best
NO_CLAIM = -1.0  # a level of significance that no test passes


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
    def is_small(self) -> Marks:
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
        low = np.hypot(value - low, value - least)
        high = np.hypot(high - value, most - value)
        return Interval(value, np.maximum(value - low, 0), np.minimum(value + high, 1))

    def pool(self, members: Floats) -> Self:
        """New parts: `members` has a row for each, which marks the old ones in it."""
        sums = {name: members @ x for name, x in vars(self).items() if name != "corrected"}
        corrected = self.corrected and Interval(*(members @ each for each in self.corrected))
        return replace(self, **sums, corrected=corrected)

    def rest(self) -> Self:
        """For each part, all of the others together."""
        return self.pool(1 - np.eye(len(self.rows)))

    def p_against(self, other: Self) -> Floats:
        """The raw shares are tested. With the same errors on both sides, they differ only where
        the true ones do, and they have none of an audit's noise."""
        return exact_p(self.raw, self.base, other.raw, other.base)


def count_shares(
    measure: Measure, split: Split | None = None, weights: Floats | None = None
) -> Shares:
    """A share is of all of a part's rows. A row whose weight is 0 is in no part."""
    size = measure.marks.shape[0]
    split = split or whole(size)
    weights = np.ones(size) if weights is None else weights
    rows = np.flatnonzero((split.parts >= 0) & (weights > 0))
    places = (split.parts[rows], rows)
    shape = (len(split.values), size)
    members = sparse.csc_array((weights[rows], places), shape)
    return Shares(
        rows=members.sign().sum(axis=1)[:, None],
        weight=members.sum(axis=1)[:, None],
        squares=members.power(2).sum(axis=1)[:, None],
        counts=(members.sign() @ measure.marks).toarray(),
        weighted=(members @ measure.marks).toarray(),
        corrected=_correct(measure, members, weights),
    )


def _correct(measure: Measure, members: sparse.csc_array, weights: Floats) -> Interval | None:
    if measure.correction is None:
        return None
    parts = measure.correction.sum_parts(members, measure.marks)
    everything = measure.correction.sum_parts(sparse.csc_array(weights[None]), measure.marks)
    return parts._replace(high=np.clip(everything.high, parts.value, parts.high))
