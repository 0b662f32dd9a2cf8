"""Each set's own metric from the names alone, with the default settings and no teacher."""

from dataclasses import replace

import sortal
from benchmarks import sets
from benchmarks.results import publish
from sortal._estimators.fitting import fitting_sample
from sortal._text.cleaning import message
from sortal._text.texts import MAX_CHARACTERS, as_text

SETS = [
    *("yahoo", "agnews", "20news", "dbpedia", "yelp", "amazon", "sst2", "emotion", "banking77"),
    *("clinc150", "financial_phrasebank", "tweet_sentiment", "github_issues", "trec6", "sms_spam"),
    *("sib200_mixed", "gnad10_de"),
]
ENGLISH = SETS[:-2]


def fitted(labels, texts, y=None, **options):
    """With no teacher, and no student for the fast speeds."""
    return sortal.Classifier(labels, teacher="none", **options).fit_predictor(texts, y)


def cleaned(data):
    """The set as a fit on all of it cleans it, so that a fit on part needs no other vectors."""
    cleaning = fitting_sample(data.texts, [], clean=True, seed=0).cleaning
    texts = [as_text(cleaning.strip(message(text, MAX_CHARACTERS))) or "-" for text in data.texts]
    return replace(data, texts=texts)


def main():
    folder, table = sets.data_folder(__doc__), []
    for name in SETS:
        raw = sets.load(folder, name)
        data, half, auto = cleaned(raw), len(raw.texts) // 2, fitted(raw.labels, raw.texts)
        encoder = auto.model.encoder.id
        new = replace(data, texts=data.texts[half:], gold=data.gold[half:])
        ways = {
            "`similarity`": (fitted(data.labels, [], method="similarity", encoder=encoder), data),
            "no texts": (fitted(data.labels, [], encoder=encoder), data),
            "`auto`": (auto, raw),
            "`auto`, new rows": (fitted(data.labels, data.texts[:half]), new),
        }
        scores = {way: on.score(x.predictions(on.texts).labels) for way, (x, on) in ways.items()}
        table.append({"set": name, "metric": data.metric_name, **scores})
        print(table[-1], flush=True)
    publish("accuracy", table)


if __name__ == "__main__":
    main()
