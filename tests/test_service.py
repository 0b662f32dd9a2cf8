"""A server that runs for months: new models, a capped teacher, its log, and joined requests."""

import json
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from api_server import metrics, running
from chat_server import Response, chat_server
from conftest import TOPICS, wait_until

import sortal
from sortal._workflows.service import Service

# The metrics count the swaps, and the tiny encoder earns a poor verdict.
pytestmark = pytest.mark.filterwarnings(
    "ignore:((Now|Still) serving|On texts that|Do not (use|rely)):sortal.Notice"
)

TEXT = "My parcel never came."
ZEBRAS = ["zebra one", "zebra two", "zebra three"]


def predict(api, texts, **more):
    response = api.post("/predict", json={"texts": texts, **more})
    assert response.status_code == 200
    return response.json()


def served(api):
    return api.get("/health").json()["model"]


def test_a_model_that_is_saved_again_is_served_and_a_damaged_one_is_not(tiny, tmp_path):
    path = tmp_path / "model"
    sortal.Classifier(["parcel", "invoice"], **tiny).fit([]).save(path, with_encoder=True)
    with running(path, tmp_path / "workbench") as api:
        first = served(api)
        assert predict(api, [TEXT])["model"] == first
        sortal.Classifier(["never", "always"], **tiny).fit([]).save(path, with_encoder=True)
        wait_until(lambda: served(api) != first)
        second = served(api)

        (arrays,) = path.glob("arrays-*")
        shutil.copytree(path, tmp_path / "copy")
        arrays.write_bytes(arrays.read_bytes()[:100])
        wait_until(lambda: metrics(api)["sortal_model_refusals_total",] == 1)
        shutil.rmtree(path)
        wait_until(lambda: metrics(api)["sortal_model_refusals_total",] == 2)
        answer = predict(api, [TEXT])
        assert (answer["model"], answer["results"][0]["predicted"]) == (second, "never")
        body = {"inputs": TEXT, "parameters": {"candidate_labels": ["never", "always"]}}
        assert api.post("/", json=body).headers["Sortal-Model"] == second
        assert metrics(api)["sortal_model_info", second] == 1

        shutil.copytree(tmp_path / "copy", path)
        sortal.load(path).teach([TEXT], ["always"]).save(path)
        wait_until(lambda: predict(api, [TEXT])["results"][0]["predicted"] == "always")
        assert metrics(api)["sortal_model_swaps_total",] == 2


@pytest.mark.slow
def test_swaps_under_load_lose_no_request_and_mix_no_reply(tiny, tmp_path):
    models = [sortal.Classifier([f"a{at}", f"b{at}"], **tiny).fit([]) for at in range(4)]
    models[0].save(tmp_path / "model")
    done = threading.Event()
    seen = set()

    def ask_until_done(size):
        while not done.is_set():
            answer = predict(api, [f"{TEXT} {at}" for at in range(size)])
            seen.update((answer["model"], x["predicted"][1]) for x in answer["results"])

    with running(tmp_path / "model", tmp_path) as api, ThreadPoolExecutor() as pool:
        clients = pool.map(ask_until_done, [1, 1, 2, 40])
        try:
            for at, model in enumerate(models):
                model.save(tmp_path / "model")
                wait_until(lambda: str(at) in {number for _, number in seen.copy()})  # noqa: B023
        finally:
            done.set()
        list(clients)
    assert len(seen) == len(dict(seen)) == 4


@pytest.mark.slow
def test_requests_that_wait_together_are_one_batch_with_their_own_answers(
    tiny_model, tickets, tmp_path, monkeypatch
):
    gate = threading.Event()
    sizes = []
    predict_together = Service.predict_together

    def held(self, requests):
        sizes.append(len(requests))
        assert gate.wait(60)
        return predict_together(self, requests)

    monkeypatch.setattr(Service, "predict_together", held)
    plain = [{"texts": tickets[0][at : at + 1 + at % 2]} for at in range(10)]
    odd = [{"texts": [""]}, {"texts": [TEXT], "scores": True}, {"texts": ["word " * 2000]}]
    with running(tiny_model, tmp_path) as api, ThreadPoolExecutor(20) as pool:
        for bodies in (plain, plain + odd):
            gate.set()
            alone = [predict(api, **body) for body in bodies]
            gate.clear()
            sizes.clear()
            together = pool.map(lambda body: predict(api, **body), bodies)
            wait_until(lambda: metrics(api)["sortal_queue_length",] == len(bodies))  # noqa: B023
            gate.set()
            assert list(together) == alone
            assert len(sizes) <= 4


def test_past_the_cap_the_model_answers_alone_and_says_so(tiny_model, tmp_path):
    log = tmp_path / "answers.jsonl"
    serving = {"total_budget": 4, "log": log}
    with (
        chat_server(lambda _: "faulty product") as chat,
        running(tiny_model, tmp_path, serving=serving, teacher=chat.url, budget=3) as api,
    ):
        notices = [" ".join(predict(api, ZEBRAS)["notices"]) for _ in range(3)]
        assert ["answers alone" in each for each in notices] == [False, True, True]
        for path, body in [
            ("/classify", {"texts": ZEBRAS, "labels": TOPICS}),
            ("/", {"inputs": ZEBRAS, "parameters": {"candidate_labels": TOPICS}}),
        ]:
            response = api.post(path, json=body)
            assert "--total-budget" in response.text + response.headers.get("Sortal-Notices", "")
        assert len(chat.requests) == metrics(api)["sortal_teacher_calls_total",] == 4
    records = [json.loads(line) for line in log.read_text().splitlines()]
    assert sorted(x["text"] for x in records) == sorted(x.text for x in chat.requests)
    assert {(x["answer"], *x["offered"]) for x in records} == {("faulty product", *TOPICS)}
    assert log.stat().st_mode & 0o077 == 0


def test_there_is_a_cap_by_default(tiny_model, tmp_path):
    with chat_server(len) as chat, running(tiny_model, tmp_path, teacher=chat.url) as api:
        assert metrics(api)["sortal_teacher_calls_left",] == 1000


def test_a_teacher_that_fails_fails_no_request(tiny_model, tmp_path):
    with (
        chat_server(lambda _: Response(401)) as chat,
        running(tiny_model, tmp_path, teacher=chat.url, budget=3) as api,
    ):
        for _ in range(2):
            answer = predict(api, ZEBRAS)
            assert "needs a key" in " ".join(answer["notices"])
        assert [x["predicted"] for x in answer["results"]] == sortal.load(tiny_model).predict(
            ZEBRAS
        )
        assert len(chat.requests) == metrics(api)["sortal_teacher_failures_total",] == 1


def test_spot_checks_show_the_agreement_and_change_no_reply(tiny_model, tickets, tmp_path):
    texts = tickets[0][:20]
    own = sortal.load(tiny_model).predict(texts)
    with (
        chat_server(lambda _: own[0]) as chat,
        running(tiny_model, tmp_path, serving={"spot_check": 1}, teacher=chat.url, budget=0) as api,
    ):
        assert [x["predicted"] for x in predict(api, [*texts, ""])["results"]] == [*own, None]
        wait_until(lambda: metrics(api)["sortal_spot_checks_total",] == 20)
        assert metrics(api)["sortal_agreement",] == own.count(own[0]) / 20 < 1


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--total-budget=lots"], "whole number or `unlimited`"),
        (["--spot-check=0.1"], "a URL as --teacher"),
        (["--log=answers.jsonl"], "Give its URL as --teacher"),
        (["--log=answers.csv", "--teacher=URL"], "ends in .jsonl"),
        (["--log=mine.jsonl", "--teacher=URL"], "not a log of Sortal's"),
    ],
)
def test_a_mistake_stops_the_start(cli, tiny_model, tmp_path, flags, message):
    (tmp_path / "mine.jsonl").write_text('{"text": "Mine"}\n')
    with chat_server(len) as chat:
        run = cli(
            "serve", tiny_model, "--port=0", *(x.replace("=URL", f"={chat.url}") for x in flags)
        )
    assert (run.status, message in run.err) == (2, True)
