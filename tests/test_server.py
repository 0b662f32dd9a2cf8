"""The JSON API on a real server, and the stand-in for the entailment pipeline."""

import asyncio
import http.client
import json
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from conftest import TOPICS, serving
from huggingface_hub import InferenceClient
from starlette.exceptions import HTTPException

import sortal
from sortal._apps.api import Access
from sortal._apps.api.queue import MAX_WAITING, WorkQueue

TEXT = "My parcel never came."


@pytest.fixture(scope="module")
def url(saved_model, tmp_path_factory):
    with serving(saved_model, cwd=tmp_path_factory.mktemp("server")) as address:
        yield address


def ask(url, path, body=None, **headers):
    connection = http.client.HTTPConnection(url.removeprefix("http://"))
    headers = {"Content-Type": "application/json"} | {
        k.replace("_", "-"): v for k, v in headers.items()
    }
    connection.request("GET" if body is None else "POST", path, body and json.dumps(body), headers)
    response = connection.getresponse()
    return response.status, json.loads(response.read())


def test_predict_classify_and_tag(url, model, tickets):
    texts = [*tickets[0], None]
    assert ask(url, "/health") == (200, {"status": "ok"})
    for path, body, expected in [
        ("/predict", {}, model.predict(texts)),
        ("/classify", {"labels": TOPICS}, sortal.classify(texts, TOPICS)),
        ("/tag", {"labels": [{"name": name} for name in TOPICS]}, sortal.tag(texts, TOPICS)),
    ]:
        _, answer = ask(url, path, {"texts": texts, "scores": True, **body})
        assert [result["predicted"] for result in answer["results"]] == expected
        assert list(answer["results"][0]["scores"]) == TOPICS


def test_the_hub_client_works_unchanged(url):
    client = InferenceClient(url, token="hf_not_for_this_server")
    found = client.zero_shot_classification(TEXT, TOPICS, hypothesis_template="It is about {}.")
    assert found[0].label == "delivery"
    assert sum(each.score for each in found) == pytest.approx(1)
    both = client.zero_shot_classification(
        "The screen and the battery broke.", ["screen", "cats", "battery"], multi_label=True
    )
    assert [each.label for each in both if each.score < 0.5] == ["cats"]


@pytest.mark.parametrize(
    ("status", "path", "body", "headers"),
    [
        (403, "/health", None, {"Host": "elsewhere.example"}),
        (403, "/predict", {"texts": []}, {"Origin": "https://elsewhere.example"}),
        (413, "/predict", {"texts": []}, {"Content_Length": "10000001"}),
        (422, "/predict", {"texts": ["a"] * 1001}, {}),
        (422, "/classify", {"texts": ["a"], "labels": [*map(str, range(201))]}, {}),
        (422, "/classify", {"texts": ["a"], "labels": ["twice", "twice"]}, {}),
        (422, "/classify", {"texts": ["a"], "labels": "labels.yaml"}, {}),
        (422, "/classify", {"texts": ["a"], "labels": TOPICS, "encoder": "./folder"}, {}),
    ],
)
def test_refusals(url, status, path, body, headers):
    found, answer = ask(url, path, body, **headers)
    assert (found, list(answer)) == (status, ["error"])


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


def test_another_address_needs_a_token(cli):
    run = cli("serve", "--allow-host=sortal.example")
    assert (run.status, "SORTAL_TOKEN" in run.err) == (2, True)
    with pytest.raises(sortal.InputError, match="needs a token"):
        Access("0.0.0.0", None)


def test_a_token_is_demanded_and_no_model_is_needed(tmp_path):
    body = {"inputs": TEXT, "parameters": {"candidate_labels": TOPICS}}
    with serving("--token=secret", cwd=tmp_path) as address:
        given = [{}, {"Authorization": "Bearer wrong"}, {"Authorization": "Bearer secret"}]
        assert [ask(address, "/", body, **each)[0] for each in given] == [401, 401, 200]
        assert ask(address, "/workbench/state")[0] == 401
        assert ask(address, "/predict", {"texts": []}, **given[2])[0] == 404


def test_schemathesis_finds_no_server_error(url, tmp_path):
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{url}/openapi.json"]
    command += ["--checks=not_a_server_error", "--phases=fuzzing", "--max-examples=20", "--seed=0"]
    run = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
    assert run.returncode == 0, run.stdout


def test_the_pipeline_takes_and_returns_what_transformers_does():
    run = sortal.pipeline("zero-shot-classification")
    one = run(TEXT, candidate_labels="billing, delivery")
    assert (list(one), one["sequence"], one["labels"]) == (
        ["sequence", "labels", "scores"],
        TEXT,
        ["delivery", "billing"],
    )
    assert sum(one["scores"]) == pytest.approx(1)
    batch = run([TEXT, *["I was charged twice."] * 40], ["billing", "delivery"])
    assert batch[0]["scores"] == pytest.approx(one["scores"])
    assert run("My aunt grows tomatoes.", ["billing"])["scores"][0] < 0.5
    assert (
        run(TEXT, "billing, delivery", hypothesis_template="On {} {x}.")["scores"] != one["scores"]
    )
    with pytest.raises(ValueError, match="where the label goes"):
        run(TEXT, TOPICS, hypothesis_template="no slot")
