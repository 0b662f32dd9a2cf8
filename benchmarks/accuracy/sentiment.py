"""How often `tag --sentiment` is right about a text's true tags, and how fast it is."""

import gzip
import json
import time

import numpy as np

import sortal
from benchmarks import sets
from benchmarks.results import publish

TEACHERS = ("none", "auto")
BY_STARS = {1: "negative", 2: "negative", 5: "positive"}


def read_records(folder, name):
    with gzip.open(folder / name / "test.jsonl.gz", "rt", encoding="utf-8") as file:
        return [json.loads(line) for line in file][: sets.QUICK_ROWS]


def read_truths(folder, name):
    """For each text, the sentiment of its true tags. A ride's tags are taken to share its stars."""
    records = read_records(folder, name)
    if name == "sentihood":
        return [record["sentiment"] for record in records]
    feelings = [BY_STARS.get(int(record["rating"])) for record in records]
    return [
        dict.fromkeys(record["gold"] if feeling else [], feeling)
        for record, feeling in zip(records, feelings, strict=True)
    ]


def accuracy_row(data, truths, teacher):
    """Each true tag is judged, found or not. A "neutral" or a "mixed" counts as wrong."""
    predictor = data.estimator(sentiment=True, teacher=teacher).fit_predictor(data.texts)
    model = predictor.model
    pairs = [
        (model.prepare(text), own) for text, own in zip(data.texts, truths, strict=True) if own
    ]
    found = model.sentiment.of_texts(
        [text for text, _ in pairs],
        [list(own) for _, own in pairs],
        model.scorer,
        predictor.embedder,
    )
    ours = np.concatenate(found)
    truth = np.array([feeling for _, own in pairs for feeling in own.values()])
    is_mixed = np.array([len(set(own.values())) > 1 for _, own in pairs for _ in own])
    right = ours == truth
    return {
        "set": data.name,
        "teacher": teacher,
        "right, %": 100 * right.mean(),
        "in mixed sentences, %": 100 * right[is_mixed].mean() if is_mixed.any() else None,
        "called neutral, %": 100 * (ours == "neutral").mean(),
        "complaints called positive, %": 100 * (ours[truth == "negative"] == "positive").mean(),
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
    if given.rate:
        publish("sentiment_rate", [*rate_rows(sets.load(given.data, "sentihood"))])
        return
    rows = [
        accuracy_row(sets.load(given.data, name), read_truths(given.data, name), teacher)
        for name in ("sentihood", "ride_reviews")
        for teacher in TEACHERS
    ]
    publish("sentiment", rows)


if __name__ == "__main__":
    main()
