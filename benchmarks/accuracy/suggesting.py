"""Suggested labels, unedited: the reference codes that they recover, and those that they add.

A reference code is recovered if some suggested label tags its rows at an F1 of 40 or more.
"""

import json
from pathlib import Path

import numpy as np

import sortal
from benchmarks import sets
from benchmarks.results import publish

RECOVERED = 0.4
FEEDBACK = ("ride_reviews", "survey_problems", "survey_candidates")
NAMED_TOO = ("huliu_cellphone", "banking77", "github_issues", "medical_abstracts")
NAMED_ROWS = 500
MOST_LISTED = 20  # of BERTopic's topics, which come with the largest first
LEFT_OUT = 8  # of each set's commonest labels


def score_codes(data, marks):
    """Each reference code's best F1 with any column of `marks`."""
    gold = data.marks(data.gold).astype(float)
    sizes = gold.sum(axis=0)[:, None] + marks.sum(axis=0)
    return (2 * gold.T @ marks / np.maximum(sizes, 1)).max(axis=1)


def tag_with(data, labels, threads):
    given = sortal.tag(data.texts, labels, teacher="none", threads=threads)
    return np.array([[label.name in (tags or ()) for label in labels] for tags in given])


def describe(data, method, names, marks):
    scores = score_codes(data, marks)
    return {
        "set": data.name,
        "method": method,
        "labels": len(names),
        "codes recovered": f"{(scores >= RECOVERED).sum()} of {len(scores)}",
        "mean best F1": 100 * scores.mean(),
    }


def measure_recovery(folder, topics, threads):
    """`topics` is what benchmarks.accuracy.bertopic_peer wrote."""
    rows, names = [], []
    for data in (sets.load(folder, name) for name in FEEDBACK):
        labels = sortal.suggest(data.texts, threads=threads)
        own = [label.name for label in labels]
        rows.append(describe(data, "`suggest`, then `tag`", own, tag_with(data, labels, threads)))
        names.append({"set": data.name, "method": "`suggest`", "names": "; ".join(own)})

        found = topics[data.name]
        theirs = [topic["name"] for topic in found["topics"]]
        members = np.array(found["rows"])[:, None] == np.arange(len(theirs))
        rows.append(describe(data, "BERTopic's own clusters", theirs, members))
        labels = [sortal.Label(**topic) for topic in found["topics"]]
        rows.append(describe(data, "BERTopic, then `tag`", theirs, tag_with(data, labels, threads)))
        largest = "; ".join(name.partition(" ")[2] for name in theirs[:MOST_LISTED])
        names.append({"set": data.name, "method": "BERTopic", "names": largest})
    publish("suggesting", rows)

    for data in (sets.load(folder, name, NAMED_ROWS) for name in NAMED_TOO):
        own = "; ".join(label.name for label in sortal.suggest(data.texts, threads=threads))
        names.append({"set": data.name, "method": "`suggest`", "names": own})
    publish("suggested_names", names)


def measure_left_out(data, threads):
    """Each of the set's commonest labels is left out in turn, and then none is."""
    gold = data.marks(data.gold)
    commonest = np.argsort(-gold.sum(axis=0))[:LEFT_OUT]
    found = 0
    for at in commonest:
        known = [label for label in data.labels if label["name"] != data.names[at]]
        labels = sortal.suggest(data.texts, known, threads=threads)
        texts = [set(labels.texts[label.name]) for label in labels]
        cleaned = [" ".join(text.split()) for text in data.texts]
        # Most of some proposed label's rows have the code that was left out.
        found += any(gold[[text in each for text in cleaned], at].mean() > 0.5 for each in texts)
    further = sortal.suggest(data.texts, data.labels, threads=threads)
    return {
        "set": data.name,
        "left out, and proposed": f"{found} of {len(commonest)}",
        "proposed with none left out": "; ".join(label.name for label in further) or "nothing",
    }


def main():
    parser = sets.parser(__doc__)
    parser.add_argument("topics", type=Path, help="the file from benchmarks.accuracy.bertopic_peer")
    parser.add_argument("--threads", type=int)
    arguments = parser.parse_args()
    measure_recovery(arguments.data, json.loads(arguments.topics.read_text()), arguments.threads)
    names = ("ride_reviews", "survey_problems")
    rows = [measure_left_out(sets.load(arguments.data, name), arguments.threads) for name in names]
    publish("left_out", rows)


if __name__ == "__main__":
    main()
