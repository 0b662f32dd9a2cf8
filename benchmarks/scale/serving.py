"""The server under load, and the cost of changing labels. Needs an otherwise idle machine."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.request import Request, urlopen

import sortal
from benchmarks import sets
from benchmarks.papers import external
from benchmarks.processes import SORTAL, measure, scratch_folder, serving, timed, write_texts
from benchmarks.results import publish

CLIENTS, OPEN_TEXTS = 32, 10_000


def call(port, method, path, body=None):
    """Raises at any status but 200."""
    data = body if isinstance(body, bytes | None) else json.dumps(body).encode()
    url, headers = f"http://127.0.0.1:{port}{path}", {"Content-Type": "application/json"}
    with urlopen(Request(url, data, headers, method=method)) as response:
        return json.load(response)


def megabytes(process):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return round(int(re.search(r"VmRSS:\s+(\d+)", status)[1]) * 1024 / 1e6)


def load(data, scratch):
    model = sortal.Classifier(data.labels).fit(data.texts).set_params(cache=False)
    model.save(scratch / "model")
    model.predict(data.texts[:8])
    library = timed(model.predict, data.texts)
    with (
        serving(scratch / "model", "--workspace", scratch) as (port, process),
        ThreadPoolExecutor(CLIENTS) as clients,
    ):
        for size in (1, 16, 1):
            bodies = [{"texts": data.texts[at : at + size]} for at in range(0, 2000, size)]
            seconds = timed(
                lambda b: list(clients.map(lambda x: call(port, "POST", "/predict", x), b)), bodies
            )
            yield {
                "texts a request": size,
                "texts a second": round(len(data.texts) / seconds),
                "of the library's rate": f"{library / seconds:.0%}",
                "memory afterwards, MB": megabytes(process),
            }


def editing(folder, scratch):
    texts = write_texts(scratch / "texts.jsonl", external.texts(folder, OPEN_TEXTS))
    with serving("--no-cache", "--workspace", scratch / "bench") as (port, _):
        call(port, "PUT", "/workbench/file?name=texts.jsonl", texts.read_bytes())
        fixed = {"file": call(port, "GET", "/workbench/state")["file"], "column": "text"}

        def sort_into(*names):
            """As the page does it."""
            labels = [{"name": name} for name in names]
            call(port, "PUT", "/workbench/settings", {**fixed, "several": False, "labels": labels})
            call(port, "GET", "/workbench/state")
            call(port, "GET", "/workbench/rows?view=review")

        names = ["politics", "sports", "science", "reviews", "music"]
        return [timed(sort_into, *names, last) for last in ("places", "geography")]


def retagging(folder, scratch):
    data = sets.load(folder, "reuters21578")
    source, half = write_texts(scratch / "news.jsonl", data.texts), len(data.names) // 2

    def run(path, names):
        command = ["tag", path, *(f"--label={name}" for name in names), "-o", scratch / "out.jsonl"]
        return measure(*SORTAL, *command, SORTAL_CACHE=scratch / "cache").seconds

    run(write_texts(scratch / "one.jsonl", ["A machine's first run builds the graph."]), ["graphs"])
    return run(source, data.names[:half]), run(source, data.names[half:])


def main():
    folder = sets.data_folder(__doc__)
    with scratch_folder() as scratch:
        publish("serving", list(load(sets.load(folder, "agnews"), scratch)))
        found = {
            "Editing a label in the workbench, 10,000 texts": editing(folder, scratch),
            "`sortal tag` with other topics, reuters21578": retagging(folder, scratch),
        }
    table = [
        {"": what, "first run, s": first, "again, s": again, "ratio": f"{again / first:.3f}"}
        for what, (first, again) in found.items()
    ]
    publish("again", table)


if __name__ == "__main__":
    main()
