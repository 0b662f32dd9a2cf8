"""`suggest`."""

import re

import pytest
import yaml
from chat_server import Response, chat_server
from conftest import EXAMPLES, TICKETS, TOPICS, read_csv, write_csv
from sklearn.metrics import normalized_mutual_info_score

SURVEY = EXAMPLES / "survey.csv"


@pytest.mark.parametrize(
    "name", ["labels.yaml", pytest.param("labels.json", marks=pytest.mark.slow)]
)
def test_suggested_labels_sort_as_they_are(cli, name):
    assert cli("suggest", TICKETS, "-o", name).status == 0
    cli("classify", TICKETS, "--labels", name, "--teacher=none", "-o", "out.csv")
    pairs = [(row["topic"], row["predicted"]) for row in read_csv("out.csv")]
    assert normalized_mutual_info_score(*zip(*pairs, strict=True)) > 0.65
    assert cli("suggest", TICKETS, "-o", name).status == 2  # it may have been edited


def test_given_labels_it_proposes_only_what_they_miss(cli, tickets, model):
    source = write_csv("in.csv", [{"text": text} for text in tickets[0]])
    flags = [f"--label={name}" for name in TOPICS]

    def proposed(flags):
        found = yaml.safe_load(cli("suggest", source, *flags).out)
        return [set(model.predict(label["examples"])) for label in found]

    # Among so few texts, rounding decides whether a corner of billing stands as a group.
    whole, lacking = proposed(flags), proposed(flags[1:])
    assert len(whole) <= 1
    assert len(lacking) <= 2
    assert {"account access"} in lacking
    assert {"account access"} not in whole


def test_too_few_texts(cli):
    run = cli("suggest", write_csv("in.csv", [{"text": "The same"}] * 50))
    assert (run.status, "at least 6" in run.err) == (2, True)


def names_in(run):
    return [label["name"] for label in yaml.safe_load(run.out)]


@pytest.mark.parametrize(
    ("source", "column", "subjects"),
    [
        (SURVEY, "answer", ["pay|salar", "manage", "training|courses"]),
        (TICKETS, "message", ["pay|fee|charge", "parcel|order|shipping", "password|account"]),
    ],
)
def test_names_are_the_texts_own_words_for_their_subjects(cli, source, column, subjects):
    run = cli("suggest", source, "--column", column)
    names = names_in(run)
    said = " ".join(row[column] for row in read_csv(source)).lower()
    parts = [part for name in names for part in name.split(" & ")]
    assert [part for part in parts if not re.search(rf"\b{re.escape(part)}\b", said)] == []
    assert len({*parts}) == len(parts)
    # Among so few texts, rounding can move a subject's own word from its name to its keywords.
    keywords = [word for label in yaml.safe_load(run.out) for word in label["keywords"]]
    assert sum(not re.search(subject, " ".join(names)) for subject in subjects) <= 1
    assert all(re.search(subject, " ".join([*names, *keywords])) for subject in subjects)


def test_texts_with_no_words_still_get_distinct_names(cli, tiny):
    source = write_csv("in.csv", [{"text": f"{at} + {at * at} = ?"} for at in range(12)])
    run = cli("suggest", source, "--column=text", "-n", 2, "--encoder", tiny["encoder"])
    assert names_in(run) == ["group 1", "group 2"]


def test_an_endpoint_names_the_groups_after_a_notice(cli, tiny):
    replies = ['Name: **"Lost parcels"**.', "lost PARCELS", "I would call this " + "very " * 9]
    flags = ["suggest", TICKETS, "-n", 3, "--encoder", tiny["encoder"]]
    own = names_in(cli(*flags))
    with chat_server(lambda request: replies[request.number]) as server:
        run = cli(*flags, "--teacher", server.url, "--teacher-model=small")
    assert names_in(run) == ["Lost parcels", *own[1:]]
    sent = sum(request.text.count("\n- ") for request in server.requests)
    assert f"To name 3 groups, {sent} texts" in run.err
    assert f"will go to small at {server.url}" in " ".join(run.err.split())
    assert "For 2 groups the reply was no name" in run.err


def test_a_refusing_endpoint_is_an_error_and_nothing_is_written(cli, tiny, tmp_path):
    with chat_server(lambda _: Response(401, "no such key")) as server:
        flags = ["--encoder", tiny["encoder"], "--teacher", server.url]
        run = cli("suggest", TICKETS, *flags, "-o", "labels.yaml")
    assert (run.status, len(server.requests)) == (2, 1)
    assert not (tmp_path / "labels.yaml").exists()


@pytest.mark.parametrize("flag", ["--teacher=local", "--teacher-model=small"])
def test_only_an_endpoint_can_name_groups(cli, flag):
    run = cli("suggest", TICKETS, flag)
    assert (run.status, "Only a chat endpoint" in run.err) == (2, True)
