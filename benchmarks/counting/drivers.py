"""False claims and power of `drivers`, on real reviews' tags and ratings."""

import gzip
import json
from dataclasses import replace

import numpy as np

from benchmarks import sets
from benchmarks.counting.resampling import Collection
from benchmarks.results import publish
from sortal._text.labels import Label
from sortal._workflows.analysis.drivers import find_drivers
from sortal._workflows.analysis.outcomes import Outcome

TRIALS = 1000
PLANTED_SHARE = 0.05
PLANTED_EFFECT = -0.5  # stars


def list_claims(file, values, weights=None):
    found = find_drivers(file, Outcome("rating", values, False), weights)
    return [driver.label for driver in found if driver.significant]


def measure(title, file, ratings, random):
    size, planted = len(file), len(file.labels)
    weights = random.lognormal(sigma=0.5, size=size)
    trials = []
    for _ in range(TRIALS):
        shuffled = random.permutation(ratings)
        has = random.permutation(size) < PLANTED_SHARE * size
        given = [
            (*tags, planted) if own else tags for tags, own in zip(file.given, has, strict=True)
        ]
        more = replace(file, labels=[*file.labels, Label("planted")], given=given)
        trials.append(
            [
                bool(list_claims(file, shuffled)),
                bool(list_claims(file, shuffled, weights)),
                bool(list_claims(file, (shuffled == 1).astype(float))),
                "planted" in list_claims(more, ratings + PLANTED_EFFECT * has),
            ]
        )
    columns = ["shuffled: any claim", "with weights", "as yes and no", "planted: found"]
    return {"tags": title} | dict(zip(columns, 100 * np.mean(trials, axis=0), strict=True))


def measure_both(folder, whole):
    with gzip.open(folder / whole.name / "test.jsonl.gz", "rt", encoding="utf-8") as lines:
        ratings = np.array([json.loads(line)["rating"] for line in lines], float)[: len(whole)]
    ours = whole.file(np.arange(len(whole)))
    files = {"Sortal's, with no teacher": ours, "an LLM's": replace(ours, given=whole.truths)}
    return [measure(x, file, ratings, np.random.default_rng(0)) for x, file in files.items()]


def main():
    folder = sets.data_folder(__doc__)
    publish("drivers", measure_both(folder, Collection(sets.load(folder, "ride_reviews"))))


if __name__ == "__main__":
    main()
