"""`tag` with its own thresholds, and the topic-inference paper's twelve pairs. Needs WordNet."""

from itertools import product

import numpy as np
from sklearn.metrics import precision_recall_curve

import sortal
from benchmarks import sets
from benchmarks.results import publish
from sortal._estimators.topic_vectors import TOPIC_EMBEDDINGS
from sortal._io.defaults import ENCODER
from sortal._methods.cosines import TEXT_EMBEDDINGS

TARGETS = {"situation": 40, "comment": 30, "reuters21578": 52, "huliu_mp3": 55, "huliu_camera1": 44}
PAPER_SETS = [
    *(f"huliu_{name}" for name in ("camera1", "camera2", "cellphone", "dvd", "mp3")),
    "reuters21578",
]
ENCODERS = {"pairs_e5": ENCODER, "pairs_minilm": "sentence-transformers/all-MiniLM-L6-v2"}
KEYWORDS = 3


def best_micro_f1(gold, scores):
    """With the one threshold that the gold labels favour."""
    precision, recall, _ = precision_recall_curve(gold.ravel(), scores.ravel())
    return 100 * (2 * precision * recall / (precision + recall + 1e-12)).max()


def with_suggested_keywords(data, model):
    found = model.suggest_keywords(data.texts, KEYWORDS)
    return [{**label, "keywords": found[label["name"]]} for label in data.labels]


def default_row(data):
    model = sortal.Tagger(data.labels).fit(data.texts)
    gold, ours = data.marks(data.gold), data.marks(model.predict(data.texts))
    named = [at for at, name in enumerate(data.names) if name not in data.catch_alls]
    return {
        "set": data.name,
        "metric": data.metric_name,
        "score": data.score_of(model),
        "target": TARGETS.get(data.name),
        "micro F1": best_micro_f1(gold[:, named], ours[:, named]),
        "at the best threshold": best_micro_f1(
            gold[:, named], model.predict_proba(data.texts)[:, named]
        ),
    }


def pairs_table(folder, encoder):
    table = {}
    for data in (sets.load(folder, name) for name in PAPER_SETS):
        default = sortal.Tagger(data.labels, encoder=encoder).fit(data.texts)
        labels, column = with_suggested_keywords(data, default), data.name.removeprefix("huliu_")
        for text, topic in product(TEXT_EMBEDDINGS, TOPIC_EMBEDDINGS):
            ways = {"text_embedding": text, "topic_embedding": topic}
            model = sortal.Tagger(labels, encoder=encoder, **ways)
            model._fit(data.texts, distil=False)
            best = best_micro_f1(data.marks(data.gold), model.predict_proba(data.texts))
            table.setdefault((text, topic), {})[column] = best
        table.setdefault(("the default", "no gold"), {})[column] = data.score_of(default)
    return [
        {"text": text, "topic": topic, **scores, "mean": np.mean([*scores.values()])}
        for (text, topic), scores in table.items()
    ]


def main():
    folder = sets.data_folder(__doc__)
    rows = [default_row(sets.load(folder, name)) for name in dict.fromkeys([*TARGETS, *PAPER_SETS])]
    publish("tagging", [*rows, sets.mean_row(rows, "micro F1", "at the best threshold")])
    for name, encoder in ENCODERS.items():
        publish(name, pairs_table(folder, encoder))


if __name__ == "__main__":
    main()
