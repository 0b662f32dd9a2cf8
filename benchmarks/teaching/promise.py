"""How often the cascade's promise fails, over many draws of its random sample.

The disagreements are real ones: those of a model with the recorded LLM of banking77.
"""

import math

import numpy as np

from benchmarks import sets
from benchmarks.results import publish
from benchmarks.teaching.recorded_llm import Collection
from sortal._methods import cascade

DRAWS = 2000


def disagreements(collection, **options):
    """For each row that the model decides, the surest first; and how many rows there are."""
    predictor, _ = collection.fitted(**options)
    found = predictor.predictions(collection.texts)
    answers = map(collection.answer, collection.texts)
    wrong = np.array([x not in (None, ours) for x, ours in zip(answers, found.labels, strict=True)])
    order = np.argsort(predictor.model.rule.doubt(found.scores), kind="stable")
    return wrong[order][np.array(found.decided_by)[order] == "model"], len(found)


def row(model, wrong, total, agreement):
    rows, allowed = len(wrong), math.floor((1 - agreement) * total)
    sampled, random = cascade.sample_size(rows, allowed), np.random.default_rng(0)
    left, asked = [], []
    for _ in range(DRAWS):
        places = random.permutation(rows)[:sampled]
        caught = places[wrong[places]]
        kept = cascade.rows_kept(rows, sampled, caught, allowed)
        left.append(wrong[:kept].sum() - (caught < kept).sum())
        asked.append(total - kept + (places < kept).sum())
    return {
        "model": model,
        "promised": f"{agreement:.0%}",
        "% of draws that fail": 100 * np.mean(np.array(left) > allowed),
        "mean agreement": 100 * (1 - np.mean(left) / total),
        "% of rows asked": 100 * np.mean(asked) / total,
    }


def main():
    collection, table = Collection(sets.data_folder(__doc__)), []
    for model, options in {"names alone": {"teacher": "none"}, "taught": {"budget": 1600}}.items():
        wrong, total = disagreements(collection, **options)
        table += [row(model, wrong, total, agreement) for agreement in (0.9, 0.95, 0.99)]
    publish("promise", table)


if __name__ == "__main__":
    main()
