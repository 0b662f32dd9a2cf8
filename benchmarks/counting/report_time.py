"""How the report's time grows with the rows: one sorted file of reviews, repeated."""

import csv
import gzip
import json
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

import sortal
from benchmarks import sets
from benchmarks.results import publish

SIZES = (2000, 20_000, 200_000)  # the first fills the cache of vectors, and is not shown


def time_report(path, rows, size):
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(islice(cycle(rows), size))
    start = time.process_time()
    results = sortal.Results(path, column="text", threads=1)
    results.report(by=["date:week", "rating:1-2,3,4-5"], outcome="rating")
    return time.process_time() - start


def main():
    folder = sets.data_folder(__doc__)
    with gzip.open(folder / "ride_reviews" / "test.jsonl.gz", "rt", encoding="utf-8") as lines:
        rows = [json.loads(line) for line in lines]
    for row in rows:  # the recorded tags stand for a model's
        tags = row.pop("gold")
        row |= {"predicted": "|".join(tags), "confidence": "|".join(["0.9"] * len(tags))}
    with tempfile.TemporaryDirectory() as scratch:
        _, *seconds = (time_report(Path(scratch, "sorted.csv"), rows, size) for size in SIZES)
    table = [
        {"rows": f"{size:,}", "processor seconds": own, "times as long": own / seconds[0]}
        for size, own in zip(SIZES[1:], seconds, strict=True)
    ]
    publish("report_time", table)


if __name__ == "__main__":
    main()
