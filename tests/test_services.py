"""Endpoints as they are: what each service refuses, delays, cuts and hides."""

import base64
import ssl
import subprocess
import threading
import time
from shutil import which

import pytest
from chat_server import HANG, Response, chat_server
from conftest import TOPICS, varied
from services import (
    BLOCK_PAGE,
    DELAYS,
    REFUSALS,
    FailingEndpoint,
    as_json,
    completion,
    error,
    gemini_quota,
)

from sortal._engines.teachers import (
    Query,
    Question,
    TeacherFailed,
    TextRefused,
    chat,
    open_chat,
    open_teacher,
    teacher_identity,
)
from sortal._io.messages import collecting_notices
from sortal._text.labels import gather

# Each test looks at what became of the texts.
pytestmark = pytest.mark.filterwarnings("ignore:A text was passed over:sortal.Notice")

QUESTION = Question(gather(["billing", "delivery"]))
TEXTS = [f"Where is parcel {at}?" for at in range(16)]
KEY = "sk-kept-secret"


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("SORTAL_TEACHER_KEY", KEY)
    monkeypatch.setattr(chat, "_FIRST_PAUSE_SECONDS", 0.0005)
    with chat_server(lambda _: "delivery") as server:
        yield server


def ask(url, texts=TEXTS):
    """Each text's label, or None."""
    teacher = open_teacher(url, QUESTION, model="small")
    answers = sorted(teacher.answer([Query(text) for text in texts]))
    return [None if x.scores is None else TOPICS[1 + x.scores.argmax()] for _, x in answers]


# One of each way in which a text is refused. The others differ in their words.
MAIN_REFUSALS = {"OpenRouter's moderation", "Ollama's cut prompt", "a refusal with no cause"}


@pytest.mark.parametrize(
    "name",
    [pytest.param(x, marks=() if x in MAIN_REFUSALS else pytest.mark.slow) for x in REFUSALS],
)
def test_refused_texts_stop_no_run_teach_nothing_and_are_asked_again(server, name):
    refused = TEXTS[:14:2]
    server.respond = lambda request: REFUSALS[name] if request.text in refused else "delivery"
    for _ in range(2):
        with collecting_notices() as notices:
            assert ask(server.url) == [None if x in refused else "delivery" for x in TEXTS]
        assert len(notices) == 1
    server.respond = lambda _: "delivery"
    server.requests.clear()
    assert ask(server.url) == ["delivery"] * len(TEXTS)
    assert sorted(request.text for request in server.requests) == sorted(refused)


@pytest.mark.parametrize("refusal", [Response(403), Response(403, BLOCK_PAGE)])
def test_a_firewall_that_blocks_some_texts_stops_no_rerun(server, refusal):
    server.respond = lambda request: refusal if request.text in TEXTS[1::3] else "delivery"
    assert ask(server.url).count(None) == ask(server.url).count(None) == 5


@pytest.mark.slow
@pytest.mark.parametrize("at", [0, 5])
def test_a_text_that_always_times_out_is_passed_over(server, monkeypatch, at):
    monkeypatch.setenv("SORTAL_TEACHER_TIMEOUT", "0.5")
    server.respond = lambda request: HANG if request.text == TEXTS[at] else "delivery"
    assert ask(server.url) == [None if text == TEXTS[at] else "delivery" for text in TEXTS]


@pytest.mark.parametrize("name", DELAYS)
def test_a_delay_is_waited_for(server, name):
    server.respond = lambda request: DELAYS[name] if request.number in (0, 1, 3) else "delivery"
    assert ask(server.url, TEXTS[:3]) == ["delivery"] * 3
    assert len(server.requests) == 6


def test_geminis_delay_is_kept_to_and_its_daily_quota_stops_the_run(server):
    start = time.monotonic()
    server.respond = lambda _: "delivery" if time.monotonic() > start + 0.3 else gemini_quota(0.3)
    assert ask(server.url, TEXTS[:1]) == ["delivery"]
    assert len(server.requests) <= 2
    server.respond = lambda _: gemini_quota(20, "Day")
    with pytest.raises(TeacherFailed, match=r"429 \(You exceeded .*day's quota") as failure:
        ask(server.url)
    assert "{" not in str(failure.value)


@pytest.mark.parametrize(
    ("response", "message"),
    [
        (error(400, "Your credit balance is too low to access the Anthropic API."), "credit"),
        (as_json(200, {"error": {"code": 402, "message": "Pay first"}}), "credit"),
        (as_json(200, {"error": "Unexpected endpoint or method."}), "ends in /v1"),
        (Response(403, BLOCK_PAGE), "Access denied by policy.*proxy or firewall"),
        (Response(200, BLOCK_PAGE), "Access denied by policy.*proxy or firewall"),
    ],
)
def test_a_stop_names_its_cause(server, response, message):
    server.respond = lambda _: response
    with pytest.raises(TeacherFailed, match=message):
        ask(server.url)
    assert len(server.requests) == 1


def test_a_text_that_an_error_echoes_is_not_taken_for_its_cause(server):
    text = "My api key is invalid, and the model is not found"
    server.respond = lambda x: error(400, f"Bad input: {text}") if x.text == text else "delivery"
    assert ask(server.url, [TEXTS[0], text]) == ["delivery", None]


@pytest.mark.parametrize(
    "cut",
    [
        completion("", "length", reasoning_content="Let me see"),
        error(
            400,
            "Could not finish the message because max_tokens or model output limit was reached.",
        ),
    ],
)
def test_a_thinking_model_gets_more_room(server, cut):
    server.respond = lambda request: "delivery" if request.body["max_tokens"] > 3000 else cut
    assert ask(server.url) == ["delivery"] * len(TEXTS)
    assert len(server.requests) == len(TEXTS) + 1


def test_a_model_that_is_always_cut_off_stops_the_run_with_that_cause(server):
    server.respond = lambda _: completion("", "length")
    with pytest.raises(TeacherFailed, match=r"cut off.*16,384 tokens.*thinks aloud"):
        ask(server.url)
    with pytest.raises(TextRefused):
        open_chat(server.url).reply("Write a codebook.", max_tokens=5000)
    assert [request.body["max_tokens"] for request in server.requests[-2:]] == [5000, 16_384]


@pytest.mark.parametrize("thinking", ['{\n "label": "delivery"\n}', 'So:\n{"label": "delivery"}'])
def test_an_answer_that_comes_as_thinking_is_read(server, thinking):
    server.respond = lambda _: completion("", reasoning_content=thinking)
    assert ask(server.url, TEXTS[:1]) == ["delivery"]


def openai_reasoning(request):
    if "max_tokens" in request.body:
        message = "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."
        return error(400, message, param="max_tokens", code="unsupported_parameter")
    if "temperature" in request.body:
        return error(400, "Unsupported value: 'temperature' does not support 0 with this model.")
    return "delivery" if request.body["max_completion_tokens"] else "billing"


def vllm_with_a_short_context(request):
    room = request.body["max_tokens"]
    message = (
        f"'max_tokens' or 'max_completion_tokens' is too large: {room}. This model's maximum "
        f"context length is 1024 tokens and your request has 90 input tokens ({room} > 1024 - 90)."
    )
    return as_json(400, {"object": "error", "message": message}) if room > 934 else "delivery"


def without_a_system_role(message):
    def respond(request):
        first = request.body["messages"][0]
        if first["role"] == "system":
            return error(400, message)
        return "delivery" if "- billing" in first["content"] else "billing"

    return respond


@pytest.mark.parametrize(
    "respond",
    [
        openai_reasoning,
        vllm_with_a_short_context,
        without_a_system_role("System role not supported"),
        without_a_system_role("Developer instruction is not enabled for models/gemma-3-27b-it"),
        without_a_system_role("'messages[0].role' does not support 'system' with this model."),
    ],
)
def test_the_request_takes_the_form_that_the_server_wants(server, respond):
    server.respond = respond
    assert ask(server.url, TEXTS[:4]) == ["delivery"] * 4
    assert len(server.requests) <= 6
    assert "response_format" in server.requests[-1].body


@pytest.mark.parametrize(
    ("header", "value"), [("api-key", KEY), ("Authorization", f"Bearer {KEY}")]
)
def test_azure_gets_a_key_or_a_token_where_it_wants_it(server, header, value):
    denied = error(401, "Access denied due to invalid subscription key or wrong API endpoint.")
    server.respond = lambda request: "delivery" if request.headers.get(header) == value else denied
    url = server.url.replace("/v1", "/openai/deployments/mine?api-version=2024-10-21")
    assert ask(url, TEXTS[:2]) == ["delivery"] * 2
    path = "/openai/deployments/mine/chat/completions?api-version=2024-10-21"
    assert server.requests[-1].path == path


@pytest.mark.slow
def test_a_server_that_loads_slowly_and_does_one_at_a_time_never_times_out(server, monkeypatch):
    monkeypatch.setenv("SORTAL_TEACHER_TIMEOUT", "1.4")
    one_at_a_time = threading.Lock()

    def respond(request):
        with one_at_a_time:
            time.sleep(0.5 if request.number else 2)
        return "delivery"

    server.respond = respond
    assert ask(server.url, TEXTS[:6]) == ["delivery"] * 6
    assert len(server.requests) == 6


def test_a_prompt_of_just_a_contexts_size_is_trusted_once_a_longer_one_was_read(server):
    server.respond = lambda x: completion("delivery", prompt_tokens=4096 if x.number else 5000)
    assert ask(server.url, TEXTS[:2]) == ["delivery"] * 2


def test_no_form_of_a_secret_is_shown(server, monkeypatch):
    monkeypatch.delenv("SORTAL_TEACHER_KEY")
    url = server.url.replace("//", "//me:pass%2Fword@") + "?v=1&key=very%2Bsecret"
    server.respond = lambda x: error(401, f"very+secret {x.path} {x.headers['Authorization']}")
    with pytest.raises(TeacherFailed) as failure:
        ask(url)
    assert "secret" not in str(failure.value)
    assert base64.b64encode(b"me:pass/word").decode() not in str(failure.value)


@pytest.mark.skipif(not which("openssl"), reason="there is no openssl on PATH")
def test_a_companys_certificate_is_named_as_the_cause_and_can_be_trusted(monkeypatch, tmp_path):
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 1"
    command += " -subj /CN=test -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out ca.pem"
    subprocess.run(command.split(), cwd=tmp_path, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "ca.pem", tmp_path / "key.pem")
    with chat_server(lambda _: "delivery", context) as server:
        with pytest.raises(TeacherFailed, match="certificate is not trusted"):
            ask(server.url)
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
        assert ask(server.url, TEXTS[:1]) == ["delivery"]


def test_a_teachers_identity_is_of_its_address_and_model_and_not_of_its_keys():
    url = "http://127.0.0.1:1/v1"
    same = [url, f"{url}/", f"{url}/chat/completions?key=k", url.replace("//", "//me:word@")]
    assert len({teacher_identity(each, "small") for each in same}) == 1
    others = [(url, "small"), (url, "large"), (f"{url}0", "small"), ("local", None), (len, "v1")]
    assert len({0, *(teacher_identity(*each) for each in others)}) == 6
    assert teacher_identity(len) == 0


@pytest.mark.slow
@pytest.mark.parametrize("seed", [0, 1])
@pytest.mark.filterwarnings("ignore:(Up to 80 texts may go|Asked failing):sortal.Notice")
@pytest.mark.filterwarnings("ignore:.*do not (use|rely):sortal.Notice")  # its labels are random
def test_a_run_among_every_failure_ends_and_learns_nothing_wrong(
    server, monkeypatch, tiny, tickets, seed
):
    monkeypatch.setenv("SORTAL_TEACHER_TIMEOUT", "0.5")
    endpoint = FailingEndpoint(varied(tickets[0], 90), TOPICS, seed)
    server.respond = endpoint.respond
    asked, taught, wrong = endpoint.teach(server, tiny | {"budget": 80})
    assert 40 <= taught < asked <= 80
    assert not wrong
    # Kept answers count against the budget, so a rerun sends only the texts that got none.
    asked_again, taught_again, wrong = endpoint.teach(server, tiny | {"budget": 80})
    assert 0 < asked_again <= asked - taught
    assert (taught_again, wrong) == (taught, 0)
    assert not endpoint.paid_twice
