"""The JSON API, on a real server."""

import asyncio
import html
import json
import re
import shutil
import socket
import subprocess
import sys
import threading
import time
from contextlib import ExitStack
from pathlib import Path

import httpx
import pytest
from api_server import metrics, running
from chat_server import chat_server
from conftest import TOPICS, serving, varied, wait_until
from huggingface_hub import InferenceClient
from starlette.exceptions import HTTPException

import sortal
from sortal._apps.api import Access, connections
from sortal._apps.api.queue import MAX_WAITING, WorkQueue
from sortal._engines.encoders import engine

# From the library's own answers, which the server's are compared with.
pytestmark = pytest.mark.filterwarnings(
    "ignore:(No text|Do not (rely|use)|On texts that|The tags passed):sortal.Notice"
)

TEXT = "My parcel never came."
TOKEN = {"Authorization": "Bearer secret"}


@pytest.fixture(scope="module")
def api(tiny_model, tmp_path_factory):
    with running(tiny_model, tmp_path_factory.mktemp("server")) as client:
        yield client


@pytest.fixture(scope="module")
def locked(tiny_model, tmp_path_factory):
    with running(tiny_model, tmp_path_factory.mktemp("server"), "secret") as client:
        yield client


def connect(api):
    return socket.create_connection((api.base_url.host, api.base_url.port), timeout=30)


def head(path, length, method="POST", extra=""):
    lines = f"Host: localhost\r\nContent-Type: application/json\r\nContent-Length: {length}\r\n"
    return f"{method} {path} HTTP/1.1\r\n{lines}{extra}\r\n".encode()


def test_predict_classify_and_tag(api, tiny, tiny_model, tickets):
    texts = [*tickets[0], None]
    assert api.get("/health").json()["status"] == "ok"
    fields = [{"name": name} for name in TOPICS]
    for path, body, expected in [
        ("/predict", {}, sortal.load(tiny_model).predict(texts)),
        ("/classify", {"labels": TOPICS}, sortal.classify(texts, TOPICS, **tiny)),
        ("/tag", {"labels": fields}, sortal.tag(texts, TOPICS, **tiny)),
    ]:
        results = api.post(path, json={"texts": texts, "scores": True, **body}).json()["results"]
        assert [result["predicted"] for result in results] == expected
        assert list(results[0]["scores"]) == TOPICS


def test_a_teacher_is_asked_by_each_route_within_its_budget(tiny_model, tmp_path):
    texts = ["zebra one", "zebra two", "zebra three"]
    with (
        chat_server(lambda request: "faulty product") as chat,
        running(tiny_model, tmp_path, teacher=chat.url, teacher_model="m", budget=2) as api,
    ):
        assert chat.requests == []
        for path, body in [
            ("/predict", {"texts": texts}),
            ("/classify", {"texts": texts, "labels": TOPICS}),
            ("/", {"inputs": texts, "parameters": {"candidate_labels": TOPICS}}),
        ]:
            chat.requests.clear()
            answer = api.post(path, json=body).json()
            rows = answer if path == "/" else answer["results"]
            labels = [row[0]["label"] if path == "/" else row["predicted"] for row in rows]
            asked = [labels[texts.index(request.text)] for request in chat.requests]
            assert asked == ["faulty product"] * 2, path
        assert metrics(api)["sortal_texts_total",] == 6


def test_the_verdict_is_a_notice_and_no_judge_is_asked(tiny, tickets, tmp_path, monkeypatch):
    labels = ["urgent", "not urgent"]
    model = sortal.Classifier(labels, **tiny).fit(tickets[0])
    model.save(tmp_path / "model")
    manifest = json.loads((path := tmp_path / "model/manifest.json").read_text())
    manifest["options"]["teacher"] = "local"
    path.write_text(json.dumps(manifest))
    monkeypatch.setattr("sortal._estimators.teacher_session.open_teacher", None)
    with running(tmp_path / "model", tmp_path) as api:
        for route, body in [("/predict", {}), ("/classify", {"labels": labels})]:
            notices = api.post(route, json={"texts": tickets[0], **body}).json()["notices"]
            assert any(model.verdict_.finding in notice for notice in notices)
        described = api.get("/model").json()
    assert described["labels"] == sorted(labels)
    assert described["verdict"]["doubted"] == list(model.verdict_.doubted) != []
    assert described["verdict"]["message"] == notices[-1]
    assert "`sortal sample --to-teach`" in notices[-1]


def test_a_tagger_that_gives_sentiment_gives_it_here(tiny, tmp_path):
    tagger = sortal.Tagger(TOPICS, sentiment=True, **tiny).fit([TEXT], [["delivery"]])
    tagger.save(tmp_path / "model")
    with running(tmp_path / "model", tmp_path) as api:
        (result,) = api.post("/predict", json={"texts": [TEXT]}).json()["results"]
        assert metrics(api)["sortal_labels_total", "delivery"] == 1
    assert result["sentiment"] == tagger.predictions([TEXT]).sentiment[0] != []


@pytest.mark.slow
def test_predict_gives_the_commands_notices(saved_model, tmp_path):
    german = varied(["Mein Paket ist leider noch immer nicht angekommen."], 120)
    with running(saved_model, tmp_path) as api:
        notices = " ".join(api.post("/predict", json={"texts": german}).json()["notices"])
    assert ("not to be in English" in notices, "drifted" in notices) == (True, True)


def test_the_hub_client_gets_the_loaded_models_answer(api, tiny_model):
    client = InferenceClient(str(api.base_url), token="hf_not_for_this_server")
    found = {x.label: x.score for x in client.zero_shot_classification(TEXT, TOPICS)}
    expected = sortal.load(tiny_model).predict_proba([TEXT])[0]
    assert [found[name] for name in TOPICS] == pytest.approx(expected)


def test_other_labels_are_scored_from_their_names(api):
    body = {"inputs": [TEXT], "parameters": {"candidate_labels": "caf\u00e9\n, parcel"}}
    answer = api.post("/", json=body)
    assert answer.json()[0][0]["label"] == "parcel"
    assert "lacks 'caf\u00e9', 'parcel'" in json.loads(answer.headers["Sortal-Notices"])[0]


@pytest.mark.parametrize(
    ("status", "path", "body", "headers"),
    [
        (403, "/predict", {"texts": []}, {"Host": "elsewhere.example"}),
        (403, "/predict", {"texts": []}, {"Origin": "https://elsewhere.example"}),
        (422, "/predict", {"texts": []}, {"Content-Type": "application/x-www-form-urlencoded"}),
        (422, "/predict", {"texts": ["a"] * 1001}, {}),
        (422, "/predict", {"texts": ["a"], "teacher": "http://127.0.0.1:1/v1"}, {}),
        (422, "/classify", {"texts": ["a"], "labels": [*map(str, range(201))]}, {}),
        (422, "/classify", {"texts": ["a"], "labels": ["twice", "twice"]}, {}),
        (422, "/classify", {"texts": ["a"], "labels": "labels.yaml"}, {}),
        (422, "/classify", {"texts": ["a"], "labels": TOPICS, "encoder": "./folder"}, {}),
    ],
)
def test_refusals(api, status, path, body, headers):
    answer = api.post(path, json=body, headers=headers)
    assert (answer.status_code, list(answer.json())) == (status, ["error"])


@pytest.mark.parametrize(
    "path", ["/", "/predict", "/metrics", "/workbench/uploads", "/workbench/new"]
)
def test_the_guard_covers_every_route(locked, path):
    def status(method, **headers):
        return locked.request(method, path, headers=headers).status_code

    assert [status("POST"), status("PUT", Authorization="Bearer wrong")] == [401, 401]
    assert status("GET") == (200 if path == "/" else 401)
    assert status("GET", Host="elsewhere.example", **TOKEN) == 403
    assert status("PUT", Origin="https://elsewhere.example", **TOKEN) == 403
    with connect(locked) as client:
        length = 10**8 + 1 if "uploads" in path else 10**7 + 1
        client.sendall(head(path, length, "PUT", "Authorization: Bearer secret\r\n"))
        assert b" 413 " in client.recv(100)


def test_a_body_of_unstated_length_has_the_same_limit(api):
    parts = (b" " * 10**6 for _ in range(11))
    assert api.post("/predict", content=parts).status_code == 413


def test_a_full_queue_is_refused():
    async def flood():
        queue, gate = WorkQueue(1), threading.Event()
        waiting = [asyncio.create_task(queue.run(gate.wait)) for _ in range(MAX_WAITING)]
        await asyncio.sleep(0)
        with pytest.raises(HTTPException, match="503"):
            await queue.run(gate.wait)
        gate.set()
        assert all(await asyncio.gather(*waiting))

    asyncio.run(flood())


@pytest.mark.parametrize("sent", [b"", b"POST /predict HTT", head("/predict", 50) + b"{"])
def test_a_stalled_connection_is_closed(api, monkeypatch, sent):
    monkeypatch.setattr(connections, "PATIENCE_SECONDS", 0.1)
    with connect(api) as client:
        client.sendall(sent)
        assert client.recv(100) == b""


@pytest.fixture
def gate(monkeypatch):
    """The engine waits at each text until this is set, and counts those that it finishes."""
    gate, pool = threading.Event(), engine._pool
    gate.finished = []

    def waiting(*arguments):
        assert gate.wait(60)
        gate.finished.append(1)
        return pool(*arguments)

    monkeypatch.setattr(engine, "_pool", waiting)
    yield gate
    gate.set()


@pytest.mark.slow
def test_a_client_may_wait_for_slow_work(api, gate, monkeypatch):
    monkeypatch.setattr(connections, "PATIENCE_SECONDS", 0.2)
    body = json.dumps({"texts": [TEXT]}).encode()
    with connect(api) as client:
        client.sendall(head("/predict", len(body)) + body)
        time.sleep(0.7)
        gate.set()
        assert b" 200 " in client.recv(100)


def test_abandoned_requests_are_dropped(api, gate):
    body = json.dumps({"texts": varied([TEXT], 1000)}).encode()
    with ExitStack() as stack:
        for _ in range(8):
            stack.enter_context(connect(api)).sendall(head("/predict", len(body)) + body)
        wait_until(lambda: metrics(api)["sortal_queue_length",] == 8)
    for _ in range(3):  # by which time the server has seen them go
        api.get("/health")
    gate.set()
    wait_until(lambda: metrics(api).get(("sortal_requests_total", "POST /predict", "499")) == 8)
    assert len(gate.finished) < 200


def test_metrics_show_the_loaded_models_labels_and_nothing_from_a_request(api, tickets):
    before = metrics(api)
    texts = [*tickets[0][:20], "private words", "a zebra", ""]
    results = api.post("/predict", json={"texts": texts, "min_confidence": 0.9}).json()["results"]
    api.post("/classify", json={"texts": texts, "labels": ["private", "words"]})
    api.request("PRIVATE", "/predict")
    api.get("/private")
    rise = {key: value - before.get(key, 0) for key, value in metrics(api).items()}
    labels = [result["predicted"] for result in results[:-1]]
    assert [rise["sortal_labels_total", x] for x in TOPICS] == [*map(labels.count, TOPICS)]
    assert rise["sortal_texts_total",] == 22
    assert rise["sortal_doubtful_texts_total",] == labels.count(None) > 0
    assert rise["sortal_requests_total", "POST /classify", "200"] == 1
    assert rise["sortal_request_duration_seconds_count", "POST /predict"] == 1
    assert "private" not in api.get("/metrics").text.lower()


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("curl"), reason="there is no curl on PATH")
def test_every_example_on_the_reference_page_runs(locked, monkeypatch):
    page = locked.get("/docs").text
    assert "<td></td>" not in page
    assert locked.get("/docs.css").status_code == 200
    assert "token" in locked.get("/openapi.json").json()["components"]["securitySchemes"]
    monkeypatch.setenv("SORTAL_TOKEN", "secret")
    commands = re.findall("<pre>(curl .*?)</pre>", page, re.DOTALL)
    assert len(commands) == 8
    for command in map(html.unescape, commands):
        subprocess.run(
            f"{command} --fail --noproxy '*'", shell=True, check=True, capture_output=True
        )


def test_another_address_needs_a_token(cli):
    run = cli("serve", "--allow-host=sortal.example")
    assert (run.status, "SORTAL_TOKEN" in run.err) == (2, True)
    with pytest.raises(sortal.InputError, match="needs a token"):
        Access("0.0.0.0", None)


@pytest.mark.slow
def test_the_command_takes_a_token_and_needs_no_model(tiny_flags, tmp_path):
    body = {"inputs": TEXT, "parameters": {"candidate_labels": TOPICS}}
    with serving("--token=secret", *tiny_flags, cwd=tmp_path) as address:
        statuses = [httpx.post(address, json=body, headers=x).status_code for x in ({}, TOKEN)]
        assert statuses == [401, 200]
        assert (
            httpx.post(f"{address}/predict", json={"texts": []}, headers=TOKEN).status_code == 404
        )


@pytest.mark.slow
def test_schemathesis_finds_no_server_error(api, tmp_path):
    address = f"{api.base_url}/openapi.json"
    command = [Path(sys.executable).with_name("schemathesis"), "run", address]
    command += ["--checks=not_a_server_error", "--phases=fuzzing", "--max-examples=20", "--seed=0"]
    run = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
    assert run.returncode == 0, run.stdout
