"""Each set's own metric with the default settings, and how well confidence ranks errors."""

import numpy as np

import sortal
from benchmarks import sets
from benchmarks.results import publish

TARGETS = {
    "yahoo": 65,
    "agnews": 86,
    "20news": 58.5,
    "dbpedia": 93,
    "yelp": 95,
    "amazon": 94,
    "sst2": 87.5,
    "emotion": 26,
    "banking77": 66,
    "clinc150": 74,
    "financial_phrasebank": 55,
    "gnad10_de": None,
    "trec6": None,
    "sms_spam": None,
}
FEWEST_NEW_ROWS = 500


def confidence_row(data, model):
    confidence = model.predict_proba(data.texts).max(axis=1)
    right = np.array(model.predict(data.texts)) == np.array(data.gold)
    lower, upper = np.array_split(right[np.argsort(confidence, kind="stable")], 2)
    return {
        "set": data.name,
        "accuracy, surer half": 100 * upper.mean(),
        "accuracy, other half": 100 * lower.mean(),
        "accuracy, all": 100 * right.mean(),
        "mean confidence": 100 * confidence.mean(),
    }


def main():
    folder = sets.data_folder(__doc__)
    scores, confidences = [], []
    for name, target in TARGETS.items():
        data = sets.load(folder, name)
        new = sets.load(folder, name, start=sets.QUICK_ROWS)
        options = {"encoder": "multilingual"} if name.endswith("_de") else {}
        model = sortal.Classifier(data.labels, **options).fit(data.texts)
        alone = sortal.Classifier(data.labels, **options).fit([])
        plain = sortal.classify(data.texts, data.labels, method="similarity", **options)
        has_new = len(new.texts) >= FEWEST_NEW_ROWS
        scores.append(
            {
                "set": name,
                "metric": data.metric_name,
                "`similarity`": data.score(plain),
                "names alone": data.score(alone.predict(data.texts)),
                "`auto`": data.score(model.predict(data.texts)),
                "target": target,
                "`auto`, new rows": new.score(model.predict(new.texts)) if has_new else None,
            }
        )
        confidences.append(confidence_row(data, model))
    publish("accuracy", scores)
    publish("confidence", confidences)


if __name__ == "__main__":
    main()
