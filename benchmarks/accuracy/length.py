"""Accuracy against the length limit, on the sets whose texts are long."""

import sortal
from benchmarks import sets
from benchmarks.results import publish


def main():
    folder = sets.data_folder(__doc__)
    long_sets = [sets.load(folder, name) for name in ("20news", "yahoo", "yelp", "amazon")]
    table = []
    for limit in (64, 128, 256, 512):
        scores = {
            data.name: data.score(
                sortal.classify(data.texts, data.labels, max_tokens=limit, teacher="none")
            )
            for data in long_sets
        }
        table.append({"tokens": limit, **scores, "mean": sum(scores.values()) / len(scores)})
    publish("length", table)


if __name__ == "__main__":
    main()
