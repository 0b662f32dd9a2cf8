"""How often `tag --sentiment` is right about SentiHood's true tags, and how fast it is."""

import gzip
import json
import time

import numpy as np

import sortal
from benchmarks import sets
from benchmarks.results import publish

TEACHERS = ("none", "auto")


def accuracy_row(data, truths, teacher):
    """Each true tag is judged, found or not. A "neutral" or a "mixed" counts as wrong."""
    tagger = sortal.Tagger(data.labels, sentiment=True, teacher=teacher).fit(data.texts)
    found = tagger.set_params(min_confidence=0).predictions(data.texts)
    answers = np.array(
        [
            (truth, sentiments[tags.index(tag)], len({*own.values()}) > 1)
            for own, tags, sentiments in zip(truths, found.labels, found.sentiment, strict=True)
            for tag, truth in own.items()
        ],
        object,
    )
    truth, ours, mixed = answers.T
    right, mixed = ours == truth, mixed.astype(bool)
    return {
        "teacher": teacher,
        "right, %": 100 * right.mean(),
        "in mixed sentences, %": 100 * right[mixed].mean(),
        "called neutral, %": 100 * (ours == "neutral").mean(),
        "always positive, %": 100 * (truth == "positive").mean(),
    }


def rate_rows(data):
    """Of a fitted tagger, with no cache."""
    for sentiment in (False, True):
        tagger = sortal.Tagger(data.labels, sentiment=sentiment, teacher="none").fit(data.texts)
        row = {"sentiment": "yes" if sentiment else "no"}
        for speed in ("exact", "balanced", "fastest"):
            tagger.set_params(speed=speed, cache=False).predict(data.texts[:10])
            start = time.perf_counter()
            tagger.predictions(data.texts)
            row[f"{speed}, rows a second"] = round(len(data.texts) / (time.perf_counter() - start))
        yield row


def main():
    parser = sets.parser(__doc__)
    parser.add_argument("--rate", action="store_true", help="measure the speed instead")
    given = parser.parse_args()
    data = sets.load(given.data, "sentihood")
    if given.rate:
        publish("sentiment_rate", [*rate_rows(data)])
        return
    with gzip.open(given.data / "sentihood" / "test.jsonl.gz", "rt", encoding="utf-8") as file:
        truths = [json.loads(line)["sentiment"] for line in file][: len(data.texts)]
    publish("sentiment", [accuracy_row(data, truths, teacher) for teacher in TEACHERS])


if __name__ == "__main__":
    main()
