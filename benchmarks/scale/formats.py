"""How the time and memory for each format grow with its rows. Needs an idle machine."""

import sys
from pathlib import Path

from benchmarks import sets
from benchmarks.papers import external
from benchmarks.processes import measure, scratch_folder
from benchmarks.results import publish
from sortal._io.tables import Table, save_rows

ROWS = 10_000
# What a run does to its file, without the model. The first pass is short, and loads the libraries.
_JOB = """
import sys, time
from pathlib import Path
from sortal._io.tables import read_table, save_rows

for path in map(Path, sys.argv[1:]):
    start = time.process_time()
    table = read_table(path)
    rows = (row | {"predicted": "billing", "confidence": 0.75} for row in table.rows())
    save_rows(path.with_stem("out"), [*table.columns, "predicted", "confidence"], rows, table)
print(time.process_time() - start)
"""


def saved(path, texts):
    rows = ({"id": f"{at:07}", "text": text, "stars": at % 5} for at, text in enumerate(texts))
    save_rows(path, ["id", "text", "stars"], rows, Table(Path(), [], list, ".jsonl"))
    return path


def growth(scratch, suffix, texts):
    """Runs of the two sizes take turns, so that a slow spell of the machine falls on both."""
    sizes = {"first": 10, "few": len(texts) // 10, "many": len(texts)}
    first, *files = (saved(scratch / f"{x}{suffix}", texts[:size]) for x, size in sizes.items())
    runs = [
        [measure(sys.executable, "-c", _JOB, first, path) for path in files]
        for _ in range(1 if suffix == ".xlsx" else 3)
    ]
    few, many = (min(float(run.output) for run in each) for each in zip(*runs, strict=True))
    return {
        "format": suffix,
        f"{len(texts):,} rows, s": many,
        f"times {len(texts) // 10:,}": many / few,
        f"peak MB, {len(texts) // 10:,} rows": round(runs[0][0].megabytes),
        f"peak MB, {len(texts):,} rows": round(runs[0][1].megabytes),
    }


def main():
    texts = external.texts(sets.data_folder(__doc__), 10 * ROWS)
    with scratch_folder() as scratch:
        suffixes = (".csv", ".tsv", ".jsonl", ".parquet", ".json", ".xlsx")
        publish("formats", [growth(scratch, suffix, texts) for suffix in suffixes])


if __name__ == "__main__":
    main()
