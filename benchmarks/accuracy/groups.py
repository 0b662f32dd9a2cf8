"""Labels in groups, against the same labels flat."""

import sortal
from benchmarks import sets
from benchmarks.results import publish

# The top of each newsgroup's name, which is the first word of its label.
GROUPS = {"atheist": "religion", "society": "religion", "miscellaneous": "for sale"}


def groups(data):
    def group(name):
        top = (name or "-").split()[0]
        return GROUPS.get(top, top)

    truth = [*map(group, data.gold)]
    for title, labels in {
        "flat, rolled up": data.names,
        "in groups": [sortal.Label(name, group=group(name)) for name in data.names],
    }.items():
        given = sortal.classify(data.texts, labels, teacher="none")
        by_group = sets.accuracy(truth, [*map(group, given)])
        yield {"labels": title, "accuracy": data.score(given), "group accuracy": by_group}


def main():
    publish("groups", list(groups(sets.load(sets.data_folder(__doc__), "20news"))))


if __name__ == "__main__":
    main()
