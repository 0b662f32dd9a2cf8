"""Each row's corrected weight for each label. Every corrected figure is a sum of these."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from sortal._methods.evidence import Ints
from sortal._methods.head import Floats
from sortal._methods.prevalence import Marks
from sortal._workflows.analysis.estimates import (
    Evidence,
    Interval,
    bound_true_counts,
    effective_base,
    ratio,
)

NONE = -1  # in place of a position


class Stratum(NamedTuple):
    """Rows that were as likely to be audited as one another, and their audit from other files."""

    given: Marks
    true: Marks


@dataclass(frozen=True)
class Correction:
    """Its columns are the labels, then their groups and, for tags, having no tag."""

    # Rows that are alike share a line of `weights`, so that a large file needs few lines.
    weights: Floats
    lines: Ints  # each row's
    is_open: Marks  # for each row, whether its truth is only estimated
    strata: list[Stratum]
    stratum: Ints  # each row's
    # The model's answer for each audited row of this file. Its line of `weights` is its truth.
    audited_given: Marks
    audited: Ints  # each row's place in `audited_given`, or NONE

    def only(self, kept: Marks) -> Self:
        return replace(
            self,
            lines=self.lines[kept],
            is_open=self.is_open[kept],
            stratum=self.stratum[kept],
            audited=self.audited[kept],
        )

    def take_columns(self, columns: slice) -> Self:
        return replace(
            self,
            weights=self.weights[:, columns],
            strata=[Stratum(x.given[:, columns], x.true[:, columns]) for x in self.strata],
            audited_given=self.audited_given[:, columns],
        )

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        """Of several files, one under another."""
        return cls(
            np.vstack([x.weights for x in parts]),
            _chain([x.lines for x in parts], [len(x.weights) for x in parts]),
            np.concatenate([x.is_open for x in parts]),
            [stratum for x in parts for stratum in x.strata],
            _chain([x.stratum for x in parts], [len(x.strata) for x in parts]),
            np.vstack([x.audited_given for x in parts]),
            _chain([x.audited for x in parts], [len(x.audited_given) for x in parts]),
        )

    def sum_parts(self, members: sparse.csc_array, marks: sparse.csr_array) -> Interval:
        """Each part's true counts. `members` has each part's weight for each of the rows.

        A part's interval rests on its own audited rows, so it holds even if the errors differ
        from part to part. `marks` are the rows' raw answers.
        """
        known = self._sum(members, ~self.is_open)
        value = known.copy()
        low = known.copy()
        high = known.copy()
        for at, stratum in enumerate(self.strata):
            rows = self.is_open & (self.stratum == at)
            if not rows.any():
                continue
            estimate = self._sum(members, rows)
            with_label = (members[:, rows] @ marks[rows]).toarray()
            sizes = members[:, rows].sum(axis=1)[:, None]
            unseen = np.array([with_label, np.maximum(sizes - with_label, 0)])
            evidence = self._gather_evidence(members, at)
            middle, least, most = bound_true_counts(unseen, evidence)
            if len(stratum.given):  # other files' rows show the errors, but not this part's mix
                least = np.maximum(least + np.minimum(estimate - middle, 0), 0)
                most = np.minimum(most + np.maximum(estimate - middle, 0), sizes)
            value += estimate
            low += np.minimum(least, estimate)
            high += np.maximum(most, estimate)
        return Interval(value, low, high)

    def _sum(self, members: sparse.csc_array, rows: Marks) -> Floats:
        lines = self.lines[rows]
        places = (np.arange(len(lines)), lines)
        choice = sparse.csr_array((np.ones(len(lines)), places), (len(lines), len(self.weights)))
        return np.asarray((members[:, rows] @ choice) @ self.weights)

    def _gather_evidence(self, members: sparse.csc_array, stratum: int) -> Evidence:
        rows = (self.audited != NONE) & (self.stratum == stratum)
        given = self.audited_given[self.audited[rows]]
        true = self.weights[self.lines[rows]]
        own = members[:, rows]
        weight = np.array([own @ side for side in (given, ~given)])
        squares = np.array([own.power(2) @ side for side in (given, ~given)])
        hits = np.array([own @ (side * true) for side in (given, ~given)])
        trials = effective_base(weight, squares)

        carried = self.strata[stratum]
        sides = np.array([carried.given, ~carried.given])
        more_trials = sides.sum(axis=1)[:, None]
        more_hits = (sides & carried.true).sum(axis=1)[:, None]
        usual_weight = members.sum() / max(1, members.nnz)
        return Evidence(
            hits=ratio(hits, weight) * trials + more_hits,
            trials=trials + more_trials,
            weight=weight + usual_weight * more_trials,
        )


def _chain(positions: Sequence[Ints], sizes: Sequence[int]) -> Ints:
    """Positions in several lists, as positions in those lists joined."""
    starts = np.cumsum([0, *sizes])
    pairs = zip(positions, starts, strict=False)
    return np.concatenate([np.where(own == NONE, NONE, own + start) for own, start in pairs])
