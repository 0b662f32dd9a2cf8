"""The workbench's second opinions, from an endpoint or the local judge."""

import threading

import pytest
from bench import Window, as_csv, running, service_for
from chat_server import chat_server
from conftest import varied, wait_until
from table_files import TEXTS

import sortal
from sortal._io.messages import collecting_notices


@pytest.fixture(scope="module")
def url(tiny, tmp_path_factory):
    with running(service_for(tiny), tmp_path_factory.mktemp("workspace")) as address:
        yield address


@pytest.fixture
def a(url):
    window = Window(url).open()
    window.settled()
    return window


@pytest.mark.slow
def test_an_endpoint_is_asked_only_if_the_server_was_given_it(a, tiny, tmp_path):
    assert a.request("PUT", f"{a.path}/asking?who=endpoint").status_code == 422
    may_answer = threading.Event()
    with chat_server(lambda request: may_answer.wait(120) and "delivery") as chat:
        service = service_for(tiny, teacher=chat.url, teacher_model="any", budget=30)
        with running(service, tmp_path) as url:
            a = Window(url).open(as_csv([f"{text} {tmp_path.name}" for text in varied(TEXTS, 40)]))
            a.settled()
            assert not chat.requests
            a.call("PUT", f"{a.path}/asking?who=endpoint")
            wait_until(lambda: chat.requests)
            a.call("DELETE", f"{a.path}/asking")
            may_answer.set()
            wait_until(lambda: not a.look()["teacher"]["running"])
            assert (a.look()["teacher"]["answers"], len(chat.requests) < 30) == (0, True)
            a.call("PUT", f"{a.path}/asking?who=endpoint")
            wait_until(lambda: a.look()["teacher"]["answers"])
            a.settled()
            answered = a.search(decided_by="teacher")
    assert [*answered.values()] == [(["delivery"], "teacher")] * a.state["question"]["teacher"][
        "answers"
    ]
    assert not any(chat.url.encode() in x.read_bytes() for x in tmp_path.rglob("*") if x.is_file())
    with running(service_for(tiny), tmp_path) as a.url:  # its answers need it no more
        a.settled()
        assert a.search(decided_by="teacher") == answered
        for do, fields in [
            ("add labels", {"labels": [{"name": "returns"}]}),
            ("edit label", {"label": "billing", "name": "money"}),
            ("edit label", {"label": "billing", "description": "Charges"}),
            ("edit question", {"wording": "Which team?"}),
        ]:
            change = a.act(do, **fields)
            assert a.settled()["teacher"]["is_outdated"]
            assert not a.search(decided_by="teacher")
            a.act("undo", action=change)
        a.settled()
        assert a.search(decided_by="teacher") == answered


def test_useless_replies_leave_the_earlier_opinion(tiny, tmp_path):
    def ask():
        a.call("PUT", f"{a.path}/asking?who=endpoint")
        wait_until(lambda: not a.look()["teacher"]["running"])
        return a.look()["teacher"]

    def serving_with(name):
        return running(service_for(tiny, teacher=chat.url, teacher_model=name), tmp_path)

    with chat_server(lambda request: reply) as chat:
        with serving_with("good") as url:
            a, reply = Window(url).open(as_csv(TEXTS)), "delivery"
            assert ask()["answers"] == len(TEXTS)
        with serving_with("bad") as a.url:
            reply = "I cannot say."
            teacher = ask()
            assert teacher["answers"] == len(TEXTS)
            assert "replies" in teacher["ending"]
            a.act("add labels", labels=[{"name": "returns"}])
            assert "ending" not in a.look()["teacher"]


@pytest.mark.slow
def test_the_judge_is_asked_about_sentiment_as_by_the_command(url, tiny):
    texts = [
        "The courier left it in the rain.",
        "The courier was lovely.",
        "The invoice was wrong.",
    ]
    a = Window(url).open(as_csv(texts), ["courier", "invoice"], multi_label=True, sentiment=True)
    a.call("PUT", f"{a.path}/asking?who=judge")
    wait_until(lambda: not a.look()["teacher"]["running"])
    assert a.look()["teacher"]["answers"]
    model = sortal.Tagger(["courier", "invoice"], sentiment=True, **tiny | {"teacher": "local"})
    with collecting_notices() as notices:
        wanted = ["|".join(each) for each in model.fit(texts).predictions(texts).sentiment]
    assert any("for the sentiment of 3 passages" in notice for notice in notices)
    assert (
        [x["sentiment"] for x in a.downloaded()] == wanted == ["negative", "positive", "negative"]
    )


@pytest.mark.slow
def test_the_local_judge_answers(url):
    a = Window(url).open(as_csv(TEXTS[:4]), ["money", "shipping"])
    a.call("PUT", f"{a.path}/asking?who=judge")
    wait_until(lambda: a.look()["teacher"]["answers"] or a.look()["teacher"].get("ending"))
    a.settled()
    assert [*a.search().values()] == [(["money"], "teacher"), (["shipping"], "teacher")] * 2
