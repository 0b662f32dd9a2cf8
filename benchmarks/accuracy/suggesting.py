"""Sorting with suggested labels, unedited, and finding a label that was left out."""

from sklearn.cluster import KMeans
from sklearn.metrics import normalized_mutual_info_score

import sortal
from benchmarks import sets
from benchmarks.papers import baselines
from benchmarks.results import publish
from sortal._estimators.fitting import fitting_sample
from sortal._estimators.suggesting import suggest_topics
from sortal._text.labels import gather

NAMES_SHOWN = 6


def suggested(data, known=()):
    _, texts = fitting_sample(data.texts, known, clean=True, seed=0)
    return [topic.label for topic in suggest_topics(texts, baselines.embedder(), known)]


def from_nothing(data):
    def information(groups):
        return 100 * normalized_mutual_info_score(data.gold, [str(each) for each in groups])

    labels, vectors = suggested(data), baselines.vectors(data.texts)
    runs = (KMeans(len(data.labels), n_init=4, random_state=seed) for seed in range(3))
    return {
        "set": data.name,
        "classes": len(data.labels),
        "suggested": len(labels),
        "NMI": information(sortal.classify(data.texts, labels, teacher="none")),
        "NMI, k-means": sum(information(run.fit_predict(vectors)) for run in runs) / 3,
        "the largest": "; ".join(label.name for label in labels[:NAMES_SHOWN]),
    }


def left_out(data, name):
    known = gather([each for each in data.names if each != name])
    found = suggested(data, known)
    given = sortal.classify(data.texts, [*known, *found], teacher="none")
    new = {label.name for label in found}
    taken = [gold for gold, x in zip(data.gold, given, strict=True) if x in new]
    return {
        "left out": name or "none",
        "suggested": "; ".join(label.name for label in found) or "nothing",
        "of its rows found, %": name and 100 * taken.count(name) / data.gold.count(name),
        "of the found that are its, %": name and 100 * taken.count(name) / max(len(taken), 1),
    }


def main():
    folder = sets.data_folder(__doc__)
    names = ("agnews", "dbpedia", "banking77", "yahoo")
    publish("suggesting", [from_nothing(sets.load(folder, name)) for name in names])
    agnews = sets.load(folder, "agnews")
    publish("left_out", [left_out(agnews, name) for name in (*agnews.names, None)])


if __name__ == "__main__":
    main()
