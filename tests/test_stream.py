"""`predict MODEL -` on a pipe that stays open."""

import io
import json
import os
import queue
import sys
import threading
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest
from chat_server import Response, chat_server
from conftest import TOPICS

import sortal

RECORDS = [
    {"id": 1, "text": "My delivery is late, café."},
    {"id": 2, "text": "A billing mistake", "more": [1]},
    {"id": 3, "text": ""},
]
LINES = [json.dumps(record).encode() + b"\n" for record in RECORDS]


@contextmanager
def piping(monkeypatch, chunks):
    """Standard input is a pipe, to which another thread writes these."""
    read, write = os.pipe()

    def feed():
        with os.fdopen(write, "wb", buffering=0) as pipe:
            for chunk in chunks:
                pipe.write(chunk)

    threading.Thread(target=feed, daemon=True).start()
    with os.fdopen(read) as stdin:
        monkeypatch.setattr(sys, "stdin", stdin)
        yield


@pytest.fixture(scope="module")
def question_set(tiny, tmp_path_factory):
    path = tmp_path_factory.mktemp("set") / "set"
    asked = {"topic": {"labels": TOPICS}, "tags": {"labels": TOPICS, "kind": "tag"}}
    sortal.Questions(asked, **tiny).fit(["A text"]).save(path)
    return path


@pytest.mark.parametrize("model", ["tiny_model", "question_set"])
def test_each_line_is_answered_before_the_next_comes(cli, monkeypatch, request, model):
    command = ["predict", request.getfixturevalue(model), "--scores", "--explain"]
    Path("whole.jsonl").write_bytes(b"".join(LINES))
    expected = cli(*command, "whole.jsonl").records
    written = io.BytesIO()
    flushes = queue.Queue()
    out = SimpleNamespace(write=written.write, flush=lambda: flushes.put(True))
    monkeypatch.setattr(sys, "stdout", SimpleNamespace(buffer=out, isatty=lambda: False))

    def in_turn():
        for line in LINES:
            yield line[:5]
            yield line[5:]
            assert flushes.get(timeout=60)

    with piping(monkeypatch, in_turn()):
        assert cli(*command, "-").status == 0
    assert [json.loads(line) for line in written.getvalue().splitlines()] == expected


@pytest.mark.parametrize(
    "data",
    [
        b"\xef\xbb\xbf" + b"\r\n".join(LINES).rstrip(),
        json.dumps({"tickets": RECORDS}).encode() + b"\n",
        json.dumps({"tickets": RECORDS}, indent=1).encode(),
        json.dumps(RECORDS).encode(),
    ],
    ids=["untidy lines", "a document", "an indented one", "a list"],
)
def test_whatever_is_piped_gives_the_same_rows(cli, monkeypatch, tiny_model, data):
    with piping(monkeypatch, [data]):
        found = cli("predict", tiny_model, "-").records
    assert [(x["id"], x["predicted"]) for x in found] == [
        (1, "delivery"),
        (2, "billing"),
        (3, None),
    ]


@pytest.mark.parametrize("broken", [b'{"text": \n', b'{"text": "\xff"}\n'])
def test_a_broken_line_is_named_after_those_before_it(cli, monkeypatch, tiny_model, broken):
    with piping(monkeypatch, [LINES[0] + b"\n" + broken + LINES[1]]):
        run = cli("predict", tiny_model, "-")
    assert (run.status, len(run.records), "line 3" in run.err) == (2, 1, True)


def test_the_budget_is_for_the_whole_stream_and_the_answers_are_logged(
    cli, monkeypatch, tiny_model
):
    with chat_server(lambda _: "faulty product") as chat:
        lines = [json.dumps({"text": f"zebra {at}", "pad": " " * 70_000}) + "\n" for at in range(5)]
        flags = ["--column=text", "--teacher", chat.url, "--budget=2", "--log=answers.jsonl"]
        with piping(monkeypatch, map(str.encode, lines)):
            run = cli("predict", tiny_model, "-", "--explain", *flags)
        assert [x["decided_by"] for x in run.records] == ["teacher"] * 2 + ["model"] * 3
        assert len(chat.requests) == len(Path("answers.jsonl").read_text().splitlines()) == 2
        assert "answers alone" in run.err

        chat.respond = lambda _: Response(401)
        with piping(monkeypatch, LINES):
            assert cli("predict", tiny_model, "-", *flags).status == 2
