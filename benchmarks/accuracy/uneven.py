"""Uneven and small collections, drawn from eight sets. Gold labels pick the rows and score them."""

from collections import defaultdict

import numpy as np

from benchmarks import sets
from benchmarks.accuracy.names import cleaned, fitted
from benchmarks.papers import baselines
from benchmarks.results import publish

SETS = ["agnews", "yahoo", "20news", "dbpedia", "yelp", "amazon", "sst2", "banking77"]
DRAWS = 4
NO_TEXTS = "Even, fitted on no texts"
# Each gives the classes' relative sizes from their number, and the most rows to draw.
SHAPES = {
    "Even, as published": (None, 2000),
    "Falling as 1/rank^1.3": (lambda k: np.arange(1, k + 1) ** -1.3, 2000),
    "One class has 80%": (lambda k: np.r_[0.8, np.full(k - 1, 0.2 / (k - 1))], 2000),
    "One class has all": (lambda k: np.arange(k) < 1, 2000),
    "Half the labels never occur": (lambda k: np.arange(k) < k // 2, 2000),
    "Even, 200 texts": (None, 200),
    "Even, 30 texts": (None, 30),
    NO_TEXTS: (None, 2000),
}


def draw(gold, shape, most, random):
    """As many rows as the shape allows, with no row twice and the classes in a random order."""
    if shape is None:
        return random.choice(len(gold), min(most, len(gold)), replace=False)
    classes = [np.flatnonzero(gold == name) for name in random.permutation(np.unique(gold))]
    shares = shape(len(classes)) / shape(len(classes)).sum()
    present = [(rows, share) for rows, share in zip(classes, shares, strict=True) if share]
    total = min(most, *(len(rows) / share for rows, share in present))
    # Rounding at random keeps the expected share of a class that is due less than one row.
    return np.concatenate(
        [
            random.permutation(rows)[: int(total * share + random.random())]
            for rows, share in present
        ]
    )


def compare(texts, gold, names, fit_on):
    auto = fitted(names, fit_on).predictions(texts).labels
    templates = baselines.templates(texts, names)
    plain = fitted(names, [], method="similarity").predictions(texts).labels
    return [
        *(sets.accuracy(gold, predicted) for predicted in (plain, templates, auto)),
        *(sets.macro_f1(gold, predicted) for predicted in (templates, auto)),
    ]


def main():
    folder = sets.data_folder(__doc__)
    found = defaultdict(list)
    for seed, name in enumerate(SETS):
        data = cleaned(sets.load(folder, name))
        names, gold = [label["name"] for label in data.labels], np.array(data.gold)
        random = np.random.default_rng(seed)
        for title, (shape, most) in SHAPES.items():
            for _ in range(1 if shape is None and most >= len(gold) else DRAWS):
                rows = draw(gold, shape, most, random)
                texts = [data.texts[row] for row in rows]
                fit_on = [] if title == NO_TEXTS else texts
                found[title].append(compare(texts, gold[rows].tolist(), names, fit_on))
    table = []
    for title, draws in found.items():
        plain, templates, auto, templates_f1, auto_f1 = np.array(draws).T
        table.append(
            {
                "class sizes": title,
                "templates": templates.mean(),
                "`auto`": auto.mean(),
                "gain": (auto - templates).mean(),
                "templates, macro F1": templates_f1.mean(),
                "`auto`, macro F1": auto_f1.mean(),
                "worst draw against `similarity`": (auto - plain).min(),
            }
        )
    publish("uneven", table)


if __name__ == "__main__":
    main()
