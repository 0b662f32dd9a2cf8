"""Scoring predictions against gold labels."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.metrics import precision_recall_fscore_support


@dataclass(frozen=True)
class LabelScores:
    label: str
    precision: float
    recall: float
    f1: float
    gold: int
    predicted: int


@dataclass(frozen=True)
class Evaluation:
    accuracy: float
    macro_f1: float
    weighted_f1: float
    labels: list[LabelScores]
    confusions: Counter[tuple[str, str | None]]  # (gold, predicted)


def evaluate(gold: Sequence[str], predicted: Sequence[str | None]) -> Evaluation:
    """A missing prediction is wrong. As in scikit-learn, macro F1 covers both sides' labels."""
    names = sorted({*gold, *filter(None, predicted)})
    number = {name: index for index, name in enumerate(names)}
    precision, recall, f1, support = precision_recall_fscore_support(
        [number[name] for name in gold],
        [number[name] if name else -1 for name in predicted],
        labels=range(len(names)),
        zero_division=0,
    )
    counts = Counter(predicted)
    confusions = Counter(pair for pair in zip(gold, predicted, strict=True) if pair[0] != pair[1])
    return Evaluation(
        accuracy=1 - confusions.total() / len(gold),
        macro_f1=float(np.mean(f1)),
        weighted_f1=float(np.average(f1, weights=support)),
        labels=[
            LabelScores(name, precision[i], recall[i], f1[i], int(support[i]), counts[name])
            for i, name in enumerate(names)
        ],
        confusions=confusions,
    )
