"""Kills at random moments. Whatever is left has to open, and be the old thing or the new."""

import json
import os
import random
import shutil
import sqlite3
import subprocess
import time
from contextlib import closing

import sortal
from benchmarks import sets
from benchmarks.papers import baselines
from benchmarks.processes import SORTAL, measure, scratch_folder
from benchmarks.results import publish
from sortal._engines.corpus import Corpus
from sortal._text.labels.answers import NON_ANSWER, Answers

KILLS, ROWS = {"classify": 18, "index": 16, "teach": 16}, 150


def write_rows(path, data, turn):
    rows = zip(data.texts[turn * ROWS :][:ROWS], data.gold[turn * ROWS :], strict=False)
    path.write_text("".join(json.dumps({"text": a, "gold": b}) + "\n" for a, b in rows))


def check(scratch):
    """Raises if anything is damaged."""
    rows = [json.loads(line) for line in (scratch / "out.jsonl").read_text().splitlines()]
    assert len(rows) == ROWS
    assert all(row["predicted"] or Answers([]).of(row["text"]) == NON_ANSWER for row in rows)
    assert sortal.load(scratch / "model").predict(["Where is my card?"])[0]
    corpus = Corpus(scratch / "corpus", baselines.embedder().spec)
    assert len({corpus[at] for at in range(len(corpus))}) > ROWS - 5
    with closing(sqlite3.connect(scratch / "cache" / "vectors.sqlite")) as cache:
        assert cache.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def main():
    data = sets.load(sets.data_folder(__doc__), "clinc150", None)
    moments, table = random.Random(0), []
    with scratch_folder() as scratch:
        source, model, labels = scratch / "in.jsonl", scratch / "model", scratch / "labels.json"
        labels.write_text(json.dumps(data.labels))
        commands = {
            "classify": [source, "--labels", labels, "-o", scratch / "out.jsonl", "--save", model],
            "index": [source, "-o", scratch / "corpus"],
            "teach": [model, source, "--save", model],
        }
        cache, seconds = {"SORTAL_CACHE": str(scratch / "cache")}, {}
        for turn, name in enumerate(["classify", *commands]):
            write_rows(source, data, turn)
            seconds[name] = measure(*SORTAL, name, *commands[name], **cache).seconds
        shutil.rmtree(model)  # `classify` refuses to save over a model that has been taught
        measure(*SORTAL, "classify", *commands["classify"], **cache)
        for name, wanted in KILLS.items():
            killed = 0
            while killed < wanted:
                write_rows(source, data, moments.randrange(30))
                command = [*SORTAL, name, *commands[name]]
                run = subprocess.Popen(command, stderr=subprocess.PIPE, env=os.environ | cache)
                time.sleep(seconds[name] * moments.uniform(0.4, 1))  # past the imports
                run.kill()
                _, messages = run.communicate()
                assert run.returncode in (0, -9), messages.decode()
                killed += run.returncode == -9
                check(scratch)
            measure(*SORTAL, name, *commands[name], **cache)
            table.append({"command": name, "kills that left everything whole": killed})
    publish("kills", table)


if __name__ == "__main__":
    main()
