"""What goes with a higher or a lower outcome, and what accounts for a change in it."""

from typing import NamedTuple

import numpy as np
import scipy

from sortal._io.messages import InputError, listed, notify
from sortal._io.tables import Row
from sortal._methods.effects import Fit, fit_effects
from sortal._methods.head import Floats, Sparse
from sortal._methods.significance import holm
from sortal._text.labels import is_catch_all
from sortal._workflows.analysis.conditions import Mask
from sortal._workflows.analysis.estimates import ratio
from sortal._workflows.analysis.measures import measure_labels, measure_sentiments
from sortal._workflows.analysis.outcomes import Outcome, weigh_outcome
from sortal._workflows.analysis.shares import SMALL_BASE
from sortal._workflows.analysis.sorted_file import SENTIMENTS, SortedFile

LEVEL = 0.05  # the chance of any false claim, over all of the labels
FEWEST_ROWS = 10  # with a label, and without it: a test on fewer rests on the outcome's shape
UNEXPLAINED = "(unexplained)"


class Driver(NamedTuple):
    """A figure is None where the label's effect cannot be told from the others'."""

    label: str
    sentiment: str | None
    rows: int
    share: float
    mean: float
    effect: float | None
    low: float | None
    high: float | None
    significant: bool
    impact: float | None

    def as_row(self, *, with_sentiment: bool) -> Row:
        row = {x: _round(value) for x, value in self._asdict().items() if x != "rows"}
        if not with_sentiment:
            del row["sentiment"]
        return row


class Shift(NamedTuple):
    """An outcome's change between two periods. The parts and the rest add up to it."""

    earlier: float
    later: float
    low: float  # of the change's interval
    high: float
    p: float
    parts: dict[str, float]  # that each label accounts for

    @property
    def change(self) -> float:
        return self.later - self.earlier

    @property
    def unexplained(self) -> float:
        return self.change - sum(self.parts.values())


class _Terms(NamedTuple):
    """The regression's columns, in the rows that have an outcome."""

    labels: list[int]
    sentiments: list[str | None]
    marks: Sparse
    is_baseline: Mask  # a catch-all tag stands for having no other, so the rest are set against it


def find_drivers(
    file: SortedFile, outcome: Outcome, weights: Floats | None = None, level: float = LEVEL
) -> list[Driver]:
    """Those that lower the mean most come first."""
    weights = weigh_outcome(outcome, weights)
    used = weights > 0
    values = outcome.values[used]
    weights = weights[used]
    if len(set(values)) < 2:
        raise InputError(
            f"{outcome.name!r} is the same in all of these rows, so nothing goes with it."
        )
    terms = _choose_terms(file, used)
    if not terms.labels:
        return []
    rows = terms.marks.sum(axis=0)
    share = weights @ terms.marks / weights.sum()
    mean = ratio((weights * values) @ terms.marks, weights @ terms.marks)
    fit = _fit_terms(terms, values, weights, exclusive=not file.multi_label)

    # A handful of rows may agree by luck, which would make their robust error far too small.
    safe_errors = np.maximum(fit.robust_errors, fit.plain_errors)
    errors = np.where(rows < SMALL_BASE, safe_errors, fit.robust_errors)
    reach = scipy.stats.t.isf(0.025, fit.degrees_of_freedom) * errors
    p = 2 * scipy.stats.t.sf(np.abs(fit.effects) / (safe_errors + 1e-12), fit.degrees_of_freedom)
    is_known = fit.is_identified
    tested = is_known & (np.minimum(rows, len(values) - rows) >= FEWEST_ROWS)
    significant = np.zeros(len(rows), bool)
    significant[tested] = holm(p[tested], level)

    confounded = {
        file.keys[terms.labels[at]] for at in np.flatnonzero(~is_known & ~terms.is_baseline)
    }
    if confounded:
        notify(
            f"No effect is given for {listed(sorted(confounded))}, which cannot be told apart "
            "from other labels, or from all of the rows."
        )

    drivers = []
    for at, effect in enumerate(fit.effects.tolist()):
        driver = Driver(
            label=file.keys[terms.labels[at]],
            sentiment=terms.sentiments[at],
            rows=int(rows[at]),
            share=float(share[at]),
            mean=float(mean[at]),
            effect=effect,
            low=float(effect - reach[at]),
            high=float(effect + reach[at]),
            significant=bool(significant[at]),
            impact=float(effect * share[at]),
        )
        if not is_known[at]:
            driver = driver._replace(effect=None, low=None, high=None, impact=None)
        drivers.append(driver)
    return sorted(drivers, key=lambda x: (x.impact is None, round(x.impact or 0, 9), x.label))


def explain_shift(
    file: SortedFile, outcome: Outcome, weights: Floats | None, earlier: Mask, later: Mask
) -> Shift | None:
    """A label accounts for its change in share times its effect: a pooled Oaxaca-Blinder split.

    None if either period has fewer than two rows with an outcome.
    """
    weights = weigh_outcome(outcome, weights)
    used = (weights > 0) & (earlier | later)
    values = outcome.values[used]
    weights = weights[used]
    is_later = later[used]
    if min(is_later.sum(), (~is_later).sum()) < 2:
        return None
    period = scipy.sparse.csr_array(is_later[:, None].astype(float))
    overall = fit_effects(period, values, weights)
    error = overall.robust_errors[0] + 1e-12
    freedom = overall.degrees_of_freedom
    change = overall.effects[0]
    reach = scipy.stats.t.isf(0.025, freedom) * error

    terms = _choose_terms(file, used)
    marks = terms.marks[:, ~terms.is_baseline]
    effects = fit_effects(scipy.sparse.hstack([marks, period]), values, weights).effects[:-1]
    before, after = (weights * side / (weights @ side) for side in (~is_later, is_later))
    if not file.multi_label:  # one label's rise is another's fall, so each is set against the mean
        effects = effects - (weights @ marks / weights.sum()) @ effects
    parts = dict.fromkeys(file.keys, 0.0)
    labels = np.array(terms.labels, int)[~terms.is_baseline]
    for label, part in zip(labels, effects * ((after - before) @ marks), strict=True):
        parts[file.keys[label]] += float(part)

    p = float(2 * scipy.stats.t.sf(abs(change) / error, freedom))
    means = float(before @ values), float(after @ values)
    return Shift(*means, float(change - reach), float(change + reach), p, parts)


def _choose_terms(file: SortedFile, used: Mask) -> _Terms:
    """One for each label that a row has or, with sentiment, for each tag and sentiment."""
    measures = measure_sentiments(file, [*SENTIMENTS, ""]) or {"": measure_labels(file)}
    marks = scipy.sparse.hstack([each.marks for each in measures.values()], format="csr")[used]
    present = np.flatnonzero(marks.sum(axis=0))
    labels = (present % max(1, len(file.labels))).tolist()
    sentiments = [list(measures)[at // len(file.labels)] or None for at in present]
    is_baseline = [file.multi_label and is_catch_all(file.labels[at]) for at in labels]
    return _Terms(labels, sentiments, marks[:, present], np.array(is_baseline, bool))


def _fit_terms(terms: _Terms, values: Floats, weights: Floats, *, exclusive: bool) -> Fit:
    """Tags are fitted together. A row has only one label, so each is set against all other rows."""
    if not exclusive:
        columns = terms.marks.multiply(~terms.is_baseline[None, :])
        return fit_effects(columns, values, weights)
    columns = terms.marks.tocsc()
    fits = [fit_effects(columns[:, [at]], values, weights) for at in range(len(terms.labels))]
    return Fit(
        effects=np.concatenate([fit.effects for fit in fits]),
        robust_errors=np.concatenate([fit.robust_errors for fit in fits]),
        plain_errors=np.concatenate([fit.plain_errors for fit in fits]),
        is_identified=np.concatenate([fit.is_identified for fit in fits]),
        degrees_of_freedom=fits[0].degrees_of_freedom,
    )


def _round(value: object) -> object:
    return round(value, 4) + 0 if isinstance(value, float) else value
