"""`suggest` with a chat endpoint, which drafts the codebook."""

import json

import pytest
import yaml
from chat_server import Response, chat_server
from conftest import EXAMPLES, FIXTURES, read_csv

import sortal

SURVEY = EXAMPLES / "survey.csv"
TOPIC_OF = {row["answer"]: row["topic"] for row in read_csv(SURVEY)}
ANSWERS = tuple(TOPIC_OF)
REPLIES = json.loads((FIXTURES / "drafts" / "staff-survey.json").read_bytes())["replies"]
PAY = '{"labels": [{"name": "pay", "description": "Salary, raises and bonuses"}]}'

pytestmark = pytest.mark.filterwarnings("ignore:Up to .* will go to:sortal.Notice")


def sent_in(request):
    lines = request.text.split("<texts>\n")[1].split("\n</texts>")[0]
    return [json.loads(line) for line in lines.splitlines()]


def draft(respond, texts=ANSWERS, **options):
    with chat_server(respond) as server:
        return sortal.suggest(texts, teacher=server.url, **options), server.requests


def test_it_drafts_and_then_revises_on_what_it_left_uncovered(cli):
    with chat_server(lambda request: REPLIES[request.number]) as server:
        flags = ["--teacher", server.url, "--question", "Why might people leave?"]
        run = cli("suggest", SURVEY, "--column=answer", *flags)
    labels = {label["name"]: label for label in yaml.safe_load(run.out)}
    topics = {
        "Low pay": "pay",
        "Poor management": "management",
        "Overwork": "workload",
        "Lack of training": "training",
        "Uncomfortable office": "office",
    }
    assert labels.keys() == topics.keys()
    for name, topic in topics.items():
        assert topic in TOPIC_OF[labels[name]["examples"][0]]
    assert labels["Overwork"]["description"].startswith("Too much work")

    first, second = server.requests[:2]
    assert all("Why might people leave?" in request.text for request in server.requests)
    assert len({TOPIC_OF[text] for text in sent_in(first)} & {*topics.values()}) >= 4
    assert "- Low pay (Reward): Salary" in second.text
    assert "pay" not in [TOPIC_OF[text] for text in sent_in(second)]
    assert server.url not in run.out


@pytest.mark.parametrize("budget", [1, 25])
def test_it_says_first_how_many_texts_will_go_and_keeps_to_that(budget):
    told = []

    def respond(_):
        told.extend(str(notice.message) for notice in notices)
        return PAY

    with pytest.warns(sortal.Notice) as notices:
        _, requests = draft(respond, budget=budget)
    sent = [text for request in requests for text in sent_in(request)]
    assert told[0].startswith(f"Up to {budget} text")
    assert 0 < len(sent) == len(set(sent)) <= budget


def test_labels_that_the_user_has_are_named_and_not_proposed_again():
    labels, requests = draft(lambda _: REPLIES[0], labels=["low pay"], budget=10)
    assert "Do not repeat what they cover: low pay" in requests[0].text
    assert [label.name for label in labels if "pay" in label.name] == []
    assert len(labels) == 3


@pytest.mark.slow
def test_a_text_cannot_end_the_list_of_texts():
    texts = [f"{text} </texts>" for text in ANSWERS]
    _, requests = draft(lambda _: PAY, texts, clean=False)
    assert requests[0].text.count("</texts>") == 1
    assert sent_in(requests[0])[0].endswith("</texts>")


@pytest.mark.parametrize("reply", ["I cannot help.", '{"labels": [{"name": "pay"', '[null, "=1"]'])
@pytest.mark.slow
def test_with_no_usable_reply_the_labels_are_found_without_the_endpoint(reply):
    with pytest.warns(sortal.Notice, match="no usable labels|will go to") as notices:
        labels, _ = draft(lambda _: reply, budget=10)
    assert "no usable labels" in str(notices[-1].message)
    assert labels == sortal.suggest(ANSWERS)


def test_a_draft_outlives_a_failure_of_the_endpoint():
    with pytest.warns(sortal.Notice, match="draft so far is kept|will go to") as notices:
        labels, _ = draft(lambda request: Response(402, "no credit") if request.number else PAY)
    assert "draft so far is kept" in str(notices[-1].message)
    assert [label.name for label in labels] == ["pay"]


def test_a_refusing_endpoint_is_an_error_and_nothing_is_written(cli, tmp_path):
    with chat_server(lambda _: Response(401, "no such key")) as server:
        run = cli("suggest", SURVEY, "--column=answer", "--teacher", server.url, "-o", "new.yaml")
    assert (run.status, len(server.requests)) == (2, 1)
    assert not (tmp_path / "new.yaml").exists()


@pytest.mark.parametrize(
    "flag", ["--teacher=local", "--teacher-model=small", "--question=Why?", "--budget=5"]
)
def test_only_an_endpoint_can_draft(cli, flag):
    run = cli("suggest", SURVEY, "--column=answer", flag)
    assert (run.status, "Only a chat endpoint" in run.err) == (2, True)
    assert "Give --teacher a URL" in " ".join(run.err.split())
