"""The time of `sortal run` with one question, and with three. Needs an otherwise idle machine."""

import json

from benchmarks import sets
from benchmarks.processes import SORTAL, measure, scratch_folder, write_texts
from benchmarks.results import publish

REPEATS = 2
REGION = {"labels": ["Europe", "Asia", "Africa", "the Americas"]}
TONE = {"labels": ["good news", "bad news"]}
MENTIONS = {"kind": "tag", "labels": ["money", "elections", "computers", "football"]}


def main():
    parser = sets.parser(__doc__)
    parser.add_argument("--rows", type=int, default=2000)
    given = parser.parse_args()
    data = sets.load(given.data, "agnews", given.rows)
    one = {"topic": {"labels": data.labels}}
    cases = {
        "one question": one,
        "three questions": one | {"region": REGION, "tone": TONE},
        "one question, which tags": {"mentions": MENTIONS},
        "three, one of them tags": one | {"region": REGION, "mentions": MENTIONS},
    }
    with scratch_folder() as scratch:
        rows = write_texts(scratch / "rows.jsonl", data.texts)
        few = write_texts(scratch / "few.jsonl", data.texts[:5])

        def seconds(questions, source):
            (file := scratch / "questions.json").write_text(json.dumps(questions))
            flags = ["--teacher=none", "--no-cache", "-o", scratch / "out.jsonl"]
            return measure(*SORTAL, "run", file, source, *flags, "--save", scratch / "set").seconds

        seconds(cases["three, one of them tags"], few)  # a machine's first run builds the graph
        turns = [[seconds(questions, rows) for questions in cases.values()] for _ in range(REPEATS)]
    times = dict(zip(cases, map(min, zip(*turns, strict=True)), strict=True))
    table = [
        {"": name, "seconds": each, "against one": f"{each / times['one question']:.2f}x"}
        for name, each in times.items()
    ]
    publish("questions", table)


if __name__ == "__main__":
    main()
