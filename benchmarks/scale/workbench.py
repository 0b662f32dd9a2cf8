"""The workbench on a large file: how soon it can be used, how fast it saves, and its memory.

Needs an otherwise idle machine.
"""

import re
import secrets
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import numpy as np

from benchmarks import sets
from benchmarks.papers import external
from benchmarks.processes import clocked, scratch_folder, serving, timed, write_texts
from benchmarks.results import publish
from tests import tiny_encoder

LABELS = ["politics", "sports", "science", "medicine", "product reviews", "music", "other"]
CORRECTIONS, PAUSE_SECONDS = 200, 0.05  # far faster than a person, so that refitting never rests
REAL_WIDTH = 384


class Page:
    """Makes the calls that the page makes."""

    def __init__(self, port, source):
        self.http = httpx.Client(base_url=f"http://127.0.0.1:{port}/workbench", timeout=600)
        self.path, self.shown = f"/projects/{secrets.token_hex(8)}", []
        file = self.call("PUT", f"/uploads?name={source.name}", content=source.read_bytes())
        file |= {"name": source.name, "reading": {}}
        self.call("POST", "/preview", json=file)
        asked = {"name": "Topic", "columns": ["text"], "labels": [{"name": x} for x in LABELS]}
        self.call("PUT", self.path, json=file | {"questions": [asked]})

    def call(self, method, path, **options):
        return self.http.request(method, path, **options).raise_for_status().json()

    def look(self):
        self.state = self.call("GET", self.path)
        return self.state["question"]

    def wait_until(self, condition):
        while not condition(question := self.look()):
            time.sleep(0.2)
        assert not question["problem"], question["problem"]

    def next_rows(self):
        found = self.call("POST", f"{self.path}/questions/1/rows/more", json={"shown": self.shown})
        self.shown = [row["row"] for row in found["rows"]]
        return [row for row in found["rows"] if row["labels"] and "text" in row]

    def act(self, do, **fields):
        body = {"id": secrets.token_hex(8), "client": "benchmark", "seen": 0}
        action = {"do": do, "question": 1, **fields}
        self.call("POST", f"{self.path}/actions", json=body | {"action": action})

    def keep_looking(self, is_over):
        """The share of its looks at which the model was at work."""
        busy = []
        while not is_over.wait(0.15):
            busy.append(not self.look()["is_settled"])
            self.call("POST", f"{self.path}/questions/1/rows/shown", json={"shown": self.shown})
        return np.mean(busy)

    def correct(self):
        """Every fourth row gets another label, and the rest are confirmed."""
        seconds, rows, is_over = [], [], threading.Event()
        with ThreadPoolExecutor(1) as beside:
            busy = beside.submit(self.keep_looking, is_over)
            while len(seconds) < CORRECTIONS:
                row = (rows := rows or self.next_rows()).pop()
                label = row["labels"][0]["label"]
                label = label if len(seconds) % 4 else label % len(LABELS) + 1
                answers = [{"row": row["row"], "labels": [label]}]
                seconds.append(timed(self.act, "answer", answers=answers))
                time.sleep(PAUSE_SECONDS)
            is_over.set()
        assert self.look()["checked"] == CORRECTIONS
        return 1000 * np.array(seconds), busy.result()


def peak_megabytes(process):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return round(int(re.search(r"VmHWM:\s+(\d+)", status)[1]) * 1024 / 1e6)


def measured(source, *flags, whole):
    with scratch_folder() as workspace, serving("--workspace", workspace, *flags) as (port, server):
        page, opening = clocked(Page, port, source)
        first = timed(page.wait_until, lambda x: x["waiting"] < page.state["size"])
        first += timed(page.next_rows)
        if whole:
            page.wait_until(lambda x: x["is_settled"])
        before = page.state["size"] - page.look()["waiting"]
        milliseconds, busy = page.correct()
        found = {
            "rows": f"{page.state['size']:,}",
            "upload, preview and store, s": opening,
            "then the first rows to review, s": first,
            "rows sorted when correcting began": f"{before:,}",
            "a correction is saved: median, ms": np.median(milliseconds),
            "95th percentile, ms": np.percentile(milliseconds, 95),
            "slowest, ms": milliseconds.max(),
            "time in which the model was at work meanwhile": f"{busy:.0%}",
        }
        if whole:
            caught_up = timed(page.wait_until, lambda x: x["is_settled"])
            file, download = clocked(page.http.post, f"{page.path}/downloads/results", json={})
            assert file.text.count('"person"') >= CORRECTIONS
            found["then every row has caught up, s"] = caught_up
            found["downloading the results, s"] = download
        return found | {"the server's peak memory, MB": peak_megabytes(server)}


def main():
    parser = sets.parser(__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--real", action="store_true", help="Sort all with the real encoder.")
    arguments = parser.parse_args()
    with scratch_folder() as scratch:
        source = write_texts(
            scratch / "texts.jsonl", external.texts(arguments.data, arguments.rows)
        )
        tiny_encoder.WIDTH = REAL_WIDTH
        quick = ["--encoder", tiny_encoder.build(scratch / "encoder"), "--max-tokens=16"]
        name, flags = ("real encoder", []) if arguments.real else ("one-layer encoder", quick)
        runs = {
            "while it is first sorted, real encoder": measured(source, "--no-cache", whole=False),
            f"once it is all sorted, {name}": measured(source, "--no-cache", *flags, whole=True),
        }
    figures = [*runs.values()][-1]
    table = [{"": what} | {name: run.get(what) for name, run in runs.items()} for what in figures]
    publish("workbench", table)


if __name__ == "__main__":
    main()
