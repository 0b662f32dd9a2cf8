"""Scoring answers against true labels."""

from collections import Counter
from itertools import compress, product

import numpy as np

from sortal._methods.head import Floats
from sortal._workflows.analysis.estimates import Interval, proportion
from sortal._workflows.analysis.sorted_file import NO_LABEL
from sortal._workflows.analysis.truths import Checked


def score_f1(hits: Floats, predicted: Floats, gold: Floats) -> Floats:
    return 2 * hits / np.maximum(predicted + gold, 1)


def count_hits(checked: Checked) -> tuple[Floats, Floats, Floats]:
    """For each label: the rows rightly given it, all that were given it, and all that have it."""
    marks = checked.predicted & checked.gold, checked.predicted, checked.gold
    hits, predicted, gold = (each.sum(axis=0, dtype=float) for each in marks)
    return hits, predicted, gold


def score_accuracy(checked: Checked, population: int | None = None) -> Interval:
    """For tags, a row is right only if it has all of its true ones and no other.

    The interval is for the `population` of rows that these were drawn from, if that is given.
    """
    right = (checked.predicted == checked.gold).all(axis=1)
    value, low, high = proportion(right.sum(), np.array(len(right)))
    unseen = np.sqrt(max(0, 1 - len(right) / population)) if population else 1
    return Interval(value, value - unseen * (value - low), value + unseen * (high - value))


def score_precision_and_recall(checked: Checked) -> tuple[Interval, Interval]:
    """Over all labels together."""
    hits, predicted, gold = (each.sum() for each in count_hits(checked))
    return proportion(hits, predicted), proportion(hits, gold)


def count_confusions(checked: Checked) -> Counter[tuple[str, str]]:
    """The rows in which one label was missed and another, or none, was wrongly given."""
    missed = checked.gold & ~checked.predicted
    wrong = checked.predicted & ~checked.gold
    names = checked.keys
    confusions = Counter[tuple[str, str]]()
    for row in np.flatnonzero((missed | wrong).any(axis=1)):
        truths = list(compress(names, missed[row])) or [NO_LABEL]
        guesses = list(compress(names, wrong[row])) or [NO_LABEL]
        confusions.update(product(truths, guesses))
    return confusions
