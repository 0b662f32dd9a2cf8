"""CLARET's pair baselines beside Sortal: accuracy, time and learning. Needs `train` and WordNet."""

import copy
import csv
from pathlib import Path

import numpy as np

import sortal
from benchmarks import pair_models, sets
from benchmarks.pair_models import PairModel
from benchmarks.papers import CLARET_BASELINES, CLARET_MILLISECONDS, CLARET_SETS
from benchmarks.processes import timed
from benchmarks.results import publish

SETS, ROWS = ["agnews", "yahoo", "sst2", "yelp", "emotion"], 100
MNLI_MODEL, NATCAT_BASE = "cross-encoder/nli-MiniLM2-L6-H768", "distilbert/distilbert-base-uncased"
PRETRAINING_RATE, TEACHING_RATE, LABELS_A_CLASS = 2e-5, 5e-5, (2, 8)


def pretrained_natcat(path, minutes):
    if path:
        with path.open(newline="", encoding="utf-8") as file:
            pairs = [(document, category) for document, category in csv.reader(file)]
    else:
        pairs = pair_models.wordnet_pairs()
    model = PairModel(NATCAT_BASE, yes=1, num_labels=2)
    read = model.train(pairs, PRETRAINING_RATE, epochs=100, minutes=minutes)
    publish("natcat", [{"pairs": len(pairs), "minutes": minutes, "documents read": read}])
    return model


def accuracy_rows(loaded, models, ours):
    def row(title, scores):
        cells = {
            d.name: f"{x:.0f} ± {sets.margin(x, ROWS):.0f}"
            for d, x in zip(loaded, scores, strict=True)
        }
        return {"system": title, **cells, "mean": np.mean(scores)}

    for title, model in models.items():
        yield row(title, [data.score(model.predict(data)) for data in loaded])
    yield row("Sortal", [data.score_of(ours[data.name]) for data in loaded])
    for title in ("0SHOT-TC", "NatCat"):
        theirs = {name: CLARET_BASELINES[title][CLARET_SETS.index(name)] for name in SETS}
        yield {"system": f"{title}, the paper's", **theirs, "mean": np.mean([*theirs.values()])}


def curve_rows(test, pool, models, ours):
    for size in (0, *LABELS_A_CLASS):
        texts, gold = (each[: size * len(test.names)] for each in (pool.texts, pool.gold))
        row = {"labels a class": size}
        for title, model in models.items():
            taught = copy.deepcopy(model)
            if size:
                taught.train([*zip(texts, gold, strict=True)], TEACHING_RATE, epochs=4, negatives=3)
            row[title] = test.score(taught.predict(test))
        yield row | {"Sortal": test.score_of(copy.copy(ours).teach(texts, gold))}


def main():
    parser = sets.parser(__doc__)
    parser.add_argument("--pairs", type=Path, help="a CSV of document,category (default: WordNet)")
    parser.add_argument("--minutes", type=float, default=20, help="that NatCat is trained for")
    given = parser.parse_args()
    loaded = [sets.load(given.data, name, ROWS) for name in SETS]
    ours = {
        data.name: sortal.Classifier(data.labels).fit(sets.load(given.data, data.name).texts)
        for data in loaded
    }
    models = {
        "0SHOT-TC": PairModel(MNLI_MODEL, 1, pair_models.related),
        "NatCat": pretrained_natcat(given.pairs, given.minutes),
    }
    defined = {"0SHOT-TC, definitions": PairModel(MNLI_MODEL, 1, pair_models.defined())}
    publish("pairs", list(accuracy_rows(loaded, models | defined, ours)))

    yahoo, uncached = loaded[SETS.index("yahoo")], copy.copy(ours["yahoo"]).set_params(cache=False)
    seconds = {title: timed(model.predict, yahoo) for title, model in models.items()}
    seconds["Sortal"] = timed(uncached.predict, yahoo.texts)
    times = zip(seconds.items(), CLARET_MILLISECONDS, strict=True)
    publish(
        "pair_times",
        [
            {"system": name, "ms a text": 1000 * s / ROWS, "the paper's": theirs}
            for (name, s), theirs in times
        ],
    )
    pool = sets.load(given.data, "yahoo", split="train")
    publish("pair_curves", list(curve_rows(yahoo, pool, models, ours["yahoo"])))


if __name__ == "__main__":
    main()
