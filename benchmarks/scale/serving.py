"""The server under load and through swaps of its model, and the cost of changing labels.

Its timings need an otherwise idle machine.
"""

import json
import re
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path

import numpy as np

import sortal
from benchmarks import sets
from benchmarks.processes import (
    SORTAL,
    clocked,
    measure,
    scratch_folder,
    serving,
    timed,
    write_texts,
)
from benchmarks.results import markdown, publish

ROWS = 800
CLIENTS = 32
SWAPS = 20


def megabytes(process):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return round(int(re.search(r"VmRSS:\s+(\d+)", status)[1]) * 1024 / 1e6)


def predict(connection, texts):
    body = json.dumps({"texts": texts}).encode()
    connection.request("POST", "/predict", body, {"Content-Type": "application/json"})
    answer = json.load(connection.getresponse())
    assert len(answer["results"]) == len(texts)
    return answer


def send_all(port, requests, clients, keep_alive):
    """Each request's time. A client waits for one answer before it takes the next request."""
    waiting = iter(requests)

    def send(_):
        waits = []
        with closing(HTTPConnection("127.0.0.1", port)) as connection:
            for texts in waiting:
                waits.append(timed(predict, connection, texts))
                if not keep_alive:
                    connection.close()
        return waits

    with ThreadPoolExecutor(clients) as pool:
        return [wait for waits in pool.map(send, range(clients)) for wait in waits]


def load(data, scratch):
    model = sortal.Classifier(data.labels, teacher="none").fit(data.texts).set_params(cache=False)
    model.save(scratch / "model")
    model.predict(data.texts[:8])
    library = timed(model.predict, data.texts)
    loads = [(1, 1, True), (CLIENTS, 1, True), (CLIENTS, 1, False), (CLIENTS, 16, True)]
    with serving(scratch / "model", "--workspace", scratch) as (port, process):
        send_all(port, [[text] for text in data.texts[:64]], CLIENTS, keep_alive=True)
        for clients, size, keep_alive in loads:
            parts = [data.texts[at : at + size] for at in range(0, len(data.texts), size)]
            waits, seconds = clocked(send_all, port, parts, clients, keep_alive)
            yield {
                "clients": clients,
                "texts a request": size,
                "connections": "kept" if keep_alive else "new each time",
                "median, ms": round(1000 * np.median(waits)),
                "99th percentile, ms": round(1000 * np.percentile(waits, 99)),
                "texts a second": round(len(data.texts) / seconds),
                "of the library's rate": f"{library / seconds:.0%}",
                "memory afterwards, MB": megabytes(process),
            }


def swap_under_load(data, scratch):
    """Each model's labels end in its number, so a reply shows whose every answer is."""

    def save(number):
        labels = [f"{name} {number}" for name in data.names[:10]]
        sortal.Classifier(labels, teacher="none").fit([]).save(scratch / "model")

    replies = []  # each one's fingerprint, and the numbers of its labels
    failures = []
    done = threading.Event()

    def ask_until_done(client):
        texts = data.texts[client : client + (1, 2, 4, 20)[client % 4]]
        with closing(HTTPConnection("127.0.0.1", port)) as connection:
            while not done.is_set():
                try:
                    answer = predict(connection, texts)
                except (OSError, KeyError, ValueError) as error:
                    failures.append(error)
                    connection.close()
                    continue
                numbers = {int(x["predicted"].split()[-1]) for x in answer["results"]}
                replies.append((answer["model"], frozenset(numbers)))

    save(0)
    with (
        serving(scratch / "model", "--workspace", scratch) as (port, _),
        ThreadPoolExecutor(CLIENTS) as pool,
    ):
        clients = pool.map(ask_until_done, range(CLIENTS))
        try:
            for number in range(1, SWAPS + 1):
                save(number)
                deadline = time.monotonic() + 120
                while not any(number in numbers for _, numbers in replies[-200:]):
                    assert time.monotonic() < deadline, f"model {number} was never served"
                    time.sleep(0.05)
        finally:
            done.set()
        list(clients)
    owners = dict(replies)
    return {
        "clients": CLIENTS,
        "swaps": SWAPS,
        "models seen": len(owners),
        "replies": len(replies),
        "failed requests": len(failures),
        "replies not wholly their fingerprint's": sum(
            len(numbers) > 1 or numbers != owners[model] for model, numbers in replies
        ),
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
    parser.add_argument("--swaps", action="store_true", help="swap the model under load instead")
    given = parser.parse_args()
    with scratch_folder() as scratch:
        if given.swaps:
            publish("swaps", [swap_under_load(sets.load(given.data, "banking77", 64), scratch)])
        elif given.again:
            first, again = retagging(given.data, scratch)
            row = {"first run, s": first, "again, s": again, "ratio": f"{again / first:.3f}"}
            publish("again", [{"": "`sortal tag` with other topics, reuters21578", **row}])
        else:
            table = list(load(sets.load(given.data, "agnews", given.rows), scratch))
            publish("serving", table) if given.rows == ROWS else print(markdown(table))


if __name__ == "__main__":
    main()
