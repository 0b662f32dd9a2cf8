"""The public labelled sets, read from a folder given on the command line."""

import argparse
import gzip
import json
import warnings
from dataclasses import dataclass
from pathlib import Path

from sklearn import metrics

import sortal

QUICK_ROWS = 2000


@dataclass(frozen=True)
class LabelledSet:
    name: str
    texts: list[str]
    gold: list
    labels: list[dict]
    metric: str

    def score(self, predicted):
        """The set's own metric, in points."""
        if self.metric == "accuracy":
            return accuracy(self.gold, predicted)
        average = self.metric.removesuffix("_f1")
        return 100 * metrics.f1_score(self.gold, predicted, average=average, zero_division=0)


def accuracy(gold, predicted):
    return 100 * sum(a == b for a, b in zip(gold, predicted, strict=True)) / len(gold)


def macro_f1(gold, predicted):
    """Over the classes that are present in the gold."""
    present = sorted(set(gold))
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


def data_folder(description):
    """Parse a benchmark's command line."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder of sets: see docs/results.md")
    warnings.simplefilter("ignore", sortal.Notice)
    return parser.parse_args().data
