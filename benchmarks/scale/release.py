"""Taught models of the last release and of this one, on the same rows. Needs an idle machine."""

import json
import sys

from benchmarks import sets
from benchmarks.processes import last_release, measure, scratch_folder
from benchmarks.results import ROOT, publish

NAMES = ("agnews", "sst2", "banking77", "huliu_dvd")
ROWS = 500
# It runs in a process of its own for each release, and uses only what both have.
PROGRAM = """
import json, os, sys, time
import sortal

labels, texts, gold = json.load(open(sys.argv[1]))
if not os.path.exists(sys.argv[2]):
    kind = sortal.Tagger if isinstance(gold[0], list) else sortal.Classifier
    kind(labels, teacher="none").fit(texts).teach(texts[:200], gold[:200]).save(sys.argv[2])
model = sortal.load(sys.argv[2], cache=False)
seconds = []
for _ in range(3):
    start = time.perf_counter()
    given = model.predict(texts)
    seconds.append(time.perf_counter() - start)
print(json.dumps([given, min(seconds)]))
"""


def compare(data, scratch, released):
    rows = scratch / "rows.json"
    rows.write_text(json.dumps([data.labels, data.texts, data.gold]))

    def run(source, model):
        command = [sys.executable, "-c", PROGRAM, rows, scratch / f"{data.name}-{model}"]
        return json.loads(measure(*command, PYTHONPATH=source).output)

    then, its_seconds = run(released, "old")
    now, old_seconds = run(ROOT / "src", "old")
    _, new_seconds = run(ROOT / "src", "new")
    return {
        "set": data.name,
        "same answers": f"{sum(a == b for a, b in zip(then, now, strict=True))} of {len(now)}",
        "its model's rate": f"{its_seconds / old_seconds:.2f}x",
        "a new model's rate": f"{its_seconds / new_seconds:.2f}x",
    }


def main():
    folder = sets.data_folder(__doc__)
    with scratch_folder() as scratch, last_release() as released:
        table = [compare(sets.load(folder, name, ROWS), scratch, released) for name in NAMES]
    publish("release", table)


if __name__ == "__main__":
    main()
