"""CLARET's pair baselines beside Sortal: accuracy, time and learning. Needs `train` and WordNet."""

import copy
import csv
from pathlib import Path

import numpy as np

from benchmarks import sets
from benchmarks.papers import pair_models
from benchmarks.papers.figures import CLARET_BASELINES, CLARET_MILLISECONDS, CLARET_SETS
from benchmarks.papers.pair_models import PairModel
from benchmarks.processes import clocked
from benchmarks.results import publish

SETS, ROWS = ["agnews", "yahoo", "sst2", "yelp", "emotion"], 100
MNLI_MODEL, NATCAT_BASE = "cross-encoder/nli-MiniLM2-L6-H768", "distilbert/distilbert-base-uncased"
PRETRAINING_RATE, TEACHING_RATE, LABELS_A_CLASS = 2e-5, 5e-5, (2, 8)
IN_TABLE_4 = ["0SHOT-TC", "NatCat", "Sortal"]  # Sortal stands beside CLARET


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


def measured(run, loaded):
    """The score on each set, and the seconds that each took."""
    runs = {data.name: clocked(run, data) for data in loaded}
    scores = {data.name: data.score(runs[data.name][0]) for data in loaded}
    return scores, {name: seconds for name, (_, seconds) in runs.items()}


def accuracy_rows(scores):
    for title, found in scores.items():
        cells = {name: f"{x:.0f} ± {sets.margin(x, ROWS):.0f}" for name, x in found.items()}
        yield {"system": title, **cells, "mean": np.mean([*found.values()])}
    for title in ("0SHOT-TC", "NatCat"):
        theirs = {name: CLARET_BASELINES[title][CLARET_SETS.index(name)] for name in SETS}
        yield {"system": f"{title}, the paper's", **theirs, "mean": np.mean([*theirs.values()])}


def time_rows(seconds):
    for title, theirs in zip(IN_TABLE_4, CLARET_MILLISECONDS, strict=True):
        ours = 1000 * seconds[title]["yahoo"] / ROWS
        yield {"system": title, "ms a text": ours, "the paper's": theirs}


def curve_rows(test, pool, natcat, ours):
    for size in LABELS_A_CLASS:
        texts, gold = (each[: size * len(test.names)] for each in (pool.texts, pool.gold))
        taught = copy.deepcopy(natcat)
        taught.train([*zip(texts, gold, strict=True)], TEACHING_RATE, epochs=4, negatives=3)
        yield {
            "labels a class": size,
            "NatCat": test.score(taught.predict(test)),
            "Sortal": test.score_of(copy.copy(ours).teach(texts, gold)),
        }


def main():
    parser = sets.parser(__doc__)
    parser.add_argument("--pairs", type=Path, help="a CSV of document,category (default: WordNet)")
    parser.add_argument("--minutes", type=float, default=20, help="that NatCat is trained for")
    given = parser.parse_args()
    loaded, ours = [sets.load(given.data, name, ROWS) for name in SETS], {}
    for data in loaded:
        fitted = data.estimator().fit(sets.load(given.data, data.name).texts)
        ours[data.name] = fitted.set_params(cache=False)
    natcat = pretrained_natcat(given.pairs, given.minutes)
    systems = {
        "0SHOT-TC": PairModel(MNLI_MODEL, 1, pair_models.related).predict,
        "0SHOT-TC, definitions": PairModel(MNLI_MODEL, 1, pair_models.defined()).predict,
        "NatCat": natcat.predict,
        "Sortal": lambda data: ours[data.name].predict(data.texts),
    }
    scores, seconds = {}, {}
    for title, run in systems.items():
        scores[title], seconds[title] = measured(run, loaded)
    publish("pairs", list(accuracy_rows(scores)))
    publish("pair_times", list(time_rows(seconds)))

    untaught = {title: scores[title]["yahoo"] for title in ("NatCat", "Sortal")}
    test, pool = loaded[SETS.index("yahoo")], sets.load(given.data, "yahoo", split="train")
    taught = curve_rows(test, pool, natcat, ours["yahoo"])
    publish("pair_curves", [{"labels a class": 0, **untaught}, *taught])


if __name__ == "__main__":
    main()
