"""Learning curves: a model that is taught true labels from the training split."""

import copy

import numpy as np

import sortal
from benchmarks import sets
from benchmarks.papers import baselines
from benchmarks.results import publish
from sortal._methods.head import unit
from sortal._methods.selection import MOST_CANDIDATES, worth_teaching

SIZES, DRAWS = (1, 2, 4, 8, 16, 32, 64), 3


def alone(texts, gold, tests):
    """A head that has only the true labels to go on."""
    taught, new = baselines.vectors(texts), baselines.vectors(tests)
    head = baselines.linear_head().fit(unit(taught - new.mean(axis=0)), gold)
    return head.predict(unit(new - new.mean(axis=0))).tolist()


def curve(test, pool):
    untaught = sortal.Classifier(test.labels)
    untaught._fit(test.texts, distil=False)

    def scores(rows):
        texts, gold = [pool.texts[at] for at in rows], [pool.gold[at] for at in rows]
        taught = copy.copy(untaught).teach(texts, gold)
        return test.score_of(taught), test.score(alone(texts, gold, test.texts))

    vectors, classes = baselines.vectors(pool.texts), len(test.labels)
    confidence = untaught.predict_proba(pool.texts).max(axis=1)
    suggested = worth_teaching(vectors, confidence, vectors[:0], max(SIZES) * classes)
    orders = [np.random.default_rng(seed).permutation(len(vectors)) for seed in range(DRAWS)]
    for size in SIZES:
        taught, own = np.mean([scores(order[: size * classes]) for order in orders], axis=0)
        yield {
            "set": test.name,
            "labels a class": size,
            "untaught": test.score_of(untaught),
            "those labels alone": own,
            "taught random rows": taught,
            "taught suggested rows": scores(suggested[: size * classes])[0],
        }


def takeover(folder):
    """sms_spam has no training split, so the lessons come from past the rows that are scored."""
    test = sets.load(folder, "sms_spam")
    pool = sets.load(folder, "sms_spam", start=sets.QUICK_ROWS)
    untaught, gold = sortal.Classifier(test.labels).fit(test.texts), np.array(pool.gold)
    for size in (0, 4, 8, 16):
        scores = []
        for random in map(np.random.default_rng, range(10)):
            rows = [
                at
                for n in test.names
                for at in random.choice(np.flatnonzero(gold == n), size, False)
            ]
            model = copy.copy(untaught).teach([pool.texts[at] for at in rows], gold[rows])
            scores.append(test.score_of(model))
        yield {"labels a class": size, "macro F1": np.mean(scores), "worst draw": min(scores)}


def corrections(folder):
    """Lessons as people often give them: only rows that were wrong, or only rows of one label."""
    for name in ("agnews", "yahoo", "yelp", "banking77", "huliu_mp3", "reuters21578"):
        whole = sets.load(folder, name, 2 * sets.QUICK_ROWS)
        half = min(sets.QUICK_ROWS, len(whole.texts) // 2)
        test, pool = sets.load(folder, name, half), sets.load(folder, name, half, half)
        untaught = test.estimator()
        untaught._fit(test.texts, distil=False)
        gold = pool.marks(pool.gold)
        wrong = np.flatnonzero((pool.marks(untaught.predict(pool.texts)) != gold).any(axis=1))
        lessons = {
            "5 mistakes": wrong[:5],
            "50 mistakes": wrong[:50],
            "20 of one label": np.flatnonzero(gold[:, gold.sum(axis=0).argmax()])[:20],
            "200 at random": range(200),
        }
        row = {"set": name, "metric": test.metric_name, "untaught": test.score_of(untaught)}
        for title, rows in lessons.items():
            texts, truths = [pool.texts[at] for at in rows], [pool.gold[at] for at in rows]
            row[title] = test.score_of(copy.copy(untaught).teach(texts, truths))
        yield row


def main():
    folder, table = sets.data_folder(__doc__), []
    for name in ("yahoo", "banking77"):
        pool = sets.load(folder, name, MOST_CANDIDATES, split="train")
        table += curve(sets.load(folder, name), pool)
    publish("learning", table)
    publish("corrections", list(corrections(folder)))
    publish("takeover", list(takeover(folder)))


if __name__ == "__main__":
    main()
