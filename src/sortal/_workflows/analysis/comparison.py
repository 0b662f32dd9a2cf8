"""What changed between two sorted files: each label's share, an outcome, and the themes."""

from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from sortal._io.messages import InputError, listed, notify
from sortal._io.tables import Row
from sortal._methods.head import Floats
from sortal._methods.significance import holm
from sortal._workflows.analysis.drivers import UNEXPLAINED, Shift, explain_shift
from sortal._workflows.analysis.estimates import difference, proportion, ratio
from sortal._workflows.analysis.figures import Figures
from sortal._workflows.analysis.groups import read_weights
from sortal._workflows.analysis.measures import measure_labels, measure_unlabelled
from sortal._workflows.analysis.outcomes import Outcome, read_outcome
from sortal._workflows.analysis.questions import notify_of_difference
from sortal._workflows.analysis.shares import NO_CLAIM, count_shares
from sortal._workflows.analysis.sorted_file import SortedFile, join_files
from sortal._workflows.analysis.themes import THEME_LEVEL, NewTheme, search_for_themes
from sortal._workflows.options import Machine

# The chance of a false claim about any label. With the themes' it is half of 5%, so that luck
# seldom takes a few hundred comparisons past that.
LABEL_LEVEL = 0.015
_MATCHED_ROWS = 20_000  # of each file, that are searched for texts which both have
_MOST_STRETCH = 2  # of an interval, as an audit at most doubles a difference
_SAME_CONFIDENCE = 0.001  # the most that rounding makes two of them differ
_MOST_DIFFERING = 0.25  # of the texts in both files, which a teacher's answers may account for
_LONE_LABEL_LEVEL = 1e-4  # low, since every label is tried and few files come from another model


class Comparison(NamedTuple):
    """Of one question."""

    question: str
    changes: list[Row]
    themes: list[NewTheme] | None  # None if there was no search
    outcome: str  # its column, if one was given
    shift: Shift | None
    is_comparable: bool  # whether both files were sorted in the same way, as far as is known


class Changes(Figures):
    """A row for each label. `comparisons` has each question's new themes and its outcome too."""

    comparisons: Sequence[Comparison] = ()


def compare_files(
    earlier: Sequence[SortedFile],
    later: Sequence[SortedFile],
    weight: str | None,
    outcome: str | None,
    machine: Machine | None,
) -> Changes:
    """Both sides have the same questions and labels. With no `machine`, no text is read."""
    tables = earlier[0].table, later[0].table
    before, after = (read_weights(table, weight) for table in tables)
    outcomes = [read_outcome(table, outcome) for table in tables] if outcome else []
    found = []
    for pair in zip(earlier, later, strict=True):
        is_comparable = not notify_of_difference(pair)
        _notify_of_other_causes(*pair)
        level = LABEL_LEVEL / len(earlier) if is_comparable else NO_CLAIM
        changes = compare_labels(*pair, (before, after), level)
        shift = _explain(pair, outcomes, before, after) if outcomes else None
        if shift:
            changes = _add_contributions(changes, shift, is_comparable)
        themes = None
        if machine is not None:
            themes = search_for_themes(*pair, machine, THEME_LEVEL / len(earlier))
        name = outcomes[0].name if outcomes else ""
        found.append(Comparison(pair[0].name, changes, themes, name, shift, is_comparable))
    figures = Changes.of_questions({each.question: each.changes for each in found}, tables[1])
    figures.comparisons = found
    return figures


def compare_labels(
    earlier: SortedFile,
    later: SortedFile,
    weights: tuple[Floats | None, Floats | None] = (None, None),
    level: float = LABEL_LEVEL,
) -> list[Row]:
    """A row for each label, the largest change first. Both files have the same labels."""
    before = count_shares(measure_labels(earlier), weights=weights[0])
    after = count_shares(measure_labels(later), weights=weights[1])
    raw = difference(*(proportion(x.raw * x.base, x.base) for x in (after, before)))
    # An audit's doubt about the level is the same on both sides, so it is not in the change.
    change = after.value - before.value
    stretch = np.clip(ratio(np.abs(change), np.abs(raw.value)), 1, _MOST_STRETCH)

    used = before.counts + after.counts > 0
    significant = np.zeros(change.shape, bool)
    significant[used] = holm(after.p_against(before)[used], level)
    columns = {
        "change": change.round(4) + 0,  # which is never -0.0
        "low": (change - stretch * (raw.value - raw.low)).round(4),
        "high": (change + stretch * (raw.high - raw.value)).round(4),
        "significant": significant & (change * raw.value > 0),
        "earlier_share": before.value.round(4),
        "later_share": after.value.round(4),
        "earlier_count": before.counts.astype(int),
        "later_count": after.counts.astype(int),
    }
    lines = zip(earlier.keys, *(column[0].tolist() for column in columns.values()), strict=True)
    rows = [dict(zip(["label", *columns], line, strict=True)) for line in lines]
    return sorted(rows, key=lambda row: (-abs(row["change"]), -row["change"], row["label"]))


def _explain(
    pair: Sequence[SortedFile],
    outcomes: Sequence[Outcome],
    before: Floats | None,
    after: Floats | None,
) -> Shift:
    both = join_files(pair, pair[0].table)
    outcome = outcomes[0]._replace(values=np.concatenate([each.values for each in outcomes]))
    weights = None if before is None or after is None else np.concatenate([before, after])
    is_later = np.arange(len(both)) >= len(pair[0])
    shift = explain_shift(both, outcome, weights, ~is_later, is_later)
    if shift is None:
        raise InputError(f"Too few rows of each file have {outcome.name!r} to compare it.")
    return shift


def _add_contributions(changes: list[Row], shift: Shift, is_comparable: bool) -> list[Row]:
    """The column adds up to the outcome's change. No label gets what may be the sorting's."""
    parts = shift.parts if is_comparable else dict.fromkeys(shift.parts, 0.0)
    rows = [row | {"contribution": round(parts[row["label"]], 4) + 0} for row in changes]
    rest = round(shift.change - sum(parts.values()), 4) + 0
    return [*rows, {"label": UNEXPLAINED, "significant": False, "contribution": rest}]


def _notify_of_other_causes(earlier: SortedFile, later: SortedFile) -> None:
    whose = f" for {earlier.name!r}" if earlier.name else ""
    if not (earlier.provenance and later.provenance):
        sign = _find_sign_of_other_model(earlier, later)
        if sign:
            notify(
                f"{sign}{whose}. The files may have been sorted by different models, so a change "
                "may come from the sorting and not from the texts. Sort both with one saved model."
            )
    before, after = (count_shares(measure_unlabelled(file)) for file in (earlier, later))
    if (after.p_against(before) < LABEL_LEVEL / 2).any():
        notify(
            f"The rows with no label{whose} went from {before.raw.sum():.0%} to "
            f"{after.raw.sum():.0%}, which moves the labels' shares too."
        )


def _find_sign_of_other_model(earlier: SortedFile, later: SortedFile) -> str:
    # One model gives a text the same confidence in every file.
    ours = _read_confidences(earlier)
    theirs = _read_confidences(later)
    shared = ours.keys() & theirs.keys()
    differing = sum(abs(ours[text] - theirs[text]) > _SAME_CONFIDENCE for text in shared)
    if differing > _MOST_DIFFERING * len(shared):
        return "The same texts got other answers"

    # A label that one file has too often for the other to lack it by chance.
    before, after = (count_shares(measure_labels(file)) for file in (earlier, later))
    is_lone = (before.counts * after.counts == 0) & (after.p_against(before) < _LONE_LABEL_LEVEL)
    lone = [earlier.keys[at] for at in np.flatnonzero(is_lone)]
    return f"Only one file has {listed(lone)}" if lone else ""


def _read_confidences(file: SortedFile) -> dict[int, float]:
    """Those of the first rows, by a hash of their texts."""
    confidences = {}
    for row in islice(file.table.rows(), _MATCHED_ROWS):
        text = file.read_text(row)
        if text:
            confidences[hash(text)] = max(file.read_confidence(row), default=0)
    return confidences
