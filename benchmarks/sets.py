"""The public labelled sets, read from a folder given on the command line."""

import argparse
import gzip
import json
import warnings
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import numpy as np
from sklearn import metrics

import sortal
from sortal._estimators.judge_view import JudgeTrial
from sortal._text.texts import as_text

QUICK_ROWS = 2000


@dataclass(frozen=True)
class LabelledSet:
    name: str
    texts: list[str]
    gold: list
    labels: list[dict]
    metric: str

    def score(self, predicted, scores=None):
        """The set's own metric, in points."""
        if self.metric == "accuracy":
            return accuracy(self.gold, predicted)
        gold, ours = self.marks(self.gold), self.marks(predicted)
        if self.metric == "lrap":
            ranked = ours if scores is None else scores
            return 100 * metrics.label_ranking_average_precision_score(gold, ranked)
        used = (gold | ours).any(axis=0)
        average = self.metric.removesuffix("_f1")
        return 100 * metrics.f1_score(
            gold[:, used], ours[:, used], average=average, zero_division=0
        )

    @property
    def names(self):
        """In the order of `classes_`."""
        return sorted(label["name"] for label in self.labels)

    @property
    def catch_alls(self):
        return [label["name"] for label in self.labels if label.get("other")]

    @property
    def metric_name(self):
        return self.metric.replace("_f1", " F1").replace("lrap", "LRAP")

    def marks(self, answers):
        """A row for each label, list of labels or None, and a column for each name."""
        lists, names = [x if isinstance(x, list) else [x] for x in answers], self.names
        return np.array([[name in given for name in names] for given in lists])

    def estimator(self, **options):
        kind = sortal.Tagger if isinstance(self.gold[0], list) else sortal.Classifier
        return kind(self.labels, **options)

    def score_of(self, model):
        scores = model.predict_proba(self.texts) if self.metric == "lrap" else None
        return self.score(model.predict(self.texts), scores)


def accuracy(gold, predicted):
    return 100 * sum(a == b for a, b in zip(gold, predicted, strict=True)) / len(gold)


def macro_f1(gold, predicted):
    """Over the classes that are present in the gold."""
    present, predicted = sorted(set(gold)), [name or "" for name in predicted]
    return 100 * metrics.f1_score(gold, predicted, labels=present, average="macro", zero_division=0)


def load(data, name, rows=QUICK_ROWS, start=0, split="test"):
    folder = data / name
    with gzip.open(folder / f"{split}.jsonl.gz", "rt", encoding="utf-8") as file:
        records = [json.loads(line) for line in file][start:][:rows]
    return LabelledSet(
        name,
        [record["text"] for record in records],
        [record["gold"] for record in records],
        json.loads((folder / "labels.json").read_text("utf-8")),
        json.loads((folder / "about.json").read_text("utf-8"))["metric"],
    )


def mean_row(rows, *columns):
    """A table's last row."""
    means = {column: np.mean([row[column] for row in rows]) for column in columns}
    return dict.fromkeys(rows[0]) | {next(iter(rows[0])): "mean"} | means


def margin(accuracy, rows):
    """Half the width of its 95% interval, in points."""
    return 1.96 * np.sqrt(accuracy * (100 - accuracy) / rows)


def data_folder(description):
    return parser(description).parse_args().data


def parser(description):
    """For a benchmark's command line."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder of sets: see docs/results.md")
    warnings.simplefilter("ignore", sortal.Notice)
    return parser


def without_judges_view():
    """For a benchmark of many fits, in which that view would take most of the time."""
    return mock.patch.object(JudgeTrial, "attempt", lambda self, model, *_: model)


def as_read(text):
    """The text as an uncleaned fit shows it to a teacher."""
    return as_text(text) or ""
