"""What `auto` gains from --corpus, by the number of texts that it is fitted on."""

import numpy as np

from benchmarks import sets
from benchmarks.papers import external
from benchmarks.papers.figures import CLARET_SETS
from benchmarks.results import publish

SIZES, DRAWS = (10, 30, 200, 2000), 3
SETS = [*CLARET_SETS[:8], "banking77", "clinc150"]


def score(data, size, corpus):
    """On all of the rows, whichever it was fitted on."""
    scores = []
    for start in range(0, min(DRAWS * size, sets.QUICK_ROWS), size):
        model = data.estimator(corpus=corpus, teacher="none")
        model.fit_predictor(data.texts[start : start + size])
        scores.append(data.score_of(model))
    return np.mean(scores)


def main():
    folder = sets.data_folder(__doc__)
    corpus, loaded, table = external.corpus(folder), [sets.load(folder, n) for n in SETS], []
    for size in SIZES:
        alone, helped = (np.array([score(d, size, c) for d in loaded]) for c in (None, corpus))
        gains = helped - alone
        print(size, dict(zip(SETS, gains.round(1).tolist(), strict=True)))
        row = {"texts": size, "no corpus": alone.mean(), "with the corpus": helped.mean()}
        table.append({**row, "best gain": gains.max(), "worst": gains.min()})
    publish("borrowing", table)


if __name__ == "__main__":
    main()
