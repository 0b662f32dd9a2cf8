"""The topic-inference paper's twelve pairs of a text's and a topic's embedding. Needs WordNet."""

from itertools import product

import numpy as np

import sortal
from benchmarks import sets
from benchmarks.accuracy.tagging import REVIEWS, best_micro_f1
from benchmarks.results import publish
from sortal._estimators.base import fitted_predictor
from sortal._estimators.topic_vectors import TOPIC_EMBEDDINGS
from sortal._io.defaults import ENCODER
from sortal._methods.cosines import TEXT_EMBEDDINGS

PAPER_SETS = [*REVIEWS, "reuters21578"]
ENCODERS = {"pairs_e5": ENCODER, "pairs_minilm": "sentence-transformers/all-MiniLM-L6-v2"}
KEYWORDS = 3


def with_suggested_keywords(data, encoder):
    model = sortal.Tagger(data.labels, encoder=encoder, teacher="none").fit(data.texts)
    found = model.suggest_keywords(data.texts, KEYWORDS)
    return [{**label, "keywords": found[label["name"]]} for label in data.labels]


def pairs_table(folder, encoder):
    table = {}
    for data in (sets.load(folder, name) for name in PAPER_SETS):
        labels, column = with_suggested_keywords(data, encoder), data.name.removeprefix("huliu_")
        for text, topic in product(TEXT_EMBEDDINGS, TOPIC_EMBEDDINGS):
            model = sortal.Tagger(
                labels, encoder=encoder, text_embedding=text, topic_embedding=topic
            )
            scores = fitted_predictor(model, data.texts).predictions(data.texts).scores
            best = best_micro_f1(data.marks(data.gold), scores)
            table.setdefault((text, topic), {})[column] = best
    return [
        {"text": text, "topic": topic, **scores, "mean": np.mean([*scores.values()])}
        for (text, topic), scores in table.items()
    ]


def main():
    folder = sets.data_folder(__doc__)
    for name, encoder in ENCODERS.items():
        publish(name, pairs_table(folder, encoder))


if __name__ == "__main__":
    main()
