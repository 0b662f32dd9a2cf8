"""The three speeds from file to file, and at scale. Needs an otherwise idle machine."""

import csv

import sortal
from benchmarks import sets
from benchmarks.papers import baselines
from benchmarks.processes import SORTAL, measure, scratch_folder, timed
from benchmarks.results import publish
from sortal._engines.encoders.files import read_tokenizer
from sortal._engines.encoders.hub import folder_of

ROWS = {"exact": 4000, "balanced": 12_000, "fastest": 300_000}


def distinct(texts, count):
    """No set is large enough, so each row joins the start of one text to the end of another."""
    halves = [(w[: len(w) // 2], w[len(w) // 2 :]) for w in map(str.split, dict.fromkeys(texts))]
    for at in range(count):
        turn, first = divmod(at, len(halves))
        yield " ".join(halves[first][0] + halves[(first + turn) % len(halves)][1])


def write_csv(path, texts):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("id", "text")])
        csv.writer(file).writerows(enumerate(texts))
    return path


def predicting(model, texts, speed, scratch):
    source, options = write_csv(scratch / "in.csv", texts), ["--no-cache", f"--speed={speed}"]
    return measure(*SORTAL, "predict", model, source, "-o", scratch / "out.csv", *options)


def rates(data, model, scratch):
    found = {
        speed: rows / predicting(model, distinct(data.texts, rows), speed, scratch).seconds
        for speed, rows in ROWS.items()
    }
    tokenizer = read_tokenizer(folder_of(baselines.embedder().spec))
    found["the tokenizer alone"] = len(data.texts) / min(
        timed(tokenizer.encode_batch_fast, data.texts) for _ in range(3)
    )
    return found


def ratios(found):
    return [
        {
            "": name,
            "texts a second": f"{rate:,.0f}",
            "times `exact`": rate / found["exact"],
            "of the tokenizer": f"{rate / found['the tokenizer alone']:.0%}",
        }
        for name, rate in found.items()
    ]


def million(data, model, scratch):
    for rows in (100_000, 1_000_000):
        run = predicting(model, distinct(data.texts, rows), "fastest", scratch)
        yield {
            "rows": f"{rows:,}",
            "texts a second": f"{rows / run.seconds:,.0f}",
            "peak memory, MB": round(run.megabytes),
        }


def main():
    parser = sets.parser(__doc__)
    parser.add_argument("--rates-only", action="store_true", help="leave out the runs at scale")
    given = parser.parse_args()
    folder = given.data
    data = sets.load(folder, "agnews", None)
    with scratch_folder() as scratch:
        model = scratch / "model"
        sortal.Classifier(data.labels, teacher="none").fit(data.texts).save(model)
        publish("speeds", ratios(rates(data, model, scratch)))
        if not given.rates_only:
            publish("million", list(million(data, model, scratch)))


if __name__ == "__main__":
    main()
