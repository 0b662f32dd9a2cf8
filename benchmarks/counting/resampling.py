"""One fit of a set, from whose answers many files and audits are then drawn in memory."""

from pathlib import Path

import numpy as np

from sortal._io.tables import Table
from sortal._workflows.analysis.audits import AuditedRow
from sortal._workflows.analysis.sorted_file import SortedFile

FITTED = 2000  # rows


class Collection:
    def __init__(self, data):
        predictor = data.estimator(teacher="none").fit_predictor(data.texts[:FITTED])
        self.data, self.name, self.model = data, data.name, predictor.model
        self.labels, keys = list(self.model.labels), self.model.keys
        self.multi_label = self.model.rule.multi_label
        predictions = predictor.predictions(data.texts)
        self.scores = predictions.scores[:, [predictions.classes.index(key) for key in keys]]
        if self.multi_label:
            self.answers = [tuple(map(keys.index, x or ())) for x in predictions.labels]
            self.truths = [tuple(map(keys.index, x)) for x in data.gold]
        else:
            self.given = self.scores.argmax(axis=1)
            self.gold = np.array([keys.index(name) for name in data.gold])
            self.answers = [(label,) for label in self.given.tolist()]
            self.truths = [(label,) for label in self.gold.tolist()]

    def __len__(self):
        return len(self.answers)

    def file(self, rows, **columns):
        """A sorted file of these rows. Each of `columns` has a cell for each."""
        rows = np.arange(len(self))[rows].tolist()
        cells = [dict(zip(columns, x, strict=True)) for x in zip(*columns.values(), strict=True)]
        table = Table(Path(self.name), [*columns, "predicted"], cells.__iter__, ".jsonl")
        return SortedFile(table, "", self.multi_label, self.labels, [self.answers[x] for x in rows])

    def audit(self, rows, picks):
        """The audit of a file of these `rows`, at the positions `picks`."""
        return [
            AuditedRow((at, ""), at, self.truths[rows[at]], self.answers[rows[at]])
            for at in picks.tolist()
        ]

    def drawn(self, random, size, label, share, among):
        """Random rows, with replacement, `share` of which have `label` in the array `among`."""
        has = random.random(size) < share
        inside, outside = np.flatnonzero(among == label), np.flatnonzero(among != label)
        return np.where(has, random.choice(inside, size), random.choice(outside, size))
