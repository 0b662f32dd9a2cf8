"""A first run at each speed: the whole command, with no cache. Needs an otherwise idle machine."""

import csv
from itertools import islice

from benchmarks import sets
from benchmarks.processes import SORTAL, measure, scratch_folder
from benchmarks.results import markdown, publish
from benchmarks.speed.three_speeds import distinct, write_csv
from sortal._model.predictor import SPEEDS

ROWS = 20_000


def labelled_rows(data, count):
    """Distinct texts and their gold. Halves are joined within a class, so each row has one."""
    pairs, classes = list(zip(data.texts, data.gold, strict=True)), sorted(set(data.gold))
    streams = [distinct([text for text, gold in pairs if gold == name], count) for name in classes]
    rows = (row for texts in zip(*streams, strict=True) for row in zip(texts, classes, strict=True))
    return zip(*islice(rows, count), strict=True)


def runs(data, count, scratch):
    texts, gold = labelled_rows(data, count)
    command = [*SORTAL, "classify", "--teacher=none", "--no-cache", "-o", scratch / "out.csv"]
    command += [f"--label={name}" for name in data.names]
    measure(*command, write_csv(scratch / "few.csv", texts[:20]))  # this may build the graphs
    source, seconds = write_csv(scratch / "in.csv", texts), {}
    for speed in SPEEDS:
        run = measure(*command, source, f"--speed={speed}")
        seconds[speed] = run.seconds
        with (scratch / "out.csv").open(newline="", encoding="utf-8-sig") as file:
            predicted = [row["predicted"] for row in csv.DictReader(file)]
        yield {
            "speed": speed,
            "seconds": run.seconds,
            "times `exact`": seconds["exact"] / run.seconds,
            "accuracy": sets.accuracy(gold, predicted),
            "peak memory, MB": round(run.megabytes),
        }


def main():
    parser = sets.parser(__doc__)
    parser.add_argument("--rows", type=int, default=ROWS, help="another number is only printed")
    given = parser.parse_args()
    with scratch_folder() as scratch:
        table = list(runs(sets.load(given.data, "agnews", None), given.rows, scratch))
    if given.rows == ROWS:
        publish("first_runs", table)
    else:
        print(markdown(table))


if __name__ == "__main__":
    main()
