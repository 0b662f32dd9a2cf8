"""The server under load, and the cost of changing labels. Needs an otherwise idle machine."""

import json
import re
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from http.client import HTTPConnection
from pathlib import Path
from unittest import mock

import numpy as np

import sortal
from benchmarks import sets
from benchmarks.processes import SORTAL, measure, scratch_folder, serving, timed, write_texts
from benchmarks.results import markdown, publish

ROWS = 800


def megabytes(process):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return round(int(re.search(r"VmRSS:\s+(\d+)", status)[1]) * 1024 / 1e6)


def predict(port, texts):
    with closing(HTTPConnection("127.0.0.1", port)) as connection:
        body, headers = json.dumps({"texts": texts}), {"Content-Type": "application/json"}
        connection.request("POST", "/predict", body, headers)
        assert len(json.load(connection.getresponse())["results"]) == len(texts)


def load(data, scratch):
    model = sortal.Classifier(data.labels, teacher="none").fit(data.texts).set_params(cache=False)
    model.save(scratch / "model")
    model.predict(data.texts[:8])
    library = timed(model.predict, data.texts)
    with mock.patch("sortal._engines.encoders.engine._TOKENS_A_CALL", 0):
        singly = timed(model.predict, data.texts)
    with serving(scratch / "model", "--workspace", scratch) as (port, process):
        for clients, size in [(1, 1), (32, 1), (32, 16)]:
            parts = [data.texts[at : at + size] for at in range(0, len(data.texts), size)]
            with ThreadPoolExecutor(clients) as pool:
                start = time.perf_counter()
                waits = list(pool.map(partial(timed, predict, port), parts))
                seconds = time.perf_counter() - start
            yield {
                "clients": clients,
                "texts a request": size,
                "median, ms": round(1000 * np.median(waits)),
                "99th percentile, ms": round(1000 * np.percentile(waits, 99)),
                "texts a second": round(len(data.texts) / seconds),
                "of the library's rate": f"{library / seconds:.0%}",
                "of its rate with one text a call": f"{singly / seconds:.0%}",
                "memory afterwards, MB": megabytes(process),
            }


def retagging(folder, scratch):
    data = sets.load(folder, "reuters21578")
    source, half = write_texts(scratch / "news.jsonl", data.texts), len(data.names) // 2

    def run(path, names):
        command = [
            "tag",
            path,
            *(f"--label={name}" for name in names),
            "--teacher=none",
            "-o",
            scratch / "out.jsonl",
        ]
        return measure(*SORTAL, *command, SORTAL_CACHE=scratch / "cache").seconds

    run(write_texts(scratch / "one.jsonl", ["A machine's first run builds the graph."]), ["graphs"])
    return run(source, data.names[:half]), run(source, data.names[half:])


def main():
    parser = sets.parser(__doc__)
    parser.add_argument("--rows", type=int, default=ROWS, help="any other number is only printed")
    parser.add_argument("--again", action="store_true", help="time a change of labels instead")
    given = parser.parse_args()
    with scratch_folder() as scratch:
        if given.again:
            first, again = retagging(given.data, scratch)
            row = {"first run, s": first, "again, s": again, "ratio": f"{again / first:.3f}"}
            publish("again", [{"": "`sortal tag` with other topics, reuters21578", **row}])
        else:
            table = list(load(sets.load(given.data, "agnews", given.rows), scratch))
            publish("serving", table) if given.rows == ROWS else print(markdown(table))


if __name__ == "__main__":
    main()
