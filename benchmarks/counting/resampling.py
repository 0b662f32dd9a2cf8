"""One fit of a set, from whose answers many files are then drawn in memory."""

from pathlib import Path

import numpy as np

from sortal._estimators.base import model_of
from sortal._io.tables import Table
from sortal._workflows.analysis.sorted_file import SortedFile


class Collection:
    def __init__(self, data):
        estimator = data.estimator(teacher="none").fit(data.texts[:2000])
        self.data, self.name, self.model = data, data.name, model_of(estimator)
        self.labels, keys = [*self.model.labels], self.model.keys
        columns = [data.names.index(key) for key in keys]
        self.scores = estimator.predict_proba(data.texts)[:, columns]
        self.given = self.scores.argmax(axis=1)
        self.gold = np.array([keys.index(name) for name in data.gold])

    def __len__(self):
        return len(self.gold)

    def file(self, rows):
        table = Table(Path(self.name), ["predicted"], lambda: iter(()), ".jsonl")
        return SortedFile(table, "", False, self.labels, [(x,) for x in self.given[rows].tolist()])

    def drawn(self, random, size, label, share, among):
        """Random rows, with replacement, `share` of which have `label` in the array `among`."""
        has = random.random(size) < share
        inside, outside = np.flatnonzero(among == label), np.flatnonzero(among != label)
        return np.where(has, random.choice(inside, size), random.choice(outside, size))
