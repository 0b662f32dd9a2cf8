"""The verdict against the truth, with each kind of teacher and with none.

Give teachers, and with --sets some tasks, to rerun only those runs.
"""

import json

import numpy as np

from benchmarks import rare, sets
from benchmarks.accuracy import names, tagging
from benchmarks.results import STORED, publish, publish_some
from benchmarks.teaching import recorded_sets

TEACHERS = ["none", "the default", "an LLM", "true answers", "a person"]
TASKS = [*names.SETS, *tagging.SETS, *(f"{x}, one criterion" for x in rare.REVIEWS + rare.OTHERS)]
BUDGET = 200
PERSONS_ROWS = 100
# A run is bad if a label with so many true rows has an F1 under BAD, and good if all pass GOOD.
FEWEST_ROWS = 20
BAD = 50
GOOD = 80


def load(folder, task):
    name, _, is_criterion = task.partition(", ")
    if not is_criterion:
        return sets.load(folder, name)
    found = rare.load(folder, name)
    gold = [found.criterion if is_match else "other" for is_match in found.truth]
    labels = [{"name": found.criterion}, {"name": "other", "other": True}]
    return sets.LabelledSet(task, found.texts, gold, labels, "macro_f1")


def run(folder, task, teacher):
    """The set, and the predictor that is fitted on it."""
    if teacher == "an LLM":
        recorded = recorded_sets.Recorded(folder, task)
        return recorded.data, recorded.fit(budget=BUDGET)
    data = load(folder, task)
    if teacher == "the default":
        return data, data.estimator().fit_predictor(data.texts)
    if teacher == "true answers":
        truth = dict(zip(map(sets.as_read, data.texts), data.gold, strict=True))
        options = {"teacher": lambda texts: [*map(truth.get, texts)], "clean": False}
        with sets.without_judges_view():
            return data, data.estimator(budget=BUDGET, **options).fit_predictor(data.texts)
    taught = PERSONS_ROWS if teacher == "a person" else 0
    answers = [*data.gold[:taught], *[None] * len(data.gold[taught:])] if taught else None
    return data, data.estimator(teacher="none").fit_predictor(data.texts, answers)


def measure(folder, task, teacher):
    data, predictor = run(folder, task, teacher)
    found = predictor.predictions(data.texts)
    gold, ours = data.marks(data.gold), data.marks(found.labels)
    f1 = 200 * (gold & ours).sum(axis=0) / np.maximum(gold.sum(axis=0) + ours.sum(axis=0), 1)
    is_counted = (gold.sum(axis=0) >= FEWEST_ROWS) & ~np.isin(data.names, data.catch_alls)
    row = {
        "run": f"{task}: {teacher}",
        "worst F1": f1[is_counted].min() if is_counted.any() else None,
        "cause": predictor.verdict.cause,
        "confidence less accuracy": None,
    }
    if not predictor.model.rule.multi_label:
        rows = zip(found.labels, data.gold, found.confidence, strict=True)
        gaps = [sure - (given == truth) for given, truth, sure in rows if given]
        row["confidence less accuracy"] = 100 * np.mean(gaps)
    return row


def summarise(runs):
    for teacher in TEACHERS:
        own = [x for x in runs if x["run"].endswith(teacher) and x["worst F1"] is not None]
        if not own:
            continue
        bad = [x["cause"] == "sound" for x in own if x["worst F1"] < BAD]
        good = [x["cause"] == "sound" for x in own if x["worst F1"] > GOOD]
        gaps = [abs(x["confidence less accuracy"]) for x in own if x["confidence less accuracy"]]
        yield {
            "teacher": teacher,
            "runs": len(own),
            "bad runs called reliable": f"{sum(bad)} of {len(bad)}",
            "good runs called reliable": f"{sum(good)} of {len(good)}",
            "median gap in confidence": np.median(gaps) if gaps else None,
            "widest gap": max(gaps, default=None),
        }


def main():
    parser = sets.parser(__doc__)
    parser.add_argument("teachers", nargs="*", default=TEACHERS)
    parser.add_argument("--sets", nargs="+", default=TASKS)
    given = parser.parse_args()
    order = [f"{task}: {teacher}" for task in TASKS for teacher in TEACHERS]
    for task in given.sets:
        for teacher in given.teachers:
            if teacher != "an LLM" or task in recorded_sets.NAMES:
                publish_some("verdict_runs", [measure(given.data, task, teacher)], order)
    runs = json.loads((STORED / "verdict_runs.json").read_text())["rows"]
    publish("verdicts", list(summarise(runs)))


if __name__ == "__main__":
    main()
