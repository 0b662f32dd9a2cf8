"""The default and CLARET's three variants, beside the paper's figures, which are in brackets.

Give sets' names to rerun only those. With --entropy, it shows how well that tracks accuracy.
"""

import numpy as np
from scipy.stats import spearmanr

from benchmarks import sets
from benchmarks.papers import baselines, external
from benchmarks.papers.figures import CLARET, CLARET_SETS
from benchmarks.results import publish, publish_some
from sortal._methods.claret import trials

TRACKED = ["yahoo", "agnews", "20news", "dbpedia"]
# The one set on which the default does worse with all the rows than with the first 2,000.
WHOLE = "emotion, all 16,000 rows"
TASKS = [*CLARET_SETS, WHOLE]


def compare(folder, task, corpus):
    name = task.partition(",")[0]
    data = sets.load(folder, name, None if task == WHOLE else sets.QUICK_ROWS)

    def score(**options):
        model = data.estimator(teacher="none", **options)
        model.fit_predictor(data.texts)
        return data.score_of(model)

    row = {"set": task, "metric": data.metric_name, "`auto`": score()}
    for variant, theirs in CLARET.items():
        ours = score(method=variant, corpus=corpus)
        row[variant.removeprefix("claret-")] = f"{ours:.1f} ({theirs[CLARET_SETS.index(name)]})"
    return row


def tracking_row(data, variant, corpus):
    evidence, names = baselines.evidence(data, corpus), np.array(data.names)
    vectors, grid = baselines.vectors(data.texts), list(trials(variant, evidence))
    scores = [data.score(names[t.head.named(vectors).argmax(axis=1)].tolist()) for t in grid]
    entropies = [trial.entropy for trial in grid]
    return {
        "set": data.name,
        "variant": variant,
        "rank correlation": f"{spearmanr(entropies, scores).statistic:.2f}",
        "chosen by entropy": scores[np.argmax(entropies)],
        "grid's mean": np.mean(scores),
        "grid's best": max(scores),
    }


def main():
    parser = sets.parser(__doc__)
    parser.add_argument("names", nargs="*", default=TASKS)
    parser.add_argument("--entropy", action="store_true")
    given = parser.parse_args()
    corpus = external.corpus(given.data)
    if given.entropy:
        tracked = [sets.load(given.data, name) for name in TRACKED]
        publish("entropy", [tracking_row(data, way, corpus) for data in tracked for way in CLARET])
        return
    for task in given.names:
        publish_some("claret", [compare(given.data, task, corpus)], TASKS)


if __name__ == "__main__":
    main()
