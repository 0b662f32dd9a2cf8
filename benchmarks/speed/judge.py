"""The judge's pairs a second and its accuracy, against the last release's. Needs an idle machine.

Each text is paired with every label of its set, and gets the one that is most entailed.
"""

import json
import sys
from pathlib import Path

import numpy as np

import sortal
from benchmarks import sets
from benchmarks.processes import last_release, measure, scratch_folder
from benchmarks.results import markdown, publish

SETS = ["trec6", "sms_spam", "sst2", "tweet_sentiment", "agnews", "yelp"]
ROWS = 150
# It runs in a process of its own for each release, and uses only what both have.
PROGRAM = """
import json, sys, time
from joblib import cpu_count
from sortal._engines.teachers import open_entailment

judge = open_entailment(cache=False, threads=cpu_count())
judge([("It is loaded.", "It is ready.")])
results = []
for pairs in json.load(open(sys.argv[1])):
    start = time.perf_counter()
    entailed = judge([tuple(pair) for pair in pairs]).tolist()
    results.append((entailed, time.perf_counter() - start))
print(json.dumps(results))
"""


def list_pairs(data):
    hypotheses = [f"The category of this text is {name}." for name in data.names]
    return [(text, hypothesis) for text in data.texts for hypothesis in hypotheses]


def run_release(source, data, pairs_file):
    """For each set, its pairs a second and its score."""
    run = measure(sys.executable, "-c", PROGRAM, pairs_file, PYTHONPATH=source)
    for each, (entailed, seconds) in zip(data, json.loads(run.output), strict=True):
        best = np.reshape(entailed, (len(each.texts), -1)).argmax(axis=1)
        yield len(entailed) / seconds, each.score([each.names[at] for at in best])


def main():
    parser = sets.parser(__doc__)
    parser.add_argument("--rows", type=int, default=ROWS, help="another number is only printed")
    given = parser.parse_args()
    data = [sets.load(given.data, name, given.rows) for name in SETS]
    with scratch_folder() as scratch, last_release() as released:
        pairs_file = scratch / "pairs.json"
        pairs_file.write_text(json.dumps([list_pairs(each) for each in data]))
        before = list(run_release(released, data, pairs_file))
        after = list(run_release(Path(sortal.__file__).parent.parent, data, pairs_file))
    table = [
        {
            "set": each.name,
            "words a text": round(np.mean([len(text.split()) for text in each.texts])),
            "pairs a second": round(rate),
            "times the earlier": rate / earlier_rate,
            "score": score,
            "earlier score": earlier_score,
        }
        for each, (earlier_rate, earlier_score), (rate, score) in zip(
            data, before, after, strict=True
        )
    ]
    table.append(sets.mean_row(table, "times the earlier", "score", "earlier score"))
    if given.rows == ROWS:
        publish("judge_speed", table)
    else:
        print(markdown(table))


if __name__ == "__main__":
    main()
