"""Simulated audits: whether `count --audit` holds the true counts, and how closely."""

from pathlib import Path

import numpy as np
from sortal._workflows.analysis.counting import count
from sortal._workflows.analysis.sampling import at_random

import sortal
from benchmarks import sets
from benchmarks.accuracy import uneven
from benchmarks.results import publish
from sortal._io.tables import Table
from sortal._workflows.analysis.estimates import proportion
from sortal._workflows.analysis.sorted_file import read_predictions
from sortal._workflows.analysis.truths import Checked

AUDITS, ROWS = 200, 300


def simulate(title, data, rows):
    labels = sortal.classify([data.texts[at] for at in rows], data.labels, teacher="none")
    records = [{"predicted": label} for label in labels]
    table = Table(Path(title), ["predicted"], lambda: iter(records), ".jsonl")
    predictions = read_predictions(table, known=[*map(sortal.Label, data.names)])
    ours, gold = data.marks(labels), data.marks([data.gold[at] for at in rows])
    truth, size, found, plain = gold.sum(axis=0), len(rows), [], []
    for seed in range(AUDITS):
        picks = at_random([predictions], ROWS, seed)
        audit = Checked(predictions.labels, False, picks, ours[picks], gold[picks])
        lines = {line["label"]: line for line in count(predictions, audit)}
        found.append([[lines[n][key] for n in data.names] for key in ("estimate", "low", "high")])
        alone = proportion(gold[picks].sum(axis=0), ROWS)
        plain.append(size * (alone.high - alone.low) * np.sqrt(1 - ROWS / size))
    estimate, low, high = np.array(found).transpose(1, 0, 2)
    held = 100 * ((low <= truth) & (truth <= high)).mean(axis=0)
    return {
        "set": title,
        "rows": size,
        "held, %": held.mean(),
        "held, rarest quarter": held[np.argsort(truth)[: len(truth) // 4]].mean(),
        "held, worst label": held.min(),
        "width": (high - low).mean(),
        "width, audit alone": np.mean(plain),
        "error": np.abs(estimate - truth).mean(),
        "error, raw count": np.abs(ours.sum(axis=0) - truth).mean(),
    }


def main():
    folder = sets.data_folder(__doc__)
    agnews, yahoo, news = (sets.load(folder, n, None) for n in ("agnews", "yahoo", "20news"))
    falling = uneven.draw(
        np.array(news.gold), lambda k: 1 / np.arange(1, k + 1), 10**4, np.random.default_rng(0)
    )
    table = [simulate(data.name, data, range(len(data.texts))) for data in (agnews, yahoo)]
    publish("audits", [*table, simulate("20news, falling as 1/rank", news, falling)])


if __name__ == "__main__":
    main()
