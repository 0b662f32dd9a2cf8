"""The accuracy of `sortal.pipeline`, which scores each text alone."""

import sortal
from benchmarks import sets
from benchmarks.results import publish


def pipeline(data):
    run, row = sortal.pipeline(cache=True), {"set": data.name}
    for title, template in {
        "no template": None,
        "`This example is {}.`": "This example is {}.",
    }.items():
        answers = run(data.texts, data.names, hypothesis_template=template)
        row[title] = data.score([answer["labels"][0] for answer in answers])
    return row | {
        "`classify`": data.score(sortal.classify(data.texts, data.labels, teacher="none"))
    }


def main():
    folder = sets.data_folder(__doc__)
    names = ("agnews", "yahoo", "yelp", "sst2", "banking77")
    publish("pipeline", [pipeline(sets.load(folder, name)) for name in names])


if __name__ == "__main__":
    main()
