"""`tag` from the names alone, with its own thresholds, and with each of its steps taken out."""

from unittest import mock

import numpy as np
from sklearn.metrics import f1_score, precision_recall_curve

import sortal
from benchmarks import sets
from benchmarks.papers import baselines
from benchmarks.results import publish
from sortal._estimators.base import fitted_predictor
from sortal._methods import clauses
from sortal._model.passages import PassageReader
from sortal._text.labels import gather
from sortal._text.labels.phrasing import named, phrases

REVIEWS = [f"huliu_{name}" for name in ("camera1", "camera2", "cellphone", "dvd", "mp3")]
SETS = ["situation", "comment", "reuters21578", *REVIEWS]
ASPECTS = "sentihood"  # stands apart from the mean, and is the one set with sentiment
# The constants that switch each step off.
STEPS = {
    "mentions": {"_MENTION": 0},
    "rivalry": {"_MOST_RIVALRY": 0},
    "the allowance for chance": {"_LUCK": 0},
    "the whole text": {"_WHOLE_TEXT": 0},
    "the cap on dilution": {"_MOST_DILUTION": np.inf},
    "the everyday score": {"_EVERYDAY_WEIGHT": 0},
    "the strongest texts": {"_PEAK_WEIGHT": 0},
    "the share": {"_SHARE_WEIGHTS": (0, 0)},
    "how often texts name it": {"_EXPLICIT_WEIGHTS": (0, 0)},
    "learned directions": {"_MOST_LEARNED": 0},
}


def best_micro_f1(gold, scores):
    """With the one threshold that the gold labels favour."""
    precision, recall, _ = precision_recall_curve(gold.ravel(), scores.ravel())
    return 100 * (2 * precision * recall / (precision + recall + 1e-12)).max()


def figures(gold, scores):
    tagged, several = scores >= 0.5, gold.sum(axis=1) > 1
    return {
        "micro F1": 100 * f1_score(gold.ravel(), tagged.ravel()),
        "at the best threshold": best_micro_f1(gold, scores),
        "recall, several tags": 100 * tagged[several][gold[several]].mean(),
    }


def default_row(data, embedder):
    tagger = sortal.Tagger(data.labels, teacher="none")
    predictor = fitted_predictor(tagger, data.texts, embedder=embedder)
    found = predictor.predictions(data.texts)
    topics = [at for at, name in enumerate(data.names) if name not in data.catch_alls]
    row = {"set": data.name, "metric": data.metric_name}
    row["score"] = data.score(found.labels, found.scores)
    return row | figures(data.marks(data.gold)[:, topics], found.scores[:, topics]), predictor.model


def steps_taken_out(data, model, embedder):
    """The figures with all of the steps, and without each."""
    labels, texts = gather(data.labels), [model.prepare(text) or "-" for text in data.texts]
    gold = np.array([[x.name in tags for x in named(labels)] for tags in data.gold])
    vectors = embedder.means([phrases(label) for label in named(labels)])
    fixed = (vectors, embedder.decoys(), embedder.background())

    def scored(passages):
        return figures(gold, clauses.fit_clauses(*fixed, passages).scores(passages))

    reader = PassageReader(labels, 2, "clause")
    passages = reader.read(texts, [*map(reader.split, texts)], embedder.hold)
    reader.clauses = lambda sentence: [sentence]
    by_sentence = reader.read(texts, [*map(reader.split, texts)], embedder.hold)
    table = {"nothing": scored(passages), "clauses": scored(by_sentence)}
    for step, constants in STEPS.items():
        with mock.patch.multiple(clauses, **constants):
            table[step] = scored(passages)
    return table


def main():
    folder, rows, tables = sets.data_folder(__doc__), [], []
    for data in (sets.load(folder, name) for name in (*SETS, ASPECTS)):
        row, model = default_row(data, embedder := baselines.embedder())
        rows.append(row)
        tables.append(steps_taken_out(data, model, embedder))
    columns = list(tables[0]["nothing"])
    publish("tagging", [*rows[:-1], sets.mean_row(rows[:-1], *columns), rows[-1]])
    publish(
        "tagging_steps",
        [
            {"without": step} | {x: np.mean([each[step][x] for each in tables]) for x in columns}
            for step in tables[0]
        ],
    )


if __name__ == "__main__":
    main()
