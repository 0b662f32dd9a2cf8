"""CLARET with a fine-tuned transformer in place of the linear head. Needs `train`."""

import sortal
from benchmarks import sets
from benchmarks.papers.figures import CLARET, CLARET_SETS
from benchmarks.processes import timed
from benchmarks.results import publish

ROWS = 1000
RUNS = [
    ("sst2", "FacebookAI/roberta-base"),
    ("sst2", "google-bert/bert-base-uncased"),
    ("agnews", "FacebookAI/roberta-base"),
]


def main():
    folder, table = sets.data_folder(__doc__), []
    for name, base in RUNS:
        data = sets.load(folder, name, ROWS)
        model = sortal.Classifier(data.labels, method="claret-task", fine_tune=base)
        seconds = timed(model.fit_predictor, data.texts)
        table.append(
            {
                "set": name,
                "model": base.partition("/")[2],
                "trained on": len(model.pseudo_labelled_),
                "minutes": seconds / 60,
                "fine-tuned": data.score_of(model),
                "linear head": data.score_of(data.estimator(method="claret-task").fit(data.texts)),
                "the paper, RoBERTa": CLARET["claret-task"][CLARET_SETS.index(name)],
            }
        )
        publish("tuning", table)


if __name__ == "__main__":
    main()
