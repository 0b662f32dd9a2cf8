"""The verdict and the confidence against the truth, from the names and with 100 true labels."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit
from sortal._estimators.checking import RELIABLE

from benchmarks import sets
from benchmarks.accuracy.names import SETS, fitted
from benchmarks.results import publish
from sortal._estimators.fitting import Fitting, fitting_sample
from sortal._estimators.learning import from_person, learn
from sortal._methods.reliability import signals
from sortal._model.predictor import Predictor

LESSONS = 100


def outcome(predictor, texts, gold):
    """Whether each labelled row is right, and its confidence."""
    result = predictor.predictions(texts)
    rows = zip(result.labels, gold, result.confidence, strict=True)
    return np.array([(given == truth, sure) for given, truth, sure in rows if given]).T


def signals_of(predictor, data):
    labels, embedder = list(predictor.model.labels), predictor.embedder
    texts = fitting_sample(data.texts, labels, clean=True, seed=0).texts
    fit = Fitting(labels, texts, embedder, None).auto
    return signals(fit.head.probabilities(embedder.hold(texts).vectors), fit.agreement)


def line_through(points, accuracies):
    """The logistic regression of each set's accuracy on its signals."""

    def loss(line):
        odds = points @ line
        return -(accuracies @ log_expit(odds) + (1 - accuracies) @ log_expit(-odds))

    return minimize(loss, np.zeros(points.shape[1])).x


def main():
    folder, verdicts, confidences, points = sets.data_folder(__doc__), [], [], []
    for name in SETS:
        data = sets.load(folder, name)
        predictor = fitted(data.labels, data.texts)
        model, embedder = predictor.model, predictor.embedder
        right, sure = outcome(predictor, data.texts, data.gold)
        points.append(signals_of(predictor, data))
        verdicts.append(
            {
                "set": name,
                "accuracy": 100 * right.mean(),
                "`reliable_`": str(model.verdict.reliable),
                "cause": model.verdict.cause,
            }
        )
        lessons = from_person(data.texts, model.rule.read_truths(data.gold[:LESSONS]))
        taught = Predictor(learn(model, lessons, embedder), embedder)
        after, surer = outcome(taught, data.texts[LESSONS:], data.gold[LESSONS:])
        lower, upper = np.array_split(right[np.argsort(sure, kind="stable")], 2)
        confidences.append(
            {
                "set": name,
                "accuracy": 100 * right.mean(),
                "confidence": 100 * sure.mean(),
                "gap": 100 * abs(sure.mean() - right.mean()),
                "surer half": 100 * upper.mean(),
                "other half": 100 * lower.mean(),
                "taught: accuracy": 100 * after.mean(),
                "taught: confidence": 100 * surer.mean(),
                "taught: gap": 100 * abs(surer.mean() - after.mean()),
            }
        )
    points, accuracies = np.array(points), np.array([row["accuracy"] / 100 for row in verdicts])
    for at, row in enumerate(verdicts):
        others = np.arange(len(points)) != at
        estimate = expit(points[at] @ line_through(points[others], accuracies[others]))
        row |= {"estimate, set left out": 100 * estimate, "passes": str(estimate >= RELIABLE)}
    print("The line on all the sets:", line_through(points, accuracies).round(2))
    publish("verdicts", verdicts)
    publish("confidence", [*confidences, sets.mean_row(confidences, "gap", "taught: gap")])


if __name__ == "__main__":
    main()
