"""Scoring predictions against true labels."""

from collections import Counter

import numpy as np
from sklearn.metrics import label_ranking_average_precision_score

from sortal._methods.head import Floats
from sortal._workflows.analysis.estimates import Interval, kappas, proportion
from sortal._workflows.analysis.sorted_file import NO_LABEL
from sortal._workflows.analysis.truths import Checked


def _f1(hits: Floats, predicted: Floats, gold: Floats) -> Floats:
    return 2 * hits / np.maximum(predicted + gold, 1)


def _totals(checked: Checked) -> tuple[Floats, Floats, Floats]:
    marks = checked.predicted & checked.gold, checked.predicted, checked.gold
    hits, predicted, gold = (each.sum(axis=0, dtype=float) for each in marks)
    return hits, predicted, gold


def _shown(figure: Interval | Floats, intervals: bool) -> list[str]:
    if not isinstance(figure, Interval):
        return [f"{value:.3f}" for value in np.ravel(figure)]
    triples = zip(*map(np.ravel, figure), strict=True)
    return [f"{x:.3f} ({a:.2f} to {b:.2f})" if intervals else f"{x:.3f}" for x, a, b in triples]


def overall(checked: Checked, *, intervals: bool) -> dict[str, str]:
    """As in scikit-learn, macro F1 covers the labels that either side has."""
    hits, predicted, gold = _totals(checked)
    f1, right = _f1(hits, predicted, gold), (checked.predicted == checked.gold).all(axis=1)
    figures: dict[str, Interval | Floats] = {
        "accuracy": proportion(right.sum(), np.array(len(right)))
    }
    if checked.multi_label:
        figures["micro precision"] = proportion(hits.sum(), predicted.sum())
        figures["micro recall"] = proportion(hits.sum(), gold.sum())
        figures["micro F1"] = _f1(hits.sum(), predicted.sum(), gold.sum())
    figures["macro F1"] = f1.sum() / max(1, np.count_nonzero(predicted + gold))
    figures["weighted F1"] = f1 @ gold / max(1, gold.sum())
    if checked.scores is not None and len(checked.labels) > 1:
        figures["LRAP"] = label_ranking_average_precision_score(checked.gold, checked.scores)
    shown = {name: _shown(figure, intervals)[0] for name, figure in figures.items()}
    return {"rows": f"{len(right):,}", **shown}


def by_label(checked: Checked, *, intervals: bool) -> dict[str, list[str]]:
    """The columns of a table with a row for each label."""
    hits, predicted, gold = _totals(checked)
    figures: dict[str, Interval | Floats] = {
        "precision": proportion(hits, predicted),
        "recall": proportion(hits, gold),
        "F1": _f1(hits, predicted, gold),
    }
    if intervals:
        figures["kappa"] = kappas(checked.predicted, checked.gold)
    return {
        "label": checked.keys,
        **{name: _shown(figure, intervals) for name, figure in figures.items()},
        "gold": [f"{count:,.0f}" for count in gold],
        "predicted": [f"{count:,.0f}" for count in predicted],
    }


def confusions(checked: Checked) -> Counter[tuple[str, str]]:
    """The rows in which one label was missed and another, or none, was wrongly given."""
    missed, wrong = checked.gold & ~checked.predicted, checked.predicted & ~checked.gold
    names, found = checked.keys, Counter[tuple[str, str]]()
    for row in np.flatnonzero((missed | wrong).any(axis=1)):
        truths, guesses = ([names[at] for at in np.flatnonzero(m[row])] for m in (missed, wrong))
        found.update((a, b) for a in truths or [NO_LABEL] for b in guesses or [NO_LABEL])
    return found
