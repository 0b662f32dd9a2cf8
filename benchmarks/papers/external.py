"""The external corpus that the benchmarks share. It is indexed once, into Sortal's cache folder."""

import gzip
import random

from platformdirs import user_cache_path

from benchmarks.processes import SORTAL, measure, scratch_folder, write_texts

SIZE = 15_000


def texts(folder, count=None):
    """In a seeded random order."""
    lines = []
    for path in sorted((folder / "external").glob("*.txt.gz")):
        with gzip.open(path, "rt", encoding="utf-8") as file:
            lines += [line.strip() for line in file]
    random.Random(0).shuffle(lines)
    return lines[:count]


def corpus(folder):
    path = user_cache_path("sortal-benchmarks", ensure_exists=True) / f"corpus-{SIZE}"
    if not path.exists():
        with scratch_folder() as scratch:
            source = write_texts(scratch / "texts.jsonl", texts(folder, SIZE))
            measure(*SORTAL, "index", source, "-o", path)
    return path
