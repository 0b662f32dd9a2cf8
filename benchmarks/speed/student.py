"""The accuracy of the three speeds, on rows that the model was not fitted on."""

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
        model = sortal.Classifier(test.labels).fit(rest.texts)
        scores = {speed: test.score_of(model.set_params(speed=speed)) for speed in SPEEDS}
        agreement = 100 * model._model.student.agreement
        yield {"set": name, "fitted on": len(rest.texts), **scores, "stated agreement": agreement}


def main():
    table = list(accuracies(sets.data_folder(__doc__)))
    publish("student", [*table, sets.mean_row(table, *SPEEDS)])


if __name__ == "__main__":
    main()
