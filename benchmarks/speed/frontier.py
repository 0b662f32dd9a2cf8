"""Accuracy against speed, beside the peers. Needs `train`, setfit and an otherwise idle machine."""

import json
from collections import defaultdict

import numpy as np

import sortal
from benchmarks import sets
from benchmarks.processes import clocked, timed
from benchmarks.results import STORED, publish
from benchmarks.speed import peers
from sortal._engines.encoders.lexicon import lexicon_of
from sortal._estimators.fine_tuning import has_bf16
from sortal._model.predictor import SPEEDS

SETS, ROWS, TIMED_BART_ROWS = ["agnews", "yahoo", "yelp", "sst2"], 200, 8
BART = "bart-large-mnli pipeline"


def bart_answers(data):
    """It is run once, in bf16 if that is faster, and each answer's position is stored."""
    path = STORED / "bart_answers.json"
    stored = json.loads(path.read_text()) if path.exists() else {}
    if data.name not in stored:
        dtype = "bfloat16" if has_bf16("cpu") else "float32"
        run = peers.entailment(data.names, dtype, batch_size=len(data.names))  # a text at a time
        stored[data.name] = [data.names.index(name) for name in run(data.texts)]
        path.write_text(json.dumps(stored) + "\n")
    return [data.names[at] for at in stored[data.name]]


def systems(data, rest):
    """Each system's name, and a function from texts to labels. Sortal is fitted on other rows."""
    model = sortal.Classifier(data.labels, teacher="none").fit(rest.texts).set_params(cache=False)
    for speed in SPEEDS:
        lexicon_of(model.model_.encoder).clear()  # or it would remember every word
        predictor = model.set_params(speed=speed).predictor()
        yield f"Sortal, {speed}", lambda texts, run=predictor: run.predictions(texts).labels
    yield "sentence-transformers cosine", peers.cosine(data.names)
    yield "SetFit zero-shot", peers.setfit(data.names)


def main():
    folder, scores, seconds = sets.data_folder(__doc__), defaultdict(dict), defaultdict(list)
    for name in SETS:
        data, rest = sets.load(folder, name, ROWS), sets.load(folder, name, None, ROWS)
        for system, run in systems(data, rest):
            run(rest.texts[:4])
            answers, took = clocked(run, data.texts)
            scores[system][name] = data.score(answers)
            seconds[system].append(took / ROWS)
        scores[BART][name] = data.score(bart_answers(data))
        few = data.texts[:TIMED_BART_ROWS]
        seconds[BART].append(timed(peers.entailment(data.names), few) / len(few))
    table = [
        {
            "system": system,
            **found,
            "mean": np.mean([*found.values()]),
            "±": np.hypot.reduce([sets.margin(x, ROWS) for x in found.values()]) / len(found),
            "texts a second": float(f"{1 / np.mean(seconds[system]):.3g}"),
            "times bart": round(np.mean(seconds[BART]) / np.mean(seconds[system])),
        }
        for system, found in scores.items()
    ]
    publish("frontier", table)


if __name__ == "__main__":
    main()
