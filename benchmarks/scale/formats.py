"""How the time and memory for each format grow with its rows. Needs an idle machine."""

import sys
from pathlib import Path

import pandas as pd
import pyreadstat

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
    out = path.with_name(f"out{table.format}")
    save_rows(out, [*table.columns, "predicted", "confidence"], rows, table)
print(time.process_time() - start)
"""


# How each format that Sortal only reads writes a record, from its number and its text.
_RECORDS = {
    ".ris": "TY  - JOUR\nTI  - Paper {}\nAB  - {}\nPY  - 2024\nER  - \n\n",
    ".ciw": "PT J\nTI Paper {}\nAB {}\nPY 2024\nER\n\n",
    ".nbib": "PMID- {}\nTI  - A paper\nAB  - {}\nDP  - 2024\n\n",
    ".txt": "3/14/26, 09:10 - User {}: {}\n",
}


def saved(path, texts):
    if path.suffix in _RECORDS:
        records = map(_RECORDS[path.suffix].format, range(len(texts)), texts)
        path.write_text("".join(records), "utf-8")
        return path
    if path.suffix == ".sav":
        frame = pd.DataFrame({"id": range(len(texts)), "text": [text[:200] for text in texts]})
        pyreadstat.write_sav(frame, path, row_compress=True)
        return path
    rows = ({"id": f"{at:07}", "text": text, "stars": at % 5} for at, text in enumerate(texts))
    save_rows(path, ["id", "text", "stars"], rows, Table(Path(), [], list, ".jsonl"))
    return path


def growth(scratch, suffix, texts):
    """Runs of the two sizes take turns, so that a slow spell of the machine falls on both."""
    sizes = {"first": 10, "few": len(texts) // 10, "many": len(texts)}
    first, *files = (saved(scratch / f"{x}{suffix}", texts[:size]) for x, size in sizes.items())
    runs = [
        [measure(sys.executable, "-c", _JOB, first, path) for path in files]
        for _ in range(1 if suffix == ".xlsx" else 2)
    ]
    few, many = (min(float(run.output) for run in each) for each in zip(*runs, strict=True))
    return {
        "format": "a chat" if suffix == ".txt" else suffix,
        f"{len(texts):,} rows, s": many,
        f"times {len(texts) // 10:,}": many / few,
        f"peak MB, {len(texts) // 10:,} rows": round(runs[0][0].megabytes),
        f"peak MB, {len(texts):,} rows": round(runs[0][1].megabytes),
    }


def main():
    texts = external.texts(sets.data_folder(__doc__), 10 * ROWS)
    with scratch_folder() as scratch:
        suffixes = (".csv", ".tsv", ".jsonl", ".parquet", ".json", ".xlsx", ".sav", *_RECORDS)
        publish("formats", [growth(scratch, suffix, texts) for suffix in suffixes])


if __name__ == "__main__":
    main()
