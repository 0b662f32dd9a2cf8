"""How near a few calls come to an LLM's own score, on every set that has its answers recorded.

Give sets' names to rerun only those.
"""

import gzip
import json
from dataclasses import replace

import numpy as np

import sortal
from benchmarks import sets
from benchmarks.results import publish_some

NAMES = ["tweet_sentiment", "github_issues", "trec6", "survey_problems", "ride_reviews"]
BUDGETS = (100, 200, 400)
SEEDS = range(3)


def spaced(text):
    return " ".join(text.split())


class Recorded:
    """A set's first 2,000 rows, which run on into its train rows if it has too few."""

    def __init__(self, folder, name, threads=None):
        data = sets.load(folder, name)
        if len(data.texts) < sets.QUICK_ROWS and (folder / name / "train.jsonl.gz").exists():
            more = sets.load(folder, name, sets.QUICK_ROWS - len(data.texts), split="train")
            data = replace(data, texts=data.texts + more.texts, gold=data.gold + more.gold)
        with gzip.open(folder / name / "teacher.jsonl.gz", "rt", encoding="utf-8") as file:
            self._answers = {spaced(x["text"]): x["answer"] for x in map(json.loads, file)}
        self.data = data
        self.embedder = sortal.Classifier([], threads=threads).open_embedder()

    def teacher(self, texts):
        return [self._answers.get(spaced(text)) for text in texts]

    def fit(self, **options):
        """With no cleaning, so that the texts match the recording."""
        estimator = self.data.estimator(clean=False, **{"teacher": self.teacher} | options)
        return estimator.fit_predictor(self.data.texts, embedder=self.embedder)

    def score(self, predictor):
        return self.data.score(predictor.predictions(self.data.texts).labels)


def row(recorded):
    data = recorded.data
    found = {"set": data.name, "rows": len(data.texts), "metric": data.metric_name}
    found["no calls"] = recorded.score(recorded.fit(teacher="none"))
    with_judge = 0
    for budget in BUDGETS:
        fits = [recorded.fit(budget=budget, seed=seed) for seed in SEEDS]
        found[f"{budget} calls"] = np.mean([*map(recorded.score, fits)])
        with_judge += sum("judge" in fit.model.views for fit in fits)
    found["the LLM"] = data.score(recorded.teacher(data.texts))
    return found | {"runs that read the judge": f"{with_judge} of {len(BUDGETS) * len(SEEDS)}"}


def main():
    parser = sets.parser(__doc__)
    parser.add_argument("names", nargs="*", default=NAMES)
    given = parser.parse_args()
    for name in given.names:
        publish_some("llm_sets", [row(Recorded(given.data, name))], NAMES)


if __name__ == "__main__":
    main()
