"""The cost of indexing, and of facility location. Needs an otherwise idle machine."""

from benchmarks import sets
from benchmarks.papers import baselines, external
from benchmarks.processes import SORTAL, measure, scratch_folder, timed, write_texts
from benchmarks.results import publish
from sortal._methods.head import unit
from sortal._methods.selection import facility_location

# Vectors of the default's width at a fraction of its cost. Sortal's own share of the time and the
# memory, which is what could grow, is the same with any encoder.
QUICK_ENCODER = ["--encoder=sentence-transformers/all-MiniLM-L6-v2", "--max-tokens=16"]


def facility(some):
    embedder = baselines.embedder(cache=False)
    embedder.background()
    encoding = timed(embedder.hold, some)
    points = unit(embedder.hold(some).vectors - embedder.background().mean(axis=0))
    picking = timed(lambda: facility_location(points @ points.T.copy(), 500))
    row = {"encoding 5,000 texts, s": encoding, "picking 500, s": f"{picking:.2f}"}
    publish("facility", [{**row, "ratio": f"{picking / encoding:.3f}"}])


def indexing(texts):
    table = []
    with scratch_folder() as scratch:
        for size in (len(texts) // 10, len(texts)):
            source = write_texts(scratch / "texts.jsonl", texts[:size])
            run = measure(*SORTAL, "index", source, "-o", scratch / "corpus", *QUICK_ENCODER)
            disk = sum(path.stat().st_size for path in (scratch / "corpus").rglob("*.npy"))
            table.append(
                {
                    "texts": f"{size:,}",
                    "texts a second": round(size / run.seconds),
                    "peak memory, MB": round(run.megabytes),
                    "on disk, MB": round(disk / 1e6),
                }
            )
    publish("indexing", table)


def main():
    texts = external.texts(sets.data_folder(__doc__))
    facility(texts[:5000])
    indexing(texts)


if __name__ == "__main__":
    main()
