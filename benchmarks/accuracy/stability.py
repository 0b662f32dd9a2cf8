"""How far the precision, the seed and the order of the rows move a score."""

from benchmarks import sets
from benchmarks.accuracy.names import fitted
from benchmarks.results import publish

SETS = ["sst2", "sms_spam", "clinc150", "agnews"]  # short texts, as each is encoded again in fp32
ROWS = 4000  # the seed changes nothing up to 3,000 texts


def main():
    folder, table = sets.data_folder(__doc__), []
    for name in SETS:
        data = sets.load(folder, name, ROWS)
        ways = {
            "as it comes": fitted(data.labels, data.texts),
            "fp32": fitted(data.labels, data.texts, precision="fp32"),
            "seed 1": fitted(data.labels, data.texts, seed=1),
            "rows reversed": fitted(data.labels, data.texts[::-1]),
        }
        scores = {way: data.score(x.predictions(data.texts).labels) for way, x in ways.items()}
        reliable = sorted({str(x.model.verdict.reliable) for x in ways.values()})
        row = {"set": name, "rows": len(data.texts), **scores}
        table.append(row | {"`reliable_`": " and ".join(reliable)})
    publish("stability", table)


if __name__ == "__main__":
    main()
