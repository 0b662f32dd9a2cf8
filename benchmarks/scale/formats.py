"""How the time to write and read each format grows with its rows. Needs an idle machine."""

from pathlib import Path

from benchmarks import sets
from benchmarks.papers import external
from benchmarks.processes import scratch_folder, timed
from benchmarks.results import publish
from sortal._io.tables import Table, read_table, save_rows

ROWS = 10_000


def round_trip(path, texts):
    rows = [{"id": f"{at:07}", "text": text, "stars": at % 5} for at, text in enumerate(texts)]
    save_rows(path, list(rows[0]), rows, Table(Path(), [], list, ".jsonl"))
    assert sum(1 for _ in read_table(path).rows()) == len(texts)


def main():
    texts, table = external.texts(sets.data_folder(__doc__), 10 * ROWS), []
    with scratch_folder() as scratch:
        for suffix in (".csv", ".tsv", ".xlsx", ".parquet", ".json", ".jsonl"):
            path = scratch / f"table{suffix}"
            few, many = (
                min(timed(round_trip, path, some) for _ in range(3))
                for some in (texts[:ROWS], texts)
            )
            table.append({"format": suffix, "100,000 rows, s": many, "times 10,000": many / few})
    publish("formats", table)


if __name__ == "__main__":
    main()
