"""The catch-all label, where some of a set's labels are withheld and their texts belong to it."""

import numpy as np

import sortal
from benchmarks import sets
from benchmarks.results import publish

SETS = ["agnews", "dbpedia", "yahoo", "banking77"]
DRAWS = 3
LESSONS = 100
# The number of labels that are kept of each set. A sixth of the fitted texts have another.
TAUGHT = {"banking77": 12, "clinc150": 30, "dbpedia": 7}


def after_lessons(data, kept):
    """The share of the withheld labels' texts that it takes, before and after named lessons."""
    named = [(x, truth) for x, truth in zip(data.texts, data.gold, strict=True) if truth in kept]
    unseen = [x for x, truth in zip(data.texts, data.gold, strict=True) if truth not in kept]
    texts, truths = zip(*named, strict=True)
    fitted, unseen = unseen[: len(texts) // 5], unseen[len(texts) // 5 :]
    model = sortal.Classifier([*kept, "other"], teacher="none").fit([*texts, *fitted])
    before = model.predict(unseen).count("other")
    after = model.teach(texts[:LESSONS], truths[:LESSONS]).predict(unseen).count("other")
    return {
        "set": data.name,
        "labels kept": len(kept),
        "untaught, %": 100 * before / len(unseen),
        f"after {LESSONS} lessons, %": 100 * after / len(unseen),
    }


def main():
    folder = sets.data_folder(__doc__)
    taught = []
    for name, count in TAUGHT.items():
        data = sets.load(folder, name)
        names = [label["name"] for label in data.labels if not label.get("other")]
        taught.append(
            after_lessons(data, np.random.default_rng(0).permutation(names)[:count].tolist())
        )
    publish("taught_catch_all", taught)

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
