"""The accuracy of the three speeds, on rows that the model was not fitted on."""

import numpy as np

import sortal
from benchmarks import sets
from benchmarks.results import publish
from sortal._model.predictor import SPEEDS


def accuracies(folder):
    for name in ("agnews", "yahoo", "dbpedia", "yelp", "sst2"):
        if name == "sst2":
            test, rest = sets.load(folder, name), sets.load(folder, name, None, split="train")
        else:
            test, rest = sets.load(folder, name), sets.load(folder, name, None, sets.QUICK_ROWS)
        model = sortal.Classifier(test.labels, teacher="none").fit(rest.texts)
        scores = {speed: test.score_of(model.set_params(speed=speed)) for speed in SPEEDS}
        in_haste = {
            f"fitted at {speed}": test.score_of(
                sortal.Classifier(test.labels, teacher="none", speed=speed).fit(rest.texts)
            )
            for speed in ("balanced", "fastest")
        }
        yield {
            "set": name,
            "fitted on": len(rest.texts),
            **scores,
            "sent to the encoder": 100 * share_sent(model, test.texts),
            "stated agreement": 100 * model.model_.student.agreement,
            **in_haste,
        }


def share_sent(model, texts):
    """At `balanced`."""
    fitted, fastest = model.model_, model.set_params(speed="fastest").predictor()
    scores = fastest.assess([*filter(None, map(fitted.prepare, texts))]).scores
    return np.mean(fitted.rule.margin(scores) <= fitted.student.cut_off)


def main():
    table = list(accuracies(sets.data_folder(__doc__)))
    publish("student", [*table, sets.mean_row(table, *list(table[0])[2:])])


if __name__ == "__main__":
    main()
