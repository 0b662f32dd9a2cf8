"""`find` with a teacher that knows the truth: what it finds, how soon, and what `recall` promises.

Give tasks' names to rerun only those. `python -m benchmarks.teaching.chart` draws the curves.
"""

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

import sortal
from benchmarks import rare, sets
from benchmarks.results import publish, publish_some
from sortal._estimators.search import Search

TASKS = [*rare.REVIEWS, *rare.OTHERS]
BUDGET = 200
SEEDS = range(3)
CHARTED = range(0, 401, 20)  # rows asked
RECALLS = (0.8, 0.95)
DRAWS = 200
# For each simulated ranking, how many standard deviations a match scores above the other rows.
RANKINGS = {"no better than chance": 0, "fair": 1.5, "good": 3}


def search(task, **options):
    """Which rows it marks as matches, and whether each was one that it asked about, in order."""
    knows, answers = task.teacher(), []

    def teacher(texts):
        answers.extend(knows(texts))
        return knows(texts)

    found = sortal.find(task.texts, task.criterion, teacher=teacher, clean=False, **options)
    return np.array(found.matches), np.array(answers)


def classify(task, seed):
    teacher = task.teacher(task.criterion, "other")
    options = {"teacher": teacher, "budget": BUDGET, "clean": False, "seed": seed}
    labels = sortal.classify(task.texts, [task.criterion, "other"], **options)
    return np.array(labels) == task.criterion


def measure_finds(task):
    marked = np.array([search(task, budget=BUDGET, seed=seed)[0] for seed in SEEDS])
    classified = np.array([classify(task, seed) for seed in SEEDS])
    return {
        "set": task.name,
        "criterion": " ".join(task.criterion.split()[:6]),
        "true rows": int(task.truth.sum()),
        "`find` finds": (marked & task.truth).sum(axis=1).mean(),
        "precision": 100 * (marked & task.truth).sum() / max(marked.sum(), 1),
        "`classify` finds": (classified & task.truth).sum(axis=1).mean(),
    }


def relevance_feedback(task, most):
    """The answers in the order that TF-IDF asks for them, with 100 random rows taken for noes."""
    words = TfidfVectorizer(sublinear_tf=True).fit_transform([task.criterion, *task.texts])
    random, asked = np.random.default_rng(0), np.zeros(0, int)
    while len(asked) < most:
        waiting = np.setdiff1d(np.arange(len(task.texts)), asked)
        presumed = random.choice(waiting, 100, replace=False)
        known = words[np.r_[0, asked + 1, presumed + 1]]
        truths = np.r_[True, task.truth[asked], np.zeros(len(presumed), bool)]
        model = LogisticRegression(C=10, class_weight="balanced").fit(known, truths)
        asked = np.r_[asked, waiting[np.argsort(-model.decision_function(words[waiting + 1]))[:20]]]
    return task.truth[asked]


def measure_reviews(tasks):
    """The mean recall against rows asked, and what each promise takes."""
    ours, theirs, random, promises = [], [], [], []
    for task in tasks:
        for recall in RECALLS:
            marked, answers = search(task, recall=recall)
            promises.append(
                {
                    "set": task.name,
                    "promised": f"{recall:.0%}",
                    "recall": 100 * marked[task.truth].mean(),
                    "% of rows asked": 100 * len(answers) / len(task.texts),
                }
            )
        words = relevance_feedback(task, CHARTED[-1])
        ours.append([answers[:count].sum() / task.truth.sum() for count in CHARTED])
        theirs.append([words[:count].sum() / task.truth.sum() for count in CHARTED])
        random.append([count / len(task.texts) for count in CHARTED])
    means = zip(CHARTED, *(100 * np.mean(x, axis=0) for x in (ours, theirs, random)), strict=True)
    names = ("rows asked", "`find`", "TF-IDF relevance feedback", "random order")
    publish("find_curve", [dict(zip(names, row, strict=True)) for row in means])
    publish("find_recall", promises)


def simulate(lead, recall, random):
    """Whether the promise failed, and the share of 2,000 rows that were asked. 3% match."""
    truth = random.random(2000) < rare.SHARE
    answers = truth[np.argsort(-(lead * truth + random.standard_normal(len(truth))))].tolist()
    state = Search(len(answers), recall)
    while state.least_recall(0) < recall and len(state.answers) < len(answers):
        asked = len(state.answers)
        state.answers = answers[: asked + state.round_size(None, asked)]
    return sum(state.answers) < recall * sum(answers), len(state.answers) / len(answers)


def measure_stopping():
    random = np.random.default_rng(0)
    for ranking, lead in RANKINGS.items():
        for recall in RECALLS:
            failed, asked = 100 * np.mean([simulate(lead, recall, random) for _ in range(DRAWS)], 0)
            row = {"ranking": ranking, "promised": f"{recall:.0%}"}
            yield row | {"% of draws that fail": failed, "% of rows asked": asked}


def main():
    parser = sets.parser(__doc__)
    parser.add_argument("names", nargs="*", default=[*TASKS, "recall", "simulation"])
    given = parser.parse_args()
    with sets.without_judges_view():
        for name in given.names:
            if name == "recall":
                measure_reviews([rare.load(given.data, each) for each in rare.REVIEWS])
            elif name == "simulation":
                publish("find_stopping", list(measure_stopping()))
            else:
                publish_some("finds", [measure_finds(rare.load(given.data, name))], TASKS)


if __name__ == "__main__":
    main()
