"""What a person's true labels add: chosen rows against random ones, and lopsided lessons.

A model is fitted on a set's first 2,000 rows, taught from one half, and scored on the other.
"""

import numpy as np

from benchmarks import sets
from benchmarks.results import publish
from sortal._estimators.learning import from_person, learn
from sortal._estimators.row_choice import texts_to_teach
from sortal._model.predictor import Predictor

NAMES = ["yahoo", "agnews", "20news", "dbpedia", "yelp", "amazon", "sst2", "emotion", "banking77"]
NAMES += [
    "clinc150",
    "financial_phrasebank",
    "tweet_sentiment",
    "github_issues",
    "trec6",
    "sms_spam",
]
LOPSIDED = ["agnews", "yahoo", "yelp", "banking77", "huliu_camera1"]
SPLITS = 3


class Split:
    def __init__(self, data, untaught, seed):
        self.data, self._untaught = data, untaught
        order = np.random.default_rng(seed).permutation(len(data.texts))
        self.pool, self._tested = np.array_split(order, 2)

    def taught(self, rows, predictor=None):
        model, embedder = (predictor or self._untaught).model, self._untaught.embedder
        truths = model.rule.read_truths([self.data.gold[row] for row in rows])
        lessons = from_person([self.data.texts[row] for row in rows], truths)
        return Predictor(learn(model, lessons, embedder), embedder, fitted_on_these=True)

    def taught_chosen(self, count, predictor=None):
        model = (predictor or self._untaught).model
        rows = {text: row for row in self.pool if (text := model.prepare(self.data.texts[row]))}
        picks = texts_to_teach(model, [*rows], self._untaught.embedder, count)
        return self.taught(np.array([*rows.values()])[picks], predictor)

    def score(self, predictor):
        texts, gold = ([x[row] for row in self._tested] for x in (self.data.texts, self.data.gold))
        tested = sets.LabelledSet(self.data.name, texts, gold, self.data.labels, self.data.metric)
        return tested.score(predictor.predictions(texts).labels)


def gains(split, untaught):
    fifty = split.taught_chosen(50)
    return {
        "untaught": split.score(untaught),
        "50 random": split.score(split.taught(split.pool[:50])),
        "50 chosen": split.score(fifty),
        "200 random": split.score(split.taught(split.pool[:200])),
        "50, then 150 chosen": split.score(split.taught_chosen(150, fifty)),
    }


def lopsided(split, untaught):
    """Lessons as people often give them: only rows that were wrong, or only rows of one label."""
    data = split.data
    gold = data.marks(data.gold)[split.pool]
    given = data.marks(untaught.predictions(data.texts).labels)[split.pool]
    wrong = split.pool[(given != gold).any(axis=1)]
    lessons = {
        "5 mistakes": wrong[:5],
        "50 mistakes": wrong[:50],
        "20 of one label": split.pool[gold[:, gold.sum(axis=0).argmax()]][:20],
    }
    scores = {title: split.score(split.taught(rows)) for title, rows in lessons.items()}
    return {"untaught": split.score(untaught)} | scores


def row(data, measure, splits):
    untaught = data.estimator(teacher="none").fit_predictor(data.texts)
    found = [measure(Split(data, untaught, seed), untaught) for seed in range(splits)]
    means = {key: np.mean([each[key] for each in found]) for key in found[0]}
    return {"set": data.name, "metric": data.metric_name} | means


def takeover(data):
    """A function that gives true labels, as the teacher of a set where the names fail."""
    truths = {
        " ".join(text.split()): gold for text, gold in zip(data.texts, data.gold, strict=True)
    }
    for budget in (20, 60):
        scores = []
        for seed in range(SPLITS):
            model = data.estimator(
                teacher=lambda x: [*map(truths.get, x)], budget=budget, seed=seed
            )
            scores.append(
                data.score(model.fit_predictor(data.texts).predictions(data.texts).labels)
            )
        yield {"budget": budget, "macro F1": np.mean(scores), "worst seed": min(scores)}


def main():
    folder = sets.data_folder(__doc__)
    publish("takeover", list(takeover(sets.load(folder, "sms_spam"))))
    table = [row(sets.load(folder, name), gains, SPLITS) for name in NAMES]
    publish("learning", [*table, sets.mean_row(table, *list(table[0])[2:])])
    publish("corrections", [row(sets.load(folder, name), lopsided, 1) for name in LOPSIDED])


if __name__ == "__main__":
    main()
