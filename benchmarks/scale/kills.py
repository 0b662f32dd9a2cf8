"""Kills at random moments. Whatever is left has to open, and be the old thing or the new."""

import json
import os
import random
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
from sortal._text.labels import gather
from sortal._text.labels.answers import NON_ANSWER, Answers

KILLS, ROWS = {"classify": 18, "index": 16, "teach": 16}, 150


def write_rows(path, data, turn):
    rows = zip(data.texts[turn * ROWS :][:ROWS], data.gold[turn * ROWS :], strict=False)
    path.write_text("".join(json.dumps({"text": a, "gold": b}) + "\n" for a, b in rows))


def check(scratch, answers):
    """Raises if anything is damaged."""
    rows = [json.loads(line) for line in (scratch / "out.jsonl").read_text().splitlines()]
    assert len(rows) == ROWS
    for row in rows:  # a non-answer gets no label, and every other text gets one
        assert bool(row["predicted"]) == (answers.of(row["text"]) != NON_ANSWER), row
    assert sortal.load(scratch / "model").predict(["Where is my card?"])[0]
    corpus = Corpus(scratch / "corpus", baselines.embedder().spec)
    assert len({corpus[at] for at in range(len(corpus))}) > ROWS - 5
    with closing(sqlite3.connect(scratch / "cache" / "vectors.sqlite")) as cache:
        assert cache.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def main():
    data = sets.load(sets.data_folder(__doc__), "clinc150", None)
    moments, answers, table = random.Random(0), Answers(gather(data.labels)), []
    with scratch_folder() as scratch:
        source, model, labels = scratch / "in.jsonl", scratch / "model", scratch / "labels.json"
        labels.write_text(json.dumps(data.labels))
        commands = {
            "classify": [source, "--labels", labels, "-o", scratch / "out.jsonl", "--save", model],
            "index": [source, "-o", scratch / "corpus"],
            "teach": [model, source, "--save", model],
        }
        cache = {"SORTAL_CACHE": str(scratch / "cache")}
        write_rows(source, data, 0)
        for name in ("classify", "index"):  # these make what `check` opens
            measure(*SORTAL, name, *commands[name], **cache)
        # `teach` goes last, since `classify` refuses to save over a model that has been taught.
        for turn, (name, wanted) in enumerate(KILLS.items(), start=1):
            write_rows(source, data, turn)
            seconds = measure(*SORTAL, name, *commands[name], **cache).seconds
            killed = 0
            while killed < wanted:
                write_rows(source, data, moments.randrange(30))
                command = [*SORTAL, name, *commands[name]]
                run = subprocess.Popen(command, stderr=subprocess.PIPE, env=os.environ | cache)
                time.sleep(seconds * moments.uniform(0.4, 1))  # past the imports
                run.kill()
                _, messages = run.communicate()
                assert run.returncode in (0, -9), messages.decode()
                killed += run.returncode == -9
                check(scratch, answers)
            measure(*SORTAL, name, *commands[name], **cache)
            table.append({"command": name, "kills that left everything whole": killed})
    publish("kills", table)


if __name__ == "__main__":
    main()
