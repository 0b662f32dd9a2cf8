"""Each step of `auto` taken out in turn, on the sets as they come and on uneven and small draws."""

from dataclasses import replace
from unittest.mock import patch

import numpy as np

from benchmarks import sets
from benchmarks.accuracy import uneven
from benchmarks.accuracy.names import ENGLISH, cleaned
from benchmarks.papers import baselines
from benchmarks.results import publish
from sortal._estimators.fitting import Fitting
from sortal._methods import auto, self_training
from sortal._text.labels import gather, keys

ROWS = 2000
# For each step, the module and the values that take it out.
STEPS = {
    "nothing": (auto, {}),
    "2, the imaginary members": (self_training, {"_IMAGINARY_MEMBERS": 1e-3}),
    "3, measuring unevenness": (self_training, {"_unevenness": lambda membership: 0.0}),
    "5, discounting variation": (self_training, {"_WHITENING": 0}),
    "7, rare classes' shares": (self_training, {"_CLEARLY_RARE": 1e-9}),
    "8, the second view": (auto, {}),
    "8, distrust of a straying view": (auto, {"_STRAYING_POWER": 0}),
    "9, the neighbours": (auto, {"_MAX_NEIGHBOURS_WEIGHT": 0}),
    "9, the joint rounds": (auto, {"_JOINT_ROUNDS": 0}),
    "10, the correction": (auto, {"_STEPS": 0}),
}
DRAWN = {
    "uneven": ["One class has 80%", "Half the labels never occur"],
    "30 texts": ["Even, 30 texts"],
}


def task(data):
    """The set, with its labels' keys and both encoders' evidence."""
    data = replace(data, texts=cleaned(data).texts[:ROWS], gold=data.gold[:ROWS])
    labels = gather(data.labels)
    fitting = Fitting(labels, data.texts, baselines.embedder(), None)
    return data, np.array(keys(labels)), fitting.both_views()


def drawn(data, names, evidence, title, random):
    rows = uneven.draw(np.array(data.gold), *uneven.SHAPES[title], random)
    second = replace(evidence.second, texts=evidence.second.texts[rows])
    part = replace(evidence, texts=evidence.texts[rows], second=second)
    return replace(data, gold=[data.gold[row] for row in rows]), names, part


def score(data, names, evidence, *, second):
    head = auto.fit_auto(evidence if second else replace(evidence, second=None)).head
    return data.score(names[head.probabilities(evidence.texts).argmax(axis=1)].tolist())


def main():
    folder, random = sets.data_folder(__doc__), np.random.default_rng(0)
    whole = {name: task(sets.load(folder, name)) for name in ENGLISH}
    groups = {"whole sets": list(whole.values())} | {
        group: [drawn(*whole[name], title, random) for name in uneven.SETS for title in titles]
        for group, titles in DRAWN.items()
    }
    table, full = [], None
    for step, (module, values) in STEPS.items():
        assert values.keys() <= vars(module).keys()
        second = step != "8, the second view"
        with patch.dict(vars(module), values):
            found = {
                g: np.array([score(*x, second=second) for x in xs]) for g, xs in groups.items()
            }
        full = full or found
        change = found["whole sets"] - full["whole sets"]
        worst = f"{ENGLISH[change.argmin()]}, {change.min():.1f}" if change.min() < 0 else None
        means = {group: scores.mean() for group, scores in found.items()}
        table.append({"taken out": step, **means, "largest loss": worst})
        print(table[-1], flush=True)
    publish("ablation", table)


if __name__ == "__main__":
    main()
