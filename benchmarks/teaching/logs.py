"""Learning from an LLM's log that has slips in it, and changing the labels after a teacher."""

from collections import Counter
from copy import copy

import numpy as np

import sortal
from benchmarks import sets
from benchmarks.results import publish

SEEDS = range(2)

LOG_SETS = ("agnews", "banking77", "trec6", "tweet_sentiment")
SHARE_WRONG = 0.15
LEAST_DOUBT = 0.5  # as for `teach --doubts`

LABEL_SETS = ("agnews", "banking77", "trec6")
BUDGET = 200


def with_slips(data, seed):
    """The true labels, with some changed to another label at random."""
    draw = np.random.default_rng(seed)
    log = list(data.gold)
    for row in draw.permutation(len(log))[: round(SHARE_WRONG * len(log))]:
        log[row] = str(draw.choice([name for name in data.names if name != log[row]]))
    return log


def from_a_log(data):
    untaught = data.estimator(teacher="none").fit(data.texts)
    figures = []
    for seed in SEEDS:
        log = with_slips(data, seed)
        model = copy(untaught).teach(data.texts, log, source="teacher")
        listed = [x["row"] for x in model.doubts(data.texts) if x["doubt"] >= LEAST_DOUBT]
        slips = sum(log[row] != data.gold[row] for row in listed)
        output = sets.accuracy(data.gold, model.predict(data.texts))
        share = 100 * slips / max(len(listed), 1)
        figures.append((sets.accuracy(data.gold, log), output, len(listed), share))
    log, output, listed, share = np.mean(figures, axis=0)
    return {
        "set": data.name,
        "the log": log,
        "the output": output,
        "rows listed as doubted": round(listed),
        "% of those that are slips": share,
    }


def recall(data, model, name):
    given = model.predict(data.texts)
    return 100 * np.mean([x == name for x, y in zip(given, data.gold, strict=True) if y == name])


def taught(data, labels, answer):
    """A model whose teacher knew the truth, and said it as well as these labels allow."""
    truth = dict(zip((" ".join(text.split()) for text in data.texts), data.gold, strict=True))

    def teacher(texts):
        return [answer(text, truth.get(" ".join(text.split()))) for text in texts]

    model = sortal.Classifier(labels, teacher=teacher, budget=BUDGET, clean=False).fit(data.texts)
    return model.set_params(teacher="none")


def changed_labels(data):
    fresh = data.estimator(teacher="none", clean=False).fit(data.texts)
    added, *halves = [name for name, _ in Counter(data.gold).most_common(3)][::-1]

    def row(change, name, model):
        before, after = recall(data, fresh, name), recall(data, model, name)
        return {
            "set": data.name,
            "change": change,
            "recall in a fresh fit": before,
            "after relabel": after,
            "ratio": f"{after / before:.2f}",
        }

    # With its label missing, the teacher gives a text the nearest one that there is.
    fewer = [label for label in data.labels if label["name"] != added]
    nearest = sortal.Classifier(fewer, teacher="none", clean=False).fit(data.texts)
    model = taught(data, fewer, lambda text, x: nearest.predict([text])[0] if x == added else x)
    yield row("added", added, model.relabel(data.labels, data.texts))

    whole = " or ".join(halves)
    merged = [*(label for label in data.labels if label["name"] not in halves), {"name": whole}]
    model = taught(data, merged, lambda text, x: whole if x in halves else x)
    parts = [x | {"formerly": [whole]} if x["name"] in halves else x for x in data.labels]
    model.relabel(parts, data.texts)
    yield row("split: one half", halves[0], model)
    yield row("split: the other", halves[1], model)


def main():
    parser = sets.parser(__doc__)
    parser.add_argument("--labels", action="store_true", help="change the labels instead")
    given = parser.parse_args()
    if given.labels:
        rows = [row for x in LABEL_SETS for row in changed_labels(sets.load(given.data, x))]
        publish("changed_labels", rows)
    else:
        publish("log_slips", [from_a_log(sets.load(given.data, name)) for name in LOG_SETS])


if __name__ == "__main__":
    main()
