"""Each encoder's accuracy from the names alone, against its speed on the same texts."""

import numpy as np

import sortal
from benchmarks import sets
from benchmarks.papers import baselines
from benchmarks.processes import timed
from benchmarks.results import markdown, publish
from sortal._io.defaults import ENCODER

ENCODERS = [
    ENCODER,
    "sentence-transformers/all-MiniLM-L6-v2",
    "sentence-transformers/all-MiniLM-L12-v2",
    "multilingual",
    "ibm-granite/granite-embedding-small-english-r2",
    "sentence-transformers/all-mpnet-base-v2",
    "minishlab/potion-base-8M",
]
SETS = ["agnews", "banking77", "clinc150", "emotion", "sst2", "tweet_sentiment"]
ROWS, TIMED_ROWS = 500, 50  # from each set


def compared(encoders, data):
    texts = [text for each in data for text in each.texts[:TIMED_ROWS]]
    first = None
    for encoder in encoders:
        try:
            baselines.vectors(texts[:2], encoder, cache=False)  # which loads it
        except sortal.InputError as error:
            print(f"Left out: {error}")
            continue
        seconds = timed(baselines.vectors, texts, encoder, cache=False)
        first = first or seconds
        scores = {
            each.name: each.score(
                each.estimator(encoder=encoder, teacher="none").fit_predict(each.texts)
            )
            for each in data
        }
        speed = f"{first / seconds:.2f}"
        yield {"encoder": encoder, **scores, "mean": np.mean([*scores.values()]), "speed": speed}


def main():
    parser = sets.parser(__doc__)
    parser.add_argument("--rows", type=int, default=ROWS, help="any other number is only printed")
    parser.add_argument("--encoders", nargs="+", default=ENCODERS, help="speeds are to the first's")
    given = parser.parse_args()
    data = [sets.load(given.data, name, given.rows) for name in SETS]
    table = list(compared(given.encoders, data))
    if (given.rows, given.encoders) == (ROWS, ENCODERS):
        publish("encoders", table)
    else:
        print(markdown(table))


if __name__ == "__main__":
    main()
