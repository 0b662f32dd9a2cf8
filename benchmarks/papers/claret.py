"""CLARET's three variants with the linear head, and how well entropy tracks accuracy."""

import numpy as np
from scipy.stats import spearmanr

from benchmarks import sets
from benchmarks.papers import baselines, external
from benchmarks.papers.figures import CLARET, CLARET_SETS
from benchmarks.results import publish
from sortal._methods.claret import trials

TRACKED = ["yahoo", "agnews", "20news", "dbpedia"]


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
    folder = sets.data_folder(__doc__)
    corpus, table = external.corpus(folder), []
    for at, name in enumerate(CLARET_SETS):
        data, row = sets.load(folder, name, rows=None), {"set": name}
        for variant, theirs in CLARET.items():
            model = data.estimator(method=variant, corpus=corpus)
            model.fit_predictor(data.texts)
            short = variant.removeprefix("claret-")
            row |= {short: data.score_of(model), f"{short}, paper": theirs[at]}
        table.append(row)
    publish("claret", table)
    quick = [sets.load(folder, name) for name in TRACKED]
    publish("entropy", [tracking_row(data, way, corpus) for data in quick for way in CLARET])


if __name__ == "__main__":
    main()
