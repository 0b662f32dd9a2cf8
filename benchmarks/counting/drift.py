"""How often the drift notice fires, with a new topic and without."""

import warnings

import numpy as np

import sortal
from benchmarks import sets
from benchmarks.results import publish

DRAWS, FITTED, NEW = 5, 1700, 1000


def notices_drift(model, texts):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        model.predict(texts)
    return any("drifted" in str(warning.message) for warning in caught)


def drift(data):
    """The new topic is a class, or a tenth of the classes, that fitting never saw."""
    texts, fired = np.array(data.texts, object), []
    for random in map(np.random.default_rng, range(DRAWS)):
        unseen = random.permutation(data.names)[: max(1, len(data.names) // 10)]
        is_new = np.isin(data.gold, unseen)
        old, new = random.permutation(texts[~is_new]), random.permutation(texts[is_new])
        model = sortal.Classifier(
            [name for name in data.names if name not in unseen], teacher="none"
        )
        model.fit_predictor(old[:FITTED])
        same = old[FITTED : FITTED + NEW]
        fired.append(
            [notices_drift(model, x) for x in ([*same[NEW // 5 :], *new[: NEW // 5]], same)]
        )
    with_topic, without = np.sum(fired, axis=0)
    return {
        "set": data.name,
        "a fifth on a new topic": f"{with_topic} of {DRAWS}",
        "a fresh sample": f"{without} of {DRAWS}",
    }


def main():
    folder = sets.data_folder(__doc__)
    publish(
        "drift",
        [drift(sets.load(folder, n, None)) for n in ("agnews", "yahoo", "20news", "banking77")],
    )


if __name__ == "__main__":
    main()
