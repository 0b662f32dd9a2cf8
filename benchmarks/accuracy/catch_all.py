"""The catch-all label, where some of a set's labels are withheld and their texts belong to it."""

import numpy as np

import sortal
from benchmarks import sets
from benchmarks.results import publish

SETS = ["agnews", "dbpedia", "yahoo", "banking77"]
DRAWS = 3


def main():
    folder = sets.data_folder(__doc__)
    table = []
    for name in SETS:
        data = sets.load(folder, name)
        names = [label["name"] for label in data.labels]
        for withheld in (0, len(names) // 4, len(names) // 2):
            draws = []
            for seed in range(DRAWS if withheld else 1):
                kept = np.random.default_rng(seed).permutation(names)[withheld:].tolist()
                gold = [truth if truth in kept else "other" for truth in data.gold]
                predicted = sortal.classify(data.texts, [*kept, "other"], teacher="none")
                shares = [100 * labels.count("other") / len(gold) for labels in (gold, predicted)]
                without = sortal.classify(data.texts, kept, teacher="none")
                draws.append([*shares, *(sets.accuracy(gold, p) for p in (predicted, without))])
            columns = ["truly other, %", "called other, %", "accuracy", "with no catch-all"]
            means = dict(zip(columns, np.mean(draws, axis=0), strict=True))
            table.append({"set": name, "labels withheld": withheld, **means})
    publish("catch_all", table)


if __name__ == "__main__":
    main()
