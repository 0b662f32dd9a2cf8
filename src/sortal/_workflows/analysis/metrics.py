"""Scoring predictions against true labels."""

from collections import Counter

import numpy as np
from sklearn.metrics import label_ranking_average_precision_score

from sortal._methods.head import Floats
from sortal._workflows.analysis.estimates import Interval, kappas, proportion
from sortal._workflows.analysis.sorted_file import NO_LABEL, SortedFile
from sortal._workflows.analysis.truths import Checked

DASH = "-"
_BARS = (0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)


def _f1(hits: Floats, predicted: Floats, gold: Floats) -> Floats:
    return 2 * hits / np.maximum(predicted + gold, 1)


def totals(checked: Checked) -> tuple[Floats, Floats, Floats]:
    """For each label: the rows rightly given it, all that were given it, and all that have it."""
    marks = checked.predicted & checked.gold, checked.predicted, checked.gold
    hits, predicted, gold = (each.sum(axis=0, dtype=float) for each in marks)
    return hits, predicted, gold


def accuracy(checked: Checked) -> Interval:
    """For tags, a row is right only if it has all of its true ones and no other."""
    right = (checked.predicted == checked.gold).all(axis=1)
    return proportion(right.sum(), np.array(len(right)))


def precision_and_recall(checked: Checked) -> tuple[Interval, Interval]:
    """Over all labels together."""
    hits, predicted, gold = (each.sum() for each in totals(checked))
    return proportion(hits, predicted), proportion(hits, gold)


def _shown(figure: Interval | Floats, intervals: bool) -> list[str]:
    if not isinstance(figure, Interval):
        return [f"{value:.3f}" for value in np.ravel(figure)]
    triples = zip(*map(np.ravel, figure), strict=True)
    return [f"{x:z.3f} ({a:z.2f} to {b:z.2f})" if intervals else f"{x:.3f}" for x, a, b in triples]


def overall(checked: Checked, *, intervals: bool) -> dict[str, str]:
    """As in scikit-learn, macro F1 covers the labels that either side has."""
    hits, predicted, gold = totals(checked)
    f1 = _f1(hits, predicted, gold)
    figures: dict[str, Interval | Floats] = {"accuracy": accuracy(checked)}
    if checked.multi_label:
        figures["micro precision"], figures["micro recall"] = precision_and_recall(checked)
        figures["micro F1"] = _f1(hits.sum(), predicted.sum(), gold.sum())
    figures["macro F1"] = f1.sum() / max(1, np.count_nonzero(predicted + gold))
    figures["weighted F1"] = f1 @ gold / max(1, gold.sum())
    if checked.scores is not None and len(checked.labels) > 1:
        figures["LRAP"] = label_ranking_average_precision_score(checked.gold, checked.scores)
    shown = {name: _shown(figure, intervals)[0] for name, figure in figures.items()}
    return {"rows": f"{len(checked.rows):,}", **shown}


def by_label(checked: Checked, *, intervals: bool) -> dict[str, list[str]]:
    """The columns of a table with a row for each label. A figure that rests on no row is a dash.

    Without `intervals`, a label that only one side has scores 0, as it does in scikit-learn.
    """
    hits, predicted, gold = totals(checked)
    either = predicted + gold
    figures: dict[str, tuple[Interval | Floats, Floats]] = {
        "precision": (proportion(hits, predicted), predicted if intervals else either),
        "recall": (proportion(hits, gold), gold if intervals else either),
        "F1": (_f1(hits, predicted, gold), either),
    }
    if intervals:
        figures["kappa"] = kappas(checked.predicted, checked.gold), predicted * gold
    return {
        "label": checked.keys,
        **{
            name: np.where(rows > 0, _shown(figure, intervals), DASH).tolist()
            for name, (figure, rows) in figures.items()
        },
        "gold": [f"{count:,.0f}" for count in gold],
        "predicted": [f"{count:,.0f}" for count in predicted],
    }


def by_confidence(file: SortedFile, checked: Checked, *, intervals: bool) -> dict[str, list[str]]:
    """The columns of a table of what each --min-confidence would keep. Empty with no confidence.

    It starts at the file's own lowest confidence, since what fell under that is not in the file.
    """
    place = {at: number for number, at in enumerate(checked.rows)}
    sure = np.full(checked.predicted.shape, -1.0)
    for at, row in enumerate(file.table.rows()):
        given = file.given[at] if at in place else None
        if given and len(numbers := file.confidence(row)) == len(given):  # unless it was edited
            sure[place[at], [*given]] = numbers
    if not (sure >= 0).any():
        return {}
    lowest = max(bar for bar in _BARS if bar <= sure[sure >= 0].min())
    bars = [bar for bar in _BARS if lowest <= bar <= sure.max()]
    kept = np.array([(sure >= bar).sum() for bar in bars])
    right = np.array([((sure >= bar) & checked.gold).sum() for bar in bars])
    columns = {"--min-confidence": [f"{bar:g}" for bar in bars]}
    if not file.multi_label:
        return columns | {
            "rows kept": [f"{number:,}" for number in kept],
            "share": [f"{number / len(place):.1%}" for number in kept],
            "accuracy": _shown(proportion(right, kept), intervals),
        }
    return columns | {
        "tags kept": [f"{number:,}" for number in kept],
        "precision": _shown(proportion(right, kept), intervals),
        "recall": _shown(proportion(right, np.full(len(bars), checked.gold.sum())), intervals),
    }


def confusions(checked: Checked) -> Counter[tuple[str, str]]:
    """The rows in which one label was missed and another, or none, was wrongly given."""
    missed, wrong = checked.gold & ~checked.predicted, checked.predicted & ~checked.gold
    names, found = checked.keys, Counter[tuple[str, str]]()
    for row in np.flatnonzero((missed | wrong).any(axis=1)):
        truths, guesses = ([names[at] for at in np.flatnonzero(m[row])] for m in (missed, wrong))
        found.update((a, b) for a in truths or [NO_LABEL] for b in guesses or [NO_LABEL])
    return found
