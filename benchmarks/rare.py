"""Tasks in which one criterion matches a few rows of a set."""

from dataclasses import dataclass

import numpy as np

from benchmarks import sets

REVIEWS = ["find_ace", "find_nudging"]
# Each of these gives a task: the label whose share of the rows is nearest to this.
OTHERS = [
    *("banking77", "sentihood", "ride_reviews", "emotion"),
    *("survey_problems", "goemotions", "situation", "survey_candidates"),
]
SHARE = 0.03


@dataclass(frozen=True)
class RareTask:
    name: str
    criterion: str
    texts: list[str]
    truth: np.ndarray

    def teacher(self, yes=True, no=False):
        """It knows the truth. Texts must reach it as they are, so fit with `clean=False`."""
        matching = {text for text, is_match in zip(self.texts, self.truth, strict=True) if is_match}
        return lambda texts: [yes if text in matching else no for text in texts]


def load(folder, name):
    data = sets.load(folder, name, None if name in REVIEWS else sets.QUICK_ROWS)
    marks = data.marks(data.gold)
    at = np.argmin(np.abs(marks.mean(axis=0) - SHARE))
    label = next(x for x in data.labels if x["name"] == data.names[at])
    criterion = ": ".join(filter(None, [label["name"].replace("_", " "), label.get("description")]))
    return RareTask(name, criterion, [sets.as_read(text) for text in data.texts], marks[:, at])
