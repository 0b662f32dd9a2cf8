"""A real LLM as the teacher, from its recorded answers on banking77: budgets, and a cascade."""

import gzip
import json

import numpy as np

import sortal
from benchmarks import sets
from benchmarks.results import publish
from sortal._estimators.learning import Lesson, learn
from sortal._model import Source
from sortal._model.predictor import Predictor

BUDGETS = (200, 400, 800)
SEEDS = range(3)
AGREEMENT = 0.95


class Collection:
    """The test and train texts together. Only the test rows are scored."""

    def __init__(self, folder):
        self.test = sets.load(folder, "banking77", None)
        with gzip.open(folder / "banking77" / "teacher.jsonl.gz", "rt", encoding="utf-8") as file:
            records = [json.loads(line) for line in file]
        self.texts = [record["text"] for record in records]
        self.answers = {" ".join(x["text"].split()): x["answer"] for x in records}
        self.embedder = sortal.Classifier([]).open_embedder()

    def answer(self, text):
        return self.answers.get(" ".join(text.split()))

    def fitted(self, **options):
        """The predictor, and how many texts the teacher was asked about."""
        asked = []

        def teacher(texts):
            asked.extend(texts)
            return [self.answer(text) for text in texts]

        model = sortal.Classifier(self.test.labels, **{"teacher": teacher} | options)
        return model.fit_predictor(self.texts, embedder=self.embedder), len(asked)

    def scores(self, predictor):
        """Accuracy on the test rows, and agreement with the teacher on all that it answered."""
        given = dict(zip(self.texts, predictor.predictions(self.texts).labels, strict=True))
        agreed = [given[text] == x for text in self.texts if (x := self.answer(text))]
        return self.test.score([given[text] for text in self.test.texts]), 100 * np.mean(agreed)

    def taught_at_random(self, untaught, count, seed):
        rows = np.random.default_rng(seed).permutation(len(self.texts))[:count]
        texts = [self.texts[row] for row in rows]
        truths = untaught.rule.read_truths([*map(self.answer, texts)])
        lessons = [Lesson(texts[at], x, Source.TEACHER, 0.5) for at, x in truths.items()]
        return Predictor(learn(untaught, lessons, self.embedder), self.embedder)


def curve(collection):
    names = sortal.Classifier(collection.test.labels, teacher="none")
    accuracy, agreement = collection.scores(
        names.fit_predictor(collection.texts, embedder=collection.embedder)
    )

    def row(budget, asked, chosen, worst, random, agreement):
        share = 100 * asked / len(collection.texts)
        return {"budget": budget, "% of rows asked": share, "chosen rows": chosen} | {
            "worst seed": worst,
            "random rows": random,
            "agreement with the teacher": agreement,
        }

    yield row(0, 0, accuracy, None, accuracy, agreement)
    for budget in BUDGETS:
        fits = [collection.fitted(budget=budget, seed=seed) for seed in SEEDS]
        accuracies, agreements = zip(*(collection.scores(fit) for fit, _ in fits), strict=True)
        random = [
            collection.scores(collection.taught_at_random(names.model_, budget, seed))[0]
            for seed in SEEDS
        ]
        asked = np.mean([count for _, count in fits])
        means = (np.mean(accuracies), min(accuracies), np.mean(random), np.mean(agreements))
        yield row(budget, asked, *means)
    everything = collection.test.score([*map(collection.answer, collection.test.texts)])
    yield row("every row", len(collection.texts), everything, None, everything, 100.0)


def cascade(collection):
    for seed in SEEDS:
        predictor, asked = collection.fitted(agreement=AGREEMENT, seed=seed)
        accuracy, agreement = collection.scores(predictor)
        share = 100 * asked / len(collection.texts)
        yield {"seed": seed, "% of rows asked": share, "agreement": agreement, "accuracy": accuracy}


def main():
    collection = Collection(sets.data_folder(__doc__))
    publish("llm_cascade", list(cascade(collection)))
    publish("llm_curve", list(curve(collection)))


if __name__ == "__main__":
    main()
