"""A base install in a fresh environment: its size, its start-up, and its memory on large files."""

import gzip
import random
import sys
from itertools import islice

from benchmarks import sets
from benchmarks.processes import measure, scratch_folder, write_texts
from benchmarks.results import ROOT, publish


def short_texts(folder):
    texts = {}
    for path in sorted((folder / "external").glob("*.txt.gz")):
        with gzip.open(path, "rt", encoding="utf-8") as file:
            texts.update(dict.fromkeys(line.strip() for line in file if 20 < len(line) < 90))
    return random.Random(0).sample(list(texts), 100_000)


def write_long_texts(path, texts, rows):
    with path.open("w", encoding="utf-8") as file:
        for start in range(rows):
            file.write(" ".join(islice(texts, start, start + 25_000))[:1_000_000] + "\n")
    return path


def main():
    parser = sets.parser(__doc__)
    parser.add_argument("--no-memory", action="store_true", help="leave out the long runs")
    given = parser.parse_args()
    texts = short_texts(given.data)
    with scratch_folder() as scratch:
        measure(sys.executable, "-m", "venv", scratch / "env")
        measure(scratch / "env/bin/pip", "install", ROOT)
        size = int(measure("du", "-sk", scratch / "env").output.split()[0]) * 1024 / 1e6
        sortal = scratch / "env/bin/sortal"
        help_seconds = sorted(measure(sortal, "--help").seconds for _ in range(5))[2]
        row = {"a fresh environment with Sortal, MB": round(size)}
        publish("weight", [row | {"`sortal --help`, median of 5, s": f"{help_seconds:.2f}"}])
        if given.no_memory:
            return

        def peak(source, labels=("politics", "sports", "business", "technology")):
            names = scratch / "labels.txt"
            names.write_text("\n".join(labels), "utf-8")
            options = ["--labels", names, "--no-cache", "-o", scratch / "out.jsonl"]
            command = (sortal, "classify", source, *options)
            return {
                f"`--teacher {teacher}`": round(measure(*command, "--teacher", teacher).megabytes)
                for teacher in ("none", "local")
            }

        many_labels = sorted(
            {word for text in texts for word in text.lower().split() if word.isalpha()}
        )
        found = {
            "100,000 short rows": peak(write_texts(scratch / "a.jsonl", texts)),
            "20,000 short rows and 1,000 labels": peak(
                write_texts(scratch / "a.jsonl", texts[:20_000]),
                random.Random(0).sample(many_labels, 1000),
            ),
            **{
                f"{rows:,} texts of 1 MB": peak(write_long_texts(scratch / "long.txt", texts, rows))
                for rows in (100, 1000)
            },
        }
    publish("memory", [{"peak memory, MB": what} | peaks for what, peaks in found.items()])


if __name__ == "__main__":
    main()
